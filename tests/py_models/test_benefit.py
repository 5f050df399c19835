from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from pydantic import ValidationError

from py_models.analyses.benefit.derivation import assign_label_folds
from py_models.analyses.benefit.settings import Benefit, ComparatorName
from py_models.analyses.runner import EVALUATE, FIT, run_step
from py_models.evaluation.arms import Arms
from py_models.learners.treatment_rules import ComparatorLearner
from py_models.model.benefit import B
from py_models.model.model import Model
from py_models.stats.ordinal import fit_ordinal
from tests.py_models.benefit_cohorts import (
    ADJUST,
    build_cohort,
    build_inputs,
    build_outcome,
    build_settings,
    run_benefit_analysis,
    simulate_plasma_cohorts,
)
from tests.py_models.grains import load_grains
from wardhouse.demo import plasma_trials

COHORTS = simulate_plasma_cohorts(1)
MAIN = COHORTS["plasma_trials"]
SMALL = MAIN.take(np.arange(0, len(MAIN), 6))
MATCHING = {"matching": ["exact", "nearest"], "match_on": ["age", "sex", "who_score", "diabetes"]}
VALIDATE_ON = {
    "small": {"dataset": "plasma_small_trial"},
    "later": {"dataset": "plasma_later_trial"},
    "access": {"dataset": "plasma_access", **MATCHING},
}
EXTERNAL_COHORTS = {name: COHORTS[entry["dataset"]] for name, entry in VALIDATE_ON.items()}
FAST_SETTINGS = {"modifiers": ["age", "diabetes"], "other_outcomes": ["dead_day_14"], "splits": 3, "bootstraps": 3}

EVALUATION_KEY = ["model", "cohort", "outcome", "evaluation"]
GRAINS = load_grains("""
    treatment_effects benefit_contrasts stratified_effects posterior_effects benefit_tests fit_summaries coefficients
    auxiliary_coefficients benefit_index_curves incidence_curves variable_summaries matching_balance patient_assignments
""")
ESTIMATES = {
    **dict.fromkeys(("treatment_effects", "stratified_effects", "posterior_effects"), "odds_ratio"),
    **dict.fromkeys(("coefficients", "auxiliary_coefficients", "benefit_index_curves"), "estimate"),
    "benefit_contrasts": "ratio_b_to_nb",
    "benefit_tests": "p_value",
}


def check_results(results):
    """Every table has its grain, and an estimate is missing only with a reason."""
    for table, grain in GRAINS.items():
        frame = results[table]
        assert not frame.select(grain).is_duplicated().any(), table
        if column := ESTIMATES.get(table):
            assert frame.filter(pl.col(column).is_null(), pl.col("reason").is_null()).is_empty(), table
    assert get_overall_effect(results).height == 1
    return results


def get_overall_effect(results):
    return results["treatment_effects"].filter(outcome="who_day_14", evaluation="apparent", benefit_group="all")


def get_finding(results, topic):
    return " ".join(results["findings"].filter(topic=topic)["finding"])


def parse_models(results):
    return {name: Model.model_validate_json(text) for name, text in results["fitted_models"].rows()}


def replace_columns(cohort, **columns):
    return replace(cohort, patients=cohort.patients.with_columns(**columns))


def replace_outcome(cohort, value, name="who_day_14", **fields):
    return replace(cohort, outcomes={**cohort.outcomes, name: build_outcome(name, value, **fields)})


@pytest.fixture(scope="module")
def full_results():
    options = {"adjust": ADJUST, "comparators": ["naive_rule"], "splits": 20, "bootstraps": 60}
    return check_results(
        run_benefit_analysis(
            MAIN, others=EXTERNAL_COHORTS, candidates="convalescent_plasma", validate_on=VALIDATE_ON, **options
        )
    )


def test_recovers_the_simulated_index(full_results):
    source = plasma_trials.simulate_trials(np.random.default_rng(1))["plasma_trials"]
    truth, model = plasma_trials.compute_true_log_odds_ratio(source), parse_models(full_results)["expanded"]
    fitted = np.log(model.predict(MAIN).odds_ratio)
    known = ~np.isnan(fitted)
    assert known.sum() == full_results["fit_summaries"]["n_patients"][0] == 2287
    assert np.corrcoef(truth[known], fitted[known])[0, 1] > 0.95
    assert np.abs(truth - fitted)[known].mean() < 0.15
    true_coefficients = np.array([-0.45, 0.1, 0.55, 0.7, 1.1]) / -model.benefit.slope
    intervals = full_results["coefficients"].filter(model="expanded")[1:]
    assert (intervals["ci_lower"].to_numpy() < true_coefficients).all() and (
        true_coefficients < intervals["ci_upper"].to_numpy()
    ).all()
    assert "There is evidence" in get_finding(full_results, "heterogeneity")
    assert "holds up out of sample" in get_finding(full_results, "out of sample")


def test_every_table_and_scheme_is_filled(full_results):
    assert all(full_results[table].height for table in GRAINS)
    contrasts = full_results["benefit_contrasts"].filter(cohort="main").filter(pl.col("evaluation") != "apparent")
    assert contrasts.height == (24 + 2) * 3 * 6
    assert contrasts.filter(model="study", outcome="who_day_14")["is_b_below_nb"].to_list() == [True] * 3
    assert contrasts.drop_nulls("rule_value")["outcome"].n_unique() == 4
    assert full_results["stratified_effects"].filter(evaluation="leave_one_trial_out")["category"].n_unique() == 5
    probabilities = full_results["benefit_index_curves"].filter(measure="probability")
    assert_allclose(probabilities.group_by(*EVALUATION_KEY, "point", "arm").agg(pl.sum("estimate"))["estimate"], 1)
    dead = full_results["incidence_curves"].filter(outcome="death_28d", benefit_group="all", days=28, arm="treated")
    risk = full_results["treatment_effects"].filter(outcome="dead_day_28", evaluation="apparent", benefit_group="all")
    assert dead["estimate"].item() == pytest.approx(risk["risk_treated"].item())


def test_split_results_are_medians_of_the_published_splits(full_results):
    keys = {"model": "study", "outcome": "who_day_28", "evaluation": "split_sample", "benefit_group": "B"}
    splits = full_results["stratified_effects"].filter(**keys)
    assert splits.height == 20
    assert full_results["treatment_effects"].filter(**keys)["odds_ratio"].item() == pytest.approx(
        splits["odds_ratio"].median()
    )


def test_patients_with_no_blood_group_get_the_basic_index(full_results):
    models, effects = parse_models(full_results), full_results["treatment_effects"].filter(cohort="small")
    assert (models["expanded"].benefit.fallback, models["basic"].benefit.fallback) == ("basic", None)
    assert_frame_equal(*(effects.filter(model=name).drop("model") for name in ("basic", "expanded")))
    assert "basic" in get_finding(full_results, "validation in small")
    cells = full_results["stratified_effects"].filter(model="basic", other_model="expanded", outcome="who_day_14")
    assert (cells.height, cells["n_treated"].sum() + cells["n_control"].sum()) == (9, len(MAIN))


def test_matched_controls_are_concurrent_and_everyone_is_accounted_for(full_results):
    matched = full_results["patient_assignments"].filter(design="exact_matching")
    controls = matched.filter(patient_group="control").join(MAIN.patients, on="patient_id")
    assert set(controls["enrollment_quarter"]) == {"2020-Q2", "2020-Q3"}
    exclusions = full_results["exclusions"].filter(
        pl.col("cohort") == "access", ~pl.col("reason").str.contains("nearest")
    )
    assert matched.height + exclusions.filter(pl.col("model").is_null())["n_excluded"].sum() == 1896 + 1122
    balance = full_results["matching_balance"].filter(pl.col("matching") == "exact", pl.col("term") != "age")
    assert_allclose(balance["standardised_difference"], 0, atol=1e-9)


def test_a_frozen_index_gives_the_same_external_results(full_results):
    models = {name: model for name, model in parse_models(full_results).items() if name != "study"}
    rerun = check_results(
        run_benefit_analysis(
            MAIN, others=EXTERNAL_COHORTS, models=models, index="expanded", fallback="basic", validate_on=VALIDATE_ON
        )
    )
    first, second = (
        results["treatment_effects"].filter(pl.col("model") == "expanded", pl.col("n_splits").is_null())
        for results in (full_results, rerun)
    )
    assert_frame_equal(first.filter(~pl.col("evaluation").str.starts_with("leave")), second)
    assert rerun["fitted_models"].is_empty()

    bare = {"mine": models["basic"].model_copy(update={"benefit": None, "derived_on": []})}
    entered = check_results(run_benefit_analysis(MAIN, models=bare, index="mine"))
    assert (
        entered["benefit_tests"].filter(test_name="index_interaction", evaluation="external")["p_value"].item() < 0.01
    )
    assert "no 'benefit' section" in entered["treatment_effects"].filter(benefit_group="B")["reason"][0]


def test_reports_absence_of_heterogeneity():
    results = run_benefit_analysis(simulate_plasma_cohorts(3, heterogeneity=0)["plasma_trials"], **FAST_SETTINGS)
    assert get_finding(results, "heterogeneity").startswith("There is no evidence of heterogeneity")
    assert "does not show" in get_finding(results, "out of sample")


def test_the_overall_effect_is_unadjusted_and_ignores_missing_covariates():
    treated = (MAIN.patients["arm"] == "treated").to_numpy()
    expected = np.exp(fit_ordinal(treated[:, None], MAIN.outcomes["who_day_14"].value).coefficients[0])
    for modifiers in ([], ["blood_group"]):
        results = check_results(
            run_benefit_analysis(MAIN, **FAST_SETTINGS | {"modifiers": modifiers, "adjust": ["age"]})
        )
        assert get_overall_effect(results).select("model", "odds_ratio").row(0) == (
            "study",
            pytest.approx(expected, abs=1e-9),
        )
        assert list(parse_models(results)) == ["study"] * len(modifiers)


def test_cross_validation_finds_a_simulated_cutoff():
    rng, older = np.random.default_rng(0), MAIN.patients["age"].to_numpy() >= 67
    treated = (MAIN.patients["arm"] == "treated").to_numpy()
    cohort = replace_outcome(MAIN, np.digitize(treated * (0.7 - 2 * older) + rng.logistic(size=len(MAIN)), [-1, 0, 1]))
    results = check_results(
        run_benefit_analysis(
            cohort, **FAST_SETTINGS | {"modifiers": ["age >= ?"], "cutoffs": {"age": [45, 55, 67, 80]}}
        )
    )
    assert list(parse_models(results)["study"].terms) == ["age >= 67"]


def test_results_do_not_depend_on_workers():
    candidates = {"one": ["age"], "study": ["diabetes", "who_score"]}
    options = {
        **FAST_SETTINGS,
        "modifiers": None,
        "candidates": candidates,
        "comparators": ["q_regression", "rwl_kernel"],
    }
    first, second = (
        check_results(run_benefit_analysis(SMALL, workers=workers, **options, comparator_splits=2))
        for workers in (1, 3)
    )
    assert list(parse_models(first)) == ["study_selected", "one", "study"]
    for table in first:
        assert_frame_equal(first[table], second[table], check_exact=True)


@pytest.mark.parametrize("method", get_args(ComparatorName)[1:])
def test_comparators_learn_a_plain_rule(method):
    rng = np.random.default_rng(0)
    x, treated = rng.normal(size=(900, 2)), rng.random(900) < 0.6
    y = (treated - 0.5) * -2 * np.sign(x[:, 0]) + 0.3 * x[:, 1] + rng.normal(0, 0.5, 900)
    frame = pl.DataFrame({"arm": np.where(treated, "treated", "control")})
    arms = Arms.from_cohort(build_cohort(frame, [build_outcome("y", np.round(4 * y))]), ["y"])
    groups = ComparatorLearner(method, x, arms, 0, 1).fit((np.arange(900) < 600) * 1.0, rng).groups[method]
    assert np.mean((groups[0, 600:] == B) == (x[600:, 0] > 0)) > 0.85


def test_folds_pool_small_trials_and_keep_a_person_together():
    names, folds = assign_label_folds(np.array(list("aaabcb")), np.array([0, 1, 2, 3, 4, 0]), min_size=2)
    assert (names, folds.tolist()) == (["a", "b + c"], [0, 0, 0, 1, 1, 0])


NULL_TEXT = pl.lit(None, pl.String)
EDGE_CASES = {
    "empty": (SMALL.take(np.arange(0)), "no patient"),
    "two patients": (SMALL.take(np.arange(2)), "No index|not be"),
    "twelve patients": (SMALL.take(np.arange(12)), "overall|odds ratio"),
    "no arms": (replace_columns(SMALL, arm=NULL_TEXT), "no patient"),
    "one arm": (replace_columns(SMALL, arm=pl.lit("treated")), "no controls"),
    "no trials or dates": (
        replace_columns(SMALL, trial=NULL_TEXT, enrollment_quarter=NULL_TEXT),
        "Nothing is adjusted",
    ),
    "constant modifiers": (replace_columns(SMALL, age=60.0, diabetes=False), "same odds ratio"),
    "one constant modifier": (replace_columns(SMALL, diabetes=False), "1 degrees"),
    "unrecorded modifier": (replace_columns(SMALL, age=pl.lit(None, pl.Float64)), "no patient has age"),
    "no events": (replace_outcome(SMALL, np.zeros(len(SMALL)), is_binary=True), "same outcome"),
    "no treated events": (
        replace_outcome(SMALL, (SMALL.patients["arm"] == "control") & SMALL.patients["diabetes"], is_binary=True),
        "do not overlap",
    ),
    "no outcome": (replace_outcome(SMALL, np.full(len(SMALL), np.nan), reason="no status rows"), "no status rows"),
}


@pytest.mark.parametrize("case", EDGE_CASES)
@pytest.mark.parametrize("role", ["main", "external"])
def test_edge_cases_give_reasons_not_errors(case, role):
    edge_cohort, expected = EDGE_CASES[case]
    main, other = (
        (edge_cohort, COHORTS["plasma_later_trial"]) if role == "main" else (SMALL, replace(edge_cohort, dataset="x"))
    )
    validate_on = {"trial": {"dataset": "x"}, "treated": {"dataset": "x", **MATCHING}}
    options = {"adjust": ["sex", "enrollment_quarter"], "comparators": ["naive_rule", "owl_linear"], **FAST_SETTINGS}
    if role == "external":  # the main cohort is the same in every case, so its cross-validation is minimal
        options |= {"comparators": [], "leave_out": [], "splits": 1, "bootstraps": 0, "death_outcome": None}
    results = check_results(
        run_benefit_analysis(main, others=dict.fromkeys(validate_on, other), validate_on=validate_on, **options)
    )
    assert set(results["treatment_effects"]["cohort"]) == {"main", "trial", "treated"}
    if role == "main":
        assert results["findings"]["finding"].str.contains(expected).any()


def test_patients_of_the_main_cohort_cannot_validate_it():
    results = check_results(
        run_benefit_analysis(
            SMALL, others={"rest": MAIN}, validate_on={"rest": {"dataset": "plasma_trials"}}, **FAST_SETTINGS
        )
    )
    row = results["treatment_effects"].filter(cohort="rest").row(0, named=True)
    assert (row["evaluation"], row["n_treated"] + row["n_control"]) == ("holdout", len(MAIN) - len(SMALL))


def test_patients_without_an_arm_or_an_outcome_are_not_marked_as_used():
    rows = np.arange(80)
    frame = pl.DataFrame({"arm": [None if row == 1 else "treated" if row % 3 else "control" for row in rows]})
    cohort = build_cohort(frame, [build_outcome("ill", np.where(rows == 0, np.nan, rows % 2), is_binary=True)])
    options = {"outcome": "ill", "modifiers": [], "validate_on": {"later": {"dataset": "trials"}}}
    inputs = build_inputs(cohort.take(rows < 50), others={"later": cohort.take(rows >= 48)}, **options)
    results = run_step(EVALUATE, inputs, run_step(FIT, inputs))  # the warehouse reads no mask from the describe step
    unused = {label: np.flatnonzero(np.logical_not(mask)).tolist() for label, mask in results["used_patients"].rows()}
    assert unused == {"main": [0, 1], "later": [0, 1]}
    counts = results["treatment_effects"].select("cohort", pl.col("n_treated") + pl.col("n_control")).unique()
    assert dict(counts.iter_rows()) == {"main": 48, "later": 30}


def test_a_term_of_the_wrong_type_is_explained():
    assert "does not suit sex" in get_finding(
        check_results(run_benefit_analysis(SMALL, modifiers=["sex >= 2"])), "index"
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "one of modifiers, candidates or index"),
        ({"modifiers": ["age >= ?"]}, "list its values"),
        ({"modifiers": ["age"], "cutoffs": {"age": [60]}}, "no modifier is written like"),
        ({"modifiers": ["age >= old"]}, "not a band"),
        ({"modifiers": ["age * sex"]}, "not a condition"),
        ({"candidates": {"one": ["age"]}, "fallback": "two"}, "not one of the candidates"),
        ({"modifiers": [], "validate_on": {"x": {"dataset": "x", "matching": ["exact"]}}}, "go together"),
    ],
)
def test_settings_explain_mistakes(given, message):
    with pytest.raises(ValidationError, match=message):
        build_settings(**given)


def test_the_study_checker_sees_each_variable_of_a_term():
    seen = []
    entry = {"kind": "benefit", "dataset": "d", "outcome": "y", "modifiers": ["a & b >= 2"], "adjust": ["c"]}
    settings = Benefit.model_validate(entry, context={"variable": seen.append, "grouping": seen.append})
    assert seen == ["a", "b", "c"] == sorted(settings.get_variable_names())


def test_demo_files_agree_with_one_another(tmp_path):
    plasma_trials.write(tmp_path, np.random.default_rng(1))
    status, events = (pl.read_csv(tmp_path / f"plasma_trials_{kind}.csv") for kind in ("status", "events"))
    rows = status.join(events, on="Patient", suffix=" ended", how="left")
    has_ended = (rows["Day ended"] <= rows["Day"]).fill_null(False)
    assert (has_ended == (rows["Score"] <= 3)).all()
    assert set(rows.filter(has_ended)["Outcome"]) == {"Discharged"}
