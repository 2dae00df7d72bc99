"""Combines the last values of an input's several senders into one: a sum, or a config's rule."""

import math
from collections.abc import Callable, Collection, Hashable
from statistics import fmean

from gridoxide import InputError, Signal
from gridoxide_federate.broker.library import lib
from gridoxide_federate.inputs.feeds import Feed
from gridoxide_federate.inputs.signal_names import adds_up

Rule = Callable[[Collection[float]], float]
# fsum is exact, so the order of the senders does not change the result.
_FOR_NUMBERS: dict[int, Rule] = {
    lib.HELICS_MULTI_INPUT_SUM_OPERATION: math.fsum,
    lib.HELICS_MULTI_INPUT_AVERAGE_OPERATION: fmean,
    lib.HELICS_MULTI_INPUT_MAX_OPERATION: max,
    lib.HELICS_MULTI_INPUT_MIN_OPERATION: min,
}
_FOR_SWITCHES: dict[int, Rule] = {
    lib.HELICS_MULTI_INPUT_AND_OPERATION: min,
    lib.HELICS_MULTI_INPUT_OR_OPERATION: max,
}


def rule_for(signal: Signal, feeds: list[Feed]) -> Rule | None:
    """The rule for this input: a config's `multi_input_handling_method`, or a sum for a load.

    None if the input has one sender, or if only the latest acts.
    """
    feeds = [feed for feed in feeds if feed.is_connected]
    if len(feeds) < 2:
        return None
    own = lib.HELICS_MULTI_INPUT_SUM_OPERATION if adds_up(signal) else 0
    method, *others = {feed.entry.method or own for feed in feeds}
    known = _FOR_SWITCHES if signal.boolean else _FOR_NUMBERS
    allows_other_methods = all(
        feed.wiring.scale > 0 and not feed.wiring.is_of_port for feed in feeds
    )
    if others or (method != own and not (allows_other_methods and method in known)):
        raise InputError(
            f"the config's multi_input_handling_method cannot act on {signal.name}.\n"
            "Remove it, or give all of that input's senders the same one: sum, average, max or min "
            "for a number; 'and' or 'or' for a switch. A port or a negative scale takes only sum."
        )
    return known.get(method)


class LoadSums:
    """The totals of loads that an endpoint sets: each sender's last message, plus what is
    published."""

    def __init__(self, signals: Collection[Signal]):
        self._summands: dict[str, dict[Hashable, float]] = {
            s.name: {} for s in signals if adds_up(s)
        }

    def __contains__(self, name: str) -> bool:
        return name in self._summands

    def with_message(self, name: str, sender: Hashable, value: float) -> float:
        self._summands[name][sender] = value
        return math.fsum(self._summands[name].values())

    def with_published(self, name: str, value: float) -> float:
        return self.with_message(name, None, value)

    def is_published(self, name: str) -> bool:
        return None in self._summands[name]
