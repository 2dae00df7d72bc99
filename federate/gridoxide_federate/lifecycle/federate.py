"""The federate's life: join, exchange until the end, and leave."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import gridoxide
from gridoxide import GridoxideError, InputError, Simulation, SimulationError
from gridoxide.overwriting import refuse_overwriting
from gridoxide.writing import EarlierFiles
from gridoxide_federate.broker.c_api import HelicsError
from gridoxide_federate.broker.helics_federate import HelicsFederate
from gridoxide_federate.broker.partners import Partners
from gridoxide_federate.broker.supervisor import Supervisor
from gridoxide_federate.config.options import Options
from gridoxide_federate.config.registration import complete_interfaces
from gridoxide_federate.exchange.cut import Cut
from gridoxide_federate.exchange.parts import Parts
from gridoxide_federate.lifecycle.startup import start_up
from gridoxide_federate.outputs.files import ResultFiles
from gridoxide_federate.shared.context import Context
from gridoxide_federate.shared.warnings import Warnings, listing

log = logging.getLogger("gridoxide")
_REPORT_INTERVAL = 0.1  # s of wall time between reports of progress
_LONGEST_CAUSE = 400


class Federate:
    def __init__(
        self,
        simulation: Simulation,
        options: Options,
        progress: Callable[[float], None] | None = None,
    ):
        self.has_joined = self.has_left = False
        self._part = _as_part(simulation, options)
        options = replace(options, name=self._part.name) if self._part else options
        self._cut: Cut | None = None
        self.simulation, self._options, self._progress = simulation, options, progress
        self._name, self._connection = options.name, options.connection
        self._timeout, self._supervisor = options.timeout, Supervisor(options.timeout)
        self._warnings = Warnings()
        for warning in options.config.warnings:
            self._warnings.warn(warning)
        written = {"--out": options.out, "--log": options.log, "--report": options.report}
        refuse_overwriting(written, [*simulation.files, options.config.path])
        self._files = ResultFiles(simulation, options.out, options.log, options.report)
        # A federation that never starts must not cost the results of the last one.
        self._earlier, self.kept_files = EarlierFiles(), list[Path]()
        self._helics: HelicsFederate | None = None
        self._partners: Partners | None = None
        self._parts: Parts | None = None
        self._counts: dict[str, Any] = {}
        self._executing = False
        self._next_report = 0.0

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

    def _take_part(self) -> None:
        self.has_joined = True  # a failed attempt needs the same clean-up
        try:
            self._supervisor.run(self._work, self._watch, self._overdue)
            self._watch()
        except HelicsError as error:
            self._abort(error)
            raise self._explained(error) from None
        except BaseException as error:
            self._abort(error)
            raise
        # A grid that has run ahead of its listeners may still have much to send.
        assert self._helics
        self._wind_up()
        self.has_left = bool(self._supervisor.briefly(self._helics.leave, self._timeout))
        if not self.has_left:
            self._warnings.warn(
                f"The broker did not see the grid out within {self._timeout:g} s, "
                "so a partner may have missed the last publications."
            )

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
        """Stops the run on a partner's local error, after which HELICS would wait for ever."""
        cut, helics = self._cut, self._helics
        is_cut_off = cut and cut.is_waiting and helics and not helics.is_connected
        if cut and is_cut_off and not self._supervisor.work_fails():
            raise cut.lost("HELICS has ended the federation")
        if not (self._helics and self._partners and self._helics.logged_errors):
            return
        logged, supervisor = self._helics.logged_errors, self._supervisor
        known = len(logged)
        failed = supervisor.briefly(self._partners.failed)
        if failed is None:  # the broker is slow, or gone
            return
        # A global error is logged too, but HELICS itself then ends the wait.
        if failed and not supervisor.work_fails():
            supervisor.await_briefly(lambda: any(logged))  # the answer can overtake the log
            raise self._partner_failed(failed, " ".join(filter(None, dict.fromkeys(logged[:]))))
        del logged[:known]

    def _partner_failed(self, names: list[str], cause: str = "") -> GridoxideError:
        said = f": {cause[:_LONGEST_CAUSE]!r}" if cause else ""
        return GridoxideError(
            f"the partner {' and '.join(map(repr, names))} has raised an error{said}.\n"
            "See its own log, or the broker's."
        )

    def _abort(self, error: BaseException) -> None:
        """Raises a global error, or partners would go on with stale values and report success."""
        if helics := self._helics:
            cause = "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
            if cut := self._cut:
                self._supervisor.briefly(lambda: cut.say_farewell(cause))
            self._supervisor.briefly(lambda: helics.raise_global_error(cause))
            if self._supervisor.work_ends():
                self._supervisor.briefly(helics.leave)
        self._wind_up()

    def _overdue(self) -> GridoxideError:
        partners, limit = self._partners, f"{self._timeout:g} s"
        self._wind_up()
        if partners is None:
            return self._no_broker(f"no {self._connection.core} broker answered within {limit}")
        if self._cut and self._cut.is_waiting:
            return self._cut.lost(f"it has not answered for {limit}")
        ask = partners.present if self._executing else partners.joined
        failed, names = self._supervisor.briefly(lambda: (partners.failed(), ask())) or ([], None)
        if failed:
            return self._partner_failed(failed)
        hints = _deadlock_hints(partners)
        if names is None:
            return GridoxideError(
                f"the broker at {self._connection} has stopped answering, at "
                f"t = {self.simulation.time:.9g} s.\nSee whether its process has ended."
            )
        if self._executing:
            return GridoxideError(
                f"no time was granted for {limit}, at t = {self.simulation.time:.9g} s. "
                f"A partner has died or hangs; the federation waits for: {', '.join(names)}.\n"
                "If one is only slow, raise --timeout." + hints
            )
        return GridoxideError(
            f"the federation did not start within {limit}: a partner has not joined, or is not "
            f"ready. Joined so far: {', '.join(names)}.\n"
            "Start every federate that the broker waits for (-f), or raise --timeout." + hints
        )

    def _explained(self, error: HelicsError) -> GridoxideError:
        if self._helics is None:
            return self._no_broker(f"cannot join as '{self._name}' (HELICS: {error})")
        lost = (
            "\nA partner or the broker has died, or is cut off." if "lost co" in str(error) else ""
        )
        return GridoxideError(
            f"the federation failed at t = {self.simulation.time:.9g} s. HELICS: {error}{lost}"
        )

    def _no_broker(self, cause: str) -> GridoxideError:
        return GridoxideError(
            f"at {self._connection}, {cause}.\n"
            "Start the broker first, and check --broker, --core and --name."
        )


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


def _deadlock_hints(partners: Partners) -> str:
    policy = ""
    if partners.loop:
        policy = " If one has turned restrictive, set restrictive = false under [helics]."
    if plain := partners.with_plain_endpoints:
        cause = f"on plain endpoints, as at {listing(plain)}"
    elif len(partners.loop) > 1 and not partners.broker_keeps_time:
        cause = "when partners wait for each other, or several ask for its largest time"
    else:
        return policy
    return f"{policy}\nHELICS can also deadlock {cause}: start the broker with --globaltime."
