"""Writes the package's Modelica and C."""

import logging
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from gridoxide.times import LATEST_TIME
from gridoxide_fmu.manifest import Input, Manifest, Variable
from gridoxide_fmu.modelica.icon import Icon

_SAME_UNITS = ["1", "1/s", "s", "rad", "Hz", "Hz/s", "kV", "kA", "MW", "Mvar"]
_UNITS = {"pu": "1", "pu/s": "1/s", "s²": "s2", "degrees": "deg", "MVA": "MV.A"} | {
    unit: unit for unit in _SAME_UNITS
}


@dataclass(frozen=True)
class _Declared:
    """A variable of the FMU as the block declares it."""

    name: str
    identifier: str
    type: str
    unit: str
    description: str
    start: str
    attributes: str

    @property
    def as_real(self) -> str:
        is_real = self.type == "Real"
        return self.identifier if is_real else f"if {self.identifier} then 1.0 else 0.0"

    @property
    def group(self) -> str:
        groups = {"solver": "Parameters", "event": "Events"}
        return groups.get(self.identifier.partition("_")[0], "Models")


def modelica_source(
    package: str,
    manifest: Manifest,
    flat_outputs: Mapping[str, float],
    study: str,
    exchange: float,
    end: float,
) -> bytes:
    starts = {each.name: each.start for each in manifest.inputs}
    starts |= {each.name: each.start for each in manifest.parameters} | dict(flat_outputs)
    names = _identifiers(each.name for each in manifest.variables)
    inputs, outputs, parameters = (
        [_declare(each, names[each.name], starts[each.name]) for each in variables]
        for variables in (manifest.inputs, manifest.outputs, manifest.parameters)
    )
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters |= {"string": _string, "array": _array}
    text = templates.from_string(_read("package.mo.jinja")).render(
        package=package,
        study=study,
        release=manifest.exported_by,
        guid=manifest.guid,
        exchange=exchange,
        end=end,
        inputs=inputs,
        outputs=outputs,
        parameters=parameters,
        is_boolean=[str(int(each.boolean)) for each in manifest.variables],
        icon=Icon([each.identifier for each in inputs], [each.identifier for each in outputs]),
    )
    return text.encode(errors="replace")


def c_source(package: str) -> bytes:
    return (
        _read("block.c")
        .replace("LATEST_TIME", repr(LATEST_TIME))
        .replace("PACKAGE", package)
        .encode()
    )


def _read(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _identifiers(names: Iterable[str]) -> dict[str, str]:
    """Each has an underscore, for its dot, so none is a keyword or a name of the block's own."""
    owners: dict[str, str] = {}
    for name in names:
        identifier = plain = re.sub(r"\W", "_", name, flags=re.ASCII)
        number = 1
        while identifier in owners:
            number += 1
            identifier = f"{plain}_{number}"
        if identifier != plain:
            logging.getLogger("gridoxide").warning(
                "%s is %s in Modelica, since %s is %s.", name, identifier, owners[plain], plain
            )
        owners[identifier] = name
    return {name: identifier for identifier, name in owners.items()}


def _declare(variable: Variable, identifier: str, value: float) -> _Declared:
    start, attributes = str(bool(value)).lower() if variable.boolean else repr(value), []
    if not math.isfinite(value):
        start = ""  # Modelica has no literal for it
    description = variable.description
    if variable.unit in _UNITS:
        attributes.append(f'unit = "{_UNITS[variable.unit]}"')
    if variable.unit and _UNITS.get(variable.unit) in (None, "1") and variable.unit != "1":
        description += f" ({variable.unit})"
    if isinstance(variable, Input):
        # A block that is simulated alone holds each input at this.
        attributes.append(f"start = {start}")
    return _Declared(
        name=variable.name,
        identifier=identifier,
        type="Boolean" if variable.boolean else "Real",
        unit=variable.unit,
        description=description,
        start=start,
        attributes=f"({', '.join(attributes)})" if attributes else "",
    )


def _string(text: str) -> str:
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", " ", text)
    return '"' + printable.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _array(items: Iterable[str], unused: str = "") -> str:
    """Modelica has no empty array literal, so an `unused` item stands in."""
    return "{" + (", ".join(items) or unused) + "}"
