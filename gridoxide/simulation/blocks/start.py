"""The flat start of a grid with blocks. Each starts on the grid's values, and its ports' powers
change those, so the two are solved in turn until they agree."""

from collections.abc import Mapping, Sequence

import numpy as np

from gridoxide.devices.boundary.ports import Ports
from gridoxide.engine import entries
from gridoxide.engine.events.inputs import is_port
from gridoxide.errors import InputError, listing
from gridoxide.language.trace import Values
from gridoxide.network import PowerFlow
from gridoxide.simulation.blocks.block import Block
from gridoxide.system.start import fill_start
from gridoxide.system.system import System

_MOST_ROUNDS = 30
_AGREED = 1e-10  # pu of a port's power, or a share of an output
_OTHER_POWER = 1e-3  # pu


class JointStart:
    """Fills the engine, from how it was laid out, and initialises the blocks."""

    def __init__(
        self, system: System, blocks: Sequence[Block], time: float, shaping: Mapping[int, float]
    ):
        self._system, self._blocks, self._time, self._shaping = system, blocks, time, shaping
        self._blank = system.memory.saved.copy()
        self._seen: dict[Block, tuple[list[float], list[float]]] = {}
        self._outputs: dict[Block, list[float]] = {}
        self._orders: dict[Block, list[float]] = {}
        self._unsettled: list[Block] = []  # whose outputs the last round has changed
        engine = system.engine
        self._ports = [
            (block, number, link.signal.index_)
            for block in blocks
            for number, link in enumerate(block.wiring.drives)
            if is_port(engine, link.signal.index_)
        ]
        self._inputs = [index for _, _, index in self._ports]
        for block in blocks:
            block.wiring.start_outputs[:] = 0.0
        self.flow, self.residual = self._fill({})
        self._declared = engine.inputs.held[self._inputs].copy()
        self._agree()
        # How the signals begin of the ports whose power the power flow has not taken.
        self._stepping = tuple(f"{name}." for name in system.case.kind(Ports).stepping)

    def _fill(self, powers: Mapping[int, float]) -> tuple[PowerFlow, float]:
        system = self._system
        system.load_saved(self._blank)
        found = fill_start(system, {**self._shaping, **powers})
        system.engine.journal.observed = 0
        entries.LIBRARY[entries.evaluate_start](system.memory.address)
        return found

    def _agree(self) -> None:
        scale = self._system.engine.inputs.scale[self._inputs]
        tried, errors, powers = list[Values](), list[Values](), self._declared
        for _ in range(_MOST_ROUNDS):
            is_settled = self._start_blocks()
            answers = np.array([self._orders[block][number] for block, number, _ in self._ports])
            error = (answers - powers) * scale
            agrees = np.abs(error).max(initial=0.0) <= _AGREED
            if agrees and is_settled:
                break
            if not agrees:
                tried, errors = [*tried, answers], [*errors, error]
                powers = _accelerated(tried[-len(powers) - 1 :], errors[-len(powers) - 1 :])
            self._fill_at(powers)
        else:
            self._start_blocks()
        self._system.engine.journal.observed = 0

    def _fill_at(self, powers: Values) -> None:
        given = dict(zip(self._inputs, powers.tolist(), strict=True))
        try:
            self.flow, self.residual = self._fill({} if powers is self._declared else given)
        except InputError as error:
            names = (block.wiring.drives[at].signal.signal.name for block, at, _ in self._ports)
            asked = [f"{name} = {power:.6g}" for name, power in zip(names, powers, strict=True)]
            places = dict.fromkeys(block.wiring.place for block, _, _ in self._ports)
            raise InputError(
                f"{error}\nThat is with {listing(asked)}, from {listing(list(places))}. "
                "Check the units and the sign: a port's power is what it draws."
            ) from None

    def _start_blocks(self) -> bool:
        """True if their outputs are still those that the grid has started with."""
        self._unsettled = []
        for block in self._blocks:
            wiring = block.wiring
            with block.blamed(self._time, is_start=True):
                seen = block.read(wiring.reads), block.read(wiring.start_reads)
                if seen != self._seen.get(block):
                    self._seen[block], self._outputs[block] = seen, block.start(self._time, *seen)
                    self._orders[block] = block.orders(self._outputs[block])
            outputs = self._outputs[block]
            if not np.allclose(outputs, wiring.start_outputs, _AGREED, _AGREED, True):
                self._unsettled.append(block)
            wiring.start_outputs[:] = outputs
        for block in self._blocks:
            self._system.engine.fixed_outputs[block.wiring.slots] = self._outputs[block]
        return not self._unsettled

    def report(self) -> None:
        """Say where the start is not what the study describes."""
        engine, warn = self._system.engine, self._system.warnings.warn
        if self._unsettled:
            places = listing([block.wiring.place for block in self._unsettled])
            warn(
                f"The starting outputs of {places} still change after {_MOST_ROUNDS} rounds, so "
                "the run does not start at rest. Break the loop that they are in: have one FMU "
                "take its starting output from a parameter."
            )
        for (block, number, index), declared in zip(self._ports, self._declared, strict=True):
            held, signal = engine.inputs.held[index], block.wiring.drives[number].signal.signal
            is_other = abs((held - declared) * engine.inputs.scale[index]) > _OTHER_POWER
            # A port that steps has a warning of its own.
            if declared and is_other and not signal.name.startswith(self._stepping):
                warn(
                    f"{block.wiring.place} starts {signal.name} at {held:.6g} {signal.unit}, in "
                    f"place of the study's {declared:.6g}. The grid starts with the block's."
                )
        for block in self._blocks:
            if steps := block.steps_in(self._orders[block]):
                warn(
                    f"{block.wiring.place} does not start where the grid does, and so steps "
                    f"{listing(steps)}. Give it the starting values under parameters, or let it "
                    "drive an input that starts at 0, such as dpref."
                )

    def apply(self) -> None:
        """Once the engine has begun: the blocks' first outputs act on what they have not shaped."""
        engine = self._system.engine
        for block in self._blocks:
            with block.blamed(self._time, is_start=True):
                for link, value in zip(block.wiring.drives, self._orders[block], strict=True):
                    index = link.signal.index_
                    steps = link.signal.signal.name.startswith(self._stepping)
                    if (
                        steps
                        or not is_port(engine, index)
                        or (
                            abs((value - engine.inputs.held[index]) * engine.inputs.scale[index])
                            > _AGREED
                        )
                    ):
                        block.drive(link, value)


def _accelerated(answers: Sequence[Values], errors: Sequence[Values]) -> Values:
    """Anderson's mixing of the last few. Plain repetition diverges for a steep voltage droop."""
    weights = np.linalg.lstsq(np.diff(errors, axis=0).T, errors[-1])[0]
    return np.asarray(answers[-1] - weights @ np.diff(answers, axis=0))
