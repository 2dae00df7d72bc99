"""Readers for case files. Bad input of any kind raises InputError, with the place and the cure."""

from gridoxide.formats.dyr import DyrRecord, read_dyr
from gridoxide.formats.network import read_network, read_raw

__all__ = ["DyrRecord", "read_dyr", "read_network", "read_raw"]
