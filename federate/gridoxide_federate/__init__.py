"""gridoxide as a HELICS federate. `run` is public, and `command.py` is `gridoxide federate`.

| Folder    | Job                                                                          |
|-----------|------------------------------------------------------------------------------|
| lifecycle | joins, starts up, runs the exchange, and leaves or fails. Start reading here |
| exchange  | the loop from time 0 to the end. Its docstring has the table of states       |
| ports     | publishes voltages, and draws the powers that answer them                    |
| messages  | commands in; answers, telemetry and notices out                              |
| inputs    | values in, from the partners' publications                                   |
| outputs   | values out, and the result files                                             |
| timing    | when exchanges are due, and how HELICS is asked for them                     |
| broker    | the broker's address, the calls into HELICS, and queries about the partners  |
| config    | the command's options, and HELICS config files                               |
| estimator | the state estimator, as a federate of its own                                |
| shared    | what the others share: the run's context, warnings, units, values as text    |

A partner is any other federate. An instant is one time of the grid's: HELICS's own time goes on
by a few nanoseconds while the answers to it come in.
"""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

__all__ = ["run"]

_StrPath = str | PathLike[str]


def run(
    study: _StrPath | Mapping[str, Any],
    *,
    name: str | None = None,
    core: str | None = None,
    broker: str | None = None,
    timeout: float = 30.0,
    out: _StrPath | None = None,
    log: _StrPath | None = None,
    realtime: float | None = None,
    config: _StrPath | None = None,
    report: _StrPath | None = None,
) -> dict[str, Any]:
    """Does what `gridoxide federate` does, in any thread, and returns the summary."""
    from gridoxide_federate.config.options import chosen_options
    from gridoxide_federate.lifecycle.federate import Federate

    out, log, config, report = (Path(path) if path else None for path in (out, log, config, report))
    options = chosen_options(name, core, broker, timeout, out, log, realtime, config, report, True)
    simulation = options.config.simulation(study)
    summary, stop = Federate(simulation, options).run()
    if stop:
        raise stop
    return summary
