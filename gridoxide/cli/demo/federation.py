"""Runs an example federation: a broker, the grid, and partners that are Python scripts."""

import json
import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gridoxide
from gridoxide.cli.demo.processes import GRIDOXIDE, Processes

log = logging.getLogger("gridoxide")


class Outcome(NamedTuple):
    grid: gridoxide.Result
    summary: dict[str, Any]
    printed: dict[str, list[dict[str, Any]]]  # each partner's lines of JSON


def federate(
    study: Path, partners: Mapping[str, Sequence[str | Path]], folder: Path, estimator: bool = False
) -> Outcome:
    """Each partner is a script and its arguments. The broker's address goes before them.

    The study's `estimator` may join too. It writes estimator.csv, and prints its summary.
    """
    with Processes(folder) as processes:
        broker = processes.start_broker(federates=1 + len(partners) + estimator)
        options = "--broker", broker, "--timeout=120", "--json"
        command = *GRIDOXIDE, "federate", study, *options
        processes.start("grid", *command, "--out=grid.csv")
        if estimator:
            processes.start("estimator", *command, "--estimator", "--out=estimator.csv")
        for name, (script, *arguments) in partners.items():
            processes.start(name, sys.executable, study.parent / script, broker, *arguments)
        processes.wait()
        # HELICS writes its log among a partner's lines.
        printed = {
            name: [
                json.loads(each) for each in processes.output(name).split("\n") if each[:1] == "{"
            ]
            for name in [*partners, *["estimator"] * estimator]
        }
        summary = json.loads(processes.output("grid"))
    for warning in summary["warnings"]:
        log.warning(warning)
    return Outcome(gridoxide.read_result(folder / "grid.csv"), summary, printed)
