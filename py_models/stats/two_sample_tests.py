"""Tests between two independent groups, and control of the false discovery rate among many.

scipy.stats takes about 0.5 s to import, so it is imported only when a test runs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from py_models.stats.arrays import Floats, Ints
from py_models.stats.clustering import sum_by_person
from py_models.stats.errors import NotComputable

MIN_EXPECTED_COUNT = 5  # Cochran's rule for the chi-squared approximation


@dataclass(frozen=True)
class Moments:
    """The count, mean and sample variance of each column's non-missing values; NaN where there are too few."""

    count: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def from_columns(cls, x: NDArray[np.floating]) -> "Moments":
        """`x` is (n, columns), with NaN where missing."""
        is_missing = np.isnan(x)
        count = len(x) - is_missing.sum(axis=0, dtype=float)
        # Subtracting the maximum gives a constant column a variance of exactly zero.
        origin = np.fmax.reduce(x, axis=0, initial=-np.inf)
        shifted = np.subtract(x, origin, dtype=np.float64)
        shifted[is_missing] = 0
        with np.errstate(invalid="ignore", divide="ignore"):
            shift = shifted.sum(axis=0) / count
            variance = (np.einsum("ij,ij->j", shifted, shifted) - count * shift**2) / (count - 1)
        return cls(count, origin + shift, np.where(count > 1, variance, np.nan))

    @classmethod
    def from_weighted_columns(cls, x: NDArray[np.floating], weights: Floats, persons: Ints | None) -> "Moments":
        """`count` is Kish's effective size, in which a person's rows are one observation. `weights` are (n,)."""
        shares = ~np.isnan(x) * weights[:, None]
        origin = np.fmax.reduce(x, axis=0, initial=-np.inf)
        shifted = np.nan_to_num(np.subtract(x, origin, dtype=np.float64))
        with np.errstate(invalid="ignore", divide="ignore"):
            shares /= shares.sum(axis=0)
            count, shift = 1 / (sum_by_person(shares.T, persons) ** 2).sum(axis=1), (shares * shifted).sum(axis=0)
            variance = (shares * (shifted - shift) ** 2).sum(axis=0) * count / (count - 1)
        return cls(count, origin + shift, np.where(count > 1 + 1e-9, variance, np.nan))


def run_welch_test(first: Moments, second: Moments) -> tuple[Floats, Floats]:
    """Return Welch's t and its two-sided p-value for each column; NaN where neither group varies."""
    from scipy.stats import ttest_ind_from_stats

    summaries = [value for group in (first, second) for value in (group.mean, np.sqrt(group.variance), group.count)]
    with np.errstate(invalid="ignore", divide="ignore"):
        result = ttest_ind_from_stats(*summaries, equal_var=False)
    statistic, p_value = np.where(first.variance + second.variance > 0, result, np.nan)
    return statistic, p_value


def run_contingency_test(counts: Floats) -> tuple[str, float, float]:
    """Return the test's name, statistic and p-value for `counts` (levels, 2).

    It is Pearson's chi-squared with no continuity correction, or Fisher's exact test for a sparse table of two levels.
    """
    from scipy.stats import chi2_contingency, fisher_exact

    counts = counts[counts.any(axis=1)]
    if len(counts) < 2 or not counts.any(axis=0).all():
        raise NotComputable("a group is empty, or every patient is alike")
    statistic, p_value, _, expected = chi2_contingency(counts, correction=False)
    if len(counts) == 2 and expected.min() < MIN_EXPECTED_COUNT:
        return "fisher", np.nan, float(fisher_exact(counts.astype(int)).pvalue)
    is_sparse = np.mean(expected < MIN_EXPECTED_COUNT) > 0.2 or expected.min() < 1
    return "sparse_chi_squared" if is_sparse else "chi_squared", float(statistic), float(p_value)


def compute_q_values(p_values: Floats) -> Floats:
    """Return Benjamini-Hochberg adjusted p-values. NaN does not count as a test, and stays NaN."""
    from scipy.stats import false_discovery_control

    q_values, is_tested = np.full(len(p_values), np.nan), ~np.isnan(p_values)
    q_values[is_tested] = false_discovery_control(p_values[is_tested])
    return q_values
