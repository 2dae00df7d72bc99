"""A copy of the engine's saved memory, kept up at the cost of only what has changed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridoxide.devices.group import Group
from gridoxide.engine import shelves
from gridoxide.engine.state import Engine
from gridoxide.native import LANES, Memory
from gridoxide.native.structs import flat_fields

# A smaller array is copied faster than it is passed over.
_LEAST_BYTES = 16_384
_ROW_BYTES = 8 * LANES

_Span = tuple[int, int]


class Checkpoint:
    def __init__(self, engine: Engine, memory: Memory, groups: Sequence[Group]):
        self._engine, self._saved, self._copy = engine, memory.saved, np.empty_like(memory.saved)
        places = dict(zip(dict(flat_fields(Engine)).items(), memory.places, strict=True))
        spans = {
            name: (start, start + size * np.dtype(kind.dtype).itemsize)
            for (name, kind), (_, start, size) in places.items()
        }
        shelved = {shelf: [spans[n] for n in names] for shelf, names in shelves.FIELDS.items()}
        # A bus has no rate.
        firsts = (spans[name][0] for name in ("devices_rates", "equations_start_rates"))
        bus_bytes = engine.equations.first_device * _ROW_BYTES
        shelved[shelves.GRID] += [(first, first + bus_bytes) for first in firsts]
        # A chunk's settings are always copied. Its constants change only with a parameter.
        self._always: list[tuple[Any, Any]] = []
        for group in groups:
            first, stop = (spans["devices_data"][0] + 8 * n for n in _ends(group.span("data")))
            if _is_large((first, stop)):
                shelved[shelves.GRID].append((first, stop))
                width = len(group.trace.settings) * _ROW_BYTES
                chunks = [each[first:stop].reshape(group.chunks, -1) for each in self._both]
                self._always.append((chunks[0][:, :width], chunks[1][:, :width]))
        shelved = {shelf: list(filter(_is_large, own)) for shelf, own in shelved.items()}
        edges = sorted(edge for own in shelved.values() for span in own for edge in span)
        gaps = zip([0, *edges[1::2]], [*edges[::2], len(self._saved)], strict=True)
        self._always += [self._views(span) for span in gaps if span[0] != span[1]]
        self._shelves = [[self._views(span) for span in own] for own in shelved.values()]
        engine.changed[:] = 1

    def take(self) -> None:
        for saved, copy in self._due():
            copy[:] = saved

    def go_back(self) -> None:
        for saved, copy in self._due():
            saved[:] = copy

    def _due(self) -> list[tuple[Any, Any]]:
        due, changed = self._always, self._engine.changed
        for own, has_changed in zip(self._shelves, changed.tolist(), strict=True):
            due = due + own if has_changed else due
        changed[:] = 0
        return due

    @property
    def _both(self) -> tuple[Any, Any]:
        return self._saved, self._copy

    def _views(self, span: _Span) -> tuple[memoryview, memoryview]:
        return self._saved.data[slice(*span)], self._copy.data[slice(*span)]


def _ends(span: slice) -> _Span:
    return span.start, span.stop


def _is_large(span: _Span) -> bool:
    return span[1] - span[0] >= _LEAST_BYTES
