"""Fills the templates of the page and of the list of dependencies."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from gridoxide import Describer, Simulation
from gridoxide_fmu.cautions import cautions
from gridoxide_fmu.documentation.licences import licence_files
from gridoxide_fmu.manifest import Manifest
from gridoxide_fmu.ramps import ramping

_MOST_ROWS = 2000  # of one table; a browser is slow with the 140,000 of a large grid
_MOST_LETTERS = 2000  # of one warning, which may name every element


class Binary(NamedTuple):
    path: str  # in the archive
    content: bytes
    runs_on: str
    needs: str
    testing: str  # empty if no such binary has ever been run
    licences: tuple[str, ...]  # the packages whose code it holds


def documentation_files(
    simulation: Simulation,
    manifest: Manifest,
    binaries: Sequence[Binary],
    identifier: str,
    *,
    fmi: int = 2,
    needs_python: bool = False,
    arrays: Sequence[tuple[str, Sequence[str]]] = (),
) -> dict[str, bytes]:
    """By their paths in the archive. `arrays` has each FMI 3 array's name and its signals'."""
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    licences = licence_files({name for each in binaries for name in each.licences}, fmi)
    facts = _study_facts(simulation, manifest) | {
        "identifier": identifier,
        "manifest": manifest,
        "binaries": binaries,
        "fmi": fmi,
        "needs_python": needs_python,
        "arrays": arrays,
        "licences": list(licences),
        "most_rows": _MOST_ROWS,
    }
    names = "index.html", "externalDependencies.txt"
    texts = {name: templates.get_template(name).render(facts) for name in names}
    texts |= {f"licenses/{name}": text for name, text in licences.items()}
    return {f"documentation/{name}": text.encode(errors="replace") for name, text in texts.items()}


def _study_facts(simulation: Simulation, manifest: Manifest) -> dict[str, Any]:
    study = simulation.study
    ramps = zip(manifest.inputs, ramping(simulation, manifest.inputs), strict=True)
    warnings = [*simulation.warnings, *cautions(simulation, manifest)]
    return {
        "study": study,
        "exchange": simulation.exchange,
        "words": Describer(simulation),
        "files": [file.name for file in simulation.files],
        "profiles": [Path(each["file"]).name for each in study["profile"]],
        "blocks": {each["name"]: Path(each["fmu"]).name for each in study["block"]},
        "ramps": {each.name for each, does_ramp in ramps if does_ramp},
        "warnings": [_shortened(_without_folders(each, simulation.files)) for each in warnings],
    }


def _without_folders(text: str, files: Sequence[Path]) -> str:
    """A message names a file as the user did, or by its whole path."""
    paths = {
        str(form): file.name for file in files for form in (file, file.absolute(), file.resolve())
    }
    for path in sorted(paths, key=len, reverse=True):
        text = text.replace(path, paths[path])
    # The study's own name comes with any assignments, whose values may be paths too.
    return re.sub(r"(--set [^\s=]+=)\S*[/\\]", r"\1", text)


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]} …"
