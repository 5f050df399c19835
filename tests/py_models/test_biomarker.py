"""`kind: biomarker` as a whole: its results, exclusions and failure reasons."""

from dataclasses import replace

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pydantic import ValidationError
from scipy.special import expit

from py_models.model.model import Model
from py_models.tables import TABLES
from tests.py_models.biomarker_cohorts import (
    IFI27,
    SCORE,
    build_samples,
    get_added_value,
    get_single_row,
    run_biomarker_analysis,
    simulate_cohort,
    simulate_repeated_samples,
)
from tests.py_models.validation_cohorts import build_cohort, build_timed_outcome, build_untimed_outcome

ALL_OPTIONS = {
    "scores": SCORE,
    "comparators": {"crp": {"direction": "higher", "cutoff": 30}, "diabetes": {"direction": "higher"}},
    "predictors": ["age", "crp", "stage", "diabetes"],
    "log_scale": ["crp"],
    "imputations": 3,
    "bootstraps": 6,
    "repeated": {"days": [1, 3], "stage": "stage"},
}
EXPECTED_TABLES = [
    "metrics",
    "threshold_metrics",
    "roc_curves",
    "binormal_roc_curves",
    "calibration_curves",
    "decision_curves",
    "coefficients",
    "model_comparisons",
    "reclassification",
    "population_accuracy",
    "variable_summaries",
    "auxiliary_coefficients",
    "sample_sizes",
    "imputation_diagnostics",
]
WHOLE_COHORT_KEY = {"model": "IFI27", "subgroup": "all"}


def replace_columns(cohort, **columns):
    return replace(cohort, patients=cohort.patients.with_columns(**columns))


def score_in_sql(results, name, cohort):
    model = Model.model_validate_json(get_single_row(results, "fitted_models", model=name)["definition"])
    score = model.to_sql(with_ranges=False)["score"]
    return model, duckdb.from_arrow(cohort.patients.to_arrow()).select(score).pl().to_series().to_numpy()


def get_confusion_counts(results, **filters):
    cells = ("true_positives", "false_positives", "false_negatives", "true_negatives")
    return [get_single_row(results, "threshold_metrics", **filters, metric=cell)["estimate"] for cell in cells]


@pytest.fixture(scope="module")
def full_analysis():
    cohort = simulate_cohort(missing=0.2, site=["A", "B"] * 150)
    return (
        cohort,
        simulate_repeated_samples(cohort),
        run_biomarker_analysis(cohort, simulate_repeated_samples(cohort), **ALL_OPTIONS),
    )


@pytest.mark.parametrize("name", EXPECTED_TABLES)
def test_every_table_is_filled_at_its_grain(full_analysis, name):
    table = full_analysis[2][name]
    assert table.height
    assert not table.select(column for column in TABLES[name].grain if column != "analysis").is_duplicated().any()


def test_results_depend_on_neither_workers_nor_the_order_of_samples(full_analysis):
    cohort, samples, results = full_analysis
    rerun = run_biomarker_analysis(cohort, samples.sample(fraction=1, shuffle=True, seed=0), workers=2, **ALL_OPTIONS)
    for name, table in results.items():
        assert_frame_equal(table, rerun[name], check_exact=True)


def test_imputation_keeps_every_patient_and_finds_the_simulated_effects():
    cohort = simulate_cohort(3000, missing=0.3)
    entry = {"predictors": ["age", "HLA-DPB1"], "markers": {**IFI27, "noise": {"direction": "higher"}}}
    results = run_biomarker_analysis(cohort, **entry)
    for term, truth in {"intercept": -1.2, "age": 1, "IFI27": 1, "HLA-DPB1": -0.5}.items():
        row = get_single_row(results, "coefficients", model="clinical_plus_IFI27", term=term)
        assert abs(row["estimate"] - truth) < 3 * row["std_error"]
    assert get_added_value(results, model="IFI27", metric="auc")["n_patients"].item() == 3000
    assert "IFI27 adds to" in get_single_row(results, "findings", topic="added value of IFI27")["finding"]
    assert "does not clearly add" in get_single_row(results, "findings", topic="added value of noise")["finding"]
    complete = run_biomarker_analysis(cohort, missing="complete_case", **entry)
    assert get_single_row(complete, "exclusions", model="clinical")["n_excluded"] == cohort.patients["age"].null_count()


def test_noise_loses_its_apparent_gain_when_corrected():
    entry = {"markers": {"noise": {"direction": "higher"}}, "predictors": ["age"], "bootstraps": 20}
    gains = pl.concat(get_added_value(run_biomarker_analysis(simulate_cohort(80, seed), **entry)) for seed in range(25))
    means = dict(gains.filter(metric="auc").group_by("evaluation").agg(pl.col("estimate").mean()).rows())
    assert means["bootstrap_corrected"] < 0.003 < means["apparent"]


def test_a_marker_is_never_imputed_and_both_models_use_its_patients():
    cohort = simulate_cohort(missing=0.2)
    cohort = replace_columns(cohort, IFI27=pl.when(pl.int_range(300) >= 100).then("IFI27"))
    results = run_biomarker_analysis(cohort, predictors=["age"], imputations=2)
    assert get_single_row(results, "metrics", **WHOLE_COHORT_KEY, metric="auc")["n_patients"] == 200
    assert get_added_value(results)["n_patients"].unique().to_list() == [200]
    assert get_single_row(results, "metrics", model="clinical", metric="auc")["n_patients"] == 300
    assert get_single_row(results, "exclusions", model="IFI27")["n_excluded"] == 100


def test_patients_without_a_marker_or_an_outcome_are_not_used():
    outcome = build_untimed_outcome("severe", [np.nan, 0, 0, 1, 1])
    results = run_biomarker_analysis(build_cohort({"IFI27": [1.0, 2.0, np.nan, 2.5, 3.0]}, [outcome]))
    assert np.any(results["used_patients"]["is_used"].to_list(), axis=0).tolist() == [False, True, False, True, True]
    assert get_single_row(results, "metrics", metric="auc")["n_patients"] == 3


def test_scores_and_pooled_equations_give_the_same_numbers_in_sql():
    cohort = replace_columns(simulate_cohort(), noise=pl.when(pl.int_range(300) > 0).then("noise"))
    scores = {
        "own": {"higher": ["IFI27", "noise"], "lower": ["HLA-DPB1"]},
        "given": {"weights": {"IFI27": 0.7, "HLA-DPB1": -0.2}, "intercept": 3},
    }
    results = run_biomarker_analysis(
        cohort, scores=scores, predictors=["age", "crp", "stage", "diabetes"], log_scale=["crp"]
    )
    genes = cohort.patients.select((pl.col("IFI27") + pl.col("noise")) / 2 - pl.col("HLA-DPB1")).to_series()
    model, values = score_in_sql(results, "own", cohort)
    np.testing.assert_allclose(values, genes.to_numpy())
    assert "own form" in model.title
    weighted = 3 + 0.7 * cohort.patients["IFI27"] - 0.2 * cohort.patients["HLA-DPB1"]
    np.testing.assert_allclose(score_in_sql(results, "given", cohort)[1], weighted)
    cutoffs = results["roc_curves"].filter(model="given")["cutoff"].drop_nulls()
    assert cutoffs.min() == pytest.approx(weighted.min(), abs=1e-9)
    model, logits = score_in_sql(results, "clinical_plus_given", cohort)
    brier = get_single_row(results, "metrics", model="clinical_plus_given", metric="brier")["estimate"]
    assert np.mean((expit(logits) - cohort.outcomes["severe"].value) ** 2) == pytest.approx(brier, abs=1e-9)
    assert model.derived_on == ["ward"]


@pytest.mark.parametrize(("direction", "expected"), [("higher", [2, 1, 0, 2]), ("lower", [1, 3, 1, 0])])
def test_a_value_at_the_cutoff_is_positive_and_the_direction_is_never_flipped(direction, expected):
    cohort = build_cohort({"IFI27": [1.0, 2.0, 2.5, 2.5, 3.0]}, [build_untimed_outcome("severe", [0, 0, 0, 1, 1])])
    results = run_biomarker_analysis(cohort, markers={"IFI27": {"direction": direction, "cutoff": 2.5}})
    assert get_confusion_counts(results, **WHOLE_COHORT_KEY) == expected
    assert (get_single_row(results, "metrics", **WHOLE_COHORT_KEY, metric="auc")["estimate"] > 0.5) == (
        direction == "higher"
    )
    point = get_single_row(results, "roc_curves", cutoff=2.5)
    assert point["sensitivity"] == get_single_row(results, "threshold_metrics", metric="sensitivity")["estimate"]


def test_values_below_a_detection_limit_stay_in_unless_their_range_holds_the_cutoff():
    bounds = np.array([[-np.inf, 0.1], [-np.inf, 2], [np.nan] * 2, [np.nan] * 2])
    outcome = build_untimed_outcome("severe", [0, 0, 0, 1])
    results = run_biomarker_analysis(
        build_cohort({"IFI27": [np.nan, np.nan, 1.0, 3.0]}, [outcome], ranges={"IFI27": bounds})
    )
    assert get_confusion_counts(results, **WHOLE_COHORT_KEY) == [1, 1, 0, 1]
    assert get_single_row(results, "metrics", metric="auc")["n_patients"] == 4
    assert get_single_row(results, "exclusions", model="IFI27")["n_excluded"] == 1


def test_censoring_is_allowed_for():
    rng = np.random.default_rng(0)
    marker = rng.normal(size=20_000)
    days, censoring_days = rng.exponential(40 * np.exp(-marker)), rng.exponential(40, 20_000)
    outcome = build_timed_outcome("severe", np.minimum(days, censoring_days), (days < censoring_days).astype(int), 28)
    results = run_biomarker_analysis(build_cohort({"IFI27": marker}, [outcome]))
    truth = np.mean(days[marker < 0.5] > 28)
    assert get_single_row(results, "threshold_metrics", metric="npv")["estimate"] == pytest.approx(truth, abs=0.015)


@pytest.mark.parametrize(
    ("marker", "expected_text"),
    [
        ({"direction": "higher"}, "No cut-off was stated"),
        ({"direction": "higher", "cutoff": 74}, "nobody is positive"),
        ({"direction": "lower", "cutoff": 0}, "points the other way"),
    ],
)
def test_warnings(marker, expected_text):
    results = run_biomarker_analysis(simulate_cohort(), markers={"IFI27": marker})
    assert expected_text in get_single_row(results, "findings", topic="marker IFI27")["finding"]
    assert results["threshold_metrics"].is_empty() == ("cutoff" not in marker)


def test_a_time_point_takes_the_closest_sample_that_comes_before_the_event():
    outcome = build_timed_outcome("severe", np.array([9, 3, 40, 40, 40.0]), np.ones(5, int), 28)
    cohort = build_cohort({"IFI27": np.zeros(5)}, [outcome])
    sample_rows = [(0, 2, 9), (0, 4, 0), (1, 3, 9), (2, 2.5, 9), (2, 3.25, 0), (3, 4.01, 9), (4, 1, 9), (7, 3, 9)]
    samples = build_samples([(f"{row:07}", "IFI27", day, None, value) for row, day, value in sample_rows])
    results = run_biomarker_analysis(cohort, samples, repeated={"days": [3]})
    assert get_confusion_counts(results, subgroup="day=3") == [1, 0, 0, 1]
    assert results["exclusions"]["n_excluded"].to_list() == [2, 1]


def test_samples_with_labels_and_no_days_are_matched_and_modelled_by_label(full_analysis):
    cohort, samples, _ = full_analysis
    results = run_biomarker_analysis(cohort, samples.with_columns(days=pl.lit(None, pl.Float64)), repeated={})
    row = get_single_row(results, "metrics", subgroup="timepoint=day 3")
    assert row["n_patients"] == samples.filter(days=3, variable="IFI27").height
    assert "may follow its event" in row["reason"]
    assert get_single_row(results, "auxiliary_coefficients", term="timepoint=day 5")["estimate"] == pytest.approx(
        -1.5, abs=0.3
    )


def test_a_score_is_followed_only_through_samples_that_have_every_gene(full_analysis):
    cohort, samples, _ = full_analysis
    incomplete = samples.filter((pl.col("variable") == "IFI27") | (pl.col("days") != 3))
    table = run_biomarker_analysis(cohort, incomplete, scores=SCORE, repeated={})["auxiliary_coefficients"].filter(
        term="days*event"
    )
    assert table["n_samples"].to_list() == [samples.height // 2, samples.filter(pl.col("days") != 3).height // 2]
    assert table["ci_lower"][0] < 0.2 < table["ci_upper"][0]


def replace_outcome(cohort, **changes):
    return replace(cohort, outcomes={"severe": replace(cohort.outcomes["severe"], **changes)})


def censor_outcome(cohort, cause):
    return replace(cohort, outcomes={"severe": build_timed_outcome("severe", np.linspace(1, 20, 60), cause, 28)})


EDGE_CASES = {
    "nobody": lambda cohort: cohort.take(np.zeros(60, bool)),
    "three patients": lambda cohort: cohort.take(np.arange(3)),
    "no events": lambda cohort: cohort.take(cohort.outcomes["severe"].value == 0),
    "one event": lambda cohort: replace_outcome(cohort, value=np.eye(60)[0]),
    "no outcome": lambda cohort: replace_outcome(cohort, value=np.full(60, np.nan), reason="not recorded"),
    "graded outcome": lambda cohort: replace_outcome(cohort, value=np.arange(60.0), is_binary=False),
    "no non-event followed": lambda cohort: censor_outcome(cohort, np.arange(60) % 2),
    "everyone censored": lambda cohort: censor_outcome(cohort, np.zeros(60)),
    "one person": lambda cohort: replace_columns(cohort, person_id=pl.lit("a")),
    "two persons": lambda cohort: replace_columns(cohort, person_id=(pl.int_range(60) % 2).cast(str)),
    "constant marker": lambda cohort: replace_columns(cohort, IFI27=1.0),
    "perfect marker": lambda cohort: replace_columns(cohort, IFI27=cohort.outcomes["severe"].value),
    "marker never measured": lambda cohort: replace_columns(cohort, IFI27=pl.lit(None, pl.Float64)),
    "predictor never measured": lambda cohort: replace_columns(cohort, stage=pl.lit(None, pl.String)),
    "constant predictors": lambda cohort: replace_columns(cohort, stage=pl.lit("mild"), age=1.0),
    "zero on a log scale": lambda cohort: replace_columns(cohort, crp=0.0),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", EDGE_CASES)
def test_whatever_cannot_be_computed_has_a_reason(case):
    cohort = simulate_cohort(60, missing=0.2)
    samples = build_samples([]) if case == "marker never measured" else simulate_repeated_samples(cohort)
    results = run_biomarker_analysis(EDGE_CASES[case](cohort), samples, **ALL_OPTIONS)
    assert results["metrics"].filter(**WHOLE_COHORT_KEY).height
    for name, table in results.items():
        if table.height and "estimate" in table.columns:
            assert table.filter(pl.col("estimate").is_null(), pl.col("reason").is_null()).is_empty(), name


@pytest.mark.parametrize(
    ("entry", "expected_text"),
    [
        ({"markers": {}}, "nothing to evaluate"),
        ({"markers": {"IFI27": {"cutoff": 1}}}, "direction"),
        ({"scores": {"s": {"cutoff": 1}}}, "give either"),
        ({"scores": {"s": {"higher": ["noise"], "lower": ["noise"]}}}, "listed twice"),
        ({"scores": {"IFI27": {"higher": ["noise"]}}}, "names two"),
        ({"scores": {"noise": {"higher": ["noise"]}}}, "both a score and a variable"),
        ({"predictors": ["IFI27"]}, "under test"),
        ({"predictors": ["age"], "log_scale": ["crp"]}, "not under predictors"),
        ({"risk_threshold": 0.2}, "give predictors"),
        ({"prevalences": [20]}, "less than 1"),
    ],
)
def test_invalid_settings_are_rejected(entry, expected_text):
    with pytest.raises(ValidationError, match=expected_text):
        run_biomarker_analysis(simulate_cohort(5), **entry)
