"""The exchange's state machine. The folder's docstring has the table of its states."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from gridoxide import GridoxideError
from gridoxide_federate.exchange.cut import Cut
from gridoxide_federate.exchange.departures import Departures
from gridoxide_federate.exchange.inbox import Inbox
from gridoxide_federate.exchange.parts import Parts
from gridoxide_federate.shared.context import Context
from gridoxide_federate.timing.timetable import NEVER, PER_SECOND, SAME_INSTANT

MOST_REPLIES = 10_000  # at one instant


class State(Enum):
    PUBLISH = auto()
    GATHER = auto()
    REQUEST = auto()
    ADVANCE = auto()
    FINISH = auto()


@dataclass(slots=True)
class _Instant:
    """One time of the grid's. HELICS's time goes on by nanoseconds while answers to it come in."""

    time: int  # ns
    is_event: bool = False  # iterating ports have yet to iterate across an event here
    lasts_until: int = 0  # ns: a grant up to here still belongs to this instant
    replies: int = 0  # how often answers have been gathered
    may_correct: bool = True  # the grid may publish again if the next answers change it


class Exchange:
    """Each state is a method, which returns the next state."""

    def __init__(self, context: Context, parts: Parts, inbox: Inbox, departures: Departures):
        self._context, self._parts, self._inbox = context, parts, inbox
        self._clock, self._timetable = context.clock, context.timetable
        self._departures = departures
        # Iteration and notices need a grant at the very instant of each event and relay action.
        self._looks_ahead = bool(parts.ports.iterating or parts.notices)
        partners = context.partners
        self._can_wake_partners = not all(map(partners.keeps_own_steps, partners.loop))
        self._instant = _Instant(0)

    def run(self) -> None:
        actions = {
            State.PUBLISH: self._publish,
            State.GATHER: self._gather,
            State.REQUEST: self._request,
            State.ADVANCE: self._advance,
        }
        state = self._begin()
        while state is not State.FINISH:
            state = actions[state]()
        self._finish()

    def _begin(self) -> State:
        simulation = self._context.simulation
        self._timetable.reach(0)
        self._inbox.listen()
        if self._parts.cut:
            self._parts.cut.part.advance_to(0.0)
        elif not self._parts.ports.iterating:
            simulation.advance_to(0.0)
        self._instant.is_event = simulation.advance_towards(0.0)
        return State.PUBLISH

    def _publish(self) -> State:
        """Applies what has arrived for a new instant, and sends all that is due at it."""
        parts, instant = self._parts, self._instant
        parts.start.reach(instant.time)
        self._inbox.apply(instant.time, instant.is_event, is_new_instant=True)
        instant.lasts_until = max(instant.time, self._clock.granted) + SAME_INSTANT
        if parts.pacing and self._timetable.exchange.is_due:
            parts.pacing.wait_for(instant.time / PER_SECOND)
        self._publish_values()
        for group in parts.telemetry:
            if group.beat.is_due:
                group.send()
        if parts.notices:
            parts.notices.send()
        if instant.time:
            parts.progress(instant.time / PER_SECOND)
        return State.FINISH if self._timetable.next == NEVER else self._gather_or_request()

    def _gather(self) -> State:
        """Waits out the nanoseconds that answers take, so that all of them act together."""
        clock, ports, instant = self._clock, self._parts.ports, self._instant
        instant.replies += 1
        if instant.replies > MOST_REPLIES:
            now = self._context.simulation.time
            raise GridoxideError(
                f"time stands still at t = {now:.9g} s: a partner has replied "
                f"{MOST_REPLIES} times there.\nMake it wait for a later time before it sends again."
            )
        deadline, clock.has_sent = clock.deadline(), False
        if ports.expect_late_answers():
            clock.pass_crossing()
            ports.listen(crossed=True)
        clock.pass_to(deadline)
        self._inbox.listen()
        self._apply_answers()
        instant.lasts_until = clock.granted + SAME_INSTANT
        return self._gather_or_request()

    def _request(self) -> State:
        """Asks for the next instant that is due. A partner that sends sooner cuts that short."""
        stepper = self._parts.stepper
        self._departures.check_before(self._timetable.next)
        target = min(self._timetable.next, self._parts.commands.next_due)
        if self._parts.cut:
            return self._request_as_part(self._parts.cut)
        if self._looks_ahead:
            target = stepper.look_ahead(target)
        granted = self._clock.request(target)
        if granted != target:
            stepper.drop_trial()
            if granted <= self._instant.lasts_until:
                return State.GATHER
        self._instant = _Instant(granted)
        return State.ADVANCE

    def _request_as_part(self, cut: Cut) -> State:
        """Goes to the next exchange with the other parts, and takes no value in between.

        It integrates while its request is under way. If it waited for them at a time that it held,
        a partner of both could keep another part from ever being granted that time.
        """
        beyond, target = self._instant.lasts_until + SAME_INSTANT + 1, cut.beat.next
        if self._inbox.has_senders and self._clock.request(beyond) <= self._instant.lasts_until:
            return State.GATHER
        self._clock.request_during(target, partial(cut.part.advance_to, target / PER_SECOND))
        self._instant = _Instant(target)
        return State.ADVANCE

    def _advance(self) -> State:
        """Integrates to the new instant. What has arrived for it is read, but not yet applied."""
        instant = self._instant
        self._context.now = now = instant.time / PER_SECOND
        self._inbox.listen()
        self._timetable.reach(instant.time)
        if not self._parts.cut:
            instant.is_event = self._parts.stepper.advance(now)
        return State.PUBLISH

    def _finish(self) -> None:
        simulation = self._context.simulation
        simulation.advance_to(simulation.end)
        self._departures.report()

    def _gather_or_request(self) -> State:
        may_be_answered = self._inbox.has_senders and self._clock.has_sent
        return State.GATHER if may_be_answered else State.REQUEST

    def _publish_values(self) -> None:
        self._parts.outputs.publish()
        self._parts.ports.publish_loose()

    def _apply_answers(self) -> None:
        """Applies them at the present instant, and publishes what they have changed."""
        parts, instant = self._parts, self._instant
        changed, restarted = self._inbox.apply(instant.time, is_event=False, is_new_instant=False)
        if restarted:
            self._publish_values()
        elif changed and instant.may_correct:
            if parts.ports.allow_second_outputs:
                parts.outputs.publish()
            parts.ports.correct_loose()
            # Partners that keep their own steps cannot answer the correction.
            self._clock.has_sent &= self._can_wake_partners
        # Correct only once, or a partner that answers each publication would keep time still.
        instant.may_correct = restarted
        if parts.notices:
            parts.notices.send()
