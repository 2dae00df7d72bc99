"""Turns a study into an .fmu file."""

import hashlib
import logging
import re
import uuid
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from gridoxide import Describer, InputError, Simulation
from gridoxide.cli import open_study
from gridoxide.writing import needing_room, replacing, scratch_folder
from gridoxide_fmu.cautions import cautions
from gridoxide_fmu.description import describe
from gridoxide_fmu.documentation import documentation_files
from gridoxide_fmu.manifest import FILE_NAME, FORMAT, Input, Manifest, Variable
from gridoxide_fmu.parameters import list_parameters
from gridoxide_fmu.ramps import ramping
from gridoxide_fmu.runtime_files import entry_files, pythonfmu_binaries

_log = logging.getLogger("gridoxide")
Gather = Callable[[Simulation, Path, Path, str], tuple[Manifest, dict[str, bytes]]]


def export(study: Path, out: Path, assignments: Sequence[str] = ()) -> Manifest:
    return write_fmu(study, out, _gather, assignments)


def write_fmu(study: Path, out: Path, gather: Gather, assignments: Sequence[str]) -> Manifest:
    """`gather` is also given the study's path, a scratch folder and the FMU's identifier."""
    if out.suffix != ".fmu":
        raise InputError(f"--out {out}: hosts open only files that end in .fmu.\nChange the name.")
    try:
        # Opened first, so that a bad folder shows at once.
        with needing_room(out), replacing(out) as file:
            simulation = _load(study, assignments, out)
            with scratch_folder() as scratch:
                manifest, files = gather(simulation, study, scratch, _identifier(out))
            with ZipFile(file, "w", ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    archive.writestr(name, content)
    except OSError as error:
        raise InputError(
            f"--out {out}: cannot write it: {error.strerror}.\n"
            "Name a file in a folder that exists and can be written."
        ) from None
    return manifest


def _load(study: Path, assignments: Sequence[str], out: Path) -> Simulation:
    simulation = Simulation(open_study(study, assignments, {"--out": out}))
    if not simulation.outputs:
        raise InputError(f"{study}: an FMU needs an output.\nList one under [interface] outputs.")
    _log.info("Writing the FMU")
    return simulation


def _gather(
    simulation: Simulation, study: Path, scratch: Path, identifier: str
) -> tuple[Manifest, dict[str, bytes]]:
    bundled_study = simulation.bundle(scratch)
    resources = {path.name: path.read_bytes() for path in sorted(scratch.iterdir())}
    manifest = build_manifest(simulation, study, bundled_study.name, resources)
    resources[FILE_NAME] = manifest.model_dump_json(indent=1).encode()
    binaries = pythonfmu_binaries(identifier)
    return manifest, {
        "modelDescription.xml": describe(manifest, simulation, identifier),
        **{f"resources/{name}": content for name, content in resources.items()},
        **entry_files(manifest),
        **{each.path: each.content for each in binaries},
        **documentation_files(simulation, manifest, binaries, identifier, needs_python=True),
    }


def build_manifest(
    simulation: Simulation, study: Path, study_name: str, resources: dict[str, bytes]
) -> Manifest:
    release = version("gridoxide-cosim")
    digest = hashlib.sha256(release.encode())
    for content in resources.values():
        digest.update(content)
    words = Describer(simulation).signal
    inputs = [
        Input(**vars(each), description=words(each.name, "input"), start=simulation.get(each.name))
        for each in simulation.inputs
    ]
    try:
        ramping(simulation, inputs)
    except InputError as error:
        raise InputError(f"{study}: [fmu] ramp: {error}") from None
    manifest = Manifest(
        format=FORMAT,
        exported_by=release,
        guid=str(uuid.UUID(bytes=digest.digest()[:16])),
        study=study_name,
        inputs=inputs,
        outputs=[
            Variable(**vars(each), description=words(each.name, "output"))
            for each in simulation.outputs
        ],
        parameters=list_parameters(simulation, study),
        feed_through=simulation.study["fmu"]["feed_through"],
    )
    for each in cautions(simulation, manifest):
        _log.warning("%s", each)
    return manifest


def _identifier(out: Path) -> str:
    """FMI wants a C identifier, and some hosts want it to match the file's name."""
    return re.sub(r"\W|^(?=\d)", "_", out.stem, flags=re.ASCII)
