"""Every interval allows for the rows of one person being correlated."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from py_models.evaluation.discrimination import compute_delong
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.incidence import estimate_incidence
from py_models.evaluation.metrics import METRICS
from py_models.evaluation.optimism import ResampleScorer
from py_models.evaluation.predictions import Predictions
from py_models.stats.logistic import fit_logistic
from py_models.tables.results import Results
from tests.py_models.evaluation_reference import (
    CAUSE,
    COHORT,
    COMPLETE,
    DAYS,
    INTERCEPT,
    OTHER,
    PERSON,
    R,
    X,
    assign_persons,
)
from tests.py_models.validation_cohorts import (
    build_logit_model,
    build_points_model,
    run_validation_analysis,
    simulate_cohort,
)
from tests.py_models.validation_reference import approximate_reference, get_interval

MODEL = Predictions.from_logits("model", "external", INTERCEPT + X)
COMPARATOR = Predictions.from_values("other", "external", OTHER)


@pytest.mark.parametrize("outcome", ["complete", "censored"])
def test_metrics_and_rates_agree_with_r(outcome):
    evaluator = Evaluator.from_cohort(Results(), COHORT, outcome)
    metrics, rates = evaluator.add_metrics(MODEL), evaluator.add_cutoff_metrics(MODEL, [0.3])
    for name, expected in R[outcome]["metrics"].items():
        assert get_interval(metrics[name].to_columns()) == approximate_reference(expected), name
    for name, expected in R[outcome]["rates"].items():
        assert np.ravel(get_interval(rates[name].to_columns())) == approximate_reference(expected), name


def test_censored_estimates_agree_with_riskregression_and_survfit():
    evaluator = Evaluator.from_cohort(Results(), COHORT, "censored")
    for name, expected in R["censored"]["score"].items():
        assert evaluator.estimate_metric(MODEL, name).estimate.value == approximate_reference(expected), name
    risk = evaluator.select_sample().compute_event_rate()
    assert risk == approximate_reference(R["censored"]["incidence"]["estimate"][-1])


def test_a_resample_of_persons_agrees_with_riskregression():
    scorer, expected = ResampleScorer(Endpoint.from_cohort(COHORT, "censored")), R["resample"]
    actual = dict(zip(METRICS, scorer.compute_metrics(INTERCEPT + X, np.array(expected["counts"], float)), strict=True))
    assert [actual["auc"], actual["brier"]] == approximate_reference([expected["auc"], expected["brier"]])


def test_the_auc_difference_agrees_with_r():
    [comparison] = Evaluator.from_cohort(Results(), COHORT, "complete").compare_aucs([(MODEL, COMPARATOR)])
    assert get_interval(comparison.difference.to_columns()) == approximate_reference(R["complete"]["difference"])


def test_incidence_agrees_with_survfit():
    expected = R["censored"]["incidence"]
    curve = estimate_incidence(DAYS, CAUSE, np.array(expected["days"]), PERSON)
    assert curve.value == approximate_reference(expected["estimate"])
    assert np.sqrt(curve.value * (1 - curve.value) / curve.size) == approximate_reference(expected["std_error"])


def test_copying_every_row_narrows_no_interval():
    cohort, models = simulate_cohort(200), {"full": build_logit_model(), "points": build_points_model()}
    keys = {"outcome": "death_14d", "predictors": {"age": "higher"}, "cutoffs": {"age": [-9, 0]}}
    single, tripled = (
        run_validation_analysis(cohort.take(np.repeat(np.arange(200), copies)), models, **keys) for copies in (1, 3)
    )
    for table in ("threshold_metrics", "risk_by_points", "incidence_curves", "model_comparisons"):
        expected = single[table].select("ci_lower", "ci_upper").to_numpy()
        actual = tripled[table].select("ci_lower", "ci_upper").to_numpy()
        assert actual == pytest.approx(expected, abs=1e-9, nan_ok=True), table
    ends = [
        results["calibration_curves"][[0, -1]].select("ci_lower", "ci_upper").to_numpy()
        for results in (single, tripled)
    ]
    assert ends[1] == pytest.approx(ends[0], abs=1e-9)


def test_the_events_of_one_person_give_no_interval():
    evaluator = Evaluator.from_cohort(Results(), assign_persons(COHORT, np.where(COMPLETE, 0, PERSON)), "complete")
    assert {result.reason for result in evaluator.add_metrics(MODEL).values()} == {"no interval: too few events"}
    assert np.isnan(evaluator.compare_aucs([(MODEL, COMPARATOR)])[0].difference.p_value)


def test_a_rate_among_the_rows_of_one_person_has_a_size_of_one():
    evaluator = Evaluator.from_cohort(Results(), assign_persons(COHORT, np.where(X >= 0, 0, PERSON)), "complete")
    ppv = evaluator.estimate_proportions(Predictions.from_values("x", "external", X), np.zeros(1))["ppv"]
    assert (ppv.value, ppv.size) == (pytest.approx(COMPLETE[X >= 0].mean()), pytest.approx(1))


def test_a_coefficient_in_few_persons_has_the_corrected_t_interval():
    # R: fit <- glm(y ~ x, binomial); the slope +- qt(0.975, 7) * its error in vcovCL(fit, person, "HC0")
    rows = np.arange(40)
    fit = fit_logistic(np.sin(rows), (rows % 7 < 3).astype(float), persons=rows // 5)
    assert get_interval(fit.get_estimate(1).to_columns()) == approximate_reference(
        [0.2413367654, -1.5732237629, 2.0558972937]
    )


def test_intervals_cover_the_true_slope_in_eight_persons():
    rng, persons, is_covered = np.random.default_rng(0), np.repeat(np.arange(8), 8), []
    for _ in range(500):
        logits, noise = 0.6 * rng.normal(size=(2, 8))[:, persons] + 0.8 * rng.normal(size=(2, 64))
        sample = Endpoint.from_values(ndtr(noise) < expit(logits), persons).select_sample()
        slope = METRICS["calibration_slope"].estimate(logits, sample)
        is_covered.append(slope.lower < 1 < slope.upper)
    assert 0.92 < np.mean(is_covered) < 0.98


def test_the_auc_interval_covers_with_two_persons_events_in_each_fold():
    rng, persons = np.random.default_rng(0), np.repeat(np.arange(100), 5)
    scores = 0.8 * rng.normal(size=(400, 100))[:, persons] + 0.6 * rng.normal(size=(400, 500))
    aucs = [compute_delong(each, persons < 20, None, persons, persons % 10).estimate for each in scores]
    assert 0.91 < np.mean([auc.lower < 0.5 < auc.upper for auc in aucs]) < 0.98
