import numpy as np
import pytest

from py_models.stats.resampling import Resampler, create_rng, map_threads

PERSONS = np.repeat(np.arange(120), np.arange(120) % 3 + 1)
STRATA = PERSONS < 30
FIRST_ROWS = np.unique(PERSONS, return_index=True)[1]


@pytest.mark.parametrize("seed", range(5))
def test_draws_keep_persons_together_and_strata_in_proportion(seed):
    resampler, rng = Resampler(PERSONS.astype(str), STRATA), create_rng(seed)
    weights, folds, training = (
        resampler.draw_bootstrap(rng),
        resampler.assign_folds(rng, 10),
        resampler.draw_split(rng, 2 / 3),
    )
    for drawn in (weights, folds, training):
        assert (drawn == drawn[FIRST_ROWS][PERSONS]).all()
    assert (weights[FIRST_ROWS][:30].sum(), weights[FIRST_ROWS].sum()) == (30, 120)
    assert np.bincount(folds[FIRST_ROWS][:30]).tolist() == [3] * 10
    assert (training[FIRST_ROWS][:30].sum(), training[FIRST_ROWS].sum()) == (20, 80)


def test_folds_balance_the_persons_in_a_resample():
    resampler, rng = Resampler(PERSONS, STRATA), create_rng(1)
    weights = resampler.draw_bootstrap(rng)
    assert np.ptp(np.bincount(resampler.assign_folds(rng, 7, weights)[FIRST_ROWS][weights[FIRST_ROWS] > 0])) <= 1


def test_resamples_depend_on_the_seed_and_label_but_not_the_workers():
    def draw_values(seed=1, label="a", workers=1):
        return map_threads(lambda index: create_rng(seed, label, index).random(), range(20), workers=workers)

    assert draw_values() == draw_values(workers=3)
    assert len({*draw_values(), *draw_values(seed=2), *draw_values(label="b")}) == 60
