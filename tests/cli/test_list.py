import json

import pytest

import gridoxide
from in_process import command
from raw_cases import raw_text

RAW = raw_text(
    buses="1,'NORTH GEN',13.800001,3,1\n10,'St. Louis',230,1,1\n11,'\x1b[2J[bold]',230,1,2",
    branches="10,11,'1',0,0.1\n10,11,'2',0,0.1,0,0,0,0,0,0,0,0,0",
    transformers="1,10,0,'1',1,1,1\n0,0.1\n1\n1",
    loads="11,'1',1,2,1,50,20",
    shunts="11,'1',1,0,30",
    units="1,'1',50",
)
LINES = "branch_10_11_1 branch_10_11_2"


@pytest.fixture
def network(tmp_path):
    (tmp_path / "case.raw").write_text(RAW)
    return tmp_path / "case.raw"


def listed(*words):
    done = command("list", *words, "--json")
    assert done.status == 0, done.stderr
    return {each["name"]: each for each in json.loads(done.stdout)["elements"]}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["1"], "bus_1 branch_1_10_1 gen_1_1"),
        (["bus_1"], "bus_1"),
        (["BUS_1*"], "bus_1 bus_10 bus_11"),
        (["st. l", "--kind", "bus"], "bus_10"),
        (["north", "11", "--kind", "bus", "--kind", "unit"], "bus_1 bus_11 gen_1_1"),
        (["branch_11_10_2"], "branch_10_11_2"),
        (["--kv", "13.8"], "bus_1 branch_1_10_1 gen_1_1"),
        (["--kv", "100-", "--kind", "bus"], "bus_10 bus_11"),
        (["--kv", "14-229"], ""),
        (["--area", "2"], f"bus_11 {LINES} load_11_1 shunt_11_1 area_2"),
        (["[bold]", "--kind", "load"], "load_11_1"),
    ],
)
def test_searches(network, words, expected):
    assert list(listed(network, *words)) == expected.split()


def test_a_row_has_what_the_file_says(network):
    rows = listed(network)
    assert rows["bus_10"]["buses"] == [{"number": 10, "name": "St. Louis", "kv": 230, "area": 1}]
    powers = [(rows[name]["mw"], rows[name]["mvar"]) for name in ("load_11_1", "shunt_11_1")]
    assert powers == [(50, 20), (0, 30)]
    assert [rows[name]["in_service"] for name in LINES.split()] == [True, False]
    text = command("list", network).stdout
    assert "St. Louis /  [2J[bold]" in text
    assert len(text.splitlines()) == 1 + len(rows)


@pytest.mark.parametrize("study", ["kundur/relay", "own_model/devices", "distribution/study"])
def test_the_signals_are_those_that_a_simulation_has(configs, study):
    path = configs / f"{study}.toml"
    simulation, rows = gridoxide.Simulation(path), listed(path, "--signals")
    assert rows.keys() == listed(path).keys() >= {*simulation._system.signals.elements("*")}
    outputs = {each["name"]: each["unit"] for row in rows.values() for each in row["outputs"]}
    assert outputs == {each.name: each.unit for each in simulation.reader(*outputs).signals}
    assert outputs.keys() > {each.name for each in simulation.reader("*.*").signals}
    inputs = {each["name"] for row in rows.values() for each in row["inputs"]}
    assert inputs > {each.name for each in simulation.find_inputs("*.*")}


def test_a_study_with_a_wrong_name_can_be_searched(configs):
    study = configs / "kundur" / "fault.toml"
    rows = listed(study, "gen_*.ome*", "--area", "2", "--set", "event.1.target=bus_99")
    assert [each["name"] for row in rows.values() for each in row["outputs"]] == [
        "gen_3_1.omega",
        "gen_4_1.omega",
    ]
    assert list(listed(study, "genrou")) == [f"gen_{n}_1" for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    "words", ["--kv high", "--kv 400-100", "--kv 1.2.3", "--kind buss", "--set solver.end=1"]
)
def test_bad_choices(network, words):
    done = command("list", network, *words.split(), "--json")
    assert done.status == 2
    assert json.loads(done.stdout)["error"].startswith(words.split()[0])
