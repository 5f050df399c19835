import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from py_models.learners.resampling import Bootstrap, Folds, RandomSplits, refit_learner, stack_summaries
from py_models.stats.errors import NotComputable
from py_models.stats.resampling import Resampler, use_executor

PERSONS = np.repeat(np.arange(20), 2)
VALUES = np.arange(40.0)


@dataclass(frozen=True)
class MeanLearner:
    values: np.ndarray
    required_row: int | None = None

    def fit(self, weights, rng):
        if self.required_row is not None and not weights[self.required_row]:
            raise NotComputable("the required row is not in the training set")
        return np.full(len(weights), np.average(self.values, weights=weights))


class PicklingExecutor:
    def map(self, function, data, count):
        function, data = pickle.loads(pickle.dumps((function, data)))
        return pickle.loads(pickle.dumps([function(data, index) for index in range(count)]))


def get_test_predictions(fit, resample):
    return fit[resample.is_test]


def get_first_prediction(fit, resample):
    return fit[:1]


PLANS = [
    Bootstrap(Resampler(PERSONS), 6, seed=1),
    RandomSplits(Resampler(PERSONS), 6, seed=1, training_fraction=0.75),
    Folds.draw_repeats(PERSONS, VALUES > 10, fold_count=3, repeats=2, seed=1),
]


@pytest.mark.parametrize("plan", PLANS)
def test_no_person_is_in_both_training_and_test_rows(plan):
    resamples = [plan.draw_resample(index) for index in range(plan.count)]
    assert len({resample.weights.tobytes() for resample in resamples}) == 6
    for resample in resamples:
        assert set(PERSONS[resample.weights > 0]) == set(PERSONS) - set(PERSONS[resample.is_test])


@pytest.mark.parametrize("plan", PLANS)
def test_results_do_not_depend_on_the_executor(plan):
    def compute_means(workers):
        return stack_summaries(refit_learner(MeanLearner(VALUES, 0), plan, get_first_prediction, workers=workers), (1,))

    expected = compute_means(1)
    assert 0 < np.isnan(expected).sum() < plan.count
    np.testing.assert_array_equal(compute_means(2), expected)
    with use_executor(PicklingExecutor()):
        np.testing.assert_array_equal(compute_means(1), expected)


def test_resamples_take_the_imputed_sets_in_turn():
    learners = [MeanLearner(np.full(40, value)) for value in (1.0, 2.0, 4.0, 8.0)]
    means = stack_summaries(refit_learner(learners, PLANS[0], get_first_prediction, workers=1), (1,))
    assert means.ravel().tolist() == [1, 2, 4, 8, 1, 2]


def test_leaving_a_group_out_removes_its_persons_from_the_other_groups():
    folds = Folds.from_groups(np.array([0, 1, 1, 2, 2]), np.array([0, 0, 1, 2, 3]), seed=1, label="sites")
    learner = MeanLearner(np.array([1.0, 100, 2, 4, 6]), required_row=4)
    predictions = folds.concatenate(refit_learner(learner, folds, get_test_predictions, workers=1))
    np.testing.assert_array_equal(predictions, [[4, 5, 5, np.nan, np.nan]])
