"""Whether a cohort is large enough to validate a model, to develop one, or to estimate a test's accuracy.

The criteria for validation and development are those of Riley and others. A `width` is that of a 95% interval.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import expit, logit

from py_models.evaluation.endpoint import Sample
from py_models.evaluation.thresholds import is_at_or_above
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Z_95, compute_event_rate
from py_models.tables.messages import Constant, Count, Message
from py_models.tables.results import Row

SHRINKAGE, R2_OPTIMISM, RISK_MARGIN = 0.9, 0.05, 0.05


class SampleSizeCheck:
    """Each `assess_` method returns a row of `sample_sizes` for each criterion, without the key columns."""

    def __init__(self, sample: Sample) -> None:
        """The criteria are for independent patients, so each counts once, by their last prediction."""
        self.has_repeated_predictions = not (is_last := sample.last_points).all()
        if self.has_repeated_predictions:
            weights = None if sample.weights is None else sample.weights[is_last]
            sample = Sample(sample.rows[is_last], sample.y[is_last], is_last.sum(), weights, reason=sample.reason)
        self.sample = sample

    def assess_validation(self, targets: Mapping[str, Any], auc: float, logits: Floats | None) -> list[Row]:
        """`targets` holds the `precision` settings. `logits` is (imputed sets, cohort), or None if there is no risk."""
        get_rate = self.sample.compute_event_rate  # deferred, so that each row gives the reason if it raises
        criteria: dict[str, Callable[[float], int]] = {
            "events": lambda count: math.ceil(count / min(get_rate(), 1 - get_rate()) - 1e-6),
            "auc": lambda width: compute_n_for_auc(get_rate(), auc, width),
        }
        if logits is not None and not self.has_repeated_predictions:  # these criteria need one risk a patient
            criteria["oe_ratio"] = lambda width: compute_n_for_oe_ratio(get_rate(), width)
            criteria["calibration_slope"] = lambda width: self._compute_n_for_slope(logits, width)
            if (threshold := targets["net_benefit_threshold"]) is not None:
                criteria["net_benefit"] = lambda width: self._compute_n_for_net_benefit(logits, threshold, width)
        return [self._build_row(name, targets[name], compute_n) for name, compute_n in criteria.items()]

    def assess_development(self, n_terms: int, nagelkerke_r2: float) -> list[Row]:
        """For `n_terms` candidate terms (Stat Med 2019;38:1276). Raises `NotComputable` for an unusable sample."""
        rate = self.sample.compute_event_rate()
        max_r2 = 1 - (rate**rate * (1 - rate) ** (1 - rate)) ** 2
        cox_snell_r2 = nagelkerke_r2 * max_r2

        def compute_n_for_shrinkage(shrinkage: float) -> int:
            return math.ceil(n_terms / ((shrinkage - 1) * math.log(1 - cox_snell_r2 / shrinkage)))

        def compute_n_for_optimism(optimism: float) -> int:
            return compute_n_for_shrinkage(cox_snell_r2 / (cox_snell_r2 + optimism * max_r2))

        return [
            self._build_row("shrinkage", SHRINKAGE, compute_n_for_shrinkage),
            self._build_row("r2_optimism", R2_OPTIMISM, compute_n_for_optimism),
            self._build_row("overall_risk", RISK_MARGIN, lambda margin: _compute_n(rate * (1 - rate), 2 * margin)),
        ]

    def assess_accuracy(self, targets: Mapping[str, Any]) -> list[Row]:
        """`targets` holds the `sample_size` settings. Sensitivity uses only events, and specificity only non-events."""
        return [self._assess_class(targets, "sensitivity", 1), self._assess_class(targets, "specificity", 0)]

    def _assess_class(self, targets: Mapping[str, Any], criterion: str, level: int) -> Row:
        n_required = compute_n_for_proportion(targets[criterion], targets["width"])

        def compute_n(_width: float) -> int:
            rate = targets["event_rate"] or self.sample.compute_event_rate()
            return math.ceil(n_required / (rate if level else 1 - rate) - 1e-6)

        row = self._build_row(criterion, targets["width"], compute_n)
        if row["is_met"] and (n_observed := np.sum(self.sample.y == level)) < n_required:
            row["reason"] = Message(
                "event_rate_not_as_assumed",
                "the event rate is not as assumed: {n_observed} {label}, of {n_required} needed",
                n_observed=Count(int(n_observed)),
                label="events" if level else "non-events",
                n_required=Constant(n_required),
            )
        return row

    def _build_row(self, criterion: str, target: float, compute_n: Callable[[float], int]) -> Row:
        n_patients = len(self.sample.y)  # the censored add no precision
        row = {"criterion": criterion, "target": float(target), **self.sample.sizes, "n_patients": n_patients}
        try:
            n_required = compute_n(target)
        except NotComputable as error:
            return {**row, "n_required": None, "is_met": None, "reason": str(error)}
        return {**row, "n_required": n_required, "is_met": n_patients >= n_required, "reason": None}

    def _compute_n_for_slope(self, logits: Floats, width: float) -> int:
        is_finite = np.isfinite(logits := self.sample.select(logits)).all(axis=0)
        compute_event_rate(self.sample.y, is_finite.astype(float))  # raises unless both classes remain
        return compute_n_for_slope(logits[:, is_finite].ravel(), width)

    def _compute_n_for_net_benefit(self, logits: Floats, threshold: float, width: float) -> int:
        y, logits = self.sample.y, self.sample.select(logits)
        weights = self.sample.row_weights * ~np.isnan(logits).any(axis=0)
        rate, is_positive = compute_event_rate(y, weights), is_at_or_above(logits, logit(threshold)).mean(axis=0)
        sensitivity = np.average(is_positive, weights=weights * y)
        specificity = np.average(1 - is_positive, weights=weights * (1 - y))
        return compute_n_for_net_benefit(rate, sensitivity, specificity, threshold, width)


def compute_n_for_oe_ratio(rate: float, width: float) -> int:
    """Return n for an interval of `width` around an O/E ratio of 1. Var(ln O/E) = (1 - rate) / (n rate)."""
    return _compute_n((1 - rate) / rate, 2 * math.asinh(width / 2))


def compute_n_for_slope(logits: Floats, width: float) -> int:
    """Return n from one patient's Fisher information on the calibration slope, if `logits` are well calibrated."""
    curvatures = expit(logits) * expit(-logits)
    if not curvatures.any() or np.ptp(logits) == 0:
        raise NotComputable("the predicted risks do not vary")
    information = np.mean(curvatures * (logits - np.average(logits, weights=curvatures)) ** 2)
    return _compute_n(1 / information, width)


def compute_n_for_auc(rate: float, auc: float, width: float) -> int:
    """Solve Newcombe's SE^2 = C (1 - C) (1 + (n/2 - 1) k) / (n^2 rate (1 - rate)) for n, where C is `auc`."""
    if auc in (0, 1):
        raise NotComputable(Message("auc_at_limit", "the AUC is exactly 0 or 1"))
    k = (1 - auc) / (2 - auc) + auc / (1 + auc)
    variance_ratio = auc * (1 - auc) / (rate * (1 - rate) * (width / 2 / Z_95) ** 2)
    return math.ceil(variance_ratio * k / 4 + math.sqrt((variance_ratio * k / 4) ** 2 + variance_ratio * (1 - k)))


def compute_n_for_net_benefit(
    rate: float, sensitivity: float, specificity: float, threshold: float, width: float
) -> int:
    """Return n for the standardised net benefit: sensitivity - w (1 - specificity), w = odds(threshold)/odds(rate)."""
    w = threshold / (1 - threshold) * (1 - rate) / rate
    variance = (
        sensitivity * (1 - sensitivity) / rate
        + w**2 * specificity * (1 - specificity) / (1 - rate)
        + w**2 * (1 - specificity) ** 2 / (rate * (1 - rate))
    )
    if variance == 0:
        raise NotComputable("the net benefit does not vary at this threshold")
    return _compute_n(variance, width)


def compute_n_for_proportion(proportion: float, width: float) -> int:
    """Return the smallest n whose Clopper-Pearson interval around `proportion` is no wider than `width`."""
    from statsmodels.stats.proportion import proportion_confint

    def is_sufficient(size: int) -> bool:
        lower, upper = proportion_confint(proportion * size, size, method="beta")
        return upper - lower <= width

    return bisect_left(range(math.ceil(16 / width**2)), True, lo=1, key=is_sufficient)


def _compute_n(unit_variance: float, width: float) -> int:
    """Return the n at which a Wald interval has `width`, for an estimate whose variance is `unit_variance` / n."""
    size = unit_variance / (width / 2 / Z_95) ** 2
    if not size < 1e15:
        raise NotComputable("no cohort could be large enough")
    return math.ceil(size)
