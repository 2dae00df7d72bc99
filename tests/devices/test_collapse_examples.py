"""The two examples of a voltage collapse say what their pages say."""

import tomllib

import numpy as np
import pytest

from gridoxide import Simulation


def ended(study, **overrides):
    simulation = Simulation(study, overrides)
    simulation.advance_to(simulation.end)
    return simulation


def test_the_town_collapses_alike_with_both_methods(configs):
    study = configs / "collapse" / "study.toml"
    fixed, adaptive = (ended(study, solver={"method": each}) for each in ("trapezoidal", "rodas5p"))
    names, times = (
        [[each[key] for each in run.relay_actions] for run in (fixed, adaptive)]
        for key in ("name", "fired_at")
    )
    assert names[0] == names[1] and names[0].count("branch_3_5_1.oltc1t.raise") == 18
    np.testing.assert_allclose(*times, atol=0.02)
    assert fixed.get("bus_3.vm") == pytest.approx(adaptive.get("bus_3.vm"), abs=1e-4)
    assert fixed.get("bus_3.vm") < 0.72 and fixed.get("gen_4_1.q") < 600


def test_with_no_limiter_or_a_blocked_tap_it_does_not(configs):
    study = configs / "collapse" / "study.toml"
    unlimited = ended(study, model=tomllib.loads(study.read_text())["model"][1:])
    assert unlimited.get("bus_3.vm") > 0.93 and unlimited.get("gen_4_1.q") > 1000
    page = (configs.parent / "docs" / "examples/collapse.md").read_text("utf-8")
    cure = tomllib.loads(page.rpartition("```toml")[2].partition("```")[0])
    assert ended(study, **cure).get("bus_3.vm") > 0.9


def test_the_centre_ends_where_ramses_has_it(configs, method):
    simulation = ended(configs / "north_south" / "study.toml", solver={"method": method})
    # `python -m benchmarks.north_south` runs RAMSES, which gives 0.6597 pu.
    assert simulation.get("bus_41.vm") == pytest.approx(0.6597, abs=0.01)
