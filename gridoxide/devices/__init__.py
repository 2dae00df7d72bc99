"""The kinds of device. Each has a folder with its kind, its wiring and its models."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

from gridoxide.devices.model import DeviceModel

__all__ = ["DeviceModel", "find_model", "library"]


@cache
def library() -> dict[str, type[DeviceModel]]:
    """Every model, under the name that DYR records give it. Its file has that name too."""
    found = {}
    for entry in pkgutil.walk_packages(__path__, f"{__name__}."):
        name = entry.name.rpartition(".")[2].upper()
        if isinstance(model := getattr(import_module(entry.name), name, None), type):
            found[name] = model
    return found


def find_model(name: str) -> type[DeviceModel] | None:
    """As `library().get`, but a model is found without importing all the others."""
    if name in _modules():
        model = getattr(import_module(_modules()[name]), name, None)
        if isinstance(model, type):
            return model
    return library().get(name)


@cache
def _modules() -> dict[str, str]:
    """By the name of the model that each would hold."""
    folder = Path(__file__).parent
    return {
        file.stem.upper(): ".".join([__name__, *file.parts[len(folder.parts) : -1], file.stem])
        for file in folder.rglob("*.py")
    }
