"""Ranks and order statistics, computed several times faster than by numpy's `searchsorted` and `quantile`."""

import numpy as np
from numba import njit

from py_models.stats.arrays import Floats, Ints


@njit(nogil=True, cache=True)
def count_below(ordered: Floats | Ints, values: Floats | Ints) -> Ints:
    """Return how many of `ordered` are less than each of `values`, by interleaved, branch-free binary searches."""
    counts, length = np.zeros(len(values), np.int64), len(ordered)
    while length > 0:
        half = (length + 1) // 2
        for i in range(len(values)):
            counts[i] += half * (ordered[counts[i] + half - 1] < values[i])
        length -= half
    return counts


def select_at_even_ranks(values: Floats, count: int) -> Floats:
    """Return up to `count` distinct `values` at evenly spaced ranks, from the minimum to the maximum."""
    return np.unique(np.sort(values)[((len(values) - 1) * np.linspace(0, 1, count)).astype(np.int64)])
