"""Selects the training patients, the test set, and the patients who count in each cohort under `validate_on`."""

from dataclasses import replace

import numpy as np
import polars as pl

from py_models.analyses.development.settings import Develop
from py_models.analyses.inputs import AnalysisInput
from py_models.cohort import Cohort
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import EXTERNAL
from py_models.stats.arrays import Bools
from py_models.stats.resampling import Resampler, create_rng
from py_models.tables.results import Results

TRAINING_OVERLAP_REASON = "the same person is in the development cohort"


def create_main_evaluator(inputs: AnalysisInput[Develop], results: Results) -> Evaluator:
    return Evaluator.from_cohort(results, inputs.main_cohort, inputs.settings.outcome)


def create_held_out_evaluator(inputs: AnalysisInput[Develop], results: Results, label: str) -> tuple[Evaluator, str]:
    """Also return the evaluation's name. If `validate_on` has several cohorts, the subgroup identifies each."""
    settings = inputs.settings
    evaluator = Evaluator.from_cohort(results, inputs.cohorts[label], settings.outcome, label)
    evaluator = evaluator.select(evaluator.mask, f"cohort={label}" if len(settings.validate_on) > 1 else None)
    return evaluator, "holdout" if settings.validate_on[label].dataset == settings.dataset else EXTERNAL


def find_test_set(inputs: AnalysisInput[Develop]) -> Bools:
    """The outcome is not used, so analyses with the same cohort and seed have the same test patients."""
    cohort, split = inputs.main_cohort, inputs.settings.split
    if not split:
        return np.zeros(len(cohort), dtype=bool)
    has_strata = split.within in cohort.patients.columns
    strata = cohort.patients[split.within].cast(pl.String).fill_null("").to_numpy() if has_strata else None
    resampler = Resampler(cohort.get_person_indices(), strata)
    return ~resampler.draw_split(create_rng(inputs.seed, "split"), 1 - split.test_share)


def exclude_unknown_outcomes(evaluator: Evaluator, suffix: str = "", **scope: str) -> Evaluator:
    """Censored patients stay. `suffix` ends the reason, and `scope` names the model if it is for only one."""
    reason = evaluator.endpoint.reason or "outcome not known"
    return evaluator.exclude(~evaluator.endpoint.is_followed, reason + suffix, **scope)


def exclude_unscorable(evaluator: Evaluator, training: Cohort, variables: list[str]) -> Evaluator:
    """Exclude the persons who are in `training`, and the patients whom a model of `variables` cannot score."""
    cohort = evaluator.cohort
    evaluator = evaluator.exclude(cohort.is_also_in(training), TRAINING_OVERLAP_REASON)
    for name in (name for name in variables if name in cohort.variables):
        if cohort.variables[name] != training.variables[name]:
            return evaluator.exclude(evaluator.mask, f"{name} has another type or unit than in {training.dataset}")
        if training.variables[name].type == "category":
            is_seen = cohort.patients[name].is_in(training.patients[name].drop_nulls().unique().implode())
            reason = f"a level of {name} that the development cohort lacks"
            evaluator = evaluator.exclude(~is_seen.fill_null(True).to_numpy(), reason)
    return evaluator


def take_patients(cohort: Cohort, mask: Bools) -> Cohort:
    """Return the patients of `mask` without their assays, which are too large to copy."""
    return replace(cohort, assays={}).take(mask)
