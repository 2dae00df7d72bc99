"""`gridoxide check`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.studies import Assignments, StudyFile, open_study
from gridoxide.errors import listing


def check(
    study: StudyFile,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Read a study, solve its power flow, initialise it, and report."""
    with reporting(as_json):
        from gridoxide.simulation.results.check import check_study

        report = check_study(open_study(study, assignments))
    print(json.dumps(report) if as_json else _describe(study, report))


def _describe(study: Path, report: dict[str, Any]) -> str:
    flow, warnings = report["power_flow"], len(report["warnings"])
    extremes = [flow[key] for key in ("lowest_voltage", "highest_voltage") if key in flow]
    rows = {
        "Grid": ", ".join(f"{report[k]} {k}" for k in ("buses", "branches", "loads", "units")),
        "Models": ", ".join(f"{count} {name}" for name, count in report["models"].items()),
        "Power flow": f"{flow['generation_mw']:.1f} MW generated; largest mismatch "
        f"{flow['mismatch']:.1e} pu after {flow['iterations']} iterations",
        "Voltages": " to ".join(f"{each['vm']:.4f} pu ({each['bus']})" for each in extremes),
        "Start": f"{report['unknowns']} unknowns; largest residual {report['start_residual']:.1e}",
        "Scheduled": f"{report['events']} events, {report['relays']} relays",
        **({"Blocks": listing(report["blocks"])} if report["blocks"] else {}),
        "Outputs": listing(report["outputs"], 4),
        "Inputs": listing(report["inputs"], 4),
    }
    verdict = f", with {warnings} warning{'s' * (warnings > 1)}" if warnings else ""
    table = [f"  {name:11} {text or 'none'}" for name, text in rows.items()]
    return "\n".join([f"{study} is ready to run{verdict}.", *table])
