"""Every kind of analysis gives the same predictions the same results.

The cohort has censoring, a competing event and repeated persons.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from py_models.evaluation.metrics import METRICS
from py_models.evaluation.thresholds import ACCURACY
from py_models.model.model import Model
from tests.py_models.benefit_cohorts import run_benefit_analysis
from tests.py_models.biomarker_cohorts import run_biomarker_analysis
from tests.py_models.development_cohorts import run_development_analysis, run_frozen_analysis
from tests.py_models.evaluation_reference import COHORT, PERSON, R, assign_persons
from tests.py_models.validation_cohorts import run_validation_analysis
from tests.py_models.validation_reference import approximate_reference

OUTCOME, CUTOFF = "censored", 0.3
DEVELOP_OPTIONS = {
    "outcome": OUTCOME,
    "predictors": ["x"],
    "method": "logistic",
    "spline_knots": 0,
    "repeats": 0,
    "cutoffs": [CUTOFF],
}
# The compared columns of each table, and the compared rows.
COMPARED = {
    "metrics": (
        ["metric", "estimate", "ci_lower", "ci_upper", "n_patients", "n_events"],
        pl.col("metric").is_in(METRICS),
    ),
    "threshold_metrics": (["metric", "cutoff", "estimate", "ci_lower", "ci_upper"], pl.col("metric").is_in(ACCURACY)),
    "roc_curves": (["point", "cutoff", "sensitivity", "specificity"], pl.lit(True)),
    "calibration_curves": (["point", "predicted_risk", "observed_risk", "ci_lower", "ci_upper"], pl.lit(True)),
    "decision_curves": (["threshold", "net_benefit", "net_benefit_treat_all"], pl.col("calibration") == "original"),
}


@cache
def run_every_kind():
    """Return, by kind, its results and the key of its rows for one model: the logistic regression on `x`."""
    elsewhere = {"elsewhere": replace(COHORT, dataset="other")}
    comparators = {"compare_with": {"predictors": {"other": "higher"}}}
    developed = run_development_analysis(COHORT, elsewhere, **DEVELOP_OPTIONS, **comparators)
    model = Model.model_validate_json(developed["fitted_models"]["definition"].item())
    validated = run_validation_analysis(
        COHORT, {"new": model}, outcome=OUTCOME, predictors={"other": "higher"}, cutoffs={"new": [CUTOFF]}
    )
    frozen = run_frozen_analysis(model, COHORT, np.zeros(len(COHORT), dtype=bool), **DEVELOP_OPTIONS)
    markers = {"other": {"direction": "higher"}}
    biomarker = run_biomarker_analysis(
        COHORT, outcome=OUTCOME, markers=markers, predictors=["x"], risk_threshold=CUTOFF
    )
    return {
        "validate": (validated, {"model": "new"}),
        "develop": (developed, {"model": "new", "evaluation": "apparent"}),
        "develop, held out": (developed, {"model": "new", "evaluation": "external"}),
        "frozen": (frozen, {"model": "new", "evaluation": "prospective"}),
        "biomarker": (biomarker, {"model": "clinical", "evaluation": "apparent"}),
    }


def select_rows(kind, table):
    (results, key), (columns, condition) = run_every_kind()[kind], COMPARED[table]
    rows = results[table].filter(condition, subgroup="all", **key)
    return rows.select(columns).sort(columns[0])


@pytest.mark.parametrize("table", COMPARED)
@pytest.mark.parametrize("kind", ["develop", "develop, held out", "frozen", "biomarker"])
def test_a_model_has_the_results_that_validate_gives_it(kind, table):
    expected = select_rows("validate", table)
    assert expected.height >= len(ACCURACY)
    assert expected.head(-1).null_count().sum_horizontal().item() == 0  # the last ROC point has no cut-off
    assert_frame_equal(select_rows(kind, table), expected, rel_tol=1e-7, abs_tol=1e-7)


def test_their_auc_is_that_of_riskregression():
    row = select_rows("validate", "metrics").filter(metric="auc").row(0, named=True)
    assert (row["estimate"], row["n_patients"]) == (approximate_reference(R["censored"]["score"]["auc"]), len(COHORT))


def test_a_single_predictor_and_its_paired_comparison_are_alike_in_every_kind():
    higher = {"direction": "higher"}
    marker_results = run_biomarker_analysis(
        COHORT, outcome=OUTCOME, markers={"x": higher}, comparators={"other": higher}
    )
    (validated, _), (developed, _) = (run_every_kind()[kind] for kind in ("validate", "develop"))
    for table, key, values in (
        ("metrics", {"model": "other", "metric": "auc"}, ["n_patients"]),
        ("model_comparisons", {"comparator": "other"}, ["model_estimate", "comparator_estimate", "p_value"]),
    ):
        expected, *others = (
            results[table].filter(subgroup="all", **key).drop_nulls("estimate").select("estimate", "ci_lower", *values)
            for results in (validated, developed, marker_results)
        )
        assert [frame.height for frame in others] == [2, 1]  # develop has an apparent and a held-out row
        for row in pl.concat(others).iter_rows():
            assert row == pytest.approx(expected.row(0), rel=1e-9)


def test_benefit_gives_an_arm_the_risk_that_the_other_kinds_observe():
    """The control arm is censored less, so weights that ignored the arms would give another risk."""
    outcome = COHORT.outcomes[OUTCOME]
    control_rows = np.flatnonzero(~outcome.is_censored | (PERSON % 3 == 0))
    trial = COHORT.take(np.append(np.arange(len(COHORT)), control_rows))
    trial = assign_persons(trial, np.append(PERSON, 1000 + PERSON[control_rows]))
    arms = pl.Series(["treated"] * len(COHORT) + ["control"] * len(control_rows))
    trial = replace(trial, patients=trial.patients.with_columns(arm=arms, patient_id=pl.int_range(pl.len()).cast(str)))
    effects = run_benefit_analysis(trial, outcome=OUTCOME, modifiers=[])["treatment_effects"]
    risk = effects.filter(outcome=OUTCOME, benefit_group="all")["risk_treated"].item()
    assert risk == pytest.approx(select_rows("validate", "decision_curves")["net_benefit_treat_all"][0], abs=1e-9)
    assert risk == approximate_reference(R["censored"]["incidence"]["estimate"][-1])
