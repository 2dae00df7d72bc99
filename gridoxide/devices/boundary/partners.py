"""What ports and boundaries share: a partner at a bus, which takes over load or a unit there."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gridoxide.devices.kind import Case, Kind
from gridoxide.devices.unit.kind import Units
from gridoxide.engine.codes import Total
from gridoxide.errors import refuse
from gridoxide.network.grid import Flags, Grid, IndexArray, Phasors
from gridoxide.study.coupling import BoundaryTable, PortTable


class Partners(Kind):
    power_wires = "p_drawn", "q_drawn"

    def __init__(self, case: Case, tables: Sequence[PortTable | BoundaryTable]):
        super().__init__(case)
        refuse(
            [
                f"{case.study.origin}: {table.heading} '{table.name}', key 'bus': "
                f"{case.grid.source.name} has no bus {table.bus}. Give a bus number from that file."
                for table in tables
                if table.bus is not None and table.bus not in case.bus_rows
            ]
        )
        self.names = [f"{self.prefix}_{table.name}" for table in tables]
        self.in_service = np.ones(len(tables), np.bool_)
        self.equipped = {row: {} for row in range(len(tables))}
        self._from_load = np.array([table.from_load for table in tables], np.bool_)
        self._is_unit = np.array([table.unit is not None for table in tables], np.bool_)
        units = case.kind(Units)
        self._units = np.array([units.row_of(each.unit) for each in tables if each.unit], np.int64)
        self.bus = np.array([case.bus_rows.get(table.bus or 0, 0) for table in tables], np.int64)
        self.bus[self._is_unit] = case.grid.units.bus[self._units]

    def totals(self, rows: IndexArray) -> tuple[ArrayLike, ArrayLike]:
        is_unit = self._is_unit[rows]
        return np.where(is_unit, Total.GENERATION, Total.LOAD), np.where(is_unit, -1.0, 1.0)

    def _takes_from_load(self, grid: Grid, power: Phasors, warning: str) -> Flags:
        """Whose `power` comes out of its bus's load. One that finds none gets the `warning`."""
        loads = grid.loads
        has_load = np.isin(self.bus, loads.bus[loads.in_service & ~loads.fixed])
        for row in np.flatnonzero(self._from_load & ~has_load & (power != 0)):
            self.case.warnings.about(self.names[row], warning)
        return self._from_load & has_load
