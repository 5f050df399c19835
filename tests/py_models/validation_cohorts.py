"""Synthetic cohorts for the validation tests, scored in memory."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.runner import run_analysis
from py_models.analyses.validation.settings import Validate
from py_models.analyses.validation.steps import impute_cohort
from py_models.cohort import Cohort, EventStatus, Outcome, Variable
from py_models.evaluation.candidates import Candidate
from py_models.model.model import Model

TYPES = {pl.Float64: "number", pl.Boolean: "boolean", pl.String: "category"}


def build_logit_model(intercept=-1.0, age=1.0, marker=1.0, outcome="died", scaling=None, **fields):
    terms = {
        "age": {"linear": "age", "coefficient": age},
        "marker": {"linear": "marker", "coefficient": marker, **(scaling or {})},
    }
    inputs = {"age": "number", "marker": "number"}
    return Model(
        title="Synthetic", output="logit", inputs=inputs, intercept=intercept, terms=terms, outcome=outcome, **fields
    )


def build_points_model(outcome="died", **fields):
    terms = {
        "age": {"band": "age", "points": {"<0": 0, "[0, 1)": 1, ">=1": 2}},
        "frail": {"when": "frail", "coefficient": 1},
    }
    inputs = {"age": "number", "frail": "boolean"}
    return Model(title="Synthetic points", output="points", inputs=inputs, terms=terms, outcome=outcome, **fields)


def build_untimed_outcome(name, values, **fields):
    values = np.asarray(values, dtype=float)
    return Outcome(name, True, values, values, values, np.full(len(values), -1), values * np.nan, **fields)


def build_timed_outcome(name, days, cause, horizon):
    """`cause` is 0 for censored, 1 for the event and 2 for a competing one."""
    ending = np.where(days > (horizon or np.inf), EventStatus.EVENT_FREE, cause).astype(np.int64)
    value = np.where(ending == EventStatus.CENSORED, np.nan, ending == EventStatus.EVENT)
    return Outcome(name, True, value, value, value, ending, np.minimum(days, horizon or np.inf), horizon)


def build_cohort(columns, outcomes, site=None, ranges=None):
    frame = pl.DataFrame(columns).fill_nan(None)
    ids = pl.Series([f"{row:07}" for row in range(frame.height)], dtype=pl.String)
    blank = pl.Series([None] * frame.height, dtype=pl.String)
    keys = {"patient_id": ids, "person_id": ids, "site": blank if site is None else pl.Series(site, dtype=pl.String)}
    patients = pl.DataFrame({**keys, "trial": blank, "arm": blank, "enrollment_quarter": blank, **frame.to_dict()})
    variables = {column.name: Variable(TYPES[type(column.dtype)]) for column in frame}
    return Cohort("ward", patients, variables, {outcome.name: outcome for outcome in outcomes}, ranges or {})


def simulate_cohort(n=400, seed=0, missing=0.0, sites=0):
    """The true logit of `died` is -1 + age + marker. The marker goes missing more often in survivors."""
    rng = np.random.default_rng(seed)
    age = rng.normal(size=n)
    marker = 0.5 * age + rng.normal(size=n)
    died = rng.random(n) < expit(-1 + age + marker)
    frail, spo2 = age + rng.normal(size=n) > 0.5, np.round(92 - 2 * marker + 3 * rng.normal(size=n))
    days, site = rng.exponential(np.where(died, 8, 12)), rng.choice(list("ABCDEFGH")[: sites or 1], n)
    marker[rng.random(n) < missing * np.where(died, 0.6, 1.2)] = np.nan
    cause = np.where(died, 1, 2)
    outcomes = [build_untimed_outcome("died", died), build_timed_outcome("death_in_hospital", days, cause, None)]
    outcomes += [build_timed_outcome(f"death_{horizon}d", days, cause, horizon) for horizon in (7, 14, 30)]
    return build_cohort({"age": age, "marker": marker, "frail": frail, "spo2": spo2}, outcomes, site)


def score_candidates(settings, cohort, models, imputed):
    observed = cohort.patients.select(list(cohort.variables))
    stacked = pl.concat([observed, imputed.drop("imputation", "row")])
    shape = (1 + imputed["imputation"].n_unique(), len(cohort))
    candidates = []
    for name, model in models.items():
        sets = replace(cohort, patients=stacked, ranges={})
        prediction, bases = model.predict(sets), None
        if name in settings.refit or not model.has_score:
            bases = model.compute_bases(sets).reshape(*shape, len(model.terms))
        candidates.append(
            Candidate(name, model, prediction.score.reshape(shape), prediction.risk.reshape(shape), bases)
        )
    for name in settings.get_predictor_directions():
        scores = stacked[name].cast(pl.Float64).to_numpy().reshape(shape)
        candidates.append(Candidate(name, None, scores, np.full(shape, np.nan)))
    return candidates


def run_validation(settings, cohort, candidates, *, seed=1, workers=1):
    models = {candidate.name: candidate.model for candidate in candidates if candidate.model}
    scores = {"main": {candidate.name: candidate for candidate in candidates}}
    return run_analysis(AnalysisInput("study", settings, seed, {"main": cohort}, models, scores, workers=workers))


def build_settings(**keys):
    return Validate(kind="validate", dataset="ward", **keys)


def run_validation_analysis(cohort, models=None, *, seed=1, workers=1, **keys):
    settings = build_settings(models=list(models or {}), **keys)
    imputed, _ = impute_cohort(settings, cohort, seed=seed, workers=workers)
    candidates = score_candidates(settings, cohort, models or {}, imputed)
    return run_validation(settings, cohort, candidates, seed=seed, workers=workers)


def get_metric_row(results, model, name, **keys):
    """The one row of `metrics` that matches."""
    rows = results["metrics"].filter(model=model, metric=name, **{"subgroup": "all", **keys})
    assert rows.height == 1
    return rows.row(0, named=True)
