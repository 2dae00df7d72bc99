"""The tutorial's battery, exported by omc, in closed loop with the grid in OMSimulator."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import gridoxide
from gridoxide_fmu.export import export
from native_tools import need_libpython


def coupled_in_python(study):
    """The same loop with no FMI in it: the battery's equations, integrated by SciPy."""

    def rates(_, state, freq):
        deviation, p = state
        beyond = deviation - np.clip(deviation, -0.036, 0.036)
        wanted = np.clip(50 * beyond / 0.6, -50, 50)
        return (freq - 60 - deviation) / 0.1, (wanted - p) / 0.05

    grid, state, freqs = gridoxide.Simulation(study), [0.0, 0.0], [60.0]
    for step in range(1, 2001):
        seen = grid.get("port_battery.freq")
        grid.set("port_battery.p", state[1])
        grid.advance_to(step * 0.01)
        state = solve_ivp(rates, (0, 0.01), state, args=(seen,), first_step=0.01).y[:, -1]
        freqs.append(grid.get("system.freq"))
    return np.array(freqs)


@pytest.mark.timeout(500)
@pytest.mark.slow
def test_the_battery_lifts_the_nadir(configs, openmodelica, python, read_omsimulator, tmp_path):
    omc, omsimulator = openmodelica("omc"), openmodelica("OMSimulator")
    folder = shutil.copytree(configs, tmp_path / "configs") / "openmodelica"
    study = folder / "study.toml"
    export(study, folder / "grid.fmu")
    # omc builds with the compiler and cmake that lie beside it.
    own_tools = {"PATH": f"{Path(omc).parent}{os.pathsep}{os.environ['PATH']}"}
    options = {"capture_output": True, "text": True, "timeout": 400, "cwd": folder}
    built = subprocess.run([omc, "export.mos"], env=os.environ | own_tools, **options)
    assert built.returncode == 0, built.stdout + built.stderr

    need_libpython()
    done = python("-m", "gridoxide", "host", "--", omsimulator, "closed_loop.lua", cwd=folder)

    assert done.returncode == 0, done.stdout + done.stderr
    result = read_omsimulator(folder / "closed_loop.csv")
    freq, alone = result["grid.system.freq"], gridoxide.run(study)["system.freq"]
    assert freq.min() > alone.min() + 0.5
    # omc's FMU takes one Euler step an exchange, which is an error of some milliseconds in a lag.
    assert freq == pytest.approx(coupled_in_python(study), abs=2e-3)
    discharged = -np.trapezoid(result["grid.port_battery.p_drawn"], result["time"]) / 3600
    assert 25 * (0.5 - result["battery.charge"][-1]) == pytest.approx(discharged, rel=5e-3)
    plotted = python("plot.py", cwd=folder)
    assert plotted.returncode == 0, plotted.stderr
    page = (configs.parent / "docs" / "examples/openmodelica.md").read_text("utf-8")
    assert f"{alone.min():.2f} Hz alone, {freq.min():.2f} Hz in loop" in plotted.stdout
    assert plotted.stdout in page
