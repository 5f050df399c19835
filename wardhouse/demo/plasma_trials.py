"""Synthetic trials of convalescent plasma, with the sizes of Park 2022's. Every patient and effect is invented."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit

from py_models.stats.arrays import Bools, Floats, Ints

# Name: patients, the share treated, and the trial's own log odds of a worse outcome.
TRIALS = {
    "Alder": (940, 1 / 2, 0.1),
    "Birch": (477, 1 / 2, -0.3),
    "Cedar": (381, 1 / 2, 0.4),
    "Damson": (350, 2 / 3, -0.4),
    "Elm": (80, 1 / 2, 0.3),
    "Fir": (73, 1 / 2, 0.0),
    "Ginkgo": (34, 1 / 2, 0.5),
    "Hazel": (34, 2 / 3, -0.2),
}
N_WITHOUT_BLOOD_GROUP = 82  # which leaves 2,287 complete cases
QUARTER_STARTS = np.array(["2020-04-01", "2020-07-01", "2020-10-01", "2021-01-01"], dtype="datetime64[D]")
QUARTER_SIZES = (641, 457, 909, 362)

# The chance that an average patient is at WHO level 1, 2, ... 10 or worse on day 14
CUMULATIVE_PROBABILITIES = np.array([0.93, 0.84, 0.6, 0.42, 0.32, 0.2, 0.13, 0.11, 0.09, 0.07])
DEAD, HOME = 10, 3
# The level on each coarser scale of WHO levels 0 to 10
SEVEN_POINT_DEATH_HIGH = np.array([1, 1, 1, 2, 3, 4, 5, 6, 6, 6, 7])
SIX_POINT_DEATH_LOW = np.array([6, 6, 6, 5, 4, 3, 3, 2, 2, 2, 1])


def compute_true_log_odds_ratio(patients: pl.DataFrame) -> Floats:
    """The truth that the fitted index should recover. It has the terms of the Expanded index, not its weights."""
    who = pl.col("WHO score")
    benefit = (
        -0.45 * (who - 5)
        + 0.1 * who * (pl.col("Age") >= 67)
        + 0.55 * pl.col("Blood type").is_in(["A", "AB"])
        + 0.7 * pl.col("Heart disease")
        + 1.1 * (pl.col("Diabetes") & pl.col("Lung disease"))
    )
    return patients.select(0.6 - benefit).to_series().to_numpy()


def simulate_trials(rng: np.random.Generator, *, heterogeneity: float = 1) -> dict[str, pl.DataFrame]:
    """Each dataset's patients, with their outcomes. At a `heterogeneity` of 0 everyone has the same odds ratio."""
    sizes, fractions, shifts = (np.array(column) for column in zip(*TRIALS.values(), strict=True))
    treated = np.concatenate(
        [_allocate_arms(rng, size, fraction) for size, fraction in zip(sizes, fractions, strict=True)]
    )

    def simulate_cohort(
        prefix: str, treated: Bools, quarters: Sequence[int], shift: Floats | float = 0
    ) -> pl.DataFrame:
        patients = _simulate_baseline(rng, prefix, treated, quarters)
        effect = heterogeneity * compute_true_log_odds_ratio(patients) - 0.15 * (1 - heterogeneity)
        return _add_outcomes(rng, patients, _compute_prognosis(patients) + shift + (treated - 0.5) * effect)

    trials = simulate_cohort("T", treated, QUARTER_SIZES, shifts.repeat(sizes))
    is_untyped = rng.permutation(len(treated)) < N_WITHOUT_BLOOD_GROUP
    return {
        "plasma_trials": trials.with_columns(
            pl.when(~pl.Series(is_untyped)).then("Blood type"), Trial=np.repeat(list(TRIALS), sizes)
        ),
        "plasma_access": simulate_cohort("A", np.ones(1896, bool), (1, 1, 0, 0)).with_columns(
            pl.Series("High titre", rng.random(1896) < 0.6)
        ),
        "plasma_emergency": simulate_cohort("E", np.ones(210, bool), (0, 1, 3, 2)),
        "plasma_small_trial": simulate_cohort("S", _allocate_arms(rng, 80, 1 / 2), (1, 2, 1, 0), 0.6).drop(
            "Blood type"
        ),
        "plasma_later_trial": simulate_cohort("L", _allocate_arms(rng, 309, 2 / 3), (0, 0, 1, 2), 0.2),
    }


def write(directory: Path, rng: np.random.Generator) -> None:
    scales = {"plasma_small_trial": SEVEN_POINT_DEATH_HIGH, "plasma_later_trial": SIX_POINT_DEATH_LOW}
    yes_or_no = pl.col(pl.Boolean).replace_strict({True: "Yes", False: "No"})
    for name, patients in simulate_trials(rng).items():
        outcomes = ("day_14", "day_28", "Outcome", "Outcome day")
        patients.drop(outcomes).with_columns(yes_or_no).write_csv(directory / f"{name}.csv")
        events = patients.select("Patient", "Outcome", Day="Outcome day").drop_nulls()
        events.write_csv(directory / f"{name}_events.csv")
        _build_status_rows(patients, scales.get(name, np.arange(DEAD + 1))).write_csv(directory / f"{name}_status.csv")


def _allocate_arms(rng: np.random.Generator, size: int, fraction: float) -> Bools:
    return rng.permutation(size) < round(size * fraction)


def _simulate_baseline(rng: np.random.Generator, prefix: str, treated: Bools, quarters: Sequence[int]) -> pl.DataFrame:
    n = len(treated)
    age = rng.normal(60, 15, n).clip(18, 98).round()

    def draw_flag(fraction: float, per_decade: float) -> Bools:
        return rng.random(n) < expit(logit(fraction) + per_decade * (age - 60) / 10)

    def draw_category(fractions: Mapping[str, float]) -> np.ndarray:
        return rng.choice(list(fractions), n, p=list(fractions.values()))

    start = rng.choice(QUARTER_STARTS, n, p=np.array(quarters) / sum(quarters))
    return pl.DataFrame(
        {
            "Patient": [f"{prefix}{number:04d}" for number in range(1, n + 1)],
            "Enrolled": start + rng.integers(0, 90, n),
            "Arm": np.where(treated, "Plasma", "Control"),
            "Age": age.astype(int),
            "Sex": draw_category({"F": 0.36, "M": 0.64}),
            "Blood type": draw_category({"O": 0.46, "A": 0.33, "B": 0.16, "AB": 0.05}),
            "WHO score": rng.choice([4, 5, 6], n, p=[0.2, 0.63, 0.17]),
            "Days of symptoms": 1 + rng.poisson(rng.gamma(5, 1.3, n)),
            "Diabetes": draw_flag(0.33, 0.25),
            "Heart disease": draw_flag(0.41, 0.5),
            "Lung disease": draw_flag(0.14, 0.2),
        }
    )


def _compute_prognosis(patients: pl.DataFrame) -> Floats:
    risk = (
        0.028 * (pl.col("Age") - 60)
        + 0.75 * (pl.col("WHO score") - 5)
        + 0.2 * (pl.col("Sex") == "M")
        + 0.3 * pl.col("Diabetes")
        + 0.2 * pl.col("Heart disease")
        - 0.03 * pl.col("Days of symptoms")
        + 0.3 * (pl.col("Enrolled") < pl.date(2020, 7, 1))
    )
    return patients.select(risk - 0.2).to_series().to_numpy()


def _add_outcomes(rng: np.random.Generator, patients: pl.DataFrame, log_odds: Floats) -> pl.DataFrame:
    """By day 28 most have drifted towards home and the sickest towards death. Nobody is readmitted."""
    n, thresholds = len(log_odds), -logit(CUMULATIVE_PROBABILITIES)
    severity = log_odds + rng.logistic(size=n)
    day_14 = np.digitize(severity, thresholds)
    day_28 = np.digitize(1.7 * severity - 1.3 + rng.normal(0, 0.5, n), thresholds)
    day_28 = np.select([day_14 == DEAD, day_14 <= HOME], [DEAD, np.minimum(day_28, day_14)], day_28)
    ended_early = (day_14 == DEAD) | (day_14 <= HOME)
    has_ended = pl.Series((day_28 == DEAD) | (day_28 <= HOME))
    event_columns = {
        "Outcome": np.where(day_28 == DEAD, "Died", "Discharged"),
        "Outcome day": np.where(ended_early, rng.integers(2, 14, n), rng.integers(15, 28, n)),
    }
    observed_columns = {name: pl.when(has_ended).then(pl.Series(values)) for name, values in event_columns.items()}
    return patients.with_columns(day_14=day_14, day_28=day_28, **observed_columns)


def _build_status_rows(patients: pl.DataFrame, scale: Ints) -> pl.DataFrame:
    """The dead have no later rows. A scale that cannot tell levels 4, 5 and 6 apart has no baseline row."""
    baseline = [(0, "WHO score")] if len(set(scale[4:7])) == 3 else []
    visits = [
        patients.filter(pl.col(column) < DEAD).select("Patient", Day=day, Score=pl.lit(scale).gather(pl.col(column)))
        for day, column in (*baseline, (14, "day_14"), (28, "day_28"))
    ]
    return pl.concat(visits).sort("Patient", "Day")
