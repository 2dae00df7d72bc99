"""The text of a first study."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from gridoxide.cli.init.files import Files, as_argument
from gridoxide.cli.init.interface import Interface
from gridoxide.cli.init.trial import END, FAULT_AT, Fault
from gridoxide.cli.tables import table
from gridoxide.errors import printable
from gridoxide.network.grid import Grid

EXCHANGE = 0.02  # s
PARTNERS_KEY = "partner/load"
_WIDTH = 100


@dataclass(frozen=True)
class Plan:
    """All that `init` has chosen."""

    files: Files
    grid: Grid
    network: Path
    dynamics: Path | None
    ignored: list[str]
    fault: Fault
    is_survived: bool
    interface: Interface

    @property
    def load_bus(self) -> str:
        return self.grid.buses.name[self.interface.load_bus]

    def bus_in_words(self, row: int) -> str:
        buses = self.grid.buses
        kv = f"{buses.base_kv[row]:g} kV" if buses.base_kv[row] else ""
        details = ", ".join(filter(None, [printable(buses.label[row]), kv]))
        return f"bus {buses.number[row]}" + f" ({details})" * bool(details)

    def fault_in_words(self) -> str:
        fault = self.fault
        kind = f"fault through {fault.x:g} pu" if fault.x else "bolted fault"
        trial = (
            "The grid stayed in step in a trial run."
            if self.is_survived
            else "The grid survived neither this nor any milder fault that was tried: "
            "`gridoxide modes` shows whether it is stable at all."
        )
        return (
            f"A {kind} for {fault.duration:g} s at {self.bus_in_words(fault.plant.bus)}, "
            f"beside {fault.plant.mw:z.0f} MW of generation. {trial}"
        )


def next_steps(study: Path | str, bus: int) -> list[str]:
    name = as_argument(study)
    steps = [
        (f"gridoxide run {name} --report report.html", "# the verdict, and a page of curves"),
        (f"gridoxide screen {name} --critical-clearing", "# the longest that the fault may last"),
        (f"gridoxide run {name} --set event.2.t=1.3", "# change any key for one run"),
        (f"gridoxide list {name} {bus}", "# what is at that bus; add --signals"),
    ]
    return table(steps[0], steps[1:])


def study_text(plan: Plan) -> str:
    parts = _heading(plan), _grid(plan), _solver(), _events(plan), _interface(plan)
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _heading(plan: Plan) -> Iterator[str]:
    grid = plan.grid
    yield f"#:schema ./{plan.files.schema.name}"
    buses, units = int((grid.buses.number > 0).sum()), int(grid.units.in_service.sum())
    yield f"# Buses: {buses}. Running units: {units}. Try:"
    bus = grid.buses.number[plan.fault.plant.bus]
    yield from (f"#   {line}" for line in next_steps(plan.files.study.name, bus))
    yield "version = 1"


def _grid(plan: Plan) -> Iterator[str]:
    yield "[grid]"
    yield f"network = {_quoted(plan.files.path_to(plan.network))}"
    if plan.dynamics:
        yield f"dynamics = {_quoted(plan.files.path_to(plan.dynamics))}"
    else:
        yield "# Every unit gets the same typical models. For this grid's own, name a DYR file."
        yield 'dynamics = "typical"'
    if plan.ignored:
        yield from _comment(
            "gridoxide cannot read these models, so their records are left out, and the results "
            "differ from the real grid's. Put a like model in the place of each, with a [[model]] "
            "table; or write it in Python, and name that file in model_files."
        )
        yield from _list("ignore_models", [plan.ignored])
    yield 'load_model = "constant_impedance"  # or "constant_current", "constant_power"'


def _solver() -> Iterator[str]:
    yield "[solver]"
    yield f"end = {END}  # s"


def _events(plan: Plan) -> Iterator[str]:
    fault = plan.fault
    yield from _comment(plan.fault_in_words())
    yield from ("[[event]]", f"t = {FAULT_AT}", 'type = "bus_fault"', f'target = "{fault.bus}"')
    yield f"x = {fault.x}  # pu" if fault.x else "# x = 0.01  # pu, for a fault through a reactance"
    yield from ("", "[[event]]", f"t = {fault.cleared_at}", 'type = "clear_fault"')
    yield f'target = "{fault.bus}"'


def _interface(plan: Plan) -> Iterator[str]:
    interface = plan.interface
    yield "# What --out records, and what a HELICS partner or an FMU's host sees."
    yield "[interface]"
    if not interface.is_whole:
        yield '# The grid is large, so these lie near the fault. For every bus, write "bus_*.vm".'
    yield from _list("outputs", interface.outputs)
    yield f'inputs = ["{plan.load_bus}.dp"]  # MW added at {plan.bus_in_words(interface.load_bus)}'
    yield f"exchange = {EXCHANGE}  # s between publications"
    if plan.files.has_partner:
        yield from ("", f"# {plan.files.partner.name} publishes this.", "[helics.subscribe]")
        yield f'"{plan.load_bus}.dp" = "{PARTNERS_KEY}"'


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _list(key: str, groups: list[list[str]]) -> Iterator[str]:
    lines = [", ".join(map(_quoted, group)) for group in groups]
    if len(whole := f"{key} = [{', '.join(lines)}]") <= _WIDTH:
        yield whole
        return
    yield f"{key} = ["
    for group in groups:
        for first in range(0, len(group), 4):
            yield f"    {', '.join(map(_quoted, group[first : first + 4]))},"
    yield "]"


def _quoted(text: str) -> str:
    return tomli_w.dumps({"text": text}).removeprefix("text = ").removesuffix("\n")
