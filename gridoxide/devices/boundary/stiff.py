"""A study's boundaries: ports at which the grid and a stiff partner hold each other's source."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.boundary.partners import Partners
from gridoxide.devices.families import voltage_family
from gridoxide.devices.kind import Case, WiringValues
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Family
from gridoxide.engine import state
from gridoxide.engine.codes import Probe
from gridoxide.language import Parameter, Wire, Wiring, scope_of
from gridoxide.language.declarations import Source
from gridoxide.language.maths import (
    Expr,
    absolute,
    atan2,
    both,
    cos,
    magnitude,
    maximum,
    minimum,
    sin,
    where,
)
from gridoxide.network.admittance import sum_by_bus
from gridoxide.network.grid import IndexArray

_LEAST_IMPEDANCE = 1e-7  # pu; a tenth of a bolted fault's
# Two sources are opposed within 11° of it. The angle of one that a fault has shorted means little.
_OPPOSED_COSINE, _LEAST_SOURCE = -0.98, 0.3
# A side has opened its breaker if it offers this many times the partner's starting impedance.
_OPEN, _USUAL_IMPEDANCE = 1000.0, 0.1  # a smaller one counts as this, in pu
_BACKWARDS = -0.05  # of an impedance's size; loads that generate may leave a part just below zero
_FURTHEST_FREQUENCY = 0.5  # from nominal, as a share of it


class PartnerSource(Wiring):
    """The partner's Thévenin source, behind its impedance. Per unit on the system base."""

    start_e = Parameter("the partner's source")
    start_e_angle = Parameter("its angle", unit="rad")
    start_r = Parameter("the partner's resistance")
    start_x = Parameter("and its reactance")

    p_drawn = Wire("active power", "MW")
    q_drawn = Wire("reactive power", "Mvar")
    our_e = Wire("the grid's own source", "pu")
    our_angle = Wire("its angle", "rad")

    def equations(self, wires: "PartnerSource") -> None:
        nominal = self.angle("_nominal", 0.0)
        self.initially(nominal)
        size = self.input("their_e", self.start_e)
        given = self.input("their_angle", self.start_e_angle, "rad")
        slip = self.input("their_freq", self.frequency, "Hz") - self.frequency
        angle = nominal + self._turning_angle(given, slip)
        r, x = self.input("their_r", self.start_r), self.input("their_x", self.start_x)
        self._doubt_partner(size, slip, r, x)
        x = where(r * r + x * x < _LEAST_IMPEDANCE**2, _LEAST_IMPEDANCE, x)
        real, imaginary = self.bus_voltage
        along, across = size * cos(angle) - real, size * sin(angle) - imaginary
        scale = self.online / (r * r + x * x)
        first, second = scale * (r * along + x * across), scale * (r * across - x * along)
        # The engine finds the grid's impedance with these probes.
        probes = [self.trace.setting(f"{self.scope}_probe_{axis}", 0.0) for axis in "01"]
        self.inject(first + probes[0], second + probes[1])
        self.p_drawn = -(real * first + imaginary * second) * self.system_mva
        self.q_drawn = -(imaginary * first - real * second) * self.system_mva
        our_r, our_x = (self.trace.setting(f"{self.scope}_our_{axis}", 0.0) for axis in "rx")
        ours = real - our_r * first + our_x * second, imaginary - our_r * second - our_x * first
        self.our_e = magnitude(*ours)
        self.our_angle = atan2(
            ours[1] * cos(nominal) - ours[0] * sin(nominal),
            ours[0] * cos(nominal) + ours[1] * sin(nominal),
        )
        cosine_times_ours = ours[0] * cos(angle) + ours[1] * sin(angle)
        is_opposed = size * cosine_times_ours < _OPPOSED_COSINE * self.our_e * absolute(size)
        counts = (absolute(size) > _LEAST_SOURCE) * (self.our_e > _LEAST_SOURCE) * self.online
        most = _OPEN * maximum(magnitude(self.start_r, self.start_x), _USUAL_IMPEDANCE)
        is_tied = magnitude(r + our_r, x + our_x) < most
        self.remember("_opposed", is_opposed * counts * is_tied)
        self.terminal.acts_as = "source"
        self.trace.sources.append(Source(self.scope, 0.0, "", False))

    def _doubt_partner(self, size: Expr, slip: Expr, r: Expr, x: Expr) -> None:
        """A host feeds zero to an input that nobody has connected."""
        impedance = magnitude(r, x)
        for name, is_odd, text in (
            ("_source", size < 0, "their_e is negative. Give the source's size"),
            (
                "_frequency",
                both(absolute(slip) > _FURTHEST_FREQUENCY * self.frequency, size > _LEAST_SOURCE),
                "their_freq is far from nominal. Give the frequency itself, in Hz",
            ),
            (
                "_short",
                impedance < _LEAST_IMPEDANCE,
                "their_r and their_x are zero. Give the partner's impedance",
            ),
            (
                "_backwards",
                # A side with no source may well be a capacitor.
                both(minimum(r, x) < _BACKWARDS * impedance, size > _LEAST_SOURCE),
                "their_r or their_x is negative, which few partners' are. Check its sign",
            ),
        ):
            self.warn_when(name, self.online * is_odd - 0.5, text)

    def _turning_angle(self, given: Expr, slip: Expr) -> Expr:
        """It turns on at `their_freq` from when it was last given. Held still, it would be half an
        exchange late on average, which acts as a brake on every swing."""
        turned = self.integrate("_turned", math.tau * slip, starts_at=0.0)
        is_new = given != self.remember("_given", given, given)
        kept = self.trace.symbol(self.scope + "_origin")
        origin = where(is_new, turned, kept)
        self.remember("_origin", origin)
        return given + (turned - origin)


class Boundaries(Partners):
    prefix, noun, plural, wiring = "boundary", "boundary", "boundaries", PartnerSource
    name_parts = "NAME"

    def __init__(self, case: Case):
        tables = case.study.boundaries
        super().__init__(case, tables)
        self._power = np.array([complex(t.p, t.q) for t in tables], complex) / case.grid.base_mva
        self._impedance = np.array([complex(t.r, t.x) for t in tables], complex)

    def families(self, tables: SignalTables) -> Iterator[Family]:
        for group in self.groups:
            family = self.family(group, 0, tables)
            voltages = voltage_family(self.prefix, self.names, self.bus, tables).outputs
            ours = {f"our_{axis}": group.setting(f"{scope_of(0)}_our_{axis}") for axis in "rx"}
            family.outputs = voltages | family.outputs
            family.outputs["our_freq"] = Column(Probe.OFFERED_FREQ, np.arange(len(self.bus)), "Hz")
            family.outputs |= {name: Column(Probe.SETTING, at, "pu") for name, at in ours.items()}
            family.inputs = {k: each._replace(is_listed=True) for k, each in family.inputs.items()}
            yield family

    def table(self) -> state.Boundaries:
        slots = []
        for group in self.groups:
            given = {each.name: each.setting for each in group.trace.inputs}
            names = "online", "their_r", "their_x", "_probe_0", "_probe_1", "_our_r", "_our_x"
            keys = (scope_of(0) + name for name in (*names, "_opposed", "their_freq"))
            slots.append(np.column_stack([group.setting(given.get(key, key)) for key in keys]))
        island = np.zeros(len(self.bus), np.int32)
        return state.Boundaries(bus=joined([self.bus]), slot=joined(slots), island=island)

    def shape(self, draft: Draft) -> None:
        """As at a port, power that comes out of a load changes no power flow."""
        count = len(draft.taken)
        for group in self.groups:
            is_online = draft.engine.devices.data[group.switches[:, 0]] != 0
            text = "Boundaries at a bus with no load to take their power from add it instead"
            is_taken = self._takes_from_load(draft.grid, self._power, text)
            draft.taken += sum_by_bus(self.bus, self._power * is_taken, count)
            added = self._power * is_online - self._power * is_taken
            draft.added += sum_by_bus(self.bus, added, count)
            self._stop_units(draft, self._units[~is_online[self._is_unit]])

    def _stop_units(self, draft: Draft, rows: IndexArray) -> None:
        """The power flow has a unit where the boundary stands for one."""
        if len(rows):
            running = draft.grid.units.in_service.copy()
            running[rows] = False
            draft.grid = replace(draft.grid, units=replace(draft.grid.units, in_service=running))

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        power, voltage = self._power.copy(), point.voltage[self.bus]
        power[self._is_unit] = -point.flow.unit_power[self._units]
        source = voltage - self._impedance * (power / voltage).conj()
        values = {
            "start_e": np.abs(source),
            "start_e_angle": point.flow.angle[self.bus] + np.angle(source / voltage),
            "start_r": self._impedance.real,
            "start_x": self._impedance.imag,
        }
        return super().start_values(rows, point) | {name: values[name][rows] for name in values}
