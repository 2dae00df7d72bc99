"""Columns in a wrong unit, or with a wrong sign."""

import numpy as np
import pytest

import gridoxide


def warnings(study, values):
    estimator = gridoxide.Estimator(study)
    estimator.add(0.0, values)
    return [each for each in estimator.summary()["warnings"] if "seem to be" in each]


@pytest.fixture(scope="module")
def first(sent):
    return sent(0.1)[0].values


@pytest.mark.parametrize(
    ("ends", "spoil", "cure"),
    [
        (".vm", lambda vm: 230 * vm, "in kV."),
        (".vm", lambda vm: 230e3 * vm, "in V."),
        (".vm", lambda vm: 132.8 * vm, "in kV to neutral."),
        (".im", lambda im: 1000 * im, "in A."),
        (".im", lambda im: im / 0.251, "in pu."),
        ("7_8_1.im", lambda im: 1.732 * im, "√3 times too large."),
        ("9.va", np.degrees, "in degrees."),
        (".ia", np.degrees, "in degrees."),
        (("va", "ia"), np.degrees, "in degrees."),
        (".ia", lambda ia: ia - np.copysign(np.pi, ia), "reversed."),
    ],
)
def test_the_columns_and_their_cure_are_named(two_areas, first, ends, spoil, cure):
    wrong = {name: spoil(value) for name, value in first.items() if name.endswith(ends)}
    (warning,) = warnings(two_areas, first | wrong)
    assert f"of {', '.join(wrong)} seem to be {cure}" in warning


@pytest.mark.parametrize("turn", [0.0, 0.5, 3.0, -40.0])
def test_right_columns_are_not_named_whatever_the_angles_reference(two_areas, first, turn):
    values = {name: value + turn * name.endswith("a") for name, value in first.items()}
    assert warnings(two_areas, values) == []


def test_a_small_current_is_named_only_along_with_a_large_one(two_areas, first):
    """The tie carries 200 MW a circuit. With 2,700 MW of load, a start 5% off can halve that."""
    small = first | {"branch_7_8_1.im": first["branch_7_8_1.im"] / 1.732}
    assert warnings(two_areas, small) == []
    large = {"branch_6_7_1.im": gridoxide.Simulation(two_areas).get("branch_6_7_1.i_from") / 1.732}
    (warning,) = warnings(two_areas, small | large)
    assert "branch_7_8_1.im, branch_6_7_1.im seem to be √3 times too small" in warning
