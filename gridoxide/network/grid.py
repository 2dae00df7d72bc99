"""The grid as tables of columns, whatever file it came from.

Powers and admittances are per unit on the system base and angles are in radians. `bus`,
`from_bus` and the like are row numbers of the bus table. `name` is the element's signal name.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridoxide.network.dc_lines import DcLine

Reals = NDArray[np.float64]
Phasors = NDArray[np.complex128]
IndexArray = NDArray[np.int64]
Flags = NDArray[np.bool_]

LOAD_BUS, GENERATOR_BUS, SWING_BUS, ISOLATED_BUS = 1, 2, 3, 4
NO_BRANCH = NO_BUS = -1
SHUNT_BLOCKS = 8  # the most that a switched shunt has


@dataclass(frozen=True)
class Buses:
    name: list[str]
    number: IndexArray  # negative for a star point or a machine's terminals, which the file lacks
    kind: IndexArray
    base_kv: Reals
    area: IndexArray
    vm: Reals
    va: Reals
    shunt: Phasors  # all fixed and switched shunts in service, as one admittance
    owner: IndexArray
    zone: IndexArray
    label: list[str]  # the network file's name for the bus; empty where it has none


@dataclass(frozen=True)
class Branches:
    """Lines and transformer windings as two-ports: I_from = y_ff·V_from + y_ft·V_to, and so on."""

    name: list[str]
    reversed_name: list[str]  # the name with the buses swapped; empty where there is none
    from_bus: IndexArray
    to_bus: IndexArray
    y_ff: Phasors
    y_ft: Phasors
    y_tf: Phasors
    y_tt: Phasors
    in_service: Flags
    tie: Flags  # no impedance: y_ft = y_tf = 0, and y_ff and y_tt hold only the shunts
    ratio: Reals  # a transformer's turns ratio, without its phase shift; 0 for a line


@dataclass(frozen=True)
class Taps:
    """The transformers whose ratio or phase shift can move. The tap is on the `from` winding."""

    branch: IndexArray
    step: Reals  # as a share of the saved ratio
    lowest: Reals  # in steps from the saved position
    highest: Reals
    untapped: Phasors  # the part of y_ff that does not pass through the tap
    regulated_bus: IndexArray  # NO_BUS unless it controls a voltage
    regulates_from_side: Flags
    vm_low: Reals  # the band for that voltage
    vm_high: Reals
    compensation: Phasors  # the impedance to the point whose voltage counts
    turn: Reals  # of a phase shifter, for each step; its `step` is 0
    shift: Reals  # as saved
    controls_flow: Flags  # active power if it is a phase shifter, and otherwise reactive
    flow_low: Reals  # the band for that flow, into the `from` end
    flow_high: Reals


class TapControl(NamedTuple):
    """What a RAW file asks of a tap, and what is amiss with that."""

    where: str  # in the network file, such as "line 12"
    is_on: bool = False
    shifts_phase: bool = False
    objection: str = ""  # why no model can follow it, with the cure
    excludes_saved: bool = False  # its range does
    is_corrected: bool = False  # its impedance depends on its position


class ShuntControl(NamedTuple):
    """Likewise for a switched shunt."""

    where: str  # in the network file, such as "line 12"
    is_on: bool = False
    objection: str = ""
    is_continuous: bool = False
    takes_any_order: bool = False  # of its blocks
    regulated_bus: int = NO_BUS
    vm_low: float = 0.0
    vm_high: float = 0.0
    blocks: tuple[tuple[int, float], ...] = ()  # a number of steps, and the susceptance of each


@dataclass(frozen=True)
class Shunts:
    """Fixed and switched shunts. Those in service are part of their bus's `shunt`."""

    name: list[str]
    bus: IndexArray
    admittance: Phasors
    in_service: Flags


@dataclass(frozen=True)
class Loads:
    """A load draws `power + current·|V| + impedance·|V|²`, each part as P + jQ."""

    name: list[str]
    bus: IndexArray
    power: Phasors
    current: Phasors
    impedance: Phasors
    in_service: Flags
    fixed: Flags  # no demand, but distributed generation or held equipment such as a DC line
    id: list[str]  # as DYR records name it; empty where it is `fixed`
    owner: IndexArray
    zone: IndexArray
    area: IndexArray


@dataclass(frozen=True)
class Units:
    name: list[str]
    bus: IndexArray  # of the machine's terminals
    bus_number: IndexArray  # as DYR records name it; with a step-up transformer, not that of `bus`
    id: list[str]  # as DYR records name it: upper case, no padding
    power: Phasors  # generated, as saved; this and the limits hold beyond a step-up transformer
    p_min: Reals
    p_max: Reals
    q_min: Reals
    q_max: Reals
    scheduled_vm: Reals
    regulated_bus: IndexArray
    base_mva: Reals
    source_impedance: Phasors  # ZSORCE, on the unit's own base
    in_service: Flags
    step_up: IndexArray  # the branch from the bus that the file names to `bus`, or NO_BRANCH


@dataclass(frozen=True)
class Cut:
    """Where one part of a split grid meets the others."""

    own_count: int  # of its buses. The rest are copies of other parts' buses
    buses: IndexArray  # those that it shares with others
    areas: IndexArray  # the numbers of those that it has whole
    start_current: Phasors  # from the others, into each shared bus


@dataclass(frozen=True)
class Grid:
    source: Path
    base_mva: float
    frequency: float  # Hz
    buses: Buses
    branches: Branches
    taps: Taps
    tap_controls: dict[int, TapControl]  # by the row of the branch
    shunts: Shunts
    shunt_controls: dict[int, ShuntControl]
    loads: Loads
    units: Units
    dc_lines: tuple[DcLine, ...] = ()
    # What the reader approximated, and the elements that each of its warnings names.
    notes: dict[str, list[str]] = field(default_factory=dict)
    cut: Cut | None = None

    @property
    def wired(self) -> Branches:
        """The branches, and then an empty one for the equivalent between each two shared buses."""
        if not self.cut:
            return self.branches
        near, far = (self.cut.buses[each] for each in np.triu_indices(len(self.cut.buses), 1))
        return _extended(self.branches, len(near), from_bus=near, to_bus=far)


Elements = TypeVar("Elements", Buses, Branches, Taps, Shunts, Loads, Units)


def only_rows(table: Elements, rows: IndexArray, **renumbered: IndexArray) -> Elements:
    """`renumbered` gives, for a column of row numbers, the new one for each old one."""
    columns: dict[str, Any] = {
        name: [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]
        for name, column in vars(table).items()
    }
    return type(table)(**columns | {name: new[columns[name]] for name, new in renumbered.items()})


def _extended(table: Elements, count: int, **given: Any) -> Elements:
    """With `count` more elements in service. A column that is not `given` is empty or 0."""
    given["in_service"] = np.ones(count, np.bool_)
    columns: dict[str, Any] = {
        name: column + given.get(name, [""] * count)
        if isinstance(column, list)
        else np.r_[column, given.get(name, np.zeros(count, column.dtype))]
        for name, column in vars(table).items()
    }
    return type(table)(**columns)


def with_loads(grid: Grid, power: Phasors) -> Grid:
    """With a further constant load at each bus for which `power` is not 0."""
    buses = np.flatnonzero(power)
    names = [f"{grid.buses.name[bus]}.dp" for bus in buses]
    loads = _extended(grid.loads, len(buses), name=names, bus=buses, power=power[buses])
    return replace(grid, loads=loads)
