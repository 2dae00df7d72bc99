"""A system's memory at its flat start, with no address in it."""

from typing import Any, TypeVar

import numpy as np

from gridoxide.compiler import KERNELS
from gridoxide.engine.state import Engine
from gridoxide.native import Memory, Struct
from gridoxide.system.start import fill_start
from gridoxide.system.system import System

AnyStruct = TypeVar("AnyStruct", bound=Struct)

# A host may shorten the step, or lengthen a delay, by this factor.
DELAY_ROOM = 10


class Image:
    """A copy of the engine as `begin` expects it. `blank` is the saved memory as first laid out."""

    def __init__(self, system: System, blank: Any):
        present = system.memory.saved.copy()
        system.load_saved(blank)
        try:
            fill_start(system, {})
            engine = _copy(system.engine, {})
        finally:
            system.load_saved(present)
        engine.factors.fallback = 0
        for kernel in KERNELS:
            getattr(engine.devices, kernel)[:] = 0
        journal, memories = engine.journal, engine.memories
        journal.rows = np.zeros(0)
        journal.row_count = journal.row_capacity = journal.notice_count = journal.observed = 0
        journal.overview_columns = engine.equations.is_weighed = 0
        engine.changed[:] = 1
        memories.times = np.zeros(DELAY_ROOM * len(memories.times))
        memories.values = np.zeros(DELAY_ROOM * len(memories.values))
        self.engine: Engine = engine
        self.memory = Memory(engine)


def _copy(struct: AnyStruct, copies: dict[tuple[int, int, Any], Any]) -> AnyStruct:
    """Fields that share their memory still do so in the copy."""
    fields = {}
    for name in struct.fields:
        item = vars(struct)[name]
        if isinstance(item, Struct):
            fields[name] = _copy(item, copies)
        else:
            fields[name] = copies.setdefault((item.ctypes.data, item.size, item.dtype), item.copy())
    return type(struct)(**fields)
