"""The range of time that a study and every host keep to."""

# Beyond this many seconds, a double no longer tells instants 2 ns apart.
LATEST_TIME = 8e6
