"""The conclusions and warnings of a validation."""

import math
from collections.abc import Mapping

import numpy as np

from py_models.analyses.inputs import AnalysisInput
from py_models.analyses.validation.settings import Validate
from py_models.evaluation.candidates import Candidate
from py_models.evaluation.comparisons import AucComparison
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.metrics import MetricResult
from py_models.evaluation.predictions import EXTERNAL, Predictions
from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.model.model import Model
from py_models.settings import MAIN_COHORT
from py_models.stats.estimates import SIGNIFICANCE_LEVEL
from py_models.tables.messages import Constant, Count, Message, Source, Statistic, join_messages
from py_models.tables.results import Results

MAX_IMPUTED_FRACTION = 0.5
_WARNINGS = {
    "not_computable": "Not computable here (the metrics say why): {names}.",
    "fitted_intercepts": "No intercept was published, so one was fitted and calibration is flattered: {names}.",
    "no_intended_outcome": "Judged on the common outcomes alone, having no intended outcome: {names}.",
    "mostly_imputed": "Most patients are scored only with imputed values, so check these on complete cases: {names}.",
}


def find_highest_auc(candidates: list[Predictions], aucs: Mapping[str, MetricResult]) -> Predictions | None:
    return max(candidates, key=lambda each: aucs[each.name].estimate.value, default=None)


def add_conclusion(
    evaluator: Evaluator,
    candidates: list[Predictions],
    models: Mapping[str, Model],
    aucs: Mapping[str, MetricResult],
    tests: list[AucComparison],
    required_events: int,
) -> None:
    """Name the best external model and single predictor. `tests` compare each model with that predictor."""
    outcome = evaluator.endpoint.name
    key = {"outcome": outcome, "metric": "auc", "subgroup": WHOLE_COHORT}
    if not (ranked := [each for each in candidates if not math.isnan(aucs[each.name].estimate.value)]):
        reasons = dict.fromkeys(aucs[each.name].reason for each in candidates if not each.reason)
        reason = evaluator.select_sample().reason or join_messages("; ", reasons) or "no patient could be scored"
        template = "Nothing could be validated for {outcome}: {reason}."
        finding = Message("nothing_validated", template, Source("metrics", key), outcome=outcome, reason=reason)
        evaluator.results.add_finding(outcome, finding)
        return
    best = {}
    for kind, is_model in (("model", True), ("single predictor", False)):
        of_kind = [each for each in ranked if (each.name in models) == is_model and each.evaluation == EXTERNAL]
        if winner := find_highest_auc(of_kind, aucs):
            best[winner.name] = _describe_best(kind, winner.name, aucs[winner.name])
    if not best:
        return
    tests = [test for test in tests if test.model.evaluation == EXTERNAL and not math.isnan(test.difference.p_value)]
    # Bonferroni's correction, because the best of twenty useless models would otherwise often be significant.
    superior = [
        test.model.name
        for test in tests
        if test.difference.value > 0 and test.difference.p_value * len(tests) < SIGNIFICANCE_LEVEL
    ]
    sentences = [Message("best", "For {outcome}, {best}.", outcome=outcome, best=join_messages(" and ", best.values()))]
    if tests:
        comparator = f"{tests[0].comparator.name} alone on the same patients"
        template = "Clearly better than {comparator}: {names}." if superior else "No model clearly beats {comparator}."
        sentences.append(Message("superior_models", template, comparator=comparator, names=", ".join(superior)))
    event_counts = {aucs[name].sizes["n_events"] for name in best}
    if min(event_counts) < required_events:
        template = "With {qualifier} {n_events} of the {n_required} events wanted, these results are imprecise."
        counts = {"n_events": Count(min(event_counts)), "n_required": Constant(required_events)}
        qualifier = "only" if len(event_counts) == 1 else "as few as"
        sentences.append(Message("few_events", template, qualifier=qualifier, **counts))
    source = Source("metrics", {**key, "evaluation": EXTERNAL, "model": [*best, *superior]})
    evaluator.results.add_finding(outcome, Message("conclusion", "{text}", source, text=join_messages(" ", sentences)))


def add_warnings(
    results: Results, inputs: AnalysisInput[Validate], models: Mapping[str, Model], candidates: list[Predictions]
) -> None:
    settings, listed = inputs.settings, inputs.scores[MAIN_COHORT]
    taken = [*settings.get_predictor_directions(), *(new for name in listed for new in settings.list_updates(name))]
    for name in (name for name in taken if name in inputs.models):
        template = "Two candidates are named {name}; only one is validated."
        results.add_finding("names", Message("duplicate_name", template, name=name))
    names = {each.name for each in candidates}
    for name in sorted({*settings.refit, *settings.recalibrate, *settings.cutoffs} - names):
        template = "The analysis names {name}, which it does not validate."
        results.add_finding("names", Message("unknown_name", template, name=name))
    affected = {
        "not_computable": [each.name for each in candidates if each.reason],
        "fitted_intercepts": [each.name for each in candidates if each.calibration_note],
        "no_intended_outcome": [name for name, model in models.items() if not settings.get_intended_outcome(model)],
        "mostly_imputed": [name for name in listed if _compute_imputed_fraction(listed[name]) > MAX_IMPUTED_FRACTION],
    }
    for topic, template in _WARNINGS.items():
        if affected[topic]:
            results.add_finding(topic, Message(topic, template, names=", ".join(affected[topic])))


def _compute_imputed_fraction(candidate: Candidate) -> float:
    is_scored = np.isfinite(candidate.scores if candidate.bases is None else candidate.bases.sum(axis=2))
    return 1 - is_scored[0].sum() / is_scored[-1].sum() if is_scored[-1].any() else 0


def _describe_best(kind: str, name: str, auc: MetricResult) -> Message:
    interval = "" if math.isnan(auc.estimate.lower) else ", {ci_lower:.2f} to {ci_upper:.2f}"
    template = "the best {kind} is {name} (AUC {estimate:.2f}" + interval + ", n = {n_patients})"
    values = {column: Statistic(value) for column, value in auc.estimate.to_columns().items() if not math.isnan(value)}
    return Message("best_auc", template, kind=kind, name=name, n_patients=Count(auc.sizes["n_patients"]), **values)
