from dataclasses import replace
from itertools import combinations

import duckdb
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import chdtrc
from statsmodels.stats.proportion import confint_proportions_2indep

from py_models.evaluation.arms import Arms, encode_outcome
from py_models.evaluation.benefit_index_checks import run_heterogeneity_test
from py_models.evaluation.treatment_effects import build_effect_columns, compute_effects, compute_rule_values
from py_models.learners.benefit_index import MainEffectsFit
from py_models.model.benefit import GROUPS, NO_GROUP, BenefitScale
from py_models.model.model import Model
from py_models.stats.cut_points import find_cut_points
from py_models.stats.ordinal import EXACT_TOLERANCE, fit_ordinal
from tests.py_models.benefit_cohorts import (
    ADJUST,
    build_cohort,
    build_learner,
    build_outcome,
    run_benefit_analysis,
    simulate_null_p_values,
    simulate_plasma_cohorts,
)

MAIN = simulate_plasma_cohorts(1)["plasma_trials"]


def simulate_trial(effect, seed=0, n=4000, allocation=0.5, prognosis=lambda x: 0.5 * x[:, 0], cuts=(-1, 0, 1)):
    rng = np.random.default_rng(seed)
    x, treated = rng.uniform(-2, 2, (n, 3)), rng.random(n) < allocation
    y = np.digitize(prognosis(x) + (treated - allocation) * effect(x) + rng.logistic(size=n), cuts)
    frame = pl.DataFrame(x, schema=["a", "b", "c"]).with_columns(arm=np.where(treated, "treated", "control"))
    cohort = build_cohort(frame, [build_outcome("y", y, is_binary=len(cuts) == 1)])
    return cohort, Arms.from_cohort(cohort, ["y"]), x


def test_a_linear_link_is_the_model_with_arm_by_modifier_products():
    cohort, arms, x = simulate_trial(lambda x: 0.2 - 0.4 * x[:, 1], cuts=[0.5], allocation=0.67)
    index = MainEffectsFit(build_learner(cohort, ["a"], ["b", "c"], selects_main_effects=False)).fit_index("index")
    products = arms.treated[:, None] * sm.add_constant(x[:, 1:])
    reference = sm.Logit(arms.codes[0], np.hstack([sm.add_constant(x), products])).fit(disp=0)
    assert_allclose(
        index.scale.compute_log_odds_ratios(index.values), sm.add_constant(x[:, 1:]) @ reference.params[-3:], atol=1e-6
    )
    assert 0 < index.values.min() < 0.025 and 0.975 < index.values.max() < 1  # the limits are no patient's own
    assert np.corrcoef(index.values, x[:, 1])[0, 1] > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_main_effects_are_those_of_lowest_aic(seed):
    cohort, arms, x = simulate_trial(lambda x: -0.2, seed, 600, prognosis=lambda x: x @ [0.5, 0.09, 0])

    def compute_aic(subset):
        return 2 * len(subset) - 2 * fit_ordinal(np.column_stack([arms.treated, x[:, subset]]), arms.codes[0]).objective

    best = min((list(subset) for size in range(4) for subset in combinations(range(3), size)), key=compute_aic)
    assert list(MainEffectsFit(build_learner(cohort, ["a", "b", "c"], ["a"])).terms) == list(best)


@pytest.mark.parametrize("link", [lambda u: -0.4 * u, lambda u: 0.5 - 0.9 * np.maximum(u, 0) ** 2])
def test_a_spline_link_recovers_the_curve_and_its_direction(link):
    cohort, _, x = simulate_trial(lambda x: link(x @ [0.8, -0.6, 0]), n=8000)
    index = MainEffectsFit(build_learner(cohort, [], ["a", "b", "c"], has_spline_link=True)).fit_index("index")
    assert np.corrcoef(index.values, x @ [0.8, -0.6, 0])[0, 1] > 0.95
    assert np.abs(index.scale.compute_log_odds_ratios(index.values) - link(x @ [0.8, -0.6, 0])).mean() < 0.13


@pytest.mark.parametrize("seed", range(4))
def test_cuts_maximise_likelihood_subject_to_minimum_group_size(seed):
    _, arms, x = simulate_trial(lambda x: -0.5 * x[:, 1], seed, 500)
    index, y = np.round(x[:, 1] * 3), arms.codes[0]

    def compute_log_likelihood(cuts):
        group = np.digitize(index, cuts)
        cells = np.eye(6)[2 * group + arms.treated][:, 1:]
        return fit_ordinal(cells, y).objective if np.bincount(group).min() >= 100 else -np.inf

    best = max(combinations(np.arange(-5.5, 6), 2), key=compute_log_likelihood)
    assert find_cut_points(index, arms.treated, y, np.ones(500), 20, 0.2, EXACT_TOLERANCE) == best
    assert find_cut_points(np.sign(x[:, 1]), arms.treated, y, np.ones(500), 20, 0.2, EXACT_TOLERANCE) is None


def test_the_test_of_heterogeneity_holds_its_level():
    assert 1 <= np.sum(simulate_null_p_values(100) < 0.05) <= 11


def test_the_test_of_heterogeneity_holds_with_unequal_allocation_and_wrong_main_effects():
    def simulate_p_value(seed):
        cohort, _, _ = simulate_trial(
            lambda x: 0, seed, 500, 0.75, prognosis=lambda x: x[:, 0] ** 2 + np.abs(x[:, 1]) - 2
        )
        return chdtrc(*run_heterogeneity_test(build_learner(cohort, [], ["a", "b"]))[::-1])

    assert 3 <= sum(simulate_p_value(seed) < 0.05 for seed in range(200)) <= 19


def test_copies_of_a_person_add_no_evidence():
    cohort, _, _ = simulate_trial(lambda x: -0.3 * x[:, 1], n=300)
    copied = cohort.take(np.arange(300).repeat(3))
    once, thrice = (run_heterogeneity_test(build_learner(item, [], ["a", "b"]))[0] for item in (cohort, copied))
    assert thrice == pytest.approx(once, rel=1e-4)


@pytest.mark.parametrize("cuts", [[0.5], [-1, 0, 1]])
def test_effects_from_tables_equal_those_from_patients(cuts):
    _, arms, _ = simulate_trial(lambda x: -0.4, n=300, cuts=cuts)
    effect = compute_effects(arms, np.full((2, 300), NO_GROUP))[0, 0]
    fit, columns = fit_ordinal(arms.treated[:, None], arms.codes[0]), build_effect_columns(effect)
    assert_allclose(effect[:2], [fit.coefficients[0], fit.std_errors[0]], atol=1e-8)
    is_worst = arms.codes[0] == len(cuts)
    counts = [count for arm in (arms.treated, ~arms.treated) for count in (is_worst[arm].sum(), arm.sum())]
    bounds = columns["risk_difference_lower"], columns["risk_difference_upper"]
    assert_allclose(bounds, confint_proportions_2indep(*counts, method="newcomb"), atol=1e-9)


def test_matched_effects_have_the_sandwich_standard_error():
    _, arms, x = simulate_trial(lambda x: -0.4, n=300, cuts=[0.5])
    weights = np.exp(x[:, 0])
    model = sm.GLM(arms.codes[0], sm.add_constant(arms.treated * 1.0), sm.families.Binomial(), var_weights=weights)
    reference = model.fit(cov_type="HC0", tol=1e-12)
    effect = compute_effects(replace(arms, matching_weights=weights), np.full((2, 300), NO_GROUP))[0, 0]
    assert_allclose(effect[:2], [reference.params[1], reference.bse[1]], atol=1e-6)


def test_a_rules_value_is_the_risk_had_everyone_followed_it():
    _, arms, x = simulate_trial(
        lambda x: -4 * np.sign(x[:, 1]), n=40_000, allocation=0.75, prognosis=lambda x: 0, cuts=[0]
    )
    groups = BenefitScale(benefit_from=0).assign_groups(x[:, 1])
    expected = [(1 / (1 + np.exp(1)) + 1 / (1 + np.exp(3))) / 2, 0.5, 0.5]
    assert_allclose(compute_rule_values(arms, groups, np.arange(40_000))[0], expected, atol=0.012)


@pytest.mark.parametrize(
    ("ranges", "labels", "codes"),
    [
        ([(7, 9), (0, 2), (3, 3), (10, 10), (np.nan, np.nan)], ["0-2", "3", "7-9", "10"], [2, 0, 1, 3, -1]),
        ([(0, 3), (4, 4), (5, 5)], ["0-3", "4", "5"], [0, 1, 2]),
        ([(0, 3), (1, 1), (5, 5), (0, 9), (10, 10)], ["0-3", "5", "10"], [0, 0, 1, -1, 2]),
    ],
)
def test_ranges_become_ordered_categories(ranges, labels, codes):
    low, high = np.array(ranges, dtype=float).T
    levels, actual = encode_outcome(build_outcome("y", np.where(low == high, low, np.nan), low=low, high=high))
    assert (levels.labels, actual.tolist()) == (labels, codes)


@pytest.mark.parametrize("link", ["linear", "spline"])
def test_sql_gives_the_same_index_odds_ratio_and_groups(link):
    terms = ["symptom_days", "who_score & age >= 67", "blood_group & not diabetes", "blood_group = a or ab", "sex"]
    results = run_benefit_analysis(
        MAIN, modifiers=terms, link=link, splits=1, bootstraps=0, leave_out=[], other_outcomes=[]
    )
    model = Model.model_validate_json(results["fitted_models"]["definition"].item())
    age, row = MAIN.patients["age"].to_numpy(), np.arange(len(MAIN))
    bounds = np.where((row < 300)[:, None], np.column_stack([age - 4, age + 4]), np.nan)
    patients = MAIN.patients.with_columns(
        age=pl.when(pl.Series(row >= 320)).then("age"),
        sex=pl.when(pl.Series(row % 50 > 0)).then("sex").otherwise(pl.lit("x")),
    )
    source = patients.with_columns(low=bounds[:, 0], high=bounds[:, 1]).fill_nan(None)
    sql = model.to_sql()
    scored = duckdb.from_arrow(source.to_arrow()).select("*, map {'age': [low, high]} as ranges")
    scored = scored.select(f"{sql['score']} as score")
    actual = scored.select(f"score, {sql['odds_ratio']}, {sql['two_groups']}, {sql['three_groups']}").pl()

    index = model.predict(replace(MAIN, patients=patients, ranges={"age": bounds})).score
    assert 100 < np.isnan(index).sum() < 300
    assert_allclose(
        actual[:, :2].to_numpy().T, [index, np.exp(model.benefit.compute_log_odds_ratios(index))], atol=1e-9
    )
    names = np.array([*GROUPS, None])[model.benefit.assign_groups(index)]
    assert actual[:, 2:].to_numpy().T.tolist() == names.tolist()
    assert set(names.ravel()) == {*GROUPS[1:], None}


def test_a_training_set_learns_nothing_from_the_other_patients_outcomes():
    is_training = np.arange(len(MAIN)) % 3 > 0
    learner = build_learner(MAIN, ADJUST, ["age", "diabetes"], "who_day_14", cut_grid=20, min_group_share=0.2)
    codes = learner.arms.codes
    scrambled = replace(learner, arms=replace(learner.arms, codes=np.where(is_training, codes, codes.max() - codes)))
    first, second = (each.fit(is_training * 1.0)["index"] for each in (learner, scrambled))
    assert first.scale.b1_from is not None
    assert first.scale == second.scale
    assert first.values.tolist() == second.values.tolist()
