"""Boundaries in every kind of FMU, against `Simulation`."""

import math
from functools import partial

import pytest

import gridoxide
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native

# One partner stands for a unit, and one takes load. The third feeds bus 8 alone from 0.3 s on.
STUDY = """\
boundary = [
    { name = "unit", unit = "gen_2_1", r = 0.002, x = 0.04 },
    { name = "load", bus = 9, p = 300.0, x = 0.1 },
    { name = "island", bus = 8, x = 0.2 },
]
event = [
    { t = 0.1, type = "bus_fault", target = "bus_9" },
    { t = 0.15, type = "clear_fault", target = "bus_9" },
    { t = 0.3, type = "branch_trip", target = "branch_7_8_1" },
    { t = 0.3, type = "branch_trip", target = "branch_7_8_2" },
    { t = 0.3, type = "branch_trip", target = "branch_8_9_1" },
    { t = 0.3, type = "branch_trip", target = "branch_8_9_2" },
    { t = 0.3, type = "load_step", target = "bus_8", p = 50.0 },
    { t = 0.4, type = "bus_fault", target = "bus_8" },
    { t = 0.45, type = "clear_fault", target = "bus_8" },
]

[grid]
network = "case.raw"
dynamics = "case.dyr"

[interface]
inputs = ["boundary_*.their_*", "boundary_*.online"]
outputs = ["boundary_*.our_*", "boundary_*.p_drawn", "bus_*.vm", "bus_8.freq", "gen_*.delta"]
"""
EXCHANGE = 0.01
SLIPS = {"unit": 0.05, "load": -0.03, "island": 0.4}  # Hz
KINDS = {"default": export, "native": export_native, "fmi3": partial(export_native, fmi=3)}


def offers(starts, count):
    """Each partner's source turns, and the island's is off line for five exchanges."""
    values = {"boundary_island.online": not 50 <= count < 55}
    for name, slip in SLIPS.items():
        key = f"boundary_{name}.their_"
        values[key + "e"] = starts[key + "e"] * (1 + 0.02 * math.sin(count / 5))
        values[key + "angle"] = starts[key + "angle"] + math.tau * slip * count * EXCHANGE
        values[key + "freq"] = 60 + slip
    return values


@pytest.mark.parametrize(
    ("method", "ramp"),
    [
        ("trapezoidal", "true"),
        pytest.param("rodas5p", '["boundary_*.their_*"]', marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_boundaries_step_as_in_python_after_every_rollback(
    write_study, open_fmu, kind, method, ramp
):
    study = write_study(STUDY, f'[solver]\nmethod = "{method}"\n[fmu]\nramp = {ramp}\n')
    KINDS[kind](study, study.with_name("grid.fmu"))
    host, simulation = open_fmu(study.with_name("grid.fmu")).start(), gridoxide.Simulation(study)
    starts = {each.name: simulation.get(each.name) for each in simulation.inputs}
    read, island = simulation.reader(*host.outputs), []
    for count in range(70):
        saved, time = host.state_bytes(), host.time
        for name, value in offers(starts, (count + 25) % 70).items():
            host.set(name, value)
        host.step(0.06)
        host.set_state_bytes(saved)
        host.time = time
        for name, value in offers(starts, count).items():
            host.set(name, value)
            simulation.set(name, value)
        host.step(EXCHANGE)
        simulation.advance_to(host.time)
        assert host.read() == pytest.approx(read(), rel=1e-7, abs=1e-7)
        island.append(host.get("bus_8.vm"))
    assert island[52] == 0 and island[42] < 1e-4 and min(island[35], island[-1]) > 0.8
