"""`gridoxide list`: finds elements and their signals."""

from gridoxide.cli.listing.command import list_elements

__all__ = ["list_elements"]
