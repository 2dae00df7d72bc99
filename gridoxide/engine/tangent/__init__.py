"""Carries derivatives through a run: each is one more right-hand side for the step's factors.

This is a library of its own, which follows the engine. See docs/reference/sensitivities.md.
"""
