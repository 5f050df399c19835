"""Matches controls to treated patients, for the effect in the treated. Ties go to the earlier row."""

from typing import NamedTuple

import numpy as np

from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.logistic import fit_logistic

MAX_EXACT_VALUES = 10


class Balance(NamedTuple):
    mean_treated: float
    mean_control: float
    standardised_difference: float  # in SDs of all the treated; NaN if that SD is 0


class Matches(NamedTuple):
    subclass: Ints  # the cell or pair; -1 if unmatched
    weights: Floats  # 1 for the matched treated, and on average 1 for matched controls; 0 if unmatched


def coarsen_values(values: Floats, width: float | None) -> Floats:
    """Bin `values` at multiples of `width`. Without `width`, few values stay exact and many get Sturges' bins."""
    if width is not None:
        return np.floor(np.round(values / width, 9))
    if len(np.unique(values)) <= MAX_EXACT_VALUES:
        return values
    return np.digitize(values, np.histogram_bin_edges(values, "sturges")[1:-1]).astype(float)


def match_exactly(x: Floats, treated: Bools) -> Matches:
    """Match within the distinct rows of `x` (n, p). A cell's controls are weighted to its share of the treated."""
    cell = np.unique(x, axis=0, return_inverse=True)[1].ravel()
    n_treated, n_controls = np.bincount(cell, treated)[cell], np.bincount(cell, ~treated)[cell]
    matched = (n_treated > 0) & (n_controls > 0)
    if not matched.any():
        raise NotComputable("no treated patient has a matching control")
    weights, controls = matched.astype(float), matched & ~treated
    weights[controls] = n_treated[controls] / n_controls[controls] * controls.sum() / (matched & treated).sum()
    return Matches(np.where(matched, cell, -1), weights)


def match_nearest(x: Floats, treated: Bools) -> Matches:
    """Match pairs greedily on the logistic propensity score, highest first, without replacement or caliper."""
    fit = fit_logistic(x, treated.astype(float), firth="if_separated")
    # Rounding makes patients with the same covariates tie exactly.
    propensity = np.round(1 / (1 + np.exp(-fit.predict_logits(x))), 12)
    cases, controls = np.flatnonzero(treated), np.flatnonzero(~treated)
    available, subclass = propensity[controls], np.full(len(treated), -1)
    for pair, case in enumerate(cases[np.argsort(-propensity[cases], kind="stable")][: len(controls)]):
        nearest = np.argmin(np.abs(available - propensity[case]))
        subclass[[case, controls[nearest]]] = pair
        available[nearest] = np.inf
    return Matches(subclass, (subclass >= 0).astype(float))


def compute_balance(values: Floats, treated: Bools, weights: Floats) -> Balance:
    """Compare the arms' weighted means of `values` (n,)."""
    means = [float(np.average(values[arm], weights=weights[arm])) for arm in (treated, ~treated)]
    is_binary = np.isin(values, (0, 1)).all()
    std_dev = values[treated].std(ddof=0 if is_binary or treated.sum() < 2 else 1)
    return Balance(means[0], means[1], (means[0] - means[1]) / std_dev if std_dev > 1e-12 else np.nan)
