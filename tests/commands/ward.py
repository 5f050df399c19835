"""A small synthetic ward, for tests that run real builds."""

import numpy as np
import polars as pl

from tests.studies import write_study

DATASET = """
datasets:
  ward:
    patients:
      file: ward.csv
      id: ID
      index_time: Admitted
      site: Site
      variables:
        age: Age
        sex: Sex
        crp: {column: CRP, unit: mg/L}
        died: {column: Died, type: boolean}
outcomes:
  died: {variable: died}
"""
VALIDATE = """
analyses:
  check: {kind: validate, dataset: ward, outcome: died, models: [lu], predictors: {age: higher}, missing: complete_case}
"""


def simulate_patients(n=300, seed=0, first_day="2020-03-01"):
    rng = np.random.default_rng(seed)
    age, crp = rng.integers(20, 95, n), np.round(rng.lognormal(4, 1, n).clip(1, 600), 1)
    return pl.DataFrame(
        {
            "ID": [f"{seed}-{i:04d}" for i in range(n)],
            "Admitted": np.datetime64(first_day) + rng.integers(0, 120, n),
            "Site": rng.choice(["O'Hare {{ 1 }}; --", "North"], n),
            "Age": age,
            "Sex": rng.choice(["F", "M"], n),
            "CRP": np.where(rng.random(n) < 0.1, np.nan, crp),
            "Died": rng.random(n) < 1 / (1 + np.exp(5.5 - 0.06 * age - 0.006 * crp)),
        }
    ).fill_nan(None)


def write_ward(directory, study_suffix=VALIDATE, table=None):
    return write_study(
        directory,
        DATASET + study_suffix,
        ward_csv=(simulate_patients() if table is None else table).write_csv().encode(),
    )
