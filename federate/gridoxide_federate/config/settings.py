"""A config's settings for the federate as a whole."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from gridoxide import InputError, Simulation
from gridoxide.cli import draft_study
from gridoxide_federate.broker.c_api import HelicsError
from gridoxide_federate.broker.library import lib
from gridoxide_federate.config.core import Core
from gridoxide_federate.config.document import Section, layers
from gridoxide_federate.config.durations import seconds
from gridoxide_federate.config.interfaces import Interfaces, Naming, optional_in
from gridoxide_federate.config.tables import Tables

_HANDED_ON = {
    lib.HELICS_FLAG_ONLY_TRANSMIT_ON_CHANGE,
    lib.HELICS_FLAG_ONLY_UPDATE_ON_CHANGE,
    lib.HELICS_FLAG_SLOW_RESPONDING,
    lib.HELICS_FLAG_STRICT_CONFIG_CHECKING,
    lib.HELICS_FLAG_TERMINATE_ON_ERROR,
    lib.HELICS_FLAG_ALLOW_REMOTE_CONTROL,
    lib.HELICS_FLAG_DISABLE_REMOTE_CONTROL,
}
_OUR_OWN = {
    lib.HELICS_FLAG_REALTIME,
    lib.HELICS_FLAG_RESTRICTIVE_TIME_POLICY,
    lib.HELICS_HANDLE_OPTION_CONNECTION_OPTIONAL,
    lib.HELICS_HANDLE_OPTION_CONNECTION_REQUIRED,
}
_SHORTEST_PERIOD, _LONGEST_PERIOD = 1e-6, 1e9  # s


class Config:
    """One HELICS config file. With no file, it holds only the federate's name."""

    def __init__(self, path: Path | None, name: str | None):
        self.path, self._layers = path, layers(path)
        given = self._last(str, "name")
        self.name: str = name if name is not None else given or "grid"
        self.separator: str = self._last(str, "separator") or "/"
        if len(self.separator.encode(errors="replace")) != 1:
            raise InputError(f"{path}: 'separator' is one ASCII character, such as '.'.")
        self.core = Core(self._layers)
        if self.core.name and name not in (None, given):
            # Several grids may share a config, but their cores may not share a name.
            self.ignore(f"the core's name '{self.core.name}'")
            self.core.name = None
        flags: dict[int, int] = {}
        self._period: float | None = None
        for layer in self._layers:
            flags |= layer.switches(lib.helicsGetFlagIndex, _HANDED_ON | _OUR_OWN)
            self._period = _period(layer) or self._period
        self.flags = {index: bool(flags[index]) for index in flags.keys() & _HANDED_ON}
        self.realtime = 1.0 if flags.get(lib.HELICS_FLAG_REALTIME) else None
        self._restrictive = flags.get(lib.HELICS_FLAG_RESTRICTIVE_TIME_POLICY)
        self.interfaces = Interfaces(Naming(self.name, self.separator), optional_in(flags, False))

    def simulation(
        self,
        study: str | PathLike[str] | Mapping[str, Any],
        assignments: Sequence[str] | None = None,
    ) -> Simulation:
        """The study, with the config's period and interfaces. `--set` overrides both files."""
        draft = draft_study(study, assignments)
        tables = Tables(draft.tables, str(draft.origin), self.name)
        self.interfaces.read(self._layers, tables)
        helics: dict[str, Any] = tables.changed()
        if self._restrictive is not None and not draft.origin.setters("helics", "restrictive"):
            helics["restrictive"] = bool(self._restrictive)
        overrides = {"helics": helics} if helics else {}
        if self._period and not draft.origin.setters("interface", "exchange"):
            overrides["interface"] = {"exchange": self._period}
        try:
            return Simulation(draft, overrides, stops_at_end=True)
        except InputError as error:
            if helics and "[helics" in str(error):
                hint = f"The interfaces of {self.path} count as tables after the study's own."
                raise InputError(f"{error}\n{hint}") from None
            raise

    def ignore(self, what: str) -> None:
        self._layers[0].ignore(what)

    @property
    def warnings(self) -> list[str]:
        unread = ", ".join(self._layers[0].unread())
        warnings = [f"these have no effect: {unread}."] * bool(unread) + self.interfaces.remarks
        return [f"{self.path}: {warning}" for warning in warnings]

    def _last(self, kind: type, key: str) -> Any:
        return next(filter(None, [layer.take(kind, key) for layer in self._layers[::-1]]), None)


def _period(layer: Section) -> float | None:
    written = layer.take((int, float, str, dict), "period", "timeperiod")
    try:
        # A number is kept as it is: HELICS would round 1/60 s to a nanosecond, and drift.
        period = seconds(written) if isinstance(written, str | dict) else written
    except (HelicsError, TypeError):
        period = -1
    if period == 0:
        layer.ignore("period")
    elif period is True or (period and not _SHORTEST_PERIOD <= period <= _LONGEST_PERIOD):
        raise InputError(
            f"{layer.place}: 'period' cannot be {json.dumps(written, default=str):.40}.\n"
            'Write a time of at least a microsecond, such as 0.02 or "20 ms".'
        )
    return float(period) if period else None
