"""The tables that give a study models of its own choosing: [[model]] and [[controller]]."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from gridoxide.study.files import locate
from gridoxide.study.table import SHORTEST_STEP, Identifier, Name, Problem, Switch, Table, Written

ModelName = Annotated[Name, AfterValidator(str.upper)]
Fields = Annotated[
    dict[Name, float | str],
    Field(description="the model's fields, such as { k = 200.0, te = 0.05 }"),
]
WeightsFile = Annotated[
    Path | None,
    BeforeValidator(locate),
    Field(description='a weights file\'s path in quotes, such as "feeder.npz"'),
]


class ModelChange(Table):
    """Puts a model on elements, in place of any with the same role; or takes it off."""

    heading = "[[model]]"

    unit: Name | None = Field(
        default=None, description='a unit in quotes, such as "gen_1_1" or "gen_*"'
    )
    element: Name | None = Field(
        default=None, description='an element in quotes, such as "load_7_1" or "load_*"'
    )
    name: ModelName = Field(description='a model in quotes, such as "SEXS"')
    fields: Fields = Field(default={})
    weights: WeightsFile = None
    remove: Switch = False
    above: float | None = Field(default=None, description="a load's size in MW, such as 5.0")

    @property
    def pattern(self) -> str:
        return self.unit or self.element or ""

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if "unit" not in written and "element" not in written:
            text = 'missing. Write a unit in quotes, such as "gen_1_1"; or any other as element.'
            yield Problem("unit", text)
        if "unit" in written and "element" in written:
            yield Problem("element", "'unit' is given too. Keep one of the two keys.")
        for key in ("fields", "weights"):
            if written.get("remove") is True and written.get(key):
                yield Problem(key, "a model that is removed takes none. Keep one of the two keys.")


class ControllerTable(Table):
    """A free-standing controller. Its own names for signals are mapped to the grid's."""

    heading = "[[controller]]"

    name: Identifier = Field(description='a name of letters, digits and underscores, such as "agc"')
    model: ModelName = Field(description='a Controller from model_files, in quotes, such as "AGC"')
    fields: Fields = Field(default={})
    weights: WeightsFile = None
    period: float | None = Field(
        default=None, ge=SHORTEST_STEP, description="a time in seconds, at least 1e-6, such as 2.0"
    )
    inputs: dict[Name, Name] = Field(
        default={}, description='the outputs that it reads, such as { ace = "area_1.ace" }'
    )
    outputs: dict[Name, Name | Annotated[list[Name], Field(min_length=1)]] = Field(
        default={}, description='the inputs that it drives, such as { order = "gen_1_1.dpref" }'
    )
