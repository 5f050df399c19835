"""A statistic with its uncertainty, and the scales on which its interval is computed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr, stdtr, stdtrit

from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.tables.messages import join_messages

Z_95 = 1.959963984540054
SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Scale:
    """A monotone transformation under which a statistic is nearly normal."""

    forward: Callable[[float], float]
    backward: Callable[[float], float]
    derivative: Callable[[float], float]
    bounds: tuple[float, float] = (-math.inf, math.inf)

    def is_in_domain(self, value: float) -> bool:
        return self.bounds[0] < value < self.bounds[1]


IDENTITY = Scale(float, float, lambda _: 1.0)
LOG = Scale(np.log, np.exp, lambda x: 1 / x, (0, math.inf))
LOGIT = Scale(logit, expit, lambda x: 1 / (x * (1 - x)), (0, 1))
LOG_COMPLEMENT = Scale(lambda x: -np.log(1 - x), lambda z: 1 - np.exp(-z), lambda x: 1 / (1 - x), (-math.inf, 1))


@dataclass(frozen=True)
class Estimate:
    """`std_error` is on the scale of `value`. It and the 95% interval are NaN where they are not known."""

    value: float
    std_error: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    degrees_of_freedom: float = math.inf

    @property
    def p_value(self) -> float:
        """The two-sided Wald p-value for a true value of zero."""
        if not self.std_error > 0:
            return math.nan
        statistic = -abs(self.value) / self.std_error
        is_normal = not math.isfinite(self.degrees_of_freedom)
        return 2 * float(ndtr(statistic) if is_normal else stdtr(self.degrees_of_freedom, statistic))

    def clip_interval(self, bounds: tuple[float, float]) -> "Estimate":
        """Return a copy whose interval is clipped to `bounds`."""
        lower, upper = np.clip([self.lower, self.upper], *bounds)
        return replace(self, lower=lower, upper=upper)

    def to_columns(self) -> dict[str, float]:
        return {"estimate": self.value, "ci_lower": self.lower, "ci_upper": self.upper}


def build_wald_estimate(
    value: float, std_error: float, scale: Scale = IDENTITY, degrees_of_freedom: float = math.inf
) -> Estimate:
    """Return `value` with a 95% delta-method interval that is symmetric on `scale`."""
    if not scale.is_in_domain(value):
        return Estimate(value)
    quantile = stdtrit(degrees_of_freedom, 0.975) if math.isfinite(degrees_of_freedom) else Z_95
    center, margin = scale.forward(value), quantile * std_error * scale.derivative(value)
    with np.errstate(over="ignore"):
        lower, upper = scale.backward(center - margin), scale.backward(center + margin)
    return Estimate(value, std_error, lower, upper, degrees_of_freedom)


def get_no_interval_reason(y: Floats) -> str | None:
    """Return a reason if `y` (n,) has exactly one event or one non-event, from which no variance can be estimated.

    `y` is 0 or 1, or ordinal; of exactly two levels, the higher is the event. The reason holds no count to mask.
    """
    if len(y) == 0:
        return None
    low_count, high_count = np.count_nonzero(y == y.min()), np.count_nonzero(y == y.max())
    if low_count + high_count < len(y) or min(low_count, high_count) > 1:
        return None
    is_event = high_count == 1 and y.max() > 0
    return f"no interval: too few {'events' if is_event else 'non-events'}"


def withhold_interval(columns: Mapping[str, Any], y: Floats) -> dict[str, Any]:
    """Return `columns`, with NaN for its measures of uncertainty if `get_no_interval_reason(y)` gives a reason.

    That reason is appended to the column `reason`, where `columns` has one.
    """
    if (reason := get_no_interval_reason(y)) is None:
        return dict(columns)
    changes: dict[str, Any] = dict.fromkeys(columns.keys() & {"ci_lower", "ci_upper", "std_error", "p_value"}, math.nan)
    if "reason" in columns:
        changes["reason"] = join_messages("; ", [columns["reason"], reason]) if columns["reason"] else reason
    return {**columns, **changes}


def resolve_weights(weights: Floats | None, size: int) -> Floats:
    return np.ones(size) if weights is None else np.ascontiguousarray(weights, dtype=np.float64)


def compute_kish_size(weights: Floats) -> float:
    """Return Kish's effective sample size, (the sum of w)^2 / the sum of w^2."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def explain_missing_class(events: float, non_events: float) -> str | None:
    """Return a reason unless the counts or weights `events` and `non_events` are both positive."""
    if not non_events:
        return "every patient had the event" if events else "no patients"
    return None if events else "no events"


def compute_event_rate(y: Floats, weights: Floats) -> float:
    """Return the weighted proportion of events. Raises `NotComputable` unless both classes are present."""
    events, non_events = weights.dot(y), weights.dot(1 - y)
    if reason := explain_missing_class(events, non_events):
        raise NotComputable(reason)
    return float(events / (events + non_events))
