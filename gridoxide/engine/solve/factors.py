"""Keeps several sets of factors, so that an input or a step cut short does not cost the step's."""

import math

from gridoxide.engine.state import Engine
from gridoxide.native import compiled

# One set serves instants, one whole steps, and two the steps that are cut short. Exchanges at
# 1/60 s or 1/120 s cut a step of 5 ms to just two lengths.
INSTANT_SET, WHOLE_SET, FIRST_CUT_SET, SETS = 0, 1, 2, 4
# Factors serve a step whose length is within this share of their own.
NEAR = 0.02
UNUSABLE = -1.0  # in place of a set's weight
# A factorisation costs about this many iterations, so wasting as many pays for a new one.
FACTORISATION_COST = 3
# Moving inputs and limits cost iterations that no new factors would save. So waste is counted
# from the best running mean, beyond some scatter. That mean sinks, for new factors to be tried.
MEAN_SHARE, SCATTER, SINKING = 0.25, 0.5, 0.005
# A solve leaves a residual of about 1e-16 times its right side and the factors' multipliers.
MOST_ROUNDED = 1e7


@compiled
def choose_factors(engine: Engine, weight: float) -> None:
    """Take up the set for rows with this weight, and say whether it is stale."""
    kept, newton, before = engine.kept, engine.newton, engine.factors.chosen
    chosen = _set_for(engine, weight)
    # The solver that pivots works on the last matrix made, whichever set that was for.
    if newton.stale or (engine.factors.unsafe and chosen != before):
        kept.weight[before] = UNUSABLE
    engine.factors.unsafe &= chosen == before
    engine.factors.chosen = chosen
    newton.stale = not _is_near(kept.weight[chosen], weight)


@compiled
def _is_near(factored: float, weight: float) -> bool:
    return abs(factored - weight) <= NEAR * weight


@compiled
def _set_for(engine: Engine, weight: float) -> int:
    kept = engine.kept
    if weight == 0:
        return INSTANT_SET
    if _is_near(engine.options.implicit_share * engine.clock.step, weight):
        return WHOLE_SET
    if not _is_near(kept.weight[FIRST_CUT_SET + kept.last_cut], weight):
        kept.last_cut = 1 - kept.last_cut
    return FIRST_CUT_SET + kept.last_cut


@compiled
def discard_factors(engine: Engine) -> None:
    for each in range(SETS):
        engine.kept.weight[each] = UNUSABLE
    engine.newton.stale = True


@compiled
def outdate_network(engine: Engine) -> None:
    """An admittance has changed. The factors may still serve, but are no longer exact for it."""
    for each in range(SETS):
        engine.kept.growth[each] = math.inf
    engine.equations.is_balanced = engine.newton.is_balanced = False
    engine.network.changed_at = engine.clock.tick


@compiled
def holds_network(engine: Engine, size: float) -> bool:
    """Whether a solve for a residual of that size leaves none at the buses with no device."""
    is_exact = size * engine.kept.growth[engine.factors.chosen] < MOST_ROUNDED
    return bool(is_exact and not engine.factors.unsafe)


@compiled
def begin_account(engine: Engine) -> None:
    """The chosen set is new."""
    kept, chosen = engine.kept, engine.factors.chosen
    kept.best_mean[chosen], kept.wasted[chosen] = kept.mean[chosen], 0.0


@compiled
def has_aged(engine: Engine, iterations: int) -> bool:
    """Count the iterations of a solve with the chosen set. True if new factors would pay."""
    kept, chosen = engine.kept, engine.factors.chosen
    kept.mean[chosen] += MEAN_SHARE * (iterations - kept.mean[chosen])
    best = max(min(kept.best_mean[chosen] - SINKING, kept.mean[chosen]), 1.0)
    kept.best_mean[chosen] = best
    kept.wasted[chosen] = max(kept.wasted[chosen] + iterations - best - SCATTER, 0.0)
    return bool(kept.wasted[chosen] >= FACTORISATION_COST)
