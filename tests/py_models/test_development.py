"""The statistics of `kind: develop`, against R, the model's own SQL and known truths."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from py_models.evaluation.endpoint import Endpoint
from py_models.learners.config import LearnerConfig
from py_models.learners.training_pipeline import TrainingPipeline
from py_models.model.predictors import Predictors
from py_models.stats.resampling import create_rng
from py_models.tables import TABLES
from tests.py_models.development_cohorts import (
    build_cohort,
    get_metric_row,
    parse_models,
    run_development_analysis,
    score_in_sql,
    simulate_cohort,
    simulate_noise_cohort,
)

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "development.json").read_text())
INTERACTIONS = [("age", "sex"), ("crp", "smoker"), ("unit", "sex")]


@pytest.fixture(scope="module")
def reference_cohort():
    frame = pl.DataFrame(REFERENCE["patients"], strict=False)
    return build_cohort(frame.drop("y", "weight", "fold"), frame["y"])


def test_logistic_agrees_with_glm(reference_cohort):
    terms = run_development_analysis(reference_cohort, method="logistic", interactions=[("age", "smoker")])[
        "coefficients"
    ]
    assert terms["term"].to_list()[:3] == ["intercept", "age", "spline_1(age)"]
    for column in ("estimate", "std_error"):
        assert terms[column].to_list() == pytest.approx(REFERENCE["glm"][column], abs=1e-6)


def test_forward_selection_agrees_with_step(reference_cohort):
    terms = run_development_analysis(reference_cohort, method="forward_aic", spline_knots=0)["coefficients"].filter(
        pl.col("estimate") != 0
    )
    names = {"(Intercept)": "intercept", "smokerTRUE": "smoker", "unitb": "unit=b", "unitc": "unit=c"}
    expected = {names.get(name, name): value for name, value in REFERENCE["forward"].items()}
    assert dict(terms.select("term", "estimate").rows()) == pytest.approx(expected, abs=1e-6)


def test_corrected_metrics_agree_with_rms_validate(reference_cohort):
    results = run_development_analysis(reference_cohort, method="logistic", spline_knots=0, bootstraps=400)
    for name, expected in REFERENCE["corrected"].items():
        row = get_metric_row(results, "bootstrap_corrected", name)
        resampling_error = (row["ci_upper"] - row["ci_lower"]) / 3.92 * np.sqrt(1 / 400 + 1 / 4000)
        assert row["estimate"] == pytest.approx(expected, abs=3 * resampling_error)
        assert abs(get_metric_row(results, "apparent", name)["estimate"] - expected) > 3 * resampling_error


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "lasso"},
        {"method": "logistic", "spline_knots": 5},
        {"method": "forward_aic", "spline_knots": 0},
        {"method": "logistic", "imputation": "chained", "imputations": 2},
    ],
)
def test_sql_scores_what_python_validated(settings):
    main, other = simulate_cohort(900, has_missing=True), simulate_cohort(400, 1, has_missing=True, dataset="other")
    other.patients[list(range(0, 400, 10)), "unit"] = "annexe"
    results = run_development_analysis(main, {"elsewhere": other}, interactions=INTERACTIONS, outer_folds=2, **settings)
    model = parse_models(results)["new"]
    assert (model.status, model.derived_on, model.outcome) == ("fitted", ["ward"], "ill")
    assert np.abs(score_in_sql(model, main) - logit(results["prediction_stability"]["risk"].to_numpy())).max() < 1e-9

    scores = score_in_sql(model, other)
    is_scored = ~np.isnan(scores)
    y, risks = other.outcomes["ill"].value[is_scored], expit(scores[is_scored])
    assert get_metric_row(results, "external", "brier")["estimate"] == pytest.approx(
        brier_score_loss(y, risks), abs=1e-12
    )
    assert get_metric_row(results, "external")["estimate"] == pytest.approx(roc_auc_score(y, risks), abs=1e-9)
    assert results["exclusions"].select("cohort", "n_excluded").rows() == [("elsewhere", 40)]
    assert (~is_scored).sum() == 40


@pytest.mark.parametrize("imputation", ["median", "chained"])
def test_nothing_is_learned_from_rows_of_weight_zero(imputation):
    cohort, other = simulate_cohort(300, has_missing=True), simulate_cohort(300, 5, has_missing=True)
    weights = (np.arange(300) < 200).astype(float)
    config = LearnerConfig(predictors=["age", "noise", "smoker"], imputation=imputation)
    endpoint = Endpoint.from_cohort(cohort, "ill")
    fits = []
    for tail in (cohort.patients[200:], other.patients[200:].with_columns(pl.col("age") * 3)):
        columns = pl.concat([cohort.patients[:200], tail]).select(config.predictors)
        predictors = Predictors.from_cohort(build_cohort(columns, endpoint.value), config.predictors)
        fits.append(TrainingPipeline(config, predictors, endpoint).fit(weights, create_rng(1)).diagnostics)
    assert fits[0].design == fits[1].design
    assert fits[0].slopes == pytest.approx(fits[1].slopes, abs=1e-9)


def test_every_table_keeps_its_grain_whatever_the_workers():
    cohort = simulate_cohort(300, has_missing=True, sites=np.arange(300) % 3 * 10)
    held_out = {"a": simulate_cohort(100, 1, dataset="other"), "b": simulate_cohort(100, 2, dataset="other")}
    settings = {"bootstraps": 8, "imputation_bootstraps": 2, "imputations": 1, "leave_one_site_out": True, "repeats": 2}
    serial, parallel = (
        run_development_analysis(cohort, held_out, workers=workers, outer_folds=3, **settings) for workers in (1, 3)
    )
    for table in serial:
        assert_frame_equal(serial[table], parallel[table], check_exact=True)
    filled_tables = [name for name, table in TABLES.items() if table.schema == "marts" and serial[name].height]
    assert {"model_comparisons", "nomograms", "penalty_paths", "prediction_stability"} < set(filled_tables)
    for table in filled_tables:
        assert serial[table].height == serial[table].select(TABLES[table].grain).n_unique(), table
    assert set(serial["metrics"].filter(evaluation="external")["subgroup"]) == {"cohort=a", "cohort=b"}
    assert get_metric_row(serial, "leave_one_site_out", subgroup="site=10")["n_patients"] == 100


def test_nested_cross_validation_is_unbiased_on_noise_and_is_the_headline():
    runs = [
        run_development_analysis(simulate_noise_cohort(seed), spline_knots=0, bootstraps=5, outer_folds=5, folds=5)
        for seed in range(16)
    ]
    nested, corrected = (
        np.mean([get_metric_row(results, name)["estimate"] for results in runs])
        for name in ("cross_validated", "bootstrap_corrected")
    )
    assert nested == pytest.approx(0.5, abs=0.03)
    assert corrected > nested + 0.03
    assert {results["fit_summaries"]["headline_evaluation"].item() for results in runs} == {"cross_validated"}


def test_a_large_sample_prefers_the_bootstrap_and_selects_real_predictors():
    results = run_development_analysis(
        simulate_cohort(4000), bootstraps=20, outer_folds=5, spline_knots=0, method="forward_aic"
    )
    assert results["fit_summaries"]["headline_evaluation"].item() == "bootstrap_corrected"
    frequency = dict(results["term_selection"].select("term", "selection_frequency").rows())
    assert frequency["age"] == frequency["crp"] == 1
    assert frequency["noise"] < 0.8
    stability = results["prediction_stability"]
    assert stability["risk"].is_between(stability["risk_lower"], stability["risk_upper"]).mean() > 0.95
    assert 0 < stability["mean_absolute_difference"].mean() < 0.03


def test_repeated_tests_cannot_leak_across_folds():
    once = simulate_noise_cohort(3, n=100, p=20)
    copies = np.repeat(np.arange(100), 4)
    columns, y = once.patients.select(list(once.variables))[copies], once.outcomes["ill"].value[copies]
    linked, unlinked = (
        run_development_analysis(build_cohort(columns, y, persons=ids), method="logistic", spline_knots=0)
        for ids in (copies, None)
    )
    assert linked["prediction_stability"]["fold"].to_numpy().reshape(100, 4).std(axis=1).max() == 0
    assert (
        get_metric_row(linked, "cross_validated")["estimate"]
        < get_metric_row(unlinked, "cross_validated")["estimate"] - 0.1
    )


def test_nomogram_points_add_up_to_the_models_risk():
    results = run_development_analysis(simulate_cohort(900), method="logistic", interactions=[("age", "sex")])
    table = results["nomograms"]
    totals, axes = table.filter(axis="total points"), table.filter(pl.col("axis") != "total points")
    assert axes["points"].max() == pytest.approx(100)
    selected = {row["axis"]: row for row in axes.filter(point=1).iter_rows(named=True)}
    age, sex = selected["age*sex"]["label"].split(", ")
    patient = {"age": [float(age)], "sex": [sex], "unit": [selected["unit"]["label"]], "smoker": [True]}
    patient |= {name: [selected[name]["predictor_value"]] for name in ("crp", "noise")}
    interpolated = np.interp(
        sum(row["points"] for row in selected.values()), totals["points"], logit(totals["risk"].to_numpy())
    )
    assert interpolated == pytest.approx(
        score_in_sql(parse_models(results)["new"], build_cohort(patient, [0]))[0], abs=1e-6
    )


def test_a_calibrated_two_level_model_is_useful_between_its_risks():
    cohort = build_cohort({"flag": np.arange(100) >= 50}, np.repeat([1, 0, 1, 0], [5, 45, 30, 20]))
    results = run_development_analysis(cohort, method="logistic", repeats=0)
    limits = [get_metric_row(results, "apparent", f"useful_{end}_threshold")["estimate"] for end in ("from", "to")]
    assert limits == [0.101, 0.599]


def test_testing_policy_counts():
    cohort = simulate_cohort()
    results = run_development_analysis(cohort, cutoffs=[0.3])
    is_tested, y = results["prediction_stability"]["risk"].to_numpy() >= 0.3, cohort.outcomes["ill"].value == 1
    actual = dict(results["threshold_metrics"].filter(evaluation="apparent").select("metric", "estimate").rows())
    assert actual["positives_retained"] == pytest.approx(is_tested[y].mean())
    assert actual["negative_tests_avoided"] == pytest.approx(1 - is_tested[~y].mean())
    assert actual["tests_avoided"] == pytest.approx(1 - is_tested.mean())
