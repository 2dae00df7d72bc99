"""What the archive tells whoever receives it."""

import html
import re
from zipfile import ZipFile

import pytest

import gridoxide
from gridoxide_fmu.documentation import documentation_files, folder
from gridoxide_fmu.export import build_manifest, export
from gridoxide_fmu.native.export import export_native

MORE = """
[[port]]
name = "feeder"
bus = 7
lagging = true
scale = 10

[[event]]
t = 1.25
type = "set"
target = "port_feeder.p"
value = 5

[[relay]]
name = "low"
watch = "bus_9.vm"
below = [0.8, 0.7]
delay = 0.5
block = { watch = "bus_7.vm", below = 0.2 }
action = { type = "shed", target = "load_9_1", share = 0.1 }

[[model]]
element = "load_9_1"
name = "RECOVERY"

[[profile]]
file = "load.csv"

[fmu]
ramp = ["bus_7.dp"]
"""


def rows_of(page):
    cells = (re.findall(r"<t[dh]>(.*?)</t[dh]>", row) for row in page.split("<tr>"))
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells]


@pytest.fixture(scope="module", params=[export, export_native], ids=["default", "native"])
def archive(request, write_study):
    """Its study has markup in a bus's name, and a warning that names a file by its path."""
    study = write_study(more=MORE)
    raw, dyr = study.with_name("case.raw"), study.with_name("case.dyr")
    raw.write_text(raw.read_text().replace("'BUS 7 '", "'<script>'"))
    study.with_name("load.csv").write_text("t,bus_9.dp\n0,0\n2,10\n")
    inputs = 'interface.inputs=["port_feeder.p", "bus_7.dp", "branch_7_8_1.closed"]'
    out = study.with_name("north.fmu")
    manifest = request.param(study, out, assignments=[inputs, f'grid.dynamics="{dyr}"'])
    with ZipFile(out) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    return files, manifest, study, request.param is export


def test_the_page_has_the_study_and_the_interface(archive):
    files, manifest, _, needs_python = archive
    page = files["documentation/index.html"].decode()
    rows = rows_of(page)
    for row in (
        ["Made from", "study.toml, case.raw, case.dyr, load.csv"],
        ["Profiles", "load.csv: inputs follow these tables in time, apart from the host"],
        ["Size", "buses: 11; units: 4; loads: 2; ports: 1; branches: 12; shunts: 2"],
        ["Solver", "trapezoidal, with a step of 0.005 s"],
        ["port_feeder", "bus 7 (<script>, 230 kV)", "10", "current", "is one step old"],
        [
            "low, stage 2",
            "bus_9.vm is below 0.7 for 0.5 s, unless bus_7.vm is below 0.2",
            "load shed at load_9_1 (10%)",
        ],
    ):
        assert row in rows
    assert [row[2][:28] for row in rows if row[:2] == ["1", "1.25"]] == [
        "set: port_feeder.p set to 5."
    ]
    by_name = {row[0]: row for row in rows if row}
    for each in manifest.variables:
        ramps = " It ramps." * (each.name == "bus_7.dp")
        assert by_name[each.name][-1] == each.description + ramps
    assert by_name["branch_7_8_1.closed"][1:3] == ["Boolean", "true"]
    assert "An event or relay sets port_feeder.p" in page
    assert "<script>" not in page
    assert ("needs Python with gridoxide" in page) == needs_python


def test_each_binary_is_listed_with_its_needs_and_each_link_leads_somewhere(archive):
    files, _, _, needs_python = archive
    page, needs = (
        files[f"documentation/{name}"].decode()
        for name in ("index.html", "externalDependencies.txt")
    )
    binaries = {name for name in files if name.startswith("binaries/")}
    listed = {row[0]: row[-1] for row in rows_of(page) if row and row[0].startswith("binaries/")}
    assert set(listed) == binaries == set(re.findall(r"binaries/\S+", needs))
    assert listed["binaries/linux64/north.so"] == "tested"
    assert listed.get("binaries/win64/north.dll") == ("untested" if needs_python else None)
    assert ("Python 3.11 or later" in needs) == needs_python
    links = {f"documentation/{each}" for each in re.findall(r'href="([^#"]+)"', page)}
    assert links | {"documentation/index.html"} == {n for n in files if n.startswith("doc")}


def test_the_licences_are_whole(archive, configs):
    files, _, _, needs_python = archive
    texts = {n.rpartition("/")[2]: files[n].decode() for n in files if "/licenses/" in n}
    entry = texts.pop("license.txt")
    assert (configs.parent / "LICENSE").read_text() in entry
    assert set(texts) >= {"fmi.txt", "pythonfmu.txt" if needs_python else "numba.txt"}
    for name, text in texts.items():
        assert name in entry
        assert "Copyright" in text and re.search(r"(DAMAGE|SOFTWARE)\.\s*-*\s*$", text)


def test_nothing_names_a_folder_of_this_computer(archive, configs):
    files, _, study, _ = archive
    assert re.search(
        r"<li>study\.toml with .*RECOVERY takes typical", files["documentation/index.html"].decode()
    )
    for place in (study.parent, configs.parent):
        assert [name for name, content in files.items() if bytes(place) in content] == []


def test_arrays_and_long_tables(study, monkeypatch):
    monkeypatch.setattr(folder, "_MOST_ROWS", 3)
    simulation = gridoxide.Simulation(study)
    manifest = build_manifest(simulation, study, study.name, {})
    arrays = [("bus.vm", [f"bus_{number}.vm" for number in range(1, 12)])]
    files = documentation_files(simulation, manifest, [], "grid", fmi=3, arrays=arrays)
    page = files["documentation/index.html"].decode()
    assert "FMI 3.0" in page and "fmi2" not in page
    assert f"And {len(manifest.outputs) - 3} more" in page
    assert re.findall(r"(?m)^ +(\d+)  bus_(\d+)\.vm", page) == [(f"{n}",) * 2 for n in range(1, 12)]
