"""`sensitivities`: a run that carries the derivatives of its outputs along."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gridoxide.analysis.point import Point
from gridoxide.analysis.sensitivity.parameters import (
    Choice,
    Chosen,
    EventTime,
    Input,
    as_patterns,
)
from gridoxide.analysis.sensitivity.result import Sensitivities
from gridoxide.analysis.sensitivity.start import Seeds, start_seeds
from gridoxide.analysis.sensitivity.tangents import Tangents
from gridoxide.engine.tangent.timing import SAME_SHIFT
from gridoxide.errors import InputError, SimulationError, listing
from gridoxide.language.trace import Values
from gridoxide.simulation import Result, Simulation
from gridoxide.simulation.results.run import MOST_VALUES_IN_MEMORY
from gridoxide.study import Study, StudySource, load_study

Progress = Callable[[float], None]
NO_EFFECT = "No output depends on these in this run"

_TOGETHER = 1e-7  # s


def sensitivities(
    study: StudySource | Study,
    parameters: Sequence[str] | str,
    outputs: Sequence[str] | str | None = None,
    progress: Progress | None = None,
) -> Sensitivities:
    """The derivatives of outputs along a study's run. The outputs default to its interface's."""
    return Derivation(study, as_patterns(parameters, "parameters"), outputs).run(progress)


class Derivation:
    """A simulation at its start, with a column for each parameter, and `more` for the caller."""

    def __init__(
        self,
        study: StudySource | Study,
        patterns: list[str],
        outputs: Sequence[str] | str | None,
        more: Sequence[Chosen] = (),
    ):
        loaded = study if isinstance(study, Study) else load_study(study)
        if not (patterns or more):
            raise InputError('name a parameter, such as "gen_1_1.sexs.k" or "event_2.t".')
        fields = (each.partition(".")[2].lower() for each in patterns if each.count(".") == 2)
        self.simulation = Simulation(_suited(loaded, outputs).varying(fields), stops_at_end=True)
        system = self.simulation._system
        choice = Choice(system, patterns)
        if loaded.solver.method == "rodas5p":
            system.warnings.warn(
                "Derivatives are those of a fixed step, so this run takes the trapezoidal rule at "
                f"{loaded.solver.step:g} s in place of rodas5p."
            )
        seeds = start_seeds(self.simulation, choice)
        system.warnings.flush()
        self.parameters = [*choice.parameters, *more]
        if not self.parameters:
            raise InputError(f"nothing that {listing(patterns)} matches has a derivative.")
        self._require_room()
        self.tangents = Tangents(self.simulation, len(self.parameters))
        self._seed(seeds)

    def run(self, progress: Progress | None = None) -> Sensitivities:
        simulation, sizes = self.simulation, {each.name: each.size for each in self.parameters}
        rows, slopes = list[Values](), list[Values]()

        def keep(values: Values, changes: Values) -> None:
            rows.append(values.copy())
            slopes.append(changes.transpose(0, 2, 1) / list(sizes.values()))

        with self.tangents.recording(keep):
            simulation.advance_to(simulation.end, progress)
        changes, table = np.concatenate(slopes), np.concatenate(rows)
        derivatives = changes[:, :-1]
        self._judge(table[:, 0], derivatives, changes[:, -1] * list(sizes.values()))
        units = {signal.name: signal.unit for signal in simulation.outputs}
        source = str(simulation._system.study.origin)
        return Sensitivities(
            result=Result(list(units), table, simulation.summary(), units=units, source=source),
            derivatives=derivatives,
            shifts=changes[:, -1],
            values={each.name: each.value for each in self.parameters},
            units={each.name: each.unit for each in self.parameters},
            sizes=sizes,
            warnings=simulation.warnings,
        )

    def _require_room(self) -> None:
        study, outputs = self.simulation._system.study, len(self.simulation.outputs)
        values = study.solver.rows * outputs * len(self.parameters)
        values += len(self.parameters) * 6 * self.simulation._engine.system.size
        if not outputs:
            raise InputError('name an output, such as "bus_7.vm".')
        if values > MOST_VALUES_IN_MEMORY / 2:
            raise InputError(
                f"{study.origin}: the derivatives of {outputs} outputs to {len(self.parameters)} "
                f"parameters would take {16e-9 * values:.0f} GB of memory.\nName fewer, or set "
                "[solver] output_interval."
            )

    def _seed(self, seeds: dict[str, Seeds]) -> None:
        inputs = {}
        for number, each in enumerate(self.parameters):
            for name, (cells, slopes) in seeds.get(each.name, {}).items():
                self.tangents[name][number, cells] = slopes
            if isinstance(each, EventTime):
                self.tangents["events_time"][number, each.event] = each.size
            elif isinstance(each, Input):
                inputs[number] = each.index, each.size
        self.tangents.begin()
        if inputs and (limited := list(Point(self.simulation).on_their_limits())):
            self.simulation._system.warnings.warn(
                "Some variables start just at a limit, so an input's derivative holds for one "
                f"direction at best: {listing(limited)}."
            )
        self.tangents.raise_inputs(inputs)

    def _judge(self, times: Values, derivatives: Values, shifts: Values) -> None:
        system, follower = self.simulation._system, self.tangents.follower
        if not np.isfinite(derivatives).all():
            row, _, number = np.argwhere(~np.isfinite(derivatives))[0]
            raise SimulationError(
                f"the derivative with respect to {self.parameters[number].name} is not finite "
                f"from t = {times[row]:.9g} s: a model has a corner of infinite slope, or the grid "
                "is unstable.\nEnd the study before then.",
                "diverged",
                float(times[row]),
            )
        # A signal may also cross its bound just as an event comes.
        meets = (np.diff(times) < _TOGETHER)[:, None] & (
            np.abs(np.diff(shifts, axis=0)) > SAME_SHIFT
        )
        met_at = np.where(meets, times[:-1, None], math.inf).min(axis=0, initial=math.inf)
        tangled = np.minimum(follower.tangled_at, met_at)
        effects = np.count_nonzero(derivatives, axis=(0, 1))
        for each, time, acts in zip(self.parameters, tangled, effects, strict=True):
            if time < math.inf:
                text = (
                    f"Several things happen at {time:.9g} s. They are taken to keep their order, "
                    "although a change to these would part them"
                )
                system.warnings.about(each.name, text)
            if not acts:
                system.warnings.about(each.name, NO_EFFECT)
        system.warnings.flush()
        if follower.flipped_slot >= 0:
            name, time = system.setting_name(follower.flipped_slot), follower.flipped_at
            system.warnings.warn(
                f"{name} switches at {time:.9g} s. Such a latch is timed only to the step, so the "
                "derivatives leave out how its time moves."
            )


def _suited(study: Study, outputs: Sequence[str] | str | None) -> Study:
    study.require_whole()
    if study.blocks:
        raise InputError(
            f"{study.origin}: derivatives cannot see into {study.blocks[0].place}.\n"
            "Remove it, or write it as a model."
        )
    changes: dict[str, object] = {}
    if outputs is not None:
        chosen = {"outputs": as_patterns(outputs, "outputs")}
        changes["interface"] = study.interface.model_copy(update=chosen)
    if study.solver.method == "rodas5p":
        changes["solver"] = study.solver.model_copy(update={"method": "trapezoidal"})
    return study.model_copy(update=changes)
