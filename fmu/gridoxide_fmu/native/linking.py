"""Compiles the C layer, and links it with the engine into one platform's shared library."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from gridoxide import GridoxideError, InputError
from gridoxide.writing import scratch_folder
from gridoxide_fmu.native.platforms import Platform, choose_platforms, own_platform

SOURCES = Path(__file__).parent / "c"

_ZIG = [sys.executable, "-m", "ziglang"]
_GET_ZIG = "Install Zig's compiler, with 'python -m pip install ziglang'"
# On Arm a compiler would fuse products into sums, and so round times differently.
_C_OPTIONS = ["-std=gnu11", "-O2", "-g0", "-fvisibility=hidden", "-ffp-contract=off", "-I."]
# Windows has these libraries itself. To name them spares Zig minutes on a C runtime of its own.
_WINDOWS_IMPORTS = {
    "kernel32": "MultiByteToWideChar",
    "ntdll": "__chkstk",
    "ucrtbase": """
        __acrt_iob_func __stdio_common_vsprintf fputc fputs fwrite
        _wfopen calloc fclose fgetc fopen fread free malloc memcmp memcpy memmove memset strcmp
        strlen strncmp acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf exp exp2 expm1
        floor fma fmax fmin fmod hypot log log10 log1p log2 nearbyint pow remainder rint round sin
        sinh sqrt tan tanh trunc
    """,
}


def fmi_headers() -> Path:
    """The standard's own headers, which come with FMPy."""
    return Path(str(distribution("fmpy").locate_file("fmpy/c-code")))


class Linker:
    """Finds its tools at once, so that a missing one is reported before any long work."""

    def __init__(self, platform: Platform):
        self.platform, self.triple, self.suffix = platform, platform.triple, platform.suffix
        self.needs, self.uses_zig = platform.needs, True
        self._find_tools()

    def link(self, header: str, objects: Sequence[bytes], front: str) -> bytes:
        """`front` is the folder of the C that offers a version's calls."""
        with scratch_folder() as folder:
            (folder / "study.h").write_text(header)
            names = [f"code{number}.o" for number in range(len(objects))]
            for name, content in zip(names, objects, strict=True):
                (folder / name).write_bytes(content)
            # As one unit the layer compiles in a fraction of the time.
            files = (
                file for part in ("core", front) for file in sorted(SOURCES.glob(f"{part}/*.c"))
            )
            includes = (f'#include "{file.parent.name}/{file.name}"\n' for file in files)
            (folder / "layer.c").write_text("".join(includes))
            options = [*_C_OPTIONS, f"-I{SOURCES}", f"-I{fmi_headers()}", "layer.c"]
            self._build(folder, options, names)
            return (folder / f"library{self.suffix}").read_bytes()

    def _find_tools(self) -> None:
        if not find_spec("ziglang"):
            name = self.platform.folder(2)
            raise InputError(f"a native FMU for {name} needs the ziglang package.\n{_GET_ZIG}.")

    def _build(self, folder: Path, c_options: list[str], objects: list[str]) -> None:
        raise NotImplementedError


class _Linux(Linker):
    def _find_tools(self) -> None:
        own, named = own_platform(), shlex.split(os.environ.get("CC", ""))
        # CC can serve only one processor: this computer's, or else x86-64.
        if named and self.platform.is_arm == bool(own and own.name == "aarch64-linux"):
            self._compiler = named
            if not shutil.which(named[0]):
                raise InputError(f"CC names {named[0]}, which is not there. Correct or unset CC.")
        elif find_spec("ziglang"):
            # The result then loads on any Linux since 2014, and not only on one as new as this.
            self._compiler = [*_ZIG, "cc", "-target", f"{self.platform.name}-gnu.2.17"]
        elif self.platform == own and shutil.which("cc"):
            self._compiler = ["cc"]
        else:
            raise InputError(f"--native needs a C compiler for {self.platform.title}.\n{_GET_ZIG}.")
        self.uses_zig = self._compiler[: len(_ZIG)] == _ZIG
        self.needs += ", 2.17 or later" if self.uses_zig else ", as new as the exporter's"

    def _build(self, folder: Path, c_options: list[str], objects: list[str]) -> None:
        # -Bsymbolic keeps a call between FMI functions inside this FMU, whatever else is loaded.
        linking = ["-shared", "-s", "-Wl,-z,defs,-z,noexecstack,-Bsymbolic", "-lm"]
        _run(folder, *self._compiler, "-fPIC", *c_options, *objects, *linking, "-o", "library.so")


class _Windows(Linker):
    def _build(self, folder: Path, c_options: list[str], objects: list[str]) -> None:
        target = ["-target", "x86_64-windows-gnu", "-fno-stack-protector"]
        _run(folder, *_ZIG, "cc", *target, "-c", *c_options, "-o", "layer.o")
        for library, names in _WINDOWS_IMPORTS.items():
            lines = [f"LIBRARY {library}.dll", "EXPORTS", *names.split()]
            (folder / f"{library}.def").write_text("\n".join([*lines, ""]))
            files = ["-d", f"{library}.def", "-l", f"{library}.lib"]
            _run(folder, *_ZIG, "dlltool", "-m", "i386:x86-64", *files)
        options = ["-dll", "-noentry", "-nodefaultlib", "-Brepro", "-out:library.dll"]
        # MinGW has a name of its own for the function that probes the stack.
        options.append("-alternatename:___chkstk_ms=__chkstk")
        libraries = [f"{library}.lib" for library in _WINDOWS_IMPORTS]
        _run(folder, *_ZIG, "lld-link", *options, "layer.o", *objects, *libraries)


class _Mac(Linker):
    def _build(self, folder: Path, c_options: list[str], objects: list[str]) -> None:
        target = ["-target", self.platform.name.replace("darwin", "macos.11.0")]
        linking = ["-shared", "-s", "-Wl,-install_name,@rpath/library.dylib"]
        _run(folder, *_ZIG, "cc", *target, *c_options, *objects, *linking, "-o", "library.dylib")


def find_linkers(platforms: Sequence[str]) -> dict[str, Linker]:
    """By FMI 2's folder for each platform: this computer's, if it is one, and those asked for."""
    kinds: dict[str, type[Linker]] = {".so": _Linux, ".dll": _Windows, ".dylib": _Mac}
    return {each.folder(2): kinds[each.suffix](each) for each in choose_platforms(platforms)}


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise GridoxideError(
            f"the C compiler failed: {shlex.join(command)[:80]} ...\n{done.stderr[-2000:]}"
            f"Set CC to a working GCC or Clang, or unset it. {_GET_ZIG}, if there is none."
        )
