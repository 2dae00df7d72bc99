"""Matches DYR records to models and to elements, and checks their fields."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gridoxide.devices import DeviceModel
from gridoxide.devices.equipment import Fitted
from gridoxide.devices.kind import Case, Kind
from gridoxide.devices.warnings import Warnings
from gridoxide.errors import InputError, listing, refuse
from gridoxide.formats import DyrRecord
from gridoxide.language import Label
from gridoxide.language.arrays import array_parameters
from gridoxide.system.fitting.unknown import (
    UnsupportedModels,
    only_equipment,
    refuse_unknown,
    stated_role,
)
from gridoxide.system.fitting.user_models import Library

# A user model's fields follow its name, IC, IT, NI, NC, NS and NV; and for a load's, NRI.
_USER_HEADERS = {"USRMDL": 7, "USRLOD": 8}


def kind_of(model: type[DeviceModel], case: Case) -> Kind:
    for kind in case.kinds:
        if issubclass(model.wiring, kind.wiring):
            return kind
    raise InputError(
        f"{model.__name__} is for no kind of device. Derive it from a base in gridoxide.modelling, "
        "or add its kind to KINDS."
    )


def fit_records(case: Case, records: list[DyrRecord], library: Library) -> None:
    if not all(record.model in library for record in records):
        aliases = {alias: model for model in library.values() for alias in model.record_names()}
        library = {**aliases, **library}
    roles = {record.line: stated_role(record) for record in records}
    records = _without_ignored(records, library, case.study.grid.ignore_models, case.warnings)
    records = only_equipment(records, library, case.warnings)
    refuse_unknown(records, library, roles)
    problems = []
    for record in records:
        try:
            _fit(record, library[record.model], case)
        except InputError as error:
            problems.append(str(error))
    unread = [record.model for record in records if not library[record.model].has_record]
    refuse(problems, partial(UnsupportedModels, models=unread) if unread else InputError)


def _fit(record: DyrRecord, model: type[DeviceModel], case: Case) -> None:
    kind, file = kind_of(model, case), record.path.name
    if not model.has_record or array_parameters(model):
        raise InputError(
            f"{record.place}: {record.model} has no DYR record here. Give it in the study, with "
            f'[[model]], and add ignore_models = ["{record.model}"] under [grid].'
        )
    label, precedence = kind.label(record, model), kind.precedence(record, model)
    rows, record = kind.find(record, model)
    model = kind.instance(rows[0], record, model) if rows else model
    record = _without_surplus(record, model, case.warnings)
    if not rows and not case.grid.cut:  # a part lacks what the others have
        lacked = kind.plural if kind.in_network_file else f"{kind.plural} at buses"
        case.warnings.repair(
            f"{record.model} {label} (line {record.line})",
            f"{file}: records for {lacked} that {case.grid.source.name} lacks are left out",
            "Correct what they name, or remove them.",
        )
    for row in rows:
        equipment = kind.equipped.setdefault(row, {})
        earlier = equipment.get(model.place())
        if earlier and earlier.precedence > precedence:
            continue
        if earlier and earlier.precedence == precedence:
            text = f"{file}: a second {model.place()} replaces the first"
            case.warnings.repair(f"{kind.names[row]} (line {record.line})", text)
        fitted = Fitted(model, {}, {}, "")
        if kind.takes_models(row):
            fitted = _read(record, model)
            _report_defaults(
                record, model, f"{kind.names[row]} (line {record.line})", case.warnings
            )
        equipment[model.place()] = replace(fitted, precedence=precedence)


def _without_ignored(
    records: list[DyrRecord], library: Library, ignored: Sequence[str], warnings: Warnings
) -> list[DyrRecord]:
    """The other records, with each of a user model turned into a plain one."""
    lines: dict[str, list[str]] = {name: [] for name in ignored}
    kept = []
    for record in records:
        names = [record.model]
        if record.model in _USER_HEADERS and record.fields:
            fields = record.fields[_USER_HEADERS[record.model] :]
            record = replace(record, model=record.fields[0].upper(), fields=fields)
            names.append(record.model)
        if record.model in library:
            names.append(library[record.model].__name__.upper())
        if reason := next((name for name in names if name in lines), None):
            lines[reason].append(str(record.line))
        else:
            kept.append(record)
    for name, found in lines.items():
        where = f"left out, on lines {listing(found)}" if found else "in no record"
        warnings.warn(f"ignore_models: {name} is {where}.")
    return kept


def _read(record: DyrRecord, model: type[DeviceModel]) -> Fitted:
    parameters = model.parameters
    if model.reserved:
        record = replace(record, fields=record.fields[model.reserved :])
    needed = sum(parameter.default is None for parameter in parameters.values())
    if not needed <= len(record.fields) <= len(parameters):
        raise InputError(
            f"{record.place}: {record.model} has {len(record.fields)} fields after the id, but "
            f"takes {len(parameters)}. Give {listing([name.upper() for name in parameters], 60)}."
        )
    fitted = Fitted(model, {}, {}, record.place)
    for position, (name, parameter) in enumerate(parameters.items()):
        if isinstance(parameter, Label):
            fitted.labels[name] = record.fields[position]
            continue
        value = record.number(position) if position < len(record.fields) else parameter.default
        fitted.values[name] = value or 0.0
        if objection := parameter.objection(fitted.values[name]):
            raise InputError(
                f"{record.place}: field {position + 1} of {record.model}, {name.upper()} "
                f"({parameter.description}), is {value:g}. Make it {objection}."
            )
    return fitted


def _report_defaults(
    record: DyrRecord, model: type[DeviceModel], label: str, warnings: Warnings
) -> None:
    left_out = list(model.parameters)[len(record.fields) - model.reserved :]
    if names := [name.upper() for name in left_out if name not in model.beyond_record]:
        count = f"{len(names)} fields take defaults" if names[1:] else "a field takes its default"
        text = f"{record.model} records end early, and {count} ({listing(names)})"
        warnings.about(label, f"{record.path.name}: {text}")


def _without_surplus(record: DyrRecord, model: type[DeviceModel], warnings: Warnings) -> DyrRecord:
    fields = record.fields
    if len(fields) != len(model.parameters) + 1 or not (found := model.surplus(fields, record.id)):
        return record
    position, meaning = found
    text = f"field {position + 1} of {record.model} is left out as {meaning}"
    warnings.repair(f"line {record.line}", f"{record.path.name}: {text}")
    return replace(record, fields=fields[:position] + fields[position + 1 :])
