"""Gives a model the arrays of its weights file."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from gridoxide.devices import DeviceModel
from gridoxide.devices.warnings import Warnings
from gridoxide.errors import InputError, listing, printable
from gridoxide.formats.weights import read_weights
from gridoxide.language.arrays import ArrayParameter, array_parameters
from gridoxide.language.trace import Values

_Content = tuple[str, tuple[int, ...], bytes]  # an array's name, shape and numbers


def with_weights(
    model: type[DeviceModel], path: Path | None, warnings: Warnings
) -> type[DeviceModel]:
    """The model itself, if it has no array parameters."""
    name, declared = model.__name__.upper(), array_parameters(model)
    if path is None and declared:
        raise InputError(f'{name} needs its weights file. Add a line such as weights = "load.npz".')
    if path is None:
        return model
    if not declared:
        raise InputError(f"{name} has no array parameters. Remove the key 'weights'.")
    meant_for, stored = read_weights(path)
    arrays = dict(stored)
    if meant_for not in ("", name):
        raise InputError(
            f"{path.name} holds weights for {meant_for}, not {name}. Change the name or the file."
        )
    if missing := [each for each, own in declared.items() if not (each in arrays or own.optional)]:
        raise InputError(
            f"{path.name} lacks {listing(missing)}, which {name} needs. Name that model's own file."
        )
    sizes: dict[str, int] = {}
    for key, parameter in declared.items():
        if key not in arrays:
            arrays[key] = np.zeros(_shape(parameter, [0] * len(parameter.shape), sizes))
        if objection := _objection(parameter, arrays[key], sizes):
            raise InputError(
                f"{path.name}: '{key}' ({parameter.description}) {objection}. "
                "Correct the file, or train the model again."
            )
    if unused := [printable(each) for each in arrays if each not in declared]:
        warnings.warn(f"{path.name}: {name} has no use for {listing(unused)}.")
    base: type = model
    return _subclass(base, tuple((k, arrays[k].shape, arrays[k].tobytes()) for k in declared))


def _shape(parameter: ArrayParameter, own: Sequence[int], sizes: dict[str, int]) -> tuple[int, ...]:
    """`sizes` gains the names that this array is the first to use, from its `own` shape."""
    return tuple(
        sum(sizes.setdefault(name.strip(), found) for name in size.split("+"))
        if isinstance(size, str)
        else size
        for size, found in zip(parameter.shape, own, strict=True)
    )


def _objection(parameter: ArrayParameter, array: Values, sizes: dict[str, int]) -> str:
    if array.ndim != len(parameter.shape):
        return f"has {array.ndim} dimensions, but needs {len(parameter.shape)}"
    if array.shape != (needed := _shape(parameter, array.shape, sizes)):
        return f"has the shape {array.shape}, but needs {needed}"
    if parameter.check and not np.all(parameter.check(array)):
        return "does not fit that description"
    return ""


@lru_cache(maxsize=64)
def _subclass(model: type[DeviceModel], content: tuple[_Content, ...]) -> type[DeviceModel]:
    """Tables with the same weights get the same class, and so their elements share a kernel."""
    arrays = {key: np.frombuffer(numbers).reshape(shape) for key, shape, numbers in content}
    same = {"__module__": model.__module__, "__doc__": model.__doc__}
    return type(model.__name__, (model,), same | arrays)
