"""Where missing values or exclusions remove every event, the reason names them and does not say `no events`."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.py_models import benefit_cohorts, biomarker_cohorts, development_cohorts, validation_cohorts
from tests.py_models.validation_cohorts import build_logit_model, get_metric_row, run_validation_analysis

ROWS = np.arange(40)
Y = ROWS % 4 == 0
EXPECTED_REASON = "marker is missing for 38 of 40 patients, including every patient with the event"


def build_sparse_cohort(measured_rows=(1, 2), y=Y):
    columns = {"age": ROWS / 10, "marker": np.where(np.isin(ROWS, measured_rows), ROWS, np.nan)}
    return validation_cohorts.build_cohort(columns, [validation_cohorts.build_untimed_outcome("died", y)])


@pytest.mark.parametrize(
    ("measured_rows", "y", "expected"),
    [
        ((1, 2), Y, EXPECTED_REASON),
        ((0, 4), Y, EXPECTED_REASON.replace("with the", "without the")),
        ((), Y, "marker is missing for every patient"),
        ((1, 2), np.zeros(40), "no events"),
    ],
)
def test_validation_names_the_missing_input(measured_rows, y, expected):
    cohort, models = build_sparse_cohort(measured_rows, y), {"full": build_logit_model()}
    results = run_validation_analysis(cohort, models, outcome="died", refit=["full"], bootstraps=0)
    assert set(results["metrics"]["reason"]) == {expected}
    assert results["findings"].filter(topic="died")["finding"].item().endswith(f": {expected}.")


def test_an_imputed_input_is_not_named():
    cohort = build_sparse_cohort()
    cohort = replace(cohort, patients=cohort.patients.with_columns(age=pl.when(pl.Series(ROWS > 5)).then("age")))
    results = run_validation_analysis(cohort, {"full": build_logit_model()}, outcome="died", imputations=2)
    assert get_metric_row(results, "full", "auc")["reason"] == EXPECTED_REASON


def test_a_subgroup_reason_has_no_counts():
    cohort = build_sparse_cohort([*range(20), 21, 22])
    cohort = replace(cohort, patients=cohort.patients.with_columns(site=pl.Series(["A"] * 20 + ["B"] * 20)))
    results = run_validation_analysis(cohort, outcome="died", predictors={"marker": "higher"}, missing="complete_case")
    row = get_metric_row(results, "marker", "auc", subgroup="site=B")
    assert row["reason"] == "marker is missing for every patient with the event"


def test_biomarker_names_the_missing_marker():
    markers = {"marker": {"direction": "higher", "cutoff": 2}}
    results = biomarker_cohorts.run_biomarker_analysis(
        build_sparse_cohort(), outcome="died", markers=markers, predictors=["age"]
    )
    rates = results["threshold_metrics"].filter(model="marker")
    assert get_metric_row(results, "marker", "auc")["reason"] == EXPECTED_REASON
    assert rates.filter(metric="sensitivity")["reason"].item() == EXPECTED_REASON
    assert rates.filter(metric="specificity")["estimate"].item() == 0.5
    assert results["model_comparisons"].filter(comparison="added_marker")["reason"].item() == EXPECTED_REASON


def test_development_names_a_missing_comparator_and_an_exclusion():
    columns = {"age": ROWS / 10, "ward": ["east", "west", "west"] * 13 + ["east"]}
    main = development_cohorts.build_cohort({**columns, "marker": build_sparse_cohort().patients["marker"]}, Y)
    other = development_cohorts.build_cohort({**columns, "ward": np.where(Y, "north", "east")}, Y, dataset="other")
    options = {"method": "logistic", "repeats": 0, "compare_with": {"predictors": {"marker": "higher"}}}
    results = development_cohorts.run_development_analysis(main, {"other": other}, predictors=list(columns), **options)
    assert get_metric_row(results, "marker", "auc", evaluation="apparent")["reason"] == EXPECTED_REASON
    assert get_metric_row(results, "new", "auc", evaluation="external")["reason"] == (
        "every patient with the event is excluded (a level of ward that the development cohort lacks)"
    )


def test_benefit_names_the_missing_modifier():
    frame = build_sparse_cohort().patients.select("marker", arm=pl.Series(["treated", "control"] * 20))
    cohort = benefit_cohorts.build_cohort(frame, [benefit_cohorts.build_outcome("died", Y, is_binary=True)])
    results = benefit_cohorts.run_benefit_analysis(cohort, outcome="died", modifiers=["marker"])
    finding = results["findings"].filter(topic="index")["finding"].item()
    assert "38 of 40 patients are excluded (marker is missing)" in finding


@pytest.mark.parametrize(("predictor", "expected"), [("marker", "With only 8 of"), ("age", "With as few as 8 of")])
def test_the_conclusion_counts_the_events_that_were_analysed(predictor, expected):
    # The cohort has the 10 events required, but two of them have no marker.
    options = {"predictors": {predictor: "higher"}, "missing": "complete_case", "precision": {"events": 10}}
    cohort, models = build_sparse_cohort(ROWS[5:]), {"full": build_logit_model()}
    results = run_validation_analysis(cohort, models, outcome="died", **options)
    assert f"{expected} the 10 events" in results["findings"].filter(topic="died")["finding"].item()
