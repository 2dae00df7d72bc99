"""The words on a loss of synchronism, against a rotor that gains 8 Hz/s in a bolted fault."""

import html
import re

import pytest

from in_process import command
from report_files import two_areas
from small_grids import event, fault, one_machine


def story(folder, events, **solver):
    """The top box's sentences, and the first machine's frequencies by their headings."""
    study = one_machine(folder, "1 'GENCLS' 1 3 0 /", event=events, solver=solver)
    assert command("run", study, "--report", folder / "r.html").status == 0
    page = html.unescape((folder / "r.html").read_text("utf-8"))
    box = re.search(r'class="card verdict.*?</section>', page, re.S)[0]
    headings = re.findall(r'class="quiet">(start.*?)<', box)[0].split(" → ")
    hertz = map(float, re.findall(r"<td>(.*?)</td>", box)[3].split(" → "))
    return " ".join(re.findall(r"<li>(.*?)</li>", box)), dict(zip(headings, hertz, strict=True))


@pytest.mark.parametrize(
    "solver",
    [{"output_interval": 0.1}, {"output_interval": 0.3}, {"method": "rodas5p", "accuracy": 0.01}],
)
def test_a_value_is_given_with_the_time_of_its_row(tmp_path, solver):
    # The angle gains 1440°/s² × t², and so 180° after 0.354 s.
    text, hertz = story(tmp_path, fault("bus_2", 1, 1.9), end=2.0, **solver)
    heading, value = hertz.popitem()
    time = 1.355 if heading == "loss" else float(heading.removesuffix(" s"))
    assert value == pytest.approx(60 + 8 * (time - 1), abs=0.015)
    assert ("At the loss" in text) == (heading == "loss")
    assert "too coarse" in text and "first swing" not in text


def test_rows_far_from_the_loss_show_no_groups_and_no_voltage(tmp_path):
    text, _ = story(tmp_path, fault("bus_2", 1, 1.25), end=3.0, output_interval=1.0)
    assert "No row is near enough" in text and "up to 0.75 s apart" in text
    assert "lowest at" not in text and "ran ahead of" not in text


@pytest.mark.parametrize("begin", [2.6, 2.8, 3.0, 3.2])
@pytest.mark.parametrize("duration", [0.25, 0.9])
def test_an_earlier_ringing_makes_no_first_swing_a_later_one(tmp_path, begin, duration):
    events = [*fault("bus_2", 0.1, 0.12), *fault("bus_2", begin, begin + duration)]
    text, _ = story(tmp_path, events, end=4.5)
    assert "They parted in the first swing after the last action" in text
    assert "turned back" not in text and "too coarse" not in text
    assert float(re.search(r"For (\S+) s the voltage", text)[1]) >= 0.25


def test_a_loss_on_the_swing_back_is_told_after_a_ringing_too(configs, tmp_path):
    events = [event(1, "branch_trip", "branch_7_8_1"), *fault("bus_11", 6, 6.35)]
    study = two_areas(configs, tmp_path, event=events, solver={"end": 8.0})
    command("run", study, "--report", tmp_path / "r.html")
    assert "the angle turned back once" in (tmp_path / "r.html").read_text("utf-8")
