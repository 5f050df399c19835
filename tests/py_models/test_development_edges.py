"""Degenerate data give `kind: develop` a correct result or a reason."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from py_models.analyses.development.settings import Develop
from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.runner import run_analysis
from py_models.cohort import EventStatus, Variable
from py_models.model.model import Model
from tests.py_models.development_cohorts import (
    build_candidate,
    build_cohort,
    build_settings,
    get_metric_row,
    get_single_row,
    list_unused_rows,
    parse_models,
    run_development_analysis,
    run_frozen_analysis,
    simulate_cohort,
    simulate_noise_cohort,
)

METHODS = ["lasso", "logistic", "forward_aic"]
MARKER = np.random.default_rng(1).normal(size=80) + np.arange(80) % 2
ENTRY = {"kind": "develop", "dataset": "ward", "outcome": "ill", "predictors": ["age", "sex"]}


def replace_columns(cohort, **columns):
    return build_cohort(cohort.patients.select(*cohort.variables, **columns), cohort.outcomes["ill"].value)


def replace_outcome(cohort, **changes):
    return replace(cohort, outcomes={"ill": replace(cohort.outcomes["ill"], **changes)})


@pytest.mark.parametrize("method", METHODS)
def test_redundant_columns_are_named_and_change_nothing(method):
    plain = simulate_cohort(300)
    padded = replace_columns(
        plain,
        flat=pl.lit(0.1),
        months=pl.col("age") * 12,
        blank=pl.lit(None, pl.Float64),
        no_level=pl.lit(None, pl.String),
        one_level=pl.lit("x"),
    )
    expected, actual = (
        run_development_analysis(cohort, method=method, outer_folds=2)["coefficients"] for cohort in (plain, padded)
    )
    assert actual["estimate"].drop_nulls().to_list() == pytest.approx(expected["estimate"].to_list(), abs=1e-9)
    reasons = dict(actual.select("term", "reason").rows())
    assert reasons["flat"] == reasons["one_level=x"] == "the same for every patient"
    assert reasons["blank"] == reasons["no_level"] == "missing for every patient"
    assert reasons["months"] == "repeats age"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("share", [1, 0.3])
def test_separation_gives_finite_coefficients(method, share):
    cohort = simulate_cohort(300)
    flag = (cohort.outcomes["ill"].value == 1) & (np.arange(300) < 300 * share)
    results = run_development_analysis(
        replace_columns(cohort, flag=pl.Series(flag)), method=method, outer_folds=2, bootstraps=2
    )
    assert 2 < results["coefficients"].filter(term="flag")["estimate"].item() < 12
    if method != "lasso" or share == 1:
        assert results["fit_summaries"]["is_firth"].item()
        assert "separation" in results["findings"]["topic"]


@pytest.mark.parametrize(
    ("corrupt", "reason"),
    [
        (lambda cohort: cohort.take(np.zeros(100, dtype=bool)), "no patients"),
        (lambda cohort: replace_outcome(cohort, value=np.zeros(100)), "no events"),
        (lambda cohort: replace_outcome(cohort, value=1.0 * (np.arange(100) < 4)), "too few events: 4"),
        (lambda cohort: replace_outcome(cohort, value=1.0 * (np.arange(100) > 4)), "too few non-events: 5"),
        (lambda cohort: replace_outcome(cohort, is_binary=False), "not a yes/no outcome"),
        (lambda cohort: replace_outcome(cohort, reason="no deaths are recorded"), "no deaths are recorded"),
        (lambda cohort: build_cohort({"flat": np.ones(100)}, cohort.outcomes["ill"].value), "no predictor varies"),
    ],
)
def test_no_model_comes_with_a_reason(corrupt, reason):
    results = run_development_analysis(corrupt(simulate_cohort(100)), {"later": simulate_cohort(50, 1)}, bootstraps=2)
    assert results["fitted_models"].is_empty()
    assert results["metrics"]["estimate"].is_null().all()
    assert results["metrics"]["reason"].str.contains(reason).all()
    assert reason in results["findings"]["finding"].item()


@pytest.mark.parametrize("seed", range(6))
def test_small_incomplete_cohorts_give_a_number_or_a_reason(seed):
    cohort = simulate_cohort(40, seed, has_missing=True, sites=np.arange(40) // 19, persons=np.arange(40) % 36)
    results = run_development_analysis(
        cohort,
        {"tiny": simulate_cohort(seed % 4, seed, dataset="other")},
        method=METHODS[seed % 3],
        imputation="chained" if seed % 2 else "median",
        imputations=2,
        interactions=[("unit", "sex")],
        bootstraps=3,
        outer_folds=2,
        leave_one_site_out=True,
    )
    for table in ("metrics", "threshold_metrics", "coefficients"):
        rows = results[table]
        is_withheld = rows["reason"].str.starts_with("no interval").fill_null(False)
        assert (rows["estimate"].is_null() == (rows["reason"].is_not_null() & ~is_withheld)).all()
        assert rows.filter(is_withheld)["ci_lower"].count() == 0


def test_selection_that_all_but_separates_is_corrected_too():
    results = run_development_analysis(
        simulate_noise_cohort(1, n=60, p=100), method="forward_aic", spline_knots=0, outer_folds=2
    )
    assert results["fit_summaries"]["is_firth"].item()
    assert results["coefficients"]["estimate"].abs().max() < 10


def test_a_model_that_selects_nothing_is_still_a_model():
    results = run_development_analysis(
        build_cohort({"x": np.arange(80.0) // 2}, np.arange(80) % 2), method="forward_aic"
    )
    model = parse_models(results)["new"]
    assert (model.terms, model.intercept) == ({}, pytest.approx(0))
    assert get_metric_row(results, "apparent")["estimate"] == 0.5
    assert results["nomograms"]["reason"].item() == "no predictor was selected"


def test_shared_persons_and_unknown_outcomes_are_counted():
    cohort = simulate_cohort(500, persons=np.arange(500) % 480)
    value, ending = cohort.outcomes["ill"].value.copy(), np.full(500, EventStatus.UNKNOWN)
    value[100:107], ending[100:103] = np.nan, EventStatus.CENSORED
    cohort, is_early = replace_outcome(cohort, value=value, ending=ending, days=np.ones(500)), np.arange(500) < 300
    results = run_development_analysis(cohort.take(is_early), {"later": cohort.take(~is_early)}, method="logistic")
    assert results["exclusions"].select("cohort", "reason", "n_excluded").rows() == [
        ("later", "the same person is in the development cohort", 20),
        ("main", "outcome not known", 4),
    ]
    assert [get_metric_row(results, name)["n_patients"] for name in ("apparent", "holdout")] == [296, 180]


def split_overlapping_cohorts(**columns):
    """Row 0 has no outcome, and rows 48 and 49 are in both cohorts."""
    rows = np.arange(80)
    cohort = build_cohort(columns, np.where(rows == 0, np.nan, rows % 2))
    return cohort.take(rows < 50), {"later": cohort.take(rows >= 48)}


def test_training_persons_and_unseen_levels_are_not_used_in_a_held_out_cohort():
    units = ["east", "west", "west"] * 26 + ["east", "new"]
    results = run_development_analysis(
        *split_overlapping_cohorts(marker=MARKER, unit=units), method="logistic", repeats=0
    )
    assert [list_unused_rows(results, label) for label in ("main", "later")] == [[0], [0, 1, 31]]
    assert [get_metric_row(results, name)["n_patients"] for name in ("apparent", "holdout")] == [49, 29]


def test_a_frozen_model_does_not_use_unscored_patients_or_held_out_training_persons():
    main, held_out = split_overlapping_cohorts(marker=np.where(np.arange(80) == 2, np.nan, MARKER))
    terms = {"marker": {"linear": "marker", "coefficient": 1}}
    model = Model(title="Frozen", output="logit", inputs={"marker": "number"}, intercept=0, terms=terms)
    results = run_frozen_analysis(model, main, np.arange(50) >= 10, held_out)
    assert [list_unused_rows(results, label) for label in ("main", "later")] == [[0, 2], [0, 1]]
    counts = [get_metric_row(results, name)["n_patients"] for name in ("apparent", "prospective", "holdout")]
    assert counts == [40, 8, 30]


def test_another_dataset_may_reuse_ids_but_not_change_units():
    main, other = (
        simulate_cohort(300, persons=np.arange(300)),
        simulate_cohort(100, 1, dataset="other", persons=np.arange(100)),
    )
    assert (
        get_metric_row(run_development_analysis(main, {"x": other}, method="logistic"), "external")["n_patients"] == 100
    )
    converted = replace(other, variables={**other.variables, "crp": Variable("number", "mg/dL")})
    assert (
        "another type or unit"
        in get_metric_row(run_development_analysis(main, {"x": converted}, method="logistic"), "external")["reason"]
    )


def test_a_predictor_that_validation_lacks_is_reported():
    other = simulate_cohort(100, 1, dataset="other")
    other = replace(other, patients=other.patients.with_columns(crp=pl.lit(None, pl.Float64)))
    findings = run_development_analysis(simulate_cohort(300), {"x": other}, method="logistic")["findings"]
    assert "has crp" in findings.filter(topic="missing in x")["finding"].item()


def test_a_predictor_known_only_in_bands_is_usable():
    cohort = simulate_cohort(2000)
    low = cohort.patients["age"].to_numpy() // 10 * 10
    bands = {"age": np.column_stack([low, low + 10])}
    banded = build_cohort({"age": np.full(2000, np.nan)}, cohort.outcomes["ill"].value, ranges=bands)
    assert get_metric_row(run_development_analysis(banded, method="logistic"), "cross_validated")["estimate"] > 0.65


def test_eligibility_carries_over_unless_restated():
    held_out = {"later": {"dataset": "ward"}, "anyone": {"dataset": "ward", "eligibility": []}}
    cohorts = Develop(**ENTRY, eligibility=["age >= 18"], where="site = 'A'", validate_on=held_out).get_cohorts()
    assert {name: (each.eligibility, each.where) for name, each in cohorts.items()} == {
        "main": (["age >= 18"], "site = 'A'"),
        "later": (["age >= 18"], None),
        "anyone": ([], None),
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predictors": ["age", "age"]}, "more than once"),
        ({"interactions": [["age", "crp"]]}, "two different predictors"),
        ({"interactions": [["age", "sex"], ["sex", "age"]]}, "a pair more than once"),
        ({"validate_on": {"main": {"dataset": "ward"}}}, "another name"),
        ({"spline_knots": 2}, "0, 3, 4"),
        ({"method": "laso"}, "use one of lasso, logistic"),
    ],
)
def test_invalid_settings_are_rejected(change, message):
    with pytest.raises(ValidationError, match=message):
        Develop(**ENTRY | change)


def test_an_exactly_balanced_predictor_is_reported_as_having_no_signal():
    cohort = build_cohort({"age": np.tile([40.0, 50, 60, 70, 80], 40)}, np.arange(200) < 50)
    results = run_development_analysis(cohort, method="logistic", spline_knots=0)
    assert get_metric_row(results, "apparent")["estimate"] == pytest.approx(0.5)
    assert get_metric_row(results, "cross_validated")["ci_upper"] < 0.5
    assert "no signal" in get_single_row(results, "findings", topic="headline")["finding"]
    assert results["nomograms"]["reason"].to_list() == ["no predictor changes the risk"]


def test_a_comparator_of_points_ties_totals_that_differ_by_rounding_error():
    cohort, model = simulate_cohort(200), Model(title="points", output="points", inputs={"age": "number"}, terms={})
    totals = np.where(cohort.outcomes["ill"].value == 1, 0.1 + 0.2, 0.3)
    settings = build_settings(cohort, None, method="logistic", repeats=0, compare_with={"models": ["points"]})
    scores = {"main": {"points": build_candidate("points", model, totals)}}
    results = run_analysis(AnalysisInput("new", settings, 1, {"main": cohort}, scores=scores))
    assert get_metric_row(results, "apparent", model="points")["estimate"] == 0.5


def test_no_model_is_fitted_if_only_test_patients_reach_the_horizon():
    cohort, options = simulate_cohort(200), {"method": "logistic", "repeats": 0, "split": {"test_share": 0.4}}
    is_test = (run_development_analysis(cohort, **options)["patient_assignments"]["patient_group"] == "test").to_numpy()
    endings = np.resize([EventStatus.EVENT, EventStatus.COMPETING, EventStatus.CENSORED], 200)
    endings[is_test & (endings == EventStatus.CENSORED)] = EventStatus.EVENT_FREE
    days = np.select([endings == EventStatus.CENSORED, endings == EventStatus.EVENT_FREE], [14.0, 28.0], 7.0)
    value = np.where(endings == EventStatus.CENSORED, np.nan, endings == EventStatus.EVENT)
    outcome = replace(cohort.outcomes["ill"], value=value, ending=endings, days=days, horizon_days=28)
    results = run_development_analysis(replace(cohort, outcomes={"ill": outcome}), **options)
    assert results["fit_summaries"]["reason"].to_list() == ["follow-up ends before the horizon"]
