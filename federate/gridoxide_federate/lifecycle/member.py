"""What the grid and the estimator share as federates: limited waits, leaving, and failing."""

from pathlib import Path

from gridoxide import GridoxideError
from gridoxide.errors import listing
from gridoxide.writing import EarlierFiles
from gridoxide_federate.broker.c_api import HelicsError
from gridoxide_federate.broker.helics_federate import HelicsFederate
from gridoxide_federate.broker.partners import Partners
from gridoxide_federate.broker.supervisor import Supervisor
from gridoxide_federate.config.options import Options
from gridoxide_federate.shared.warnings import Warnings

_LONGEST_CAUSE = 400


class Member:
    def __init__(self, options: Options):
        self.has_joined = self.has_left = self._executing = False
        self._options = options
        self._name, self._connection = options.name, options.connection
        self._timeout, self._supervisor = options.timeout, Supervisor(options.timeout)
        self._warnings = Warnings()
        for warning in options.config.warnings:
            self._warnings.warn(warning)
        # A federation that never starts must not cost the results of the last one.
        self._earlier, self.kept_files = EarlierFiles(), list[Path]()
        self._helics: HelicsFederate | None = None
        self._partners: Partners | None = None

    @property
    def time(self) -> float:
        raise NotImplementedError

    def close(self) -> None:
        """Frees what would outlast the process."""

    def _work(self) -> None:
        """Joins, and exchanges until the end. It runs in a thread of its own."""
        raise NotImplementedError

    def _wind_up(self) -> None:
        """Once the work has ended, well or not."""

    def _say_farewell(self, cause: str) -> None:
        """Ahead of a global error."""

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

    def _watch(self) -> None:
        """Stops the run on a partner's local error, after which HELICS would wait for ever."""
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
            self._say_farewell(cause)
            self._supervisor.briefly(lambda: helics.raise_global_error(cause))
            if self._supervisor.work_ends():
                self._supervisor.briefly(helics.leave)
        self._wind_up()

    def _overdue(self) -> GridoxideError:
        partners, limit = self._partners, f"{self._timeout:g} s"
        self._wind_up()
        if partners is None:
            return self._no_broker(f"no {self._connection.core} broker answered within {limit}")
        ask = partners.present if self._executing else partners.joined
        failed, names = self._supervisor.briefly(lambda: (partners.failed(), ask())) or ([], None)
        if failed:
            return self._partner_failed(failed)
        hints = _deadlock_hints(partners)
        if names is None:
            return GridoxideError(
                f"the broker at {self._connection} has stopped answering, at "
                f"t = {self.time:.9g} s.\nSee whether its process has ended."
            )
        if self._executing:
            return GridoxideError(
                f"no time was granted for {limit}, at t = {self.time:.9g} s. "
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
            f"the federation failed at t = {self.time:.9g} s. HELICS: {error}{lost}"
        )

    def _no_broker(self, cause: str) -> GridoxideError:
        return GridoxideError(
            f"at {self._connection}, {cause}.\n"
            "Start the broker first, and check --broker, --core and --name."
        )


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
