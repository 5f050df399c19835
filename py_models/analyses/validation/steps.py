"""The steps of `kind: validate`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl

from py_models.analyses.imputation import impute_variables
from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.analyses.validation import findings
from py_models.analyses.validation.settings import Validate
from py_models.analyses.validation.updates import fit_updates, iter_updated_candidates
from py_models.cohort import Cohort, EventStatus
from py_models.evaluation.added_value import add_linearity_check
from py_models.evaluation.candidates import Candidate
from py_models.evaluation.cohort_description import add_characteristics, add_incidence_curve
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.metrics import METRICS, MetricResult
from py_models.evaluation.predictions import Predictions, is_true_in_all_sets
from py_models.evaluation.sample_size import SampleSizeCheck
from py_models.evaluation.subgroups import Subgroups, build_subgroups
from py_models.learners.logistic_pooled import add_refit_optimism
from py_models.model.model import Model
from py_models.model.terms import UNKNOWN
from py_models.settings import MAIN_COHORT
from py_models.stats.arrays import Bools
from py_models.tables.messages import Constant, Message
from py_models.tables.results import Results

FITTED_INTERCEPT_NOTE = "the intercept was fitted to these patients, so calibration is flattered"


def describe_cohorts(inputs: AnalysisInput[Validate]) -> Results:
    results, early = Results(), EarlyEventFilter.from_cohort(inputs.settings, inputs.main_cohort)
    cohort = inputs.main_cohort.take(~early.is_excluded) if early.is_excluded.any() else inputs.main_cohort
    cohort, outcomes = cohort.take_first_points(), inputs.settings.list_evaluated_outcomes(inputs.models.values())
    if early.failure_reason:
        cohort = replace(cohort, outcomes={})
    for outcome in outcomes:
        add_incidence_curve(results, cohort, outcome)
    add_characteristics(results, cohort, outcomes)
    return results


def impute_cohort(settings: Validate, cohort: Cohort, *, seed: int, workers: int) -> tuple[pl.DataFrame, Results]:
    """Return completed data sets for SQL to score. The imputation is learned from patients with no early event."""
    is_early = EarlyEventFilter.from_cohort(settings, cohort).is_excluded
    return impute_variables(settings, cohort, list(cohort.variables), is_early, seed=seed, workers=workers)


def fit_models(inputs: AnalysisInput[Validate]) -> Results:
    """Complete, refit and recalibrate models, and correct every fit for optimism."""
    settings, results = inputs.settings, Results()
    early = EarlyEventFilter.from_cohort(settings, inputs.main_cohort)
    options = {"bootstraps": settings.bootstraps, "seed": inputs.seed, "workers": inputs.workers}
    for name, candidate in inputs.scores[MAIN_COHORT].items():
        if not settings.needs_scores_to_fit(name, model := candidate.model):
            continue
        if model is not None:
            fit_updates(inputs, early.create_evaluator(results, settings.get_intended_outcome(model)), candidate, model)
            continue
        predictor = _build_predictions(inputs, candidate)
        for outcome in settings.list_intended_outcomes(inputs.models.values()):
            evaluator = early.create_evaluator(results, outcome)
            add_refit_optimism(evaluator, predictor, predictor.scores[..., None], keeps_ranking=True, **options)
    return results


def evaluate_models(inputs: AnalysisInput[Validate], fitted: Frames) -> Results:
    """Evaluate every candidate in full on its intended outcome, and by its AUC on the common outcomes."""
    settings, results = inputs.settings, Results()
    early = EarlyEventFilter.from_cohort(settings, inputs.main_cohort)
    results.add_exclusion(MAIN_COHORT, early.reason, early.is_excluded)
    models, predictions = {}, []
    for candidate in iter_updated_candidates(inputs, fitted):
        predictions.append(_build_predictions(inputs, candidate))
        if candidate.model:
            models[candidate.name] = candidate.model
    subgroups = build_subgroups(inputs.main_cohort, settings.subgroups, ~early.is_excluded)
    validation = _Validation(inputs, models, subgroups)
    for outcome in settings.list_evaluated_outcomes(inputs.models.values()):
        validation.evaluate_outcome(early.create_evaluator(results, outcome), predictions)
    findings.add_warnings(results, inputs, models, predictions)
    return results


@dataclass(frozen=True)
class EarlyEventFilter:
    """The patients whom `exclude_early_events` leaves out, for every outcome."""

    cohort: Cohort
    is_excluded: Bools
    reason: str = ""  # of the exclusion
    failure_reason: str | None = None  # why they cannot be identified, in which case nothing is evaluated

    @classmethod
    def from_cohort(cls, settings: Validate, cohort: Cohort) -> "EarlyEventFilter":
        name, nobody = settings.get_early_event_outcome(), np.zeros(len(cohort), dtype=bool)
        if name is None or settings.exclude_early_events is None:
            return cls(cohort, nobody)
        endpoint, hours = Endpoint.from_cohort(cohort, name), settings.exclude_early_events.within_hours
        is_event = endpoint.value == 1
        if endpoint.reason or (is_event.any() and np.isnan(endpoint.days[is_event]).all()):
            cause = endpoint.reason or f"{name} has no times"
            return cls(cohort, nobody, failure_reason=f"early events cannot be left out: {cause}")
        reason = Message("early_event", "{outcome} within {hours:g} hours", outcome=name, hours=Constant(hours))
        is_event |= cohort.outcomes[name].ending == EventStatus.NOT_AT_RISK
        return cls(cohort, is_event & (endpoint.days * 24 <= hours + 1e-9), reason)

    def create_evaluator(self, results: Results, outcome: str | None) -> Evaluator:
        evaluator = Evaluator.from_cohort(results, self.cohort, outcome or "", reason=self.failure_reason)
        return replace(evaluator, mask=~self.is_excluded, exclusions=((self.reason, self.is_excluded),))


@dataclass(frozen=True)
class _Validation:
    inputs: AnalysisInput[Validate]
    models: Mapping[str, Model]  # listed and fitted; every other candidate is a single predictor
    subgroups: Subgroups

    def evaluate_outcome(self, evaluator: Evaluator, candidates: list[Predictions]) -> None:
        settings, workers, outcome = self.inputs.settings, self.inputs.workers, evaluator.endpoint.name
        intended = {each.name: each for each in candidates if self._is_intended(each.name, outcome)}
        if outcome not in settings.get_common_outcome_names():
            candidates = list(intended.values())
        rows = evaluator.map_threads(lambda local, each: local.add_metrics(each, ["auc"]), candidates, workers=workers)
        aucs = {each.name: row["auc"] for each, row in zip(candidates, rows, strict=True)}
        ranked = [each for each in candidates if not np.isnan(aucs[each.name].estimate.value)]
        best = findings.find_highest_auc([each for each in ranked if each.name not in self.models], aucs)

        # Two models are compared only on an outcome that both are intended for.
        pairs = [
            pair
            for pair in combinations(ranked, 2)
            if any(each.name not in self.models for each in pair) or all(each.name in intended for each in pair)
        ]
        comparisons = [side for pair in evaluator.compare_aucs(pairs) for side in (pair, pair.swap_sides())]
        evaluator.add_comparisons(comparisons, is_best_predictor=best.name if best else None)
        if intended:
            tests = [each for each in comparisons if each.comparator is best and each.model.name in self.models]
            findings.add_conclusion(evaluator, candidates, self.models, aucs, tests, settings.precision.events)

        def add_details(local: Evaluator, each: Predictions) -> None:
            self._add_details(local, each, aucs[each.name], best)

        evaluator.map_threads(add_details, intended.values(), workers=workers)
        evaluator.count_unknown_outcomes()
        for each in candidates:
            evaluator.count_unscored(each)
            if each.logits is not None and each.name in intended:
                is_extreme = evaluator.is_followed & each.is_scored & ~is_true_in_all_sets(np.isfinite(each.logits))
                reason = Message("extreme_risk", "no risk between 0 and 1 (calibration only)")
                evaluator.count_excluded(is_extreme, reason, model=each.name, outcome=outcome)

    def _is_intended(self, name: str, outcome: str) -> bool:
        if name in self.models:
            return self.inputs.settings.get_intended_outcome(self.models[name]) == outcome
        return outcome in self.inputs.settings.list_intended_outcomes(self.inputs.models.values())

    def _add_details(
        self, evaluator: Evaluator, predictions: Predictions, auc: MetricResult, best_predictor: Predictions | None
    ) -> None:
        settings, model = self.inputs.settings, self.models.get(predictions.name)
        evaluator.add_metrics(predictions, [name for name in METRICS if name != "auc"])
        check = SampleSizeCheck(evaluator.select_sample(predictions))
        rows = check.assess_validation(dict(settings.precision), auc.estimate.value, predictions.logits)
        evaluator.add_sample_sizes(predictions.name, rows)
        if model is None and settings.spline_checks:
            add_linearity_check(evaluator, predictions)
        if check.sample.reason:
            return
        del check  # its sample is as large as the cohort
        for grouping, levels in self.subgroups.items():
            by_level = {
                level: evaluator.select(mask, f"{grouping}={level}").add_metrics(predictions)
                for level, mask in levels.items()
            }
            if grouping == "site":
                evaluator.add_site_pooling(predictions, by_level)
        evaluator.add_curves(predictions)
        evaluator.add_cutoff_metrics(predictions, settings.cutoffs.get(predictions.name))
        if model and predictions.is_points:
            evaluator.add_risk_by_points(predictions, model)
        for recalibrate in (True, False):
            evaluator.add_decision_curve(predictions, best_predictor, recalibrate=recalibrate)


def _build_predictions(inputs: AnalysisInput[Validate], candidate: Candidate) -> Predictions:
    name, model = candidate.name, candidate.model
    if model is None:
        if name in inputs.main_cohort.ranges and np.isnan(candidate.scores).all():
            # Bands discriminate less than the predictor does, so they do not stand in for it.
            candidate = replace(candidate, reason=f"{name} is known only as a range")
        return candidate.to_predictions(sign=1 if inputs.settings.get_predictor_directions()[name] == "higher" else -1)
    has_fitted_intercept = name in inputs.models and inputs.models[name].intercept == UNKNOWN != model.intercept
    return candidate.to_predictions(calibration_note=FITTED_INTERCEPT_NOTE if has_fitted_intercept else None)
