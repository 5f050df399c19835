"""A diagnostic test's binormal ROC curve, its likelihood ratios, and its predictive values at any prevalence."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, build_wald_estimate, compute_kish_size, resolve_weights

SPECIFICITIES = np.arange(101) / 100


@dataclass(frozen=True)
class Binormal:
    """A score that is normal in each class. Arrays are [non-events, events]; `sizes` are effective sample sizes."""

    means: Floats
    variances: Floats
    sizes: Floats

    @classmethod
    def fit(cls, scores: Floats, y: Floats, weights: Floats | None = None) -> Self:
        weights = resolve_weights(weights, len(y))
        groups = [(scores[y == group], weights[y == group]) for group in (0, 1)]
        if any(len(np.unique(values)) < 3 for values, _ in groups):
            raise NotComputable("a binormal curve needs three distinct values among events and among non-events")
        return cls(
            np.array([np.average(values, weights=w) for values, w in groups]),
            np.array([np.cov(values, aweights=w) for values, w in groups]),
            np.array([compute_kish_size(w) for _, w in groups]),
        )

    def estimate_auc(self) -> Estimate:
        """Return Phi(d), where d = (mean1 - mean0) / sqrt(var0 + var1), with a delta-method interval on d."""
        total = self.variances.sum()
        d = (self.means[1] - self.means[0]) / math.sqrt(total)
        from_means = np.sum(self.variances / self.sizes) / total
        from_variances = d**2 * np.sum(self.variances**2 / (self.sizes - 1)) / (2 * total**2)
        probit = build_wald_estimate(d, math.sqrt(from_means + from_variances))
        return Estimate(ndtr(d), math.nan, ndtr(probit.lower), ndtr(probit.upper))

    def compute_sensitivity(self, specificity: Floats = SPECIFICITIES) -> Floats:
        cutoffs = self.means[0] + math.sqrt(self.variances[0]) * ndtri(specificity)
        return ndtr((self.means[1] - cutoffs) / math.sqrt(self.variances[1]))


def estimate_proportion_ratio(proportion: float, size: float, other_proportion: float, other_size: float) -> Estimate:
    """Return `proportion` / `other_proportion` with Simel's interval, which is normal on the log scale.

    If a proportion is 0, or both are 1, 0.5 is added to each cell for the interval only. A ratio of 0 or infinity is
    also the interval's limit on that side; 0 / 0 is NaN.
    """
    from statsmodels.stats.proportion import confint_proportions_2indep

    if proportion == other_proportion == 0:
        return Estimate(math.nan)
    proportions, sizes = np.array([proportion, other_proportion]), np.array([size, other_size])
    counts = proportions * sizes
    if proportions.min() in (0, 1):
        counts, sizes = counts + 0.5, sizes + 1
    lower, upper = confint_proportions_2indep(counts[0], sizes[0], counts[1], sizes[1], method="log", compare="ratio")
    value = proportion / other_proportion if other_proportion else math.inf
    return Estimate(value, math.nan, min(lower, value), max(upper, value))


def estimate_post_test_risk(likelihood_ratio: Estimate, prevalence: float) -> Estimate:
    """Apply Bayes's theorem to `likelihood_ratio` and its limits, which gives Mercaldo's logit interval."""
    ratios = np.array([likelihood_ratio.value, likelihood_ratio.lower, likelihood_ratio.upper])
    value, lower, upper = 1 - 1 / (1 + ratios * prevalence / (1 - prevalence))
    return Estimate(value, math.nan, lower, upper)
