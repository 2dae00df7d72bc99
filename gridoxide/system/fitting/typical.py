"""Puts typical models on every running unit."""

from dataclasses import replace

import numpy as np

from gridoxide.devices.equipment import Fitted
from gridoxide.devices.kind import Kind
from gridoxide.devices.unit.typical import (
    HIGHEST_ABSORPTION,
    HIGHEST_LOADING,
    SUBTRANSIENT_REACTANCE,
    TYPICAL,
)
from gridoxide.devices.warnings import Warnings
from gridoxide.network import Grid, PowerFlow
from gridoxide.system.fitting.user_models import Library


def suit_typical(grid: Grid, flow: PowerFlow, warnings: Warnings) -> Grid:
    """The grid, with the units' bases and impedances made to suit those models."""
    units = grid.units
    output, vm = flow.unit_power * grid.base_mva, np.abs(flow.voltage[units.bus])
    base = np.where(np.abs(output) > units.base_mva, np.abs(output) / HIGHEST_LOADING, 0.0)
    base = np.maximum(base, -output.imag / (HIGHEST_ABSORPTION * np.where(vm > 0, vm, 1) ** 2))
    for row in np.flatnonzero(base > units.base_mva):
        text = "Typical models get a larger base where MBASE is too small for the unit's output"
        warnings.about(units.name[row], text)
    units = replace(
        units,
        base_mva=np.maximum(base, units.base_mva),
        source_impedance=np.full(len(output), 1j * SUBTRANSIENT_REACTANCE),
    )
    return replace(grid, units=units)


def fit_typical(units: Kind, library: Library) -> None:
    models = [(library[name], values) for name, values in TYPICAL.items()]
    for row in np.flatnonzero(units.in_service).tolist():
        units.equipped[row] = {
            model.place(): Fitted(model, dict(values), {}, "typical") for model, values in models
        }
