"""`thevenin`: the impedance matrix and the short-circuit level at chosen buses."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from gridoxide.analysis.point import Point, Source
from gridoxide.assembly import Assembly
from gridoxide.assembly.kinds import Array
from gridoxide.devices.group import Group
from gridoxide.errors import InputError, listing


@dataclass(frozen=True)
class Thevenin:
    buses: tuple[str, ...]
    impedance: Array  # pu on `base_mva`: the voltage at each bus for a current into each
    voltage: Array  # pu, with its angle in the nominal frame
    short_circuit_mva: Array
    short_circuit_ka: Array  # NaN where the file gives no base voltage
    base_mva: float
    time: float


def thevenin(
    source: Source, buses: Sequence[int | str] | int | str, *, at: float | None = None
) -> Thevenin:
    """As the first instant of a fault sees the grid. A bus is a number, a name or a pattern."""
    point = Point(source, at)
    grid, rows = point.system.grid, _bus_rows(point, buses)
    if dead := [grid.buses.name[row] for row in rows if not point.live[row]]:
        raise InputError(f"no source feeds {listing(dead)}. Choose buses that are live.")
    if blocks := [block.place for block in point.system.study.blocks]:
        point.system.warnings.warn(
            "The Thévenin impedance cannot see into blocks, so their outputs are held: "
            f"{listing(blocks)}."
        )
    system, names = point.engine.system, grid.buses.name
    assembly = Assembly(point.buses, point.system.linear, lambda k: f"the balance of {names[k]}")
    admittances = system.segment.view(np.complex128)[::2]
    assembly.add_segment(system.block_row, system.block_column, admittances)
    for group in point.system.groups:
        _add_devices(assembly, point, group)
    point.impose_network(assembly, np.arange(point.buses)[:, None])
    factors = assembly.factor()
    impedance = np.empty((len(rows), len(rows)), np.complex128)
    for some in np.array_split(np.arange(len(rows)), 1 + len(rows) // 256):
        impedance[:, some] = factors.solve(np.arange(point.buses)[:, None] == rows[some]).x[rows]

    voltage = point.voltage[rows] * np.exp(1j * point.engine.meters.frame)
    level = grid.base_mva * np.abs(voltage / impedance.diagonal())
    base_kv = np.array([point.simulation.get(f"{names[row]}.base_kv") for row in rows])
    current = level / (np.sqrt(3) * np.where(base_kv > 0, base_kv, np.nan))
    chosen = tuple(names[row] for row in rows)
    return Thevenin(
        chosen, impedance, voltage, level, current, grid.base_mva, point.simulation.time
    )


def _bus_rows(point: Point, buses: Sequence[int | str] | int | str) -> Array:
    rows: list[int] = []
    for bus in [buses] if isinstance(buses, Integral | int | str) else buses:
        name = f"bus_{bus}" if str(bus).isdigit() else str(bus)
        rows += [each.index_ for each in point.system.signals.select(f"{name}.vm", "output")]
    if not rows:
        raise InputError("name at least one bus.")
    return np.array(list(dict.fromkeys(rows)))


def _add_devices(assembly: Assembly, point: Point, group: Group) -> None:
    """A source or motor counts by its impedance, a load by what it draws, and nothing else."""
    slopes, own = point.slopes(group), len(group.equations.unknowns)
    for number, terminal in enumerate(group.trace.terminals):
        buses = group.terminals[:, number]
        if terminal.acts_as == "load":
            current = slopes.rates[:, own + 2 * number] + 1j * slopes.rates[:, own + 2 * number + 1]
            voltage = np.where(point.live[buses], point.voltage[buses], np.inf)
            assembly.add_segment(buses, buses, -current / voltage)
        if terminal.acts_as == "source":
            assembly.add_segment(buses, buses, slopes.admittance(own + 2 * number))
