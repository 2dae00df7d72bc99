"""Finds where a run's derivatives do not tell the whole effect of a change, and says so."""

import math

import casadi
import numpy as np

from gridoxide.analysis.sensitivity.parameters import Chosen, Field
from gridoxide.analysis.sensitivity.tangents import Tangents
from gridoxide.compiler import one_thread_traces
from gridoxide.engine.tangent.timing import SAME_SHIFT
from gridoxide.errors import SimulationError
from gridoxide.language.trace import Values
from gridoxide.simulation import Simulation

NO_EFFECT = "No output depends on these in this run"
_TOGETHER = 1e-7  # s


def require_finite(parameters: list[Chosen], times: Values, derivatives: Values) -> None:
    if not np.isfinite(derivatives).all():
        row, _, number = np.argwhere(~np.isfinite(derivatives))[0]
        raise SimulationError(
            f"the derivative with respect to {parameters[number].name} is not finite from "
            f"t = {times[row]:.9g} s: a model has a corner of infinite slope, or the grid is "
            "unstable.\nEnd the study before then.",
            "diverged",
            float(times[row]),
        )


def warn_of_meetings(
    simulation: Simulation,
    parameters: list[Chosen],
    times: Values,
    shifts: Values,
    tangents: Tangents,
) -> None:
    """The engine knows of events and relays that meet. Crossings and samples show in the rows."""
    shifts = shifts * [each.size for each in parameters]
    parts = np.abs(np.diff(shifts, axis=0, append=shifts[-1:])) > SAME_SHIFT
    meets = parts & (np.diff(times, append=math.inf) < _TOGETHER)[:, None]
    for period in simulation._engine.samplers.period.tolist():
        period = period or simulation.step
        is_sample = np.abs(times - np.round(times / period) * period) < _TOGETHER
        meets |= is_sample[:, None] & (np.abs(shifts) > SAME_SHIFT)
    firsts = np.where(meets, times[:, None], math.inf).min(axis=0)
    for each, time in zip(
        parameters, np.minimum(firsts, tangents.follower.tangled_at), strict=True
    ):
        if time < math.inf:
            text = (
                f"Several things happen at {time:.9g} s. They are taken to keep their order, "
                "although a change to these would part them"
            )
            simulation._system.warnings.about(each.name, text)
    simulation._system.warnings.flush()


def warn_of_effects(
    simulation: Simulation, parameters: list[Chosen], derivatives: Values, tangents: Tangents
) -> list[str]:
    """Returns the parameters that have no derivative but zero, and yet help to decide a latch."""
    system, follower, latched = simulation._system, tangents.follower, []
    for each, count in zip(parameters, np.count_nonzero(derivatives, axis=(0, 1)), strict=True):
        if not count and isinstance(each, Field) and _decides_latch(each):
            latched.append(each.name)
            system.warnings.about(
                each.name, "These may act through a latch, which has no derivative"
            )
        elif not count:
            system.warnings.about(each.name, NO_EFFECT)
    system.warnings.flush()
    if follower.flipped_slot >= 0:
        system.warnings.warn(
            f"{system.setting_name(follower.flipped_slot)} switches at {follower.flipped_at:.9g} "
            "s. Such a latch is timed only to the step, so the derivatives leave out how its time "
            "moves."
        )
    if simulation.collapse:
        system.warnings.warn(f"{simulation.collapse} From there on the derivatives mean little.")
    return latched


@one_thread_traces()
def _decides_latch(field: Field) -> bool:
    trace, symbol = field.group.trace, field.group.trace.parameters.get(field.key)
    (following,) = field.group.equations.resolve(trace.symbols[e.following] for e in trace.latches)
    return symbol is not None and bool(casadi.depends_on(following, symbol))
