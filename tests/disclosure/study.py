"""A study of made-up patients in which each kind of disclosure is possible."""

import numpy as np
import polars as pl
from scipy.special import expit

from tests.studies import write_study

PATIENT_COUNT = 203
RARE_NAMES = ("Islet", "Dr Solo")
MEASURED = ("age", "crp", "ldh")

STUDY = """
datasets:
  ward:
    patients:
      file: patients.csv
      id: id
      index_time: admitted
      follow_up: complete
      site: site
      variables:
        age: age
        sex: sex
        crp: {column: crp, unit: mg/L}
        ldh: {column: ldh, unit: U/L}
        hiv: hiv
        diabetes: diabetes
        consultant: {column: consultant, type: category}
        bled: {column: bled, type: boolean}
    events:
      - {file: patients.csv, id: id, time: died_on, name: death}
outcomes:
  bleeding: {variable: bled}
  death_20d: {event: death, within_days: 20}
analyses:
  scores:
    kind: validate
    dataset: ward
    outcome: death_30d
    common_outcomes: [death_20d, bleeding]
    models: [earlier_v1]
    predictors: {age: higher, crp: higher, ldh: higher, diabetes: higher, hiv: higher}
    eligibility: [adults]
    missing: complete_case
    subgroups: [site, sex, age]
    bootstraps: 0
  risk:
    kind: develop
    dataset: ward
    outcome: death_30d
    predictors: [age, crp, hiv, consultant]
    eligibility: [adults]
    method: logistic
    subgroups: [site]
    bootstraps: 5
    repeats: 1
    outer_folds: 2
  rare_risk: {kind: develop, dataset: ward, outcome: bleeding, predictors: [age], eligibility: [adults]}
  marker:
    kind: biomarker
    dataset: ward
    outcome: death_30d
    markers: {ldh: {direction: higher, cutoff: 150}}
    comparators: {crp: {direction: higher, cutoff: 50}}
    eligibility: [adults]
"""

# As format version 1 froze a model: its knots and its fill value are patients' own values.
EARLIER_MODEL = """
title: Logistic regression for death_30d
status: fitted
notes: Fitted to 201 patients with 60 events.
version: 1
outcome: death_30d
output: logit
inputs: {{age: {{unit: years, if_missing: {1}}}}}
intercept: -3.5
terms: {{age: {{spline: age, slope: 0.04, cubes: {{{0}: {3}, {1}: {4}, {2}: {5}}}}}}}
derived_on: [elsewhere]
frozen: {{analysis: earlier, settings: {{}}}}
"""


def write_disclosure_study(directory):
    """Write the study, and return its patients. No two share a measured value, and each has four decimals."""
    rng = np.random.default_rng(3)
    age, crp, ldh = (
        np.round(values, 3) + 0.0007
        for values in (
            rng.uniform(25, 90, PATIENT_COUNT),
            *rng.lognormal([3.8, 5.8], [0.7, 0.35], (PATIENT_COUNT, 2)).T,
        )
    )
    has_died = rng.random(PATIENT_COUNT) < expit(-5.6 + 0.06 * age + 0.015 * crp)
    death_days = np.where(has_died, rng.integers(1, 21, PATIENT_COUNT), np.nan)
    death_days[[0, 1]] = 24, 27  # between the two horizons
    age[[2, 3]] = 16.4007, 17.2007  # not adults
    crp[[4, 5]] = np.nan
    index = np.arange(PATIENT_COUNT)
    admitted = pl.date(2021, 1, 4) + pl.duration(days=pl.col("index") % 150)
    patients = pl.DataFrame(
        {
            "index": index,
            "site": np.where(index == 0, RARE_NAMES[0], rng.choice(["North", "South", "East"], PATIENT_COUNT)),
            "consultant": np.where(index == 6, RARE_NAMES[1], rng.choice(["Dr A", "Dr B"], PATIENT_COUNT)),
            "sex": rng.choice(["F", "M"], PATIENT_COUNT),
            "hiv": np.where(index == 7, "yes", "no"),
            "diabetes": np.where(rng.random(PATIENT_COUNT) < 0.3, "yes", "no"),
            "bled": np.where((index >= 8) & (index < 11), "yes", "no"),
            **{"age": age.round(4), "crp": crp.round(4), "ldh": ldh.round(4), "death_days": death_days},
        },
        nan_to_null=True,
    ).with_columns(
        id=pl.format("MRN{}", "index"),
        admitted=admitted,
        died_on=admitted + pl.duration(days=pl.col("death_days").cast(pl.Int64)),
    )
    write_study(directory, STUDY, patients_csv=patients.drop("index", "death_days").write_csv())
    low, middle, high = np.sort(patients["age"])[[20, 100, 180]]
    cubes = 1e-5 * np.array([1, (low - high) / (high - middle), (middle - low) / (high - middle)])
    (directory / "library").mkdir()
    (directory / "library" / "earlier_v1.yml").write_text(
        EARLIER_MODEL.format(low, middle, high, *(f"{cube:.15f}" for cube in cubes))
    )
    return patients
