"""The steps of `kind: biomarker`."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from py_models.analyses.biomarker.clinical_models import add_clinical_model
from py_models.analyses.biomarker.findings import DEFAULT_SCORE_DESCRIPTION, add_marker_finding
from py_models.analyses.biomarker.settings import Biomarker, GeneScore, Marker
from py_models.analyses.imputation import impute_variables
from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.cohort import Cohort, EventStatus
from py_models.evaluation.cohort_description import add_characteristics
from py_models.evaluation.diagnostic_accuracy import add_accuracy, add_binormal_curve, add_rank_correlation
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.index_tests import IndexTest
from py_models.evaluation.reclassification import compare_index_tests
from py_models.evaluation.repeated_measures import add_time_points, add_trajectory, build_series
from py_models.evaluation.sample_size import SampleSizeCheck
from py_models.model.model import Input, Model
from py_models.model.predictors import get_variable
from py_models.model.terms import Linear
from py_models.tables.messages import Message
from py_models.tables.results import Results


def describe_cohorts(inputs: AnalysisInput[Biomarker]) -> Results:
    cohort, results = inputs.main_cohort.take_first_points(), Results()
    names = [name for name in inputs.settings.get_outcome_names() if not Endpoint.from_cohort(cohort, name).reason]
    add_characteristics(results, cohort, names)
    return results


def fit_models(inputs: AnalysisInput[Biomarker]) -> Results:
    """Publish the multi-gene scores, and fit the trajectories and the clinical models."""
    settings, cohort = inputs.settings, inputs.main_cohort
    imputed, results = impute_variables(settings, cohort, settings.predictors, seed=inputs.seed, workers=inputs.workers)
    evaluator, tests = Evaluator.from_cohort(results, cohort, settings.outcome), _build_index_tests(settings, cohort)
    for test in tests:
        if test.model and not test.reason:
            results.add_model(test.name, test.model)
        if settings.repeated:
            series = build_series(test, cohort, inputs.repeated_samples)
            add_trajectory(evaluator, test, series, settings.repeated.stage)
    if settings.predictors:
        sets = [replace(cohort, patients=frame) for frame in imputed.partition_by("imputation")] or [cohort]
        for added in (None, *tests):
            add_clinical_model(inputs, evaluator, sets, added)
    return results


def evaluate_models(inputs: AnalysisInput[Biomarker], _fitted: Frames) -> Results:
    """Evaluate the markers, scores and comparators on each outcome."""
    settings, cohort, results = inputs.settings, inputs.main_cohort, Results()
    tests, comparators = _build_index_tests(settings, cohort), _build_markers(settings.comparators, cohort)
    for name in settings.get_outcome_names():
        evaluator, outcome = Evaluator.from_cohort(results, cohort, name), cohort.outcomes.get(name)
        if outcome is None or outcome.is_binary:
            _evaluate_binary_outcome(settings, evaluator, tests, comparators)
            continue
        reason = outcome.reason or "the outcome is not known"
        evaluator.count_excluded(
            np.isnan(outcome.value) & (outcome.ending != EventStatus.NOT_AT_RISK), reason, outcome=name
        )
        for test in (*tests, *comparators):
            add_rank_correlation(evaluator, test)

    evaluator = Evaluator.from_cohort(results, cohort, settings.outcome)
    for test in tests:
        is_default_score = test.name in settings.scores and not settings.scores[test.name].weights
        add_marker_finding(evaluator, test, is_default_score=is_default_score)
        check = SampleSizeCheck(evaluator.select(test.is_classified).select_sample(test.predictions))
        evaluator.add_sample_sizes(test.name, check.assess_accuracy(dict(settings.sample_size)))
        if repeated := settings.repeated:
            series = build_series(test, cohort, inputs.repeated_samples)
            add_time_points(evaluator, test, series, repeated.days, repeated.within_days, repeated.stage)
    if names := ", ".join(test.name for test in comparators if test.reason):
        template = "Not computable here (the metrics say why): {names}."
        results.add_finding("not_computable", Message("not_computable", template, names=names))
    return results


def _evaluate_binary_outcome(
    settings: Biomarker, evaluator: Evaluator, tests: list[IndexTest], comparators: list[IndexTest]
) -> None:
    endpoint = evaluator.endpoint
    groupings = settings.get_grouping_names() if endpoint.name == settings.outcome else []
    subgroups = [subgroup for grouping in groupings for subgroup in evaluator.split(grouping).values()]
    evaluator.count_unknown_outcomes()
    for test in (*tests, *comparators):
        evaluator.count_unscored(test.predictions)
        add_accuracy(evaluator, test, settings.prevalences)
        add_binormal_curve(evaluator, test)
        evaluator.add_curves(test.predictions)
        for subgroup in subgroups:
            add_accuracy(subgroup, test)
        if test.cutoff is not None:
            is_unclassified = endpoint.is_followed & ~test.is_classified
            reason = "its range holds the cut-off (cut-off metrics only)"
            classified = evaluator.exclude(is_unclassified, reason, model=test.name, outcome=endpoint.name)
            classified.add_decision_curve(test.predictions, cutoff=test.cutoff)
    for test, comparator in product(tests, comparators):
        compare_index_tests(evaluator, test, comparator)
    scored = [test.predictions for test in (*tests, *comparators) if not test.reason]
    for comparison in evaluator.compare_aucs(combinations(scored, 2)):
        evaluator.add_comparisons([comparison, comparison.swap_sides()])


def _build_markers(markers: Mapping[str, Marker], cohort: Cohort) -> list[IndexTest]:
    return [IndexTest.from_marker(name, marker.direction, marker.cutoff, cohort) for name, marker in markers.items()]


def _build_index_tests(settings: Biomarker, cohort: Cohort) -> list[IndexTest]:
    return _build_markers(settings.markers, cohort) + [
        IndexTest.from_model(name, _build_score_model(name, score, cohort, settings.outcome), score.cutoff, cohort)
        for name, score in settings.scores.items()
    ]


def _build_score_model(name: str, score: GeneScore, cohort: Cohort, outcome: str) -> Model:
    """A gene that is a category is declared as a number, so that no patient has a score."""
    weights = score.get_gene_weights()
    inputs = {gene: Input(**vars(get_variable(cohort, gene))) for gene in weights}
    return Model(
        title=f"Multi-gene score {name}" + ("" if score.weights else " (Wardhouse's own form)"),
        notes="The weights are those of the study file." if score.weights else f"{DEFAULT_SCORE_DESCRIPTION}.",
        outcome=outcome,
        output="points",
        inputs={gene: Input(type="number") if each.type == "category" else each for gene, each in inputs.items()},
        intercept=score.intercept,
        terms={gene: Linear(linear=gene, coefficient=weight) for gene, weight in weights.items()},
    )
