"""The order in which an instant's inputs act, with feed-through.

A port's power is booked against the voltage just before it is set. So the inputs that its partner
has seen must act, and be solved for, ahead of it. `native/c/core/inputs.c` has the same rules.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from gridoxide import Simulation
from gridoxide_fmu.manifest import Input


class Turn(IntEnum):
    FIRST = 0
    AFTER_FIRST_READ = 1
    AFTER_LAST_READ = 2


class Reads(NamedTuple):
    """What the host has read at this instant."""

    first: list[float] | None  # the inputs that its first read showed
    answers_changes: bool  # it has set a port after a read that showed other inputs' new values


def lagging_inputs(simulation: Simulation, inputs: Sequence[Input]) -> list[bool]:
    """For each of `inputs`, whether it is the power of a lagging port."""
    ports = [port["name"] for port in simulation.study["port"] if port["lagging"]]
    powers = {each.name for name in ports for each in simulation.find_inputs(f"port_{name}.*")}
    return [each.name in powers for each in inputs]


class Turns:
    def __init__(self, simulation: Simulation, inputs: Sequence[Input]):
        self._is_port_power = [each.is_port_power for each in inputs]
        self._is_lagging = lagging_inputs(simulation, inputs)
        self._has_lagging_port = any(self._is_lagging)

    def batches(self, values: list[float], due: list[int], reads: Reads) -> list[list[int]]:
        """`due` in groups. The network is to be solved between one group and the next."""
        if reads.first is None:
            return [due]
        batches: list[list[int]] = [[]]
        for turn in Turn:
            own = [at for at in due if self._turn(at, values[at], reads) == turn]
            has_others = not all(self._is_port_power[at] for at in batches[-1])
            if has_others and any(self._is_port_power[at] for at in own):
                batches.append([])
            batches[-1] += own
        return batches

    def _turn(self, at: int, value: float, reads: Reads) -> Turn:
        if self._is_lagging[at]:
            return Turn.AFTER_FIRST_READ
        if self._is_port_power[at]:
            return Turn.AFTER_LAST_READ if reads.answers_changes else Turn.FIRST
        was_shown = reads.first is not None and value == reads.first[at]
        return Turn.AFTER_FIRST_READ if self._has_lagging_port and not was_shown else Turn.FIRST
