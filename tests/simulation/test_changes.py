import numpy as np
import pytest

import gridoxide
from small_grids import GENROU, event, fault, one_machine, raw_text, write_study

MACHINE = f"1 'GENROU' 1 {GENROU} /\n"
SEXS = {"ta_tb": 0.2, "tb": 10, "K": 200, "te": 0.05, "emin": 0, "emax": 4}
SEXS_RECORD = "1 'SEXS' 1 0.2 10 200 0.05 0 4 /\n"
OWN_SEXS = """from gridoxide.modelling import Exciter, Parameter


class Mine(Exciter):
    k = Parameter("gain")

    def equations(self, port):
        shaped = self.lead_lag("shaped", port.vref - port.vc, 2.0, 10.0)
        port.efd = self.lag("efd", self.k * shaped, 0.05, limits=(0.0, 4.0))
"""


def field_voltage(folder, dyr, **tables):
    outputs = {"outputs": ["gen_1_1.efd"]}
    events = fault("bus_2", 0.1, 0.2)
    study = one_machine(folder, dyr, solver={"end": 1.0}, event=events, interface=outputs, **tables)
    return gridoxide.run(study)["gen_1_1.efd"]


@pytest.mark.parametrize(
    ("dyr", "tables"),
    [
        (MACHINE, {"model": [{"unit": "gen_1_1", "name": "sexs", "fields": SEXS}]}),
        (
            MACHINE + "1 'IEEEX1' 1 0 50 0 0 0 5 -5 1 0.5 0.08 1 0 0 0 0 0 /",
            {"model": [{"unit": "gen_1_*", "name": "SEXS", "fields": SEXS}]},
        ),
        (MACHINE + SEXS_RECORD.replace("200", "7"), {"parameters": {"gen_*.sexs.k": 200}}),
        (
            MACHINE + SEXS_RECORD + "1 'TGOV1' 1 0.05 0.4 1 0 2 7 0 /",
            {"model": [{"unit": "gen_*", "name": "TGOV1", "remove": True}]},
        ),
    ],
)
def test_a_change_in_the_study_equals_the_same_change_in_the_file(tmp_path, dyr, tables):
    expected = field_voltage(tmp_path, MACHINE + SEXS_RECORD)
    assert np.array_equal(field_voltage(tmp_path, dyr, **tables), expected)


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({"model": [{"unit": "gen_1_2", "name": "SEXS"}]}, "Did you mean 'gen_1_1'"),
        ({"model": [{"unit": "gen_1_1", "name": "SEXSS"}]}, "Did you mean 'SEXS'"),
        ({"model": [{"unit": "gen_1_1", "name": "SEXS"}]}, "also needs ta_tb, tb, k"),
        ({"model": [{"unit": "gen_1_1", "name": "SEXS", "remove": True}]}, "no SEXS to remove"),
        ({"parameters": {"gen_1_1.sexs.k": 1}}, "has no SEXS, only GENROU"),
        ({"parameters": {"gen_1_1.genrou.hh": 1}}, "no field 'hh'. Did you mean 'h'"),
        ({"parameters": {"gen_1_1.genrou.h": -1}}, "Make it above 0"),
        ({"parameters": {"gen_1_1.h": 1}}, "the unit, the model and the field"),
        ({"parameters": {"gen_1_1.genrou.h": "1"}}, "parameters"),
    ],
)
def test_a_wrong_change_is_refused(tmp_path, tables, expected):
    with pytest.raises(gridoxide.InputError, match=expected):
        gridoxide.Simulation(one_machine(tmp_path, MACHINE, **tables))


def test_a_users_model_runs_from_a_dyr_record_and_travels_in_a_bundle(tmp_path):
    expected = field_voltage(tmp_path, MACHINE + SEXS_RECORD)
    (tmp_path / "mine.py").write_text(OWN_SEXS)
    own = field_voltage(tmp_path, MACHINE + "1 'MINE' 1 200 /", grid={"model_files": ["mine.py"]})
    assert own == pytest.approx(expected, abs=1e-9)
    bundled = gridoxide.Simulation(tmp_path / "study.toml").bundle(tmp_path / "away")
    (tmp_path / "mine.py").unlink()
    assert np.array_equal(gridoxide.run(bundled)["gen_1_1.efd"], own)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("class Mine(Exciter):", "class Mine(Exciter)", "mine.py line 4: expected ':'"),
        ("import Exciter,", "import Excitor,", "mine.py line 1: ImportError"),
        ("self.k *", "self.gain *", "mine.py line 9: AttributeError"),
        ("self.k *", "max(port.vt, 1) *", "mine.py line 9: `if`, .* Use|where"),
        ('"efd"', '"shaped"', "mine.py line 9: .*'mine.shaped' is given a value twice"),
        ("port.vc", 'self.variable("sensed")', "'mine.sensed' is read, but nothing gives"),
        ("0.05,", "port.vt,", "only parameters"),
        ("port.efd =", "port.efdd =", "mine.py line 9: .*no wire 'efdd'"),
        ("self.k * shaped", "self.k / (0 * shaped)", "no finite value at the start"),
        ("Mine(Exciter)", "Mine", "defines no model"),
    ],
)
def test_a_fault_in_a_users_model_names_its_line(tmp_path, old, new, expected):
    (tmp_path / "mine.py").write_text(OWN_SEXS.replace(old, new))
    study = one_machine(tmp_path, MACHINE + "1 'MINE' 1 200 /", grid={"model_files": ["mine.py"]})
    with pytest.raises(gridoxide.InputError, match=expected):
        gridoxide.Simulation(study)


def test_the_tutorials_governor_settles_on_its_droop(configs):
    result = gridoxide.run(configs / "own_model" / "study.toml")
    beyond_band = 1 - result["system.freq"][-1] / 60 - 0.0006
    for unit, droop in (("gen_1_1", 0.05), ("gen_4_1", 0.04)):
        power = result[f"{unit}.laggeddroop.power"]
        assert power[-1] - power[0] == pytest.approx(beyond_band / droop, rel=0.01)


def test_strict_refuses_every_repair_at_once(tmp_path):
    raw = raw_text([(1, 3)], [], [(1, name, 50, 1, 100, 0.25) for name in "12"], [(1, 100, 0)])
    dyr = MACHINE + "1 'TGOV1' 1 0.05 0.4 0.3 0 2 7 0 /\n7 'GENCLS' 1 3 0 /"
    assert len(gridoxide.Simulation(write_study(tmp_path, raw, dyr)).warnings) == 3
    with pytest.raises(gridoxide.InputError) as caught:
        gridoxide.Simulation(write_study(tmp_path, raw, dyr, {"strict": True}))
    for expected in ("negative loads: gen_1_2", "GENCLS '1' at bus 7", "gen_1_1 (0.3 to 0.5)"):
        assert expected in str(caught.value)
    assert not gridoxide.Simulation(one_machine(tmp_path, MACHINE, grid={"strict": True})).warnings


def test_typical_models_are_stable_on_every_reference_network(tmp_path, reference):
    for network in sorted((reference / "raw").glob("*.raw")):
        grid = {"network": str(network), "dynamics": "typical"}
        tables = {"solver": {"end": 40.0, "step": 0.02}, "interface": {"outputs": ["gen_*.omega"]}}
        unit = gridoxide.Simulation(write_study(tmp_path, "", "", grid, **tables)).outputs[0].name
        pulse = [
            event(t, "set", unit.replace("omega", "dvref"), value=0.01 * (t < 1)) for t in (0, 1)
        ]
        result = gridoxide.run(write_study(tmp_path, "", "", grid, event=pulse, **tables))
        slip = np.abs([result[name] - 1 for name in result.names]).max(axis=0)
        assert slip[result.t > 30].max() < 0.2 * slip[result.t < 10].max(), network.name


@pytest.mark.parametrize(
    ("solver", "expected"),
    [({"end": 1e9}, "up to 8e6"), ({"end": 1e5, "step": 1e-6}, "steps"), ({"end": 8e6}, "GB")],
)
def test_absurd_sizes_are_refused_at_once(tmp_path, solver, expected):
    with pytest.raises(gridoxide.InputError, match=expected):
        gridoxide.run(one_machine(tmp_path, MACHINE, solver=solver))


def test_an_absurd_file_is_refused_before_it_is_opened(tmp_path):
    outputs = {"outputs": ["*"]}
    study = one_machine(tmp_path, MACHINE, solver={"end": 8e6}, interface=outputs)
    with (
        pytest.raises(gridoxide.InputError, match="TB"),
        gridoxide.Simulation(study).record(tmp_path / "out.csv"),
    ):
        pass
    assert not (tmp_path / "out.csv").exists()
