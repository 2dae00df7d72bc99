"""What an FMU says of itself. Reading that runs none of its code."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree
from zipfile import ZipFile

from fmpy import read_model_description

from gridoxide.errors import InputError, listing, printable, suggestion
from gridoxide.fmi.unit_names import BASE_UNITS, Definition
from gridoxide.fmi.units import Unit

Kind = Literal["real", "integer", "boolean", "text", "other"]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["Real", "Float32", "Float64"], "real"),
    "Boolean": "boolean",
    "String": "text",
    "Binary": "other",
    "Clock": "other",
}
_DESCRIPTION = "modelDescription.xml"
_LARGEST_FLOAT32 = 3.4028235e38
_LARGEST_WHOLE = 2**53 - 1  # values travel as floats, which hold none beyond it exactly


@dataclass(frozen=True, eq=False)
class Variable:
    """One value. Each element of an FMI 3 array is a variable, such as `v[1]` or `m[2,1]`."""

    name: str
    meaning: str
    type: str  # as in the name of the function that gets it
    reference: int
    causality: str
    takes_start: bool  # a host may give it a value before the FMU is initialised
    unit: Unit | None
    element: int  # counted from 0, row by row
    starts: tuple[str, ...]  # of each element of its array
    items: dict[str, int]  # of an enumeration

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self.type, "integer")

    @property
    def is_number(self) -> bool:
        return self.kind not in ("text", "other")

    @property
    def takes(self) -> str:
        """In words, the values that it holds."""
        if self.items:
            return f"one of {listing([f'{name!r} ({n})' for name, n in self.items.items()], 20)}"
        if self.kind == "integer":
            return "a whole number from {} to {}".format(*self._range)
        real = f"a real number{' within ±3.4e38' * (self.type == 'Float32')}"
        return real if self.kind == "real" else "true or false"

    def holds(self, value: float) -> bool:
        """Whether its type can, since C would silently wrap a whole number around."""
        if self.kind == "real":
            return self.type != "Float32" or abs(value) <= _LARGEST_FLOAT32
        if self.items or self.kind != "integer":
            return value in (self.items.values() or (0, 1))
        lowest, highest = self._range
        return bool(lowest <= value <= highest) and value == int(value)

    @property
    def _range(self) -> tuple[int, int]:
        bits = 32 if self.type == "Integer" else int(self.type.partition("Int")[2])
        lowest = 0 if self.type.startswith("U") else -(2 ** (bits - 1))
        return max(lowest, -_LARGEST_WHOLE), min(lowest + 2**bits - 1, _LARGEST_WHOLE)


class Description:
    """Of an FMI 2 or FMI 3 FMU that offers co-simulation."""

    def __init__(self, path: Path):
        self.path = path
        try:
            with ZipFile(path) as archive:
                self.files = archive.namelist()
                _check_layout(path, self.files)
                root = ElementTree.fromstring(archive.read(_DESCRIPTION))
            is_fmi1 = root.get("fmiVersion") == "1.0"
            # Many FMUs that run well break the schema in some small way.
            model: Any = None if is_fmi1 else read_model_description(path, validate=False)
        except InputError:
            raise
        except Exception as error:  # FMPy raises plain ones
            raise InputError(
                f"{path.name} is damaged, or is no FMU: {error!s:.200}. Export or copy it again."
            ) from None
        if is_fmi1:
            raise InputError(f"{path.name} is an FMI 1.0 FMU. Export it for FMI 2.0 or 3.0.")
        if not (offer := model.coSimulation):
            kind = "Model Exchange" if model.modelExchange else "Scheduled Execution"
            raise InputError(
                f"{path.name} offers only {kind}, and so has no solver of its own. "
                "Export it for Co-Simulation."
            )
        self.version = 2 if model.fmiVersion == "2.0" else 3
        self.identifier: str = offer.modelIdentifier
        self.token: str = model.guid
        self.tool: str = model.generationTool or ""
        self.log_categories: list[str] = [each.name for each in model.logCategories]
        self.saves_state = bool(offer.canGetAndSetFMUstate)
        self.is_once_per_process = bool(offer.canBeInstantiatedOnlyOncePerProcess)
        self.has_fixed_step = not offer.canHandleVariableCommunicationStepSize
        self.internal_step = float(offer.fixedInternalStepSize or 0)
        units = {each.name: _definition(each.baseUnit) for each in model.unitDefinitions}
        relative = _relative_quantities(root)
        self.variables = {
            variable.name: variable
            for each in model.modelVariables
            for variable in self._elements(each, units, each.name in relative)
        }

    def with_causality(self, causality: str) -> list[Variable]:
        return [each for each in self.variables.values() if each.causality == causality]

    def find(self, name: str, causality: str) -> Variable:
        """A variable of any causality. `causality` says which to offer if there is none."""
        if name in self.variables:
            return self.variables[name]
        if elements := [each for each in self.variables if each.startswith(f"{name}[")]:
            raise InputError(f"'{name}' is an array. Name its elements: {listing(elements, 3)}.")
        known = [each.name for each in self.with_causality(causality)]
        nearest = suggestion(name, known) or suggestion(name, self.variables, 0.8)
        own = f"Its {causality}s are {listing(known, 20)}" if known else f"It has no {causality}s"
        raise InputError(f"{self.path.name} has no variable '{name}'.{nearest} {own}.")

    def _elements(
        self, read: Any, units: dict[str, Definition | None], is_relative: bool
    ) -> Iterator[Variable]:
        declared = read.declaredType
        unit, name = None, read.unit or (declared and declared.unit)
        if name:
            definition = units.get(name)
            is_relative = is_relative or bool(declared and declared.relativeQuantity)
            if definition and is_relative:
                definition = definition._replace(offset=0.0)
            unit = Unit(name, definition, is_relative)
        items = {each.name: int(each.value) for each in declared.items} if declared else {}
        whole = "Integer" if self.version == 2 else "Int64"
        type_ = whole if read.type == "Enumeration" else read.type
        has_start = read.initial in ("exact", "approx") and read.variability != "constant"
        takes_start = has_start and read.causality != "structuralParameter"
        places = list(product(*(range(1, size + 1) for size in read.shape)))
        # One start value stands for all of an array's.
        starts = tuple((read.start or "").split() or ["0"])
        starts = starts if len(starts) == len(places) else starts[:1] * len(places)
        for element, place in enumerate(places):
            index = f"[{','.join(map(str, place))}]" if place else ""
            known = read.valueReference, read.causality, takes_start, unit, element, starts
            yield Variable(read.name + index, read.description or "", type_, *known, items)


def _check_layout(path: Path, files: list[str]) -> None:
    """For the usual slips in zipping an FMU again."""
    if crooked := [each for each in files if "\\" in each]:
        raise InputError(
            f"{path.name} has backslashes in its paths, as in {printable(crooked[0])}, which FMI "
            "forbids. Zip it again with a tool that writes forward slashes, such as 7-Zip."
        )
    if _DESCRIPTION not in files:
        if inner := [each for each in files if each.endswith(f"/{_DESCRIPTION}")]:
            raise InputError(
                f"{path.name} has {printable(min(inner, key=len))}, but that file must be at the "
                "top of the archive. Zip what is in the folder, and not the folder."
            )
        raise InputError(f"{path.name} has no {_DESCRIPTION}, and so is no FMU.")


def _definition(base: Any) -> Definition | None:
    if base is None:
        return None
    exponents = {name: int(getattr(base, name)) for name in BASE_UNITS}
    used = {name: exponent for name, exponent in exponents.items() if exponent}
    return Definition(used, float(base.factor), float(base.offset))


def _relative_quantities(root: ElementTree.Element) -> set[str | None]:
    """The variables to which their unit's offset does not apply. FMPy misses that attribute."""
    return {
        variable.get("name")
        for variable in root.iterfind("ModelVariables/*")
        if any(each.get("relativeQuantity") in ("true", "1") for each in variable.iter())
    }
