"""HELICS's C interface. Import it only from here.

On Linux its wheel exports a C++ runtime of its own. If that starts before the system's, the
system's streams read no numbers, and a block in C++ goes wrong or hangs. CasADi starts the
system's.
"""

import casadi  # noqa: F401
from helics.capi import ffi, lib

__all__ = ["ffi", "lib"]
