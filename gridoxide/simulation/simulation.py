"""`Simulation`: the one object that every host drives."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from gridoxide.devices.signals import Resolved, Signal
from gridoxide.devices.warnings import log
from gridoxide.engine import entries
from gridoxide.engine.codes import FIRST_PARAMETER, Probe
from gridoxide.engine.events.holding import held_value
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.state import DONE, JUMP, PAUSED, WITHHELD
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.engine.step.fixed import is_action_due
from gridoxide.errors import InputError, SimulationError
from gridoxide.language.trace import Values
from gridoxide.native import Memory
from gridoxide.overwriting import refuse_overwriting
from gridoxide.simulation import snapshot
from gridoxide.simulation.access.reader import Reader
from gridoxide.simulation.access.values import checked_name, checked_time, checked_value
from gridoxide.simulation.access.writer import Writer
from gridoxide.simulation.notices import ENDINGS, LATE_PLAYBACK, collect_notices, failure
from gridoxide.simulation.results.overview import Overview
from gridoxide.simulation.results.recording import Recorder, Sink, StrPath, file_sink
from gridoxide.simulation.second_thread import with_second_thread
from gridoxide.simulation.verdict import judge
from gridoxide.study import Study, StudySource, bundle_study, load_action, load_study
from gridoxide.system.checkpoint import Checkpoint
from gridoxide.system.fitting.changes import find_parameters
from gridoxide.system.script.commands import write_table
from gridoxide.system.start import fill_start, report_imbalance, shapes_start
from gridoxide.system.system import System

if TYPE_CHECKING:
    from gridoxide.simulation.blocks import Blocks

# The engine comes back after this many steps times unknowns, some 20 ms, so that Ctrl-C works.
_WORK_PER_CALL = 4_000_000
_PROGRESS_INTERVAL = 0.02  # s of wall time, where blocks bring it back far more often
_SAME_START = 1e-6  # a power flow that is solved again moves values by less
_PORT_VALUES = tuple(Signal(label, "pu", False) for label in ("p", "q", "vm"))


class Simulation:
    """A study, at a flat start at time 0. One thread at a time may use it."""

    def __init__(
        self,
        study: StudySource | Study,
        overrides: Mapping[str, Any] | None = None,
        *,
        stops_at_end: bool = False,
    ):
        """With `stops_at_end`, an event after the study's end gets a warning."""
        began = perf_counter()
        loaded = load_study(study, overrides)
        self._system = system = System(loaded)
        if stops_at_end:
            system.script.warn_of_late_events(system.warnings)
        self._engine, self._address = system.engine, system.memory.address
        self._blank = system.memory.saved.copy()
        self._recorder: Recorder | None = None
        self._time, self._status, self._solve_seconds = 0.0, "completed", 0.0
        self._relay_actions: list[dict[str, Any]] = []
        self._has_other_parts = False  # a `Part` has joined them
        self._checkpoint: tuple[Any, ...] | None = None
        self._resolved: dict[tuple[str, str], Resolved] = {}
        self._steps_per_call = max(1, _WORK_PER_CALL // system.engine.system.size)
        self.outputs: tuple[Signal, ...] = tuple(each.signal for each in system.script.outputs)
        self.inputs: tuple[Signal, ...] = tuple(each.signal for each in system.script.inputs)
        self.end: float = system.study.solver.end
        self.step: float = system.study.solver.step
        self.exchange: float = system.study.exchange

        log.info("Finding the flat start")
        self._blocks: Blocks | None = None
        if loaded.blocks:
            from gridoxide.simulation import blocks

            self._blocks = blocks.Blocks(system)
        first_outputs = self._fill_start(0.0, {})
        self._plain_inputs = self._engine.inputs.held.copy()
        system.load_machine_code()
        self._advance = entries.LIBRARY[entries.advance]
        if system.study.solver.threads > 1:
            self._advance = with_second_thread(system, self._advance)
        self._set_input = entries.LIBRARY[entries.set_input]
        self._read_outputs = entries.LIBRARY[entries.read_outputs]
        self._read_signal = entries.LIBRARY[entries.read_signal]
        self._begin(0.0)
        first_outputs()
        self._setup_seconds = perf_counter() - began

    @property
    def time(self) -> float:
        """The time last asked for, unless an advance has stopped short or is under way."""
        reached = self._engine.clock.time
        return reached if reached > self._time + SAME_INSTANT else self._time

    @property
    def warnings(self) -> list[str]:
        """Every warning so far, each once and in full."""
        return list(self._system.warnings.messages)

    @property
    def collapse(self) -> str | None:
        """Once synchronism or the last source is lost, a sentence that says when. It is cheap."""
        watch = self._engine.watch
        words = ENDINGS.get(watch.ending)
        return words and words % watch.time

    @property
    def relay_actions(self) -> list[dict[str, Any]]:
        return self.relay_actions_after(0)

    def relay_actions_after(self, count: int) -> list[dict[str, Any]]:
        """All but the first `count`, for a host that asks at every step."""
        return [dict(action) for action in self._relay_actions[count:]]

    @property
    def study(self) -> dict[str, Any]:
        """The study's tables under their own keys, with the defaults filled in."""
        return self._system.study.model_dump(mode="json", by_alias=True)

    @property
    def files(self) -> list[Path]:
        """Every file that was read: the study's own, and those that it names."""
        return self._system.study.named_files

    @property
    def protected_files(self) -> list[Path]:
        """Those, and any that an override has displaced from the study: no output may be one."""
        return self._system.study.sources

    def advance_to(self, time: float, progress: Callable[[float], None] | None = None) -> None:
        """Land exactly on `time`, with all that is due there done. `progress` is told the time."""
        self._advance_until(time, progress, cautious=False)

    def advance_towards(self, time: float, progress: Callable[[float], None] | None = None) -> bool:
        """As `advance_to`, but stop at the first instant with an event or a relay's action due.

        Returns True if so. Outputs then show the grid before it, until the next advance.
        """
        return self._advance_until(time, progress, cautious=True)

    def _advance_until(
        self, time: float, progress: Callable[[float], None] | None, cautious: bool
    ) -> bool:
        time = checked_time(time)
        if not self._has_other_parts:
            self._system.study.require_whole()
        if time < self.time - SAME_INSTANT:
            raise InputError(
                f"cannot advance to {time!r} s, since the time is already {self.time!r} s.\n"
                "To go back, restore a snapshot or call initialise."
            )
        if self._blocks:
            status = self._run_with_blocks(self._blocks, time, progress, cautious)
        else:
            while (status := self._run(time, self._steps_per_call, cautious)) == PAUSED:
                if progress:
                    progress(self.time)
        reached = self._engine.clock.time
        self._time = time if time <= reached + SAME_INSTANT else reached
        return status == WITHHELD

    def _run_with_blocks(
        self,
        blocks: "Blocks",
        time: float,
        progress: Callable[[float], None] | None,
        cautious: bool,
    ) -> int:
        """The engine always stops ahead of an event, so a block sees the same in every host."""
        engine, status, told, due = self._engine, PAUSED, perf_counter(), blocks.next_time
        while True:
            if due <= engine.clock.time + SAME_INSTANT:
                self._exchange(blocks)
                due = blocks.next_time
                # Its answer may have set off a relay.
                status = WITHHELD if cautious and is_action_due(engine) else PAUSED
            if status == DONE or (status == WITHHELD and cautious):
                return status
            if progress and perf_counter() > told + _PROGRESS_INTERVAL:
                progress(self.time)
                told = perf_counter()
            status = self._run(
                due if due <= time + SAME_INSTANT else time, self._steps_per_call, True
            )

    def _exchange(self, blocks: "Blocks") -> None:
        began = perf_counter()
        try:
            blocks.exchange()
        except SimulationError as error:
            self._status = error.status
            collect_notices(self._system, self._relay_actions)
            raise
        finally:
            self._solve_seconds += perf_counter() - began
        self._engine.commands.withheld = True
        self._settle()

    def get(self, name: str) -> float:
        """Any output; or the value at which an input is held."""
        if (checked_name(name), "held") in self._resolved:
            return float(held_value(self._engine, self._resolved[name, "held"].index_))
        try:
            _, kind, index = self._resolve(name, "output")
        except InputError as error:
            try:
                self._resolved[name, "held"] = self._resolve(name, "input")
            except InputError:
                raise error from None
            return self.get(name)
        self._settle()
        self._read_signal(self._address, kind, index)
        return float(self._engine.journal.readings[-1])

    def read_outputs(self) -> Values:
        """The values of `outputs`, in their order."""
        self._settle()
        self._read_outputs(self._address)
        return self._engine.journal.readings[:-1].copy()

    def reader(self, *patterns: str) -> Reader:
        """Any other choice of outputs, to read as one array. A pattern may hold `*`."""
        return Reader(self._system, [checked_name(each) for each in patterns], self._settle)

    def writer(self, *patterns: str) -> Writer:
        """A choice of inputs, to set from one array. A pattern may hold `*`."""
        writer = Writer(self._system, [checked_name(each) for each in patterns], self.ramp)
        self._system.load_tuning()
        return writer

    def find_inputs(self, pattern: str) -> tuple[Signal, ...]:
        """The inputs that a name matches, in file order. It may hold `*`."""
        return tuple(each.signal for each in self._system.signals.select(pattern, "input"))

    def parameters(self, pattern: str) -> dict[Signal, float]:
        """The models' parameters that `UNIT.MODEL.FIELD` names. It may hold `*`."""
        return find_parameters(pattern, self._system.case)

    def set(self, name: str, value: float) -> bool:
        """Change any input now. A bad command is skipped with a warning, and returns False."""
        return self.ramp(name, value, self.time)

    def ramp(self, name: str, value: float, until: float) -> bool:
        """As `set`, but an analogue input moves evenly, and reaches `value` at time `until`."""
        try:
            signal, _, index = self._resolve(name, "input")
            value, until = checked_value(signal, value), checked_time(until)
            if self._set_input(self._address, index, value, until) == DONE:
                return True
            if index >= FIRST_PARAMETER:  # the engine says why
                collect_notices(self._system, self._relay_actions)
                return False
            raise InputError("too many inputs ramp at once. List them under [interface] inputs.")
        except InputError as error:
            self._system.warnings.warn(f"A command for {name} is skipped: {error}")
            return False

    def set_port(
        self,
        name: str,
        p: float | None,
        q: float | None,
        vm: float | None = None,
        until: float | None = None,
    ) -> bool:
        """Set or ramp `port_NAME`'s power, as drawn at the voltage `vm` or the present one."""
        ports, until = self._engine.ports, self.time if until is None else until
        try:
            # All are checked first, so that half a command is never applied.
            for signal, value in zip(_PORT_VALUES, (p, q, vm), strict=True):
                if value is not None:
                    checked_value(signal, value)
        except InputError as error:
            self._system.warnings.warn(f"A command for port_{name} is skipped: {error}")
            return False
        ports.stated_vm = -1.0 if vm is None else abs(float(vm))
        try:
            is_done = p is None or self.ramp(f"port_{name}.p", p, until)
            return (q is None or self.ramp(f"port_{name}.q", q, until)) and is_done
        finally:
            ports.stated_vm = -1.0

    def act(self, event: Mapping[str, Any]) -> bool:
        """Apply an event now: the keys of an [[event]], without `t`. False if nothing changed."""
        writes = Memory(write_table(self._system.script.command(load_action(event))))
        self._system.load_tuning()
        return bool(entries.LIBRARY[entries.act](self._address, writes.address))

    def set_state(self, name: str, value: float) -> None:
        """Write a state, such as a rotor angle. The network is solved again around it."""
        signal, kind, position = self._resolve(name, "state")
        value, engine = checked_value(signal, value), self._engine
        if not engine.equations.is_state[position]:
            raise InputError(f"{name} has no time constant, so it is no state. Set what drives it.")
        engine.equations.start[position] = (
            value - engine.meters.frame if kind == Probe.ANGLE else value
        )
        engine.limits.side[engine.limits.position == position] = 0.0
        call_for(engine, JUMP)

    def initialise(
        self, start_time: float = 0.0, values: Mapping[str, float] | None = None
    ) -> None:
        """Start afresh. Loads and switches in `values` shape the new power flow; set-points
        and faults act as steps from the flat start. An error leaves the simulation as it was."""
        start_time = checked_time(start_time)
        if not isinstance(values or {}, Mapping):
            raise InputError('values is a dictionary of inputs, such as {"bus_7.dp": 50.0}.')
        given, names = {}, {}
        for name, value in (values or {}).items():
            signal, _, index = self._resolve(name, "input")
            given[index], names[index] = checked_value(signal, value), signal.name
        shaping = {index: given[index] for index in given if shapes_start(self._engine, index)}
        for index, value in shaping.items():
            # The power flow tells a unit's given power from its own only by a difference.
            if fnmatchcase(names[index], "port_*.q") and value == self._plain_inputs[index] != 0:
                shaping[index] = math.nextafter(value, math.inf)
        before = self._system.memory.saved.copy()
        self._system.load_saved(self._blank)
        try:
            first_outputs = self._fill_start(start_time, shaping)
        except BaseException:
            self._system.load_saved(before)
            raise
        self.commit()
        self._begin(start_time)
        first_outputs()
        for index in sorted(given):
            self._give_at_start(names[index], index, given[index])
        self._system.warnings.flush()

    def snapshot(self) -> bytes:
        """All that `restore` needs. It fits only this study and this build: do not archive it."""
        history = {"time": self.time, "status": self._status, "relays": self._relay_actions}
        if self._blocks:
            history["blocks"] = self._blocks.save()
        return snapshot.pack(self._system, history)

    def restore(self, saved: bytes) -> None:
        history = snapshot.unpack(self._system, saved)
        self.commit()
        self._time, self._status = history["time"], history["status"]
        self._relay_actions = history["relays"]
        if self._blocks:
            self._blocks.restore(history["blocks"])

    def checkpoint(self) -> None:
        """Make what follows tentative: its rows and warnings wait for `commit`, or the next one."""
        self.commit()
        self._copy.take()
        marks = self._blocks.mark() if self._blocks else []
        self._checkpoint = self.time, self._status, len(self._relay_actions), marks
        self._system.warnings.checkpoint()
        if self._recorder:
            self._recorder.checkpoint()

    def rollback(self) -> None:
        """Return to the checkpoint, and forget the rows, warnings and relay actions since."""
        if not self._checkpoint:
            raise InputError("there is no checkpoint to roll back to. Call checkpoint first.")
        self._time, self._status, actions, marks = self._checkpoint
        self._copy.go_back()
        self._system.forget_scratch()
        if self._blocks:
            self._blocks.go_back(marks)
        del self._relay_actions[actions:]
        self._system.warnings.rollback()
        if self._recorder:
            self._recorder.rollback()

    def commit(self) -> None:
        """Keep all that has happened since the checkpoint, and drop it."""
        self._checkpoint = None
        self._system.warnings.commit()
        if self._recorder:
            self._recorder.commit()

    @contextmanager
    def record(self, *targets: StrPath | Sink | Overview) -> Iterator[None]:
        """Within the block, stream the rows to each CSV file, Parquet file or function."""
        if self._recorder:
            raise InputError("the simulation is recording already. End that block first.")
        system, outputs = self._system, self.outputs
        paths = (each for each in targets if not (callable(each) or isinstance(each, Overview)))
        refuse_overwriting(
            {f"result {n}": Path(p) for n, p in enumerate(paths, 1)}, self.protected_files
        )
        with ExitStack() as stack:
            sinks: list[tuple[Sink, int]] = []
            for each in targets:
                if isinstance(each, Overview):
                    sinks.append((each.sink, each.width))
                    continue
                if not callable(each):
                    each = stack.enter_context(file_sink(system, each, outputs))
                sinks.append((each, 1 + len(outputs)))
            self._recorder = Recorder(system, sinks)
            stack.callback(self._recorder.close)
            stack.callback(setattr, self, "_recorder", None)
            entries.LIBRARY[entries.record](self._address)
            stack.callback(self._record_last_row)
            yield
            if self._status == "completed":
                self._settle()

    def summary(self) -> dict[str, Any]:
        """What `gridoxide run --json` prints."""
        counts, stability = self._engine.counts, judge(self._system, self._status != "completed")
        # As in a sweep, what follows the loss of synchronism does not count.
        last = stability["t"] + SAME_INSTANT
        stability["relay_actions"] = sum(each["fired_at"] <= last for each in self._relay_actions)
        return {
            "version": 1,
            "status": self._status,
            "t": self.time,
            "steps": counts.steps,
            "newton_iterations": counts.newton_iterations,
            "factorizations": counts.factorizations,
            "events_applied": counts.events_applied,
            "warnings": self.warnings,
            "relay_actions": self.relay_actions,
            **({"block_actions": deepcopy(self._blocks.actions)} if self._blocks else {}),
            "unknowns": self._system.unknowns,
            "setup_seconds": self._setup_seconds,
            "solve_seconds": self._solve_seconds,
            "stability": stability,
        }

    def bundle(self, folder: StrPath) -> Path:
        """Copy the study and its case files into `folder`, and return the new study file."""
        bundled = bundle_study(self._system.study, Path(folder))
        if self._system.files_have_changed():
            self._system.warnings.warn(
                f"A case file has changed since it was read. {bundled} has the files as they are "
                "now, and so is not what this simulation runs."
            )
        return bundled

    def close(self) -> None:
        """Free the FMUs of any blocks now, and not when this object is collected."""
        if self._blocks:
            self._blocks.close()

    def _fill_start(self, time: float, shaping: Mapping[int, float]) -> Callable[[], None]:
        """Returns what applies any blocks' first outputs, once the engine has begun."""
        if self._blocks:
            return self._blocks.start(time, shaping).apply
        fill_start(self._system, shaping)
        return lambda: None

    def _give_at_start(self, name: str, index: int, value: float) -> None:
        chosen = float(held_value(self._engine, index))
        if index < FIRST_PARAMETER and value == self._plain_inputs[index]:
            # A host that only repeats a set-point's declared start has not changed it. But a
            # partner counts on the power or source that it has given.
            has_moved = not math.isclose(value, chosen, rel_tol=_SAME_START, abs_tol=_SAME_START)
            acts = has_moved and name.startswith(("boundary_", "port_"))
            if has_moved:
                outcome = "act as steps" if acts else "read so, while the new start's values act"
                text = f"The start has moved, and inputs that are given as they were {outcome}"
                self._system.warnings.about(name, text)
            if not acts:
                self._engine.inputs.held[index] = chosen = value
        if value != chosen:
            self._set_input(self._address, index, value, self._time)

    @cached_property
    def _copy(self) -> Checkpoint:
        return Checkpoint(self._engine, self._system.memory, self._system.groups)

    def _begin(self, time: float) -> None:
        entries.LIBRARY[entries.begin](self._address, time)
        if self._system.study.part:  # events wait for the other parts' equivalent
            self._engine.commands.withheld = True
        report_imbalance(self._system)
        if time > 0 and self._system.study.playback:
            self._system.warnings.warn(LATE_PLAYBACK % time)
        self._time, self._status, self._solve_seconds = time, "completed", 0.0
        self._relay_actions = []
        collect_notices(self._system, self._relay_actions)

    def _record_last_row(self) -> None:
        if not self._engine.commands.has_row:
            entries.LIBRARY[entries.record](self._address)

    def _settle(self) -> None:
        self._run(-math.inf, 0, False)

    def _run(self, target: float, most_steps: int, cautious: bool) -> int:
        """One call of the engine. A failure is raised, and any other status returned."""
        began = perf_counter()
        status = self._advance(self._address, target, most_steps, cautious)
        self._solve_seconds += perf_counter() - began
        if self._engine.journal.notice_count:
            collect_notices(self._system, self._relay_actions)
        if self._recorder:
            self._recorder.flush_if_due()
        if status in (DONE, PAUSED, WITHHELD):
            self._status = "completed"
            return status
        if self._system.fallback.interruptions:
            raise self._system.fallback.interruptions.pop()
        error = failure(self._system, status)
        self._status = error.status
        raise error

    def _resolve(self, name: str, direction: Any) -> Resolved:
        if (checked_name(name), direction) not in self._resolved:
            self._resolved[name, direction] = self._system.signals.resolve(name, direction)
            self._system.load_tuning()
        return self._resolved[name, direction]
