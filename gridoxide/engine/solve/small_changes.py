"""First guesses for inputs that move a little at every exchange.

Such a change makes the algebraic rows jump, and turns the slopes of the states.
"""

from gridoxide.engine.shelves import INPUTS
from gridoxide.engine.solve.lead import may_start_balanced
from gridoxide.engine.solve.predictor import SLOPES
from gridoxide.engine.solve.sweeps import largest_lane
from gridoxide.engine.state import ANALOGUE, Engine
from gridoxide.native import compiled, lanes, larger, narrow_lanes, spread

# A jump is guessed only if the last guess missed by less than this share of its jump.
MOST_MISS = 0.5


@compiled
def guess_jump(engine: Engine) -> None:
    """Inputs that follow a smooth curve make jumps that follow one too."""
    past = engine.predictor
    if past.trusts_jump and engine.commands.pending == ANALOGUE and _follows_steps(engine):
        x, next_jump = lanes(engine.devices.x), lanes(past.next_jump)
        for row in range(len(x)):
            x[row] += next_jump[row]


@compiled
def learn_change(engine: Engine, largest_jump: float) -> None:
    """At a solved instant, before it is accepted. `largest_jump` is that of any bus's voltage."""
    past = engine.predictor
    if may_start_balanced(engine):
        past.trusts_jump = False
    elif _follows_steps(engine):
        _keep_jump(engine, largest_jump)
    if past.known == SLOPES:
        _turn_slopes(engine)
    else:
        past.trusts_jump = False
    past.has_kink = True


@compiled
def _follows_steps(engine: Engine) -> bool:
    """Whether this is the instant's first change, and the last few steps were smooth."""
    return engine.predictor.known == SLOPES and not engine.predictor.has_kink


@compiled
def _keep_jump(engine: Engine, largest_jump: float) -> None:
    past, equations = engine.predictor, engine.equations
    x, start = lanes(engine.devices.x), lanes(equations.start)
    last_jump, next_jump = lanes(past.last_jump), lanes(past.next_jump)
    engine.changed[INPUTS] = 1
    miss = spread(0.0, x)
    for row in range(equations.first_device):
        miss = larger(abs(x[row] - start[row] - next_jump[row]), miss)
    for row in range(len(x)):
        jump = x[row] - start[row]
        next_jump[row], last_jump[row] = jump + (jump - last_jump[row]), jump
    past.trusts_jump = largest_lane(miss) < MOST_MISS * largest_jump


@compiled
def _turn_slopes(engine: Engine) -> None:
    equations, rates = engine.equations, lanes(engine.devices.rates)
    slopes = narrow_lanes(engine.predictor.slopes)
    # A fast lag does not keep its first slope for a whole step.
    half_step = spread(0.5 * engine.clock.step, rates)
    for row in range(equations.first_device, len(rates)):
        change = lanes(equations.is_state)[row] * (rates[row] - lanes(equations.start_rates)[row])
        turn = change / (lanes(equations.time_constant)[row] + half_step)
        for slot in range(SLOPES):
            slopes[slot * len(rates) + row] += turn
