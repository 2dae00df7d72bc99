"""All of a study's blocks, and their exchanges with the grid."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from typing import Any

from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.simulation.blocks.block import Block
from gridoxide.simulation.blocks.start import JointStart
from gridoxide.system.system import System


class Blocks:
    def __init__(self, system: System):
        system.load_machine_code()
        self._system = system
        self.actions: list[dict[str, Any]] = []  # as in the summary
        self._blocks = [Block(system, wiring, self.actions) for wiring in system.script.blocks]

    def start(self, time: float, shaping: Mapping[int, float]) -> JointStart:
        """In place of `fill_start`. An error leaves the blocks as they were."""
        tapes = [block.player.tape for block in self._blocks]
        try:
            start = JointStart(self._system, self._blocks, time, shaping)
        except BaseException:
            for block, tape in zip(self._blocks, tapes, strict=True):
                block.player.tape = tape
            raise
        self.actions.clear()
        start.report()
        return start

    @property
    def next_time(self) -> float:
        return min(block.next_time for block in self._blocks)

    def exchange(self) -> None:
        """Each block that is due reads the grid, steps up to now, and drives the grid.

        All read before any drives, so their order plays no part.
        """
        now = self._system.engine.clock.time
        due = [block for block in self._blocks if block.next_time <= now + SAME_INSTANT]
        lengths, answers = [len(block.player.tape) for block in due], []
        try:
            for block in due:
                with block.blamed(now):
                    readings = block.read(block.wiring.reads)
                    outputs = block.step(readings)
                    answers.append((outputs, orders := block.orders(outputs)))
                if block.player.steps == 1:
                    block.warn_of_first_jump(readings, orders)
            for block, (outputs, orders) in zip(due, answers, strict=True):
                with block.blamed(now):
                    for link, value in zip(block.wiring.drives, orders, strict=True):
                        block.drive(link, value)
                block.show(outputs)
        except BaseException:
            # The exchange is still due, for a host that goes on after a failure or Ctrl-C.
            for block, length in zip(due, lengths, strict=True):
                block.player.cut(length)
            raise

    def close(self) -> None:
        for block in self._blocks:
            block.player.close()

    def mark(self) -> list[int]:
        return [*(block.player.mark() for block in self._blocks), len(self.actions)]

    def go_back(self, marks: Sequence[int]) -> None:
        del self.actions[marks[-1] :]
        for block, mark in zip(self._blocks, marks[:-1], strict=True):
            block.player.cut(mark)

    def save(self) -> dict[str, Any]:
        self.mark()
        tapes = [b64encode(block.player.tape).decode() for block in self._blocks]
        return {"tapes": tapes, "actions": self.actions}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self.actions[:] = saved["actions"]
        for block, tape in zip(self._blocks, saved["tapes"], strict=True):
            block.player.load(b64decode(tape))
