import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit

from py_models.stats.clustering import compute_sandwich
from py_models.stats.errors import NotComputable
from py_models.stats.logistic import Separation, fit_logistic
from tests.py_models.validation_reference import AGE, COUNTS, MARKER, R, Y, approximate_reference

X = np.column_stack([AGE, MARKER])
CLUSTERED = json.loads((Path(__file__).parents[1] / "reference" / "clustering.json").read_text())
PERSONS, PERSON_COUNTS, WEIGHTS = (np.array(CLUSTERED[name]) for name in ("persons", "counts", "weights"))


def test_weights_and_offset_agree_with_glm():
    fit = fit_logistic(AGE, Y, COUNTS, offset=MARKER)
    assert fit.coefficients == approximate_reference(R["glm"]["coefficients"])
    assert fit.std_errors == approximate_reference(R["glm"]["std_errors"])
    assert fit.deviance == approximate_reference(R["glm"]["deviance"])


def test_sampling_weights_give_the_sandwich():
    weights = 1 + np.abs(AGE)
    family = sm.families.Binomial()
    expected = sm.GLM(Y, sm.add_constant(X), family, var_weights=weights).fit(cov_type="HC0", tol=1e-13)
    assert fit_logistic(X, Y, weights=weights).std_errors == pytest.approx(expected.bse, abs=1e-7)


@pytest.mark.parametrize(
    ("case", "arguments"),
    [
        ("clustered", {"persons": PERSONS}),
        ("weighted_clustered", {"persons": PERSONS, "weights": WEIGHTS}),
        ("resampled_weighted", {"counts": PERSON_COUNTS, "weights": WEIGHTS}),
        ("resampled_weighted_clustered", {"counts": PERSON_COUNTS, "persons": PERSONS, "weights": WEIGHTS}),
    ],
)
def test_sandwich_agrees_with_vcovcl(case, arguments):
    fit = fit_logistic(X, Y, **arguments)
    assert fit.coefficients == pytest.approx(CLUSTERED[case]["coefficients"], abs=1e-8)
    assert fit.covariance == pytest.approx(np.array(CLUSTERED[case]["covariance"]), abs=1e-8)


def test_distinct_persons_keep_the_model_based_covariance():
    assert fit_logistic(X, Y, persons=np.arange(len(Y))).covariance == pytest.approx(fit_logistic(X, Y).covariance)


def test_clustered_variance_of_a_mean_agrees_with_vcovcl():
    assert compute_sandwich((AGE - AGE.mean()) / len(AGE), PERSONS) == pytest.approx(CLUSTERED["mean_variance"])


@pytest.mark.parametrize("start", [[0, 0.5, 0.5], [40, -300, 90]])
def test_warm_start_does_not_change_the_coefficients(start):
    assert fit_logistic(X, Y, start=np.array(start)).coefficients == pytest.approx(
        fit_logistic(X, Y).coefficients, abs=1e-9
    )


def test_constant_and_repeated_columns_are_aliased():
    fit = fit_logistic(np.column_stack([np.full(len(Y), 0.1), X, 3 * AGE - MARKER + 2]), Y)
    assert fit.aliased.tolist() == [False, True, False, False, True]
    assert fit.coefficients[~fit.aliased] == pytest.approx(fit_logistic(X, Y).coefficients)
    assert np.isnan(fit.std_errors[fit.aliased]).all()


def test_units_do_not_matter():
    rescaled = fit_logistic(X * [1e-7, 1e7] + [0, 1e10], Y)
    assert rescaled.coefficients[1:] * [1e-7, 1e7] == pytest.approx(fit_logistic(X, Y).coefficients[1:])


def test_a_far_offset_and_an_outlier_are_not_separation():
    none = np.empty((len(Y), 0))
    near, far = (fit_logistic(none, Y, offset=20 * AGE + shift).coefficients[0] for shift in (0, -500))
    assert far - near == pytest.approx(500)
    with_outlier = fit_logistic(np.append(AGE, 5000), np.append(Y, 1))
    assert with_outlier.coefficients == pytest.approx(fit_logistic(AGE, Y).coefficients)


@pytest.mark.parametrize("column", [Y + AGE / 100, (Y == 0) & (AGE > 1)], ids=["complete", "in one category"])
def test_separation_is_refused_or_corrected(column):
    x = np.column_stack([MARKER, column])
    with pytest.raises(Separation):
        fit_logistic(x, Y)
    fit, design = fit_logistic(x, Y, firth="if_separated"), sm.add_constant(x)

    def compute_penalised_loss(beta):
        logits = design @ beta
        information = (design.T * expit(logits) * expit(-logits)) @ design
        return np.sum(np.logaddexp(0, logits) - Y * logits) - np.linalg.slogdet(information)[1] / 2

    assert fit.is_firth
    assert fit.coefficients == pytest.approx(minimize(compute_penalised_loss, np.zeros(3), tol=1e-9).x, abs=1e-3)


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    fit = fit_logistic(np.array([0.0, 0, 1]), np.array([0.0, 1, 0]), np.array([30.0, 10, 8]), firth="always")
    assert fit.coefficients[1] == pytest.approx(np.log(0.5 / 8.5 / (10.5 / 30.5)))


def test_one_class_has_a_reason():
    with pytest.raises(NotComputable, match="no events"):
        fit_logistic(X, Y, 1 - Y)


@pytest.mark.parametrize("event_index", [0, 1])
def test_large_sample_fit_equals_the_fit_to_cell_counts(event_index):
    """With `event_index` 1, the thinned sample (every 16th row) has no events, so there is no warm start."""
    rows = np.arange(32_000)
    x, y = (rows % 5).astype(float), ((rows % 16 == event_index) & (rows % 7 > rows % 5)).astype(float)
    cells, counts = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    whole, counted = fit_logistic(x, y), fit_logistic(cells[:, 0], cells[:, 1], counts)
    assert whole.coefficients == pytest.approx(counted.coefficients, abs=1e-9)
    assert whole.deviance == pytest.approx(counted.deviance, rel=1e-11)
