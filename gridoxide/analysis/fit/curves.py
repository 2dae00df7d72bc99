"""A run's outputs and their derivatives, at a recording's own times."""

from dataclasses import dataclass

import numpy as np

from gridoxide.analysis.fit.records import Channel, Record
from gridoxide.analysis.sensitivity.result import Sensitivities
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.language.trace import Values
from gridoxide.network.grid import Flags


@dataclass(frozen=True)
class Curve:
    """What one run gives for one channel."""

    record: Record
    channel: Channel
    values: Values
    slopes: Values  # a row for each sample, and a column for each parameter
    doubts: Values  # likewise, the change for one standard error of each of the record's doubts
    is_clear: Flags  # of switching

    def offset(self, used: Flags) -> float:
        """What is best added to the run."""
        apart = (self.channel.values - self.values)[used]
        return float(apart.mean()) if self.channel.has_offset else 0.0

    def errors(self, used: Flags) -> Values:
        return (self.values - self.channel.values)[used] + self.offset(used)

    def error_slopes(self, used: Flags) -> Values:
        return self.beyond_offset(self.slopes[used])

    def beyond_offset(self, changes: Values) -> Values:
        return changes - changes.mean(axis=0) if self.channel.has_offset else changes

    def misfit(self, used: Flags) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(np.mean(self.errors(used) ** 2)))


def curves_of(record: Record, run: Sensitivities, parameters: list[str]) -> list[Curve]:
    columns, curves = [run.parameters.index(name) for name in (*parameters, *record.doubts)], []
    for channel in record.channels:
        values = run.result[channel.name]
        slopes = run.derivatives[:, run.outputs.index(channel.name)][:, columns]
        sampled = _at(channel.times, run.t, np.column_stack([values, slopes]))
        # A sample this near a jump may lie on either side of it, or be a blend of both.
        reach = max(record.study.solver.step, np.median(np.diff(channel.times))) + SAME_INSTANT
        jumps = np.sort(
            np.r_[
                _jumps(run.t, values, channel.noise),
                _jumps(channel.times, channel.values, channel.noise),
            ]
        )
        first, last = (np.searchsorted(jumps, channel.times + side * reach) for side in (-1, 1))
        own, doubts = np.split(sampled[:, 1:], [len(parameters)], axis=1)
        doubts = doubts * list(record.doubts.values())
        curves.append(Curve(record, channel, sampled[:, 0], own, doubts, first == last))
    return curves


def _jumps(times: Values, values: Values, least: float) -> Values:
    is_jump: Flags = (np.diff(times) == 0) & (np.abs(np.diff(values)) > least)
    return times[1:][is_jump]


def _at(wanted: Values, times: Values, rows: Values) -> Values:
    """Along straight lines. Of two rows with one time, the later counts."""
    before = np.clip(np.searchsorted(times, wanted, "right") - 1, 0, len(times) - 2)
    span = times[before + 1] - times[before]
    share = np.divide(wanted - times[before], span, out=np.ones(len(span)), where=span > 0)
    return np.asarray(rows[before] + share[:, None] * (rows[before + 1] - rows[before]))
