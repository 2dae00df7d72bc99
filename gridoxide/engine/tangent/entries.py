"""The follower's C functions.

A point that an event or a relay places moves with the parameters, and stretches the steps on each
side. One on the grid of steps has two derivatives, since a sliver of a step opens either ahead of
it or behind it. Their mean is taken, which is what central differences give.
"""

from gridoxide.engine import following
from gridoxide.engine.events.relays import DELAY, TIMES
from gridoxide.engine.solve.equations import refactor
from gridoxide.engine.state import DONE, Engine
from gridoxide.engine.step.memories import next_point
from gridoxide.engine.tangent.columns import TIME, Follower, add_time, clear_time, column
from gridoxide.engine.tangent.damping import follow_damping
from gridoxide.engine.tangent.inputs import (
    follow_driving,
    follow_point,
    follow_reading,
    follow_value,
    follow_write,
    set_input,
)
from gridoxide.engine.tangent.memories import memorise, watch_latches
from gridoxide.engine.tangent.meters import angle_change
from gridoxide.engine.tangent.points import (
    factor_instant,
    find_drift,
    find_rates,
    move_column,
    solve_column,
)
from gridoxide.engine.tangent.reading import read_changes
from gridoxide.engine.tangent.timing import find_shifts, follow_firing, follow_pick_up, may_move
from gridoxide.native import Library, after, compiled


@compiled
def _follow_point(engine: Engine, follower: Follower) -> None:
    refactor(engine)
    watch_latches(engine, follower)
    is_step, began = engine.equations.length > 0, follower.began
    for number in range(follower.count):
        began[number] = column(engine, follower, number).clock.time
        move_column(engine, follower, number, 0.0 if is_step else began[number])
        follower.shift[number] *= not is_step
    if is_step and may_move(engine):
        if not engine.equations.is_damped:
            clear_time(follower)
        move_column(engine, follower, follower.count + TIME, 1.0)
        find_shifts(engine, follower)
        for number in range(follower.count):
            add_time(follower, number, follower.shift[number] * (1 - 0.5 * engine.clock.on_grid))
    for number in range(follower.count if len(engine.memories.batch) else 0):
        stretch = column(engine, follower, number).clock.time - began[number]
        memorise(engine, follower, number, next_point(engine), stretch)


@compiled
def _is_moving(follower: Follower) -> bool:
    moves = False
    for number in range(follower.count):
        moves |= follower.shift[number] != 0
    return moves


@compiled
def _take_sliver(engine: Engine, follower: Follower, share: float) -> None:
    if engine.clock.on_grid and _is_moving(follower):
        find_drift(engine, follower)
        for number in range(follower.count):
            add_time(follower, number, share * follower.shift[number])


@compiled
def _write_row(engine: Engine, follower: Follower, row: int) -> None:
    """Each derivative is for a fixed time, although the point's own may move."""
    width, rates = len(engine.outputs.kind), follower.readings
    if _is_moving(follower):
        find_drift(engine, follower)
        read_changes(engine, follower, follower.count + TIME, engine.outputs, (0, width), rates)
    for number in range(follower.count):
        target = after(follower.rows, (row * follower.count + number) * (width + 1))
        target[width] = follower.shift[number]
        read_changes(engine, follower, number, engine.outputs, (0, width), target)
        for output in range(width if follower.shift[number] else 0):
            target[output] -= follower.shift[number] * rates[output]


def follow(engine: Engine, moment: int, follower: Follower, index: int) -> int:
    if moment == following.SOLVED:
        _follow_point(engine, follower)
    elif moment == following.STEPPING or moment == following.STEPPED:
        _take_sliver(engine, follower, 0.5 if moment == following.STEPPED else -0.5)
    elif moment == following.ROW:
        if len(follower.rows):
            _write_row(engine, follower, index)
    elif moment == following.SETTLED:
        for number in range(follower.count):
            find_rates(engine, follower, number)
    elif moment == following.OVERTAKEN:
        # A latched state's rate is its distance from the bound.
        for number in range(follower.count):
            devices = column(engine, follower, number).devices
            devices.x[index] += devices.rates[index]
    elif moment == following.DAMPING:
        follow_damping(engine, follower)
    elif moment == following.WRITE:
        follow_write(engine, follower, index)
    elif moment == following.POINT:
        follow_point(engine, follower, index)
    elif moment == following.READ:
        follow_reading(engine, follower)
    elif moment == following.DRIVE:
        follow_driving(engine, follower)
    elif moment == following.PICKED_UP:
        follow_pick_up(engine, follower, index)
    elif moment == following.FIRING:
        follow_firing(engine, follower, index)
    else:
        follow_value(engine, follower, index)
    return DONE


def begin(engine: Engine, follower: Follower) -> int:
    """Once the columns hold the derivatives of a flat start."""
    conditions, signals = engine.conditions, len(engine.conditions.sign)
    for number in range(follower.count):
        change = column(engine, follower, number)
        memorise(engine, follower, number, engine.memories.newest, 0.0)
        find_rates(engine, follower, number)
        offset = change.conditions.offset
        read_changes(engine, follower, number, conditions.probes, (0, signals), offset)
        for signal in range(signals):
            offset[signal] *= conditions.relative[signal]
        for relay in range(len(engine.relays.due)):
            change.relays.due[relay] = change.relays.times[TIMES * relay + DELAY]
    return DONE


def raise_input(engine: Engine, follower: Follower, number: int, input_: int, slope: float) -> int:
    set_input(engine, follower, number, input_, 0.0, slope)
    return DONE


def settle(engine: Engine, follower: Follower) -> int:
    """Solve for all that the columns' states and data imply. The meters see no jump."""
    factor_instant(engine)
    for number in range(follower.count):
        change = column(engine, follower, number)
        solve_column(engine, follower, number, change.clock.time)
        find_rates(engine, follower, number)
        for bus in range(len(engine.network.live)):
            change.meters.angle[bus] = angle_change(engine, change, bus)
    return DONE


def read(engine: Engine, follower: Follower) -> int:
    _write_row(engine, follower, 0)
    return DONE


LIBRARY = Library(follow, begin, raise_input, settle, read)
