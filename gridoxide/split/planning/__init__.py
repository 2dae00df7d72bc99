"""Turns a whole study into one for each part. `folder.py` has the order of things."""
