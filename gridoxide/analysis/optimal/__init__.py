"""Chooses parameters and input profiles that minimise a cost, within limits on the run."""
