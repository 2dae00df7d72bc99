"""Connects a block's variables to the signals that its table names. None of its code runs here."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Direction, Family, Resolved, Signals
from gridoxide.devices.warnings import Warnings
from gridoxide.engine.codes import FIRST_PARAMETER, Probe
from gridoxide.errors import InputError, listing, printable
from gridoxide.fmi.description import Description, Variable
from gridoxide.fmi.units import Conversion, conversion
from gridoxide.study import Study
from gridoxide.study.blocks import BlockTable, Connection, ScaledSignal
from gridoxide.system.script.problems import Problems

_SIGNAL = re.compile(r"[A-Za-z].*\.")  # how its name begins
_HOMES = {"input": "inputs", "output": "outputs", "parameter": "parameters"}


class BlockLink(NamedTuple):
    variable: Variable
    signal: Resolved
    convert: Conversion  # from the one that sends to the one that receives


class BlockWiring:
    """Making one adds the block's outputs to `signals`, so that anything may then read them."""

    def __init__(self, table: BlockTable, signals: Signals, tables: SignalTables):
        self.table, self.place, self._signals = table, table.place, signals
        self.description = Description(table.fmu)
        self.outputs = [e for e in self.description.with_causality("output") if e.is_number]
        self.start_outputs = np.zeros(len(self.outputs))
        self.slots = tables.constant(len(self.outputs), lambda _: self.start_outputs, "").indices
        columns: dict[str, Column] = {}
        self.attributes: dict[str, Variable] = {}
        for number, each in enumerate(self.outputs):
            name = _plain(each.name) or "_"
            while name in columns:
                name += "_"
            self.attributes[name] = each
            unit = "" if each.kind == "boolean" else printable(each.unit.name) if each.unit else "1"
            columns[name] = Column(Probe.FIXED, self.slots[number : number + 1], unit)
        signals.add(Family("block", [f"block_{table.name}"], columns))
        self.reads: list[BlockLink] = []
        self.start_reads: list[BlockLink] = []  # only once, for the start
        self.drives: list[BlockLink] = []
        self.constants: dict[Variable, float] = {}
        self.texts: dict[Variable, str] = {}
        self._without_unit: list[str] = []
        self._unconverted: list[str] = []
        self._of_blocks: dict[str, Variable] = {}  # by the signal's name

    def connect(self, blocks: Sequence["BlockWiring"], study: Study, at: Problems) -> None:
        """`blocks` are all of the study's."""
        table, number = self.table, blocks.index(self)
        self._of_blocks = {
            f"block_{block.table.name}.{name}": variable
            for block in blocks
            for name, variable in block.attributes.items()
        }
        for name, given in table.inputs.items():
            with at(f"{self.place}, inputs", "block", number, "inputs", name):
                self.reads += self._links(self._variable(name, "input"), given, "output")
        for name, targets in table.outputs.items():
            with at(f"{self.place}, outputs", "block", number, "outputs", name):
                variable = self._variable(name, "output")
                for each in targets if isinstance(targets, list) else [targets]:
                    self.drives += self._links(variable, each, "input")
        for name, value in table.parameters.items():
            with at(f"{self.place}, parameters", "block", number, "parameters", name):
                self._add_parameter(self.description.find(name, "parameter"), value)
        with at(self.place, "block", number):
            self._refuse_repeats()
        driven = {link.signal.signal.name.partition(".")[0] for link in self.drives}
        for row, port in enumerate(study.ports):
            with at(f"[[port]] '{port.name}', lagging", "port", row, "lagging"):
                if port.lagging and f"port_{port.name}" in driven:
                    raise InputError(
                        f"{self.place} answers the present voltage, and so is never late. "
                        "Remove lagging."
                    )

    def warn_of_gaps(self, period: float, warnings: Warnings) -> None:
        if self._without_unit:
            warnings.warn(
                f"{self.place}: the FMU gives no unit for {listing(self._without_unit)}, so values "
                "pass in the units of the grid. Declare units in the FMU, or give each a factor."
            )
        if self._unconverted:
            warnings.warn(
                f"{self.place}: these signals have no unit, so their numbers pass unchanged: "
                f"{listing(self._unconverted)}. Declare units in their FMUs, or give each a factor."
            )
        given = self.table.inputs.keys() | self.table.parameters.keys()
        inputs = self.description.with_causality("input")
        if idle := [each.name for each in inputs if each.name not in given]:
            warnings.warn(
                f"{self.place}: these inputs of the FMU keep their own starting values: "
                f"{listing(idle)}. Give each a signal under inputs, or a value under parameters."
            )
        own = self.description.internal_step
        if own and not math.isclose(period / own, round(period / own), rel_tol=1e-6):
            warnings.warn(
                f"{self.place}: the FMU steps by {own:g} s, and its period of {period:g} s is no "
                "whole multiple of that, so its outputs may belong to other times."
            )

    def warn_of_setters(self, setters: Mapping[int, str], warnings: Warnings) -> None:
        """`setters` are the events and relays that set an input, by its index."""
        for _, (signal, _, index), _ in self.drives:
            # To open a switch that a block holds closed is the usual work of protection.
            if index in setters and not signal.boolean:
                is_put_back = index >= FIRST_PARAMETER or signal.name.startswith("port_")
                end = "its next exchange" if is_put_back else "its output next changes"
                warnings.warn(
                    f"{setters[index]} overrides {self.place}, until {end}. "
                    "To add to what the block gives, set another input."
                )

    def _variable(self, name: str, causality: str) -> Variable:
        variable = self.description.find(name, causality)
        if variable.causality != causality:
            home = _HOMES.get(variable.causality)
            raise InputError(
                f"the causality of '{name}' is {variable.causality}, and not {causality}. "
                + (f"Move it to {home}." if home else f"Export it as an {causality}.")
            )
        return variable

    def _add_parameter(self, variable: Variable, value: float | str | ScaledSignal) -> None:
        name = variable.name
        if not variable.takes_start:
            raise InputError(
                f"'{name}' ({variable.causality}) takes no value from a host. "
                "Remove it, or set it before the FMU is exported."
            )
        if variable.kind == "text":
            if not isinstance(value, str) or len(variable.starts) > 1:
                raise InputError(f"'{name}' is a String. Write text in quotes; no array takes any.")
            self.texts[variable] = value
        elif isinstance(value, str) and value in variable.items:
            self.constants[variable] = float(variable.items[value])
        elif isinstance(value, str) and variable.is_number and not _SIGNAL.match(value):
            bare = "" if variable.items else ", without quotes"
            raise InputError(
                f"'{name}' cannot be {value!r}. Write {variable.takes}{bare}, or name a signal."
            )
        elif isinstance(value, str | ScaledSignal):
            self.start_reads += self._links(variable, value, "output")
        else:
            _require_number(variable)
            if isinstance(value, bool) != (variable.kind == "boolean") or not variable.holds(value):
                type_ = "Enumeration" if variable.items else variable.type
                raise InputError(
                    f"'{name}' is of type {type_}, and cannot be {str(value).lower()}. "
                    f"Write {variable.takes}."
                )
            self.constants[variable] = float(value)

    def _links(self, variable: Variable, given: Connection, use: Direction) -> list[BlockLink]:
        """`use` is what the signal is to the grid."""
        _require_number(variable)
        name = given if isinstance(given, str) else given.signal
        signals = self._signals
        found = signals.select(name, use) if use == "input" else [signals.resolve(name, use)]
        if isinstance(given, ScaledSignal):
            return [BlockLink(variable, e, Conversion(given.factor, given.offset)) for e in found]
        return [BlockLink(variable, each, self._by_units(variable, each, use)) for each in found]

    def _by_units(self, variable: Variable, resolved: Resolved, use: Direction) -> Conversion:
        signal, kind = resolved.signal, variable.kind
        is_count = signal.boolean or signal.unit == "1"
        if kind == "integer" and is_count:
            return Conversion()
        if signal.boolean != (kind == "boolean") or (kind == "integer" and use == "output"):
            nature = "a switch" if signal.boolean else f"a real number, in {signal.unit}"
            raise InputError(
                f"'{variable.name}' is of type {variable.type}, but {signal.name} is {nature}. "
                "If that is meant, give a factor."
            )
        if variable.unit is None:
            if not is_count and f"'{variable.name}'" not in self._without_unit:
                self._without_unit.append(f"'{variable.name}'")
            return Conversion()
        source = self._of_blocks.get(signal.name)
        if source and not source.unit:  # its signal's unit, 1, only stands in for none
            if variable.unit.name not in ("1", "pu"):
                self._unconverted.append(f"{signal.name} to '{variable.name}'")
            return Conversion()
        try:
            to_grid = conversion(variable.unit, (source and source.unit) or signal.unit)
        except InputError as error:
            raise InputError(f"'{variable.name}' and {signal.name}: {error}") from None
        return to_grid if use == "input" else to_grid.inverse()

    def _refuse_repeats(self) -> None:
        """An alias is a second name for one value."""
        names: dict[tuple[str, int, int], str] = {}
        linked = (link.variable for link in (*self.reads, *self.start_reads))
        for each in (*linked, *self.constants, *self.texts):
            if (key := (each.type, each.reference, each.element)) in names:
                both = " and ".join(f"'{name}'" for name in dict.fromkeys([names[key], each.name]))
                raise InputError(f"the value of {both} is given twice. Keep one.")
            names[key] = each.name


def _require_number(variable: Variable) -> None:
    if not variable.is_number:
        raise InputError(
            f"'{variable.name}' is of type {variable.type}, and only numbers and Booleans are "
            "exchanged. Remove it."
        )


def _plain(name: str) -> str:
    """As a signal's attribute, which must be safe in a header and in a key."""
    return re.sub(r"[^A-Za-z0-9_.]+", "_", name.rstrip("])"))
