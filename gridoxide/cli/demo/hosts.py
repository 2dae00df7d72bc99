"""Runs the demo's study in each host."""

import csv
import logging
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import gridoxide
from gridoxide.cli.demo.processes import GRIDOXIDE, Processes

log = logging.getLogger("gridoxide")
Traces = dict[str, dict[float, float]]
"""For each signal, its value at each instant."""


class Command(NamedTuple):
    time: float
    name: str
    value: float


def stage(text: str) -> None:
    log.info(text, extra={"slow": True})


def through_helics(
    study: Path, subscriptions: Mapping[str, str], folder: Path
) -> tuple[list[Command], Traces]:
    """What the partner sent, and what it received."""
    stage("Running a HELICS federation: a broker, the grid and a partner")
    with Processes(folder) as processes:
        broker = processes.start_broker(federates=2)
        processes.start("grid", *GRIDOXIDE, "federate", study, "--broker", broker, "--timeout=120")
        processes.start("partner", sys.executable, study.with_name("partner.py"), broker)
        processes.wait()
        lines = processes.output("partner").splitlines()
    inputs = {key: name for name, key in subscriptions.items()}
    commands, traces = [], defaultdict[str, dict[float, float]](dict)
    # HELICS writes its log among the partner's lines, each entry behind a bracket.
    for time, key, value in csv.reader(line for line in lines if line[:1].isdigit()):
        instant = round(float(time), 7)  # without HELICS's odd nanoseconds
        if key in inputs:
            commands.append(Command(instant, inputs[key], float(value)))
        else:
            traces[key.partition("/")[2]][instant] = float(value)
    return commands, dict(traces)


def through_fmu(
    study: Path,
    commands: Sequence[Command],
    names: Sequence[str],
    instants: Sequence[float],
    folder: Path,
    is_native: bool,
) -> Traces:
    """The outputs `names` at `instants`, with FMPy giving the same commands."""
    import fmpy

    stage(f"Exporting the study as {'a native' if is_native else 'an'} FMU")
    options = ["--out", "grid.fmu", *["--native"] * is_native]
    with Processes(folder) as processes:
        processes.start("export", *GRIDOXIDE, "fmu", study, *options)
        processes.wait()

    stage("Running the FMU in FMPy")
    unzipped = fmpy.extract(folder / "grid.fmu", folder / "fmu")
    description = fmpy.read_model_description(unzipped)
    variables = {variable.name: variable for variable in description.modelVariables}
    outputs = [variables[name].valueReference for name in names]
    traces: Traces = {name: {} for name in names}
    fmu = fmpy.instantiate_fmu(unzipped, description, "CoSimulation")
    try:
        fmu.setupExperiment(startTime=0.0)
        fmu.enterInitializationMode()
        fmu.exitInitializationMode()
        now = 0.0
        for then in sorted({*instants, *(command.time for command in commands)}):
            if then > now:
                fmu.doStep(now, then - now)
            now = then
            for _, name, value in (command for command in commands if command.time == now):
                if variables[name].type == "Boolean":
                    fmu.setBoolean([variables[name].valueReference], [bool(value)])
                else:
                    fmu.setReal([variables[name].valueReference], [value])
            if now in instants:
                for name, value in zip(names, fmu.getReal(outputs), strict=True):
                    traces[name][now] = value
        fmu.terminate()
    finally:
        fmu.freeInstance()
    return traces


def through_python(
    simulation: "gridoxide.Simulation",
    commands: Sequence[Command],
    names: Sequence[str],
    instants: Sequence[float],
) -> Traces:
    """As `through_fmu`, for a computer that cannot run one."""
    stage("Running the study in Python")
    traces: Traces = {name: {} for name in names}
    for now in sorted({*instants, *(command.time for command in commands)}):
        simulation.advance_to(now)
        for _, name, value in (command for command in commands if command.time == now):
            simulation.set(name, value)
        if now in instants:
            for name in names:
                traces[name][now] = simulation.get(name)
    return traces
