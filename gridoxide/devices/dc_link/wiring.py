"""A DC link as its model sees it. Powers are in MW and Mvar, and DC values in kV, kA and ohms."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gridoxide.devices.unit.inverters.terminal import surge_conductance
from gridoxide.language import Model, Parameter, Wire, Wiring
from gridoxide.language.maths import Expr, Pair, both, magnitude, maximum, minimum, where
from gridoxide.language.trace import Trace
from gridoxide.network.dc_lines import VscEndData

SIDES = "from", "to"
# Only a bus with no source is below this voltage. A bolted fault leaves about 1e-5 pu.
DEAD = 1e-10
_NOTABLE_REMAINDER = 0.03  # of an end's apparent power

Powers = tuple[Pair, Pair]
"""The active and reactive power that each end draws."""


class Bridge(NamedTuple):
    no_load_kv: Expr  # with no delay, at the starting AC voltage
    commutation: Expr  # the DC voltage that overlap takes for each kA
    resistance: Expr  # likewise, the windings
    start_cosine: Expr  # of the delay or the extinction angle


def _for_each_end(*names: str) -> dict[str, Parameter]:
    return {f"{name}_{side}": Parameter(name, unit="") for side in SIDES for name in names}


class Link(Wiring):
    """`from` is the rectifier, or the first converter of a VSC line."""

    parameters = Wiring.parameters | _for_each_end("start_p", "start_q")

    far_bus = Parameter("row of the `to` bus", unit="")
    far_vm = Parameter("its voltage in the power flow")
    resistance = Parameter("of the DC line", unit="ohm")
    ordered_end = Parameter("0 if the power order holds at `from`, and 1 if at `to`", unit="")
    start_kv = Parameter("DC voltage at the end that controls it", unit="kV")
    start_ka = Parameter("DC current towards that end", unit="kA")

    p_from = Wire("drawn from the bus", "MW")
    q_from = Wire("likewise", "Mvar")
    p_to = Wire("likewise", "MW")
    q_to = Wire("likewise", "Mvar")
    vdc_from = Wire("DC voltage", "kV")
    vdc_to = Wire("likewise", "kV")
    idc = Wire("DC current, from `from` to `to`", "kA")
    state = Wire("0 running, 1 blocked, 2 bypassed, 3 restarting", "1")

    def __init__(self, trace: Trace, scope: str):
        super().__init__(trace, scope)
        self._terminals = self.terminal, trace.terminal(scope, self.far_bus)
        self.vm = tuple(magnitude(*each.voltage) for each in self._terminals)
        self.start_vms = self.start_vm, self.far_vm
        self.start_powers = tuple(
            (self.given(f"start_p_{side}"), self.given(f"start_q_{side}")) for side in SIDES
        )

    @property
    def unfit(self) -> Expr:
        """Above 0 while it is switched off, or either of its buses is dead."""
        return maximum(0.5 - self.online, DEAD - minimum(*self.vm))

    def order(self, name: str, start: Expr, unit: str) -> Expr:
        """The sum of two inputs: `name`, and `d` + `name`, from zero."""
        scale = 1 / self.system_mva
        held = self.input(name, start * scale, unit, scale=scale)
        return (held + self.input(f"d{name}", 0.0, unit, scale=scale)) * self.system_mva

    def draw(
        self, model: Model, powers: Callable[[Any], Powers], at_start: Powers, share: Expr
    ) -> None:
        """`powers` takes both AC voltages, and must fall with their squares near zero.

        What `at_start` leaves of the power flow's is an admittance, times `share`.
        """
        now, linear, fits = powers(self.vm), powers(self.start_vms), 1
        for end, (side, terminal) in enumerate(zip(SIDES, self._terminals, strict=True)):
            square, per_start = self.vm[end] ** 2, 1 / self.start_vms[end] ** 2
            wanted, size = self.start_powers[end], magnitude(*self.start_powers[end])
            rest = [wanted[axis] - at_start[end][axis] for axis in (0, 1)]
            fits = both(fits, magnitude(*rest) <= _NOTABLE_REMAINDER * size + 1)
            g, b = (
                self.ease * now[end][axis] / square
                + ((1 - self.ease) * linear[end][axis] + share * rest[axis]) * per_start
                for axis in (0, 1)
            )
            # Surge arresters, as on a unit's converter.
            g += surge_conductance(self.vm[end], self.online * self.ease * size)
            setattr(self, f"p_{side}", g * square)
            setattr(self, f"q_{side}", b * square)
            (real, imaginary), scale = terminal.voltage, -1 / self.system_mva
            terminal.current = (
                scale * (g * real + b * imaginary),
                scale * (g * imaginary - b * real),
            )
            terminal.acts_as = "load"
            for part, power in zip((g, b), wanted, strict=True):
                self.initially((part * square - power) / self.system_mva)
        model.expect(
            fits,
            "the power flow's power at a terminal is over 3% from what its converter draws, and an "
            "admittance makes up the difference",
        )

    def show_state(self, runs: Expr, bypassed: Expr, restarts: Expr) -> None:
        self.state = where(runs, where(bypassed, 2.0, where(restarts, 3.0, 0.0)), 1.0)

    def equations(self, wires: Any) -> None:
        pass


class TwoTerminal(Link):
    parameters = Link.parameters | _for_each_end(*Bridge._fields)

    scheduled_kv = Parameter("VSCHD", unit="kV")
    compounding = Parameter("RCOMP", unit="ohm")
    switch_kv = Parameter("VCMOD", unit="kV")
    margin = Parameter("DELTI")
    holds_power = Parameter("0 if the order is one of current", unit="")
    holds_gamma = Parameter("1 if the inverter holds its angle, and not the voltage", unit="")

    alpha = Wire("the rectifier's delay angle", "rad")
    gamma = Wire("the inverter's extinction angle", "rad")

    def bridge(self, end: int) -> Bridge:
        return Bridge(*(self.given(f"{name}_{SIDES[end]}") for name in Bridge._fields))


class Vsc(Link):
    parameters = Link.parameters | _for_each_end(*VscEndData._fields)

    def converter(self, end: int) -> VscEndData:
        return VscEndData(*(self.given(f"{name}_{SIDES[end]}") for name in VscEndData._fields))
