"""What an input's name says about it."""

import re

from gridoxide import Signal

_LOAD = re.compile(r"bus_.*\.d[pq]|port_.*\.[pq]")
_BRANCH = re.compile(r"branch_(\d+)_(\d+)_(?!\d+_)")
_END_RELAY = re.compile(r"\.(distr1|tiocr1)(_\d+)?\.")


def adds_up(signal: Signal) -> bool:
    """True for a load: several senders' powers add up. A switch or a set-point has one value."""
    return bool(_LOAD.fullmatch(signal.name))


def is_of_port(signal: Signal) -> bool:
    return signal.name.startswith("port_")


def is_trip(name: str) -> bool:
    return name.endswith(".trip")


def canonical_name(name: str) -> str:
    """One name for all that move the same thing: a branch's buses are put in order, and a `trip`
    becomes its element's switch. A relay belongs to one end, and so keeps its name."""
    if _END_RELAY.search(name):
        return name.strip()
    name = _BRANCH.sub(lambda buses: f"branch_{'_'.join(sorted(buses.groups()))}_", name.strip())
    element, _, attribute = name.rpartition(".")
    switch = "closed" if element.startswith("branch_") else "online"
    return f"{element}.{switch}" if attribute == "trip" else name


def can_ramp(signal: Signal) -> bool:
    """A boundary's values hold from the instant that they are sent, and its source turns itself."""
    return not signal.boolean and not is_of_a_boundary(signal.name)


def is_of_a_boundary(name: str) -> bool:
    return name.startswith("boundary_")
