"""The DC lines of a network file, for the models that may take the place of their held power.

Powers are in MW and Mvar, and DC quantities in kV, kA and ohms.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

LOSS_PASSES = 20  # towards a VSC line's current; each gains two digits, with losses near 1%


class BridgeData(NamedTuple):
    """A line-commutated converter, with all its bridges in series."""

    no_load_kv: float  # with no delay, at the saved tap and 1 pu of AC voltage
    commutation: float  # the DC voltage that overlap takes for each kA
    resistance: float  # likewise, the windings
    least_angle: float  # rad, in steady operation
    most_angle: float
    has_capacitor: bool


class TwoTerminalData(NamedTuple):
    resistance: float
    scheduled_kv: float
    compounding: float
    switch_kv: float  # below which a power order becomes one of current
    margin: float  # as a share of the current order
    holds_power: bool
    ordered_end: int  # 0 for the rectifier
    ends: tuple[BridgeData, BridgeData]


class VscEndData(NamedTuple):
    rating: float  # MVA at 1 pu of voltage
    q_min: float  # generated
    q_max: float
    fixed_loss: float  # MW
    loss_per_ka: float
    least_loss: float
    regulates: bool
    regulated_bus: int  # a row of the bus table
    q_per_p: float  # if it holds a power factor instead


class VscData(NamedTuple):
    resistance: float
    scheduled_kv: float  # at the end that takes no power order
    ordered_end: int
    ends: tuple[VscEndData, VscEndData]


@dataclass(frozen=True)
class DcLine:
    """One that is switched off has only a name and a place."""

    label: str  # such as `dc_NAME` or `vsc_NAME`, with the name as the file has it
    place: str  # of its record, for messages
    buses: tuple[int, ...] = ()  # rows, of the converters that run
    loads: tuple[int, ...] = ()  # the rows of the loads that hold its power
    ordered: tuple[complex, ...] = ()  # what its orders would have them draw
    is_solved: bool = False  # if so, those loads are from the saved solution instead
    # Called only for a line with a model, so that no other study is refused for these fields.
    read: Callable[[], TwoTerminalData | VscData] | None = None


def line_current(power: float, kv: float, resistance: float) -> float:
    """The smaller root of (kv + resistance·I)·I = power; infinite if there is none."""
    discriminant = kv * kv + 4 * resistance * power
    return 2 * power / (kv + math.sqrt(discriminant)) if discriminant >= 0 < kv else math.inf
