"""The study's own [helics] tables, as written, for a config's interfaces to join."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from gridoxide import InputError
from gridoxide_federate.config.keys import as_list, vector_name

Table = dict[str, Any]
_LISTS = ("input", "output", "port", "endpoint", "telemetry")


class Tables:
    def __init__(self, study: Table, origin: str, prefix: str):
        self._prefix, self._written = prefix, _helics(study, origin)
        self._tables = deepcopy(self._written)

    def changed(self) -> dict[str, Any]:
        """The tables that the config has changed, each whole: an override replaces a list."""
        return {
            name: each for name, each in self._tables.items() if each != self._written.get(name)
        }

    def add(self, kind: str, **keys: Any) -> Table:
        self._tables.setdefault(kind, []).append(table := keys)
        return table

    def port(self, name: str) -> Table:
        found = (table for table in self._each("port") if table.get("name") == name)
        return next(found, None) or self.add("port", name=name)

    def publishing(self, key: str) -> tuple[str, Table] | None:
        """The signal that goes out under this key, and its table."""
        for table in self._each("output"):
            signal = str(table.get("signal"))
            if self._name(table, "key", vector_name(signal)) == key:
                return signal, table
        for table in self._each("port"):
            signal = f"port_{table.get('name')}.voltage"
            if self._name(table, "voltage", signal) == key:
                return signal, table
        return None

    def fed_from(self, key: str) -> list[str]:
        """The signals that subscribe to this publication."""
        feeds = list(_flattened(self._tables.get("subscribe")))
        feeds += [(str(table.get("signal")), table.get("key")) for table in self._each("input")]
        feeds += [(f"port_{t.get('name')}.load", t.get("load")) for t in self._each("port")]
        return [signal for signal, keys in feeds if key in as_list(keys)]

    def input_named(self, name: str) -> Table | None:
        for table in self._each("input"):
            default = vector_name(str(table.get("signal")))
            if (table.get("name") or not table.get("key")) and name == self._name(
                table, "name", default
            ):
                return table
        return None

    def endpoint_named(self, name: str) -> tuple[Table, str] | None:
        """The table of this endpoint, and the key there that lists its partners."""
        notices = self._tables.get("notices")
        found = [(t, "partners", t.get("input") or "commands") for t in self._each("endpoint")]
        found += [(table, "to", table.get("name")) for table in self._each("telemetry")]
        found += [(notices, "to", "notices")] if isinstance(notices, dict) else []
        matches = ((t, key) for t, key, default in found if self._name(t, "key", default) == name)
        return next(matches, None)

    def _each(self, kind: str) -> list[Table]:
        return list(self._tables.get(kind, []))

    def _name(self, table: Table, key: str, default: Any) -> Any:
        return table.get(key) or f"{self._prefix}/{default}"


def _flattened(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undoes TOML's nesting of an unquoted `bus_7.dp`."""
    for key, value in table.items() if isinstance(table, dict) else ():
        yield from _flattened(value, f"{prefix}{key}.")
        yield prefix + key, value


def _helics(study: Table, origin: str) -> Table:
    """The study's [helics] table. It is empty for a bad one, which the simulation reports."""
    if not isinstance(tables := study.get("helics"), dict):
        return {}
    for name in _LISTS:
        entries = tables.get(name, [])
        if not (isinstance(entries, list) and all(isinstance(each, dict) for each in entries)):
            raise InputError(f"{origin}: write each {name} under [[helics.{name}]].")
    return tables
