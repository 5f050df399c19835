"""The evaluator's axes: folds, repeats, censoring, exclusions, subgroups, and the registry of metrics."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from py_models.evaluation.endpoint import Endpoint, compute_ipcw_weights
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.metrics import METRICS, register_metric
from py_models.evaluation.optimism import ResampleScorer
from py_models.evaluation.predictions import Predictions
from py_models.evaluation.thresholds import ACCURACY, POLICY
from py_models.learners.logistic_pooled import add_refit_optimism
from py_models.stats.estimates import LOG, build_wald_estimate
from py_models.tables.results import Results
from tests.py_models import evaluation_reference
from tests.py_models.validation_cohorts import build_cohort, build_timed_outcome, build_untimed_outcome, get_metric_row
from tests.py_models.validation_reference import AGE, CAUSE, COUNTS, DAYS, LOGITS, MARKER, R, Y, approximate_reference

COHORT = build_cohort(
    {"age": AGE, "old": AGE > 0}, [build_untimed_outcome("died", Y), build_timed_outcome("timed", DAYS, CAUSE, 7.5)]
)
MODEL = Predictions.from_logits("model", "external", LOGITS)
FOLDS = np.array([np.arange(len(Y)) % 2, np.arange(len(Y)) // 40])


def create_evaluator(outcome="died", cohort=COHORT):
    return Evaluator.from_cohort(Results(), cohort, outcome)


def compute_mean_fold_auc(scores):
    return np.mean([np.mean([roc_auc_score(Y[f == k], scores[f == k]) for k in np.unique(f)]) for f in FOLDS])


def test_censored_metrics_agree_with_riskregression():
    metrics = create_evaluator("timed").add_metrics(MODEL)
    for name in ("auc", "brier", "ipa"):
        assert metrics[name].estimate.value == approximate_reference(R["censored"][name])


def test_folds_are_ranked_separately_and_repeats_are_averaged():
    model = Predictions.from_repeats("model", "cross_validated", LOGITS + 5 * FOLDS, FOLDS)
    marker = Predictions.from_values("marker", "cross_validated", MARKER)
    evaluator = create_evaluator()
    assert evaluator.estimate_metric(model, "auc").estimate.value == pytest.approx(compute_mean_fold_auc(LOGITS))
    brier = np.mean((Y - expit(LOGITS + 5 * FOLDS)) ** 2)
    assert evaluator.estimate_metric(model, "brier").estimate.value == pytest.approx(brier)
    for comparison in evaluator.compare_aucs([(model, marker), (model, marker.rank_within(model))]):
        expected = compute_mean_fold_auc(LOGITS) - compute_mean_fold_auc(MARKER)
        assert comparison.difference.value == pytest.approx(expected)


def test_censoring_weights_under_counts_equal_those_of_the_resample_written_out():
    rows, strata = np.repeat(np.arange(len(Y)), COUNTS.astype(int)), AGE > 0
    actual = compute_ipcw_weights(DAYS, CAUSE == 0, COUNTS, strata)
    assert np.isfinite(actual).all()
    for stratum_rows in (rows[strata[rows]], rows[~strata[rows]]):
        assert actual[stratum_rows] == pytest.approx(compute_ipcw_weights(DAYS[stratum_rows], CAUSE[stratum_rows] == 0))


@pytest.mark.parametrize("outcome", ["died", "timed"])
@pytest.mark.parametrize("logits", [LOGITS, -30 * LOGITS, np.full(len(Y), -1.3), 2.0 * Y - 1])
def test_a_resample_has_the_metrics_of_its_rows_written_out(outcome, logits):
    rows, scorer = (
        np.repeat(np.arange(len(Y)), COUNTS.astype(int)),
        ResampleScorer(Endpoint.from_cohort(COHORT, outcome)),
    )
    metrics = create_evaluator(outcome, COHORT.take(rows)).add_metrics(Predictions.from_logits("m", "e", logits[rows]))
    expected = [result.estimate.value for result in metrics.values()]
    assert scorer.compute_metrics(logits, COUNTS) == pytest.approx(expected, abs=1e-8, nan_ok=True)
    assert np.isnan(scorer.compute_metrics(logits, 1.0 - scorer.endpoint.y)).all()


def test_a_registered_metric_is_reported_by_subgroup_and_corrected_for_optimism():
    @register_metric("log_loss", LOG)
    def estimate_log_loss(logits, sample):
        losses = np.logaddexp(0, logits) - sample.y * logits
        mean = sample.compute_mean(losses)
        return build_wald_estimate(mean, sample.compute_std_error(sample.compute_influence(losses - mean)), LOG)

    evaluator = create_evaluator()
    try:
        evaluator.split("old")["true"].add_metrics(MODEL)
        add_refit_optimism(evaluator, MODEL, LOGITS[None, :, None], bootstraps=50, seed=1, workers=1)
    finally:
        del METRICS["log_loss"]
    row = get_metric_row(evaluator.results, "model", "log_loss", subgroup="old=true")
    assert row["ci_lower"] < row["estimate"] == pytest.approx(log_loss(Y[AGE > 0], expit(LOGITS[AGE > 0])))
    sample = evaluator.select_sample()
    apparent = log_loss(Y, expit(sample.fit_logistic(LOGITS).predict_logits(LOGITS)))
    corrected = get_metric_row(evaluator.results, "model", "log_loss", evaluation="bootstrap_corrected")["estimate"]
    assert corrected - apparent == pytest.approx(2 / len(Y), abs=0.01)  # Akaike's penalty for two parameters
    assert corrected > apparent


def test_exclusions_are_counted_unmarked_and_explain_a_lost_class():
    evaluator = create_evaluator().exclude(Y == 1, "transferred")
    assert evaluator.add_metrics(MODEL)["auc"].reason == "every patient with the event is excluded (transferred)"
    frames = evaluator.results.to_frames()
    assert frames["exclusions"].select("reason", "n_excluded").rows() == [("transferred", Y.sum())]
    assert frames["used_patients"]["is_used"].item().to_list() == list(Y == 0)


def test_rates_of_one_class_need_only_that_class():
    evaluator = create_evaluator().select(Y == 1)
    evaluator.add_cutoff_metrics(MODEL, [0.3], ACCURACY + POLICY)
    rows = {row["metric"]: row for row in evaluator.results["threshold_metrics"].iter_rows(named=True)}
    assert rows["sensitivity"]["estimate"] == approximate_reference(R["sensitivity"][0])
    assert rows["tests_avoided"]["estimate"] == approximate_reference(1 - R["sensitivity"][0])
    assert (rows["specificity"]["estimate"], rows["specificity"]["reason"]) == (None, "every patient had the event")


def test_no_rate_is_given_where_censoring_removed_every_non_event():
    outcome = build_timed_outcome("timed", DAYS, (CAUSE == 1).astype(int), None)
    evaluator = create_evaluator("timed", replace(COHORT, outcomes={"timed": outcome}))
    evaluator.add_cutoff_metrics(MODEL, [0.3])
    rows = evaluator.results["threshold_metrics"].select("estimate", "reason").rows()
    assert set(rows) == {(None, "every patient without the event was censored")}


def test_a_binary_test_makes_one_decision_at_every_threshold():
    evaluator = create_evaluator()
    evaluator.add_decision_curve(Predictions.from_values("marker", "external", -MARKER, sign=-1), cutoff=-0.5)
    sensitivity = evaluator.results["decision_curves"]["sensitivity"].to_numpy()
    assert sensitivity == pytest.approx(np.mean(MARKER[Y == 1] >= 0.5))


def test_nothing_is_estimated_if_follow_up_ends_before_the_horizon():
    days, cause = evaluation_reference.DAYS, evaluation_reference.CAUSE
    outcome = build_timed_outcome(
        "cut", np.minimum(days, 5), np.where(days > 5, 0, cause), evaluation_reference.HORIZON
    )
    evaluator = create_evaluator("cut", replace(evaluation_reference.COHORT, outcomes={"cut": outcome}))
    sample, expected = evaluator.select_sample(), evaluation_reference.R["cut"]
    assert 1 - sample.weights.sum() / sample.n_patients == approximate_reference(expected["still_at_risk"])
    model = Predictions.from_logits("model", "external", evaluation_reference.X)
    evaluator.add_metrics(model)
    evaluator.add_cutoff_metrics(model)
    for table in ("metrics", "threshold_metrics"):
        rows = evaluator.results[table].select("estimate", "reason").rows()
        assert set(rows) == {(None, "follow-up ends before the horizon")}
