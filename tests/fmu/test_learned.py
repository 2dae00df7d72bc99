"""A learned load in the default FMU and the native one, which need its weights file no more."""

import shutil
from functools import partial

import numpy as np
import pytest

import gridoxide
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native
from small_grids import fault, radial


@pytest.mark.parametrize("exporter", [export, export_native])
def test_it_gives_the_numbers_of_a_simulation(exporter, configs, open_fmu, tmp_path):
    shutil.copy(configs / "learned" / "feeder.npz", tmp_path)
    study = radial(
        tmp_path,
        model=[{"element": "load_3_1", "name": "LEARNEDLOAD", "weights": "feeder.npz"}],
        event=fault("bus_3", 0.11, 0.21),
        interface={"outputs": ["bus_*.vm", "load_*"]},
    )
    exporter(study, tmp_path / "grid.fmu")
    alone = gridoxide.Simulation(study)
    (tmp_path / "feeder.npz").unlink()
    host = open_fmu(tmp_path / "grid.fmu")
    host.start()
    for _ in range(25):
        host.step(0.02)
        alone.advance_to(host.time)
        np.testing.assert_allclose(host.read(), alone.read_outputs(), rtol=1e-9, atol=1e-9)
    assert host.get("load_3_1.learnedload.trip_1") == 1


@pytest.mark.parametrize("exporter", [export, export_native, partial(export_native, fmi=3)])
def test_it_warns_beyond_its_recordings(exporter, configs, open_fmu, tmp_path):
    """No recording has a sag as long as this one. The relay that acts in it draws no message."""
    shutil.copy(configs / "learned" / "feeder.npz", tmp_path)
    action = {"type": "load_step", "target": "bus_3", "p": 1.0}
    study = radial(
        tmp_path,
        model=[{"element": "load_3_1", "name": "LEARNEDLOAD", "weights": "feeder.npz"}],
        event=fault("bus_3", 0.11, 0.61),
        relay=[{"name": "low", "watch": "bus_3.vm", "below": 0.5, "action": action}],
    )
    exporter(study, tmp_path / "grid.fmu")
    alone = gridoxide.Simulation(study)
    alone.advance_to(0.8)
    expected = [each for each in alone.warnings if each.startswith("At t")]
    assert len(alone.relay_actions) == 1
    assert any("load_3_1: " in each for each in expected)

    host = open_fmu(tmp_path / "grid.fmu")
    host.start()
    host.step(0.02, 40)
    assert [text for _, text in host.messages if text.startswith("At t")] == expected
