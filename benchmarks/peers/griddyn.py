"""Runs a MATPOWER case with typical models in GridDyn, which needs a Python of its own."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.case import Case, write_study
from benchmarks.isolation import clock_name
from benchmarks.trace import Trace
from gridoxide.devices.unit.typical import TYPICAL
from gridoxide.study import load_study
from gridoxide.system.system import System

_RUN = """
import json, sys, time, griddyn
simulation = griddyn.load("case.xml")
simulation.time_domain.initialize()
clock = getattr(time, sys.argv[2])
began = clock()
simulation.time_domain.run_until(float(sys.argv[1]))
seconds = clock() - began
rows = [list(row.values()) for row in simulation.recorders["voltages"].as_dicts()]
with open("result.json", "w") as file:
    json.dump({"seconds": seconds, "rows": rows}, file)
"""
_PQ, _PV, _SLACK = 1, 2, 3


def run_griddyn(folder: Path, case: Case, tolerance: float, python: str) -> Trace:
    """With the controls' limits off, since it does not get past an exciter's."""
    system = System(load_study(write_study(case.tables(), folder)))
    names = system.grid.buses.name
    numbers = [int(name.removeprefix("bus_")) for name in names]
    (folder / "case.m").write_text(_network(system, case, numbers))
    (folder / "case.dyr").write_text("".join(_records(system, numbers)))
    (folder / "case.xml").write_text(_study(case, numbers, tolerance))
    command = [python, "-I", "-c", _RUN, str(case.end), clock_name()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    if done.returncode:
        raise RuntimeError(f"GridDyn stopped:\n{(done.stdout + done.stderr)[-2000:]}")
    result = json.loads((folder / "result.json").read_text())
    times, *columns = np.array(result["rows"]).T
    signals = {f"{name}.vm": column for name, column in zip(names, columns, strict=True)}
    return Trace(result["seconds"], len(times) - 1, times, signals, case.fault_times)


def _matrix(name: str, rows: Iterable[Iterable[object]]) -> str:
    lines = "".join(f"{' '.join(map(str, row))};\n" for row in rows)
    return f"mpc.{name} = [\n{lines}];\n"


def _network(system: System, case: Case, numbers: list[int]) -> str:
    """The solved case, with its loads as shunts and no limits that could move the solution."""
    grid, flow = system.grid, system.case.flow
    units, branches, voltage = grid.units, grid.branches, flow.voltage
    running = np.flatnonzero(units.in_service)
    # What the units make and the branches do not carry away is drawn by loads and shunts.
    drawn, on = np.zeros(len(numbers), complex), branches.in_service
    np.add.at(drawn, units.bus[running], flow.unit_power[running])
    near, far = voltage[branches.from_bus], voltage[branches.to_bus]
    at_near = branches.y_ff * near + branches.y_ft * far
    at_far = branches.y_tf * near + branches.y_tt * far
    np.subtract.at(drawn, branches.from_bus, near * np.conj(at_near) * on)
    np.subtract.at(drawn, branches.to_bus, far * np.conj(at_far) * on)
    shunts = grid.base_mva * np.conj(drawn.round(9)) / abs(voltage) ** 2
    kinds = np.full(len(numbers), _PQ)
    kinds[units.bus[running]] = _PV
    kinds[units.bus[running[flow.unit_power[running].real.argmax()]]] = _SLACK
    buses = (
        (number, kind, 0, 0, y.real, y.imag, 1, abs(v), np.angle(v, deg=True), 100, 1, 2, 0)
        for number, kind, y, v in zip(numbers, kinds, shunts, voltage, strict=True)
    )
    powers = grid.base_mva * flow.unit_power[running]
    machines = (
        (numbers[bus], s.real, s.imag, 1e4, -1e4, abs(voltage[bus]), base, 1, 1e4, 0, *[0] * 11)
        for bus, s, base in zip(units.bus[running], powers, units.base_mva[running], strict=True)
    )
    lines = re.findall(r"mpc\.branch = \[.*?\];", case.network.read_text(), re.DOTALL)[0]
    head = f"function mpc = solved\nmpc.version = '2';\nmpc.baseMVA = {grid.base_mva};\n"
    return f"{head}{_matrix('bus', buses)}{_matrix('gen', machines)}{lines}\n"


def _records(system: System, numbers: list[int]) -> Iterator[str]:
    """`TYPICAL` lists each model's fields in a DYR record's order."""
    # GridDyn's TGOV1 has 1 − T2·s where PSS/E's has 1 + T2·s.
    governor = TYPICAL["TGOV1"] | {"t2": -TYPICAL["TGOV1"]["t2"]}
    units, seen = system.grid.units, Counter[int]()
    for row in np.flatnonzero(units.in_service):
        bus = numbers[units.bus[row]]
        seen[bus] += 1
        # GridDyn drives a rotor with Pm where PSS/E has Pm/ω, which is Pm − Pm₀·Δω to first order.
        loading = system.case.flow.unit_power[row].real * system.grid.base_mva / units.base_mva[row]
        machine = TYPICAL["GENROU"] | {"d": TYPICAL["GENROU"]["d"] + loading}
        for model, fields in (TYPICAL | {"GENROU": machine, "TGOV1": governor}).items():
            yield f"{bus} '{model}' {seen[bus]} {' '.join(map(str, fields.values()))} /\n"


def _study(case: Case, numbers: list[int], tolerance: float) -> str:
    applied, cleared = case.fault_times
    voltages = ", ".join(f"Bus_{number}:voltage" for number in numbers)
    return f"""<griddyn name="case" version="0.0.1">
  <import file="case.m"/>
  <import file="case.dyr"/>
  <bus name="Bus_{case.bus}">
    <load name="fault" yq="0">
      <event field="yq" time="{applied},{cleared}" value="{1 / case.reactance},0"/>
    </load>
  </bus>
  <flags>roots_disabled</flags>
  <rtol>{tolerance}</rtol>
  <timestop>{case.end}</timestop>
  <timestep>{case.step}</timestep>
  <recorder name="voltages" period="{case.step}" field="{voltages}" file="out.dat"/>
</griddyn>
"""
