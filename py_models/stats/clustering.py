"""Sandwich variances from influence values, in which the rows of one person are not independent.

A row's influence value is its first-order contribution to an estimate's error, censoring and class weights included.
`persons` (n,) holds each row's person as a non-negative integer; None means that every row is a different person.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from py_models.stats.arrays import Floats, Ints

# From this many persons, the uncorrected sandwich covers as well as the same interval does for independent patients.
MIN_UNCORRECTED_PERSONS = 50


def has_repeated_persons(persons: Ints | None) -> bool:
    return persons is not None and np.bincount(persons).max(initial=0) > 1


def sum_by_person(influence: Floats, persons: Ints | None) -> Floats:
    """Sum `influence`, (n,) or (k, n), over each person's rows. The last axis of the result is indexed by person."""
    if persons is None:
        return influence
    return np.apply_along_axis(lambda values: np.bincount(persons, values), -1, influence).astype(np.float64)


def compute_small_sample_factor(persons: Ints | None, counts: Floats | None = None) -> float:
    """Return the factor on a clustered standard error that makes its normal 95% interval a corrected t interval.

    For G persons, or draws of them in `counts`, it is sqrt(G / (G - 1)) t(G - 1) / z. It is 1 if nobody has several
    rows, and from `MIN_UNCORRECTED_PERSONS`.
    """
    if persons is None or not has_repeated_persons(persons):
        return 1.0
    count = round(np.sum((1 if counts is None else counts) / np.bincount(persons)[persons]))
    if not 1 < count < MIN_UNCORRECTED_PERSONS:
        return 1.0
    return float(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / ndtri(0.975))


def compute_sandwich(influence: Floats, persons: Ints | None = None, counts: Floats | None = None) -> Floats:
    """Return the covariance (k, k) of k estimates from their `influence` (k, n), or a scalar variance from (n,).

    `counts` (n,) is how often each row's person was drawn into a resample; each draw is a separate cluster.
    It equals R's `sandwich::vcovCL(type = "HC0", cadjust = FALSE)`; see `compute_small_sample_factor`.
    """
    totals = sum_by_person(influence if counts is None else influence * np.sqrt(counts), persons)
    return totals @ totals.T
