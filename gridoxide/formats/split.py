"""The file in which `gridoxide split` says what each part has, and where all of them start."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from gridoxide.errors import InputError
from gridoxide.network import PowerFlow
from gridoxide.network.admittance import as_pairs
from gridoxide.network.cutting import Holding, Split

VERSION = 1
_PHASORS = "voltage", "unit_power", "start_current"
_AGAIN = "Run `gridoxide split` on the whole study again."


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def split_as_json(split: Split) -> bytes:
    parts = {name: _written(part) for name, part in split.parts.items()}
    content = {"version": VERSION, "network": split.network, "flow": _written(split.flow)}
    return orjson.dumps(content | {"parts": parts}, option=orjson.OPT_SERIALIZE_NUMPY)


def read_split(path: Path, network: Path) -> Split:
    try:
        content = orjson.loads(path.read_bytes())
        if content["version"] != VERSION:
            raise InputError(
                f"{path} is version {content['version']}, but this release reads only version "
                f"{VERSION}.\n{_AGAIN}"
            )
        parts = {name: Holding(**_read(own, np.int64)) for name, own in content["parts"].items()}
        split = Split(content["network"], PowerFlow(**_read(content["flow"], np.float64)), parts)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a split grid's file ({error}).\n{_AGAIN}") from None
    if split.network != file_digest(network):
        raise InputError(f"{network.name} has changed since {path} was made from it.\n{_AGAIN}")
    return split


def _written(table: Holding | PowerFlow) -> dict[str, Any]:
    return {key: as_pairs(each) if key in _PHASORS else each for key, each in vars(table).items()}


def _read(table: dict[str, Any], number: type[np.generic]) -> dict[str, Any]:
    arrays = {
        key: np.array(each, np.float64).view(complex) if key in _PHASORS else np.array(each, number)
        for key, each in table.items()
        if isinstance(each, list)
    }
    return table | arrays
