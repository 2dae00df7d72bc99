"""Sorts a kind's devices into groups that share their equations, and checks their data."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gridoxide.compiler import Batch, Element, trace_batches
from gridoxide.devices.equipment import in_order
from gridoxide.devices.group import Group
from gridoxide.devices.kind import Kind
from gridoxide.devices.signals import matcher
from gridoxide.errors import InputError, refuse
from gridoxide.language import attribute_of, element_of, scope_of
from gridoxide.language.declarations import Check
from gridoxide.language.trace import Values, column
from gridoxide.network.grid import IndexArray
from gridoxide.system.fitting.user_models import blame_user_code

Device = tuple[int, ...]  # the row of each of its elements


def make_groups(kind: Kind) -> list[Group]:
    waiting: defaultdict[tuple[Element, ...], list[Device]] = defaultdict(list)
    for device in kind.devices():
        waiting[_elements(kind, device)].append(device)
    traced: dict[tuple[Element, ...], list[Group]] = {}
    while waiting:
        # Those with most models go first, since one that loses a model joins the others.
        elements = max(waiting, key=lambda each: sum(len(element.models) for element in each))
        rows = np.array(sorted(waiting.pop(elements)))
        for batch, group in _traced(kind, elements, rows):
            if group:
                traced.setdefault(elements, []).append(group)
                continue
            for device in map(tuple, rows[batch.members].tolist()):
                _leave_out(kind, device, batch.trace.idle)
                waiting[_elements(kind, device)].append(device)
    in_file_order = sorted(traced.values(), key=lambda alike: alike[0].rows[0, 0])
    groups = [group for alike in in_file_order for group in alike]
    refuse([problem for group in groups for problem in _check(kind, group)])
    for group in groups:
        _find_terminals(kind, group)
    return groups


def _elements(kind: Kind, device: Device) -> tuple[Element, ...]:
    return tuple(
        Element(kind.wiring_of(row), tuple(each.model for each in in_order(kind.equipped[row])))
        for row in device
    )


def _traced(
    kind: Kind, elements: tuple[Element, ...], rows: IndexArray
) -> Iterator[tuple[Batch, Group | None]]:
    """A batch has no group if one of its models can have no effect."""
    kept = [matcher(each) for each in kind.case.study.varied_fields]
    try:
        for batch in trace_batches(elements, _values(kind, elements, rows), kept):
            members = rows[batch.members]
            names = [[kind.names[row] for row in device] for device in members.tolist()]
            yield batch, None if batch.trace.idle else Group(batch, elements, members, names)
    except Exception as error:
        if message := blame_user_code(error):
            raise InputError(message) from None
        if not isinstance(error, ValueError):
            raise
        models = " + ".join(model.__name__ for element in elements for model in element.models)
        raise InputError(
            f"{kind.names[rows[0, 0]]}: the models {models} do not fit together: {error}.\n"
            f"Give the {kind.noun} models that supply what the others read."
        ) from None


def _values(kind: Kind, elements: tuple[Element, ...], rows: IndexArray) -> dict[str, Values]:
    """What comes from the power flow is filled in at each start."""
    values: dict[str, Values] = {}
    for number, own_rows in enumerate(rows.T):
        known = kind.values(own_rows)
        for name in elements[number].wiring.parameters:
            values[scope_of(number) + name] = np.full(len(rows), known.get(name, np.nan), float)
        for place, first in kind.equipped[own_rows[0]].items():
            records = [kind.equipped[row][place].values for row in own_rows.tolist()]
            for name in first.values:
                given = [record[name] for record in records]
                values[scope_of(number, first.model) + name] = np.array(given, np.float64)
    return values


def _leave_out(kind: Kind, device: Device, scopes: list[str]) -> None:
    for scope in scopes:
        row = device[element_of(scope)]
        equipment = kind.equipped[row]
        if fitted := kind.fitted_at(device, scope):
            model, first = fitted.model, in_order(equipment)[0].model
            missing = " or ".join(need for need in model.needs if need not in equipment)
            reason = f"with no {missing}" if missing else f"on this {first.__name__}"
            text = f"{model.__name__} can have no effect {reason}, and is left out"
            kind.case.warnings.repair(kind.names[row], text)
            del equipment[model.place()]


def _record_at(kind: Kind, group: Group, member: int, scope: str) -> str:
    name = group.names[member][element_of(scope)]
    fitted = kind.fitted_at(tuple(group.rows[member]), scope)
    return f"{fitted.place}: {fitted.model.__name__} of {name}" if fitted else name


def _check(kind: Kind, group: Group) -> Iterator[str]:
    checks = group.trace.checks
    answers = group.trace.evaluate_column(column(check.condition for check in checks))
    for check, is_met in zip(checks, answers.T, strict=True):
        for member in np.flatnonzero(is_met == 0).tolist():
            if check.otherwise == "error":
                yield f"{_record_at(kind, group, member, check.scope)}: {check.message}."
            elif check.otherwise == "warning":
                kind.case.warnings.about(
                    group.names[member][element_of(check.scope)], _text_of(check)
                )
            else:
                _report_repair(kind, group, member, check)


def _text_of(check: Check) -> str:
    model = attribute_of(check.scope).partition(".")[0].upper() or "A controller"
    return f"{model}: {check.message}"


def _report_repair(kind: Kind, group: Group, member: int, check: Check) -> None:
    name = group.names[member][element_of(check.scope)]
    fitted = kind.fitted_at(tuple(group.rows[member]), check.scope)
    kind.case.warnings.repair(f"{name} ({fitted.place})" if fitted else name, _text_of(check))


def report_start_checks(kind: Kind, group: Group, settings: Values) -> None:
    """`settings` are those that the start chose, with a row for each device."""
    for key, check in group.trace.start_checks.items():
        for member in np.flatnonzero(settings[:, group.trace.settings.index(key)] < 0.5).tolist():
            _report_repair(kind, group, member, check)


def _find_terminals(kind: Kind, group: Group) -> None:
    columns, bus_rows = [], kind.case.bus_rows
    for terminal in group.trace.terminals:
        buses = group.trace.evaluate(terminal.bus).astype(np.int64).tolist()
        if terminal.by_number:
            own = kind.bus[group.rows[:, element_of(terminal.scope)]].tolist()
            for member, number in enumerate(buses):
                if abs(number) not in bus_rows:
                    kind.case.warnings.repair(
                        f"{_record_at(kind, group, member, terminal.scope)} (bus {number})",
                        "Models that name a bus which does not exist read their own",
                        "Correct the number, or make it 0.",
                    )
            buses = [bus_rows.get(abs(number), at) for number, at in zip(buses, own, strict=True)]
        columns.append(buses)
    group.terminals = np.array(columns).T
