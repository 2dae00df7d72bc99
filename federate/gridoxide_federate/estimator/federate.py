"""Takes PMU frames at an endpoint, and publishes an estimate at every period."""

import json
import logging
import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from gridoxide import GridoxideError, InputError
from gridoxide.overwriting import refuse_overwriting
from gridoxide.writing import LineFile
from gridoxide_federate.broker.c_api import SHUT_DOWN, HelicsError, call
from gridoxide_federate.broker.helics_federate import HelicsFederate, Policy
from gridoxide_federate.broker.library import lib
from gridoxide_federate.broker.partners import Partners
from gridoxide_federate.config.options import Options
from gridoxide_federate.lifecycle.member import Member
from gridoxide_federate.messages.endpoints import VERSION, Message, read_messages

if TYPE_CHECKING:
    from gridoxide import Estimator

log = logging.getLogger("gridoxide")
# The grid sends a frame some nanoseconds after its instant, once it has its partners' answers.
_WAIT = 1e-7  # s
_PHASOR_PARTS = ".vm", ".va", ".im", ".ia"


class EstimatorFederate(Member):
    def __init__(
        self,
        estimator: "Estimator",
        end: float,
        options: Options,
        progress: Callable[[float], None],
    ):
        super().__init__(options)
        unused = {"--log": options.log, "--report": options.report, "--realtime": options.realtime}
        if given := [flag for flag, value in unused.items() if value]:
            raise InputError(f"{given[0]} is for the grid, and not for --estimator. Leave it out.")
        if options.out and options.out.suffix.lower() != ".csv":
            raise InputError(f"--out {options.out} must end in .csv.")
        refuse_overwriting({"--out": options.out}, [*estimator.files, options.config.path])
        self._estimator, self._end, self._progress, self._time = estimator, end, progress, 0.0
        self._file: LineFile | None = None
        self._received = 0

    @property
    def time(self) -> float:
        return self._time

    def run(self) -> tuple[dict[str, Any], BaseException | None]:
        """The summary, and what stopped the run, if anything did."""
        stop: BaseException | None = None
        with ExitStack() as stack:
            stack.callback(lambda: self.kept_files.extend(self._earlier.put_back()))
            if out := self._options.out:
                self._earlier.set_aside(out)
                self._file = stack.enter_context(closing(LineFile(out)))
            self._write(["t", *(column.name for column in self._estimator.columns)])
            try:
                self._take_part()
            except (GridoxideError, KeyboardInterrupt) as error:
                stop = error
        summary = self._estimator.summary()
        summary["t"], summary["status"] = self._time, "completed"
        frames = summary["frames"]
        frames["skipped"] = self._received - frames["used"] - frames["too_late"]
        if stop:
            was_asked = isinstance(stop, KeyboardInterrupt)
            summary["status"] = "interrupted" if was_asked else "federation_failed"
        elif not self._received:
            self._warnings.warn(
                "No frame has come. In the grid's study, give a [[helics.telemetry]] the keys "
                f'pmu and to = ["{self._name}/frames"].'
            )
        elif not frames["used"]:
            self._warnings.warn(
                f"Every frame was skipped, {self._received:,} in all. The first warnings say why."
            )
        summary["warnings"] += self._warnings.messages
        return summary, stop

    def _work(self) -> None:
        wait_for, estimator = self._supervisor.wait_for, self._estimator
        log.info("Joining the broker at %s", self._connection)
        helics = self._helics = wait_for(HelicsFederate, self._options, False)
        self._partners = Partners(helics)
        register = lib.helicsFederateRegisterGlobalTargetedEndpoint
        endpoint = call(register, helics.handle, f"{self._name}/frames".encode(), b"")
        register, publications = lib.helicsFederateRegisterGlobalTypePublication, []
        for column in estimator.columns:
            key = f"{self._name}/{column.name.removeprefix('estimator.')}"
            kind = b"bool" if column.boolean else b"double"
            publications.append(
                call(register, helics.handle, key.encode(), kind, column.unit.encode())
            )
        log.info("Waiting for the partners")
        wait_for(helics.enter_executing)
        self._executing = True
        self._earlier.drop()
        helics.set_policy(Policy(uninterruptible=True))
        for number in range(math.floor(self._end / estimator.period + 1e-9) + 1):
            time = round(number * estimator.period, 9)
            if wait_for(helics.request_time, time + _WAIT) > time + 2 * _WAIT:
                raise HelicsError(SHUT_DOWN)
            self._time = time
            for message in read_messages(endpoint):
                self._take(message)
            row = estimator.estimate(time).row.tolist()
            for publication, value in zip(publications, row[1:], strict=True):
                if not math.isnan(value):
                    call(lib.helicsPublicationPublishDouble, publication, value)
            self._write(row)
            self._progress(time)

    def _take(self, message: Message) -> None:
        """A bad frame is skipped with a warning."""
        self._received += 1
        try:
            frame = json.loads(message.data)
        except (ValueError, RecursionError):
            frame = None
        try:
            if not (isinstance(frame, dict) and {"t", "values"} <= frame.keys()):
                raise InputError('a frame is JSON of up to 64 KiB, with the keys "t" and "values".')
            if frame.get("version", VERSION) != VERSION:
                raise InputError(f"this release reads only frames of version {VERSION}.")
            if isinstance(frame["t"], int | float) and frame["t"] > self._time + 2 * _WAIT:
                raise InputError("its time is yet to come. Stamp it with the federation's time.")
            self._estimator.add(frame["t"], frame["values"])
            if not any(name.endswith(_PHASOR_PARTS) for name in frame["values"]):
                raise InputError("it has no phasor. Send values such as bus_7.vm and bus_7.va.")
        except InputError as error:
            self._warnings.warn(
                f"A frame from {message.sender!r} is skipped at t = {self._time:g} s: {error}",
                message.sender,
            )

    def _write(self, row: list[Any]) -> None:
        if self._file:
            self._file.add(",".join(map(str, row)).encode() + b"\n")
