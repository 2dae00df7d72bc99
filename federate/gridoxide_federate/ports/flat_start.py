"""Starts the grid in a steady state, at the powers that its ports' partners settle on."""

from collections.abc import Callable
from functools import partial
from itertools import count

from gridoxide_federate.outputs.publications import Outputs
from gridoxide_federate.ports.group import Ports, all_answered
from gridoxide_federate.ports.iteration import Iteration
from gridoxide_federate.shared.context import Context
from gridoxide_federate.timing.clock import MOST_GRANTS
from gridoxide_federate.timing.timetable import SAME_INSTANT, nanoseconds

Restart = Callable[[Callable[[], None]], None]
"""Makes a call that starts the grid afresh, and begins the results anew after it."""


class FlatStart:
    def __init__(
        self,
        context: Context,
        ports: Ports,
        outputs: Outputs,
        iteration: Iteration,
        restart: Restart,
    ):
        self._context, self._simulation = context, context.simulation
        self._ports, self._outputs, self._iteration = ports, outputs, iteration
        self._restart = restart
        self._last_instant = nanoseconds(context.tables["settle"]) + SAME_INSTANT
        self._heard: set[str] = set()
        self._rounds, self._rounds_at = 0, 0.0
        self.is_open = bool(ports.all)  # until `settle`: answers may still restart the grid
        # What partners have done to the grid meanwhile, to do again after a new start.
        self.changes: list[Callable[[], object]] = []
        self.is_disturbed = False  # one of those has changed something
        self.on_restart: Callable[[], None] = lambda: None

    def enter_execution(self, listen: Callable[[], bool]) -> None:
        """Publishes the starting values, iterates on them if the study asks, and enters execution.

        Partners would otherwise read -1e49 at time 0. `listen` reads whatever has arrived, and
        returns True if anything has.
        """
        helics, wait_for = self._context.helics, self._context.supervisor.wait_for
        self._publish()
        ports, iteration, rounds = self._ports.all, self._iteration, 0
        when = self._context.tables["iteration"]["when"]
        if when == "never" or not (iteration.uses_helics and ports):
            wait_for(helics.enter_executing)
            return
        grants = count()
        while not wait_for(helics.enter_executing_or_iterate):
            # HELICS grants an iteration as soon as one partner has answered.
            while listen() and not all_answered(ports) and next(grants) < MOST_GRANTS:
                wait_for(helics.iterate_initialisation)
            agreed = self._start_at_answers()
            rounds += not agreed
            if rounds == iteration.max_rounds or next(grants) > MOST_GRANTS:
                if not agreed:
                    iteration.give_up(ports)
                wait_for(helics.enter_executing)
                return
            if not agreed:
                self._publish()

    def reach(self, instant: int) -> None:
        if self.is_open and instant > self._last_instant:
            self.is_open = False
            self.changes.clear()

    def follow_answers(self) -> bool:
        """Starts afresh at the fresh answers, if they tell of an undisturbed grid. True if that
        has moved a voltage, which the partners should then be told."""
        answered = {port.name for port in self._ports.all if port.answered}
        is_disturbed = self.is_disturbed or self._simulation.summary()["events_applied"]
        if not answered or (is_disturbed and answered <= self._heard):
            return False
        now = self._simulation.time
        self._rounds, self._rounds_at = self._rounds + 1 if now == self._rounds_at else 1, now
        agreed = self._start_at_answers()
        for change in self.changes:
            change()
        if not agreed and self._rounds == self._iteration.max_rounds:
            self._iteration.give_up(self._ports.all, may_stop=False)
        return not agreed and self._rounds < self._iteration.max_rounds

    def _start_at_answers(self) -> bool:
        """Restarts at the answers. True if the voltages are still those that were published."""
        ports, iteration = self._ports.all, self._iteration
        answers = [list(port.demand.values()) for port in ports]
        relaxed = [
            iteration.relaxed(port) if port.name in self._heard else answer
            for port, answer in zip(ports, answers, strict=True)
        ]
        for port in ports:
            if port.answered:
                self._heard.add(port.name)
            port.forget_fresh_answers()
        self._start_at(relaxed)
        # A power taken out of a bus's load moves no voltage, so the voltages can agree while the
        # relaxed power is still short of the answer.
        if relaxed != answers and iteration.agrees(ports):
            self._start_at(answers)
        return iteration.agrees(ports)

    def _start_at(self, powers: list[list[float]]) -> None:
        simulation = self._simulation
        values = {
            f"port_{port.name}.{axis}": power
            for port, pair in zip(self._ports.all, powers, strict=True)
            for axis, power in zip("pq", pair, strict=True)
            if port.has_heard(axis)  # the power flow may choose a unit's other powers
        }
        self._restart(partial(simulation.initialise, simulation.time, values))
        self.on_restart()
        simulation.advance_towards(simulation.time)
        for port in self._ports.all:
            port.follow_new_start()

    def _publish(self) -> None:
        if self._ports.all:
            # Feeders must settle on the grid as it is before any event at time 0.
            self._simulation.advance_towards(0.0)
        self._outputs.publish(everything=True)
        for port in self._ports.all:
            port.publish()
