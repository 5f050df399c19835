"""`kind: develop` with censoring, competing events and repeated persons, against R's weighted fits."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import logit

from py_models.cohort import Assay
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import Predictions
from py_models.evaluation.subgroup_accuracy import add_subgroup_accuracy
from py_models.learners.config import LearnerConfig
from py_models.learners.training_pipeline import TrainingPipeline
from py_models.model.predictors import Predictors
from py_models.stats.resampling import create_rng
from py_models.tables.results import Results
from tests.py_models.development_cohorts import (
    build_cohort,
    get_metric_row,
    get_single_row,
    list_unused_rows,
    parse_models,
    run_development_analysis,
    run_frozen_analysis,
    simulate_cohort,
)
from tests.py_models.validation_cohorts import build_timed_outcome

R = json.loads((Path(__file__).parents[1] / "reference" / "development_censoring.json").read_text())
PATIENTS = pl.DataFrame(R["patients"], strict=False)
UNCENSORED = build_cohort(PATIENTS["age", "crp"], PATIENTS["y"], persons=PATIENTS["person"], sites=PATIENTS["site"])
OUTCOME = build_timed_outcome("ill", PATIENTS["days"].to_numpy(), PATIENTS["cause"].to_numpy(), 28)
COHORT = replace(UNCENSORED, outcomes={"ill": OUTCOME})
LINEAR = {"method": "logistic", "spline_knots": 0, "repeats": 0}


def assert_coefficients_equal(results, expected, model="new"):
    rows = results["coefficients"].filter(pl.col("term") != "prevalence_offset", model=model)
    for column in ("estimate", "std_error"):
        assert rows[column].to_list() == pytest.approx(expected[column], rel=1e-6)


def test_the_fit_is_weighted_for_censoring_and_every_patient_counts():
    results = run_development_analysis(COHORT, **LINEAR | {"repeats": 1})
    assert_coefficients_equal(results, R["glm"])
    assert f"{R['n_known']} patients with a known outcome" in results["findings"]["finding"].item()
    assert get_metric_row(results, "apparent", "oe_ratio")["estimate"] == pytest.approx(1)
    assert results["exclusions"].is_empty() and list_unused_rows(results, "main") == []
    assert results["fit_summaries"]["n_patients"].item() == results["prediction_stability"].height == len(COHORT)
    size = get_single_row(results, "sample_sizes", criterion="overall_risk")
    assert size["n_patients"] == R["n_known"]
    assert size["n_required"] == np.ceil((1.959964 / 0.05) ** 2 * R["incidence"] * (1 - R["incidence"]))


def test_intervals_are_clustered_by_person_without_censoring():
    assert_coefficients_equal(run_development_analysis(UNCENSORED, **LINEAR), R["unweighted"])


def test_the_prevalence_offset_is_that_of_the_cumulative_incidence():
    results = run_development_analysis(COHORT, **LINEAR, balance=True)
    assert_coefficients_equal(results, R["balanced"])
    assert parse_models(results)["new"].prevalence_offset == pytest.approx(logit(R["incidence"]))


def test_the_lasso_follows_the_weighted_path_of_glmnet():
    results = run_development_analysis(COHORT, spline_knots=0, repeats=0, tune_by="deviance")
    chosen = get_single_row(results, "penalty_paths", is_chosen=True)
    assert chosen["penalty"] == pytest.approx(R["lasso"]["penalties"][chosen["point"]], rel=1e-4)
    assert results["coefficients"]["estimate"].to_list() == pytest.approx(R["lasso"]["path"][chosen["point"]], rel=2e-3)


def test_an_omics_model_is_weighted_among_the_patients_with_a_sample():
    assay = Assay(["protein"], PATIENTS.select("protein").to_numpy().astype(np.float32))
    results = run_development_analysis(replace(COHORT, assays={"olink": assay}), **LINEAR, omics={"assays": ["olink"]})
    assert_coefficients_equal(results, R["omics"], "new_plus_olink")


def test_censoring_weights_are_learned_inside_each_training_set():
    results = run_development_analysis(COHORT, **LINEAR, leave_one_site_out=True)
    predictions = results["out_of_fold_predictions"].filter(evaluation="leave_one_site_out").sort("row_index")
    assert predictions["logit"].to_list() == pytest.approx(R["site_logits"], abs=1e-7)


def test_a_resample_equals_its_rows_written_out():
    counts, config = np.arange(len(COHORT)) % 3, LearnerConfig(predictors=["age", "crp"], method="logistic")

    def fit_slopes(cohort, weights):
        predictors, endpoint = Predictors.from_cohort(cohort, config.predictors), Endpoint.from_cohort(cohort, "ill")
        return TrainingPipeline(config, predictors, endpoint).fit(weights, create_rng(1)).diagnostics.slopes

    expected = fit_slopes(COHORT.take(np.repeat(np.arange(len(COHORT)), counts)), np.ones(counts.sum()))
    assert fit_slopes(COHORT, counts.astype(float)) == pytest.approx(expected)


def test_held_out_and_frozen_evaluations_are_weighted():
    is_site_a = (PATIENTS["site"] == "a").to_numpy()
    fitted = run_development_analysis(COHORT.take(~is_site_a), {"a": COHORT.take(is_site_a)}, **LINEAR)
    frozen = run_frozen_analysis(parse_models(fitted)["new"], COHORT, ~is_site_a)
    for results, evaluation in ((fitted, "holdout"), (frozen, "prospective")):
        for metric, expected in R["site_a"].items():
            row = get_metric_row(results, evaluation, metric)
            assert (row["estimate"], row["n_patients"]) == pytest.approx((expected, is_site_a.sum()))


def test_outcome_group_means_are_weighted():
    row = get_single_row(run_development_analysis(COHORT, **LINEAR), "outcome_group_tests", characteristic="age")
    assert [row["mean_in_events"], row["mean_in_non_events"]] == pytest.approx(R["mean_ages"])
    assert row["n_events"] + row["n_non_events"] == R["n_known"]


def test_copies_of_a_person_change_no_outcome_group_test():
    once, rows = simulate_cohort(100, has_missing=True), np.repeat(np.arange(100), 3)
    copied = build_cohort(once.patients[list(once.variables)][rows], once.outcomes["ill"].value[rows], persons=rows)
    expected, actual = (run_development_analysis(each, **LINEAR)["outcome_group_tests"] for each in (once, copied))
    assert_frame_equal(actual, expected.with_columns(pl.col("n_events", "n_non_events") * 3))


def test_subgroup_accuracy_is_weighted_and_has_a_reason_where_every_non_event_is_censored():
    days, causes = np.array([1.0, 2, 3, 30, 1, 2]), np.array([1, 0, 1, 0, 1, 0])
    cohort = build_cohort({"sex": ["female"] * 4 + ["male"] * 2}, causes)
    cohort = replace(cohort, outcomes={"ill": build_timed_outcome("ill", days, causes, 28)})
    evaluator = Evaluator.from_cohort(Results(), cohort, "ill")
    add_subgroup_accuracy(evaluator.split("sex"), Predictions.from_values("x", "holdout", 1.0 * (days == 3)), 0.5)
    rows = evaluator.results["population_accuracy"].filter(metric="sensitivity")
    assert rows["estimate"].to_list() == [pytest.approx(1.5 / (1 + 1.5)), None]
    assert "censored" in rows["reason"][1]


@pytest.mark.parametrize("imputation", ["median", "chained", "forest"])
def test_every_estimate_is_calibrated_to_the_cumulative_incidence(imputation):
    """Dropping the censored would raise the mean risk by 0.07."""
    patients = COHORT.patients.with_columns(pl.when(pl.int_range(pl.len()) % 5 > 0).then("crp"))
    settings = {"imputation": imputation, "imputations": 2, "forest_trees": 3, "bootstraps": 4, "outer_folds": 3}
    results = run_development_analysis(replace(COHORT, patients=patients), **settings)
    assert np.nanmean(OUTCOME.value) > R["incidence"] + 0.07
    for column in ("risk", "cross_validated_risk"):
        assert results["prediction_stability"][column].mean() == pytest.approx(R["incidence"], abs=0.02)
    assert get_metric_row(results, "bootstrap_corrected", "oe_ratio")["estimate"] == pytest.approx(1, abs=0.1)
