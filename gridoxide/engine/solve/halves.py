"""Work in two independent halves, of which a second thread may take one.

The halves are the same whoever does them, so results do not depend on that thread.
"""

from gridoxide.assembly import SOLVE_STAGES, factor_half, join_halves, solve, solve_half
from gridoxide.engine.grid.meters import meter_buses
from gridoxide.engine.grid.network import clear_currents, driving_currents, network_currents
from gridoxide.engine.solve.lead import begin_lead, end_lead
from gridoxide.engine.solve.predictor import keep_point, predict
from gridoxide.engine.solve.sweeps import (
    bus_rows,
    correct_buses,
    correct_devices,
    device_residuals,
    device_rows,
    weigh_step,
)
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, exchange, watch

PREDICT_DEVICES, PREDICT, PREDICT_AGAIN, EVALUATE, EVALUATE_DRIVING, CORRECT = range(1, 7)
# Each stage of a solve is a task, from the last of these on.
BEGIN_LEAD, END_LEAD, METER, KEEP, FACTOR, SOLVE = range(7, 13)
WANTED, OFFERED, FINISHED = range(3)  # the cells of `Engine.team`


@compiled
def _do_half(engine: Engine, task: int, half: int) -> None:
    if task >= SOLVE:
        solve_half(engine.factors, engine.newton.vector, task - SOLVE, half)
    elif task <= PREDICT_AGAIN:
        _predict(engine, task, half)
    elif task == EVALUATE and half == 0:
        network_currents(engine)
    elif task == EVALUATE:
        for each in range(2):
            device_residuals(engine, each)
    elif task == EVALUATE_DRIVING:
        device_residuals(engine, half)
        clear_currents(engine, half)
        driving_currents(engine, engine.devices.x, half)
    elif task == CORRECT:
        correct_devices(engine, half, True)
        correct_buses(engine, half)
    elif task == BEGIN_LEAD:
        begin_lead(engine, half)
    elif task == END_LEAD:
        end_lead(engine, half)
    elif task == METER:
        equations, rows = engine.equations, bus_rows(engine, half)
        meter_buses(engine, engine.held, equations.start, equations.length, equations.turn, rows)
    elif task == KEEP:
        keep_point(engine, half)
    else:
        factor_half(engine.factors, half)


@compiled
def _predict(engine: Engine, task: int, half: int) -> None:
    if task != PREDICT_DEVICES:
        predict(engine, bus_rows(engine, half))
    predict(engine, device_rows(engine, half))
    if task != PREDICT_AGAIN:
        weigh_step(engine, device_rows(engine, half))


@compiled
def do_both(engine: Engine, task: int) -> None:
    team = engine.team
    shared = team[WANTED] != 0
    if shared:
        exchange(team, FINISHED, 0)
        exchange(team, OFFERED, task)
    _do_half(engine, task, 0)
    # An offer that has not been taken is taken back, so a busy core delays nothing.
    if not shared or exchange(team, OFFERED, 0):
        _do_half(engine, task, 1)
    else:
        while not watch(team, FINISHED):
            pass


@compiled
def solve_vector(engine: Engine, is_sparse: bool) -> bool:
    """Replace Newton's vector with the solution for it. False if the rows are singular.

    If `is_sparse`, the vector is zero at every bus that has neither a device nor a tie.
    """
    if engine.factors.unsafe:
        return solve(engine.system, engine.factors, engine.newton.vector)
    solve_stages(engine, 0, SOLVE_STAGES, is_sparse)
    return True


@compiled
def solve_stages(engine: Engine, first: int, stop: int, is_sparse: bool) -> None:
    engine.factors.is_sparse = is_sparse
    for stage in range(first, stop):
        do_both(engine, SOLVE + stage)
        join_halves(engine.system, engine.factors, engine.newton.vector, stage)
    engine.factors.is_sparse = False


@compiled
def take_offers(engine: Engine) -> None:
    """It spins, since waking a thread takes about as long as a half."""
    team = engine.team
    while watch(team, WANTED):
        task = exchange(team, OFFERED, 0) if watch(team, OFFERED) else 0
        if task:
            _do_half(engine, task, 1)
            exchange(team, FINISHED, 1)
