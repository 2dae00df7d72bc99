"""Holds a run's figures against the study's [[criterion]] tables."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.study.criteria import Criterion
from gridoxide.system.system import System

Finding = tuple[bool | None, str]
"""Whether a limit held, or None if the run cannot tell; and why."""

_ENDED: dict[str, Finding] = {
    "unstable": (False, "synchronism was lost"),
    "blackout": (False, "no source is left"),
    "failed": (None, "the run failed before its end"),
}


def judge_criteria(system: System, figures: Mapping[str, Any]) -> list[dict[str, Any]]:
    judged = []
    for number, criterion in enumerate(system.study.criteria):
        findings = [*_frequency(criterion, figures)]
        if most := criterion.max_voltage:
            peak, bus = figures["voltage_peak"], figures["peak_bus"]
            findings.append((peak <= most, f"{bus} reaches {peak:.3f} pu, against {most:g}"))
        if criterion.voltage_envelope:
            findings.append(_envelope(system, number, criterion))
        if figures["status"] in _ENDED:
            findings.append(_ENDED[figures["status"]])
        elif criterion.min_damping is not None:
            findings.append(_damping(criterion.min_damping, figures))
        outcomes = [held for held, _ in findings]
        passed = False if False in outcomes else None if None in outcomes else True
        detail = "; ".join(why for held, why in findings if held is passed)
        judged.append({"name": criterion.name, "passed": passed, "detail": detail})
    return judged


def _frequency(criterion: Criterion, figures: Mapping[str, Any]) -> Iterator[Finding]:
    nadir, peak = figures["frequency_nadir"], figures["frequency_peak"]
    low, high = criterion.min_frequency, criterion.max_frequency
    if nadir is None:
        if low or high:
            yield None, "no running unit has a speed"
        return
    if low:
        yield nadir >= low, f"the lowest frequency is {nadir:.3f} Hz, against {low:g}"
    if high:
        yield peak <= high, f"the highest frequency is {peak:.3f} Hz, against {high:g}"


def _damping(least: float, figures: Mapping[str, Any]) -> Finding:
    if (ratio := figures["swing_damping"]) is None:
        return None, "no swing could be measured after the last disturbance"
    swing = f"the swing at {figures['swing_frequency']:.2f} Hz"
    return ratio >= least, f"{swing} has {ratio:.1%} damping, against {least:.1%}"


def _envelope(system: System, number: int, criterion: Criterion) -> Finding:
    watch = system.engine.watch
    envelopes, recovery = watch.envelopes, watch.recovery
    margin, level = float(envelopes.margin[number]), envelopes.level[envelopes.worst_point[number]]
    bus = system.grid.buses.name[envelopes.worst_bus[number]]
    unit = "of its starting voltage" if criterion.relative else "pu"
    time = envelopes.worst_time[number]
    worst = f"{bus} is at {level + margin:.3f} {unit} at {time:.6g} s, against {level:g}"
    if margin < 0:
        return False, worst
    if recovery.faults:
        return None, "a fault is still on"
    last = recovery.began_at + envelopes.after[envelopes.first_point[number + 1] - 1]
    if watch.time < last - SAME_INSTANT:
        return None, f"the run ends before the envelope's last point, at {last:.6g} s"
    if margin == math.inf:
        return None, "its buses are dead"
    dead = "; dead buses are not judged" if watch.dead_buses and not criterion.buses else ""
    return True, f"at its closest, {worst}{dead}"
