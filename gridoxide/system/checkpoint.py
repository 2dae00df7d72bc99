"""A copy of the engine's saved memory, kept up at the cost of only what has changed."""

import numpy as np

from gridoxide.engine import shelves
from gridoxide.engine.state import Engine
from gridoxide.native import Memory
from gridoxide.native.structs import flat_fields

# A smaller array is copied faster than it is passed over.
_LEAST_BYTES = 16_384


class Checkpoint:
    def __init__(self, engine: Engine, memory: Memory):
        self._engine, self._saved, self._copy = engine, memory.saved, np.empty_like(memory.saved)
        places = dict(zip(dict(flat_fields(Engine)).items(), memory.places, strict=True))
        spans = {
            name: (start, start + size * np.dtype(kind.dtype).itemsize)
            for (name, kind), (_, start, size) in places.items()
        }
        shelved = {
            shelf: [
                spans[name] for name in names if spans[name][1] - spans[name][0] >= _LEAST_BYTES
            ]
            for shelf, names in shelves.FIELDS.items()
        }
        edges = [
            0,
            *sorted(edge for own in shelved.values() for span in own for edge in span),
            None,
        ]
        self._always = [
            self._views(*span)
            for span in zip(edges[::2], edges[1::2], strict=True)
            if span[0] != span[1]
        ]
        self._shelves = [[self._views(*span) for span in own] for own in shelved.values()]
        engine.changed[:] = 1

    def take(self) -> None:
        for saved, copy in self._due():
            copy[:] = saved

    def go_back(self) -> None:
        for saved, copy in self._due():
            saved[:] = copy

    def _due(self) -> list[tuple[memoryview, memoryview]]:
        due, changed = self._always, self._engine.changed
        for own, has_changed in zip(self._shelves, changed.tolist(), strict=True):
            due = due + own if has_changed else due
        changed[:] = 0
        return due

    def _views(self, start: int | None, stop: int | None) -> tuple[memoryview, memoryview]:
        return self._saved.data[start:stop], self._copy.data[start:stop]
