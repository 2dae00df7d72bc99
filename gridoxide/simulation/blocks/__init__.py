"""Runs a study's [[block]] FMUs. Nothing here is imported for a study that has none."""

from gridoxide.simulation.blocks.group import Blocks

__all__ = ["Blocks"]
