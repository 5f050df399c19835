"""Laplace approximations for the proportional-odds model: random intercepts, and the posterior of one coefficient."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar
from scipy.special import expit

from py_models.stats.arrays import Floats
from py_models.stats.ordinal import OrdinalFit, OrdinalSample

LOG_VARIANCE_BOUNDS = (-16.0, 5.0)
NODES = np.array([-6, -4, -2.5, -1.2, 0, 1.2, 2.5, 4, 6])  # in standard errors from the mode
GRID_POINT_COUNT = 1201


def fit_random_intercepts(
    sample: OrdinalSample, columns: Floats, penalty: Floats | None = None
) -> tuple[OrdinalFit, float]:
    """Fit a normal random intercept for each stratum. Return the fit and their variance s2, infinite for one stratum.

    Maximises l - sum(b^2) / (2 s2) - sum(ln(1 + s2 h)) / 2, where h is a stratum's information about its intercept b.
    The search over s2 uses the joint mode of the first two terms; one Newton step then allows for the third.
    """
    if sample.n_strata == 1:
        return sample.fit(columns, penalty=penalty), np.inf
    start = sample.fit(columns, penalty=penalty, stratum_variance=1).parameters

    def fit_at_variance(log_variance: float) -> OrdinalFit:
        return sample.fit(columns, penalty=penalty, stratum_variance=np.exp(log_variance), start=start)

    def compute_deviance(log_variance: float) -> float:
        fit = fit_at_variance(log_variance)
        return float(np.sum(log_variance + np.log(_compute_intercept_information(fit))) - 2 * fit.objective)

    best = minimize_scalar(compute_deviance, bounds=LOG_VARIANCE_BOUNDS, method="bounded", options={"xatol": 1e-3}).x
    fit = fit_at_variance(best)
    step = fit.covariance @ _compute_determinant_gradient(sample, columns, fit)
    return replace(fit, parameters=fit.parameters + step), float(np.exp(best))


def approximate_posterior(
    sample: OrdinalSample, columns: Floats, prior_sds: Floats, stratum_variance: float = np.inf
) -> Any:
    """Return the posterior of the first coefficient as a scipy distribution, by Tierney and Kadane's method.

    At each value of the coefficient the other parameters are integrated out, which keeps the skew of few events.
    The coefficients have independent normal priors about zero with `prior_sds`, and the thresholds a flat prior.
    """
    from scipy.stats import rv_histogram

    precision, fit = 1 / prior_sds**2, partial(sample.fit, stratum_variance=stratum_variance)
    mode = fit(columns, penalty=precision)
    position = mode.slopes.start
    nodes = mode.coefficients[0] + mode.std_errors[0] * NODES
    drift = mode.covariance[position] / mode.std_errors[0]
    log_density = -precision[0] * nodes**2 / 2
    for node, distance in enumerate(NODES):
        start = mode.parameters + distance * drift
        if (np.diff(start[:position]) >= 0).any():
            start = mode.parameters
        offset, start = nodes[node] * columns[0], np.delete(start, position)
        conditional = fit(columns[1:], penalty=precision[1:], offset=offset, start=start, tolerance=1e-4)
        log_density[node] += conditional.log_marginal
    values = np.linspace(nodes[0], nodes[-1], GRID_POINT_COUNT)
    density = np.exp(CubicSpline(nodes, log_density - log_density.max())(values))
    return rv_histogram((density[1:] + density[:-1], values), density=True)


def _compute_intercept_information(fit: OrdinalFit) -> Floats:
    """Return h + 1 / s2 for each stratum."""
    return np.square(fit.factor[fit.slopes.stop :]).sum(axis=1)


def _compute_determinant_gradient(sample: OrdinalSample, columns: Floats, fit: OrdinalFit) -> Floats:
    """Return the gradient of -sum(ln(h + 1 / s2)) / 2. A row adds to h the logistic density at its level's bounds."""
    n_levels = len(sample.levels)
    stratum, level = np.divmod(np.repeat(np.arange(len(sample.starts) - 1), np.diff(sample.starts)), n_levels)
    bounds = np.stack([level, level + 1])
    p = expit(np.r_[np.inf, fit.thresholds, -np.inf][bounds] + fit.coefficients @ columns + fit.intercepts[stratum])
    contribution = p * (1 - p) * (p - 0.5) * sample.weights / _compute_intercept_information(fit)[stratum]
    by_bound, by_patient = np.bincount(bounds.ravel(), contribution.ravel()), contribution.sum(axis=0)
    return np.concatenate([by_bound[1:-1], columns @ by_patient, np.bincount(stratum, by_patient, sample.n_strata)])
