"""`gridoxide learn`, on devices whose answers are known."""

import json

import numpy as np
import pytest

import gridoxide
from gridoxide.analysis.learning.network import Network
from gridoxide.analysis.learning.samples import Record, Samples
from gridoxide.analysis.learning.trips import find_trips
from gridoxide.formats.weights import read_weights
from in_process import command
from small_grids import event, fault, radial

PORT = "t,port_a.vm,port_a.p_drawn,port_a.q_drawn"
SAGS = [(0.1, 0.2), (0.3, 0.04), (0.45, 0.12), (0.55, 0.2), (0.7, 0.3), (0.85, 0.16)]


def sag(depth, length, trips=True, size=40.0):
    """A load that recovers in 0.25 s from an impedance to a current, in closed form.

    It loses a third of its active power after 0.08 s below 0.5 pu.
    """
    t = np.arange(121) * 0.01
    since, after = np.maximum(t - 0.1, 0), np.maximum(t - 0.1 - length, 0)
    vm = np.where((t > 0.1 - 1e-9) & (t < 0.1 + length - 1e-9), depth, 1.0)
    recovered = (1 - depth) * (np.exp(-after / 0.25) - np.exp(-since / 0.25))
    is_lost = trips & (depth < 0.5) & (length >= 0.08) & (since > 0.08 - 1e-9)
    return np.c_[t, vm, size * vm**2 * (1 + recovered - is_lost / 3), 0.3 * size * vm**3]


def saved(folder, tables, header=PORT, stem="sag"):
    paths = [folder / f"{stem}_{number}.csv" for number in range(len(tables))]
    for path, table in zip(paths, tables, strict=True):
        np.savetxt(path, table, delimiter=",", header=header, comments="")
    return paths


def learn(folder, *words):
    done = command("learn", *words, "--out", folder / "learned.npz", "--json")
    assert done.status == 0, done.stderr
    return json.loads(done.stdout)


def test_the_slopes_match_differences():
    random = np.random.default_rng(0)
    records = [
        Record("", random.uniform(0, 0.05, n).cumsum(), *random.uniform(0.3, 1, (2, n, 2)))
        for n in (20, 30)
    ]
    trips, ranges = 1.0 * (random.random((50, 1)) > 0.5), np.array([[0.3, 1], [0.3, 1]])
    network = Network(Samples(records), trips, ranges, states=2, width=5)
    weights = network.first_guess(random)
    weights += random.normal(0, 0.3, len(weights))
    nudges = 1e-6 * np.eye(len(weights))
    expected = [network.predict(weights + n) - network.predict(weights - n) for n in nudges]
    assert network.slopes(weights) == pytest.approx(np.stack(expected, 2) / 2e-6, abs=1e-7)


def test_it_finds_a_trip_and_a_recovery_and_the_engine_runs_what_it_trained(tmp_path):
    (unseen,) = saved(tmp_path, [sag(0.35, 0.14, size=90.0)], stem="unseen")
    files = saved(tmp_path, [sag(*each) for each in SAGS])
    summary = learn(tmp_path, *files, "--check", unseen)
    (trip,) = summary["trips"]
    assert (trip["side"], trip["delay"]) == (-1, pytest.approx(0.075))
    assert trip["levels"] == pytest.approx([0.45, 0.55], abs=0.006)
    assert not summary["records"][-1]["trained_on"] and not summary["warnings"]
    assert max(summary["records"][-1]["largest"]) < 0.01

    # The engine's own run of these weights, as a recording, is one that the training predicts.
    study = radial(
        tmp_path,
        model=[{"element": "load_3_1", "name": "LEARNEDLOAD", "weights": "learned.npz"}],
        event=fault("bus_2", 0.1, 0.25, x=0.15),
        solver={"end": 0.8},
        interface={"outputs": ["bus_3.vm", "load_3_1.p", "load_3_1.q", "load_3_1.*.trip_1"]},
    )
    result, first = gridoxide.run(study), read_weights(tmp_path / "learned.npz").arrays
    table = np.c_[result.t, *(result[n] for n in ("bus_3.vm", "load_3_1.p", "load_3_1.q"))]
    again = learn(tmp_path, *files, "--check", *saved(tmp_path, [table], stem="engine"))
    assert result["load_3_1.learnedload.trip_1"][-1] == 1
    assert max(again["records"][-1]["largest"]) < 1e-3
    second = read_weights(tmp_path / "learned.npz").arrays
    assert np.array_equal(second["power_in"], first["power_in"]), "training is seeded"


def test_a_whole_trip_leaves_nothing_at_another_voltage_and_power_factor(tmp_path):
    tables = [sag(*each, trips=False) for each in SAGS]
    for table, each in zip(tables, SAGS, strict=True):
        table[sag(*each)[:, 2] != table[:, 2], 2:] = 0.0
    assert len(learn(tmp_path, *saved(tmp_path, tables), "--rounds=30")["trips"]) == 1
    model = {"element": "load_3_1", "name": "LEARNEDLOAD", "weights": "learned.npz"}
    study = radial(tmp_path, model=[model], event=fault("bus_2", 0.1, 0.25, x=0.02))
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.5)
    assert simulation.get("load_3_1.p") == simulation.get("load_3_1.q") == 0


def test_a_noisy_recording_in_kilovolts_with_gaps_teaches_no_false_trip(tmp_path):
    random, tables = np.random.default_rng(1), [sag(*each, trips=False) for each in SAGS]
    for table in tables:
        table[:, 1:] *= [115, 1e3, 1e3] * random.normal(1, 0.003, (len(table), 3))
        table[80, 2] = np.nan
    header, unseen = "Time,V (kV),P (kW),Q (kvar)", sag(0.4, 0.15, False) * [1, 115, 1e3, 1e3]
    columns = "--vm", "V", "--p", "P", "--q", "Q", "--base-kv", 115
    check = saved(tmp_path, [unseen], header, "unseen")
    summary = learn(tmp_path, *saved(tmp_path, tables, header), *columns, "--check", *check)
    assert summary["trips"] == [] and max(summary["records"][-1]["largest"]) < 0.02
    assert summary["warnings"][0] == "sag_0.csv, P: rows with a gap are left out (1 of 121)."


def plant_run(folder, events, *models, out=None, method="trapezoidal"):
    """An inverter with a frequency droop, beside a machine whose speed a load step moves."""
    units = [(1, "1", 0, 1.0, 300, 0.1), (3, "1", 60, 1.0, 100, 0.2)]
    study = radial(
        folder,
        "3 'GFLPLL' 1 /\n1 'TGOV1' 1 0.05 0.3 5.0 -5.0 2.0 5.0 0.0 /",
        source="4 2",
        raw={"buses": [(1, 3), (2, 1), (3, 2)], "units": units, "loads": [(2, 150, 20)]},
        model=list(models),
        event=events,
        solver={"end": 1.5, "method": method},
        interface={"outputs": ["bus_3.vm", "bus_3.freq", "gen_3_1.p", "gen_3_1.q"]},
    )
    result = gridoxide.run(study)
    table = np.c_[result.t, *(result[name] for name in result.names)]
    if out:
        np.savetxt(out, table, delimiter=",", header=",".join(["t", *result.names]), comments="")
    return table


def test_a_plant_is_learned(tmp_path):
    taught = [fault("bus_2", 0.1, 0.2, x=x) for x in (0.1, 0.25, 0.6)]
    taught += [[event(0.1, "load_step", "bus_2", p=p)] for p in (-25.0, 30.0)]
    files = [tmp_path / f"{number}.csv" for number in range(len(taught))]
    for events, path in zip(taught, files, strict=True):
        plant_run(tmp_path, events, out=path)
    columns = "--vm=bus_3.vm", "--freq=bus_3.freq", "--p=gen_3_1.p", "--q=gen_3_1.q"
    sizes = "--states=3", "--width=8", "--rounds=60"
    assert learn(tmp_path, *files, *columns, "--plant", *sizes)["trips"] == []
    model = {"unit": "gen_3_1", "name": "LEARNEDPLANT", "weights": "learned.npz"}
    for unseen in (fault("bus_2", 0.1, 0.18, x=0.4), [event(0.1, "load_step", "bus_2", p=20.0)]):
        expected, found = (plant_run(tmp_path, unseen, *own)[:, 3:] for own in ([], [model]))
        assert np.sqrt(np.mean((found - expected) ** 2)) < 0.05 * np.ptp(expected, axis=0).max()
    for method in ("trapezoidal", "rodas5p"):
        bolted = plant_run(tmp_path, fault("bus_3", 0.1, 0.2), model, method=method)
        assert np.abs(bolted[np.searchsorted(bolted[:, 0], 0.15), 3:]).max() < 0.01
        assert bolted[-1, 1] == pytest.approx(1.0, abs=0.03)


def test_a_poor_fit_is_reported(tmp_path):
    tables = [sag(0.6, 0.2), sag(0.6, 0.2)]
    tables[1][60:, 2] *= 0.5  # for no cause that the voltage shows
    warning = learn(tmp_path, *saved(tmp_path, tables), "--rounds=10")["warnings"][0]
    assert "misses by over 5% of the swing" in warning and "synchronous" in warning
    assert read_weights(tmp_path / "learned.npz").arrays["worst_error"] > 0.05


@pytest.mark.parametrize(
    ("table", "header", "options", "words"),
    [
        (sag(1.0, 0.1), PORT, [], "no recording holds an event"),
        (sag(0.3, 0.2)[15:], PORT, [], "starts at a voltage of 0.3 pu"),
        (sag(0.3, 0.2)[31:], PORT, [], "does not start at rest"),
        (sag(0.7, 0.3)[12:], PORT, [], "does not start at rest"),
        (sag(0.3, 0.2)[:5], PORT, [], "under 10 whole rows"),
        (sag(0.3, 0.2) * [1, 1, 0, 1], PORT, [], "next to no active power"),
        (sag(0.3, 0.2), "t,v,p,q", [], "has no port's p_drawn"),
        (sag(0.3, 0.2), "t,v,p,q", ["--vm=v"], "all of --vm, --p and --q"),
        (sag(0.3, 0.2), "t,port_a.p_drawn,port_b.p_drawn,q", [], "several ports: a, b"),
        (sag(0.3, 0.2), PORT, ["--frequency"], "has no column 'port_a.freq'"),
        (sag(0.3, 0.2), PORT, ["--width=1000", "--states=50"], "too much memory"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(table, header, options, words, tmp_path):
    files = saved(tmp_path, [table], header)
    done = command("learn", *files, *options, "--out", tmp_path / "learned.npz")
    assert done.status == 2 and words in done.stderr
    assert list(tmp_path.iterdir()) == files


def test_a_missing_folder_is_named_ahead_of_any_work(tmp_path):
    quiet = saved(tmp_path, [sag(1.0, 0.1)])
    done = command("learn", *quiet, "--out", tmp_path / "missing" / "learned.npz")
    assert done.status == 2 and "Name a file in a writable folder" in done.stderr


def test_it_does_not_overwrite_a_recording(tmp_path):
    (path,) = saved(tmp_path, [sag(0.3, 0.2)])
    before = path.read_bytes()
    done = command("learn", path, "--out", path)
    assert done.status == 2 and "is one of the recordings" in done.stderr
    assert path.read_bytes() == before


def test_two_trips_are_told_apart_from_each_other_and_from_a_lasting_sag():
    """A tenth goes after 0.05 s above 1.15 pu, besides the third that goes below 0.5 pu."""
    tables = [sag(*each) for each in (*SAGS, (0.9, 2.0), (1.1, 0.2), (1.2, 0.03), (1.2, 0.2))]
    t, vm = tables[-1][:, :2].T
    tables[-1][:, 2] -= 4 * vm**2 * (t > 0.15 - 1e-9)
    samples = Samples([Record("", each[:, 0], each[:, 1:2], each[:, 2:]) for each in tables])
    low, high = (each.trip for each in find_trips(samples, most=3))
    assert [*low, *high] == pytest.approx([-1, 0.5, 0.075, 1, 1.15, 0.045], abs=0.004)


def trips_in(tables):
    samples = Samples([Record("", each[:, 0], each[:, 1:2], each[:, 2:]) for each in tables])
    return [each.trip for each in find_trips(samples, most=3)]


def test_a_trip_that_rests_on_one_grazing_recording_is_dropped():
    others = [sag(*each) for each in SAGS[3:]]
    assert len(trips_in([sag(0.4, 0.2), *others])) == 1
    assert trips_in([sag(0.495, 0.2), sag(0.505, 0.2), *others]) == []


def slow(depth, length):
    """A tenth is lost in a sag below 0.5 pu, but comes back with a time constant of 1.5 s."""
    table = sag(depth, length, trips=False)
    t, vm = table[:, :2].T
    table[:, 2] -= 4 * vm**2 * (depth < 0.5) * (t > 0.125) * np.exp(-t / 1.5)
    return table


def test_a_slow_recovery_is_no_trip_and_recordings_that_end_in_it_are_reported(tmp_path):
    summary = learn(tmp_path, *saved(tmp_path, [slow(*each) for each in SAGS]), "--rounds=40")
    assert summary["trips"] == [] and "has not settled" in summary["warnings"][-1]
    arrays = read_weights(tmp_path / "learned.npz").arrays
    assert arrays["horizon"] == pytest.approx([1.11])
    assert [dict(arrays["stays"])[level] for level in (0.3, 0.8)] == pytest.approx([0.2, 0.3])


def test_a_composite_load_follows_its_own_training_faults_in_the_grid(configs, tmp_path):
    """Its power moves its voltage there, which a fit at the recorded voltages does not show."""
    grid = {"network": configs / "wscc9/case.raw", "dynamics": configs / "wscc9/case.dyr"}
    names = ["bus_6.vm", "load_6_1.p", "load_6_1.q"]
    faults = [(6, 0.01, 0.08), (6, 0.05, 0.12), (6, 0.15, 0.2), (5, 0.03, 0.1), (9, 0.1, 0.06)]

    def run(bus, x, length, **model):
        study = {"grid": grid, "solver": {"end": 1.2}, "interface": {"outputs": names}}
        study["event"] = fault(f"bus_{bus}", 0.2, round(0.2 + length, 6), x=x)
        result = gridoxide.run(study | {"model": [{"element": "load_6_1"} | model]})
        return np.c_[result.t, *(result[name] for name in names)]

    truths = [run(*each, name="CMLDBLU2") for each in faults]
    files = saved(tmp_path, truths, ",".join(["t", *names]))
    columns = [f"--{key}={name}" for key, name in zip(("vm", "p", "q"), names, strict=True)]
    done = command("learn", *files, *columns, "--rounds=60", "--out", tmp_path / "learned.npz")
    assert 'element = "load_6_1"' in done.stdout
    times = np.arange(0.0025, 1.2, 0.005)
    for each, truth in zip(faults, truths, strict=True):
        found = run(*each, name="LEARNEDLOAD", weights=tmp_path / "learned.npz")
        errors = np.subtract(*(np.interp(times, own[:, 0], own[:, 2]) for own in (found, truth)))
        assert np.sqrt(np.mean(errors**2)) < 0.05 * np.ptp(truth[:, 2]) and found[:, 2].min() > 0


def test_it_says_what_it_made_of_the_recordings(tmp_path):
    table = sag(0.6, 0.2)
    table = np.c_[table * [1, 1, -1, -1], 60 - 0.2 * (table[:, 0] > 0.2)]
    (path,) = saved(tmp_path, [table], "t,v,p,q,f")
    columns, out = ("--vm=v", "--p=p", "--q=q", "--freq=f"), tmp_path / "learned.npz"
    done = command("learn", path, "--check", path, *columns, "--rounds=3", "--out", out)
    assert "is trained on too" in done.stderr and "only checked" not in done.stdout
    assert "taken for a load that generates" in done.stderr
    assert "from -0.20 to +0.00 Hz" in done.stdout and "load_BUS_ID" in done.stdout
    assert read_weights(out).arrays["hertz"] == [60]


def test_a_port_counts_a_plants_power_as_drawn_and_directions_may_not_be_mixed(tmp_path):
    files = saved(tmp_path, [sag(0.6, 0.2) * [1, 1, -1, -1], sag(0.6, 0.2)])
    learn(tmp_path, files[0], "--plant", "--rounds=1")
    assert read_weights(tmp_path / "learned.npz").arrays["starts"] == pytest.approx([40, 40])
    assert "opposite signs" in command("learn", *files, "--out", tmp_path / "other.npz").stderr


def test_a_dirty_cell_gets_a_recordings_cure(tmp_path):
    (path,) = saved(tmp_path, [sag(0.6, 0.2)])
    path.write_text(path.read_text() + "2.0,1.0,oops,12\n")
    assert "empty the cell" in command("learn", path, "--out", tmp_path / "learned.npz").stderr


@pytest.mark.parametrize(("width", "is_frail"), [(0.02, True), (1.0, False)])
def test_a_model_that_hangs_on_the_exact_voltage_is_reported(width, is_frail, tmp_path):
    table = sag(0.9, 2.0)
    table[10:, 1] += 0.003 * np.sin(20 * table[10:, 0])
    table[:, 2] = 40 * table[:, 1] ** 2 * (2 + np.tanh((table[:, 1] - 0.9) / width))
    wider = table.copy()
    wider[10:, 1] = np.linspace(0.8, 1, len(table) - 10)
    wider[:, 2] = 40 * wider[:, 1] ** 2 * (2 + np.tanh((wider[:, 1] - 0.9) / width))
    table[:, 3] = wider[:, 3] = 0
    said = learn(tmp_path, *saved(tmp_path, [table, wider]), "--states=0", "--trips=0")["warnings"]
    assert ["0.01 pu off" in each for each in said] == [True] * is_frail
