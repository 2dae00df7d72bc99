"""One instance of an FMU: FMI 2.0's co-simulation calls over a `Simulation`."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gridoxide import InputError, SimulationError
from gridoxide.times import LATEST_TIME
from gridoxide_fmu import saved_state
from gridoxide_fmu.call_order import ALLOWED, CLOCK_SLACK, STARTING, Call, Mode, when
from gridoxide_fmu.manifest import blaming_another_release, read_manifest
from gridoxide_fmu.model import Model
from gridoxide_fmu.turns import Reads

_SAME_START = 1e-6  # a power flow that is solved again moves values by less


@dataclass
class _State:
    """All that changes, besides the simulation."""

    mode: int
    start_time: float
    stop_time: float
    inputs: list[float]  # as the host has set them, or else as the start has chosen them
    is_given: list[bool]  # the host has taken that input over
    repeats_start: list[bool]  # it has set the declared start, which leaves the input alone
    applied: list[float]  # as the simulation has them; NaN for a port that has been set since
    parameters: list[float]  # as the host has set them
    built_with: list[float]  # as the simulation has them
    needs_start: bool  # something has been set since the last power flow
    is_answered: bool = False  # the host has set a port's power while running, with feed-through
    shows_changes: bool = False  # the outputs last read showed other inputs' new values
    answers_changes: bool = False  # a port's power has been set after a read that did
    first_read: list[float] | None = None  # the inputs that this instant's first read showed


class Instance:
    def __init__(self, resources: Path):
        self._manifest = manifest = read_manifest(resources)
        self._variables = manifest.variables
        self._references = {
            kind: {at for at, each in enumerate(self._variables) if each.boolean == boolean}
            for kind, boolean in (("Real", False), ("Boolean", True))
        }
        self._first_parameter = len(manifest.inputs) + len(manifest.outputs)
        self._output_references = set(range(len(manifest.inputs), self._first_parameter))
        inputs = [each.start for each in manifest.inputs]
        parameters = [each.start for each in manifest.parameters]
        self._state = _State(
            mode=Mode.INSTANTIATED,
            start_time=0.0,
            stop_time=math.inf,
            inputs=inputs,
            is_given=[False] * len(inputs),
            repeats_start=[False] * len(inputs),
            applied=inputs[:],
            parameters=parameters,
            built_with=parameters[:],
            needs_start=False,
        )
        with blaming_another_release(manifest):
            self._model = Model(manifest, resources)
        # Hosts often read one output a call, so all are kept until something changes.
        self._outputs: list[float] | None = None
        self._told_collapse: str | None = None
        self._own_warnings: list[str] = []

    @property
    def warnings(self) -> list[str]:
        return self._model.simulation.warnings + self._own_warnings

    def new_collapse(self) -> str | None:
        """Once for each. A state from before it makes the next one new, even at the same time."""
        told, self._told_collapse = self._told_collapse, self._model.simulation.collapse
        return None if self._told_collapse == told else self._told_collapse

    def set_up(self, start: float, stop: float | None) -> None:
        self._expect("fmi2SetupExperiment", Call.SET_UP)
        if not (abs(start) <= LATEST_TIME and (stop is None or stop >= start)):
            raise InputError(
                f"fmi2SetupExperiment cannot run from {start!r} s to {stop!r} s.\n"
                f"Give a finite start time within {LATEST_TIME:g} s of 0, and a stop time that is "
                "not before it."
            )
        state, self._outputs = self._state, None
        state.needs_start |= start != state.start_time
        state.start_time, state.stop_time = start, math.inf if stop is None else stop

    def enter_initialisation(self) -> None:
        self._expect("fmi2EnterInitializationMode", Call.ENTER_INITIALISATION)
        self._state.mode = Mode.INITIALISING

    def exit_initialisation(self) -> None:
        self._expect("fmi2ExitInitializationMode", Call.EXIT_INITIALISATION)
        # This does what is due at the start, so that the run is the same whether or not the host
        # reads an output before its first step.
        self._read_outputs()
        self._state.mode = Mode.RUNNING
        if self._manifest.feed_through:
            self._outputs = None  # so that the host's next read counts as the first

    def step(self, time: float, size: float) -> None:
        self._expect("fmi2DoStep", Call.STEP)
        state, simulation = self._state, self._model.simulation
        now, end = simulation.time, time + size
        if not abs(time - now) <= CLOCK_SLACK:
            raise InputError(
                f"fmi2DoStep begins at {time!r} s, but the FMU is at {now!r} s.\n"
                "Begin each step where the last one ended. To go back, set a saved state."
            )
        if not (size > 0 and end <= LATEST_TIME):
            raise InputError(
                f"fmi2DoStep needs a finite step size above 0, and not {size!r}. "
                f"It must end by {LATEST_TIME:g} s."
            )
        if end > state.stop_time + CLOCK_SLACK:
            raise InputError(
                f"fmi2DoStep ends at {end!r} s, after the stop time of {state.stop_time!r} s.\n"
                "Give fmi2SetupExperiment a later stop time, or none."
            )
        applied, reads = state.applied, self._reads
        state.shows_changes, state.answers_changes, state.first_read = False, False, None
        state.applied, self._outputs = state.inputs[:], None
        try:
            self._model.apply(state.inputs, applied, end, reads)
            simulation.advance_to(max(end, now))
        except SimulationError:
            state.mode = Mode.FAILED
            raise

    def terminate(self) -> None:
        self._expect("fmi2Terminate", Call.TERMINATE)
        self._state.mode = Mode.TERMINATED

    def get(self, kind: str, references: Sequence[int]) -> list[float]:
        self._check_references(kind, references)
        state = self._state
        if state.needs_start and any(self._follows_start(at) for at in references):
            self._start()
        outputs = [] if self._output_references.isdisjoint(references) else self._read_outputs()
        inputs, parameters = state.inputs, state.parameters
        first, last = len(inputs), self._first_parameter
        return [
            inputs[at]
            if at < first
            else outputs[at - first]
            if at < last
            else parameters[at - last]
            for at in references
        ]

    def set(self, kind: str, references: Sequence[int], values: Sequence[float]) -> None:
        """Values only wait here: for the start, or for the next step."""
        self._expect(f"fmi2Set{kind}", Call.SET)
        self._check_references(kind, references)
        state, first = self._state, self._first_parameter
        for at, value in zip(references, values, strict=True):
            if at >= len(state.inputs):
                self._check_parameter(at, value)
        for at, value in zip(references, values, strict=True):
            held, place = (state.inputs, at) if at < first else (state.parameters, at - first)
            if not math.isfinite(value):
                # The simulation skips it, and gives the warning.
                self._model.simulation.set(self._variables[at].name, value)
                continue
            if at < first and (state.mode in STARTING or self._follows_start(at)):
                value = self._take_over(at, value)
            if self._manifest.feed_through and self._is_answer(at):
                held[place], state.applied[at], self._outputs = float(value), math.nan, None
                state.is_answered, state.answers_changes = True, state.shows_changes
            elif value != held[place]:
                held[place] = float(value)
                state.needs_start |= state.mode in STARTING
                if state.needs_start or self._manifest.feed_through:
                    self._outputs = None

    @property
    def _reads(self) -> Reads:
        return Reads(self._state.first_read, self._state.answers_changes)

    def _follows_start(self, reference: int) -> bool:
        """Whether it is an input that the host has left alone."""
        return reference < len(self._state.inputs) and not self._state.is_given[reference]

    def _take_over(self, at: int, value: float) -> float:
        """Notes whether the host has taken an input over from the start. Returns what it holds."""
        state = self._state
        was_given = state.is_given[at]
        state.is_given[at] = not self._manifest.inputs[at].is_left_alone_at(value)
        state.repeats_start[at] = not state.is_given[at]
        if not (was_given or state.needs_start):
            self._warn_of_outdated_start(at, value, state.inputs[at])
        return value if state.is_given[at] or was_given else state.inputs[at]

    def _is_answer(self, reference: int) -> bool:
        """A port's power that is set again is news, since the voltage has moved."""
        inputs, is_running = self._manifest.inputs, self._state.mode == Mode.RUNNING
        return is_running and reference < len(inputs) and inputs[reference].is_port_power

    def save(self) -> bytes:
        snapshot = self._model.simulation.snapshot()
        return saved_state.pack(self._manifest.guid, vars(self._state), snapshot)

    def restore(self, saved: bytes) -> None:
        fields, snapshot = saved_state.unpack(self._manifest.guid, saved)
        state = _State(**fields)
        model = self._model.with_parameters(state.built_with)
        model.simulation.restore(snapshot)
        self._model, self._state, self._outputs = model, state, None

    def _start(self) -> None:
        state = self._state
        given = {at: value for at, value in enumerate(state.inputs) if state.is_given[at]}
        model = self._model.with_parameters(state.parameters)
        chosen = model.start(state.start_time, given)
        for at, each in enumerate(self._manifest.inputs):
            if at in given or state.repeats_start[at]:
                self._warn_of_outdated_start(at, given.get(at, each.start), chosen[at])
        self._model, state.needs_start = model, False
        state.inputs = [given.get(at, value) for at, value in enumerate(chosen)]
        state.applied, state.built_with = state.inputs[:], state.parameters[:]

    def _warn_of_outdated_start(self, at: int, value: float, chosen: float) -> None:
        declared = self._manifest.inputs[at]
        if value != declared.start or abs(value - chosen) <= _SAME_START * (1 + abs(value)):
            return
        outcome = "So it acts as a step. To start flat, leave it unset."
        if declared.is_left_alone_at(value):
            outcome = "It stays there until it is set to another value, so the start is flat."
        warning = (
            f"{declared.name} is set to its declared start, {value:.9g}, but initialisation has "
            f"moved it to {chosen:.9g}. {outcome}"
        )
        if warning not in self._own_warnings:
            self._own_warnings.append(warning)
            logging.getLogger("gridoxide").warning("%s", warning)

    def _read_outputs(self) -> list[float]:
        state = self._state
        if state.needs_start:
            self._start()
        if self._outputs is None:
            if self._manifest.feed_through and state.mode == Mode.RUNNING:
                model, inputs, applied = self._model, state.inputs, state.applied
                state.shows_changes = model.has_other_changes(inputs, applied)
                if state.first_read is None:
                    state.first_read = inputs[:]
                self._outputs = model.preview(inputs, applied, state.is_answered, self._reads)
            else:
                self._outputs = self._model.read()
        return self._outputs

    def _check_parameter(self, reference: int, value: float) -> None:
        name, state = self._variables[reference].name, self._state
        if reference < self._first_parameter:
            raise InputError(f"{name} is an output. Set only inputs and parameters.")
        if not math.isfinite(value):
            raise InputError(f"the parameter {name} cannot be {value!r}. Give a finite number.")
        is_new = value != state.parameters[reference - self._first_parameter]
        if is_new and state.mode not in ALLOWED[Call.SET_FIXED]:
            raise InputError(
                f"the parameter {name} is fixed after initialisation.\n"
                "Set it before fmi2ExitInitializationMode; fmi2Reset starts the FMU afresh."
            )

    def _check_references(self, kind: str, references: Sequence[int]) -> None:
        known = self._references.get(kind) or set[int]()
        if not known.issuperset(references):
            wrong = next(each for each in references if each not in known)
            raise InputError(
                f"no {kind} variable has the value reference {wrong}.\n"
                "Take references and types from this FMU's modelDescription.xml."
            )

    def _expect(self, name: str, call: Call) -> None:
        if self._state.mode not in ALLOWED[call]:
            raise InputError(
                f"{name} is not allowed {when(Mode(self._state.mode), fmi=2)}.\n"
                f"Call it {when(ALLOWED[call][0], fmi=2)}; fmi2Reset starts the FMU afresh."
            )
