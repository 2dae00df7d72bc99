"""The calls of pythonfmu's binary, and what it takes to get messages and failures through it.

Each FMU carries the binary that it was exported with, so these methods keep their signatures.
"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pythonfmu import Fmi2Slave
from pythonfmu.enums import Fmi2Status

from gridoxide import GridoxideError
from gridoxide.fmi.binary_faults import add_references, finalise_once_at_exit
from gridoxide_fmu.description import WARNING_CATEGORY
from gridoxide_fmu.instance import Instance

Returned = TypeVar("Returned")


def _escaped(message: str) -> str:
    """A host's logger takes a printf format, in which # marks a value reference."""
    return message.replace("%", "%%").replace("#", "##")


class _Failure(Exception):
    """The binary logs an exception's repr, and returns fmi2Fatal."""

    def __repr__(self) -> str:
        return _escaped(str(self))


class Slave(Fmi2Slave):  # type: ignore[misc]
    def __init__(self, **arguments: Any):
        super().__init__(**arguments)
        self._warnings_sent: set[str] = set()
        # If a reset fails, the binary releases the queue of the instance before it three times.
        add_references(self.log_queue, self.log_queue)
        finalise_once_at_exit(Path(self.resources))
        try:
            self._instance = Instance(Path(self.resources))
        except Exception as error:
            raise self._failure(error, []) from error

    def setup_experiment(self, start: float, stop: float | None, tolerance: float | None) -> None:
        self._call(self._instance.set_up, start, stop)

    def enter_initialization_mode(self) -> None:
        self._call(self._instance.enter_initialisation)

    def exit_initialization_mode(self) -> None:
        self._call(self._instance.exit_initialisation)

    def do_step(self, current_time: float, step_size: float) -> bool:
        self._call(self._instance.step, current_time, step_size)
        # False would be a request to stop, which FMPy takes for a normal end.
        return True

    def terminate(self) -> None:
        self._call(self._instance.terminate)

    def get_real(self, references: list[int]) -> list[float]:
        return self._call(self._instance.get, "Real", references)

    def get_boolean(self, references: list[int]) -> list[float]:
        return self._call(self._instance.get, "Boolean", references)

    def get_integer(self, references: list[int]) -> list[float]:
        return self._call(self._instance.get, "Integer", references)

    def get_string(self, references: list[int]) -> list[float]:
        return self._call(self._instance.get, "String", references)

    def set_real(self, references: list[int], values: list[float]) -> None:
        self._call(self._instance.set, "Real", references, values)

    def set_boolean(self, references: list[int], values: list[bool]) -> None:
        self._call(self._instance.set, "Boolean", references, values)

    def set_integer(self, references: list[int], values: list[int]) -> None:
        self._call(self._instance.set, "Integer", references, values)

    def set_string(self, references: list[int], values: list[str]) -> None:
        self._call(self._instance.set, "String", references, values)

    def _get_fmu_state(self) -> bytes:
        return self._call(self._instance.save)

    def _set_fmu_state(self, state: bytes) -> None:
        self._call(self._instance.restore, state)

    @staticmethod
    def _fmu_state_to_bytes(state: bytes) -> bytes:
        return state

    @staticmethod
    def _fmu_state_from_bytes(state: bytes) -> bytes:
        return state

    def _call(self, method: Callable[..., Returned], *arguments: Any) -> Returned:
        try:
            result = method(*arguments)
        except BaseException as error:
            # The binary releases these on an exception, and again when the host frees the instance.
            add_references(type(self), self, self.log_queue)
            raise self._failure(error, self._new_warnings()) from error
        for warning in self._new_warnings():
            self.log(_escaped(warning), Fmi2Status.warning, WARNING_CATEGORY)
        return result

    def _new_warnings(self) -> list[str]:
        warnings = [each for each in self._instance.warnings if each not in self._warnings_sent]
        self._warnings_sent.update(warnings)
        collapse = self._instance.new_collapse()
        return [*warnings, collapse] if collapse else warnings

    def _failure(self, error: BaseException, warnings: list[str]) -> _Failure:
        """Warnings ride along: the binary would log a queued one with the exception pending."""
        expected = isinstance(error, GridoxideError)
        message = str(error) if expected else repr(error)
        # The binary says nothing unless the host has turned logging on.
        logging.getLogger("gridoxide").error(
            "FMU %s: %s", self.instance_name, message, exc_info=None if expected else error
        )
        return _Failure("\n".join([*warnings, message]))
