"""A linear mixed model for unbalanced repeated measures, by restricted maximum likelihood (REML).

All groups are solved at once. statsmodels' MixedLM loops over them in Python and is over 100 times slower at 3,000
patients (28 s against 0.17 s), so it serves only as a check in the tests.
"""

import math
from dataclasses import dataclass

import numpy as np

from py_models.stats.arrays import Floats, Ints
from py_models.stats.clustering import compute_sandwich
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, build_wald_estimate, resolve_weights

MIN_REPEATED_GROUPS = 5  # groups with more observations than random effects
GRADIENT_TOLERANCE = 1e-5  # of the deviance per observation


@dataclass(frozen=True)
class MixedFit:
    effects: list[Estimate]  # the fixed effect of each column of x
    intercept_sd: float
    slope_sd: float  # NaN where there is no random slope
    residual_sd: float


def fit_mixed(
    y: Floats,
    x: Floats,
    groups: Ints,
    time: Floats | None = None,
    *,
    weights: Floats | None = None,
    persons: Ints | None = None,
) -> MixedFit:
    """Fit y = x b + u[group] + v[group] time + noise, with u and v correlated. Column 0 of `x` (n, p) is all ones.

    `groups` are 0..g-1. Without `time` there is no v. `weights` (g,) multiply each group's log-likelihood, and
    `persons` (g,) numbers the clusters of groups from 0; with either, standard errors are the sandwich's.
    Intervals use t, with the number of clusters less p as its degrees of freedom.
    """
    from scipy.optimize import minimize

    (n, p), sizes = x.shape, np.bincount(groups)
    clusters, group_weights = groups if persons is None else persons[groups], resolve_weights(weights, len(sizes))
    z = np.ones((n, 1)) if time is None else np.column_stack([np.ones(n), time])
    if np.sum(sizes > z.shape[1]) < MIN_REPEATED_GROUPS or clusters.max() < p:
        raise NotComputable("too few patients have repeated samples")
    if np.ptp(y) == 0 or np.linalg.matrix_rank(x) < p or np.linalg.matrix_rank(z) < z.shape[1]:
        raise NotComputable("the values do not vary, or some terms cannot be told apart")

    # Orthonormal random terms and a standardised y make the initial value and tolerance independent of units.
    to_orthonormal = np.linalg.inv(np.linalg.cholesky(z.T @ z / n)).T
    profile = _ProfileLikelihood(
        np.column_stack([x, (y - y.mean()) / y.std()]), z @ to_orthonormal, groups, group_weights
    )
    try:
        best = minimize(
            profile.compute_deviance, np.eye(z.shape[1])[profile.lower], jac="3-point", options={"gtol": 1e-8}
        )
        root, _ = profile.factorise_cross_products(best.x)
    except np.linalg.LinAlgError:
        raise NotComputable("the values do not vary within patients beyond what the model explains") from None
    if not np.abs(best.jac).max() < GRADIENT_TOLERANCE or root[p, p] ** 2 < 1e-8 * n:
        raise NotComputable("the mixed model did not converge")

    residual_sd, inverse = y.std() * root[p, p] / math.sqrt(sizes @ group_weights - p), np.linalg.inv(root[:p, :p])
    coefficients = root[p, :p] @ inverse
    effects = y.std() * coefficients
    effects[0] += y.mean()
    errors = residual_sd * np.linalg.norm(inverse, axis=0)
    if weights is not None or persons is not None:
        scores = x.T * group_weights[groups] * profile.compute_conditional_residuals(best.x, coefficients)
        errors = y.std() * np.sqrt(compute_sandwich(inverse.T @ inverse @ scores, clusters).diagonal())
    random_effect_sds = residual_sd * np.linalg.norm(to_orthonormal @ profile.build_factor(best.x), axis=1)
    estimates = [
        build_wald_estimate(*pair, degrees_of_freedom=clusters.max() + 1 - p)
        for pair in zip(effects, errors, strict=True)
    ]
    return MixedFit(estimates, random_effect_sds[0], math.nan if time is None else random_effect_sds[1], residual_sd)


class _ProfileLikelihood:
    """The likelihood with b and the residual variance s^2 profiled out. `w` is [x, y]; Cov(y) = s^2 (I + Z L L' Z')."""

    def __init__(self, w: Floats, z: Floats, groups: Ints, weights: Floats) -> None:
        self._w, self._z, self._groups, self._weights = w, z, groups, weights
        scaled = w * np.sqrt(weights[groups, None])
        self.lower, self._n, self._ww = np.tril_indices(z.shape[1]), weights[groups].sum(), scaled.T @ scaled
        self._zz, self._zw = (np.zeros((groups.max() + 1, z.shape[1], other.shape[1])) for other in (z, w))
        np.add.at(self._zz, groups, z[:, :, None] * z[:, None, :])
        np.add.at(self._zw, groups, z[:, :, None] * w[:, None, :])

    def build_factor(self, elements: Floats) -> Floats:
        factor = np.zeros(self._zz.shape[1:])
        factor[self.lower] = elements
        return factor

    def factorise_cross_products(self, elements: Floats) -> tuple[Floats, float]:
        """Return the Cholesky factor of W' V^-1 W, by Woodbury's identity in each group, and ln|V|."""
        factor = self.build_factor(elements)
        inner, projected = np.eye(len(factor)) + factor.T @ self._zz @ factor, factor.T @ self._zw
        weighted = projected * self._weights[:, None, None]
        explained = np.tensordot(weighted, np.linalg.inv(inner) @ projected, axes=((0, 1), (0, 1)))
        log_determinant = np.sum(self._weights * np.linalg.slogdet(inner)[1])
        return np.linalg.cholesky(self._ww - explained).astype(np.float64), log_determinant

    def compute_conditional_residuals(self, elements: Floats, coefficients: Floats) -> Floats:
        """Return V^-1 (y - x b), which is y less the fixed effects `coefficients` and the predicted random effects."""
        factor, contrast = self.build_factor(elements), np.append(-coefficients, 1)
        inner = np.eye(len(factor)) + factor.T @ self._zz @ factor
        random_effects = factor @ np.linalg.solve(inner, factor.T @ self._zw) @ contrast
        return self._w @ contrast - np.sum(self._z * random_effects[self._groups], axis=1)

    def compute_deviance(self, elements: Floats) -> float:
        """Return (ln|V| + ln|X' V^-1 X| + (n - p) ln(residual sum of squares)) / n."""
        root, log_determinant = self.factorise_cross_products(elements)
        logs = 2 * np.log(root.diagonal())
        return (log_determinant + logs[:-1].sum() + (self._n - len(logs) + 1) * logs[-1]) / self._n
