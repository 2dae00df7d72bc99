"""Trains the learned load and plant of `devices/learned.py` on recordings."""
