"""The models and fields that a study itself gives: [[model]], [[controller]] and [parameters]."""

import re
from dataclasses import replace

from gridoxide.devices.equipment import Fitted, in_order, instance_of, is_instance
from gridoxide.devices.kind import Case, Kind
from gridoxide.devices.signals import Signal, matcher
from gridoxide.errors import InputError, listing, suggestion
from gridoxide.language import Label
from gridoxide.study import ModelChange
from gridoxide.system.fitting.dyr_records import kind_of
from gridoxide.system.fitting.user_models import Library
from gridoxide.system.fitting.weighted import with_weights
from gridoxide.system.script.problems import Problems

Elements = list[tuple[Kind, int]]


def apply_changes(case: Case, library: Library) -> None:
    """Each table in file order, and then each of [parameters]."""
    study, problems = case.study, Problems(case.study.origin)
    changes = [each for kind in case.kinds for each in kind.own_models()]
    changes += [(f"[[model]] {n}", change) for n, change in enumerate(study.models, start=1)]
    for table, change in changes:
        with problems(table):
            _change_model(change, f"{study.origin}: {table}", case, library)
    for key, value in study.parameters.items():
        with problems(f"[parameters], key '{key}'", "parameters", key):
            _change_parameter(key, value, case)
    problems.refuse(InputError)


def find_parameters(pattern: str, case: Case) -> dict[Signal, float]:
    """Each match, under the name that [parameters] takes, with its value in the study."""
    if pattern.count(".") != 2:
        raise InputError(f"'{pattern}' must name unit, model and field, as gen_1_1.sexs.k does.")
    element, _, rest = pattern.partition(".")
    fits, found, known = matcher(rest.lower()), {}, set()
    for kind, row in _elements(element, case.kinds):
        for each in in_order(kind.equipped.get(row, {})):
            for field, parameter in each.model.parameters.items():
                name = f"{each.model.__name__}.{field}".lower()
                known.add(name)
                if fits.fullmatch(name) and not isinstance(parameter, Label):
                    signal = Signal(f"{kind.names[row]}.{name}", parameter.unit or "1", False)
                    found[signal] = float(each.values[field])
    if not found:
        cure = suggestion(rest.lower(), sorted(known)) or " Each model's page lists its fields."
        raise InputError(f"{element} has no numeric parameter '{rest}'.{cure}")
    return found


def find_elements(change: ModelChange, case: Case) -> list[str]:
    """Those that a [[model]] table is meant for."""
    found = _elements(change.pattern, case.kinds)
    kind = found[0][0]
    return [kind.names[row] for row in kind.among([row for k, row in found if k is kind], change)]


def _elements(pattern: str, kinds: list[Kind]) -> Elements:
    """Those that can take models."""
    fits, fixed = matcher(pattern), pattern.partition("*")[0]
    own = [kind for kind in kinds if f"{kind.prefix}_".startswith(fixed[: len(kind.prefix) + 1])]
    if "*" in pattern:
        found = [(k, row) for k in own for row, name in enumerate(k.names) if fits.fullmatch(name)]
    else:
        found = [(k, row) for k in own if (row := k.row_of(pattern)) is not None]
    if running := [(kind, row) for kind, row in found if kind.takes_models(row)]:
        return running
    kind = (own or kinds)[0]
    if found:
        source = kind.case.grid.source.name
        raise InputError(f"{pattern} is out of service in {source}. Name a running {kind.noun}.")
    cure = suggestion(pattern, kind.names) or f" Name one as {kind.prefix}_{kind.name_parts}."
    raise InputError(f"there is no {kind.noun} '{pattern}'.{cure}")


def _change_model(change: ModelChange, place: str, case: Case, library: Library) -> None:
    if change.name not in library:
        aliases = {alias: name for name, model in library.items() for alias in model.user_names}
        change = change.model_copy(update={"name": aliases.get(change.name, change.name)})
    first, _, number = change.name.rpartition("_")
    if re.fullmatch("[1-9][0-9]*", number) and first in library and library[first].has_instances:
        library = {change.name: instance_of(library[first], int(number)), **library}
    if change.name not in library:
        raise InputError(
            f"there is no model '{change.name}'.{suggestion(change.name, library)} "
            "A model of your own needs its file in model_files, under [grid]."
        )
    model = library[change.name]
    kind = kind_of(model, case)
    others = (other.prefix for other in case.kinds if other.prefix != kind.prefix)
    if change.pattern.startswith(tuple(f"{prefix}_" for prefix in others)):
        raise InputError(f"{change.name} is a model for {kind.plural}. Choose another.")
    rows = kind.among([row for _, row in _elements(change.pattern, [kind])], change)
    if change.remove:
        found = [
            (row, key)
            for row in rows
            for key, each in kind.equipped.get(row, {}).items()
            if is_instance(each.model, model.__name__.upper())
        ]
        if not found and not case.grid.cut:  # a pattern may find its models in other parts
            raise InputError(f"{change.pattern} has no {change.name} to remove. Check both names.")
        for row, key in found:
            del kind.equipped[row][key]
            if not kind.equipped[row]:
                del kind.equipped[row]
        return
    defaults = {n: each.default for n, each in model.parameters.items() if each.default is not None}
    new = Fitted(with_weights(model, change.weights, case.warnings), defaults, {}, place)
    for field, value in change.fields.items():
        _set_field(new, field, value)
    lacking = {n: each for n, each in model.parameters.items() if n not in new.values | new.labels}
    typical = {name: each.typical for name, each in lacking.items() if each.typical is not None}
    new.values.update(typical)
    if missing := [name for name in lacking if name not in typical]:
        raise InputError(
            f"{change.name} also needs {', '.join(missing)}. Add them to its fields; or, to change "
            f"some fields of a model that the {kind.noun} has, use [parameters]."
        )
    if typical:
        case.warnings.warn(
            f"{place}: {change.name} takes typical values for {listing([*typical])}."
        )
    for row in rows:
        own = replace(new, values=dict(new.values), labels=dict(new.labels))
        kind.equipped.setdefault(row, {})[model.place()] = own


def _change_parameter(key: str, value: float, case: Case) -> None:
    if key.count(".") != 2:
        raise InputError('write the unit, the model and the field, as in "gen_1_1.sexs.k".')
    element, model, field = key.split(".")
    elements = _elements(element, case.kinds)
    fitted = [each for kind, row in elements for each in kind.equipped.get(row, {}).values()]
    found = [each for each in fitted if each.model.__name__.upper() == model.upper()]
    if not found:
        names = {each.model.__name__ for each in fitted}
        raise InputError(
            f"{element} has no {model.upper()}, only {', '.join(sorted(names)) or 'its power'}. "
            "Name one of those, or add the model with [[model]]."
        )
    for each in found:
        _set_field(each, field, value)


def _set_field(fitted: Fitted, field: str, value: float | str) -> None:
    model = fitted.model
    names = {name.lower(): name for name in model.parameters}
    if field.lower() not in names:
        raise InputError(
            f"{model.__name__} has no field '{field}'.{suggestion(field.lower(), names)} "
            f"Its fields are {', '.join(names)}."
        )
    parameter = model.parameters[names[field.lower()]]
    if isinstance(parameter, Label):
        fitted.labels[parameter.name] = value if isinstance(value, str) else f"{value:g}"
    elif objection := "a number" if isinstance(value, str) else parameter.objection(value):
        raise InputError(f"{field} ({parameter.description}) is {value!r}. Make it {objection}.")
    else:
        fitted.values[parameter.name] = float(value)
