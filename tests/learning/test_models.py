"""The learned load at work: against OpenDSS and SciPy, beyond its range, and in each host."""

import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import gridoxide
from benchmarks.learned import feeder
from small_grids import fault, radial
from split_grids import errors, run_parts, run_whole, split, tables_of
from threaded_federation import FOR_EVER, alone, federate


def on_a_line(folder, weights, **tables):
    model = {"element": "load_3_1", "name": "LEARNEDLOAD", "weights": str(weights)}
    outputs = ["bus_3.vm", "load_3_1.p", "load_3_1.q", "load_3_1.learnedload.*"]
    return radial(folder, model=[model], interface={"outputs": outputs}, **tables)


@pytest.fixture(scope="module")
def weights(configs):
    return configs / "learned" / "feeder.npz"


def test_the_learned_feeder_follows_opendss_through_a_fault_that_it_never_saw(weights, tmp_path):
    pytest.importorskip("opendssdirect")
    unseen = 5, 0.03, 0.1
    truth = feeder.of_opendss(feeder.recorded(unseen, tmp_path))
    learned = feeder.errors(feeder.of_learned(unseen, weights, truth), truth)
    static = feeder.errors(feeder.of_best_zip([truth])[0], truth)
    assert truth.powers[0, -1, 0] > 1.15 * truth.start_powers[0, 0], "the solar plant has tripped"
    assert learned.max() < 0.05
    assert all(np.linalg.norm(learned, axis=(0, 1)) < 0.5 * np.linalg.norm(static, axis=(0, 1)))


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_it_solves_the_equations_in_the_guide(method, tmp_path):
    """With random weights, and SciPy integrating the states at the voltages of the run."""
    random = np.random.default_rng(0)
    shapes = {"drive_in": (3, 1), "drive_bias": 3, "drive_out": (2, 3)}
    shapes |= {"power_in": (5, 3), "power_bias": 5, "power_out": (2, 5)}
    w = {name: random.normal(0, 0.7, shape) for name, shape in shapes.items()}
    w |= {"ranges": [[0.0, 2.0]], "trips": np.zeros((0, 3)), "lags": np.array([0.05, 0.3])}
    w |= {"edges": np.zeros((0, 4)), "mixes": np.zeros((1, 0)), "stays": np.zeros((0, 2))}
    w |= {
        "starts": [50, 50],
        "reach": [[-9, 9]] * 2,
        "horizon": [],
        "hertz": [],
        "worst_error": [0],
    }
    np.savez(tmp_path / "random.npz", version=1, **w)
    solver = {"end": 0.6, "step": 0.001, "method": method}
    events = fault("bus_2", 0.1, 0.7, x=0.2)[:1]
    result = gridoxide.run(
        on_a_line(tmp_path, tmp_path / "random.npz", event=events, solver=solver)
    )
    vm, after = result["bus_3.vm"], result.t > 0.1 + 1e-9
    times = result.t[after]

    def change(name, now, then):
        hidden = [np.tanh(w[f"{name}_in"] @ each + w[f"{name}_bias"]) for each in (now, then)]
        return w[f"{name}_out"] @ (hidden[0] - hidden[1])

    def rates(t, x):
        return (change("drive", [np.interp(t, times, vm[after])], vm[:1]) - x) / w["lags"]

    states = solve_ivp(rates, (0.1, 0.6), [0, 0], t_eval=times, rtol=1e-8, atol=1e-10).y.T
    changes = [
        change("power", [v, *x], [vm[0], 0, 0]) for v, x in zip(vm[after], states, strict=True)
    ]
    expected = (vm[after, None] / vm[0]) ** 2 * ([50, 20] + 50 * np.array(changes))
    found = np.c_[result["load_3_1.p"], result["load_3_1.q"]][after]
    assert np.ptp(found, axis=0).max() > 0.5, "the states matter"
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_in_a_bolted_fault_it_fades_warns_and_trips_on_time(method, weights, tmp_path):
    narrow = dict(np.load(weights)) | {"ranges": [[0.3, 1.05]], "stays": [[0.5, 0.2]]}
    np.savez(tmp_path / "narrow.npz", **narrow)
    solver, events = {"end": 1.0, "method": method}, fault("bus_3", 0.1, 0.25)
    simulation = gridoxide.Simulation(
        on_a_line(tmp_path, tmp_path / "narrow.npz", event=events, solver=solver)
    )
    read = simulation.reader(*(f"load_3_1.{n}" for n in ("p", "*.outside", "*.trip_1")))
    delay = narrow["trips"][0, 2]
    simulation.advance_to(0.09)
    assert list(read()) == pytest.approx([50, 0, 0], abs=1e-8) and not simulation.warnings
    simulation.advance_to(0.1 + delay - 0.006)
    assert list(read()) == pytest.approx([0, 1, 0], abs=1e-3)
    simulation.advance_to(0.1 + delay + 0.006)
    assert list(read()) == pytest.approx([0, 1, 1], abs=1e-3)
    simulation.advance_to(1.0)
    assert list(read()[1:]) == [0, 1] and read()[0] > 53
    (warning,) = simulation.warnings
    assert re.match(r"At t = 0.1 s, load_3_1: the voltage has left .* 0.30 to 1.05 pu", warning)


def test_a_start_beyond_its_range_and_its_trip_is_flat_and_reported(weights, tmp_path):
    beyond = dict(np.load(weights)) | {"ranges": [[0.97, 1.05]], "trips": [[-1, 0.96, 0.05]]}
    np.savez(tmp_path / "beyond.npz", **beyond)
    study = on_a_line(tmp_path, tmp_path / "beyond.npz", raw={"loads": [(3, 80, 40)]})
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.5)
    assert simulation.get("bus_3.vm") < 0.94
    assert simulation.get("load_3_1.p") == pytest.approx(80, abs=1e-8)
    said = " ".join(simulation.warnings)
    assert "starts beyond its trip at 0.960 pu" in said and "has left the range" in said


def test_a_federate_gives_the_numbers_of_a_run(weights, tmp_path):
    study = on_a_line(tmp_path, weights, event=fault("bus_2", 0.1, 0.2), solver={"end": 0.4})

    def listen(partner):
        partner.subscription("grid/load_3_1.p")
        partner.start()
        partner.go_to(FOR_EVER)

    assert np.array_equal(federate(study, listen).rows, alone(study))


def test_a_split_grid_takes_its_weights_along(configs, tmp_path):
    study, times = tmp_path / "study.toml", np.arange(0, 41) * 0.02
    text = (configs / "learned" / "study.toml").read_text().replace("end = 5.0", "end = 0.8")
    text = text.replace('"../', f'"{configs.as_posix()}/').replace('"system.freq", ', "")
    study.write_text(text.replace('"feeder', f'"{configs.as_posix()}/learned/feeder'))
    parts = split(study, tmp_path / "parts", into=2)
    named = [
        table["weights"] for path in parts.values() for table in tables_of(path).get("model", [])
    ]
    assert named == ["feeder.npz"] * 3
    apart = errors(run_parts(parts, times)[0], run_whole(study, times)[0], ".vm")
    assert max(apart.values()) < 1e-3


def test_the_guides_own_network_runs_after_helics_is_imported(configs, tmp_path):
    """That import breaks the numbering of CasADi's names, which its derivatives have."""
    page = (configs.parent / "docs/guides/learned-models.md").read_text("utf-8")
    model, saving = re.findall(r"```python\n(.*?)```", page, re.S)
    (tmp_path / "own.py").write_text(model)
    table = {"element": "load_3_1", "name": "NeuralLoad", "weights": "own.npz"}
    tables = {"model": [table], "event": fault("bus_2", 0.1, 0.5, x=0.2), "solver": {"end": 0.5}}
    study = radial(tmp_path, grid={"model_files": ["own.py"]}, **tables)
    script = f"""import helics, gridoxide\n{saving}
simulation = gridoxide.Simulation("study.toml")
simulation.advance_to(0.4)
print(simulation.get("load_3_1.neuralload.x"))"""
    words = [sys.executable, "-c", script]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.4)
    assert float(done.stdout) == simulation.get("load_3_1.neuralload.x") != 0


def test_a_layer_of_zeros_passes_nothing(configs, tmp_path):
    page = (configs.parent / "docs/guides/learned-models.md").read_text("utf-8")
    (tmp_path / "own.py").write_text(re.findall(r"```python\n(.*?)```", page, re.S)[0])
    np.savez(tmp_path / "own.npz", version=1, first=np.zeros((2, 2)), last=[[-0.4, 0.2]])
    table = {"element": "load_3_1", "name": "NeuralLoad", "weights": "own.npz"}
    tables = {"model": [table], "event": fault("bus_2", 0.1, 0.5, x=0.2)}
    simulation = gridoxide.Simulation(radial(tmp_path, grid={"model_files": ["own.py"]}, **tables))
    simulation.advance_to(0.4)
    assert simulation.get("load_3_1.neuralload.x") == pytest.approx(0, abs=1e-12)


def test_its_modes_are_its_time_constants_on_a_stiff_grid(weights, tmp_path):
    stiff = {"units": [(1, "1", 0, 1.0, 100, 1e-5)], "loads": [(3, 0.01, 0.0)]}
    found = [
        mode.eigenvalue for mode in gridoxide.modes(on_a_line(tmp_path, weights, raw=stiff)).modes
    ]
    assert np.sort(found) == pytest.approx(np.sort(-1 / np.load(weights)["lags"]), rel=1e-3)


def test_sensitivities_pass_through_the_network(weights, tmp_path):
    tables = {"event": fault("bus_2", 0.1, 0.2, x=0.5), "solver": {"end": 0.4}}
    name = "load_3_1.learnedload.mw"
    low, middle, high = (
        on_a_line(tmp_path / str(mw), weights, parameters={name: mw}, **tables)
        for mw in (39.9, 40.0, 40.1)
    )
    expected = (gridoxide.run(high)["load_3_1.p"] - gridoxide.run(low)["load_3_1.p"]) / 0.2
    found = gridoxide.sensitivities(middle, name, "load_3_1.p")["load_3_1.p", name]
    assert np.abs(found - expected).max() < 1e-4 * np.abs(expected).max()
