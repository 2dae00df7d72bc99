"""The [estimator] table: what the state estimator assumes, and what it reports."""

from pydantic import Field

from gridoxide.study.table import Name, Noise, Table


class EstimatorTable(Table):
    heading = "[estimator]"

    outputs: list[Name] | None = Field(
        default=None, min_length=1, description='a list of outputs, such as ["gen_*.delta"]'
    )
    noise: Noise = Field(default={})
    drift: float = Field(
        default=0.0003, gt=0, le=1, description="a share of each load, above 0, such as 0.001"
    )
    period: float = Field(
        default=0.05, ge=1e-3, description="a time in seconds, at least 0.001, such as 0.05"
    )
    patience: float = Field(
        default=1.0, gt=0, le=10, description="a time in seconds, above 0 and up to 10, such as 1.0"
    )
