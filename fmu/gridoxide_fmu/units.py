"""A unit's name as FMI's BaseUnit: a factor, and the exponents of the SI base units."""

from gridoxide import Describer, Simulation
from gridoxide.fmi.unit_names import define
from gridoxide_fmu.manifest import Manifest


def base_units(manifest: Manifest, simulation: Simulation) -> dict[str, dict[str, str] | None]:
    """For each unit that a variable has. One that only blocks use is as their FMUs define it."""
    reals = [each for each in manifest.variables if not each.boolean]
    of_grid = {each.unit for each in reals if not each.name.startswith("block_")}
    of_blocks = Describer(simulation).block_units
    return {
        unit: of_blocks[unit] if unit in of_blocks.keys() - of_grid else base_unit(unit)
        for unit in sorted({each.unit for each in reals})
    }


def base_unit(name: str) -> dict[str, str] | None:
    """The attributes of a unit such as `pu/deg²` or `MW·s`. None if it is not understood."""
    if not (own := define(name, is_own=True)):
        return None
    attributes = {base: str(exponent) for base, exponent in own.exponents.items()}
    attributes |= {"factor": repr(own.factor)} if own.factor != 1 else {}
    return attributes | ({"offset": repr(own.offset)} if own.offset else {})
