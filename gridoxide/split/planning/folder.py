"""Writes a split grid's folder: the case files, the split file, the studies and the runner."""

import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from gridoxide.errors import InputError, listing, unwarned
from gridoxide.formats.split import split_as_json
from gridoxide.network.cutting import Split
from gridoxide.overwriting import refuse_overwriting
from gridoxide.simulation import Simulation
from gridoxide.split.planning import regions
from gridoxide.split.planning.ownership import Ownership
from gridoxide.split.planning.placement import Placement
from gridoxide.split.planning.studies import Dealer, Tables
from gridoxide.study import Study, load_study
from gridoxide.system.system import System
from gridoxide.writing import scratch_folder, whole_file, writing

SPLIT_FILE, RUNNER = "split.json", "runner.json"
_TIMEOUT = 300  # s that a part waits: a large one takes long to load, and the first run compiles
_MANY_SHARED = 400  # buses in one part


class Choices(NamedTuple):
    """One of the first three says how to split."""

    column: str | None = None
    lists: Sequence[str] = ()
    into: int | None = None
    iterate: bool = False
    exchange: float | None = None
    prefix: str = "grid"


def write_split(study: Study, folder: Path, choices: Choices) -> dict[str, Any]:
    """Nothing is written unless every part builds. Returns what `split --json` prints."""
    study.require_whole()
    if study.playback:
        raise InputError(f"{study.origin}: [playback] leaves only a plant to split.\nRemove it.")
    simulation = Simulation(study)
    simulation.close()
    system, warn = simulation._system, simulation._system.warnings.warn
    ownership = Ownership(system, _regions(system, choices), warn)
    placement = Placement(system, ownership, warn)
    written = study.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
    copies = _rename_files(study, written, ownership.names)
    split, buses = ownership.split(), system.grid.buses.name
    shared = {buses[bus] for part in split.parts.values() for bus in part.shared_buses}
    dealer = Dealer(system, placement, written, shared)
    files = dealer.files | {SPLIT_FILE: split_as_json(split), RUNNER: _runner(ownership.names)}
    for part, (name, tables) in enumerate(zip(ownership.names, dealer.studies, strict=True)):
        common = [element for element, parts in placement.common.items() if part in parts]
        files[f"{name}.toml"] = _study_text(study, name, tables, common, choices)
    _warn_of_limits(system, split, warn)
    files |= {name: source.read_bytes() for name, source in copies.items()}
    _require_all_of(system, files, ownership.names)
    for name, source in copies.items():
        if (folder / name).exists() and source.samefile(folder / name):
            del files[name]
    results = [f"{name}.{suffix}" for name in ownership.names for suffix in ("csv", "log")]
    refuse_overwriting(
        {f"--out, for its {n}": folder / n for n in (*files, *results)}, study.sources
    )
    _write(files, folder)
    own = system.grid.branches
    parts = [
        {"name": name, "buses": len(each.buses), "shared_buses": len(each.shared_buses)}
        for name, each in split.parts.items()
    ]
    is_cut = ownership.of_bus[own.from_bus] != ownership.of_bus[own.to_bus]
    ties = [own.name[row] for row in np.flatnonzero(is_cut)]
    return {"version": 1, "parts": parts, "tie_lines": ties, "warnings": simulation.warnings}


def _regions(system: System, choices: Choices) -> regions.Regions:
    if choices.into:
        return regions.balanced(system, choices.into)
    if choices.lists:
        return regions.by_lists(system.grid, choices.lists)
    return regions.by_column(system.grid, choices.column or "area")


def _rename_files(study: Study, written: Tables, parts: list[str]) -> dict[str, Path]:
    """Makes the study name copies beside it. Returns the source of each."""
    copies: dict[str, Path] = {}
    taken = {SPLIT_FILE, RUNNER, *(f"{n}.{end}" for n in parts for end in ("toml", "csv", "log"))}

    def copied(source: Path) -> str:
        name = source.name
        while name in taken or copies.setdefault(name, source) != source:
            name = f"_{name}"
        return name

    grid = written["grid"]
    grid["network"] = copied(study.grid.network)
    if isinstance(study.grid.dynamics, Path):
        grid["dynamics"] = copied(study.grid.dynamics)
    if study.grid.model_files:
        grid["model_files"] = [copied(file) for file in study.grid.model_files]
    for table, block in zip(written.get("block", []), study.blocks, strict=True):
        table["fmu"] = copied(block.fmu)
    for (key, number), file in study.weights.items():
        written[key][number]["weights"] = copied(file)
    return copies


def _study_text(
    whole: Study, name: str, tables: Tables, common: list[str], choices: Choices
) -> bytes:
    exchange = choices.exchange or whole.solver.step
    part = {"name": name, "split": SPLIT_FILE, "exchange": exchange, "iterate": choices.iterate}
    part |= {"prefix": choices.prefix, "common": common}
    solver = whole.solver.model_dump(include={"end", "step", "method"}) | tables.pop("solver", {})
    tables["interface"]["exchange"] = max(whole.exchange, exchange)
    content = {"version": whole.version, "part": part, "solver": solver}
    return tomli_w.dumps(content | {key: own for key, own in tables.items() if own}).encode()


def _runner(names: list[str]) -> bytes:
    commands = {"broker": ["helics_broker", f"-f{len(names)}", "--local_interface=127.0.0.1"]}
    for name in names:
        commands[name] = ["gridoxide", "federate", f"{name}.toml", "--out", f"{name}.csv"]
        commands[name] += ["--timeout", str(_TIMEOUT)]
    federates = [
        {"name": name, "directory": ".", "host": "localhost", "exec": shlex.join(command)}
        for name, command in commands.items()
    ]
    return json.dumps({"name": "split", "federates": federates}, indent=2).encode() + b"\n"


def _warn_of_limits(system: System, split: Split, warn: Callable[[str], None]) -> None:
    names = (each.signal.name for each in system.script.outputs)
    if totals := [name for name in names if name.startswith("system.")]:
        warn(f"Each part records {listing(totals)} for itself alone, and not for the whole grid.")
    if wide := [name for name, own in split.parts.items() if len(own.shared_buses) > _MANY_SHARED]:
        warn(
            f"These parts share over {_MANY_SHARED} buses, and their dense equivalents will be "
            f"slow: {listing(wide)}. --into finds a shorter cut."
        )


def _require_all_of(whole: System, files: dict[str, bytes], names: list[str]) -> None:
    """Builds each part, and checks that together they have the whole's equations and relays."""
    found: list[str] = []
    # The whole has given their warnings already.
    with scratch_folder() as scratch, unwarned(shows_progress=False):
        _write(files, scratch)
        for name in names:
            try:
                found += _contents(System(load_study(scratch / f"{name}.toml")))
            except InputError as error:
                cause = str(error).replace(f"{scratch}/", "")
                raise InputError(f"the part {name} cannot be built. {cause}") from None
    if differing := sorted(set(found) ^ set(_contents(whole))):
        raise InputError(
            f"the parts would differ from the whole in {listing(differing)}.\n"
            "Name those elements one by one in the study, or keep them in one part with --part."
        )


def _contents(system: System) -> Iterator[str]:
    for group in system.groups:
        for element, own in enumerate(group.elements):
            models = " + ".join(model.__name__ for model in own.models)
            yield from (f"{names[element]} ({models})" for names in group.names if models)
    yield from (relay.place for relay in system.script.relays.relays if relay.conditions)


def _write(files: dict[str, bytes], folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with whole_file(folder / name) as file:
            file.write(content)
