"""A study as an FMU, or as a Modelica block. Only `entry.load` is called from outside."""
