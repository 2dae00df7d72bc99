"""Finds an element by its name: its rows, and its buses."""

from gridoxide.devices.kind import Kind
from gridoxide.system.system import System


def rows_of(system: System, element: str) -> list[tuple[Kind, int]]:
    """In its own kind, and then in those of its relays."""
    prefix = element.partition("_")[0]
    kinds = (kind for kind in system.case.kinds if kind.prefix == prefix)
    return [(kind, row) for kind in kinds if (row := kind.row_of(element)) is not None]


def buses_of(system: System, element: str) -> list[int]:
    """Their rows, in the order of its name. An area, a relay or a block has none."""
    family, row = system.signals.element(element)
    if family.prefix == "bus":
        return [row]
    own = [kind.buses_of(at) for kind, at in rows_of(system, element)[:1]]
    return [bus for buses in own for bus in buses[:: -1 if family.is_alias else 1] if bus >= 0]
