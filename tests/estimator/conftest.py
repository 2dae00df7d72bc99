import tomllib

import pytest

import gridoxide
from benchmarks.estimator import frames

PMUS = ["bus_5", "bus_7", "bus_9", "bus_11", "branch_7_8_1", "branch_9_8_1"]


@pytest.fixture(scope="session")
def two_areas(configs):
    """A study with no events and the usual noise."""
    grid = tomllib.loads((configs / "estimator" / "study.toml").read_text())["grid"]
    return {"grid": {key: configs / "estimator" / file for key, file in grid.items()}}


@pytest.fixture(scope="session")
def sent(two_areas):
    """The frames of that grid through some events."""
    names = [each.name for each in gridoxide.Estimator(two_areas).outputs]

    def sent(end, *events, noise=0.01, **tables):
        study = two_areas | {"solver": {"end": end}, "event": list(events)} | tables
        return list(frames(study, PMUS, names, 1, noise))

    return sent
