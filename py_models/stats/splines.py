"""Restricted cubic splines: cubic between the knots and linear beyond the outer two."""

import numpy as np

from py_models.stats.arrays import Floats
from py_models.stats.rounding import round_to_min_count

# Harrell's quantiles for the outer knots; the rest are evenly spaced between them.
_OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05}
_DEFAULT_OUTER_QUANTILE = 0.025


def compute_weighted_quantiles(x: Floats, probabilities: Floats, weights: Floats | None = None) -> Floats:
    """Return the linearly interpolated quantiles of `x` with frequency `weights`. NaN is skipped."""
    known = ~np.isnan(x) if weights is None else ~np.isnan(x) & (weights > 0)
    if not known.any():
        return np.full(len(probabilities), np.nan)
    if weights is None:
        return np.quantile(x[known], probabilities)
    order = np.argsort(x[known])
    values, ends = x[known][order], np.cumsum(weights[known][order])
    below, fraction = np.divmod(probabilities * max(ends[-1] - 1, 0), 1)
    low, high = values[np.searchsorted(ends[:-1], [below, below + 1], side="right")]
    return low + fraction * (high - low)


def get_knot_probabilities(count: int) -> Floats:
    outer = _OUTER_QUANTILE.get(count, _DEFAULT_OUTER_QUANTILE)
    return np.linspace(outer, 1 - outer, count)


def select_knots(x: Floats, count: int, weights: Floats | None = None) -> Floats:
    """Return up to `count` distinct knots at quantiles of `x`; none (a linear term) if ties leave fewer than three."""
    knots = np.unique(compute_weighted_quantiles(x, get_knot_probabilities(count), weights))
    return knots if len(knots) >= 3 else np.empty(0)


def get_rounded_knots(x: Floats, count: int, weights: Floats | None = None) -> Floats:
    """Return `select_knots` rounded for a model that is published; none where fewer than three stay distinct."""
    knots = np.unique(round_to_min_count(select_knots(x, count, weights), x, weights))
    return knots if len(knots) >= 3 else np.empty(0)


def build_spline_basis(x: Floats, knots: Floats) -> Floats:
    """Return the basis (n, k - 1) for k `knots`: `x`, then k - 2 cubic columns on its scale. With no knots, `x`."""
    excess = np.maximum(x[:, None] - knots, 0)
    return np.column_stack([x, (excess * excess * excess) @ compute_cube_weights(knots)])


def to_truncated_powers(coefficients: Floats, knots: Floats) -> tuple[float, dict[float, float]]:
    """Return (slope, cubes) such that basis @ `coefficients` = slope * x + the sum of cubes[t] * max(x - t, 0)^3."""
    cubes = compute_cube_weights(knots) @ coefficients[1:]
    return float(coefficients[0]), dict(zip(knots.tolist(), cubes.tolist(), strict=True))


def compute_cube_weights(knots: Floats) -> Floats:
    """Return the matrix (k, k - 2) that maps truncated cubes to basis columns that are linear after the last knot."""
    if len(knots) == 0:
        return np.empty((0, 0))
    inner, gap = knots[:-2], knots[-1] - knots[-2]
    weights = np.vstack([np.eye(len(inner)), (inner - knots[-1]) / gap, (knots[-2] - inner) / gap])
    return weights / (knots[-1] - knots[0]) ** 2
