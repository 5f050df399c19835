"""A synthetic cohort with the IMPACC study's sizes. Unless in full, an assay has a few hundred features.

Every patient and every effect is invented. The planted markers take the names of the study's.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from py_models.stats.arrays import Bools, Float32s, Floats

N_PATIENTS, N_CENTRES, N_SEVERE, N_DEATHS = 1102, 15, 305, 99
N_MODULES = 12  # features in one module are correlated

# Assay: patients with a sample, number of features, the prefix of those that are noise, share of values missing.
ASSAYS = {
    "olink": (1053, 92, "protein", 0.003),
    "metabolomics": (998, 200, "metabolite", 0.003),
    "transcriptomics": (900, 300, "gene", 0),  # noise alone
}
# The study's 123,000: two transcriptomes of 58,302 genes, and the other assays as metabolites.
FULL_ASSAYS = ASSAYS | {
    "metabolomics": (998, 6304, "metabolite", 0.003),
    "transcriptomics": (N_PATIENTS, 2 * 58_302, "gene", 0),
}
_BLOCK_FEATURES = 8192  # features drawn at a time
# Marker: its assay, and the effects of one standard deviation on the log odds of a severe course and of then dying.
MARKERS = {
    "IL6": ("olink", 0.9, 0),
    "FGF23": ("olink", 0.8, 0),
    "LTA": ("olink", -0.8, 0),
    "TNFRSF11B": ("olink", 0.3, 1.8),
    "ribitol": ("metabolomics", 0.3, 1.8),
}


def write(directory: Path, rng: np.random.Generator, *, full: bool) -> None:
    """Writes `omics_cohort.csv` into `directory`, and a matrix for each assay."""
    ids = pl.Series("Participant", [f"P{number:04}" for number in range(1, N_PATIENTS + 1)])
    age, bmi = np.round(18 + 78 * rng.beta(3.4, 3.1, N_PATIENTS)), np.round(rng.lognormal(3.43, 0.23, N_PATIENTS), 1)
    oxygenation = np.round(60 + 416 * rng.beta(1.5, 0.85, N_PATIENTS))
    levels = {name: rng.normal(size=N_PATIENTS) for name in MARKERS}

    def sum_marker_effects(effect_index: int) -> Floats:
        return np.sum([MARKERS[name][1:][effect_index] * level for name, level in levels.items()], axis=0)

    is_severe = _draw_events(-0.022 * oxygenation + 0.045 * age + 0.08 * bmi + sum_marker_effects(0), N_SEVERE, rng)
    died = _draw_events(np.where(is_severe, 0.07 * age + sum_marker_effects(1), -np.inf), N_DEATHS, rng)
    trajectory = np.where(is_severe, 4 + died, rng.integers(1, 4, N_PATIENTS))
    stay = np.where(died, rng.integers(3, 29, N_PATIENTS), np.array([0, 2, 6, 9, 24, 0])[trajectory])
    patients = {
        "Centre": [f"Centre {number:02}" for number in rng.integers(1, N_CENTRES + 1, N_PATIENTS)],
        "Age": age.astype(int),
        "Sex": rng.choice(["M", "F"], N_PATIENTS, p=[0.61, 0.39]),
        "Race": rng.choice(["White", "Black", "Other"], N_PATIENTS, p=[0.49, 0.23, 0.28]),
        "Hispanic": _to_yes_no(rng.random(N_PATIENTS) < 0.32),
        "BMI": _apply_missingness(bmi, 0.04, rng),
        "Hypertension": _to_yes_no(rng.random(N_PATIENTS) < expit((age - 55) / 20)),
        "Diabetes": _to_yes_no(rng.random(N_PATIENTS) < 0.36),
        "SpO2/FiO2": oxygenation.astype(int),
        **_simulate_sofa_inputs(oxygenation, rng),
        "Trajectory": trajectory,
        "Last day": stay + np.where(died, 0, rng.poisson(2 + 8 * is_severe)),
        "Left": np.where(died, "death", "discharge"),
    }
    pl.DataFrame(patients).insert_column(0, ids).write_csv(directory / "omics_cohort.csv")
    for assay, shape in (FULL_ASSAYS if full else ASSAYS).items():
        markers = {name: levels[name] for name, (marker_assay, _, _) in MARKERS.items() if marker_assay == assay}
        _write_assay(directory / f"omics_cohort_{assay}.csv", ids, markers, *shape, rng)


def _simulate_sofa_inputs(oxygenation: Floats, rng: np.random.Generator) -> dict[str, object]:
    """What SOFA needs. Organ failure goes with poor oxygenation, and adds nothing to it."""
    failure = (330 - oxygenation) / 110 + rng.normal(0, 0.7, N_PATIENTS)
    is_ventilated = failure > 1.5

    def draw_lognormal(median: float, log_sd: float, slope: float, decimals: int) -> Floats:
        return np.round(median * np.exp(log_sd * rng.normal(size=N_PATIENTS) + slope * failure), decimals)

    return {
        "ICU": _to_yes_no(failure > 0.9),
        "Ventilated": _to_yes_no(is_ventilated),
        "GCS": np.where(is_ventilated, rng.integers(6, 16, N_PATIENTS), 15),
        "MAP": draw_lognormal(85, 0.13, -0.03, 0),
        "Norepinephrine": draw_lognormal(0.08, 0.5, 0, 2) * (failure > 2),
        **dict.fromkeys(("Epinephrine", "Dopamine", "Dobutamine"), np.zeros(N_PATIENTS, dtype=int)),
        "Bilirubin": draw_lognormal(0.6, 0.5, 0.1, 2),
        "Platelets": draw_lognormal(225, 0.4, -0.03, 0),
        "Creatinine": _apply_missingness(draw_lognormal(1, 0.45, 0.08, 2), 0.03, rng),
    }


def _write_assay(
    path: Path,
    ids: pl.Series,
    markers: dict[str, Floats],
    n_sampled: int,
    n_features: int,
    prefix: str,
    missing_fraction: float,
    rng: np.random.Generator,
) -> None:
    """Genes are written as sequencing gives them, with a row each."""
    names = [*markers, *(f"{prefix}_{number:03}" for number in range(len(markers) + 1, n_features + 1))]
    values = np.hstack(list(_simulate_levels(markers, n_features, missing_fraction, rng)))
    sampled = np.sort(rng.choice(N_PATIENTS, n_sampled, replace=False))
    if prefix == "gene":
        columns = {"Gene": names, **{ids[int(row)]: values[row] for row in sampled}}
    else:
        columns = {ids.name: ids[sampled], **dict(zip(names, values[sampled].T, strict=True))}
    pl.DataFrame(columns, nan_to_null=True).write_csv(path, float_precision=2)


def _simulate_levels(
    markers: dict[str, Floats], n_features: int, missing_fraction: float, rng: np.random.Generator
) -> Iterator[Float32s]:
    """Blocks of (patients, features), with the markers first. The last few are too often missing to be candidates."""
    modules = rng.normal(size=(N_PATIENTS, N_MODULES))
    for features in np.array_split(np.arange(n_features), range(_BLOCK_FEATURES, n_features, _BLOCK_FEATURES)):
        values = 0.6 * modules[:, rng.integers(N_MODULES, size=len(features))]
        values += 0.8 * rng.normal(size=values.shape)
        for column, level in enumerate(markers.values() if features[0] == 0 else []):
            values[:, column] = level
        values = rng.uniform(5, 10, len(features)) + rng.uniform(0.5, 1.2, len(features)) * values
        if missing_fraction:
            values[rng.random(values.shape) < missing_fraction * np.where(features < n_features - 5, 1, 100)] = np.nan
        yield values.astype(np.float32)


def _draw_events(log_odds: Floats, count: int, rng: np.random.Generator) -> Bools:
    """A logistic model with an exact number of events."""
    latent = log_odds + rng.logistic(size=len(log_odds))
    return latent >= np.sort(latent)[-count]


def _to_yes_no(flags: Bools) -> pl.Series:
    return pl.Series(np.where(flags, "Yes", "No"))


def _apply_missingness(values: Floats, missing_fraction: float, rng: np.random.Generator) -> pl.Series:
    return pl.Series(np.where(rng.random(len(values)) < missing_fraction, np.nan, values), nan_to_null=True)
