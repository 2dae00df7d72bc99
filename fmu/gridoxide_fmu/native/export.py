"""Turns a study into a native .fmu file."""

import json
import logging
import struct
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gridoxide import Portable, Simulation
from gridoxide_fmu import call_order
from gridoxide_fmu.description import describe
from gridoxide_fmu.documentation import documentation_files
from gridoxide_fmu.export import build_manifest, write_fmu
from gridoxide_fmu.fmi3.description import describing_files
from gridoxide_fmu.fmi3.variables import Variables
from gridoxide_fmu.manifest import Manifest
from gridoxide_fmu.native import references, resource
from gridoxide_fmu.native.binaries import place_binaries
from gridoxide_fmu.native.linking import Linker, find_linkers
from gridoxide_fmu.parameters import list_parameters
from gridoxide_fmu.ramps import ramping
from gridoxide_fmu.turns import lagging_inputs


def export_native(
    study: Path,
    out: Path,
    platforms: Sequence[str] = (),
    assignments: Sequence[str] = (),
    fmi: int = 2,
) -> Manifest:
    """With a binary for this computer, and one for each of `platforms`. `fmi` is 2 or 3."""
    gather = partial(gather_native, linkers=find_linkers(platforms), fmi=fmi)
    return write_fmu(study, out, gather, assignments)


def gather_native(
    simulation: Simulation,
    study: Path,
    _: Path,
    identifier: str,
    linkers: dict[str, Linker],
    fmi: int,
    any_host: bool = True,
) -> tuple[Manifest, dict[str, bytes]]:
    """The archive's files. Without `any_host`, only gridoxide's own code will load them."""
    events = len(simulation.study["event"])
    of_models = list_parameters(simulation, study)[1 + 2 * events :]
    portable = Portable(simulation, [each.name for each in of_models], during_run=fmi == 3)
    identity = {"build": portable.fingerprint.encode(), "fmi": bytes([fmi]), **portable.arrays}
    manifest = build_manifest(simulation, study, study.name, identity)
    if fmi == 3:
        variables = Variables(manifest, simulation, portable.tunable)
        table, arrays = variables.references(), variables.names_in_arrays()
        files = describing_files(manifest, simulation, identifier, variables)
    else:
        table, arrays = references.scalars(manifest), []
        xml = describe(manifest, simulation, identifier, needs_python=False)
        files = {"modelDescription.xml": xml}
    sections = _sections(manifest, simulation, portable) | references.sections(table)
    files[f"resources/{resource.NAME}"], constants = resource.pack(sections)
    constants |= {
        "GUID": manifest.guid,
        "INPUTS": len(manifest.inputs),
        "OUTPUTS": len(manifest.outputs),
        "PARAMETERS": len(manifest.parameters),
        "EVENTS": events,
        "FEED_THROUGH": int(manifest.feed_through),
        "HAS_LAGGING_PORT": int(any(sections["is_lagging"])),
    }
    defines = "".join(f"#define {name} {json.dumps(value)}\n" for name, value in constants.items())
    header, libraries = portable.header + call_order.as_c(fmi) + defines, {}
    for platform, linker in linkers.items():
        objects = portable.object_code(linker.triple)
        logging.getLogger("gridoxide").info("Linking for %s", platform)
        libraries[linker] = linker.link(header, objects, front=f"fmi{fmi}")
    binaries = place_binaries(libraries, identifier, fmi, any_host)
    files |= {each.path: each.content for each in binaries}
    files |= documentation_files(simulation, manifest, binaries, identifier, fmi=fmi, arrays=arrays)
    return manifest, files


def _sections(manifest: Manifest, simulation: Simulation, portable: Portable) -> dict[str, bytes]:
    texts = portable.texts | {"names": [each.name for each in manifest.variables]}
    return {
        **portable.arrays,
        **{name: resource.text_table(table) for name, table in texts.items()},
        "is_switch": bytes(each.boolean for each in manifest.inputs),
        "is_port_power": bytes(each.is_port_power for each in manifest.inputs),
        "is_lagging": bytes(lagging_inputs(simulation, manifest.inputs)),
        "ramps": bytes(ramping(simulation, manifest.inputs)),
        "input_starts": _doubles([each.start for each in manifest.inputs]),
        "parameter_starts": _doubles([each.start for each in manifest.parameters]),
    }


def _doubles(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)
