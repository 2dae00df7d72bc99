"""A config's publications, inputs and endpoints, each tied to one of the grid's signals."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from gridoxide import InputError
from gridoxide_federate.broker.library import lib
from gridoxide_federate.config.document import Section, normalised
from gridoxide_federate.config.keys import as_list, vector_name
from gridoxide_federate.config.tables import Table, Tables

_OPTIONAL = lib.HELICS_HANDLE_OPTION_CONNECTION_OPTIONAL
_REQUIRED = lib.HELICS_HANDLE_OPTION_CONNECTION_REQUIRED
_METHOD = lib.HELICS_HANDLE_OPTION_MULTI_INPUT_HANDLING_METHOD
_OF_INPUTS = {
    lib.HELICS_HANDLE_OPTION_ONLY_UPDATE_ON_CHANGE,
    lib.HELICS_HANDLE_OPTION_TIME_RESTRICTED,
}
_OF_PUBLICATIONS = {
    *(_OPTIONAL, _REQUIRED, lib.HELICS_HANDLE_OPTION_CONNECTIONS),
    lib.HELICS_HANDLE_OPTION_SINGLE_CONNECTION_ONLY,
    lib.HELICS_HANDLE_OPTION_MULTIPLE_CONNECTIONS_ALLOWED,
    lib.HELICS_HANDLE_OPTION_ONLY_TRANSMIT_ON_CHANGE,
    lib.HELICS_HANDLE_OPTION_BUFFER_DATA,
    lib.HELICS_HANDLE_OPTION_TIME_RESTRICTED,
}
_SIDES = "source", "destination"
_FILTERS = ("filters", "sourcefilters"), ("destinationfilters", "destfilters")
_SIGNAL = re.compile(
    r"((bus|gen|load|branch|shunt|port|area|relay|controller)_|system|\w*\*)[\w*]*\.[\w*.]+"
)
_PORT = re.compile(r"port_(\w+)\.(voltage|load)")


@dataclass(frozen=True)
class InputEntry:
    """What a config says of one input, beyond its signal."""

    unit: str | None = None  # of values that come without one
    optional: bool = False
    tolerance: float | None = None
    method: int = 0  # HELICS's multi_input_handling_method; 0 is none
    options: dict[int, int] = field(default_factory=dict)


@dataclass
class Naming:
    federate: str
    separator: str
    is_global: bool = False  # by `defaultglobal`, the one spelling that HELICS knows
    was_global: bool = False  # by any spelling, which the first release took


def optional_in(options: dict[int, int], default: bool) -> bool:
    if _REQUIRED in options:
        return not options[_REQUIRED]
    return bool(options.get(_OPTIONAL, default))


class Interfaces:
    def __init__(self, naming: Naming, optional: bool):
        self._naming, self._optional = naming, optional
        self._inputs: dict[tuple[str, str], InputEntry] = {}
        self.options: list[tuple[str, dict[int, int]]] = []  # of publications
        self.filters: list[tuple[str, str, str]] = []  # an endpoint, a side of it, and a filter
        self.aliases: list[tuple[str, str, str]] = []  # a kind of interface, its name, and another
        self.for_helics: list[dict[str, Any]] = []  # configs for HELICS's own loader
        self.unheard: list[str] = []  # the keys of subscriptions that have other targets
        self.remarks: list[str] = []

    def read(self, layers: list[Section], tables: Tables) -> None:
        self._tables = tables
        self._subscribed: set[str] = set()
        self._ports_fed: set[str] = set()
        readers = {
            "publications": self._publication,
            "subscriptions": self._subscription,
            "inputs": self._input,
            "endpoints": self._endpoint,
        }
        for layer in layers:
            self._read_default_global(layer)
            self._hand_on(layer, "aliases", "globals", "tags")
            for section in filter(None, (layer, layer.take_section("interfaces"))):
                self._hand_on(section, "filters", "translators")
                for kind, read in readers.items():
                    for entry in section.entries(kind):
                        read(entry)
            if layer.take(bool, "targeted") is False:
                layer.ignore("targeted")
        self._replace_loads()

    def input_entry(self, signal: str, key: str) -> InputEntry:
        """The config's settings for a signal, under a publication's key or an input's name."""
        return self._inputs.get((vector_name(signal), key), InputEntry())

    def _keep(self, settings: InputEntry, signals: list[str], keys: list[str]) -> None:
        self._inputs |= dict.fromkeys(product(map(vector_name, signals), keys), settings)

    def _read_default_global(self, layer: Section) -> None:
        if (given := layer.take(bool, "defaultglobal")) is None:
            return
        self._naming.was_global = given
        if "defaultglobal" in layer.written:
            self._naming.is_global = given
        elif given:
            self.remarks.append(
                "HELICS knows only the spelling 'defaultglobal', and so keeps these names local. "
                "Each publication and endpoint answers to both its local name and its bare key."
            )

    def _hand_on(self, section: Section, *keys: str) -> None:
        if given := {key: value for key in keys if (value := section.take((list, dict, str), key))}:
            self.for_helics.append(given | {"defaultglobal": self._naming.is_global})

    def _name(self, entry: Section, kind: str, key: str | None) -> str:
        """The full name, as HELICS makes it."""
        if not key:
            raise InputError(f"{entry.place} has no key. Give it one.")
        naming, is_global = self._naming, entry.take(bool, "global")
        now, then = (naming.is_global, naming.was_global) if is_global is None else [is_global] * 2
        name = key if now else f"{naming.federate}{naming.separator}{key}"
        released = key if then else f"{naming.federate}/{key}"
        if kind == "endpoint" and then and not now:
            # A targeted partner can address a message only to the endpoint's own name.
            name, released = released, name
        if released != name and kind != "input":
            self.aliases.append((kind, name, released))
        return name

    def _publication(self, entry: Section) -> None:
        key = entry.take(str, "key", "name")
        name, unit = self._name(entry, "publication", key), entry.take(str, "units", "unit")
        signal, table = self._tables.publishing(name) or self._new_output(entry, key, name)
        is_voltage = bool(_PORT.fullmatch(signal))
        if unit:
            self._set(table, "voltage_unit" if is_voltage else "unit", unit, signal)
        kind = normalised(entry.take(str, "type") or "any")
        shape = "complex" if is_voltage else "vector" if "*" in signal else ""
        fitting = (shape, f"double{shape}") if shape else ("double", "float", "bool", "boolean")
        if kind not in (*fitting, "any", "def"):
            entry.ignore(f"the type of '{name}'")
        self.options.append((name, entry.switches(_option_index, _OF_PUBLICATIONS)))
        # HELICS's loader adds these to the publication that is there already.
        rest = {
            "targets": entry.names("targets", "destinationtargets", "destinationinputs"),
            "tolerance": entry.take((int, float), "tolerance"),
            "info": entry.take((str, dict), "info"),
            "alias": entry.take(str, "alias"),
            "tags": entry.take((list, dict, str), "tags"),
        }
        given = {option: value for option, value in rest.items() if value}
        self.for_helics.append({"publications": [{"key": name, "global": True} | given]})

    def _new_output(self, entry: Section, key: str, name: str) -> tuple[str, Table]:
        signal = _signal(entry, key, name, "[[helics.output]] or [[helics.port]]")
        if (port := _PORT.fullmatch(signal)) and port[2] == "voltage":
            table = self._tables.port(port[1])
            self._set(table, "voltage", name, signal)
            return signal, table
        return signal, self._tables.add("output", signal=signal, key=name)

    def _subscription(self, entry: Section) -> None:
        key, targets = entry.take(str, "key", "name"), _sources(entry)
        if not (key or targets):
            raise InputError(f"{entry.place} must name a publication, as its key or its target.")
        if key and targets and key not in targets:
            # HELICS would subscribe to the key too. To the first release it only named the signal.
            self.unheard.append(key)
        self._subscribe(entry, self._settings(entry), key or targets[0], targets or [key])

    def _input(self, entry: Section) -> None:
        key, targets = entry.take(str, "key", "name"), _sources(entry)
        settings = self._settings(entry, is_optional=not targets)
        if targets and not key:
            self._subscribe(entry, settings, targets[0], targets)
            return
        name = self._name(entry, "input", key)
        if alias := entry.take(str, "alias"):
            self.aliases.append(("input", name, alias))
        table = self._tables.input_named(name)
        if table and _info(entry) in (None, table.get("signal")):
            self._subscribed.update(targets)
            keys = dict.fromkeys(as_list(table.get("key")) + targets)
            table |= {"name": name, "key": list(keys) or None}
            self._keep(settings, [str(table.get("signal"))], [name, *targets])
            return
        # With no targets, the first release read its key as a publication's, so that is tried too.
        self._subscribe(entry, settings, key, targets or [key], None if table else name)

    def _subscribe(
        self,
        entry: Section,
        settings: InputEntry,
        key: str,
        keys: list[str],
        name: str | None = None,
    ) -> None:
        self._subscribed.update(keys)
        named = [signal for each in keys for signal in self._tables.fed_from(each)]
        tables = "[[helics.input]] or [[helics.port]]"
        signal = _info(entry) or (named[0] if named else _signal(entry, key, name or key, tables))
        self._keep(settings, [signal] if _info(entry) else [signal, *named], keys)
        new = [each for each in keys if signal not in self._tables.fed_from(each)]
        if (port := _PORT.fullmatch(signal)) and new:
            self._tables.port(port[1])
            self._ports_fed.add(port[1])
        if new or name:
            self._tables.add("input", signal=signal, key=new or None, name=name)

    def _settings(self, entry: Section, is_optional: bool = False) -> InputEntry:
        entry.take(str, "type")  # values are read by their own type
        options = entry.switches(_option_index, _OF_INPUTS | {_OPTIONAL, _REQUIRED, _METHOD})
        return InputEntry(
            unit=entry.take(str, "units", "unit") or None,
            optional=optional_in(options, self._optional or is_optional),
            tolerance=entry.take((int, float), "tolerance"),
            method=options.get(_METHOD, 0),
            options={index: options[index] for index in options.keys() & _OF_INPUTS},
        )

    def _replace_loads(self) -> None:
        """A config that feeds a port does so in place of the study."""
        for name in sorted(self._ports_fed):
            table = self._tables.port(name)
            own = as_list(table.get("load"))
            if (kept := [key for key in own if key in self._subscribed]) != own:
                table["load"] = kept or None
                self.remarks.append(f"its subscriptions replace the study's load for port_{name}.")

    def _endpoint(self, entry: Section) -> None:
        name = self._name(entry, "endpoint", entry.take(str, "key", "name"))
        sides = (f"{side}{kind}" for kind in ("targets", "endpoints") for side in _SIDES)
        partners = entry.names("destination", "targets", *sides)
        if entry.take(bool, "targeted") is False:
            entry.ignore("targeted")
        for side, keys in zip(_SIDES, _FILTERS, strict=True):
            self.filters += [(name, side, each) for each in entry.names(*keys)]
        if found := self._tables.endpoint_named(name):
            table, key = found
            table[key] = list(dict.fromkeys(as_list(table.get(key)) + partners))
            if key == "partners" and (signal := _info(entry)):
                self._set(table, "input", signal, name)
                table["key"] = name
        else:
            self._tables.add("endpoint", key=name, partners=partners, input=_info(entry))

    def _set(self, table: Table, key: str, value: str, subject: str) -> None:
        if table.get(key) not in (None, value):
            self.remarks.append(f"'{value}' replaces '{table[key]}' as the {key} of {subject}.")
        table[key] = value


def _option_index(name: bytes) -> int:
    """HELICS takes `optional` only for a whole federate, but then requires no connection."""
    return int(_OPTIONAL if name == b"optional" else lib.helicsGetOptionIndex(name))


def _sources(entry: Section) -> list[str]:
    return entry.names("targets", "sourcetargets", "sourcepublications")


def _info(entry: Section) -> str | None:
    """The signal that `info` names, as text, or as an object and a property like GridLAB-D's."""
    info = entry.peek("info")
    if isinstance(info, dict):
        info = f"{info.get('object')}.{info.get('property')}"
    if not (isinstance(info, str) and _SIGNAL.fullmatch(info.strip())):
        return None
    entry.take((str, dict), "info")
    return info.strip()


def _signal(entry: Section, key: str, name: str, tables: str) -> str:
    """Named by `info`, or else by the end of the key."""
    signal = _info(entry) or key.rpartition("/")[2]
    if "." not in signal:
        raise InputError(
            f"{entry.place}: '{name}' names no signal.\n"
            f'Add "info": "bus_7.vm" or so, or give that key to a {tables} of the study.'
        )
    return signal
