"""One event, or one non-event, gives estimates without intervals in every kind of analysis."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from py_models.stats.estimates import get_no_interval_reason
from tests.py_models import benefit_cohorts, biomarker_cohorts, development_cohorts, validation_cohorts

CLASSES = pytest.mark.parametrize(("level", "class_name"), [(1, "events"), (0, "non-events")])


def keep_single_patient(cohort, outcome, level, variable):
    """Give `level` only to a patient in the upper or lower quartile of `variable`, so that no fit is separated."""
    y = np.full(len(cohort), 1.0 - level)
    y[np.argsort(cohort.patients[variable].to_numpy())[len(cohort) * (1 + 2 * level) // 4]] = level
    return replace(cohort, outcomes={outcome: validation_cohorts.build_untimed_outcome(outcome, y)})


def assert_no_intervals(rows, class_name):
    rows = rows.drop_nulls("estimate")
    assert rows.height
    assert rows["ci_lower"].count() == rows["ci_upper"].count() == 0
    assert all(reason.endswith(f"no interval: too few {class_name}") for reason in rows["reason"])


def assert_only_the_larger_class_has_intervals(results, level, class_name, **filters):
    single_rate, other_rate = ("sensitivity", "specificity") if level else ("specificity", "sensitivity")
    rates = results["threshold_metrics"]
    assert_no_intervals(rates.filter(metric=single_rate, **filters), class_name)
    assert not rates.filter(metric=other_rate, **filters)["ci_lower"].has_nulls()
    curves = results["calibration_curves"].filter(pl.lit(True), **filters)
    assert curves.height
    assert curves["ci_lower"].count() == 0


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([0, 0, 1, 1], None),
        ([0, 1, 2, 2], None),
        ([], None),
        ([2, 2, 5], "no interval: too few events"),
        ([0], "no interval: too few non-events"),
    ],
)
def test_only_a_class_of_one_patient_has_a_reason(y, expected):
    assert get_no_interval_reason(np.array(y, dtype=float)) == expected


@CLASSES
def test_validation(level, class_name):
    cohort = keep_single_patient(validation_cohorts.simulate_cohort(80), "died", level, "age")
    models = {
        "full": validation_cohorts.build_logit_model(marker=0.01),
        "partial": validation_cohorts.build_logit_model(intercept="unknown"),
    }
    results = validation_cohorts.run_validation_analysis(
        cohort, models, outcome="died", recalibrate=["full"], bootstraps=60
    )
    assert_no_intervals(results["metrics"].filter(evaluation="bootstrap_corrected"), class_name)
    for table in ("metrics", "coefficients"):
        assert_no_intervals(results[table], class_name)
    assert results["coefficients"]["std_error"].count() == 0
    assert_only_the_larger_class_has_intervals(results, level, class_name)


@CLASSES
def test_biomarker(level, class_name):
    cohort = keep_single_patient(biomarker_cohorts.simulate_cohort(80), "severe", level, "IFI27")
    comparators = {"crp": {"direction": "higher", "cutoff": 20}}
    results = biomarker_cohorts.run_biomarker_analysis(
        cohort, comparators=comparators, predictors=["age"], bootstraps=10, prevalences=[0.1]
    )
    for table in ("metrics", "coefficients", "population_accuracy"):
        assert_no_intervals(results[table], class_name)
    assert_no_intervals(biomarker_cohorts.get_added_value(results), class_name)
    assert_no_intervals(results["reclassification"].filter(patient_group="all"), class_name)
    assert_no_intervals(results["threshold_metrics"].filter(pl.col("metric").str.ends_with("ratio")), class_name)
    assert_only_the_larger_class_has_intervals(results, level, class_name)
    assert biomarker_cohorts.get_added_value(results)["p_value"].count() == 0


@CLASSES
def test_development_on_an_external_cohort(level, class_name):
    external = keep_single_patient(development_cohorts.simulate_cohort(80, 1, dataset="other"), "ill", level, "crp")
    results = development_cohorts.run_development_analysis(
        development_cohorts.simulate_cohort(200), {"other": external}, method="logistic", repeats=0
    )
    metrics = results["metrics"].filter(~pl.col("metric").str.starts_with("useful_"), evaluation="external")
    assert_no_intervals(metrics, class_name)
    assert_only_the_larger_class_has_intervals(results, level, class_name, evaluation="external")


@CLASSES
def test_benefit(level, class_name):
    frame = pl.DataFrame({"age": np.arange(80.0), "arm": ["treated", "control"] * 40})
    outcome = benefit_cohorts.build_outcome("died", (np.arange(80) == 30) == level, is_binary=True)
    results = benefit_cohorts.run_benefit_analysis(
        benefit_cohorts.build_cohort(frame, [outcome]), outcome="died", modifiers=["age"]
    )
    assert_no_intervals(results["posterior_effects"].rename({"odds_ratio": "estimate"}), class_name)
    for table in ("treatment_effects", "benefit_contrasts", "benefit_index_curves", "coefficients"):
        assert results[table]["ci_lower"].count() == 0
