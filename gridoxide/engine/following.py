"""The moments at which the engine calls a follower, which `tangent/` is."""

from gridoxide.engine.state import Engine
from gridoxide.native import call_with, compiled

STEPPING = 0  # a fixed step is about to be tried
DAMPING = 1  # a damped step has its factors, and x is still its start
SOLVED = 2  # a step or an instant is about to be accepted
STEPPED = 3  # a step has been accepted
SETTLED = 4  # an instant has
ROW = 5  # index: its place in the journal
WRITE = 6  # index: the write that has set an input
POINT = 7  # index: the point of a profile that has been applied
READ = 8  # the controllers that are due have their readings, but have not yet seen them
DRIVE = 9  # they have set their inputs
PICKED_UP = 10  # index: the relay whose delay has begun
FIRING = 11  # index: the relay whose delay has run out
VALUE = 12  # index: the relay whose action has taken a model's value
OVERTAKEN = 13  # index: the position of a state that is about to be moved onto its bound


@compiled
def is_followed(engine: Engine) -> bool:
    return bool(engine.follower[0] != 0)


@compiled
def tell(engine: Engine, moment: int, index: int) -> None:
    if is_followed(engine):
        call_with(engine.follower[0], engine, moment, engine.follower[1], index)
