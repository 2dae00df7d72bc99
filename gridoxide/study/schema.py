"""A whole study, and its smaller tables."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PrivateAttr

from gridoxide.errors import InputError
from gridoxide.study.actions import Event
from gridoxide.study.blocks import BlockTable
from gridoxide.study.controls import ControlsTable
from gridoxide.study.coupling import AreaTable, BoundaryTable, PortTable, Profile
from gridoxide.study.criteria import Criterion
from gridoxide.study.estimator import EstimatorTable
from gridoxide.study.fit import FitTable, PlaybackTable
from gridoxide.study.grid import GridTable
from gridoxide.study.helics import HelicsTable
from gridoxide.study.linear import LinearTable
from gridoxide.study.models import ControllerTable, ModelChange
from gridoxide.study.origin import Origin
from gridoxide.study.part import PartTable
from gridoxide.study.relays import Relay
from gridoxide.study.screen import Contingency, ScreenTable
from gridoxide.study.table import (
    SHORTEST_STEP,
    Dotted,
    Name,
    Problem,
    Switch,
    Table,
    Written,
)
from gridoxide.times import LATEST_TIME

VERSION = 1
"""The newest version of the study file that this release reads, and the one that it writes."""

MOST_STEPS = 2e9


class SolverTable(Table):
    """How far to integrate, and how."""

    heading = "[solver]"

    end: float = Field(
        default=10.0,
        gt=0,
        le=LATEST_TIME,
        description="a time in seconds above 0 and up to 8e6, such as 10.0",
    )
    step: float = Field(
        default=0.005,
        ge=SHORTEST_STEP,
        description="a time in seconds, at least 1e-6, such as 0.005",
    )
    method: Literal["trapezoidal", "backward_euler", "rodas5p"] = "trapezoidal"
    damping: Literal["second_order", "backward_euler"] = "second_order"
    damping_steps: int = Field(
        default=2, ge=0, le=1000, description="a whole number from 0 to 1000"
    )
    tolerance: float = Field(default=1e-6, gt=0, description="a number above 0, such as 1e-6")
    threads: int = Field(default=1, ge=1, le=2, description="1 or 2")
    accuracy: float = Field(default=1e-5, gt=0, description="a number above 0, such as 1e-5")
    max_step: float = Field(
        default=30.0, ge=SHORTEST_STEP, description="a time in seconds, at least 1e-6, such as 30.0"
    )
    output_interval: float | None = Field(
        default=None, ge=SHORTEST_STEP, description="a time in seconds, at least 1e-6, such as 1.0"
    )

    @property
    def rows(self) -> float:
        """About how many a run records; an adaptive one may need as few as this."""
        step = self.max_step if self.method == "rodas5p" else self.step
        return self.end / (self.output_interval or step)

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        end, step = (written.get(key, cls.model_fields[key].default) for key in ("end", "step"))
        numbers = isinstance(end, int | float) and isinstance(step, int | float)
        if numbers and end <= LATEST_TIME and step >= SHORTEST_STEP and end > MOST_STEPS * step:
            yield Problem("step", f"gives over {MOST_STEPS:g} steps. Lengthen it, or end sooner.")


class InterfaceTable(Table):
    """The signals that a host sees. `outputs` and `exchange` are None when not given."""

    heading = "[interface]"

    outputs: list[Name] | None = Field(
        default=None, description='a list of signals, such as ["bus_*.vm"]'
    )
    inputs: list[Name] = Field(default=[], description='a list of signals, such as ["bus_7.dp"]')
    exchange: float | None = Field(
        default=None, ge=SHORTEST_STEP, description="a time in seconds, at least 1e-6, such as 0.02"
    )


class FmuTable(Table):
    """What only an exported FMU uses."""

    heading = "[fmu]"

    parameters: list[Name] = Field(
        default=[], description='a list of model parameters, such as ["gen_*.genrou.h"]'
    )
    ramp: list[Name] | bool = Field(
        default=False, description='true, or a list of inputs, such as ["bus_*.dp"]'
    )
    feed_through: Switch = False


class Study(Table):
    """A study file, checked in all that does not need the grid itself."""

    heading = "the top of the file, before any table"

    version: int = Field(default=VERSION, ge=1, le=VERSION, description=f"version = {VERSION}")
    grid: GridTable = Field(description="one [grid] table, with the keys network and dynamics")
    solver: SolverTable = Field(default=SolverTable(), description="one [solver] table")
    linear: LinearTable = Field(default=LinearTable(), description="one [linear] table")
    controls: ControlsTable = Field(default=ControlsTable(), description="one [controls] table")
    events: list[Event] = Field(
        default=[],
        alias="event",
        description="each event under its own [[event]], in double brackets",
    )
    relays: list[Relay] = Field(
        default=[],
        alias="relay",
        description="each relay under its own [[relay]], in double brackets",
    )
    ports: list[PortTable] = Field(
        default=[], alias="port", description="each port under its own [[port]], in double brackets"
    )
    boundaries: list[BoundaryTable] = Field(
        default=[],
        alias="boundary",
        description="each under its own [[boundary]], in double brackets",
    )
    part: PartTable | None = Field(default=None, description="one [part] table")
    playback: PlaybackTable | None = Field(default=None, description="one [playback] table")
    fit: FitTable | None = Field(default=None, description="one [fit] table")
    profiles: list[Profile] = Field(
        default=[],
        alias="profile",
        description="each under its own [[profile]], in double brackets",
    )
    areas: list[AreaTable] = Field(
        default=[], alias="area", description="each area under its own [[area]], in double brackets"
    )
    models: list[ModelChange] = Field(
        default=[],
        alias="model",
        description="each model under its own [[model]], in double brackets",
    )
    controllers: list[ControllerTable] = Field(
        default=[],
        alias="controller",
        description="each under its own [[controller]], in double brackets",
    )
    blocks: list[BlockTable] = Field(
        default=[], alias="block", description="each under its own [[block]], in double brackets"
    )
    parameters: Dotted[float] = Field(
        default={}, description='lines such as "gen_1_1.sexs.k" = 100.0 under [parameters]'
    )
    interface: InterfaceTable = Field(default=InterfaceTable(), description="one [interface] table")
    helics: HelicsTable = Field(
        default=HelicsTable(), description="tables such as [helics.subscribe]"
    )
    estimator: EstimatorTable = Field(default=EstimatorTable(), description="one [estimator] table")
    fmu: FmuTable = Field(default=FmuTable(), description="one [fmu] table")
    screen: ScreenTable = Field(default=ScreenTable(), description="one [screen] table")
    contingencies: list[Contingency] = Field(
        default=[],
        alias="contingency",
        description="each under its own [[contingency]], in double brackets",
    )
    criteria: list[Criterion] = Field(
        default=[],
        alias="criterion",
        description="each under its own [[criterion]], in double brackets",
    )

    _origin: Origin = PrivateAttr(default=Origin())
    _varied_fields: tuple[str, ...] = PrivateAttr(default=())

    def model_post_init(self, context: Any, /) -> None:
        if context:
            self._origin = context

    @property
    def origin(self) -> Origin:
        """What a message calls the study."""
        return self._origin

    @property
    def varied_fields(self) -> tuple[str, ...]:
        """Patterns for MODEL.FIELD. The equations keep these, even at a value such as zero."""
        return self._varied_fields

    def varying(self, fields: Iterable[str]) -> "Study":
        copy = self.model_copy()
        copy._varied_fields = tuple(fields)
        return copy

    @property
    def path(self) -> Path | None:
        """The study file as the user named it. A study from a dictionary has none."""
        return self._origin.path

    @property
    def files(self) -> list[Path]:
        """Every file that a run of the study reads."""
        profiles = (table.file for table in (*self.profiles, self.playback) if table)
        split = [self.part.split] if self.part else []
        fmus = (block.fmu for block in self.blocks)
        return [*self.grid.files, *profiles, *fmus, *dict.fromkeys(self.weights.values()), *split]

    @property
    def weights(self) -> dict[tuple[str, int], Path]:
        """Each weights file, by the key of its table and that table's place among its like."""
        models = {("model", k): each.weights for k, each in enumerate(self.models)}
        others = {("controller", k): each.weights for k, each in enumerate(self.controllers)}
        return {place: file for place, file in (models | others).items() if file}

    @property
    def named_files(self) -> list[Path]:
        """Those, the study file and a fit's recordings."""
        files = self.files + [each.file for each in (self.fit.recordings if self.fit else ())]
        return [self.path, *files] if self.path else files

    @property
    def sources(self) -> list[Path]:
        """All that nothing may overwrite: those, and any that `--set` or an override displaced."""
        return [*self.named_files, *self._origin.displaced]

    @property
    def exchange(self) -> float:
        """Seconds between publications."""
        return self.solver.step if self.interface.exchange is None else self.interface.exchange

    def require_whole(self) -> None:
        """For whatever would take a part's frozen equivalent for the rest of the grid."""
        if self.part:
            raise InputError(
                f"{self.origin} is one part of a split grid, and runs only together with the "
                "others.\nStart them all with `helics run --path runner.json`, or use the whole "
                "study."
            )

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if written.get("playback") and written.get("part"):
            yield Problem("playback", "a part of a split grid cannot have one. Remove it.")
        named = "relay", "port", "boundary", "controller", "block", "contingency", "criterion"
        for table in (*named, "area"):
            yield from _repeats(written.get(table), table, "number" if table == "area" else "name")


def _repeats(entries: Any, table: str, key: str) -> Iterator[Problem]:
    first_use: dict[str | int, int] = {}
    for number, entry in enumerate(entries if isinstance(entries, list) else [], start=1):
        name = entry.get(key) if isinstance(entry, dict) else None
        if isinstance(name, str | int) and first_use.setdefault(name, number) != number:
            text = f"[[{table}]] {first_use[name]} is also named '{name}'. Rename one of them."
            yield Problem(key, text, within=(table, number - 1))
