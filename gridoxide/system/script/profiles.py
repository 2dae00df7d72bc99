"""Merges a study's CSV profiles into one list of points for the engine."""

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.kind import Case
from gridoxide.devices.signals import Resolved, Signals
from gridoxide.engine.codes import Form
from gridoxide.engine.state import Profiles
from gridoxide.errors import InputError
from gridoxide.formats.tokens import shown
from gridoxide.language.trace import Values

_STEPS_PAST_END = 2  # of a recording, at which that is reported; a run may round its end up


def profile_table(case: Case, signals: Signals, drivers: dict[int, str]) -> Profiles:
    """`drivers` names what holds each input already."""
    drivers, points = dict(drivers), [np.empty((0, 5))]
    if played := case.played:
        ended = played.times[-1:] + _STEPS_PAST_END * case.study.solver.step
        for name, times, values in (
            ("playback.vm", played.times, played.vm),
            ("playback.va", played.times, played.va),
            ("playback.ended", ended, np.ones(1)),
        ):
            target = signals.resolve(name, "input")
            if driver := drivers.get(target.index_):
                raise InputError(f"{name} follows its recording, but is also set by {driver}.")
            points.append(_points(target, times, values, interpolate=True))
            drivers[target.index_] = "[playback]"
    for profile in case.study.profiles:
        from gridoxide.formats.profile import read_profile

        table = read_profile(profile.file, case.warnings.warn)
        for name, unit, values in zip(table.names, table.units, table.values.T, strict=True):
            try:
                target = signals.resolve(signals.as_spelled(name), "input")
                if target.index_ in drivers:
                    raise InputError(f"it is also set by {drivers[target.index_]}. Keep one.")
                _require_unit(target, unit)
                points.append(_points(target, table.times, values, profile.interpolate))
            except InputError as error:
                raise InputError(f"{profile.file.name}, column '{name}': {error}") from None
            drivers[target.index_] = f"a column of {profile.file.name}"
    merged = np.concatenate(points)
    time, input_, value, end, end_value = merged[np.argsort(merged[:, 0], kind="stable")].T
    return Profiles(time=time, input=joined([input_]), value=value, end=end, end_value=end_value)


def _require_unit(target: Resolved, given: str) -> None:
    own, plain = target.signal.unit, given.lower().replace(".", "")
    if own not in ("", "1") and plain not in ("", "-", own.lower()):
        raise InputError(f"its unit is {shown(given)}, but the input's is {own}. Convert it.")


def _points(target: Resolved, times: Values, values: Values, interpolate: bool) -> Values:
    given = ~np.isnan(values)
    times, values = times[given], values[given]
    if not len(values):
        raise InputError("it has no values. Fill it in, or remove it.")
    if target.signal.boolean and not np.isin(values, (0, 1)).all():
        raise InputError("it is a switch. Write only 0, 1, true or false.")
    ends, end_values = np.r_[times[1:], times[-1]], np.r_[values[1:], values[-1]]
    if target.code != Form.ANALOGUE or not interpolate:
        # As from a host, a value that is only repeated does not act.
        changes = np.r_[True, np.diff(values) != 0]
        times, values = ends, end_values = times[changes], values[changes]
    return np.stack([times, np.full(len(times), target.index_), values, ends, end_values], axis=1)
