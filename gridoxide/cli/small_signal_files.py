"""Writes frequency responses and linear models."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from gridoxide.analysis.linear import LinearModel
from gridoxide.analysis.reduction import ReducedModel
from gridoxide.assembly.kinds import Array
from gridoxide.writing import whole_file


def write_response(path: Path, frequencies: Array, curves: dict[str, Array]) -> None:
    columns = {"frequency_hz": frequencies}
    for name, curve in curves.items():
        columns[f"{name} gain"] = np.abs(curve)
        columns[f"{name} phase_deg"] = np.degrees(np.unwrap(np.angle(curve)))
    with whole_file(path) as file:
        table = np.column_stack(list(columns.values()))
        np.savetxt(file, table, "%.17g", ",", header=",".join(columns), comments="")


def write_model(
    path: Path, model: LinearModel, reduced: ReducedModel | None, descriptor: bool
) -> None:
    content: dict[str, Any] = {"version": 1, "t": model.time, "u0": model.u0, "y0": model.y0}
    names = {
        "inputs": [each.name for each in model.inputs],
        "outputs": [each.name for each in model.outputs],
    }
    if descriptor:
        content |= {name: getattr(model, name) for name in "EABCD"}
        names["unknowns"] = list(model.unknowns)
    else:
        content |= dict(zip("ABCD", (reduced or model).state_space(), strict=True))
        names |= {} if reduced else {"states": list(model.states)}
    with whole_file(path) as file:
        if path.suffix.lower() == ".mat":
            savemat(file, content | {key: np.array(each, object) for key, each in names.items()})
        else:
            content |= {key: np.array(each, str) for key, each in names.items()}
            np.savez(file, **content)
