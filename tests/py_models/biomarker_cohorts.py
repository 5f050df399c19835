"""Synthetic cohorts for the biomarker tests."""

import numpy as np
import polars as pl
from scipy.special import expit

from py_models.analyses.biomarker.settings import Biomarker
from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.runner import run_analysis
from tests.py_models.validation_cohorts import build_cohort, build_untimed_outcome

SAMPLES = {"patient_id": pl.String, "variable": pl.String, "days": pl.Float64, "timepoint": pl.String}
SAMPLES["value"] = pl.Float64
IFI27 = {"IFI27": {"direction": "higher", "cutoff": 0.5}}
SCORE = {"pair": {"higher": ["IFI27"], "lower": ["HLA-DPB1"], "cutoff": 1}}


def simulate_cohort(n=300, seed=0, missing=0.0, **fields):
    """The true logit of `severe` is -1.2 + age + IFI27 - HLA-DPB1 / 2. Age goes missing more often in the well."""
    rng = np.random.default_rng(seed)
    age, hla, noise = rng.normal(size=(3, n))
    ifi27 = 0.4 * age + rng.normal(size=n)
    severe = rng.random(n) < expit(-1.2 + age + ifi27 - hla / 2)
    columns = {
        "age": np.where(rng.random(n) < missing * np.where(severe, 0.5, 1.3), np.nan, age),
        "crp": np.exp(3 + 0.5 * age + rng.normal(size=n)),
        "stage": rng.choice(["mild", "moderate", "severe"], n, p=[0.5, 0.3, 0.2]),
        "diabetes": rng.random(n) < 0.3,
        "IFI27": ifi27,
        "HLA-DPB1": hla,
        "noise": noise,
    }
    return build_cohort(columns, [build_untimed_outcome("severe", severe)], **fields)


def simulate_repeated_samples(cohort, seed=0, slope_sd=0.2):
    """One to five samples each. IFI27 falls by 0.3 a day, and by 0.1 in those with the event."""
    rng, rows = np.random.default_rng(seed), []
    for patient, event in zip(cohort.patients["patient_id"], cohort.outcomes["severe"].value, strict=True):
        level, slope = event + rng.normal(), -0.3 + 0.2 * event + slope_sd * rng.normal()
        for day in [0, *rng.choice(np.arange(1, 8), rng.integers(5), replace=False)]:
            rows.append((patient, "IFI27", day, f"day {day}", level + slope * day + 0.5 * rng.normal()))
            rows.append((patient, "HLA-DPB1", day, f"day {day}", rng.normal()))
    return build_samples(rows)


def build_samples(rows):
    return pl.DataFrame(rows, schema=SAMPLES, orient="row")


def run_biomarker_analysis(cohort, samples=None, workers=1, **entry):
    defaults = {"kind": "biomarker", "dataset": "ward", "outcome": "severe", "markers": IFI27, "bootstraps": 0}
    settings = Biomarker.model_validate(defaults | entry)
    samples = build_samples([]) if samples is None else samples
    return run_analysis(
        AnalysisInput("markers", settings, 1, {"main": cohort}, repeated_samples=samples, workers=workers)
    )


def get_added_value(results, **filters):
    return results["model_comparisons"].filter(comparison="added_marker", **filters)


def get_single_row(results, table, **filters):
    return results[table].filter(**filters).row(by_predicate=pl.lit(True), named=True)
