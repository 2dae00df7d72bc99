"""What the converters of a DC line draw from their buses when it follows its orders.

Powers are in MW and Mvar, and DC quantities in kV, kA and ohms.
"""

import math

from gridoxide.formats.raw.record import Record
from gridoxide.network.dc_lines import LOSS_PASSES, line_current

CURRENT_ORDER = 2  # MDC
VOLTAGE_CONTROL, POWER_CONTROL = 1, 2  # a VSC's TYPE
FIXED_POWER_FACTOR = 2  # a VSC's MODE
DC_PER_AC_KV = 3 * math.sqrt(2) / math.pi  # of a six-pulse bridge with no delay and no load


def two_terminal_powers(line: Record, vm: list[float]) -> list[complex]:
    """For the rectifier and the inverter, whose buses are at `vm`."""
    resistance, compounding = line.real("RDC"), line.real("RCOMP", 0.0)
    order, scheduled_kv = line.real("SETVL"), line.real("VSCHD")
    if line.integer("MDC") == CURRENT_ORDER:
        current = abs(order) / 1000
    else:  # a negative order is for the inverter's end
        beyond = (resistance if order > 0 else 0.0) - compounding
        current = _current(line, abs(order), scheduled_kv, beyond)
    inverter_kv = scheduled_kv - compounding * current
    rectifier, inverter = line.following
    return [
        _bridge_power(rectifier, vm[0], inverter_kv + resistance * current, current),
        _bridge_power(inverter, vm[1], inverter_kv, -current),
    ]


def _current(line: Record, power: float, kv: float, resistance: float) -> float:
    if (current := line_current(power, kv, resistance)) == math.inf:
        raise line.error(
            f"this {line.kind} cannot carry {abs(power):g} MW at {kv:g} kV",
            "Correct its power order, its DC voltage or its resistance",
        )
    return current


def _bridge_power(converter: Record, vm: float, dc_kv: float, current: float) -> complex:
    """`current` is negative for an inverter. Taps are taken to keep the angle within its range."""
    bridges = converter.integer("NB")
    ideal_kv = dc_kv + 2 * bridges * converter.real("RC") * current
    commutation_kv = 3 / math.pi * bridges * converter.real("XC") * abs(current)
    ratio = converter.positive("TR", 1.0) / converter.positive("TAP", 1.0)
    no_load_kv = DC_PER_AC_KV * bridges * vm * converter.real("EBAS") * ratio
    if min(ideal_kv, no_load_kv) <= 0 or commutation_kv < 0:
        raise converter.error(
            "this converter has no positive DC voltage",
            "Check its NB, XC and EBAS, and VSCHD and RCOMP of its line",
        )
    least, most = sorted(math.radians(converter.real(name)) for name in ("ANMN", "ANMX"))
    angle = min(max(math.acos(min((ideal_kv + commutation_kv) / no_load_kv, 1.0)), least), most)
    end = math.acos(math.cos(angle) * (ideal_kv - commutation_kv) / (ideal_kv + commutation_kv))
    spread = math.cos(2 * angle) - math.cos(2 * end)
    if abs(spread) < 1e-9:  # no overlap
        tangent = math.tan(angle)
    else:
        tangent = (2 * (end - angle) + math.sin(2 * angle) - math.sin(2 * end)) / spread
    power = dc_kv * current  # PSS/E's solutions show no loss in RC
    return complex(power, abs(power) * tangent)


def vsc_powers(line: Record) -> list[complex]:
    """For both converters. One that would regulate its AC voltage gets no reactive power."""
    converters = line.following
    types = [converter.code("TYPE", 0, range(3)) for converter in converters]
    drawn = [0.0, 0.0]
    if all(types):
        if sorted(types) != [VOLTAGE_CONTROL, POWER_CONTROL]:
            raise line.error(
                "both converters of this VSC DC line have the same TYPE",
                "Let one control the DC voltage (1) and the other the power (2)",
            )
        ordered = types.index(POWER_CONTROL)
        follower = converters[1 - ordered]
        drawn[ordered], kv = -converters[ordered].real("DCSET"), follower.real("DCSET")
        current = 0.0  # towards the follower
        for _ in range(LOSS_PASSES):
            sent = drawn[ordered] - _vsc_loss(converters[ordered], current)
            current = _current(line, sent, kv, line.real("RDC"))
        drawn[1 - ordered] = _vsc_loss(follower, current) - kv * current
    return [with_power_factor(*each) for each in zip(converters, drawn, strict=True)]


def _vsc_loss(converter: Record, current: float) -> float:
    kw = converter.real("ALOSS", 0.0) + converter.real("BLOSS", 0.0) * 1000 * abs(current)
    return max(kw, converter.real("MINLOSS", 0.0)) / 1000


def with_power_factor(converter: Record, power: float) -> complex:
    if converter.integer("MODE", 1) != FIXED_POWER_FACTOR:
        return complex(power)
    return complex(power, converter.reactive_power("ACSET", power))
