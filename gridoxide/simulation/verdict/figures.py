"""Reads the engine's watch, for `run`, the federate and `screen` alike."""

import math
from typing import Any, Literal

import numpy as np

from gridoxide.engine import entries
from gridoxide.engine.state import Engine
from gridoxide.engine.watch.slips import SLIPPED
from gridoxide.engine.watch.tables import BLACKOUT, LOST_SYNCHRONISM
from gridoxide.simulation.verdict.criteria import judge_criteria
from gridoxide.simulation.verdict.swings import UNDAMPED, last_swing, why_unjudged
from gridoxide.system.system import System
from gridoxide.system.watch_tables import source_names

Status = Literal["failed", "blackout", "unstable", "stable"]
Stability = dict[str, Any]
"""The summary's `stability` object."""

_CYCLES_TO_WAIT = 1.5
_ENDINGS: dict[int, Status] = {LOST_SYNCHRONISM: "unstable", BLACKOUT: "blackout"}


def judge(system: System, has_failed: bool) -> Stability:
    """Of the run so far. An ending that came before the engine failed takes precedence."""
    entries.LIBRARY[entries.tally](system.memory.address)
    watch, grid = system.engine.watch, system.grid
    machines, recovery = watch.machines, watch.recovery
    status = _ENDINGS.get(watch.ending, "failed" if has_failed else "stable")
    is_stable, has_speeds = status == "stable", machines.slowest <= machines.fastest
    ahead = behind = None
    has_pair = status == "unstable" and machines.ahead >= 0  # or it is with a partner or a part
    if has_pair:
        names = source_names(system.case)
        ahead, behind = (names[machines.source[k]] for k in (machines.ahead, machines.behind))
    swing = last_swing(watch, system.engine.clock.step) if is_stable else None
    unjudged = why_unjudged(watch) if is_stable and not swing else None
    has_recovered = not recovery.is_low
    if swing and swing.damping < UNDAMPED and recovery.recovered_at > recovery.began_at:
        # A run that ends between two dips of a lasting swing has not seen the last of them.
        has_recovered &= watch.time - recovery.recovered_at > _CYCLES_TO_WAIT / swing.hertz
    recovery_time = round(recovery.recovered_at - recovery.began_at, 9)
    has_dip = is_stable and recovery.lowest_bus >= 0
    figures = {
        "status": status,
        "synchronous": watch.ending not in _ENDINGS,
        "lost_at": watch.time if watch.ending in _ENDINGS else None,
        "ahead": ahead,
        "behind": behind,
        "slipped": _slipped(system) if has_pair else None,
        "t": watch.time,
        "angle_separation": machines.separation,
        "angle_swing": machines.swing,
        "cleared_at": recovery.began_at,
        "voltage_recovery": recovery_time if is_stable and has_recovered else None,
        "voltage_dip": 1 - recovery.lowest_share if is_stable else None,
        "dip_bus": grid.buses.name[recovery.lowest_bus] if has_dip else None,
        "voltage_rise": _rise(system.engine) if is_stable else None,
        "voltage_peak": math.sqrt(recovery.highest_square),
        "peak_bus": grid.buses.name[recovery.highest_bus] if recovery.highest_bus >= 0 else None,
        "frequency_nadir": grid.frequency * (1 + machines.slowest) if has_speeds else None,
        "frequency_peak": grid.frequency * (1 + machines.fastest) if has_speeds else None,
        "islands": watch.islands,
        "dead_buses": watch.dead_buses,
        "load_shed": watch.load_shed * grid.base_mva,
        "swing_frequency": swing.hertz if swing else None,
        "swing_damping": swing.damping if swing else None,
        "notes": [unjudged] if unjudged else [],
    }
    return figures | {"criteria": judge_criteria(system, figures)}


def _slipped(system: System) -> list[str] | None:
    """The machines whole turns from most of their island, now or when they left it; furthest first.

    None if there are none, and yet the swing is not seen to have come back.
    """
    watch, names = system.engine.watch, source_names(system.case)
    machines = watch.machines
    apart = np.maximum(machines.apart, machines.left_at)
    furthest = np.argsort(-apart, kind="stable")[: np.count_nonzero(apart > SLIPPED)]
    pair = [machines.ahead, machines.behind]
    is_back = (
        np.ptp(machines.island[pair]) == 0 and np.ptp(machines.travel[pair]) < watch.swing_limit
    )
    slipped = [names[source] for source in machines.source[furthest]]
    return slipped if slipped or is_back else None


def _rise(engine: Engine) -> float:
    start = engine.watch.recovery.start_vm
    vm = np.abs(engine.equations.start[: 2 * len(start)].view(complex))
    return float(np.max(vm[start > 0] / start[start > 0] - 1, initial=0.0))
