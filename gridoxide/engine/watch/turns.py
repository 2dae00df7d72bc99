"""Follows the swing of all machines together, which is too slow for the ring-down's samples."""

from gridoxide.engine.watch.tables import Turns
from gridoxide.native import compiled

KEPT_TURNS = 4
# The speed has turned once it is back by this much (pu), and by this share of its last travel.
LEAST_RETURN, RETURN_SHARE = 2e-4, 0.2


@compiled
def follow_turns(turns: Turns, slip: float, time: float) -> None:
    last = turns.slip[KEPT_TURNS - 1]
    travel, back = turns.furthest - last, turns.furthest - slip
    if travel * back > 0 and abs(back) > max(LEAST_RETURN, RETURN_SHARE * abs(travel)):
        for place in range(KEPT_TURNS - 1):
            turns.slip[place], turns.time[place] = turns.slip[place + 1], turns.time[place + 1]
            turns.last_step[place] = turns.last_step[place + 1]
        turns.slip[KEPT_TURNS - 1], turns.time[KEPT_TURNS - 1] = turns.furthest, turns.furthest_at
        turns.last_step[KEPT_TURNS - 1] = turns.stepped_at
        turns.count += 1
    elif abs(slip - last) <= abs(travel):
        return
    turns.furthest, turns.furthest_at = slip, time
