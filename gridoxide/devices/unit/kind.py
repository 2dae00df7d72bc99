"""The generating units of the network file."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from gridoxide.devices.group import Group
from gridoxide.devices.kind import Case, Kind, WiringValues
from gridoxide.devices.model import DeviceModel
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.devices.signal_tables import Fill, SignalTables
from gridoxide.devices.signals import Column, Family
from gridoxide.devices.unit.links import link_branches, link_partners
from gridoxide.devices.unit.wiring import Unit
from gridoxide.engine.codes import Probe, Total
from gridoxide.errors import InputError, suggestion
from gridoxide.formats import DyrRecord
from gridoxide.language import Wiring
from gridoxide.network.grid import NO_BRANCH, IndexArray, Reals

_LISTED_INPUTS = "online", "trip", "vref", "dvref", "pref", "dpref"


class Units(Kind):
    prefix, noun, plural, wiring = "gen", "unit", "units", Unit
    power_wires, total = ("p", "q"), Total.GENERATION

    def __init__(self, case: Case):
        super().__init__(case)
        self._own = own = case.grid.units
        self.names, self.bus, self.in_service = own.name, own.bus, own.in_service
        self.replaced_rows: list[int] = []  # those for which a port stands
        for port in case.study.ports + case.study.boundaries:
            if port.unit is not None:
                table = f"{port.heading} '{port.name}'"
                self.replaced_rows.append(self._replaced_row(table, port.unit))

    def _replaced_row(self, table: str, name: str) -> int:
        place, row = f"{self.case.study.origin}: {table}, key 'unit'", self.row_of(name)
        if row is None:
            cure = suggestion(name, self.names) or " Name one as gen_BUS_ID."
            raise InputError(f"{place}: there is no unit '{name}'.{cure}")
        if not self.in_service[row] or row in self.replaced_rows:
            raise InputError(f"{place}: {name} is off, or has a port already. Name another unit.")
        return row

    @cached_property
    def _rows_by_key(self) -> dict[tuple[int, str], list[int]]:
        rows = defaultdict(list)
        for row, key in enumerate(zip(self._own.bus_number.tolist(), self._own.id, strict=True)):
            rows[key].append(row)
        return rows

    def find(self, record: DyrRecord, model: type[DeviceModel]) -> tuple[list[int], DyrRecord]:
        """Units that repeat an id take their records in file order."""
        rows = self._rows_by_key.get((record.bus, record.id), [])
        free = [row for row in rows if model.place() not in self.equipped.get(row, {})]
        return free[:1] or rows[-1:], record

    def takes_models(self, row: int) -> bool:
        return bool(self.in_service[row])

    def prepare(self) -> None:
        fitted, self.equipped, warnings = self.equipped, {}, self.case.warnings
        unmodelled = []
        for row, name in enumerate(self.names):
            equipment = fitted.get(row, {})
            if row in self.replaced_rows:
                continue
            if not self.in_service[row]:
                if equipment:
                    warnings.repair(name, "Records for units that are out of service are left out")
            elif "machine" in equipment:
                self.equipped[row] = equipment
            else:
                unmodelled.append(row)
                warnings.repair(name, "Running units with no machine model become negative loads")
                if equipment:
                    warnings.repair(name, "Controllers of units with no machine model are left out")
        self.unmodelled_rows: IndexArray = np.array(unmodelled, np.int64)
        link_branches(self.case, self.equipped)

    def devices(self) -> list[tuple[int, ...]]:
        return link_partners(self.case, self.equipped)

    def wiring_of(self, row: int) -> type[Wiring]:
        return self.equipped[row]["machine"].model.wiring

    def values(self, rows: IndexArray) -> WiringValues:
        impedance = self._own.source_impedance[rows]
        own = {"r_source": impedance.real, "x_source": impedance.imag}
        own["q_max"] = (
            self._terminal_q_max[rows] * self.case.grid.base_mva / self._own.base_mva[rows]
        )
        return super().values(rows) | own | {"base_mva": self._own.base_mva[rows]}

    @cached_property
    def _terminal_q_max(self) -> Reals:
        """QT holds ahead of a step-up transformer in the record, whose loss comes on top."""
        own, branches, q_max = self._own, self.case.grid.branches, self._own.q_max.copy()
        rows = np.flatnonzero(own.step_up != NO_BRANCH)
        step_up = own.step_up[rows]
        vm = np.abs(self.case.flow.voltage[branches.from_bus[step_up]]) / branches.ratio[step_up]
        square = (own.power.real[rows] ** 2 + q_max[rows] ** 2) / np.where(vm > 0, vm, 1.0) ** 2
        q_max[rows] += square * (1 / branches.y_tt[step_up]).imag
        return q_max

    def buses_of(self, row: int) -> tuple[int, ...]:
        return (self.case.bus_rows[self._own.bus_number[row]],)

    def rows_at(self, bus: int) -> IndexArray:
        is_named = self._own.bus_number == self.case.grid.buses.number[bus]
        return np.flatnonzero(is_named | (self.bus == bus))

    def families(self, tables: SignalTables) -> Iterator[Family]:
        yield from super().families(tables)
        off = np.flatnonzero(~self.in_service)
        units = {"p": "MW", "q": "Mvar", "in_service": ""}
        outputs = {name: Column(Probe.ZERO, off, unit) for name, unit in units.items()}
        reason = f" It is out of service in {self.case.grid.source.name}, and so has no model."
        for rows, own, lacks in (
            (off, outputs, reason),
            (
                np.array(self.replaced_rows, np.int64),
                {},
                " A port stands for it, and has its power.",
            ),
        ):
            family = Family(self.prefix, [self.names[row] for row in rows], own, lacks=lacks)
            yield self.with_constants(family, rows, tables)

    def family(self, group: Group, element: int, tables: SignalTables) -> Family:
        family = super().family(group, element, tables)
        listed = (name for name in _LISTED_INPUTS if name in family.inputs)
        first = {name: family.inputs.pop(name)._replace(is_listed=True) for name in listed}
        family.inputs = first | {name: column.unlisted() for name, column in family.inputs.items()}
        return self.with_constants(family, group.rows[:, element], tables)

    def with_constants(self, family: Family, rows: IndexArray, tables: SignalTables) -> Family:
        """What a dispatcher needs to know of a unit."""
        own, base = self._own, self.case.grid.base_mva
        fills: dict[str, tuple[Fill, str]] = {
            "p_min": (lambda _: own.p_min[rows] * base, "MW"),
            "p_max": (lambda _: own.p_max[rows] * base, "MW"),
            "p_start": (lambda point: point.flow.unit_power.real[rows] * base, "MW"),
            "base_mva": (lambda _: own.base_mva[rows], "MVA"),
            "area": (lambda point: point.grid.buses.area[own.bus[rows]], "1"),
        }
        for name in ("pref", "vref", "qref"):
            if column := family.inputs.get(name):
                fills[f"{name}_start"] = partial(_held, column.indices), column.unit
        for name, (fill, unit) in fills.items():
            family.outputs[name] = tables.constant(len(rows), fill, unit)
        return family

    def shape(self, draft: Draft) -> None:
        units, data = draft.grid.units, draft.engine.devices.data
        running = units.in_service.copy()
        for group in self.groups:
            running[group.rows] = data[group.switches]
        if not np.array_equal(running, units.in_service):
            draft.grid = replace(draft.grid, units=replace(units, in_service=running))

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        power = point.flow.unit_power[rows] * point.grid.base_mva / self._own.base_mva[rows]
        return super().start_values(rows, point) | {"start_p": power.real, "start_q": power.imag}


def _held(inputs: IndexArray, point: OperatingPoint) -> Reals:
    return point.engine.inputs.held[inputs]
