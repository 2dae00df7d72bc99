"""The grid's federate object in HELICS: its modes, time requests, queries and errors."""

import json
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import WeakValueDictionary

from gridoxide_federate.broker.c_api import SHUT_DOWN, HelicsError, call, check, text
from gridoxide_federate.broker.library import ffi, lib
from gridoxide_federate.config.options import Options
from gridoxide_federate.timing.timetable import PER_SECOND

GRID_TAG = "gridoxide"  # a tag by which one gridoxide federate recognises another
_IF_NEEDED = lib.HELICS_ITERATION_REQUEST_ITERATE_IF_NEEDED
_ITERATING = lib.HELICS_ITERATION_RESULT_ITERATING


class Policy(NamedTuple):
    """The settings with which HELICS treats a time request."""

    restrictive: bool = False
    uninterruptible: bool = False
    output_delay: int = 0  # ns


# The logging callback finds its federate by number: HELICS may call it after Python has freed one.
_federates: "WeakValueDictionary[int, HelicsFederate]" = WeakValueDictionary()
_numbers = count(1)


def _note_error(level: int, source: Any, message: Any, number: Any) -> None:
    federate = _federates.get(int(ffi.cast("intptr_t", number)))
    if federate and level <= lib.HELICS_LOG_LEVEL_ERROR:
        federate.logged_errors.append(text(message).strip())


_LOGGER = ffi.callback("void(int, const char *, const char *, void *)", _note_error)


class HelicsFederate:
    """Joins on creation. A second thread may only query, send a command or raise an error."""

    def __init__(self, options: Options, is_grid: bool = True):
        self.name, connection, config = options.name, options.connection, options.config
        self.largest_transfer = connection.largest_transfer
        info = lib.helicsCreateFederateInfo()
        call(lib.helicsFederateInfoSetCoreTypeFromString, info, connection.core.encode())
        # Without a name of its own, it would share any other core of this process.
        core_name = config.core.name or f"gridoxide_{uuid4().hex}"
        call(lib.helicsFederateInfoSetCoreName, info, core_name.encode())
        call(lib.helicsFederateInfoSetSeparator, info, config.separator.encode())
        for flag in config.flags.items():
            call(lib.helicsFederateInfoSetFlagOption, info, *flag)
        flags = connection.core_options(options.timeout, config.core.flags)
        call(lib.helicsFederateInfoSetCoreInitString, info, flags.encode())
        # HELICS logs to standard output, which is kept for the summary.
        quiet = lib.HELICS_PROPERTY_INT_LOG_LEVEL, lib.HELICS_LOG_LEVEL_NO_PRINT
        call(lib.helicsFederateInfoSetIntegerProperty, info, *quiet)
        # The grid keeps its own count of rounds.
        unlimited = lib.HELICS_PROPERTY_INT_MAX_ITERATIONS, 30_000
        call(lib.helicsFederateInfoSetIntegerProperty, info, *unlimited)
        try:
            self.handle = call(lib.helicsCreateCombinationFederate, self.name.encode(), info)
        finally:
            lib.helicsFederateInfoFree(info)
        self._core = call(lib.helicsFederateGetCore, self.handle)
        self._error = ffi.new("HelicsError *")
        self._policy = Policy()
        self.logged_errors = [""]  # the empty one prompts a check for errors from before joining
        if is_grid:
            call(lib.helicsFederateSetTag, self.handle, GRID_TAG.encode(), b"grid")
        self._subscribe_to_errors()

    def set_policy(self, policy: Policy) -> None:
        """Sets the policy of the time requests that follow."""
        before, self._policy, handle = self._policy, policy, self.handle
        if policy.restrictive != before.restrictive:
            flag = lib.HELICS_FLAG_RESTRICTIVE_TIME_POLICY
            lib.helicsFederateSetFlagOption(handle, flag, policy.restrictive, self._error)
        if policy.uninterruptible != before.uninterruptible:
            flag = lib.HELICS_FLAG_UNINTERRUPTIBLE
            lib.helicsFederateSetFlagOption(handle, flag, policy.uninterruptible, self._error)
        if policy.output_delay != before.output_delay:
            delay = lib.HELICS_PROPERTY_TIME_OUTPUT_DELAY, policy.output_delay / PER_SECOND
            lib.helicsFederateSetTimeProperty(handle, *delay, self._error)

    def await_registrations(self) -> None:
        """Returns once every partner has registered its interfaces, while more can be added."""
        call(lib.helicsFederateEnterInitializingModeIterative, self.handle)

    def enter_initializing(self) -> None:
        call(lib.helicsFederateEnterInitializingMode, self.handle)

    def enter_executing(self) -> None:
        call(lib.helicsFederateEnterExecutingMode, self.handle)

    def iterate_initialisation(self) -> None:
        """Returns once a partner has published something new, or none has more to say."""
        forced = lib.HELICS_ITERATION_REQUEST_FORCE_ITERATION
        if call(lib.helicsFederateEnterExecutingModeIterative, self.handle, forced) != _ITERATING:
            raise HelicsError(SHUT_DOWN)

    def enter_executing_or_iterate(self) -> bool:
        """True if execution has begun; False if a partner has published something new instead."""
        outcome = call(lib.helicsFederateEnterExecutingModeIterative, self.handle, _IF_NEEDED)
        if outcome not in (lib.HELICS_ITERATION_RESULT_NEXT_STEP, _ITERATING):
            raise HelicsError(SHUT_DOWN)
        return bool(outcome != _ITERATING)

    def request_time_or_iterate(self, seconds: float) -> float:
        """The time granted, which is the present one again if a partner publishes at it."""
        request = lib.helicsFederateRequestTimeIterative
        outcome = ffi.new("HelicsIterationResult *")
        return float(call(request, self.handle, seconds, _IF_NEEDED, outcome))

    def request_time(self, seconds: float) -> float:
        granted: float = lib.helicsFederateRequestTime(self.handle, seconds, self._error)
        check(self._error)
        return granted

    def begin_request(self, seconds: float) -> None:
        call(lib.helicsFederateRequestTimeAsync, self.handle, seconds)

    def complete_request(self) -> float:
        return float(call(lib.helicsFederateRequestTimeComplete, self.handle))

    def query(self, target: str, question: str, ordered: bool = False) -> Any:
        """The decoded answer, or None if there is none. An ordered query waits its turn
        behind all that was sent before it."""
        query = lib.helicsCreateQuery(target.encode(), question.encode())
        if ordered:
            lib.helicsQuerySetOrdering(query, lib.HELICS_SEQUENCING_MODE_ORDERED, ffi.NULL)
        try:
            answer = json.loads(text(call(lib.helicsQueryCoreExecute, query, self._core)))
        except (HelicsError, ValueError):
            return None
        finally:
            lib.helicsQueryFree(query)
        return None if isinstance(answer, dict) and "error" in answer else answer

    def send_command(self, target: str, command: bytes) -> None:
        lib.helicsFederateSendCommand(self.handle, target.encode(), command, ffi.NULL)

    def await_command(self) -> tuple[str, bytes]:
        """The sender and the command. No error in the federation ends this wait."""
        command = bytes(ffi.string(call(lib.helicsFederateWaitCommand, self.handle)))
        return text(call(lib.helicsFederateGetCommandSource, self.handle)), command

    @property
    def is_connected(self) -> bool:
        return bool(lib.helicsCoreIsConnected(self._core))

    def raise_global_error(self, message: str) -> None:
        """Ends the whole federation, and with it any call in which this federate waits."""
        code, words = lib.HELICS_ERROR_EXECUTION_FAILURE, f"{self.name}: {message}"
        lib.helicsCoreGlobalError(self._core, code, words.encode(errors="replace"), ffi.NULL)

    def leave(self) -> bool:
        """Returns once the broker has had all that was sent."""
        lib.helicsFederateSendCommand(self.handle, b"root", b"remotelog stop", ffi.NULL)
        lib.helicsFederateDisconnect(self.handle, ffi.NULL)
        return bool(lib.helicsCoreWaitForDisconnect(self._core, 0, ffi.NULL))

    def _subscribe_to_errors(self) -> None:
        """Subscribes to the errors in the broker's log, the only place where a partner's local
        error shows. Polling would not do: the broker looks for dead partners only when idle."""
        _federates[number := next(_numbers)] = self
        call(lib.helicsFederateSetLoggingCallback, self.handle, _LOGGER, ffi.cast("void *", number))
        call(lib.helicsFederateSendCommand, self.handle, b"root", b"remotelog error")
