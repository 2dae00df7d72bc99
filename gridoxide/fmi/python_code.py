"""An FMU made by pythonfmu runs its code in this very interpreter. That takes some care."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any
from urllib.parse import unquote

from gridoxide.fmi.binary_faults import add_references

ENTRY_FILE = "resources/slavemodule.txt"


class PythonCode:
    """Keeps the FMU's modules apart, or it would silently run another's of the same name.

    Python knows them only while the FMU is being called, so one thread at a time may do that.
    """

    def __init__(self, folder: Path):
        self.resources = folder / "resources"
        # The binary does not decode its address, and crashes on a folder that it cannot find.
        self.address = unquote(self.resources.as_uri())
        self._folder = str(folder)
        self._entry = (folder / ENTRY_FILE).read_text("utf-8").strip()
        self._names = {each.name for each in iter_modules([str(self.resources)])}
        self._own: dict[str, ModuleType] = {}
        self._path = [str(self.resources)]  # with whatever the FMU adds
        self._is_running = False

    @contextmanager
    def running(self) -> Iterator[None]:
        if self._is_running:
            yield
            return
        path, others = sys.path, self._take_modules() if sys.modules.keys() & self._names else {}
        sys.modules.update(self._own)
        sys.path, self._is_running = [*self._path, *path], True
        count = len(sys.modules)
        try:
            yield
        finally:
            self._path = list(dict.fromkeys(each for each in sys.path if each not in path))
            if len(sys.modules) != count:  # only then, since the search is slow
                self._adopt_new_modules()
            sys.path, self._is_running = path, False
            self._own = {name: sys.modules.pop(name) for name in self._own if name in sys.modules}
            sys.modules.update(others)

    def renew(self) -> None:
        """For a new instance, which must find nothing that the last has left in its modules."""
        self._own = {
            name: module
            for name, module in self._own.items()
            if name.partition(".")[0] == "pythonfmu"  # holds no state, and is slow to import
        }

    def import_entry(self) -> None:
        # The binary releases a reference to these globals that it never took.
        add_references(vars(importlib.import_module(self._entry)))

    def forget(self) -> None:
        for folder in list(sys.path_importer_cache):
            if folder.startswith(self._folder):
                sys.path_importer_cache.pop(folder, None)

    def _adopt_new_modules(self) -> None:
        for name, module in sys.modules.copy().items():
            # Not `getattr`, which would wake a module that loads lazily.
            if "." not in name and type(module) is ModuleType and self._holds(vars(module)):
                self._names.add(name)
        self._own = {name: sys.modules[name] for name in self._module_names()}
        for module in self._own.values():
            # A command's standard output may be JSON.
            vars(module).setdefault("print", _print_aside)

    def _holds(self, module: dict[str, Any]) -> bool:
        places = [module["__file__"]] if module.get("__file__") else module.get("__path__") or []
        return any(str(each).startswith(self._folder) for each in places)

    def _module_names(self) -> list[str]:
        return [name for name in list(sys.modules) if name.partition(".")[0] in self._names]

    def _take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self._module_names()}


def _print_aside(*values: object, file: Any = None, **options: Any) -> None:
    print(*values, file=file or sys.stderr, **options)
