from gridoxide.devices.dc_link.cdc4t import CDC4T
from gridoxide.devices.dc_link.switching import all_of
from gridoxide.devices.dc_link.wiring import TwoTerminal
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, either, maximum


class CDC6T(CDC4T):
    """Two-terminal DC line as CDC4T, with delayed protection, and blocking from the inverter.

    The record is `'NAME' 'CDC6T' fields /`. [CDC4T](cdc4t.md) describes the first 22 fields and
    their typical values, and [DC links](../guides/dc-links.md) the signals, the start and
    the controls.

    The line also blocks once the rectifier's AC voltage has been below VDEBLK for TDEBLK. It
    restarts when that has been above VUNBL for TREBLK. An inverter's AC voltage below VINBLK blocks
    it TCOMB later, even if the voltage has recovered by then; that block ends when the voltage has
    been above VUNBY for TINBLK. Either block lasts at least TBLOCK.

    The inverter is also bypassed once its AC voltage has been below VACBYP for TDEBYP. A bypass
    ends when that has been above VUNBY for TINBYP, and lasts at least TBYPAS. A negative time is 0.
    """

    vdeblk = Parameter("rectifier's AC voltage below which it blocks later", typical=0.65)
    tdeblk = Parameter("delay below VDEBLK", unit="s", typical=0.1)
    treblk = Parameter("time above VUNBL before a restart", unit="s", typical=0.05)
    vinblk = Parameter("inverter's AC voltage below which the line blocks", typical=0.3)
    tcomb = Parameter("time that a block by VINBLK takes to the rectifier", unit="s", typical=0.03)
    vacbyp = Parameter("inverter's AC voltage below which it is bypassed later", typical=0.65)
    tdebyp = Parameter("delay below VACBYP", unit="s", typical=0.05)
    tinblk = Parameter("time above VUNBY before the inverter's block ends", "s", typical=0.05)
    tinbyp = Parameter("time above VUNBY before a bypass ends", unit="s", typical=0.05)
    tvrdc = Parameter("lag of the rectifier's measured DC voltage", "s", at_least=0, typical=0.05)

    def _measured_rectifier(self, wires: TwoTerminal, inverter: Expr, current: Expr) -> Expr:
        start = wires.start_kv + wires.resistance * wires.start_ka
        return self._measure("vdc_from_measured", wires.vdc_from, start, "TVRDC", self.tvrdc)

    def _blocking(self, wires: TwoTerminal, blocks: Expr) -> Expr:
        (rectifier, inverter), stopped = wires.vm, self.flag("stopped")
        self.turn("block", "stopped", True, blocks)
        self.turn("delayed_block", "stopped", True, self.vdeblk - rectifier, delay=self.tdeblk)
        is_well = all_of(rectifier - self.vunbl, -blocks)
        self._end("restart", "stopped", stopped, is_well, self.treblk, self.tblock)

        flag = "stopped_by_inverter"
        by_inverter, is_well = self.flag(flag), inverter - maximum(self.vunby, self.vinblk)
        self.turn("inverter_block", flag, True, self.vinblk - inverter, breaker=self.tcomb)
        self._end("inverter_restart", flag, by_inverter, is_well, self.tinblk, self.tblock)
        return either(stopped, by_inverter)

    def _bypassing(self, wires: TwoTerminal, bypassed: Expr, sags: Expr) -> None:
        inverter = wires.vm[1]
        self.turn("bypass", "bypassed", True, sags)
        self.turn("delayed_bypass", "bypassed", True, self.vacbyp - inverter, delay=self.tdebyp)
        self._end("unbypass", "bypassed", bypassed, inverter - self.vunby, self.tinbyp, self.tbypas)

    def _end(
        self, event: str, flag: str, is_set: Expr, is_well: Expr, delay: Expr, shortest: Expr
    ) -> None:
        """Clear a flag once `is_well` has been above 0 for `delay`, and it is `shortest` old."""
        # The two times run together, so the delay may begin that much ahead of the other's end.
        waited = self.overdue(f"{flag}_timer", is_set, shortest - maximum(delay, 0))
        self.turn(event, flag, False, all_of(is_well, waited), delay=delay)
