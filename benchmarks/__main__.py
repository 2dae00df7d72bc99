"""Time gridoxide beside its peers and the clock. Exit status 1 means that a target is missed."""

import argparse
import json
import sys
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.case import REFERENCE, ROOT
from benchmarks.plot import plot
from benchmarks.report import MARK, conditions, exit_status, fault_studies, report, write_figures
from benchmarks.rows import Row, all_rows
from benchmarks.targets import targets

_PAGE = ROOT / "docs" / "reference/performance.md"
# The page's measurements, so that some rows can be measured again and the others kept.
_STORE = Path(__file__).with_name("figures.json")
_STORE_VERSION = 1
_RAMSES_RUNTIMES = "openblas", "gfortran", "gomp"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    known = ", ".join(all_rows())
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {known}")
    parser.add_argument("--write", action="store_true", help="put the figures in the docs too")
    parser.add_argument("--whole-day", action="store_true", help="24 h at the fixed step, not 1")
    arguments = parser.parse_args()
    rows = all_rows(arguments.whole_day)
    for name in arguments.rows or rows:
        if name not in rows:
            parser.error(f"there is no row '{name}'. The rows are {known}.")
        if lack := _lack(rows[name]):
            parser.error(f"{name} {lack}\nOr name only other rows: {known}.")
    if arguments.write and _PAGE.read_text(encoding="utf-8").count(MARK) != 2:
        parser.error(f"{_PAGE} needs the line {MARK} before and after its figures.")

    measured = {}
    for name in arguments.rows or rows:
        print(f"Running {name}", end="", file=sys.stderr, flush=True)
        began = perf_counter()
        measured[name] = rows[name].measure() | conditions(rows[name].packages)
        print(f": {perf_counter() - began:.0f} s", file=sys.stderr)
        if arguments.write:
            _write(name, measured[name])
    print(report(measured))
    return exit_status({f"{t.name}, {t.limit:g} {t.unit}": t.met for t in targets(measured)})


def _lack(row: Row) -> str:
    if row.grid and not (study := REFERENCE / "grids" / row.grid / "study.toml").is_file():
        return f"needs {study}. Set GRIDOXIDE_REFERENCE to the reference folder."
    for package in row.packages:
        if not find_spec(package):
            return f"needs {package}. Run: python -m pip install -e '.[benchmark]'"
    on_linux = sys.platform == "linux"
    if on_linux and "stepss" in row.packages and not all(map(find_library, _RAMSES_RUNTIMES)):
        return "needs RAMSES's runtimes. On Debian: apt install libopenblas0 libgfortran5 libgomp1"
    return ""


def _write(name: str, figures: dict[str, Any]) -> None:
    stored = json.loads(_STORE.read_text(encoding="utf-8")) if _STORE.exists() else {}
    kept = stored["rows"] if stored.get("version") == _STORE_VERSION else {}
    kept[name] = figures
    rows = {each: kept[each] for each in all_rows() if each in kept}
    stored = {"version": _STORE_VERSION, "rows": rows}
    _STORE.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
    write_figures(_PAGE, report(rows))
    if fault_studies(rows):
        plot(rows, _PAGE.with_suffix(".png"))


if __name__ == "__main__":
    sys.exit(main())
