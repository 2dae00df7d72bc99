"""Where one part of a split grid meets the others: their Norton equivalent, bus by bus."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gridoxide.devices.kind import Case, Kind, WiringValues
from gridoxide.devices.operating import OperatingPoint
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Family
from gridoxide.engine.codes import Target, Total
from gridoxide.engine.shelves import GRID
from gridoxide.engine.state import CutRates, Engine
from gridoxide.language import Parameter, Wire, Wiring, scope_of
from gridoxide.language.declarations import Source
from gridoxide.language.maths import cos, sin
from gridoxide.network.grid import Flags, IndexArray, Phasors

_SOURCE = "_real", "_imaginary", "_turn"
# Until the others have told their admittance, a stiff source holds each voltage.
_STAND_IN = -100j


class Equivalent(NamedTuple):
    """The other parts, as seen from this one's shared buses."""

    admittance: Phasors  # a matrix
    is_joined: Flags  # likewise: whether two buses are connected through the others
    is_fed: Flags  # by a source in the others


class SharedBus(Wiring):
    """The equivalent's source and its own admittance at one bus. Branches join it to the rest.

    The source is given in a frame that is `_turn` ahead of the nominal one and follows its island's
    frequency, so it can move along a straight line between two exchanges. `online` says
    only whether the others can energise the bus.
    """

    start_real = Parameter("the source's current")
    start_imaginary = Parameter("likewise")
    start_g = Parameter("the equivalent's own admittance")
    start_b = Parameter("likewise")

    p = Wire("active power into the equivalent, apart from its branches", "MW")
    q = Wire("likewise, reactive power", "Mvar")

    def equations(self, wires: "SharedBus") -> None:
        names, setting = (*_SOURCE, "_g", "_b"), self.trace.setting
        starts = self.start_real, self.start_imaginary, 0.0, self.start_g, self.start_b
        along, across, turn, g, b = (
            setting(self.scope + name, start) for name, start in zip(names, starts, strict=True)
        )
        nominal = self.angle("_nominal", 0.0)
        self.initially(nominal)
        (real, imaginary), angle = self.bus_voltage, nominal + turn
        first = along * cos(angle) - across * sin(angle) - g * real + b * imaginary
        second = along * sin(angle) + across * cos(angle) - g * imaginary - b * real
        self.inject(first, second)
        self.p = -(real * first + imaginary * second) * self.system_mva
        self.q = -(imaginary * first - real * second) * self.system_mva
        self.terminal.acts_as = "source"
        self.trace.sources.append(Source(self.scope, 0.0, "", False))


class SharedBuses(Kind):
    """They have no signals: only `gridoxide.Part` moves them."""

    prefix, noun, plural, wiring, switch = "cut", "shared bus", "shared buses", SharedBus, ""
    power_wires, total = ("p", "q"), Total.EXPORT

    def __init__(self, case: Case):
        super().__init__(case)
        if case.grid.cut:
            self.bus = case.grid.cut.buses
        count = len(self.bus)
        self.names = [f"{self.prefix}_{case.grid.buses.name[bus]}" for bus in self.bus]
        self.in_service = np.ones(count, np.bool_)
        self.equipped = {row: {} for row in range(count)}
        self.inputs = np.zeros(0, np.int64)  # the three numbers of each source in turn
        self.at_start = Equivalent(
            np.diag(np.full(count, _STAND_IN)), np.ones((count, count), np.bool_), self.in_service
        )

    def slots(self, name: str) -> IndexArray:
        """Of one setting, at each bus."""
        own = [group.setting(scope_of(0) + name) for group in self.groups]
        return own[0] if own else np.zeros(0, np.int64)

    def source_slots(self) -> IndexArray:
        return np.column_stack([self.slots(name) for name in _SOURCE]).ravel()

    def rate_table(self) -> CutRates:
        source, voltage = np.zeros(4 * len(self.bus)), np.zeros(4 * len(self.bus))
        return CutRates(bus=self.bus.astype(np.int32), source=source, voltage=voltage)

    def families(self, tables: SignalTables) -> Iterator[Family]:
        if self.groups:
            self.inputs = tables.input(Target.SETTING, self.source_slots(), 1.0, "pu").indices
        return iter(())

    def start(self, point: OperatingPoint) -> None:
        if self.groups:
            self.hold(point.engine, self.at_start)

    def start_sources(self, voltage: Phasors) -> Phasors:
        """Those with which `at_start` gives the power flow's currents."""
        assert self.case.grid.cut
        return self.case.grid.cut.start_current + self.at_start.admittance @ voltage[self.bus]

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        source, own = self.start_sources(point.flow.voltage), self.at_start.admittance.diagonal()
        values = {"start_real": source.real, "start_imaginary": source.imag}
        return (
            super().start_values(rows, point) | values | {"start_g": own.real, "start_b": own.imag}
        )

    def hold(self, engine: Engine, equivalent: Equivalent) -> bool:
        """Writes all but the sources. True if that has changed the network."""
        admittance, first = equivalent.admittance, len(self.case.grid.branches.name)
        near, far = np.triu_indices(len(self.bus), 1)
        two_ports = np.zeros((len(near), 4), np.complex128)
        two_ports[:, 1], two_ports[:, 2] = admittance[near, far], admittance[far, near]
        numbers, data, has_changed = two_ports.view(np.float64).ravel(), engine.devices.data, False
        places: list[tuple[np.ndarray, slice | IndexArray, np.ndarray]] = [
            (engine.branches.two_port, slice(8 * first, None), numbers),
            # Or the verdict would take the change for a fault along a line.
            (engine.watch.recovery.sound_two_port, slice(8 * first, None), numbers),
            (
                engine.branches.end_closed,
                slice(2 * first, None),
                equivalent.is_joined[near, far].repeat(2),
            ),
            (data, self.slots("_g"), admittance.diagonal().real),
            (data, self.slots("_b"), admittance.diagonal().imag),
            (data, self.slots("online"), equivalent.is_fed),
        ]
        for array, place, values in places:
            has_changed |= not np.array_equal(array[place], values)
            array[place] = values
        engine.changed[GRID] |= has_changed
        return has_changed
