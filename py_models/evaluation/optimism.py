"""Harrell's bootstrap correction. Optimism is a refitted model's metric in its resample, less that in the cohort."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from py_models.evaluation.calibration import KERNEL_METRICS, compute_calibration_values, fit_loess_curve
from py_models.evaluation.discrimination import compute_ordered_auc
from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.metrics import METRICS, estimate_auc
from py_models.evaluation.pooling import pool_estimates
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, build_wald_estimate


@dataclass(frozen=True)
class ResampleScorer:
    """Point estimates of each of `METRICS`, then of the calibration curve at `curve_points`, for use in a worker."""

    endpoint: Endpoint
    curve_points: Floats | None = None

    @property
    def size(self) -> int:
        return len(METRICS) + (0 if self.curve_points is None else len(self.curve_points))

    @cached_property
    def _cohort_weights(self) -> Floats:
        return self.endpoint.compute_censoring_weights()

    def compute_optimism(self, logits: Floats, counts: Floats, ranking: Floats | None = None) -> Floats:
        return self.compute_metrics(logits, counts, ranking) - self.compute_metrics(logits, None, ranking)

    def compute_metrics(self, logits: Floats, counts: Floats | None = None, ranking: Floats | None = None) -> Floats:
        """Return (size,) estimates under the resample weights `counts`, with NaN where one cannot be computed.

        Censoring weights are estimated again under `counts`. `ranking` replaces `logits` as the scores.
        """
        weights = self._cohort_weights if counts is None else counts * self.endpoint.compute_censoring_weights(counts)
        [rows] = (weights > 0).nonzero()
        sample, used_logits = Sample(rows, self.endpoint.y[rows], len(rows), weights[rows]), logits[rows]
        scores, estimates = used_logits if ranking is None else ranking[rows], np.full(self.size, np.nan)
        if math.isnan(auc := compute_ordered_auc(scores, sample.y, weights[rows], scores.argsort())):
            return estimates
        # The kernels give some metrics faster than their estimators do. A metric needs no kernel.
        calibration = compute_calibration_values(used_logits, sample.y, weights[rows])
        fast = dict(zip(KERNEL_METRICS, calibration, strict=True), auc=auc)
        for index, (name, metric) in enumerate(METRICS.items()):
            if name in fast:
                estimates[index] = fast[name]
                continue
            with suppress(NotComputable):
                estimates[index] = metric.estimate(scores if metric.requires == "scores" else used_logits, sample).value
        if (points := self.curve_points) is not None:
            risks = expit(logits)
            curve = fit_loess_curve(risks, self.endpoint.y, points, weights).value
            estimates[len(METRICS) :] = np.where((points < risks.min()) | (points > risks.max()), np.nan, curve)
        return estimates


def correct_optimism(
    apparent: float, optimism: Floats, bounds: tuple[float, float], se_inflation: float = 1
) -> Estimate:
    """Return `apparent` less the mean of `optimism` (resamples,), which is NaN where a resample failed.

    Optimism estimates the gap between apparent and true performance, so its spread gives the interval.
    """
    known = optimism[np.isfinite(optimism)]
    if np.isnan(apparent):
        raise NotComputable("there is no apparent value to correct")
    if 2 * len(known) < len(optimism) or len(known) == 0:
        raise NotComputable("it could not be computed in most resamples")
    value = apparent - known.mean()
    normal = Estimate(value)
    if len(known) > 1:
        normal = build_wald_estimate(value, se_inflation * known.std(ddof=1), degrees_of_freedom=len(known) - 1)
    value, lower, upper = np.clip([value, normal.lower, normal.upper], *bounds)
    return Estimate(value, normal.std_error, lower, upper)


def correct_curve(points: Floats, apparent: Floats, optimism: Floats) -> dict[str, Floats]:
    """Return the columns of `calibration_curves`, at those of `points` that can be corrected."""
    rows = []
    for index, point in enumerate(points):
        with suppress(NotComputable):
            estimate = correct_optimism(apparent[index], optimism[:, index], (0, 1))
            rows.append((point, estimate.value, estimate.lower, estimate.upper))
    points, observed, lower, upper = np.reshape(rows, (-1, 4)).T
    return {"predicted_risk": points, "observed_risk": observed, "ci_lower": lower, "ci_upper": upper}


def compute_se_inflation(scores: Floats, sample: Sample) -> float:
    """Return the factor by which imputation widens the AUC's interval; the bootstrap takes imputed values as known."""
    if len(scores) == 1:
        return 1.0
    sets = [estimate_auc(values, sample) for values in scores]
    within = math.sqrt(np.mean([estimate.std_error**2 for estimate in sets]))
    return pool_estimates(sets).std_error / within if within > 0 else 1.0
