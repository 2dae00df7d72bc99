"""Error against time, for gridoxide and for other programs."""
