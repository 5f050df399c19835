"""The metrics of discrimination and calibration.

A new metric is a function of one imputed set's values (n,) and their `Sample`, decorated with `register_metric`.
Every kind of analysis then reports it: pooled, by subgroup, cross-validated and corrected for optimism.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit

from py_models.evaluation.discrimination import compute_delong
from py_models.evaluation.endpoint import Sample
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import (
    IDENTITY,
    LOG,
    LOG_COMPLEMENT,
    LOGIT,
    Estimate,
    Scale,
    build_wald_estimate,
    get_no_interval_reason,
)
from py_models.tables.messages import join_messages

Estimator = Callable[[Floats, Sample], Estimate]


@dataclass(frozen=True)
class Metric:
    estimate: Estimator
    scale: Scale  # on which imputed sets and sites are pooled; it holds the metric's bounds
    # What `estimate` is given. A table of risks may hold 0 or 1, and `finite_logits` leaves those patients out.
    requires: Literal["scores", "logits", "finite_logits"] = "logits"
    n_parameters: int = 1  # subtracted from the complete-data degrees of freedom
    is_pooled_over_sites: bool = False


@dataclass(frozen=True)
class MetricResult:
    """The values of a row of `metrics`."""

    estimate: Estimate
    sizes: dict[str, int] = field(default_factory=dict)
    reason: str | None = None

    @classmethod
    def from_sample(cls, estimate: Estimate, sample: Sample, note: str | None = None) -> Self:
        """Withhold the interval if `sample` has one event or non-event. `std_error` is kept, to pool sites."""
        if reason := get_no_interval_reason(sample.independent_y):
            estimate, note = replace(estimate, lower=math.nan, upper=math.nan), join_messages("; ", [note, reason])
        elif note is None and math.isnan(estimate.lower):
            note = "no interval: too few events or non-events, or a value at its limit"
        return cls(estimate, sample.sizes, note)

    @classmethod
    def from_failure(cls, sample: Sample, reason: str) -> Self:
        return cls(Estimate(math.nan), sample.sizes, reason)

    def to_columns(self) -> dict[str, Any]:
        return {**self.estimate.to_columns(), **self.sizes, "reason": self.reason}


METRICS: dict[str, Metric] = {}


def register_metric(name: str, scale: Scale, **fields: Any) -> Callable[[Estimator], Estimator]:
    """Return a decorator that adds an estimator to `METRICS`. `fields` are the other fields of `Metric`."""

    def register(estimator: Estimator) -> Estimator:
        METRICS[name] = Metric(estimator, scale, **fields)
        return estimator

    return register


@register_metric("auc", LOGIT, requires="scores", is_pooled_over_sites=True)
def estimate_auc(scores: Floats, sample: Sample) -> Estimate:
    return compute_delong(scores, sample.y, sample.weights, sample.clusters, sample.folds).estimate


@register_metric("calibration_slope", IDENTITY, requires="finite_logits", n_parameters=2, is_pooled_over_sites=True)
def estimate_calibration_slope(logits: Floats, sample: Sample) -> Estimate:
    """b in logit P(y) = a + b * logits. Below 1, the risks are too extreme."""
    fit = sample.fit_logistic(logits)
    if fit.aliased[1]:
        raise NotComputable("every patient has the same score")
    return fit.get_estimate(1)


@register_metric("calibration_in_the_large", IDENTITY, requires="finite_logits", is_pooled_over_sites=True)
def estimate_calibration_in_the_large(logits: Floats, sample: Sample) -> Estimate:
    """a in logit P(y) = a + logits. Above 0, the risks are too low."""
    return sample.fit_logistic(np.empty((len(logits), 0)), offset=logits).get_estimate(0)


@register_metric("oe_ratio", LOG, is_pooled_over_sites=True)
def estimate_oe_ratio(logits: Floats, sample: Sample) -> Estimate:
    """Observed over expected events. For independent patients, its logarithm has variance (1 - rate) / events."""
    rate, expected = sample.compute_event_rate(), sample.compute_mean(expit(logits))
    if expected == 0:
        raise NotComputable("the model expects no events")
    std_error = sample.compute_std_error(sample.compute_influence(sample.y - rate))
    return build_wald_estimate(rate / expected, std_error / expected, LOG)


@register_metric("brier", LOGIT)
def estimate_brier(logits: Floats, sample: Sample) -> Estimate:
    """The mean of (y - risk)^2."""
    errors = (sample.y - expit(logits)) ** 2
    score = sample.compute_mean(errors)
    std_error = sample.compute_std_error(sample.compute_influence(errors - score))
    return build_wald_estimate(score, std_error * math.sqrt(sample.n_persons / max(sample.n_persons - 1, 1)), LOGIT)


@register_metric("ipa", LOG_COMPLEMENT)
def estimate_ipa(logits: Floats, sample: Sample) -> Estimate:
    """The index of prediction accuracy: 1 - Brier / the Brier score of predicting the event rate for everyone."""
    rate, errors = sample.compute_event_rate(), (sample.y - expit(logits)) ** 2
    null_score = rate * (1 - rate)
    ratio = sample.compute_mean(errors) / null_score
    std_error = sample.compute_std_error(sample.compute_influence(errors - ratio * (sample.y - rate) ** 2))
    return build_wald_estimate(1 - ratio, std_error / null_score, LOG_COMPLEMENT)
