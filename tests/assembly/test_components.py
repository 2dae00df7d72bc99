import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gridoxide.assembly.components import component_labels


@pytest.mark.parametrize(("count", "links"), [(1, 0), (9, 0), (30, 20), (3000, 1500), (3000, 4000)])
def test_labels_are_those_of_scipy(count, links):
    first, second = np.random.default_rng(count).integers(count, size=(2, links))
    graph = coo_array((np.ones(links), (first, second)), shape=(count, count))
    expected = connected_components(graph, directed=False)[1]
    assert np.array_equal(component_labels(count, first, second), expected)


def test_a_long_chain_in_any_order_is_one_part():
    chain = np.random.default_rng(0).permutation(50_000)
    assert not component_labels(len(chain), chain[:-1], chain[1:]).any()
