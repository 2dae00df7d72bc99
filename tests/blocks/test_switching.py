"""A block as protection: what it operates is recorded, and a sweep sees it clear a fault."""

import json

import pytest
import tomli_w

import gridoxide
from block_cases import BOLTED, block, grid
from gridoxide.analysis.screening import Sweep
from gridoxide.simulation.plots.outputs import OutputPanels
from gridoxide.simulation.results.timeline import timeline
from gridoxide.study import load_study
from in_process import command

LINE = "branch_7_8_1"
EVENTS = [
    {"t": 0.1, "type": "line_fault", "target": LINE, "at": 0.0},
    {"t": 0.4, "type": "branch_trip", "target": LINE},
]
TRIP = {"type": "set", "target": f"{LINE}.trip", "value": True}
CONTROLLER = """
from gridoxide.modelling import *

class Guard(Controller):
    def equations(self, wires):
        wires.drive("trip", where(wires.read("vm") < 0.5, 1.0, 0.0))
"""


def protection(fmu):
    """It first sees the fault at 0.14 s."""
    return block(fmu, 0.07, {"u": "bus_7.vm"}, {"is_low": f"{LINE}.trip"}, low=0.5)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize("name", ["[[block]] 'lag'", "[[controller]] 'guard'", "[[profile]]"])
def test_the_search_ends_where_the_fault_is_cleared(lag, tmp_path, name, method):
    study = grid(2.0, solver={"method": method}, event=EVENTS)
    if "block" in name:
        study["block"] = [protection(lag())]
    elif "profile" in name:
        (tmp_path / "trip.csv").write_text(f"t,{LINE}.trip\n0,0\n0.14,1\n")
        study["profile"] = [{"file": str(tmp_path / "trip.csv")}]
    else:
        (tmp_path / "guard.py").write_text(CONTROLLER)
        study["grid"]["model_files"] = [str(tmp_path / "guard.py")]
        wires = {"inputs": {"vm": "bus_7.vm"}, "outputs": {"trip": f"{LINE}.trip"}}
        study["controller"] = [{"name": "guard", "model": "Guard", "period": 0.07, **wires}]
    sweep = Sweep(load_study(study), tmp_path / "record", bisect=True)
    sweep.run(workers=1)
    outcome = sweep.ranked()[0]

    assert (outcome["critical_clearing"], outcome["unstable_clearing"]) == (0.04, None)
    assert f"The {name} clears the fault after 0.04 s" in outcome["notes"][-1]


def test_a_switching_is_listed_once_and_goes_back(lag):
    simulation = gridoxide.Simulation(grid(event=EVENTS[:1], block=[protection(lag())]))
    expected = [{"name": "lag", "t": pytest.approx(0.14), "action": TRIP}]
    simulation.checkpoint()
    simulation.advance_to(0.5)
    assert simulation.summary()["block_actions"] == expected
    assert timeline(simulation)[1][1:] == ("block", f"block lag: {LINE}.trip set to true")

    saved = simulation.snapshot()
    simulation.rollback()
    assert simulation.summary()["block_actions"] == []
    simulation.restore(saved)
    assert simulation.summary()["block_actions"] == expected
    simulation.initialise()
    assert simulation.summary()["block_actions"] == []


def test_the_command_tells_of_it(lag, tmp_path):
    path, page = tmp_path / "study.toml", tmp_path / "page.html"
    path.write_text(tomli_w.dumps(grid(event=EVENTS[:1], block=[protection(lag())])))

    printed = command("run", path, "--report", page).stdout
    assert f"Block lag set {LINE}.trip to true at 0.14 s." in printed
    assert f"block lag: {LINE}.trip set to true" in page.read_text("utf-8")
    assert json.loads(command("run", path, "--json").stdout)["block_actions"][0]["action"] == TRIP


def test_a_set_event_lasts_until_the_output_changes_and_is_reported(lag):
    event = {"t": 0.1, "type": "set", "target": "bus_7.dq", "value": 100.0}
    result = gridoxide.run(grid(event=[event], block=[block(lag(), 0.02, {}, {"y": "bus_7.dq"})]))
    alone = gridoxide.run(grid(event=[event]))

    assert result["bus_7.vm"][-1] == pytest.approx(alone["bus_7.vm"][-1])
    (warning,) = result.summary["warnings"]
    assert "(set of bus_7.dq) overrides [[block]] 'lag', until its output next changes" in warning


def test_a_file_guesses_no_unit_and_marks_no_exchange(lag, tmp_path):
    path, outputs = tmp_path / "run.csv", ["bus_8.vm", "gen_*.delta", "block_lag.y"]
    simulation = gridoxide.Simulation(grid(1.0, outputs, event=BOLTED, block=[block(lag())]))
    with simulation.record(path):
        simulation.advance_to(1.0)
    path.write_text(path.read_text().replace("block_lag.y", "block_lag.delta"))
    result = gridoxide.read_result(path)
    sketch = result._sketch_of([])

    assert (result.units["block_lag.delta"], result.units["gen_1_1.delta"]) == (None, "rad")
    assert ["block_lag.delta"] in [list(panel.names) for panel in sketch.panels]
    assert OutputPanels({"block_lag.vm": None}, [])._groups == {("vm", None): ["block_lag.vm"]}
    assert [each.time for each in sketch.happenings] == [0.1, 0.2]
