"""A method that is one function and one registry line gets everything that `kind: develop` offers."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from py_models.learners.config import METHODS, Method
from py_models.learners.logistic import LinearFit
from tests.py_models.development_cohorts import (
    get_metric_row,
    get_single_row,
    parse_models,
    run_development_analysis,
    run_frozen_analysis,
    score_in_sql,
)
from tests.py_models.omics_cohorts import MARKERS, simulate_omics_cohort

PREDICTORS = ["oxygen", "age"]


def create_ridge():
    return LogisticRegression(C=1e-3, solver="newton-cholesky", tol=1e-10)


def fit_ridge(training):
    ridge = create_ridge().fit(training.x, training.y, training.weights)
    return LinearFit(np.arange(training.x.shape[1]), np.append(ridge.intercept_, ridge.coef_))


def test_a_registered_method_is_resampled_extended_with_omics_scored_in_sql_and_frozen(monkeypatch):
    monkeypatch.setitem(METHODS, "ridge", Method("Ridge regression", f"{__name__}:fit_ridge"))
    cohort = simulate_omics_cohort()
    settings = {"predictors": PREDICTORS, "spline_knots": 0, "omics": {"assays": ["olink"], "alone": False}}
    results = run_development_analysis(cohort, method="ridge", bootstraps=5, outer_folds=2, **settings)
    models, stability = parse_models(results), results["prediction_stability"]
    x, y = cohort.patients[PREDICTORS].to_numpy(), cohort.outcomes["ill"].value

    assert models["new"].title == "Ridge regression for ill"
    assert score_in_sql(models["new"], cohort) == pytest.approx(create_ridge().fit(x, y).decision_function(x))
    is_test = (stability["fold"] == 1).to_numpy()
    expected = create_ridge().fit(x[~is_test], y[~is_test]).decision_function(x[is_test])
    assert logit(stability["cross_validated_risk"].to_numpy()[is_test]) == pytest.approx(expected)

    apparent_auc = get_metric_row(results, "apparent")["estimate"]
    assert 0 < abs(get_metric_row(results, "bootstrap_corrected")["estimate"] - apparent_auc) < 0.03
    assert get_single_row(results, "fit_summaries", model="new")["n_bootstraps"] == 5

    assert {*PREDICTORS, *MARKERS} < set(models["new_plus_olink"].inputs)
    assert get_single_row(results, "model_comparisons", evaluation="cross_validated")["ci_lower"] > 0

    frozen = run_frozen_analysis(models["new"], cohort, np.ones(len(cohort), dtype=bool))
    assert get_metric_row(frozen, "apparent")["estimate"] == apparent_auc


def test_parsing_the_method_imports_no_solver():
    code = (
        "import sys; from py_models.analyses.development.settings import Develop; "
        "Develop(kind='develop', dataset='d', outcome='o', predictors=['age'], method='lasso'); "
        "print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
