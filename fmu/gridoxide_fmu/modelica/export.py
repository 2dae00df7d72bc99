"""Turns a study into a Modelica package."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

from gridoxide import InputError, Simulation
from gridoxide.cli import open_study
from gridoxide.times import LATEST_TIME
from gridoxide.writing import scratch_folder, writing
from gridoxide_fmu.export import write_fmu
from gridoxide_fmu.manifest import Manifest
from gridoxide_fmu.modelica.folder import check_replaceable, write_folder
from gridoxide_fmu.modelica.source import c_source, modelica_source
from gridoxide_fmu.native.export import gather_native
from gridoxide_fmu.native.linking import find_linkers

_RESERVED = """
    algorithm and annotation block break class connect connector constant constrainedby der discrete
    each else elseif elsewhen encapsulated end enumeration equation expandable extends external
    false final flow for function if import impure in initial inner input loop model not operator or
    outer output package parameter partial protected public pure record redeclare replaceable return
    stream then true type when while within time
    Real Integer Boolean String Clock ExternalObject Modelica ModelicaServices OpenModelica Complex
"""


def export_modelica(
    study: Path, out: Path, platforms: Sequence[str] = (), assignments: Sequence[str] = ()
) -> Manifest:
    """The package takes the name of the folder `out`."""
    package = _package_name(out)
    with writing(out):
        check_replaceable(out)
    tables = open_study(study, assignments)
    if tables.fmu.feed_through:
        raise InputError(
            f"{study}: [fmu] feed_through: a Modelica block reads its inputs after it has given "
            "its outputs.\nAdd --set fmu.feed_through=false."
        )
    linkers, flat_outputs = find_linkers(platforms), dict[str, float]()

    def gather(
        simulation: Simulation, path: Path, folder: Path, identifier: str
    ) -> tuple[Manifest, dict[str, bytes]]:
        gathered = gather_native(simulation, path, folder, identifier, linkers, 2, any_host=False)
        flat_outputs.update(_flat_outputs(simulation))
        return gathered

    with scratch_folder() as scratch:
        fmu = scratch / f"{package}.fmu"
        manifest = write_fmu(study, fmu, gather, assignments)
        with ZipFile(fmu) as archive:
            files = {f"Resources/FMU/{name}": archive.read(name) for name in archive.namelist()}
    files[f"Resources/Include/{package}_block.c"] = c_source(package)
    files["package.mo"] = modelica_source(
        package, manifest, flat_outputs, study.name, tables.exchange, tables.solver.end
    )
    write_folder(out, files)
    if "#" in str(out.resolve()):
        logging.getLogger("gridoxide").warning(
            "omc cannot build with a package whose path holds a #, which its makefile takes for a "
            "comment. Move %s before you use it.",
            out,
        )
    return manifest


def _flat_outputs(simulation: Simulation) -> dict[str, float]:
    """A start long before the study's own comes ahead of every event."""
    simulation.initialise(-LATEST_TIME)
    names = (each.name for each in simulation.outputs)
    return dict(zip(names, simulation.read_outputs().tolist(), strict=True))


def _package_name(out: Path) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", out.name, re.ASCII):
        raise InputError(
            f"--out {out}: the folder's name is the package's, and Modelica does not allow it.\n"
            "Use a letter, and then letters, digits or _, as in MyGrid."
        )
    if out.name in _RESERVED.split():
        raise InputError(
            f"--out {out}: '{out.name}' has a meaning of its own in Modelica.\n"
            "Name another folder, such as MyGrid."
        )
    return out.name
