"""The tables that tie a study to the world outside: ports, boundaries, profiles and areas."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, field_validator

from gridoxide.study.files import InputFile
from gridoxide.study.table import Identifier, Name, Problem, Switch, Table, Written


class PortTable(Table):
    """Where a partner's feeder or plant connects."""

    heading = "[[port]]"

    name: Identifier = Field(
        description='a name of letters, digits and underscores, such as "feeder1"',
    )
    bus: int | None = Field(default=None, gt=0, description="a bus number, such as 7")
    unit: Name | None = Field(default=None, description='a unit in quotes, such as "gen_3_1"')
    scale: float = Field(default=1.0, description="a number, such as 10.0")
    from_load: Switch = True
    hold: Literal["current", "power", "admittance"] = "current"
    lagging: Switch = False
    p: float = Field(default=0.0, description="the partner's starting power in MW, such as 3.0")
    q: float = Field(default=0.0, description="the partner's starting power in Mvar, such as 1.0")

    @field_validator("scale")
    @classmethod
    def _refuse_zero(cls, scale: float) -> float:
        if scale == 0:
            raise ValueError("cannot be 0, since the port could then have no effect. Remove it.")
        return scale

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if "unit" not in written and "bus" not in written:
            yield Problem("bus", "missing. Write a bus number, such as 7; or a unit to stand for.")
        for key in ("bus", "p", "q") if "unit" in written else ():
            if written.get(key):
                yield Problem(key, "a port for a unit takes that from the unit. Remove it.")


class BoundaryTable(Table):
    """A port for a stiff partner: each side holds the other's Thévenin source and impedance."""

    heading = "[[boundary]]"

    name: Identifier = Field(
        description='a name of letters, digits and underscores, such as "east"'
    )
    bus: int | None = Field(default=None, gt=0, description="a bus number, such as 7")
    unit: Name | None = Field(default=None, description='a unit in quotes, such as "gen_3_1"')
    from_load: Switch = True
    p: float = Field(default=0.0, description="the partner's starting power in MW, such as 3.0")
    q: float = Field(default=0.0, description="the partner's starting power in Mvar, such as 1.0")
    r: float = Field(default=0.0, description="the partner's resistance in pu, such as 0.01")
    x: float = Field(description="the partner's reactance in pu, such as 0.1")

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        yield from PortTable.conflicts(written)
        if written.get("x") == 0 and not written.get("r"):
            yield Problem("x", "the partner has no impedance. Give it one, such as 0.1.")


class Profile(Table):
    """A CSV file of times, and of the values that inputs take at them."""

    heading = "[[profile]]"

    file: InputFile = Field(description='a CSV file\'s path in quotes, such as "load.csv"')
    interpolate: Switch = True


class AreaTable(Table):
    heading = "[[area]]"

    number: int = Field(description="an area's number in the network file, such as 1")
    bias: float = Field(ge=0, description="the frequency bias in MW per 0.1 Hz, 0 or more")
