"""Biomarker tables under censoring, a competing event and repeated persons, against biomarker_follow_up.R."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from py_models.cohort import Outcome
from py_models.evaluation.batch_effects import check_batches
from tests.py_models.biomarker_cohorts import (
    build_samples,
    get_added_value,
    get_single_row,
    run_biomarker_analysis,
    simulate_cohort,
)
from tests.py_models.validation_cohorts import build_cohort, build_timed_outcome
from tests.py_models.validation_reference import approximate_reference, get_interval

R = json.loads((Path(__file__).parents[1] / "reference" / "biomarker_follow_up.json").read_text())
DATA = {name: np.array(values) for name, values in R["data"].items()}
COMPARATORS = {"age": {"direction": "higher", "cutoff": 0}}


def build_reference_cohort():
    stay = Outcome("stay", False, *[DATA["stay"].astype(float)] * 3, np.full(240, -1), np.full(240, np.nan))
    outcomes = [build_timed_outcome("severe", DATA["days"], DATA["cause"], 28), stay]
    cohort = build_cohort({"age": DATA["age"], "IFI27": DATA["marker"]}, outcomes)
    return replace(cohort, patients=cohort.patients.with_columns(person_id=pl.Series(DATA["person"]).cast(str)))


@pytest.fixture(scope="module")
def results():
    samples = [(f"{row:07}", "IFI27", day, None, value) for row, day, value in zip(*R["samples"].values(), strict=True)]
    return run_biomarker_analysis(
        build_reference_cohort(),
        build_samples(samples),
        secondary_outcomes=["stay"],
        comparators=COMPARATORS,
        predictors=["age"],
        risk_threshold=0.3,
        bootstraps=40,
        repeated={"days": [0]},
    )


@pytest.mark.parametrize("result", ["positive", "negative"])
def test_likelihood_ratios_use_the_effective_sizes(results, result):
    key = {"model": "IFI27", "subgroup": "all", "metric": f"{result}_likelihood_ratio"}
    row = get_single_row(results, "threshold_metrics", **key)
    assert get_interval(row) == approximate_reference(R["likelihood_ratios"][result])


def test_predictive_values_follow_the_likelihood_ratio(results):
    odds = np.array(R["likelihood_ratios"]["positive"]) / 4
    row = get_single_row(results, "population_accuracy", model="IFI27", prevalence=0.2, metric="ppv")
    assert get_interval(row) == approximate_reference(odds / (1 + odds))


@pytest.mark.parametrize("group", ["events", "non_events"])
def test_reclassification_uses_the_effective_size(results, group):
    row = get_single_row(results, "reclassification", comparator="age", patient_group=group)
    assert get_interval(row) == approximate_reference(R["reclassification"][group]["interval"])
    assert row["p_value"] == approximate_reference(R["reclassification"][group]["p_value"])


@pytest.mark.parametrize("metric", ["binormal_auc", "rank_correlation"])
def test_metrics_use_the_effective_size(results, metric):
    row = get_single_row(results, "metrics", model="IFI27", metric=metric)
    assert get_interval(row) == approximate_reference(R[metric])
    assert row["n_patients"] == 240


def test_added_value_is_weighted_and_clustered(results):
    apparent = {row["metric"]: row for row in get_added_value(results, evaluation="apparent").to_dicts()}
    assert get_interval(apparent["odds_ratio"]) == approximate_reference(R["odds_ratio"])
    assert {metric: apparent[metric]["estimate"] for metric in R["gains"]} == approximate_reference(R["gains"])
    # The bootstrap and DeLong's method estimate the same variance.
    corrected = get_added_value(results, evaluation="bootstrap_corrected", metric="auc").row(0, named=True)
    bootstrap_width, delong_width = (row["ci_upper"] - row["ci_lower"] for row in (corrected, apparent["auc"]))
    assert bootstrap_width == pytest.approx(delong_width, rel=0.3)


def test_three_copies_of_each_person_give_the_intervals_of_one():
    cohort = simulate_cohort(100)
    once, repeated = (
        run_biomarker_analysis(each, comparators=COMPARATORS) for each in (cohort, cohort.take(np.arange(300) // 3))
    )
    for table in ("threshold_metrics", "population_accuracy", "reclassification"):
        expected, actual = (each[table].select("ci_lower", "ci_upper").to_numpy() for each in (once, repeated))
        np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("group", ["events", "non_events"])
def test_quartiles_are_weighted(results, group):
    row = get_single_row(results, "variable_summaries", characteristic="IFI27", subgroup="all", patient_group=group)
    assert [row["lower_quartile"], row["median_value"], row["upper_quartile"]] == R["quartiles"][group]


def test_a_correlation_says_that_it_omits_unfinished_stays(results):
    cohort = build_reference_cohort()
    stay, is_unfinished = cohort.outcomes["stay"], DATA["stay"] > 8
    stay = replace(
        stay, value=np.where(is_unfinished, np.nan, stay.value), high=np.where(is_unfinished, np.inf, stay.high)
    )
    censored = run_biomarker_analysis(replace(cohort, outcomes={"stay": stay}), outcome="stay")
    assert "known only as a range" in get_single_row(censored, "metrics", metric="rank_correlation")["reason"]
    assert get_single_row(censored, "exclusions", outcome="stay")["n_excluded"] == is_unfinished.sum()
    assert get_single_row(results, "metrics", model="IFI27", metric="rank_correlation")["reason"] is None


def test_the_trajectory_is_weighted_and_clustered(results):
    table, expected = results["auxiliary_coefficients"], R["trajectory"]
    assert table["estimate"].to_list() == pytest.approx([*expected["effects"], *expected["sds"]], abs=1e-5)
    assert table["std_error"][:4].to_list() == pytest.approx(expected["std_errors"], abs=1e-5)
    assert table["n_patients"].unique().to_list() == [240]


def build_batches(cohort, labels):
    return cohort.patients.select("patient_id", assay=pl.lit("olink"), panel=pl.lit("one"), batch=pl.Series(labels))


def test_batches_are_compared_by_their_weighted_risks():
    cohort = build_reference_cohort()
    table = check_batches(cohort, build_batches(cohort, DATA["batch"]))["batch_confounding"]
    assert table["p_value"].to_list() == approximate_reference([R["batch_p_value"]] * 3)
    assert table["n_patients"].sum() == 240


def test_a_batch_with_more_censoring_is_not_confounded():
    rng, is_late = np.random.default_rng(0), np.arange(2000) >= 1000
    days, censoring_days = rng.exponential(40, 2000), np.where(is_late, rng.exponential(20, 2000), np.inf)
    outcome = build_timed_outcome("severe", np.minimum(days, censoring_days), days < censoring_days, 28)
    cohort = build_cohort({"IFI27": days}, [outcome])
    assert np.nanmean(outcome.value[is_late]) > np.nanmean(outcome.value[~is_late]) + 0.15
    table = check_batches(cohort, build_batches(cohort, np.where(is_late, "late", "early")))["batch_confounding"]
    assert table["is_confounded"].to_list() == [False, False]
