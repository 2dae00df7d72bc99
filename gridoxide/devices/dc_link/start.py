"""The DC side of a line at the start, from the power at its terminals. In kV, kA, ohms and MW."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gridoxide.devices.dc_link.wiring import SIDES, Bridge
from gridoxide.errors import InputError
from gridoxide.network.dc_lines import (
    LOSS_PASSES,
    BridgeData,
    DcLine,
    TwoTerminalData,
    VscData,
    line_current,
)

_NOTABLE_SHARE = 0.02
_ROUNDED_ANGLE = math.radians(0.5)  # what a file's few digits of voltage and tap can explain
_LEAST_DROP = 1e-6  # of the DC voltage, by overlap; the formula for reactive power divides by it

Warn = Callable[[str], None]


class Saved(NamedTuple):
    line: DcLine
    power: list[complex]  # drawn at each end
    vm: list[float]
    is_solved: bool


class ShareOfStart(float):
    """A typical value in kV or A, which must follow the size of its line."""

    def of(self, unit: str, start: Mapping[str, float]) -> float:
        return self * (start["start_kv"] if unit == "kV" else 1000 * start["start_ka"])

    def __format__(self, form: str) -> str:
        return f"{float(self):{form}} of the start's"


def _by_end(ends: Sequence[Any]) -> dict[str, float]:
    named = zip(SIDES, ends, strict=True)
    return {f"{name}_{side}": value for side, end in named for name, value in end._asdict().items()}


def _compare_with_order(saved: Saved, end: int, warn: Warn) -> None:
    ordered = saved.line.ordered[end].real
    if abs(saved.power[end].real - ordered) > _NOTABLE_SHARE * max(abs(ordered), 1.0):
        warn("These DC lines start at the power of the saved solution, which is not their order")


def start_two_terminal(data: TwoTerminalData, saved: Saved, warn: Warn) -> dict[str, float]:
    """The ordered end's power gives the current, and the taps give the angles."""
    if not saved.power[0].real > 0 > saved.power[1].real:
        raise InputError(
            f"{saved.line.place}: this DC line starts with no power from its rectifier to its "
            "inverter, which its model needs.\nGive it an order and solve the case again, or "
            "block it with MDC = 0."
        )
    _compare_with_order(saved, data.ordered_end, warn)
    kv, current = _dc_point(data, saved, warn)
    if any(end.has_capacitor for end in data.ends):
        warn("The commutating capacitors (XCAP) of these DC lines are left out")
    rectifier, inverter = data.ends
    ideal = (
        kv + (data.resistance + rectifier.resistance) * current,
        kv - inverter.resistance * current,
    )
    ends = [
        _bridge(end, ideal_kv, current, vm, saved.is_solved, warn)
        for end, ideal_kv, vm in zip(data.ends, ideal, saved.vm, strict=True)
    ]
    common = {name: value for name, value in data._asdict().items() if name != "ends"}
    holds_gamma = inverter.least_angle == inverter.most_angle
    return (
        common | _by_end(ends) | {"start_kv": kv, "start_ka": current, "holds_gamma": holds_gamma}
    )


def _dc_point(data: TwoTerminalData, saved: Saved, warn: Warn) -> tuple[float, float]:
    """The inverter's voltage, and the current."""
    power = abs(saved.power[data.ordered_end].real)
    beyond = 0.0 if data.ordered_end else data.resistance

    def point(open_kv: float, slope: float) -> tuple[float, float]:
        current = line_current(power, open_kv, beyond - slope)
        return (open_kv - slope * current, current) if current < math.inf else (0.0, 0.0)

    scheduled = point(data.scheduled_kv, data.compounding)
    if scheduled[0] <= 0:
        raise InputError(
            f"{saved.line.place}: this DC line cannot carry its saved {power:g} MW at its "
            "scheduled voltage.\nSolve the case again, or correct VSCHD and RCOMP."
        )
    if not saved.is_solved or any(end.has_capacitor for end in data.ends):
        return scheduled
    # Where taps ran out, the program that solved the case let the DC voltage go instead.
    rectifier, inverter = data.ends
    slopes = data.resistance + rectifier.resistance, -inverter.resistance
    limited = [
        point(end.no_load_kv * vm * math.cos(end.least_angle), end.commutation + slope)
        for end, vm, slope in zip(data.ends, saved.vm, slopes, strict=True)
    ]
    points = limited if inverter.least_angle == inverter.most_angle else [scheduled, *limited]
    kv, current = min(points)
    if kv < scheduled[0] / 2:  # the taps are not those of any solution
        return scheduled
    if abs(kv / scheduled[0] - 1) > _NOTABLE_SHARE:
        warn("These DC lines hold the DC voltage that their saved taps allow, and not VSCHD")
    return kv, current


def _bridge(
    data: BridgeData, ideal_kv: float, current: float, vm: float, is_solved: bool, warn: Warn
) -> Bridge:
    commutation = max(data.commutation, _LEAST_DROP * ideal_kv / current)
    needed = ideal_kv + commutation * current
    wanted = math.acos(min(needed / (data.no_load_kv * vm), 1.0))
    angle = max(wanted, data.least_angle)
    if not is_solved or data.least_angle == data.most_angle:
        angle = min(angle, data.most_angle)
    if abs(angle - wanted) > _ROUNDED_ANGLE:
        warn("The taps of these DC lines are moved, to start their converters' angles in range")
    return Bridge(needed / math.cos(angle), commutation, data.resistance, math.cos(angle))


def start_vsc(data: VscData, saved: Saved, warn: Warn) -> dict[str, float]:
    """The current is that towards the end that holds the DC voltage."""
    _compare_with_order(saved, data.ordered_end, warn)
    end, power, current = data.ends[data.ordered_end], saved.power[data.ordered_end].real, 0.0
    for _ in range(LOSS_PASSES):
        loss = max(end.fixed_loss + end.loss_per_ka * abs(current), end.least_loss)
        current = line_current(power - loss, data.scheduled_kv, data.resistance)
        if current == math.inf:
            raise InputError(
                f"{saved.line.place}: this VSC DC line cannot carry its saved {abs(power):g} MW."
                "\nSolve the case again, or correct its DC voltage and its resistance."
            )
    common = {"resistance": data.resistance, "ordered_end": data.ordered_end}
    return common | _by_end(data.ends) | {"start_kv": data.scheduled_kv, "start_ka": current}
