"""`pythonfmu build -f compensator.py` writes Compensator.fmu."""

import math

from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Real


class Compensator(Fmi2Slave):
    """Generates reactive power as the voltage falls below where it started."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.v = self.v0 = 1.0  # pu
        self.q = 0.0  # Mvar generated
        self.rating, self.droop, self.lag = 200.0, 0.05, 0.1  # Mvar, pu, s
        self.register_variable(Real("v", causality=Fmi2Causality.input))
        self.register_variable(Real("q", causality=Fmi2Causality.output))
        for name in ("rating", "droop", "lag"):
            self.register_variable(
                Real(name, causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed)
            )

    def exit_initialization_mode(self):
        self.v0 = self.v

    def do_step(self, current_time, step_size):
        share = max(-1.0, min(1.0, (self.v0 - self.v) / self.droop))
        wanted = share * self.rating * self.v**2
        self.q = wanted + (self.q - wanted) * math.exp(-step_size / self.lag)
        return True
