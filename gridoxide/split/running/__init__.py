"""A part in step with the others. `part.py` has the order of things."""
