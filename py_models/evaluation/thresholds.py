"""Classification at cut-offs. A patient is positive when the score is at or above the cut-off.

Every comparison of a score with a cut-off goes through this module, so that all tables classify a patient alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv

from py_models.evaluation.endpoint import Sample
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.estimates import get_no_interval_reason
from py_models.stats.ranks import count_below
from py_models.stats.rounding import round_to_min_count

# Relative. It absorbs the rounding error of a sum such as 0.7 + 0.1, or of a risk recovered from its logit.
CUTOFF_TOLERANCE = 1e-12
RISK_CUTOFFS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5])
MAX_SCORE_LEVELS = 50


class Rate(NamedTuple):
    """The cells `numerator` of a `Classification`, as a proportion of those and the cells `complement`."""

    numerator: tuple[str, ...]
    complement: tuple[str, ...]
    empty_reason: str | None = None  # why it has no denominator, in a usable sample
    outcome_class: int | None = None  # the class that is its denominator, if one is


RATES = {
    "sensitivity": Rate(("true_positives",), ("false_negatives",), outcome_class=1),
    "specificity": Rate(("true_negatives",), ("false_positives",), outcome_class=0),
    "ppv": Rate(("true_positives",), ("false_positives",), "nobody is positive"),
    "npv": Rate(("true_negatives",), ("false_negatives",), "nobody is negative"),
    "tests_avoided": Rate(("true_negatives", "false_negatives"), ("true_positives", "false_positives")),
}
RATES |= {"negative_tests_avoided": RATES["specificity"], "positives_retained": RATES["sensitivity"]}
ACCURACY = ("sensitivity", "specificity", "ppv", "npv")
POLICY = ("tests_avoided", "negative_tests_avoided", "positives_retained")  # of testing only the positive patients


@dataclass(frozen=True)
class Classification:
    """Weighted counts, with an element per cut-off."""

    true_positives: Floats
    false_positives: Floats
    false_negatives: Floats
    true_negatives: Floats

    def compute_numerator(self, rate: str) -> Floats:
        return np.sum([getattr(self, cell) for cell in RATES[rate].numerator], axis=0)

    def compute_denominator(self, rate: str) -> Floats:
        return self.compute_numerator(rate) + sum(getattr(self, cell) for cell in RATES[rate].complement)

    def compute_proportion(self, rate: str) -> Floats:
        return divide_or_nan(self.compute_numerator(rate), self.compute_denominator(rate))


@dataclass(frozen=True)
class Proportions:
    """Proportions, each with its effective number of independent patients. NaN where the denominator is 0."""

    value: Floats
    size: Floats

    def to_columns(self) -> dict[str, Floats]:
        """Return the estimates with Clopper and Pearson's exact 95% interval."""
        successes, failures = self.value * self.size, (1 - self.value) * self.size
        lower = np.where(successes == 0, 0, betaincinv(successes, failures + 1, 0.025))
        upper = np.where(failures == 0, 1, betaincinv(successes + 1, failures, 0.975))
        return {"estimate": self.value, "ci_lower": lower, "ci_upper": upper}


def divide_or_nan(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def is_at_or_above(scores: Floats, cutoffs: Floats | float) -> Bools:
    """Return `scores >= cutoffs` within `CUTOFF_TOLERANCE`. False where either is NaN."""
    return scores >= _apply_tolerance(cutoffs)


def count_cutoffs_reached(scores: Floats, cutoffs: Floats) -> Ints:
    """Return, for each of `scores` (n,), the number of ascending `cutoffs` for which `is_at_or_above` holds."""
    return len(cutoffs) - count_below(-_apply_tolerance(cutoffs[::-1]), np.negative(scores, dtype=float))


def select_distinct_scores(scores: Floats) -> Floats:
    """Return the distinct `scores`, ascending. Of those within `CUTOFF_TOLERANCE`, only the highest is kept."""
    values = np.unique(scores)
    is_kept = np.ones(len(values), dtype=bool)
    is_kept[:-1] = ~is_at_or_above(values[:-1], values[1:])
    # A chain of near ties can span more than the tolerance, and every score must reach the first value.
    is_kept[:1] |= ~is_at_or_above(values[:1], values[is_kept][:1])
    return values[is_kept]


def select_score_levels(scores: Floats, *, is_points: bool, patients: Ints | None = None) -> Floats:
    """Return the distinct `scores` (sets, n), or their deciles if there are too many.

    They are rounded so as to disclose no patient's value, unless they are all the totals of a points score.
    """
    levels = select_distinct_scores(scores)
    if len(levels) > MAX_SCORE_LEVELS:
        levels = np.quantile(scores, np.arange(10) / 10, method="lower")
    elif is_points:
        return levels
    # An imputed value copies another patient's, so only values on which every set agrees count as patients.
    is_observed = (scores == scores[0]).all(axis=0)
    shares = None if patients is None else 1 / np.bincount(patients)[patients[is_observed]]
    return select_distinct_scores(round_to_min_count(levels, scores[0, is_observed], shares))


def _apply_tolerance(cutoffs: Floats | float) -> Floats:
    # A product, because a difference would turn an infinite cut-off into NaN.
    return cutoffs * (1 - CUTOFF_TOLERANCE * np.sign(cutoffs, dtype=float))


def classify_scores(scores: Floats, y: Floats, cutoffs: Floats, weights: Floats | None = None) -> Classification:
    """Return the counts of the 2 x 2 table at each of the ascending `cutoffs`."""
    reached = count_cutoffs_reached(scores, cutoffs)
    cells = np.bincount(2 * reached + (y > 0), weights, minlength=2 * len(cutoffs) + 2).reshape(-1, 2).astype(float)
    below, above = np.cumsum(cells, axis=0)[:-1], np.cumsum(cells[::-1], axis=0)[-2::-1]
    return Classification(above[:, 1], above[:, 0], below[:, 1], below[:, 0])


def compute_mean_accuracy(scores: Floats, sample: Sample, cutoffs: Floats) -> dict[str, Floats]:
    """Return the sensitivity and specificity at each of the ascending `cutoffs`, averaged over `scores` (sets, n)."""
    sets = [classify_scores(values, sample.y, cutoffs, sample.weights) for values in scores]
    return {name: np.mean([counts.compute_proportion(name) for counts in sets], axis=0) for name in ACCURACY[:2]}


def estimate_rates(
    scores: Floats, sample: Sample, cutoffs: Floats, names: Sequence[str] = ACCURACY
) -> dict[str, Proportions]:
    """Return the `RATES` `names` at the ascending `cutoffs`.

    Each size is Kish's, (sum of w)^2 / the sum of w^2, divided by the design effect of repeated persons.
    """
    counts = classify_scores(scores, sample.y, cutoffs, sample.weights)
    squares = counts if sample.weights is None else classify_scores(scores, sample.y, cutoffs, sample.weights**2)
    rates = {}
    for name in names:
        size = divide_or_nan(counts.compute_denominator(name) ** 2, squares.compute_denominator(name))
        rates[name] = Proportions(counts.compute_proportion(name), size)
    for index, cutoff in enumerate(cutoffs if sample.clusters is not None else ()):
        weights, is_positive = sample.row_weights, is_at_or_above(scores, cutoff)
        positives, negatives, y = weights * is_positive, weights * ~is_positive, sample.y
        by_row = Classification(positives * y, positives * (1 - y), negatives * y, negatives * (1 - y))
        for name, rate in rates.items():
            residuals = np.nan_to_num(by_row.compute_proportion(name) - rate.value[index])
            rate.size[index] /= sample.compute_design_effect(by_row.compute_denominator(name), residuals)
    return rates


def build_rate_columns(rates: Mapping[str, Proportions], sample: Sample) -> dict[str, Any]:
    """Return a row for each rate and cut-off. A rate within a class that has one patient has no interval."""
    names, reasons = [], []
    for name, proportions in rates.items():
        rate, has_settled_patients = RATES[name], len(sample.y) > 0 and not sample.is_censored_out
        null_reason = (rate.empty_reason if has_settled_patients else None) or sample.reason
        no_interval_reason = get_no_interval_reason(sample.independent_y[sample.independent_y == rate.outcome_class])
        names += [name] * len(proportions.value)
        reasons += [null_reason if np.isnan(value) else no_interval_reason for value in proportions.value]
    values, sizes = np.hstack([(proportions.value, proportions.size) for proportions in rates.values()])
    sizes[[reason is not None for reason in reasons]] = np.nan
    return {"metric": names, **Proportions(values, sizes).to_columns(), "reason": reasons}
