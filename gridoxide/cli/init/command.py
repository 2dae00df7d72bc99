"""The command itself."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridoxide.cli.console import Reporter, reporting
from gridoxide.cli.init.files import Files, as_argument
from gridoxide.errors import InputError, listing, unwarned
from gridoxide.writing import whole_file, writing

if TYPE_CHECKING:
    from gridoxide.cli.init.study_text import Plan
    from gridoxide.cli.init.trial import Fault


def init(
    network: Annotated[
        Path, typer.Argument(help="A RAW, RAWX or MATPOWER file.", show_default=False)
    ],
    dynamics: Annotated[
        Path | None, typer.Argument(help="Its DYR file.", show_default="typical models")
    ] = None,
    out: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.toml"),
    partner: Annotated[
        bool, typer.Option("--partner", help="Add a HELICS partner, and a runner for `helics run`.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that exist.")] = False,
) -> None:
    """Write a first study for your case files, with a fault that the grid survives."""
    with reporting() as reporter:
        if dynamics == Path("typical") and not dynamics.is_file():
            dynamics = None
        if network.suffix.lower() == ".dyr":
            raise InputError(f"{network} is a DYR file. Give the network file first, and then it.")
        files = Files(out, partner)
        files.check([network, dynamics], force)
        plan = _plan(files, network, dynamics, reporter)
        written = _write(plan, force, reporter)
        reporter.finish()
        print(_describe(plan, written))


def _plan(files: Files, network: Path, dynamics: Path | None, reporter: Reporter) -> "Plan":
    from gridoxide.cli.init.interface import choose_interface
    from gridoxide.cli.init.study_text import Plan
    from gridoxide.cli.init.trial import choose_fault, start

    def tell(fault: "Fault") -> None:
        reporter.show(f"Trying a fault of {fault.duration:g} s at {fault.bus}", 0, 1)

    # Every run of the study gives these warnings again, and those of a trial are not its own.
    with unwarned():
        simulation, refusals = start(network, dynamics)
        system, warnings = simulation._system, simulation.warnings
        fault, is_survived = choose_fault(simulation, tell)
    ignored = [model for each in refusals for model in each.models]
    for refusal in refusals:
        found = str(refusal).partition("\nReplace them")[0]
        reporter.line(f"warning: {found}", "yellow")
    if ignored:
        reporter.line(
            f"warning: the study leaves out {listing(ignored)} with ignore_models, so its results "
            "differ from the real grid's. Put a like model in the place of each with a [[model]] "
            "table, or write your own and name it in model_files.",
            "yellow",
        )
    if count := sum(not each.startswith("ignore_models") for each in warnings):
        check = f"gridoxide check {as_argument(files.study)}"
        reporter.line(f"The case gives {count} warning{'s' * (count > 1)}, which `{check}` shows.")
    interface = choose_interface(system, fault.plant.bus)
    return Plan(files, system.grid, network, dynamics, ignored, fault, is_survived, interface)


def _write(plan: "Plan", force: bool, reporter: Reporter) -> list[Path]:
    from gridoxide.cli.init.partner_text import partner_text, runner_text
    from gridoxide.cli.init.study_text import study_text
    from gridoxide.study.json_schema import schema_text

    files, schema = plan.files, schema_text().encode()
    contents = {files.study: study_text(plan).encode()}
    if files.has_partner:
        contents[files.partner] = partner_text(plan).encode()
        contents[files.runner] = runner_text(plan).encode()
    with writing(files.study):
        files.study.parent.mkdir(parents=True, exist_ok=True)
        if force or not files.schema.exists():
            contents[files.schema] = schema
        elif not files.schema.is_file() or files.schema.read_bytes() != schema:
            renew = f"gridoxide schema --out {as_argument(files.schema)}"
            reporter.line(
                f"warning: {files.schema} is not this release's. Run `{renew}`.", "yellow"
            )
    # None takes its name until all have fitted, or a second try would find some in its way.
    with ExitStack() as drafts:
        for path, content in contents.items():
            file = drafts.enter_context(whole_file(path))
            file.write(content)
            file.flush()
    return list(contents)


def _describe(plan: "Plan", written: list[Path]) -> str:
    from gridoxide.cli.init.study_text import next_steps

    files, bus = plan.files, plan.grid.buses.number[plan.fault.plant.bus]
    lines = [f"Wrote {', '.join(map(str, written))}.", plan.fault_in_words()]
    if not plan.dynamics:
        lines.append("Every unit has typical models. Add a DYR file for the grid's own.")
    lines += ["Next:", *(f"  {line}" for line in next_steps(files.study, bus))]
    if files.has_partner:
        lines += [
            f"To couple the partner, which adds {plan.interface.load_mw:g} MW at "
            f"{plan.bus_in_words(plan.interface.load_bus)}:",
            f"  helics run --path {as_argument(files.runner)}",
            f"That writes {files.beside('_grid.csv')}, and grid.log and partner.log beside it.",
            "`helics run` comes with gridoxide, and does not need the helics_cli_extras that it "
            "suggests.",
        ]
    return "\n".join(lines)
