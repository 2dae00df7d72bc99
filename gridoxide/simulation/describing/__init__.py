"""Says in words what a study holds, and what each of its signals means."""

from gridoxide.simulation.describing.describer import Describer

__all__ = ["Describer"]
