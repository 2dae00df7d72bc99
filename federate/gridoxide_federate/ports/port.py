"""One port: the voltage that the grid last published, and the powers that answered it."""

import cmath
import math
from typing import Any

from gridoxide import InputError
from gridoxide_federate.broker.c_api import call
from gridoxide_federate.broker.library import lib
from gridoxide_federate.inputs.feeds import Feed
from gridoxide_federate.outputs.publications import Outputs, register_publication
from gridoxide_federate.ports.shares import HOLDS, Shares
from gridoxide_federate.shared.context import Context
from gridoxide_federate.timing.clock import ANSWER_TIME

_DEFAULT_SETTINGS: dict[str, Any] = {"period": None, "ramp": False, "lagging": False}


class Port:
    def __init__(self, context: Context, name: str, table: dict[str, Any] | None, outputs: Outputs):
        self._context, self._simulation = context, (simulation := context.simulation)
        self.name, settings = name, table or _DEFAULT_SETTINGS
        declared = next(each for each in context.study["port"] if each["name"] == name)
        self.has_own_period = settings["period"] is not None
        self.lagging = declared["lagging"] or settings["lagging"]
        self.beat = context.timetable.beat(settings["period"])
        bus = declared["bus"] or declared["unit"].split("_")[1]
        voltages = {f"port_{name}.vm", f"bus_{bus}.vm"}
        self._output_beats = outputs.beats_of(voltages) or [context.timetable.exchange]
        self.ramp: bool = settings["ramp"]
        self._period: float = settings["period"] or simulation.exchange
        self.iterates = context.tables["iteration"]["when"] == "always" and not self.lagging
        self._scale = declared["scale"]
        self._read = simulation.reader(
            *(f"port_{name}.{each}" for each in ("vm", "va", "p_drawn", "q_drawn"))
        )
        self.voltage_in_outputs = False  # its partner reads the voltage among the outputs
        self.senders: set[Feed] = set()
        self.answered: set[Feed] = set()  # those whose answer is not yet applied
        # In the partners' MW and Mvar: the sum of their last answers.
        self.demand = {axis: simulation.get(f"port_{name}.{axis}") for axis in "pq"}
        hold = HOLDS[declared["hold"]]
        self._shares = {axis: Shares(hold, self._period, self._present_vm) for axis in "pq"}
        self._fresh_axes: set[str] = set()  # of p and q
        self._seen: dict[Feed, tuple[int, float]] = {}  # when each last answered, and what voltage
        self._once_on_time: set[Feed] = set()
        self.published = self._published_before = 0j  # pu: the last two voltages
        self._published_at = 0  # HELICS's time, in ns
        self._handle = None
        if table:
            self._volts_per_unit = self._voltage_base(table)
            key = context.key("publication", table["voltage"], f"port_{name}.voltage")
            self._handle = register_publication(context, key, "complex", table["voltage_unit"])

    @property
    def is_due(self) -> bool:
        has_own_key = self._handle is not None
        in_outputs = self.voltage_in_outputs and any(beat.is_due for beat in self._output_beats)
        return in_outputs or (self.beat.is_due and (has_own_key or not self.voltage_in_outputs))

    @property
    def was_just_published(self) -> bool:
        return self._published_at == self._context.clock.granted

    def voltage(self) -> complex:
        return cmath.rect(*self._read()[:2])

    def drawn(self) -> list[float]:
        return list((self._read()[2:] / self._scale).tolist())

    def publish(self, voltage: complex | None = None) -> None:
        """Notes the present voltage, which the caller may have read already, and publishes it if
        the port has a key of its own."""
        clock, voltage = self._context.clock, self.voltage() if voltage is None else voltage
        self._published_before = self.published or voltage
        self.published, self._published_at = voltage, clock.granted
        clock.note_sending()
        if self._handle is not None:
            volts = self.published * self._volts_per_unit
            call(lib.helicsPublicationPublishComplex, self._handle, volts.real, volts.imag)

    def hear(self, feed: Feed, axis: str, power: float, crossed: bool) -> None:
        shares = self._shares[axis]
        shares.hear(feed, power, self._voltage_seen(feed, crossed), self._context.now)
        self.demand[axis] = shares.total
        self._fresh_axes.add(axis)
        self.answered.add(feed)

    def has_heard(self, axis: str) -> bool:
        return any(self._shares[axis].power_of(feed) is not None for feed in self.senders)

    def powers_of(self, feed: Feed) -> list[float]:
        powers = (shares.power_of(feed) for shares in self._shares.values())
        return [power for power in powers if power is not None]

    def forget_fresh_answers(self) -> None:
        self._fresh_axes, self.answered = set(), set()

    def follow_new_start(self) -> None:
        for shares in self._shares.values():
            shares.follow_new_start()

    def apply(self) -> bool:
        """Draws the answers at the voltage that they answer. True if a power has jumped."""
        simulation, now = self._simulation, self._simulation.time
        powers: dict[float, dict[str, float]] = {}
        for axis, shares in self._shares.items():
            if answer := shares.as_one_answer(axis in self._fresh_axes, now):
                powers.setdefault(answer[0], {})[axis] = answer[1]
        if not powers:
            return False
        self.forget_fresh_answers()
        until = now + self._period if self.ramp else now
        for vm, own in powers.items():
            simulation.set_port(self.name, own.get("p"), own.get("q"), vm, until)
        return not self.ramp

    def _present_vm(self) -> float:
        return abs(self.voltage())

    def _voltage_seen(self, feed: Feed, crossed: bool) -> float:
        """The voltage that this answer is to: the last one published, or the one before if a
        lagging partner answered before it saw that."""
        now, seen = self._context.clock.granted, self.published
        last, vm = self._seen.get(feed, (-1, 0.0))
        if not self.lagging:
            return abs(seen)
        if last == now:  # the other half of a complex value
            return vm
        # An answer a nanosecond after the publication comes from one of two kinds of partner:
        # - one with steps of its own, which has seen the new voltage. It fell behind by asking
        #   twice for a time that HELICS had rounded down;
        # - one that the publication woke, which sends its answer to the voltage before.
        # Only the first kind is ever exactly on time, and that tells them apart.
        if crossed and self._published_at > 0:
            self._once_on_time.add(feed)
        partners = self._context.partners
        has_steps = feed in self._once_on_time or partners.keeps_own_steps(feed.sender)
        is_woken = last <= self._published_at and not has_steps
        if crossed or (is_woken and now <= self._published_at + ANSWER_TIME):
            seen = self._published_before
        self._seen[feed] = now, abs(seen)
        return abs(seen)

    def _voltage_base(self, table: dict[str, Any]) -> float:
        if table["voltage_unit"] == "pu":
            return 1.0
        kv: float = table["base_kv"] or self._simulation.get(f"port_{self.name}.base_kv")
        if kv <= 0:
            raise InputError(
                f"[[helics.port]] '{self.name}': its bus has no base voltage. Give base_kv."
            )
        kv /= math.sqrt(3) if table["line_to_neutral"] else 1
        return kv if table["voltage_unit"] == "kV" else 1e3 * kv
