"""What a run says of the grid's stability: its figures, its criteria, and both in words."""

from gridoxide.simulation.verdict.figures import Stability, judge
from gridoxide.simulation.verdict.words import describe

__all__ = ["Stability", "describe", "judge"]
