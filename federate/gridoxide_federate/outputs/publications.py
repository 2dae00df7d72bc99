"""Publishes the study's outputs."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from gridoxide import Signal
from gridoxide_federate.broker.c_api import call, check
from gridoxide_federate.broker.library import ffi, lib
from gridoxide_federate.config.keys import vector_name
from gridoxide_federate.shared.context import Context
from gridoxide_federate.shared.units import common_unit, stated_units_per
from gridoxide_federate.timing.timetable import Beat


def register_publication(context: Context, key: str, kind: str, unit: str) -> Any:
    register = lib.helicsFederateRegisterGlobalTypePublication
    return call(register, context.helics.handle, key.encode(), kind.encode(), unit.encode())


class VectorNames:
    """Publishes the names of a vector's signals, as JSON under `KEY/names`."""

    def __init__(self, context: Context, key: str, signals: Sequence[Signal]):
        self._text = json.dumps([signal.name for signal in signals]).encode()
        key = context.key("publication", f"{key}/names", "")
        self._handle = register_publication(context, key, "string", "")

    def publish(self) -> None:
        call(lib.helicsPublicationPublishString, self._handle, self._text)


class _Output:
    """One [[helics.output]]: a signal, or a vector of all that a pattern matches."""

    def __init__(self, context: Context, table: dict[str, Any]):
        self._read = context.simulation.reader(table["signal"])
        signals, unit = self._read.signals, table["unit"]
        self.carried = {signal.name for signal in signals}
        self._factors = table["scale"] * np.array(
            [stated_units_per(signal, unit, "output") for signal in signals]
        )
        self.beat = context.timetable.beat(table["period"])
        key = context.key("publication", table["key"], vector_name(table["signal"]))
        self.names = VectorNames(context, key, signals) if "*" in table["signal"] else None
        is_switch = signals[0].boolean and table["scale"] == 1
        kind = "double_vector" if self.names else "bool" if is_switch else "double"
        if unit is None:
            unit = common_unit(signals)
        self._handle = register_publication(context, key, kind, unit)
        self._values = np.zeros(len(signals))
        self._pointer = ffi.from_buffer("double[]", self._values)

    def publish(self, error: Any) -> None:
        values = np.multiply(self._read(), self._factors, out=self._values)
        if self.names:
            lib.helicsPublicationPublishVector(self._handle, self._pointer, len(values), error)
        else:
            lib.helicsPublicationPublishDouble(self._handle, values[0], error)


class Outputs:
    def __init__(self, context: Context):
        self._simulation, self._exchange = context.simulation, context.timetable.exchange
        self._clock, self._error = context.clock, ffi.new("HelicsError *")
        self._declared = [_Output(context, table) for table in context.tables["output"]]
        # An [[helics.output]] with a signal's default key replaces its publication.
        replaced = {
            table["signal"]
            for table in context.tables["output"]
            if table["key"] in (None, context.default_key(table["signal"]))
        }
        listed = context.simulation.outputs if context.tables["publish_outputs"] else ()
        kept = {row: signal for row, signal in enumerate(listed) if signal.name not in replaced}
        self._rows = slice(None) if len(kept) == len(listed) else list(kept)
        self._carried = {signal.name for signal in kept.values()}
        self._publications = [
            register_publication(
                context,
                context.key("publication", None, signal.name),
                "bool" if signal.boolean else "double",
                signal.unit,
            )
            for signal in kept.values()
        ]
        self.names = [each.names for each in self._declared if each.names]

    def beats_of(self, names: set[str]) -> list[Beat]:
        """The beats at which any of these signals is published."""
        beats = [output.beat for output in self._declared if output.carried & names]
        return beats + [self._exchange] * bool(self._carried & names)

    def publish(self, everything: bool = False) -> None:
        """Publishes what is due at this instant, or `everything`."""
        error = self._error
        if self._publications and (everything or self._exchange.is_due):
            values = self._simulation.read_outputs()[self._rows].tolist()
            # HELICS converts a double to the publication's own type.
            publish = lib.helicsPublicationPublishDouble
            for publication, value in zip(self._publications, values, strict=True):
                publish(publication, value, error)
            self._clock.note_sending()
        for output in self._declared:
            if everything or output.beat.is_due:
                output.publish(error)
                self._clock.note_sending()
        check(error)
