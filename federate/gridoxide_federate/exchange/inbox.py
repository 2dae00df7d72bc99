"""Collects what the partners have sent (values, ports' powers and commands), and applies it."""

from functools import partial

from gridoxide_federate.exchange.parts import Parts
from gridoxide_federate.inputs.applying import Inputs
from gridoxide_federate.shared.context import Context


class Inbox:
    """To be created once the subscriptions are connected."""

    def __init__(self, context: Context, parts: Parts):
        self._simulation, self._parts = context.simulation, parts
        self._ports, self._commands = parts.ports, parts.commands
        feeds = parts.subscriptions.feeds
        self._inputs = Inputs(context, feeds, parts.clashes, parts.orders, parts.commands.sums)
        self._ports.connect(feeds)
        parts.start.on_restart = self._inputs.starts.note_restart
        self.has_senders = bool(self._commands.endpoints) or any(f.is_connected for f in feeds)

    def listen(self) -> bool:
        """True if a value has arrived. Call it only at a time that the grid has asked for."""
        if self._commands.endpoints:
            self._commands.listen()
        return self._ports.listen() | self._inputs.listen()

    def apply(self, instant: int, is_event: bool, is_new_instant: bool) -> tuple[bool, bool]:
        """Returns whether the grid has changed, and whether it has restarted at other voltages."""
        simulation, ports, start = self._simulation, self._ports, self._parts.start
        restarted = answered = False
        if ports.all:
            if start.is_open and (answered := any(port.answered for port in ports.all)):
                restarted = start.follow_answers()
                self._inputs.follow_new_start()
                is_event |= simulation.advance_towards(simulation.time)
            answered |= ports.apply_loose(is_new_instant)
        values = self._inputs.apply()
        events = self._commands.apply(instant) if self._commands.endpoints else []
        if start.is_open:
            held = self._inputs.starts.take_sources() | values
            start.is_disturbed |= bool(values or events)
            start.changes += [partial(simulation.set, *each) for each in held.items()]
            start.changes += [partial(simulation.act, event) for event in events]
        if ports.iterating and (is_event or values or events):
            self._parts.stepper.iterate_across_jump()
        elif ports.iterating and restarted:
            self._parts.iteration.publish_voltages(ports.iterating)
        return bool(answered or values or events), restarted
