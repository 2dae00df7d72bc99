"""The federate's life: join, exchange until the end, and leave."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gridoxide
from gridoxide import GridoxideError, InputError, Simulation, SimulationError
from gridoxide.overwriting import refuse_overwriting
from gridoxide_federate.broker.helics_federate import HelicsFederate
from gridoxide_federate.config.options import Options
from gridoxide_federate.config.registration import complete_interfaces
from gridoxide_federate.exchange.cut import Cut
from gridoxide_federate.exchange.parts import Parts
from gridoxide_federate.lifecycle.member import Member
from gridoxide_federate.lifecycle.startup import start_up
from gridoxide_federate.outputs.files import ResultFiles
from gridoxide_federate.shared.context import Context

log = logging.getLogger("gridoxide")
_REPORT_INTERVAL = 0.1  # s of wall time between reports of progress


class Federate(Member):
    def __init__(
        self,
        simulation: Simulation,
        options: Options,
        progress: Callable[[float], None] | None = None,
    ):
        self._part = _as_part(simulation, options)
        options = replace(options, name=self._part.name) if self._part else options
        super().__init__(options)
        self._cut: Cut | None = None
        self.simulation, self._progress = simulation, progress
        written = {"--out": options.out, "--log": options.log, "--report": options.report}
        refuse_overwriting(written, [*simulation.protected_files, options.config.path])
        self._files = ResultFiles(simulation, options.out, options.log, options.report)
        self._parts: Parts | None = None
        self._counts: dict[str, Any] = {}
        self._next_report = 0.0

    @property
    def time(self) -> float:
        return self.simulation.time

    def close(self) -> None:
        self.simulation.close()

    def run(self) -> tuple[dict[str, Any], BaseException | None]:
        """The summary, and what stopped the run, if anything did. Only bad input is raised."""
        try:
            for path in filter(None, (self._options.out, self._options.log, self._options.report)):
                self._earlier.set_aside(path)
            return self._run_with_files()
        finally:
            self.kept_files = self._earlier.put_back()

    def _run_with_files(self) -> tuple[dict[str, Any], BaseException | None]:
        stop: BaseException | None = None
        try:
            with self._files:
                self._take_part()
        except InputError:
            raise
        except (GridoxideError, KeyboardInterrupt) as error:
            stop = error
        summary = self.simulation.summary() | self._counts
        summary["warnings"] += self._warnings.messages
        if isinstance(stop, KeyboardInterrupt):
            summary["status"] = "interrupted"
        elif stop:
            status = stop.status if isinstance(stop, SimulationError) else "federation_failed"
            summary["status"] = status
        if self._files.report:
            self._files.report.write(summary, stop)
        return summary, stop

    def _work(self) -> None:
        wait_for = self._supervisor.wait_for
        log.info("Joining the broker at %s", self._connection)
        helics = self._helics = wait_for(HelicsFederate, self._options)
        context = Context(
            self.simulation, self._options.config, helics, self._supervisor, self._warnings
        )
        if self._files.report:
            context.timeline = self._files.report.commands
        self._partners = context.partners
        cut = self._cut = Cut(context, self._part) if self._part else None
        parts = wait_for(Parts, context, self._files, self._options.realtime, self._report, cut)
        self._parts = parts
        wait_for(complete_interfaces, context)
        log.info("Waiting for the partners")
        exchange = start_up(context, parts)
        self._executing = True
        self._earlier.drop()
        exchange.run()

    def _wind_up(self) -> None:
        parts, self._parts = self._parts, None
        if parts:
            self._counts = parts.wind_up()

    def _report(self, reached: float) -> None:
        self._supervisor.check()
        if self._progress and (now := time.monotonic()) > self._next_report:
            self._next_report = now + _REPORT_INTERVAL
            self._progress(reached)

    def _watch(self) -> None:
        cut, helics = self._cut, self._helics
        is_cut_off = cut and cut.is_waiting and helics and not helics.is_connected
        if cut and is_cut_off and not self._supervisor.work_fails():
            raise cut.lost("HELICS has ended the federation")
        super()._watch()

    def _say_farewell(self, cause: str) -> None:
        if cut := self._cut:
            self._supervisor.briefly(lambda: cut.say_farewell(cause))

    def _overdue(self) -> GridoxideError:
        if self._cut and self._cut.is_waiting:
            self._wind_up()
            return self._cut.lost(f"it has not answered for {self._timeout:g} s")
        return super()._overdue()


def _as_part(simulation: Simulation, options: Options) -> "gridoxide.Part | None":
    """The parts of a split grid find each other by name."""
    study = simulation.study
    if not (part := study["part"]):
        return None
    if options.name not in ("grid", part["name"], part["prefix"]):
        raise InputError(
            f"a part's federate has the part's name, {part['name']}, and not '{options.name}'.\n"
            "Leave --name out. For the keys' prefix, set prefix under [part]."
        )
    if study["helics"]["iteration"]["when"] == "always":
        raise InputError('a part cannot also iterate with its ports. Write when = "start".')
    return gridoxide.Part(simulation)
