"""Writes modelDescription.xml for FMI 3.0."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from gridoxide import Describer, Simulation
from gridoxide_fmu.description import LOG_CATEGORIES, about, add_common_parts, as_xml
from gridoxide_fmu.fmi3.terminals import terminal_files
from gridoxide_fmu.fmi3.variables import Entry, Variables
from gridoxide_fmu.manifest import Input, Manifest, Parameter


def describing_files(
    manifest: Manifest, simulation: Simulation, identifier: str, variables: Variables
) -> dict[str, bytes]:
    # An array is named by its pattern, and a structured name may not hold a `*`.
    root = Element(
        "fmiModelDescription",
        about(manifest, identifier),
        fmiVersion="3.0",
        instantiationToken=manifest.guid,
        variableNamingConvention="flat" if variables.arrays else "structured",
    )
    SubElement(
        root,
        "CoSimulation",
        modelIdentifier=identifier,
        canHandleVariableCommunicationStepSize="true",
        canGetAndSetFMUState="true",
        canSerializeFMUState="true",
        mightReturnEarlyFromDoStep="true",
        hasEventMode="true",
    )
    add_common_parts(root, manifest, simulation, LOG_CATEGORIES)
    listed, describer = SubElement(root, "ModelVariables"), Describer(simulation)
    time = _add(listed, "Float64", "time", "The simulation's time.", "independent", "continuous")
    time.set("unit", "s")
    for entry in variables.entries:
        _add_entry(listed, entry, describer)
    for entry in variables.arrays:
        _add_names(listed, entry)
    _add_structure(root, variables, manifest.feed_through)
    return {"modelDescription.xml": as_xml(root), **terminal_files(variables)}


def _add(
    listed: Element, kind: str, name: str, text: str, causality: str, variability: str
) -> Element:
    return SubElement(
        listed,
        kind,
        name=name,
        valueReference=str(len(listed)),
        description=text,
        causality=causality,
        variability=variability,
    )


def _add_entry(listed: Element, entry: Entry, describer: Describer) -> None:
    first = entry.members[0]
    text = first.description
    if entry.is_array:
        kinds = defaultdict[str, dict[str, None]](dict)
        for each in entry.members:
            kind = each.name.partition(".")[0].partition("_")[0]
            kinds[describer.attribute(each.name, entry.causality)][kind] = None
        parts = [f"For {', '.join(own)}: {words}" for words, own in kinds.items()]
        meaning = " ".join(parts if len(kinds) > 1 else kinds)
        text = f"{meaning} One for each signal in {entry.name}.names."
    kind = "Boolean" if first.boolean else "Float64"
    variable = _add(listed, kind, entry.name, text, entry.causality, entry.variability)
    if not first.boolean:
        variable.set("unit", first.unit)
    if starts := [each.start for each in entry.members if isinstance(each, Input | Parameter)]:
        words = (str(bool(start)).lower() if first.boolean else repr(start) for start in starts)
        variable.set("start", " ".join(words))
    if entry.is_array:
        SubElement(variable, "Dimension", start=str(len(entry.members)))


def _add_names(listed: Element, array: Entry) -> None:
    text = f"The signal in each place of {array.name}."
    names = _add(listed, "String", f"{array.name}.names", text, "local", "constant")
    SubElement(names, "Dimension", start=str(len(array.members)))
    for each in array.members:
        SubElement(names, "Start", value=each.name)


def _add_structure(root: Element, variables: Variables, feed_through: bool) -> None:
    structure = SubElement(root, "ModelStructure")
    entries = enumerate(variables.entries, start=1)
    outputs = [str(reference) for reference, each in entries if each.causality == "output"]
    # An empty list of dependencies means none, and an absent one means all.
    dependencies = {} if feed_through else {"dependencies": ""}
    for reference in outputs:
        SubElement(structure, "Output", dependencies, valueReference=reference)
    # Inputs and parameters shape the start.
    for reference in outputs:
        SubElement(structure, "InitialUnknown", valueReference=reference)
