"""Power-grid transient stability for co-simulation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gridoxide.errors import GridoxideError, InputError, SimulationError

if TYPE_CHECKING:
    from gridoxide.analysis.estimation.estimator import Estimator
    from gridoxide.analysis.estimation.recorded import estimate
    from gridoxide.analysis.flow_tables import power_flow
    from gridoxide.analysis.impedance import thevenin
    from gridoxide.analysis.linear import linearize
    from gridoxide.analysis.modal import modes
    from gridoxide.analysis.optimal.search import optimise
    from gridoxide.analysis.sensitivity.trajectory import sensitivities
    from gridoxide.simulation import Portable, Result, Signal, Simulation, run
    from gridoxide.simulation.describing import Describer
    from gridoxide.simulation.results.reading import read_result
    from gridoxide.split.running.part import Part

__all__ = [
    "Describer",
    "Estimator",
    "GridoxideError",
    "InputError",
    "Part",
    "Portable",
    "Result",
    "Signal",
    "Simulation",
    "SimulationError",
    "estimate",
    "linearize",
    "modes",
    "optimise",
    "power_flow",
    "read_result",
    "run",
    "sensitivities",
    "thevenin",
]
_HOMES = {
    "Describer": "simulation.describing",
    "Estimator": "analysis.estimation.estimator",
    "Part": "split.running.part",
    "estimate": "analysis.estimation.recorded",
    "linearize": "analysis.linear",
    "modes": "analysis.modal",
    "optimise": "analysis.optimal.search",
    "power_flow": "analysis.flow_tables",
    "read_result": "simulation.results.reading",
    "sensitivities": "analysis.sensitivity.trajectory",
    "thevenin": "analysis.impedance",
}


def __getattr__(name: str) -> Any:
    """The numerical libraries load at first use, so that `gridoxide --help` is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'gridoxide' has no attribute '{name}'")
    return getattr(import_module(f"gridoxide.{_HOMES.get(name, 'simulation')}"), name)
