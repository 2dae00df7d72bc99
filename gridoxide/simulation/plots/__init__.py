"""The plot of a run, for `run --plot` and `Result.plot`."""
