"""Which kinds of FMU this computer can run. As a program, it fails if the default kind cannot."""

import platform
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

_LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"


def why_no_fmu_runs() -> str:
    """A clause that gives the reason; empty if the binary loads."""
    package = find_spec("pythonfmu")
    assert package and package.origin
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    binaries = Path(package.origin).parent.glob(f"resources/binaries/*/*.{suffix}")
    # FMI 2 has one folder for all 64-bit Linux, so on Arm it holds a binary that is not for Arm.
    # The trial has a process of its own, since the binary keeps its hold on Python.
    for binary in binaries:
        trial = sys.executable, "-I", "-S", "-c", _LOAD, binary
        if subprocess.run(trial, capture_output=True).returncode == 0:
            return ""
    computer = f"{platform.system()} on {platform.machine()}"
    return f"pythonfmu has no binary that loads on this computer ({computer})"


def has_compiler() -> bool:
    """For a native FMU that runs on this computer."""
    return bool(find_spec("ziglang") or (sys.platform == "linux" and shutil.which("cc")))


if __name__ == "__main__":
    sys.exit(bool(why_no_fmu_runs()))
