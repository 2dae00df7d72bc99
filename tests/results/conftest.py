import matplotlib
import pytest
from matplotlib import pyplot

import gridoxide

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def shedding(configs, tmp_path_factory):
    """Kundur's grid with a relay: its result, and the folder that has it in both kinds of file."""
    study, folder = configs / "kundur" / "relay.toml", tmp_path_factory.mktemp("shedding")
    simulation = gridoxide.Simulation(study)
    with simulation.record(folder / "result.csv", folder / "result.parquet"):
        simulation.advance_to(simulation.end)
    return gridoxide.run(study), folder
