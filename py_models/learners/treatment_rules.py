"""Learners of whom to treat: the best of several benefit indices, a fixed rule, Q-learning and weighted learning."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from py_models.evaluation.arms import UNKNOWN, Arms, ArmSample
from py_models.evaluation.treatment_effects import compute_effects, compute_log_ratios
from py_models.learners.benefit_index import BenefitIndexLearner
from py_models.model.benefit import NB, NO_GROUP, B
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.resampling import Resampler, create_rng

TRAINING_FRACTION = 2 / 3
TREE_COUNT = 100
KERNEL_LANDMARK_COUNT = 100


class TreatmentRules(NamedTuple):
    groups: Mapping[str, Ints]  # each rule's benefit groups (2, n); NO_GROUP throughout if it could not be learned
    selected: str | None = None  # the candidate that nested validation chose


@dataclass(frozen=True)
class IndexSelectionLearner:
    """Gives the rule of each candidate index, and as the rule `name` the one that nested validation selects."""

    name: str
    learner: BenefitIndexLearner
    seed: int
    folds: Ints | None = None  # (n,): the outer folds, which then also serve as the inner ones

    def fit(self, weights: Floats, rng: np.random.Generator) -> TreatmentRules:
        groups = _fit_candidate_groups(self.learner, weights)
        selected = self._select_candidate(weights > 0, rng) if len(groups) > 1 else next(iter(groups))
        return TreatmentRules(groups | {self.name: groups[selected]}, selected)

    def _select_candidate(self, is_training: Bools, rng: np.random.Generator) -> str:
        """Return the candidate with the lowest OR(B) / OR(NB) in the pooled inner test sets."""
        tests, ratios = self._draw_inner_tests(is_training, rng), {}
        fits = [_fit_candidate_groups(self._inner_learner, (is_training & ~test).astype(float)) for test in tests]
        rows = np.flatnonzero(np.any(tests, axis=0))
        for name in self.learner.candidates:
            groups = np.select(tests, [fit[name] for fit in fits], NO_GROUP) if tests[1:] else fits[0][name]
            ratios[name] = float(compute_log_ratios(compute_effects(self._inner_learner.arms, groups[:1], rows))[0])
        return find_lowest_ratio(ratios)

    def _draw_inner_tests(self, is_training: Bools, rng: np.random.Generator) -> list[Bools]:
        """Return the outer folds in the training set if there are several, and otherwise one random test set."""
        arms, is_test = self.learner.arms, is_training.copy()
        if self.folds is None:
            resampler = Resampler(arms.persons[is_training], arms.strata[is_training])
            is_test[is_training] = ~resampler.draw_split(rng, TRAINING_FRACTION)
        elif len(folds := np.unique(self.folds[is_training])) > 1:
            return [self.folds == fold for fold in folds]
        else:
            resampler = Resampler(arms.persons, is_training)
            is_test &= ~resampler.draw_split(create_rng(self.seed, "inner"), TRAINING_FRACTION)
        return [is_test]

    @cached_property
    def _inner_learner(self) -> BenefitIndexLearner:
        """Selection needs no cut-points, and only the first outcome."""
        arms = self.learner.arms
        return replace(
            self.learner, arms=replace(arms, codes=arms.codes[:1], is_censored=arms.is_censored[:1]), cut_grid=None
        )


@dataclass(frozen=True)
class FixedRuleLearner:
    """Learns nothing: `treats` (n,) is 1 to treat, 0 not to, and NaN where the rule cannot be applied."""

    name: str
    treats: Floats

    def fit(self, weights: Floats, rng: np.random.Generator) -> TreatmentRules:
        return TreatmentRules({self.name: _to_benefit_groups(self.treats)})


@dataclass(frozen=True)
class ComparatorLearner:
    """Learns the rule `name`, such as `q_forest` or `owl_linear`, from `x` (n, p) and one `outcome` of `arms`.

    Q-learning predicts the outcome in each arm. Weighted learning classifies the arm, weighting each patient by their
    reward over their probability of that arm. The reward is the distance from the worst outcome (owl) or from the
    prediction of a linear regression (rwl); a negative reward counts for the other arm. Both weight for censoring.
    """

    name: str
    x: Floats
    arms: Arms
    outcome: int
    seed: int

    def fit(self, weights: Floats, rng: np.random.Generator) -> TreatmentRules:
        rows = np.flatnonzero((weights > 0) & (self.arms.codes[self.outcome] != UNKNOWN))
        sample, treats = self.arms.select_sample(self.outcome, rows), np.full(len(weights), np.nan)
        if len(np.unique(sample.treated)) == 2 and sample.is_usable:
            scales = self.x[rows].std(axis=0)
            x = (self.x - self.x[rows].mean(axis=0)) / np.where(scales > 1e-12, scales, 1)
            treats = (self._learn_outcomes if self.name.startswith("q_") else self._learn_better_arm)(x, rows, sample)
        return TreatmentRules({self.name: _to_benefit_groups(treats)})

    def _learn_outcomes(self, x: Floats, rows: Ints, sample: ArmSample) -> Bools:
        def predict_outcomes(arm: Bools) -> Floats:
            used = arm & ~sample.is_censored
            weights = sample.weights[used] if sample.is_censored.any() else None
            return self._create_estimator().fit(x[rows[used]], sample.y[used], sample_weight=weights).predict(x)

        return predict_outcomes(sample.treated) < predict_outcomes(~sample.treated)

    def _learn_better_arm(self, x: Floats, rows: Ints, sample: ArmSample) -> Bools:
        from sklearn.kernel_approximation import Nystroem
        from sklearn.linear_model import LinearRegression

        y, weights = sample.y, sample.weights / np.abs(~sample.treated - self.arms.allocation[rows])
        is_residual = self.name.startswith("rwl_")
        rewards = (LinearRegression().fit(x[rows], y, weights).predict(x[rows]) if is_residual else y.max()) - y
        weights, better_arm = weights * np.abs(rewards), sample.treated == (rewards > 0)
        used = weights > 1e-9
        if len(np.unique(better_arm[used])) < 2:
            return np.full(len(x), better_arm[used].any())
        if self.name.endswith("_kernel"):
            kernel = Nystroem(n_components=min(KERNEL_LANDMARK_COUNT, len(y)), random_state=self.seed)
            x = kernel.fit(x[rows]).transform(x)
        weights = weights[used] / weights[used].mean()
        return self._create_estimator().fit(x[rows[used]], better_arm[used], sample_weight=weights).predict(x)

    def _create_estimator(self) -> Any:
        from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
        from sklearn.linear_model import LinearRegression
        from sklearn.svm import LinearSVC

        trees = {"n_estimators": TREE_COUNT, "random_state": self.seed}
        estimators = {
            "regression": LinearRegression(),
            "forest": RandomForestRegressor(**trees, min_samples_leaf=10, max_features=max(self.x.shape[1] // 3, 1)),
            "boosted": GradientBoostingClassifier(**trees, max_depth=2, learning_rate=0.05),
        }
        # The primal solver draws no random numbers; the dual one shares a generator between threads.
        return estimators.get(self.name.split("_")[1], LinearSVC(dual=False))


def find_lowest_ratio(ratios: Mapping[str, float]) -> str:
    """Return the key of the lowest value. NaN ranks last, and a tie goes to the earlier key."""
    return min(ratios, key=lambda name: np.inf if np.isnan(ratios[name]) else round(ratios[name], 9))


def _fit_candidate_groups(learner: BenefitIndexLearner, weights: Floats) -> dict[str, Ints]:
    groups = {name: index.scale.assign_groups(index.values) for name, index in learner.fit(weights).items()}
    return dict.fromkeys(learner.candidates, np.full((2, len(weights)), NO_GROUP)) | groups


def _to_benefit_groups(treats: Floats | Bools) -> Ints:
    return np.array([np.select([treats == 1, treats == 0], [B, NB], NO_GROUP), np.full(len(treats), NO_GROUP)])
