"""Finds the two cut-points of an index that make three benefit groups."""

import numpy as np

from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.ordinal_solver import initialise_thresholds, kernel, solve_ordinal
from py_models.stats.rounding import get_round_step, round_to_step

TIE_TOLERANCE = 1e-8  # closer values of an index differ by rounding alone
CELL_RIDGE = 1e-3  # keeps the likelihood of a cell without events finite


def find_cut_points(
    index: Floats, treated: Bools, levels: Ints, weights: Floats, grid: int, min_fraction: float, tolerance: float
) -> tuple[float, float] | None:
    """Return the two cuts that maximise the weighted likelihood of a model of group, arm and their interaction.

    Each group must hold `min_fraction` of the rows, or the result is None. The candidates are round numbers near the
    middle of the gap in `index` that is nearest to each of `grid` quantiles. `levels` must be 0, 1, ... without gaps.
    """
    order = np.argsort(index)
    ordered = index[order]
    gaps = np.flatnonzero(ordered[1:] - ordered[:-1] > TIE_TOLERANCE) + 1
    if len(gaps) >= grid:
        nearest = (gaps[1:] + gaps[:-1]).searchsorted(np.arange(1, grid) * (2 * len(index) / grid))
        gaps = gaps[sorted(set(nearest.tolist()))]
    low, high = _find_max_likelihood_pair(order, levels, treated, weights, gaps, min_fraction, tolerance)
    if low < 0:
        return None
    below, above = ordered[[low - 1, high - 1]], ordered[[low, high]]
    first, second = round_to_step((below + above) / 2, get_round_step((above - below) / 10))
    return float(first), float(second)


@kernel
def _find_max_likelihood_pair(
    order: Ints, levels: Ints, treated: Bools, weights: Floats, gaps: Ints, min_fraction: float, tolerance: float
) -> tuple[int, int]:
    """Fit a table of levels by six cells (group and arm) for each pair of `gaps`, starting from the previous fit."""
    n, n_gaps, n_levels, min_size = len(order), len(gaps), levels.max() + 1, min_fraction * len(order) - 1
    below, block = np.zeros((n_gaps + 1, n_levels, 2)), 0
    for i, row in enumerate(order):
        if block < n_gaps and i == gaps[block]:
            block += 1
        below[block, levels[row], int(treated[row])] += weights[row]
    for block in range(n_gaps):
        below[block + 1] += below[block]

    cells, penalty, starts = np.zeros((5, 6 * n_levels)), np.zeros((5, 5)), np.zeros(n_levels + 1, np.int64)
    for k in range(n_levels):
        starts[k + 1] = 6 * (k + 1)
        for cell in range(5):
            cells[cell, 6 * k + cell], penalty[cell, cell] = 1, CELL_RIDGE
    counts, offset, parameters = np.zeros(6 * n_levels), np.zeros(6 * n_levels), np.zeros(n_levels + 5)
    best, pair, value = -np.inf, (-1, -1), np.nan
    for low in range(n_gaps):
        for high in range(low + 1, n_gaps):
            if min(gaps[low], gaps[high] - gaps[low], n - gaps[high]) <= min_size:
                continue
            for k in range(n_levels):
                for arm in range(2):
                    counts[6 * k + arm] = below[low, k, arm]
                    counts[6 * k + 2 + arm] = below[high, k, arm] - below[low, k, arm]
                    counts[6 * k + 4 + arm] = below[n_gaps, k, arm] - below[high, k, arm]
            for _ in range(2):  # retry from a cold start if the warm start fails
                if np.isnan(value):
                    parameters = np.zeros(n_levels + 5)
                    initialise_thresholds(counts, starts, n_levels, parameters)
                value = solve_ordinal(cells, offset, counts, starts, n_levels, penalty, parameters, tolerance)[0]
                if not np.isnan(value):
                    break
            if value > best:
                best, pair = value, (gaps[low], gaps[high])
    return pair
