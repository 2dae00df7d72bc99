"""Sparse linear systems, (A_b + T_b·A_s)·T_v·y = b_b + T_b·b_s. Nothing here knows about grids.

`Assembly`, `Factorization`, `Options`, `Solution` and `SingularError` are public. The other
names are the same system in the form that compiled code refills: 2×2 blocks on a pattern that
is declared once, with inner blocks in rows of lanes, and ties for a row transform.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gridoxide.assembly.elimination import (
    INNER_BACKWARD,
    INNER_FORWARD,
    OUTER_BACKWARD,
    OUTER_FORWARD,
    SOLVE_STAGES,
    Factors,
    begin_factoring,
    collect,
    distribute,
    factor,
    factor_half,
    factor_inner,
    finish_factoring,
    handed_values,
    join_halves,
    rough_values,
    solve,
    solve_half,
    solve_inner,
)
from gridoxide.assembly.inner import backward_inner, forward_inner
from gridoxide.assembly.joining import balance, find_tie_flows, join
from gridoxide.assembly.options import Options
from gridoxide.assembly.outer import outdate_row
from gridoxide.assembly.pattern import InnerBlocks, LinearSystem, Pattern
from gridoxide.assembly.pivoted import PivotedFallback, PivotedSolver
from gridoxide.assembly.plan import plan_factors
from gridoxide.assembly.singular import SingularError

if TYPE_CHECKING:
    from gridoxide.assembly.assembly import Assembly
    from gridoxide.assembly.factorization import Factorization, Solution

__all__ = [
    "INNER_BACKWARD",
    "INNER_FORWARD",
    "OUTER_BACKWARD",
    "OUTER_FORWARD",
    "SOLVE_STAGES",
    "Assembly",
    "Factorization",
    "Factors",
    "InnerBlocks",
    "LinearSystem",
    "Options",
    "Pattern",
    "PivotedFallback",
    "PivotedSolver",
    "SingularError",
    "Solution",
    "backward_inner",
    "balance",
    "begin_factoring",
    "collect",
    "distribute",
    "factor",
    "factor_half",
    "factor_inner",
    "find_tie_flows",
    "finish_factoring",
    "forward_inner",
    "handed_values",
    "join",
    "join_halves",
    "outdate_row",
    "plan_factors",
    "rough_values",
    "solve",
    "solve_half",
    "solve_inner",
]
_HOMES = {"Assembly": "assembly", "Factorization": "factorization", "Solution": "factorization"}


def __getattr__(name: str) -> Any:
    """These need SciPy, which takes longer to load than a small study takes to run."""
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
