"""Evaluates finished indices in the main cohort, in other trials and in matched cohorts."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import cast

import numpy as np

from py_models.analyses.benefit.cohorts import TrialCohorts
from py_models.evaluation.benefit_index_checks import add_index_curves, add_index_tests
from py_models.evaluation.matched_controls import match_controls
from py_models.evaluation.predictions import APPARENT, EXTERNAL
from py_models.evaluation.subgroups import build_effect_subgroups
from py_models.evaluation.treatment_effect_evaluator import TreatmentEffectEvaluator
from py_models.model.benefit import B1, B2, B3, GROUPS, NO_GROUP, B, build_group_masks
from py_models.model.model import Model, Prediction
from py_models.model.predictors import is_recorded
from py_models.settings import MAIN_COHORT
from py_models.stats.arrays import Bools
from py_models.stats.errors import NotComputable
from py_models.tables.messages import Message


class IndexValidation:
    """The indices that the study lists, or else those of the fit step, with their SQL scores."""

    def __init__(self, cohorts: TrialCohorts) -> None:
        inputs = cohorts.inputs
        self.cohorts, self.main, self.settings = cohorts, cohorts.main, inputs.settings
        self.variables = list(dict.fromkeys([*self.settings.get_covariates(), "enrollment_quarter", "trial"]))
        self.scores = inputs.scores if self.settings.index else inputs.fitted_scores
        self.models = dict[str, Model]()
        for name in dict.fromkeys([*self.settings.get_model_names(), *self.scores.get(MAIN_COHORT, {})]):
            model = cast(Model, self.scores[MAIN_COHORT][name].model)
            if model.output != "index":
                template = "{name} is not a benefit index (its output is {output}), so it was not judged."
                cohorts.results.add_finding("index", Message("not_an_index", template, name=name, output=model.output))
                continue
            if model.benefit and self.settings.fallback and name == self.settings.index:
                scale = model.benefit.model_copy(update={"fallback": self.settings.fallback})
                model = model.model_copy(update={"benefit": scale})
            self.models[name] = model

    def evaluate_main_cohort(self) -> None:
        main, predictions = self.main, self._predict(MAIN_COHORT)
        self.cohorts.mark_used(MAIN_COHORT)
        main.add_ungrouped_effects(reason=None if len(main.cohort) else "no patient has an arm")
        self._add_adjusted_effects(main, {"all": np.ones(len(main.cohort), bool)})
        evaluators, three_groups = {name: self._relabel(main, name) for name in predictions}, {}
        for name, prediction in predictions.items():
            self._evaluate_randomised(evaluators[name], prediction, self.cohorts.adjust)
            masks = dict(list(build_group_masks(prediction.groups).items())[B:])
            self._add_adjusted_effects(evaluators[name], masks)
            three_groups[name] = {group: masks[group] for group in GROUPS[B1:]}
        self._add_stratified_effects(evaluators.get(self.settings.get_index_name(main.model), main), three_groups)

    def evaluate_trial(self, label: str) -> None:
        trial = self.cohorts.build_evaluator(label)
        trial = replace(trial, evaluation="holdout" if trial.cohort.dataset == self.main.cohort.dataset else EXTERNAL)
        self.cohorts.mark_used(label)
        if not self.models:
            trial.add_ungrouped_effects()
        for name, prediction in self._predict(label).items():
            evaluator = self._relabel(trial, name) if self.settings.index else replace(trial, model=name)
            self._evaluate_randomised(evaluator, prediction, adjust=[])

    def evaluate_treated_only(self, label: str) -> None:
        external, is_control = self.settings.validate_on[label], ~self.main.arms.treated
        stacked = self.cohorts.build_evaluator(label)
        treated, predictions, controls = stacked.arms.treated, self._predict(label), self._predict(MAIN_COHORT)
        try:
            reason, options = "no treated patient has a matching control", (external.match_on, external.coarsen)
            weights = match_controls(stacked, external.matching, *options, concurrent=external.concurrent)
        except NotComputable as error:
            reason, weights = str(error), dict.fromkeys(external.matching, np.zeros(len(treated)))
            stacked.results.add_exclusion(label, reason, treated)
        for method, weight in weights.items():
            matched = replace(stacked.select(weight > 0, weight[weight > 0]), evaluation=f"external_{method}_matched")
            failure = None if weight.any() else reason
            if not self.models:
                matched.add_ungrouped_effects(reason=failure)
            for name, prediction in predictions.items():
                prediction = Prediction.concatenate([prediction, controls[name].take(is_control)]).take(weight > 0)
                self._add_group_effects(replace(matched, model=name), prediction, failure)
        for name, prediction in predictions.items():
            self._describe_groups(replace(stacked.select(treated), model=name), prediction)
        self.cohorts.mark_used(label, np.any(list(weights.values()), axis=0)[treated])

    def _predict(self, label: str) -> dict[str, Prediction]:
        """Return each index's prediction for the included patients of the cohort `label`."""
        rows, predictions = self.cohorts.find_included(label), {}
        scores = {name: self.scores[label][name].scores[0, rows] for name in self.models}
        for name, model in self.models.items():
            fallback = model.get_fallback(self.models)
            fallback_scores = scores.get(model.benefit.fallback or "") if model.benefit else None
            predictions[name] = model.predict_from_scores(scores[name], fallback, fallback_scores)
        return predictions

    def _relabel(self, evaluator: TreatmentEffectEvaluator, name: str) -> TreatmentEffectEvaluator:
        """The index `name` is apparent in any dataset that has patients whom it was fitted to."""
        cohorts = self.cohorts.inputs.cohorts
        sources = [cohort.dataset for label, cohort in cohorts.items() if self.scores[label][name].is_source]
        is_apparent = evaluator.cohort.dataset in (*self.models[name].derived_on, *sources)
        return replace(evaluator, model=name, evaluation=APPARENT if is_apparent else EXTERNAL)

    def _evaluate_randomised(
        self, evaluator: TreatmentEffectEvaluator, prediction: Prediction, adjust: list[str]
    ) -> None:
        self._add_group_effects(evaluator, prediction)
        self._describe_groups(evaluator, prediction)
        add_index_tests(evaluator, prediction.score, adjust, selects_main_effects=self.settings.main_effects == "aic")
        add_index_curves(evaluator, prediction.score, self.models[evaluator.model])

    def _add_group_effects(
        self, evaluator: TreatmentEffectEvaluator, prediction: Prediction, failure: str | None = None
    ) -> None:
        scale, reasons = self.models[evaluator.model].benefit, {}
        if failure:
            reasons = dict.fromkeys(range(len(GROUPS)), failure)
        elif scale is None:
            reasons = dict.fromkeys(range(B, len(GROUPS)), "the model has no 'benefit' section to define its groups")
        elif scale.b1_from is None:
            reasons = dict.fromkeys((B1, B2, B3), "the index has no cut-points for three groups of the minimum size")
        elif len(evaluator.cohort) and evaluator.arms.treated.all():
            reasons = dict.fromkeys(range(len(GROUPS)), "no controls; a treated-only cohort needs 'matching'")
        evaluator.add_group_effects(prediction.groups, reasons)

    def _add_stratified_effects(
        self, index: TreatmentEffectEvaluator, three_groups: Mapping[str, Mapping[str, Bools]]
    ) -> None:
        """Stratify by each covariate, by the groups of `index`, and by the groups of each pair of indices."""
        for variable in self._get_recorded_variables(index):
            index.add_subgroup_effects(variable, build_effect_subgroups(index.cohort.patients[variable]))
        if index is not self.main and np.any(list(three_groups[index.model].values())):
            index.add_subgroup_effects("benefit_group", three_groups[index.model])
        for first, second in combinations(three_groups, 2):
            cells = list(product(GROUPS[B1:], repeat=2))
            cell_masks = [three_groups[first][row] & three_groups[second][column] for row, column in cells]
            key = {"model": first, "variable": "benefit_group", "other_model": second}
            strata = [{**key, "benefit_group": row, "category": column} for row, column in cells]
            if np.any(cell_masks):
                index.add_stratified_effects(index.compute_stratified_effects(cell_masks), strata)

    def _add_adjusted_effects(self, evaluator: TreatmentEffectEvaluator, groups: Mapping[str, Bools]) -> None:
        evaluator.add_posteriors(groups, self.cohorts.adjust, self.settings.prior_sd)
        evaluator.add_incidence(groups, self.settings.death_outcome, "log_rank")
        evaluator.add_incidence(groups, self.settings.discharge_outcome, "gray")

    def _describe_groups(self, evaluator: TreatmentEffectEvaluator, prediction: Prediction) -> None:
        evaluator.add_characteristics(self._get_recorded_variables(evaluator), prediction.groups)
        is_fallback = prediction.is_fallback & (prediction.groups[0] != NO_GROUP)
        is_unscored = np.isnan(prediction.score) & ~is_fallback
        evaluator.add_exclusion("in no benefit group: the index cannot be scored", is_unscored)
        reason = "grouped by the fallback index, so left out of this index's curves and tests"
        evaluator.add_exclusion(reason, is_fallback)

    def _get_recorded_variables(self, evaluator: TreatmentEffectEvaluator) -> list[str]:
        return [name for name in self.variables if is_recorded(evaluator.cohort, name)]
