"""How a run's outputs change with its parameters, and which of those the outputs can tell apart."""
