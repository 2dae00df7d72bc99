"""What each value reference stands for in the C core.

A slot holds one number. Slots count through the manifest's variables, and the time comes last.
"""

import struct
from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate, chain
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
    firsts = accumulate((len(each.slots) for each in references), initial=0)
    rows = zip(references, firsts, strict=False)
    slots = list(chain.from_iterable(each.slots for each in references))
    return {
        "variables": b"".join(struct.pack("<3I", e.type, first, len(e.slots)) for e, first in rows),
        "slots": struct.pack(f"<{len(slots)}I", *slots),
    }
