"""The files that make an FMU run on pythonfmu: its binaries, and the module that they import.

pythonfmu's own builder is not used. It bundles a copy of pythonfmu, which would shadow the
installed one in every host that opens the FMU.
"""

from importlib.metadata import distribution
from pathlib import Path

from gridoxide_fmu.documentation import Binary
from gridoxide_fmu.manifest import Manifest

# Every exported FMU holds this for good, so it does no more than call `entry.load`.
_ENTRY_MODULE = """\
import sys

try:
    from gridoxide_fmu.entry import load
except ImportError as error:
    message = (
        f"This FMU needs gridoxide in the Python at {{sys.prefix}}: {{error}}. "
        "Install gridoxide-cosim {release} or later there, with 'python -m pip install FOLDER', "
        "where FOLDER holds gridoxide's source."
    )
    print("error:", message, file=sys.stderr)
    raise ImportError(message.replace("%", "%%")) from None

Slave = load(globals())
"""
# By folder: what each runs on, what it needs there, and how it is tested.
_PLATFORMS = {
    "linux64": ("Linux on x86-64", "glibc 2.32 and the libstdc++ of GCC 12, or later", "tested"),
    "win64": ("Windows on x86-64", "python3.dll, and Microsoft's Visual C++ runtime", ""),
}


def entry_files(manifest: Manifest) -> dict[str, bytes]:
    # A process imports each name once, so FMUs that differ must differ in this name too.
    module = f"gridoxide_{manifest.guid.replace('-', '')}"
    return {
        "resources/slavemodule.txt": module.encode(),
        f"resources/{module}.py": _ENTRY_MODULE.format(release=manifest.exported_by).encode(),
    }


def pythonfmu_binaries(identifier: str) -> list[Binary]:
    return [
        Binary(
            f"binaries/{path.parent.name}/{identifier}{path.suffix}",
            path.read_binary(),
            *_PLATFORMS.get(path.parent.name, (path.parent.name, "the C++ runtime", "")),
            licences=("pythonfmu",),
        )
        for path in distribution("pythonfmu").files or []
        # Python 3.11 also lists files that have been deleted.
        if "binaries" in path.parts and Path(path.locate()).exists()
    ]
