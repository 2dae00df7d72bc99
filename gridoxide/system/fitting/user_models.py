"""Loads models from a user's Python files, and words whatever goes wrong in them."""

import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType

from gridoxide.devices import DeviceModel, find_model, library
from gridoxide.devices.warnings import Warnings
from gridoxide.errors import InputError
from gridoxide.native.cache import digest

Library = Mapping[str, type[DeviceModel]]

_MODULE_PREFIX = "_gridoxide_user_models_"


class _Library(Library):
    """A built-in model is imported when it is looked up, so only a listing imports them all."""

    def __init__(self) -> None:
        self.known: dict[str, type[DeviceModel]] = {}  # the user's, and those looked up so far

    def __getitem__(self, name: str) -> type[DeviceModel]:
        if name not in self.known and (model := find_model(name)):
            self.known[name] = model
        return self.known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(library() | self.known)

    def __len__(self) -> int:
        return len(library() | self.known)


def load_library(files: Sequence[Path], warnings: Warnings) -> Library:
    """The built-in models, and those of `files` under their class names in upper case."""
    models = _Library()
    for path in files:
        own = _models_in(path)
        if not own:
            raise InputError(
                f"{path.name} defines no model.\nWrite a subclass of Exciter, Governor, LoadModel "
                "or another base from gridoxide.modelling, with an `equations` method."
            )
        for name in sorted(name for name in own if name in models):
            warnings.about(name, f"{path.name} replaces models of the same name")
        models.known |= own
    return models


def _models_in(path: Path) -> dict[str, type[DeviceModel]]:
    try:
        source = path.read_bytes()
        # Named by content, so that files of one name in several studies or FMUs stay apart.
        module = ModuleType(_MODULE_PREFIX + digest(source)[:16])
        module.__file__, sys.modules[module.__name__] = str(path), module
        exec(compile(source, str(path), "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{path.name} line {error.lineno}: {error.msg}.\nCorrect it.") from None
    except (Exception, SystemExit) as error:
        raise InputError(blame_user_code(error) or f"{path.name}: {error}.") from None
    return {
        name.upper(): item
        for name, item in vars(module).items()
        if isinstance(item, type)
        and issubclass(item, DeviceModel)
        and item.__module__ == module.__name__
        and hasattr(item, "wiring")
        and item.equations is not DeviceModel.equations
    }


def blame_user_code(error: BaseException) -> str | None:
    """A message with the last line of a user's file that `error` passed through, if any."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if str(frame.f_globals.get("__name__")).startswith(_MODULE_PREFIX):
            place = f"{Path(frame.f_code.co_filename).name} line {line}"
            if "truth value" in str(error):
                return (
                    f"{place}: `if`, `and`, `or`, `min` and `max` cannot see a traced value.\n"
                    "Use where, both, either, minimum or maximum; or self.holds for a parameter."
                )
            reason = str(error).strip().partition("\n")[0]
            return f"{place}: {type(error).__name__}: {reason}\nCorrect that line."
    return None
