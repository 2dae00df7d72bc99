"""A snapshot's bytes: a fingerprint, a checksum, the engine's arrays and the run's history."""

import json
import zlib
from typing import Any

import numpy as np

from gridoxide.errors import InputError
from gridoxide.system.system import System

_CHECKSUM_BYTES = 4


def pack(system: System, history: dict[str, Any]) -> bytes:
    arrays, text = system.memory.saved.data, json.dumps(history).encode()
    checksum = zlib.crc32(text, zlib.crc32(arrays)).to_bytes(_CHECKSUM_BYTES)
    return b"".join([system.fingerprint.encode(), checksum, arrays, text])


def unpack(system: System, snapshot: bytes) -> Any:
    """Put the arrays back and return the history; or raise, and change nothing."""
    fingerprint, saved = system.fingerprint.encode(), system.memory.saved
    if not isinstance(snapshot, bytes | bytearray) or not snapshot.startswith(fingerprint):
        raise InputError(
            f"this is no snapshot of {system.study.origin} from this build of gridoxide.\n"
            "A snapshot fits only the same study, case files, installation and kind of processor."
        )
    body = memoryview(snapshot)[len(fingerprint) + _CHECKSUM_BYTES :]
    checksum = snapshot[len(fingerprint) : len(fingerprint) + _CHECKSUM_BYTES]
    if len(body) <= len(saved) or zlib.crc32(body) != int.from_bytes(checksum):
        raise InputError("the snapshot is damaged or cut short. Take it again.")
    system.load_saved(np.frombuffer(body, np.uint8, len(saved)))
    return json.loads(bytes(body[len(saved) :]))
