from gridoxide.devices.unit.inverters.der_a import DerA
from gridoxide.devices.unit.roles import Machine
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language.maths import Expr


class DERA1(DerA, Machine):
    """Many small inverters as one unit (WECC's DER_A), with partial tripping.

    It is a current source, which cannot energise an island and does not use ZSORCE. Below 0.6 pu
    it finds its angle as [REGCA1](regca1.md) does. For a load's distributed generation, see
    [DERADG](deradg.md).

    **Orders.** `pref` and `qref` are inputs, and so is `vref` if KQV is above 0. With PFFLAG = 1,
    `qref` is the reactive power at the starting active power, and so sets the power factor. The
    frequency control feeds back its own order, as specified, so it does not make up for inverters
    that have tripped. A 5 ms lag, `p_ramped`, carries the limits DPMAX and DPMIN.

    **Voltage tripping.** The share that runs, `running`, falls in a straight line from 1 at VL1 to
    0 at VL0, and likewise from VH1 to VH0. What follows depends on how long the voltage stays:

    | Below | For | Afterwards |
    |---|---|---|
    | VL1 | less than TVL1 | all return |
    | VL1 | TVL1 or more | of those that are stopped from then on, the share VRFRAC returns |
    | VL0 | TVL0 or more | none return, and `low_v_trip` is 1 |

    The specification takes the voltage at the instant when TVL1 runs out. Here, if the same dip
    then deepens, its lowest voltage counts.

    **Frequency tripping.** All trip once the bus's frequency has been below FL for TFL, or above
    FH for TFH, while the voltage is above VPR.

    Trips last for the rest of the run, even if the unit's breaker is reclosed. They are timed to
    the step, and are not listed among the relay actions: watch `running`. A pair of thresholds
    that is out of order, or that the start lies beyond, is reported and trips nothing.

    The typical values are those of public test cases, for an inverter that does not regulate
    voltage. FL and FH are wide enough for both 50 and 60 Hz, so give your grid code's own.
    """

    user_names = ("DERAU1",)
    validation = (
        "PSS/E (`dera_line_trip`), at constant power factor and normal voltage: within 2e-5 pu "
        "once that case's load is constant current in P, as the recording implies. Its tripping, "
        "limits and controls: closed forms of the specification only."
    )

    def equations(self, wires: Unit) -> None:
        def orders(name: str) -> Expr:
            is_reactive = name == "qref"
            return wires.reactive_set_point(wires.start_q) if is_reactive else getattr(wires, name)

        wires.i_real, wires.i_imaginary = self.der_current(
            wires.bus_voltage,
            wires.base_speed,
            wires.start_p,
            wires.start_q,
            online=wires.online,
            orders=orders,
        )
