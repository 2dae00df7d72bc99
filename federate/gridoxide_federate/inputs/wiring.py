"""Which publications feed which of the grid's inputs, as the study's tables say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal

from gridoxide import InputError, Signal, Simulation
from gridoxide.errors import listing
from gridoxide_federate.config.keys import as_list, vector_name
from gridoxide_federate.inputs.signal_names import is_of_port


@dataclass(frozen=True)
class Wiring:
    """One entry of the tables: some of the grid's inputs, and the keys that feed them."""

    label: str  # the signal, the pattern or the port's load, as keys and messages name it
    signals: Sequence[Signal]
    table: str
    shape: Literal["scalar", "vector", "complex"] = "scalar"
    keys: Sequence[str] = ()
    optional: bool = False
    name: str | None = None  # of the HELICS input, if it is not the default
    unit: str | None = None
    scale: float = 1.0
    ramp: bool = False

    @property
    def is_of_port(self) -> bool:
        return is_of_port(self.signals[0])


def wirings(simulation: Simulation, study: dict[str, Any]) -> list[Wiring]:
    tables = study["helics"]
    found = list(_from_tables(simulation, tables))
    fed = {signal for wiring in found for signal in wiring.signals}
    for table in tables["port"]:
        load = _load(simulation, table)
        if load.keys or fed.isdisjoint(load.signals):
            found.append(load)
        # Only a study that lists a port's p or q among its inputs has them beside its load.
        listed = study["interface"]["inputs"]
        fed |= {s for s in load.signals if not any(fnmatchcase(s.name, each) for each in listed)}
    unfed = [signal for signal in simulation.inputs if signal not in fed]
    found += [Wiring(signal.name, [signal], "[interface]") for signal in unfed]
    _refuse_conflicts(found)
    return found


def _from_tables(simulation: Simulation, tables: dict[str, Any]) -> Iterator[Wiring]:
    find = simulation.find_inputs
    for name, keys in tables["subscribe"].items():
        yield Wiring(name, find(name), "[helics.subscribe]", keys=as_list(keys))
    loads = {f"port_{port['name']}.load": port for port in tables["port"]}
    for table in tables["input"]:
        pattern, keys = table["signal"], as_list(table["key"])
        given = {key: table[key] for key in ("optional", "name", "unit", "scale", "ramp")}
        if pattern in loads:
            load = _load(simulation, loads[pattern])
            given["unit"] = table["unit"] or load.unit
            yield Wiring(pattern, load.signals, "[[helics.input]]", "complex", keys, **given)
            continue
        signals = find(pattern)
        if len(set(map(is_of_port, signals))) > 1:
            raise InputError(f"[[helics.input]]: '{pattern}' mixes ports with others.")
        shape: Any = "vector" if "*" in pattern else "scalar"
        yield Wiring(vector_name(pattern), signals, "[[helics.input]]", shape, keys, **given)


def _load(simulation: Simulation, table: dict[str, Any]) -> Wiring:
    port, keys = f"port_{table['name']}", as_list(table["load"])
    powers = [signal for axis in "pq" for signal in simulation.find_inputs(f"{port}.{axis}")]
    given = {"optional": table["optional"], "unit": table["load_unit"]}
    return Wiring(f"{port}.load", powers, "[[helics.port]]", "complex", keys, **given)


def _refuse_conflicts(found: list[Wiring]) -> None:
    fed: set[tuple[Signal, str]] = set()
    ramps: dict[Signal, bool] = {}
    for wiring in found:
        for key in wiring.keys:
            if twice := [signal.name for signal in wiring.signals if (signal, key) in fed]:
                raise InputError(
                    f"the [helics] tables feed {listing(twice)} twice from '{key}'. Keep one."
                )
            fed.update((signal, key) for signal in wiring.signals)
        for signal in () if wiring.is_of_port else wiring.signals:
            if ramps.setdefault(signal, wiring.ramp) != wiring.ramp:
                raise InputError(
                    f"the [helics] tables feed {signal.name} both with and without a ramp. "
                    "Give each [[helics.input]] for it the same ramp."
                )
