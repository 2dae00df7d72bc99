"""Squeezes curves and tables into text for the page. `page/unpack.js` does the reverse."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from gridoxide.network.grid import Reals

_MANTISSA_BITS = 23  # of a float32
_KEPT_BITS = 14  # each point is within 1 part in 2**14 of its curve's range


def pack_json(content: Any) -> str:
    return _text(to_json(content, inf_nan_mode="null"))


def pack_curves(curves: Reals) -> tuple[str, dict[str, Any]]:
    """`curves` has a row for each. Returns their points, and what restores each curve.

    The points are rounded, but the least and the greatest of each curve go along in full.
    """
    least, greatest = np.fmin.reduce(curves, axis=1), np.fmax.reduce(curves, axis=1)
    dropped = _spare_bits(least, greatest)[:, None]
    single = np.where(np.isnan(curves), np.nan, curves).astype(np.float32, order="C")
    rounded = (single.view(np.uint32) + (np.uint32(1) << dropped >> 1)) >> dropped
    # Second differences of a smooth curve are tiny. With the sign as their lowest bit, and the
    # bytes sorted by weight, most of what is compressed is runs of zeros.
    padded: NDArray[np.int32] = np.pad(rounded.view(np.int32), ((0, 0), (2, 0)))
    steps = np.diff(padded, n=2)
    planes = ((steps << 1) ^ (steps >> 31)).astype("<i4").view(np.uint8).reshape(-1, 4).T
    keys = {
        "dropped": dropped.ravel(),
        "least": least,
        "greatest": greatest,
        "leastRow": (curves == least[:, None]).argmax(axis=1),
        "greatestRow": (curves == greatest[:, None]).argmax(axis=1),
    }
    return _text(planes.tobytes(), zlib.Z_RLE), {key: keys[key].tolist() for key in keys}


def _spare_bits(least: Reals, greatest: Reals) -> NDArray[np.uint32]:
    """How many of a float32's last bits each curve can do without."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.log2((greatest - least) / np.maximum(abs(least), abs(greatest)))
    spare = _MANTISSA_BITS - _KEPT_BITS
    return np.asarray(np.clip(np.floor(np.nan_to_num(share)) + spare, 0, spare), np.uint32)


def _text(content: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    packer = zlib.compressobj(strategy=strategy)
    return base64.b64encode(packer.compress(content) + packer.flush()).decode()
