"""An FMU's binary in this process, and the one instance that it holds at a time."""

import ctypes
import shutil
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    chdir,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import fmpy
from fmpy import fmi2, fmi3
from fmpy.fmi1 import FMICallException

from gridoxide.errors import GridoxideError, InputError, listing
from gridoxide.fmi.binary_faults import finalise_once_at_exit, needs_broken_runtime
from gridoxide.fmi.description import Description
from gridoxide.fmi.helper_libraries import keep_apart, unshare_statics
from gridoxide.fmi.python_code import ENTRY_FILE, PythonCode
from gridoxide.fmi.transfer import Transfer
from gridoxide.writing import needing_room

_WARNING, _DISCARD, _ERROR, _FATAL = 1, 2, 3, 4
_STATUSES = {_DISCARD: "discard", _ERROR: "error", _FATAL: "fatal"}
_MOST_LINES, _LONGEST_LINE = 4, 400  # of the FMU's log, in a message
_CHATTY = 5  # lines that an FMU logs while it starts, with nothing wrong
# FMPy changes the present folder to load a binary, and pythonfmu's FMUs change `sys.modules`.
_loading = threading.RLock()
_PATIENCE = 2.0  # s, at closing, for another thread to leave another FMU's Python code

Setting = tuple[Transfer, Sequence[float | str]]


class FmuFailure(GridoxideError):
    """The text goes on from "it", as in "it asks to end the simulation"."""


class Instance:
    """It has its own copy of the binary, so that two of one FMU share no global variables."""

    def __init__(self, description: Description, name: str):
        self._description, self._name = description, name
        self._slave: Any = None
        self._log: deque[tuple[int, str]] = deque(maxlen=100)  # statuses and texts
        self._is_running = self._is_lost = self._is_closed = False
        is_python = ENTRY_FILE in description.files
        self._busy = _loading if is_python else threading.RLock()
        self._states: list[Any] = []
        self._binary = _binary(description)
        with ExitStack() as stack:
            with needing_room(f"a copy of {description.path.name}"):
                self._folder = folder = Path(mkdtemp(prefix="gridoxide-"))
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
                _unpack(description.path, folder)
                if needs_broken_runtime((folder / self._binary).parent):
                    raise InputError(
                        f"{description.path.name} is written in C++, which reads numbers wrongly "
                        "or hangs in a program that has imported helics first. "
                        "Put 'import casadi' ahead of 'import helics'."
                    )
                if description.is_once_per_process and not is_python:
                    unshare_statics(folder, folder / self._binary)
                with _loading:
                    self.shared_libraries = keep_apart(folder, folder / self._binary)
            self._python = PythonCode(folder) if is_python else None
            self._logger = self._make_logger()
            self._load()
            stack.pop_all()
        # The state that pythonfmu saves by default holds only the variables that an FMU declares.
        self.saves_state = description.saves_state and not description.tool.startswith("PythonFMU")

    def start(self, time: float, parameters: Setting, inputs: Setting) -> None:
        """Make a new instance and initialise it. Many FMUs do not reset rightly."""
        with self._busy:
            self._free()
            if self._python:
                self._python.renew()
        with self._calling():
            if self._is_lost or (self._description.is_once_per_process and self._is_used):
                self._unload()
                self._load()
            slave = self._slave
            self._instantiate()
            parameters[0].set(slave, parameters[1])
            if self._description.version == 2:
                slave.setupExperiment(startTime=time)
                slave.enterInitializationMode()
            else:
                slave.enterInitializationMode(startTime=time)
            inputs[0].set(slave, inputs[1])
            slave.exitInitializationMode()
            self._is_running = True
            self._hush()

    def step(self, time: float, size: float, inputs: Setting) -> None:
        with self._calling():
            inputs[0].set(self._slave, inputs[1])
            ending = self._slave.doStep(time, size, not self.saves_state)
        if ending and (ending[1] or ending[2]):
            _, wants_end, _, reached = ending
            early = f"ends its step early, at {reached:.9g} s"
            raise self._failure("asks to end the simulation" if wants_end else early)

    def read(self, outputs: Transfer) -> list[float]:
        with self._calling():
            return outputs.get(self._slave)

    def save(self) -> Any:
        """A state that lasts until it is dropped, or the next start."""
        with self._calling():
            self._states.append(self._slave.getFMUState())
        return self._states[-1]

    def restore(self, state: Any) -> None:
        with self._calling():
            self._slave.setFMUState(state)

    def drop(self, state: Any) -> None:
        self._states.remove(state)
        with self._calling():
            self._slave.freeFMUState(state)

    def take_warnings(self) -> list[str]:
        """What the FMU has logged as worse than OK, since this was last called."""
        lines = [text for status, text in self._log if status >= _WARNING]
        self._log.clear()
        return lines

    def close(self) -> None:
        """It leaves the binary alone if another thread is still inside it."""
        if self._busy.acquire(timeout=_PATIENCE if self._python else 0):
            self._free()
            self._unload()
            self._is_closed = True
            self._busy.release()
        self._is_closed = True
        if self._python:
            self._python.forget()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _load(self) -> None:
        description, binary = self._description, self._folder / self._binary
        common = {
            "guid": description.token,
            "modelIdentifier": description.identifier,
            "unzipDirectory": str(self._folder),
            "instanceName": self._name,
        }
        kind = fmi2.FMU2Slave if description.version == 2 else fmi3.FMU3Slave
        try:
            with _loading, chdir(Path.cwd()):
                self._slave = kind(libraryPath=str(binary), **common)
        except Exception as error:  # FMPy raises plain ones
            cause = str(error).rpartition(f"{binary}: ")[2]
            raise InputError(
                f"{self._binary} in {description.path.name} cannot be loaded: {cause}. "
                "Install what it needs, or ask its maker for a build that runs here."
            ) from None
        self._is_lost = self._is_used = False
        if self._python:
            finalise_once_at_exit(self._python.resources)

    def _unload(self) -> None:
        slave, self._slave = self._slave, None
        if slave:
            slave.freeLibrary()

    def _make_logger(self) -> Any:
        """The callback for FMI 3, or the table of callbacks for FMI 2."""
        log = self._log

        def hear(status: int, text: bytes | None) -> None:
            words = (text or b"").decode(errors="replace").split()
            log.append((status, " ".join(words)[:_LONGEST_LINE]))

        if self._description.version == 3:
            return lambda _, status, __, text: hear(status, text)
        callbacks = fmi2.fmi2CallbackFunctions()
        callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(lambda *given: hear(given[2], given[4]))
        callbacks.allocateMemory = fmi2.defaultCallbacks.allocateMemory
        callbacks.freeMemory = fmi2.defaultCallbacks.freeMemory
        self._proxy = None
        # FMI 2 logs as printf does, which takes C. FMPy's proxy serves one logger in a process, so
        # this loads a copy. pythonfmu logs finished text, in which a % must stay as it is.
        if not self._python:
            name = f"logging{fmpy.sharedLibraryExtension}"
            proxy = Path(fmpy.__file__).parent / "logging" / fmpy.platform / name
            with suppress(OSError):  # FMPy has none for Linux on Arm
                self._proxy = ctypes.CDLL(str(shutil.copy(proxy, self._folder / f"own_{name}")))
                self._proxy.addLoggerProxy(ctypes.byref(callbacks))
        return callbacks

    def _instantiate(self) -> None:
        slave, is_fmi2 = self._slave, self._description.version == 2
        logger = {"callbacks" if is_fmi2 else "logMessage": self._logger}
        self._is_used = True
        try:
            with _loading:
                if self._python:
                    self._python.import_entry()
                # Some FMUs say why they fail only with logging on.
                if self._python and is_fmi2:
                    self._instantiate_at(self._python.address)
                else:
                    slave.instantiate(loggingOn=True, **logger)
        except Exception as error:  # FMPy's is plain, and an FMU's Python may raise any
            cause = "" if type(error) is Exception else f" ({type(error).__name__}: {error})"
            raise self._failure(f"cannot be instantiated{cause}") from None

    def _instantiate_at(self, resources: str) -> None:
        """As FMPy does, but with this very address."""
        slave, texts = self._slave, (self._name, self._description.token, resources)
        name, token, address = (each.encode() for each in texts)
        slave.component = slave.fmi2Instantiate(
            name, fmi2.fmi2CoSimulation, token, address, ctypes.byref(self._logger), False, True
        )
        if not slave.component:
            raise Exception("no instance")  # a plain one, like FMPy's

    def _hush(self) -> None:
        """Only an FMU that logs every call, since others log errors under no declared category."""
        statuses = [each for each in self._description.log_categories if "Status" in each]
        if statuses and sum(status < _WARNING for status, _ in self._log) >= _CHATTY:
            self._slave.setDebugLogging(True, statuses)

    def _free(self) -> None:
        slave, states, self._states = self._slave, self._states, []
        if not (slave and slave.component):
            return
        # Nothing that goes wrong here can change a result.
        with suppress(FmuFailure), self._calling():
            for state in () if self._is_lost else states:
                slave.freeFMUState(state)
            if self._is_running:
                slave.terminate()
        # After a fatal status, FMI allows no call at all.
        if not self._is_lost:
            with self._own_modules():
                getattr(slave, f"fmi{self._description.version}FreeInstance")(slave.component)
        slave.component, self._is_running = None, False
        self._log.clear()

    def _own_modules(self) -> AbstractContextManager[None]:
        return self._python.running() if self._python else nullcontext()

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with self._busy, self._own_modules():
                if self._is_closed:
                    raise InputError("the simulation has been closed. Make a new one.")
                yield
        except FMICallException as error:
            self._is_running, self._is_lost = False, error.status == _FATAL
            status = _STATUSES.get(error.status, error.status)
            what = f"returns the status '{status}' from {error.function}"
            if (error.function, error.status) == ("fmi2DoStep", _DISCARD):
                with suppress(FMICallException):
                    if self._slave.getBooleanStatus(fmi2.fmi2Terminated):
                        what = "asks to end the simulation"
            raise self._failure(what) from None

    def _failure(self, what: str) -> FmuFailure:
        every = [text for _, text in self._log]
        lines = list(dict.fromkeys(self.take_warnings() or every))[-_MOST_LINES:]
        said = (
            f"It logs: {'; '.join(map(repr, lines))}"
            if lines
            else "It logs nothing, but may have printed why"
        )
        return FmuFailure(f"{what}. {said}")


def _binary(description: Description) -> str:
    """Its place in the archive."""
    name, files = description.identifier + fmpy.sharedLibraryExtension, description.files
    folders = [fmpy.platform_tuple, *([fmpy.platform] if description.version == 2 else [])]
    for folder in folders:
        if f"binaries/{folder}/{name}" in files:
            return f"binaries/{folder}/{name}"
    parts = (each.split("/") for each in files if each.startswith("binaries/"))
    others = sorted({each[1] for each in parts if len(each) > 2 and each[-1]} - {*folders})
    has_sources = any(each.startswith("sources/") and each.endswith(".c") for each in files)
    has_only = f", and has only {listing(others)}" if others else ""
    or_build = ", or build its sources with `fmpy compile`" if has_sources else ""
    raise InputError(
        f"{description.path.name} has no binary for this platform: it lacks "
        f"binaries/{folders[-1]}/{name}{has_only}. Export it again on this platform{or_build}."
    )


def _unpack(path: Path, folder: Path) -> None:
    try:
        fmpy.extract(path, folder)
    except OSError:
        raise
    except Exception as error:  # FMPy raises plain ones
        raise InputError(f"{path.name} is damaged: {error}. Export or copy it again.") from None
