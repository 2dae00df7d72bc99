"""A study as a block in a Modelica package, which drives the native FMU's binary."""
