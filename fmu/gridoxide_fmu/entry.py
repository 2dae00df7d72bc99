"""The one call that an exported FMU makes. Its name and signature can never change."""

from typing import Any

from gridoxide.fmi.binary_faults import add_references
from gridoxide_fmu.slave import Slave


def load(entry_globals: dict[str, Any]) -> type:
    """The class for pythonfmu's binary to instantiate."""
    # At each instantiation the binary runs the entry module, and then releases a reference to its
    # globals that it never took.
    add_references(entry_globals)
    return Slave
