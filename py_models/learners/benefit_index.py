"""The single-index model: logit P(Y >= y) = threshold_y + m'z + r_trial + (arm - allocation) * g(w'x).

g is the log odds ratio of treatment. With a linear g the model is one proportional-odds regression, and w is the
direction of its arm-by-modifier coefficients. Centring the arm on its trial's allocation makes those interactions
orthogonal to the main effects z, even if these are misspecified.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from py_models.cohort import Cohort
from py_models.evaluation.arms import UNKNOWN, Arms
from py_models.learners.benefit_index_spline import LIMIT_STEP_COUNT, fit_smooth_link
from py_models.model.benefit import BenefitScale
from py_models.model.design import Design, standardise_columns
from py_models.model.term_syntax import list_variables
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.cut_points import TIE_TOLERANCE, find_cut_points
from py_models.stats.errors import NotComputable
from py_models.stats.ordinal import EXACT_TOLERANCE, RESAMPLE_TOLERANCE, OrdinalFit, OrdinalSample
from py_models.stats.ordinal_laplace import fit_random_intercepts
from py_models.stats.rounding import round_limits

# Changes a main effect by about a millionth, and keeps it finite when a rare covariate has no events.
MAIN_EFFECT_RIDGE = 1e-4


@dataclass(frozen=True)
class BenefitIndexFit:
    """The index is `intercept` + `coefficients`'x in the modifiers' own units, and within 0-1 in the training set."""

    coefficients: Floats
    intercept: float
    is_aliased: Bools  # for each coefficient
    values: Floats  # (n,): the index of every bound row
    scale: BenefitScale
    trend: float  # the decrease in the log odds ratio per unit of index, by least squares
    trial_variance: float


@dataclass(frozen=True)
class BenefitIndexLearner:
    """Fits each of `candidates` to the first outcome of `arms`."""

    arms: Arms
    # (n, 1 + q + m): the centred arm, q main effects, and the centred arm times each of m modifiers
    design: Floats
    main_effects: Sequence[Ints]  # each term's columns of `design`
    modifiers: Floats  # (n, m), standardised
    centers: Floats  # (m,)
    scales: Floats  # (m,)
    candidates: Mapping[str, Ints]  # each candidate's columns of `modifiers`
    trial_variance: float = np.inf  # of the trials' intercepts; resampling holds it fixed
    selects_main_effects: bool = True
    has_spline_link: bool = False
    cut_grid: int | None = None  # the number of quantiles tried as cut-points; None fits no cut-points
    min_group_share: float = 0

    @classmethod
    def from_cohort(
        cls, cohort: Cohort, arms: Arms, adjust: Sequence[str], candidates: Mapping[str, Sequence[str]], **options: Any
    ) -> Self:
        """`cohort` and `arms` hold the patients of `select_complete_cases`. `candidates` maps names to terms."""
        if not len(cohort):
            raise NotComputable("no trial has treated and control patients with the outcome and every term")
        terms = [term for candidate in candidates.values() for term in candidate]
        blocks = [
            standardise_columns(Design.from_terms([term], cohort).build_matrix(cohort))[0]
            for term in list_main_effect_terms(adjust, terms)
        ]
        ends = 1 + np.cumsum([block.shape[1] for block in blocks])
        main_effects = [np.arange(end - block.shape[1], end) for block, end in zip(blocks, ends, strict=True)]
        modifiers = Design.from_terms(terms, cohort)
        columns = {
            name: np.array([modifiers.names.index(column) for column in Design.from_terms(candidate, cohort).names])
            for name, candidate in candidates.items()
        }
        x, centers, scales = standardise_columns(modifiers.build_matrix(cohort))
        arm = (arms.treated - arms.allocation)[:, None]
        design = np.ascontiguousarray(np.hstack([arm, *blocks, arm * x]))
        learner = cls(arms, design, main_effects, np.asfortranarray(x), centers, scales, columns, **options)
        sample, end = learner.build_sample(), learner.first_interaction
        _, variance = fit_random_intercepts(sample, sample.gather_columns(design[:, :end]), learner.penalty[:end])
        return replace(learner, trial_variance=variance)

    @property
    def first_interaction(self) -> int:
        return self.design.shape[1] - self.modifiers.shape[1]

    @cached_property
    def penalty(self) -> Floats:
        """The ridge penalty on each column of `design`."""
        columns = np.arange(self.design.shape[1])
        return np.where((columns > 0) & (columns < self.first_interaction), MAIN_EFFECT_RIDGE, 0)

    def build_sample(self, weights: Floats | None = None) -> OrdinalSample:
        """Return the training set of the resample `weights`, with censoring weights that are estimated within it."""
        sample = self.arms.select_sample(0)
        return (sample if weights is None else replace(sample, counts=weights)).to_ordinal(self.arms.trial)

    def fit(self, weights: Floats, rng: np.random.Generator | None = None) -> dict[str, BenefitIndexFit]:
        """Return the index of each candidate that can be fitted under the resample `weights`."""
        indices = {}
        with suppress(NotComputable):
            main_effects = MainEffectsFit(self, weights)
            for name in self.candidates:
                with suppress(NotComputable):
                    indices[name] = main_effects.fit_index(name)
        return indices


class MainEffectsFit:
    """The model of the arm and the selected main effects in one training set, which every candidate's index extends.

    Without `weights` the training set is everyone: fits are exact, and each index re-estimates the trials' variance.
    """

    def __init__(self, learner: BenefitIndexLearner, weights: Floats | None = None) -> None:
        self._learner, self._is_final = learner, weights is None
        self._tolerance = EXACT_TOLERANCE if self._is_final else RESAMPLE_TOLERANCE
        self._sample = learner.build_sample(weights)
        self._columns = self._sample.gather_columns(learner.design)
        self.terms = dict(enumerate(learner.main_effects))
        self._used = np.arange(learner.first_interaction)
        self._base = self._fit_columns(self._used, None)
        while learner.selects_main_effects and self.terms and self._drop_weakest_term():
            pass

    def compute_prognostic_score(self) -> Floats:
        """Return m'z + r_trial for every bound row."""
        learner, base = self._learner, self._base
        return learner.design[:, self._used[1:]] @ base.coefficients[1:] + base.intercepts[learner.arms.trial]

    def fit_index(self, candidate: str) -> BenefitIndexFit:
        learner, base, rows = self._learner, self._base, self._sample.rows
        columns, variance = learner.candidates[candidate], learner.trial_variance
        used = np.concatenate([self._used, learner.first_interaction + columns])
        if self._is_final:
            fit, variance = fit_random_intercepts(self._sample, self._columns[used], learner.penalty[used])
        else:
            start = np.concatenate([base.thresholds, base.coefficients, np.zeros(len(columns)), base.intercepts])
            fit = self._fit_columns(used, start)
        direction, x = -fit.coefficients[len(self._used) :], learner.modifiers[:, columns]
        values, low, span = self._scale_to_unit_range(x @ direction)
        scale, trend = BenefitScale(intercept=fit.coefficients[0] - low, slope=-span), span
        if learner.has_spline_link:
            main = self._used[1:]
            direction, scale, trend = fit_smooth_link(
                self._sample, self._columns[0], self._columns[main], learner.penalty[main], variance, x[rows], direction
            )
            values, low, span = self._scale_to_unit_range(x @ direction)
        if learner.cut_grid and (cuts := self._find_cut_points(values[rows], learner.cut_grid)):
            scale = scale.model_copy(update={"b2_from": cuts[0], "b1_from": cuts[1]})
        coefficients = direction / span / learner.scales[columns]
        intercept = float(-low / span - coefficients @ learner.centers[columns])
        is_aliased = fit.aliased[fit.slopes][len(self._used) :]
        return BenefitIndexFit(coefficients, intercept, is_aliased, values, scale, trend, variance)

    def _scale_to_unit_range(self, score: Floats) -> tuple[Floats, float, float]:
        """Map `score` so that the training set's limits are 0 and 1. Return it with the lower limit and the range."""
        training_scores = score[self._sample.rows]
        low, high = training_scores.min(), training_scores.max()
        if high - low < TIE_TOLERANCE:
            raise NotComputable("the modifiers give every patient the same odds ratio")
        if self._is_final or self._learner.cut_grid or self._learner.has_spline_link:  # else no result depends on them
            low, high = round_limits(low, high, LIMIT_STEP_COUNT)
        return (score - low) / (high - low), low, high - low

    def _find_cut_points(self, values: Floats, grid: int) -> tuple[float, float] | None:
        treated, share = self._learner.arms.treated[self._sample.rows], self._learner.min_group_share
        return find_cut_points(values, treated, self._levels, self._sample.weights, grid, share, self._tolerance)

    @cached_property
    def _levels(self) -> Ints:
        return np.searchsorted(self._sample.levels, self._learner.arms.codes[0, self._sample.rows])

    def _fit_columns(self, used: Ints, start: Floats | None) -> OrdinalFit:
        penalty, variance = self._learner.penalty[used], self._learner.trial_variance
        return self._sample.fit(
            self._columns[used], penalty=penalty, stratum_variance=variance, start=start, tolerance=self._tolerance
        )

    def _drop_weakest_term(self) -> bool:
        """Drop the term with the lowest Wald AIC if the refitted model's AIC is lower. Return whether it was."""
        base, first = self._base, self._base.slopes.start
        positions = {term: first + self._used.searchsorted(columns) for term, columns in self.terms.items()}

        def compute_wald_aic(term: int) -> float:
            at = positions[term]
            if len(at) == 1:
                return base.parameters[at[0]] ** 2 / base.covariance[at[0], at[0]] - 2
            covariance, effects = base.covariance[at[:, None], at], base.parameters[at]
            return effects @ np.linalg.solve(covariance, effects) - 2 * len(at)

        term = min(positions, key=compute_wald_aic)
        used = np.delete(self._used, positions[term] - first)
        reduced = self._fit_columns(used, np.delete(base.parameters, positions[term]))
        if base.objective - reduced.objective >= len(positions[term]):
            return False
        del self.terms[term]
        self._used, self._base = used, reduced
        return True


def list_main_effect_terms(adjust: Sequence[str], modifiers: Collection[str]) -> list[str]:
    """Return the terms of `adjust`, then the variables of `modifiers`, which may be prognostic too."""
    return list(dict.fromkeys([*adjust, *list_variables(modifiers)]))


def select_complete_cases(cohort: Cohort, arms: Arms, terms: Sequence[str]) -> tuple[Bools, dict[str, int]]:
    """Return the patients who can be fitted, and the number excluded for each cause: the first that applies."""
    is_retained, exclusion_counts = arms.codes[0] != UNKNOWN, {}
    for term in dict.fromkeys(terms):
        is_missing = np.isnan(Design.from_terms([term], cohort).build_matrix(cohort)).any(axis=1)
        exclusion_counts[f"{term} is missing"] = int((is_retained & is_missing).sum())
        is_retained &= ~is_missing
    has_both_arms = np.all(
        [np.bincount(arms.trial, is_retained & arm) for arm in (arms.treated, ~arms.treated)], axis=0
    )
    exclusion_counts["the trial has only one arm"] = int((is_retained & ~has_both_arms[arms.trial]).sum())
    return is_retained & has_both_arms[arms.trial], exclusion_counts
