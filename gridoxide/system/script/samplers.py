"""Connects free-standing controllers to the signals that their tables name."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.controller.kind import Controllers
from gridoxide.devices.group import Group
from gridoxide.devices.signals import Resolved, Signals
from gridoxide.engine.state import Samplers
from gridoxide.errors import InputError, listing
from gridoxide.language import attribute_of
from gridoxide.study.models import ControllerTable
from gridoxide.system.script.probes import probe_table
from gridoxide.system.script.problems import Problems


class Link(NamedTuple):
    """One of a controller's variables, and a signal of the grid."""

    controller: int  # among those that are sampled
    group: Group
    member: int
    start: str  # the parameter that takes the signal's starting value
    slot: int  # of a reading's setting, or of a drive as observed
    signal: Resolved


class SamplerSet:
    def __init__(self, controllers: Controllers, signals: Signals, at: Problems):
        self._signals, self._at = signals, at
        self.reads: list[Link] = []
        self.drives: list[Link] = []
        self.names: list[str] = []
        self._periods: list[float] = []
        self._must_solve: list[bool] = []
        for group in controllers.groups:
            for member, row in enumerate(group.rows[:, 0].tolist()):
                self._add(group, member, controllers.tables[row])

    def _add(self, group: Group, member: int, table: ControllerTable) -> None:
        trace, place, number = group.trace, f"[[controller]] '{table.name}'", len(self.names)
        with self._at(f"{place}, inputs"):
            _match(table.model, "reads", [each.name for each in trace.readings], table.inputs)
            for reading in trace.readings:
                signal = self._signals.resolve(table.inputs[attribute_of(reading.name)], "output")
                slot = group.setting(reading.setting)[member]
                self.reads.append(Link(number, group, member, reading.start, slot, signal))
        with self._at(f"{place}, outputs"):
            _match(table.model, "drives", [each.name for each in trace.drives], table.outputs)
            for drive in trace.drives:
                given = table.outputs[attribute_of(drive.name)]
                slot = group.observed(drive.value)[member]
                for pattern in [given] if isinstance(given, str) else given:
                    for signal in self._signals.select(pattern, "input"):
                        self.drives.append(Link(number, group, member, drive.start, slot, signal))
        if trace.readings or trace.drives:
            self.names.append(place)
            self._periods.append(table.period or 0.0)
            times = (
                trace.evaluate(each.time)[member] for each in group.equations.unknowns.values()
            )
            self._must_solve.append(any(time == 0 for time in times))

    def table(self) -> Samplers:
        count, reads, drives = len(self.names), self.reads, self.drives
        return Samplers(
            period=np.array(self._periods),
            due=np.zeros(count),
            must_solve=joined([self._must_solve]),
            was_refused=np.zeros(len(drives), np.int32),
            is_driving=np.zeros(count, np.int32),
            reader=joined([[link.controller for link in reads]]),
            reads=probe_table([link.signal for link in reads]),
            read_slot=joined([[link.slot for link in reads]]),
            readings=np.zeros(len(reads)),
            driver=joined([[link.controller for link in drives]]),
            drive_slot=joined([[link.slot for link in drives]]),
            drive_input=joined([[link.signal.index_ for link in drives]]),
        )


def _match(model: str, verb: str, keys: Collection[str], given: Mapping[str, object]) -> None:
    names = [attribute_of(key) for key in keys]
    if missing := [name for name in names if name not in given]:
        raise InputError(f"{model} also {verb} {listing(missing)}. Give each a signal.")
    if unknown := [name for name in given if name not in names]:
        own = listing(names) or "nothing"
        raise InputError(f"{model} {verb} {own}, and not {listing(unknown)}. Remove that.")
