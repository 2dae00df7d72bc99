"""One block: its FMU on one side, and the engine's signals on the other."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from gridoxide.devices.warnings import Warnings
from gridoxide.engine import entries
from gridoxide.engine.codes import FIRST_PARAMETER, Form
from gridoxide.engine.events.holding import held_value
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.state import DONE, ROW_ONLY
from gridoxide.errors import InputError, SimulationError, listing
from gridoxide.fmi.instance import FmuFailure
from gridoxide.fmi.player import Player
from gridoxide.system.script.blocks import BlockLink, BlockWiring
from gridoxide.system.system import System

BLOCK_FAILED = "block_failed"
_MOST_WARNINGS = 10  # from one FMU's log
_AT_REST, _JUMP = 1e-6, 1e-3  # pu, or a share of a reading


class Block:
    def __init__(self, system: System, wiring: BlockWiring, actions: list[dict[str, Any]]):
        """The switches that it operates are added to `actions`."""
        self._actions = actions
        self.wiring, self._system, self._engine = wiring, system, system.engine
        table = wiring.table
        # FMI sets an array whole, so inputs that never change are set along with the others.
        given = [*(link.variable for link in wiring.start_reads), *wiring.constants]
        self._is_input = np.array([each.causality == "input" for each in given], np.bool_)
        parameters = [each for each in given if each.causality != "input"]
        inputs = [link.variable for link in wiring.reads]
        inputs += [each for each in given if each.causality == "input"]
        period = table.period or system.study.solver.step
        warn = partial(_warn, system.warnings, wiring.place)
        try:
            self.player = Player(
                wiring.description,
                table.name,
                period,
                parameters,
                inputs,
                wiring.outputs,
                wiring.texts,
                warn,
            )
        except InputError as error:
            raise InputError(f"{system.study.origin}: {wiring.place}, fmu: {error}") from None
        self._sources = [wiring.outputs.index(link.variable) for link in wiring.drives]
        self._set_input = entries.LIBRARY[entries.set_input]
        self._read_signal = entries.LIBRARY[entries.read_signal]

    @property
    def next_time(self) -> float:
        return self.player.time_after(self.player.steps + 1)

    def read(self, links: Sequence[BlockLink]) -> list[float]:
        """The signals as they stand, in the FMU's terms."""
        values = []
        for variable, signal, convert in links:
            self._read_signal(self._system.memory.address, signal.code, signal.index_)
            value = convert(float(self._engine.journal.readings[-1]))
            if variable.kind == "integer" and math.isfinite(value):
                value = round(value)
            if not (math.isfinite(value) and variable.holds(value)):
                raise FmuFailure(
                    f"cannot take {value:g} from {signal.signal.name} in '{variable.name}', "
                    f"which is of type {variable.type}, and takes {variable.takes}"
                )
            values.append(value)
        return values

    def start(self, time: float, readings: list[float], start_readings: list[float]) -> list[float]:
        """Returns the FMU's outputs."""
        given = np.array([*start_readings, *self.wiring.constants.values()])
        inputs = [*readings, *given[self._is_input].tolist()]
        return self.player.start(time, given[~self._is_input].tolist(), inputs)

    def step(self, readings: list[float]) -> list[float]:
        """Returns the FMU's outputs."""
        return self.player.step([*readings, *self.player.start_inputs[len(readings) :]])

    def orders(self, outputs: Sequence[float]) -> list[float]:
        """A value for each input that it drives, in the grid's terms."""
        orders, links = [], zip(self._sources, self.wiring.drives, strict=True)
        for source, (variable, signal, convert) in links:
            value, is_switch = convert(outputs[source]), signal.signal.boolean
            if not (value in (0, 1) if is_switch else math.isfinite(value)):
                takes = "0 or 1" if is_switch else "a finite number"
                raise self.player.failure(
                    f"gives {outputs[source]:g} in '{variable.name}', but {signal.signal.name} "
                    f"takes only {takes}"
                )
            orders.append(value)
        return orders

    def show(self, outputs: Sequence[float]) -> None:
        """Make the FMU's outputs those of its element."""
        engine, slots = self._engine, self.wiring.slots
        if engine.fixed_outputs[slots].tolist() != outputs:
            engine.fixed_outputs[slots] = outputs
            call_for(engine, ROW_ONLY)  # a relay may watch one
        if not math.isfinite(sum(outputs)):
            pairs = zip(self.wiring.outputs, outputs, strict=True)
            names = [f"'{each.name}'" for each, value in pairs if not math.isfinite(value)]
            for name in names:
                _warn(self._system.warnings, self.wiring.place, f"gives no finite number in {name}")

    def drive(self, link: BlockLink, value: float) -> None:
        address, now = self._system.memory.address, self._engine.clock.time
        signal, _, index = link.signal
        is_switched = signal.boolean and value != held_value(self._engine, index)
        if self._set_input(address, index, value, now) != DONE:
            raise FmuFailure(f"gives {value:g} to the parameter {signal.name}, which refuses it")
        # A trip that falls back to false does nothing.
        if is_switched and (value or self._engine.inputs.form[index] != Form.TRIP):
            action = {"type": "set", "target": signal.name, "value": bool(value)}
            self._actions.append({"name": self.wiring.table.name, "t": now, "action": action})

    def steps_in(self, orders: Sequence[float], least: float = _AT_REST) -> list[str]:
        """In words, the orders that would move their inputs by more than `least` pu."""
        steps = []
        for (_, signal, _), value in zip(self.wiring.drives, orders, strict=True):
            index, name, unit = signal.index_, signal.signal.name, signal.signal.unit
            held = float(held_value(self._engine, index))
            has_scale = index < FIRST_PARAMETER and not signal.signal.boolean
            if abs((value - held) * (self._engine.inputs.scale[index] if has_scale else 1)) > least:
                steps.append(f"{name} from {held:.6g} to {f'{value:.6g} {unit}'.strip()}")
        return steps

    def warn_of_first_jump(self, readings: list[float], orders: Sequence[float]) -> None:
        """Some FMUs work out their outputs only in a step, and so hide that they start wrongly."""
        before = self.player.start_inputs[: len(readings)]
        if np.allclose(readings, before, _AT_REST, _AT_REST) and (
            steps := self.steps_in(orders, _JUMP)
        ):
            self._system.warnings.warn(
                f"{self.wiring.place} does not start at rest: with its inputs unchanged, its first "
                f"step moves {listing(steps)}. Have the FMU set its states and outputs as it is "
                "initialised."
            )

    @contextmanager
    def blamed(self, time: float, is_start: bool = False) -> Iterator[None]:
        try:
            yield
        except FmuFailure as failure:
            table = self.wiring.table
            when = "as it is initialised" if is_start else f"at t = {time:.9g} s"
            raise SimulationError(
                f"{when}, {table.place} ({table.fmu.name}) {failure}.\n"
                "Check its parameters, its period, and the range and units of what it reads.",
                BLOCK_FAILED,
                time,
                f"block_{table.name}",
            ) from None


def _warn(warnings: Warnings, place: str, text: str) -> None:
    """An FMU may log at every step, in new words each time."""
    logged = [each for each in warnings.messages if each.startswith(f"{place} logs ")]
    is_new = text.startswith("logs ") and f"{place} {text}." not in logged
    if is_new and len(logged) >= _MOST_WARNINGS:
        text = "logs more warnings, which are not shown"
    warnings.warn(f"{place} {text}.")
