"""`gridoxide.estimate`: the estimator, on a file of frames."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from gridoxide.analysis.estimation.estimator import Estimator
from gridoxide.analysis.estimation.phasors import UNITS
from gridoxide.errors import InputError, listing
from gridoxide.formats.recording import read_recording
from gridoxide.language.trace import Values
from gridoxide.simulation import Result
from gridoxide.study import Study, StudySource


def estimate(
    study: StudySource | Study,
    frames: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Result:
    """A row for each frame, from that frame and those before it.

    `progress` is told how many seconds of the recording are done, and how many it has.
    """
    estimator = Estimator(study, overrides)
    times, columns = _read_frames(Path(frames), estimator)
    count = estimator._timeline.count_believed(times.tolist())
    times, skipped = times[:count], len(times) - count
    rows, began = [], perf_counter()
    for row, time in enumerate(times.tolist()):
        estimator.add(time, {name: values[row] for name, values in columns.items()})
        # Of the two rows at an event, in a result of gridoxide's, the later one counts.
        if row + 1 == len(times) or times[row + 1] > time:
            rows.append(estimator.estimate(time).row)
        if progress:
            progress(time - times[0], times[-1] - times[0])
    summary = estimator.summary()
    summary["solve_seconds"] = perf_counter() - began
    summary |= {"status": "completed", "t": float(times[-1])}
    summary["frames"]["skipped"] += skipped
    units = {column.name: column.unit for column in estimator.columns}
    return Result(list(units), np.array(rows), summary, units=units, source=Path(frames).name)


def _read_frames(path: Path, estimator: Estimator) -> tuple[Values, dict[str, Values]]:
    model, channels = estimator._model, estimator._channels
    recording, columns, unused = read_recording(path, model.warnings.warn), {}, []
    for place, title in enumerate(recording.names):
        element, _, attribute = title.partition(".")
        name = f"{model.signals.as_spelled(element)}.{attribute.lower()}"
        try:
            channel = channels.find(name)
        except InputError as error:
            raise InputError(f"{path.name}, column '{title}': {error}") from None
        if channel is None or np.isnan(recording.values[:, place]).all():
            unused.append(title)
            continue
        base_kv = float(model.grid.buses.base_kv[channels.bus[channel.phasor]])
        columns[name] = recording.column(title, UNITS[attribute.lower()], base_kv=base_kv)
        if channel.is_angle and abs(columns[name][~np.isnan(columns[name])][0]) > 2 * np.pi:
            model.warnings.warn(
                f"{path.name}: '{title}' starts beyond a full turn. If it is in degrees, "
                f"name it '{title} (deg)'."
            )
    if not columns:
        raise InputError(
            f"{path.name} has no phasors, but only {listing(recording.names)}.\n"
            "Name the columns as in bus_7.vm, bus_7.va, branch_7_8_1.im and branch_7_8_1.ia."
        )
    if unused:
        model.warnings.warn(
            f"{path.name}: columns that hold no part of a phasor are not used: {listing(unused)}."
        )
    if len(recording.times) > 1 and (gap := np.median(np.diff(recording.times))) >= 1:
        model.warnings.warn(
            f"{path.name}: its frames are {gap:g} s apart, too far to follow a swing. "
            "If the times are in milliseconds, put (ms) after their column's name."
        )
    return recording.times, columns
