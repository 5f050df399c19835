"""The synthetic cohort of tests/reference/evaluation.R, which has repeated persons, and R's results for it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from tests.py_models.validation_cohorts import build_cohort, build_timed_outcome, build_untimed_outcome

R = json.loads((Path(__file__).parents[1] / "reference" / "evaluation.json").read_text())
PERSON, X, OTHER, DAYS, CAUSE, COMPLETE = (
    np.array(R["data"][name]) for name in ("person", "x", "other", "days", "cause", "complete")
)
HORIZON, INTERCEPT = 10.5, -0.7
OUTCOMES = [build_untimed_outcome("complete", COMPLETE), build_timed_outcome("censored", DAYS, CAUSE, HORIZON)]


def assign_persons(cohort, persons):
    return replace(cohort, patients=cohort.patients.with_columns(person_id=pl.Series(persons).cast(pl.String)))


COHORT = assign_persons(build_cohort({"x": X, "other": OTHER}, OUTCOMES), PERSON)
