"""How a converter gives its bus its current, even at a voltage that it is not made for."""

from gridoxide.devices.unit.inverters.following import along, directions
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language import Model
from gridoxide.language.maths import Expr, magnitude, maximum

# Ride-through curves end near 1.2 pu, and a published model is left as it is well beyond that.
_CONDUCTS_ABOVE = 1.5
# Current for each pu beyond: that of a filter's usual 0.2 pu.
_CONDUCTANCE = 5.0


def surge_conductance(vt: Expr, share: Expr) -> Expr:
    vm = maximum(vt, _CONDUCTS_ABOVE)
    return share * _CONDUCTANCE * (vm - _CONDUCTS_ABOVE) / vm


def deliver(wires: Unit, real: Expr, imaginary: Expr) -> None:
    """Give the bus the controlled current, less what the diodes and surge arresters take.

    Without them, a current of fixed size reaches any voltage in an island that is open or is
    mostly capacitance, and the network has false solutions there. They draw in phase with the
    voltage, since a reactive current could itself resonate.
    """
    conductance = surge_conductance(magnitude(*wires.bus_voltage), wires.online * wires.ease)
    wires.i_real = real - conductance * wires.bus_voltage[0]
    wires.i_imaginary = imaginary - conductance * wires.bus_voltage[1]


def deliver_following(
    model: Model, wires: Unit, delivered: tuple[Expr, Expr], states: tuple[Expr, Expr]
) -> None:
    """Active and reactive current, set by the bus's angle. `states` do not depend on the bus."""
    voltage = wires.v_real, wires.v_imaginary
    followed, tracked = directions(model, voltage, wires.vt, wires.start_angle)
    # With no ease, the current does not depend on the voltage.
    currents = zip(along(followed, *delivered), along(tracked, *states), strict=True)
    deliver(wires, *(wires.online * (held + model.ease * (own - held)) for own, held in currents))
