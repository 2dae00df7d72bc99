"""`gridoxide split`: what goes where, and what it refuses."""

import json

import pytest
import tomli_w

import gridoxide
from in_process import command
from small_grids import event, fault, raw_text, write_study
from split_grids import split, tables_of

TRIP = {"type": "unit_trip", "target": "gen_1_1"}


@pytest.fixture
def run(kundur, tmp_path):
    def call(*words, study=None):
        (tmp_path / "study.toml").write_text(tomli_w.dumps(study or kundur()))
        return command("split", tmp_path / "study.toml", "--out", tmp_path / "parts", *words)

    return call


def test_it_writes_a_folder_that_stands_alone(run, kundur, tmp_path):
    done = run("--by", "area", "--json", study=kundur(*fault("bus_8", 0.1, 0.2)))
    report = json.loads(done.stdout)
    assert report["tie_lines"] == ["branch_7_8_1", "branch_7_8_2"]
    assert [(e["name"], e["buses"]) for e in report["parts"]] == [("area_1", 5), ("area_2", 6)]
    folder = (tmp_path / "parts").rename(tmp_path / "moved")
    runner = json.loads((folder / "runner.json").read_text())
    assert "--out area_2.csv" in runner["federates"][2]["exec"]
    assert "event" not in tables_of(folder / "area_1.toml")
    assert len(tables_of(folder / "area_2.toml")["event"]) == 2
    listed = command("list", folder / "area_1.toml").stdout
    assert ("bus_7" in listed, "bus_8" in listed, "area_2" in listed) == (True, False, False)
    checked = json.loads(command("check", folder / "area_1.toml", "--json").stdout)
    assert (checked["models"]["GENROU"], checked["warnings"]) == (2, [])


@pytest.mark.parametrize(
    "words",
    [
        ["run"],
        ["modes"],
        ["screen"],
        ["fmu", "--out", "a.fmu"],
        ["fmu", "--out", "a.fmu", "--native"],
    ],
)
def test_a_part_does_not_run_alone(run, kundur, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    run("--by", "area", study=kundur(screen={"each": ["unit"]}))
    done = command(words[0], tmp_path / "parts" / "area_1.toml", *words[1:])
    assert done.status == 2
    assert "runs only together with the others" in done.stderr


def test_a_changed_or_broken_file_is_refused(run, tmp_path):
    run("--by", "area")
    folder = tmp_path / "parts"
    with (folder / "case.raw").open("a") as file:
        file.write("\n")
    assert "case.raw has changed since" in command("check", folder / "area_1.toml").stderr
    for text, words in (('{"version": 2}', "only version 1"), ("[1]", "not a split grid's file")):
        (folder / "split.json").write_text(text)
        assert words in command("check", folder / "area_1.toml").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give one of --by"),
        (["--by", "area", "--into", "2"], "give one of --by"),
        (["--by", "zone"], "in the one part zone_1"),
        (["--into", "12"], "more parts than the grid's 11 buses"),
        (["--part", "a"], "is not NAME=BUSES"),
        (["--part", "../a=1"], "is not NAME=BUSES"),
        (["--part", "a=99"], "no bus in '99'"),
        (["--part", "a=1,x"], "'x' is not a bus's number"),
        (["--part", "a=1-5", "--part", "b=area_2"], "a has bus_3, bus_4 too"),
        (["--part", "broker=1"], "'broker' is taken"),
        (["--by", "area", "--exchange", "nan"], "exchange"),
    ],
)
def test_a_wrong_choice_of_parts_is_named(run, tmp_path, words, message):
    done = run(*words)
    assert (done.status, message in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "parts").exists()


def relay(watch, action=TRIP, **keys):
    return {"relay": [{"name": "r", "watch": watch, "below": -1.0, "action": action, **keys}]}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (relay("gen_3_1.omega"), "it is in west, but needs gen_3_1.omega of rest"),
        (relay("system.p_load"), "needs system.p_load"),
        (relay("bus_8.vm", {"type": "bus_trip", "target": "bus_7"}), "bus_7 is shared"),
        (relay("{bus}.vm", {"type": "bus_trip", "target": "{bus}"}, each="bus_*"), "r_bus_7"),
        ({"event": [event(0.1, "shed", "area_1", share=0.1)]}, "area_1: that area lies in"),
        ({"helics": {"output": [{"signal": "bus_*.vm"}]}}, "it spans the parts west, rest"),
        ({"helics": {"output": [{"signal": "system.freq"}]}}, "no part has the whole grid's"),
        ({"helics": {"telemetry": [{"name": "t", "pmu": ["bus_1", "bus_9"]}]}}, "it spans"),
        ({"helics": {"iteration": {"when": "always"}}}, "cannot also iterate"),
    ],
)
def test_what_spans_parts_is_refused(run, kundur, tmp_path, tables, message):
    done = run("--part", "west=1,2,5,6", study=kundur() | tables)
    assert (done.status, message in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "parts").exists()


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (relay("system.freq"), "that of their own part's machines alone"),
        ({"interface": {"outputs": ["system.freq"]}}, "system.freq for itself alone"),
        ({"criterion": [{"name": "c", "min_damping": 0.05}]}, "judges min_damping by its own"),
        ({"interface": {"outputs": ["area_*.ace"]}}, "No part has area_1.ace"),
        ({"helics": {"endpoint": [{}], "notices": {}}}, "west/commands, west/notices, rest/"),
        ({"contingency": [{"name": "c", "event": [{"t": 1.0, **TRIP}]}]}, "[[contingency]]"),
    ],
)
def test_what_changes_its_meaning_is_reported(run, kundur, tables, message):
    done = run("--part", "west=1,2,5,6", study=kundur() | tables)
    assert (done.status, message in done.stderr) == (0, True), done.stderr


def test_a_table_that_no_part_gets_is_reported(run, kundur):
    done = run("--by", "area", study=kundur(estimator={"drift": 0.01}))
    assert "The parts leave out [estimator]," in done.stderr


def test_partners_relays_and_criteria_go_to_their_owners(kundur, tmp_path):
    study = kundur(
        port=[{"name": "a", "bus": 9, "p": 10.0}],
        boundary=[{"name": "b", "unit": "gen_1_1", "x": 0.03}],
        helics={"port": [{"name": "a"}], "subscribe": {"bus_7.dp": "market/load"}},
        criterion=[{"name": "c", "voltage_envelope": [[0.5, 0.7]], "buses": ["bus_9"]}],
        **relay("{bus}.vm", {"type": "shed", "target": "{element}", "share": 0.1}, each="load_*"),
    )
    west, east = map(tables_of, split(study, tmp_path, column="area").values())
    assert west["helics"] == {"subscribe": {"bus_7.dp": "market/load"}}
    assert east["helics"] == {"port": [{"name": "a"}]}
    assert west.keys() - east.keys() == {"boundary"}
    assert east.keys() - west.keys() == {"port", "criterion"}
    assert west["relay"] == east["relay"] == study["relay"]
    assert west["part"]["common"] == ["system", "relay_r"]


def test_no_cut_passes_through_a_branch_with_no_impedance(tmp_path, caplog):
    raw = raw_text(
        [(1, 3), (2, 1), (3, 1), (4, 1)],
        [(1, 2, "1", 0, 0.1), (2, 3, "1", 0, 0), (3, 4, "1", 0, 0.1)],
        [(1, "1", 0, 1.0, 100, 0.2)],
        [(4, 30, 5)],
    )
    studies = split(write_study(tmp_path, raw, "1 'GENCLS' 1 3 0 /\n"), tmp_path, lists=["a=1,2"])
    assert "bus_3 to a" in caplog.text
    assert "bus_3.vm" in {each.name for each in gridoxide.Simulation(studies["a"]).outputs}


def test_the_study_is_not_overwritten(kundur, tmp_path):
    (tmp_path / "area_1.toml").write_text(text := tomli_w.dumps(kundur()))
    done = command("split", tmp_path / "area_1.toml", "--by", "area", "--out", tmp_path)
    assert (done.status, (tmp_path / "area_1.toml").read_text()) == (2, text)


def test_balanced_parts_are_even_and_have_a_short_cut(reference, tmp_path):
    study = reference / "grids" / "npcc140" / "study.toml"
    report = json.loads(command("split", study, "--into", 3, "--out", tmp_path, "--json").stdout)
    sizes = [gridoxide.Simulation(path).summary()["unknowns"] for path in tmp_path.glob("part_*")]
    assert len(sizes) == 3
    assert max(sizes) < 1.3 * min(sizes)
    assert len(report["tie_lines"]) < 25  # of 233 branches
