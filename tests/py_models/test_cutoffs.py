"""A score that differs from a cut-off by rounding error alone is at the cut-off, in every table."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import logit

from py_models.analyses.development.evaluation import add_performance
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import Predictions
from py_models.evaluation.subgroup_accuracy import add_subgroup_accuracy
from py_models.evaluation.thresholds import count_cutoffs_reached, is_at_or_above, select_distinct_scores
from py_models.tables.results import Results
from tests.py_models.biomarker_cohorts import get_single_row, run_biomarker_analysis
from tests.py_models.validation_cohorts import build_cohort, build_untimed_outcome, run_validation_analysis

INEXACT = 0.7999999999999999
# At the cut-off 0.8, 20 of 25 events and 5 of 15 non-events are positive.
SCORES = np.repeat([0.2, 0.2, INEXACT, INEXACT, 0.8, 0.9], [10, 5, 5, 10, 5, 5])
Y = np.repeat([0.0, 1, 0, 1, 1, 1], [10, 5, 5, 10, 5, 5])


def build_marker_cohort(scores):
    return build_cohort({"x": scores, "exact": scores.round(6)}, [build_untimed_outcome("severe", Y)])


def create_evaluator():
    return Evaluator.from_cohort(Results(), build_marker_cohort(SCORES), "severe")


@pytest.mark.parametrize(
    ("score", "cutoff", "expected"),
    [
        (INEXACT, 0.8, True),
        (0.7999999999, 0.8, False),
        (-0.8000000000000002, -0.8, True),
        (1e-15, 2e-15, False),
        (0.0, 0.0, True),
        (1e300, np.inf, False),
    ],
)
def test_the_tolerance_is_relative_to_the_cutoff(score, cutoff, expected):
    assert is_at_or_above(np.array([score]), cutoff).item() is expected
    assert count_cutoffs_reached(np.array([score]), np.array([cutoff])).item() == expected


def test_every_score_reaches_the_lowest_distinct_score():
    scores = 1 - 6e-13 * np.arange(10)
    assert is_at_or_above(scores, select_distinct_scores(scores)[0]).all()


@pytest.mark.parametrize("cutoffs", [{}, {"x": [0.8]}])
def test_validation_has_one_roc_point_at_the_cutoff(cutoffs):
    cohort = build_marker_cohort(SCORES)
    results = run_validation_analysis(cohort, outcome="severe", predictors={"x": "higher"}, cutoffs=cutoffs)
    assert results["roc_curves"]["cutoff"].to_list() == [0.2, 0.8, 0.9, None]
    for metric, expected in (("sensitivity", 20 / 25), ("specificity", 10 / 15)):
        assert get_single_row(results, "roc_curves", cutoff=0.8)[metric] == pytest.approx(expected)
        row = get_single_row(results, "threshold_metrics", cutoff=0.8, metric=metric)
        assert row["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_biomarker_tables_equal_those_of_exact_scores(direction, sign):
    marker = {"direction": direction, "cutoff": sign * 0.8}
    actual, expected = (
        run_biomarker_analysis(build_marker_cohort(sign * scores), markers={"x": marker}, comparators={"exact": marker})
        for scores in (SCORES, SCORES.round(6))
    )
    assert get_single_row(actual, "threshold_metrics", model="x", metric="true_positives")["estimate"] == 20
    for table in ("threshold_metrics", "roc_curves", "decision_curves", "reclassification", "population_accuracy"):
        assert_frame_equal(actual[table], expected[table], check_exact=True)


def test_policy_shares_and_net_benefit_treat_a_risk_at_the_threshold():
    evaluator, logits = create_evaluator(), logit(np.where(SCORES > 0.5, 0.3 - 1e-15, 0.1))
    add_performance(evaluator, Predictions.from_logits("new", "holdout", logits), [0.3])
    shares = dict(evaluator.results["threshold_metrics"].select("metric", "estimate").rows())
    assert (shares["tests_avoided"], shares["positives_retained"]) == pytest.approx((15 / 40, 20 / 25))
    row = get_single_row(evaluator.results, "decision_curves", threshold=0.3)
    assert row["net_benefit"] == pytest.approx((20 - 5 * 0.3 / 0.7) / 40)


def test_subgroup_accuracy_counts_a_score_at_the_cutoff_as_positive():
    evaluator = create_evaluator()
    add_subgroup_accuracy({"male": evaluator}, Predictions.from_values("x", "holdout", SCORES), 0.8)
    estimates = evaluator.results["population_accuracy"].sort(pl.col("metric"))["estimate"]
    assert estimates.to_list() == pytest.approx([20 / 25, 10 / 15])
