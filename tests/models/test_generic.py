"""What every model must do, on the records in `cases/MODEL.toml`.

Each [[variant]] there has a `name` and the `dyr` records of unit 1 at bus 1 (100 MVA, ZSORCE
j0.25). It may give `second_unit = true` for a unit 2 on that bus, the unit's `p` in MW, and its
own `end` and `events` in place of the standard disturbances. For a model of a load or a branch,
its `element` is load_4_1 or the transformer branch_2_4_1; for another kind, one at bus 4. A DC
link's variant has its RAW records in `lines`. `moves` lists outputs that are not at rest at the
start. A table [out_of_reach] names any side of a limit, such as "valve.low", that no disturbance
can reach, and says why.
"""

import ctypes

import casadi
import numpy as np
import pytest

import gridoxide
from gridoxide.assembly import Options
from gridoxide.devices import library
from gridoxide.devices.warnings import Warnings
from gridoxide.language import scope_of
from gridoxide.study import load_study
from gridoxide.system.system import read_case
from model_bench import CASES, bench, group_under_test
from small_grids import event, fault

VARIANTS = [
    pytest.param(variant, id=f"{model}-{variant['name']}")
    for model, case in CASES.items()
    for variant in case["variant"]
]
DISTURBANCES = [
    *fault("bus_2", 0.2, 0.3, x=0.02),
    event(3.0, "load_step", "bus_3", p=250.0, q=700.0),
    event(13.0, "load_step", "bus_3", p=-500.0, q=-1100.0),
    event(23.0, "load_step", "bus_3", p=250.0, q=400.0),
]
UNBOUNDED = 1e20


@pytest.mark.parametrize("name", library())
def test_every_model_has_cases_that_use_each_option(name, tmp_path):
    model, seen = library()[name], []
    for number, variant in enumerate(CASES[name]["variant"]):
        study = load_study(bench(tmp_path / str(number), variant))
        case = read_case(study, Options(), Warnings())
        equipment = (own for kind in case.kinds for own in kind.equipped.values())
        fitted = (each for own in equipment for each in own.values())
        seen += [each.values for each in fitted if each.model.__name__ == model.__name__]
    assert seen
    assert model.validation
    for field, parameter in model.parameters.items():
        assert set(parameter.one_of) <= {values.get(field) for values in seen}, field


@pytest.mark.parametrize("variant", VARIANTS)
def test_starts_flat_at_random_points_and_has_the_right_jacobian(variant, tmp_path):
    """One test, or two workers would each compile the variant at the same time."""
    random, events = np.random.default_rng(1), fault("bus_2", 2.1, 2.2, x=0.1)
    for _ in range(2):
        p, vm = random.uniform(20, 90), random.uniform(0.98, 1.05)
        simulation = gridoxide.Simulation(bench(tmp_path, variant, p, vm, event=events))
        assert simulation.get("gen_1_1.p") == pytest.approx(p, abs=1e-7)
        assert_holds_still(simulation, variant.get("moves", ()))
    assert_jacobian_matches_differences(simulation, variant)


def assert_holds_still(simulation, moving):
    blocks = []
    with simulation.record(lambda rows: blocks.append(rows[:, 1:].copy())):
        simulation.advance_to(2.0)
    assert not [text for text in simulation.warnings if "start flat" in text]
    for signal, values in zip(simulation.outputs, np.vstack(blocks).T, strict=True):
        assert len(values) >= 400
        assert signal.name in moving or np.ptp(values) < 1e-8 * max(1, abs(values[0])), signal.name


def assert_jacobian_matches_differences(simulation, variant):
    system, group = simulation._system, group_under_test(simulation._system, variant)
    devices, number = system.engine.devices, system.groups.index(group)
    table = system.memory.address + 8 * type(system.engine).fields["devices"].word
    kernel = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
    rows = group.slots("x", range(group.kernels.heights["x"]))[0]
    entries = group.slots("slopes", range(group.kernels.heights["slopes"]))[0]

    def rates(point):
        devices.x[rows] = point
        kernel(int(devices.evaluate[number]))(table, number)
        return devices.rates[rows]

    for time in (2.15, 2.6):
        simulation.advance_to(time)
        saved = simulation.snapshot()
        # A nudge takes the point off any corner on which the trajectory rests.
        point = devices.x[rows] + np.random.default_rng(2).normal(0, 1e-3, len(rows))
        steps = 1e-7 * np.eye(len(rows))
        expected = np.array([rates(point + step) - rates(point - step) for step in steps]).T / 2e-7
        rates(point)
        kernel(int(devices.differentiate[number]))(table, number)
        found = np.zeros_like(expected)
        found[group.kernels.slope_rows, group.kernels.slope_columns] = devices.slopes[entries]
        scale = 1 + np.abs(expected).max(axis=1, keepdims=True)
        assert np.abs((found - expected) / scale).max() < 1e-6
        simulation.restore(saved)


def limit_histories(model, variant, folder):
    """For each of the model's limits, its output and its two bounds at every step."""
    end = variant.get("end", 33.0)
    events = variant.get("events", DISTURBANCES)
    simulation = gridoxide.Simulation(bench(folder, variant, variant.get("p", 60.0), event=events))
    group, devices = (
        group_under_test(simulation._system, variant),
        simulation._system.engine.devices,
    )
    trace, equations, scope = group.trace, group.equations, scope_of(0, model)
    limits = [limit for limit in trace.limits if limit.name.startswith(scope)]
    x = group.slots("x", range(equations.x.numel()))[0]
    settings = group.slots("data", range(len(trace.settings)))[0]
    if not limits:
        simulation.advance_to(end)
        return {}
    states, held = [], []
    for time in np.arange(0, end, simulation.step).tolist():
        simulation.advance_to(time)
        states.append(devices.x[x])
        held.append(devices.data[settings])
    (parts,) = equations.resolve(
        part for limit in limits for part in (trace.symbols[limit.name], limit.low, limit.high)
    )
    inputs = [casadi.vertcat(equations.x, equations.settings), equations.parameters]
    function = casadi.Function("limits", [*inputs, equations.scalars], [parts])
    table = function(np.hstack([states, held]).T, group.batch.parameter_table()[0], [1, 0]).full()
    names = [limit.name.removeprefix(scope) for limit in limits]
    return dict(zip(names, table.reshape(len(limits), 3, -1), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_each_limit_is_reached_and_left_but_never_passed(name, tmp_path):
    sides, visited = set(), set()
    for variant in CASES[name]["variant"]:
        for limit, (value, low, high) in limit_histories(
            library()[name], variant, tmp_path
        ).items():
            for side, room in (("low", value - low), ("high", high - value)):
                assert room[low <= high].min() > -1e-8, (variant["name"], limit, side)
                if room.min() < UNBOUNDED:
                    sides.add(f"{limit}.{side}")
                reached = np.flatnonzero(room < 1e-8)
                if len(reached) and room[reached[0] :].max() > 1e-5:
                    visited.add(f"{limit}.{side}")
    assert sides - visited == CASES[name].get("out_of_reach", {}).keys()
