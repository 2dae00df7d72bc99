"""Finds the states and set-points at which each device of a batch stands still."""

from dataclasses import dataclass

import casadi
import numpy as np

from gridoxide.compiler.batches import Batch
from gridoxide.language.declarations import Limit
from gridoxide.language.maths import Expr, both
from gridoxide.language.trace import Values, call_mapped, column, function_of

_MOST_ITERATIONS = 40
_SETTLED = 1e-12
_ABSURD_STEP = 1e6
_RUNAWAY_GUESS = 1e3
_WIDE_OPEN = 1e30
# Less than this beyond a limit is round-off: widened all the same, but not worth a report.
_REPORTED_EXCESS = 1e-7


@dataclass(frozen=True)
class Widening:
    member: int
    limit: str
    bound: float
    value: float


@dataclass(frozen=True)
class Start:
    states: Values  # a row for each member
    settings: Values
    residuals: Values  # what is left of each unknown's equation, and then of the conditions
    widenings: list[Widening]


class Starter:
    def __init__(self, batch: Batch):
        self._batch = batch
        equations, trace = batch.equations, batch.trace
        self._states = len(equations.unknowns)
        names = [*equations.unknowns, *trace.settings]
        guesses, conditions, limits = equations.resolve(
            [trace.guesses.get(name, 0.0) for name in names],
            trace.conditions,
            [part for limit in trace.limits for part in (limit.value, limit.low, limit.high)],
        )
        chosen = casadi.vertcat(equations.x[: self._states], equations.settings)
        self._free = [k for k, name in enumerate(names) if k < self._states or name in trace.solved]
        rates = equations.rates[: self._states].nonzeros()
        resting = [limit for limit in equations.latching if limit.name in trace.resting]
        self._resting = [(names.index(each.name), names.index(each.side)) for each in resting]
        given = trace.resting | trace.moving
        gaps, sides, pulls = equations.resolve(
            [trace.states[name].symbol - value for name, value in given.items()],
            [_side_pressed(limit) for limit in resting],
            [limit.pull for limit in resting],
        )
        for name, gap in zip(given, gaps.nonzeros(), strict=True):
            rates[names.index(name)] = gap
        residuals = column([*rates, conditions])
        slopes = casadi.densify(casadi.jacobian(residuals, chosen[self._free]).T)
        inputs = [chosen, equations.x[self._states :], equations.parameters, equations.scalars]

        def mapped(name: str, *outputs: Expr) -> Expr:
            return function_of(name, inputs, list(outputs)).map(len(batch.members))

        self._guess, self._limits = mapped("guess", guesses), mapped("limits", limits)
        self._linearise = mapped("linearise", residuals, slopes)
        self._presses = mapped("presses", sides, pulls) if resting else None

    def solve(self, voltages: Values) -> Start:
        """The start at these terminal voltages. Limits that it lies beyond are widened to it."""
        count = len(voltages)
        scalars = np.tile([1.0, 0.0], (count, 1))
        self._set_widths(np.full((count, len(self._batch.trace.limits), 2), _WIDE_OPEN))
        given = voltages, self._batch.parameter_table(), scalars
        chosen = np.zeros((count, self._guess.nnz_in(0) // count))
        # A guess may use another guess, so repeat until they have all come through.
        for _ in range(chosen.shape[1] + 1):
            chosen, before = np.nan_to_num(call_mapped(self._guess, chosen, *given)[0]), chosen
            if np.array_equal(chosen, before):
                break
        # Guesses that chase each other round a high-gain loop are worse than none.
        chosen[(chosen != before) & (np.abs(chosen) > _RUNAWAY_GUESS)] = 0.0
        residuals = self._newton(chosen, given)

        # A limit that is not yet widened clips what those after it see, so repeat until none is.
        excess = np.zeros((count, len(self._batch.trace.limits), 2))
        self._set_widths(excess)
        for _ in range(excess.shape[1] + 1):
            table = self._batch.parameter_table()
            (limits,) = call_mapped(self._limits, chosen, voltages, table, scalars)
            value, low, high = limits.reshape(count, -1, 3).transpose(2, 0, 1)
            low, high, before = low + excess[..., 0], high - excess[..., 1], excess
            excess = np.maximum(np.stack([low - value, value - high], axis=-1), 0.0)
            self._set_widths(excess)
            if np.allclose(excess, before, rtol=0, atol=_SETTLED):
                break
        names = [limit.name for limit in self._batch.trace.limits]
        widenings = [
            Widening(member, names[k], (low, high)[side][member, k], value[member, k])
            for member, k, side in np.argwhere(excess > _REPORTED_EXCESS)
        ]
        if self._presses:
            sides, pulls = call_mapped(
                self._presses, chosen, voltages, self._batch.parameter_table(), scalars
            )
            rows, settings = np.array(self._resting).T
            chosen[:, settings], residuals[:, rows] = sides, np.where(sides, 0.0, pulls)
        return Start(chosen[:, : self._states], chosen[:, self._states :], residuals, widenings)

    def _newton(self, chosen: Values, given: tuple[Values, ...]) -> Values:
        for _ in range(_MOST_ITERATIONS):
            residuals, slopes = call_mapped(self._linearise, chosen, *given)
            if not self._free:
                break
            steps = _least_steps(slopes.reshape(*residuals.shape, -1), residuals)
            chosen[:, self._free] -= steps
            if np.abs(steps).max() < _SETTLED * (1 + np.abs(chosen).max()):
                break
        return residuals

    def _set_widths(self, widths: Values) -> None:
        trace = self._batch.trace
        for number, limit in enumerate(trace.limits):
            trace.values.update(zip(limit.widths, widths[:, number].T, strict=True))


def _side_pressed(limit: Limit) -> Expr:
    """-1 or 1 for a state that its rate holds against a bound."""
    pull: Expr = limit.pull
    is_low = both(pull < 0, limit.value <= limit.low + _SETTLED)
    return both(pull > 0, limit.value >= limit.high - _SETTLED) - is_low


def _least_steps(slopes: Values, residuals: Values) -> Values:
    """Newton steps; the shortest where the equations leave a choice, as an idle integrator does."""
    usable = np.isfinite(slopes.sum(axis=(1, 2)) + residuals.sum(axis=1))
    slopes = np.where(usable[:, None, None], slopes, np.eye(*slopes.shape[1:]))
    right = np.where(usable[:, None], residuals, 0.0)[:, :, None]
    try:
        steps = np.linalg.solve(slopes, right)
        singular = np.flatnonzero(~(np.abs(steps).max(axis=(1, 2)) < _ABSURD_STEP))
    except np.linalg.LinAlgError:
        steps, singular = np.zeros((len(slopes), slopes.shape[2], 1)), np.arange(len(slopes))
    steps[singular] = np.linalg.pinv(slopes[singular], rtol=1e-13) @ right[singular]
    return np.asarray(steps[:, :, 0], np.float64)
