"""A host may start late or run on, and a playback then no longer follows its recording."""

from functools import partial

import pytest

from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native


@pytest.mark.parametrize("exporter", [export, export_native, partial(export_native, fmi=3)])
def test_a_run_outside_the_recording_warns(exporter, configs, open_fmu, tmp_path):
    exporter(configs / "calibration/study.toml", tmp_path / "plant.fmu")

    def heard(start, stop):
        host = open_fmu(tmp_path / "plant.fmu")
        host.start(start)
        host.step(stop - start)
        return [text for _, text in host.messages if "recording" in text]

    assert heard(0.0, 10.0) == []
    [late], [beyond] = heard(5.0, 6.0), heard(0.0, 30.0)
    assert late.startswith("The run starts at t = 5 s")
    assert "playback: its recording has ended" in beyond
