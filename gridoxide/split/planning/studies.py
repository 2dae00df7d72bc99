"""Deals a whole study's tables out to the parts."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from gridoxide.devices.signals import Direction
from gridoxide.engine.codes import Form
from gridoxide.errors import InputError, listing
from gridoxide.formats.profile import read_profile
from gridoxide.split.planning.placement import Placement
from gridoxide.system.fitting.changes import find_elements, find_parameters
from gridoxide.system.script.problems import Problems
from gridoxide.system.system import System

Tables = dict[str, Any]
_FOR_ALL = "grid", "solver", "linear", "controls", "screen"
_FOR_NONE = "[fmu]", "[fit]", "[estimator]", "[[contingency]]"
_HELICS_FOR_ALL = "publish_outputs", "restrictive", "partner_leaves", "settle", "iteration"


class Dealer:
    """`written` is the whole study, and `shared` names the buses of the cut. `studies` then has
    each part's tables, and `files` their profiles."""

    def __init__(self, system: System, placement: Placement, written: Tables, shared: set[str]):
        self._system, self._placement, self._warn = system, placement, system.warnings.warn
        self._at = Problems(system.study.origin)
        for_all = {key: written[key] for key in _FOR_ALL if key in written}
        self.studies: list[Tables] = [deepcopy(for_all) for _ in placement.names]
        self.files: dict[str, bytes] = {}
        of_name = placement.of_name
        self._written: Tables = written | {"event": list(self._events(shared))}
        self._deal(["event"], lambda table: of_name(table["target"]))
        for kind in ("relay", "port", "boundary", "controller", "block"):
            self._deal([kind], partial(self._of_named, kind))
        self._deal(["area"], lambda table: of_name(f"area_{table['number']}"))
        self._deal(["model"], self._of_model)
        self._deal(["parameters"], self._of_parameters)
        self._deal(["interface", "inputs"], partial(placement.of_pattern, direction="input"))
        self._deal(["interface", "outputs"], partial(placement.of_pattern, direction="output"))
        self._deal_criteria()
        self._deal_profiles()
        self._deal_helics()
        self._at.refuse(InputError)
        for study in self.studies:
            interface = study.setdefault("interface", {})
            if "outputs" in written.get("interface", {}):
                interface.setdefault("outputs", [])
        if unused := [heading for heading in _FOR_NONE if written.get(heading.strip("[]"))]:
            self._warn(
                f"The parts leave out {listing(unused)}, which only the whole study can use."
            )

    def _events(self, shared: set[str]) -> Iterator[Tables]:
        """Several parts may own what is at a shared bus, so each switches its own."""
        for event in self._system.study.events:
            if event.type in ("bus_trip", "bus_close") and event.target in shared:
                each = {"t": event.t, "type": "set", "value": event.type == "bus_close"}
                names = self._system.script.command.switches_at_bus(event)
                yield from (each | {"target": name} for name in names)
            else:
                yield {"t": event.t} | event.model_dump(exclude_none=True)

    def _deal(self, path: list[str], parts_of: Callable[[Any], Iterable[int]]) -> None:
        """Each entry of the list or the table at that path goes to the parts that it is for."""
        entries = self._written.get(path[0], {})
        entries = entries.get(path[1], []) if path[1:] else entries
        for number, entry in enumerate(entries, start=1):
            place = f"'{entry}'" if isinstance(entry, str) else number
            with self._at(f"[{'.'.join(path)}] {place}"):
                for part in sorted(parts_of(entry)):
                    if isinstance(entries, dict):
                        self._table(part, path).setdefault(path[-1], {})[entry] = entries[entry]
                    else:
                        self._table(part, path).setdefault(path[-1], []).append(deepcopy(entry))

    def _table(self, part: int, path: list[str]) -> Tables:
        return self.studies[part].setdefault(path[0], {}) if path[1:] else self.studies[part]

    def _of_named(self, prefix: str, table: Tables) -> set[int]:
        return self._placement.of_name(f"{prefix}_{table['name']}")

    def _of_all(self, names: Iterable[str]) -> set[int]:
        return set().union(*map(self._placement.of_name, names))

    def _of_model(self, table: Tables) -> set[int]:
        change = next(each for each in self._system.study.models if _is_written_as(each, table))
        return self._of_all(find_elements(change, self._system.case))

    def _of_parameters(self, pattern: str) -> set[int]:
        return self._of_all(each.name for each in find_parameters(pattern, self._system.case))

    def _deal_criteria(self) -> None:
        """Each part judges its own buses and machines."""
        for table in self._written.get("criterion", []):
            owners = {
                p: self._of_all(self._system.signals.elements(p)) for p in table.get("buses", [])
            }
            if local := sorted(table.keys() & {"min_frequency", "max_frequency", "min_damping"}):
                self._warn(
                    f"[[criterion]] '{table['name']}': each part judges {' and '.join(local)} by "
                    "its own machines alone, so its answer may differ from the whole's."
                )
            for part, study in enumerate(self.studies):
                own = {**table, "buses": [each for each in owners if part in owners[each]]}
                if not own["buses"]:
                    lacks = ("buses", "relative", "voltage_envelope") if owners else ("buses",)
                    own = {key: value for key, value in own.items() if key not in lacks}
                if len(own) > 1:
                    study.setdefault("criterion", []).append(own)

    def _deal_profiles(self) -> None:
        """A column that switches becomes events, for which all parts stop at the very instant."""
        signals = self._system.signals
        for number, profile in enumerate(self._system.study.profiles, start=1):
            table = read_profile(profile.file, lambda _: None)
            columns: dict[int, dict[str, list[float]]] = {}
            for name, values in zip(table.names, table.values.T, strict=True):
                signal, form, _ = signals.resolve(signals.as_spelled(name), "input")
                for part in self._placement.of_name(signal.name):
                    if form in (Form.SWITCH, Form.TRIP):
                        events = self.studies[part].setdefault("event", [])
                        events += _switchings(signal.name, table.times, values)
                    else:
                        columns.setdefault(part, {})[signal.name] = values.tolist()
            for part, own in columns.items():
                file = f"{self._placement.names[part]}_profile_{number}.csv"
                self.files[file] = _as_csv({"t": table.times.tolist()} | own)
                own_table = {"file": file, "interpolate": profile.interpolate}
                self.studies[part].setdefault("profile", []).append(own_table)

    def _deal_helics(self) -> None:
        written, placement = self._written.get("helics", {}), self._placement
        if written.get("iteration", {}).get("when") == "always":
            with self._at("[helics.iteration]"):
                raise InputError('a part cannot also iterate with its ports. Write when = "start".')
        settle = self._system.study.helics.settle
        if settle and any(event.t <= settle for event in self._system.study.events):
            with self._at("[helics] settle"):
                raise InputError("an event comes while a part may yet start afresh. Shorten it.")
        self._deal(["helics", "subscribe"], placement.of_name)
        self._deal(["helics", "port"], partial(self._of_named, "port"))
        self._deal(["helics", "output"], partial(self._of_signal, "output"))
        self._deal(["helics", "input"], partial(self._of_signal, "input"))
        self._deal(["helics", "telemetry"], self._of_telemetry)
        self._deal(["helics", "endpoint"], self._of_endpoint)
        renamed = []
        for name, study in zip(placement.names, self.studies, strict=True):
            own = study.setdefault("helics", {})
            own |= {key: written[key] for key in _HELICS_FOR_ALL if key in written}
            common = [(e, "commands") for e in own.get("endpoint", []) if "input" not in e]
            if "notices" in written:
                common.append((own.setdefault("notices", dict(written["notices"])), "notices"))
            for table, default in common:
                table["key"] = f"{name}/{table.get('key', default)}"
                renamed.append(table["key"])
        if renamed:
            self._warn(
                "Each part has its own endpoints for commands and notices, and takes commands only "
                f"for its own elements: {listing(renamed)}."
            )

    def _of_signal(self, direction: Direction, table: Tables) -> list[int]:
        name = table["signal"]
        if name.startswith("system."):
            raise InputError(f"no part has the whole grid's {name}. Name an area's instead.")
        if "*" not in name:
            return [self._placement.only(self._placement.of_name(name))]
        return [self._placement.only(self._placement.of_pattern(name, direction))]

    def _of_telemetry(self, table: Tables) -> list[int]:
        parts = self._of_all(
            e for p in table.get("pmu", []) for e in self._system.signals.elements(p)
        )
        for pattern in table.get("outputs", []):
            parts |= self._placement.of_pattern(pattern, "output")
        return [self._placement.only(parts)]

    def _of_endpoint(self, table: Tables) -> Iterable[int]:
        if "input" in table:
            return [self._placement.only(self._placement.of_name(table["input"]))]
        return range(len(self.studies))


def _is_written_as(change: Any, table: Tables) -> bool:
    """But for its weights, which the table names as a copy."""
    own = change.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    return bool(own | {"weights": None} == table | {"weights": None})


def _switchings(name: str, times: np.ndarray, values: np.ndarray) -> list[Tables]:
    times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    changes = np.r_[True, np.diff(values) != 0]
    points = zip(times[changes].tolist(), values[changes].tolist(), strict=True)
    return [{"t": t, "type": "set", "target": name, "value": bool(value)} for t, value in points]


def _as_csv(columns: dict[str, list[float]]) -> bytes:
    text = io.StringIO()
    rows = (["" if np.isnan(x) else x for x in row] for row in zip(*columns.values(), strict=True))
    csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
    return text.getvalue().encode()
