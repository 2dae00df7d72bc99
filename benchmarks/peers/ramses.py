"""Runs a case with typical models in RAMSES, whose licence keeps it out of the product.

RAMSES keeps its state in globals, so each run needs a process of its own.
"""

import math
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import stepss  # type: ignore[import-untyped, import-not-found, unused-ignore]

from benchmarks.case import Case, write_study
from benchmarks.isolation import clock
from benchmarks.trace import Trace, Values
from gridoxide.devices.unit.typical import TYPICAL
from gridoxide.network import Grid
from gridoxide.study import load_study
from gridoxide.system.system import System

# With one voltage level, ohms convert to pu alike at every bus.
KV = 100.0
# RAMSES spreads a switching over its shortest step, so a longer one would make most of its error.
_SHORTEST_STEP = 2e-5
SETTINGS = (
    "$SCHEME DE",
    "$SKIP_CONV T",
    "$FULL_UPDATE F",
    "$OMEGA_REF COI",
    "$NB_THREADS 1",
    "$OBS_BUFFER_SIZE 1",
)


def run_ramses(folder: Path, case: Case, tolerance: float, rule: str) -> Trace:
    """`rule` is TR, trapezoidal, or BD, BDF2."""
    system = System(load_study(write_study(case.tables(), folder)))
    records = [record("$PLOT_STEP", _SHORTEST_STEP), *_network(system), *_units(system)]
    disturbances = _disturbances(case, system.grid, rule)
    seconds, taken, results = simulate(
        folder, records, disturbances, "BUS *", case.end, case.step, tolerance
    )
    signals: dict[str, Values] = {}
    for row, name in enumerate(system.grid.buses.name):
        bus = results.getBus(f"b{row}")
        signals |= {f"{name}.vm": bus.mag.value, f"{name}.va": np.radians(bus.pha.value)}
    return Trace(seconds, taken, bus.mag.time, signals, case.fault_times)


def simulate(
    folder: Path,
    records: list[str],
    disturbances: str,
    observed: str,
    end: float,
    step: float,
    tolerance: float,
) -> tuple[float, int, Any]:
    """The seconds and the steps that RAMSES takes, and its reader of the results.

    `tolerance` is the network's. The units get half of it, as they do by default.
    """
    tolerances = record("$NEWTON_TOLER", tolerance, tolerance / 2, tolerance / 2)
    os.chdir(folder)
    Path("case.dat").write_text(
        "".join(f"{each} ;\n" for each in [*SETTINGS, tolerances, *records])
    )
    Path("case.dst").write_text(disturbances)
    Path("case.obs").write_text(f"{observed}\n\n")
    files = stepss.cfg()
    files.addData("case.dat")
    files.addDst("case.dst")
    files.addObs("case.obs")
    files.addTrj("case.trj")
    files.addOut("case.out")

    warnings.simplefilter("ignore")  # it warns of each simulator that is deleted
    simulator = stepss.sim()
    simulator.execSim(files, 0.0)
    now = clock()
    began = now()
    simulator.contSim(end)
    seconds = now() - began
    if simulator.getSimTime() < end - step:
        raise RuntimeError(f"RAMSES stopped early:\n{Path('case.out').read_text()[-2000:]}")
    simulator.contSim(simulator.getInfTime())  # writes the rows, which is not timed

    taken = int(re.findall(r"Time steps\s+(\d+)", Path("case.out").read_text())[-1])
    return seconds, taken, stepss.extractor("case.trj")


def record(*words: object) -> str:
    return " ".join(f"{word:.14g}" if isinstance(word, float) else str(word) for word in words)


def _network(system: System) -> Iterator[str]:
    """RAMSES turns what a bus's voltages leave over into an impedance: the loads and shunts."""
    grid, flow, branches = system.grid, system.case.flow, system.grid.branches
    yield record("FNOM", grid.frequency)
    yield record("$S_BASE", grid.base_mva)
    for row, voltage in enumerate(flow.voltage):
        yield record("BUS", f"b{row}", KV)
        yield record("LFRESV", f"b{row}", abs(voltage), flow.angle[row])
    for row in np.flatnonzero(branches.in_service).tolist():
        forward, backward = -branches.y_ft[row], -branches.y_tf[row]
        admittances = forward, backward, branches.y_ff[row] - forward, branches.y_tt[row] - backward
        parts = [part for each in admittances for part in (each.real, each.imag)]
        ends = f"b{branches.from_bus[row]}", f"b{branches.to_bus[row]}"
        yield record("NRTP", f"l{row}", *ends, *parts, 1)


def _units(system: System) -> Iterator[str]:
    machine, exciter, governor = (TYPICAL[name] for name in ("GENROU", "SEXS", "TGOV1"))
    # RAMSES saturates by m·V^n, which is put through GENROU's two points.
    exponent = math.log(machine["s12"] / machine["s10"]) / math.log(1.2)
    windings = record(
        *(machine[name] for name in ("xl", "xd", "xd1", "x2", "xq", "xq1", "x2", "s10")),
        exponent,
        0.0,
        *(machine[name] for name in ("tdo1", "tdo2", "tqo1", "tqo2")),
    )
    lead = exciter["ta_tb"] * exciter["tb"]
    regulator = record(lead, *(exciter[name] for name in ("tb", "k", "te", "emin", "emax")))
    # ENTSOE_simp is TGOV1 without the turbine's damping, which is zero here.
    turbine = record(*(governor[name] for name in ("r", "t1", "vmin", "vmax", "t2", "t3")))
    units = system.grid.units
    for row in np.flatnonzero(units.in_service):
        power, base = system.case.flow.unit_power[row] * system.grid.base_mva, units.base_mva[row]
        rotor = machine["h"], machine["d"], machine["xd"] - machine["xl"]
        place = f"g{row}", f"b{units.bus[row]}", 0, 0, power.real, power.imag
        head = record("SYNC_MACH", *place, base, base, *rotor)
        yield f"{head}\n XT {windings}\n EXC SEXS {regulator}\n TOR ENTSOE_simp {turbine}"


def _disturbances(case: Case, grid: Grid, rule: str) -> str:
    bus = f"b{grid.buses.name.index(f'bus_{case.bus}')}"
    applied, cleared = case.fault_times
    return (
        f"0.0 CONTINUE SOLVER {rule} {case.step} {_SHORTEST_STEP:f} 0. ALL\n"
        f"{applied} FAULT BUS {bus} 0. {case.reactance * KV**2 / grid.base_mva}\n"
        f"{cleared} CLEAR BUS {bus}\n"
        f"{case.end + 2 * case.step} STOP\n"
    )
