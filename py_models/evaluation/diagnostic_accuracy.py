"""What an index test adds to the evaluator's tables: likelihood ratios, predictive values, levels and correlations."""

import math
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from py_models.evaluation.endpoint import Endpoint, Sample
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.index_tests import IndexTest
from py_models.evaluation.metrics import MetricResult
from py_models.evaluation.thresholds import classify_scores
from py_models.stats.arrays import Floats
from py_models.stats.diagnostic_tests import SPECIFICITIES, Binormal, estimate_post_test_risk, estimate_proportion_ratio
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Z_95, Estimate, withhold_interval
from py_models.tables.messages import Message

PATIENT_GROUPS = {"events": 1, "non_events": 0}
QUARTILES = (0.25, 0.5, 0.75)
# A larger gap between the binormal and the empirical AUC suggests that the values are not normal.
MAX_BINORMAL_AUC_GAP = 0.03


def add_accuracy(evaluator: Evaluator, test: IndexTest, prevalences: list[float] | None = None) -> None:
    """Write the AUC of `test`, its quartiles by outcome, and its accuracy at the cut-off and at `prevalences`."""
    evaluator.add_metrics(test.predictions)
    _add_levels(evaluator, test)
    if test.cutoff is None:
        return
    evaluator = evaluator.select(test.is_classified)
    evaluator.add_cutoff_metrics(test.predictions, [test.cutoff])
    sample, key = evaluator.select_sample(test.predictions), evaluator.get_key(test.predictions)
    add_row = partial(evaluator.results.add_row, **key, cutoff=test.cutoff)
    if len(sample.y) and not sample.is_censored_out:
        note = None if sample.weights is None else "censored patients are in no cell; the other metrics allow for them"
        cells = classify_scores(test.is_positive[sample.rows].astype(float), sample.y, np.ones(1))
        for metric, [count] in asdict(cells).items():
            add_row("threshold_metrics", metric=metric, estimate=count, reason=note or evaluator.note)

    for result, metric in (("positive", "ppv"), ("negative", "npv")):
        if sample.reason:
            add_row("threshold_metrics", metric=f"{result}_likelihood_ratio", reason=sample.reason)
            continue
        ratio = _estimate_likelihood_ratio(evaluator, test, result)
        columns = _build_columns(ratio, sample, result, evaluator.note)
        add_row("threshold_metrics", metric=f"{result}_likelihood_ratio", **columns)
        for prevalence in sorted(set(prevalences or [])):
            value = estimate_post_test_risk(ratio, prevalence)
            if metric == "npv":
                value = Estimate(1 - value.value, math.nan, 1 - value.upper, 1 - value.lower)
            add_row(
                "population_accuracy", prevalence=prevalence, metric=metric, **_build_columns(value, sample, result)
            )


def add_binormal_curve(evaluator: Evaluator, test: IndexTest) -> None:
    sample = evaluator.select_sample(test.predictions)
    try:
        [scores] = sample.select(test.predictions.scores)
        fit = Binormal.fit(scores, sample.y, sample.weights)
    except NotComputable as error:
        evaluator.add_metric(test.predictions, "binormal_auc", MetricResult.from_failure(sample, str(error)))
        return
    sizes = np.maximum([sample.compute_effective_size(scores, sample.y == level) for level in (0, 1)], 2)
    auc, note = replace(fit, sizes=sizes).estimate_auc(), None
    if abs(auc.value - evaluator.estimate_metric(test.predictions, "auc").estimate.value) > MAX_BINORMAL_AUC_GAP:
        note = "far from the empirical AUC, so the values may not be normal; rely on that one"
    evaluator.add_metric(test.predictions, "binormal_auc", MetricResult.from_sample(auc, sample, note))
    curve = {"sensitivity": fit.compute_sensitivity(), "specificity": SPECIFICITIES}
    labels = evaluator.get_labels(test.predictions)
    evaluator.results.add_rows("binormal_roc_curves", **labels, point=1 + np.arange(len(SPECIFICITIES)), **curve)


def add_rank_correlation(evaluator: Evaluator, test: IndexTest) -> None:
    """Write Spearman's correlation with an outcome that is not binary. It is positive if riskier goes with worse."""
    outcome, results = evaluator.cohort.outcomes[evaluator.endpoint.name], evaluator.results
    is_known, is_scored = ~np.isnan(outcome.value), test.predictions.is_scored
    scope = {"model": test.name, "outcome": outcome.name}
    evaluator.count_excluded(is_known & ~is_scored, test.reason or "an input is missing", **scope)
    results.mark_used(evaluator.label, is_known & is_scored)
    sample = Endpoint.from_values(outcome.value, evaluator.endpoint.persons).select_sample(is_scored)
    pairs = np.array([test.predictions.scores[0, sample.rows], sample.y])
    estimate, reason = Estimate(math.nan), None
    if sample.n_persons < 4 or not np.ptp(pairs, axis=1).all():
        too_few = Message("too_few_pairs", "fewer than 4 patients have both values, or one does not vary")
        reason = test.reason or outcome.reason or too_few
    else:
        estimate = _estimate_rank_correlation(pairs, sample)
        # Such an outcome has no censoring time, so there are no weights to represent these patients.
        if (is_scored & ~is_known & (outcome.low < outcome.high)).any():
            reason = "patients whose outcome is known only as a range are left out, which may bias it"
    result = MetricResult(estimate, {"n_patients": evaluator.cohort.count_patients(is_known & is_scored)}, reason)
    evaluator.add_metric(test.predictions, "rank_correlation", result)


def _estimate_rank_correlation(pairs: Floats, sample: Sample) -> Estimate:
    """Return Spearman's rho of `pairs` (2, n), with Bonett and Wright's interval at the effective sample size."""
    from scipy.stats import rankdata, spearmanr, zscore

    rho, (first, second) = spearmanr(*pairs).statistic, zscore(rankdata(pairs, axis=1), axis=1)
    size = max(sample.compute_effective_size(first * second - rho * (first**2 + second**2) / 2), 4)
    margin = math.tanh(Z_95 * math.sqrt((1 + rho**2 / 2) / (size - 3)))
    # tanh(atanh(rho) +- z), in a form that is defined at rho = 1
    return Estimate(rho, math.nan, (rho - margin) / (1 - rho * margin), (rho + margin) / (1 + rho * margin))


def _estimate_likelihood_ratio(evaluator: Evaluator, test: IndexTest, result: str) -> Estimate:
    """Return P(`result` | event) / P(`result` | no event), where `result` is `positive` or `negative`.

    The interval uses the effective sizes of sensitivity and specificity, and treats the two as independent.
    """
    rates = evaluator.estimate_proportions(test.predictions, np.array([test.cutoff]), ("sensitivity", "specificity"))
    (sensitivity, n_events), (specificity, n_others) = ((rate.value[0], rate.size[0]) for rate in rates.values())
    if result == "positive":
        return estimate_proportion_ratio(sensitivity, n_events, 1 - specificity, n_others)
    return estimate_proportion_ratio(1 - sensitivity, n_events, specificity, n_others)


def _build_columns(estimate: Estimate, sample: Sample, result: str, note: str | None = None) -> dict[str, Any]:
    if math.isnan(estimate.value):
        return {"reason": f"nobody is {result}"}
    reason = "infinite: only patients with the event had this result" if math.isinf(estimate.value) else None
    columns = withhold_interval({**estimate.to_columns(), "reason": reason}, sample.independent_y)
    return columns | {"reason": columns["reason"] or note}


def _add_levels(evaluator: Evaluator, test: IndexTest) -> None:
    """Write the quartiles among events and non-events. Under censoring they are those of the weighted distribution."""
    if (sample := evaluator.select_sample(test.predictions)).is_censored_out:
        return
    key = {"dataset": evaluator.cohort.dataset, "outcome": evaluator.endpoint.name, "subgroup": evaluator.subgroup}
    add_row = partial(evaluator.results.add_row, "variable_summaries", **key, characteristic=test.name)
    for group, level in PATIENT_GROUPS.items():
        if len(values := test.values[sample.rows[sample.y == level]]):
            if sample.weights is None:
                lower, median, upper = np.quantile(values, QUARTILES)
            else:
                weights = sample.weights[sample.y == level]
                lower, median, upper = np.quantile(values, QUARTILES, method="inverted_cdf", weights=weights)
            quartiles = {"lower_quartile": lower, "median_value": median, "upper_quartile": upper}
            count = evaluator.endpoint.count_patients(sample.rows[sample.y == level])
            add_row(grouped_by="outcome", patient_group=group, n_available=count, **quartiles)
