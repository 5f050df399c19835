"""Treatment effects under censoring, competing events and repeated persons, against reference/benefit_weights.R."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

from py_models.cohort import EventStatus
from py_models.evaluation.arms import CENSORED_ARM_REASON, Arms
from py_models.evaluation.treatment_effects import STD_ERROR, build_effect_columns, compute_effects
from py_models.learners.benefit_index import MainEffectsFit
from py_models.learners.treatment_rules import ComparatorLearner
from py_models.model.benefit import NO_GROUP, B
from py_models.model.model import Model
from py_models.stats.estimates import Z_95
from py_models.stats.ordinal_brant import fit_thresholds
from py_models.stats.survival import run_gray_test
from tests.py_models.benefit_cohorts import build_cohort, build_learner, build_outcome, run_benefit_analysis

R = json.loads((Path(__file__).parents[1] / "reference" / "benefit_weights.json").read_text())
DATA = {name: np.array(column) for name, column in R["data"].items()}
INDEX = Model(
    title="x",
    output="index",
    inputs={"x": {"type": "number"}},
    terms={"x": {"linear": "x", "coefficient": 1}},
    benefit={"benefit_from": 0},
)
CLUSTERS = ["row", "person"]


def build_trial(treated, days, statuses, x, persons=None, dataset="trials"):
    persons = np.arange(len(x)) if persons is None else persons
    frame = pl.DataFrame(
        {"arm": np.where(treated, "treated", "control"), "x": x * 1.0, "person_id": persons.astype(str)}
    )
    value = np.where(statuses == EventStatus.CENSORED, np.nan, statuses == EventStatus.EVENT)
    outcome = build_outcome("y", value, is_binary=True, ending=statuses, days=days * 1.0, horizon_days=28)
    return build_cohort(frame, [outcome], dataset)


def build_reference_trial(cluster="row"):
    return build_trial(DATA["treated"], DATA["days"], DATA["cause"], DATA["x"], DATA[cluster])


def build_null_trial(dataset="trials"):
    """The risk is 40% in both arms and at each x, but half of the treated who reach day 10 are censored then."""
    control = [(7, EventStatus.EVENT)] * 2 + [(20, EventStatus.EVENT)] * 2 + [(28, EventStatus.EVENT_FREE)] * 6
    treated = [*control[:3], *[(10, EventStatus.CENSORED)] * 4, *control[7:]]
    days, statuses = np.tile((control + treated), (20, 1)).T
    return build_trial(np.arange(400) // 10 % 2, days, statuses, np.arange(400) // 20 - 10, dataset=dataset)


@cache
def evaluate_reference_trial(cluster):
    options = {"models": {"x": INDEX}, "index": "x", "outcome": "y", "death_outcome": "y", "discharge_outcome": None}
    return run_benefit_analysis(build_reference_trial(cluster), **options)


def assert_columns_close(actual, expected):
    assert {name: actual[name] for name in expected} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_effects_are_aalen_johansen_estimates_with_jackknife_intervals(cluster):
    results, expected = evaluate_reference_trial(cluster), R[f"by_{cluster}"]
    for group in ("all", "B", "NB"):
        row = results["treatment_effects"].filter(model="x", benefit_group=group).row(0, named=True)
        assert_columns_close(row, expected[group])
    assert results["benefit_contrasts"]["ci_lower"].item() == pytest.approx(expected["ratio_lower"], rel=1e-6)


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_regressions_allow_for_the_estimated_weights(cluster):
    results, expected = evaluate_reference_trial(cluster), R[f"by_{cluster}"]
    test = results["benefit_tests"].filter(test_name="index_interaction")
    assert test["chi_square"].item() == pytest.approx(expected["interaction_chi_square"], rel=1e-4)
    curve = results["benefit_index_curves"].filter(measure="odds_ratio")
    index, log_ratios = curve["benefit_index"].to_numpy(), np.log(curve["estimate"].to_numpy())
    assert_allclose(np.polyfit(index, log_ratios, 1)[::-1], R["log_odds_ratio"], atol=1e-7)
    variances = ((np.log(curve["ci_upper"].to_numpy()) - log_ratios) / Z_95) ** 2
    assert np.polyfit(index, variances, 2)[-1] ** 0.5 == pytest.approx(expected["curve_std_error_at_0"], rel=1e-5)
    posterior = results["posterior_effects"].filter(benefit_group="all").select("ci_lower", "ci_upper").row(0)
    assert_allclose(posterior, expected["posterior_interval"], rtol=0.003)


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_censoring_weights_are_estimated_under_the_matching_weights(cluster):
    arms = replace(Arms.from_cohort(build_reference_trial(cluster), ["y"]), matching_weights=DATA["matching"])
    effect = compute_effects(arms, np.full((2, 500), NO_GROUP))[0, 0]
    assert_columns_close(build_effect_columns(effect), R[f"by_{cluster}"]["matched"])


def test_the_index_and_the_rule_values_are_weighted():
    index = MainEffectsFit(build_learner(build_reference_trial(), [], ["x"], selects_main_effects=False)).fit_index(
        "index"
    )
    expected = R["log_odds_ratio"][0] + R["log_odds_ratio"][1] * DATA["x"]
    assert_allclose(index.scale.compute_log_odds_ratios(index.values), expected, atol=1e-6)
    values = evaluate_reference_trial("row")["benefit_contrasts"].select(pl.col("^.*_value$")).row(0)
    assert_allclose(values, R["rule_values"], atol=1e-9)


def test_training_and_test_sets_estimate_their_own_weights():
    cohort, is_selected = build_reference_trial(), np.arange(500) % 3 > 0
    options = {"cut_grid": 10, "min_group_share": 0.2}
    whole, subset = (build_learner(each, [], ["x"], **options) for each in (cohort, cohort.take(is_selected)))
    first, second = whole.fit(is_selected * 1.0)["index"], subset.fit(np.ones(is_selected.sum()))["index"]
    assert_allclose(first.coefficients * first.trend, second.coefficients * second.trend, atol=1e-3)
    assert_allclose(whole.build_sample(is_selected * 1.0).weights, subset.build_sample().weights)
    groups = INDEX.predict(cohort).groups
    in_test_set = compute_effects(whole.arms, groups, np.flatnonzero(is_selected))
    assert_allclose(in_test_set, compute_effects(subset.arms, groups.compress(is_selected, axis=1)))


def test_censoring_in_one_arm_gives_no_effect_in_any_table():
    cohort = build_null_trial()
    validate_on = {"access": {"dataset": "access", "matching": ["exact"], "match_on": ["x"], "concurrent": False}}
    others = {"access": build_null_trial("access")}
    results = run_benefit_analysis(
        cohort, others=others, validate_on=validate_on, outcome="y", modifiers=[], adjust=["x"]
    )
    effects = pl.concat([results["treatment_effects"], results["stratified_effects"]], how="diagonal")
    assert effects.height == 2 + 3  # overall, matched, and in each tertile of x
    assert_allclose(effects.select("odds_ratio", "risk_treated", "risk_control"), [[1, 0.4, 0.4]] * 5, atol=1e-9)
    assert effects.select("n_treated", "n_events_treated", "n_censored_treated").rows()[:2] == [(200, 60, 80)] * 2
    assert results["posterior_effects"]["odds_ratio"].item() == pytest.approx(1, abs=0.002)
    assert results["exclusions"].filter(cohort="main").is_empty()
    assert all(results["used_patients"].filter(cohort="main")["is_used"].item())
    assert "80 of 400 patients were censored" in results["findings"].filter(topic="censoring in main")["finding"].item()


@pytest.mark.parametrize("method", ["q_regression", "owl_linear", "rwl_linear"])
def test_comparators_weight_for_censoring(method):
    """Treatment lowers the risk from 45% to 40%, but the risk is 50% among the treated who were not censored."""
    cohort, rows = build_null_trial(), np.arange(400)
    outcome = cohort.outcomes["y"]
    outcome = replace(outcome, value=np.where(rows % 40 == 9, 1, outcome.value))
    arms = Arms.from_cohort(replace(cohort, outcomes={"y": outcome}), ["y"])
    rules = ComparatorLearner(method, (rows[:, None] >= 200) * 1.0, arms, 0, 1).fit(np.ones(400), None)
    assert (rules.groups[method][0] == B).all()


def test_an_arm_whose_non_events_were_all_censored_has_no_estimate():
    cohort = build_null_trial()
    cohort = cohort.take(np.arange(400) % 20 < 17)
    results = run_benefit_analysis(cohort, outcome="y", modifiers=["x"])
    overall = results["treatment_effects"].filter(benefit_group="all")
    assert overall.select("odds_ratio", "risk_treated", "risk_control").row(0) == (None, None, 0.4)
    assert (
        set(results["treatment_effects"]["reason"])
        == set(results["posterior_effects"]["reason"])
        == {CENSORED_ARM_REASON}
    )


def test_tests_and_ordinal_effects_allow_for_repeated_persons():
    log_rank = evaluate_reference_trial("person")["benefit_tests"].filter(test_name="log_rank", benefit_group="all")
    assert log_rank["chi_square"].item() == pytest.approx(R["log_rank"])
    data = DATA["days"], DATA["cause"], DATA["treated"] == 1, np.zeros(500, int)
    assert run_gray_test(*data) / run_gray_test(*data, DATA["person"]) == pytest.approx(R["gray_design_effect"])
    fits = fit_thresholds(np.column_stack([DATA["treated"], DATA["x"]]), DATA["level"], DATA["person"])
    assert fits.run_brant_test([0, 1]) == pytest.approx((R["brant"], 4), rel=1e-5)
    cohort = replace(build_reference_trial("person"), outcomes={"y": build_outcome("y", DATA["level"])})
    effect = compute_effects(Arms.from_cohort(cohort, ["y"]), np.full((2, 500), NO_GROUP))[0, 0]
    assert effect[STD_ERROR] == pytest.approx(R["ordinal_std_error"], rel=1e-4)


def test_copies_of_each_person_narrow_no_interval():
    cohort = build_reference_trial().take(np.arange(500).repeat(3))
    options = {"models": {"x": INDEX}, "index": "x", "outcome": "y", "death_outcome": "y", "discharge_outcome": None}
    copied, single = run_benefit_analysis(cohort, **options), evaluate_reference_trial("row")
    limits = pl.selectors.ends_with("_lower", "_upper")
    for table in (
        "treatment_effects",
        "benefit_contrasts",
        "posterior_effects",
        "benefit_index_curves",
        "incidence_curves",
    ):
        assert single[table]["ci_lower"].count() > 0
        assert_frame_equal(copied[table].select(limits), single[table].select(limits), rel_tol=1e-3)


def test_equal_ids_in_two_matched_datasets_are_different_persons():
    treated = build_reference_trial().take(DATA["treated"] == 1)
    validate_on = {"access": {"dataset": "access", "matching": ["nearest"], "match_on": ["x"], "concurrent": False}}

    def compute_interval(person_ids):
        others = {
            "access": replace(treated, dataset="access", patients=treated.patients.with_columns(person_id=person_ids))
        }
        results = run_benefit_analysis(
            build_reference_trial(), others=others, validate_on=validate_on, outcome="y", modifiers=[]
        )
        return results["treatment_effects"].filter(cohort="access").select("ci_lower", "ci_upper").row(0)

    ids = pl.int_range(pl.len()).cast(pl.String)
    assert compute_interval(ids) == pytest.approx(compute_interval("other " + ids))


def test_an_arm_whose_follow_up_ends_before_the_horizon_has_no_risk():
    # The risk is 20% in both arms, but the treated are followed for 10 of the 28 days.
    early = [(7, EventStatus.EVENT)] * 2 + [(7, EventStatus.COMPETING)]
    control, treated = early + [(28, EventStatus.EVENT_FREE)] * 7, early + [(10, EventStatus.CENSORED)] * 7
    days, statuses = np.tile(control + treated, (10, 1)).T
    trial = build_trial(np.arange(200) // 10 % 2, days, statuses, np.zeros(200))
    [row] = run_benefit_analysis(trial, outcome="y", modifiers=[])["treatment_effects"].to_dicts()
    assert (row["risk_control"], row["risk_treated"], row["odds_ratio"]) == (pytest.approx(0.2), None, None)
    assert row["reason"] == CENSORED_ARM_REASON


def test_an_arm_of_one_person_has_no_odds_ratio_and_a_size_of_one():
    rows = np.arange(120)
    statuses = np.where(rows % 2, EventStatus.EVENT, EventStatus.EVENT_FREE)
    trial = build_trial(rows < 20, np.full(120, 28), statuses, np.zeros(120), np.maximum(rows, 19))
    [row] = run_benefit_analysis(trial, outcome="y", modifiers=[])["treatment_effects"].to_dicts()
    assert (row["odds_ratio"], row["reason"]) == (None, "one arm's rows are all one person's")
    assert row["risk_difference_upper"] - row["risk_difference_lower"] > 0.9
