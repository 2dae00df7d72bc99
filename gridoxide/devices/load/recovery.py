from gridoxide.devices.load.static import REGULATES_BELOW, constant_power, regulated
from gridoxide.devices.load.wiring import Load, LoadModel
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, clamp, minimum


class RECOVERY(LoadModel):
    """A load that recovers exponentially from a change of voltage, after Karlsson and Hill.

    With v as the voltage over its starting value, the load draws P0·(xp + v^ALPHA_T), where
    TP·dxp/dt = v^ALPHA_S − v^ALPHA_T − xp. So it answers a step with the transient exponent, and
    ends with the steady one. Reactive power does likewise, with TQ and the two BETAs.

    Below `pqbrak` both powers of v fall as an impedance's would, and the recovered part fades as
    constant-power load does. While the load is off or its bus dead, xp and xq decay. The typical
    values are our choice: an impedance that regains its power in a minute or so.
    """

    has_record = False
    validation = "The closed form of its answer to a step of voltage."

    tp = Parameter("recovery time of active power", unit="s", above=0, typical=60.0)
    alpha_s = Parameter("steady exponent of active power", unit="", at_least=0, typical=0.0)
    alpha_t = Parameter("transient exponent of active power", unit="", at_least=0, typical=2.0)
    tq = Parameter("recovery time of reactive power", unit="s", above=0, typical=60.0)
    beta_s = Parameter("steady exponent of reactive power", unit="", at_least=0, typical=0.0)
    beta_t = Parameter("transient exponent of reactive power", unit="", at_least=0, typical=2.0)

    def equations(self, wires: Load) -> None:
        g = self._admittance(wires, "xp", self.tp, (self.alpha_s, self.alpha_t))
        b = self._admittance(wires, "xq", self.tq, (self.beta_s, self.beta_t))
        wires.draw_admittance(wires.start_p * g, -wires.start_q * b)

    def _admittance(self, wires: Load, name: str, time: Expr, exponents: tuple[Expr, Expr]) -> Expr:
        """For each pu of starting power."""
        knee, start = minimum(wires.pqbrak, wires.start_vm), wires.start_vm
        bounded = clamp(wires.vt, knee, REGULATES_BELOW) * (1 / start)
        steady, transient = (bounded ** (exponent - 2) * (1 / start**2) for exponent in exponents)
        lacking = wires.online * (steady - transient) * wires.vt**2
        recovered = self.lag(name, lacking, time)
        whole = transient + recovered * constant_power(regulated(wires.vt), knee)
        return self.ease * whole + (1 - self.ease) * (1 + recovered) * (1 / start**2)
