"""Starts a demo's processes, waits for them, and leaves none behind."""

import errno
import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from shutil import disk_usage, which

from gridoxide.errors import GridoxideError

LOOPBACK = "127.0.0.1"
GRIDOXIDE = (sys.executable, "-m", "gridoxide")
PATIENCE = 300.0  # s
_PORTS = 30  # a broker hands its cores the ports above its own


class Processes(ExitStack):
    """Each runs in `folder`, and writes NAME.out and NAME.err there."""

    def __init__(self, folder: Path):
        super().__init__()
        self._folder = folder
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, *command: str | Path) -> None:
        leashed = sys.executable, "-I", Path(__file__).with_name("leash.py"), *command
        with self._file(name, "out").open("wb") as out, self._file(name, "err").open("wb") as err:
            # In a session of its own, so that Ctrl-C reaches only the demo, which then ends it.
            process = subprocess.Popen(
                leashed,
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self._running[name] = self.enter_context(process)

    def start_broker(self, federates: int) -> str:
        """Returns its address."""
        port = free_ports()
        options = f"-f{federates}", f"--local_interface={LOOPBACK}", f"--port={port}"
        self.start("broker", broker_program(), "--coretype=zmq", *options)
        return f"{LOOPBACK}:{port}"

    def wait(self) -> None:
        """Until all have ended. The first to fail ends the wait, with its own words."""
        deadline = time.monotonic() + PATIENCE
        while self._running:
            for name, process in list(self._running.items()):
                if process.poll() == 0:
                    del self._running[name]
                elif process.returncode is not None:
                    # On a full disk it could not write its words either.
                    if not disk_usage(self._folder).free:
                        raise OSError(errno.ENOSPC, "No space left on device")
                    words = self.output(name, "err") or self.output(name)
                    raise GridoxideError(f"the demo's {name} failed:\n{words[-2000:].strip()}")
            if time.monotonic() > deadline:
                late = ", ".join(self._running)
                raise GridoxideError(f"the demo's {late} did not end within {PATIENCE:g} s.")
            time.sleep(0.02)

    def output(self, name: str, stream: str = "out") -> str:
        return self._file(name, stream).read_text(errors="replace")

    def _file(self, name: str, stream: str) -> Path:
        return self._folder / f"{name}.{stream}"


def broker_program() -> str:
    """The program itself: the script that pip puts on the path would leave it running."""
    package = find_spec("helics")
    folder = Path(package.origin).parent / "install" / "bin" if package and package.origin else None
    if program := which("helics_broker", path=folder) or which("helics_broker"):
        return program
    raise GridoxideError("there is no helics_broker. Run: pip install --force-reinstall helics")


def free_ports() -> int:
    """The first of a run, below the range from which the system picks ports for connections."""
    for first in random.SystemRandom().sample(range(24000, 32000, _PORTS), 50):
        try:
            with ExitStack() as stack:
                for port in range(first, first + _PORTS):
                    stack.enter_context(socket.socket()).bind((LOOPBACK, port))
        except OSError:
            continue
        return first
    raise GridoxideError(f"no ports are free on {LOOPBACK} for the demo's broker.")
