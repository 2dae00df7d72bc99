"""Looks up all that a study names: its events, relays, controllers and interface."""

from itertools import accumulate, chain
from typing import TYPE_CHECKING

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.controller.kind import Controllers
from gridoxide.devices.kind import Case
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Resolved, Signals
from gridoxide.devices.warnings import Warnings
from gridoxide.engine import state
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.errors import InputError, listing
from gridoxide.study import Action
from gridoxide.system.script.commands import Command, Commands, write_table
from gridoxide.system.script.problems import Problems
from gridoxide.system.script.relays import Alarm, RelaySet
from gridoxide.system.script.samplers import SamplerSet

if TYPE_CHECKING:
    from gridoxide.system.script.blocks import BlockWiring

_OUTPUTS = "[interface] outputs"
DEFAULT_OUTPUTS = ("bus_*.vm", "bus_*.va", "gen_*.delta", "gen_*.omega")


class UnmatchedOutputs(InputError):
    """Among a study's problems are names under [interface] outputs."""


class Script:
    def __init__(self, case: Case, signals: Signals, tables: SignalTables):
        self._study, self._signals, self._place = case.study, signals, Problems(case.study.origin)
        self.command = Commands(case, signals)
        self.blocks = self._open_blocks(tables) if case.study.blocks else []
        self.relays = RelaySet(case, signals, tables, self.command, self._place)
        self._commands: list[Command] = []
        self.labels: list[str] = []  # of each command, for messages
        self._setters: dict[int, str] = {}  # the first command that sets each input
        for number, event in enumerate(case.study.events, start=1):
            with self._place(f"[[event]] {number}, target", "event", number - 1, "target"):
                self._add(f"[[event]] {number}", event, self.command(event))
        for relay in self.relays.relays:
            self._add(relay.place, relay.action, relay.command)
        self.samplers = SamplerSet(case.kind(Controllers), signals, self._place)
        for block in self.blocks:
            block.connect(self.blocks, case.study, self._place)
        self.outputs, self.inputs = self._interface()
        self.drivers = self._drivers()
        self._place.refuse(UnmatchedOutputs if _OUTPUTS in self._place.places else InputError)
        for block in self.blocks:
            block.warn_of_gaps(block.table.period or case.study.solver.step, case.warnings)
            block.warn_of_setters(self._setters, case.warnings)

    def _open_blocks(self, tables: SignalTables) -> "list[BlockWiring]":
        from gridoxide.system.script.blocks import BlockWiring  # FMPy is slow to load

        blocks = []
        for number, table in enumerate(self._study.blocks):
            with self._place(f"{table.place}, fmu", "block", number, "fmu"):
                blocks.append(BlockWiring(table, self._signals, tables))
        # At once, or each signal of such a block would be called unknown too.
        self._place.refuse(InputError)
        return blocks

    def _add(self, place: str, action: Action | Alarm, command: Command) -> None:
        self._commands.append(command)
        self.labels.append(f"{place} ({action.type} of {action.target})")
        for write in command if action.type == "set" else ():
            self._setters.setdefault(write.slot, self.labels[-1])

    def _drivers(self) -> dict[int, str]:
        """What holds each input, by its index. Two would undo each other."""
        drivers = {each.index_: "the host, under [interface] or [helics]" for each in self.inputs}
        driven = [(self.samplers.names[e.controller], e.signal) for e in self.samplers.drives]
        driven += [(block.place, link.signal) for block in self.blocks for link in block.drives]
        for place, (signal, _, index) in driven:
            with self._place(f"{place}, outputs"):
                if index in drivers:
                    raise InputError(f"{signal.name} is also set by {drivers[index]}. Keep one.")
                drivers[index] = place
        return drivers

    def _interface(self) -> tuple[list[Resolved], list[Resolved]]:
        study, signals = self._study, self._signals
        outputs: list[Resolved] = []
        inputs: list[Resolved] = []
        if study.interface.outputs is None:
            outputs = [each for name in DEFAULT_OUTPUTS for each in signals.expand(name, "output")]
        for pattern in study.interface.outputs or []:
            with self._place(_OUTPUTS, "interface", "outputs"):
                outputs += signals.select(pattern, "output")
        for pattern in study.interface.inputs:
            with self._place("[interface] inputs", "interface", "inputs"):
                inputs += signals.select(pattern, "input")
        for name in study.helics.subscribe:
            with self._place("[helics.subscribe]", "helics", "subscribe", name):
                inputs.append(signals.resolve(name, "input"))
        return list(dict.fromkeys(outputs)), list(dict.fromkeys(inputs + self._helics_inputs()))

    def _helics_inputs(self) -> list[Resolved]:
        """Also looks up the other names under [helics], so that every command finds a wrong one."""
        helics, signals = self._study.helics, self._signals
        loads = {f"port_{table.name}.load" for table in helics.ports}
        fed = [("input", table.signal) for table in helics.inputs if table.signal not in loads]
        fed += [("port", f"port_{table.name}.{axis}") for table in helics.ports for axis in "pq"]
        read = [("output", table.signal) for table in helics.outputs]
        for group in helics.telemetry:
            read += [("telemetry", name) for name in group.outputs]
            for name in group.pmu:
                read.append(("telemetry", name + (".p_from" if "branch" in name else ".freq")))
        inputs: list[Resolved] = []
        for table, pattern in fed:
            with self._place(f"[[helics.{table}]]"):
                inputs += signals.select(pattern, "input")
        for table, pattern in read:
            with self._place(f"[[helics.{table}]]"):
                signals.select(pattern, "output")
        for endpoint in helics.endpoints:
            with self._place("[[helics.endpoint]]"):
                if endpoint.input:
                    signals.resolve(endpoint.input, "input")
        return inputs

    def warn_of_late_events(self, warnings: Warnings) -> None:
        """For a host that stops at the study's end. Others may advance past it."""
        end, events = self._study.solver.end, zip(self.labels, self._study.events, strict=False)
        late = [f"{label} at {e.t:.9g} s" for label, e in events if e.t > end + SAME_INSTANT]
        late += [
            f"the first exchange of {block.place} at {block.period:.9g} s"
            for block in self._study.blocks
            if block.period and block.period > end + SAME_INSTANT
        ]
        if late:
            start = f"The run ends at {end:.9g} s, and so never reaches"
            cure = "Raise [solver] end, or change the time."
            warnings.warn(f"{start} {', '.join(late)}. {cure}", f"{start} {listing(late)}. {cure}")

    def command_table(self) -> state.Commands:
        return state.Commands(
            first_write=joined([[0, *accumulate(map(len, self._commands))]]),
            writes=write_table(list(chain.from_iterable(self._commands))),
        )

    def event_table(self) -> state.Events:
        times = np.array([event.t for event in self._study.events])
        return state.Events(time=times, order=joined([np.argsort(times, kind="stable")]))
