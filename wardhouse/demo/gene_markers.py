"""A synthetic qPCR study of the size that the Tang protocol plans. Every patient and every effect is invented.

One hidden severity drives the outcomes and, more weakly, age and routine bloods. IFI27 and the six genes of the score
follow it too, and so add to those. CD177 is planted as a marker that only echoes CRP.
"""

from pathlib import Path

import numpy as np
import polars as pl

from py_models.stats.arrays import Bools, Floats

N_PATIENTS = 350
FOLLOW_UP_DAYS = 28
COMPLICATIONS = ("Viral pneumonia", "Bacterial pneumonia", "ARDS", "Acute kidney injury", "Pulmonary embolism")
REFERENCE_GENE, REFERENCE_CQ, REPLICATES = "GAPDH", 20, 2
# Gene: its typical log2 level against the reference gene, and the effect of one deviation of its driver.
GENES = {
    "IFI27": (-4, 1.6),
    "CD177": (-6, 1.3),
    "DEFA4": (-6, 0.7),
    "BATF": (-5, 0.4),
    "HK3": (-3, 0.5),
    "TGFBI": (-3, -0.6),
    "LY86": (-4, -0.5),
    "HLA-DPB1": (-2, -0.6),
}


def write(directory: Path, rng: np.random.Generator) -> None:
    """Writes the patients, their events, the sample sheet and the Cq values into `directory`."""
    n = N_PATIENTS
    ids = np.array([f"G{number:03}" for number in range(1, n + 1)])
    severity = rng.normal(size=n)

    def draw_correlated(correlation: float) -> Floats:
        return correlation * severity + np.sqrt(1 - correlation**2) * rng.normal(size=n)

    def apply_missingness(values: Floats, observed_fraction: float) -> pl.Series:
        return pl.Series(np.where(rng.random(n) < observed_fraction, values, np.nan), nan_to_null=True)

    inflammation, illness, course = draw_correlated(0.5), draw_correlated(0.5), draw_correlated(0.85)
    is_poor = course > np.quantile(course, 0.8)
    events, last_day = _simulate_events(ids, course, is_poor, is_admitted=is_poor | (illness > 0), rng=rng)
    patients = {
        "Study ID": ids,
        "Site": rng.choice(["Harbour", "Westfield"], n),
        "Age": np.clip(54 + 16 * draw_correlated(0.35), 18, 95).astype(int),
        "Comorbidities": rng.poisson(np.exp(0.3 * draw_correlated(0.5))),
        "Stage": np.where(illness > 0.5, "moderate", "mild"),
        "CRP (mg/L)": apply_missingness(np.round(np.minimum(30 * np.exp(inflammation), 450), 1), 0.9),
        "LDH (U/L)": apply_missingness(np.round(260 * np.exp(0.3 * draw_correlated(0.35))), 0.7),
        "Lymphocytes (10^9/L)": apply_missingness(np.round(1.2 * np.exp(-0.4 * draw_correlated(0.3)), 2), 0.95),
        "Last day": last_day,
    }
    pl.DataFrame(patients).write_csv(directory / "gene_markers.csv")
    events.write_csv(directory / "gene_markers_events.csv")
    _write_samples(directory, ids, last_day, dict.fromkeys(GENES, severity) | {"CD177": inflammation}, rng)


def _simulate_events(
    ids: np.ndarray, course: Floats, is_poor: Bools, is_admitted: Bools, rng: np.random.Generator
) -> tuple[pl.DataFrame, np.ndarray]:
    rows, last_day = [], np.full(len(ids), FOLLOW_UP_DAYS)
    for row in np.flatnonzero(is_admitted):
        event_days, discharge_day = {"Admission": 0}, int(rng.integers(1, 8))
        if is_poor[row]:
            onset = int(rng.integers(2, 9))
            event_days[rng.choice([*COMPLICATIONS, "Prolonged shedding"])] = onset
            discharge_day = onset + int(rng.integers(2, 8))
            if course[row] > 1.3:
                event_days |= {
                    "ICU admission": onset,
                    "ICU discharge": onset + int(rng.uniform(3, 7) + 2 * course[row]),
                }
                discharge_day = event_days["ICU discharge"] + int(rng.integers(1, 6))
            if course[row] > 1.55:
                event_days |= {"Intubation": onset + 1, "Extubation": event_days["ICU discharge"] - 1}
        if rng.random() < 0.8 * (course[row] - 1.4):
            last_day[row] = event_days["ICU admission"] + 2
            event_days = {event: day for event, day in event_days.items() if day < last_day[row]} | {
                "Death": last_day[row]
            }
        else:
            event_days["Discharge"] = discharge_day
        rows += [(str(ids[row]), int(day), str(event)) for event, day in event_days.items()]
    return pl.DataFrame(rows, ["Study ID", "Day", "Event"], orient="row"), last_day


def _write_samples(
    directory: Path, ids: np.ndarray, last_day: np.ndarray, drivers: dict[str, Floats], rng: np.random.Generator
) -> None:
    """One at enrolment, and one to three later. Levels drift back, more slowly in the sick."""
    visits = [[0, *np.sort(rng.choice(np.arange(2, 9), rng.integers(1, 4), replace=False))] for _ in ids]
    rows, days = np.array(
        [(row, day) for row, visit_days in enumerate(visits) for day in visit_days if day < last_day[row]]
    ).T
    names = [f"S{number:04}" for number in range(1, len(rows) + 1)]
    pl.DataFrame({"Sample": names, "Study ID": ids[rows], "Day": days}).write_csv(
        directory / "gene_markers_samples.csv"
    )

    levels = {REFERENCE_GENE: np.zeros(len(rows))}
    for gene, (mean_level, effect) in GENES.items():
        random_intercept, random_slope = rng.normal(size=(2, len(ids)))
        slopes = effect * (0.04 * drivers[gene] - 0.15) + 0.08 * random_slope
        start = mean_level + effect * drivers[gene] + random_intercept
        levels[gene] = start[rows] + slopes[rows] * days + 0.5 * rng.normal(size=len(rows))
    loading = REFERENCE_CQ + 0.7 * rng.normal(size=len(rows))
    wells = [
        pl.DataFrame({"Sample": names, "Target": gene, "Cq": np.round(loading - level + noise, 2)})
        for gene, level in levels.items()
        for noise in 0.1 * rng.normal(size=(REPLICATES, len(rows)))
    ]
    pl.concat(wells).sort("Sample", maintain_order=True).write_csv(directory / "gene_markers_cq.csv")
