"""Builds a system from a study, and runs it."""

from gridoxide.devices.signals import Signal
from gridoxide.simulation.portable import Portable
from gridoxide.simulation.results.result import Result
from gridoxide.simulation.results.run import run
from gridoxide.simulation.simulation import Simulation

__all__ = ["Portable", "Result", "Signal", "Simulation", "run"]
