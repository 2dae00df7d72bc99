"""What every part of a joined federate needs: the simulation, the study, HELICS and the time."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from gridoxide import InputError, Simulation
from gridoxide_federate.broker.helics_federate import HelicsFederate
from gridoxide_federate.broker.partners import Partners
from gridoxide_federate.broker.supervisor import Supervisor
from gridoxide_federate.config import Config
from gridoxide_federate.shared.warnings import Warnings
from gridoxide_federate.timing.clock import Clock
from gridoxide_federate.timing.timetable import Timetable

if TYPE_CHECKING:
    from gridoxide.cli.report import PartnerCommands


class Context:
    def __init__(
        self,
        simulation: Simulation,
        config: Config,
        helics: HelicsFederate,
        supervisor: Supervisor,
        warnings: Warnings,
    ):
        self.config = config
        self.simulation, self.helics, self.supervisor = simulation, helics, supervisor
        self.warnings, self.warn = warnings, warnings.warn
        self.study: dict[str, Any] = simulation.study
        self.tables: dict[str, Any] = self.study["helics"]
        self.timetable = Timetable(simulation.exchange, simulation.end)
        self.partners = Partners(helics)
        self.clock = Clock(helics, supervisor, self.partners, self.tables["restrictive"])
        self.now = 0.0  # s: the instant to which whatever arrives belongs
        self.timeline: PartnerCommands | None = None  # if there is to be a report
        self._claimed: set[tuple[str, str]] = set()

    def key(self, kind: str, given: str | None, default: str) -> str:
        """Claims a global name for one of the federate's own interfaces."""
        key = given or self.default_key(default)
        if (kind, key) in self._claimed:
            raise InputError(f"the study has two {kind}s named '{key}'. Give one another key.")
        self._claimed.add((kind, key))
        return key

    def default_key(self, name: str) -> str:
        """A split grid's parts keep the whole's keys, but for what each of them has."""
        part = self.study["part"]
        is_whole = part and name.partition(".")[0] not in part["common"]
        return f"{part['prefix'] if is_whole else self.helics.name}/{name}"

    def is_claimed(self, kind: str, key: str) -> bool:
        return (kind, key) in self._claimed

    def nearest(self, key: str, kind: str) -> str:
        """A "Did you mean" sentence for a key that nobody has, or "" if no key is close."""
        keys = self.helics.query("root", kind) or []
        others = [each for each in keys if not each.startswith(f"{self.helics.name}/")]
        return "".join(f" Did you mean '{each}'?" for each in get_close_matches(key, others, 1))
