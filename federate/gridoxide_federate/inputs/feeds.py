"""A feed is one HELICS input. Its values are checked, and converted to the grid's units."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from gridoxide import Signal
from gridoxide_federate.broker.c_api import call, text
from gridoxide_federate.broker.library import ffi, lib
from gridoxide_federate.config import InputEntry
from gridoxide_federate.inputs.signal_names import adds_up
from gridoxide_federate.inputs.wiring import Wiring
from gridoxide_federate.shared.context import Context
from gridoxide_federate.shared.units import accepted_units, common_unit, stated_units_per, units_per
from gridoxide_federate.shared.value_parser import accepted_values, is_acceptable, parsed

_NUMBERS = (lib.HELICS_DATA_TYPE_DOUBLE, lib.HELICS_DATA_TYPE_INT)
_LONGEST_TEXT = 256
_PHASES = 3


class Feed:
    """A single value. It subscribes to `publication`, and can be targeted if it has a `name`."""

    kind = "double"

    def __init__(
        self,
        context: Context,
        wiring: Wiring,
        entry: InputEntry,
        publication: str | None,
        name: str,
    ):
        self._context, self.wiring, self.signals = context, wiring, wiring.signals
        self.publication, self.name, self.key = publication, name, publication or name
        self.entry, self._stated_unit = entry, entry.unit or wiring.unit
        if entry.unit and wiring.unit not in (None, entry.unit):
            context.warn(
                f"{context.config.path}: '{entry.unit}' replaces '{wiring.unit}' as the unit of "
                f"'{self.key}'."
            )
        self._is_optional = wiring.optional or entry.optional
        self.sender = ""  # the federate that publishes it
        self.heard_at = -math.inf
        self.handle: Any = None
        self._quantities = self._measured_as()
        self._units_per = [
            stated_units_per(q, self._stated_unit, "input") for q in self._quantities
        ]
        self._sums_phases = wiring.shape != "vector" and adds_up(self.signals[0])
        self._is_double = False  # then HELICS's own reading is exact, and the fastest
        self._shown_unit = self._stated_unit or common_unit(self._quantities)

    @property
    def is_connected(self) -> bool:
        return bool(lib.helicsInputGetOption(self.handle, lib.HELICS_HANDLE_OPTION_CONNECTIONS) > 0)

    def for_source(self, publication: str) -> "Feed":
        """A copy that subscribes to only one of the publications that reach this feed."""
        return type(self)(self._context, self.wiring, self.entry, publication, "")

    def register(self, is_typed: bool) -> None:
        """Creates the HELICS input. Its type and unit only inform partners' queries: values are
        read as they were sent."""
        is_switch = self.kind == "double" and self.signals[0].boolean
        kind = "any" if not is_typed else "bool" if is_switch else self.kind
        declared = (each.encode() for each in (self.name, kind, self._shown_unit))
        register = lib.helicsFederateRegisterGlobalTypeInput
        self.handle = call(register, self._context.helics.handle, *declared)
        options = self.entry.options | {lib.HELICS_HANDLE_OPTION_IGNORE_UNIT_MISMATCH: 1}
        if self._is_optional:
            options[lib.HELICS_HANDLE_OPTION_CONNECTION_OPTIONAL] = 1
        for option in options.items():
            call(lib.helicsInputSetOption, self.handle, *option)
        if self.entry.tolerance:
            call(lib.helicsInputSetMinimumChange, self.handle, self.entry.tolerance)
        if self.publication:
            call(lib.helicsInputAddTarget, self.handle, self.publication.encode())

    def connect(self) -> str:
        """Once every partner has joined: learns the unit. Returns what is wrong, if anything is."""
        if self.is_connected:
            is_unconverted = self._declared_unit() in ("", self._shown_unit)
            self._is_double = is_unconverted and self.kind == self._declared_type() == "double"
            return self._wrong_type() or self._adopt_unit()
        if not self.publication or self._is_optional:
            return ""
        return (
            f"{self.wiring.table} feeds {self.wiring.label} from '{self.key}', which no federate "
            f"publishes.{self._context.nearest(self.key, 'publications')}\n"
            "Correct the key, make the broker wait for its publisher (-f), or mark it optional."
        )

    def take(self) -> list[tuple[Signal, float]]:
        """The value that has arrived. A bad one is skipped with a warning."""
        now = self.heard_at = self._context.now
        scale, label = self.wiring.scale, self.wiring.label
        if self._is_double:
            signal, value = self.signals[0], lib.helicsInputGetDouble(self.handle, ffi.NULL)
            if is_acceptable(signal, value):
                return [(signal, scale * value / self._units_per[0])]
        buffer = call(lib.helicsInputGetDataBuffer, self.handle)
        lib.helicsInputClearUpdate(self.handle)
        try:
            values = self._decode(buffer)
            if len(values) == len(self.signals) and all(map(is_acceptable, self.signals, values)):
                converted = zip(self.signals, values, self._units_per, strict=True)
                return [(signal, scale * value / per) for signal, value, per in converted]
            is_number = lib.helicsDataBufferType(buffer) in _NUMBERS and len(values) == 1
            sent = values[0] if is_number else _as_text(buffer)
        finally:
            lib.helicsDataBufferFree(buffer)
        self._context.warn(
            f"At t = {now:.9g} s, the value {sent!r:.40} from '{self.key}' is skipped: "
            f"{label} takes {self._wanted()}.",
            subject=label,
        )
        return []

    def _measured_as(self) -> Sequence[Signal]:
        return self.signals

    def _decode(self, buffer: Any) -> list[float]:
        """Reads a value by its own type, since HELICS's text for a double has only six decimals."""
        kind = lib.helicsDataBufferType(buffer)
        if kind in _NUMBERS:
            return [lib.helicsDataBufferToDouble(buffer)]
        if kind == lib.HELICS_DATA_TYPE_VECTOR and self._sums_phases:
            phases = _as_vector(buffer, _PHASES)
            return [sum(phases)] if len(phases) in (1, _PHASES) else []
        value = parsed(self.signals[0], _as_text(buffer))
        return [] if value is None else [value]

    def _wanted(self) -> str:
        return accepted_values(self.signals[0]) + ", or three phases" * self._sums_phases

    def _unfit_types(self) -> tuple[str, ...]:
        return ("complex", "named_point") + ("vector",) * (not self._sums_phases)

    def _source(self) -> str:
        return f"'{self.key}'" if self.publication else f"the publication that targets '{self.key}'"

    def _declared_type(self) -> str:
        return text(lib.helicsInputGetPublicationType(self.handle))

    def _declared_unit(self) -> str:
        return text(lib.helicsInputGetInjectionUnits(self.handle))

    def _wrong_type(self) -> str:
        kind = self._declared_type()
        is_lossy = kind == "bool" and not self.signals[0].boolean
        if not is_lossy and not any(unfit in kind for unfit in self._unfit_types()):
            return ""
        return (
            f"{self._source()} has the type {kind}, but {self.wiring.label} takes "
            f"{self._wanted()}.\nPublish it as a {self.kind.removeprefix('double_')}."
        )

    def _adopt_unit(self) -> str:
        stated = self._stated_unit
        unit = self._declared_unit() or stated or ""
        for row, quantity in enumerate(self._quantities):
            count = units_per(quantity, unit)
            # In a config, as in HELICS, the unit of the input need not be the publication's.
            if stated and not self.entry.unit and count not in (None, self._units_per[row]):
                return (
                    f"{self._source()} is in '{unit}', but {self.wiring.table} says '{stated}'.\n"
                    "Correct one of them."
                )
            if count is not None:
                self._units_per[row] = count
            # A stated unit may stand in for an unknown one, but not for another quantity's.
            elif not stated or _is_known_unit(unit):
                return (
                    f"{self._source()} is in '{unit}', which does not convert for "
                    f"{self.wiring.label}.\nPublish it with {accepted_units(quantity)}."
                )
            elif row == 0:
                self._context.warn(
                    f"{self._source()} is in '{unit}', which the grid does not know. It is read "
                    f"as '{stated}': if that is wrong, publish it with {accepted_units(quantity)}."
                )
        return ""


class VectorFeed(Feed):
    """A value for each of several inputs."""

    kind = "double_vector"

    def _decode(self, buffer: Any) -> list[float]:
        return _as_vector(buffer, len(self.signals))

    def _wanted(self) -> str:
        return f"a vector of {len(self.signals)} values, each {super()._wanted()}"

    def _unfit_types(self) -> tuple[str, ...]:
        return "complex", "named_point"


class ComplexFeed(Feed):
    """A port's `p` and `q` as one value."""

    kind = "complex"

    def _measured_as(self) -> Sequence[Signal]:
        return [Signal(self.wiring.label, "MVA", False)] * 2

    def _decode(self, buffer: Any) -> list[float]:
        kind = lib.helicsDataBufferType(buffer)
        if kind == lib.HELICS_DATA_TYPE_COMPLEX_VECTOR:
            parts = _as_vector(buffer, 2 * _PHASES, is_complex=True)
            # HELICS's Python package sends twice the length, and stray memory as the second half.
            if len(parts) // 2 not in (1, _PHASES, 2 * _PHASES):
                return []
            return [sum(parts[::2][:_PHASES]), sum(parts[1::2][:_PHASES])]
        if kind == lib.HELICS_DATA_TYPE_VECTOR:
            parts = _as_vector(buffer, _PHASES)
            # HELICS itself reads two values as the parts of one complex number.
            if len(parts) != 2:
                return [sum(parts), 0.0] if len(parts) in (1, _PHASES) else []
        power = lib.helicsDataBufferToComplexObject(buffer)
        return [power.real, power.imag]

    def _wanted(self) -> str:
        return "a finite complex number, or three phases"

    def _unfit_types(self) -> tuple[str, ...]:
        return ("named_point",)

    def _adopt_unit(self) -> str:
        if self._stated_unit or self._declared_unit():
            return super()._adopt_unit()
        key = "load_unit" if self.wiring.table == "[[helics.port]]" else "unit"
        return (
            f"{self._source()} has no unit, and VA and MVA are both common.\n"
            f"Publish it with one, or give {key} in {self.wiring.table}."
        )


Arrival = tuple[Feed, Signal, float]


def arrivals(feeds: list[Feed]) -> Iterator[Arrival]:
    """Each new value, with its feed and the signal that it is for."""
    is_updated = lib.helicsInputIsUpdated
    for feed in feeds:
        if is_updated(feed.handle):
            for signal, value in feed.take():
                yield feed, signal, value


def new_feed(context: Context, wiring: Wiring, publication: str | None, name: str = "") -> Feed:
    kind = {"scalar": Feed, "vector": VectorFeed, "complex": ComplexFeed}[wiring.shape]
    entry = context.config.interfaces.input_entry(wiring.label, publication or name)
    return kind(context, wiring, entry, publication, name)


def _is_known_unit(unit: str) -> bool:
    return any(units_per(Signal("", own, False), unit) for own in ("MW", "Mvar", "MVA", "pu", "kV"))


def _as_vector(buffer: Any, most: int, is_complex: bool = False) -> list[float]:
    """Reads up to `most` + 1 values, so that too long a vector shows. A complex one is two."""
    width, count = 1 + is_complex, ffi.new("int *")
    values = ffi.new("double[]", width * (most + 1))
    read = lib.helicsDataBufferToComplexVector if is_complex else lib.helicsDataBufferToVector
    read(buffer, values, most + 1, count)
    return list(ffi.unpack(values, width * count[0]))


def _as_text(buffer: Any) -> str:
    letters = ffi.new("char[]", _LONGEST_TEXT + 1)
    lib.helicsDataBufferToString(buffer, letters, _LONGEST_TEXT, ffi.new("int *"))
    return text(letters) + ("..." if lib.helicsDataBufferStringSize(buffer) > _LONGEST_TEXT else "")
