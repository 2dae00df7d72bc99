"""A checkpoint copies only what has changed, and yet a rollback restores every saved byte."""

import contextlib
import random

import numpy as np
import pytest

import gridoxide
from gridoxide.system import checkpoint
from small_grids import event, fault

EVENTS = [
    *fault("bus_8", 0.11, 0.16),
    event(0.25, "line_fault", "branch_8_9_1", at=0.3),
    event(0.29, "branch_trip", "branch_8_9_1"),
    event(0.4, "load_step", "bus_7", p=-50.0),
    event(0.5, "shed", "load_9_1", share=0.1),
    event(0.6, "set", "gen_1_1.genrou.h", value=5.0),
]
RELAY = {"name": "low", "watch": "bus_7.vm", "below": 0.7, "delay": 0.02}
ANALOGUE = ["bus_7.dp", "bus_9.dq", "port_a.p", "load_7_1.shed", "gen_2_1.dvref", "gen_2_1.sexs.te"]
SWITCHES = ["branch_7_8_1.closed", "load_7_1.online", "gen_4_1.online", "bus_6.faulted"]


def disturb(simulation, chance):
    what, later = chance.randrange(9), simulation.time + chance.choice([0.002, 0.005, 0.04])
    if what == 0:
        simulation.set(chance.choice(ANALOGUE), chance.uniform(-0.01, 0.1))
    elif what == 1:
        simulation.ramp(chance.choice(ANALOGUE), chance.uniform(0, 0.1), later)
    elif what == 2:
        name = chance.choice(SWITCHES)
        simulation.set(name, 1 - simulation.get(name))
    elif what == 3:
        simulation.act({"type": "load_step", "target": "bus_1", "q": chance.choice([-900, 900])})
    elif what == 4:
        simulation.read_outputs()
    else:
        simulation.advance_to(later)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_every_byte_returns_and_a_replay_is_exact(configs, method, monkeypatch):
    monkeypatch.setattr(checkpoint, "_LEAST_BYTES", 1)
    relay = RELAY | {"action": {"type": "load_step", "target": "bus_9", "p": -20.0}}
    tables = {"solver": {"method": method}, "event": EVENTS, "relay": [relay]}
    tables["port"] = [{"name": "a", "bus": 7}]
    tried, plain = (gridoxide.Simulation(configs / "kundur/fault.toml", tables) for _ in range(2))
    saved, start = tried._system.memory.saved, tried.snapshot()
    for seed in range(1500):
        if seed % 60 == 0:
            for each in (tried, plain):
                each.restore(start) if seed % 120 else each.initialise(0.1, {"bus_7.dp": seed / 99})
        tried.checkpoint()
        before, chance = saved.copy(), random.Random(seed)
        for _ in range(2):
            with contextlib.suppress(gridoxide.SimulationError):
                for _ in range(chance.randrange(4)):
                    disturb(tried, chance)
            tried.rollback()
            assert np.array_equal(saved, before), seed
        for each in (tried, plain):
            with contextlib.suppress(gridoxide.SimulationError):
                disturb(each, random.Random(-seed))
        assert np.array_equal(saved, plain._system.memory.saved), seed
