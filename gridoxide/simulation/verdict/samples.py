"""The ring-down's samples in order of time, with the moves that inputs made among them."""

from typing import NamedTuple

import numpy as np

from gridoxide.engine.watch.ring_down import LEAST_SAMPLES, MOST_SAMPLES
from gridoxide.engine.watch.tables import RingDown
from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import size_of


class Stretch(NamedTuple):
    """Samples with no switching among them, oldest first."""

    samples: Values
    moves: Values  # the size of the inputs' move just before each; a step has 1 or more

    @property
    def between_steps(self) -> list["Stretch"]:
        cuts = np.flatnonzero(self.moves[1:] >= 1) + 1
        return list(map(Stretch, np.split(self.samples, cuts), np.split(self.moves, cuts)))

    @property
    def since_last_move(self) -> "Stretch":
        return self.last(len(self.moves) - np.flatnonzero(self.moves).max(initial=0))

    @property
    def move_count(self) -> int:
        return int(np.count_nonzero(self.moves[1:]))

    @property
    def first_size(self) -> float:
        return size_of(self.samples[:LEAST_SAMPLES])

    @property
    def last_size(self) -> float:
        return size_of(self.samples[-LEAST_SAMPLES:])

    def last(self, count: int) -> "Stretch":
        return Stretch(self.samples[-count:], self.moves[-count:])

    def shrinks_to(self, share: float) -> bool:
        first_half, second_half = map(size_of, np.array_split(self.samples, 2))
        return second_half < share * first_half


def latest_and_kept(ring_down: RingDown) -> tuple[Stretch, Stretch]:
    return (
        _unrolled(ring_down.samples, ring_down.moves, ring_down.count),
        _unrolled(ring_down.kept, ring_down.kept_moves, ring_down.kept_count),
    )


def _unrolled(ring: Values, moves: Values, count: int) -> Stretch:
    order = np.arange(max(count - MOST_SAMPLES, 0), count) % MOST_SAMPLES
    return Stretch(ring.reshape(MOST_SAMPLES, len(ring) // MOST_SAMPLES)[order], moves[order])
