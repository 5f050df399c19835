"""A synthetic registry of PCR tests, with the sizes of Jehi 2020's. Every patient and every effect is invented."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from py_models.stats.arrays import Bools, Floats

# Sites with their shares, first and last day, tests, positive tests.
PERIODS = (
    ({"Lakeside": 0.4, "Eastgate": 0.25, "Orchard Road": 0.2, "Old Mill": 0.15}, (3, 12), (4, 1), 11_672, 818),
    ({"South Coast": 1.0}, (4, 2), (4, 16), 2_295, 290),
)
RETEST_FRACTION = 0.04

# Header: share with it, its log odds per decade of age, and its effect on the log odds of a positive test.
HISTORY = {
    "Hypertension": (0.38, 0.5, 0),
    "Diabetes": (0.18, 0.3, 0.2),
    "Coronary disease": (0.1, 0.5, 0),
    "COPD": (0.08, 0.4, -0.5),
    "Asthma": (0.18, 0, -0.3),
    "Kidney disease": (0.07, 0.4, 0),
    "Cancer": (0.12, 0.4, -0.3),
    "Transplant": (0.02, 0, 0),
    "Connective tissue disease": (0.06, 0.1, 0),
    "Inflammatory bowel disease": (0.03, 0, 0),
    "Flu vaccine": (0.5, 0.2, -0.45),
    "Pneumococcal vaccine": (0.22, 0.5, -0.5),
    "Immunosuppressant": (0.09, 0.1, 0),
    "NSAID": (0.25, 0, 0),
    "Steroid": (0.13, 0.1, -0.2),
    "Carvedilol": (0.03, 0.4, -0.4),
    "ACE inhibitor": (0.09, 0.3, 0),
    "ARB": (0.07, 0.3, 0),
    "Melatonin": (0.04, 0.1, -0.5),
}
# Header: share with it, and its effect. These are asked again at each test.
PRESENTATION = {
    "Known exposure": (0.2, 1.5),
    "Family member ill": (0.12, 1.1),
    "Cough": (0.68, 0.5),
    "Fever": (0.48, 0.9),
    "Fatigue": (0.55, 0),
    "Sputum": (0.35, 0),
    "Flu-like symptoms": (0.35, 0.8),
    "Short of breath": (0.5, 0),
    "Diarrhoea": (0.2, 0),
    "Loss of appetite": (0.22, 0.7),
    "Vomiting": (0.12, -0.3),
}
# Header: median, standard deviation of the logarithm, decimals, and the effect of one such deviation.
LAB_TESTS = {
    "Platelets (K/uL)": (240, 0.3, 0, -0.6),
    "Lymphocytes (K/uL)": (1.6, 0.45, 2, -0.4),
    "Haematocrit (%)": (39, 0.11, 1, 0.3),
    "AST (U/L)": (25, 0.45, 0, 0.4),
    "Albumin (g/dL)": (4, 0.1, 1, 0),
    "Urea nitrogen (mg/dL)": (16, 0.45, 0, 0),
    "Creatinine (mg/dL)": (0.95, 0.35, 2, 0),
    "Chloride (mEq/L)": (101, 0.035, 0, -0.2),
    "Potassium (mEq/L)": (4.1, 0.1, 1, 0),
}
# Header: each level's share and effect.
CATEGORIES = {
    "Sex": {"F": (0.6, 0), "M": (0.4, 0.45)},
    "Race": {"White": (0.67, 0), "Black": (0.21, 0.7), "Asian": (0.03, -0.2), "Other": (0.09, 0.1)},
    "Smoking": {"Never": (0.56, 0), "Former": (0.3, -0.1), "Current": (0.14, -0.9)},
}


def write(directory: Path, rng: np.random.Generator) -> None:
    """Writes `testing_registry.csv` into `directory`, one row for each test."""
    periods = []
    for index, (sites, first, last, n_tests, n_positive) in enumerate(PERIODS):
        n_people = round(n_tests * (1 - RETEST_FRACTION))
        tested = np.append(np.arange(n_people), rng.choice(n_people, n_tests - n_people, replace=False))
        people, person_log_odds = _simulate_persons(n_people, rng)
        visits, visit_log_odds = _simulate_visits(people["Age"].to_numpy()[tested], rng)
        # The highest latent values are positive, which is a logistic model with an exact count.
        latent = person_log_odds[tested] + visit_log_odds + rng.logistic(size=n_tests)
        days = pl.date_range(date(2020, *first), date(2020, *last), eager=True)
        tests = {
            "MRN": [f"{index + 1}{person:06}" for person in tested],
            "Collected": days.gather(rng.integers(len(days), size=n_tests)),
            "Site": rng.choice(list(sites), n_people, p=list(sites.values()))[tested],
            "PCR result": np.where(latent >= np.sort(latent)[-n_positive], "Detected", "Not detected"),
        }
        periods.append(pl.DataFrame(tests).hstack(people[tested]).hstack(visits))
    registry = pl.concat(periods).sort("Collected", maintain_order=True)
    accessions = pl.Series("Accession", [f"T{number:06}" for number in range(1, registry.height + 1)])
    registry.insert_column(0, accessions).write_csv(directory / "testing_registry.csv")


def _simulate_persons(n: int, rng: np.random.Generator) -> tuple[pl.DataFrame, Floats]:
    age = np.round(1 + 98 * rng.beta(3, 3.2, n))
    income = np.round(rng.lognormal(np.log(56_000), 0.35, n), -2)
    bmi = np.round(rng.lognormal(np.log(28), 0.2, n), 1)
    columns = {
        "Age": pl.Series(age).cast(int),
        "BMI": _apply_missingness(bmi, rng.random(n) < 0.8),
        "Area income ($)": income,
    }
    risk = 1.1 * np.tanh((age - 40) / 25) - 0.3 * np.log(income / 56_000) + 0.01 * (bmi - 28)
    for header, levels in CATEGORIES.items():
        probabilities, effects = np.array(list(levels.values())).T
        level_indices = rng.choice(len(levels), n, p=probabilities)
        columns[header] = np.array(list(levels))[level_indices]
        risk += effects[level_indices]
    for header, (prevalence, per_decade, effect) in HISTORY.items():
        is_present = rng.logistic(size=n) < np.log(prevalence / (1 - prevalence)) + per_decade * (age - 55) / 10
        columns[header] = np.where(is_present, "Yes", "No")
        risk += effect * is_present
    return pl.DataFrame(columns), risk


def _simulate_visits(age: Floats, rng: np.random.Generator) -> tuple[pl.DataFrame, Floats]:
    n, columns = len(age), {}
    risk = np.zeros(n)
    for header, (prevalence, effect) in PRESENTATION.items():
        is_present = rng.random(n) < prevalence
        columns[header] = pl.Series(np.where(is_present, "Yes", "No"))
        risk += effect * is_present
    has_labs = rng.random(n) < 0.2 + age / 200  # older patients are more often seen in hospital
    for header, (median, log_sd, decimals, effect) in LAB_TESTS.items():
        deviation = rng.normal(size=n)
        values = np.round(median * np.exp(log_sd * deviation), decimals)
        columns[header] = _apply_missingness(values, has_labs & (rng.random(n) < 0.93))
        risk += effect * deviation
    return pl.DataFrame(columns), risk


def _apply_missingness(values: Floats, is_measured: Bools) -> pl.Series:
    return pl.Series(np.where(is_measured, values, np.nan), nan_to_null=True)
