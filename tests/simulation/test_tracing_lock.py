"""CasADi's expressions may be worked on by one thread at a time, whichever feature does it."""

import traceback

import casadi
import pytest

import gridoxide
from gridoxide.compiler import lock
from gridoxide_fmu.native.export import export_native

FIELD = "gen_1_1.genrou.h"


def retune(study, _):
    assert gridoxide.Simulation(study).set(FIELD, 6.0)


def find_modes(study, _):
    gridoxide.modes(study)


def optimise(study, _):
    def cost(y):
        return (y["gen_1_1.omega"] - 1) ** 2

    gridoxide.optimise(study, cost, parameters={FIELD: (5, 8)}, most_runs=2)


def export(study, folder):
    export_native(study, folder / "grid.fmu", assignments=['fmu.parameters=["gen_1_1.genrou.h"]'])


@pytest.mark.parametrize("work", [retune, find_modes, optimise, export])
def test_symbols_are_worked_on_under_the_lock(work, configs, tmp_path, monkeypatch):
    calls, unlocked = [], set()

    def watch(name):
        function = getattr(casadi, name)

        def watched(*arguments):
            calls.append(name)
            if not lock._lock._is_owned():
                unlocked.add(tuple(frame.name for frame in traceback.extract_stack(limit=5)))
            return function(*arguments)

        monkeypatch.setattr(casadi, name, watched)

    for name in "vcat", "substitute", "jacobian", "gradient", "depends_on":
        watch(name)
    work(configs / "kundur" / "fault.toml", tmp_path)
    assert calls
    assert not unlocked
