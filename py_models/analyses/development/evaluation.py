"""The evaluate step: fitted or frozen models and their comparators, on each set of patients."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from py_models.analyses.development import cohorts, findings
from py_models.analyses.development.fitting import TRAINING_SUMMARIES
from py_models.analyses.development.internal_validation import CROSS_VALIDATED, LEAVE_ONE_SITE_OUT, OUT_OF_FOLD
from py_models.analyses.development.settings import Develop
from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import APPARENT, Predictions
from py_models.evaluation.subgroup_accuracy import add_subgroup_accuracy
from py_models.evaluation.thresholds import ACCURACY, POLICY
from py_models.learners.logistic import TrainingSample
from py_models.settings import MAIN_COHORT
from py_models.stats.errors import NotComputable
from py_models.tables.results import Results

_MONITORED_GROUPINGS = ("enrollment_quarter", "site")


@dataclass(frozen=True)
class ModelComparison:
    """Evaluates the models that were `fitted` to the patients of `training`, against each other and comparators."""

    inputs: AnalysisInput[Develop]
    fitted: Frames
    training: Evaluator

    def evaluate_apparent(self) -> None:
        self._compare_models(self.training, self._get_sql_predictions(MAIN_COHORT, APPARENT), self._comparator_cutoffs)

    def evaluate_folds(self) -> None:
        """Comparators get no cut-off, because any that is learned from these patients is not new to every fold."""
        models = []
        for name, summary in self._summaries.items():
            predictions, failures = self._read_out_of_fold(name, CROSS_VALIDATED)
            reason = summary["reason"] or next(iter(failures.values()), None)
            if reason and name == self.inputs.name:
                for model, other in self._summaries.items():
                    self.training.add_failure(model, CROSS_VALIDATED, other["reason"] or reason)
                return
            models.append(self._create_failure(name, CROSS_VALIDATED, MAIN_COHORT, reason) if reason else predictions)
        self._compare_models(self.training, models, {})

    def evaluate_sites(self) -> None:
        """Evaluate each site under the model of the other sites, and then all sites together."""
        name, sites = self.inputs.name, self.training.cohort.get_labels("site")
        predictions, failures = self._read_out_of_fold(name, LEAVE_ONE_SITE_OUT)
        if None in failures:
            self.training.add_failure(name, LEAVE_ONE_SITE_OUT, failures[None])
            return
        for fold, site in enumerate(np.unique(sites[self.training.mask])):
            evaluator = self.training.select(sites == site, f"site={site}")
            if fold in failures:
                evaluator.add_failure(name, LEAVE_ONE_SITE_OUT, failures[fold])
            else:
                evaluator.add_metrics(predictions)
        add_performance(self.training, predictions, self.inputs.settings.cutoffs)

    def evaluate_held_out(self, evaluator: Evaluator, evaluation: str, internal_auc: float | None) -> None:
        """Evaluate the patients of `evaluator`, and add the finding that sets their AUC beside `internal_auc`."""
        model = self.inputs.fitted_scores[MAIN_COHORT][self.inputs.name].model
        variables = list(model.inputs) if model and model.terms else []
        training = cohorts.take_patients(self.training.cohort, self.training.mask)
        evaluator = cohorts.exclude_unscorable(evaluator, training, variables)
        models = self._get_sql_predictions(evaluator.label, evaluation)
        self._compare_models(evaluator, models, self._comparator_cutoffs)
        missing_predictors = findings.add_missing_predictors(evaluator, training, variables)
        findings.add_validation(evaluator, models[0], internal_auc, missing_predictors)

    def _compare_models(self, evaluator: Evaluator, models: list[Predictions], cutoffs: Mapping[str, float]) -> None:
        """`models` start with the clinical one. `cutoffs` are those of the comparators that have one."""
        settings, clinical = self.inputs.settings, models[0]
        for failure in (each for each in models if each.reason):
            evaluator.add_metrics(failure)
        models = [each for each in models if not each.reason]
        comparators = [each.rank_within(clinical) for each in self._build_comparators(evaluator, clinical.evaluation)]
        # A model's own cut-off is its training event rate, which is a class-balanced probability of 0.5.
        cutoffs = {**cutoffs, **{each.name: self._summaries[each.name]["event_rate"] for each in models}}
        for each in models:
            add_performance(evaluator, each, [*settings.cutoffs, *([cutoffs[each.name]] if settings.balance else [])])
            reason = f"no sample, or a selected feature is missing ({each.evaluation})"
            evaluator.exclude(~each.is_scored, reason, model=each.name)
        for each in comparators:
            evaluator.add_metrics(each)
            evaluator.add_curves(each)
            evaluator.exclude(~each.is_scored, f"has no score ({each.evaluation})", model=each.name)
            if each.name in cutoffs and not evaluator.select_sample(each).reason:
                evaluator.add_cutoff_metrics(each, [cutoffs[each.name]])

        pairs = [(model, other) for model in models for other in (clinical, *comparators) if other is not model]
        evaluator.add_comparisons(evaluator.compare_aucs(pairs), is_clinical_model=clinical.name)
        for grouping in dict.fromkeys(settings.subgroups):
            subgroups = evaluator.split(grouping) if grouping in evaluator.cohort.patients else {}
            for subgroup in subgroups.values():
                for each in (*models, *comparators):
                    subgroup.add_metrics(each)
                subgroup.add_comparisons(subgroup.compare_aucs(pairs), is_clinical_model=clinical.name)
            for each in (each for each in (*models, *comparators) if subgroups and each.name in cutoffs):
                add_subgroup_accuracy(subgroups, each, cutoffs[each.name])

    @cached_property
    def _summaries(self) -> dict[str, dict]:
        return {row["model"]: row for row in self.fitted[TRAINING_SUMMARIES].iter_rows(named=True)}

    def _get_sql_predictions(self, label: str, evaluation: str) -> list[Predictions]:
        return [
            self._create_failure(name, evaluation, label, summary["reason"])
            if summary["reason"]
            else replace(self.inputs.fitted_scores[label][name].to_predictions(), evaluation=evaluation)
            for name, summary in self._summaries.items()
        ]

    def _create_failure(self, name: str, evaluation: str, label: str, reason: str) -> Predictions:
        return Predictions.from_failure(name, evaluation, len(self.inputs.cohorts[label]), reason)

    def _read_out_of_fold(self, name: str, evaluation: str) -> tuple[Predictions, dict[int | None, str]]:
        """Return the predictions, and the reason for each fold that has none."""
        rows = self.fitted[OUT_OF_FOLD].filter(model=name, evaluation=evaluation)
        scored = rows.filter(pl.col("reason").is_null())
        index = scored["repeat"].to_numpy(), scored["row_index"].to_numpy()
        shape = index[0].max(initial=0) + 1, len(self.training.cohort)
        logits, folds = np.full(shape, np.nan), np.zeros(shape, dtype=np.int64)
        logits[index], folds[index] = scored["logit"].to_numpy(), scored["fold"].to_numpy()
        failures = dict(rows.drop_nulls("reason").select("fold", "reason").iter_rows())
        return Predictions.from_repeats(name, evaluation, logits, folds), failures

    def _build_comparators(self, evaluator: Evaluator, evaluation: str) -> list[Predictions]:
        cohort, listed = evaluator.cohort, self.inputs.settings.compare_with
        scores = self.inputs.scores.get(evaluator.label, {})
        values = {name: (scores[name].to_predictions().scores[0], 1) for name in listed.models}
        for name, direction in listed.predictors.items():
            is_ordered = name in cohort.variables and cohort.variables[name].type != "category"
            column = cohort.patients[name].cast(float).to_numpy() if is_ordered else np.full(len(cohort), np.nan)
            values[name] = column, 1 if direction == "higher" else -1
        return [
            Predictions.from_values(f"{name}_comparator" if name in self._summaries else name, evaluation, *signed)
            for name, signed in values.items()
        ]

    @cached_property
    def _comparator_cutoffs(self) -> dict[str, float]:
        """The value at which a class-balanced fit to the training patients gives 0.5, if risk rises as declared."""
        cutoffs = {}
        for each in self._build_comparators(self.training, APPARENT):
            with suppress(NotComputable):
                counts = (self.training.mask & each.is_scored).astype(float)
                sample = TrainingSample.from_endpoint(self.training.endpoint, counts, balance=True)
                intercept, slope = sample.fit_logistic(each.scores[0, sample.rows, None]).coefficients
                if slope > 0:
                    cutoffs[each.name] = float(-each.sign * intercept / slope)
        return cutoffs


def evaluate_frozen_model(inputs: AnalysisInput[Develop], results: Results, name: str) -> None:
    """Evaluate the model on its training patients, on those enrolled since, and on each cohort of `validate_on`."""
    main, is_training = cohorts.create_main_evaluator(inputs, results), inputs.scores[MAIN_COHORT][name].is_training
    assert is_training is not None
    training = cohorts.take_patients(main.cohort, is_training)
    evaluations = [(main.select(is_training), APPARENT)]
    if not is_training.all():
        evaluations.append((main.select(~is_training), "prospective"))
    evaluations += [cohorts.create_held_out_evaluator(inputs, results, label) for label in inputs.settings.validate_on]

    for evaluator, evaluation in evaluations:
        predictions = replace(inputs.scores[evaluator.label][name].to_predictions(), evaluation=evaluation)
        suffix = f" ({evaluation})"
        if evaluation != APPARENT:
            is_overlap = evaluator.cohort.is_also_in(training)
            evaluator = evaluator.exclude(is_overlap, cohorts.TRAINING_OVERLAP_REASON + suffix, model=name)
        evaluator = cohorts.exclude_unknown_outcomes(evaluator, suffix, model=name)
        evaluator = evaluator.exclude(~predictions.is_scored, "has no score" + suffix, model=name)
        add_performance(evaluator, predictions, inputs.settings.cutoffs)
        for grouping in _MONITORED_GROUPINGS:
            levels = evaluator.cohort.patients[grouping]
            for level in levels.filter(evaluator.mask).drop_nulls().unique().sort():
                evaluator.select(levels.eq_missing(level).to_numpy(), f"{grouping}={level}").add_metrics(predictions)


def add_performance(evaluator: Evaluator, predictions: Predictions, cutoffs: Sequence[float]) -> None:
    """Write the metrics of a risk model, and its curves and cut-offs if the patients include both classes."""
    evaluator.add_metrics(predictions)
    if not evaluator.select_sample(predictions).reason:
        evaluator.add_curves(predictions)
        evaluator.add_cutoff_metrics(predictions, cutoffs, (*ACCURACY, *POLICY))
        evaluator.add_decision_curve(predictions)
        evaluator.add_useful_thresholds(predictions)
