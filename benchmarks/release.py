"""An earlier release's source, to run beside the present one."""

import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.case import ROOT

RELEASE = "fd39bbd"


def checked_out(commit: str, scratch: Path) -> Path:
    archive = scratch / "release.tar"
    packages = "gridoxide", "federate", "fmu"
    subprocess.run(["git", "archive", "-o", archive, commit, *packages], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, scratch / "release")
    return scratch / "release"


def environment(source: Path) -> dict[str, str]:
    """For a Python that is to import gridoxide from the tree `source`."""
    folders = (str(source / each) for each in ("", "federate", "fmu"))
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
