"""The tables under [helics]. Only the federate uses them."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from gridoxide.study.table import (
    SHORTEST_STEP,
    JoinDottedKeys,
    Name,
    Noise,
    Problem,
    Switch,
    Table,
    Written,
)


def _not_zero(scale: float) -> float:
    if scale == 0:
        raise ValueError("cannot be 0, since the value would then be lost. Remove it.")
    return scale


Scale = Annotated[
    float, AfterValidator(_not_zero), Field(description="a number other than 0, such as -1.0")
]
Period = Annotated[
    float | None,
    Field(ge=SHORTEST_STEP, description="a time in seconds, at least 1e-6, such as 0.02"),
]
Key = Annotated[Name | None, Field(description='a HELICS name in quotes, such as "market/load"')]
Publications = Name | Annotated[list[Name], Field(min_length=1)]
Subscriptions = Annotated[dict[Name, Publications], BeforeValidator(JoinDottedKeys("subscribed"))]
Keys = Annotated[
    Publications | None,
    Field(description='a publication in quotes, such as "market/load", or a list of them'),
]
Unit = Annotated[Name | None, Field(description='a unit in quotes, such as "kW"')]
Endpoints = Annotated[list[Name], Field(description='a list of endpoints, such as ["control/in"]')]


class OutputTable(Table):
    heading = "[[helics.output]]"

    signal: Name = Field(description='an output in quotes, such as "bus_7.vm" or "bus_*.vm"')
    key: Key = None
    unit: Unit = None
    scale: Scale = 1.0
    period: Period = None


class InputTable(Table):
    heading = "[[helics.input]]"

    signal: Name = Field(description='an input in quotes, such as "bus_7.dp" or "gen_*.pref"')
    key: Keys = None
    optional: Switch = False
    name: Key = None
    unit: Unit = None
    scale: Scale = 1.0
    ramp: Switch = False


class PortLinkTable(Table):
    heading = "[[helics.port]]"

    name: Name = Field(description='the name of a [[port]], such as "feeder1"')
    load: Keys = None
    optional: Switch = False
    load_unit: Literal["VA", "kVA", "MVA", "W", "kW", "MW"] | None = None
    voltage: Key = None
    voltage_unit: Literal["V", "kV", "pu"] = "V"
    base_kv: float | None = Field(
        default=None, gt=0, description="a line-to-line voltage in kV, such as 12.47"
    )
    line_to_neutral: Switch = True
    period: Period = None
    ramp: Switch = False
    lagging: Switch = False


class IterationTable(Table):
    heading = "[helics.iteration]"

    when: Literal["never", "start", "always"] = "never"
    tolerance: float = Field(default=1e-6, gt=0, description="a number above 0, such as 1e-6")
    relaxation: float = Field(
        default=1.0, gt=0, le=1, description="a number above 0 and up to 1, such as 0.5"
    )
    max_rounds: int = Field(default=30, ge=1, le=200, description="a whole number from 1 to 200")
    partners_iterate: Switch = True
    unconverged: Literal["stop", "warn"] = "stop"


class EndpointTable(Table):
    heading = "[[helics.endpoint]]"

    key: Key = None
    partners: Endpoints = Field(default=[])
    input: Name | None = Field(default=None, description='an input, such as "gen_1_1.dvref"')
    unit: Unit = None
    scale: Scale = 1.0

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if "input" not in written and ("unit" in written or written.get("scale", 1) != 1):
            yield Problem("input", "missing. A unit and a scale apply only to bare values.")


class TelemetryTable(Table):
    heading = "[[helics.telemetry]]"

    name: Name = Field(description='a name in quotes, such as "pmu"')
    key: Key = None
    to: Endpoints = Field(default=[])
    outputs: list[Name] = Field(default=[], description='a list of outputs, such as ["area_*.ace"]')
    pmu: list[Name] = Field(default=[], description='a list of buses and branches, as ["bus_7"]')
    period: Period = None
    noise: Noise = Field(default={})
    seed: int = Field(default=0, ge=0, description="a whole number, 0 or more")

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if not written.get("outputs") and not written.get("pmu"):
            yield Problem("outputs", "missing. List what to send, as 'outputs' or as 'pmu'.")


class NoticesTable(Table):
    heading = "[helics.notices]"

    key: Key = None
    to: Endpoints = Field(default=[])


def _each(name: str) -> Any:
    description = f"each under its own [[helics.{name}]], in double brackets"
    return Field(default=[], alias=name, description=description)


class HelicsTable(Table):
    heading = "[helics]"

    subscribe: Subscriptions = Field(
        default={}, description='lines such as "bus_7.dp" = "market/load" under [helics.subscribe]'
    )
    publish_outputs: Switch = True
    restrictive: Switch | None = Field(default=None, description="true or false, without quotes")
    partner_leaves: Literal["warn", "stop"] = "warn"
    settle: float = Field(default=0.0, ge=0, description="a time in seconds, 0 or more")
    outputs: list[OutputTable] = _each("output")
    inputs: list[InputTable] = _each("input")
    ports: list[PortLinkTable] = _each("port")
    endpoints: list[EndpointTable] = _each("endpoint")
    telemetry: list[TelemetryTable] = _each("telemetry")
    iteration: IterationTable = Field(
        default=IterationTable(), description="one [helics.iteration] table"
    )
    notices: NoticesTable | None = Field(default=None, description="one [helics.notices] table")
