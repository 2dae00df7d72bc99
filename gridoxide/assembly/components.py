"""The connected parts of a graph. SciPy has this too, but takes longer to load than a small run."""

import numpy as np
from numpy.typing import NDArray


def component_labels(
    count: int, first: NDArray[np.integer], second: NDArray[np.integer]
) -> NDArray[np.int64]:
    """For each point, its part's number. Parts are numbered from 0, by their lowest points."""
    root = np.arange(count)
    while (apart := root[first] != root[second]).any():
        first, second = first[apart], second[apart]
        ends = root[first], root[second]
        # Each tree joins its lowest neighbour, so two rounds at least halve their number.
        np.minimum.at(root, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(above := root[root], root):
            root = above
    return np.asarray(np.cumsum(root == np.arange(count))[root] - 1, np.int64)
