import shutil

import nbformat
import pytest
from nbclient import NotebookClient


def test_the_notebook_is_stored_without_outputs(configs):
    notebook = nbformat.read(configs / "kundur" / "study.ipynb", 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.slow
def test_the_notebook_runs_and_shows_each_thing_once(configs, tmp_path, monkeypatch):
    folder = shutil.copytree(configs / "kundur", tmp_path / "kundur")
    notebook = nbformat.read(folder / "study.ipynb", 4)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    # With none of the user's own kernels in sight, "python3" is this interpreter.
    for name in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()

    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    shown = [[each.data for each in own if "data" in each] for own in outputs]
    (_,), (tie,), (view,), (plot,), (lowest,), (verdicts,), (angles,) = shown
    assert "branch_7_8_2" in tie["text/html"]
    assert "fault at bus_7" in view["text/html"]
    assert "image/png" in plot.keys() & angles.keys()
    assert "bus_8.vm" in lowest["text/plain"]
    rows = [line.split()[:2] for line in verdicts["text/plain"].splitlines()]
    assert (rows[1], rows[-1]) == (["0.05", "True"], ["0.40", "False"])
