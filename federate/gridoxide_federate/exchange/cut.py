"""Carries a split grid's rounds between its parts.

They go as HELICS's commands, which have no time. So the parts may take any number of rounds at an
instant, and their partners see one ordinary time request for each exchange.
"""

from base64 import b64decode, b64encode
from collections import deque
from typing import TYPE_CHECKING

from gridoxide import GridoxideError
from gridoxide.errors import listing
from gridoxide_federate.shared.context import Context

if TYPE_CHECKING:
    from gridoxide import Part

# How a command begins: a piece of a message, its last piece, and a part's last words.
_MORE, _LAST, _FAILED = b"gridoxide_more ", b"gridoxide_last ", b"gridoxide_fail "
_LONGEST_CAUSE = 400


class PartLost(GridoxideError):
    """Another part has ended the run."""


class Cut:
    def __init__(self, context: Context, part: "Part"):
        self.part, self._context, self._helics = part, context, context.helics
        self.beat = context.timetable.beat(part.exchange)
        self._others = [name for name in part.names if name != part.name]
        context.partners.other_parts = self._others
        self._heard = {name: deque[bytes]() for name in self._others}
        self._pieces = dict.fromkeys(self._others, b"")
        self._piece = self._helics.largest_transfer // 2
        self.is_waiting = False

    def join(self) -> None:
        self.part.join(self._gather)

    def say_farewell(self, cause: str) -> None:
        for name in self._others:
            words = cause[:_LONGEST_CAUSE].encode(errors="replace")
            self._helics.send_command(name, _FAILED + b64encode(words))

    def lost(self, how: str) -> PartLost:
        """Names the parts that this one waits for."""
        silent = [name for name in self._others if not self._heard[name]]
        who = f"the part {silent[0]}" if len(silent) == 1 else f"one of {listing(silent)}"
        now = self.part.simulation.time
        return PartLost(
            f"{who} has died, hangs or was never started, at t = {now:.9g} s: "
            f"{how}.\nSee its log. If it is only slow, raise --timeout."
        )

    def _gather(self, message: bytes) -> list[bytes]:
        text = b64encode(message)
        for first in range(0, len(text), self._piece):
            start = _MORE if first + self._piece < len(text) else _LAST
            for name in self._others:
                self._helics.send_command(name, start + text[first : first + self._piece])
        self.is_waiting = True
        self._context.supervisor.wait_for(self._hear_all)
        self.is_waiting = False
        heard = {name: each.popleft() for name, each in self._heard.items()}
        return [heard.get(name, message) for name in self.part.names]

    def _hear_all(self) -> None:
        while not all(self._heard.values()):
            sender, command = self._helics.await_command()
            start, text = command[: len(_LAST)], command[len(_LAST) :]
            if sender not in self._heard:
                continue
            if start == _FAILED:
                cause = b64decode(text).decode(errors="replace")
                raise PartLost(f"the part {sender} has stopped: {cause!r}.\nSee its log.")
            if start in (_MORE, _LAST):
                self._pieces[sender] += text
            if start == _LAST:
                self._heard[sender].append(b64decode(self._pieces[sender]))
                self._pieces[sender] = b""
