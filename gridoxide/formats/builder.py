"""Collects a case's elements one by one, whatever the format, and turns them into a Grid."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from gridoxide.formats.names import Names, note_text
from gridoxide.network.admittance import TwoPort, two_port
from gridoxide.network.dc_lines import DcLine
from gridoxide.network.grid import (
    ISOLATED_BUS,
    NO_BRANCH,
    NO_BUS,
    Branches,
    Buses,
    Grid,
    Loads,
    ShuntControl,
    Shunts,
    TapControl,
    Taps,
    Units,
)

# Too small to show in a saved voltage, yet it leaves power balances good to 1e-10 pu.
SMALLEST_IMPEDANCE = 1e-6
# The work to factor a cluster of tied buses grows with the cube of its size.
LARGEST_CLUSTER = 100
# PSS/E's defaults: the lowest and highest ratio, and the number of positions.
TAP_RANGE, TAP_POSITIONS = (0.9, 1.1), 33
# Of a step. A ratio is saved to few digits, which must not cost the tap its last position.
TAP_ROUNDING = 0.05


@dataclass(slots=True)
class Bus:
    name: str
    number: int
    kind: int
    base_kv: float
    area: int
    vm: float
    va: float
    shunt: complex = 0j
    owner: int = 1
    zone: int = 1
    label: str = ""


class Branch(NamedTuple):
    name: str
    reversed_name: str
    from_bus: int
    to_bus: int
    y_ff: complex
    y_ft: complex
    y_tf: complex
    y_tt: complex
    in_service: bool
    tie: bool
    ratio: float


class Tap(NamedTuple):
    branch: int
    step: float
    lowest: float
    highest: float
    untapped: complex
    regulated_bus: int = NO_BUS
    regulates_from_side: bool = False
    vm_low: float = 0.0
    vm_high: float = 0.0
    compensation: complex = 0j
    turn: float = 0.0
    shift: float = 0.0
    controls_flow: bool = False
    flow_low: float = 0.0
    flow_high: float = 0.0


class Shunt(NamedTuple):
    name: str
    bus: int
    admittance: complex
    in_service: bool


class Load(NamedTuple):
    name: str
    bus: int
    power: complex
    current: complex
    impedance: complex
    in_service: bool
    fixed: bool = False
    id: str = ""
    owner: int = 0
    zone: int = 0
    area: int = 0


class Unit(NamedTuple):
    name: str
    bus: int
    bus_number: int
    id: str
    power: complex
    p_min: float
    p_max: float
    q_min: float
    q_max: float
    scheduled_vm: float
    regulated_bus: int
    base_mva: float
    source_impedance: complex
    in_service: bool
    step_up: int = NO_BRANCH


class GridBuilder:
    def __init__(self, source: Path, base_mva: float, frequency: float):
        self.source = source
        self.base_mva = base_mva
        self.frequency = frequency
        self.names = Names()
        self.buses: list[Bus] = []
        self.branches: list[Branch] = []
        self.taps: list[Tap] = []
        self.tap_controls: dict[int, TapControl] = {}
        self.shunts: list[Shunt] = []
        self.shunt_controls: dict[int, ShuntControl] = {}
        self.loads: list[Load] = []
        self.units: list[Unit] = []
        self.dc_lines: list[DcLine] = []
        self.row_of: dict[int, int] = {}  # by bus number
        self._clusters: dict[int, set[int]] = {}  # the rows that ties link, by each of them
        self._notes: defaultdict[str, list[str]] = defaultdict(list)

    def note(self, what_was_done: str, element: str) -> None:
        """Keep a warning, to be given once for all the elements that it concerns."""
        self._notes[what_was_done].append(element)

    def add_bus(self, bus: Bus) -> int:
        self.row_of[bus.number] = len(self.buses)
        self.buses.append(bus)
        return self.row_of[bus.number]

    def hidden_number(self) -> int:
        """A number for a bus that the file lacks: negative, so that no record can name it."""
        return -len(self.buses)

    def add_shunt(self, row: int, id_: str, admittance: complex, status: bool = True) -> None:
        name = self.names.element("shunt", self.buses[row].number, id_)
        self.shunts.append(Shunt(name, row, admittance, status))
        if status:
            self.buses[row].shunt += admittance

    def add_tap(
        self,
        saved: float,
        limits: tuple[float, float] = TAP_RANGE,
        positions: int = TAP_POSITIONS,
        untapped: complex = 0j,
        shifts_phase: bool = False,
        **control: Any,
    ) -> bool:
        """Let the last branch's `from` winding move from its `saved` ratio or angle, if it can."""
        low, high = limits
        if self.branches[-1].tie or positions < 2 or low >= high or not (shifts_phase or low > 0):
            return False
        step = (high - low) / (positions - 1)
        ends = min((low - saved) / step, 0.0), max((high - saved) / step, 0.0)
        lowest, highest = (round(e) if abs(e - round(e)) < TAP_ROUNDING else e for e in ends)
        control |= {"turn": step, "shift": saved} if shifts_phase else {}
        branch, share = len(self.branches) - 1, 0.0 if shifts_phase else step / saved
        self.taps.append(Tap(branch, share, lowest, highest, untapped, **control))
        return True

    def add_branch(
        self,
        names: tuple[str, str],
        ends: tuple[int, int],
        admittance: TwoPort,
        status: bool,
        tie: bool = False,
        ratio: float = 0.0,
    ) -> None:
        in_service = self.in_service(names[0], status, *ends)
        self.branches.append(Branch(*names, *ends, *admittance, in_service, tie, ratio))

    def add_impedance(
        self,
        names: tuple[str, str],
        ends: tuple[int, int],
        impedance: complex,
        status: bool,
        shunts: tuple[complex, complex] = (0j, 0j),
        ratios: tuple[complex, complex] | None = None,
    ) -> None:
        """A branch as `two_port` describes it, or a tie if that leaves its ends no difference."""
        first, second = ratios or (1.0, 1.0)
        tie = abs(impedance) < SMALLEST_IMPEDANCE and first == second and self._link(*ends)
        if tie:
            admittance = TwoPort(shunts[0], 0j, 0j, shunts[1])
        else:
            admittance = two_port(
                self.series_impedance(names[0], impedance), *shunts, first, second
            )
        self.add_branch(names, ends, admittance, status, tie, abs(first / second) if ratios else 0)

    def _link(self, start: int, end: int) -> bool:
        """Put two buses in one cluster, unless it would be too large."""
        cluster = self._clusters.get(start, {start}) | self._clusters.get(end, {end})
        if len(cluster) <= LARGEST_CLUSTER:
            self._clusters.update(dict.fromkeys(cluster, cluster))
        return len(cluster) <= LARGEST_CLUSTER

    def in_service(self, name: str, status: bool, *rows: int) -> bool:
        if status and ISOLATED_BUS in [self.buses[row].kind for row in rows]:
            self.note("equipment at an isolated (type 4) bus is taken out of service", name)
            return False
        return status

    def series_impedance(self, name: str, impedance: complex) -> complex:
        if abs(impedance) >= SMALLEST_IMPEDANCE:
            return impedance
        self.note(
            "zero-impedance branches that have a turns ratio, or would tie more than "
            f"{LARGEST_CLUSTER} buses together, are given X = {SMALLEST_IMPEDANCE:g} pu",
            name,
        )
        return complex(0.0, SMALLEST_IMPEDANCE)

    def report(self, warn: Callable[[str], None]) -> None:
        for name in self.names.repeats:
            self.note("elements that repeat an id are all kept, and numbered in file order", name)
        for what_was_done, elements in self._notes.items():
            warn(note_text(self.source, what_was_done, elements))

    def grid(self) -> Grid:
        return Grid(
            source=self.source,
            base_mva=self.base_mva,
            frequency=self.frequency,
            buses=Buses(**_columns(Bus, self.buses)),
            branches=Branches(**_columns(Branch, self.branches)),
            taps=Taps(**_columns(Tap, self.taps)),
            tap_controls=self.tap_controls,
            shunts=Shunts(**_columns(Shunt, self.shunts)),
            shunt_controls=self.shunt_controls,
            loads=Loads(**_columns(Load, self.loads)),
            units=Units(**_columns(Unit, self.units)),
            dc_lines=tuple(self.dc_lines),
            notes=dict(self._notes),
        )


def _columns(row_type: type, rows: Sequence[object]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, kind in get_type_hints(row_type).items():
        values = list(map(attrgetter(name), rows))
        columns[name] = values if kind is str else np.array(values, dtype=kind)
    return columns
