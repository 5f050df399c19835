"""Time-to-event statistics with competing events: cumulative incidence, the log-rank test and Gray's test.

`statuses` holds `EventStatus` values. Anything but EVENT and COMPETING is censoring. Where `persons` repeat, a test
statistic is divided by its design effect (Rao and Scott's correction).
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from py_models.cohort import EventStatus
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.clustering import compute_sandwich, has_repeated_persons
from py_models.stats.errors import NotComputable

_NO_COMPARABLE_EVENT = "no event happened while both arms were at risk"


@dataclass(frozen=True)
class LifeTable:
    """Counts at each of `times`, which must be sorted and include every patient's follow-up time.

    Gray's test needs both arms on one time grid, which statsmodels' `CumIncidenceRight` does not give.
    """

    times: Floats
    at_risk: Floats
    events: Floats
    competing: Floats

    @classmethod
    def from_follow_up(cls, days: Floats, statuses: Ints, times: Floats) -> Self:
        exit_index = np.searchsorted(times, days)
        exits, events, competing = (
            np.bincount(exit_index, is_counted, len(times)).astype(float)
            for is_counted in (None, statuses == EventStatus.EVENT, statuses == EventStatus.COMPETING)
        )
        return cls(times, exits[::-1].cumsum()[::-1], events, competing)

    @property
    def survival(self) -> Floats:
        """The Kaplan-Meier probability of having had neither event."""
        return np.cumprod(1 - _divide_or_zero(self.events + self.competing, self.at_risk), dtype=np.float64)

    @property
    def incidence(self) -> Floats:
        """The Aalen-Johansen cumulative incidence, which is 1 - `survival` if there are no competing events."""
        return np.cumsum(_lag_values(self.survival, 1) * _divide_or_zero(self.events, self.at_risk))


def run_log_rank_test(days: Floats, statuses: Ints, treated: Bools, strata: Ints, persons: Ints | None = None) -> float:
    """Return the stratified chi-squared statistic (1 df) for equal hazards of the event in the two arms."""
    from statsmodels.duration.survfunc import survdiff

    if treated.any() and not treated.all():
        with suppress(np.linalg.LinAlgError):  # the variance is zero
            chi_square = survdiff(days, statuses == EventStatus.EVENT, treated, strata=strata)[0]
            return float(chi_square / _compute_design_effect(days, statuses, treated, strata, persons))
    raise NotComputable(_NO_COMPARABLE_EVENT)


def run_gray_test(days: Floats, statuses: Ints, treated: Bools, strata: Ints, persons: Ints | None = None) -> float:
    """Return the stratified chi-squared statistic (1 df) for equal cumulative incidence (Gray 1988, rho = 0)."""
    totals = np.zeros(2)
    for stratum in np.unique(strata):
        is_member = strata == stratum
        times = np.unique(days[is_member])
        arms = (is_member & treated, is_member & ~treated)
        totals += _compute_gray_score(*(LifeTable.from_follow_up(days[rows], statuses[rows], times) for rows in arms))
    score, variance = totals
    if not variance > 1e-12:
        raise NotComputable(_NO_COMPARABLE_EVENT)
    subdistribution_days = np.where(statuses == EventStatus.COMPETING, np.inf, days)
    return float(score**2 / variance / _compute_design_effect(subdistribution_days, statuses, treated, strata, persons))


def _compute_design_effect(days: Floats, statuses: Ints, treated: Bools, strata: Ints, persons: Ints | None) -> float:
    """Return the ratio, at least 1, of the clustered to the unclustered variance of the log-rank score residuals."""
    if not has_repeated_persons(persons):
        return 1
    residuals, is_event = np.zeros(len(days)), statuses == EventStatus.EVENT
    for stratum in np.unique(strata):
        rows = strata == stratum
        times, exits = np.unique(days[rows], return_inverse=True)
        everyone, arm = (LifeTable.from_follow_up(days[each], statuses[each], times) for each in (rows, rows & treated))
        hazard, treated_share = everyone.events / everyone.at_risk, arm.at_risk / everyone.at_risk
        expected = treated[rows] * np.cumsum(hazard)[exits] - np.cumsum(hazard * treated_share)[exits]
        residuals[rows] = is_event[rows] * (treated[rows] - treated_share[exits]) - expected
    return max(float(compute_sandwich(residuals, persons) / (residuals @ residuals)), 1) if residuals.any() else 1


def _compute_gray_score(first: LifeTable, second: LifeTable) -> tuple[float, float]:
    """Return the score for equal subdistribution hazards, and its variance from both causes' martingales."""
    arms, events = (first, second), first.events + second.events
    # Each arm's size times its probability of remaining uncensored.
    observed = [_divide_or_zero(arm.at_risk, _lag_values(arm.survival, 1)) for arm in arms]
    total_observed = observed[0] + observed[1]
    risk_sets = [size * (1 - _lag_values(arm.incidence, 0)) for size, arm in zip(observed, arms, strict=True)]
    score = np.sum(first.events - events * _divide_or_zero(risk_sets[0], risk_sets[0] + risk_sets[1]))

    increment = events / total_observed
    pooled = np.cumsum(increment)
    weight = observed[0] * observed[1] / total_observed
    effect = weight * _divide_or_zero(increment, 1 - _lag_values(pooled, 0))
    later = effect.sum() - np.cumsum(effect)
    variance = 0.0
    for size, arm in zip(observed, arms, strict=True):
        before, remaining = _lag_values(arm.survival, 1), _divide_or_zero(1 - pooled, arm.survival)
        event_variance = _divide_or_zero(increment, size) * _compute_tie_correction(events, total_observed * before)
        competing_variance = (
            arm.competing
            * _divide_or_zero(before, arm.at_risk) ** 2
            * _compute_tie_correction(arm.competing, arm.at_risk)
        )
        variance += np.sum(
            (weight + (1 - remaining) * later) ** 2 * event_variance + (remaining * later) ** 2 * competing_variance
        )
    return float(score), float(variance)


def _compute_tie_correction(events: Floats, at_risk: Floats) -> Floats:
    return 1 - _divide_or_zero(np.maximum(events - 1, 0), at_risk - 1)


def _divide_or_zero(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator != 0)


def _lag_values(values: Floats, initial: float) -> Floats:
    return np.concatenate(([initial], values[:-1]))
