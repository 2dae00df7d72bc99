"""The example's exciter, exported by omc, against the same SEXS as a model of the grid."""

import os
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import gridoxide
from block_cases import last_at_each_time, recorded, rows_of_run
from gridoxide.analysis.screening import Sweep
from gridoxide.study import load_study
from native_tools import need, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


@pytest.fixture(scope="module")
def folder(configs, tmp_path_factory):
    omc = Path(need("omc"))
    folder = shutil.copytree(configs, tmp_path_factory.mktemp("omc") / "configs") / "blocks"
    # omc builds with the compiler and cmake that lie beside it.
    own_tools = {"PATH": f"{omc.parent}{os.pathsep}{os.environ['PATH']}"}
    run(omc, "export.mos", cwd=folder, env=os.environ | own_tools)
    return folder


@pytest.fixture
def study(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return tomllib.loads((folder / "exciter.toml").read_text())


def errors(study, periods, ceiling):
    """The largest in the field voltage and in the angle across the tie, for each period."""
    study["solver"] |= {"step": 0.00125, "output_interval": 0.02}
    study["block"][0]["parameters"]["efdMax"] = ceiling
    own = study | {"block": [], "model": [], "parameters": {"gen_1_1.sexs.emax": ceiling}}
    expected, found = last_at_each_time(rows_of_run(own)), []
    for period in periods:
        study["block"][0]["period"] = period
        gap = last_at_each_time(rows_of_run(study)) - expected
        found.append([np.abs(gap[:, 1]).max(), np.abs(gap[:, 3] - gap[:, 5]).max()])
    return expected[:, 1].max(), np.array(found)


@pytest.mark.parametrize(("method", "ceiling"), [("trapezoidal", 5.0), ("rodas5p", 2.2)])
def test_it_converges_on_sexs_as_the_period_shrinks(study, configs, method, ceiling):
    study["solver"]["method"] = method
    peak, found = errors(study, [0.02, 0.005, 0.00125], ceiling)

    assert (peak == pytest.approx(ceiling)) == (ceiling < 5)
    assert (found[1:] < found[:-1] / 3).all()
    assert (found[-1] < [2.5e-3, 3e-5]).all()
    if ceiling == 5:
        page = (configs.parent / "docs/guides/blocks.md").read_text("utf-8")
        assert all(f"| {efd:.4f} | {angle:.6f} |" in page for efd, angle in found)


def test_it_starts_flat_and_rolls_back(study):
    def stumble(simulation):
        for time in (0.9, 1.05, 1.3, 2.0):
            simulation.checkpoint()
            simulation.set("bus_7.dq", 200.0)
            simulation.advance_to(time + 0.2)
            simulation.rollback()
            simulation.advance_to(time)

    study["block"][0]["parameters"]["efdMax"] = 2.2
    simulation = gridoxide.Simulation(study)
    rows = recorded(simulation, stumble)

    assert np.array_equal(rows, rows_of_run(study))
    assert np.ptp(rows[rows[:, 0] < 1, 1]) < 1e-9
    assert simulation.warnings == []


def test_its_critical_clearing_time_is_that_of_sexs(study, tmp_path):
    found = []
    study["solver"]["end"] = 4.0
    study["contingency"] = [{"name": name, "event": study["event"]} for name in "ab"]
    for number, each in enumerate((study, study | {"block": [], "model": []})):
        sweep = Sweep(load_study(each), tmp_path / str(number), bisect=True)
        sweep.run(2)
        found += [row["critical_clearing"] for row in sweep.ranked()]

    assert found[0] == found[1] == pytest.approx(found[2], abs=0.002)
