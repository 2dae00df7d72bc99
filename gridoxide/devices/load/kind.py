"""Loads: those of the network file, and then the running units that have no model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gridoxide.devices.admittances import AdmittanceKind
from gridoxide.devices.kind import Case, WiringValues
from gridoxide.devices.load.forms import FORMS, AnyLoad, form_of
from gridoxide.devices.load.parts import Parts, carve, split
from gridoxide.devices.load.static import StaticLoad
from gridoxide.devices.load.wiring import Load, LoadModel
from gridoxide.devices.model import DeviceModel
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Family
from gridoxide.devices.unit.kind import Units
from gridoxide.engine.codes import Form, Probe, Target, Total
from gridoxide.engine.state import Engine
from gridoxide.errors import InputError
from gridoxide.formats import DyrRecord
from gridoxide.language import Wiring
from gridoxide.network.admittance import as_pairs, sum_by_bus
from gridoxide.network.grid import Flags, IndexArray, Phasors, Reals, only_rows
from gridoxide.study import ModelChange

_ROUND_OFF = 1e-6
Number = TypeVar("Number", bound=np.generic)


class Loads(AdmittanceKind):
    prefix, noun, plural, wiring, power_probe = "load", "load", "loads", AnyLoad, Probe.DRAWN

    def __init__(self, case: Case):
        super().__init__(case)
        self._own = own = case.grid.loads
        self.names, self.bus, self.in_service = list(own.name), own.bus, own.in_service
        self._first_unit = len(own.name)

    def find(self, record: DyrRecord, model: type[DeviceModel]) -> tuple[list[int], DyrRecord]:
        form, own = form_of(record.model, model), self._own
        if form == "BL" and record.id != "*":
            return super().find(record, model)
        numbers = {"BL": self.case.grid.buses.number[own.bus], "AL": record.bus}
        numbers |= {"OW": own.owner, "ZN": own.zone, "AR": own.area}
        rows = np.flatnonzero((numbers[form] == record.bus) & ~own.fixed).tolist()
        return [row for row in rows if record.id in ("*", own.id[row])], record

    def label(self, record: DyrRecord, model: type[DeviceModel]) -> str:
        return f"'{record.id}' {FORMS[form_of(record.model, model)].format(record.bus)}"

    def precedence(self, record: DyrRecord, model: type[DeviceModel]) -> int:
        return (record.id != "*") - 2 * list(FORMS).index(form_of(record.model, model))

    def among(self, rows: list[int], change: ModelChange) -> list[int]:
        """A pattern that matches demand passes over distributed generation and held equipment."""
        rows = [row for row in rows if not self._own.fixed[row]] or rows
        if change.above is not None:
            megawatts = self._saved_power.real * self.case.grid.base_mva
            if not (rows := [row for row in rows if megawatts[row] > change.above]):
                raise InputError(f"no {change.pattern} draws over {change.above:g} MW. Lower it.")
        return rows

    def hand_over(self, names: set[str]) -> None:
        """Ahead of `prepare`: take held equipment out of the grid, since a model now draws it."""
        kept = [row for row, name in enumerate(self.names) if name not in names]
        self._own = own = only_rows(self._own, np.array(kept, np.int64))
        self.case.grid = replace(self.case.grid, loads=own)
        self.names, self.bus, self.in_service = list(own.name), own.bus, own.in_service
        self._first_unit, self._rows, equipped = len(kept), {}, self.equipped
        self.equipped = {new: equipped[old] for new, old in enumerate(kept) if old in equipped}
        for cached in ("_saved_vm", "_saved_power"):
            vars(self).pop(cached, None)

    @cached_property
    def _saved_vm(self) -> Reals:
        vm = np.abs(self.case.flow.voltage[self._own.bus])
        return np.where(vm == 0, 1.0, vm)

    @cached_property
    def _saved_power(self) -> Phasors:
        own, vm = self._own, self._saved_vm
        return own.power + own.current * vm + own.impedance * vm**2

    def _leave_out_unfit(self) -> None:
        megavoltamperes = (self._saved_power * self.case.grid.base_mva).tolist()
        for row, equipment in list(self.equipped.items()):
            fitted = equipment.get(LoadModel.role)
            if not (fitted and issubclass(model := fitted.model, LoadModel)):
                continue
            if why := model.objection(fitted.values, megavoltamperes[row], self._saved_vm[row]):
                text = f"{model.__name__} is left out, and the load stays static, where {why}"
                self.case.warnings.repair(f"{self.names[row]} ({fitted.place})", text)
                del equipment[LoadModel.role]
                if not equipment:
                    del self.equipped[row]

    def _hand_over_generation(self) -> None:
        own = self._own
        self._generation, power = np.zeros(len(own.name), np.complex128), own.power.copy()
        self._handed_over: list[int] = []
        for row, equipment in self.equipped.items():
            fitted, part = equipment.get(LoadModel.role), self.row_of(f"{self.names[row]}_dg")
            plain = getattr(fitted.model, "without_generation", None) if fitted else None
            if not (fitted and plain) or part is None:
                continue
            if part not in self.equipped and own.in_service[part] and power[part].real < 0:
                self._generation[row] = -power[part]
                power[row], power[part] = power[row] + power[part], 0
                self._handed_over.append(part)
                continue
            values = {name: fitted.values[name] for name in plain.parameters}
            equipment[LoadModel.role] = replace(fitted, model=plain, values=values)
            self.case.warnings.repair(
                f"{self.names[row]} ({fitted.place})",
                f"{fitted.model.__name__} runs as {plain.__name__} where the load's distributed "
                "generation is off, generates nothing, or has a model of its own",
            )
        self._own = replace(own, power=power)

    def prepare(self) -> None:
        self._leave_out_unfit()
        self._hand_over_generation()
        units = self.case.grid.units
        self._unit_rows = rows = self.case.kind(Units).unmodelled_rows
        self.names += [units.name[row] for row in rows]
        self.bus = np.r_[self.bus, units.bus[rows]]
        self.in_service = np.r_[self.in_service, units.in_service[rows]]
        # A unit's power is not known before the power flow, so count on both p and q.
        parts = self._parts(np.ones(len(self.bus)), np.full(len(units.name), 1 + 1j))
        self._has_current = (parts.current != 0) | self._padded(self._own.current != 0)
        for row in np.flatnonzero(self._has_current | (parts.power != 0)).tolist():
            self.equipped.setdefault(row, {})

    @property
    def is_demand(self) -> Flags:
        """Unlike a unit, distributed generation or held equipment."""
        return self._padded(~self._own.fixed)

    @property
    def is_replaced(self) -> Flags:
        """Those whose whole power a model gives."""
        rows = [row for row, equipment in self.equipped.items() if LoadModel.role in equipment]
        return np.isin(np.arange(len(self.bus)), rows)

    @cached_property
    def consumes(self) -> Flags:
        """Demand that draws active power, and so can be shed."""
        own = self._own
        return self.is_demand & self._padded((own.power + own.current + own.impedance).real > 0)

    def wiring_of(self, row: int) -> type[Wiring]:
        return Load if LoadModel.role in self.equipped[row] else StaticLoad

    def values(self, rows: IndexArray) -> WiringValues:
        own = {"pqbrak": self.case.study.grid.pqbrak, "has_current": self._has_current[rows]}
        generation = self._padded(self._generation)[rows]
        return super().values(rows) | own | {"dg_p": generation.real, "dg_q": generation.imag}

    def takes_models(self, row: int) -> bool:
        return row < self._first_unit

    def families(self, tables: SignalTables) -> Iterator[Family]:
        emptied = np.array(self._handed_over, np.int64)
        unmodelled = np.flatnonzero(~self.has_models[: self._first_unit])
        static = np.setdiff1d(unmodelled, emptied, assume_unique=True)
        plain = self.table_family(self.prefix, static, Probe.DRAWN, tables)
        lacks = " Its load's model has taken it over, so give orders to that load's pref and qref."
        yield replace(
            self.table_family(self.prefix, emptied, Probe.DRAWN, tables), inputs={}, lacks=lacks
        )
        for family, rows in [(plain, static), *self.modelled_families(tables)]:
            places = self.first_admittance + rows
            family.outputs["connected"] = Column(Probe.LOAD_CONNECTED, places, "1", is_listed=False)
            family.inputs["size"] = tables.input(Target.LOAD_SIZE, places, 1.0, "1").unlisted()
            family.inputs["shed"] = tables.input(Target.LOAD_SHED, places, 1.0, "1").unlisted()
            restore = tables.input(Target.LOAD_DROPPED, places, 0, "", Form.TRIP)
            family.inputs["restore"] = restore.unlisted()
            yield family
        rows, units = np.arange(self._first_unit, len(self.names)), self.case.kind(Units)
        family = self.table_family(units.prefix, rows, Probe.GENERATED, tables)
        family.lacks = " It has no machine model, and runs as a negative load."
        yield units.with_constants(family, self._unit_rows, tables)

    def lay_out(self, engine: Engine) -> None:
        super().lay_out(engine)
        totals = np.where(self.is_demand, Total.LOAD, Total.NEITHER)
        totals[self._first_unit :] = Total.GENERATION
        engine.loads.total[self.span] = totals

    def shape(self, draft: Draft) -> None:
        share, grid = self._share(draft.engine), draft.grid
        if np.array_equal(share, self.in_service):
            return
        own, running = share[: self._first_unit], grid.units.in_service.copy()
        running[self._unit_rows] = share[self._first_unit :]
        sized = {part: own * getattr(self._own, part) for part in Parts._fields}
        draft.grid = replace(
            grid,
            loads=replace(self._own, in_service=own > 0, **sized),
            units=replace(grid.units, in_service=running),
        )

    def start(self, point: OperatingPoint) -> None:
        engine, vm, buses = point.engine, point.vm[self.bus], len(point.vm)
        share = self._share(engine) * self.is_demand
        parts = self._parts(vm, point.flow.unit_power)
        demand = sum_by_bus(self.bus, np.sum(parts, axis=0) * share, buses)
        for bus in np.flatnonzero(point.taken.real > np.maximum(demand.real, 0) * (1 + _ROUND_OFF)):
            text = (
                "Ports start with more power than their bus's load has, which leaves that negative"
            )
            self.case.warnings.about(point.grid.buses.name[bus], text)
        self._start_parts = parts = carve(parts, self.bus, share, point.taken)
        admittance = np.where(self.is_replaced, 0, parts.impedance.conj() / vm**2)
        engine.loads.admittance.view(np.complex128)[self.span] = admittance
        whole = np.sum(parts, axis=0)
        engine.loads.demand[self.span] = whole.real * (share > 0)
        engine.network.starting_load[:] = as_pairs(sum_by_bus(self.bus, whole * share, buses))

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        values, parts = super().start_values(rows, point), self._start_parts
        powers = {"current": parts.current, "power": parts.power, "start": np.sum(parts, axis=0)}
        for name, power in powers.items():
            values[f"{name}_p"], values[f"{name}_q"] = power[rows].real, power[rows].imag
        is_live = point.flow.voltage[self.bus[rows]] != 0
        return values | {"starts_online": point.engine.loads.online[self.span][rows] * is_live}

    def _share(self, engine: Engine) -> Reals:
        table = engine.loads
        return (table.online * table.size * (1 - table.shed))[self.span]

    def _parts(self, vm: Reals, unit_power: Phasors) -> Parts:
        shares = self.case.study.grid.load_shares
        return split(self._own, -unit_power[self._unit_rows], shares, vm)

    def _padded(self, column: NDArray[Number]) -> NDArray[Number]:
        return np.pad(column, (0, len(self._unit_rows)))
