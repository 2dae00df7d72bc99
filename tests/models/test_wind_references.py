"""Why some recorded wind plants differ: each agrees once the other program's reading is put in."""

import tomllib

import numpy as np
import pytest

import gridoxide
from gridoxide.devices.unit.wind import wt4g1

NO_RATE_LIMIT = {"reeca1.dpmax": 999, "reeca1.dpmin": -999}
AS_DYNAWO = '''
from gridoxide.modelling import UnitController


class AsDynawo(UnitController):
    """It limits the rate of the order ahead of TPORD, and freezes the torque only below VFRZ."""

    def equations(self, wires):
        wires.p_order = self.servo("order", wires.take("p_order"), 0.001, (-2.0, 2.0))
        wires.dip = 0 * wires.take("dip")
'''


def errors(case, parameters=(), **overrides):
    """The largest in MW and in Mvar, outside the 20 ms after each event."""
    overrides["parameters"] = {f"gen_1_1.{name}": value for name, value in dict(parameters).items()}
    overrides["interface"] = {"outputs": ["gen_1_1.p", "gen_1_1.q"]}
    simulation, parts = gridoxide.Simulation(case / "study.toml", overrides), []
    with simulation.record(lambda rows: parts.append(rows.copy())):
        simulation.advance_to(simulation.end)
    times, *powers = np.concatenate(parts).T
    expected = np.genfromtxt(case / "expected.csv", delimiter=",", names=True, deletechars="")
    for event in tomllib.loads((case / "study.toml").read_text())["event"]:
        expected = expected[abs(expected["t"] - event["t"] - 0.00995) > 0.00996]
    return [
        abs(np.interp(expected["t"], times, found) - expected[f"gen_1_1.{part}"]).max()
        for part, found in zip("pq", powers, strict=True)
    ]


@pytest.mark.parametrize("name", ["wt4a_dynawo_dip", "wt4b_dynawo_dip"])
def test_dynawo_does_not_limit_the_rate_of_the_power_orders_lag(reference, name):
    """The plant's order rises in the dip, while that lag is frozen. Here it then climbs at DPMAX.

    Dynawo limits only the lag's input, which has long since arrived, and so its power leaps.
    """
    case = reference / "approximate" / name
    assert 4.5 < errors(case)[0] < 5.5
    assert errors(case, NO_RATE_LIMIT)[0] < 1.2


def test_dynawos_type_3_turbine(reference, tmp_path):
    """Dynawo starts its shaft at 1 pu, off its curve, and has PFLAG on."""
    case = reference / "approximate" / "wt3_dynawo_dip"
    assert 17 < errors(case)[0] < 18
    (tmp_path / "as_dynawo.py").write_text(AS_DYNAWO)
    level_curve = {f"wttqa1.spd{point}": 1 for point in range(1, 5)}
    found = errors(
        case,
        NO_RATE_LIMIT | level_curve | {"reeca1.pflag": 1},
        grid={"model_files": [str(tmp_path / "as_dynawo.py")]},
        model=[{"unit": "gen_1_1", "name": "AsDynawo"}],
    )
    assert max(found) < 1.7


def test_openipsls_type_4_converter(reference, monkeypatch):
    """It limits the error that drives the lag of 0.02 s to RIP_LVPL, and so the rate to 100 pu/s.

    It fades active current as 1.25·V, and this case ran with the integrator KIV switched off.
    """
    case, fine = reference / "controllers" / "wt4_fault", {"step": 1e-4}
    assert errors(case) == pytest.approx([6.0, 0.3], abs=0.1)
    monkeypatch.setattr(wt4g1, "_NONE_BELOW", 0.0)
    assert max(errors(case, {"wt4g1.rip_lvpl": 2 / 0.02, "wt4e1.kiv": 0}, solver=fine)) < 0.3
