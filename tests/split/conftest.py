import pytest

OUTPUTS = ["bus_*.vm", "bus_*.va", "bus_*.freq", "gen_*.delta", "gen_*.omega"]


@pytest.fixture
def kundur(configs):
    """The two-area system as a dictionary. Its tie lines run from bus 7 to bus 8."""

    def study(*events, end=1.0, grid=None, solver=None, outputs=OUTPUTS, **tables):
        files = {"network": configs / "kundur/case.raw", "dynamics": configs / "kundur/case.dyr"}
        return {
            "grid": {key: str(path) for key, path in files.items()} | (grid or {}),
            "solver": {"end": end} | (solver or {}),
            "event": list(events),
            "interface": {"outputs": outputs},
        } | tables

    return study
