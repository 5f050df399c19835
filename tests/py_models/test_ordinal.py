import numpy as np
import pytest
from numpy.testing import assert_allclose

from py_models.stats.errors import NotComputable
from py_models.stats.logistic import fit_logistic
from py_models.stats.ordinal import OrdinalSample, compute_coefficient_influence, fit_ordinal
from py_models.stats.ordinal_brant import fit_thresholds
from py_models.stats.ordinal_laplace import approximate_posterior, fit_random_intercepts
from tests.py_models.benefit_reference import DATA, R

X = np.column_stack([DATA["age"], DATA["ill"], DATA["treated"], DATA["ill"] * DATA["treated"]])
Y = DATA["y"]


def simulate_ordinal_data(seed, n=400, spread=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 2))
    return x, np.digitize(x @ [0.6, -0.3] + rng.logistic(size=n) * spread ** x[:, 0], [-1, 0, 1.2]).astype(float)


@pytest.mark.parametrize(("name", "extra"), [("clm", ()), ("clm_weighted", (DATA["counts"], DATA["trial"]))])
def test_matches_clm_with_an_empty_level(name, extra):
    fit = fit_ordinal(X, Y, *extra)
    assert fit.levels.tolist() == [0, 1, 2, 4, 5]
    assert_allclose(fit.thresholds, R[name]["thresholds"], atol=1e-8)
    assert_allclose(np.r_[fit.coefficients, fit.intercepts[:-1]], R[name]["coefficients"], atol=1e-8)
    assert_allclose(fit.std_errors, R[name]["std_errors"][:4], atol=1e-6)
    assert fit.objective == pytest.approx(R[name]["log_likelihood"], abs=1e-7)


def test_random_intercepts_match_clmm():
    sample = OrdinalSample.from_outcome(Y, strata=DATA["trial"])
    fit, variance = fit_random_intercepts(sample, sample.gather_columns((X - [60, 0, 0, 0]) / [10, 1, 1, 1]))
    for actual, name in ((fit.thresholds, "thresholds"), (fit.coefficients, "coefficients"), (variance**0.5, "sd")):
        assert_allclose(actual, R["clmm"][name], atol=2e-3)
    assert_allclose(fit.std_errors, R["clmm"]["std_errors"], atol=2e-3)


def test_two_levels_are_logistic_regression():
    y = (Y > 2).astype(float)
    fit, logistic = fit_ordinal(X, y), fit_logistic(X, y)
    assert_allclose(np.r_[fit.thresholds, fit.coefficients], logistic.coefficients, atol=1e-8)
    assert_allclose(fit.std_errors, logistic.std_errors[1:], atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_weights_are_repeats_and_reversing_the_scale_changes_signs(seed):
    x, y = simulate_ordinal_data(seed, 80)
    counts = np.random.default_rng(seed).poisson(1, 80)
    fit = fit_ordinal(x, y, counts)
    assert_allclose(fit_ordinal(x.repeat(counts, axis=0), y.repeat(counts)).parameters, fit.parameters, atol=1e-9)
    assert_allclose(fit_ordinal(x, -y, counts).coefficients, -fit.coefficients, atol=1e-9)
    assert_allclose(compute_coefficient_influence(fit, x, y) @ counts, 0, atol=1e-8)
    assert_allclose(fit.predict_probabilities(x).sum(axis=1), 1)


def test_a_repeated_or_constant_column_is_aliased():
    fit = fit_ordinal(np.column_stack([X, 2 * X[:, 0], np.ones(len(X))]), Y)
    assert np.isnan(fit.std_errors).tolist() == [False] * 4 + [True] * 2
    assert_allclose(fit.coefficients[:4], R["clm"]["coefficients"], atol=1e-8)


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        (X, np.ones(len(X)), "same outcome"),
        (X[:0], Y[:0], "no patients"),
        (X, np.where(Y == 5, np.nan, Y), "missing"),
        (Y[:, None], Y, "separates"),
        (np.column_stack([X, (Y == 5) & (X[:, 1] == 1)]), Y, "separates"),
    ],
)
def test_a_failed_fit_has_a_reason(x, y, reason):
    with pytest.raises(NotComputable, match=reason):
        fit_ordinal(x, y)


@pytest.mark.parametrize(
    ("name", "rows", "y", "arm", "strata", "prior_sds"),
    [
        ("stan_binary", np.arange(150), Y == 5, "treated", DATA["trial"][:150], [1, 2.5, 2.5]),
        ("metropolis_ordinal", np.arange(150), Y, "treated", DATA["trial"][:150], [1, 2.5, 2.5]),
        ("stan_ordinal", np.tile(np.arange(len(Y)), 3), Y, "chosen", None, [10, 10, 10]),
    ],
)
def test_posterior_matches_mcmc(name, rows, y, arm, strata, prior_sds):
    age = DATA["age"][rows]
    x = np.column_stack([DATA[arm][rows], (age - age.mean()) / age.std(ddof=1), DATA["ill"][rows]])
    sample = OrdinalSample.from_outcome(y[rows], strata=strata)
    posterior = approximate_posterior(sample, sample.gather_columns(x), np.array(prior_sds, dtype=float), 1)
    assert_allclose([posterior.cdf(at) for at in (0, np.log(0.8))], R[name]["below"], atol=0.02)
    proportions = [posterior.cdf(at) for at in R[name]["quantiles"]]
    # stan_polr's prior is not ours: it shrinks a little towards zero.
    assert_allclose(proportions, [0.025, 0.5, 0.975], atol=0.025 if name == "stan_ordinal" else 0.01)
    assert_allclose([posterior.ppf(at) for at in (0.025, 0.5, 0.975)], R[name]["quantiles"], atol=0.03)


def test_brant_covariance_is_that_of_the_separate_fits_over_repeated_samples():
    fits = [fit_thresholds(*simulate_ordinal_data(seed)) for seed in range(400)]
    empirical = np.cov([fit.coefficients.ravel() for fit in fits], rowvar=False)
    assert_allclose(np.mean([fit.covariance.reshape(6, 6) for fit in fits], axis=0), empirical, atol=0.003)
    statistics = np.array([fit.run_brant_test([0, 1]) for fit in fits])
    assert set(statistics[:, 1]) == {4}
    assert 0.02 < np.mean(statistics[:, 0] > 9.488) < 0.08


def test_brant_finds_the_column_that_breaks_proportional_odds():
    fits = fit_thresholds(*simulate_ordinal_data(0, 2000, spread=1.5))
    assert fits.run_brant_test([0])[0] > 30 > 6 > fits.run_brant_test([1])[0]
