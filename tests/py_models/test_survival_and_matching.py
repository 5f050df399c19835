import numpy as np
import pytest
from numpy.testing import assert_allclose

from py_models.stats.errors import NotComputable
from py_models.stats.estimates import compute_kish_size
from py_models.stats.matching import (
    coarsen_values,
    compute_balance,
    match_exactly,
    match_nearest,
)
from py_models.stats.survival import LifeTable, run_gray_test, run_log_rank_test
from tests.py_models.benefit_reference import DATA, R

DAYS, CAUSE, TREATED, CHOSEN = DATA["days"], DATA["cause"], DATA["treated"] == 1, DATA["chosen"] == 1
X = np.column_stack([DATA["age"], DATA["ill"]])


@pytest.mark.parametrize(("test", "name"), [(run_log_rank_test, "log_rank"), (run_gray_test, "gray")])
def test_stratified_tests_match_survival_and_cmprsk(test, name):
    for treated in (TREATED, ~TREATED):
        assert test(DAYS, CAUSE, treated, DATA["trial"]) == pytest.approx(R[name], abs=1e-9)
    for statuses, treated in ((0 * CAUSE, TREATED), (CAUSE, TREATED | True)):
        with pytest.raises(NotComputable, match="no event"):
            test(DAYS, statuses, treated, DATA["trial"])


def test_curves_match_survival_and_cmprsk():
    times = np.unique(DAYS)
    at = np.searchsorted(times, [3, 7, 14])
    assert_allclose(LifeTable.from_follow_up(DAYS, CAUSE, times).incidence[at], R["incidence"], atol=1e-10)
    assert_allclose(1 - LifeTable.from_follow_up(DAYS, CAUSE % 2, times).incidence[at], R["kaplan_meier"], atol=1e-10)


@pytest.mark.parametrize("method", ["exact", "nearest"])
def test_matching_matches_matchit(method):
    coarse = np.column_stack([coarsen_values(X[:, 0], 5), coarsen_values(X[:, 1], None)])
    weights = (match_exactly(coarse, CHOSEN) if method == "exact" else match_nearest(X, CHOSEN)).weights
    # Patients with the same covariates can stand in for one another.
    cell = np.unique(np.column_stack([X, CHOSEN]), axis=0, return_inverse=True)[1]
    assert_allclose(np.bincount(cell, weights), np.bincount(cell, R[method]["weights"]), atol=1e-9)
    assert_allclose(
        [compute_balance(column, CHOSEN, weights)[2] for column in X.T], R[method]["differences"], atol=1e-9
    )
    if method == "exact":
        assert compute_kish_size(weights[~CHOSEN]) == pytest.approx(R["exact"]["effective_controls"])


def test_with_too_few_controls_each_is_used_once():
    matches = match_nearest(X, ~CHOSEN)
    assert matches.weights[CHOSEN].all()
    assert sorted(matches.subclass[CHOSEN]) == sorted(matches.subclass[~CHOSEN & (matches.weights > 0)])


def test_no_shared_cell_has_a_reason():
    with pytest.raises(NotComputable, match="no treated patient"):
        match_exactly(CHOSEN[:, None].astype(float), CHOSEN)
