"""The conclusions and warnings of a biomarker analysis."""

import math
from collections.abc import Mapping

import numpy as np

from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.index_tests import IndexTest
from py_models.evaluation.predictions import APPARENT, BOOTSTRAP_CORRECTED
from py_models.stats.estimates import SIGNIFICANCE_LEVEL, Estimate
from py_models.tables.messages import Constant, Count, Message, PrivateValue, Source, Statistic, join_messages
from py_models.tables.results import Results

DEFAULT_SCORE_DESCRIPTION = (
    "Wardhouse's own form, the mean of the higher genes less that of the lower, and not a published classifier"
)


def add_marker_finding(evaluator: Evaluator, test: IndexTest, *, is_default_score: bool) -> None:
    result, names = evaluator.estimate_metric(test.predictions, "auc"), {"name": test.name}
    auc, names["outcome"] = result.estimate, evaluator.endpoint.name
    sentences: list[str] = [
        Message("no_auc", "{name} has no AUC for {outcome}: {why}.", **names, why=result.reason or "")
    ]
    if not math.isnan(auc.value):
        interval = "" if math.isnan(auc.lower) else "{ci_lower:.2f} to {ci_upper:.2f}, "
        template = "For {outcome}, {name} has AUC {estimate:.2f} (" + interval + "n = {n})."
        values = {name: Statistic(value) for name, value in auc.to_columns().items() if name in template}
        sentences = [Message("marker_auc", template, **names, **values, n=Count(result.sizes["n_patients"]))]
        sentences.append(_describe_cutoff(evaluator.select(test.is_classified), test))
    if auc.upper < 0.5 or auc.value == 0:
        sentences.append("It points the other way from the direction that was declared.")
    if test.bounds is not None and (n_ranges := evaluator.cohort.count_patients(~np.isnan(test.bounds[:, 0]))):
        template = "{n} values are ranges, ranked by their middle or their one limit."
        sentences.append(Message("marker_ranges", template, n=Count(int(n_ranges))))
    if is_default_score:
        sentences.append(f"The score is {DEFAULT_SCORE_DESCRIPTION}.")
    source = Source("metrics", {**evaluator.get_key(test.predictions), "metric": "auc"})
    finding = Message("marker", "{text}", source, text=join_messages(" ", sentences))
    evaluator.results.add_finding(f"marker {test.name}", finding)


def add_added_value_finding(
    results: Results, test: IndexTest, odds_ratio: float, p_value: float, gains: Mapping[str, Mapping[str, Estimate]]
) -> None:
    """`p_value` is the coefficient's, because DeLong's test is invalid for nested models on their training set."""
    conclusion = "does not clearly add to"
    if p_value < SIGNIFICANCE_LEVEL:
        conclusion = "adds to" if test.sign * (odds_ratio - 1) > 0 else "adds, against its declared direction, to"
    evidence = "" if math.isnan(p_value) else " (p < 0.001)" if p_value < 0.001 else " (p = {p_value:.3f})"
    aucs, basis = gains[BOOTSTRAP_CORRECTED], "corrected for optimism"
    if not aucs:
        aucs, basis = gains[APPARENT], "on the patients they were fitted to"
    change = "AUC {comparator:.2f} without it and {model:.2f} with it"
    template = f"{{name}} {conclusion} the clinical predictors{evidence}: {change}, {basis}."
    values = {"comparator": aucs["comparator"].value, "model": aucs["model"].value, "p_value": p_value}
    statistics = {name: Statistic(value) for name, value in values.items() if f"{{{name}" in template}
    key = {"model": test.name, "comparison": "added_marker", "metric": ["odds_ratio", "auc"]}
    finding = Message("added_value", template, Source("model_comparisons", key), name=test.name, **statistics)
    results.add_finding(f"added value of {test.name}", finding)


def add_unknown_value_finding(results: Results, test: IndexTest, reason: str) -> None:
    template = "What {name} adds to the clinical predictors is not known: {reason}."
    results.add_finding(
        f"added value of {test.name}", Message("no_added_value", template, name=test.name, reason=reason)
    )


def _describe_cutoff(evaluator: Evaluator, test: IndexTest) -> str:
    if test.cutoff is None:
        return "No cut-off was stated, so it has no sensitivity or specificity."
    sample, metrics = evaluator.select_sample(test.predictions), ["sensitivity", "specificity"]
    source = Source("threshold_metrics", {**evaluator.get_key(test.predictions), "metric": metrics})
    if sample.reason:
        text = Message("too_few_classified", "its ranges leave too few patients classed")
    elif len(np.unique(is_positive := test.is_positive[sample.rows])) == 1:
        low, high = map(PrivateValue, np.quantile(test.values[sample.rows], [0, 1]))
        template = "{subject} is positive: its values run from {low:g} to {high:g}; check the scale"
        subject = "everyone" if is_positive[0] else "nobody"
        text = Message("cutoff_out_of_range", template, source, subject=subject, low=low, high=high)
    else:
        rates = evaluator.estimate_proportions(test.predictions, np.array([test.cutoff]), metrics)
        template = "sensitivity is {sensitivity:.2f} and specificity {specificity:.2f}"
        text = Message("accuracy", template, source, **{name: Statistic(rates[name].value[0]) for name in metrics})
    return Message("at_cutoff", "At the cut-off of {cutoff:g}, {text}.", cutoff=Constant(test.cutoff), text=text)
