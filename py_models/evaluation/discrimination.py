"""The area under the ROC curve, with DeLong's variance. A higher score always means a higher risk.

`scores` have no NaN, and `y` is 0 or 1. A point estimate takes any `weights`; a variance takes positive ones.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from py_models.evaluation.thresholds import select_distinct_scores
from py_models.stats.arrays import Floats, Ints
from py_models.stats.clustering import compute_small_sample_factor, sum_by_person
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, build_wald_estimate, compute_event_rate, resolve_weights
from py_models.stats.ranks import select_at_even_ranks

MAX_ROC_POINTS = 200


@njit(nogil=True, cache=True)
def compute_ordered_auc(scores: Floats, y: Floats, weights: Floats, order: Ints) -> float:
    """Return P(an event outscores a non-event) + P(tie) / 2, or NaN for one class. `order` sorts `scores`."""
    pairs = events = non_events = tied_events = tied_non_events = 0.0
    for position in range(len(order)):
        row = order[position]
        tied_events += weights[row] * y[row]
        tied_non_events += weights[row] * (1 - y[row])
        if position + 1 == len(order) or scores[order[position + 1]] != scores[row]:
            pairs += tied_events * (non_events + tied_non_events / 2)
            events += tied_events
            non_events += tied_non_events
            tied_events = tied_non_events = 0.0
    return pairs / (events * non_events) if events > 0 and non_events > 0 else np.nan


def compute_auc(scores: Floats, y: Floats, weights: Floats | None = None) -> float:
    scores, y, weights = _as_contiguous(scores), _as_contiguous(y), resolve_weights(weights, len(y))
    compute_event_rate(y, weights)
    return compute_ordered_auc(scores, y, weights, np.argsort(scores))


@dataclass(frozen=True)
class DeLong:
    """An AUC and each person's influence on it, whose sum of squares is its variance."""

    auc: float
    influence: Floats

    @cached_property
    def estimate(self) -> Estimate:
        """With the Wald interval, clipped to [0, 1]. An AUC of 0 or 1 has zero variance, and no interval."""
        if self.auc in (0, 1):
            return Estimate(self.auc, 0.0)
        return build_wald_estimate(self.auc, math.sqrt(self.influence @ self.influence)).clip_interval((0, 1))

    def estimate_difference(self, other: "DeLong") -> Estimate:
        """Return the paired difference from `other`, on the same patients. Its `p_value` is DeLong's test."""
        influence = self.influence - other.influence
        return build_wald_estimate(self.auc - other.auc, math.sqrt(influence @ influence))


def compute_delong(
    scores: Floats, y: Floats, weights: Floats | None = None, clusters: Ints | None = None, folds: Ints | None = None
) -> DeLong:
    """Return the AUC, with the influence of each patient or, given `clusters`, of each person.

    Given `folds`, it is the mean of their AUCs, weighted by size. Ranking across folds would also rank their
    models' intercepts, which takes the AUC of noise below 0.5. With one event or non-event the variance is NaN.
    """
    scores, y, weights = _as_contiguous(scores), _as_contiguous(y), resolve_weights(weights, len(y))
    compute_event_rate(y, weights)

    def count_persons(rows: Ints) -> Ints:
        """Return the number of persons with a non-event, and with an event, among `rows`."""
        classes = y[rows] if clusters is None else np.unique(2 * clusters[rows] + y[rows]) % 2
        return np.bincount(classes.astype(np.int64), minlength=2)

    orders = [np.argsort(scores)]
    if folds is not None and np.ptp(folds):
        orders = [orders[0][folds[orders[0]] == fold] for fold in np.unique(folds)]
        if not (orders := [order for order in orders if count_persons(order).min() >= 2]):
            raise NotComputable("no fold or site has two events and two non-events")
    sizes = np.array([weights[order].sum() for order in orders] if len(orders) > 1 else [1.0])
    areas, influence = [], np.zeros(len(y))
    for order, share in zip(orders, sizes / sizes.sum(), strict=True):
        area, ranked_influence = _compute_influence(scores[order], y[order], weights[order], count_persons(order))
        areas.append(area)
        influence[order] = share * ranked_influence
    influence *= compute_small_sample_factor(clusters)
    return DeLong(float(np.average(areas, weights=sizes)), sum_by_person(influence, clusters))


@njit(nogil=True, cache=True)
def _compute_influence(scores: Floats, y: Floats, weights: Floats, counts: Ints) -> tuple[float, Floats]:
    """Return the AUC and the influences, for patients sorted by score.

    An influence is w (placement - AUC) / the weight of the patient's class, times sqrt(m / (m - 1)). The placement is
    the proportion of the other class that the patient is ranked correctly against, and m, from `counts`, is the number
    of persons in their own (Obuchowski, Biometrics 1997;53:567).
    """
    n = len(y)
    placements = np.empty(n)  # the weight of the other class that scores lower, ties counting half
    totals, tied = np.zeros(2), np.zeros(2)
    pairs, first = 0.0, 0
    for i in range(n):
        tied[int(y[i])] += weights[i]
        if i + 1 == n or scores[i + 1] != scores[i]:
            for j in range(first, i + 1):
                placements[j] = totals[1 - int(y[j])] + tied[1 - int(y[j])] / 2
            pairs += tied[1] * (totals[0] + tied[0] / 2)
            for group in range(2):
                totals[group] += tied[group]
                tied[group] = 0
            first = i + 1
    area = min(pairs / (totals[0] * totals[1]), 1.0)
    factors = np.empty(2)
    for group in range(2):
        factors[group] = np.sqrt(counts[group] / (counts[group] - 1)) / totals[group] if counts[group] > 1 else np.nan
    for i in range(n):
        placement = placements[i] / totals[0] if y[i] else 1 - placements[i] / totals[1]
        placements[i] = weights[i] * (placement - area) * factors[int(y[i])]
    return area, placements


def select_roc_cutoffs(scores: Floats) -> Floats:
    """Return the distinct `scores`, or `MAX_ROC_POINTS` of them at evenly spaced ranks, and then infinity."""
    cutoffs = select_distinct_scores(scores)
    if len(cutoffs) > MAX_ROC_POINTS:
        cutoffs = select_distinct_scores(select_at_even_ranks(scores, MAX_ROC_POINTS))
    return np.append(cutoffs, np.inf)


def _as_contiguous(values: Floats) -> Floats:
    # A read-only array, as polars gives, would make numba compile the kernel a second time.
    return np.require(values, np.float64, ["C", "W"])
