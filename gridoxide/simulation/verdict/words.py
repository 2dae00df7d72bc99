"""The verdict as sentences."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from gridoxide.errors import listing
from gridoxide.simulation.verdict.swings import UNDAMPED, UNJUDGED

_WIDE_FREQUENCY = 0.05  # share of nominal, from nadir to peak
_HIGH_VOLTAGE, _HIGH_RISE = 1.3, 0.15
_NOTICEABLE_DIP = 0.0005
_NOTICEABLE_SWING = math.radians(1)
_OUTCOMES = {True: "passed", False: "FAILED", None: "is undecided"}


def describe(stability: Mapping[str, Any]) -> list[str]:
    """The headline comes first. It takes a summary's `stability`, or a row of a sweep."""
    criteria = stability.get("criteria") or []
    return [
        _headline(stability),
        *_figures(stability),
        *(f"Criterion {c['name']} {_OUTCOMES[c['passed']]}: {c['detail']}." for c in criteria),
    ]


def _headline(stability: Mapping[str, Any]) -> str:
    status, time = stability["status"], f"t = {stability['t'] or 0:.6g} s"
    if status == "blackout":
        return f"BLACKOUT: no source is left at {time}."
    if status == "unstable":
        ahead, behind = stability["ahead"], stability["behind"]
        pair = f", as {ahead} runs ahead of {behind}" if ahead else ""
        return f"UNSTABLE: synchronism is lost at {time}{pair}."
    if status == "failed":
        return f"No verdict: the run failed after {time}, with the machines still in step."
    if found := list(doubts(stability)):
        joined = " and ".join(filter(None, [", ".join(found[:-1]), found[-1]]))
        return f"In step up to {time}, but {joined}."
    return f"Stable: the machines stay in step up to {time}."


def doubts(stability: Mapping[str, Any]) -> Iterator[str]:
    if (ratio := stability["swing_damping"]) is not None and ratio < UNDAMPED:
        yield "a swing is growing" if ratio < -UNDAMPED else "a swing does not die away"
    if _unjudged(stability):
        yield "it is not known whether the swings die away"
    nadir, peak = stability["frequency_nadir"], stability["frequency_peak"]
    if nadir is not None and peak - nadir > _WIDE_FREQUENCY * peak:
        yield f"the frequency moves by {peak - nadir:.1f} Hz"
    if stability["voltage_recovery"] is None:
        yield "a voltage has not recovered"
    if (stability["voltage_peak"] or 0) > _HIGH_VOLTAGE:
        yield f"the voltage at {stability['peak_bus']} reaches {stability['voltage_peak']:.2f} pu"
    if (stability["voltage_rise"] or 0) > _HIGH_RISE:
        yield f"a voltage ends {stability['voltage_rise']:.0%} above its start"
    if stability["dead_buses"]:
        yield f"{_count(stability['dead_buses'], 'bus is', 'buses are')} dead"
    if failed := sum(each["passed"] is False for each in stability.get("criteria") or []):
        yield f"{_count(failed, 'criterion has', 'criteria have')} failed"


def _figures(stability: Mapping[str, Any]) -> Iterator[str]:
    is_stable = stability["status"] == "stable"
    until = "" if is_stable else " until then"
    if slipped := stability.get("slipped"):
        count = _count(len(slipped), "machine has", "machines have")
        yield f"By the end, {count} slipped poles: {listing(slipped)}."
    elif slipped is not None:
        yield (
            "But that swing came back, and no machine has slipped a pole. To count only slips, "
            "set [screen] swing_limit = 4.71."
        )
    if is_stable and stability["angle_separation"]:
        swing, widest = (math.degrees(stability[f"angle_{x}"]) for x in ("swing", "separation"))
        yield f"Rotor angles swing by up to {swing:.1f} degrees, and part by up to {widest:.1f}."
    if is_stable:
        yield _voltage(stability)
    if (nadir := stability["frequency_nadir"]) is not None:
        yield f"Frequency ranges from {nadir:.3f} to {stability['frequency_peak']:.3f} Hz{until}."
    if (stability["islands"] or 0) > 1:
        yield f"The grid is in {stability['islands']} islands."
    if (stability["load_shed"] or 0) >= 0.05:
        yield f"{stability['load_shed']:.1f} MW of load is shed or cut off{until}."
    if (ratio := stability["swing_damping"]) is not None:
        hertz = stability["swing_frequency"]
        yield f"The least damped swing is at {hertz:.2f} Hz, with {ratio:z.1%} damping."
    elif note := _unjudged(stability):
        yield note
    elif is_stable and (stability["angle_swing"] or 0) > _NOTICEABLE_SWING:
        yield "No damping could be measured: that takes some seconds of clear, undisturbed swings."


def _unjudged(stability: Mapping[str, Any]) -> str | None:
    """A row of a sweep has other notes too."""
    return next((note for note in stability.get("notes", []) if note.startswith(UNJUDGED)), None)


def _voltage(stability: Mapping[str, Any]) -> str:
    dip, time = stability["voltage_dip"], stability["voltage_recovery"]
    cleared = stability["cleared_at"]  # None in a row that an earlier release stored
    since = "the clearing" if cleared is None else f"t = {cleared:.6g} s"
    if dip < _NOTICEABLE_DIP:
        return f"From {since} on, no voltage dips."
    lowest = f"From {since} on, voltage dips by up to {dip:.1%}, at {stability['dip_bus']}"
    if time is None:
        return f"{lowest}, and has not recovered by the end."
    return f"{lowest}, and has recovered after {time:.3g} s." if time else f"{lowest}."


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
