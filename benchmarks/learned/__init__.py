"""The learned feeder beside OpenDSS, and the time that a large network takes to compile."""
