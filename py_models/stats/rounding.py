"""Rounds knots, fill values, cut-offs and extremes, so that none is the exact value of a few patients."""

import numpy as np
from numpy.typing import ArrayLike

from py_models.stats.arrays import Floats

DEFAULT_MIN_COUNT = 5
# Ends the notes of a fitted model. The export rounds any fitted model whose notes lack it.
ROUNDED_NOTE = "No knot, fill value or limit in it is one patient's own value."

_MANTISSAS = np.array([1.0, 2.0, 5.0, 10.0])
# Candidate steps, in units of the power of ten below the largest absolute value.
_RELATIVE_STEPS = np.outer(10.0 ** np.arange(-6, 2), _MANTISSAS[:3]).ravel()


def get_round_step(min_step: ArrayLike) -> Floats:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least `min_step`; NaN unless it is positive."""
    min_step = np.where(np.isfinite(min_step) & np.greater(min_step, 0), min_step, np.nan)
    magnitude = 10.0 ** np.floor(np.log10(min_step))
    return magnitude * _MANTISSAS[np.searchsorted(_MANTISSAS[:-1], min_step / magnitude - 1e-9)]


def round_to_step(values: ArrayLike, step: ArrayLike) -> Floats:
    """Return the nearest multiples of `step`, from `get_round_step`. Where `step` is NaN the value is unchanged."""
    multiples = np.round(np.divide(values, step))
    # Dividing by the integer 1 / step gives 0.3 where multiplying by step gives 0.30000000000000004.
    rounded = np.where(
        np.less(step, 1), multiples / np.maximum(np.round(np.divide(1, step)), 1), np.multiply(multiples, step)
    )
    return np.where(np.isnan(step), values, rounded + 0.0)


def round_significant(values: ArrayLike, digits: int) -> Floats:
    """Return `values` rounded to `digits` significant digits."""
    magnitude = np.where(np.isfinite(values) & np.not_equal(values, 0), np.abs(values), np.nan)
    return round_to_step(values, 10.0 ** (np.floor(np.log10(magnitude)) + 1 - digits))


def round_limits(low: float, high: float, step_count: int) -> tuple[float, float]:
    """Widen [`low`, `high`] to multiples of a round step of at least 1 / `step_count` of its length."""
    if np.isnan(step := get_round_step((high - low) / step_count)):
        return low, high
    multiples = np.array([np.floor(low / step + 1e-6), np.ceil(high / step - 1e-6)])
    lower, upper = round_to_step(multiples * step, step)
    return float(lower), float(upper)


def round_to_min_count(
    values: Floats, observed: Floats, weights: Floats | None = None, min_count: int = DEFAULT_MIN_COUNT
) -> Floats:
    """Round each of `values` (m,) on the finest step at which `min_count` of `observed` (n,) round to the same number.

    A value that `min_count` patients have exactly is unchanged. `weights` (n,) are frequency weights; NaN is skipped.
    With fewer than twice `min_count` patients that step could exceed their range, so one significant digit is kept.
    """
    is_known = np.isfinite(observed) if weights is None else np.isfinite(observed) & (weights > 0)
    if not observed[is_known].any():
        return round_significant(values, 1)
    if weights is None:
        ordered, cumulative = np.sort(observed[is_known]), np.arange(is_known.sum() + 1.0)
    else:
        order = np.argsort(observed[is_known])
        ordered, cumulative = observed[is_known][order], np.append(0, np.cumsum(weights[is_known][order]))
    steps = _RELATIVE_STEPS[:, None] * 10.0 ** np.floor(np.log10(max(-ordered[0], ordered[-1])))
    candidates, margins = np.vstack([values, round_to_step(values, steps)]), np.vstack([0, steps * (0.5 + 1e-9)])
    starts = np.searchsorted(ordered, candidates - margins, side="left")
    ends = np.searchsorted(ordered, candidates + margins, side="right")
    has_enough = cumulative[ends] - cumulative[starts] >= min_count
    if cumulative[-1] < 2 * min_count:
        return np.where(has_enough[0], values, round_significant(values, 1))
    return candidates[has_enough.argmax(axis=0), np.arange(len(values))]
