"""What a playback takes from its recording: the steady start, and the voltage from there on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from gridoxide.errors import InputError, listing
from gridoxide.formats.disturbance import Samples, edges, lone_times, long_gaps, noise_of, onset
from gridoxide.formats.measures import unwrapped
from gridoxide.formats.recording import Recording

UNITS = {"vm": "pu", "va": "rad", "freq": "Hz", "p": "MW", "q": "Mvar"}

_SOUND_VM = 0.75, 1.25  # pu
_SOUND_FREQUENCY = 0.05  # as a share of nominal
_FIRST_SIGN = 1e-3  # of a signal's largest move
_STEADY_SHARE = 0.8  # of the time until then; in the rest, a move may hide in the noise
_RARE = 0.05  # a share of the frames
_STRAY = 8.0  # times the median distance from the median
_FAINT, _FAINT_NOISES = 0.01, 5.0  # pu, and times the noise, below which a voltage has no angle
_LEAST_STEADY = 0.2  # s
_LEAST_OFFSET, _NOTABLE_OFFSET = 1e-3, 0.05  # Hz


@dataclass(frozen=True)
class Played:
    times: Samples  # the run's, from 0
    vm: Samples  # NaN in a gap, but not at the start
    va: Samples
    p: float | None  # at the start, in MW; None if it is not recorded
    q: float | None
    start_vm_error: float  # a standard error, from the noise
    offset: float  # Hz from nominal at the start, which has been taken out
    begins: float  # the time of the event
    jumps: list[tuple[float, float, float]]  # between frames: the time before, and of vm and va
    objection: str  # why it cannot show how the plant answers an event; empty if it can
    start_power: complex = 0j  # in pu, once the plant's power flow is solved


def without_dropouts(recording: Recording, vm: str, warn: Callable[[str], None]) -> Recording:
    """Some recorders fill a lost frame with zeros, which would play as a bolted fault."""
    voltages = recording.values[:, recording.index(vm)]
    if (is_negative := voltages < 0).any():
        raise InputError(
            f"{recording.source}: the voltage is {voltages[is_negative][0]:g} at "
            f"{recording.times[is_negative][0]:g} s.\nBlank the cells of frames that are bad."
        )
    is_lost = voltages == 0
    if is_lost.any():
        warn(
            f"{recording.source}: rows with a voltage of exactly 0 are taken as gaps "
            f"({is_lost.sum()} in all, the first at {recording.times[is_lost][0]:g} s)."
        )
    return replace(recording, values=np.where(is_lost[:, None], np.nan, recording.values))


def played_from(
    recording: Recording,
    columns: Mapping[str, str],
    base_kv: float,
    frequency: float,
    warn: Callable[[str], None],
) -> Played:
    """`columns` names the column for each of `UNITS` that is recorded."""
    times, name = recording.times, recording.source
    read = {key: recording.column(at, UNITS[key], base_kv=base_kv) for key, at in columns.items()}
    if "va" in read:
        read["va"] = _across_outages(times, read["vm"], read["va"])
    watched = [_rate(times, each) if key == "va" else each for key, each in read.items()]
    until = min(onset(times, watched, _FIRST_SIGN), times[-1])
    is_steady = times < times[0] + _STEADY_SHARE * (until - times[0])
    start = {key: _level(values, is_steady) for key, values in read.items()}
    if not _SOUND_VM[0] < start["vm"] < _SOUND_VM[1]:
        raise InputError(
            f"{name}: the voltage starts at {start['vm']:.4g} pu, on a base of {base_kv:g} kV.\n"
            "Check the key bus. Give the voltage line to line, with its unit, as in Voltage (kV); "
            "and start ahead of the event."
        )
    if abs(start.get("freq", frequency) / frequency - 1) > _SOUND_FREQUENCY:
        raise InputError(
            f"{name}: the frequency starts at {start['freq']:.4g} Hz, in a grid of {frequency:g} "
            "Hz.\nGive the frequency itself, and not its deviation; and a network file with the "
            "recording's nominal frequency."
        )
    if "va" in read:
        angle = read["va"]
    elif "freq" in read:
        angle = math.tau * _integral(times, read["freq"] - frequency)
    else:
        angle = np.zeros(len(times))
        warn("[playback] has no va or freq, so the angle stands still and the plant never swings.")
    start_angle, offset = _line(times, angle, _leading(angle, is_steady))
    if abs(offset) > _NOTABLE_OFFSET:
        warn(
            f"{name} starts at {frequency + offset:.3f} Hz. The plant starts at {frequency:g} Hz, "
            "and is given only the changes."
        )
    angle = angle - math.tau * offset * times
    gaps = long_gaps(times[~np.isnan(sum(read.get(key, 0.0) for key in ("vm", "va", "freq")))])
    if gaps:
        spans = listing([f"{first:g} to {last:g} s" for first, last in gaps])
        warn(f"{name}: the playback bridges gaps by straight lines: {spans}.")
    doubt_samples(name, times, {columns[key]: read[key] for key in read}, warn)
    if np.mean(np.abs(_rate(times, angle)) > math.tau * frequency * _SOUND_FREQUENCY) > _RARE:
        warn(f"{name}: the angle turns faster than any grid's could. Check its unit.")
    jumps = [
        (float(times[row]), read["vm"][then] - read["vm"][row], angle[then] - angle[row])
        for row, then in edges(times, read["vm"] * np.exp(1j * angle))
    ]
    if jumps and "freq" in read:
        warn(f"{name}: the voltage jumps, and a frequency blurs its angle's jump. Better give va.")
    later = times > 0
    return Played(
        np.r_[0.0, times[later]],
        np.r_[start["vm"], read["vm"][later]],
        np.r_[start_angle, angle[later]],
        start.get("p"),
        start.get("q"),
        noise_of(read["vm"]) / math.sqrt(len(_leading(read["vm"], is_steady))),
        offset,
        begins := onset(times, watched),
        jumps,
        _objection(name, times, begins, gaps),
    )


def doubt_samples(
    name: str, times: Samples, columns: Mapping[str, Samples], warn: Callable[[str], None]
) -> None:
    for column, values in columns.items():
        if lone := [f"{time:g}" for time in lone_times(times, values)]:
            warn(
                f"{name}, column '{column}': samples lie far from both neighbours, at "
                f"{listing(lone)} s. If those frames are bad, blank their cells."
            )


def _across_outages(times: Samples, vm: Samples, angle: Samples) -> Samples:
    """Near zero volts a recorded angle is noise, which would unwrap into whole turns."""
    is_noise = vm < max(_FAINT, _FAINT_NOISES * noise_of(vm))
    is_sound = ~is_noise & ~np.isnan(angle)
    if not (is_noise.any() and is_sound.any()):
        return angle
    sound = unwrapped(times, np.where(is_sound, angle, np.nan))
    return np.where(is_noise, np.interp(times, times[is_sound], sound[is_sound]), sound)


def _level(values: Samples, is_steady: np.ndarray) -> float:
    """The mean ahead of the event, without any bad frame."""
    steady = values[_leading(values, is_steady)]
    away = np.abs(steady - np.median(steady))
    return float(steady[away <= _STRAY * np.median(away)].mean())


def _leading(values: Samples, is_steady: np.ndarray) -> np.ndarray:
    """The rows that give its starting value: the steady ones, or else the first that it has."""
    known = np.flatnonzero(~np.isnan(values))
    return known[: max(1, is_steady[known].sum())]


def _rate(times: Samples, values: Samples) -> Samples:
    spans = np.diff(times, prepend=np.nan)
    return np.diff(values, prepend=np.nan) / np.where(spans > 0, spans, np.nan)


def _integral(times: Samples, values: Samples) -> Samples:
    known = ~np.isnan(values)
    filled = np.where(known, values, np.interp(times, times[known], values[known]))
    return np.cumulative_sum(np.diff(times) * (filled[1:] + filled[:-1]) / 2, include_initial=True)


def _line(times: Samples, angle: Samples, rows: np.ndarray) -> tuple[float, float]:
    """The angle at time 0, and the frequency's offset in Hz. Left in, a governor would answer
    that offset at once, though the recorded power has already done so."""
    if np.ptp(times[rows]) >= _LEAST_STEADY / 2:
        slope, first = np.polyfit(times[rows], angle[rows], 1)
        if abs(slope) > math.tau * _LEAST_OFFSET:
            return float(first), float(slope / math.tau)
    return float(angle[rows].mean()), 0.0


def _objection(name: str, times: Samples, begins: float, gaps: list[tuple[float, float]]) -> str:
    missed = f"{name} misses the event:"
    if begins == math.inf:
        return (
            f"{missed} nothing in it moves beyond its noise, up to {times[-1]:g} s.\n"
            "Export a stretch that holds a disturbance."
        )
    if begins < times[0] + _LEAST_STEADY:
        return (
            f"{missed} it is already moving as it starts, so the plant's state is unknown.\n"
            "Start it a second or more ahead of the event."
        )
    for first, last in gaps:
        # An angle's rate is known only from the second sample after a gap.
        if first < begins <= times[times > last].min(initial=math.inf):
            return (
                f"{missed} that begins in the gap from {first:g} to {last:g} s.\n"
                "Use a recording that has those samples."
            )
    return ""
