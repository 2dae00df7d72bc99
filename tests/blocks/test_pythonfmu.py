"""Blocks built by pythonfmu, whose code runs in the test's own interpreter."""

import gc
import json
import math
import shutil
import subprocess
import sys
import tempfile

import numpy as np
import pytest

import gridoxide
from block_cases import grid, last_at_each_time, recorded, rows_of_run
from native_tools import run

# Its count is no variable, so the state that pythonfmu saves leaves it out.
COUNTER = """
from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer
from counter_size import SIZE

class Counter(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.tens = self.count = 0
        kind = {"causality": Fmi2Causality.output, "variability": Fmi2Variability.discrete}
        self.register_variable(Integer("tens", **kind))

    def do_step(self, time, size):
        self.count += SIZE
        print(self.count)
        self.tens = self.count // 10
        if self.count == 60:
            raise ValueError("the tank is 100%s full")
        return self.count != 99
"""
SUMMER = """
import os, sys
from pythonfmu import Fmi2Causality, Fmi2Slave, Real

sys.path.append(os.path.join(os.path.dirname(__file__), "lib"))
TOTAL = [0]

class Summer(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.y = 0.0
        self.register_variable(Real("y", causality=Fmi2Causality.output))

    def do_step(self, time, size):
        import gains, store

        TOTAL[0] += 100 * gains.GAIN
        store.steps.append(time)
        self.y = TOTAL[0] + len(store.steps)
        return True
"""


def build(folder, *words):
    run(sys.executable, "-m", "pythonfmu", "build", "-f", *words, cwd=folder)


@pytest.fixture(scope="module")
def example(configs, tmp_path_factory):
    folder = shutil.copytree(configs, tmp_path_factory.mktemp("example") / "configs") / "blocks"
    build(folder, "compensator.py")
    return folder / "compensator.toml"


@pytest.fixture(scope="module")
def counters(tmp_path_factory):
    """Two FMUs whose modules have the same names."""
    tables = []
    for size in (1, 11):
        folder = tmp_path_factory.mktemp("counter")
        (folder / "counter.py").write_text(COUNTER)
        (folder / "counter_size.py").write_text(f"SIZE = {size}")
        build(folder, "counter.py", "--handle-state", "counter_size.py")
        tables.append({"name": f"by_{size}", "fmu": str(folder / "Counter.fmu"), "period": 0.01})
    return tables


def test_the_example_is_its_equations_in_a_hosts_loop(example, configs):
    def by_hand(simulation):
        v0, q = simulation.get("port_svc.vm"), 0.0
        for step in range(1, 1001):
            simulation.advance_towards(step / 100)
            v = simulation.get("port_svc.vm")
            wanted = np.clip((v0 - v) / 0.05, -1, 1) * 200 * v**2
            q = wanted + (q - wanted) * math.exp(-0.1)
            simulation.set("port_svc.q", -q)

    bare = {"block": [], "interface": {"outputs": ["bus_8.vm"]}}
    expected = last_at_each_time(recorded(gridoxide.Simulation(example, bare), by_hand))
    simulation = gridoxide.Simulation(example)
    rows = last_at_each_time(recorded(simulation))

    np.testing.assert_allclose(rows[:, :2], expected, rtol=0, atol=1e-6)
    assert simulation.warnings == []
    alone = recorded(gridoxide.Simulation(example, bare))[-1, 1]
    page = (configs.parent / "docs/guides/blocks.md").read_text("utf-8")
    assert f"Bus 8 ends at {rows[-1, 1]:.2f} pu, against {alone:.2f} pu" in page


def test_modules_of_one_name_keep_apart_and_hidden_state_goes_back(counters, capsys):
    path = sys.path[:]
    simulation = gridoxide.Simulation(grid(block=counters))
    simulation.advance_to(0.02)
    simulation.checkpoint()
    for _ in range(30):
        simulation.rollback()
        simulation.advance_to(0.08)
        gc.collect(1)

    assert simulation.reader("block_*.tens")().tolist() == [0, 8]
    assert capsys.readouterr().out == ""
    assert "counter" not in sys.modules
    del simulation
    gc.collect()
    assert set(sys.path) <= set(path)


def test_an_exception_and_a_false_are_failures(counters):
    with pytest.raises(gridoxide.SimulationError, match=r"at t = 0.09 s.*'by_11'.*asks to end"):
        rows_of_run(grid(block=counters))
    simulation = gridoxide.Simulation(grid(1.0, block=counters[:1]))
    for _ in range(2):
        with pytest.raises(gridoxide.SimulationError, match=r"t = 0.6 s.*tank is 100%s full"):
            simulation.advance_to(1.0)
        gc.collect()


def test_the_command_ends_cleanly_and_leaves_nothing(example, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    words = [sys.executable, "-m", "gridoxide", "run", example, "--json", "--set", "solver.end=1.2"]
    for more, status in (([], 0), (["--set", "block.1.parameters.lag=0.0"], 1)):
        done = subprocess.run(words + more, capture_output=True, text=True, timeout=170)
        assert done.returncode == status, done.stderr
        assert ("division by zero" in json.loads(done.stdout).get("error", "")) == bool(status)
        assert "Traceback" not in done.stderr
        assert not list(tmp_path.iterdir())


def test_it_runs_in_the_federates_command(example, tmp_path):
    """That loads HELICS, whose C++ runtime must not come first."""
    (tmp_path / "own.json").write_text('{"coreType": "inproc", "autobroker": true}')
    words = "federate", example, "--config", tmp_path / "own.json", "--out", tmp_path / "grid.csv"
    run(sys.executable, "-m", "gridoxide", *words, "--set", "solver.end=1.2")
    alone = gridoxide.Simulation(example)
    alone.advance_to(1.2)
    found = gridoxide.read_result(tmp_path / "grid.csv")["block_svc.q"][-1]
    assert found == alone.get("block_svc.q") != 0


@pytest.mark.skipif(sys.platform != "linux", reason="only there do the runtimes clash")
def test_it_is_refused_where_helics_was_imported_first(example):
    script = "import helics, gridoxide, sys; gridoxide.Simulation(sys.argv[1])"
    words = [sys.executable, "-c", script, example]
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert "Put 'import casadi' ahead of 'import helics'" in done.stderr


def test_late_imports_and_module_state_belong_to_one_instance(tmp_path, monkeypatch):
    tables = []
    for gain in (1, 2):
        folder = tmp_path / str(gain)
        (folder / "lib").mkdir(parents=True)
        (folder / "summer.py").write_text(SUMMER)
        (folder / "gains.py").write_text(f"GAIN = {gain}")
        (folder / "lib/store.py").write_text("steps = []")
        build(folder, "summer.py", "gains.py", "lib")
        tables.append({"name": f"by_{gain}", "fmu": str(folder / "Summer.fmu"), "period": 0.1})
    # The binary crashes on an address in which any of these is escaped.
    scratch = tmp_path / "é +(#%41"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    simulation = gridoxide.Simulation(grid(block=tables))
    start = simulation.snapshot()

    for go_back in (lambda: simulation.restore(start), simulation.initialise, simulation.close):
        simulation.advance_to(0.5)
        assert simulation.reader("block_*.y")().tolist() == [505, 1005]
        assert not {"summer", "gains", "store"} & sys.modules.keys()
        go_back()
