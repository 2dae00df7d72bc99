"""Lays out what the engine watches for a run's verdict."""

from contextlib import suppress

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.kind import Case
from gridoxide.devices.signals import Resolved, Signals
from gridoxide.engine.codes import Probe
from gridoxide.engine.state import Branches, Sources
from gridoxide.engine.watch import tables
from gridoxide.engine.watch.ring_down import MOST_CHANNELS, MOST_SAMPLES
from gridoxide.engine.watch.turns import KEPT_TURNS
from gridoxide.errors import InputError
from gridoxide.language import element_of
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray
from gridoxide.study.criteria import Criterion
from gridoxide.system.script.probes import probe_table
from gridoxide.system.script.problems import Problems


def source_names(case: Case) -> list[str]:
    """In the order of the engine's table of sources."""
    return [
        own[element_of(source.scope)]
        for group in case.groups
        for source in group.trace.sources
        for own in group.names
    ]


def watch_table(case: Case, signals: Signals, sources: Sources, branches: Branches) -> tables.Watch:
    machines = _machines(case, signals)
    return tables.Watch(
        swing_limit=case.study.screen.swing_limit,
        machines=machines,
        recovery=tables.Recovery(
            recovered_share=case.study.screen.recovered_share,
            start_vm=np.zeros(_own_buses(case)),
            sound_two_port=branches.two_port.copy(),
        ),
        envelopes=_envelopes(case, signals),
        stepped_down=np.zeros(len(case.grid.buses.name)),
        turns=tables.Turns(
            slip=np.zeros(KEPT_TURNS), time=np.zeros(KEPT_TURNS), last_step=np.zeros(KEPT_TURNS)
        ),
        ring_down=_ring_down(sources.inertia[machines.source]),
    )


def _own_buses(case: Case) -> int:
    """How many. A part's copies of far buses come after them, and are judged by their owners."""
    return case.grid.cut.own_count if case.grid.cut else len(case.grid.buses.name)


def _machines(case: Case, signals: Signals) -> tables.Machines:
    found: dict[int, list[Resolved]] = {}
    for source, name in enumerate(source_names(case)):
        # A user's source need not have a rotor angle.
        with suppress(InputError):
            found[source] = [signals.resolve(f"{name}.{x}", "output") for x in ("delta", "omega")]
    angles, speeds = (probe_table([pair[k] for pair in found.values()]) for k in (0, 1))
    count = len(found)
    return tables.Machines(
        source=joined([list(found)]),
        angle_probe=angles.kind,
        angle_index=angles.index,
        speed_probe=speeds.kind,
        speed_index=speeds.index,
        is_plain=joined([(angles.kind == Probe.ANGLE) & (speeds.kind == Probe.UNKNOWN)]),
        start_angle=np.zeros(count),
        revolutions=np.zeros(count),
        island=np.zeros(count, np.int32),
        weight=np.zeros(count),
        centre_weight=np.zeros(count),
        travel=np.zeros(count),
        apart=np.zeros(count),
        left_at=np.zeros(count),
        running=np.zeros(count, np.int32),
        first=np.zeros(count + 1, np.int32),
    )


def _ring_down(inertia: Values) -> tables.RingDown:
    """A few scrambled sums of many speeds hold every swing, at about its true share of energy."""
    count, channels = len(inertia), min(len(inertia), MOST_CHANNELS)
    mixture = np.eye(count, channels)
    if count > channels:
        mixture = np.sin(np.arange(1.0, 1 + count * channels) ** 2).reshape(count, channels)
    shares = inertia / (inertia.sum() or 1.0)
    return tables.RingDown(
        channels=channels,
        mixture=(mixture * np.sqrt(shares)[:, np.newaxis]).ravel(),
        samples=np.zeros(MOST_SAMPLES * channels),
        moves=np.zeros(MOST_SAMPLES),
        kept=np.zeros(MOST_SAMPLES * channels),
        kept_moves=np.zeros(MOST_SAMPLES),
    )


def _envelopes(case: Case, signals: Signals) -> tables.Envelopes:
    """One for each criterion; it has no points where that has no voltage_envelope."""
    criteria, place, buses = case.study.criteria, Problems(case.study.origin), []
    for criterion in criteria:
        with place(f"[[criterion]] '{criterion.name}', buses"):
            buses.append(_judged_buses(case, signals, criterion))
    place.refuse(InputError)
    points = [each.voltage_envelope or [] for each in criteria]
    after, level = np.array([point for each in points for point in each]).reshape(-1, 2).T
    return tables.Envelopes(
        first_point=joined([np.cumsum([0, *map(len, points)])]),
        after=after,
        level=level,
        first_bus=joined([np.cumsum([0, *map(len, buses)])]),
        bus=joined(buses),
        is_relative=joined([[each.relative for each in criteria]]),
        counts_dead=joined([[each.buses is not None for each in criteria]]),
        margin=np.full(len(criteria), np.inf),
        worst_time=np.zeros(len(criteria)),
        worst_bus=np.zeros(len(criteria), np.int32),
        worst_point=np.zeros(len(criteria), np.int32),
    )


def _judged_buses(case: Case, signals: Signals, criterion: Criterion) -> IndexArray:
    if criterion.buses is None:
        # A negative number marks a point inside a transformer or a unit.
        return np.flatnonzero(case.grid.buses.number[: _own_buses(case)] >= 0)
    rows = []
    for pattern in criterion.buses:
        if not (names := signals.elements(pattern)):
            raise InputError(f"'{pattern}' matches no bus. Correct it, or remove it.")
        rows += [signals.element(name, "bus")[1] for name in names]
    return np.unique(rows)
