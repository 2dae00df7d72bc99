"""Each recording of a fit: the run that should match it, and the signals that are compared."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gridoxide.analysis.sensitivity.parameters import Points, profile_points
from gridoxide.devices.signals import Signal
from gridoxide.errors import InputError, listing
from gridoxide.formats.disturbance import long_gaps, noise_of, onset
from gridoxide.formats.played import doubt_samples, without_dropouts
from gridoxide.formats.recording import Recording, read_recording
from gridoxide.formats.sheet import is_signal
from gridoxide.language.trace import Values
from gridoxide.study import Study
from gridoxide.study.fit import FitRecording
from gridoxide.system.playback import shifted_bands
from gridoxide.system.system import System

_FEWEST_SAMPLES = 10
_EARLIEST_SIGN = 0.1  # s ahead of an event, to which a recorder's filter may spread it


@dataclass(frozen=True)
class Channel:
    """One recorded signal, with no gaps, on the run's clock and in its output's unit."""

    name: str
    unit: str
    times: Values
    values: Values
    noise: float  # as the samples alone show it
    has_offset: bool  # its level is not known, so only its changes count


@dataclass(frozen=True)
class Record:
    source: str
    study: Study
    channels: list[Channel]
    doubts: dict[str, float]  # what is taken as 0, each with its standard error
    jumps: list[Points]  # those of them that are no inputs
    shifted: list[str]  # the models whose dead band the playback moves


def recordings_of(study: Study) -> list[FitRecording]:
    if study.fit and study.fit.recordings:
        return study.fit.recordings
    if study.playback:
        return [FitRecording.model_construct(file=study.playback.file, start=study.playback.start)]
    raise InputError(
        f"{study.origin}: [fit] has no recording.\n"
        'Add [[fit.recording]] with file = "event.csv", or a [playback] table.'
    )


def open_record(
    study: Study, table: FitRecording, warn: Callable[[str], None]
) -> tuple[Record, System]:
    recording = read_recording(table.file, warn).since(table.start, warn)
    if study.playback:
        recording = without_dropouts(recording, study.playback.vm, warn)
    end = min(recording.times[-1], math.inf if table.end is None else table.end - table.start)
    if end <= 0:
        raise InputError(f"{recording.source}: its key end is not after its start.\nRaise it.")
    system = System(study := _study_of(study, table, float(end)))
    channels = []
    for name, column in (table.signals or _usual_columns(system, recording, warn)).items():
        try:
            signal = system.signals.resolve(name, "output").signal
        except InputError as error:
            raise InputError(
                f"{study.origin}: the signals of {recording.source}: {error}"
            ) from None
        channels.append(_channel(system, signal, recording, column))
    if played := system.case.played:
        objection = played.objection or _nothing_moves(recording.source, channels)
    else:
        objection = _missed_event(recording.source, study, channels)
    if objection:
        raise InputError(objection)
    # A regulator's reference is set from the starting voltage, and its gain multiplies the error.
    doubts = {"playback.dvm": played.start_vm_error} if played else {}
    # A jump may have come at any time between its frames, as if the first had a share of it.
    jumps = [
        profile_points(time, {"playback.vm": vm, "playback.va": va})
        for time, vm, va in (played.jumps if played else [])
        if 0 < time < end
    ]
    doubts |= {each.name: 1 / math.sqrt(12) for each in jumps}
    if not played:
        for each in channels:
            doubt_samples(recording.source, each.times, {each.name: each.values}, warn)
    return Record(
        recording.source, study, channels, doubts, jumps, shifted_bands(system.case)
    ), system


def _study_of(study: Study, table: FitRecording, end: float) -> Study:
    # Rows are interpolated along straight lines, so they must lie no further apart than a step.
    solver = study.solver.model_copy(update={"end": end, "output_interval": None})
    own = {"file": table.file, "start": table.start}
    return study.model_copy(
        update={
            "solver": solver,
            "interface": study.interface.model_copy(update={"outputs": []}),
            "events": study.events if table.events is None else table.events,
            "playback": study.playback and study.playback.model_copy(update=own),
        }
    )


def _usual_columns(
    system: System, recording: Recording, warn: Callable[[str], None]
) -> dict[str, str]:
    """A playback's power, and each other column that is named after an output."""
    playback, columns, imposed = system.study.playback, {}, []
    if playback:
        columns = {f"playback.{key}": at for key in "pq" if (at := getattr(playback, key))}
        imposed = [at for at in (playback.vm, playback.va, playback.freq) if at]
    used = {recording.index(column) for column in (*columns.values(), *imposed)}
    others = [name for at, name in enumerate(recording.names) if at not in used]
    for name in filter(is_signal, others):
        with suppress(InputError):
            if not system.signals.resolve(name, "output").signal.boolean:
                columns[name] = name
    if not columns:
        raise InputError(
            f"{recording.source}: no column is named after an output.\nSay which output each one "
            'is, under [[fit.recording]], as in signals = { "gen_1_1.p" = "Power" }.'
        )
    if unused := [name for name in others if name not in columns]:
        warn(f"{recording.source}: columns that name no output are left out: {listing(unused)}.")
    return columns


def _channel(system: System, signal: Signal, recording: Recording, column: str) -> Channel:
    element, _, attribute = signal.name.partition(".")
    buses, base_kv = system.grid.buses, 0.0
    if attribute == "vm" and element in buses.name:
        base_kv = buses.base_kv[buses.name.index(element)]
    values = recording.column(column, signal.unit, base_kv=base_kv)
    known = ~np.isnan(values) & (recording.times <= system.study.solver.end)
    if known.sum() < _FEWEST_SAMPLES:
        raise InputError(
            f"{recording.source}, column '{column}' has only {known.sum()} samples.\n"
            f"Give {_FEWEST_SAMPLES} or more, or leave it out of the signals."
        )
    # An angle has its recorder's own reference, and a playback starts from noisy samples.
    has_offset = signal.unit == "rad" or system.study.playback is not None
    times, values = recording.times[known], values[known]
    return Channel(signal.name, signal.unit, times, values, noise_of(values), has_offset)


def _begins(channels: list[Channel]) -> float:
    return min(onset(each.times, [each.values]) for each in channels)


def _nothing_moves(source: str, channels: list[Channel]) -> str:
    if _begins(channels) < math.inf:
        return ""
    return (
        f"{source} misses the event: nothing that is compared moves beyond its noise, up to "
        f"{max(each.times[-1] for each in channels):g} s.\nUse a stretch that holds a disturbance."
    )


def _missed_event(source: str, study: Study, channels: list[Channel]) -> str:
    """Why a recording cannot be of the study's run; empty if it can."""
    if study.profiles:  # which may act at any time
        return _nothing_moves(source, channels)
    if not study.events:
        return (
            f"{study.origin}: nothing happens in the run that {source} is compared with.\n"
            "Add the recorded disturbance as an [[event]], or impose it with [playback]."
        )
    times = np.unique(np.concatenate([each.times for each in channels]))
    event, cure = min(each.t for each in study.events), "Set its key start, or the event's time."
    if not any(times[0] <= each.t < times[-1] for each in study.events):
        return (
            f"{source} misses the event at {event:g} s: it runs from {times[0]:g} to "
            f"{times[-1]:g} s.\n{cure}"
        )
    if (begins := _begins(channels)) < event - _EARLIEST_SIGN:
        return f"{source} moves at {begins:g} s, ahead of the first event, at {event:g} s.\n{cure}"
    for first, last in long_gaps(times):
        if all(first < each.t < last for each in study.events):
            return (
                f"{source} misses the event at {event:g} s, which lies in its gap from {first:g} "
                f"to {last:g} s.\nUse a recording that has those samples."
            )
    return _nothing_moves(source, channels)
