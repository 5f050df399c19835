"""Brant's test of proportional odds: whether the logistic regressions at each threshold have equal slopes."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from py_models.stats.arrays import Floats, Ints
from py_models.stats.clustering import compute_sandwich, has_repeated_persons
from py_models.stats.errors import NotComputable
from py_models.stats.logistic import fit_logistic


@dataclass(frozen=True)
class ThresholdFits:
    levels: Floats  # (k,): each fit is of Y >= its level. A level whose fit has no solution is left out.
    coefficients: Floats  # (k, p), without intercepts
    covariance: Floats  # (k, p, k, p)

    def run_brant_test(self, columns: list[int]) -> tuple[float, int]:
        """Return the Wald statistic and its degrees of freedom for equal slopes of `columns` at every level."""
        k, p = self.coefficients.shape
        if k < 2:
            raise NotComputable("the test needs two thresholds that can be fitted")
        contrasts = np.kron(np.diff(np.eye(k), axis=0), np.eye(p)[columns])
        differences = contrasts @ self.coefficients.ravel()
        variance = contrasts @ self.covariance.reshape(k * p, k * p) @ contrasts.T
        if np.linalg.eigvalsh(variance)[0] <= 0:
            raise NotComputable("some levels have too few patients for the test")
        return float(differences @ np.linalg.solve(variance, differences)), len(differences)


def fit_thresholds(x: Floats, y: Floats | Ints, persons: Ints | None = None) -> ThresholdFits:
    """Fit each threshold. If j <= k, cov(b_j, b_k) = V_j X' diag(p_k (1 - p_j)) X V_k, with V a fit's covariance.

    If any of `persons` (n,) repeats, the covariance is the clustered sandwich instead.
    """
    fits = {}
    for level in np.unique(y)[1:]:
        with suppress(NotComputable):
            if not (fit := fit_logistic(x, (y >= level).astype(float))).aliased.any():
                fits[level] = fit
    if not fits:
        raise NotComputable("no threshold can be fitted")
    design = np.column_stack([np.ones(len(y)), x])
    risks = [expit(fit.predict_logits(x)) for fit in fits.values()]
    influences = [design @ fit.covariance[:, 1:] for fit in fits.values()]
    covariance = np.zeros((len(fits), x.shape[1]) * 2)
    for k in range(len(fits)):
        for j in range(k + 1):
            covariance[j, :, k] = (influences[j].T * (risks[k] * (1 - risks[j]))) @ influences[k]
            covariance[k, :, j] = covariance[j, :, k].T
    if has_repeated_persons(persons):
        scores = [each.T * ((y >= level) - risk) for level, each, risk in zip(fits, influences, risks, strict=True)]
        covariance[:] = compute_sandwich(np.vstack(scores), persons).reshape(covariance.shape)
    return ThresholdFits(np.array(list(fits)), np.array([fit.coefficients[1:] for fit in fits.values()]), covariance)
