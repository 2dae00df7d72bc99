"""Each model's example records, and the small grid on which they run."""

import tomllib
from pathlib import Path

from small_grids import raw_text, with_dc_lines, with_switched_shunts, write_study

ROOT = Path(__file__).resolve().parents[1]
CASES = {
    path.stem.upper(): tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("models/cases/*.toml"))
}
REST_OF_GRID = "3 'GENCLS' 1 6.0 4.0 /\n3 'TGOV1' 1 0.05 0.3 5.0 -5.0 2.0 5.0 0.0 /\n"


def group_under_test(system, variant):
    element = variant.get("element", "gen_1_1")
    # The element's relays come after its own models.
    groups = reversed(system.groups)
    return next(group for group in groups if group.names[0][0] == element)


def bench(folder, variant, p=60.0, vm=1.02, **tables):
    """Bus 1, a reactance to a load at bus 2, and two lines to a 1,000 MVA machine at bus 3.

    A variant for another element than the unit adds a transformer from bus 2 to a load at bus 4.
    It may give that `load` in MW and Mvar, `shunts`, and the study's own `model` tables, whose
    `weights` are named from the project's root.
    """
    ids = ["1", "2"] if variant.get("second_unit") else ["1"]
    element, more = variant.get("element", "gen_1_1"), "element" in variant
    tap = variant.get("tap", "1,4,1.1,0.9,1.06,0.93,17,0,0,0.05")
    raw = raw_text(
        buses=[(1, 2), (2, 1), (3, 3), *[(4, 1)] * more],
        transformers=[(2, 4, 0.1, 1.0, tap)] * more,
        branches=[(1, 2, "1", 0, 0.08), (2, 3, "1", 0.02, 0.2), (2, 3, "2", 0.02, 0.2)],
        units=[*((1, name, p, vm, 100, 0.25) for name in ids), (3, "1", 0, 1.0, 1000, 0.25)],
        loads=[(2, 40, 10), (3, 600, 100), *[(4, *variant.get("load", (20, 10)))] * more],
        shunts=variant.get("shunts", ()),
    )
    if "switched" in variant:
        raw = with_switched_shunts(raw, variant["switched"])
    outputs = {"outputs": ["bus_*.vm", "gen_1_*", f"{element}.*"]}
    dyr = f"{variant['dyr']}\n{REST_OF_GRID}"
    dyr += "1 'GENCLS' 1 4.0 2.0 /\n" * more
    if "model" in variant:
        tables["model"] = [
            each | {"weights": str(ROOT / each["weights"])} if "weights" in each else each
            for each in variant["model"]
        ]
    raw = with_dc_lines(raw, **variant.get("lines", {}))
    return write_study(folder, raw, dyr, interface=outputs, **tables)
