import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from py_models.evaluation import sample_size
from py_models.evaluation.calibration import fit_loess_curve
from py_models.evaluation.decision_curves import compute_decision_curve, compute_net_benefit
from py_models.evaluation.discrimination import compute_auc, compute_delong, select_roc_cutoffs
from py_models.evaluation.endpoint import Sample, compute_ipcw_weights
from py_models.evaluation.incidence import estimate_incidence
from py_models.evaluation.metrics import METRICS
from py_models.evaluation.pooling import pool_estimates
from py_models.evaluation.thresholds import compute_mean_accuracy, estimate_rates
from py_models.stats.estimates import LOGIT, Estimate
from py_models.stats.meta_analysis import fit_random_effects
from py_models.stats.ranks import count_below, select_at_even_ranks
from tests.py_models.validation_reference import (
    CAUSE,
    COUNTS,
    DAYS,
    LOGITS,
    MARKER,
    R,
    Y,
    approximate_reference,
    get_interval,
)

RISKS = expit(LOGITS)


def build_sample(y, weights=None):
    return Sample(np.arange(len(y)), y, len(y), weights)


def estimate_metric(name, logits, y, weights=None):
    return METRICS[name].estimate(logits, build_sample(y, weights))


def test_delong_agrees_with_proc_where_scores_tie():
    assert get_interval(compute_delong(MARKER, Y).estimate.to_columns()) == approximate_reference(R["marker_auc"])
    assert compute_delong(LOGITS, Y).estimate_difference(compute_delong(MARKER, Y)).p_value == approximate_reference(
        R["delong_p"]
    )


def test_weighted_auc_agrees_with_scikit_learn_and_the_curve():
    expected = roc_auc_score(Y, MARKER, sample_weight=COUNTS)
    curve = compute_mean_accuracy(MARKER[None], build_sample(Y, COUNTS), select_roc_cutoffs(MARKER))
    assert compute_auc(MARKER, Y, COUNTS) == pytest.approx(expected)
    assert compute_delong(MARKER, Y, COUNTS).auc == pytest.approx(expected)
    assert np.trapezoid(curve["sensitivity"], curve["specificity"]) == pytest.approx(expected)


def test_no_interval_is_claimed_for_a_perfect_auc_or_a_single_event():
    assert np.isnan(compute_delong(Y, Y).estimate.lower)
    assert np.isnan(compute_delong(np.arange(5.0), np.array([0, 0, 1.0, 0, 0])).estimate.lower)


def test_brier_and_ipa_agree_with_riskregression():
    assert estimate_metric("brier", LOGITS, Y).value == approximate_reference(R["binary"]["brier"])
    assert estimate_metric("brier", LOGITS, Y).std_error == approximate_reference(R["binary"]["brier_se"])
    assert estimate_metric("ipa", LOGITS, Y).value == approximate_reference(R["binary"]["ipa"])


def test_the_standard_error_of_ipa_matches_the_bootstrap():
    weights = np.random.default_rng(0).multinomial(len(Y), np.full(len(Y), 1 / len(Y)), 1000)
    assert estimate_metric("ipa", LOGITS, Y).std_error == pytest.approx(
        np.std([estimate_metric("ipa", LOGITS, Y, w).value for w in weights]), rel=0.1
    )


def test_weights_count_as_repeated_rows():
    rows, points = np.repeat(np.arange(len(Y)), COUNTS.astype(int)), np.array([0.1, 0.5])
    for name in METRICS:
        expected = estimate_metric(name, LOGITS[rows], Y[rows]).value
        assert estimate_metric(name, LOGITS, Y, COUNTS).value == pytest.approx(expected)
    assert fit_loess_curve(RISKS, Y, points, COUNTS).value == pytest.approx(
        fit_loess_curve(RISKS[rows], Y[rows], points).value
    )
    assert compute_net_benefit(RISKS, Y, COUNTS) == pytest.approx(compute_net_benefit(RISKS[rows], Y[rows]))


def test_loess_agrees_with_r():
    assert fit_loess_curve(RISKS, Y, np.array(R["loess"]["points"])).value == approximate_reference(
        R["loess"]["observed"]
    )


def test_loess_of_two_risks_gives_their_event_rates():
    risks, y = np.repeat([0.1, 0.6], [90, 10]), np.repeat([1.0, 0, 1, 0], [9, 81, 7, 3])
    curve = fit_loess_curve(risks, y, np.array([0.1, 0.6]))
    assert (curve.value, curve.size) == (pytest.approx([0.1, 0.7]), pytest.approx([90, 10]))


@pytest.mark.parametrize("name", ["sensitivity", "npv"])
def test_exact_intervals_agree_with_binom_test(name):
    assert np.ravel(
        get_interval(estimate_rates(RISKS, build_sample(Y), np.array([0.3]))[name].to_columns())
    ) == approximate_reference(R[name])


def test_net_benefit_by_hand():
    risks, y, threshold = np.array([0.1, 0.2, 0.2, 0.7, 0.9]), np.array([1.0, 0, 1, 0, 1]), np.array([0.2])
    assert compute_net_benefit(risks, y, thresholds=threshold) == pytest.approx((2 - 2 / 4) / 5)
    curve = compute_decision_curve(risks[None], build_sample(y), threshold)
    assert curve["net_benefit"] == pytest.approx((2 - 2 / 4) / 5)
    assert curve["net_benefit_treat_all"] == pytest.approx((3 - 2 / 4) / 5)


def test_incidence_agrees_with_survival_and_with_the_censoring_weights():
    expected = R["incidence"]
    curve = estimate_incidence(DAYS, CAUSE.astype(int), np.array(expected["days"]))
    assert curve.value == approximate_reference(expected["estimate"])
    assert np.sqrt(curve.value * (1 - curve.value) / curve.size) == approximate_reference(expected["std_error"])
    weights = compute_ipcw_weights(DAYS, CAUSE == 0)
    assert [np.mean(weights * (CAUSE == 1) * (day >= DAYS)) for day in expected["days"]] == pytest.approx(curve.value)


def test_random_effects_agree_with_metafor():
    expected = R["sites"]
    pooled = fit_random_effects(list(map(Estimate, expected["estimate"], expected["std_error"])), LOGIT)
    assert get_interval(pooled.mean.to_columns()) == approximate_reference(expected["mean"])
    assert [pooled.new_site.lower, pooled.new_site.upper] == approximate_reference(expected["new_site"])
    assert [pooled.tau, pooled.i_squared] == approximate_reference([expected["tau"], expected["i_squared"]])


def test_sites_that_agree_by_chance_do_not_narrow_the_interval():
    pooled = fit_random_effects([Estimate(0.7, 0.04)] * 4, LOGIT)
    assert (pooled.tau, pooled.mean.std_error) == (0, pytest.approx(0.02))


def test_pooling_handles_an_auc_of_one():
    pooled = pool_estimates([Estimate(1.0, 0.0), Estimate(0.96, 0.03)], LOGIT)
    assert pooled.lower < pooled.value == pytest.approx(0.98)
    assert pooled.upper == 1


def test_required_sizes_give_the_target_widths():
    rng = np.random.default_rng(3)

    def simulate_cohort(n):
        logits = rng.normal(-1, 1.2, n)
        return logits, (rng.random(n) < expit(logits)).astype(float)

    def compute_mean_width(metric, n):
        estimates = [estimate_metric(metric, *simulate_cohort(n)) for _ in range(40)]
        return np.mean([estimate.upper - estimate.lower for estimate in estimates])

    def compute_standardised_benefit(logits, y):
        return compute_net_benefit(expit(logits), y, thresholds=np.array([0.3]))[0] / y.mean()

    logits, y = simulate_cohort(100_000)
    assert compute_mean_width("oe_ratio", sample_size.compute_n_for_oe_ratio(y.mean(), 0.2)) == pytest.approx(
        0.2, rel=0.03
    )
    assert compute_mean_width("calibration_slope", sample_size.compute_n_for_slope(logits, 0.2)) == pytest.approx(
        0.2, rel=0.03
    )
    n = sample_size.compute_n_for_auc(y.mean(), compute_auc(logits, y), 0.1)
    assert compute_mean_width("auc", n) == pytest.approx(0.1, rel=0.06)
    proportions = estimate_rates(expit(logits), build_sample(y), np.array([0.3]))
    n = sample_size.compute_n_for_net_benefit(
        y.mean(), *proportions["sensitivity"].value, *proportions["specificity"].value, 0.3, 0.2
    )
    assert 3.92 * np.std([compute_standardised_benefit(*simulate_cohort(n)) for _ in range(800)]) == pytest.approx(
        0.2, rel=0.08
    )


def test_ranks_agree_with_numpy():
    rng = np.random.default_rng(0)
    for size in range(40):
        ordered, values = np.sort(rng.integers(12, size=size)), np.arange(-1, 14)
        assert count_below(ordered, values).tolist() == np.searchsorted(ordered, values).tolist()
    values = rng.normal(size=1000)
    assert (
        select_at_even_ranks(values, 50).tolist() == np.quantile(values, np.linspace(0, 1, 50), method="lower").tolist()
    )
