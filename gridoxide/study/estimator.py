"""The [estimator] table: what the state estimator assumes, and what it reports."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from gridoxide.study.table import Name, Table, with_dotted_keys


class EstimatorTable(Table):
    heading = "[estimator]"

    outputs: list[Name] | None = Field(
        default=None, min_length=1, description='a list of outputs, such as ["gen_*.delta"]'
    )
    noise: dict[Name, Annotated[float, Field(ge=0)]] = Field(
        default={}, description='standard deviations, such as { "bus_*.vm" = 0.001 }'
    )
    drift: float = Field(
        default=0.0003, gt=0, le=1, description="a share of each load, above 0, such as 0.001"
    )
    period: float = Field(
        default=0.05, ge=1e-3, description="a time in seconds, at least 0.001, such as 0.05"
    )
    patience: float = Field(
        default=1.0, gt=0, le=10, description="a time in seconds, above 0 and up to 10, such as 1.0"
    )

    @field_validator("noise", mode="before")
    @classmethod
    def _join_dotted_keys(cls, written: Any) -> Any:
        return with_dotted_keys(written, "given")
