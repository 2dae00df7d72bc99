"""What each value reference stands for in the C core.

A slot holds one number. Slots count through the manifest's variables, and the time comes last.
"""

import struct
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from gridoxide_fmu.manifest import Manifest


class Type(IntEnum):
    REAL = 0
    BOOLEAN = 1
    STRING = 2  # the slots' names


class Reference(NamedTuple):
    type: Type
    slots: Sequence[int]


def scalars(manifest: Manifest) -> list[Reference]:
    return [Reference(Type(each.boolean), [at]) for at, each in enumerate(manifest.variables)]


def sections(references: Sequence[Reference]) -> dict[str, bytes]:
    rows, slots = list[bytes](), list[int]()
    for each in references:
        is_unbroken = all(later == slot + 1 for slot, later in pairwise(each.slots))
        rows.append(struct.pack("<4I", each.type, len(slots), len(each.slots), is_unbroken))
        slots += each.slots
    return {"variables": b"".join(rows), "slots": struct.pack(f"<{len(slots)}I", *slots)}
