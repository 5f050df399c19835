from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pydantic import ValidationError
from scipy.special import expit

from py_models.cohort import EventStatus
from py_models.evaluation.candidates import Candidate
from py_models.evaluation.discrimination import compute_auc
from py_models.model.model import Model
from py_models.tables import TABLES
from tests.py_models.validation_cohorts import (
    build_cohort,
    build_logit_model,
    build_points_model,
    build_settings,
    build_timed_outcome,
    build_untimed_outcome,
    get_metric_row,
    run_validation,
    run_validation_analysis,
    score_candidates,
    simulate_cohort,
)
from tests.py_models.validation_reference import AGE, CAUSE, DAYS, MARKER, R, Y, approximate_reference, get_interval

VALIDATION_TABLES = (
    *("metrics", "threshold_metrics", "roc_curves", "calibration_curves", "decision_curves", "coefficients"),
    *("sample_sizes", "model_comparisons", "risk_by_points", "site_pooling", "incidence_curves", "variable_summaries"),
)
MODELS = {
    "true": build_logit_model(),
    "points": build_points_model("death_14d", intercept=0, risk_by_score={0: 0, 1: 0.1, 2: 0.5, 3: 0.7}),
    "no_intercept": build_logit_model("unknown"),
    "scaled": build_logit_model(scaling={"center": "cohort", "scale": "cohort"}),
    "no_weights": build_logit_model("unknown", "unknown", "unknown", scaling={"center": "cohort", "scale": "cohort"}),
    "rebalanced": build_logit_model(1.0, 2.0, 2.0, prevalence_offset=-3),
}
ALL_OPTIONS = {
    "predictors": {"age": "higher", "spo2": "lower", "frail": "higher"},
    "refit": ["no_weights"],
    "recalibrate": ["points", "rebalanced", "no_intercept"],
    "bootstraps": 6,
    "imputations": 3,
    "predictor_optimism": True,
    "spline_checks": True,
    "subgroups": ["site", "frail", "marker"],
    "precision": {"net_benefit_threshold": 0.2},
}
REFERENCE = build_cohort(
    {"age": AGE, "marker": MARKER}, [build_untimed_outcome("died", Y), build_timed_outcome("timed", DAYS, CAUSE, 7.5)]
)


@cache
def run_all_options(missing=0.0):
    return run_validation_analysis(simulate_cohort(missing=missing, sites=4), MODELS, **ALL_OPTIONS)


def get_findings(results):
    return dict(results["findings"].rows())


def check_tables(results):
    for table in VALIDATION_TABLES:
        assert results[table].select(TABLES[table].grain).is_unique().all(), table
    for table in ("metrics", "threshold_metrics", "model_comparisons", "site_pooling", "coefficients"):
        rows = results[table].filter(pl.col("comparison") == "models" if table == "model_comparisons" else True)
        assert rows.filter(pl.col("ci_lower").is_null() & pl.col("reason").is_null()).is_empty(), table
        assert rows.filter(~pl.col("estimate").is_between("ci_lower", "ci_upper")).is_empty(), table


@pytest.mark.parametrize("name", R["metrics"])
def test_complete_cases_agree_with_r(name):
    assert get_interval(
        get_metric_row(run_validation_analysis(REFERENCE, {"m": build_logit_model()}, outcome="died"), "m", name)
    ) == approximate_reference(R["metrics"][name])


def test_censoring_is_weighted_for_as_riskregression_does():
    results = run_validation_analysis(REFERENCE, {"m": build_logit_model()}, outcome="timed")
    for name in ("auc", "brier", "ipa"):
        assert get_metric_row(results, "m", name)["estimate"] == approximate_reference(R["censored"][name])
    row = get_metric_row(results, "m", "auc")
    assert (row["ci_upper"] - row["ci_lower"]) / 3.92 == pytest.approx(R["censored"]["auc_se"], rel=0.03)
    assert (row["n_patients"], results["exclusions"].height) == (len(Y), 0)


def test_pooling_agrees_with_mice_on_its_imputed_sets():
    expected = R["imputed"]
    cohort = build_cohort(
        {"age": AGE, "marker": np.array(expected["observed"], dtype=float)}, [REFERENCE.outcomes["died"]]
    )
    sets = pl.DataFrame({"imputation": np.repeat(range(4), len(Y)), "row": 0, "age": np.tile(AGE, 4)})
    sets = sets.with_columns(marker=np.ravel(expected["marker"]))
    settings = build_settings(models=["m"], outcome="died", refit=["m"], bootstraps=0)
    results = run_validation(
        settings, cohort, score_candidates(settings, cohort, {"m": build_logit_model()}, sets), seed=1, workers=1
    )
    for name in ("auc", "calibration_slope", "calibration_in_the_large"):
        assert get_interval(get_metric_row(results, "m", name)) == approximate_reference(expected[name])
    assert get_interval(results["coefficients"].filter(term="marker").row(0, named=True)) == approximate_reference(
        expected["refit_marker"]
    )


def test_optimism_and_linearity_agree_with_rms():
    keys = {"outcome": "died", "predictors": {"age": "higher"}, "spline_checks": True, "refit": ["m"]}
    results = run_validation_analysis(REFERENCE, {"m": build_logit_model()}, **keys)
    for name, tolerance in (("auc", 0.004), ("calibration_slope", 0.02), ("brier", 0.002)):
        row = get_metric_row(results, "m_refit", name, evaluation="bootstrap_corrected")
        assert row["estimate"] == pytest.approx(R["corrected"][name], abs=tolerance)
    assert results["model_comparisons"].filter(comparison="linearity")["p_value"].item() == approximate_reference(
        R["linearity_p"]
    )


@pytest.mark.parametrize("missing", [0.0, 0.4])
def test_every_table_is_filled_at_its_grain(missing):
    check_tables(run_all_options(missing))
    assert [table for table in VALIDATION_TABLES if run_all_options(missing)[table].is_empty()] == []


def test_workers_change_nothing():
    threaded = run_validation_analysis(simulate_cohort(missing=0.4, sites=4), MODELS, **ALL_OPTIONS, workers=3)
    for table in (*VALIDATION_TABLES, "exclusions", "findings", "used_patients"):
        assert_frame_equal(threaded[table], run_all_options(0.4)[table], check_exact=True)


def test_a_model_that_needs_no_imputation_keeps_its_complete_case_result():
    imputed, complete = (
        run_all_options(missing)["metrics"].filter(model="points", subgroup="all") for missing in (0.4, 0.0)
    )
    assert_frame_equal(imputed, complete, check_exact=True)


def test_models_get_all_metrics_on_their_outcome_and_auc_on_common_outcomes():
    rows = run_all_options()["metrics"].filter(subgroup="all", evaluation="external").drop_nulls("estimate")
    common = {"death_7d", "death_14d", "death_30d", "death_in_hospital"}
    assert set(rows.filter(model="points", metric="auc")["outcome"]) == common
    assert set(rows.filter(model="points", metric="brier")["outcome"]) == {"death_14d"}
    assert set(rows.filter(model="age")["outcome"]) == {"died", *common}
    assert set(run_validation_analysis(simulate_cohort(), MODELS, outcome="died")["metrics"]["outcome"]) == {"died"}


@pytest.mark.parametrize(
    "name", ["no_intercept", "scaled", "no_weights_refit", "points_recalibrated", "rebalanced_recalibrated"]
)
def test_a_fitted_model_predicts_as_it_was_evaluated(name):
    model = Model.model_validate_json(run_all_options()["fitted_models"].filter(model=name)["definition"].item())
    cohort = simulate_cohort(sites=4)
    risks = model.predict(cohort).risk
    is_published = name in MODELS
    brier_row = get_metric_row(run_all_options(), name, "brier", evaluation="external" if is_published else "apparent")
    assert np.mean((risks - cohort.outcomes[model.outcome].value) ** 2) == pytest.approx(
        brier_row["estimate"], abs=1e-9
    )
    assert model.derived_on == ([] if name == "scaled" else ["ward"])
    assert (model.status == "fitted") != is_published


def test_the_fit_step_reads_only_the_scores_that_it_fits_to():
    settings = build_settings(models=list(MODELS), predictors={"age": "higher"}, recalibrate=["points"])
    required = [name for name, model in {**MODELS, "age": None}.items() if settings.needs_scores_to_fit(name, model)]
    assert required == ["points", "no_intercept", "scaled", "no_weights"]


def test_recalibration_keeps_the_ties_of_a_points_score():
    original = get_metric_row(run_all_options(0.4), "points", "auc", outcome="death_14d")
    row = get_metric_row(run_all_options(0.4), "points_recalibrated", "auc", outcome="death_14d", evaluation="apparent")
    assert get_interval(row) == get_interval(original)


def test_incomplete_models_have_a_reason():
    results = run_all_options()
    in_the_large = get_metric_row(results, "no_intercept", "calibration_in_the_large")
    assert in_the_large["estimate"] == pytest.approx(0, abs=1e-9)
    assert "intercept was fitted" in in_the_large["reason"]
    assert (
        "weights of this model were not found" in get_metric_row(results, "no_weights", "auc", outcome="died")["reason"]
    )
    assert set(results["metrics"].filter(model="no_weights_refit")["evaluation"]) == {"apparent", "bootstrap_corrected"}
    scaled = Model.model_validate_json(results["fitted_models"].filter(model="scaled")["definition"].item())
    assert scaled.terms["marker"].scale == pytest.approx(simulate_cohort().patients["marker"].std(ddof=0))


def test_a_direction_is_never_flipped():
    keys = {"outcome": "died", "predictors": {"age": "lower"}, "predictor_optimism": True, "bootstraps": 20}
    results = run_validation_analysis(
        simulate_cohort(), {"wrong": build_logit_model(age=-1.0, marker=-1.0)}, recalibrate=["wrong"], **keys
    )
    assert results["metrics"].filter(metric="auc")["estimate"].max() < 0.3
    assert results["fitted_models"].is_empty()
    curve = results["decision_curves"].filter(model="age")
    assert curve["net_benefit"].to_numpy() == pytest.approx(curve["net_benefit_treat_all"].clip(0).to_numpy())


def test_cutoffs_are_in_the_predictors_own_units():
    cohort = simulate_cohort()
    results = run_validation_analysis(cohort, outcome="died", predictors={"spo2": "lower"}, cutoffs={"spo2": [90]})
    among_dead = cohort.patients["spo2"].filter(cohort.outcomes["died"].value == 1)
    actual = results["threshold_metrics"].filter(metric="sensitivity", cutoff=90)["estimate"].item()
    assert actual == pytest.approx((among_dead <= 90).mean())


def test_the_reason_for_an_empty_side_of_a_cutoff_holds_in_either_direction():
    keys = {"outcome": "died", "predictors": {"spo2": "lower"}, "cutoffs": {"spo2": [0]}}
    rows = run_validation_analysis(simulate_cohort(), **keys)["threshold_metrics"]
    assert rows.filter(metric="ppv")["reason"].item() == "nobody is positive"


def test_the_reason_names_an_exclusion_that_removed_every_event():
    keys = {"outcome": "death_7d", "predictors": {"age": "higher"}, "exclude_early_events": {"within_hours": 168}}
    row = get_metric_row(run_validation_analysis(simulate_cohort(), **keys), "age", "auc")
    assert row["reason"] == "every patient with the event is excluded (death_7d within 168 hours)"


def test_comparisons_use_the_same_patients():
    cohort = simulate_cohort(missing=0.4)
    keys = {"outcome": "died", "predictors": {"age": "higher", "frail": "higher"}, "missing": "complete_case"}
    results = run_validation_analysis(cohort, {"m": build_logit_model()}, **keys)
    complete = cohort.take(cohort.patients["marker"].is_not_null().to_numpy())
    row = results["model_comparisons"].filter(model="m", is_best_predictor=True).row(0, named=True)
    assert (row["comparator"], row["n_patients"]) == ("age", len(complete))
    assert row["comparator_estimate"] == pytest.approx(
        compute_auc(complete.patients["age"].to_numpy(), complete.outcomes["died"].value)
    )
    assert results["exclusions"].select("model", "n_excluded").rows() == [("m", len(cohort) - len(complete))]
    alone = run_validation_analysis(complete, {"m": build_logit_model()}, **keys)["decision_curves"]
    assert_frame_equal(results["decision_curves"].filter(model="m"), alone.filter(model="m"))


def test_the_finding_names_only_external_models_superior_to_the_best_predictor():
    assert (
        "Clearly better than age alone on the same patients: true, no_intercept,"
        in get_findings(run_all_options())["died"]
    )
    assert "refit" not in get_findings(run_all_options())["died"]
    weak = run_validation_analysis(
        simulate_cohort(), {"points": build_points_model()}, outcome="died", predictors={"age": "higher"}
    )
    assert "No model clearly beats age" in get_findings(weak)["died"]


def test_subgroups_partition_the_cohort():
    rows = run_all_options(0.4)["metrics"].filter(model="true", metric="auc", outcome="died")
    totals = rows.group_by(pl.col("subgroup").str.split("=").list.first()).agg(pl.len(), pl.sum("n_patients"))
    assert sorted(totals.rows()) == [("all", 1, 400), ("frail", 2, 400), ("marker", 5, 400), ("site", 4, 400)]
    assert set(
        run_validation_analysis(simulate_cohort(), outcome="died", predictors={"age": "higher"})["metrics"]["subgroup"]
    ) == {"all"}


def test_observed_risk_by_points_and_tabulated_risks_of_zero():
    rows = run_all_options()["risk_by_points"]
    assert rows["published_risk"].to_list() == [0, 0.1, 0.5, 0.7]
    assert rows["estimate"].to_numpy() == pytest.approx((rows["n_events"] / rows["n_patients"]).to_numpy())
    assert get_metric_row(run_all_options(), "points", "brier")["n_patients"] == 400
    assert get_metric_row(run_all_options(), "points", "calibration_slope")["n_patients"] == 400 - rows["n_patients"][0]


def test_early_events_are_left_out_and_counted():
    cohort = simulate_cohort(missing=0.2)
    death = cohort.outcomes["death_in_hospital"]
    n_early = np.sum((death.ending == EventStatus.EVENT) & (death.days <= 1))
    keys = {"outcome": "died", "exclude_early_events": {"within_hours": 24, "outcome": "death_in_hospital"}}
    results = run_validation_analysis(cohort, {"m": build_logit_model()}, **keys)
    assert results["exclusions"]["n_excluded"].to_list() == [n_early]
    assert get_metric_row(results, "m", "auc")["n_events"] == death.value.sum() - n_early
    untimed = run_validation_analysis(
        cohort, {"m": build_logit_model()}, outcome="died", exclude_early_events={"within_hours": 4}
    )
    assert get_metric_row(untimed, "m", "auc")["reason"] == "early events cannot be left out: died has no times"


def test_early_events_unknown_outcomes_and_missing_scores_are_not_marked_as_used():
    rows = np.arange(80)
    days = np.select([rows == 0, rows == 1, rows == 3], [np.nan, 4 / 24, 4.1 / 24], 5)
    causes = np.where(np.isin(rows, [0, 4]), 0, 2 - rows % 2)  # row 4 is censored, and counts through the weights
    cohort = build_cohort(
        {"x": np.where(rows == 2, np.nan, MARKER[:80])}, [build_timed_outcome("ill", days, causes, 5)]
    )
    keys = {"predictors": {"x": "higher"}, "missing": "complete_case", "exclude_early_events": {"within_hours": 4}}
    results = run_validation_analysis(cohort, outcome="ill", **keys)
    assert np.flatnonzero(~np.any(results["used_patients"]["is_used"].to_list(), axis=0)).tolist() == [0, 1, 2]
    assert get_metric_row(results, "x", "auc")["n_patients"] == 77


def test_absent_inputs_and_source_data_are_marked():
    blank, logits = np.full((1, len(Y)), np.nan), AGE[None]
    candidates = [
        Candidate("absent", build_logit_model(), blank, blank, reason="the dataset lacks marker"),
        Candidate("home", build_logit_model(), logits, expit(logits), is_source=True),
    ]
    results = run_validation(
        build_settings(models="all", outcome="died", refit=["absent"]), REFERENCE, candidates, seed=1, workers=1
    )
    unscored = results["metrics"].filter(pl.col("model") != "home")
    assert set(unscored.select("estimate", "reason").rows()) == {(None, "the dataset lacks marker")}
    assert set(results["metrics"].filter(model="home")["evaluation"]) == {"apparent"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"value": np.zeros(60)}, "no events"),
        ({"value": np.ones(60)}, "every patient had the event"),
        ({"value": np.full(60, np.nan)}, "no patient has both the outcome and a score"),
        (
            {"value": np.full(60, np.nan), "ending": np.zeros(60, int), "days": np.ones(60)},
            "every patient was censored",
        ),
        (
            {"value": np.tile([1, np.nan], 30), "ending": np.tile([1, 0], 30), "days": np.ones(60)},
            "every patient without the event was censored",
        ),
        ({"is_binary": False}, "died is not a yes/no outcome"),
        ({"reason": "no deaths are recorded"}, "no deaths are recorded"),
    ],
)
def test_an_unusable_outcome_gives_nulls_with_the_reason(change, reason):
    cohort = simulate_cohort(60, missing=0.2)
    results = run_validation_analysis(
        replace(cohort, outcomes={"died": replace(cohort.outcomes["died"], **change)}),
        MODELS,
        outcome="died",
        **ALL_OPTIONS,
    )
    check_tables(results)
    assert results["metrics"]["estimate"].count() == 0
    assert get_metric_row(results, "true", "auc")["reason"] == reason


@pytest.mark.parametrize("n", [0, 1, 2, 3, 5, 8, 14, 30])
def test_tiny_cohorts_give_results_or_reasons(n):
    check_tables(run_validation_analysis(simulate_cohort(n, seed=n, missing=0.2, sites=3), MODELS, **ALL_OPTIONS))


def test_a_predictor_known_only_in_bands_has_a_reason():
    cohort = build_cohort(
        {"age": AGE * np.nan}, [build_untimed_outcome("died", Y)], ranges={"age": np.ones((len(Y), 2))}
    )
    results = run_validation_analysis(cohort, outcome="died", predictors={"age": "higher"})
    assert get_metric_row(results, "age", "auc")["reason"] == "age is known only as a range"


def test_constant_scores_give_results_or_reasons():
    cohort = simulate_cohort(60)
    cohort = replace(cohort, patients=cohort.patients.with_columns(age=1.0, marker=2.0, frail=True, spo2=90.0))
    results = run_validation_analysis(cohort, MODELS, outcome="died", **ALL_OPTIONS)
    check_tables(results)
    assert get_metric_row(results, "true", "auc")["estimate"] == 0.5
    assert get_metric_row(results, "true", "calibration_slope")["reason"] == "every patient has the same score"
    assert "cannot be standardised" in get_metric_row(results, "scaled", "auc")["reason"]


def test_settings_name_what_the_warehouse_must_give():
    settings = build_settings(models="all", predictors="gupta")
    assert (settings.get_model_names(), settings.get_outcome_names(), len(settings.get_optional_outcome_names())) == (
        [],
        [],
        8,
    )
    assert settings.get_predictor_directions()["spo2_room_air"] == "lower"
    settings = build_settings(models=["xie"], outcome="died", common_outcomes=["death_7d"])
    assert (settings.get_outcome_names(), settings.get_optional_outcome_names()) == (["died", "death_7d"], [])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "nothing to validate"),
        ({"models": ["xie"], "refit": ["hu"]}, "not under models"),
        ({"models": ["xie"], "cutoffs": {"hu": [0.1]}}, "not under models or predictors"),
        ({"predictors": {"age": "older"}}, "'higher' or 'lower'"),
    ],
)
def test_mistaken_settings_are_explained(keys, message):
    with pytest.raises(ValidationError, match=message):
        build_settings(**keys)
