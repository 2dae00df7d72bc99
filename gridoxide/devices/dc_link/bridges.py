"""The steady state of two line-commutated converters and the line between them.

Each function is continuous and finite down to zero AC voltage. Values are in kV, kA, ohms and MW.
"""

from typing import Any, NamedTuple

from gridoxide.devices.dc_link.wiring import Powers, TwoTerminal
from gridoxide.language.maths import Expr, Pair, atan2, clamp, maximum, minimum, sqrt, where

_LARGEST_COSINE = 1 - 1e-10  # the angle's slope is infinite at 1
# The margin is handed over within no less than this share of the DC voltage, so that the current
# does not jump where RCOMP cancels the line's resistance.
_LEAST_HANDOVER = 0.002


class Orders(NamedTuple):
    current: Expr
    voltage_share: Expr  # of the inverter's order; 0 while it is blocked or bypassed
    inverts: Expr  # 1, unless it is blocked or bypassed
    cosines: Pair  # of the least angles


class Flow(NamedTuple):
    current: Expr
    voltages: Pair
    angles: Pair
    powers: Powers


def solve_line(wires: TwoTerminal, orders: Orders, vm: Any) -> Flow:
    """The rectifier holds the current and the inverter the voltage, each as far as it can."""
    rectifier, inverter = bridges = wires.bridge(0), wires.bridge(1)
    no_load = [bridges[end].no_load_kv / wires.start_vms[end] * vm[end] for end in (0, 1)]
    highest = [no_load[end] * orders.cosines[end] for end in (0, 1)]
    behind = rectifier.commutation + rectifier.resistance + wires.resistance

    def inverter_holds(current: Expr) -> Expr:
        ideal = maximum(highest[1] - inverter.commutation * current, 0)
        most = ideal + minimum(inverter.resistance * current, ideal)
        scheduled = wires.start_kv + wires.compounding * (wires.start_ka - current)
        return minimum(orders.voltage_share * where(wires.holds_gamma, most, scheduled), most)

    # A rectifier at its least angle lets the current fall, until the inverter holds it instead.
    shortfall = inverter_holds(orders.current) - (highest[0] - behind * orders.current)
    margin = wires.margin * orders.current
    handover = maximum((behind - wires.compounding) * margin, _LEAST_HANDOVER * wires.start_kv)
    current = orders.current - margin * clamp(shortfall / handover, 0, 1)
    current = minimum(current, highest[0] / behind)
    far = maximum(minimum(inverter_holds(current), highest[0] - behind * current), 0)
    near = far + wires.resistance * current

    # What an inverter at low voltage cannot commutate passes through it, unseen by the AC side.
    inverted = orders.inverts * minimum(current, highest[1] / inverter.commutation)
    ideal = (
        near + rectifier.resistance * current,
        maximum(far - inverter.resistance * current, far / 2),
    )
    alpha, q_from = _commutation(no_load[0], rectifier.commutation, ideal[0], current)
    gamma, q_to = _commutation(no_load[1], inverter.commutation, ideal[1], inverted)
    powers = (near * current, q_from), (-far * current, q_to)
    return Flow(current, (near, far), (alpha, gamma), powers)


def _commutation(no_load: Expr, commutation: Expr, ideal: Expr, current: Expr) -> Pair:
    """The delay or extinction angle, and the reactive power, with the overlap's exact formula."""
    drop = commutation * current
    (angle, first), (_, last) = (_angle_and_area((ideal + d) / no_load) for d in (drop, -drop))
    return angle, no_load * no_load * (last - first) / (4 * commutation)


def _angle_and_area(cosine: Expr) -> Pair:
    cosine = clamp(cosine, -_LARGEST_COSINE, _LARGEST_COSINE)
    sine = sqrt(1 - cosine * cosine)
    angle = atan2(sine, cosine)
    return angle, angle - sine * cosine
