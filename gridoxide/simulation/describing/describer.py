"""`Describer`: a study's signals, events and size in plain words."""

from collections import Counter
from functools import cached_property

from gridoxide.devices import DeviceModel
from gridoxide.devices.branch.kind import Branches
from gridoxide.errors import printable
from gridoxide.simulation.describing.meanings import Use, of_model, own_attributes
from gridoxide.simulation.elements import buses_of, rows_of
from gridoxide.simulation.results.timeline import describe_action
from gridoxide.simulation.simulation import Simulation


class Describer:
    """This serves exported FMUs. Its text is on one line, and has no control character."""

    def __init__(self, simulation: Simulation):
        self._system = simulation._system
        self._elements: dict[str, str] = {}

    def signal(self, name: str, use: Use) -> str:
        """What it means, and then which element has it."""
        element = name.partition(".")[0]
        if element not in self._elements:
            self._elements[element] = _sentence(self._element(element))
        return f"{self.attribute(name, use)} {self._elements[element]}"

    def attribute(self, name: str, use: Use) -> str:
        """What a signal means, in words that suit any element with that attribute."""
        element, _, attribute = name.partition(".")
        for block in self._system.script.blocks:
            if element == f"block_{block.table.name}":
                own = block.attributes[attribute]
                return _sentence(own.meaning.rstrip(".") or f"the output {own.name} of its FMU")
        for port in self._system.study.ports if use == "input" else ():
            if element == f"port_{port.name}" and attribute in ("p", "q") and port.scale != 1:
                return (
                    f"The partner's {'re' * (attribute == 'q')}active power, at the voltage last "
                    f"published; positive when {'drawn' if port.scale > 0 else 'generated'}. The "
                    f"grid takes {port.scale:g} times it as the power drawn."
                )
        if "." not in attribute:
            entry = own_attributes().get((use, element.partition("_")[0], attribute))
            return _sentence(entry.meaning if entry else f"the {use} {attribute} of its models")
        scope, _, variable = attribute.partition(".")
        model = self._model(element, scope)
        is_field = use == "input" and variable in map(str.lower, model.parameters)
        if is_field and attribute not in self._system.signals.element(element)[0].inputs:
            use = "parameter"
        return _sentence(of_model(model, variable, use))

    def event(self, number: int) -> str:
        """The type, settings and target of an [[event]], counted from 1."""
        event = self._system.study.events[number - 1]
        target = _sentence(self._element(event.target.partition(".")[0]))
        return printable(f"{event.type}: {describe_action(event.model_dump())}. {target}")

    def relays(self) -> list[tuple[str, str, str]]:
        """The name, condition and action of each stage of each [[relay]] table."""
        rows = []
        for table in self._system.study.relays:
            side, each = "below" if table.above is None else "above", table.each
            for number, stage in enumerate(table.stages(), start=1):
                watched = "the change in " * table.relative + table.watch
                when = f"{watched} is {side} {stage.threshold:g} for {stage.delay:g} s"
                if block := table.block:
                    way = "below" if block.above is None else "above"
                    when += f", unless {block.watch} is {way} {getattr(block, way):g}"
                does = describe_action(stage.action.model_dump())
                does += f", {stage.breaker:g} s later" * bool(stage.breaker)
                name = table.name + f", stage {number}" * table.has_stages
                name += f", for each of {each}" * bool(each)
                rows.append((name, when, does + ", repeatedly" * table.repeating))
        return rows

    def place(self, element: str) -> str:
        """The buses of an element; empty if it has none."""
        buses = [self._bus(row) for row in buses_of(self._system, element)]
        return printable("from {} to {}".format(*buses) if buses[1:] else "".join(buses))

    @property
    def sizes(self) -> dict[str, int]:
        """How many there are of each kind of element, in service or not."""
        grid = self._system.grid
        counts = {"buses": int((grid.buses.number > 0).sum())}
        counts |= {k.plural: len(k.names) for k in self._system.case.kinds if not k.is_beside}
        # The table of loads also holds the units that have no model.
        counts["loads"] = len(grid.loads.name)
        return {name: count for name, count in counts.items() if count}

    @property
    def models(self) -> dict[str, int]:
        """How many there are of each model, the commonest first."""
        fitted = (own for kind in self._system.case.kinds for own in kind.equipped.values())
        names = (each.model.__name__ for equipment in fitted for each in equipment.values())
        return dict(Counter(names).most_common())

    @property
    def bases(self) -> tuple[float, float]:
        """The system's MVA, and its nominal frequency."""
        return self._system.grid.base_mva, self._system.grid.frequency

    @property
    def block_units(self) -> dict[str, dict[str, str]]:
        """The attributes of each BaseUnit that the blocks' own FMUs give their outputs."""
        blocks = self._system.script.blocks
        units = (each.unit for block in blocks for each in block.attributes.values() if each.unit)
        return {
            printable(name): {base: str(power) for base, power in own.exponents.items()}
            | {"factor": repr(own.factor), "offset": repr(own.offset)}
            for name, own, _ in units
            if own
        }

    def _element(self, name: str) -> str:
        prefix, _, rest = name.partition("_")
        if prefix == "relay":
            action = self._relay_actions.get(rest)
            return f"relay {rest}: {action}" if action else f"any of the relays of the table {rest}"
        if prefix == "block":
            fmu = next(each.fmu for each in self._system.study.blocks if each.name == rest)
            return f"block {rest}: {fmu.name}"
        if prefix == "bus":
            return self.place(name)
        if prefix in ("area", "system"):
            return f"area {rest}" if rest else "the whole grid"
        kind, row = rows_of(self._system, name)[0]
        noun, place = kind.noun, self.place(name)
        if isinstance(kind, Branches):
            noun = "transformer" if self._system.grid.branches.ratio[row] > 0 else "line"
        joint = "" if not place else " " if place.startswith("from ") else " at "
        return f"{noun} {name}{joint}{place}"

    def _bus(self, row: int) -> str:
        buses = self._system.grid.buses
        kv = f"{buses.base_kv[row]:g} kV" if buses.base_kv[row] > 0 else ""
        details = ", ".join(filter(None, [buses.label[row].strip(), kv]))
        # The network file has no number for a star point or a machine's terminals.
        own = f"bus {buses.number[row]}" if buses.number[row] > 0 else f"inner {buses.name[row]}"
        return f"{own} ({details})" if details else own

    def _model(self, element: str, scope: str) -> type[DeviceModel]:
        rows = rows_of(self._system, element)
        fitted = (kind.equipped.get(row, {}).values() for kind, row in rows)
        return next(e.model for own in fitted for e in own if e.model.__name__.lower() == scope)

    @cached_property
    def _relay_actions(self) -> dict[str, str]:
        return {
            relay.name: describe_action(relay.action.model_dump())
            for relay in self._system.script.relays.relays
            if relay.place.startswith("[[relay]]")
        }


def _sentence(text: str) -> str:
    return printable(f"{text[:1].upper()}{text[1:]}.")
