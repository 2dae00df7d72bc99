"""The demo from start to end, and the comparison of its two hosts."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import gridoxide
from gridoxide.cli.console import Reporter, reporting
from gridoxide.cli.demo import figure
from gridoxide.cli.demo.hosts import Traces, stage, through_fmu, through_helics, through_python
from gridoxide.cli.fmu_binary import has_compiler, why_no_fmu_runs
from gridoxide.writing import scratch_folder

AGREEMENT = 1e-9  # the hosts share one engine, so only the round-off of instants may part them


class Example(StrEnum):
    """Each has a folder in configs/, and a module here."""

    DISTRIBUTION = "distribution"
    COMMUNICATION = "communication"
    MARKET = "market"
    ESTIMATOR = "estimator"


def demo(
    name: Annotated[
        Example | None, typer.Argument(help="Run this example federation instead.")
    ] = None,
    out_dir: Annotated[Path, typer.Option(help="The folder for the plot.")] = Path(),
) -> None:
    """Run a built-in study over HELICS and as an FMU, and compare the two."""
    with reporting() as reporter, scratch_folder() as scratch:
        plot = figure.checked_target(out_dir, name or "demo")
        if name is None:
            _compare_hosts(plot, scratch, reporter)
            return
        # Late, since the examples import NumPy and SciPy.
        example = import_module(f"gridoxide.cli.demo.{name}")
        drawing, findings = example.run(_configs() / name / "study.toml", scratch)
        figure.write(drawing, plot)
        reporter.finish()
        print(*findings, sep="\n")
        print(f"Wrote {plot}. The study and its partners are in {_configs() / name}.")


def _compare_hosts(plot: Path, scratch: Path, reporter: Reporter) -> None:
    study = _configs() / "kundur" / "demo.toml"
    # Any first compile happens here, where it shows, and not behind a waiting broker.
    stage("Loading the Kundur two-area system")
    simulation = gridoxide.Simulation(study)
    count = round(simulation.end / simulation.exchange)
    instants = [round(number * simulation.exchange, 7) for number in range(count + 1)]
    commands, helics = through_helics(study, simulation.study["helics"]["subscribe"], scratch)
    obstacle = why_no_fmu_runs()
    if not obstacle or has_compiler():
        kind = "native FMU" if obstacle else "FMU"
        host, label = f"the {kind}", f"{kind} in FMPy"
        other = through_fmu(study, commands, list(helics), instants, scratch, bool(obstacle))
        note = f"The FMU is a native one, since {obstacle}."
    else:
        host, label = "the Python run", "Simulation in Python"
        other = through_python(simulation, commands, list(helics), instants)
        note = (
            f"The FMU is left out: {obstacle}, and a native one needs a compiler. Install one with "
            "'python -m pip install ziglang'.\nThe study ran in Python in its place."
        )
    # At a command's own instant, HELICS shows the grid after it and FMI the grid before it.
    compared = set(instants) - {command.time for command in commands}
    gaps = largest_differences(helics, other, compared)
    title = f"Kundur two-area system. Largest difference: {max(gaps.values()):.2g}"
    figure.save(plot, commands, helics, other, label, title)
    reporter.finish()

    if obstacle:
        print(note)
    print("Over HELICS, a partner sent:")
    for time, name, value in commands:
        print(f"  t = {time:g} s: {name} = {value:g}")
    print(
        f"Largest difference between what it received and {host}, "
        f"at the {len(compared)} exchanges with no command:"
    )
    units = {signal.name: signal.unit for signal in simulation.outputs}
    for name, gap in gaps.items():
        print(f"  {name:<15}{gap:.2g} {units[name]}")
    print(f"Wrote {plot}.")
    if max(gaps.values()) > AGREEMENT:
        raise gridoxide.GridoxideError(f"the two hosts differ by more than {AGREEMENT:g}.")


def largest_differences(helics: Traces, other: Traces, instants: set[float]) -> dict[str, float]:
    if not helics or any(instants - trace.keys() for trace in helics.values()):
        raise gridoxide.GridoxideError("the partner did not receive a value at every exchange.")
    return {
        name: max(abs(trace[instant] - other[name][instant]) for instant in instants)
        for name, trace in helics.items()
    }


def _configs() -> Path:
    """Inside the package when it is installed from a wheel; beside it in a checkout."""
    package = Path(gridoxide.__file__).resolve().parent
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
