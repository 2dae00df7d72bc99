"""An element as its models see it, and the wires between them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from casadi import SX, jacobian

from gridoxide.errors import suggestion
from gridoxide.language.maths import Expr
from gridoxide.language.model import Model, Parameter
from gridoxide.language.trace import Trace


@dataclass
class Wire:
    """A signal between the models of an element. One sets it, and any may read it."""

    description: str
    output_unit: str | None = None  # given if the wire is an output of the element
    otherwise: Callable[[Any], Expr] | None = None  # its value if it is read but never set
    name: str = field(default="", init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, wires: "Wiring | None", owner: type) -> Expr:
        if wires is None:
            return self
        wires.trace.read.add(wires.scope + self.name)
        return wires.variable(self.name)

    def __set__(self, wires: "Wiring", value: Expr) -> None:
        own = wires.trace.symbols.get(wires.scope + self.name)
        if own is not None and isinstance(value, SX) and jacobian(value, own).is_one():
            raise ValueError(
                f"'{self.name}' is added to itself. Read it as wires.take('{self.name}')"
            )
        wires.trace.define(wires.scope + self.name, value)
        if self.output_unit is not None:
            wires.trace.units[wires.scope + self.name] = self.output_unit


class Wiring(Model):
    """An element at a bus, as its models see it. Its own equations run after theirs."""

    bus = Parameter("row of the bus table", unit="")
    system_mva = Parameter("the system's base", unit="MVA")
    frequency = Parameter("nominal frequency", unit="Hz")
    start_vm = Parameter("the bus's voltage in the power flow")
    start_angle = Parameter("the bus's angle in the power flow", unit="rad")

    def __init__(self, trace: Trace, scope: str):
        super().__init__(trace, scope)
        self.terminal = trace.terminal(scope, self.bus)
        self.bus_voltage = self.terminal.voltage
        self.online = trace.setting(scope + "online", 1.0)
        self.models: list[Any] = []  # those whose equations have run
        self.partners: list[Any] = []  # the other elements of the same device

    def __setattr__(self, name: str, value: Any) -> None:
        # A mistyped wire would otherwise be a new attribute, and the model would have no effect.
        if isinstance(value, SX) and name != "online" and not hasattr(type(self), name):
            raise ValueError(self._lacks(name))
        super().__setattr__(name, value)

    @classmethod
    @cache
    def _wires(cls) -> dict[str, Wire]:
        return {name: item for name in dir(cls) if isinstance(item := getattr(cls, name), Wire)}

    def _lacks(self, name: str) -> str:
        element = type(self).__name__.lower()
        return f"the {element} has no wire '{name}'.{suggestion(name, self._wires())}"

    @property
    def base_speed(self) -> Expr:
        """Nominal frequency in rad/s."""
        return 2 * math.pi * self.frequency

    def inject(self, real: Expr, imaginary: Expr) -> None:
        """The current into the bus, on the system base."""
        self.terminal.current = real, imaginary

    def is_set(self, wire: str) -> bool:
        return self.trace.is_given(self.scope + wire)

    def asks_for(self, wire: str) -> bool:
        """Whether a model has read that wire."""
        return self.scope + wire in self.trace.read

    def take(self, wire: str) -> Expr:
        """What the wire carries so far. The caller sets it anew, and every reader sees that."""
        if wire not in self._wires():
            raise ValueError(self._lacks(wire))
        self.expect(
            self.asks_for(wire), f"no model reads '{wire}', so a change to it has no effect"
        )
        if self.scope + wire in self.trace.definitions:
            return self.trace.definitions.pop(self.scope + wire)
        if otherwise := self._wires()[wire].otherwise:
            return otherwise(self)
        raise ValueError(f"'{wire}' is worked out after every model, and cannot be taken")

    def set_point(self, name: str, guess: Expr, unit: str = "pu", scale: Expr = 1.0) -> Expr:
        """The sum of two inputs: `name`, chosen at the start, and `d` + `name`, from zero."""
        chosen = self.input(name, guess, unit, solved=True, scale=scale)
        return chosen + self.input(f"d{name}", 0.0, unit, scale=scale)

    def connect_loose_wires(self) -> None:
        # A default may read another wire, so look again after each.
        while loose := [
            (name, wire.otherwise)
            for name, wire in self._wires().items()
            if wire.otherwise and self.scope + name in self.trace.symbols and not self.is_set(name)
        ]:
            name, otherwise = loose[0]
            setattr(self, name, otherwise(self))
