import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridoxide
from gridoxide.simulation.results.extremes import Extremes
from gridoxide.simulation.results.overview import Overview
from small_grids import event, fault


@pytest.mark.parametrize("solver", [{}, {"method": "rodas5p", "output_interval": 0.01}])
def test_angles_are_from_the_centre_of_the_machines_that_run(configs, solver):
    overrides = {
        "solver": solver | {"end": 2.0},
        "event": [*fault("bus_7", 0.2, 0.3), event(1.0, "unit_trip", "gen_3_1")],
        "interface": {"outputs": ["gen_*.delta", "gen_*.omega", "bus_*.vm"]},
    }
    simulation, wide, own = gridoxide.Simulation(configs / "wscc9/fault.toml", overrides), [], []
    overview = Overview(simulation, lambda rows: wide.append(rows.copy()))
    with simulation.record(overview, lambda rows: own.append(rows.copy())):
        simulation.advance_to(2.0)
    rows, own = np.concatenate(wide), np.concatenate(own)
    assert np.array_equal(rows[:, : overview.outputs.stop], own)
    assert np.array_equal(rows[:, overview.voltage], own[:, 7:])

    units = simulation._system.grid.units
    h = [simulation.parameters(f"{name}.*.h").popitem()[1] for name in units.name]
    runs = np.ones((len(rows), 3))
    runs[np.flatnonzero(rows[:, 0] == 1.0)[-1] :, 2] = np.nan
    weights, delta = runs * h * units.base_mva, own[:, 1:4] * runs
    centre = np.nansum(weights * delta, axis=1) / np.nansum(weights, axis=1)
    order = [overview.machines.index(name) for name in units.name]
    angle, hertz = rows[:, overview.angle][:, order], rows[:, overview.frequency][:, order]
    np.testing.assert_allclose(angle, np.degrees(delta - centre[:, None]), atol=1e-9)
    np.testing.assert_allclose(hertz, 60 * own[:, 4:7] * runs)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 700), st.integers(2, 30), st.integers(1, 90))
def test_thinning_keeps_every_extreme_near_its_time_however_the_rows_arrive(count, spans, batch):
    rows = np.c_[np.arange(count), np.random.default_rng(count).normal(size=(count, 2))]
    rows[count // 2 + 1 :, 2] = np.nan
    whole, cut = Extremes(spans), Extremes(spans)
    whole(rows)
    for first in range(0, count, batch):
        cut(rows[first : first + batch])
    kept = cut.rows()
    np.testing.assert_array_equal(kept, whole.rows())
    assert len(kept) <= 2 * spans and (kept[0, 0], kept[-1, 0]) == (0, count - 1)
    for pair in np.split(kept, range(2, len(kept), 2)):
        span = rows[int(pair[0, 0]) : int(pair[-1, 0]) + 1, 1]
        assert list(pair[:, 1]) == list(span[sorted({span.argmin(), span.argmax()})])
    assert np.nanmax(kept[:, 2]) == np.nanmax(rows[:, 2])
