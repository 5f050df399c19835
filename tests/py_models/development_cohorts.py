"""Small synthetic cohorts for the tests and benchmarks of `kind: develop`."""

import duckdb
import numpy as np
import polars as pl
from scipy.special import expit

from py_models.analyses.development.settings import Develop, FrozenDevelop
from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.runner import run_analysis
from py_models.cohort import Cohort, Outcome, Variable
from py_models.evaluation.candidates import Candidate
from py_models.model.model import Model

_TYPES = {pl.Float64: "number", pl.Boolean: "boolean", pl.String: "category"}


def build_cohort(columns, y, *, dataset="ward", persons=None, sites=None, ranges=None):
    frame, y = pl.DataFrame(columns).fill_nan(None), np.asarray(y, dtype=float)
    ids = pl.Series([f"{dataset}{row:06}" for row in range(len(y))], dtype=pl.String)
    patients = frame.with_columns(
        patient_id=ids,
        person_id=ids if persons is None else pl.Series(persons).cast(pl.String),
        site=pl.Series([None] * len(y) if sites is None else sites).cast(pl.String),
        enrollment_quarter=pl.lit(None, pl.String),
    )
    variables = {name: Variable(_TYPES[kind.base_type()]) for name, kind in frame.schema.items()}
    outcome = Outcome("ill", True, y, y, y, np.full(len(y), -1), np.full(len(y), np.nan))
    return Cohort(dataset, patients, variables, {"ill": outcome}, ranges or {})


def simulate_cohort(n=600, seed=0, *, has_missing=False, **options):
    """Risk is curved in age and steeper in men; `has_missing` adds missing values and CRP known only as a range."""
    rng = np.random.default_rng(seed)
    age, crp, noise = rng.normal(60, 15, n).round(1), rng.lognormal(3, 0.8, n).round(1), rng.normal(size=n).round(3)
    sex, ward_name = rng.choice(["female", "male"], n), rng.choice(["east", "north", "west"], n, p=[0.2, 0.5, 0.3])
    smoker = rng.random(n) < 0.3
    logits = -1.8 + ((age - 50) / 25) ** 2 + 0.015 * crp + 0.04 * (age - 60) * (sex == "male") + 0.8 * smoker
    y = rng.random(n) < expit(logits - 0.9 * (ward_name == "west"))
    frame = pl.DataFrame({"age": age, "crp": crp, "noise": noise, "sex": sex, "unit": ward_name, "smoker": smoker})
    if has_missing:
        bounds = np.full((n, 2), np.nan)
        bounds[crp < 8], bounds[crp > 90] = (-np.inf, 8), (90, np.inf)
        frame = frame.with_columns(pl.when(pl.Series(np.isnan(bounds[:, 0]))).then("crp").alias("crp"))
        frame = frame.select(pl.when(pl.Series(rng.random(n) > 0.15)).then(name).alias(name) for name in frame.columns)
        options["ranges"] = {"crp": bounds}
    return build_cohort(frame, y, **options)


def simulate_noise_cohort(seed, n=200, p=40):
    rng = np.random.default_rng(seed)
    return build_cohort({f"x{j}": rng.normal(size=n) for j in range(p)}, rng.random(n) < 0.3)


def build_settings(cohort, held_out, settings_class=Develop, **settings):
    entry = {
        "kind": "develop",
        "dataset": cohort.dataset,
        "outcome": "ill",
        "predictors": list(cohort.variables),
        "validate_on": {name: {"dataset": other.dataset} for name, other in (held_out or {}).items()},
        "bootstraps": 0,
        "repeats": 1,
    }
    return settings_class(**entry | settings)


def run_development_analysis(cohort, held_out=None, *, seed=1, workers=1, scores=None, **settings):
    """`scores` has the main cohort's values of each model under `compare_with`; the other cohorts have none."""
    cohorts = {"main": cohort, **(held_out or {})}
    candidates = {
        label: {
            name: build_candidate(name, None, values if label == "main" else np.full(len(each), np.nan))
            for name, values in (scores or {}).items()
        }
        for label, each in cohorts.items()
    }
    settings = build_settings(cohort, held_out, **settings)
    return run_analysis(AnalysisInput("new", settings, seed, cohorts, scores=candidates, workers=workers))


def run_frozen_analysis(model, cohort, is_training, held_out=None, **settings):
    cohorts = {"main": cohort, **(held_out or {})}
    candidates = {
        label: {"new": build_candidate("new", model, model.predict(each).score, is_training=is_training)}
        for label, each in cohorts.items()
    }
    settings = build_settings(cohort, held_out, FrozenDevelop, frozen_models=["new"], **settings)
    return run_analysis(AnalysisInput("new", settings, 1, cohorts, {"new": model}, candidates))


def build_candidate(name, model, scores, **fields):
    return Candidate(name, model, scores[None], np.full((1, len(scores)), np.nan), **fields)


def parse_models(results):
    return {name: Model.model_validate_json(text) for name, text in results["fitted_models"].iter_rows()}


def score_in_sql(model, cohort, column="score"):
    features = [pl.DataFrame(a.values.astype(float), schema=a.features, orient="row") for a in cohort.assays.values()]
    low, high = cohort.ranges.get("crp", np.full((len(cohort), 2), np.nan)).T
    patients = pl.concat([cohort.patients, *features], how="horizontal").with_columns(low=low, high=high)
    patients = patients.fill_nan(None)
    sql, source = model.to_sql(), "(select *, map {'crp': [low, high]} as ranges from patients)"
    scored = f"(select *, {sql['score']} as score from {source})"
    rows = duckdb.sql(f"select {sql[column]} from {scored} order by patient_id").fetchall()
    return np.array(rows, dtype=float)[:, 0]


def list_unused_rows(results, label):
    return np.flatnonzero(~np.any(results["used_patients"].filter(cohort=label)["is_used"].to_list(), axis=0)).tolist()


def get_single_row(results, table, **equal_to):
    [row] = results[table].filter(**equal_to).to_dicts()
    return row


def get_metric_row(results, evaluation, name="auc", subgroup="all", model="new"):
    return get_single_row(results, "metrics", model=model, evaluation=evaluation, metric=name, subgroup=subgroup)
