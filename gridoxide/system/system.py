"""A study, read and compiled: everything about it that no starting point changes."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridoxide.assembly import Options, PivotedFallback
from gridoxide.compiler import Code, one_thread_traces
from gridoxide.devices.dc_link.kind import withdraw_notes
from gridoxide.devices.kind import Case
from gridoxide.devices.operating import OperatingPoint
from gridoxide.devices.registry import KINDS
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.unit.kind import Units
from gridoxide.devices.warnings import Warnings, log
from gridoxide.engine.entries import LIBRARY
from gridoxide.errors import InputError, listing
from gridoxide.formats import read_dyr
from gridoxide.native import LANES, Memory
from gridoxide.native.cache import digest
from gridoxide.network.cutting import cut_out, flow_within
from gridoxide.study import Study
from gridoxide.study.part import PartTable
from gridoxide.system.catalogue import list_signals
from gridoxide.system.collector import collection_paused
from gridoxide.system.fitting.changes import apply_changes
from gridoxide.system.fitting.dyr_records import fit_records
from gridoxide.system.fitting.grouping import make_groups
from gridoxide.system.fitting.typical import fit_typical, suit_typical
from gridoxide.system.fitting.user_models import load_library
from gridoxide.system.layout import build_engine, place_groups
from gridoxide.system.script.relays import number_triggers
from gridoxide.system.script.script import Script
from gridoxide.system.solved_network import solved_network

PATHS: dict[str, Any] = {
    "grid": {"network", "dynamics", "model_files"},
    "part": {"split"},
    "playback": {"file"},
    "fit": True,
    "profiles": {"__all__": {"file"}},
    "blocks": {"__all__": {"fmu"}},
    "models": {"__all__": {"weights"}},
    "controllers": {"__all__": {"weights"}},
}


def read_case(study: Study, linear: Options, warnings: Warnings) -> Case:
    """With every model on its element."""
    grid, flow = solved_network(study.grid.network, linear, warnings.warn)
    library, dynamics = load_library(study.grid.model_files, warnings), study.grid.dynamics
    grid = suit_typical(grid, flow, warnings) if dynamics == "typical" else grid
    case = Case(study, grid, flow, warnings)
    if study.part:
        _keep_part(case, study.part)
    if study.playback:
        from gridoxide.system.playback import keep_plant, warn_of_bands

        keep_plant(case, study.playback)
    for kind_class in KINDS:
        case.kinds.append(kind_class(case))
    if dynamics == "typical":
        fit_typical(case.kind(Units), library)
    else:
        fit_records(case, read_dyr(dynamics, warnings.warn), library)
    apply_changes(case, library)
    if study.playback:
        warn_of_bands(case)
    admittances = 0
    for kind in case.kinds:
        kind.prepare()
        kind.first_admittance, admittances = admittances, admittances + len(kind.admittance_buses())
    return case


def _keep_part(case: Case, part: PartTable) -> None:
    from gridoxide.formats.split import read_split

    case.split = split = read_split(part.split, case.study.grid.network)
    if part.name not in split.parts:
        raise InputError(
            f"{case.study.origin}: [part], key 'name': {part.split.name} has no part "
            f"'{part.name}'. Its parts are {listing(list(split.parts))}."
        )
    whole, own = case.grid, split.parts[part.name]
    case.grid, case.flow = cut_out(whole, split, part.name), flow_within(case.flow, whole, own)
    modelled = {whole.dc_lines[row].label for each in split.parts.values() for row in each.dc_lines}
    withdraw_notes(case, modelled)
    case.split_flow = flow_within(split.flow, whole, own)


def _require_source(case: Case) -> None:
    if not any(group.trace.sources for group in case.groups):
        network, dynamics = case.grid.source.name, case.study.grid.dynamics
        file = f"in {dynamics.name}" if isinstance(dynamics, Path) else "in the study"
        raise InputError(
            f"{case.study.origin}: nothing can energise this grid, since no running unit of "
            f"{network} has a synchronous machine or a grid-forming inverter.\n"
            f"Give one such a model {file}, under the unit's bus and id."
        )


class System:
    start_point: OperatingPoint  # of the last start

    @one_thread_traces()
    @collection_paused()
    def __init__(self, study: Study):
        self.study, self.warnings = study, Warnings(study.grid.strict)
        for doubt in study.screen.doubts():
            self.warnings.warn(doubt)
        self.linear = Options(**study.linear.model_dump())
        with self.warnings.held_back():
            self.case = case = read_case(study, self.linear, self.warnings)
        log.info("Tracing the models")
        for kind in case.kinds:
            kind.groups = make_groups(kind)
        self.grid, self.groups = case.grid, case.groups
        self.warnings.flush()
        _require_source(case)

        pattern, self.tables = place_groups(self.grid, self.groups), SignalTables()
        number_triggers(self.groups)
        self.signals = list_signals(case, self.tables)
        self.script = Script(case, self.signals, self.tables)
        self.engine = build_engine(case, pattern, self.script, self.signals, self.tables)
        for kind in case.kinds:
            kind.lay_out(self.engine)
        self.memory = Memory(self.engine)
        self.fallback = PivotedFallback(
            self.engine.system, self.engine.factors, self.engine.newton.vector, self.linear
        )
        self._sources = self._files_now()
        self.start_flow = case.flow  # of the last start

    @one_thread_traces()
    def load_machine_code(self) -> None:
        note = "Compiling the engine, which takes some 15 s. Only the first run does this."
        LIBRARY.load(partial(log.info, note, extra={"slow": True}))
        for number, group in enumerate(self.groups):
            self._load(number, group.kernels)
        self.load_tuning()

    def load_saved(self, saved: NDArray[np.uint8]) -> None:
        """Replace all of the engine's saved memory."""
        self.memory.saved[:] = saved
        self.engine.changed[:] = 1
        self.forget_scratch()

    def forget_scratch(self) -> None:
        """What the engine has worked out from its saved memory no longer holds."""
        self.engine.journal.observed = self.engine.equations.is_weighed = 0

    def load_tuning(self) -> None:
        """For the groups of which a parameter has been named as an input since the last call."""
        for number, group in enumerate(self.groups):
            if group.tuning.is_wanted and not self.engine.devices.tune[number]:
                with one_thread_traces():
                    self._load(number, group.tuning.code)

    def _load(self, group: int, code: Code) -> None:
        note = f"Compiling the models: {group + 1} of {len(self.groups)}"
        for kernel, address in code.load(partial(log.info, note)).items():
            getattr(self.engine.devices, kernel)[group] = address

    @property
    def unknowns(self) -> int:
        own = sum(len(group.rows) * len(group.equations.unknowns) for group in self.groups)
        return 2 * len(self.grid.buses.name) + own

    def _files_now(self) -> str:
        return digest(*(file.read_bytes() for file in self.study.files))

    def files_have_changed(self) -> bool:
        return self._files_now() != self._sources

    @cached_property
    def fingerprint(self) -> str:
        """Of the build and the system. Where the files lie plays no part."""
        study = self.study.model_dump_json(exclude=PATHS)
        kernels = (group.kernels.key for group in self.groups)
        return digest(LIBRARY.key(), *kernels, self._sources, study, str(len(self.memory.saved)))

    def setting_name(self, slot: int) -> str:
        group = next(each for each in self.groups if slot < each.span("data").stop)
        member, row = np.argwhere(group.slots("data", range(group.height("data"))) == slot)[0]
        return group.signal_name(member, group.trace.settings[row]).replace("._", ".")

    def equation_name(self, position: int) -> str:
        for group in self.groups:
            span = group.span("x")
            if span.start <= position < span.stop:
                row, lane = divmod(position - span.start, LANES)
                chunk, row = divmod(row, group.kernels.heights["x"])
                member = min(chunk * LANES + lane, len(group.rows) - 1)
                unknowns = list(group.equations.unknowns)
                if row < len(unknowns):
                    return group.signal_name(member, unknowns[row]).replace("._", ".")
                return f"the current of {group.names[member][0]}"
        bus = int(np.clip(position // 2, 0, len(self.grid.buses.name) - 1))
        return f"the current balance of {self.grid.buses.name[bus]}"
