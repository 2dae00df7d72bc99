"""The [part] table, which `gridoxide split` writes."""

from pydantic import Field

from gridoxide.study.files import InputFile
from gridoxide.study.table import SHORTEST_STEP, Identifier, Name, Switch, Table


class PartTable(Table):
    """Makes the study one part of a split grid."""

    heading = "[part]"

    name: Identifier = Field(description='the name of a part in the split file, such as "area_1"')
    split: InputFile = Field(description='the split file\'s path in quotes, such as "split.json"')
    exchange: float = Field(
        ge=SHORTEST_STEP, description="a time in seconds, at least 1e-6, such as 0.005"
    )
    iterate: Switch = False
    tolerance: float = Field(default=1e-7, gt=0, description="a voltage in pu above 0, as 1e-7")
    max_rounds: int = Field(default=50, ge=2, le=1000, description="a whole number from 2 to 1000")
    prefix: Name = Field(default="grid", description='a HELICS name in quotes, such as "grid"')
    common: list[Name] = Field(default=[], description='a list of elements, such as ["system"]')
