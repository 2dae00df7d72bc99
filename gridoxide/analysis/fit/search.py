"""Least squares within bounds, with each signal weighed by its own noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from gridoxide.analysis.fit.curves import Curve, curves_of
from gridoxide.analysis.fit.records import Record, open_record, recordings_of
from gridoxide.analysis.fit.unknowns import find_unknowns
from gridoxide.analysis.sensitivity.doubts import NO_EFFECT
from gridoxide.analysis.sensitivity.parameters import with_fields
from gridoxide.analysis.sensitivity.result import Sensitivities
from gridoxide.analysis.sensitivity.trajectory import Derivation
from gridoxide.devices.warnings import Warnings
from gridoxide.errors import GridoxideError, InputError, SimulationError, unwarned
from gridoxide.language.trace import Values
from gridoxide.study import Study

# A faint pull to the start keeps a parameter with no effect from wandering. Moving by this many
# times its size costs as much as one sample that is off by its noise.
_LEASH = 2.0
_SHORTEST = 1e-6  # of steps, as a share of the parameters' sizes
_SAME_NOISE = 0.1  # as a share
# A step must gain this much in squared standard errors, or the data could not tell it from none.
_LEAST_GAIN = 0.01


class NotConverged(SimulationError):
    """The search has used up its trials, or can take no step."""


@dataclass(frozen=True)
class Trial:
    values: Values  # of the parameters
    curves: list[Curve]
    warnings: list[str]


class Fit:
    """`best` is the best trial so far, however `run` ends."""

    def __init__(self, study: Study):
        if not study.fit:
            raise InputError(
                f"{study.origin} has no [fit] table.\nUnder [fit.parameters], give each parameter "
                'its bounds, as in "gen_1_1.sexs.k" = [10.0, 400.0].'
            )
        study.require_whole()
        self.table, self.warnings, self.trials = study.fit, Warnings(), 1
        with unwarned():
            heard: list[str] = []
            opened = [open_record(study, each, heard.append) for each in recordings_of(study)]
        self._tell(heard)
        self.records = [record for record, _ in opened]
        runs: list[Sensitivities] = []

        def with_slopes(patterns: list[str]) -> set[str]:
            runs.extend(_run(record, {}, patterns) for record in self.records)
            return set.intersection(*(set(run.parameters) for run in runs))

        self.unknowns = find_unknowns(opened[0][1].case, with_slopes, self.warnings.warn)
        self.first = self.best = self._latest = self._trial_of(self.unknowns.start, runs)
        self._tell(self.first.warnings)
        self._failure = ""  # of the latest trial
        self._weigh()

    def run(self, progress: Callable[[], None] = lambda: None) -> None:
        """A signal's noise is what the fit leaves of it, so the two are found in turn."""
        try:
            while True:
                noise = self.noise
                self._search(progress)
                self._weigh()
                if np.allclose(self.noise, noise, rtol=_SAME_NOISE, atol=0):
                    break
        finally:
            self._tell(self.best.warnings)
        if self._failure:
            raise self._stuck()

    def _stuck(self) -> NotConverged:
        return NotConverged(
            "the fit has not converged, since the run fails just beyond its best point: "
            f"{self._failure}\nNarrow the bounds, so that they leave such values out.",
            "not_converged",
        )

    def _search(self, progress: Callable[[], None]) -> None:
        start, low, high = self.best.values, self.unknowns.low, self.unknowns.high
        scale = self.unknowns.scale
        # SciPy's first step is as long as its starting point, so that is 1 for every parameter.
        least_squares(
            lambda at: self._try(np.clip(start + (at - 1) * scale, low, high), progress),
            np.ones(len(start)),
            lambda _: self._slopes(self._latest) * scale,
            bounds=(1 + (low - start) / scale, 1 + (high - start) / scale),
            ftol=_LEAST_GAIN / sum(map(np.sum, self.used)),
            xtol=_SHORTEST,
            max_nfev=self.table.max_trials + 1,
        )

    def _weigh(self) -> None:
        """Which samples count, and how much, stays fixed through one search."""
        self.used = [curve.is_clear for curve in self.best.curves]
        for curve in self.best.curves:
            if not curve.is_clear.any():
                raise InputError(
                    f"{curve.record.source}: every sample of {curve.channel.name} lies at a "
                    "switching.\nLeave it out of the signals."
                )
        self.noise = np.array(
            [max(each.misfit(each.is_clear), each.channel.noise) for each in self.best.curves]
        )

    def _try(self, values: Values, progress: Callable[[], None]) -> Values:
        if np.array_equal(values, self.best.values):
            self._latest = self.best
            return self._errors(self.best)
        if self.trials >= self.table.max_trials:
            raise NotConverged(
                f"the fit has not converged in {self.trials} trials.\nStart again from its best "
                "point, adjust fewer parameters, or raise [fit] max_trials.",
                "not_converged",
            )
        self.trials += 1
        named = self.unknowns.named(values)
        try:
            runs = [_run(record, named, list(named)) for record in self.records]
        except GridoxideError as error:
            # The values break a model's rule, or the grid collapses. SciPy takes a shorter step.
            self._failure = str(error).partition("\n")[0]
            if np.allclose(values, self.best.values, rtol=0, atol=_SHORTEST * self.unknowns.scale):
                raise self._stuck() from None
            return np.full(len(self._errors(self.best)), np.inf)
        self._latest, self._failure = self._trial_of(values.copy(), runs), ""
        errors = self._errors(self._latest)
        if np.linalg.norm(errors) < np.linalg.norm(self._errors(self.best)):
            self.best = self._latest
        progress()
        return errors

    def _trial_of(self, values: Values, runs: list[Sensitivities]) -> Trial:
        pairs, names = zip(self.records, runs, strict=True), self.unknowns.names
        curves = [curve for record, run in pairs for curve in curves_of(record, run, names)]
        # What one recording does not show, another may. The estimates say what none does.
        said = [text for run in runs for text in run.warnings if not text.startswith(NO_EFFECT)]
        return Trial(values, curves, said)

    def _errors(self, trial: Trial) -> Values:
        each = zip(trial.curves, self.used, self.noise, strict=True)
        leash = (trial.values - self.unknowns.start) / (_LEASH * self.unknowns.scale)
        return np.concatenate([*(curve.errors(used) / noise for curve, used, noise in each), leash])

    def _slopes(self, trial: Trial) -> Values:
        each = zip(trial.curves, self.used, self.noise, strict=True)
        leash = np.diag(1 / (_LEASH * self.unknowns.scale))
        return np.vstack(
            [*(curve.error_slopes(used) / noise for curve, used, noise in each), leash]
        )

    def _tell(self, warnings: list[str]) -> None:
        for text in warnings:
            self.warnings.warn(text)


def _run(record: Record, values: dict[str, float], parameters: list[str]) -> Sensitivities:
    # Every trial would repeat the study's warnings, and add some of values that are not kept.
    with unwarned():
        outputs = [channel.name for channel in record.channels]
        inputs = [
            name for name in record.doubts if name not in {each.name for each in record.jumps}
        ]
        study = with_fields(record.study, values)
        return Derivation(study, [*parameters, *inputs], outputs, record.jumps).run()
