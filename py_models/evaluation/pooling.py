"""Combining estimates: imputed sets by Rubin's rules, repeats by their mean, and sites by random effects."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from py_models.evaluation.thresholds import Proportions, divide_or_nan
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import IDENTITY, Estimate, Scale, build_wald_estimate
from py_models.stats.meta_analysis import fit_random_effects, is_poolable


def pool_estimates(estimates: Sequence[Estimate], scale: Scale = IDENTITY, complete_df: float = math.inf) -> Estimate:
    """Return the mean on `scale`, with variance W + (1 + 1/m) B and Barnard and Rubin's degrees of freedom.

    `complete_df` is the number of persons less that of parameters. Identical `estimates` are returned unchanged.
    """
    first = estimates[0]
    if all(each.value == first.value and each.std_error == first.std_error for each in estimates[1:]):
        return first
    if not all(scale.is_in_domain(estimate.value) for estimate in estimates):  # such as an AUC of 1 in one set
        return pool_estimates(estimates, IDENTITY, complete_df).clip_interval(scale.bounds)

    m = len(estimates)
    values = [scale.forward(estimate.value) for estimate in estimates]
    mean = sum(values) / m
    within = sum((estimate.std_error * scale.derivative(estimate.value)) ** 2 for estimate in estimates) / m
    between = (1 + 1 / m) * sum((value - mean) ** 2 for value in values) / (m - 1)
    value, total = scale.backward(mean), within + between
    if not within > 0:
        return Estimate(value)
    missing_fraction = max(between / total, 1e-4)
    inverse_df = missing_fraction**2 / (m - 1)
    if math.isfinite(complete_df := max(complete_df, 0)):
        inverse_df += (complete_df + 3) / ((complete_df + 1) * max(complete_df, 1) * max(1 - missing_fraction, 1e-4))
    return build_wald_estimate(value, math.sqrt(total) / scale.derivative(value), scale, 1 / inverse_df)


def pool_proportions(sets: Sequence[Proportions]) -> Proportions:
    """Return the mean proportions, with the effective sizes that give Rubin's total variance.

    A set in which a proportion has no denominator is left out of that proportion.
    """
    if len(sets) == 1:
        return sets[0]
    values, sizes = np.array([each.value for each in sets]), np.array([each.size for each in sets])
    m = np.sum(~np.isnan(values), axis=0).astype(float)
    mean, size = divide_or_nan(np.nansum(values, axis=0), m), divide_or_nan(np.nansum(sizes, axis=0), m)
    within = divide_or_nan(np.nansum(values * (1 - values) / sizes, axis=0), m)
    between = divide_or_nan((m + 1) * np.nansum((values - mean) ** 2, axis=0), m * np.maximum(m - 1, 1))
    return Proportions(mean, np.fmin(size, divide_or_nan(mean * (1 - mean), within + between)))


def average_repeats(estimates: Sequence[Estimate]) -> Estimate:
    """Return the mean estimate and the mean interval. Repeats reuse the patients, so they do not narrow it."""
    if len(estimates) == 1:
        return estimates[0]
    return Estimate(*np.mean([(each.value, each.std_error, each.lower, each.upper) for each in estimates], axis=0))


def pool_sites(sites: Sequence[Estimate], scale: Scale) -> dict[str, Any]:
    """Return the columns of `site_pooling`: a random-effects meta-analysis, on `scale`, of the usable `sites`."""
    usable = [site for site in sites if is_poolable(site, scale)]
    counts = {"n_sites": len(usable), "n_sites_left_out": len(sites) - len(usable)}
    try:
        pooled = fit_random_effects(usable, scale)
    except NotComputable as error:
        return {**counts, "reason": str(error)}
    return {
        **counts,
        **pooled.mean.to_columns(),
        "prediction_lower": pooled.new_site.lower,
        "prediction_upper": pooled.new_site.upper,
        "tau": pooled.tau,
        "i_squared": pooled.i_squared,
        **({"reason": "a prediction interval needs three sites"} if len(usable) < 3 else {}),
    }
