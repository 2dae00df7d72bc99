import numpy as np
import pytest

from gridoxide.cli.report.layout import place


def gaps(places):
    return abs(places - places[:, None])[np.triu_indices(len(places), 1)]


def test_a_lattice_comes_out_as_one():
    spots = (np.arange(20) + 1j * np.arange(10)[:, None]).ravel()
    apart = abs(spots - spots[:, None])
    ends = np.argwhere(np.triu((apart > 0) & (apart < 1.5)))
    places = place(len(spots), ends, apart[tuple(ends.T)])
    np.testing.assert_allclose(gaps(places), gaps(spots), rtol=0.15)
    assert np.ptp(places.real) > 1.8 * np.ptp(places.imag)


@pytest.mark.parametrize(
    ("count", "ends"),
    [
        (2, [(0, 1)]),
        (3, []),
        (3, [(0, 1), (1, 0), (1, 2), (2, 2)]),
        (9, [(0, k) for k in range(1, 9)]),
        (8, [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)]),
    ],
    ids=["pair", "no branch", "parallel", "star", "islands"],
)
def test_no_bus_hides_another(count, ends):
    places = place(count, np.array(ends, int).reshape(-1, 2), np.ones(len(ends)))
    assert gaps(places).min() > 0.4
