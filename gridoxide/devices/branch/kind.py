"""The lines and transformers of the network file."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.branch.controls import report_taps, tap_models
from gridoxide.devices.branch.wiring import Branch
from gridoxide.devices.families import device_family
from gridoxide.devices.kind import Case, Kind, WiringValues
from gridoxide.devices.model import DeviceModel
from gridoxide.devices.operating import Draft
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Family
from gridoxide.engine import state
from gridoxide.engine.codes import Form, Probe, Target
from gridoxide.engine.grid.branches import two_port_of
from gridoxide.errors import InputError
from gridoxide.formats import DyrRecord
from gridoxide.formats.names import joined_name
from gridoxide.formats.tokens import identifier
from gridoxide.language import scope_of
from gridoxide.network.admittance import TwoPort, as_pairs
from gridoxide.network.grid import NO_BUS, IndexArray
from gridoxide.study import ModelChange

_POWERS = {"p": (Probe.END_P, "MW"), "q": (Probe.END_Q, "Mvar")}
_IMPEDANCES = {"r": Probe.END_R, "x": Probe.END_X, "z": Probe.END_Z}
_ADDED_CURRENT = "i_real", "i_imaginary"


class Branches(Kind):
    prefix, noun, plural, wiring, switch = "branch", "branch", "branches", Branch, "closed"
    name_parts = "FROM_TO_CIRCUIT"

    def __init__(self, case: Case):
        super().__init__(case)
        self._own = own = case.grid.branches
        self.names, self.bus, self.in_service = own.name, own.from_bus, own.in_service

    @cached_property
    def _reversed_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._own.reversed_name) if name}

    def row_of(self, name: str) -> int | None:
        row = super().row_of(name)
        return self._reversed_rows.get(name) if row is None else row

    def locate(self, name: str) -> tuple[int, bool] | None:
        """A branch's row, and whether the name gives its `to` bus first."""
        row = self.row_of(name)
        return None if row is None else (row, name != self.names[row])

    def find(self, record: DyrRecord, model: type[DeviceModel]) -> tuple[list[int], DyrRecord]:
        """The record's id is the other bus, and its first field the circuit."""
        circuit = identifier("".join(record.fields[:1]))
        found = self.locate(joined_name(self.prefix, record.bus, record.id.lstrip("-"), circuit))
        return ([found[0]] if found else []), replace(record, fields=record.fields[1:])

    def label(self, record: DyrRecord, model: type[DeviceModel]) -> str:
        circuit = identifier("".join(record.fields[:1]))
        return f"'{circuit}' from bus {record.bus} to {record.id.lstrip('-')}"

    def own_models(self) -> Iterator[tuple[str, ModelChange]]:
        return tap_models(self)

    def prepare(self) -> None:
        report_taps(self)

    def values(self, rows: IndexArray) -> WiringValues:
        taps, spread = self.case.grid.taps, self._by_branch
        own = {
            "has_tap": spread(np.ones(len(taps.branch))),
            "tap_low": spread(taps.lowest),
            "tap_high": spread(taps.highest),
            "regulated_bus": spread(taps.regulated_bus, NO_BUS),
            "regulates_from_side": spread(taps.regulates_from_side),
            "vm_low": spread(taps.vm_low),
            "vm_high": spread(taps.vm_high),
            "r_compensation": spread(taps.compensation.real),
            "x_compensation": spread(taps.compensation.imag),
            "tap_turn": spread(taps.turn),
            "saved_shift": spread(taps.shift),
            "controls_flow": spread(taps.controls_flow),
            "flow_low": spread(taps.flow_low),
            "flow_high": spread(taps.flow_high),
            "far_bus": self._own.to_bus,
        }
        return super().values(rows) | {"row": rows} | {name: own[name][rows] for name in own}

    def buses_of(self, row: int) -> tuple[int, ...]:
        return int(self._own.from_bus[row]), int(self._own.to_bus[row])

    def rows_at(self, bus: int) -> IndexArray:
        return np.flatnonzero((self._own.from_bus == bus) | (self._own.to_bus == bus))

    def families(self, tables: SignalTables) -> Iterator[Family]:
        plain = np.setdiff1d(np.arange(len(self.names)), list(self.equipped), assume_unique=True)
        own = [(Family(self.prefix, []), plain)]
        own += [(device_family(self.prefix, g, 0, tables), g.rows[:, 0]) for g in self.groups]
        for models, rows in own:
            inputs = self._inputs(rows, tables) | models.inputs
            for end, names in enumerate((self._own.name, self._own.reversed_name)):
                yield replace(
                    models,
                    names=[names[row] for row in rows.tolist()],
                    outputs=self._outputs(rows, end) | models.outputs,
                    inputs=inputs,
                    is_alias=end == 1,
                )

    def _inputs(self, rows: IndexArray, tables: SignalTables) -> dict[str, Column]:
        has_tap, indices = np.isin(rows, self.case.grid.taps.branch), np.full(len(rows), -1)
        indices[has_tap] = tables.input(Target.TAP, rows[has_tap], 1.0, "1", Form.STEPWISE).indices
        lacks = "has no tap that can move. Name a transformer whose RMA is above its RMI"
        tap = Column(Form.STEPWISE, indices, "1", False, self._check(rows, has_tap, lacks))
        return tables.switch(self.switch, Target.BRANCH, 2 * rows) | {"tap": tap}

    def _outputs(self, rows: IndexArray, first_end: int) -> dict[str, Column]:
        own, outputs = self._own, {}
        for side, end in (("from", first_end), ("to", 1 - first_end)):
            ends, buses = 2 * rows + end, (own.to_bus if end else own.from_bus)[rows]
            for name, (probe, unit) in _POWERS.items():
                outputs[f"{name}_{side}"] = Column(probe, ends, unit)
            for name, probe in _IMPEDANCES.items():
                outputs[f"{name}_{side}"] = Column(probe, ends, "pu", is_listed=False)
            lacks = "has no current in kA at a bus with no base voltage. Give that bus its BASKV"
            check = self._check(rows, self.case.grid.buses.base_kv[buses] > 0, lacks)
            outputs[f"i_{side}"] = Column(Probe.END_CURRENT, ends, "kA", False, check)
        outputs["in_service"] = Column(Probe.BRANCH_CLOSED, rows, "")
        check = self._check(rows, own.ratio[rows] > 0, "is a line, and has no ratio")
        return outputs | {"ratio": Column(Probe.BRANCH_RATIO, rows, "pu", False, check)}

    def _check(self, rows: IndexArray, has: np.ndarray, lacks: str) -> partial[None]:
        return partial(_require, self.names, rows, has, lacks)

    def table(self) -> state.Branches:
        own, taps = self.case.grid.wired, self.case.grid.taps
        spread = partial(self._by_branch, count=len(own.name))
        current_slot = np.full((len(own.name), 2), -1)
        for group in self.groups:
            for axis, key in enumerate(scope_of(0) + wire for wire in _ADDED_CURRENT):
                if key in group.trace.units:
                    current_slot[group.rows[:, 0], axis] = group.observed(key)
        return state.Branches(
            from_bus=joined([own.from_bus]),
            to_bus=joined([own.to_bus]),
            two_port=as_pairs(np.stack([getattr(own, name) for name in TwoPort._fields], axis=1)),
            end_closed=np.repeat(1.0 * own.in_service, 2),
            closed=own.in_service.astype(float),
            tie=joined([np.where(own.tie, np.cumsum(own.tie) - 1, -1)]),
            tap=np.zeros(len(own.name)),
            tap_range=np.c_[spread(taps.lowest), spread(taps.highest)].ravel(),
            tap_share=spread(taps.step),
            tap_turn=spread(taps.turn),
            ratio=own.ratio,
            untapped=as_pairs(spread(taps.untapped)),
            current_slot=joined([current_slot]),
        )

    def shape(self, draft: Draft) -> None:
        table = draft.engine.branches
        closed = table.end_closed[: 2 * len(self.names) : 2] != 0
        if np.array_equal(closed, self.in_service) and not table.tap.any():
            return
        numbers = np.stack([getattr(self._own, name) for name in TwoPort._fields])
        for row in np.flatnonzero(closed & (table.tap[: len(closed)] != 0)).tolist():
            numbers[:, row] = [complex(*pair) for pair in two_port_of(table, row)]
        moved = dict(zip(TwoPort._fields, numbers, strict=True))
        draft.grid = replace(draft.grid, branches=replace(self._own, in_service=closed, **moved))

    def _by_branch(self, of_taps: np.ndarray, otherwise: int = 0, count: int = 0) -> np.ndarray:
        values = np.full(count or len(self.names), otherwise, of_taps.dtype)
        values[self.case.grid.taps.branch] = of_taps
        return values


def _require(names: list[str], rows: IndexArray, has: np.ndarray, lacks: str, member: int) -> None:
    if not has[member]:
        raise InputError(f"{names[rows[member]]} {lacks}.")
