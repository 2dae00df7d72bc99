"""Reports senders that leave before the end. HELICS does not say at what time one left."""

import math

from gridoxide import GridoxideError
from gridoxide.errors import listing
from gridoxide_federate.inputs.feeds import Feed
from gridoxide_federate.shared.context import Context
from gridoxide_federate.timing.timetable import PER_SECOND, SAME_INSTANT, nanoseconds


class Departures:
    def __init__(self, context: Context, feeds: list[Feed], commanders: set[str]):
        self._context, self._partners = context, context.partners
        self._feeds, self._commanders = feeds, commanders
        self._senders = commanders | {feed.sender for feed in feeds if feed.sender}
        simulation = context.simulation
        # A partner may well take its last turn one exchange before the end, and then leave.
        self._last_turn = nanoseconds(simulation.end - 2 * simulation.exchange) + SAME_INSTANT
        self._departed: list[str] | None = None
        self._is_fatal = context.tables["partner_leaves"] == "stop"
        # A sender that waits for the grid cannot finish ahead of it: if it is gone, it left early.
        self._listening = self._senders & self._partners.listeners() if self._is_fatal else set()

    def check_before(self, instant: int) -> None:
        """Looks for senders that have left. Call it before each advance towards `instant`."""
        if self._departed is not None or not self._senders:
            return
        if self._listening and (gone := self._listening - self._partners.listeners()):
            self._warn_or_stop(f"The partner '{min(gone)}' left before the grid reached its end.")
        if instant > self._last_turn:
            self._departed = self._context.supervisor.wait_for(
                self._partners.departed, self._senders
            )

    def report(self) -> None:
        for name in self._departed or ():
            left = f"The partner '{name}' left before the grid reached its end"
            if name in self._commanders:
                self._warn_or_stop(f"{left}, and so may not have sent all its commands.")
            feeds = [feed for feed in self._feeds if feed.sender == name]
            # One that ran ahead of the grid may still have had values on their way.
            last = max((feed.heard_at for feed in feeds), default=math.inf)
            if last < self._last_turn / PER_SECOND:
                heard = f"after t = {last:.9g} s" if math.isfinite(last) else "at all"
                held = listing(list(dict.fromkeys(feed.wiring.label for feed in feeds)))
                self._warn_or_stop(f"{left}, and sent nothing {heard}. These were held: {held}.")

    def _warn_or_stop(self, message: str) -> None:
        if self._is_fatal:
            raise GridoxideError(
                f"the run stops at t = {self._context.simulation.time:.9g} s. {message}\n"
                'Keep it running to the end, or set partner_leaves = "warn" under [helics].'
            )
        self._context.warn(message)
