"""Runs contingencies, one after another, on one simulation."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gridoxide.analysis.screening.faults import Faults, Span
from gridoxide.analysis.screening.operators import Operators
from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.engine import entries
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.engine.watch.tables import RUNNING
from gridoxide.errors import InputError, SimulationError
from gridoxide.simulation import Simulation
from gridoxide.study import Event, Study
from gridoxide.study.helics import HelicsTable
from gridoxide.study.schema import InterfaceTable
from gridoxide.study.screen import ScreenTable
from gridoxide.system.script.script import UnmatchedOutputs

# A run is looked at this often, so that one that has lost synchronism ends early.
_LOOKS, _LEAST_STEPS_BETWEEN_LOOKS = 10, 100
# A grid that lacks one of these has nothing to screen. An interrupted sweep's digest covers them.
_OUTPUTS = ["bus_*.vm", "gen_*.delta", "gen_*.omega", "gen_*.in_service", "branch_*.in_service"]


def base_study(study: Study) -> Study:
    """What all contingencies share: no events, and nothing of a host's."""
    interval = study.solver.step if study.solver.method == "rodas5p" else None
    shared = {
        "events": [],
        "contingencies": [],
        "screen": ScreenTable(**study.screen.model_dump(exclude={"each"})),
        "solver": study.solver.model_copy(update={"output_interval": interval}),
        "interface": InterfaceTable(outputs=_OUTPUTS),
        "helics": HelicsTable(),
    }
    return study.model_copy(update=shared)


class Runner:
    """`start` is the snapshot that every run begins from."""

    def __init__(self, base: Study):
        try:
            self.simulation = simulation = Simulation(base)
        except UnmatchedOutputs:
            raise InputError(
                f"{base.origin}: there is nothing to screen.\nThe grid needs a branch, and a "
                "running machine or grid-forming inverter."
            ) from None
        self.system, self.start = simulation._system, simulation.snapshot()
        self.spans: list[Span] = []  # of the faults that have gone in the last run
        steps = max(
            _LEAST_STEPS_BETWEEN_LOOKS, math.ceil(base.solver.end / base.solver.step / _LOOKS)
        )
        self._between_looks = steps * base.solver.step

    def run(
        self,
        name: str,
        events: Sequence[Event],
        poll: Callable[[], None],
        is_trial: bool = False,
        end: float | None = None,
    ) -> Outcome:
        """`poll` is called every few hundredths of a second, and may raise to end the run."""
        simulation, warnings = self.simulation, self.system.warnings.messages
        simulation.restore(self.start)
        warnings.clear()
        failure = []
        try:
            self._play(events, poll, end or simulation.end)
        except SimulationError as error:
            failure = [str(error).partition("\n")[0]]
        if is_trial:  # only its status is wanted, and a fit costs as much as a small run
            ring_down = self.system.engine.watch.ring_down
            ring_down.count = ring_down.kept_count = 0
        figures = simulation.summary()["stability"]
        del figures["slipped"]  # a run that is cut short cannot tell
        outcome = Outcome(name, **figures)
        if outcome.ahead:
            outcome.notes.append(f"{outcome.ahead} runs ahead of {outcome.behind}.")
        outcome.notes += [*(failure if outcome.status == "failed" else []), *warnings]
        return outcome

    def rehearse(self, events: Sequence[Event]) -> list[Span]:
        """How long the events alone would leave each fault on. Nothing is solved."""
        self.simulation.restore(self.start)
        faults = self._faults()
        for now in sorted({event.t for event in events}):
            for event in (event for event in events if event.t == now):
                self._act(event)
            entries.LIBRARY[entries.evaluate_start](self.system.memory.address)
            faults.look(now)
        self.system.engine.journal.notice_count = 0
        return faults.spans

    def _faults(self) -> Faults:
        grid = self.system.grid
        return Faults(self.system.engine, grid.buses.name, grid.branches.name)

    def _act(self, event: Event) -> bool:
        return self.simulation.act(event.model_dump(exclude={"t"}, exclude_none=True))

    def _play(self, events: Sequence[Event], poll: Callable[[], None], end: float) -> None:
        simulation, faults = self.simulation, self._faults()
        looks = np.arange(0, end, self._between_looks).tolist()
        events, self.spans = [event for event in events if event.t < end], faults.spans
        times, watch = sorted({*looks, *(e.t for e in events)}), self.system.engine.watch
        operators = Operators(simulation)
        for now, then in zip(times, [*times[1:], end], strict=True):
            poll()
            for event in (event for event in events if event.t == now):
                if not self._act(event):
                    self.system.warnings.warn(f"{event.type} of {event.target} changed nothing.")
            has_stopped = True
            while has_stopped and watch.ending == RUNNING:
                simulation.advance_to(now)
                faults.look(now, operators.take_acting() or "A relay")
                if not faults.present:
                    simulation.advance_to(then, lambda _: poll())
                    break
                # Any action of a relay or an operator may be the one that clears a fault.
                stop = operators.next_time
                stop = stop if stop < then - SAME_INSTANT else then
                has_stopped = simulation.advance_towards(stop, lambda _: poll()) or stop < then
                now = simulation.time
                faults.look(now, operators.take_acting() or "A relay")
            if watch.ending != RUNNING:
                return
