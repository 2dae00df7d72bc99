"""Repeats one exchange until the grid and its ports' partners agree."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from gridoxide import SimulationError
from gridoxide_federate.inputs.feeds import Feed
from gridoxide_federate.outputs.publications import Outputs
from gridoxide_federate.ports.group import Ports, all_answered
from gridoxide_federate.ports.port import Port
from gridoxide_federate.shared.context import Context
from gridoxide_federate.timing.timetable import PER_SECOND, SAME_INSTANT, nanoseconds

_MOST_ABSENCES = 5  # instants for which a sender has a new power, yet answers no further round


class _Absences:
    """Warns of a partner that misses the rounds, whose silence would pass for agreement."""

    def __init__(self, context: Context):
        self._context = context
        self._ever_answered: set[Feed] = set()
        self._counts: Counter[Feed] = Counter()
        self._last_powers: dict[Feed, list[float]] = {}
        self._were_ahead: set[str] = set()

    def note_early_grants(self, port: Port) -> None:
        """HELICS may let one partner pass the instant at which another then sends."""
        context, supervisor = self._context, self._context.supervisor
        if not context.clock.was_ever_cut_short:
            return
        silent = (port.senders & self._ever_answered) - port.answered
        for name in sorted({feed.sender for feed in silent} - self._were_ahead):
            ask = partial(context.partners.time_of, name)
            its_time = supervisor.wait_for(supervisor.briefly, ask) or 0
            has_left = its_time >= nanoseconds(context.simulation.end)
            if its_time > context.clock.granted + SAME_INSTANT and not has_left:
                self._were_ahead.add(name)
                context.warn(
                    f"At t = {context.simulation.time:.9g} s, HELICS had already granted '{name}' "
                    f"{its_time / PER_SECOND:.9g} s, so port_{port.name} missed its answer. That "
                    "may recur, and runs will differ: start the broker with --globaltime, and set "
                    "partners_iterate = false under [helics.iteration]."
                )

    def note(self, port: Port) -> None:
        """Counts the senders that have not answered. Call it in an instant's second round."""
        self._ever_answered |= port.answered
        for feed in sorted(port.senders - self._ever_answered, key=lambda each: each.key):
            powers = port.powers_of(feed)
            before, self._last_powers[feed] = self._last_powers.get(feed, powers), powers
            if powers == before or feed.sender not in self._context.partners.loop:
                continue
            self._counts[feed] += 1
            if self._counts[feed] == _MOST_ABSENCES:
                self._context.warn(
                    f"'{feed.key}' keeps changing port_{port.name}, but answers none of the "
                    "iteration's rounds. If its power depends on the voltage, that coupling is "
                    "only loose: make the partner answer every voltage, with no period, or "
                    "set lagging = true on the port."
                )


class Iteration:
    def __init__(self, context: Context, ports: Ports, outputs: Outputs):
        self._context, self._ports, self._outputs = context, ports, outputs
        self._settings = settings = context.tables["iteration"]
        self.max_rounds: int = settings["max_rounds"]
        self.counts = {"instants": 0, "rounds": 0, "most_rounds": 0, "unconverged": 0}
        self._absences = _Absences(context)

    @property
    def uses_helics(self) -> bool:
        """Whether rounds are HELICS's own iterations. Between two grids those would be a race."""
        return self._settings["partners_iterate"] and not self._context.partners.loop_has_grid

    def agree(self, ports: list[Port], until: float, advance: Callable[[float], bool]) -> bool:
        """Repeats a trial until the voltages converge, and commits it.

        The grid must be at the trial's end, with a checkpoint at its start. Each round goes back,
        and advances with the powers ramping to the answers at `until`. A silent partner keeps its
        last answer. Returns what the last `advance` returned.
        """
        simulation, rounds, agreed = self._context.simulation, 0, False
        while not agreed and rounds < self.max_rounds:
            rounds += 1
            self._ask(ports)
            for port in ports:
                if rounds == 1:
                    self._absences.note_early_grants(port)
                elif rounds == 2:
                    self._absences.note(port)
            powers = [self.relaxed(port) for port in ports]
            simulation.rollback()
            for port, (p, q) in zip(ports, powers, strict=True):
                simulation.set_port(port.name, p, q, abs(port.published), until)
            stopped = advance(until)
            agreed = self.agrees(ports)
        self.counts["instants"] += 1
        self.counts["rounds"] += rounds
        self.counts["most_rounds"] = max(self.counts["most_rounds"], rounds)
        if not agreed:
            self.give_up(ports)
        simulation.commit()
        if self.uses_helics and self._has_bystanders(ports):
            # Catch up with them: they may be nanoseconds ahead, and would miss what is sent now.
            self._context.clock.wait_for_answers()
        return stopped

    def publish_voltages(self, ports: list[Port]) -> None:
        for port in ports:
            port.publish()
        if any(port.voltage_in_outputs for port in ports):
            self._outputs.publish(everything=True)

    def relaxed(self, port: Port) -> list[float]:
        share = self._settings["relaxation"]
        if share == 1:
            return list(port.demand.values())
        pairs = zip(port.drawn(), port.demand.values(), strict=True)
        return [drawn + share * (answer - drawn) for drawn, answer in pairs]

    def agrees(self, ports: list[Port]) -> bool:
        return bool(max(map(self._gap, ports)) <= self._settings["tolerance"])

    def give_up(self, ports: list[Port], may_stop: bool = True) -> None:
        worst, now = max(ports, key=self._gap), self._context.simulation.time
        self.counts["unconverged"] += 1
        message = (
            f"t = {now:.9g} s the ports do not converge in {self.max_rounds} rounds: the voltage "
            f"of port_{worst.name} still moves by {self._gap(worst):.2g} pu."
        )
        if may_stop and self._settings["unconverged"] == "stop":
            cure = "Lower relaxation or raise max_rounds in [helics.iteration], or change its hold."
            raise SimulationError(f"at {message}\n{cure}", "not_converged", now, worst.name)
        self._context.warn(f"At {message} The last round is kept.", subject="iteration")

    def _ask(self, ports: list[Port]) -> None:
        clock = self._context.clock
        for port in ports:
            port.forget_fresh_answers()
        self.publish_voltages(ports)
        if not self.uses_helics:
            clock.wait_for_answers()
            self._ports.listen(only_iterating=True)
            return
        for _ in clock.iterations():
            self._ports.listen(only_iterating=True)
            if all_answered(ports):
                return

    def _has_bystanders(self, ports: list[Port]) -> bool:
        """Whether the rounds can wake, or let pass, a federate that takes no part in them."""
        taking_part = {feed.sender for port in ports for feed in port.senders}
        others = not taking_part.issuperset(self._context.partners.loop)
        return others or any(port.voltage_in_outputs for port in ports)

    def _gap(self, port: Port) -> float:
        """How far the voltage is from the one published, in pu. It is divided by the relaxation,
        so that a small relaxation cannot pass for agreement."""
        return float(abs(port.voltage() - port.published) / self._settings["relaxation"])
