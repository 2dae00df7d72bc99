"""The licence of gridoxide, and those of the other code that an FMU's binaries hold."""

import re
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path
from textwrap import dedent

# By package: what a binary holds of it, and where its metadata has the text.
_PACKAGES = {
    "numba": ("the arithmetic that Numba compiles into the engine", "licenses/LICENSE"),
    "pythonfmu": ("the binaries, which are PythonFMU's", "licenses/LICENSE"),
    "ziglang": ("any routines that Zig's linker has added", "licenses/ziglang/LICENSE"),
}

_ENTRY = """\
This FMU was made with gridoxide, whose licence is below. That covers gridoxide's own code. It says
nothing about the study, the grid data, or any users' models or other FMUs that this one holds.

The other files in this folder are the licences of:

{others}

----

{own}"""


def licence_files(packages: Iterable[str], fmi: int) -> dict[str, str]:
    """By their names in documentation/licenses."""
    others = {"fmi.txt": ("the FMI standard's header files", _fmi_licence(fmi))}
    for package in sorted(packages):
        what, path = _PACKAGES[package]
        others[f"{package}.txt"] = what, _metadata(package, path)
    entry = _ENTRY.format(
        others="\n".join(f"- {name}: {what}" for name, (what, _) in others.items()),
        own=_metadata("gridoxide-cosim", "licenses/LICENSE"),
    )
    return {"license.txt": entry} | {name: text for name, (_, text) in others.items()}


def _metadata(package: str, path: str) -> str:
    return distribution(package).read_text(path) or f"See the package {package} for its licence.\n"


def _fmi_licence(fmi: int) -> str:
    """It stands in a comment at the head of each header."""
    path = distribution("fmpy").locate_file(f"fmpy/c-code/fmi{fmi}Functions.h")
    header = Path(str(path)).read_text("utf-8", errors="replace")
    return dedent(re.findall(r"(?s) *Copyright \(C\).*?(?=\*/)", header)[0])
