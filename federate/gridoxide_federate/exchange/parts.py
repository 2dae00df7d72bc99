"""The parts that the study's [helics] tables ask for: inputs, outputs, ports and endpoints."""

from collections.abc import Callable
from typing import Any

from gridoxide_federate.exchange.cut import Cut
from gridoxide_federate.exchange.stepper import Stepper
from gridoxide_federate.inputs.clash_warnings import ClashWarnings
from gridoxide_federate.inputs.orders import Orders
from gridoxide_federate.inputs.subscriptions import Subscriptions
from gridoxide_federate.messages.command_queue import CommandQueue
from gridoxide_federate.messages.notice_sender import NoticeSender
from gridoxide_federate.messages.telemetry import Telemetry
from gridoxide_federate.outputs.files import ResultFiles
from gridoxide_federate.outputs.publications import Outputs
from gridoxide_federate.ports.flat_start import FlatStart
from gridoxide_federate.ports.group import Ports
from gridoxide_federate.ports.iteration import Iteration
from gridoxide_federate.shared.context import Context
from gridoxide_federate.timing.realtime import RealtimePacing


class Parts:
    """Creating it registers the grid's publications and endpoints with HELICS."""

    def __init__(
        self,
        context: Context,
        files: ResultFiles,
        realtime: float | None,
        progress: Callable[[float], None],
        cut: Cut | None,
    ):
        tables, self.cut = context.tables, cut
        self.clashes = ClashWarnings(context)
        self.orders = Orders(context)
        self.subscriptions = Subscriptions(context)
        self.outputs = Outputs(context)
        self.ports = Ports(context, self.subscriptions.wirings, self.outputs)
        self.iteration = Iteration(context, self.ports, self.outputs)
        self.start = FlatStart(context, self.ports, self.outputs, self.iteration, files.restart)
        self.commands = CommandQueue(context, self.clashes, self.orders, files.log)
        self.telemetry = [Telemetry(context, table) for table in tables["telemetry"]]
        self.notices = NoticeSender(context, tables["notices"]) if tables["notices"] else None
        self.pacing = RealtimePacing(context, realtime) if realtime else None
        self.progress = progress
        self.stepper = Stepper(context, self.ports, self.iteration, self.start, progress)
        self.endpoints = self.commands.endpoints + [group.endpoint for group in self.telemetry]
        self.endpoints += [self.notices.endpoint] if self.notices else []

    def wind_up(self) -> dict[str, Any]:
        """Tidies up, however the run has ended. Returns what the federate adds to the summary."""
        self.stepper.abandon()
        self.commands.abandon()
        counts: dict[str, Any] = {}
        if self.commands.endpoints:
            counts["commands"] = self.commands.counts
        if self.ports.iterating:
            counts["iteration"] = self.iteration.counts
        if self.cut:
            counts["part"] = self.cut.part.summary()
        if self.pacing:
            self.pacing.warn_of_overruns()
            counts["realtime"] = self.pacing.counts
        return counts
