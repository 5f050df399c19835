"""Random-effects meta-analysis of a metric over sites.

statsmodels' `combine_effects` has only moment estimators of tau^2, not REML, and no prediction interval.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, Scale, build_wald_estimate


@dataclass(frozen=True)
class RandomEffects:
    mean: Estimate
    new_site: Estimate  # the prediction interval, which needs at least three sites
    tau: float  # the standard deviation between sites, on the pooling scale
    i_squared: float


def is_poolable(estimate: Estimate, scale: Scale) -> bool:
    return scale.is_in_domain(estimate.value) and estimate.std_error > 0


def fit_random_effects(sites: Sequence[Estimate], scale: Scale) -> RandomEffects:
    """Pool `sites` on `scale`, with REML for tau^2 and a Hartung-Knapp interval no narrower than the t interval.

    The prediction interval is mean +/- t(k - 2) sqrt(tau^2 + SE^2). Every site must be `is_poolable`.
    """
    k = len(sites)
    if k < 2:
        raise NotComputable("fewer than two sites have an estimate with a standard error")
    values = np.array([scale.forward(site.value) for site in sites])
    variances = np.array([(site.std_error * scale.derivative(site.value)) ** 2 for site in sites])
    tau_squared = _estimate_tau_squared(values, variances)
    weights = 1 / (variances + tau_squared)
    center = weights @ values / weights.sum()
    variance = max(weights @ (values - center) ** 2 / (k - 1), 1) / weights.sum()

    mean = scale.backward(center)
    slope = scale.derivative(mean)
    precisions = 1 / variances
    typical_variance = (k - 1) * precisions.sum() / (precisions.sum() ** 2 - precisions @ precisions)
    return RandomEffects(
        mean=build_wald_estimate(mean, math.sqrt(variance) / slope, scale, k - 1),
        new_site=build_wald_estimate(mean, math.sqrt(variance + tau_squared) / slope, scale, k - 2)
        if k > 2
        else Estimate(mean),
        tau=math.sqrt(tau_squared),
        i_squared=tau_squared / (tau_squared + typical_variance),
    )


def _estimate_tau_squared(values: Floats, variances: Floats) -> float:
    """Minimise the REML deviance, which can have several local minima, by a grid search and then bisection."""

    def compute_deviance_and_gradient(tau_squared: float) -> tuple[float, float]:
        weights = 1 / (variances + tau_squared)
        total = weights.sum()
        squares = (values - weights @ values / total) ** 2
        return math.log(total) - np.log(weights).sum() + weights @ squares, total - weights**2 @ (1 / total + squares)

    grid = np.append(0, np.geomspace(variances.min() / 100, 4 * (np.ptp(values) ** 2 + variances.max()), 40))
    best = int(np.argmin([compute_deviance_and_gradient(point)[0] for point in grid]))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if compute_deviance_and_gradient(middle)[1] < 0 else (low, middle)
    return float(low)
