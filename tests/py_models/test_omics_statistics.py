"""The wide lasso, forest imputation and two-group tests, against R, SciPy and their own definitions."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from py_models.stats.errors import NotComputable
from py_models.stats.forest_imputation import impute_by_forest
from py_models.stats.lasso_wide import WideFeatures, select_features
from py_models.stats.logistic import fit_logistic
from py_models.stats.resampling import create_rng
from py_models.stats.two_sample_tests import Moments, compute_q_values, run_contingency_test, run_welch_test

R = json.loads((Path(__file__).parents[1] / "reference" / "omics.json").read_text())


def to_feature_block(x):
    return np.ascontiguousarray(np.transpose(x), dtype=np.float32)


def test_offset_lasso_agrees_with_glmnet():
    y = np.array(R["y"], dtype=float)
    weights, offset = np.where(y, 3.0, 1.0), np.array(R["offset"])
    features = WideFeatures([to_feature_block(R["x"])[:50], to_feature_block(R["x"])[50:]])
    [selection] = select_features(features, y, weights, [offset], 4, penalties=np.array(R["penalties"]))
    assert selection.penalty == R["penalty"]
    assert dict(zip(selection.features, selection.slopes, strict=True)) == pytest.approx(
        dict(zip(R["picked"], R["slopes"], strict=True)), abs=1e-6
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_solution_is_optimal_among_all_features(seed):
    """Strong correlation hides features from the first shortlist; outliers and a large mean strain the arithmetic."""
    rng = np.random.default_rng(seed)
    n, p, max_features = rng.integers(30, 150), 600, rng.integers(1, 9)
    x = rng.standard_t(2 + seed, (n, p)) + seed % 3 * 2 * rng.normal(size=(n, 1))
    offset, weights = rng.normal(size=n) * (seed % 4), rng.poisson(1.5, n).astype(float)
    y = (rng.random(n) < expit(offset + x[:, 0] - x[:, 1] / 2)).astype(float)
    x[rng.random(x.shape) < 0.05] = np.nan
    features = WideFeatures([to_feature_block(x + 1000)])
    [selection] = select_features(features, y, weights, [offset], max_features)

    z, unit_weights = features.get_columns(np.arange(p)), weights / weights.sum()
    z = np.nan_to_num(z - unit_weights @ np.nan_to_num(z) / (unit_weights @ ~np.isnan(z)))
    z /= np.sqrt(unit_weights @ z**2)
    logits = offset + z[:, selection.features] @ selection.slopes
    logits += fit_logistic(z[:, :0], y, weights, offset=logits).coefficients[0]
    gradients = (unit_weights * (y - expit(logits))) @ z / selection.penalty
    assert len(selection.features) == max_features
    assert gradients[selection.features] == pytest.approx(np.sign(selection.slopes), abs=1e-6)
    assert np.abs(gradients).max() < 1 + 1e-6


def test_constant_repeated_sparse_and_excluded_features_are_not_selected():
    rng = np.random.default_rng(0)
    y = np.arange(100.0) % 2
    marker = y + rng.normal(size=100)
    at_limit, over_limit = (np.where(np.arange(100) < gaps, np.nan, y + rng.normal(size=100)) for gaps in (20, 21))
    x = np.column_stack([np.full(100, 0.1), marker, marker, at_limit, over_limit, y, np.full(100, np.nan)])
    [selection] = select_features(
        WideFeatures([to_feature_block(x)], 0.2, excluded=[5]), y, np.ones(100), [np.zeros(100)], 4
    )
    assert (sorted(selection.features), selection.n_candidates) == ([1, 3], 3)
    with pytest.raises(NotComputable, match="no feature"):
        select_features(WideFeatures([to_feature_block(x[:, [0, 6]])]), y, np.ones(100), [np.zeros(100)], 4)


def test_the_forest_recovers_a_curve_and_a_category():
    rng = np.random.default_rng(0)
    driver = rng.uniform(-2, 2, 300)
    truth = np.column_stack([driver, driver**2 + rng.normal(0, 0.1, 300), np.digitize(driver, [-1, 0.5])])
    gaps = (rng.random(truth.shape) < 0.15) & [False, True, True]
    x = np.column_stack([np.where(gaps, np.nan, truth), np.full(300, np.nan)])
    filled = impute_by_forest(x, np.array([False, False, True, False]), np.ones(300), create_rng(1), 10)
    errors = filled[:, :3] - truth
    assert not errors[~gaps].any()
    assert errors[gaps[:, 1], 1].std() < truth[:, 1].std() / 3
    assert np.mean(errors[gaps[:, 2], 2] == 0) > 0.9
    assert np.isnan(filled[:, 3]).all()


def test_t_tests_and_false_discovery_rates_agree_with_r():
    x, is_event = np.array(R["x"]), np.array(R["y"]) == 1
    x = np.column_stack([x + 1e4, np.full(len(x), 0.1), np.full(len(x), np.nan)])
    _, p_values = run_welch_test(Moments.from_columns(x[is_event]), Moments.from_columns(x[~is_event]))
    assert compute_q_values(p_values) == pytest.approx([*R["q_values"], np.nan, np.nan], nan_ok=True)


def test_chi_squared_is_near_the_impacc_studys_p_values_for_black_against_white_patients():
    sensitivity, specificity = np.array([[32.0, 12], [127, 32]]), np.array([[181.0, 27], [303, 72]])
    assert [run_contingency_test(sensitivity)[2], run_contingency_test(specificity)[2]] == pytest.approx(
        [0.31, 0.057], abs=0.003
    )
    assert run_contingency_test(specificity)[2] == pytest.approx(
        stats.chi2_contingency(specificity, correction=False).pvalue
    )


def test_small_counts_are_tested_exactly_or_flagged():
    name, _, p_value = run_contingency_test(np.array([[3.0, 1], [0, 0], [1, 3]]))
    assert (name, p_value) == ("fisher", pytest.approx(34 / 70))
    counts = np.array([[30.0, 10], [20, 20], [1, 0]])
    assert run_contingency_test(counts)[::2] == (
        "sparse_chi_squared",
        pytest.approx(stats.chi2_contingency(counts).pvalue),
    )
