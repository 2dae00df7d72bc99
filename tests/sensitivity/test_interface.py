"""What `sensitivities` and its command take, refuse and report."""

import json

import numpy as np
import pytest

import gridoxide
from gridoxide.analysis.sensitivity.information import identify
from gridoxide.study import load_study
from in_process import command
from small_grids import event, fault

K = "gen_1_1.sexs.k"


@pytest.fixture
def study(configs):
    def changed(name="kundur/fault.toml", solver=(), **tables):
        return load_study(configs / name, {"solver": {"end": 3.0, **dict(solver)}, **tables})

    return changed


@pytest.mark.parametrize("solver", [{}, {"output_interval": 0.1}, {"threads": 2}])
def test_the_rows_are_those_of_run(study, solver):
    loaded = study("kundur/relay.toml", solver)
    found, plain = gridoxide.sensitivities(loaded, [K, "bus_7.dp"]), gridoxide.run(loaded)
    assert found.outputs == plain.names and found.t == pytest.approx(plain.t, abs=1e-5)
    assert found.result["bus_*.vm"] == pytest.approx(plain["bus_*.vm"], abs=1e-5)
    assert found["bus_7.vm", "gen_1_1.SEXS.K"].shape == plain.t.shape
    assert not found["relay_shed.tripped", K].any()


def test_rodas5p_gives_way_to_the_fixed_step_and_says_so(study):
    found = gridoxide.sensitivities(study(solver={"method": "rodas5p"}), K, "bus_7.vm")
    fixed = gridoxide.sensitivities(study(), K, "bus_7.vm")
    assert np.array_equal(found.derivatives, fixed.derivatives)
    assert "in place of rodas5p" in found.warnings[0]


@pytest.mark.parametrize(
    ("parameter", "tables", "words"),
    [
        ("gen_1_1.sexs.kk", {}, "Did you mean 'sexs.k'"),
        ("event_3.t", {}, "N from 1 to 2"),
        ("branch_7_8_1.closed", {}, "it is a switch"),
        ("gen_1_1.sexs.te", {"parameters": {"gen_1_1.sexs.te": 0.0}}, "cannot be less|form"),
        ("gen_1_1.tgov1.t3", {"parameters": {"gen_1_1.tgov1.t3": 0.0}}, "cannot be less|corner"),
        ("gen_1_1.genrou.s10", {"parameters": {"gen_1_1.genrou.s10": 0.0}}, "corner|form"),
        ("event_1.t", {"event": fault("bus_8", 0.0, 0.1)}, "cannot come sooner"),
        (K, {"event": [event(1.0, "set", K, value=20.0)]}, "sets a parameter of its device"),
    ],
)
def test_a_parameter_with_no_derivative_is_refused(study, parameter, tables, words):
    with pytest.raises(gridoxide.InputError, match=words):
        gridoxide.sensitivities(study(**tables), parameter, "bus_7.vm")


def test_a_pattern_leaves_such_a_parameter_out(study):
    found = gridoxide.sensitivities(study(parameters={"gen_1_1.tgov1.t3": 0.0}), "gen_*.tgov1.t3")
    assert found.parameters == tuple(f"gen_{unit}_1.tgov1.t3" for unit in (2, 3, 4))
    assert any("No derivative" in each and "gen_1_1.tgov1.t3" in each for each in found.warnings)


def test_events_at_one_instant_move_together_with_a_warning(study):
    events = [*fault("bus_8", 1.0, 1.1), event(1.1, "branch_trip", "branch_7_8_1")]
    found = gridoxide.sensitivities(study(event=events), ["event_2.t", "event_3.t"], "bus_7.vm")
    assert np.array_equal(found["bus_7.vm", "event_2.t"], found["bus_7.vm", "event_3.t"])
    assert "Several things happen at 1.1 s" in found.warnings[0]


def test_what_makes_a_derivative_doubtful_is_said(study):
    sampled = study("own_model/devices.toml", event=[event(2.0, "load_step", "bus_7", p=100.0)])
    assert "happen at 2 s" in gridoxide.sensitivities(sampled, "event_1.t").warnings[-1]
    slips = study(event=fault("bus_6", 0.1, 1.0))
    assert "ynchronism" in gridoxide.sensitivities(slips, K).warnings[-1]
    assert (
        "only every 0.5 s"
        in gridoxide.sensitivities(study(solver={"output_interval": 0.5}), K).warnings[0]
    )


def test_a_field_that_acts_through_a_latch_is_not_said_to_have_no_effect(study):
    motor, name = {"element": "load_5_1", "name": "ACMTBLU1"}, "load_5_1.acmtblu1.tstall"
    events = fault("bus_5", 0.1, 0.2, x=0.05)
    found = gridoxide.sensitivities(study("wscc9/fault.toml", model=[motor], event=events), name)
    assert "latch" in found.identifiability().reasons[name]
    assert any(name in each and "latch" in each for each in found.warnings)


def test_the_spreads_are_those_of_a_straight_line_fit():
    x = np.linspace(0, 1, 101)
    slopes = np.c_[np.ones(101), x, 0 * x, x**3, 2 * x**3, 1e-3 * np.sin(40 * x)] / 0.01
    expected = 0.01 * np.sqrt(np.array([np.mean(x**2), 1.0]) / (101 * x.var()))
    assert list(identify(slopes[:, :2], "ab").spread.values()) == pytest.approx(expected)
    told = identify(slopes, "abcdef")
    assert told.identifiable == ("a", "b")
    assert told.reasons == {
        "c": "has no effect",
        "d": "cannot be told from e",
        "e": "cannot be told from d",
        "f": "has too little effect",
    }


def test_an_exciters_gain_and_lag_need_a_slow_disturbance_to_be_told_apart(study):
    """Over a few seconds only K·TA/TB shows, which is the gain at a swing's frequency."""
    names = [K, "gen_1_1.sexs.ta_tb", "gen_1_1.sexs.tb"]
    step = [event(1.0, "set", "gen_1_1.dvref", value=0.01)]
    outputs, noise = ["bus_1.vm", "gen_1_1.efd"], {"bus_1.vm": 1e-3, "gen_1_1.efd": 3e-3}
    brief, long = (
        gridoxide.sensitivities(study(solver={"end": end}, event=step), names, outputs)
        for end in (2.0, 60.0)
    )
    assert K in brief.identifiability(noise).reasons["gen_1_1.sexs.tb"]
    assert long.identifiability(noise).identifiable == tuple(names)


def test_the_command_ranks_writes_and_plots(configs, tmp_path):
    out, plot, path = tmp_path / "d.csv", tmp_path / "d.png", configs / "kundur/fault.toml"
    words = "sensitivities", path, "gen_1_1.sexs.e*", K, "event_2.t", "--output", "bus_7.vm"
    done = command(*words, "--out", out, "--plot", plot, "--json", "--set", "solver.end=3")
    ranking = json.loads(done.stdout)["ranking"]
    assert [each["parameter"] for each in ranking[:2]] == ["event_2.t", K]
    assert ranking[-1]["reason"] == "has no effect" and ranking[-1]["spread"] is None
    table = np.loadtxt(out, delimiter=",", skiprows=1)
    assert out.read_text().split(",")[3] == f"d bus_7.vm / d {K}"
    assert ranking[1]["effect"] == pytest.approx(0.5 * np.abs(table[:, 3]).max())
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "to ±" in command(*words).stdout
    assert command(*words, "--output", "bus_77.vm").status == 2
