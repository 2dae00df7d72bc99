"""[[block]]: someone's FMU, inside the study."""

from typing import Annotated

from pydantic import Field

from gridoxide.study.files import InputFile
from gridoxide.study.table import SHORTEST_STEP, Identifier, Name, Table

_OR_FACTOR = (
    'or a table such as { signal = "bus_7.vm", factor = 230e3 } in place of a signal. '
    "A variable's name with a dot or a bracket goes in quotes"
)


class ScaledSignal(Table):
    """A signal with a conversion of the user's own: received = factor · sent + offset."""

    heading = "[[block]]"

    signal: Name = Field(description='a signal in quotes, such as "bus_7.vm"')
    factor: float = Field(description="a number, such as 1e3")
    offset: float = Field(default=0.0, description="a number, such as -1.0")


Connection = Name | ScaledSignal


class BlockTable(Table):
    """The FMU's own names for its variables are mapped to the grid's signals."""

    heading = "[[block]]"

    name: Identifier = Field(description='a name of letters, digits and underscores, such as "avr"')
    fmu: InputFile = Field(description='an FMU\'s path in quotes, such as "Exciter.fmu"')
    period: float | None = Field(
        default=None,
        ge=SHORTEST_STEP,
        description="a time in seconds, at least 1e-6, such as 0.01",
    )
    inputs: dict[Name, Connection] = Field(
        default={},
        description=f'the outputs that it reads, such as {{ v = "bus_7.vm" }}; {_OR_FACTOR}',
    )
    outputs: dict[Name, Connection | Annotated[list[Connection], Field(min_length=1)]] = Field(
        default={},
        description=f'the inputs that it drives, such as {{ p = "bus_7.dp" }}; {_OR_FACTOR}',
    )
    parameters: dict[Name, bool | int | float | str | ScaledSignal] = Field(
        default={},
        description='values or starting signals, such as { gain = 50.0, v0 = "bus_7.vm" }; '
        + _OR_FACTOR,
    )

    @property
    def driven(self) -> list[str]:
        """The elements whose inputs it drives, as they are written."""
        lists = (each if isinstance(each, list) else [each] for each in self.outputs.values())
        names = (each if isinstance(each, str) else each.signal for own in lists for each in own)
        return [name.partition(".")[0] for name in names]

    @property
    def place(self) -> str:
        """What a message calls it."""
        return f"[[block]] '{self.name}'"
