"""An FMU made by pythonfmu runs its code in this very interpreter. That takes some care."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from gridoxide.fmi.binary_faults import add_references

ENTRY_FILE = "resources/slavemodule.txt"


class PythonCode:
    """Keeps the FMU's modules apart, or it would silently run another's of the same name."""

    def __init__(self, folder: Path):
        self.resources = folder / "resources"
        self._entry = (folder / ENTRY_FILE).read_text("utf-8").strip()
        self._names = {each.name for each in iter_modules([str(self.resources)])}
        self._own: dict[str, ModuleType] = {}

    @contextmanager
    def instantiating(self) -> Iterator[None]:
        path, others = sys.path[:], self._take_modules()
        sys.modules.update(self._own)
        sys.path.insert(0, str(self.resources))
        try:
            # The binary releases a reference to these globals that it never took.
            add_references(vars(importlib.import_module(self._entry)))
            yield
        finally:
            self._own = self._take_modules()
            sys.modules.update(others)
            # A command's standard output may be JSON.
            for module in self._own.values():
                vars(module).setdefault("print", _print_aside)
            # The FMU may import more later, but must not hide what is installed.
            sys.path[:] = dict.fromkeys([*path, str(self.resources)])

    def forget(self) -> None:
        sys.path[:] = [each for each in sys.path if each != str(self.resources)]
        sys.path_importer_cache.pop(str(self.resources), None)

    def _take_modules(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        return {name: sys.modules.pop(name) for name in names}


def _print_aside(*values: object, file: Any = None, **options: Any) -> None:
    print(*values, file=file or sys.stderr, **options)
