"""Builds and runs the small C host of the native FMU's tests."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import fmpy
import numpy as np
import pytest

from fmu_host import array_names
from gridoxide_fmu.native.linking import fmi_headers

SOURCE = Path(__file__).parent / "fmu" / "native_host.c"
WINDOWS_IMPORTS = {
    "kernel32": "LoadLibraryA GetProcAddress",
    "msvcrt": "__getmainargs _vsnprintf atof atoi calloc exit free malloc memcpy memset printf "
    "puts strcmp",
}


def need(tool):
    """The tool's path. .ci/run installs each one, so there it may not be missing."""
    if found := find_spec(tool) if tool == "ziglang" else shutil.which(tool):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")


def need_libpython():
    """`gridoxide host` needs Python as a shared library, which some builds lack."""
    folders = Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR"))
    name = f"libpython3.{sys.version_info.minor}*.so*"
    if not any(file for folder in folders for file in folder.glob(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this Python has no shared library")


def run(*command, **options):
    command = list(map(str, command))
    done = subprocess.run(command, capture_output=True, text=True, timeout=170, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def build_host(folder, fmi=2):
    out, options = folder / f"host{fmi}", ["-O1", f"-DFMI={fmi}", f"-I{fmi_headers()}"]
    run(need("cc"), *options, SOURCE, "-ldl", "-pthread", "-o", out)
    return out


def build_windows_host(folder, fmi=2):
    def zig(*words):
        run(sys.executable, "-m", "ziglang", *words, cwd=folder)

    target = ["-target", "x86_64-windows-gnu", "-fno-stack-protector", "-mno-stack-arg-probe"]
    options = ["-O1", "-g0", "-c", f"-DFMI={fmi}", f"-I{fmi_headers()}"]
    zig("cc", *target, *options, SOURCE, "-o", "host.o")
    for library, names in WINDOWS_IMPORTS.items():
        lines = [f"LIBRARY {library}.dll", "EXPORTS", *names.split(), ""]
        (folder / "names.def").write_text("\n".join(lines))
        zig("dlltool", "-m", "i386:x86-64", "-d", "names.def", "-l", f"{library}.lib")
    libraries = [f"{library}.lib" for library in WINDOWS_IMPORTS]
    zig("lld-link", "-entry:start", "-subsystem:console", "-nodefaultlib", "host.o", *libraries)
    return folder / "host.exe"


class Plan:
    """The host's arguments for a run of an unpacked FMU whose outputs are all Real."""

    def __init__(self, folder, steps, size, commands=()):
        self.folder, self.description = Path(folder), fmpy.read_model_description(folder)
        self.outputs = [each.variable for each in self.description.outputs]
        variables = {each.name: each for each in self.description.modelVariables}
        self.fmi, arrays = int(self.description.fmiVersion[0]), array_names(folder)
        self.names = [name for each in self.outputs for name in arrays.get(each.name, [each.name])]
        first = self.outputs[0].valueReference
        self.numbers = [steps, size, first, len(self.outputs), len(self.names)]
        for time, name, value in commands:
            is_boolean, reference = int(isinstance(value, bool)), variables[name].valueReference
            self.numbers += [round(time / size), is_boolean, reference, value + 0]

    def fmu(self, platform="linux64"):
        if self.fmi == 3:
            platform = {"linux64": "x86_64-linux", "win64": "x86_64-windows"}.get(
                platform, platform
            )
        (library,) = (self.folder / "binaries" / platform).iterdir()
        path, uri = f"{self.folder}/resources/", (self.folder / "resources").as_uri()
        if library.suffix == ".dll":
            library, path = (f"Z:{each}".replace("/", "\\") for each in (library, path))
            uri = uri.replace("///", "///Z:/")
        return library, self.description.guid, path if self.fmi == 3 else uri

    def columns(self, printed):
        bits = np.array([int(word, 16) for word in printed.split()], np.uint64)
        rows = bits.view(np.float64).reshape(-1, len(self.names))
        return dict(zip(self.names, rows.T, strict=True))
