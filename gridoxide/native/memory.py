"""Packs a struct's arrays into two flat buffers, so that a snapshot is one copy."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gridoxide.native.structs import WORDS_PER_FIELD, Struct

CACHE_LINE = 64


def _aligned_zeros(size: int) -> NDArray[np.uint8]:
    padded = np.zeros(size + CACHE_LINE, np.uint8)
    start = -padded.ctypes.data % CACHE_LINE
    return padded[start : start + size]


class Memory:
    """Moves the arrays of `root` into `saved` and `unsaved`; its fields become views of them."""

    def __init__(self, root: Struct):
        leaves = [(owner, name, kind, vars(owner)[name]) for owner, name, kind in root.leaves()]
        sizes = {True: 0, False: 0}
        places: dict[int, tuple[bool, int]] = {}
        for _, _, kind, array in leaves:
            if id(array) not in places:
                start = sizes[kind.saved]
                start += -start % (array.itemsize if kind.scalar else CACHE_LINE)
                places[id(array)] = kind.saved, start
                sizes[kind.saved] = start + array.nbytes

        self.saved = _aligned_zeros(sizes[True])
        self.unsaved = _aligned_zeros(sizes[False])
        # For each field in table order: whether it is saved, its first byte and its length.
        self.places: list[tuple[bool, int, int]] = []
        words = []
        for owner, name, _, array in leaves:
            saved, start = places[id(array)]
            buffer = self.saved if saved else self.unsaved
            view = buffer[start : start + array.nbytes].view(array.dtype)
            view[:] = array.ravel()
            vars(owner)[name] = view
            self.places.append((saved, start, view.size))
            words += [buffer.ctypes.data + start, view.size]
        self._table = np.array(words, np.int64)
        self.address: int = self._table.ctypes.data
        self._fields = [(id(owner), name) for owner, name, _, _ in leaves]

    def table_with(self, arrays: Mapping[int, NDArray[np.float64]]) -> NDArray[np.int64]:
        """The table of a struct that shares all but some fields, given by their places in it."""
        table = self._table.reshape(-1, WORDS_PER_FIELD).copy()
        for place, array in arrays.items():
            table[place] = array.ctypes.data, array.size
        return table

    def replace(self, owner: Struct, name: str, array: NDArray[np.float64]) -> None:
        """Give a field that no snapshot holds another array, which may be of another length."""
        word = WORDS_PER_FIELD * self._fields.index((id(owner), name))
        vars(owner)[name] = array
        self._table[word : word + WORDS_PER_FIELD] = array.ctypes.data, array.size
