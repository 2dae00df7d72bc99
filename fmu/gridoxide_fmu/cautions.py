"""What an export warns of, beyond the study's own warnings."""

from pathlib import Path

from gridoxide import Simulation
from gridoxide_fmu.manifest import Manifest
from gridoxide_fmu.units import base_units


def cautions(simulation: Simulation, manifest: Manifest) -> list[str]:
    tables = simulation.study
    targets = {each["target"] for each in tables["event"] + [r["action"] for r in tables["relay"]]}
    blocks = [
        f"The block '{each['name']}' travels in the FMU as a copy of {Path(each['fmu']).name}. "
        "That has its own platforms, needs and licence."
        for each in tables["block"]
    ]
    others = [
        f"An event or relay sets {each.name}, but the host's value replaces that at the next step. "
        "Take it out of [interface] inputs, or let the host make the change."
        for each in manifest.inputs
        if each.is_port_power and each.name in targets
    ] + [
        f"The unit {unit!r} is not understood, so a host cannot convert it. In the model, write "
        "it with SI symbols, as in kg/s or MW·s."
        for unit, base in base_units(manifest, simulation).items()
        if base is None
    ]
    return others + blocks
