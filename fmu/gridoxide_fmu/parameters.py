"""An FMU's parameters: the step, each event's time and switch, and chosen fields of models."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridoxide import Describer, InputError, Signal, Simulation
from gridoxide_fmu.manifest import Parameter

STEP = "solver.step"

# A disabled event stays in the list, so that messages give the others their own numbers.
_NEVER = sys.float_info.max


def list_parameters(simulation: Simulation, path: Path) -> list[Parameter]:
    """The step; `t` and `enabled` of each event in turn; then those under [fmu] parameters."""
    study, describer = simulation.study, Describer(simulation)
    text = "The solver's step. It is apart from the host's, and is cut short to land on that."
    listed = [
        Parameter(name=STEP, unit="s", boolean=False, description=text, start=simulation.step)
    ]
    for number, event in enumerate(study["event"], start=1):
        what = describer.event(number)
        listed += [
            Parameter(
                name=f"event_{number}.t",
                unit="s",
                boolean=False,
                description=f"The time of event {number}, of type {what}",
                start=event["t"],
            ),
            Parameter(
                name=f"event_{number}.enabled",
                unit="",
                boolean=True,
                description=f"False leaves out event {number}, of type {what}",
                start=1.0,
            ),
        ]
    chosen: dict[Signal, float] = {}
    for pattern in study["fmu"]["parameters"]:
        try:
            chosen |= simulation.parameters(pattern)
        except InputError as error:
            raise InputError(f"{path}: [fmu] parameters: {error}") from None
    names = {each.name for each in chosen}
    for key, signals in (("inputs", simulation.inputs), ("outputs", simulation.outputs)):
        if twice := [each.name for each in signals if each.name in names]:
            raise InputError(
                f"{path}: {twice[0]} is under both [fmu] parameters and [interface] {key}.\n"
                "Keep one."
            )
    if twice := sorted(
        {each.name for each in simulation.inputs} & {each.name for each in simulation.outputs}
    ):
        raise InputError(
            f"{path}: {twice[0]} is under both [interface] inputs and outputs, and an FMU's "
            "variables must differ in name.\nKeep one."
        )
    return listed + [
        Parameter(**vars(each), description=describer.signal(each.name, "parameter"), start=value)
        for each, value in chosen.items()
    ]


def as_overrides(changed: Mapping[str, float], events: list[dict[str, Any]]) -> dict[str, Any]:
    """The keys of a study that give it the `changed` parameters. `events` are as exported."""
    rest = dict(changed)
    solver = {"step": rest.pop(STEP)} if STEP in rest else {}
    moved = []
    for number, event in enumerate(events, start=1):
        time = rest.pop(f"event_{number}.t", event["t"])
        written = {key: value for key, value in event.items() if value is not None}
        moved.append(written | {"t": time if rest.pop(f"event_{number}.enabled", 1) else _NEVER})
    return {"solver": solver, "event": moved, "parameters": rest}
