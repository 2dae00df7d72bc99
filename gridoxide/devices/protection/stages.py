"""Load shedding in three stages."""

from collections.abc import Sequence

from gridoxide.devices.load.forms import OnLoad
from gridoxide.devices.protection.model import BELOW, SWITCHED_OFF, Protection
from gridoxide.devices.protection.wiring import WatchedLoad
from gridoxide.language import Parameter
from gridoxide.language.declarations import Level
from gridoxide.language.maths import Expr, both

_ROUND_OFF = 1e-9


def stage_fields(
    stage: int, unit: str, level: float, time: float, share: float
) -> tuple[Parameter, Parameter, Parameter]:
    """With those typical values."""
    return (
        Parameter(f"threshold of stage {stage}", unit=unit, typical=level),
        Parameter(f"pickup time of stage {stage}", unit="s", at_least=0, typical=time),
        Parameter(
            f"share of the starting load that stage {stage} sheds", "", at_least=0, typical=share
        ),
    )


class Shedding(Protection, OnLoad):
    wiring = WatchedLoad

    def shed(
        self,
        output: str,
        stages: Sequence[tuple[Expr, Expr, Expr]],
        breaker: Expr,
        unless: tuple[Level, ...] = (),
    ) -> None:
        self.repair(
            sum(share * (level > 0) for level, _, share in stages) <= 1 + _ROUND_OFF,
            "the shares add up to more than 1, and shedding stops at the whole load",
        )
        for number, (level, time, share) in enumerate(stages, start=1):
            self.require(share <= 1, f"stage {number} sheds more than 1. Write 0.1 for a tenth")
            self.act(
                f"stage{number}",
                {"type": "shed", "share": share},
                Level(f"{{monitored}}.{output}", BELOW, level),
                (time, breaker),
                is_used=both(level > 0, share > 0),
                unless=(SWITCHED_OFF, *unless),
                once=True,
            )
