"""Applies the values that have arrived to the simulation's inputs. Ports apply their own."""

import math

from gridoxide import Signal, Simulation
from gridoxide_federate.inputs.arbitration import Arbiters
from gridoxide_federate.inputs.clash_warnings import ClashWarnings
from gridoxide_federate.inputs.combining import LoadSums, rule_for
from gridoxide_federate.inputs.feeds import Arrival, Feed, arrivals
from gridoxide_federate.inputs.orders import Orders
from gridoxide_federate.inputs.signal_names import can_ramp
from gridoxide_federate.inputs.starts import Starts
from gridoxide_federate.inputs.timeline_notes import TimelineNotes
from gridoxide_federate.shared.context import Context


class _CachedValues(dict[str, float]):
    """Each input's value, asked of the simulation only once, since that is slow."""

    def __init__(self, simulation: Simulation):
        self._simulation = simulation

    def __missing__(self, name: str) -> float:
        return self.setdefault(name, self._simulation.get(name))


class Inputs:
    def __init__(
        self,
        context: Context,
        feeds: list[Feed],
        clashes: ClashWarnings,
        orders: Orders,
        sums: LoadSums,
    ):
        self._context, self._simulation = context, context.simulation
        self._orders, self._sums = orders, sums
        self._feeds = [feed for feed in feeds if not feed.wiring.is_of_port]
        senders: dict[Signal, list[Feed]] = {}
        for feed in feeds:  # ports' too, so that a rule which they cannot follow is refused
            for signal in feed.signals:
                senders.setdefault(signal, []).append(feed)
        self._rules = {s: rule for s, own in senders.items() if (rule := rule_for(s, own))}
        # Each sender's last value, for the inputs that a rule combines.
        self._last_values: dict[Signal, dict[Feed, float]] = {signal: {} for signal in self._rules}
        self._arbiters = Arbiters(context, clashes, orders, senders, self._rules)
        # The senders of each input that a relay may set too.
        self._beside_relay = {s.name: own for s, own in senders.items() if orders.may_have_relay(s)}
        for signal, own in senders.items():
            if signal.name in sums and any(f.wiring.is_of_port and f.is_connected for f in own):
                context.warn(
                    f"{signal.name} takes both publications and an endpoint's bare values. On a "
                    "port these replace each other, and do not add up: give each its own port."
                )
        ramped = (signal for feed in self._feeds if feed.wiring.ramp for signal in feed.signals)
        self._ramped = {signal.name for signal in ramped if can_ramp(signal)}
        fed = {signal for feed in self._feeds for signal in feed.signals}
        self.starts = Starts(context, fed if context.study["port"] else ())
        self._arrived: list[Arrival] = []
        self._ramp_targets: dict[str, float] = {}
        self._cached = _CachedValues(self._simulation)
        self._notes = TimelineNotes(context.timeline, senders) if context.timeline else None

    def listen(self) -> bool:
        """Reads the new values, and keeps them for `apply`. True if there are any."""
        before = len(self._arrived)
        self._arrived += arrivals(self._feeds)
        return len(self._arrived) > before

    def apply(self) -> dict[str, float]:
        """Sets each input that has a new value. Returns those that jumped."""
        if self._beside_relay:
            self._note_port_powers()
        if not self._arrived:
            return {}
        arrived, self._arrived = self._arrived, []
        if not self._notes:
            return self._set(arrived)
        aims = {name: self._ramp_targets.get(name, self._cached[name]) for name in self._ramped}
        changed = self._set(arrived)
        ramps = {name: aim for name, aim in self._ramp_targets.items() if aim != aims.get(name)}
        self._notes.note(self._simulation.time, arrived, changed | ramps)
        return changed

    def _set(self, arrived: list[Arrival]) -> dict[str, float]:
        changed = {}
        arbitrated = [each for each in arrived if each[1] in self._arbiters]
        if arbitrated:
            arrived = [each for each in arrived if each[1] not in self._arbiters]
            for name, value in self._arbiters.settle(arbitrated).items():
                self.starts.note_value(name, value)
                if self._force(name, value):
                    changed[name] = value
        for name, value in self._combined(arrived).items():
            if name in self._sums:
                value = self._sums.with_published(name, value)
                for known in (self._cached, self._ramp_targets):  # a message may have moved it
                    known.pop(name, None)
            if name in self._beside_relay and value != self._simulation.get(name):
                keys = {feed.key for feed, signal, _ in arrived if signal.name == name}
                self._orders.note_value(name, value, keys, self._context.now)
            self.starts.note_value(name, value)
            if name in self._ramped:
                if value != self._ramp_targets.get(name):
                    self._ramp(name, value)
            elif value != self._cached[name] and self._simulation.set(name, value):
                changed[name] = self._cached[name] = value
        return changed

    def follow_new_start(self) -> None:
        self._cached.clear()
        for name, value in self._ramp_targets.items():
            self._ramp(name, value)

    def _note_port_powers(self) -> None:
        """Every answer replaces what a relay has set on a port, even if it is a repeat."""
        for name, feeds in self._beside_relay.items():
            last = max(feeds, key=lambda feed: feed.heard_at)
            if last.wiring.is_of_port:
                self._orders.note_value(name, self._simulation.get(name), [last.key], last.heard_at)

    def _ramp(self, name: str, value: float) -> None:
        simulation, self._ramp_targets[name] = self._simulation, value
        simulation.ramp(name, value, simulation.time + simulation.exchange)

    def _force(self, name: str, value: float) -> bool:
        """Applies a value even if it is the last one again, which `Simulation.set` would skip.
        True if the input has jumped."""
        if name in self._ramped:
            self._ramp(name, math.nextafter(value, math.inf))
            self._ramp(name, value)
            return False
        if value == self._cached[name]:
            return self._simulation.act({"type": "set", "target": name, "value": value})
        self._cached[name] = value
        return self._simulation.set(name, value)

    def _combined(self, arrived: list[Arrival]) -> dict[str, float]:
        """One value for each input that has heard from a sender."""
        values, shared = {}, set()
        for feed, signal, value in arrived:
            values[signal.name] = value
            if signal in self._last_values:
                self._last_values[signal][feed] = value
                shared.add(signal)
        for signal in shared:
            values[signal.name] = self._rules[signal](self._last_values[signal].values())
        return values
