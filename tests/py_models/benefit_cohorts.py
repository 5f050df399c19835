"""Cohorts for the benefit tests and benchmarks, in the form that the warehouse gives to an analysis."""

from itertools import product

import numpy as np
import polars as pl
from scipy.special import chdtrc

from py_models.analyses.benefit.settings import Benefit
from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.runner import run_analysis
from py_models.cohort import Cohort, EventStatus, Outcome, Variable
from py_models.evaluation.arms import Arms
from py_models.evaluation.benefit_index_checks import run_heterogeneity_test
from py_models.evaluation.candidates import Candidate
from py_models.learners.benefit_index import BenefitIndexLearner
from py_models.stats.resampling import map_threads
from wardhouse.demo import plasma_trials

ADJUST = ["age", "sex", "who_score", "symptom_days", "diabetes", "cardiovascular_disease", "enrollment_quarter"]
TYPES = {pl.Float64: "number", pl.Boolean: "boolean", pl.String: "category"}
LABELS = ("patient_id", "person_id", "site", "trial", "arm", "enrollment_quarter")


def build_outcome(name, value, *, is_binary=False, **fields):
    value = np.asarray(value, dtype=float)
    untimed = {"ending": np.full(len(value), EventStatus.UNKNOWN), "days": np.full(len(value), np.nan)}
    return Outcome(name, is_binary, **{"value": value, "low": value, "high": value, **untimed, **fields})


def build_cohort(frame, outcomes, dataset="trials"):
    ids = pl.Series([f"{row:06d}" for row in range(frame.height)], dtype=pl.String)
    defaults = {name: ids if name.endswith("_id") else pl.lit(None, pl.String) for name in LABELS}
    frame = frame.with_columns(**{name: value for name, value in defaults.items() if name not in frame.columns})
    variables = {name: Variable(TYPES[type(dtype)]) for name, dtype in frame.schema.items() if name not in LABELS}
    return Cohort(dataset, frame, variables, {item.name: item for item in outcomes})


def build_plasma_cohort(source, dataset="plasma_trials"):
    absent = [pl.lit(None, pl.String).alias(name) for name in ("Trial", "Blood type") if name not in source.columns]
    frame = source.with_columns(absent).select(
        patient_id="Patient",
        person_id="Patient",
        trial="Trial",
        arm=pl.col("Arm").replace({"Plasma": "treated", "Control": "control"}),
        enrollment_quarter=pl.format("{}-Q{}", pl.col("Enrolled").dt.year(), pl.col("Enrolled").dt.quarter()),
        age=pl.col("Age").cast(float),
        sex=pl.col("Sex").replace({"F": "female", "M": "male"}),
        blood_group=pl.col("Blood type").str.to_lowercase(),
        who_score=pl.col("WHO score").cast(float),
        symptom_days=pl.col("Days of symptoms").cast(float),
        diabetes="Diabetes",
        cardiovascular_disease="Heart disease",
        chronic_lung_disease="Lung disease",
    )
    outcomes = []
    for day in (14, 28):
        who = source[f"day_{day}"].to_numpy()
        outcomes.append(build_outcome(f"who_day_{day}", who))
        outcomes.append(build_outcome(f"ventilated_or_dead_day_{day}", who >= 7, is_binary=True))
        outcomes.append(build_outcome(f"dead_day_{day}", who == 10, is_binary=True))
    died, discharged = (source["Outcome"].eq_missing(label).to_numpy() for label in ("Died", "Discharged"))
    for name, event, competing in (("death_28d", died, died & False), ("discharge_28d", discharged, died)):
        ending = np.select([event, competing], [EventStatus.EVENT, EventStatus.COMPETING], EventStatus.EVENT_FREE)
        days = np.where(event | competing, source["Outcome day"].to_numpy(), 28.0)
        outcomes.append(build_outcome(name, event, is_binary=True, ending=ending, days=days, horizon_days=28))
    return build_cohort(frame, outcomes, dataset)


def simulate_plasma_cohorts(seed, heterogeneity=1):
    sources = plasma_trials.simulate_trials(np.random.default_rng(seed), heterogeneity=heterogeneity)
    return {name: build_plasma_cohort(source, name) for name, source in sources.items()}


def build_settings(**overrides):
    return Benefit(**{"kind": "benefit", "dataset": "plasma_trials", "outcome": "who_day_14", **overrides})


def build_inputs(main, *, others=None, models=None, workers=1, **overrides):
    """`models` are those that the study file lists, and `others` the cohorts under `validate_on`."""
    settings = build_settings(**{"splits": 6, "bootstraps": 6, **overrides})
    cohorts, models = {"main": main, **(others or {})}, models or {}
    scores = {label: {} for label in cohorts}
    for (label, cohort), (name, model) in product(cohorts.items(), models.items()):
        prediction = model.predict(cohort)
        scores[label][name] = Candidate(name, model, prediction.score[None], prediction.risk[None])
    return AnalysisInput("study", settings, 1, cohorts, models, scores, workers=workers)


def run_benefit_analysis(main, **options):
    return run_analysis(build_inputs(main, **options))


def build_learner(cohort, adjust, modifiers, outcome="y", **options):
    arms = Arms.from_cohort(cohort, [outcome])
    return BenefitIndexLearner.from_cohort(cohort, arms, adjust, {"index": modifiers}, **options)


def simulate_null_p_values(count):
    """Return p-values of the test over all the preset's terms, in pooled trials with a constant odds ratio."""
    candidates = build_settings(candidates="convalescent_plasma").expand_candidates("study").values()
    terms = list(dict.fromkeys(term for candidate in candidates for term in candidate.terms))

    def simulate_p_value(seed):
        source = plasma_trials.simulate_trials(np.random.default_rng(seed), heterogeneity=0)["plasma_trials"]
        learner = build_learner(build_plasma_cohort(source.drop_nulls("Blood type")), ADJUST, terms, "who_day_14")
        return chdtrc(*run_heterogeneity_test(learner)[::-1])

    return np.array(map_threads(simulate_p_value, range(count), workers=1))
