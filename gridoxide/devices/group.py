"""A traced batch of devices, and each device's place in the engine's arrays."""

import numpy as np
from numpy.typing import ArrayLike

from gridoxide.compiler import Batch, Element, Kernels, Starter
from gridoxide.devices.tuning import Tuning
from gridoxide.language import attribute_of, element_of, scope_of
from gridoxide.native import LANES
from gridoxide.network.grid import IndexArray


class Group:
    """A device is one element, or several that share a model, as cross-compound units do."""

    terminals: IndexArray  # buses, a line for each device

    def __init__(
        self, batch: Batch, elements: tuple[Element, ...], rows: IndexArray, names: list[list[str]]
    ):
        self.batch, self.elements = batch, elements
        self.rows = rows  # among its kind's elements: a line for each device, a column an element
        self.names = names  # likewise
        self.trace, self.equations = batch.trace, batch.equations
        self.kernels, self.starter = Kernels(batch), Starter(batch)
        self.tuning = Tuning(batch, elements, self.kernels)
        self.chunks = -(-len(rows) // LANES)
        self._chunk, self._lane = np.divmod(np.arange(len(rows)), LANES)  # of each device
        self.first_row: dict[str, int] = {}  # in each of the devices' arrays
        self.first_relay = 0  # each device's triggers follow, one device after another

    def height(self, array: str) -> int:
        heights = self.kernels.heights
        return (heights if array in heights else self.tuning.heights)[array]

    def slots(self, array: str, rows: ArrayLike) -> IndexArray:
        """Where the given rows of `array` are for each device, a line each."""
        starts = self._chunk * (self.height(array) * LANES) + self._lane
        starts += self.first_row[array] * LANES
        return np.asarray(np.add.outer(starts, np.asarray(rows, np.int64) * LANES))

    def setting(self, key: str) -> IndexArray:
        return self.slots("data", self.trace.settings.index(key))

    @property
    def switches(self) -> IndexArray:
        """Where each element's `online` is in the data, a line for each device."""
        keys = (scope_of(element) + "online" for element in range(len(self.elements)))
        return np.column_stack([self.setting(key) for key in keys])

    def observed(self, key: str) -> IndexArray:
        return self.slots("observed", self.equations.observed.index(key))

    def position(self, unknown: str) -> IndexArray:
        return self.slots("x", list(self.equations.unknowns).index(unknown))

    def relays(self, trigger: int) -> IndexArray:
        return self.first_relay + np.arange(len(self.rows)) * len(self.trace.triggers) + trigger

    def span(self, array: str) -> slice:
        first = self.first_row[array]
        return slice(first * LANES, (first + self.chunks * self.height(array)) * LANES)

    def signal_name(self, member: int, key: str) -> str:
        """A key of the trace, such as `0/sexs.efd`, as a user knows it."""
        return f"{self.names[member][element_of(key)]}.{attribute_of(key)}"
