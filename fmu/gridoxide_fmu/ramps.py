"""The inputs that move evenly to a new value over the next step, as [fmu] ramp lists them."""

from collections.abc import Sequence

from gridoxide import InputError, Simulation
from gridoxide_fmu.manifest import Input


def ramping(simulation: Simulation, inputs: Sequence[Input]) -> list[bool]:
    """For each of `inputs`, whether it ramps."""
    analogue = {each.name for each in inputs if not each.boolean}
    patterns = simulation.study["fmu"]["ramp"]
    chosen = analogue if patterns is True else set()
    for pattern in patterns if isinstance(patterns, list) else []:
        found = analogue.intersection(each.name for each in simulation.find_inputs(pattern))
        if not found:
            raise InputError(
                f"'{pattern}' is no analogue input of this FMU.\n"
                "List it under [interface] inputs, or remove it. A switch cannot ramp."
            )
        chosen |= found
    # A boundary's values hold from the instant that they are set, and its source turns itself.
    return [each.name in chosen and not each.is_of_a_boundary for each in inputs]
