"""`optimise`: sequential quadratic programming on the derivatives of whole runs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from gridoxide.analysis.arguments import checked_count
from gridoxide.analysis.optimal.goals import Cost, Limit, Limits
from gridoxide.analysis.optimal.unknowns import Range, Unknowns, profile_text
from gridoxide.analysis.sensitivity.result import Sensitivities
from gridoxide.devices.warnings import log
from gridoxide.errors import InputError, SimulationError, unwarned
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values
from gridoxide.overwriting import refuse_overwriting
from gridoxide.simulation import Result, Simulation
from gridoxide.simulation.results.recording import StrPath
from gridoxide.study import Study, StudySource, load_study
from gridoxide.writing import scratch_folder, whole_file

# The search aims this far inside each limit, as a share of how far the unknowns can move its
# output. So the limit itself holds, despite the search's tolerance and the solver's.
_MARGIN, _TOLERANCE = 1e-4, 1e-6
_FAILED = 1e3  # times the scale of the cost, for a run that stops


@dataclass(frozen=True, eq=False)
class Optimum:
    status: str  # "converged", "not_converged", "infeasible" or "interrupted"
    message: str
    cost: float
    first_cost: float
    parameters: dict[str, float]
    times: Values  # of the profiles, from 0
    profiles: dict[str, Values]
    result: Result
    runs: int
    warnings: list[str]
    _sources: list[Path]

    def write_profiles(self, path: StrPath) -> None:
        """As a CSV file for a study's [[profile]]."""
        if not self.profiles:
            raise InputError("no profile was chosen. Put `parameters` under [parameters].")
        refuse_overwriting({"the profiles": Path(path)}, self._sources)
        with whole_file(Path(path)) as file:
            file.write(profile_text(self.times, self.profiles).encode())


class _Trial(NamedTuple):
    values: Values
    run: Sensitivities
    cost: float
    gradient: Values
    rooms: Values
    slopes: Values
    places: list[tuple[Limit, float]]


def optimise(
    study: StudySource | Study,
    cost: Callable[[Any], Expr],
    *,
    parameters: Mapping[str, Range] | None = None,
    profiles: Mapping[str, Range] | None = None,
    times: Sequence[float] = (),
    limits: Mapping[str, Any] | None = None,
    most_runs: int = 200,
) -> Optimum:
    """Choose fields and input profiles, each within its bounds, to minimise the integral of
    `cost` over the run while the outputs keep their `limits`."""
    loaded = load_study(study)
    for name, given in {"parameters": parameters, "profiles": profiles, "limits": limits}.items():
        if not isinstance(given or {}, Mapping):
            raise InputError(f'{name} is a dictionary, such as {{"NAME": (0.0, 1.0)}}.')
    with unwarned(), scratch_folder() as scratch:
        unknowns = Unknowns(loaded, parameters or {}, profiles or {}, times)
        signals = Simulation(loaded)._system.signals
        goals = (
            Cost(cost, signals, unknowns.inputs),
            Limits(limits or {}, signals, loaded.solver.end),
        )
        search = _Search(unknowns, *goals, scratch, checked_count(most_runs, "most_runs"))
        status, message = search.go()
    best = search.best
    warnings = list(dict.fromkeys([*unknowns.warnings, *best.run.warnings]))
    for each in [*warnings, *[message] * (status != "converged")]:
        log.warning("%s", each)
    return Optimum(
        status,
        message,
        best.cost,
        search.first.cost,
        unknowns.parameters_in(best.values),
        np.r_[0.0, unknowns.times],
        unknowns.profiles_in(best.values),
        best.run.result,
        search.runs,
        warnings,
        loaded.sources,
    )


class _OutOfRuns(Exception):
    pass


class _Inside(Exception):
    """A run has kept the limits."""


class _Search:
    """Each unknown runs from 0 to 1 between its bounds, and each goal is scaled by its slope."""

    def __init__(self, unknowns: Unknowns, cost: Cost, limits: Limits, scratch: Path, most: int):
        self._unknowns, self._cost, self._limits, self._scratch = unknowns, cost, limits, scratch
        self._spans, self._most, self.runs = unknowns.high - unknowns.low, most, 0
        self._outputs = list(dict.fromkeys([*cost.outputs, *limits.outputs])) or ["system.freq"]
        self.first = self.best = first = self._run(unknowns.start)
        self._at = (unknowns.start - unknowns.low) / self._spans
        self._last: _Trial | None = first
        self._cost_scale = float(np.linalg.norm(first.gradient)) or abs(first.cost) or 1.0
        reaches, owners = np.linalg.norm(first.slopes, axis=1), [each[0] for each in first.places]
        scales = {limit: reaches[[o == limit for o in owners]].max() for limit in limits.all}
        self._room_scales = np.array([scales[each] or abs(each.bound) or 1.0 for each in owners])

    def go(self) -> tuple[str, str]:
        try:
            self._approach_limits()
            reason = "" if self._excess(self.best) else self._lower_cost()
        except _OutOfRuns:
            reason = f"all {self._most} runs are used. Raise most_runs"
        except KeyboardInterrupt:
            return "interrupted", f"Interrupted. {self._shortfall() or 'The best point is kept.'}"
        if shortfall := self._shortfall():
            cure = "raise most_runs" if self.runs >= self._most else "start elsewhere"
            return "infeasible", f"{shortfall} Widen the bounds or the limits, or {cure}."
        if reason:
            return "not_converged", f"The limits hold, but a lower cost may exist: {reason}."
        return "converged", f"Converged in {self.runs} runs."

    def _approach_limits(self) -> None:
        """Lower the worst excess, which is one more unknown, until a run keeps the limits.

        SLSQP alone would stay at its start where the linearised limits cannot all be kept.
        """

        def rooms(point: Values) -> Values:
            found = self._rooms(point[:-1]) + point[-1]
            if not self._excess(self.best):
                raise _Inside
            return np.asarray(found if self._last else found - _FAILED)

        def slopes(point: Values) -> Values:
            return np.pad(self._slopes(point[:-1]), ((0, 0), (0, 1)), constant_values=1.0)

        if not self._excess(self.best):
            return
        start = np.r_[self._at, self._excess(self.best) + _MARGIN]
        with suppress(_Inside):
            minimize(
                lambda point: (point[-1], np.eye(len(point))[-1]),
                start,
                jac=True,
                method="SLSQP",
                bounds=[*[(0.0, 1.0)] * len(self._at), (None, None)],
                constraints={"type": "ineq", "fun": rooms, "jac": slopes},
                options={"maxiter": self._most, "ftol": _TOLERANCE},
            )

    def _lower_cost(self) -> str:
        """Returns why the search has not converged, if it has not."""
        limits = {"type": "ineq", "fun": self._rooms, "jac": self._slopes}
        found = minimize(
            self._scaled_cost,
            self._at,
            jac=self._gradient,
            method="SLSQP",
            bounds=[(0.0, 1.0)] * len(self._at),
            constraints=[limits] if self._limits.all else [],
            options={"maxiter": self._most, "ftol": _TOLERANCE},
        )
        return "" if found.success else f"SciPy's search has stopped ({found.message})"

    def _shortfall(self) -> str:
        if not self._excess(self.best):
            return ""
        worst = int(np.argmin(self.best.rooms / self._room_scales))
        limit, time = self.best.places[worst]
        value = limit.bound - limit.sign * self.best.rooms[worst]
        return (
            f"No run has kept the limits. In the nearest that was found, {limit.output} reaches "
            f"{value:.6g} at {time:.6g} s, against its limit of {limit.bound:g}."
        )

    def _excess(self, trial: _Trial) -> float:
        return float(-(trial.rooms / self._room_scales).min(initial=0.0))

    def _run(self, values: Values) -> _Trial:
        self.runs += 1
        log.info("Optimising: run %d", self.runs)
        run = self._unknowns.derivation(values, self._outputs, self._scratch).run()
        cost, gradient = self._cost.of(run, self._unknowns.courses(values, run.t))
        rooms, slopes, places = self._limits.room(run)
        return _Trial(
            values, run, cost, gradient * self._spans, rooms, slopes * self._spans, places
        )

    def _trial(self, at: Values) -> _Trial | None:
        """None if the run fails, or a model refuses the values."""
        if not np.array_equal(at, self._at):
            if self.runs >= self._most:
                raise _OutOfRuns
            self._at, self._last, unknowns = at.copy(), None, self._unknowns
            try:
                values = np.clip(unknowns.low + at * self._spans, unknowns.low, unknowns.high)
                self._last = self._run(values)
            except (SimulationError, InputError):
                return None
            self.best = min(self.best, self._last, key=lambda each: (self._excess(each), each.cost))
        return self._last

    def _scaled_cost(self, at: Values) -> float:
        trial = self._trial(at)
        return (trial.cost - self.first.cost) / self._cost_scale if trial else _FAILED

    def _gradient(self, at: Values) -> Values:
        return (self._trial(at) or self.best).gradient / self._cost_scale

    def _rooms(self, at: Values) -> Values:
        trial = self._trial(at) or self.best
        # A row that nothing can move, as at the start, may rest on its limit.
        return np.asarray(trial.rooms / self._room_scales - _MARGIN * trial.slopes.any(axis=1))

    def _slopes(self, at: Values) -> Values:
        return np.asarray((self._trial(at) or self.best).slopes / self._room_scales[:, None])
