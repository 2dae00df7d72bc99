import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import casadi  # noqa: F401  (ahead of helics, or an FMU would hang: see docs/guides/fmu.md)
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def reference():
    """The folder of PSS/E results and real grid files, which is not part of the project."""
    folder = Path(os.environ.get("GRIDOXIDE_REFERENCE", ROOT.parent / "shared" / "reference"))
    if not folder.is_dir():
        reason = f"no reference data at {folder}; set GRIDOXIDE_REFERENCE to its folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder.resolve()


@pytest.fixture(scope="session")
def configs():
    return ROOT / "configs"


@pytest.fixture
def room(monkeypatch):
    """Within `with room(size):` the system refuses to let any file grow beyond `size` bytes."""
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    @contextmanager
    def limited(size):
        soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))

    return limited
