"""The kinds of computer that a native FMU can run on, under FMI's names."""

import platform
import sys
from collections.abc import Sequence
from typing import NamedTuple

from gridoxide import InputError


class Platform(NamedTuple):
    name: str  # FMI 3's folder
    old_name: str  # FMI 2's folder for x86-64, with the same system
    triple: str  # LLVM's name
    suffix: str
    title: str
    needs: str  # from that computer
    testing: str = ""  # empty if no such binary has ever been run

    @property
    def is_arm(self) -> bool:
        return self.name.startswith("aarch64")

    def folder(self, fmi: int) -> str:
        """FMI 2 has no name of its own for Arm, and says to use FMI 3's."""
        return self.name if fmi == 3 or self.is_arm else self.old_name


_GLIBC = "glibc's libc.so.6 and libm.so.6"
_LIBSYSTEM = "libSystem, which is part of macOS"
PLATFORMS = (
    Platform(
        "x86_64-linux",
        "linux64",
        "x86_64-unknown-linux-gnu",
        ".so",
        "Linux on x86-64",
        _GLIBC,
        "tested",
    ),
    Platform(
        "aarch64-linux",
        "linux64",
        "aarch64-unknown-linux-gnu",
        ".so",
        "Linux on 64-bit Arm",
        _GLIBC,
        "tested under QEMU only",
    ),
    Platform(
        "x86_64-windows",
        "win64",
        "x86_64-pc-windows-msvc",
        ".dll",
        "Windows 10 or later on x86-64",
        "ucrtbase.dll, kernel32.dll and ntdll.dll, which are part of Windows",
        "tested under Wine only",
    ),
    Platform(
        "x86_64-darwin",
        "darwin64",
        "x86_64-apple-macosx11.0.0",
        ".dylib",
        "macOS 11 or later on Intel",
        _LIBSYSTEM,
    ),
    Platform(
        "aarch64-darwin",
        "darwin64",
        "arm64-apple-macosx11.0.0",
        ".dylib",
        "macOS 11 or later on Apple silicon",
        _LIBSYSTEM,
    ),
)
_BY_NAME = {each.folder(fmi): each for fmi in (3, 2) for each in PLATFORMS}
_PROCESSORS = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def own_platform() -> Platform | None:
    system = "windows" if sys.platform == "win32" else sys.platform
    return _BY_NAME.get(f"{_PROCESSORS.get(platform.machine().lower())}-{system}")


def choose_platforms(names: Sequence[str]) -> list[Platform]:
    """This computer's, if it is one, and then those named."""
    cure = f"Name linux64 or win64, or one of {', '.join(each.name for each in PLATFORMS)}"
    for name in names:
        if name not in _BY_NAME:
            raise InputError(f"--platform {name}: there is no such build.\n{cure}.")
    chosen = list(dict.fromkeys(filter(None, [own_platform(), *map(_BY_NAME.get, names)])))
    if not chosen:
        raise InputError(
            f"there is no native FMU for this computer ({sys.platform} on {platform.machine()}).\n"
            f"{cure} with --platform, or export without --native."
        )
    return chosen
