"""Lays a grid and its devices out as the engine's arrays. `start` fills in the operating point."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from gridoxide.assembly import LinearSystem, Pattern, plan_factors
from gridoxide.assembly.pattern import joined
from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.devices.boundary.ports import Ports
from gridoxide.devices.boundary.stiff import Boundaries
from gridoxide.devices.branch.kind import Branches
from gridoxide.devices.group import Group
from gridoxide.devices.kind import Case
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Signals
from gridoxide.engine import state
from gridoxide.engine.grid.network import middle_bus_row
from gridoxide.engine.shelves import SHELVES
from gridoxide.engine.solve.factors import SETS, UNUSABLE
from gridoxide.engine.solve.predictor import SLOPES
from gridoxide.engine.step.adaptive import STRETCH
from gridoxide.engine.step.tableau import STAGES, rodas5p
from gridoxide.native import LANES, Indices
from gridoxide.network import Grid
from gridoxide.network.admittance import as_pairs
from gridoxide.study import Study
from gridoxide.system import device_tables
from gridoxide.system.areas import area_table
from gridoxide.system.script.probes import probe_table
from gridoxide.system.script.profiles import profile_table
from gridoxide.system.script.script import Script
from gridoxide.system.watch_tables import watch_table

_BUFFERED_VALUES = 500_000
_ROWS_AT_AN_INSTANT = 2  # before and after its events
_BUFFERED_ROWS = 32, 2048  # least and most
_TEAM_CELLS = 16  # a cache line, so that a spinning thread slows no other field
_MOST_DRIVING = 0.5  # share of the buses, beyond which passing over the others saves nothing
_SPARE_NOTICES = 256
_SPARE_RAMPS = 256  # beyond one for each input that the study names


def place_groups(grid: Grid, groups: list[Group]) -> Pattern:
    """The one pattern, which covers every switch position. Tells each group where it lies."""
    buses, branches = np.arange(len(grid.buses.name)), grid.wired
    pattern = Pattern(len(buses))
    pattern.add_blocks(buses, buses)
    ends = np.stack([branches.from_bus, branches.to_bus], axis=1)
    pattern.add_blocks(ends.ravel(), ends[:, ::-1].ravel())
    pattern.add_ties(*ends[branches.tie].T)
    pattern.add_boundary(np.arange(2 * len(buses)), np.arange(2 * len(buses)))
    for group in groups:
        kernels = group.kernels
        inner = pattern.add_inner(
            len(group.equations.unknowns),
            kernels.slope_rows,
            kernels.slope_columns,
            group.terminals,
        )
        group.first_row = {"x": inner.first_row, "rates": inner.first_row}
        group.first_row["slopes"] = inner.first_entry
    device_tables.stack_groups(groups, "data", "bounds", "observed", "parameters")
    return pattern


def build_engine(
    case: Case, pattern: Pattern, script: Script, signals: Signals, tables: SignalTables
) -> state.Engine:
    study, grid, groups = case.study, case.grid, case.groups
    system, buses, ports = pattern.system(), len(grid.buses.name), len(study.ports)
    size, inputs, bus_rows = system.size, tables.input_table(), -(-2 * buses // LANES)
    profiles = profile_table(case, signals, script.drivers)
    ramps = len(script.inputs) + 2 * ports + len(set(profiles.input.tolist())) + _SPARE_RAMPS
    ramps += len(case.kind(SharedBuses).inputs)
    notices = 3 * (buses + ports + len(script.labels)) + len(script.drivers) + _SPARE_NOTICES
    journal = _journal(len(script.outputs), notices)
    loads = device_tables.load_table(case.kinds)
    branches, sources = case.kind(Branches).table(), device_tables.source_table(groups)
    conditions, relays, crossings = script.relays.tables()
    interval, capacity = study.solver.output_interval, len(journal.rows) // len(journal.readings)
    # The rows that an adaptive step interpolates must fit in the buffer.
    inside = capacity // 4 if interval and study.solver.method == "rodas5p" else 0
    is_fixed = study.solver.method != "rodas5p"
    skips_passive = is_fixed and len(system.driving_points()) <= _MOST_DRIVING * buses
    factors = plan_factors(pattern, system, SETS, skips_passive)
    middle_row = int(factors.inner.vector_start[1])
    return state.Engine(
        options=state.Options(
            tolerance=study.solver.tolerance,
            implicit_share=1.0 if study.solver.method == "backward_euler" else 0.5,
            damping_steps=study.solver.damping_steps,
            damps_by_euler=study.solver.damping == "backward_euler",
            base_mva=grid.base_mva,
            frequency=grid.frequency,
            eases=any(group.equations.eases for group in groups),
            skips_passive=skips_passive,
            row_every_step=interval is None,
            rows_per_step=_ROWS_AT_AN_INSTANT + inside,
        ),
        clock=_clock(study.solver.step),
        row_clock=_clock(interval or study.solver.step),
        adaptive=_adaptive(study, size, inside),
        growth=state.Growth(voltages=np.zeros(bus_rows * LANES)),
        ranges=state.Ranges(told_voltage=np.zeros(buses)),
        counts=state.Counts(),
        system=system,
        factors=factors,
        kept=state.KeptFactors(
            weight=np.full(SETS, UNUSABLE),
            growth=np.full(SETS, math.inf),
            mean=np.ones(SETS),
            best_mean=np.ones(SETS),
            wasted=np.zeros(SETS),
        ),
        pieces=device_tables.piece_table(groups, middle_row),
        equations=device_tables.equation_table(groups, size, bus_rows, is_fixed),
        newton=state.Newton(
            vector=np.zeros(size),
            before=np.zeros(size),
            eased=np.zeros(size),
            origin=np.zeros(size),
            sizes=np.zeros(2 * LANES),
        ),
        predictor=state.Predictor(
            slopes=np.zeros(SLOPES * size // 2),
            lengths=np.zeros(SLOPES),
            last_jump=np.zeros(size),
            next_jump=np.zeros(size),
        ),
        limits=device_tables.limit_table(groups),
        network=_network(grid, loads.bus, system),
        branches=branches,
        mirrors=device_tables.mirror_table(groups),
        loads=loads,
        powers=device_tables.power_table(case.kinds),
        sources=sources,
        watch=watch_table(case, signals, sources, branches),
        held=state.HeldMeters(**_meters(buses)),
        meters=state.Meters(**_meters(buses)),
        outputs=probe_table(script.outputs),
        commands=script.command_table(),
        fixed_outputs=np.zeros(tables.constant_count),
        events=script.event_table(),
        profiles=profiles,
        ports=case.kind(Ports).table(),
        boundaries=case.kind(Boundaries).table(),
        areas=area_table(study, grid),
        cut_rates=case.kind(SharedBuses).rate_table(),
        inputs=inputs,
        ramps=state.Ramps(
            input=np.zeros(ramps, np.int32),
            of_input=np.zeros(len(inputs.held), np.int32),
            times=np.zeros(2 * ramps),
            values=np.zeros(2 * ramps),
        ),
        samplers=script.samplers.table(),
        conditions=conditions,
        relays=relays,
        crossings=crossings,
        memories=device_tables.memory_table(groups, study.solver.step),
        # These two come last, since the others' tables say what is derived from parameters.
        devices=device_tables.device_arrays(groups, system, middle_row),
        tuning=device_tables.tuning_table(groups),
        journal=journal,
        changed=np.ones(SHELVES, np.int32),
        follower=np.zeros(2, np.int64),
        team=np.zeros(_TEAM_CELLS, np.int32),
    )


def _clock(step: float) -> state.Clock:
    fraction = Fraction(step).limit_denominator(10**9)
    if float(fraction) == step:
        return state.Clock(
            step=step, numerator=fraction.numerator, denominator=fraction.denominator
        )
    return state.Clock(step=step, numerator=step, denominator=1.0)


def _adaptive(study: Study, size: int, rows_inside: int) -> state.Adaptive:
    solver = study.solver
    size = size if solver.method == "rodas5p" else 0
    covered = (
        (rows_inside - 1) * (solver.output_interval or 0) / STRETCH if rows_inside else math.inf
    )
    return state.Adaptive(
        accuracy=solver.accuracy if size else 0.0,
        longest=min(solver.max_step, covered),
        next_length=solver.step,
        tableau=rodas5p(),
        stages=np.zeros(STAGES * size),
        dense_terms=np.zeros(3 * size),
        end=np.zeros(size),
        drift=np.zeros(size),
    )


def _meters(buses: int) -> dict[str, Any]:
    return {name: np.zeros(buses) for name in ("angle", "angle_rate", "acceleration")}


def _network(grid: Grid, load_bus: Indices, system: LinearSystem) -> state.Network:
    branches, buses, base_kv = grid.wired, len(grid.buses.name), grid.buses.base_kv
    driving, rows = system.driving_points(), system.block_row
    entries = np.flatnonzero(np.isin(rows, driving))
    entries = entries[np.argsort(rows[entries], kind="stable")]
    middle_bus = middle_bus_row(-(-2 * buses // LANES)) * LANES // 2
    return state.Network(
        driving_start=joined([np.searchsorted(rows[entries], [0, middle_bus, buses])]),
        driving_row=rows[entries],
        driving_entry=joined([entries]),
        driving_column=system.block_column[entries],
        base_current=grid.base_mva / (math.sqrt(3) * np.where(base_kv > 0, base_kv, np.nan)),
        first_load=joined([0, np.cumsum(np.bincount(load_bus, minlength=buses))]),
        load_order=joined([np.argsort(load_bus, kind="stable")]),
        shunt=as_pairs(grid.buses.shunt),
        fault=np.zeros(2 * buses),
        stepped=np.zeros(2 * buses),
        held=np.zeros(2 * buses),
        starting_load=np.zeros(2 * buses),
        is_negative=np.zeros(buses, np.int32),
        inverse_start_vm_squared=np.ones(buses),
        entries=np.zeros(2 * buses + 4 * len(branches.name)),
        connected=np.zeros(2 * buses),
        live=np.zeros(buses, np.int32),
        island=np.zeros(buses, np.int32),
        island_size=np.zeros(buses, np.int32),
    )


def _journal(outputs: int, notices: int) -> state.Journal:
    rows = int(np.clip(_BUFFERED_VALUES // (1 + outputs), *_BUFFERED_ROWS))
    return state.Journal(
        rows=np.zeros(rows * (1 + outputs)),
        readings=np.zeros(outputs + 1),
        notice_kind=np.zeros(notices, np.int32),
        notice_index=np.zeros(notices, np.int32),
        notice_time=np.zeros(notices),
        notice_detail=np.zeros(notices),
    )
