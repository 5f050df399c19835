"""`kind: develop` with the IMPACC study's options."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pydantic import ValidationError
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from py_models.analyses.development.settings import Develop
from py_models.cohort import Assay
from py_models.tables import TABLES
from tests.py_models.development_cohorts import (
    build_cohort,
    get_single_row,
    parse_models,
    run_development_analysis,
    score_in_sql,
    simulate_noise_cohort,
)
from tests.py_models.omics_cohorts import MARKERS, simulate_omics_cohort

ROOT = Path(__file__).parents[2]
R = json.loads((ROOT / "tests" / "reference" / "omics.json").read_text())
OLINK = {"assays": ["olink"]}
STUDY = {"split": {}, "balance": True, "method": "lasso_and_aic", "spline_knots": 0, "folds": 3, "outer_folds": 3}


def test_balancing_gives_the_coefficients_of_duplication_with_sandwich_errors():
    assay = Assay(["first", "second"], np.array(R["x"], dtype=np.float32)[:, :2])
    cohort = replace(build_cohort({"age": np.array(R["age"], dtype=float)}, R["y"]), assays={"olink": assay})
    results = run_development_analysis(cohort, method="logistic", spline_knots=0, balance=True, omics=OLINK, repeats=0)
    clinical, added = (results["coefficients"].filter(model=name) for name in ("new", "new_plus_olink"))
    assert clinical["estimate"].to_list() == pytest.approx([*R["duplicated"], logit(0.25)])
    assert clinical["std_error"][:2].to_list() == pytest.approx(R["sandwich"])
    added = pl.concat(added.filter(term=term) for term in ("intercept", "age", "first", "second"))
    assert added["estimate"].to_list() == pytest.approx(R["refit"])
    assert added["std_error"].to_list() == pytest.approx(R["refit_sandwich"])
    gain = get_single_row(results, "model_comparisons", model="new_plus_olink", evaluation="apparent")
    assert gain["p_value"] == pytest.approx(R["delong_p"])

    balanced = expit(R["offset"])[np.array(R["y"]) == 1]
    at_half = get_single_row(results, "threshold_metrics", model="new", cutoff=0.25, metric="sensitivity")
    assert at_half["estimate"] == pytest.approx(np.mean(balanced >= 0.5))


def test_stacked_imputations_do_not_shrink_the_sandwich():
    cohort, settings = (
        simulate_omics_cohort(has_missing=True),
        {"method": "logistic", "balance": True, "repeats": 0, "spline_knots": 0},
    )
    median, chained = (
        get_single_row(run_development_analysis(cohort, imputation=method, **settings), "coefficients", term="oxygen")[
            "std_error"
        ]
        for method in ("median", "chained")
    )
    assert chained == pytest.approx(median, rel=0.05)


def test_balanced_aic_selects_noise_at_the_nominal_rate():
    """16% of noise lowers AIC. At 10% events, weights that merely sum to n would let in 40%."""
    cohort = simulate_noise_cohort(0, n=3000, p=60)
    cohort = build_cohort(cohort.patients.select(list(cohort.variables)), np.arange(3000) % 10 == 0)
    results = run_development_analysis(cohort, method="forward_aic", balance=True, spline_knots=0, repeats=0)
    assert 0.05 < results["term_selection"]["is_selected"].mean() < 0.28


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "logistic", "imputation": "chained", "imputations": 2, "balance": True},
        {"method": "forward_aic", "imputation": "forest", "forest_trees": 3, "balance": True},
        {"method": "lasso_and_aic"},
    ],
)
def test_simulated_markers_are_found_and_sql_scores_what_was_validated(settings):
    main, other = (
        simulate_omics_cohort(700, has_missing=True),
        simulate_omics_cohort(300, 1, has_missing=True, dataset="other"),
    )
    olink = other.assays["olink"]
    other = replace(other, assays={**other.assays, "olink": Assay(olink.features[::-1], olink.values[:, ::-1])})
    results = run_development_analysis(
        main, {"elsewhere": other}, omics={"assays": ["rna", "olink"]}, repeats=0, **settings
    )
    models = parse_models(results)
    searched = ["new_plus_olink", "new_olink_alone", "new_plus_all_assays"]
    assert set(models) == {"new", "new_plus_rna", "new_rna_alone", *searched}
    assert all(set(MARKERS) < set(models[name].inputs) for name in searched)
    assert "oxygen" in models["new_plus_olink"].inputs.keys() - models["new_olink_alone"].inputs.keys()
    for marker, effect in MARKERS.items():
        row = get_single_row(results, "coefficients", model="new_plus_olink", term=marker)
        assert abs(row["estimate"] - effect) < 3 * row["std_error"] < 0.6

    y, clinical = other.outcomes["ill"].value, score_in_sql(models["new"], other, "risk")
    for name, model in models.items():
        risks = score_in_sql(model, other, "risk")
        is_scored = ~np.isnan(risks)
        brier = get_single_row(results, "metrics", model=name, evaluation="external", metric="brier")
        assert brier["estimate"] == pytest.approx(brier_score_loss(y[is_scored], risks[is_scored]), abs=1e-12)
        assert abs(np.nanmean(score_in_sql(model, main, "risk")) - main.outcomes["ill"].value.mean()) < 0.03
        if name != "new":
            assert get_single_row(results, "exclusions", model=name, cohort="elsewhere")["n_excluded"] == np.sum(
                ~is_scored
            )
            gain = roc_auc_score(y[is_scored], risks[is_scored]) - roc_auc_score(y[is_scored], clinical[is_scored])
            assert get_single_row(results, "model_comparisons", model=name, evaluation="external")[
                "estimate"
            ] == pytest.approx(gain)


def test_nothing_is_learned_from_test_patients():
    cohort, other = simulate_omics_cohort(has_missing=True), simulate_omics_cohort(seed=1, has_missing=True)
    settings = STUDY | {"imputation": "forest", "forest_trees": 3, "omics": OLINK, "repeats": 0}
    settings["predictors"] = ["oxygen", "age", "crp"]
    before = run_development_analysis(cohort, **settings)
    is_test = (before["patient_assignments"]["patient_group"] == "test").alias("is_test")
    for _, part in cohort.patients.with_columns(is_test).group_by("site"):
        assert abs(part["is_test"].sum() - 0.4 * part.height) < 1

    columns = cohort.patients.select(
        pl.when(is_test).then(other.patients[name]).otherwise(name).alias(name) for name in settings["predictors"]
    )
    y = np.where(is_test, other.outcomes["ill"].value, cohort.outcomes["ill"].value)
    values = np.where(is_test.to_numpy()[:, None], other.assays["olink"].values, cohort.assays["olink"].values)
    assays = {"olink": replace(cohort.assays["olink"], values=values)}
    after = run_development_analysis(
        replace(build_cohort(columns, y, sites=cohort.patients["site"]), assays=assays), **settings
    )
    assert_frame_equal(before["patient_assignments"], after["patient_assignments"])
    assert_frame_equal(before["fitted_models"], after["fitted_models"])


def test_noise_gains_in_training_and_not_out_of_sample():
    omics = {**OLINK, "alone": False}
    cohorts = [simulate_omics_cohort(300, seed, features=500, effect=0) for seed in range(8)]
    gains = pl.concat(run_development_analysis(cohort, omics=omics, **STUDY)["model_comparisons"] for cohort in cohorts)
    means = dict(gains.group_by("evaluation").agg(pl.mean("estimate")).iter_rows())
    assert max(means["cross_validated"], means["split_sample"]) < 0 < 0.03 < means["apparent"]


def test_every_table_keeps_its_marts_grain_whatever_the_workers():
    cohort, held_out = (
        simulate_omics_cohort(has_missing=True),
        {"a": simulate_omics_cohort(80, 1, dataset="x"), "b": simulate_omics_cohort(9, dataset="y")},
    )
    held_out["b"] = replace(held_out["b"], assays={})
    settings = STUDY | {"omics": {"assays": ["olink", "rna"], "bootstraps": 6}, "bootstraps": 8, "repeats": 2}
    settings |= {"subgroups": ["sex"], "compare_with": {"models": ["new"], "predictors": {"oxygen": "lower"}}}
    settings["scores"] = {"new": cohort.patients["crp"].to_numpy()}
    serial, parallel = (run_development_analysis(cohort, held_out, workers=workers, **settings) for workers in (1, 3))
    for table, frame in serial.items():
        assert_frame_equal(frame, parallel[table], check_exact=True)
        if table in TABLES and TABLES[table].schema:
            assert not frame.select(TABLES[table].grain).is_duplicated().any(), table
    assert not serial["exclusions"].drop("n_excluded").is_duplicated().any()
    assert serial["metrics"].filter(pl.col("estimate").is_null() & pl.col("reason").is_null()).is_empty()

    frequencies = serial["term_selection"].filter(model="new_plus_olink")
    assert frequencies["selection_frequency"].sum() == pytest.approx(4)
    assert frequencies.filter(term="IL-6")["selection_frequency"].item() == 1
    assert get_single_row(serial, "fit_summaries", model="new_plus_olink")["n_bootstraps"] == 6
    assert (
        get_single_row(
            serial,
            "model_comparisons",
            model="new_plus_olink",
            evaluation="cross_validated",
            subgroup="all",
            comparator="new",
        )["estimate"]
        > 0
    )


def test_a_score_is_compared_on_the_patients_who_have_it_and_subgroups_are_counted():
    cohort = simulate_omics_cohort()
    y, is_female = cohort.outcomes["ill"].value, (cohort.patients["sex"] == "female").to_numpy()
    y[::9] = np.nan
    sofa = np.where(np.arange(500) % 4, -cohort.patients["oxygen"].to_numpy() // 50, np.nan)
    settings = {"predictors": ["oxygen", "age"], "compare_with": {"models": ["sofa"]}, "subgroups": ["sex"]}
    results = run_development_analysis(cohort, **STUDY, **settings, repeats=0, scores={"sofa": sofa})

    test_ids = results["patient_assignments"].filter(patient_group="test")["patient_id"].implode()
    is_test = cohort.patients["patient_id"].is_in(test_ids).to_numpy()
    risks = score_in_sql(parse_models(results)["new"], cohort, "risk")
    for subgroup, mask in {"all": is_test, "sex=female": is_test & is_female}.items():
        both = mask & ~np.isnan(sofa)
        row = get_single_row(results, "model_comparisons", evaluation="split_sample", subgroup=subgroup)
        expected = [both.sum(), roc_auc_score(y[both], risks[both]), roc_auc_score(y[both], sofa[both])]
        assert [row["n_patients"], row["model_estimate"], row["comparator_estimate"]] == pytest.approx(expected)
    on_test = {"model": "new", "evaluation": "split_sample"}
    row = get_single_row(results, "population_accuracy", **on_test, subgroup="sex=female", metric="specificity")
    assert (row["cutoff"], row["reference"]) == (pytest.approx(np.nanmean(y[~is_test])), "sex=male")
    assert row["estimate"] == pytest.approx(np.mean(risks[is_test & is_female & (y == 0)] < row["cutoff"]))


def test_a_comparator_is_classified_at_a_cutoff_learned_from_the_training_patients():
    cohort, comparators = simulate_omics_cohort(), {"predictors": {"oxygen": "lower", "age": "lower"}}
    results = run_development_analysis(cohort, split={}, compare_with=comparators, subgroups=["sex"], outer_folds=2)
    oxygen, y = cohort.patients["oxygen"].to_numpy(), cohort.outcomes["ill"].value
    is_test, is_male = (
        (results["patient_assignments"]["patient_group"] == "test").to_numpy(),
        (cohort.patients["sex"] == "male").to_numpy(),
    )
    fit = LogisticRegression(C=1e12, class_weight="balanced", solver="newton-cholesky", tol=1e-10)
    fit.fit(oxygen[~is_test, None], y[~is_test])
    cutoff = -fit.intercept_[0] / fit.coef_[0, 0]

    tables = {"threshold_metrics": ("all", is_test), "population_accuracy": ("sex=male", is_test & is_male)}
    for table, (subgroup, mask) in tables.items():
        for metric, outcome in (("sensitivity", 1), ("specificity", 0)):
            row = get_single_row(
                results, table, model="oxygen", evaluation="split_sample", subgroup=subgroup, metric=metric
            )
            expected = np.mean((oxygen[mask & (y == outcome)] <= cutoff) == outcome)
            assert [row["cutoff"], row["estimate"]] == pytest.approx([cutoff, expected])
        assert results[table].filter(model="age").is_empty(), "age is risky the other way"
        assert results[table].filter(model="oxygen", evaluation="cross_validated").is_empty()


def test_missingness_limits_count_only_patients_with_a_sample():
    cohort = simulate_omics_cohort(has_missing=True)
    values = cohort.assays["olink"].values
    values[:200], values[200:300, 0] = np.nan, np.nan
    results = run_development_analysis(cohort, omics=OLINK, max_missing=0.08, method="logistic", repeats=0)
    assert (
        get_single_row(results, "coefficients", model="new", term="crp")["reason"] == "missing for over 8% of patients"
    )
    assert {"IL-6", "crp", "LTA", "age"} & parse_models(results)["new_plus_olink"].inputs.keys() == {"LTA", "age"}
    assert (
        get_single_row(results, "outcome_group_tests", characteristic="IL-6")["reason"] == "missing in too many samples"
    )
    row, is_event = (
        get_single_row(results, "outcome_group_tests", characteristic="LTA"),
        cohort.outcomes["ill"].value == 1,
    )
    assert row["mean_in_events"] == pytest.approx(np.nanmean(values[is_event, 2]))
    assert row["statistic"] < 0 < row["p_value"] < row["q_value"] < 0.05


def test_agreement_keeps_what_both_methods_choose():
    cohort, settings = simulate_noise_cohort(3, n=300, p=15), {"spline_knots": 0, "repeats": 0}
    lasso, forward, both, first = (
        set(run_development_analysis(cohort, **settings, **method)["term_selection"].filter("is_selected")["term"])
        for method in (
            {"method": "lasso"},
            {"method": "forward_aic"},
            {"method": "lasso_and_aic"},
            {"method": "forward_aic", "max_predictors": 1},
        )
    )
    assert lasso != forward
    assert both == lasso & forward
    assert len(first) == 1 and first < forward


@pytest.mark.parametrize(
    ("corrupt", "reason"),
    [
        (lambda values: values * np.nan, "no training patient has a sample"),
        (lambda values: np.where(np.arange(200)[:, None] < 12, values, np.nan), "fewer than 10 events"),
        (lambda values: values * 0, "no feature both varies"),
    ],
)
def test_an_unusable_assay_has_a_reason_and_the_clinical_model_goes_on(corrupt, reason):
    cohort = simulate_omics_cohort(200)
    assays = {"olink": replace(cohort.assays["olink"], values=corrupt(cohort.assays["olink"].values))}
    results = run_development_analysis(replace(cohort, assays=assays), omics=OLINK, outer_folds=2, method="logistic")
    assert list(parse_models(results)) == ["new"]
    assert results["metrics"].filter(model="new_plus_olink")["reason"].str.contains(reason).all(ignore_nulls=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"omics": {"assays": ["olink", "olink"]}}, "listed once"),
        ({"omics": {"assays": ["rna-seq", "rna.seq"]}}, "differ in their letters"),
        ({"max_predictors": 3}, "needs the method"),
        ({"compare_with": {"models": ["sofa"], "predictors": {"sofa": "higher"}}}, "both a model and a predictor"),
    ],
)
def test_invalid_settings_are_rejected(change, message):
    with pytest.raises(ValidationError, match=message):
        Develop(kind="develop", dataset="ward", outcome="ill", predictors=["age"], **change)
