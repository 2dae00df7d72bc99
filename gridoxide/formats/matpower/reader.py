"""MATPOWER cases: turns the tables of a .m file into a Grid."""

import cmath
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gridoxide.errors import InputError
from gridoxide.formats.builder import Bus, GridBuilder, Load, Unit
from gridoxide.formats.matpower.tables import CaseFile, Table
from gridoxide.network.grid import GENERATOR_BUS, ISOLATED_BUS, LOAD_BUS, SWING_BUS, Grid, Reals

# The columns in order, with - for one that is not used.
_BUS = "BUS_I BUS_TYPE PD QD GS BS BUS_AREA VM VA BASE_KV"
_GEN = "GEN_BUS PG QG QMAX QMIN VG MBASE GEN_STATUS PMAX PMIN"
_BRANCH = "F_BUS T_BUS BR_R BR_X BR_B - - - TAP SHIFT BR_STATUS"
_DC_LINE = "F_BUS T_BUS BR_STATUS PF PT QF QT"

_ASSUMED_FREQUENCY = 60.0
_SOURCE_IMPEDANCE = 0.25j  # a usual subtransient reactance
_RATED_POWER_FACTOR = 0.9
_NO_LIMIT = 9900.0  # MW or Mvar; cases write this or more for a limit that is not set
_SMALLEST_RATIO = 1e-9


def read_matpower(path: Path, warn: Callable[[str], None]) -> Grid:
    case = CaseFile(path)
    frequency = case.positive("frequency") if "frequency" in case else _ASSUMED_FREQUENCY
    builder = GridBuilder(path, case.positive("baseMVA"), frequency)
    _add_buses(builder, case.table("bus", _BUS))
    if "bus_name" in case:
        _label_buses(builder, case.texts("bus_name"), warn)
    _add_units(builder, case.table("gen", _GEN))
    _add_branches(builder, case.table("branch", _BRANCH))
    if "dcline" in case:
        _add_dc_lines(builder, case.table("dcline", _DC_LINE))
    if "frequency" not in case:
        warn(
            f"{path.name}: the case gives no frequency, so {frequency:g} Hz is used (for another, "
            "add a line such as 'mpc.frequency = 50;')."
        )
    builder.report(warn)
    return builder.grid()


def _per_unit(builder: GridBuilder, table: Table, real: str, imaginary: str) -> list[complex]:
    values: list[complex] = ((table[real] + 1j * table[imaginary]) / builder.base_mva).tolist()
    return values


def _bus_rows(builder: GridBuilder, table: Table, column: str) -> list[int]:
    rows = [builder.row_of.get(number, -1) for number in table.integers(column)]
    table.require(column, np.array(rows) >= 0, "a bus of mpc.bus")
    return rows


def _add_buses(builder: GridBuilder, table: Table) -> None:
    numbers, kinds, areas = map(table.integers, ("BUS_I", "BUS_TYPE", "BUS_AREA"))
    if not numbers:
        raise InputError(f"{table.path.name} has no buses.\nGive mpc.bus a row for each bus.")
    is_first = np.isin(np.arange(len(numbers)), np.unique(numbers, return_index=True)[1])
    table.require("BUS_I", is_first & (table["BUS_I"] > 0), "above zero, and used only once")
    table.require("BUS_TYPE", np.isin(kinds, range(LOAD_BUS, ISOLATED_BUS + 1)), "1, 2, 3 or 4")
    shunts, loads = _per_unit(builder, table, "GS", "BS"), _per_unit(builder, table, "PD", "QD")
    base_kv, vm, va = table["BASE_KV"].tolist(), table["VM"].tolist(), np.radians(table["VA"])
    for row, number in enumerate(numbers):
        name = builder.names.element("bus", number)
        builder.add_bus(Bus(name, number, kinds[row], base_kv[row], areas[row], vm[row], va[row]))
        if shunts[row]:
            builder.add_shunt(row, "1", shunts[row])
        if loads[row]:
            name = builder.names.element("load", number, 1)
            in_service = builder.in_service(name, True, row)
            load = Load(name, row, loads[row], 0j, 0j, in_service, id="1", area=areas[row])
            builder.loads.append(load)


def _label_buses(builder: GridBuilder, labels: list[str], warn: Callable[[str], None]) -> None:
    if len(labels) == len(builder.buses):
        for bus, label in zip(builder.buses, labels, strict=True):
            bus.label = label
    elif labels:
        warn(
            f"{builder.source.name}: mpc.bus_name is ignored, since it has {len(labels)} names "
            f"for {len(builder.buses)} buses."
        )


def _add_units(builder: GridBuilder, table: Table) -> None:
    running, rows = table["GEN_STATUS"] > 0, _bus_rows(builder, table, "GEN_BUS")
    kinds = np.array([builder.buses[row].kind for row in rows])
    regulates = running & np.isin(kinds, (GENERATOR_BUS, SWING_BUS))
    table.require("VG", (table["VG"] > 0) | ~regulates, "above zero")
    scheduled = np.where(table["VG"] > 0, table["VG"], 1.0)
    powers, ratings = _per_unit(builder, table, "PG", "QG"), _ratings(table, builder.base_mva)
    count_at: Counter[int] = Counter()
    for index, row in enumerate(rows):
        count_at[row] += 1
        number = builder.buses[row].number
        name = builder.names.element("gen", number, count_at[row])
        if ratings[index] != table["MBASE"][index]:
            builder.note(
                "where MBASE is zero, only the system base or less than the unit's output, the "
                f"unit is rated at its PMAX or its output over {_RATED_POWER_FACTOR}",
                name,
            )
        unit = Unit(
            name=name,
            bus=row,
            bus_number=number,
            id=str(count_at[row]),
            power=powers[index],
            p_min=max(table["PMIN"][index], -9999.0) / builder.base_mva,
            p_max=min(table["PMAX"][index], 9999.0) / builder.base_mva,
            q_min=table["QMIN"][index] / builder.base_mva,
            q_max=table["QMAX"][index] / builder.base_mva,
            scheduled_vm=scheduled[index],
            regulated_bus=row,
            base_mva=ratings[index],
            source_impedance=_SOURCE_IMPEDANCE,
            in_service=builder.in_service(name, bool(running[index]), row),
        )
        builder.units.append(unit)


def _ratings(table: Table, system_mva: float) -> Reals:
    """MATPOWER never uses MBASE, so many cases leave it unset. Machine models need a real one."""
    p_max, q_max, q_min = (
        np.where(abs(table[name]) < _NO_LIMIT, abs(table[name]), 0.0)
        for name in ("PMAX", "QMAX", "QMIN")
    )
    output = np.hypot(table["PG"], table["QG"])
    capacity = np.where(p_max > 0, p_max, np.maximum(q_max, q_min))  # a condenser has no PMAX
    estimate = np.maximum(output, capacity) / _RATED_POWER_FACTOR
    stated = table["MBASE"]
    usable = (stated > 0) & (stated != system_mva) & (stated >= output * _RATED_POWER_FACTOR)
    return np.select([usable, estimate > 0], [stated, estimate], system_mva)


def _add_branches(builder: GridBuilder, table: Table) -> None:
    table.require("T_BUS", table["T_BUS"] != table["F_BUS"], "another bus than F_BUS")
    taps = table["TAP"]
    table.require("TAP", (taps == 0) | (taps > _SMALLEST_RATIO), "above zero, or 0 for a line")
    circuits: Counter[frozenset[int]] = Counter()
    for start, end, r, x, b, tap, shift, status in zip(
        _bus_rows(builder, table, "F_BUS"),
        _bus_rows(builder, table, "T_BUS"),
        *(table[name].tolist() for name in ("BR_R", "BR_X", "BR_B")),
        taps.tolist(),
        table["SHIFT"].tolist(),
        table["BR_STATUS"].tolist(),
        strict=True,
    ):
        circuits[ends := frozenset((start, end))] += 1
        numbers = builder.buses[start].number, builder.buses[end].number
        ratio = cmath.rect(tap or 1.0, math.radians(shift))
        builder.add_impedance(
            builder.names.branch(*numbers, str(circuits[ends])),
            (start, end),
            complex(r, x),
            status > 0,
            shunts=(0.5j * b / (tap or 1.0) ** 2, 0.5j * b),  # the charging is inside the tap
            ratios=(ratio, 1.0) if tap or shift else None,
        )
        if tap:
            builder.add_tap(tap)


def _add_dc_lines(builder: GridBuilder, table: Table) -> None:
    """PF flows into the line and PT out of it, while QF and QT both flow into the grid."""
    sent, arriving = _per_unit(builder, table, "PF", "QF"), _per_unit(builder, table, "PT", "QT")
    ends = zip(_bus_rows(builder, table, "F_BUS"), _bus_rows(builder, table, "T_BUS"), strict=True)
    for index, rows in enumerate(ends):
        label = f"dc_{index + 1}"
        if builder.in_service(label, table["BR_STATUS"][index] > 0, *rows):
            builder.note("DC lines are held at their saved PF, PT, QF and QT", label)
            for row, power in zip(rows, (sent[index].conjugate(), -arriving[index]), strict=True):
                name = builder.names.element("load", builder.buses[row].number, label)
                builder.loads.append(Load(name, row, power, 0j, 0j, in_service=True, fixed=True))
