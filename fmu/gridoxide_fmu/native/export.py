"""Turns a study into a native .fmu file."""

import json
import logging
import struct
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gridoxide import Portable, Simulation
from gridoxide_fmu.description import describe
from gridoxide_fmu.documentation import documentation_files
from gridoxide_fmu.export import build_manifest, write_fmu
from gridoxide_fmu.manifest import Manifest
from gridoxide_fmu.native import resource
from gridoxide_fmu.native.binaries import place_binaries
from gridoxide_fmu.native.linking import Linker, find_linkers
from gridoxide_fmu.parameters import list_parameters
from gridoxide_fmu.ramps import ramping
from gridoxide_fmu.turns import lagging_inputs


def export_native(
    study: Path, out: Path, platforms: Sequence[str] = (), assignments: Sequence[str] = ()
) -> Manifest:
    """With a binary for this computer, and one for each of `platforms`."""
    return write_fmu(study, out, partial(_gather, linkers=find_linkers(platforms)), assignments)


def _gather(
    simulation: Simulation, study: Path, _: Path, identifier: str, linkers: dict[str, Linker]
) -> tuple[Manifest, dict[str, bytes]]:
    events = len(simulation.study["event"])
    of_models = list_parameters(simulation, study)[1 + 2 * events :]
    portable = Portable(simulation, [each.name for each in of_models])
    identity = {"build": portable.fingerprint.encode(), **portable.arrays}
    manifest = build_manifest(simulation, study, study.name, identity)
    ramps = bytes(ramping(simulation, manifest.inputs))
    is_lagging = bytes(lagging_inputs(simulation, manifest.inputs))
    sections = _sections(manifest, portable) | {"ramps": ramps, "is_lagging": is_lagging}
    content, constants = resource.pack(sections)
    constants |= {
        "GUID": manifest.guid,
        "INPUTS": len(manifest.inputs),
        "OUTPUTS": len(manifest.outputs),
        "PARAMETERS": len(manifest.parameters),
        "EVENTS": events,
        "FEED_THROUGH": int(manifest.feed_through),
        "HAS_LAGGING_PORT": int(any(is_lagging)),
    }
    defines = "".join(f"#define {name} {json.dumps(value)}\n" for name, value in constants.items())
    files = {
        "modelDescription.xml": describe(manifest, simulation, identifier, needs_python=False),
        f"resources/{resource.NAME}": content,
    }
    libraries = {}
    for platform, linker in linkers.items():
        objects = portable.object_code(linker.triple)
        logging.getLogger("gridoxide").info("Linking for %s", platform)
        libraries[linker] = linker.link(portable.header + defines, objects)
    binaries = place_binaries(libraries, identifier, fmi=2)
    files |= {each.path: each.content for each in binaries}
    files |= documentation_files(simulation, manifest, binaries, identifier, fmi=2)
    return manifest, files


def _sections(manifest: Manifest, portable: Portable) -> dict[str, bytes]:
    texts = portable.texts | {"names": [each.name for each in manifest.variables]}
    return {
        **portable.arrays,
        **{name: resource.text_table(table) for name, table in texts.items()},
        "is_boolean": bytes(each.boolean for each in manifest.variables),
        "is_port_power": bytes(each.is_port_power for each in manifest.inputs),
        "input_starts": _doubles([each.start for each in manifest.inputs]),
        "parameter_starts": _doubles([each.start for each in manifest.parameters]),
    }


def _doubles(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)
