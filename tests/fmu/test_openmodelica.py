"""The examples' plants in closed loop: around the block in omc, and as FMUs in OMSimulator."""

import shutil

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, solve_ivp

import gridoxide
from gridoxide_fmu.export import export
from gridoxide_fmu.modelica.export import export_modelica
from modelica_tools import Program, read, rows_at, run_script
from native_tools import need, need_libpython

pytestmark = [pytest.mark.slow, pytest.mark.timeout(500)]


@pytest.fixture(scope="module")
def folder(configs, tmp_path_factory):
    copy = tmp_path_factory.mktemp("examples") / "configs"
    built = shutil.ignore_patterns("*Grid", "build")
    return shutil.copytree(configs, copy, ignore=built) / "openmodelica"


@pytest.fixture(scope="module")
def battery(folder):
    """The example's result."""
    export_modelica(folder / "study.toml", folder / "BatteryGrid")
    run_script(folder / "battery.mos")
    return read(folder / "build" / "BatteryLoop_res.csv")


@pytest.fixture(scope="module")
def heating(folder):
    export_modelica(folder / "heating.toml", folder / "HeatingGrid")
    run_script(folder / "heating.mos")
    return read(folder / "build" / "HeatingLoop_res.csv")


def coupled_in_python(study):
    """The same loop with no Modelica in it: the battery's equations, integrated by SciPy."""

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


@pytest.mark.parametrize(
    ("example", "script", "page"),
    [("battery", "plot.py", "openmodelica"), ("heating", "plot_heating.py", "district-heating")],
)
def test_the_page_shows_what_is_printed(example, script, page, request, configs, folder, python):
    request.getfixturevalue(example)
    plotted = python(script, cwd=folder)
    assert plotted.returncode == 0, plotted.stderr
    text = (configs.parent / "docs" / "examples" / f"{page}.md").read_text("utf-8")
    assert "Hz in loop" in plotted.stdout and plotted.stdout in text


def test_the_battery_matches_its_equations_in_scipy(battery, folder):
    freq = rows_at(battery, 0.01 * np.arange(2001))["grid.system_freq"].to_numpy()
    assert freq == pytest.approx(coupled_in_python(folder / "study.toml"), abs=2e-5)
    discharged = -np.trapezoid(battery["grid.port_battery_p_drawn"], battery["time"]) / 3600
    assert 25 * (0.5 - battery["battery.charge"].iloc[-1]) == pytest.approx(discharged, rel=5e-3)


def test_omc_converges_on_omsimulator(battery, folder, python, read_omsimulator):
    export(folder / "study.toml", folder / "grid.fmu")
    run_script(folder / "export.mos")
    need_libpython()
    script, times, gaps = (folder / "closed_loop.lua").read_text(), 0.02 * np.arange(1001), []
    for exchange in (0.02, 0.01, 0.005, 0.0025):
        (folder / "run.lua").write_text(script.replace("0.01)", f"{exchange})"))
        done = python("-m", "gridoxide", "host", "--", need("OMSimulator"), "run.lua", cwd=folder)
        assert done.returncode == 0, done.stdout + done.stderr
        fmus = read_omsimulator(folder / "closed_loop.csv")
        program = Program(folder / "build" / "BatteryLoop")
        _, block = program.run("-noEventEmit", grid__exchange=exchange)
        theirs = np.interp(times, fmus["time"], fmus["grid.system.freq"])
        gaps.append(abs(rows_at(block, times)["grid.system_freq"] - theirs).max())
    # omc's FMU takes one Euler step an exchange, so the gap is of first order.
    assert np.divide(gaps[:-1], gaps[1:]) == pytest.approx(2, rel=0.15)
    assert gaps[-1] < 5e-4


def columns(result, name, count):
    return result[[f"plant.{name}[{at}]" for at in range(1, count + 1)]].to_numpy()


def test_what_the_grid_gives_the_boiler_is_used_lost_or_stored(heating):
    store = columns(heating, "store", 20)
    pipes = columns(heating, "supplyPipe", 10), columns(heating, "returnPipe", 10)
    megajoules = 4.19e-3 * (600e3 * store.mean(1) + 250e3 * sum(each.mean(1) for each in pipes))
    lost = 1.25e-3 * sum(each.mean(1) - 10 for each in pipes)
    surplus = heating["grid.port_boiler_p_drawn"] - 39.85 - lost
    gained = cumulative_trapezoid(surplus, heating["time"], initial=0)
    assert gained.min() < -15_000
    # The grid's reading is an exchange old, which is 4 MJ when 40 MW is shed. The pipes lose 270.
    assert megajoules - megajoules[0] == pytest.approx(gained, abs=6)


def test_the_heating_starts_flat_with_pipes_that_cool_exponentially(heating):
    before = heating[heating["time"] < 60]
    assert before["grid.system_freq"].to_numpy() == pytest.approx(60, abs=1e-4)
    arriving = before["plant.supplyPipe[10]"].iloc[0]
    capacity_rate = 39.85 / (arriving - 50)
    assert 90 - arriving == pytest.approx(80 * -np.expm1(-1.25e-3 / capacity_rate), rel=1e-3)


def test_the_boiler_settles_on_its_droop_line(heating):
    row = rows_at(heating, [590]).iloc[0]
    order = 40 + 3 * (heating["plant.stored"][0] - row["plant.stored"])
    share = (row["grid.system_freq"] - 59.6) / 0.3
    squared = (row["grid.port_boiler_vm"] / heating["grid.port_boiler_vm"][0]) ** 2
    assert 0.1 < share < 0.9
    assert row["grid.port_boiler_p_drawn"] == pytest.approx(order * share * squared, rel=2e-3)
