import math
import tomllib

import numpy as np
import pytest

import gridoxide
from gridoxide.formats import read_dyr
from small_grids import GENROU, event, fault, one_machine, radial, sampled, write_study


def test_no_excess_at_or_downstream_of_a_limit_through_a_close_fault(tmp_path, reference):
    folder = reference / "grids" / "npcc140"
    files = tomllib.loads((folder / "study.toml").read_text())["grid"]
    study = write_study(
        tmp_path,
        "",
        "",
        grid={key: str(folder / name) for key, name in files.items()},
        solver={"end": 3.0},
        event=fault("bus_21", 0.1, 0.2),
        interface={"outputs": ["gen_*.ieeex1.*", "gen_*.tgov1.valve"]},
    )
    result, reached = gridoxide.run(study), 0
    for record in read_dyr(folder / files["dynamics"]):
        unit, fields = f"gen_{record.bus}_{record.id}", record.numbers()
        if record.model == "TGOV1":
            valve = result[f"{unit}.tgov1.valve"]
            assert (
                min(fields[3], valve[0]) <= valve.min() <= valve.max() <= max(fields[2], valve[0])
            )
        if record.model == "IEEEX1":
            (highest, lowest, ke, te), vr = fields[5:9], result[f"{unit}.ieeex1.vr"]
            assert lowest <= vr.min() <= vr.max() <= highest
            reached += vr.max() == highest
            # Saturation only slows the exciter, so a regulator at its limit bounds every rise.
            efd = result[f"{unit}.ieeex1.efd"]
            fastest = (highest - np.minimum(ke * efd[1:], ke * efd[:-1])) / te
            assert (np.diff(efd) <= fastest * np.diff(result.t) + 1e-6).all(), unit
    assert reached >= 3


def test_a_limit_does_not_wind_up(tmp_path):
    # With so much inertia the speed stays put, and the valve sees only its set-point.
    study = one_machine(
        tmp_path,
        "1 'GENCLS' 1 1e9 0 /\n1 'TGOV1' 1 0.05 0.5 0.9 0 0 2.0 0 /",
        solver={"end": 4.0, "step": 0.001},
        event=[event(t, "set", "gen_1_1.dpref", value=mw) for t, mw in ((0.0, 50.0), (3.0, 0.0))],
        interface={"outputs": ["gen_1_1.tgov1.valve", "gen_1_1.pm"]},
    )
    result = gridoxide.run(study)
    t = result.t
    rising = np.minimum(0.8 + 0.5 * (1 - np.exp(-t / 0.5)), 0.9)
    expected = np.where(t <= 3, rising, 0.8 + 0.1 * np.exp((3 - t) / 0.5))
    assert result["gen_1_1.tgov1.valve"] == pytest.approx(expected, abs=3e-6)
    # The turbine lags that valve. Had an excess leaked through, it would run ahead.
    hit = -0.5 * math.log(0.8)
    at_hit = 0.5 * (1 - (2 * math.exp(-hit / 2) - 0.5 * math.exp(-hit / 0.5)) / 1.5)
    turbine = 0.9 - (0.1 - at_hit) * math.exp((hit - 3) / 2)
    assert result["gen_1_1.pm"][t == 3] == pytest.approx(turbine, abs=1e-6)


def test_a_limited_block_with_no_time_constant_is_a_clip(tmp_path):
    study = one_machine(
        tmp_path,
        f"1 'GENROU' 1 {GENROU} /\n1 'SEXS' 1 1 0 50 0 1.0 3.0 /",
        solver={"end": 2.0},
        event=fault("bus_2", 0.1, 0.2),
        interface={"outputs": ["gen_1_1.efd", "bus_1.vm"]},
    )
    result = gridoxide.run(study)
    efd, vm = result["gen_1_1.efd"], result["bus_1.vm"]
    assert efd == pytest.approx(np.clip(efd[0] + 50 * (1 - vm), 1, 3), abs=1e-9)
    assert efd.max() == 3


def test_a_limit_that_the_start_violates_is_widened_and_reported(tmp_path):
    dyr = "1 'GENCLS' 1 4 0 /\n1 'TGOV1' 1 0.05 0.5 0.7 0 0 2.0 0 /"
    outputs = {"outputs": ["gen_1_1.tgov1.valve"]}
    study = one_machine(tmp_path, dyr, event=fault("bus_2", 1.0, 1.1), interface=outputs)
    result = gridoxide.run(study)
    (warning,) = result.summary["warnings"]
    assert "tgov1.valve" in warning
    assert "gen_1_1 (0.7 to 0.8)" in warning
    valve = result["gen_1_1.tgov1.valve"]
    assert valve[result.t <= 1] == pytest.approx(0.8, abs=1e-12)
    assert valve.min() < 0.79
    assert valve.max() < 0.8 + 1e-12


def ceiling_study(folder, **tables):
    """A load's own integrator climbs in a fault, under a ceiling that falls as voltage returns."""
    (folder / "ceiling.py").write_text(
        "from gridoxide.modelling import LoadModel, Parameter\n"
        "class Ceiling(LoadModel):\n"
        '    """A fixed admittance, beside an integrator."""\n'
        '    k = Parameter("gain")\n'
        '    top = Parameter("ceiling at no voltage")\n'
        "    def equations(self, wires):\n"
        "        share = wires.vt / wires.start_vm\n"
        "        limits = -9.0, self.top - share\n"
        '        self.integrate("x", self.k * (0.5 - share), limits=limits, starts_at=0.0)\n'
        "        wires.draw_admittance(wires.start_p / wires.start_vm**2,\n"
        "                              -wires.start_q / wires.start_vm**2)\n"
    )
    return radial(
        folder,
        "3 'CEILING' 1 20 1.5 /",
        grid={"model_files": ["ceiling.py"]},
        event=fault("bus_3", 0.0, 0.2),
        interface={"outputs": ["load_3_1.ceiling.x"]},
        **tables,
    )


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_a_state_leaves_at_once_from_a_bound_that_has_jumped_past_it(tmp_path, method):
    simulation = gridoxide.Simulation(ceiling_study(tmp_path, solver={"method": method}))
    simulation.advance_to(0.199)
    assert simulation.get("load_3_1.ceiling.x") == pytest.approx(1.5, abs=1e-4)
    simulation.advance_to(0.2)
    saved, times = simulation.snapshot(), np.array([0.205, 0.21, 0.3])
    first = sampled(simulation, ["load_3_1.ceiling.x"], times)
    assert first[:, 0] == pytest.approx(0.5 - 10 * (times - 0.2), abs=1e-6)
    simulation.restore(saved)
    assert (sampled(simulation, ["load_3_1.ceiling.x"], times) == first).all()


def test_a_bound_that_jumps_and_returns_within_an_instant_leaves_no_mark(tmp_path):
    simulation = gridoxide.Simulation(ceiling_study(tmp_path))
    simulation.advance_to(0.2)
    assert simulation.get("load_3_1.ceiling.x") == pytest.approx(0.5, abs=1e-6)
    simulation.set("bus_3.faulted", True)
    simulation.advance_to(0.205)
    assert simulation.get("load_3_1.ceiling.x") == pytest.approx(1.5, abs=1e-4)


def test_such_a_state_takes_the_derivatives_of_that_bound(tmp_path):
    names = ["load_3_1.ceiling.top", "load_3_1.ceiling.k", "event_2.t"]
    found = gridoxide.sensitivities(ceiling_study(tmp_path, solver={"end": 0.3}), names)
    assert found.derivatives[-1, 0] == pytest.approx([1.0, -0.05, 10.0], rel=1e-5)
