"""The statistics of `kind: biomarker`, against R (tests/reference/biomarker.R), statsmodels and known truths."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr

from py_models.cohort import Outcome
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.reclassification import Agreement, estimate_net_gain
from py_models.evaluation.sample_size import compute_n_for_proportion
from py_models.learners.logistic_pooled import PooledLogistic
from py_models.stats.diagnostic_tests import Binormal, estimate_proportion_ratio
from py_models.stats.errors import NotComputable
from py_models.stats.linear_mixed import fit_mixed
from tests.py_models.biomarker_cohorts import build_samples, get_added_value, get_single_row, run_biomarker_analysis
from tests.py_models.validation_cohorts import build_cohort, build_untimed_outcome
from tests.py_models.validation_reference import approximate_reference, get_interval

R = json.loads((Path(__file__).parents[1] / "reference" / "biomarker.json").read_text())
DATA, SAMPLES = ({name: np.array(values, float) for name, values in R[key].items()} for key in ("data", "samples"))
STAY = Outcome("stay", False, *[DATA["stay"]] * 3, np.full(120, -1), np.full(120, np.nan))
COHORT = build_cohort({"age": DATA["age"], "IFI27": DATA["marker"]}, [build_untimed_outcome("severe", DATA["y"]), STAY])
DESIGN = np.column_stack([SAMPLES["days"] ** 0, SAMPLES["event"], SAMPLES["days"], SAMPLES["days"] * SAMPLES["event"]])
GROUPS = SAMPLES["row"].astype(int)


@pytest.fixture(scope="module")
def results():
    rows = [
        (f"{row:07}", "IFI27", *rest)
        for row, *rest in zip(GROUPS, SAMPLES["days"], [None] * 999, SAMPLES["value"], strict=False)
    ]
    return run_biomarker_analysis(
        COHORT,
        build_samples(rows),
        secondary_outcomes=["stay"],
        comparators={"age": {"direction": "higher", "cutoff": 0}},
        predictors=["age"],
        risk_threshold=0.3,
        prevalences=[0.2, DATA["y"].mean()],
        repeated={"days": [3]},
        sample_size={"event_rate": 0.2},
    )


@pytest.mark.parametrize("metric", R["cutoff"])
def test_accuracy_at_the_cutoff(results, metric):
    row = get_single_row(
        results, "threshold_metrics", model="IFI27", evaluation="external", subgroup="all", metric=metric
    )
    assert get_interval(row) == approximate_reference(R["cutoff"][metric])


def test_auc_and_rank_correlation(results):
    assert get_interval(
        get_single_row(results, "metrics", model="IFI27", subgroup="all", metric="auc")
    ) == approximate_reference(R["auc"])
    row = get_single_row(results, "metrics", model="IFI27", outcome="stay")
    assert (row["metric"], row["estimate"]) == ("rank_correlation", approximate_reference(R["spearman"]))
    assert row["ci_lower"] < row["estimate"] < row["ci_upper"]


def test_predictive_values_follow_bayes(results):
    at = {"model": "IFI27", "prevalence": DATA["y"].mean()}
    for metric in ("ppv", "npv"):
        assert get_single_row(results, "population_accuracy", **at, metric=metric)["estimate"] == approximate_reference(
            R["cutoff"][metric][0]
        )
    odds = np.array(R["cutoff"]["negative_likelihood_ratio"])[[0, 2, 1]] / 4
    row = get_single_row(results, "population_accuracy", model="IFI27", prevalence=0.2, metric="npv")
    assert get_interval(row) == approximate_reference(1 / (1 + odds))


def test_net_benefit_is_the_protocols_formula(results):
    sensitivity, specificity, rate = R["cutoff"]["sensitivity"][0], R["cutoff"]["specificity"][0], DATA["y"].mean()
    for threshold in (0.0, 0.2):
        expected = sensitivity * rate - (1 - specificity) * (1 - rate) * threshold / (1 - threshold)
        assert get_single_row(results, "decision_curves", model="IFI27", threshold=threshold)[
            "net_benefit"
        ] == approximate_reference(expected)


def test_the_concordant_and_discordant_table(results):
    rows = {
        group: get_single_row(results, "reclassification", model="IFI27", patient_group=group)
        for group in R["agreement"]
    }
    for group, expected in R["agreement"].items():
        assert [count for name, count in rows[group].items() if name.startswith("n_")] == expected["counts"]
        assert rows[group]["p_value"] == approximate_reference(expected["p"])
    total = get_single_row(results, "reclassification", model="IFI27", patient_group="all")["estimate"]
    assert total == approximate_reference(
        sum((c[1] - c[2]) / sum(c) for c in (g["counts"] for g in R["agreement"].values()))
    )


def test_added_value(results):
    assert get_interval(get_added_value(results, metric="auc").row(0, named=True)) == approximate_reference(
        R["auc_gain"]
    )
    for metric, expected in R["nri"].items():
        assert get_added_value(results, metric=metric)["estimate"].item() == approximate_reference(expected)
    table = get_single_row(results, "reclassification", comparator="clinical", patient_group="events")
    assert (table["n_only_model_right"] - table["n_only_comparator_right"]) / DATA["y"].sum() == approximate_reference(
        table["estimate"]
    )


def test_coefficients_are_pooled_as_mice_pools_them():
    x = np.array([np.column_stack([age, DATA["marker"]]) for age in R["imputed"]["age"]])
    slope = PooledLogistic.fit(x, Endpoint.from_values(DATA["y"]).select_sample()).get_estimate(-1)
    assert [slope.value, slope.lower, slope.upper, slope.p_value] == approximate_reference(R["imputed"]["marker"])


def test_the_protocols_sample_sizes(results):
    assert compute_n_for_proportion(0.8, 0.2) == 70
    assert dict(results["sample_sizes"].select("criterion", "n_required").rows()) == {
        "sensitivity": 350,
        "specificity": 88,
    }
    assert results["sample_sizes"]["is_met"].to_list() == [False, True]


def test_the_mixed_model_matches_lme4(results):
    table = results["auxiliary_coefficients"]
    assert table["term"].to_list() == [
        "intercept",
        "event",
        "days",
        "days*event",
        "sd(patient)",
        "sd(days)",
        "sd(residual)",
    ]
    assert table.select("estimate", "std_error")[:4].to_numpy() == pytest.approx(
        np.array(R["slopes"]["effects"]), abs=1e-5
    )
    assert table["estimate"][4:].to_list() == pytest.approx(R["slopes"]["sds"], abs=1e-5)
    fit = fit_mixed(SAMPLES["value"], DESIGN, GROUPS)
    assert np.array([[e.value, e.std_error] for e in fit.effects]) == approximate_reference(
        np.array(R["intercepts"]["effects"])
    )


def test_the_mixed_model_matches_statsmodels_in_any_units():
    from statsmodels.regression.mixed_linear_model import MixedLM

    expected = MixedLM(SAMPLES["value"], DESIGN, GROUPS, exog_re=DESIGN[:, [0, 2]]).fit()
    actual = fit_mixed(1e6 + 1e4 * SAMPLES["value"], DESIGN, GROUPS, 24 * SAMPLES["days"])
    assert [effect.value / 1e4 for effect in actual.effects[1:]] == pytest.approx(expected.fe_params[1:], abs=1e-3)
    assert actual.slope_sd * 24 / 1e4 == pytest.approx(expected.cov_re[1, 1] ** 0.5, abs=1e-3)


def test_the_mixed_model_accepts_zero_between_variance_and_rejects_zero_within_variance():
    for seed in range(10):
        fit = fit_mixed(np.random.default_rng(seed).normal(size=len(GROUPS)), DESIGN, GROUPS, SAMPLES["days"])
        assert fit.residual_sd == pytest.approx(1, abs=0.2)
    with pytest.raises(NotComputable):
        fit_mixed(DATA["marker"][GROUPS], DESIGN, GROUPS)


def test_binormal_intervals_cover_the_truth_and_the_curve_has_that_area():
    rng, y, truth = np.random.default_rng(0), np.repeat([0.0, 1.0], [80, 30]), ndtr(2 / np.sqrt(5))
    areas = [Binormal.fit(2 * y + (1 + y) * rng.normal(size=110), y).estimate_auc() for _ in range(1000)]
    assert np.mean([area.lower < truth < area.upper for area in areas]) == pytest.approx(0.95, abs=0.02)
    fit = Binormal.fit(DATA["marker"], DATA["y"])
    assert fit.compute_sensitivity((np.arange(10_000) + 0.5) / 10_000).mean() == pytest.approx(
        fit.estimate_auc().value, abs=1e-4
    )


def test_net_reclassification_intervals_cover_the_truth():
    rng = np.random.default_rng(0)
    draws = zip(
        rng.multinomial(30, [0.6, 0.2, 0.05, 0.15], 1000),
        rng.multinomial(90, [0.7, 0.05, 0.1, 0.15], 1000),
        strict=True,
    )
    gains = [estimate_net_gain([Agreement(events, 30), Agreement(others, 90)]) for events, others in draws]
    assert 0.94 < np.mean([gain.lower < 0.1 < gain.upper for gain in gains]) < 0.98


def test_a_likelihood_ratio_with_an_empty_cell_keeps_its_other_limit():
    never_missed, never_false = estimate_proportion_ratio(0, 20, 0.8, 50), estimate_proportion_ratio(0.8, 20, 0, 50)
    assert never_missed.value == never_missed.lower == 0 < never_missed.upper < 1
    assert never_false.value == never_false.upper == np.inf
    assert 1 < never_false.lower < 80
