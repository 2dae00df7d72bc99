from gridoxide.devices.load.motors.induction import InductionMotor
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr


class CIM6BL(InductionMotor):
    """[CIM5BL](cim5bl.md) with a load torque of `torque`·(A·speed² + B·speed + C0 + D·speed^E)."""

    validation = "OpenIPSL (`cim6_double_cage_fault`), and the torque curve as a closed form."

    a = Parameter("coefficient of speed squared", unit="", typical=1)
    b = Parameter("coefficient of speed", unit="", typical=0)
    d = Parameter("coefficient of speed^E", unit="", typical=0)
    e = Parameter("exponent of speed in the term with D", unit="", typical=0)
    c0 = Parameter("constant term", unit="", typical=0)
    tnom = Parameter("`torque`, for a motor that starts at rest", typical=0.8)

    def load_curve(self, speed: Expr) -> Expr:
        self.require(self.a + self.b + self.d + self.c0 > 0, "A + B + C0 + D must be above 0")
        return (self.a * speed + self.b) * speed + self.c0 + self.d * speed**self.e

    @property
    def torque_from_rest(self) -> Expr:
        return self.tnom
