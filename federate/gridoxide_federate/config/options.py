"""The federate's options: all that the study file does not say."""

import math
from dataclasses import dataclass
from pathlib import Path

from gridoxide import InputError
from gridoxide_federate.broker.address import (
    IN_PROCESS,
    ConnectionSettings,
    checked_connection,
    core_type,
    named_connection,
)
from gridoxide_federate.config import Config


@dataclass(frozen=True)
class Options:
    name: str
    connection: ConnectionSettings
    timeout: float
    out: Path | None
    log: Path | None
    realtime: float | None
    config: Config
    report: Path | None

    def __post_init__(self) -> None:
        timeout, speed = self.timeout, self.realtime
        if not timeout > 0:
            raise InputError(f"--timeout is in seconds, above 0, and not {timeout:g}.")
        if speed is not None and not 0 < speed < math.inf:
            raise InputError(f"--realtime is a speed above 0, such as 1, and not {speed:g}.")


def chosen_options(
    name: str | None,
    core: str | None,
    broker: str | None,
    timeout: float,
    out: Path | None,
    log: Path | None,
    realtime: float | None,
    config: Path | None,
    report: Path | None = None,
    in_process: bool = False,
) -> Options:
    """Takes each option from its argument, or else the HELICS config, or else its default."""
    file = Config(config, name)
    if not file.name.strip() or not file.name.isprintable() or "${" in file.name:
        place = f"{config}: the name" if name is None else "--name"
        raise InputError(f"{place} {file.name!r} cannot be a key's prefix. Use a plain word.")
    core_place, broker_place = "--core", "--broker"
    if not core and file.core.kind:
        core, core_place = file.core.kind, f"{config}: the core type"
    if broker is None and file.core.broker:
        broker, broker_place = file.core.broker, f"{config}: the broker"
    makes_broker = "autobroker" in file.core.flags
    if core_type(core or "") == IN_PROCESS and (in_process or makes_broker):
        connection = named_connection(IN_PROCESS, broker or "")
    else:
        connection = checked_connection(core or "zmq", broker, core_place, broker_place)
        if makes_broker:
            file.ignore("autobroker")  # HELICS makes one only for the inproc core
    speed = file.realtime if realtime is None else realtime
    return Options(file.name, connection, timeout, out, log, speed, file, report)
