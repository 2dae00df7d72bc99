"""Gives RAMSES a study of GENROU, ESST1A, IEEEST, MAXEX2, TGOV1 and tap changers."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers.ramses import KV, record, simulate
from benchmarks.trace import Trace, Values
from gridoxide.devices.branch.kind import Branches
from gridoxide.devices.unit.kind import Units
from gridoxide.study import load_study
from gridoxide.system.system import System

# RAMSES's fields in its order, as numbers or as the names of ours.
_MACHINE = "xl xd xd1 x2 xq xq1 x2 0 0 0 tdo1 tdo2 tqo1 tqo2"
_EXCITER = "1 0 0 tr 1 vimin vimax 0 tc tb tc1 tb1 ka ta vamin vamax vrmin vrmax kc kf tf klr ilr"
_STABILISER = "ics a1 a2 a3 a4 a5 a6 t1 t2 t3 t4 t5 t6 ks lsmin lsmax 1 1"
_LIMITER = "m 1 level1 time1 level2 time2 level3 time3 desired kmx vlow"
_GOVERNOR = "r t1 vmin vmax t2 t3"


def run_ramses(folder: Path, study: Path, tolerance: float) -> Trace:
    system = System(load_study(study))
    solver, step, grid = system.study.solver, system.study.solver.step, system.grid
    records = [
        record("$PLOT_STEP", solver.output_interval),
        *_network(system),
        *_tap_changers(system),
        *_units(system),
    ]
    disturbances = "".join(f"{each}\n" for each in _disturbances(system, step))
    seconds, taken, results = simulate(
        folder, records, disturbances, "BUS *\nSYNC *", solver.end, step, tolerance
    )
    signals: dict[str, Values] = {}
    for row, name in enumerate(grid.buses.name):
        voltage = results.getBus(f"b{row}").mag
        signals[f"{name}.vm"] = voltage.value
    for row, name in enumerate(grid.units.name):
        signals[f"{name}.genrou.ifd"] = results.getExc(f"g{row}").ifdmes.value
    return Trace(seconds, taken, voltage.time, signals, tuple(e.t for e in system.study.events))


def _network(system: System) -> Iterator[str]:
    """RAMSES turns what a bus's voltages leave over into an impedance: here, the shunts."""
    grid, flow, branches = system.grid, system.case.flow, system.grid.branches
    ohms = KV**2 / grid.base_mva
    yield record("FNOM", grid.frequency)
    yield record("$S_BASE", grid.base_mva)
    for row, voltage in enumerate(flow.voltage):
        yield record("BUS", f"b{row}", KV)
        yield record("LFRESV", f"b{row}", abs(voltage), flow.angle[row])
    for row, ratio in enumerate(branches.ratio):
        start, end = f"b{branches.from_bus[row]}", f"b{branches.to_bus[row]}"
        series = -1 / (branches.y_ft[row] * (ratio or 1))
        if ratio:
            # Its ratio is at the second bus, and its values are in per cent.
            parts = 100 * series.real, 100 * series.imag, 0, 0, 100 * ratio, 0
            yield record("TRANSFO", f"l{row}", end, start, *parts, grid.base_mva, 1)
        else:
            microsiemens = 1e6 * (branches.y_ff[row] + branches.y_ft[row]).imag / ohms
            line = ohms * series.real, ohms * series.imag, microsiemens, grid.base_mva, 1, ""
            yield record("LINE", f"l{row}", start, end, *line)
    # A share and an exponent for the impedance, and for the current; the rest is constant power.
    p, q = (record(0, z, 2, i, 1, 0) for z, i, _ in system.study.grid.load_shares)
    for row, bus in enumerate(grid.loads.bus):
        yield record("INJEC LOAD", f"d{row}", f"b{bus}", 1, 1, 0, 0, p, q)


def _tap_changers(system: System) -> Iterator[str]:
    taps, equipped = system.grid.taps, system.case.kind(Branches).equipped
    for tap, row in enumerate(taps.branch.tolist()):
        if row in equipped:
            times = equipped[row]["tap changer"].values
            ends = taps.lowest[tap], taps.highest[tap]
            saved = 100 * system.grid.branches.ratio[row]
            ratios = (saved * (1 + taps.step[tap] * end) for end in ends)
            low, high = taps.vm_low[tap], taps.vm_high[tap]
            place = f"t{row}", f"l{row}", f"b{taps.regulated_bus[tap]}", -1
            band = (high - low) / 2, (high + low) / 2
            positions = round(ends[1] - ends[0]) + 1
            yield record("DCTL LTC2", *place, *ratios, positions, *band, times["td"], times["tsd"])


def _units(system: System) -> Iterator[str]:
    units = system.grid.units
    for row, equipment in system.case.kind(Units).equipped.items():
        models = {each.model.__name__: dict(each.values) for each in equipment.values()}
        machine, base = models["GENROU"], units.base_mva[row]
        # Its limiter's levels are field currents, and no shares of the rating.
        for level in ("level1", "level2", "level3", "desired"):
            models["MAXEX2"][level] *= models["MAXEX2"]["rated"]
        rotor = machine["h"], machine["d"], machine["xd"] - machine["xl"]
        yield "\n ".join(
            [
                record(
                    "SYNC_MACH", f"g{row}", f"b{units.bus[row]}", 1, 1, 0, 0, base, base, *rotor
                ),
                record("XT", _fields(_MACHINE, machine)),
                record("EXC ST1A_IEEEST_MAXEX2", _fields(_EXCITER, models["ESST1A"])),
                _fields(_STABILISER, models["IEEEST"]),
                _fields(_LIMITER, models["MAXEX2"]),
                record("TOR ENTSOE_simp", _fields(_GOVERNOR, models["TGOV1"])),
            ]
        )


def _fields(names: str, values: dict[str, float]) -> str:
    return record(*(name if name.isdigit() else values[name] for name in names.split()))


def _disturbances(system: System, step: float) -> Iterator[str]:
    grid = system.grid
    yield f"0.0 CONTINUE SOLVER TR {step} {step / 5} 0. ALL"
    for event in system.study.events:
        if event.type == "branch_trip":
            yield f"{event.t} BREAKER BRANCH l{grid.branches.name.index(event.target)} 0 0"
            continue
        bus = f"b{grid.buses.name.index(event.target)}"
        if event.type == "bus_fault":
            yield f"{event.t} FAULT BUS {bus} 0. {(event.x or 0) * KV**2 / grid.base_mva}"
        else:
            yield f"{event.t} CLEAR BUS {bus}"
    yield f"{system.study.solver.end + 2 * step} STOP"
