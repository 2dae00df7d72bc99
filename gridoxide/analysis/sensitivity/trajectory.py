"""`sensitivities`: a run that carries the derivatives of its outputs along."""

from collections.abc import Callable, Sequence

import numpy as np

from gridoxide.analysis.point import Point
from gridoxide.analysis.sensitivity.doubts import require_finite, warn_of_effects, warn_of_meetings
from gridoxide.analysis.sensitivity.parameters import (
    Choice,
    Chosen,
    EventTime,
    Input,
    Points,
    as_patterns,
)
from gridoxide.analysis.sensitivity.result import FRAME_RATE, Sensitivities
from gridoxide.analysis.sensitivity.start import Seeds, start_seeds
from gridoxide.analysis.sensitivity.tangents import Tangents
from gridoxide.errors import InputError, listing
from gridoxide.language.trace import Values
from gridoxide.simulation import Result, Simulation
from gridoxide.simulation.results.run import MOST_VALUES_IN_MEMORY
from gridoxide.study import Study, StudySource, load_study

Progress = Callable[[float], None]


def sensitivities(
    study: StudySource | Study,
    parameters: Sequence[str] | str,
    outputs: Sequence[str] | str | None = None,
    progress: Progress | None = None,
) -> Sensitivities:
    """The derivatives of outputs along a study's run. The outputs default to its interface's."""
    return Derivation(study, as_patterns(parameters, "parameters"), outputs).run(progress)


class Derivation:
    """A simulation at its start, with a column for each parameter, and for any `more`."""

    def __init__(
        self,
        study: StudySource | Study,
        patterns: list[str],
        outputs: Sequence[str] | str | None,
        more: Sequence[Chosen] = (),
    ):
        loaded = load_study(study)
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
        if (interval := loaded.solver.output_interval or 0) > 1 / FRAME_RATE:
            system.warnings.warn(
                f"[solver] output_interval keeps a row only every {interval:g} s, so a ranking "
                "and the spreads miss what lies between. Remove it for those."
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
        require_finite(self.parameters, table[:, 0], derivatives)
        warn_of_meetings(simulation, self.parameters, table[:, 0], changes[:, -1], self.tangents)
        latched = warn_of_effects(simulation, self.parameters, derivatives, self.tangents)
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
            latched=latched,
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
            elif isinstance(each, Points):
                self._seed_points(number, each)
        self.tangents.begin()
        if inputs and (limited := Point(self.simulation).on_their_limits()):
            self.simulation._system.warnings.warn(
                "Some variables start just at a limit, so an input's derivative holds for one "
                f"direction at best: {listing(limited)}."
            )
        self.tangents.raise_inputs(inputs)

    def _seed_points(self, number: int, points: Points) -> None:
        system = self.simulation._system
        table = system.engine.profiles
        for name, slope in points.slopes:
            own = slope * (table.input == system.signals.resolve(name, "input").index_)
            self.tangents["profiles_value"][number] += own * (table.time == points.time)
            self.tangents["profiles_end_value"][number] += own * (table.end == points.time)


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
