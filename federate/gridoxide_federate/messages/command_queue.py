"""Obeys the commands that reach the grid's endpoints, answers them and logs them."""

import heapq
import json
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

from gridoxide import InputError
from gridoxide_federate.broker.c_api import HelicsError
from gridoxide_federate.inputs.clash_warnings import ClashWarnings
from gridoxide_federate.inputs.combining import LoadSums
from gridoxide_federate.inputs.orders import Orders
from gridoxide_federate.messages.command_parser import BoundInput, Command, parse_commands
from gridoxide_federate.messages.endpoints import VERSION, Endpoint, Message
from gridoxide_federate.shared.context import Context
from gridoxide_federate.shared.units import stated_units_per
from gridoxide_federate.timing.timetable import NEVER, PER_SECOND, SAME_INSTANT, nanoseconds

MOST_QUEUED = 10_000
_LONGEST_REASON = 400


class _Received(NamedTuple):
    command: Command
    endpoint: Endpoint
    sender: str
    time: float


class CommandQueue:
    def __init__(
        self,
        context: Context,
        clashes: ClashWarnings,
        orders: Orders,
        log: Callable[[str], None] | None,
    ):
        self._context, self._simulation, self._log = context, context.simulation, log
        self._bound_inputs = dict(map(self._register, context.tables["endpoint"]))
        self.endpoints = list(self._bound_inputs)
        self._clashes, self._orders = clashes, orders
        self.sums = LoadSums([bound.signal for bound in self._bound_inputs.values() if bound])
        self._arrived: list[tuple[Message, Endpoint]] = []
        self._queue: list[tuple[int, int, _Received]] = []
        self._arrival = count()
        self.counts = {"applied": 0, "unchanged": 0, "refused": 0}

    @property
    def next_due(self) -> int:
        return self._queue[0][0] if self._queue else NEVER

    def listen(self) -> None:
        self._arrived += [(m, endpoint) for endpoint in self.endpoints for m in endpoint.messages()]

    def apply(self, instant: int) -> list[dict[str, Any]]:
        """Takes in what has arrived, and obeys what is due. Returns the events that took effect."""
        arrived, self._arrived = self._arrived, []
        for message, endpoint in sorted(arrived, key=lambda each: (each[0].time, each[0].sender)):
            self._warn_if_late(message, endpoint, instant)
            for command in parse_commands(message, self._bound_inputs[endpoint]):
                self._enqueue(_Received(command, endpoint, message.sender, message.time), instant)
        events = []
        while self.next_due <= instant + SAME_INSTANT:
            received = heapq.heappop(self._queue)[2]
            if event := self._obey(received):
                events.append(event)
        return events

    def abandon(self) -> None:
        """Logs the commands that a run cut short has left waiting."""
        for _, _, received in sorted(self._queue):
            self._write(received, {"t": self._simulation.time, "outcome": "abandoned"})

    def _register(self, table: dict[str, Any]) -> tuple[Endpoint, BoundInput | None]:
        key = self._context.key("endpoint", table["key"], table["input"] or "commands")
        bound = None
        if table["input"]:
            [signal] = self._simulation.find_inputs(table["input"])
            units_per = stated_units_per(signal, table["unit"], "endpoint")
            bound = BoundInput(signal, units_per, table["scale"])
        return Endpoint(self._context, key, table["partners"]), bound

    def _enqueue(self, received: _Received, instant: int) -> None:
        command = received.command
        waits = command.due is not None and command.due * PER_SECOND > instant + SAME_INSTANT
        if refusal := command.refusal or (self._objection(command) if waits else ""):
            self._report(received, "refused", refusal)
            return
        due = nanoseconds(command.due) if waits and command.due else instant
        heapq.heappush(self._queue, (due, next(self._arrival), received))
        if waits:
            self._report(received, "queued")

    def _objection(self, command: Command) -> str:
        """Why a command for a later time would fail, or "". It is tried now and rolled back, so
        that its sender hears of a mistake in time."""
        simulation = self._simulation
        if (command.due or 0) > simulation.end:
            return f"the run ends at {simulation.end:g} s, before its time."
        if len(self._queue) >= MOST_QUEUED:
            return f"{MOST_QUEUED} commands are waiting already."
        simulation.checkpoint()
        try:
            simulation.act(command.event)
        except InputError as error:
            return str(error)
        finally:
            simulation.rollback()
            simulation.commit()
        return ""

    def _obey(self, received: _Received) -> dict[str, Any] | None:
        """Applies a command. Returns its event, if that has changed the grid."""
        command, endpoint, sender, time = received
        event, bound = command.event, self._bound_inputs[endpoint]
        if is_summand := bound is not None and bound.signal.name in self.sums:
            total = self.sums.with_message(event["target"], (endpoint.key, sender), event["value"])
            event = event | {"value": total}
        try:
            changed = self._simulation.act(event)
        except InputError as error:
            self._report(received, "refused", str(error))
            return None
        is_late = command.due is not None and command.due < time - SAME_INSTANT / PER_SECOND
        remark = "it arrived after its time, and acted on arrival." if is_late else ""
        self._report(received, "applied" if changed else "unchanged", remark)
        if timeline := self._context.timeline:
            timeline.note(self._simulation.time, sender, event, changed)
        self._orders.note_command(event, sender)
        if not is_summand:
            self._clashes.note_command(event, sender)
        elif self.sums.is_published(event["target"]):
            # `set` skips the value that it was last given, so it must know of this sum too.
            self._simulation.set(event["target"], event["value"])
        return event if changed else None

    def _report(self, received: _Received, outcome: str, reason: str = "") -> None:
        command, endpoint, sender, _ = received
        now, reason = self._simulation.time, " ".join(reason.split())[:_LONGEST_REASON]
        result = {"t": now, "outcome": outcome} | ({"reason": reason} if reason else {})
        if outcome in self.counts:
            self.counts[outcome] += 1
        self._write(received, result)
        if outcome == "refused" and self._context.timeline:
            self._context.timeline.note_refusal(now, sender, reason)
        if reason:
            shown = "".join(letter if letter.isprintable() else "?" for letter in reason)
            self._context.warn(
                f"At t = {now:.9g} s, a command from {sender!r} is {outcome}: {shown}",
                subject=f"{endpoint.key} {outcome}",
            )
        if command.id is not None:
            times = {"received": received.time}
            try:
                endpoint.send({"id": command.id, "to": sender} | times | result, sender)
            except HelicsError:
                self._context.warn(
                    f"At t = {now:.9g} s, {sender!r} cannot be answered. "
                    f"List it among the partners of the endpoint '{endpoint.key}'.",
                    subject=f"{endpoint.key} unanswered",
                )

    def _write(self, received: _Received, result: dict[str, Any]) -> None:
        if self._log:
            command, endpoint, sender, time = received
            head = {
                "version": VERSION,
                "endpoint": endpoint.key,
                "sender": sender,
                "id": command.id,
            }
            body = {"received": time, "due": command.due, "command": command.event}
            self._log(json.dumps(head | body | result))

    def _warn_if_late(self, message: Message, endpoint: Endpoint, instant: int) -> None:
        if nanoseconds(message.time) < instant - SAME_INSTANT:
            self._context.warn(
                f"A message from {message.sender!r}, due at t = {message.time:.9g} s, reached the "
                f"grid only at {instant / PER_SECOND:.9g} s. List every endpoint that sends or "
                f"forwards to '{endpoint.key}' among its partners, so that the grid waits for it.",
                subject=f"{endpoint.key} late",
            )
