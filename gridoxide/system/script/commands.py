"""Turns an action into a command: the writes by which the engine carries it out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.branch.kind import Branches
from gridoxide.devices.kind import Case
from gridoxide.devices.load.kind import Loads
from gridoxide.devices.signals import Resolved, Signals
from gridoxide.engine.codes import Operation, Target
from gridoxide.engine.state import Writes
from gridoxide.errors import InputError
from gridoxide.network.admittance import TwoPort, as_pairs
from gridoxide.network.grid import IndexArray
from gridoxide.study import Action
from gridoxide.system.script.faults import fault_admittance, faulted_line

_SWITCHED = {"unit": "gen", "shunt": "shunt"}  # the prefix that each type's first word stands for


class Write(NamedTuple):
    operation: Operation
    target: int  # a `Target`, unless the slot is an input
    slot: int
    value: float


Command = list[Write]


def write_table(writes: Sequence[Write]) -> Writes:
    operation, target, slot, value = np.array(writes, np.float64).reshape(-1, 4).T
    return Writes(
        operation=joined([operation]), target=joined([target]), slot=joined([slot]), value=value
    )


def set_input(input_: Resolved, value: float) -> Write:
    return Write(Operation.SET_INPUT, 0, input_.index_, value)


class Commands:
    """Call it with an action. An `InputError` says what is wrong with its target."""

    def __init__(self, case: Case, signals: Signals):
        self._case, self._grid, self._signals = case, case.grid, signals
        self._loads, self._branches = case.kind(Loads), case.kind(Branches)
        self._area_of_bus = np.unique(case.grid.buses.area, return_inverse=True)[1]
        self._makers: dict[str, Callable[[Action], Command]] = {
            "bus_fault": self._fault_bus,
            "line_fault": self._fault_line,
            "clear_fault": self._clear_fault,
            "branch_trip": self._switch_branch,
            "branch_close": self._switch_branch,
            "unit_trip": self._switch,
            "unit_close": self._switch,
            "shunt_trip": self._switch,
            "shunt_close": self._switch,
            "bus_trip": self._switch_bus,
            "bus_close": self._switch_bus,
            "load_step": self._step_load,
            "shed": self._shed,
            "set": self._set,
        }

    def __call__(self, action: Action) -> Command:
        return self._makers[action.type](action)

    def _set(self, action: Action) -> Command:
        target = self._signals.resolve(action.target, "input")
        name, unit = target.signal.name, target.signal.unit
        if target.signal.boolean and action.value not in (0, 1):
            raise InputError(f"{name} is a switch. Make the value true or false.")
        if not target.signal.boolean and isinstance(action.value, bool):
            raise InputError(f"{name} is in {unit}. Make the value a number.")
        return [set_input(target, float(action.value or 0))]

    def _switch_write(self, element: str, switch: str, action: Action) -> Write:
        target = self._signals.resolve(f"{element}.{switch}", "input")
        return set_input(target, float(action.type.endswith("_close")))

    def _switch(self, action: Action) -> Command:
        self._signals.element(action.target, _SWITCHED[action.type.partition("_")[0]])
        return [self._switch_write(action.target, "online", action)]

    def _branch(self, name: str) -> tuple[int, bool]:
        self._signals.element(name, self._branches.prefix)
        return self._branches.locate(name) or (0, False)

    def _switch_branch(self, action: Action) -> Command:
        row, is_reversed = self._branch(action.target)
        whole = self._switch_write(action.target, self._branches.switch, action)
        if action.end is None:
            return [whole]
        end = 2 * row + ((action.end == "to") != is_reversed)
        return [Write(Operation.SET, Target.BRANCH_END, end, whole.value)]

    def _switch_bus(self, action: Action) -> Command:
        if (cut := self._grid.cut) and self._bus(action.target) in cut.buses:
            raise InputError(
                f"{action.target} is shared with another part, which may own lines that end there. "
                "Switch its elements one by one, each in its own part."
            )
        switches = (name.split(".") for name in self.switches_at_bus(action))
        return [self._switch_write(element, switch, action) for element, switch in switches]

    def switches_at_bus(self, action: Action) -> list[str]:
        """Closing leaves off what the network file has off."""
        bus, names = self._bus(action.target), []
        for kind in self._case.kinds:
            for row in kind.rows_at(bus).tolist() if kind.switch else []:
                family, _ = self._signals.element(kind.names[row])
                is_wanted = kind.in_service[row] or action.type == "bus_trip"
                if is_wanted and kind.switch in family.inputs:
                    names.append(f"{kind.names[row]}.{kind.switch}")
        return names

    def _bus(self, name: str) -> int:
        return self._signals.element(name, "bus")[1]

    def _fault_bus(self, action: Action) -> Command:
        bus = self._bus(action.target)
        return _phasors(Target.FAULT, 2 * bus, [fault_admittance(action, self._case.warnings.warn)])

    def _line(self, name: str) -> tuple[int, bool, TwoPort]:
        (row, is_reversed), table = self._branch(name), self._grid.branches
        if table.ratio[row] or table.tie[row]:
            raise InputError(
                f"{name} is a transformer or has no impedance, so it takes no fault along its "
                "length. Use bus_fault at one of its buses."
            )
        return row, is_reversed, TwoPort(*(getattr(table, part)[row] for part in TwoPort._fields))

    def _fault_line(self, action: Action) -> Command:
        (row, is_reversed, line), at = self._line(action.target), action.at or 0.0
        fault = fault_admittance(action, self._case.warnings.warn)
        faulted = faulted_line(line, 1 - at if is_reversed else at, fault)
        return _phasors(Target.TWO_PORT, 8 * row, faulted)

    def _clear_fault(self, action: Action) -> Command:
        family, bus = self._signals.element(action.target, "bus", self._branches.prefix)
        if family.prefix == "bus":
            return _phasors(Target.FAULT, 2 * bus, [0j])
        row, _, line = self._line(action.target)
        return _phasors(Target.TWO_PORT, 8 * row, line)

    def _buses_in(self, prefix: str, row: int) -> IndexArray:
        return np.flatnonzero(self._area_of_bus == row) if prefix == "area" else np.array([row])

    def _step_load(self, action: Action) -> Command:
        family, row = self._signals.element(action.target, "bus", "area")
        buses, operation = self._buses_in(family.prefix, row), Operation.ADD
        if family.prefix == "area":
            buses, operation = np.intersect1d(buses, self._loads.bus), Operation.ADD_IN_AREA
        values = [(power or 0.0) / self._grid.base_mva for power in (action.p, action.q)]
        if action.share is not None:
            operation, values = Operation.ADD_SHARE, [action.share] * 2
        return [
            Write(operation, Target.STEPPED_LOAD, 2 * bus + axis, value)
            for bus in buses.tolist()
            for axis, value in enumerate(values)
        ]

    def _shed(self, action: Action) -> Command:
        loads = self._loads
        family, row = self._signals.element(action.target, loads.prefix, "bus", "area")
        if family.prefix == loads.prefix:
            rows = [loads.row_of(action.target) or 0]
        else:
            rows = np.flatnonzero(np.isin(loads.bus, self._buses_in(family.prefix, row))).tolist()
        if not (rows := [row for row in rows if loads.consumes[row]]):
            raise InputError(
                f"{action.target} has no demand for active power, and so nothing to shed. Name "
                "another, or switch it with its `online` input."
            )
        operation, first, share = Operation.ADD_UP_TO_ONE, loads.first_admittance, action.share or 0
        return [Write(operation, Target.LOAD_DROPPED, first + row, share) for row in rows]


def _phasors(target: Target, first: int, values: Sequence[complex]) -> Command:
    numbers = enumerate(as_pairs(np.array(values)).tolist(), start=first)
    return [Write(Operation.SET, target, slot, value) for slot, value in numbers]
