"""Runs the steps of an analysis of any kind: one at a time for dbt, or all of them in memory."""

from dataclasses import replace
from importlib import import_module
from types import ModuleType

import polars as pl

from py_models.analyses.assumptions import describe_assumptions, name_defaults
from py_models.analyses.inputs import AnalysisInput, Frames, parse_fitted_models
from py_models.evaluation.batch_effects import check_batches
from py_models.evaluation.candidates import Candidate
from py_models.settings import Analysis
from py_models.stats.resampling import limit_blas_threads

DESCRIBE, FIT, EVALUATE = "describe_cohorts", "fit_models", "evaluate_models"


def import_steps(settings_class: type[Analysis]) -> ModuleType:
    """Import the `steps` module beside `settings_class`. Parsing a study file does not wait for this import."""
    return import_module(f"{settings_class.__module__.rpartition('.')[0]}.steps")


def run_step(step: str, inputs: AnalysisInput, *fitted: Frames, workers: int = 1) -> Frames:
    """Return the tables of `step`, which are none if the kind lacks it. `EVALUATE` takes those of `FIT`."""
    tables = []
    if step == DESCRIBE:
        if not inputs.batches.is_empty():
            tables.append(check_batches(inputs.main_cohort, inputs.batches).to_frames())
        tables.append(describe_assumptions(inputs).to_frames())
    if function := getattr(import_steps(type(inputs.settings)), step, None):
        with limit_blas_threads():
            tables.append(function(replace(inputs, workers=workers), *fitted).to_frames())
    return name_defaults(inputs, _concat_tables(*tables))


def run_analysis(inputs: AnalysisInput) -> Frames:
    """Run every step, with `Model.predict` in place of the SQL that scores the fitted models."""
    fitted = run_step(FIT, inputs, workers=inputs.workers)
    evaluated = run_step(
        EVALUATE, replace(inputs, fitted_scores=_score_fitted_models(inputs, fitted)), fitted, workers=inputs.workers
    )
    return _concat_tables(evaluated, fitted, run_step(DESCRIBE, inputs))


def _score_fitted_models(inputs: AnalysisInput, fitted: Frames) -> dict[str, dict[str, Candidate]]:
    scores: dict[str, dict[str, Candidate]] = {label: {} for label in inputs.cohorts}
    for name, model in parse_fitted_models(fitted).items():
        for label, cohort in inputs.cohorts.items():
            prediction = model.predict(cohort)
            scores[label][name] = Candidate(name, model, prediction.score[None], prediction.risk[None])
    return scores


def _concat_tables(*tables: Frames) -> Frames:
    merged: dict[str, pl.DataFrame] = {}
    for frames in tables:
        for name, frame in frames.items():
            merged[name] = merged[name].vstack(frame) if name in merged else frame
    return merged
