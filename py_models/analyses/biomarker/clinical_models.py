"""The clinical model, alone and with each index test. Both sides of a comparison are fitted to the same patients."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from py_models.analyses.biomarker.findings import add_added_value_finding, add_unknown_value_finding
from py_models.analyses.biomarker.settings import CLINICAL, Biomarker, format_combined_name
from py_models.analyses.inputs import AnalysisInput
from py_models.cohort import Cohort, Variable
from py_models.evaluation.added_value import GAINS, NRI, GainScorer, build_gain_rows, estimate_gains
from py_models.evaluation.diagnostic_accuracy import PATIENT_GROUPS
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.index_tests import IndexTest, get_absence_reason
from py_models.evaluation.metrics import MetricResult
from py_models.evaluation.predictions import APPARENT, BOOTSTRAP_CORRECTED, Predictions
from py_models.evaluation.reclassification import add_reclassification
from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.learners.logistic_pooled import PooledLogistic, RefitLearner, add_refit_optimism
from py_models.learners.resampling import Bootstrap, Resample, refit_learner, stack_summaries
from py_models.model.design import Design
from py_models.model.model import Model
from py_models.model.predictors import Predictors
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import Estimate, withhold_interval
from py_models.stats.resampling import Resampler
from py_models.tables.messages import Count, Message

_COMPARISON = {"comparison": "added_marker", "comparator": CLINICAL, "is_clinical_model": True}


@dataclass(frozen=True)
class NestedLearner:
    """A `Learner` whose fit is the risks (2, n) of the regressions on `x` (n, terms) and on all but its last column."""

    x: Floats
    endpoint: Endpoint

    def fit(self, counts: Floats, _rng: np.random.Generator) -> Floats:
        return expit([RefitLearner(x, self.endpoint).fit(counts)[1] for x in (self.x, self.x[:, :-1])])


def add_clinical_model(
    inputs: AnalysisInput[Biomarker], evaluator: Evaluator, sets: list[Cohort], test: IndexTest | None = None
) -> None:
    """Fit the predictors, and `test` if there is one, in each of the imputed `sets`; then evaluate the fits."""
    settings, results = inputs.settings, evaluator.results
    name = format_combined_name(test.name) if test else CLINICAL
    try:
        design = Design.from_predictors(_read_regressors(settings, evaluator.cohort, test), 0, (), settings.log_scale)
        x = np.array([design.build_matrix(_read_regressors(settings, cohort, test)) for cohort in sets])
        variables = (*settings.predictors, *(test.variables if test else ()))
        complete_cases = Predictions.from_values(name, APPARENT, x.sum(axis=2), inputs=variables)
        evaluator.count_unscored(complete_cases, "an input is missing, and is not imputed")
        sample = evaluator.select_sample(complete_cases)
        if not sample.reason and len(sample.y) <= len(design.terms) + 1:
            raise NotComputable("there are no more patients than coefficients")
        fit = PooledLogistic.fit(x, sample)
        baseline = _predict(CLINICAL, PooledLogistic.fit(x[..., :-1], sample), x[..., :-1]) if test else None
    except NotComputable as error:
        _add_failure(evaluator, name, test, str(error))
        return

    predictions, threshold = _predict(name, fit, x), settings.risk_threshold or sample.compute_event_rate()
    results.add_model(name, _build_model(evaluator, design, fit, test))
    fit.add_coefficients(results, name, settings.outcome, design.names)
    evaluator.add_metrics(predictions)
    evaluator.add_curves(predictions)
    evaluator.add_cutoff_metrics(predictions, [threshold])
    evaluator.add_decision_curve(predictions, baseline)
    add_refit_optimism(
        evaluator, predictions, x, bootstraps=settings.bootstraps, seed=inputs.seed, workers=inputs.workers
    )
    if test and baseline:
        gains = _bootstrap_gains(inputs, evaluator, (predictions, baseline), x, threshold)
        nri = dict(zip((*PATIENT_GROUPS, WHOLE_COHORT), (gains[APPARENT][name] for name in NRI), strict=True))
        add_reclassification(evaluator, (predictions, baseline), (threshold, threshold), nri)
        _add_comparison(evaluator, test, fit, gains, threshold)


def _read_regressors(settings: Biomarker, cohort: Cohort, test: IndexTest | None) -> Predictors:
    """Return the predictors, then `test`. A range is replaced by its midpoint."""
    if reason := get_absence_reason(settings.predictors, cohort) or (test and test.reason):
        raise NotComputable(reason)
    predictors = Predictors.from_cohort(cohort, settings.predictors)
    variables, values = dict(predictors.variables), {name: predictors.get_observed(name) for name in predictors.values}
    if test:
        variables[test.name], values[test.name] = cohort.variables.get(test.name, Variable("number")), test.values
    for name, column in values.items():
        if name in settings.log_scale and name not in predictors.levels and (column <= 0).any():
            raise NotComputable(f"{name} is under log_scale, but has values of zero or less")
    return replace(predictors, variables=variables, values=values)


def _predict(name: str, fit: PooledLogistic, x: Floats) -> Predictions:
    """Return the predictions for each imputed set of `x` by its own fit."""
    logits = [each.predict_logits(columns) for each, columns in zip(fit.fits, x, strict=True)]
    return Predictions.from_logits(name, APPARENT, np.array(logits))


def _build_model(evaluator: Evaluator, design: Design, fit: PooledLogistic, test: IndexTest | None) -> Model:
    """Return the pooled equation. A score is expanded into its genes, so that the model needs no other."""
    intercept, *slopes = fit.coefficients.tolist()
    coefficients = dict(zip(design.names, slopes, strict=True))
    if test and test.model:
        design, slope = design.add_linear_terms(test.model.inputs), coefficients.pop(test.name)
        intercept += slope * float(test.model.intercept)
        coefficients |= {gene: slope * float(term.coefficient) for gene, term in test.model.terms.items()}
    sizes, outcome = {name: Count(size) for name, size in fit.sample.sizes.items()}, evaluator.endpoint.name
    model = design.to_model(
        coefficients,
        title=f"Clinical predictors{f' and {test.name}' if test else ''} for {outcome}",
        outcome=outcome,
        output="logit",
        intercept=intercept,
        derived_on=[evaluator.cohort.dataset],
    )
    notes = Message("training_size", "Fitted to {n_patients:,} patients with {n_events:,} events.", **sizes)
    return model.model_copy(update={"notes": notes})  # validation would turn the Message into plain text


def _bootstrap_gains(
    inputs: AnalysisInput[Biomarker],
    evaluator: Evaluator,
    pair: tuple[Predictions, Predictions],
    x: Floats,
    threshold: float,
) -> dict[str, dict[str, Estimate]]:
    """The resamples take the imputed sets of `x` in turn, so their variance includes that between the sets."""
    rows = np.flatnonzero(evaluator.endpoint.is_followed & pair[0].is_scored)
    scorer = GainScorer(evaluator.endpoint.take(rows), threshold)
    risks = np.stack([each.cutoff_values[:, rows] for each in pair], axis=1)
    apparent = np.mean([scorer.compute_gains(new, old, np.ones(len(rows))) for new, old in risks], axis=0)
    learners = [NestedLearner(columns, scorer.endpoint) for columns in x.take(rows, axis=1)]
    plan = Bootstrap(Resampler(scorer.endpoint.persons), inputs.settings.bootstraps, inputs.seed, "optimism")
    summaries = refit_learner(learners, plan, partial(_score_resample, scorer), workers=inputs.workers)
    return estimate_gains(evaluator, *pair, apparent, stack_summaries(summaries, (2, len(GAINS))))


def _score_resample(scorer: GainScorer, risks: Floats, resample: Resample) -> Floats:
    new, old = risks
    return np.array([scorer.compute_gains(new, old, counts) for counts in (resample.weights, np.ones(len(new)))])


def _add_comparison(
    evaluator: Evaluator, test: IndexTest, fit: PooledLogistic, gains: dict[str, dict[str, Estimate]], threshold: float
) -> None:
    """Write the odds ratio of `test`, which is the last term of `fit`, its `gains` and the finding."""
    key = evaluator.get_labels(test.predictions) | _COMPARISON | fit.sample.sizes
    add_row, y = partial(evaluator.results.add_row, "model_comparisons", **key), fit.sample.independent_y
    try:
        slope = fit.get_estimate(-1)
        with np.errstate(over="ignore"):
            odds_ratio = {name: np.exp(value) for name, value in slope.to_columns().items()}
        columns = withhold_interval({**odds_ratio, "p_value": slope.p_value, "reason": None}, y)
    except NotComputable as error:
        columns = {"estimate": math.nan, "p_value": math.nan, "reason": str(error)}
    add_row(evaluation=APPARENT, metric="odds_ratio", **columns)
    for evaluation, estimates in gains.items():
        is_imputation_fixed = evaluation == BOOTSTRAP_CORRECTED and len(fit.fits) > 1
        note = "the imputation is not learned again in each resample" if is_imputation_fixed else None
        for row in build_gain_rows(estimates, y, threshold, note):
            add_row(evaluation=evaluation, **row)
    add_added_value_finding(evaluator.results, test, columns["estimate"], columns["p_value"], gains)


def _add_failure(evaluator: Evaluator, name: str, test: IndexTest | None, reason: str) -> None:
    failed = Predictions.from_failure(name, APPARENT, len(evaluator.cohort), reason)
    evaluator.add_metric(failed, "auc", MetricResult(Estimate(math.nan), reason=reason))
    if test:
        key = evaluator.get_labels(failed) | _COMPARISON | {"model": test.name}
        evaluator.results.add_row("model_comparisons", **key, metric="auc", reason=reason)
        add_unknown_value_finding(evaluator.results, test, reason)
