"""The grid's own impedance at each boundary, and whether the two sides there are in step."""

from typing import Any

from gridoxide.assembly import solve
from gridoxide.engine.grid.network import island_of
from gridoxide.engine.grid.phasors import quotient, size_of, square_of
from gridoxide.engine.readout.journal import PARTNER_SLIPS, notify
from gridoxide.engine.solve.equations import copy_vector, refactor, residual, weigh_rows
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, pair, pairs

# The settings of a boundary, in the order of `Boundaries.slot`.
ONLINE, THEIR_R, THEIR_X, PROBE_REAL, PROBE_IMAGINARY, OUR_R, OUR_X = range(7)
OPPOSED, THEIR_FREQ, SETTINGS = range(7, 10)
# With less admittance than this (pu), nothing is connected, which is shown as that impedance.
LEAST_ADMITTANCE, OPEN_CIRCUIT = 1e-6, 1e6
LEAST_FED = 0.1  # pu; with less, the partner is cut off on its own side, and its frequency is moot


@compiled
def measure_impedances(engine: Engine) -> None:
    """At an accepted point, with every state pinned and each load as an admittance."""
    if len(engine.boundaries.bus) == 0:
        return
    weigh_rows(engine, 0.0, 1.0, 0.0)
    engine.devices.ease = 0.0
    for boundary in range(len(engine.boundaries.bus)):
        bus = int(engine.boundaries.bus[boundary])
        engine.boundaries.island[boundary] = island_of(engine.network, bus)
        # That was judged with the impedance from before the switching.
        engine.devices.data[_slot(engine, boundary, OPPOSED)] = 0.0
        if engine.network.live[bus] and engine.devices.data[_slot(engine, boundary, ONLINE)]:
            _measure(engine, boundary)
        else:
            engine.devices.data[_slot(engine, boundary, OUR_R)] = 0.0
            engine.devices.data[_slot(engine, boundary, OUR_X)] = OPEN_CIRCUIT
    engine.devices.ease, engine.newton.stale = 1.0, True
    residual(engine)


@compiled
def slips_at_a_boundary(engine: Engine) -> bool:
    """Warns if so."""
    for boundary in range(len(engine.boundaries.bus)):
        if engine.devices.data[_slot(engine, boundary, OPPOSED)]:
            notify(engine, PARTNER_SLIPS, int(engine.boundaries.bus[boundary]), 0.0)
            return True
    return False


@compiled
def take_partners(engine: Engine) -> None:
    """For the verdict, an island with no machine has the frequency of the partner that feeds it."""
    machines, data = engine.watch.machines, engine.devices.data
    for boundary in range(len(engine.boundaries.bus)):
        voltage = pairs(engine.devices.x)[engine.boundaries.bus[boundary]]
        is_alone = data[_slot(engine, boundary, ONLINE)] != 0 and size_of(voltage) > LEAST_FED
        for group in range(machines.groups):
            island = machines.island[machines.running[machines.first[group]]]
            is_alone &= island != engine.boundaries.island[boundary]
        if is_alone:
            slip = data[_slot(engine, boundary, THEIR_FREQ)] / engine.options.frequency - 1
            machines.slowest = min(machines.slowest, slip)
            machines.fastest = max(machines.fastest, slip)


@compiled
def _slot(engine: Engine, boundary: int, setting: int) -> Any:
    return engine.boundaries.slot[SETTINGS * boundary + setting]


@compiled
def _measure(engine: Engine, boundary: int) -> None:
    data = engine.devices.data
    r_slot, x_slot = _slot(engine, boundary, THEIR_R), _slot(engine, boundary, THEIR_X)
    their_r, their_x = data[r_slot], data[x_slot]
    # 1 pu stands in for the partner, so that a fault on its side costs this no precision.
    data[r_slot], data[x_slot] = 1.0, 0.0
    residual(engine)
    copy_vector(engine.newton.vector, engine.newton.eased)
    refactor(engine)
    first = _response(engine, boundary, PROBE_REAL)
    second = _response(engine, boundary, PROBE_IMAGINARY)
    data[r_slot], data[x_slot] = their_r, their_x
    determinant = first[0] * second[1] - first[1] * second[0]
    if abs(determinant) > 0:
        # Of the inverse of those two columns, the part that is the same in every direction.
        admittance = pair(first[0] + second[1], second[0] - first[1]) * (0.5 / determinant)
        admittance = admittance - pair(1.0, 0.0)
        impedance = pair(0.0, OPEN_CIRCUIT)
        if square_of(admittance) > LEAST_ADMITTANCE * LEAST_ADMITTANCE:
            impedance = quotient(pair(1.0, 0.0), admittance)
        data[_slot(engine, boundary, OUR_R)] = impedance[0]
        data[_slot(engine, boundary, OUR_X)] = impedance[1]


@compiled
def _response(engine: Engine, boundary: int, probe: int) -> Any:
    """The change in the boundary's voltage for 1 pu of that current; 0 if there is no solution."""
    data, vector = engine.devices.data, engine.newton.vector
    data[_slot(engine, boundary, probe)] = 1.0
    residual(engine)
    data[_slot(engine, boundary, probe)] = 0.0
    for position in range(len(vector)):
        vector[position] -= engine.newton.eased[position]
    if not solve(engine.system, engine.factors, vector):
        return pair(0.0, 0.0)
    return pairs(vector)[engine.boundaries.bus[boundary]]
