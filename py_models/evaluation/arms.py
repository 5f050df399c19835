"""The two arms of a treatment comparison, with outcomes as ordered levels, and the weights that allow for censoring."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from py_models.cohort import Cohort, Outcome
from py_models.evaluation.endpoint import MAX_UNREPRESENTED_FRACTION, compute_ipcw_weights
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.clustering import (
    compute_sandwich,
    compute_small_sample_factor,
    has_repeated_persons,
    sum_by_person,
)
from py_models.stats.errors import NotComputable
from py_models.stats.ordinal import OrdinalSample

UNKNOWN = -1
CENSORED_ARM_REASON = "in one arm, every patient who was still at risk was censored"


@dataclass(frozen=True)
class OutcomeLevels:
    """The ordered levels of an outcome, from best to worst."""

    labels: list[str]
    is_merged: bool = False  # whether overlapping ranges were merged into one level
    reason: str | None = None  # why no patient has a level


def encode_outcome(outcome: Outcome) -> tuple[OutcomeLevels, Ints]:
    """Return the levels of `outcome`, and each patient's index into them or UNKNOWN.

    A range is a level of its own. If ranges overlap, those wider than half the scale are UNKNOWN and the rest merge.
    A binary outcome is 0 after a competing event, and also for a censored patient, whose weight is 0.
    """
    is_exact = ~np.isnan(outcome.value)
    low, high = (np.where(is_exact, outcome.value, bound) for bound in (outcome.low, outcome.high))
    is_known = is_exact | outcome.is_censored if outcome.is_binary else np.isfinite(low) & np.isfinite(high)
    if outcome.reason or not is_known.any():
        return OutcomeLevels([], reason=outcome.reason or f"no patient has {outcome.name}"), np.full(len(low), UNKNOWN)
    if outcome.is_binary:
        return OutcomeLevels(["0", "1"]), np.where(is_known, outcome.value > 0, UNKNOWN)
    spans, is_merged = _merge_ranges(low[is_known], high[is_known])
    if is_merged:
        is_known &= high - low <= max((spans[-1][1] - spans[0][0]) / 2, (high - low)[is_known].min())
        spans, is_merged = _merge_ranges(low[is_known], high[is_known])
    labels = [f"{start:g}" if start == end else f"{start:g}-{end:g}" for start, end in spans]
    codes = np.searchsorted([end for _, end in spans], low)
    return OutcomeLevels(labels, is_merged), np.where(is_known, codes, UNKNOWN)


def _merge_ranges(low: Floats, high: Floats) -> tuple[list[list[float]], bool]:
    """Return the distinct ranges in ascending order with overlapping ones merged, and whether any were merged."""
    ranges, spans = sorted(set(zip(low.tolist(), high.tolist(), strict=True))), list[list[float]]()
    for start, end in ranges:
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    return spans, len(spans) < len(ranges)


@dataclass(frozen=True)
class ArmSample:
    """The followed patients of one outcome in one training set, test set or group. Arrays are (n,)."""

    treated: Bools
    persons: Ints
    counts: Floats  # resample or matching weights
    y: Ints
    days: Floats
    is_censored: Bools
    has_horizon: bool

    @cached_property
    def weights(self) -> Floats:
        """`counts` times the inverse probability of censoring weights, which are estimated within each arm."""
        if not self.is_censored.any():
            return self.counts
        return self.counts * compute_ipcw_weights(self.days, self.is_censored, self.counts, self.treated)

    def is_censored_out(self, arm: Bools) -> bool:
        """Whether censoring left `arm` with no known non-event, or ended its follow-up before the horizon."""
        if self.has_horizon and self.weights @ arm < (1 - MAX_UNREPRESENTED_FRACTION) * (self.counts @ arm):
            return True
        is_censored = self.is_censored[arm & (self.y == 0) & (self.counts > 0)]
        return bool(is_censored.any() and is_censored.all())

    def is_one_person(self, mask: Bools | bool) -> bool:
        """Whether `mask` selects several rows that are all one person's, and so give no variance."""
        persons = self.persons[self.counts * mask > 0]
        return len(persons) > 1 and not np.ptp(persons)

    @property
    def is_usable(self) -> bool:
        return not (self.is_censored.any() and any(map(self.is_censored_out, (self.treated, ~self.treated))))

    def to_ordinal(self, strata: Ints | None = None) -> OrdinalSample:
        """The censored keep their rows, with weight 0, so that ranges and quantiles cover them."""
        if not self.is_usable:
            raise NotComputable(CENSORED_ARM_REASON)
        sample = OrdinalSample.from_outcome(self.y, self.counts, strata)
        return replace(sample, weights=self.weights[sample.rows]) if self.is_censored.any() else sample

    def compute_influence(self, scores: Floats) -> Floats:
        """Return each person's influence (k, persons) on k estimates, given that of a row of weight 1, (k, n).

        This is the infinitesimal jackknife: it includes each row's effect on the other rows' censoring weights.
        """
        influence = scores * self.weights
        for arm in np.unique(self.treated[self.is_censored]):
            rows = np.flatnonzero((self.treated == arm) & ~np.isnan(self.days))
            rows = rows[np.argsort(self.days[rows])]
            influence[:, rows] += self._compute_censoring_influence(influence[:, rows], rows)
        return sum_by_person(influence, self.persons) * compute_small_sample_factor(self.persons)

    def compute_design_effect(self, scores: Floats, mask: Bools | bool = True) -> float:
        """Return the factor, at least 1, by which censoring and repeated persons inflate an estimate's variance.

        `scores` (n,) count within `mask`. A person's rows are taken as perfectly correlated if all `scores` are 0, as
        for a risk of 0, or if there is only one person.
        """
        scores, weights = scores * mask, self.weights * mask
        if not (variance := (self.counts * weights) @ scores**2) or self.is_one_person(mask):
            return float(compute_sandwich(weights, self.persons) / (self.counts @ weights))
        return max(float(compute_sandwich(self.compute_influence(scores[None])[0]) / variance), 1)

    def _compute_censoring_influence(self, influence: Floats, rows: Ints) -> Floats:
        """Integrate the mean `influence` of those followed longer against each row's censoring martingale.

        `rows` are one arm's, in ascending order of time.
        """
        days, counts, is_censored = self.days[rows], self.counts[rows], self.is_censored[rows]
        values = np.vstack([counts, counts * is_censored, influence])
        tail_sums = np.cumsum(np.hstack([np.zeros((len(values), 1)), values[:, ::-1]]), axis=1)[:, ::-1]
        times = np.unique(days[is_censored])
        from_time = tail_sums[:, days.searchsorted(times, "left")]
        later = tail_sums[:, days.searchsorted(times, "right")]
        censored_count = from_time[1] - later[1]
        hazard, mean = censored_count / (censored_count + later[0]), later[2:] / np.maximum(later[0], 1e-300)
        padding, previous = np.zeros((len(influence), 1)), np.searchsorted(times, days)
        jumps, compensators = np.hstack([(1 - hazard) * mean, padding]), np.hstack([padding, hazard * mean]).cumsum(1)
        return counts * (is_censored * jumps[:, previous] - compensators[:, previous])


@dataclass(frozen=True)
class Arms:
    """Arrays over n patients, with no identifiers or labels, so that a learner may hold them."""

    treated: Bools
    trial: Ints  # numbered from 0, without gaps
    persons: Ints  # likewise
    codes: Ints  # (outcomes, n), from `encode_outcome`; the analysis's outcome is first
    level_counts: Ints  # (outcomes,)
    days: Floats  # (outcomes, n) at risk; NaN where not recorded
    is_censored: Bools  # (outcomes, n)
    has_horizon: Bools  # (outcomes,)
    matching_weights: Floats | None = None

    @classmethod
    def from_cohort(cls, cohort: Cohort, outcome_names: Collection[str]) -> Self:
        """Every patient of `cohort` must have an arm."""
        treated = (cohort.patients["arm"] == "treated").to_numpy(writable=True).astype(bool)
        outcomes = [cohort.outcomes[name] for name in outcome_names]
        encoded = [encode_outcome(outcome) for outcome in outcomes]
        codes = np.array([codes for _, codes in encoded], dtype=np.int64)
        level_counts = np.array([len(levels.labels) for levels, _ in encoded])
        days = np.array([outcome.days_at_risk for outcome in outcomes])
        is_censored = np.array([outcome.is_censored for outcome in outcomes]) & (codes != UNKNOWN)
        trial, persons = _renumber(cohort.get_labels("trial")), cohort.get_person_indices()
        has_horizon = np.array([outcome.horizon_days is not None for outcome in outcomes])
        return cls(treated, trial, persons, codes, level_counts, days, is_censored, has_horizon)

    def take(self, rows: Bools) -> Self:
        """Return the patients `rows`, without matching weights."""
        trial, persons = _renumber(self.trial[rows]), _renumber(self.persons[rows])
        codes, days, is_censored = (each.compress(rows, axis=1) for each in (self.codes, self.days, self.is_censored))
        return type(self)(
            self.treated[rows], trial, persons, codes, self.level_counts, days, is_censored, self.has_horizon
        )

    def select_sample(self, outcome: int, rows: Ints | Bools | slice = slice(None)) -> ArmSample:
        """Return the patients `rows`, none of whom is UNKNOWN for `outcome`, with weights estimated among them."""
        counts = np.ones(len(self.treated)) if self.matching_weights is None else self.matching_weights
        y, days, is_censored = (each[outcome][rows] for each in (self.codes, self.days, self.is_censored))
        has_horizon = self.has_horizon[outcome]
        return ArmSample(self.treated[rows], self.persons[rows], counts[rows], y, days, is_censored, has_horizon)

    @cached_property
    def weighted_outcomes(self) -> list[int]:
        """The outcomes whose rows do not count as independent and equal, and so need sandwich variances."""
        applies_to_all = self.matching_weights is not None or has_repeated_persons(self.persons)
        return np.flatnonzero(self.is_censored.any(axis=1) | applies_to_all).tolist()

    @cached_property
    def allocation(self) -> Floats:
        """The proportion of each patient's trial that was treated."""
        return (np.bincount(self.trial, self.treated) / np.bincount(self.trial))[self.trial]

    @property
    def strata(self) -> Ints:
        """Each patient's combination of trial and arm, within which resamples are drawn."""
        return 2 * self.trial + self.treated


def _renumber(labels: np.ndarray) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
