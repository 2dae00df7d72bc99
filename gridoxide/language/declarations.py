"""What a model can declare besides its equations, and the keys under which a trace holds it.

A key is a scope and a name, as in `0/sexs.efd`: the element of the device, the model, and the
variable. A part after `#` marks a helper of that variable. Only this package builds or parses keys.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from casadi import SX

from gridoxide.language.maths import Expr


def scope_of(element: int, model: type | None = None) -> str:
    """What the keys of a model, or of the element's wiring, start with."""
    return f"{element}/{model.__name__.lower()}." if model else f"{element}/"


def element_of(key: str) -> int:
    return int(key.partition("/")[0])


def attribute_of(key: str) -> str:
    """The name that a user knows, after the element's."""
    return key.partition("/")[2].partition("#")[0]


def is_free_state(key: str) -> bool:
    return key.endswith("#state")


class State(NamedTuple):
    """`time · d(symbol)/dt = rate`. With a zero time, that is an algebraic equation."""

    symbol: Expr
    rate: Expr
    time: Expr
    angle: bool


class Limit(NamedTuple):
    """Bounds on `value`. Each includes a parameter by which the start may widen it."""

    name: str
    value: Expr
    low: Expr
    high: Expr
    pull: Expr | None = None  # of a non-windup limit: the state's rate, were it free

    @property
    def side(self) -> str:
        """A setting: -1 or 1 while the state is latched."""
        return f"{self.name}#side"

    @property
    def widths(self) -> tuple[str, str]:
        return widths_of(self.name)


def excess_key(name: str) -> str:
    """Of the variable that a trigger watches."""
    return f"{name}#excess"


def widths_of(limit: str) -> tuple[str, str]:
    return f"{limit}#below", f"{limit}#above"


class Check(NamedTuple):
    """A condition on the parameters of the model at `scope`, which the instances should meet."""

    scope: str
    condition: Expr
    message: str
    otherwise: Literal["error", "repair", "warning"]


@dataclass
class Terminal:
    scope: str  # of the model that asked for it
    bus: Expr  # a parameter
    by_number: bool  # as a record names a bus; otherwise by its row in the table
    voltage: tuple[Expr, Expr]
    current: tuple[Expr, Expr] = (0.0, 0.0)  # into the bus, on the system base
    # In the first instant of a fault: a voltage behind an impedance, what it draws, or a current.
    acts_as: Literal["source", "load", "current", "nothing"] = "nothing"


class Latch(NamedTuple):
    """The setting `name`, which takes the value of `following` at each accepted point."""

    name: str

    @property
    def following(self) -> str:
        return f"{self.name}#next"


class Delay(NamedTuple):
    """The setting `past`, plus the setting `share` times the variable `source`."""

    name: str
    length: Expr

    @property
    def source(self) -> str:
        return f"{self.name}#next"

    @property
    def past(self) -> str:
        return f"{self.name}#past"

    @property
    def share(self) -> str:
        return f"{self.name}#share"


class Input(NamedTuple):
    """A setting that hosts, events and controllers may write, in `unit`, times `scale`."""

    name: str
    unit: str  # empty for a switch
    scale: Expr

    @property
    def setting(self) -> str:
        return f"{self.name}#set"


class Level(NamedTuple):
    """One of the grid's outputs, beyond a threshold."""

    output: str  # may hold names to fill in, as an action's target does
    sign: float  # 1 for above, and -1 for below
    threshold: Expr  # of parameters alone


class Trigger(NamedTuple):
    """An action that follows once the variable `excess` has been above zero for a time.

    With no such variable, the first of `levels` takes its place. The others block it.
    """

    name: str
    scope: str
    action: Mapping[str, Any]  # the keys of an event; with none, it only reports
    times: tuple[Expr, Expr, Expr]  # delay, breaker time, and the time between firings
    excess: str | None
    levels: tuple[Level, ...] = ()
    is_used: Expr = 1.0  # of parameters alone
    once: bool = False
    is_quiet: bool = False  # an action that changes nothing draws no warning
    warning: str = ""  # if given, it is no relay, and firing only draws this

    @property
    def settings(self) -> dict[str, Expr]:
        """The numbers of its action that are made of parameters."""
        is_traced = (key for key in self.action if isinstance(self.action[key], SX))
        return {key: self.action[key] for key in is_traced if key != "value" or not self.value}

    @property
    def value(self) -> str | None:
        """The variable whose value a `set` action gives its input."""
        return f"{self.name}#value" if self.action.get("type") == "set" else None


class Source(NamedTuple):
    """An element that can energise an island."""

    scope: str
    inertia: Expr  # MW·s
    speed: str  # a wire
    is_infinite: bool


@dataclass(frozen=True)
class Copied:
    """A setting that the engine fills from elsewhere. It starts at the parameter `start`."""

    name: str

    @property
    def setting(self) -> str:
        return f"{self.name}#copy"

    @property
    def start(self) -> str:
        return f"{self.name}#start"


@dataclass(frozen=True)
class Mirror(Copied):
    """One of a branch's numbers, as `engine/grid/branches.py` counts them."""

    branch: Expr
    item: Expr


class Drive(NamedTuple):
    """The variable `value`, which sets inputs. They start at the parameter `start`."""

    name: str

    @property
    def value(self) -> str:
        return f"{self.name}#drive"

    @property
    def start(self) -> str:
        return f"{self.name}#driven"
