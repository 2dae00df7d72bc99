"""A study's ports: where they connect, and the load or unit that each takes over at the start."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.boundary.partners import Partners
from gridoxide.devices.boundary.wiring import CURVE, KNEES, PartnerLoad
from gridoxide.devices.families import device_family, voltage_family
from gridoxide.devices.kind import Case, WiringValues
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Family
from gridoxide.engine import state
from gridoxide.engine.codes import Target
from gridoxide.engine.state import Answers, Engine, Exchanges, Swings
from gridoxide.language import scope_of
from gridoxide.native import Struct
from gridoxide.network.admittance import as_pairs, sum_by_bus
from gridoxide.network.grid import IndexArray, Phasors

_EXPONENTS = {"power": 0, "current": 1, "admittance": 2}
_SAME_POWER = 1e-6  # pu
Table = TypeVar("Table", bound=Struct)


class Ports(Partners):
    prefix, noun, plural, wiring, switch = "port", "port", "ports", PartnerLoad, ""

    def __init__(self, case: Case):
        ports = case.study.ports
        super().__init__(case, ports)
        self._exponent = np.array([_EXPONENTS[port.hold] for port in ports], np.int64)
        self._knee = np.array([KNEES[port.hold] for port in ports])
        self._per_mw = np.array([port.scale for port in ports]) / case.grid.base_mva
        # In the partner's MW and Mvar.
        self._declared = np.array([complex(port.p, port.q) for port in ports], np.complex128)
        self._declared[self._is_unit] = self._as_partner(-case.flow.unit_power[self._units])
        self._inputs = np.zeros(0, np.int64)  # p and q of each port in turn
        self.stepping: list[str] = []  # ports whose given power the last start could not take

    def values(self, rows: IndexArray) -> WiringValues:
        own = {"exponent": self._exponent[rows], "knee": self._knee[rows]}
        return super().values(rows) | own | {"pqbrak": self.case.study.grid.pqbrak}

    def families(self, tables: SignalTables) -> Iterator[Family]:
        for group in self.groups:
            family = voltage_family(self.prefix, self.names, self.bus, tables)
            family.outputs |= device_family(self.prefix, group, 0, tables).outputs
            axes = 2 * np.arange(len(self.names))
            p = family.inputs["p"] = tables.input(Target.PORT, axes, self._per_mw, "MW")
            q = family.inputs["q"] = tables.input(Target.PORT, axes + 1, self._per_mw, "Mvar")
            self._inputs = np.c_[p.indices, q.indices].ravel()
            yield family

    def table(self) -> state.Ports:
        study, count = self.case.study, len(self.names)
        keys = [f"{scope_of(0)}{name}_{axis}" for axis in "pq" for name in CURVE]
        periods = {link.name: link.period for link in study.helics.ports}
        for block in study.blocks:
            driven = (name.removeprefix("port_") for name in block.driven if name[:5] == "port_")
            periods |= dict.fromkeys(driven, block.period or study.solver.step)
        return state.Ports(
            bus=joined([self.bus]),
            exponent=joined([self._exponent]),
            knee=self._knee,
            is_lagging=joined([[port.lagging for port in study.ports]]),
            period=np.array([periods.get(port.name) or study.exchange for port in study.ports]),
            input=joined([self._inputs]),
            slot=joined(np.column_stack([g.setting(key) for key in keys]) for g in self.groups),
            pqbrak=study.grid.pqbrak,
            start_vm=np.zeros(count),
            latest=_zeros(Answers, 2 * count),
            earlier=_zeros(Answers, 2 * count),
            recovered_at=np.zeros(2 * count),
            told_bounded=np.zeros(count, np.int32),
            exchanges=_zeros(Exchanges, count, pairs=("voltage", "origin", "travel")),
            swings=_zeros(Swings, 2 * count),
        )

    def lay_out(self, engine: Engine) -> None:
        engine.inputs.held[self._inputs] = as_pairs(self._declared)

    def shape(self, draft: Draft) -> None:
        """Power that comes out of a load changes no power flow."""
        given = self._given(draft.engine)
        self._power = self._per_mw * given.real + 1j * (self._per_mw * given.imag)
        power = self._power * ~self._is_unit
        text = "Ports at a bus with no load to take their starting power from add it instead"
        is_taken = self._takes_from_load(draft.grid, power, text)
        draft.taken += sum_by_bus(self.bus, power * is_taken, len(draft.taken))
        draft.added += sum_by_bus(self.bus, power * ~is_taken, len(draft.added))
        self._is_given = (given != self._declared)[self._is_unit]
        if self._is_given.any():
            self._dispatch_units(draft, -self._power[self._is_unit][self._is_given])

    def _dispatch_units(self, draft: Draft, power: Phasors) -> None:
        """A partner that gives its own starting power regulates no voltage in the power flow."""
        units, rows = draft.grid.units, self._units[self._is_given]
        columns = {name: getattr(units, name).copy() for name in ("power", "q_min", "q_max")}
        columns["power"][rows] = power
        columns["q_min"][rows] = columns["q_max"][rows] = power.imag
        draft.grid = replace(draft.grid, units=replace(units, **columns))

    def start(self, point: OperatingPoint) -> None:
        solved, ports = -point.flow.unit_power[self._units], np.flatnonzero(self._is_unit)
        differs = self._is_given & (np.abs(solved - self._power[ports]) > _SAME_POWER)
        self.stepping = [self.names[port] for port in ports[differs]]
        for name in self.stepping:
            text = (
                "Ports for a unit at the swing bus, or behind a step-up transformer, start at the "
                "power flow's power, and then step to their own"
            )
            self.case.warnings.about(name, text)
        self._power[ports], given = solved, self._given(point.engine)
        given[ports] = np.where(self._is_given, given[ports], self._as_partner(solved))
        point.engine.inputs.held[self._inputs] = as_pairs(given)

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        held = (self._power / point.vm[self.bus] ** self._exponent)[rows]
        return super().start_values(rows, point) | {"start_p": held.real, "start_q": held.imag}

    def _given(self, engine: Engine) -> Phasors:
        return engine.inputs.held[self._inputs].view(np.complex128)

    def _as_partner(self, of_units: Phasors) -> Phasors:
        return np.asarray(of_units / self._per_mw[self._is_unit])


def _zeros(table: type[Table], count: int, pairs: Collection[str] = ()) -> Table:
    return table(**{name: np.zeros(count * (2 if name in pairs else 1)) for name in table.fields})
