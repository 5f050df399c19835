"""Knots, fill values, cut-offs and limits are no patient's own value."""

import numpy as np
import polars as pl
import pytest

from py_models.evaluation.subgroups import build_subgroups
from py_models.stats.rounding import get_round_step, round_limits, round_significant, round_to_min_count
from tests.py_models.development_cohorts import build_cohort


def test_steps_digits_and_limits():
    assert get_round_step([0.0011, 0.2, 0.21, 7]).tolist() == pytest.approx([0.002, 0.2, 0.5, 10])
    assert round_significant([0.30449, -1234, 0], 2).tolist() == [0.3, -1200, 0]
    assert round_limits(-0.2537, 1.031, 100) == (-0.26, 1.04)


def test_a_value_is_rounded_until_five_patients_round_to_it():
    observed = np.array([7.3] * 5 + [56.2, 57.1, 58.4, 59.3, 60.8, 61.9, np.nan])
    # Within 1 of 58 there are two patients, and within 2.5 of 60 four. Within 5 of 60 there are six.
    assert round_to_min_count(np.array([7.3, 58.4]), observed).tolist() == [7.3, 60]
    assert round_to_min_count(np.array([58.4]), observed, min_count=2).tolist() == [58]
    assert round_to_min_count(np.array([58.4]), np.array([31.0, 58.4, 90.0])).tolist() == [60]


def test_weights_count_as_repeated_patients():
    rng = np.random.default_rng(0)
    observed, weights = rng.lognormal(3, 1, 80), rng.integers(0, 4, 80)
    expected = round_to_min_count(observed, np.repeat(observed, weights))
    assert round_to_min_count(observed, observed, weights.astype(float)).tolist() == expected.tolist()


def test_the_bands_of_a_number_name_no_extreme_and_hold_whom_they_say():
    age = np.linspace(20.37, 89.91, 100)
    cohort = build_cohort(pl.DataFrame({"age": age}), np.arange(100) % 2)
    bands = build_subgroups(cohort, ["age"])["age"]
    assert set(bands) == {"under 40", "40 to under 55", "55 to under 75", "75 or more"}
    assert (bands["40 to under 55"] == ((age >= 40) & (age < 55))).all()
