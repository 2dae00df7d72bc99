"""What `gridoxide check` reports: a study read and started, with nothing compiled."""

from collections import Counter
from typing import Any

import numpy as np

from gridoxide.devices.equipment import in_order
from gridoxide.study import Study
from gridoxide.system.start import fill_start
from gridoxide.system.system import System


def check_study(study: Study) -> dict[str, Any]:
    system = System(study)
    system.script.warn_of_late_events(system.warnings)
    if study.blocks:
        from gridoxide.simulation.blocks import Blocks

        start = Blocks(system).start(0.0, {})
        flow, residual = start.flow, start.residual
    else:
        flow, residual = fill_start(system, {})
    grid, live = system.grid, np.flatnonzero(flow.voltage)
    vm = np.abs(flow.voltage)
    equipped = (equipment for kind in system.case.kinds for equipment in kind.equipped.values())
    fitted = [each for equipment in equipped for each in in_order(equipment)]
    extremes = {
        name: {"bus": grid.buses.name[live[pick(vm[live])]], "vm": float(vm[live[pick(vm[live])]])}
        for name, pick in (("lowest_voltage", np.argmin), ("highest_voltage", np.argmax))
        if len(live)
    }
    return {
        "version": 1,
        "status": "ok",
        "buses": len(grid.buses.name),
        "branches": len(grid.branches.name),
        "loads": len(grid.loads.name),
        "units": len(grid.units.name),
        "models": dict(Counter(each.model.__name__ for each in fitted)),
        "unknowns": system.unknowns,
        "power_flow": {
            "iterations": flow.iterations,
            "mismatch": flow.mismatch,
            "generation_mw": float(flow.unit_power.real.sum() * grid.base_mva),
            **extremes,
        },
        "start_residual": residual,
        "events": len(system.study.events),
        "relays": len(system.study.relays),
        "blocks": [block.name for block in study.blocks],
        "outputs": [each.signal.name for each in system.script.outputs],
        "inputs": [each.signal.name for each in system.script.inputs],
        "warnings": list(system.warnings.messages),
    }
