"""The DC lines of the network file. One with no model stays held, as two loads."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from gridoxide.devices.dc_link.start import Saved, ShareOfStart, start_two_terminal, start_vsc
from gridoxide.devices.dc_link.wiring import TwoTerminal, Vsc
from gridoxide.devices.kind import Case, Kind, WiringValues
from gridoxide.devices.load.kind import Loads
from gridoxide.devices.model import DeviceModel
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.errors import InputError, refuse
from gridoxide.formats import DyrRecord
from gridoxide.formats.names import Names, note_text
from gridoxide.network.grid import NO_BUS, IndexArray


def withdraw_notes(case: Case, labels: set[str]) -> None:
    """The reader has said of every line that it is held."""
    grid = case.grid
    for what, elements in grid.notes.items():
        rest = grid.notes[what] = [each for each in elements if each not in labels]
        new = note_text(grid.source, what, rest) if rest else ""
        case.warnings.reword(note_text(grid.source, what, elements), new)


class Links(Kind):
    name_parts = "NAME"
    # How far the power flow may leave a terminal's saved voltage, for the saved power to count.
    drift: ClassVar[float] = np.inf
    if_unsolved: ClassVar[str]  # what else happens then
    # The wiring's parameters, from a line's data and its saved state. It may warn.
    start_line: ClassVar[Callable[[Any, Saved, Callable[[str], None]], dict[str, float]]]

    def __init__(self, case: Case):
        super().__init__(case)
        lines, names = case.grid.dc_lines, Names()
        self._lines = [line for line in lines if line.label.startswith(f"{self.prefix}_")]
        self.names = [names.element(line.label) for line in self._lines]
        self.in_service = np.array([len(line.buses) == 2 for line in self._lines], np.bool_)
        ends = [line.buses if len(line.buses) == 2 else (NO_BUS, NO_BUS) for line in self._lines]
        self._ends = np.array(ends, np.int64).reshape(-1, 2)
        self.bus = self._ends[:, 0]
        self._held = case.grid.loads  # before any is handed over
        self._power = np.zeros(self._ends.shape, np.complex128)  # drawn at the start
        self._values: dict[int, dict[str, float]] = {}

    def find(self, record: DyrRecord, model: type[DeviceModel]) -> tuple[list[int], DyrRecord]:
        """The record starts with the line's name, and has no id."""
        label = f"{self.prefix}_{record.first}".upper()
        rows = [row for row, line in enumerate(self._lines) if line.label.upper() == label]
        return rows, replace(record, fields=(record.id, *record.fields))

    def label(self, record: DyrRecord, model: type[DeviceModel]) -> str:
        return f"'{record.first}'"

    def takes_models(self, row: int) -> bool:
        return bool(self.in_service[row])

    def prepare(self) -> None:
        problems = []
        for row in sorted(self.equipped):
            try:
                self._take_over(row)
            except InputError as error:
                problems.append(str(error))
        refuse(problems)
        if lines := [self._lines[row] for row in self.equipped]:
            names = {self._held.name[load] for line in lines for load in line.loads}
            loads = self.case.kind(Loads)
            for name in sorted(names):
                if loads.row_of(name) in loads.equipped:
                    text = "Models of a DC terminal's load are left out, where its line has a model"
                    self.case.warnings.repair(name, text)
            loads.hand_over(names)
            withdraw_notes(self.case, {line.label for line in lines})

    def _take_over(self, row: int) -> None:
        line, name, case = self._lines[row], self.names[row], self.case
        if not (self.in_service[row] and line.read):
            text = f"Models of {self.plural} that are off, at one end or both, are left out"
            case.warnings.repair(name, text)
            del self.equipped[row]
            return
        buses, mva = self._ends[row], case.grid.base_mva
        vm, solved_vm = case.grid.buses.vm[buses], np.abs(case.flow.voltage[buses])
        is_solved = line.is_solved and solved_vm.all() and np.abs(solved_vm - vm).max() < self.drift
        power = self._held.power[list(line.loads)] * mva if is_solved else np.array(line.ordered)
        if not is_solved:
            text = "The case is not solved around these DC lines, which start from their orders"
            case.warnings.about(name, f"{text} for power, {self.if_unsolved}")
        saved = Saved(line, power.tolist(), np.where(vm > 0, vm, 1.0).tolist(), bool(is_solved))
        values = type(self).start_line(line.read(), saved, lambda t: case.warnings.about(name, t))
        for end, drawn in zip(("from", "to"), saved.power, strict=True):
            values |= {f"start_p_{end}": drawn.real, f"start_q_{end}": drawn.imag}
        self._values[row], self._power[row] = values, power / mva
        for fitted in self.equipped[row].values():
            for field, value in fitted.values.items():
                if isinstance(value, ShareOfStart):
                    fitted.values[field] = value.of(fitted.model.parameters[field].unit, values)

    def values(self, rows: IndexArray) -> WiringValues:
        own = [self._values[row] for row in rows.tolist()]
        columns = {name: [each[name] for each in own] for name in own[0]}
        # The models' checks read these voltages, ahead of any start.
        vm = np.abs(self.case.flow.voltage[self._ends[rows]])
        start_vm, far_vm = np.where(vm > 0, vm, 1.0).T
        ends = {"far_bus": self._ends[rows, 1], "start_vm": start_vm, "far_vm": far_vm}
        return super().values(rows) | ends | columns

    def buses_of(self, row: int) -> tuple[int, ...]:
        return tuple(self._ends[row].tolist())

    def rows_at(self, bus: int) -> IndexArray:
        return np.array([row for row in self.equipped if bus in self._ends[row]], np.int64)

    def shape(self, draft: Draft) -> None:
        for group in self.groups:
            rows, online = group.rows[:, 0], draft.engine.devices.data[group.switches[:, 0]]
            runs = (online != 0) & self.case.flow.voltage[self._ends[rows]].all(axis=1)
            np.add.at(draft.added, self._ends[rows[runs]], self._power[rows[runs]])
            # The case's own power flow had every line held, and so will not do even if none runs.
            draft.grid = replace(draft.grid)

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        return super().start_values(rows, point) | {"far_vm": point.vm[self._ends[rows, 1]]}


class TwoTerminalLinks(Links):
    prefix, noun, plural, wiring = "dc", "two-terminal DC line", "DC lines", TwoTerminal
    start_line, drift = start_two_terminal, 1e-3  # a bridge's reactive power is not free
    if_unsolved = "with taps moved to keep the angles that the saved voltages give"


class VscLinks(Links):
    prefix, noun, plural, wiring = "vsc", "VSC DC line", "VSC DC lines", Vsc
    start_line = start_vsc
    if_unsolved = "and hold the power flow's voltages, not ACSET (to change them, set vref)"
