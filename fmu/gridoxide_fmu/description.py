"""Writes modelDescription.xml."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gridoxide import Simulation
from gridoxide_fmu.manifest import Input, Manifest, Parameter, Variable
from gridoxide_fmu.units import base_units

WARNING_CATEGORY = "logStatusWarning"
LOG_CATEGORIES = {
    WARNING_CATEGORY: "Warnings: the run goes on, but something was skipped, changed or doubtful",
    "logStatusError": "Errors: why a call was refused, or why the simulation failed",
}
"""Those of a native FMU, with their descriptions."""
# pythonfmu's binary gives an exception no category.
_PYTHON_CATEGORIES = {
    WARNING_CATEGORY: LOG_CATEGORIES[WARNING_CATEGORY],
    "cppfmu": "Calls for derivatives, which this FMU does not support",
}


def describe(
    manifest: Manifest, simulation: Simulation, identifier: str, needs_python: bool = True
) -> bytes:
    root = Element(
        "fmiModelDescription",
        about(manifest, identifier),
        fmiVersion="2.0",
        guid=manifest.guid,
        variableNamingConvention="structured",
        numberOfEventIndicators="0",
    )
    SubElement(
        root,
        "CoSimulation",
        modelIdentifier=identifier,
        needsExecutionTool=str(needs_python).lower(),
        canHandleVariableCommunicationStepSize="true",
        canNotUseMemoryManagementFunctions="true",
        canGetAndSetFMUstate="true",
        canSerializeFMUstate="true",
    )
    categories = _PYTHON_CATEGORIES if needs_python else LOG_CATEGORIES
    add_common_parts(root, manifest, simulation, categories)
    variables = SubElement(root, "ModelVariables")
    for reference, variable in enumerate(manifest.variables):
        _add_variable(variables, reference, variable)
    _add_structure(root, manifest)
    return as_xml(root)


def about(manifest: Manifest, identifier: str) -> dict[str, str]:
    return {
        "modelName": identifier,
        "description": "Transient stability of a power grid",
        "generationTool": f"gridoxide {manifest.exported_by}",
    }


def add_common_parts(
    root: Element, manifest: Manifest, simulation: Simulation, categories: dict[str, str]
) -> None:
    """The units, the log categories and the experiment, which FMI 3.0 writes in the same way."""
    _add_units(root, base_units(manifest, simulation))
    listed = SubElement(root, "LogCategories")
    for name, text in categories.items():
        SubElement(listed, "Category", name=name, description=text)
    SubElement(
        root,
        "DefaultExperiment",
        startTime="0.0",
        stopTime=repr(simulation.end),
        stepSize=repr(simulation.exchange),
    )


def as_xml(root: Element) -> bytes:
    indent(root)
    xml: bytes = tostring(root, "UTF-8", xml_declaration=True)
    return xml


def _add_units(root: Element, units: dict[str, dict[str, str] | None]) -> None:
    if not units:
        return
    definitions = SubElement(root, "UnitDefinitions")
    for name, base in units.items():
        unit = SubElement(definitions, "Unit", name=name)
        if base is not None:
            SubElement(unit, "BaseUnit", base)


def _add_variable(variables: Element, reference: int, variable: Variable) -> None:
    causality = "input" if isinstance(variable, Input) else "output"
    variability = "discrete" if variable.boolean else "continuous"
    if isinstance(variable, Parameter):
        causality, variability = "parameter", "fixed"
    scalar = SubElement(
        variables,
        "ScalarVariable",
        name=variable.name,
        valueReference=str(reference),
        description=variable.description,
        causality=causality,
        variability=variability,
    )
    if variable.boolean:
        typed = SubElement(scalar, "Boolean")
    else:
        typed = SubElement(scalar, "Real", unit=variable.unit)
    if isinstance(variable, Input | Parameter):
        start = str(bool(variable.start)).lower() if variable.boolean else repr(variable.start)
        typed.set("start", start)


def _add_structure(root: Element, manifest: Manifest) -> None:
    structure = SubElement(root, "ModelStructure")
    outputs, initial = SubElement(structure, "Outputs"), SubElement(structure, "InitialUnknowns")
    # An empty list of dependencies means none, and an absent one means all.
    dependencies = {} if manifest.feed_through else {"dependencies": ""}
    for index, _ in enumerate(manifest.outputs, start=len(manifest.inputs) + 1):
        SubElement(outputs, "Unknown", dependencies, index=str(index))
        # Inputs and parameters shape the start.
        SubElement(initial, "Unknown", index=str(index))
