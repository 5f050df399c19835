import numpy as np
import pytest
from scipy.special import logit

from py_models.evaluation import sample_size
from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.sample_size import SampleSizeCheck
from py_models.tables.messages import Count

PRECISION = {
    "events": 100,
    "auc": 0.1,
    "oe_ratio": 0.2,
    "calibration_slope": 0.2,
    "net_benefit": 0.2,
    "net_benefit_threshold": 0.3,
}
ACCURACY = {"sensitivity": 0.8, "specificity": 0.8, "event_rate": 0.2, "width": 0.2}


def build_sample(event_count, patient_count):
    return Endpoint.from_values(np.arange(patient_count) < event_count).select_sample()


def get_column(rows, column):
    return {row["criterion"]: row[column] for row in rows}


def test_development_sizes_match_pmsampsize():
    # Its result for Cox-Snell R2 0.288, 24 parameters and prevalence 0.174.
    rows = SampleSizeCheck(build_sample(87, 500)).assess_development(24, 0.288 / 0.603)
    assert get_column(rows, "n_required") == {"shrinkage": 623, "r2_optimism": 662, "overall_risk": 221}
    assert get_column(rows, "is_met") == {"shrinkage": False, "r2_optimism": False, "overall_risk": True}


def test_accuracy_sizes_use_the_assumed_event_rate_and_report_a_shortfall():
    sensitivity, specificity = SampleSizeCheck(build_sample(40, 400)).assess_accuracy(ACCURACY)
    assert (sensitivity["n_required"], specificity["n_required"]) == (350, 88)
    assert sensitivity["reason"] == "the event rate is not as assumed: 40 events, of 70 needed"
    assert sensitivity["reason"].values["n_observed"] == Count(40)
    assert specificity["reason"] is None


def test_validation_sizes_use_censoring_weights_and_skip_unusable_risks():
    y, weights = np.array([1, 1, 0, 0, 0, 0.0]), np.array([1, 3, 2, 4, 6, 4.0])
    logits = logit(np.array([[0.1, 0.3, 0.5, 0.2, 0, np.nan]]))
    rows = SampleSizeCheck(Sample(np.arange(6), y, 20, weights)).assess_validation(PRECISION, 0.75, logits)
    assert get_column(rows, "n_required") == {
        "events": 500,
        "auc": sample_size.compute_n_for_auc(0.2, 0.75, 0.1),
        "oe_ratio": 1542,
        "calibration_slope": sample_size.compute_n_for_slope(logits[0, :4], 0.2),
        "net_benefit": sample_size.compute_n_for_net_benefit(4 / 16, 3 / 4, 10 / 12, 0.3, 0.2),
    }


@pytest.mark.parametrize(("reason", "expected"), [(None, "no events"), ("no score", "no score")])
def test_an_unusable_sample_gives_its_reason_for_every_criterion(reason, expected):
    check = SampleSizeCheck(Sample(np.arange(5), np.zeros(5), 5, reason=reason))
    rows = check.assess_validation(PRECISION, np.nan, np.ones((1, 5)))
    rows += check.assess_accuracy(ACCURACY | {"event_rate": None})
    assert [(row["n_required"], row["is_met"], row["reason"]) for row in rows] == [(None, None, expected)] * 7
