"""Gathers what a study's wildcards match into arrays, and leaves the rest as scalars."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Literal, NamedTuple

from gridoxide import Signal, Simulation
from gridoxide_fmu.manifest import Manifest, Variable
from gridoxide_fmu.native.references import Reference, Type

Causality = Literal["input", "output", "parameter"]
Find = Callable[[str], Iterable[Signal]]


class Entry(NamedTuple):
    """A scalar or an array, with its elements' slots."""

    name: str
    causality: Causality
    variability: str
    members: list[Variable]
    slots: list[int]
    is_array: bool


class Variables:
    """Value references count through the time, the `entries`, and the names of the `arrays`."""

    def __init__(self, manifest: Manifest, simulation: Simulation, tunable: Container[str]):
        self._variables, self._tunable = manifest.variables, tunable
        self.entries: list[Entry] = []
        study, first_output = simulation.study, len(manifest.inputs)
        inputs, outputs = study["interface"]["inputs"], study["interface"]["outputs"]
        if outputs is None:
            outputs = list(dict.fromkeys(map(_for_whole_kind, manifest.outputs)))
        self._add("input", manifest.inputs, 0, inputs, simulation.find_inputs)
        self._add(
            "output",
            manifest.outputs,
            first_output,
            outputs,
            lambda p: simulation.reader(p).signals,
        )
        first, patterns = first_output + len(manifest.outputs), study["fmu"]["parameters"]
        self._add("parameter", manifest.parameters, first, patterns, simulation.parameters)
        self.arrays = [each for each in self.entries if each.is_array]

    def references(self) -> list[Reference]:
        return [
            Reference(Type.REAL, [len(self._variables)]),
            *(Reference(Type(each.members[0].boolean), each.slots) for each in self.entries),
            *(Reference(Type.STRING, each.slots) for each in self.arrays),
        ]

    def names_in_arrays(self) -> list[tuple[str, list[str]]]:
        return [(array.name, [each.name for each in array.members]) for array in self.arrays]

    def _add(
        self,
        causality: Causality,
        own: Sequence[Variable],
        first: int,
        patterns: list[str],
        find: Find,
    ) -> None:
        slots = {each.name: at for at, each in enumerate(own, start=first)}
        arrays, alone = _arrays(patterns, find, may_repeat=causality == "output")
        entries = []
        for name, names in arrays.items():
            members = [slots[each] for each in names]
            if len({self._form(causality, at) for at in members}) == 1:
                entries.append(self._entry(name, causality, members, is_array=True))
        gathered = {each.name for entry in entries for each in entry.members} - alone
        scalars = ((name, at) for name, at in slots.items() if name not in gathered)
        entries += [self._entry(name, causality, [at], is_array=False) for name, at in scalars]
        self.entries += sorted(entries, key=lambda entry: entry.slots[0])

    def _entry(self, name: str, causality: Causality, slots: list[int], is_array: bool) -> Entry:
        variability, _ = self._form(causality, slots[0])
        members = [self._variables[at] for at in slots]
        return Entry(name, causality, variability, members, slots, is_array)

    def _form(self, causality: Causality, slot: int) -> tuple[str, str]:
        """What an array's elements must share: their variability and unit."""
        variable = self._variables[slot]
        if causality == "parameter":
            return "tunable" if variable.name in self._tunable else "fixed", variable.unit
        return "discrete" if variable.boolean else "continuous", variable.unit


def _for_whole_kind(variable: Variable) -> str:
    return f"{variable.name.partition('_')[0]}_*.{variable.name.partition('.')[2]}"


def _arrays(
    patterns: list[str], find: Find, may_repeat: bool
) -> tuple[dict[str, list[str]], set[str]]:
    """An array for each attribute of the elements with a wildcard, and the signals named alone.

    Two variables that set one value would undo each other, so only an output `may_repeat`.
    """
    is_many = {pattern: "*" in pattern.partition(".")[0] for pattern in patterns}
    alone = {each.name for pattern in patterns if not is_many[pattern] for each in find(pattern)}
    arrays, taken = defaultdict[str, dict[str, None]](dict), set(alone)
    for pattern in filter(is_many.get, patterns):
        for each in find(pattern):
            # A terminal can hold only whole variables.
            if not each.name.startswith("port_") and (may_repeat or each.name not in taken):
                name = f"{pattern.partition('.')[0]}.{each.name.partition('.')[2]}"
                arrays[name][each.name] = None
                taken.add(each.name)
    return {name: list(names) for name, names in arrays.items()}, alone
