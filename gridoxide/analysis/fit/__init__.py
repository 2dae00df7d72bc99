"""Adjusts a study's parameters until its runs match recordings."""

from gridoxide.analysis.fit.estimates import Estimate, Match, estimates, matches
from gridoxide.analysis.fit.search import Fit

__all__ = ["Estimate", "Fit", "Match", "estimates", "matches"]
