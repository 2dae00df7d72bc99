"""Reduces a run to the figures of its verdict, point by point. It changes no solution."""
