"""Runs other people's co-simulation FMUs, through FMPy. It knows nothing of grids."""
