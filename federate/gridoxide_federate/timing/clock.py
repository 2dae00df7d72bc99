"""Asks HELICS for time, in such a way that the same values arrive together in every run.

Each federate gives HELICS a forecast: the earliest time at which it may send something. HELICS
3.6 leaves two things to chance:

- It may grant time on a partner's forecast from before that partner heard the grid. So the grid
  waits for answers after all that it sends.
- A grant that a value has brought forward holds only some of the values of that nanosecond. So
  the grid reads its inputs only at a time that it has asked for itself.

All times here are in nanoseconds. `broker/partners.py` says what a loop and a chain are.
"""

from collections.abc import Callable, Iterator

from gridoxide_federate.broker.c_api import SHUT_DOWN, HelicsError
from gridoxide_federate.broker.helics_federate import HelicsFederate, Policy
from gridoxide_federate.broker.partners import Partners
from gridoxide_federate.broker.supervisor import Supervisor
from gridoxide_federate.timing.timetable import PER_SECOND, SAME_INSTANT, nanoseconds

# The wait for answers. A partner that cannot iterate takes two nanoseconds to answer.
ANSWER_TIME = 3
# The limit on grants in one round: partners that iterate among themselves may never stop.
MOST_GRANTS = 1000


class Clock:
    def __init__(
        self,
        helics: HelicsFederate,
        supervisor: Supervisor,
        partners: Partners,
        restrictive: bool | None,
    ):
        self._helics, self._supervisor, self._partners = helics, supervisor, partners
        self._restrictive = restrictive
        self.granted = 0  # HELICS's time: the grid's own, plus what answers have taken
        self.has_sent = False  # anything, since the grid last gathered answers
        self._is_flushed, self._deadline = True, 0
        self._is_cut_short = False  # a partner has brought this instant forward
        self.was_ever_cut_short = False
        self._restrictive_for_answers = self._restrictive_between = self._steps_by_one_ns = False
        self._delay = 0  # the output delay that the grid declares

    def choose_policy(self, listens: bool) -> None:
        """Decides when to use HELICS's restrictive time policy, which trusts no forecast.

        It makes runs repeat, but two restrictive federates in one loop wait for each other for
        ever. It is chosen apart for the wait for answers, and for the wait between instants.
        """
        partners = self._partners
        wanted = listens if self._restrictive is None else self._restrictive
        # Under --globaltime, the broker may overlook a busy partner behind a restrictive federate.
        self._restrictive_for_answers = wanted and not (
            partners.loop_has_restrictive or partners.broker_keeps_time
        )
        # Two grids may both be restrictive only in the wait for answers, when neither can be
        # interrupted. The first of a chain needs the grid's forecast to step between exchanges.
        needs_forecast = partners.loop_has_grid or partners.loop_has_chain
        self._restrictive_between = self._restrictive_for_answers and not needs_forecast
        self._helics.set_policy(Policy(restrictive=self._restrictive_between))
        # The two cures below take extra time requests. Neither is used under --globaltime, or if a
        # restrictive partner ends a chain: that one would not repeat its forecast for them.
        can_repeat = not (partners.loop_ends_restrictive or partners.broker_keeps_time)
        # Partners that are restrictive, or ask for HELICS's largest time, echo the grid's own next
        # time to it, which can hold it there for ever. An output delay of 1 ns prevents that.
        self._delay = int(can_repeat and (partners.loop_has_restrictive or len(partners.loop) > 1))
        # A restrictive partner repeats its forecast to others only when the grid's forecast
        # changes, so the grid asks for each nanosecond in turn.
        self._steps_by_one_ns = (
            can_repeat and partners.loop_has_restrictive and len(partners.loop) > 1
        )

    def note_sending(self) -> None:
        self.has_sent, self._is_flushed = True, False

    def request(self, instant: int) -> int:
        """Waits for `instant`, or for an earlier time at which something has arrived, and returns
        which. All that was sent up to such an earlier time has arrived too."""
        delay = self._delay
        if instant - delay > self.granted:
            self._helics.set_policy(
                Policy(restrictive=self._restrictive_between, output_delay=delay)
            )
            self._make_request(self._helics.request_time, instant - delay)
        reached = self.granted if self.granted < instant - SAME_INSTANT else instant
        self._is_cut_short = reached < instant
        self.was_ever_cut_short |= self._is_cut_short
        self.pass_to(min(reached + 1, instant))
        return reached

    def request_during(self, instant: int, work: Callable[[], None]) -> None:
        """Asks for just that instant, and does the work before it waits for the grant."""
        self._helics.set_policy(Policy(restrictive=self._restrictive_between, uninterruptible=True))
        self._flush()
        self._helics.begin_request(instant / PER_SECOND)
        work()
        self._note_grant(self._supervisor.wait_for(self._helics.complete_request), instant)

    def pass_to(self, instant: int) -> None:
        """Goes on by some nanoseconds. All that was sent before `instant` has then arrived."""
        restrictive = self._restrictive_for_answers
        # A broker that keeps the time grants two nanoseconds at once.
        while self._partners.broker_keeps_time and self._partners.any_steps_at(instant - 1):
            instant += 1
        while self.granted < instant:
            self._helics.set_policy(Policy(restrictive=restrictive, uninterruptible=True))
            self._make_request(
                self._helics.request_time, self.granted + 1 if self._steps_by_one_ns else instant
            )

    def pass_crossing(self) -> None:
        """Waits for values that crossed the grid's publication: those sent before it was seen."""
        self.pass_to(self.granted + 1 + self._partners.broker_keeps_time)

    def deadline(self) -> int:
        """The time by which all answers to what has just been sent will have arrived."""
        # Each deadline is later than the last, or HELICS would not wait for the partners again.
        self._deadline = max(self.granted + ANSWER_TIME, self._deadline + 1)
        return self._deadline

    def wait_for_answers(self) -> None:
        self.pass_to(self.deadline())

    def iterations(self) -> Iterator[None]:
        """Yields at each grant, until no partner has more to say at this instant. HELICS may
        grant an iteration as soon as one partner has answered."""
        deadline = self.deadline()
        self._helics.set_policy(Policy(restrictive=self._restrictive_between))
        for _ in range(MOST_GRANTS):
            self._make_request(self._helics.request_time_or_iterate, deadline)
            yield
            if self.granted >= deadline:
                return

    def _make_request(self, request: Callable[[float], float], instant: int) -> None:
        self._flush()
        self._note_grant(self._supervisor.wait_for(request, instant / PER_SECOND), instant)

    def _flush(self) -> None:
        """If a request will trust forecasts, stale ones are flushed first.

        Even a restrictive one does so after a request was cut short: the partner that did it may
        still forecast the time which the grid had asked for.
        """
        trusts = self._is_cut_short or not self._restrictive_for_answers
        if trusts and not (self._is_flushed or self._partners.broker_keeps_time):
            self._supervisor.wait_for(self._supervisor.briefly, self._partners.flush)
            self._is_flushed = True

    def _note_grant(self, seconds: float, instant: int) -> None:
        self.granted = nanoseconds(seconds)
        # A federation that is shut down grants HELICS's largest time.
        if self.granted > instant + SAME_INSTANT:
            raise HelicsError(SHUT_DOWN)
