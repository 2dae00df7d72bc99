"""All the ports that partners feed. It hands each answer to its port.

A port either iterates with its partner (`iteration.py`), or is loose: it draws each answer as it
comes, and does not go back.
"""

import cmath

from gridoxide_federate.inputs.feeds import Feed, arrivals
from gridoxide_federate.inputs.wiring import Wiring
from gridoxide_federate.outputs.publications import Outputs
from gridoxide_federate.ports.port import Port
from gridoxide_federate.shared.context import Context


class Ports:
    def __init__(self, context: Context, wirings: list[Wiring], outputs: Outputs):
        tables = {table["name"]: table for table in context.tables["port"]}
        named: dict[str, Port] = {}
        self._places: dict[str, tuple[Port, str]] = {}
        for wiring in wirings:
            for signal in wiring.signals if wiring.is_of_port else ():
                name, _, axis = signal.name.removeprefix("port_").partition(".")
                if name not in named:
                    named[name] = Port(context, name, tables.get(name), outputs)
                named[name].ramp |= wiring.ramp
                self._places[signal.name] = named[name], axis
        self.all = list(named.values())
        self.iterating = [port for port in self.all if port.iterates]
        self._loose = [port for port in self.all if not port.iterates]
        self._rows = {port: row for row, port in enumerate(self._loose)}
        self._read_loose = context.simulation.reader(
            *(f"port_{port.name}.{each}" for port in self._loose for each in ("vm", "va"))
        )
        self._feeds: list[Feed] = []
        self._just_published: set[Port] = set()
        self._iterating_feeds: list[Feed] = []

    def connect(self, feeds: list[Feed]) -> None:
        self._feeds = [feed for feed in feeds if feed.wiring.is_of_port]
        for feed in self._feeds:
            ports = [self._places[signal.name][0] for signal in feed.signals]
            if any(port.iterates for port in ports):
                self._iterating_feeds.append(feed)
            for port in ports if feed.is_connected else ():
                port.senders.add(feed)
                port.voltage_in_outputs |= feed.wiring.shape != "complex"

    def expect_late_answers(self) -> bool:
        """True if a lagging port's voltage has gone out in this nanosecond."""
        self._just_published = {
            port for port in self._loose if port.lagging and port.was_just_published
        }
        return bool(self._just_published)

    @property
    def allow_second_outputs(self) -> bool:
        """Whether the outputs may go out twice at this instant. Not if a lagging partner reads
        its voltage there: it would be unclear which of the two it answers."""
        return not any(
            port.lagging and port.voltage_in_outputs and port.is_due for port in self._loose
        )

    def listen(self, only_iterating: bool = False, crossed: bool = False) -> bool:
        """Reads the new answers; True if there are any. Those that have `crossed` were sent
        before the latest voltages were seen."""
        heard = False
        for feed, signal, value in arrivals(
            self._iterating_feeds if only_iterating else self._feeds
        ):
            port, axis = self._places[signal.name]
            port.hear(feed, axis, value, crossed and port in self._just_published)
            heard = True
        return heard

    def apply_loose(self, is_new_instant: bool) -> bool:
        """Draws the loose ports' answers. True if a power has jumped."""
        has_jumped = False
        for port in self._loose:
            if port.answered or (is_new_instant and len(port.senders) > 1):
                has_jumped |= port.apply()
        return has_jumped

    def publish_loose(self) -> None:
        self._publish([port for port in self._loose if port.is_due])

    def correct_loose(self) -> None:
        """Publishes once more, after the answers of an instant."""
        with_outputs = self.allow_second_outputs
        prompt = (port for port in self._loose if port.is_due and not port.lagging)
        self._publish([port for port in prompt if with_outputs or not port.voltage_in_outputs])

    def _publish(self, ports: list[Port]) -> None:
        """One reading serves them all, since a call into the engine costs more than its work."""
        polar = self._read_loose().reshape(-1, 2).tolist() if ports else []
        for port in ports:
            port.publish(cmath.rect(*polar[self._rows[port]]))


def all_answered(ports: list[Port]) -> bool:
    return all(port.answered >= port.senders for port in ports)
