"""Work in two independent halves, of which a second thread may take one.

The halves are the same whoever does them, so results do not depend on that thread.
"""

from gridoxide.assembly import SOLVE_STAGES, factor_half, join_halves, solve, solve_half
from gridoxide.engine.grid.meters import copy_meters, meter_buses, meter_rows
from gridoxide.engine.grid.network import network_currents
from gridoxide.engine.solve.predictor import learn_and_keep, predict
from gridoxide.engine.solve.sweeps import (
    BUSES,
    DEVICES,
    correct_finally,
    device_residuals,
    keep_point,
    weigh_step,
)
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, exchange, watch

# Each stage of a solve is a task, from the last of these on.
PREDICT, EVALUATE, CORRECT, METER, KEEP, LEARN_AND_KEEP, FACTOR, SOLVE = range(1, 9)
WANTED, OFFERED, FINISHED = range(3)  # the cells of `Engine.team`


@compiled
def _do_half(engine: Engine, task: int, half: int) -> None:
    if task == PREDICT:
        predict(engine, half)
        if half == DEVICES:
            weigh_step(engine)
    elif task == EVALUATE and half == BUSES:
        network_currents(engine)
    elif task == EVALUATE:
        device_residuals(engine)
    elif task == CORRECT:
        correct_finally(engine, half)
    elif task == METER:
        equations, rows = engine.equations, meter_rows(engine)
        share = half * rows // 2, (half + 1) * rows // 2
        meter_buses(
            engine, engine.accepted, equations.start, equations.length, equations.turn, share
        )
    elif task == FACTOR:
        factor_half(engine.factors, half)
    elif task >= SOLVE:
        solve_half(engine.factors, engine.newton.vector, task - SOLVE, half)
    else:
        if task == LEARN_AND_KEEP:
            learn_and_keep(engine, half)
        else:
            keep_point(engine, half)
        if half == BUSES:
            copy_meters(engine.meters, engine.accepted)


@compiled
def do_both(engine: Engine, task: int) -> None:
    team = engine.team
    shared = team[WANTED] != 0
    if shared:
        exchange(team, FINISHED, 0)
        exchange(team, OFFERED, task)
    _do_half(engine, task, BUSES)
    # An offer that has not been taken is taken back, so a busy core delays nothing.
    if not shared or exchange(team, OFFERED, 0):
        _do_half(engine, task, DEVICES)
    else:
        while not watch(team, FINISHED):
            pass


@compiled
def solve_vector(engine: Engine) -> bool:
    """Replace Newton's vector with the solution for it. False if the rows are singular."""
    if engine.factors.unsafe:
        return solve(engine.system, engine.factors, engine.newton.vector)
    for stage in range(SOLVE_STAGES):
        do_both(engine, SOLVE + stage)
        join_halves(engine.system, engine.factors, engine.newton.vector, stage)
    return True


@compiled
def take_offers(engine: Engine) -> None:
    """It spins, since waking a thread takes about as long as a half."""
    team = engine.team
    while watch(team, WANTED):
        task = exchange(team, OFFERED, 0) if watch(team, OFFERED) else 0
        if task:
            _do_half(engine, task, DEVICES)
            exchange(team, FINISHED, 1)
