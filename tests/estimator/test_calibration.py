"""A PMU with a steady error. The truth is the run that made the frames."""

import pytest

import gridoxide
from benchmarks.estimator import event, follow, frames


@pytest.fixture(scope="module")
def followed(two_areas):
    def followed(name, spoil, since, *events):
        estimator, pmus = gridoxide.Estimator(two_areas), ["bus_5", "bus_7", "bus_9", "bus_11"]
        study = two_areas | {"solver": {"end": 3.0}, "event": list(events)}
        outputs = [each.name for each in estimator.outputs]
        sent = list(frames(study, [*pmus, "branch_7_8_1"], outputs, 1))
        for frame in sent:
            if frame.values and frame.t >= since:
                frame.values[name] = spoil(frame.values[name], frame.t)
        outcome = follow(estimator, sent)
        assert not outcome.lost[-30:].any()
        assert (abs(outcome.errors) < 2 * outcome.bounds)[-30:].all()
        return [(each["type"], each["target"]) for each in outcome.summary["findings"]], outcome

    return followed


@pytest.mark.parametrize(
    ("name", "spoil", "since"),
    [
        ("bus_7.va", lambda value, t: value + 0.05, 0.0),
        ("bus_7.vm", lambda value, t: value * 1.03, 0.5),
        ("branch_7_8_1.ia", lambda value, t: value - 0.1, 0.5),
    ],
)
def test_a_steady_error_does_not_pass_for_load_steps(followed, name, spoil, since):
    found, outcome = followed(name, spoil, since)
    element = name.partition(".")[0]
    assert found == [("steady_error", element)]
    assert f"{element} seems to have had a steady error" in outcome.summary["warnings"][0]


def test_a_fault_is_still_followed_with_that_pmu(followed):
    fault = event(1.01, "bus_fault", "bus_7", x=0.02), event(1.11, "clear_fault", "bus_7")
    found, _ = followed("bus_7.va", lambda value, t: value + 0.05, 0.0, *fault)
    assert [kind.partition("_")[2] for kind, _ in found] == ["error", "fault", "fault"]


def test_the_error_may_end(followed):
    found, _ = followed("bus_9.va", lambda value, t: value + 0.06 * (t < 1.2), 0.0)
    assert found == [("steady_error", "bus_9")] * 2
