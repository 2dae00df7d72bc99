"""Turns a study into a Modelica package."""

import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

from gridoxide import InputError
from gridoxide.cli import open_study
from gridoxide.writing import scratch_folder, writing
from gridoxide_fmu.manifest import Manifest
from gridoxide_fmu.modelica.folder import check_replaceable, write_folder
from gridoxide_fmu.modelica.source import c_source, modelica_source
from gridoxide_fmu.native.export import export_native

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
    with scratch_folder() as scratch:
        fmu = scratch / f"{package}.fmu"
        manifest = export_native(study, fmu, platforms, assignments)
        with ZipFile(fmu) as archive:
            files = {f"Resources/FMU/{name}": archive.read(name) for name in archive.namelist()}
    files[f"Resources/Include/{package}_block.c"] = c_source(package)
    files["package.mo"] = modelica_source(
        package, manifest, study.name, tables.exchange, tables.solver.end
    )
    write_folder(out, files)
    return manifest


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
