"""What the rest of the program asks of a kind of device. The defaults suit one at a single bus."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gridoxide.devices.equipment import Equipment, Fitted
from gridoxide.devices.families import device_family
from gridoxide.devices.group import Group
from gridoxide.devices.model import DeviceModel
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Family
from gridoxide.devices.warnings import Warnings
from gridoxide.engine.codes import Probe, Target, Total
from gridoxide.engine.state import Engine
from gridoxide.errors import InputError
from gridoxide.formats import DyrRecord
from gridoxide.formats.names import joined_name
from gridoxide.language import Wiring, element_of, scope_of
from gridoxide.network import Grid, PowerFlow
from gridoxide.network.cutting import Split
from gridoxide.network.grid import Flags, IndexArray, Reals
from gridoxide.study import ModelChange, Study

if TYPE_CHECKING:
    from gridoxide.formats.played import Played

AnyKind = TypeVar("AnyKind", bound="Kind")
WiringValues = dict[str, ArrayLike]
"""Parameters of a wiring, by name: one value, or one for each of the rows asked for."""


@dataclass
class Case:
    """What a study's files hold, and its kinds of device."""

    study: Study
    grid: Grid
    flow: PowerFlow  # with no input changed
    warnings: Warnings
    kinds: list["Kind"] = field(default_factory=list)
    split: Split | None = None  # if the grid is one of its parts
    split_flow: PowerFlow | None = None  # the whole's start, within that part; or a plant's
    played: "Played | None" = None  # if the grid is a plant under playback

    def kind(self, wanted: type[AnyKind]) -> AnyKind:
        return next(kind for kind in self.kinds if isinstance(kind, wanted))

    @property
    def groups(self) -> list[Group]:
        return [group for kind in self.kinds for group in kind.groups]

    @cached_property
    def bus_rows(self) -> dict[int, int]:
        """By bus number."""
        return {number: row for row, number in enumerate(self.grid.buses.number.tolist())}


class Kind:
    """The elements of one kind. A "row" is an element's place among them.

    The methods are in the order in which a system calls them.
    """

    prefix: ClassVar[str]  # of its elements' names
    noun: ClassVar[str]
    plural: ClassVar[str]
    name_parts: ClassVar[str] = "BUS_ID"  # what follows the prefix, for messages
    wiring: ClassVar[type[Wiring]]  # a model belongs to the kind whose wiring it needs
    in_network_file: ClassVar[bool] = True  # if not, a DYR record makes its own element
    is_beside: ClassVar[bool] = False  # its devices watch another kind's elements, by their names
    switch: ClassVar[str] = "online"  # the input that connects an element; empty if there is none
    power_wires: ClassVar[tuple[str, str] | None] = None  # MW and Mvar, for the grid's totals
    total: ClassVar[Total] = Total.NEITHER  # which of those its power is part of

    def __init__(self, case: Case):
        self.case = case
        self.names: list[str] = []
        self.bus: IndexArray = np.zeros(0, np.int64)  # NO_BUS for an element that has none
        self.in_service: Flags = np.zeros(0, np.bool_)
        self.equipped: dict[int, Equipment] = {}  # by row; only these are traced
        self.groups: list[Group] = []
        self.first_admittance = 0  # its first row in the engine's table of loads
        self._rows: dict[str, int] = {}

    # Fitting models.

    def row_of(self, name: str) -> int | None:
        if len(self._rows) != len(self.names):
            self._rows = {each: row for row, each in enumerate(self.names)}
        return self._rows.get(name)

    def find(self, record: DyrRecord, model: type[DeviceModel]) -> tuple[list[int], DyrRecord]:
        """The rows that a record names, and the record with only its model's fields."""
        name, bus = (
            joined_name(self.prefix, record.bus, record.id),
            self.case.bus_rows.get(record.bus),
        )
        if record.id == "*":
            return np.flatnonzero(self.bus == bus).tolist(), record
        cut = self.case.grid.cut
        is_own = bus is not None and not (cut and bus >= cut.own_count)
        if self.row_of(name) is None and not self.in_network_file and is_own:
            self.names.append(name)
            self.bus, self.in_service = np.r_[self.bus, bus], np.r_[self.in_service, True]
        row = self.row_of(name)
        return ([] if row is None else [row]), record

    def label(self, record: DyrRecord, model: type[DeviceModel]) -> str:
        """What a record names, for messages."""
        return f"'{record.id}' at bus {record.bus or record.first}"

    def precedence(self, record: DyrRecord, model: type[DeviceModel]) -> int:
        """Of two records for one element, the higher acts."""
        return 0

    def instance(self, row: int, record: DyrRecord, model: type[DeviceModel]) -> type[DeviceModel]:
        """Of a model that an element may have several of, the one that `find`'s record gives."""
        return model

    def takes_models(self, row: int) -> bool:
        return True

    def among(self, rows: list[int], change: ModelChange) -> list[int]:
        """Of the rows that its pattern matches, those that a [[model]] table is meant for."""
        if change.above is not None:
            raise InputError(f"'above' chooses loads, and not {self.plural}. Remove it.")
        return rows

    def own_models(self) -> Iterator[tuple[str, ModelChange]]:
        """Those that its own tables in the study ask for, each with its place for messages."""
        return iter(())

    def prepare(self) -> None:
        """With every model fitted: leave out what cannot run, and link what a record names."""

    # Tracing.

    def devices(self) -> list[tuple[int, ...]]:
        """The rows of each device. Elements that share a model make one."""
        return [(row,) for row in sorted(self.equipped)]

    def wiring_of(self, row: int) -> type[Wiring]:
        return self.wiring

    def fitted_at(self, device: Sequence[int], scope: str) -> Fitted | None:
        """The model that a scope of the device's trace lies in; None for a wiring's own."""
        element = element_of(scope)
        equipment = self.equipped[device[element]].values()
        own = (each for each in equipment if scope.startswith(scope_of(element, each.model)))
        return next(own, None)

    def field(self, rows: IndexArray, name: str) -> Reals:
        """From whichever of each element's models has that field."""
        fields = (ChainMap(*(f.values for f in self.equipped[row].values())) for row in rows)
        return np.array([each[name] for each in fields], np.float64)

    def added_power(self, rows: IndexArray) -> ArrayLike:
        """What each draws at the start beyond the network file's power, on the system base."""
        return 0j

    def values(self, rows: IndexArray) -> WiringValues:
        """Those that no operating point changes."""
        grid, bus = self.case.grid, np.maximum(self.bus[rows], 0)
        return {"bus": bus, "system_mva": grid.base_mva, "frequency": grid.frequency}

    # Laying out.

    def families(self, tables: SignalTables) -> Iterator[Family]:
        """Its elements' outputs and inputs."""
        for group in self.groups:
            for element in range(len(group.elements)):
                yield self.family(group, element, tables)

    def family(self, group: Group, element: int, tables: SignalTables) -> Family:
        family = device_family(self.prefix, group, element, tables)
        if self.switch:
            online = group.switches[:, element]
            family.outputs["in_service"] = Column(Probe.SETTING, online, "")
            family.inputs = tables.switch(self.switch, Target.SWITCH, online) | family.inputs
        return family

    def buses_of(self, row: int) -> tuple[int, ...]:
        """Where the network file has an element."""
        return (int(self.bus[row]),) if self.bus[row] >= 0 else ()

    def rows_at(self, bus: int) -> IndexArray:
        return np.flatnonzero(self.bus == bus)

    def admittance_buses(self) -> IndexArray:
        """Of the rows that it has in the engine's table of loads."""
        return np.zeros(0, np.int64)

    def totals(self, rows: IndexArray) -> tuple[ArrayLike, ArrayLike]:
        """The total that each one's `power_wires` count towards, and with which sign."""
        return self.total, 1.0

    def lay_out(self, engine: Engine) -> None:
        """Fill in its part of the engine's tables, as the network file has it."""

    # Starting. Each start begins from what `lay_out` left, with the host's inputs written to it.

    def shape(self, draft: Draft) -> None:
        """Bring the grid that the power flow will solve into line with those inputs."""
        for group in self.groups if self.switch else []:
            rows, online = group.rows[:, 0], draft.engine.devices.data[group.switches[:, 0]]
            np.add.at(draft.added, self.bus[rows], online * np.asarray(self.added_power(rows)))

    def start(self, point: OperatingPoint) -> None:
        """Fill in whatever of the engine's tables follows from the power flow."""

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        bus = np.maximum(self.bus[rows], 0)
        return {"start_vm": point.vm[bus], "start_angle": point.flow.angle[bus]}
