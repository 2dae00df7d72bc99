"""A column holds the derivative of the engine's numbers with respect to one parameter.

Code sees it as `change`: an `Engine` whose `CARRIED` arrays hold those derivatives, and whose
other fields are the engine's own. So `change.devices.x` is the derivative of `engine.devices.x`.
"""

import math

from gridoxide.engine.state import Engine
from gridoxide.native import (
    LANES,
    Addresses,
    Indices,
    IntScratch,
    Scratch,
    Struct,
    call_with,
    compiled,
    lanes,
    part,
    spread,
    struct_at,
)

# By their names in the engine's table. The first are all that `measure` reads.
MEASURED = (
    *("devices_x", "devices_rates", "devices_observed", "equations_time_constant"),
    *("meters_angle_rate", "meters_acceleration", "sources_inertia", "system_ties_flow"),
    *("network_held", "loads_size", "loads_shed", "loads_admittance"),
)
CARRIED = (
    *MEASURED,
    *("devices_data", "devices_elapsed", "fixed_outputs", "meters_angle", "clock_time"),
    *("equations_damped_rates", "events_time", "profiles_value", "profiles_end_value"),
    *("memories_delay_length", "memories_times", "memories_values", "samplers_readings"),
    *("conditions_offset", "conditions_bound", "commands_writes_value"),
    *("relays_times", "relays_due", "relays_acts_at", "relays_last_fired"),
    "network_connected",  # here, the change of each bus's whole admittance
    "ramps_values",  # here, by input
)
# The columns that follow the parameters'. TIME is the derivative with respect to a point's time.
TIME, ZERO, SPARE, OTHER_SPARE, EXTRA = range(5)
# Why derivatives cannot be carried on.
NO_SOLUTION, DRIVES_STEPWISE = 1, 2


class Follower(Struct):
    count: int  # of the parameters' columns
    cells: Scratch  # column after column
    tables: Addresses  # of each column
    nudged: Addresses  # the table of the engine with its MEASURED arrays in the SPARE column
    measured: Addresses  # (address, length, first cell) of each of those
    carry: Addresses  # the kernels of each batch
    show: Addresses
    bend: Addresses
    batch_rows: Indices  # (first, stop) in x
    batch_data: Indices  # the slot at which each batch's data ends
    moves_data: IntScratch  # by column, and then by batch
    moves_loads: IntScratch  # by column
    has_meters: bool  # something reads a bus's angle or frequency
    shift: Scratch  # by column: how the time of this instant's events changes
    began: Scratch  # and how that of the point before does
    readings: Scratch
    rows: Scratch  # for each of the journal's, every column's outputs and then its shift
    tangled_at: Scratch  # by column: when it first moved only some of an instant's events
    flipped_slot: int = -1  # of the first latch that switched
    flipped_at: float = math.inf
    problem: int = 0
    problem_index: int = 0
    problem_at: float = 0.0


@compiled
def column(engine: Engine, follower: Follower, number: int) -> Engine:
    return struct_at(follower.tables[number], engine)


@compiled
def extra(engine: Engine, follower: Follower, which: int) -> Engine:
    return column(engine, follower, follower.count + which)


@compiled
def cells_of(follower: Follower, number: int) -> Scratch:
    return part(follower.cells, number, follower.count + EXTRA)


@compiled
def clear_time(follower: Follower) -> None:
    cells = lanes(cells_of(follower, follower.count + TIME))
    for row in range(len(cells)):
        cells[row] = spread(0.0, cells)


@compiled
def add_time(follower: Follower, number: int, seconds: float) -> None:
    """Move a column's point by so much for each unit of its parameter."""
    cells, time = (
        lanes(cells_of(follower, number)),
        lanes(cells_of(follower, follower.count + TIME)),
    )
    for row in range(len(cells) if seconds else 0):
        cells[row] += seconds * time[row]


@compiled
def set_data(engine: Engine, follower: Follower, number: int, slot: int, value: float) -> None:
    """Only the batches whose data a column moves are differentiated at every step."""
    column(engine, follower, number).devices.data[slot] = value
    batch = 0
    while follower.batch_data[batch] <= slot:
        batch += 1
    follower.moves_data[number * len(follower.carry) + batch] = 1


@compiled
def rows_of(follower: Follower, batch: int) -> tuple[int, int]:
    return follower.batch_rows[2 * batch] // LANES, follower.batch_rows[2 * batch + 1] // LANES


@compiled
def call_all(kernels: Addresses, engine: Engine, change: Engine, other: Engine) -> None:
    for batch in range(len(kernels)):
        call_with(kernels[batch], engine.devices, batch, change.devices, other.devices)


@compiled
def give_up(engine: Engine, follower: Follower, problem: int, index: int) -> None:
    if not follower.problem:
        follower.problem, follower.problem_index = problem, index
        follower.problem_at = engine.clock.time
