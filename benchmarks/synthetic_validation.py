"""A synthetic cohort with values missing at random, and linear models to validate on it."""

import numpy as np
import polars as pl
from scipy.special import expit

from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.analyses.runner import run_analysis
from py_models.analyses.validation.settings import Validate
from py_models.analyses.validation.steps import impute_cohort
from py_models.cohort import Cohort, EventStatus, Outcome, Variable
from py_models.evaluation.candidates import Candidate
from py_models.model.model import Model
from py_models.settings import MAIN_COHORT

NAMES = [f"x{j}" for j in range(6)]
HORIZONS = {"7d": 7, "14d": 14, "30d": 30, "in_hospital": None}


def simulate_cohort(n: int, rng: np.random.Generator, *, n_sites: int = 1, missing: float = 0.55) -> Cohort:
    """x1 is skewed and x2 is 0 or 1. Both go missing, more often in survivors and where x0 is low."""
    x = rng.normal(size=(n, len(NAMES))) * 0.8 + rng.normal(size=(n, 1)) * 0.6
    x[:, 1], x[:, 2] = np.exp(x[:, 1] / 2), x[:, 2] > 0.3
    logits = -2.5 + x[:, :3] @ [0.6, 0.9, 0.7]
    died = rng.random(n) < expit(logits)
    events = {"death": died, "deterioration": died | (rng.random(n) < expit(logits - 1))}
    for column, fraction in ((1, missing), (2, missing / 2)):
        x[rng.random(n) < 2 * fraction * expit(0.25 - 0.5 * x[:, 0] - 0.8 * died), column] = np.nan

    days, outcomes = rng.exponential(8, n), {}
    for event, is_event in events.items():
        for label, horizon in HORIZONS.items():
            limit, name = horizon or np.inf, f"{event}_{label}"
            event_status = np.where(
                days > limit, EventStatus.EVENT_FREE, np.where(is_event, EventStatus.EVENT, EventStatus.COMPETING)
            )
            value = (event_status == EventStatus.EVENT).astype(float)
            outcomes[name] = Outcome(name, True, value, value, value, event_status, np.minimum(days, limit), horizon)
    keys = {"patient_id": np.arange(n), "person_id": np.arange(n), "site": rng.integers(n_sites, size=n)}
    labels = pl.DataFrame(keys).cast(pl.String).with_columns(enrollment_quarter=pl.lit("2020-Q2"))
    patients = labels.hstack(pl.DataFrame(x, schema=NAMES, orient="row", nan_to_null=True))
    return Cohort("synthetic", patients, dict.fromkeys(NAMES, Variable("number")), outcomes)


def build_linear_model(intercept: float, weights: list[float], outcome: str) -> Model:
    terms = {name: {"linear": name, "coefficient": weight} for name, weight in zip(NAMES, weights, strict=False)}
    fields = {"title": "Synthetic", "output": "logit", "inputs": dict.fromkeys(terms, "number")}
    return Model.model_validate({**fields, "intercept": intercept, "terms": terms, "outcome": outcome})


def build_model_library(count: int) -> dict[str, Model]:
    rng = np.random.default_rng(0)
    outcomes = ["death_in_hospital", "deterioration_in_hospital", "deterioration_14d", "death_30d"]
    return {f"model_{i}": build_linear_model(-2, list(rng.random(1 + i % 6)), outcomes[i % 4]) for i in range(count)}


def build_candidates(
    settings: Validate, cohort: Cohort, models: dict[str, Model], imputed: pl.DataFrame
) -> list[Candidate]:
    stacked = pl.concat([cohort.patients.select(NAMES), imputed.select(NAMES)])
    values = {name: stacked[name].to_numpy().reshape(-1, len(cohort)) for name in NAMES}
    candidates = [
        Candidate(name, None, values[name], values[name] * np.nan) for name in settings.get_predictor_directions()
    ]
    for name, model in models.items():
        parts = [float(term.coefficient) * values[variable] for variable, term in model.terms.items()]
        scores = float(model.intercept) + np.sum(parts, axis=0)
        candidates.append(Candidate(name, model, scores, expit(scores)))
    return candidates


def run_validation(settings: Validate, cohort: Cohort, models: dict[str, Model], seed: int) -> Frames:
    """Impute, score and evaluate, on one core."""
    imputed, _ = impute_cohort(settings, cohort, seed=seed, workers=1)
    scores = {candidate.name: candidate for candidate in build_candidates(settings, cohort, models, imputed)}
    return run_analysis(
        AnalysisInput("benchmark", settings, seed, {MAIN_COHORT: cohort}, models, {MAIN_COHORT: scores})
    )
