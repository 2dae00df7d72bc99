import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import gridoxide
from small_grids import event, fault, one_machine, raw_text, write_study

INERTIA = {"gen_1_1": 6.5, "gen_2_1": 6.5, "gen_3_1": 6.175, "gen_4_1": 6.175}  # Kundur's


def kundur(configs, events, outputs, end=3.0, **solver):
    files = {"network": configs / "kundur/case.raw", "dynamics": configs / "kundur/case.dyr"}
    tables = {"solver": {"end": end, **solver}, "interface": {"outputs": outputs}}
    return gridoxide.run({"grid": files, "event": events, **tables})


def curves(axes):
    return {line.get_label().split()[0].rstrip(":"): line.get_ydata() for line in axes.lines}


def words(figure):
    return "\n".join(each.get_text() for each in figure.findobj(lambda x: hasattr(x, "get_text")))


def centre(result, machines):
    weights = [INERTIA[name] for name in machines]
    return np.average([result[f"{name}.delta"][-1] for name in machines], weights=weights)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_angles_are_from_each_island_s_centre_without_tripped_units(configs, method):
    events = [*fault("bus_8", 0.1, 0.15), event(0.15, "bus_trip", "bus_8")]
    events.append(event(2.0, "unit_trip", "gen_2_1"))
    outputs = ["gen_*.delta", "gen_*.omega", "bus_7.va", "bus_8.va", "bus_9.va", "bus_8.vm"]
    result = kundur(configs, events, outputs, end=2.2, method=method)
    figure = result.plot()
    angle, frequency, voltage, bus_angle = map(curves, figure.axes)

    west, east = centre(result, ["gen_1_1"]), centre(result, ["gen_3_1", "gen_4_1"])
    assert abs(west - east) > np.pi
    for shown, name, origin in (
        (angle["gen_1_1"], "gen_1_1.delta", west),
        (angle["gen_3_1"], "gen_3_1.delta", east),
        (bus_angle["bus_7"], "bus_7.va", west),
        (bus_angle["bus_9"], "bus_9.va", east),
    ):
        assert shown[-1] == approx(np.degrees(result[name][-1] - origin), abs=1e-9)
    assert frequency["gen_4_1"] == approx(60 * result["gen_4_1.omega"])
    for gone in (angle["gen_2_1"], frequency["gen_2_1"], voltage["bus_8"], bus_angle["bus_8"]):
        assert np.isnan(gone[[0, -1]]).tolist() == [False, True]
    assert np.nanmin(voltage["bus_8"]) < 1e-3
    told = words(figure)
    for text in ("2 islands", "tripped: gen_2_1", "at 0 pu: bus_8", "t = 2 s: gen_2_1 trips"):
        assert text in told
    marks = figure.axes[-1].collections[-1].get_segments()
    assert [each[0, 0] for each in marks] == [0.1, 0.15, 2.0]


def test_a_bus_comes_back_without_the_turns_that_it_missed(tmp_path):
    branches = [(1, 2, "1", 0, 0.1), (1, 3, "1", 0, 0.1)]
    raw = raw_text([(1, 3), (2, 1), (3, 1)], branches, [(1, "1", 0, 1.0, 100, 0.1)], [(3, 50, 0)])
    switching = [event(0.1, "bus_trip", "bus_2"), event(2.5, "bus_close", "bus_2")]
    events = [event(0.0, "load_step", "bus_1", p=10.0), *switching]
    study = write_study(tmp_path, raw, "1 'GENCLS' 1 3 0 /", event=events, solver={"end": 3.0})
    result = gridoxide.run(study)
    assert result["bus_1.va"][-1] < -4 * np.pi
    shown = curves(result.plot("bus_*.va").axes[0])
    assert shown["bus_2"][-1] == approx(shown["bus_1"][-1])
    assert abs(shown["bus_2"][-1]) < 10


def test_lost_synchronism_heads_the_plot_and_does_not_flatten_the_first_swing(tmp_path):
    study = one_machine(tmp_path, "1 'GENCLS' 1 3 0 /", event=fault("bus_2", 0.1, 0.6))
    result = gridoxide.run(study)
    figure = result.plot()
    parted = np.degrees(result["gen_1_1.delta"] - result["gen_3_1.delta"]).max()
    assert "UNSTABLE" in figure.get_suptitle()
    assert "infinite bus" in figure.axes[0].get_title("left")
    assert figure.axes[0].get_ylim()[1] < 400 < 3600 < parted
    assert f"to {parted:,.0f}" in figure.axes[0].lines[0].get_label()


def test_the_worst_are_named_over_a_band_and_a_long_run_keeps_its_extremes():
    t = np.arange(50_001.0)
    values = np.tile(np.linspace(1.0, 1.04, 40), (len(t), 1))
    values[12_345, 10:30] -= np.linspace(0.1, 0.5, 20)  # a dip of one row
    values[20_000:, 3] -= 0.02
    values[40_001, 35] += 0.03
    names = [f"bus_{number}.vm" for number in range(40)]
    (axes,) = gridoxide.Result(names, np.c_[t, values], {}).plot().axes
    named = curves(axes)
    assert named.keys() >= {"bus_29", "bus_3", "bus_35"}
    assert (len(named), named["bus_29"].min()) == (6, values.min())
    assert len(named["bus_29"]) < len(t) / 10
    rest = np.delete(values, [int(name[4:]) for name in named], axis=1)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (rest.min(), rest.max())


def test_curves_that_look_like_one_take_one_name():
    t = np.linspace(0, 1, 11)
    sizes = [9, 9, 9, 8, 7, 6, 5, 4, 3, 2]
    names = [f"gen_1_{number}.p" for number in range(10)]
    (axes,) = gridoxide.Result(names, np.c_[t, np.outer(t, sizes)], {}).plot().axes
    first, *_, last = (text.get_text() for text in axes.get_legend().get_texts())
    assert (first, last) == ("gen_1_0 +2 alike: 0.00 to 9.00", "the other 2: 0.00 to 3.00")


def test_too_many_quantities_share_panels_by_unit_and_are_still_named():
    units = {f"gen_1_1.model.x{number}": "pu" for number in range(12)} | {"bus_1.freq": "Hz"}
    result = gridoxide.Result(list(units), np.arange(28.0).reshape(2, 14), {}, units=units)
    titles = [axes.get_title("left") for axes in result.plot().axes]
    assert titles == ["model.x0, model.x1, model.x2 and 9 more", "Frequency"]


def test_routine_events_do_not_crowd_a_fault_out_of_the_key(configs):
    steps = [event(k / 50, "load_step", f"bus_{7 + k % 3}", p=k - 10.0) for k in range(20)]
    told = words(kundur(configs, [*steps, *fault("bus_8", 0.5, 0.55)], [], end=0.6).plot())
    assert "7.  t = 0.5 s: fault at bus_8\n8.  t = 0.55 s: fault cleared at bus_8" in told
    assert "Short ticks mark 14 more" in told


def test_a_file_s_plot_names_its_reference_and_a_tripped_unit_flattens_nothing(configs, tmp_path):
    events = [event(0.1, "unit_trip", "gen_2_1"), event(0.1, "load_step", "bus_7", p=-700.0)]
    frame = kundur(configs, events, ["gen_*.delta", "gen_*.omega"]).to_pandas()
    frame.to_csv(tmp_path / "r.csv")
    result = gridoxide.read_result(tmp_path / "r.csv")
    figure = result.plot()
    angle, speed = figure.axes
    assert "inertia" not in words(figure)
    reference = angle.get_title("left").removeprefix("Rotor angle, from that of ")
    assert reference in {"gen_1_1", "gen_3_1", "gen_4_1"}
    expected = np.degrees(result["gen_2_1.delta"] - result[f"{reference}.delta"])
    assert curves(angle)["gen_2_1"] == approx(expected)
    assert np.ptp(angle.get_ylim()) < 90 < 1000 < expected.max()
    assert speed.get_ylim()[1] < 1.01 < result["gen_2_1.omega"].max()
    alone = gridoxide.Result(["gen_1_1.delta"], np.c_[result.t, result["gen_1_1.delta"]], {})
    assert "nominal frequency" in alone.plot().axes[0].get_title("left")


def test_other_outputs_keep_their_panels_and_patterns_choose(shedding):
    result, _ = shedding
    labels = [axes.get_ylabel() for axes in result.plot().axes]
    assert labels == ["degrees", "Hz", "on or off", "pu", "MW"]
    chosen = result.plot("gen_3_1.omega", "bus_1*.vm")
    assert [[*curves(axes)] for axes in chosen.axes] == [["gen_3_1"], ["bus_1", "bus_10", "bus_11"]]


@pytest.mark.slow
def test_the_command_plots_a_failed_run_and_keeps_names_as_text(tmp_path):
    raw = raw_text([(1, 3)], [], [(1, "1", 0, 1.0, 100, 0.25)]).replace("'B1'", r"'$\x<&$'")
    events = [event(0.25, "load_step", "bus_1", q=-400.0)]
    study = write_study(tmp_path, raw, "1 'GENCLS' 1 3 0 /", event=events)
    study, plot = study.rename(tmp_path / "$^$.toml"), tmp_path / "plot.svg"
    command = [sys.executable, "-m", "gridoxide", "run", study, "--plot", plot, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=150)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "singular")
    ElementTree.parse(plot)
    for text in ("$^$.toml", "stopped at t = 0.25 s: singular", r"gen_1_1 $\x&lt;&amp;$"):
        assert text in plot.read_text("utf-8")
