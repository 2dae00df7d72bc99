"""`Part`: advances one part of a split grid in step with the others.

Each part holds a Norton equivalent of the others. Its admittances change only at switching, and its
sources are exchanged. All parts hear the same offers, and so take the same turns.

An interval begins with one round of offers. If a part has jumped, all solve that instant again
until they agree. Each then steps with the others' sources moving towards a forecast. Iterating
parts repeat the interval until the forecast has come true; loose ones do so only just after a jump
or a bad forecast.
"""

import json
import math
from collections.abc import Callable, Sequence
from time import perf_counter, process_time
from typing import Any

import numpy as np

from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.errors import InputError, SimulationError
from gridoxide.native.cache import digest
from gridoxide.network.grid import Phasors, Reals
from gridoxide.simulation import Simulation
from gridoxide.simulation.access.values import checked_time
from gridoxide.split.running.damping import Damping
from gridoxide.split.running.edge import Edge
from gridoxide.split.running.frames import Frames
from gridoxide.split.running.guesses import Forecast, Mixer
from gridoxide.split.running.interface import Interface
from gridoxide.split.running.norton import Reduction
from gridoxide.split.running.offers import Network, Offer, Report, packed, unpacked
from gridoxide.split.running.swing import Swing

Gather = Callable[[bytes], Sequence[bytes]]
"""Sends a message to every other part, and returns all parts' messages in the order of `names`."""

_PROTOCOL = 2
_LOOSE_JUMP = 1e-3  # pu; loose parts leave a smaller one to the next exchange
_LOOSE_TOLERANCE = 1e-5  # pu, to which they agree after a larger one
_AFTER_A_JUMP = 2  # exchanges that they then iterate, to learn the new slopes and curvatures
_LARGE_MISS = 0.01  # pu
_SWING_INTERVAL = 0.02  # s
# Two parts time one crossing a little apart, and the first relay's action could reset the other.
_TOGETHER, _MOST_TOGETHER = 0.05, 1e-3  # of an exchange, and s


class Part:
    """`simulation` has a study with a [part] table, and is at its start."""

    def __init__(self, simulation: Simulation):
        system = simulation._system
        if not (system.study.part and system.case.split):
            raise InputError(f"{system.study.origin} is no part: `gridoxide split` writes those.")
        simulation._has_other_parts = True
        self.simulation, self._system, self._table = simulation, system, system.study.part
        self.name, self.names = self._table.name, tuple(system.case.split.parts)
        self.exchange = self._table.exchange
        shared = [each.shared_buses for each in system.case.split.parts.values()]
        self._nodes = [np.searchsorted(np.unique(np.concatenate(shared)), each) for each in shared]
        self._own = self.names.index(self.name)
        self._edge, self._reduce = Edge(simulation), Reduction(simulation)
        owners = [name for name, buses in zip(self.names, shared, strict=True) for _ in buses]
        self._swing, self._swing_due = Swing(system, owners), 0.0
        self._first_network = self._reduce()
        self._networks: list[Network] = []
        self._began = self._ended = 0.0, 0.0
        self._frames = Frames(system, len(owners))
        self._damping = Damping(system.engine, self._edge)
        self._any_damps = False  # in its next step
        self._was_upset = self._has_warned = self._was_exact = False
        self._unsettled = 0  # exchanges that even a loose part will iterate
        iterates, tolerance = self._table.iterate, self._table.tolerance
        self._tolerance = tolerance if iterates else max(tolerance, _LOOSE_TOLERANCE)
        self._least_jump = tolerance if iterates else _LOOSE_JUMP
        self._counts = {
            "exchanges": 0,
            "iterated": 0,
            "rounds": 0,
            "most_rounds": 0,
            "largest_miss": 0.0,
        }

    def join(self, gather: Gather) -> None:
        """Meets the other parts, and starts from their equivalent."""
        self._gather = gather
        self._require_same_settings()
        assert self._first_network
        sources = self._edge.start_sources(self._first_network.admittance)
        offers = self._round(Report(self.simulation.time), sources, network=self._first_network)
        self._edge.start_with(self._interface)
        self._on_arrival, self._switchings = sources, self._edge.switchings
        self._forecast = Forecast(_joined(offers), self.simulation.time, self.exchange)
        self._expected = sources
        self._began = self._ended = perf_counter(), process_time()

    def advance_to(self, time: float, progress: Callable[[float], None] | None = None) -> None:
        """As `Simulation.advance_to`. All parts must go to the same times, or to exchanges."""
        if not self._networks:
            raise InputError(f"{self.name} has not met the other parts. Call join first.")
        try:
            self._advance_to(checked_time(time), progress)
        except SimulationError as error:
            # The rollback of the round that failed has also undone the record of its failure.
            self.simulation._status = error.status
            raise

    def _advance_to(self, time: float, progress: Callable[[float], None] | None) -> None:
        simulation = self.simulation
        if time <= simulation.time + SAME_INSTANT:
            self._catch_up()
            simulation.advance_to(time)
        while simulation.time < time - SAME_INSTANT:
            event = self._catch_up()
            exchange = (
                math.floor((simulation.time + SAME_INSTANT) / self.exchange) + 1
            ) * self.exchange
            stops = time, event, exchange
            stop = next(each for each in stops if each <= min(stops) + SAME_INSTANT)
            self._was_exact, is_due = self._table.iterate or self._unsettled > 0, False
            self._unsettled -= 1
            if self._was_exact:
                is_due = self._iterate_to(stop)
            else:
                self._step_to(stop)
            self._counts["exchanges"] += 1
            self._counts["iterated"] += self._was_exact
            if is_last := abs(simulation.time - simulation.end) <= SAME_INSTANT:
                self._swing_due = simulation.time
            if is_due or is_last or simulation.time >= event - SAME_INSTANT:
                self._catch_up()
            elif self._edge.is_action_due:
                simulation.advance_to(stop)
            if progress:
                progress(simulation.time)
        self._ended = perf_counter(), process_time()

    def summary(self) -> dict[str, Any]:
        """What the federate adds to the summary, as `part`."""
        wall, cpu = (last - first for first, last in zip(self._began, self._ended, strict=True))
        own = {"name": self.name, "shared_buses": len(self._nodes[self._own])}
        return own | self._counts | {"seconds": wall, "cpu_seconds": cpu}

    def _require_same_settings(self) -> None:
        split, keys = self._table.split, {"exchange", "iterate", "tolerance", "max_rounds"}
        own = {
            f"[part] {key}": value for key, value in self._table.model_dump(include=keys).items()
        }
        own |= {"[solver] end": self.simulation.end, "the release": _PROTOCOL}
        own["the split file"] = digest(split.read_bytes())[:12]
        for name, message in zip(self.names, self._gather(json.dumps(own).encode()), strict=True):
            for key, value in json.loads(message).items():
                if value != own.get(key):
                    raise InputError(
                        f"{key} is {own.get(key)} in {self.name}, but {value} in {name}.\n"
                        "Make it the same in every part."
                    )

    def _round(
        self,
        report: Report,
        sources: Phasors,
        on_arrival: Phasors | None = None,
        network: Network | None = None,
        travel: Reals | None = None,
        motion: Reals | None = None,
    ) -> list[Offer]:
        """Exchanges offers, and takes in any new networks."""
        travel = np.full((2, len(sources)), np.nan) if travel is None else travel
        motion = np.zeros((2, len(sources))) if motion is None else motion
        on_arrival = sources if on_arrival is None else on_arrival
        own = Offer(report, sources, on_arrival, travel, motion, network)
        messages = zip(self._gather(packed(own)), self._nodes, strict=True)
        offers = [unpacked(message, len(nodes)) for message, nodes in messages]
        self._counts["rounds"] += 1
        if _has_networks(offers):
            self._networks = [each.network or self._networks[k] for k, each in enumerate(offers)]
            self._interface = Interface(self._nodes, self._networks, self._own)
        return offers

    def _sources_now(self, may_have_switched: bool) -> tuple[Phasors, Network | None]:
        """The part's own, and its network if that has changed. They then go with the new one."""
        edge = self._edge
        sources = edge.own_sources(self._interface, self._frames.turn)
        network = (
            self._reduce() if may_have_switched or edge.switchings != self._switchings else None
        )
        self._switchings = edge.switchings
        if network:
            change = network.admittance - self._networks[self._own].admittance
            sources = sources + change @ edge.voltages() / self._own_frames()
        return sources, network

    def _gap(self, change: Phasors) -> float:
        """The most that a change in the part's own sources moves a voltage."""
        voltages = self._interface.own_impedance @ (change * self._own_frames())
        return float(np.abs(voltages).max(initial=0.0))

    def _own_frames(self) -> Phasors:
        """The factors that take the part's own sources to the nominal frame."""
        return np.asarray(np.exp(1j * self._frames.turn[self._interface.is_own]))

    def _catch_up(self) -> float:
        """Brings all parts to one state at this instant. Returns the time of their next event."""
        simulation, edge, now = self.simulation, self._edge, self.simulation.time
        sources, network = self._sources_now(False)
        has_jumped = self._was_upset or self._gap(sources - self._on_arrival) > self._least_jump
        miss, travel = self._gap(self._on_arrival - self._expected), None
        if now >= self._swing_due - SAME_INSTANT:
            travel, self._swing_due = self._swing.own_travel(), now + _SWING_INTERVAL
        report = Report(
            now,
            miss,
            edge.is_action_due,
            has_jumped,
            self._was_upset,
            edge.next_event,
            damps=self._damping.filters_next_step,
            swing=self._swing.largest,
        )
        motion = self._frames.own_motion()
        offers = self._round(report, sources, self._on_arrival, network, travel, motion)
        reports = [each.report for each in offers]
        self._require_same_time(reports)
        is_smooth = not any(each.was_upset for each in reports)
        on_arrival = np.concatenate([each.on_arrival for each in offers])
        self._forecast.observe(on_arrival, now, is_smooth, self._was_exact)
        self._forecast.value += _joined(offers) - on_arrival
        gained = self._follow_islands(offers)
        if travel is not None and not _has_networks(offers):
            self._swing.watch(np.hstack([each.travel for each in offers]), self._interface.island)
        self._swing.share([each.swing for each in reports], self.names)
        if is_smooth:
            self._note_miss(reports, gained)
        self._on_arrival = self._expected = sources
        self._was_upset = False
        if any(each.is_due for k, each in enumerate(reports) if k != self._own):
            edge.hasten_relays(min(_TOGETHER * self.exchange, _MOST_TOGETHER))
        if _has_networks(offers) or any(each.has_jumped or each.is_due for each in reports):
            offers = self._agree(_joined(offers))
            while any(each.report.is_due for each in offers):
                offers = self._agree(_joined(offers))
            self._follow_islands(offers)
        else:
            simulation.advance_to(now)
        self._any_damps = any(each.report.damps for each in offers)
        return min(each.report.next_event for each in offers)

    def _follow_islands(self, offers: list[Offer]) -> float:
        """Returns the most speed that a frame of the part's own has gained."""
        motion, interface = np.hstack([each.motion for each in offers]), self._interface
        gained = self._frames.follow(motion, interface.island)
        return float(np.abs(gained[interface.is_own]).max(initial=0.0))

    def _agree(self, guess: Phasors) -> list[Offer]:
        """Applies what is due at this instant, and solves it until the parts agree. Only the last
        round leaves a trace, so no relay sees a voltage that is on its way there."""
        simulation, edge, now = self.simulation, self._edge, self.simulation.time
        mix, is_disturbed = Mixer(self._interface.weight), False
        with _Trial(simulation):
            for rounds in range(1, self._table.max_rounds + 1):
                edge.hold_network(self._interface)
                edge.hold_sources(self._interface, guess, self._frames.turn, now)
                if is_disturbed:
                    edge.disturb()
                edge.act()
                sources, network = self._sources_now(True)
                gap = self._gap(sources - guess[self._interface.is_own])
                report = Report(
                    now,
                    gap,
                    edge.is_action_due,
                    next_event=edge.next_event,
                    is_disturbed=self._damping.begins_now,
                    damps=self._damping.filters_next_step,
                )
                motion = self._frames.own_motion()
                offers = self._round(report, sources, network=network, motion=motion)
                disturbed = {each.report.is_disturbed for each in offers}
                is_disturbed = any(disturbed)
                if _has_networks(offers):
                    guess, mix = _joined(offers), Mixer(self._interface.weight)
                elif self._have_agreed(offers, rounds) and len(disturbed) == 1:
                    self._forecast.jump_to(_joined(offers))
                    self._unsettled = _AFTER_A_JUMP
                    self._on_arrival = self._expected = sources
                    return offers
                else:
                    guess = mix(guess, _joined(offers))
                simulation.rollback()
            raise self._disagreement(offers)

    def _step_to(self, stop: float) -> None:
        """Loosely. Of a relay that acts unannounced, the others hear only at the next exchange."""
        simulation, edge, guess = self.simulation, self._edge, self._forecast.at(stop)
        turn = self._frames.turn = self._frames.after(stop - simulation.time)
        edge.hold_sources(self._interface, guess, turn, stop)
        while simulation.advance_towards(stop) and simulation.time < stop - SAME_INSTANT:
            self._was_upset = True
        self._was_upset |= edge.switchings != self._switchings
        self._on_arrival = edge.own_sources(self._interface, turn)
        self._expected = guess[self._interface.is_own]

    def _iterate_to(self, stop: float) -> bool:
        """Or only as far as the first relay's action in any part. True if an action is then due."""
        simulation, edge, began = self.simulation, self._edge, self.simulation.time
        guess, mix = self._forecast.at(stop), Mixer(self._interface.weight)
        self._expected = guess[self._interface.is_own]
        with _Trial(simulation):
            rates = self._agree_on_damping(guess, stop)
            for rounds in range(1, self._table.max_rounds + 1):
                turn = self._frames.after(stop - began)
                is_due = self._try_interval(guess, stop, rates)
                sources = edge.own_sources(self._interface, turn)
                gap = self._gap(sources - guess[self._interface.is_own])
                offers = self._round(Report(simulation.time, gap, is_due), sources)
                if (reached := min(each.report.time for each in offers)) < stop - SAME_INSTANT:
                    share, held = (reached - began) / (stop - began), self._forecast.value
                    guess, mix = held + share * (guess - held), Mixer(self._interface.weight)
                    stop, self._expected = reached, guess[self._interface.is_own]
                    simulation.rollback()
                    rates = self._agree_on_damping(guess, stop)
                    continue
                if self._have_agreed(offers, rounds):
                    self._frames.turn, self._on_arrival = turn, sources
                    return any(each.report.is_due for each in offers)
                guess = mix(guess, _joined(offers))
                simulation.rollback()
            raise self._disagreement(offers)

    def _try_interval(self, guess: Phasors, stop: float, rates: Phasors | None) -> bool:
        """As `advance_towards`. `rates` are those of the sources, for a damped step."""
        length = stop - self.simulation.time
        turn = self._frames.after(length)
        self._edge.hold_sources(self._interface, guess, turn, stop)
        if rates is not None:
            self._damping.hold(self._interface, rates, guess * np.exp(1j * turn), length)
        try:
            return self.simulation.advance_towards(stop)
        finally:
            self._damping.release()

    def _agree_on_damping(self, guess: Phasors, stop: float) -> Phasors | None:
        """The sources' rates, if any part's next step is damped. Within a trial, and leaves no
        trace. A part that has no such step lets its sources turn with their frames."""
        if not self._any_damps:
            return None
        interface, frames, now = self._interface, self._frames, self.simulation.time
        rates = np.tile(1j * frames.speed * self._forecast.value * np.exp(1j * frames.turn), (2, 1))
        mix = Mixer(np.tile(interface.weight, 2))
        self._damping.begin()
        for rounds in range(1, self._table.max_rounds + 1):
            self._try_interval(guess, stop, rates)
            held, own = rates[:, interface.is_own], self._damping.own_rates(interface)
            self.simulation.rollback()
            first, second = own = held if own is None else own
            gap = max(map(self._gap, (own - held) / self._own_frames())) * (stop - now)
            offers = self._round(Report(now, gap), first, second)
            if self._have_agreed(offers, rounds):
                break
            answer = np.concatenate([_joined(offers), *(each.on_arrival for each in offers)])
            rates = mix(rates.ravel(), answer).reshape(2, -1)
        # Rates that still differ only damp the step otherwise, so they fail no run.
        return rates

    def _have_agreed(self, offers: list[Offer], rounds: int) -> bool:
        self._counts["most_rounds"] = max(self._counts["most_rounds"], rounds)
        return all(each.report.gap <= self._tolerance for each in offers)

    def _disagreement(self, offers: list[Offer]) -> SimulationError:
        gap, name = max(zip((each.report.gap for each in offers), self.names, strict=True))
        time = self.simulation.time
        return SimulationError(
            f"at t = {time:.9g} s the parts do not agree in {self._table.max_rounds} rounds: the "
            f"sources of {name} still move a voltage by {gap:.2g} pu.\nRaise max_rounds or "
            "tolerance under [part], or lower [solver] tolerance. If the grid is collapsing, run "
            "it whole.",
            "federation_failed",
            time,
        )

    def _require_same_time(self, reports: list[Report]) -> None:
        now = self.simulation.time
        for name, report in zip(self.names, reports, strict=True):
            if abs(report.time - now) > SAME_INSTANT:
                raise InputError(
                    f"{self.name} is at t = {now:.9g} s, but {name} at {report.time:.9g} s.\n"
                    "Advance all parts to the same times, and only through their Part."
                )

    def _note_miss(self, reports: list[Report], gained: float) -> None:
        """Loose parts iterate until a forecast comes true. `gained` is a frame's new speed."""
        miss, name = max(zip((each.gap for each in reports), self.names, strict=True))
        if miss > _LOOSE_JUMP:
            self._unsettled = max(self._unsettled, 1 if self._was_exact else _AFTER_A_JUMP)
        if self._was_exact:
            # Iteration makes the ends of an interval right, but not the straight line between.
            miss, name = self._gap(self._forecast.sag[self._interface.is_own]), self.name
            miss += gained * self.exchange / 8
        self._counts["largest_miss"] = max(self._counts["largest_miss"], miss)
        if miss > _LARGE_MISS and not self._has_warned:
            self._has_warned = True
            self._system.warnings.warn(
                f"At t = {self.simulation.time:.6g} s the others' picture of {name} is wrong by "
                f"{miss:.2g} pu at the cut, and so are the results near it. Shorten exchange under "
                f"[part]{'' if self._was_exact else ', or set iterate = true'}."
            )


class _Trial:
    """Keeps what is done within it, unless that ends in an error."""

    def __init__(self, simulation: Simulation):
        self._simulation = simulation

    def __enter__(self) -> None:
        self._simulation.checkpoint()

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._simulation.rollback()
        self._simulation.commit()


def _joined(offers: list[Offer]) -> Phasors:
    return np.concatenate([each.sources for each in offers])


def _has_networks(offers: list[Offer]) -> bool:
    return any(each.network for each in offers)
