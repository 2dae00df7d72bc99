"""Writes the pages of models, signals and validation: `generate.py [models [NAME...]]`."""

import inspect
import os
import re
import runpy
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import gridoxide
from gridoxide.devices import DeviceModel, library
from gridoxide.devices.registry import KINDS
from gridoxide.devices.unit.typical import HIGHEST_ABSORPTION, HIGHEST_LOADING, TYPICAL
from gridoxide.language import Parameter, scope_of
from gridoxide.simulation.describing.meanings import ENDS, entries, of_variable
from gridoxide.study import load_study
from gridoxide.system.system import System

DOCS = Path(__file__).resolve().parent
NOTICE = "<!-- Written by docs/generate.py. -->"
FAMILIES = "machines", "exciters", "governors", "stabilisers", "limiters", "inverters", "wind"
FAMILIES += ("sensing", "compensators", "motors", "composite", "protection")
OVERLAID = "genrou_fault", "esac1a", "hygov", "ieeest", "rena_default", "multigen_unit_trip"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def allowed(parameter: Parameter) -> str:
    parts = [
        f"≥ {parameter.at_least:g}" if parameter.at_least is not None else "",
        f"> {parameter.above:g}" if parameter.above is not None else "",
        ", ".join(map(str, parameter.one_of)),
        f"default {parameter.default:g}" if parameter.default is not None else "",
    ]
    return "; ".join(filter(None, parts))


def variables(name: str) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """A model's outputs and inputs with their units, and its limits, over all its test cases."""
    sys.path.append(str(DOCS.parent / "tests"))
    from model_bench import CASES, bench, group_under_test

    scope, outputs, inputs, limits = scope_of(0, library()[name]), {}, {}, set()
    for variant in CASES[name]["variant"]:
        with tempfile.TemporaryDirectory() as folder:
            system = System(load_study(bench(Path(folder), variant)))
        trace = group_under_test(system, variant).trace
        outputs |= trace.units
        inputs |= {each.name: each.unit for each in trace.inputs}
        limits |= {limit.name.removeprefix(scope) for limit in trace.limits}
    own_outputs, own_inputs = (
        {key.removeprefix(scope): units[key] for key in sorted(units) if key.startswith(scope)}
        for units in (outputs, inputs)
    )
    return own_outputs, own_inputs, sorted(limits.intersection(own_outputs))


def variable_table(model: type[DeviceModel], units: dict[str, str], direction: Any) -> str:
    meanings = {name: of_variable(model, name, direction) for name in units}
    if missing := [name for name, meaning in meanings.items() if not meaning]:
        raise LookupError(f"model_variables.toml lacks {model.__name__}'s {', '.join(missing)}")
    rows = [[f"`{name}`", units[name], meaning] for name, meaning in meanings.items()]
    return table([direction.capitalize(), "Unit", "Meaning"], rows) if rows else ""


def model_page(name: str, model: type[DeviceModel]) -> str:
    fields = [
        [str(number), f"`{field}`", each.unit, allowed(each), each.description]
        for number, (field, each) in enumerate(model.parameters.items(), start=1)
    ]
    header = ["", "Field", "Unit", "Allowed", "Meaning"]
    typical = [each.typical for each in model.parameters.values()]
    if any(value is not None for value in typical):
        header.append("Typical")
        for row, value in zip(fields, typical, strict=True):
            row.append("" if value is None else f"{value:g}")
    outputs, inputs, limited = variables(name)
    limits = ", ".join(f"`{each}`" for each in limited)
    aliases = " or ".join(sorted(set(model.record_names()) - {name}))
    kind = next(kind for kind in KINDS if issubclass(model.wiring, kind.wiring))
    prefix = f"{kind.prefix}_{kind.name_parts}.{name.lower()}"
    parts = [
        NOTICE,
        f"# {name}",
        inspect.cleandoc(model.__doc__ or ""),
        f"**Checked against:** {model.validation}",
        "## Fields",
        f"A record may also name it {aliases}, plainly or as a user model."
        if aliases and model.has_record
        else "",
        "" if model.has_record else "It has no DYR record: give it in the study file.",
        table(header, fields),
        "## Variables",
        f"Each is named `{prefix}.NAME`, and exists where the options use it."
        if outputs or inputs
        else "It has none of its own.",
        variable_table(model, outputs, "output"),
        f"Limited: {limits}." if limits else "",
        variable_table(model, inputs, "input"),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def family(model: type[DeviceModel]) -> str:
    """Its folder, or the plural of its kind if it lies in that kind's own."""
    folder = model.__module__.split(".")[-2]
    own = (kind for kind in KINDS if f".{folder}." in kind.__module__ and not kind.is_beside)
    return next((kind.plural for kind in own), folder)


def index_page() -> str:
    parts = [
        NOTICE,
        "# Models",
        "Fields are in the order of a DYR record, after the id. Besides the check on its own page, "
        "every model is tested for a flat start at random operating points with each option on, "
        "for its Jacobian against differences, and for reaching and leaving its limits. "
        "To add one, see [Writing a model](../guides/writing-a-model.md).",
    ]
    order = [*FAMILIES, *(kind.plural for kind in KINDS)]
    ordered = sorted(library().items(), key=lambda item: (order.index(family(item[1])), item[0]))
    for title, members in groupby(ordered, key=lambda item: family(item[1])):
        rows = [
            [f"[{name}]({name.lower()}.md)", (model.__doc__ or "").partition("\n")[0]]
            for name, model in members
        ]
        parts += [f"## {title[0].upper()}{title[1:]}", table(["Model", "Is"], rows)]
    typical = [
        [name, ", ".join(f"`{field}` {value:g}" for field, value in values.items())]
        for name, values in TYPICAL.items()
    ]
    parts += [
        "## Typical models",
        '`dynamics = "typical"` puts these on every running unit, on its own base and with no '
        "stator resistance. They are chosen to be stable, and stand for no real plant: D takes the "
        "place of stabilisers and load damping. `[parameters]` changes any of them.",
        table(["Model", "Fields"], typical),
        "Too small a base is raised, with a warning. A unit whose output exceeds it is then "
        f"loaded to {HIGHEST_LOADING:g}, and none absorbs more than {HIGHEST_ABSORPTION:g}·V² "
        "of it as reactive power.",
    ]
    return "\n\n".join(parts) + "\n"


def model_pages(names: Iterable[str] = ()) -> dict[Path, str]:
    pages = {f"{name.lower()}.md": model_page(name, library()[name]) for name in names or library()}
    return {DOCS / "models" / n: text for n, text in (pages | {"README.md": index_page()}).items()}


def signals_page() -> str:
    """Each table is filled in between two comments that give its direction and its name."""

    def filled(found: re.Match[str]) -> str:
        rows, last = [], None
        for each in entries():
            if f"{each.direction}s: {each.table}" == found[2]:
                names = dict.fromkeys(each.attribute.format(end=end) for end in ENDS)
                attributes = ", ".join(f"`{name}`" + "°" * (not each.is_listed) for name in names)
                meaning = each.meaning.format(end="`from` or `to`")
                elements = ", ".join(each.prefixes) if each.prefixes != last else ""
                rows.append([elements, attributes, each.unit, meaning])
                last = each.prefixes
        header = ["Element", "Attribute", "Unit", "Meaning"]
        return "\n\n".join([found[1], table(header, rows), found[1]])

    page = (DOCS / "reference/signals.md").read_text("utf-8")
    return re.sub(r"(<!-- docs/generate.py, (.*?) -->).*?\1", filled, page, flags=re.S)


def overlay(compare: dict[str, Any]) -> None:
    figure = Figure(figsize=(11, 8.5), layout="constrained")
    for panel, name in zip(figure.subplots(3, 2).ravel(), OVERLAID, strict=True):
        expected = compare["read"](compare["CASES"] / name / "expected.csv")
        signals = [each for each in expected if each != "t" and not each.endswith(".va")]
        signal = max(
            signals, key=lambda each: np.ptp(expected[each]) / np.abs(expected[each]).max()
        )
        result = gridoxide.run(compare["CASES"] / name / "study.toml")
        panel.plot(expected["t"], expected[signal], color="0.7", linewidth=4, label="reference")
        panel.plot(result.t, result[signal], color="C3", linewidth=1, label="gridoxide")
        panel.set(title=name, xlabel="t (s)", ylabel=signal)
        panel.legend(fontsize=8)
    figure.savefig(DOCS / "reference/validation.png", dpi=90)


def write_validation() -> None:
    reference = Path(os.environ.get("GRIDOXIDE_REFERENCE", DOCS.parents[1] / "shared/reference"))
    compare, rows = runpy.run_path(str(reference / "compare.py")), []
    folders = "trajectories", "devices", "controllers"
    for case in (case for folder in folders for case in sorted((reference / folder).iterdir())):
        heading = (case / "study.toml").read_text().partition("\n")[0]
        source, _, models = heading.removeprefix("# Reference: ").partition(". Models: ")
        step = tomllib.loads((case / "study.toml").read_text())["solver"]["step"]
        ratio, where = compare["check"](
            f"{case.parent.name}/{case.name}".removeprefix("trajectories/")
        )
        cells = models.rstrip("."), source, f"{1000 * step:g}", f"{ratio:.2f}", where
        rows.append([f"`{case.name}`", *cells])
    results = table(["Case", "Models", "Reference", "Step, ms", "Error", "Worst signal"], rows)
    before, _, after = (DOCS / "reference/validation.md").read_text().split(NOTICE)
    (DOCS / "reference/validation.md").write_text(
        f"{before}{NOTICE}\n\n{results}\n\n{NOTICE}{after}"
    )
    overlay(compare)


if __name__ == "__main__":
    (DOCS / "models").mkdir(exist_ok=True)
    for path, text in model_pages(sys.argv[2:]).items():
        path.write_text(text, encoding="utf-8")
    (DOCS / "reference/signals.md").write_text(signals_page(), encoding="utf-8")
    if sys.argv[1:2] != ["models"]:
        write_validation()
