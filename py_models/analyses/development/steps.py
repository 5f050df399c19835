"""The steps of `kind: develop`. Once its models are frozen, only the evaluate step has work to do."""

import numpy as np
import polars as pl

from py_models.analyses.development import cohorts, findings, fitting
from py_models.analyses.development.evaluation import ModelComparison, evaluate_frozen_model
from py_models.analyses.development.fitting import TRAINING_SUMMARIES
from py_models.analyses.development.internal_validation import CROSS_VALIDATED
from py_models.analyses.development.settings import Develop, FrozenDevelop
from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.outcome_group_tests import add_feature_tests, add_predictor_tests
from py_models.settings import MAIN_COHORT
from py_models.stats.errors import NotComputable
from py_models.tables.messages import Message
from py_models.tables.results import Results


def describe_cohorts(inputs: AnalysisInput[Develop]) -> Results:
    settings, results = inputs.settings, Results()
    if isinstance(settings, FrozenDevelop):
        return results
    main = cohorts.create_main_evaluator(inputs, results)
    is_followed = main.endpoint.is_followed
    add_predictor_tests(
        Evaluator.from_cohort(results, main.cohort.take_first_points(), settings.outcome), settings.predictors
    )
    if settings.split:
        groups = pl.Series("patient_group", np.where(cohorts.find_test_set(inputs), "test", "training"))
        patients = main.cohort.patients.select("patient_id", groups).filter(is_followed).unique(maintain_order=True)
        results.add_rows("patient_assignments", design="split", dataset=settings.dataset, **patients.to_dict())
    return results


def fit_models(inputs: AnalysisInput[Develop]) -> Results:
    settings, results = inputs.settings, Results()
    if isinstance(settings, FrozenDevelop):
        return results
    main = cohorts.exclude_unknown_outcomes(cohorts.create_main_evaluator(inputs, results))
    training = main.select(~cohorts.find_test_set(inputs))
    if settings.omics:
        for assay in settings.omics.assays:
            add_feature_tests(main, assay, settings.omics.max_missing, inputs.workers)
    try:
        main.select_sample().require_usable()
        pipeline, clinical = fitting.fit_clinical_model(inputs, training)
    except NotComputable as error:
        fitting.add_missing_model(inputs, training, str(error))
        results.mark_used(MAIN_COHORT, main.mask)
    else:
        fitting.develop_models(inputs, training, pipeline, clinical)
    return results


def evaluate_models(inputs: AnalysisInput[Develop], fitted: Frames) -> Results:
    settings, results = inputs.settings, Results()
    if isinstance(settings, FrozenDevelop):
        for name in settings.frozen_models:
            evaluate_frozen_model(inputs, results, name)
            results.add_finding("frozen", Message("frozen", findings.FROZEN_TEMPLATE, name=name))
    elif not fitted["fitted_models"].is_empty():
        _evaluate_fitted_models(inputs, fitted, results)
    return results


def _evaluate_fitted_models(inputs: AnalysisInput[Develop], fitted: Frames, results: Results) -> None:
    settings, main = inputs.settings, cohorts.create_main_evaluator(inputs, results)
    main, is_test = main.select(main.endpoint.is_followed), cohorts.find_test_set(inputs)
    comparison = ModelComparison(inputs, fitted, main.select(~is_test))
    comparison.evaluate_apparent()
    comparison.evaluate_folds()
    if settings.leave_one_site_out:
        comparison.evaluate_sites()

    clinical, *omics = fitted[TRAINING_SUMMARIES].drop("event_rate").to_dicts()
    headline, internal_auc = findings.add_headline(results, fitted, clinical)
    results.add_row("fit_summaries", **clinical | {"headline_evaluation": headline})
    if settings.split:
        comparison.evaluate_held_out(main.select(is_test), "split_sample", internal_auc)
    for label in settings.validate_on:
        evaluator, evaluation = cohorts.create_held_out_evaluator(inputs, results, label)
        comparison.evaluate_held_out(cohorts.exclude_unknown_outcomes(evaluator), evaluation, internal_auc)
    for summary in sorted(omics, key=lambda row: row["model"].endswith("_alone")):  # added value comes first
        if not summary["reason"]:
            summary["headline_evaluation"] = CROSS_VALIDATED
            findings.add_omics_gain(results, fitted, summary)
        results.add_row("fit_summaries", **summary)
