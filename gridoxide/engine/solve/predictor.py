"""Extrapolates the last few points, so that one Newton correction is usually enough."""

from gridoxide.engine.grid.meters import meter_buses
from gridoxide.engine.solve.sweeps import bus_rows, device_rows
from gridoxide.engine.state import Engine, Predictor
from gridoxide.native import compiled, lanes, narrow_lanes

SLOPES = 3
# Over less than this share of a step, a slope is mostly Newton's own error.
SHORTEST_SHARE = 0.05
# So many rows stay in the nearest cache from one pass over them to the next.
NEAR_ROWS = 64


@compiled
def _slots(past: Predictor) -> tuple[int, int, int]:
    return past.newest, (past.newest + 1) % SLOPES, (past.newest + 2) % SLOPES


@compiled
def _weights(past: Predictor, length: float) -> tuple[float, float, float]:
    """Newton's divided differences, gathered into one weight for each slope, newest first."""
    slots = _slots(past)
    last, earlier, earliest = past.lengths[slots[0]], past.lengths[slots[1]], past.lengths[slots[2]]
    first = length if past.known > 0 else 0.0
    second = first * (length + last) if past.known > 1 else 0.0
    third = second * (length + last + earlier) if past.known > 2 else 0.0
    third = third / (last + earlier + earliest) if third else 0.0
    near = (second + third) / (last + earlier) if second else 0.0
    far = third / (earlier + earliest) if third else 0.0
    return first + near, -(near + far), far


@compiled
def predict(engine: Engine, span: tuple[int, int]) -> None:
    past = engine.predictor
    slots, weights = _slots(past), _weights(past, engine.equations.length)
    x, start = lanes(engine.devices.x), lanes(engine.equations.start)
    slopes = narrow_lanes(past.slopes)
    rows = len(x)
    for row in range(span[0], span[1]):
        bend = weights[2] * slopes[slots[2] * rows + row]
        bend += weights[1] * slopes[slots[1] * rows + row]
        x[row] = start[row] + (weights[0] * slopes[slots[0] * rows + row] + bend)


@compiled
def _straighten(engine: Engine, length: float) -> None:
    """Shift the kept slopes by what the solved step has shown of a kink before it.

    A small change of input turns every slope a little. Left among the slopes, that kink would
    spoil the next two predictions as well.
    """
    past, over_length = engine.predictor, 1.0 / length
    slots, weights = _slots(past), _weights(past, length)
    x, start = lanes(engine.devices.x), lanes(engine.equations.start)
    slopes = narrow_lanes(past.slopes)
    rows = len(x)
    for row in range(rows):
        last, earlier = slots[0] * rows + row, slots[1] * rows + row
        expected = weights[0] * slopes[last] + weights[1] * slopes[earlier]
        expected += weights[2] * slopes[slots[2] * rows + row]
        kink = (x[row] - start[row] - expected) * over_length
        slopes[last] += kink
        slopes[earlier] += kink


@compiled
def make_room(engine: Engine, length: float) -> bool:
    """Prepare for the slope of a step, unless that is too short to learn from."""
    past = engine.predictor
    if length < SHORTEST_SHARE * engine.clock.step:
        return False
    # Kinks at every step are part of the curve.
    if past.has_kink and not past.had_kink and past.known == SLOPES:
        _straighten(engine, length)
    past.has_kink, past.had_kink = False, past.has_kink
    past.newest = (past.newest + SLOPES - 1) % SLOPES
    past.lengths[past.newest] = length
    past.known = min(past.known + 1, SLOPES)
    return True


@compiled
def keep_point(engine: Engine, half: int) -> None:
    """Make x the start. Meters that a trial has not moved on are moved now."""
    equations, (first, stop) = engine.equations, bus_rows(engine, half)
    for begin in range(first, stop, NEAR_ROWS):
        rows = begin, min(begin + NEAR_ROWS, stop)
        if not engine.held.is_in_use:
            length, turn = equations.length, equations.turn
            meter_buses(engine, engine.meters, equations.start, length, turn, rows)
        _keep_rows(engine, rows)
    first, stop = device_rows(engine, half)
    _keep_rows(engine, (first, stop))
    for row in range(first, stop):
        lanes(equations.start_rates)[row] = lanes(engine.devices.rates)[row]


@compiled
def _keep_rows(engine: Engine, rows: tuple[int, int]) -> None:
    """After a smooth step, also take the slope that `make_room` has prepared for."""
    past = engine.predictor
    x, start = lanes(engine.devices.x), lanes(engine.equations.start)
    slopes = narrow_lanes(past.slopes)
    first, over_length, learns = (
        past.newest * len(x),
        1.0 / past.lengths[past.newest],
        past.is_smooth,
    )
    for row in range(rows[0], rows[1]):
        if learns:
            slopes[first + row] = (x[row] - start[row]) * over_length
        start[row] = x[row]
