"""A targeted HELICS endpoint. Plain ones deadlock unless the broker keeps the time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from gridoxide import InputError
from gridoxide_federate.broker.c_api import HelicsError, call, text
from gridoxide_federate.broker.library import ffi, lib
from gridoxide_federate.shared.context import Context

VERSION = 1  # of every message that the grid sends, and of the command log
LARGEST_MESSAGE = 65536  # bytes


class Message(NamedTuple):
    sender: str
    time: float
    size: int
    data: bytes  # empty if the message is too large to read


class Endpoint:
    def __init__(self, context: Context, key: str, partners: Sequence[str]):
        self.key, self.partners, self._clock = key, partners, context.clock
        register = lib.helicsFederateRegisterGlobalTargetedEndpoint
        self._handle = call(register, context.helics.handle, key.encode(), b"")
        for partner in partners:
            call(lib.helicsEndpointAddDestinationTarget, self._handle, partner.encode())

    def add_sources(self) -> None:
        """Links each partner as a source. Call it after partners have added their own targets:
        HELICS 3.6 leaves this link's far end unnamed, and would refuse their addressed messages."""
        for partner in self.partners:
            call(lib.helicsEndpointAddSourceTarget, self._handle, partner.encode())

    def send(self, content: dict[str, Any], to: str | None = None) -> None:
        """Sends JSON to one partner, or to all if `to` is None."""
        data = to_json({"version": VERSION} | content)
        self._clock.note_sending()
        if to is not None:
            try:
                call(lib.helicsEndpointSendBytesTo, self._handle, data, len(data), to.encode())
                return
            except HelicsError:
                # A link that the partner made first has no name here, but a send to all reaches it.
                if to not in self.partners and self.partners:
                    raise
        call(lib.helicsEndpointSendBytes, self._handle, data, len(data))

    def messages(self) -> Iterator[Message]:
        return read_messages(self._handle)


def read_messages(endpoint: Any) -> Iterator[Message]:
    while lib.helicsEndpointHasMessage(endpoint):
        message = lib.helicsEndpointGetMessage(endpoint)
        size = lib.helicsMessageGetByteCount(message)
        start = lib.helicsMessageGetBytesPointer(message)
        data = bytes(ffi.buffer(start, size)) if 0 < size <= LARGEST_MESSAGE else b""
        # A message that a network federate has forwarded still names its first sender.
        sender = text(lib.helicsMessageGetOriginalSource(message))
        sender = sender or text(lib.helicsMessageGetSource(message))
        time = lib.helicsMessageGetTime(message)
        lib.helicsMessageFree(message)
        yield Message(sender, time, size, data)


def check_partners(context: Context, endpoints: Sequence[Endpoint]) -> None:
    """Refuses a partner's endpoint that nobody has, since HELICS would drop messages to it. Call
    it once every partner has joined."""
    if not any(endpoint.partners for endpoint in endpoints):
        return
    if (known := context.helics.query("root", "endpoints")) is None:
        return
    problems = [
        f"the endpoint '{endpoint.key}' is wired to '{partner}', which no federate has."
        f"{context.nearest(partner, 'endpoints')}\n"
        "Correct the name, or make the broker wait for its federate (-f)."
        for endpoint in endpoints
        for partner in endpoint.partners
        if partner not in known
    ]
    if problems:
        raise InputError("\n".join(problems))
