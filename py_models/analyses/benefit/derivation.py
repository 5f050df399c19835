"""Derives the indices: tests for heterogeneity, cross-validates the candidates, and fits those that are published."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Self, cast

import numpy as np

from py_models.analyses.benefit.cohorts import TrialCohorts
from py_models.analyses.benefit.settings import Benefit
from py_models.analyses.inputs import AnalysisInput
from py_models.evaluation.arms import UNKNOWN, Arms
from py_models.evaluation.benefit_index_checks import run_heterogeneity_test
from py_models.evaluation.treatment_effect_evaluator import TreatmentEffectEvaluator, compute_median
from py_models.evaluation.treatment_effects import compute_effects, compute_log_ratios, compute_rule_values
from py_models.learners import benefit_index, treatment_rules
from py_models.learners.benefit_index import BenefitIndexFit, BenefitIndexLearner, MainEffectsFit
from py_models.learners.learner import Learner
from py_models.learners.resampling import Bootstrap, Folds, RandomSplits, Resample, refit_learner
from py_models.learners.treatment_rules import TreatmentRules, find_lowest_ratio
from py_models.model.benefit import B1, GROUPS, NB, NO_GROUP, B
from py_models.model.design import Design, evaluate_any
from py_models.model.term_syntax import CandidateTermSet, list_variables
from py_models.stats.arrays import Floats, Ints
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import build_wald_estimate, get_no_interval_reason
from py_models.stats.resampling import Resampler
from py_models.stats.rounding import ROUNDED_NOTE
from py_models.tables.messages import Constant, Count, Message, join_messages
from py_models.tables.results import Row

SPLIT_SAMPLE = "split_sample"
LEAVE_ONE_OUT = {"trial": "leave_one_trial_out", "enrollment_quarter": "leave_one_quarter_out"}
NAIVE_RULE = "naive_rule"

RuleScores = dict[str, tuple[Floats, Floats]]  # each rule's effects and policy values in one test set


@dataclass(frozen=True)
class Derivation:
    inputs: AnalysisInput[Benefit]
    evaluator: TreatmentEffectEvaluator  # of the complete cases; its `model` is the name of the selected index
    candidates: Mapping[str, CandidateTermSet]
    learner: BenefitIndexLearner
    main_effect_terms: Sequence[str]

    @classmethod
    def from_cohorts(cls, cohorts: TrialCohorts, name: str) -> Self:
        """Select the complete cases over all candidates, so that these are compared on the same patients."""
        settings, main = cohorts.inputs.settings, replace(cohorts.main, model=name)
        candidates = _select_candidates(cohorts, settings.expand_candidates(name))
        term_sets = {key: candidate.terms for key, candidate in candidates.items()}
        modifiers = [term for terms in term_sets.values() for term in terms]
        main_effects = benefit_index.list_main_effect_terms(cohorts.adjust, modifiers)
        rows, exclusions = benefit_index.select_complete_cases(main.cohort, main.arms, [*main_effects, *modifiers])
        for cause, count in exclusions.items():
            main.add_exclusion(f"not fitted: {cause}", count, outcome=main.outcome)
        known = main.arms.codes[0][main.arms.codes[0] != UNKNOWN]
        if len(np.unique(known)) > 1 and len(np.unique(main.arms.codes[0, rows])) == 1:
            template = "{count:,} of {total:,} patients are excluded ({causes}), and the rest have the same outcome"
            causes = join_messages("; ", (cause for cause, count in exclusions.items() if count))
            counts = {"count": Count(sum(exclusions.values())), "total": Count(len(known))}
            raise NotComputable(Message("constant_complete_cases", template, causes=causes, **counts))
        complete = main.select(rows)
        learner = BenefitIndexLearner.from_cohort(
            complete.cohort,
            complete.arms,
            cohorts.adjust,
            term_sets,
            selects_main_effects=settings.main_effects == "aic",
            has_spline_link=settings.link == "spline",
            cut_grid=settings.cut_grid,
            min_group_share=settings.min_group_share,
        )
        return cls(cohorts.inputs, complete, candidates, learner, main_effects)

    def derive_indices(self) -> dict[str, str]:
        """Write every result of the derivation. Return the reason for each published index that has no fit."""
        results, main_effects = self.evaluator.results, MainEffectsFit(self.learner)
        self.evaluator.add_test("heterogeneity", lambda: run_heterogeneity_test(self.learner))
        ratios, selections = self.cross_validate()
        published = {self.evaluator.model: find_lowest_ratio(ratios)}  # each model's candidate
        for family in self.inputs.settings.get_kept_families():
            if variants := {name: ratio for name, ratio in ratios.items() if self.candidates[name].family == family}:
                published[family] = find_lowest_ratio(variants)
        indices, failures = {}, {}
        for name in self.candidates:
            try:
                indices[name] = main_effects.fit_index(name)
            except NotComputable as error:
                failures[name] = str(error)
        fallbacks = self._add_models({model: name for model, name in published.items() if name in indices}, indices)
        for model, name in ({name: name for name in self.candidates} | published).items():
            results.add_row(
                "fit_summaries",
                model=model,
                method="benefit_index",
                candidate=name,
                terms=", ".join(self.candidates[name].terms),
                is_selected=name == published[self.evaluator.model],
                share_of_splits_selected=selections.count(name) / len(selections),
                main_effects=", ".join(self.main_effect_terms[term] for term in main_effects.terms),
                n_patients=len(self.evaluator.cohort),
                fallback=fallbacks.get(model),
                **(_build_boundary_columns(indices[name]) if name in indices else {"reason": failures[name]}),
            )
        return {model: failures[name] for model, name in published.items() if name in failures}

    def cross_validate(self) -> tuple[dict[str, float], list[str | None]]:
        """Write every scheme's results. Return each candidate's median ln(OR(B) / OR(NB)) and each split's choice."""
        settings, seed, arms = self.inputs.settings, self.inputs.seed, self.learner.arms
        selection = treatment_rules.IndexSelectionLearner(self.evaluator.model, self.learner, seed)
        comparators = {name: self._build_comparator(name) for name in settings.comparators}
        scores, selections = self._run_splits(selection, settings.splits)
        for name, learner in comparators.items():
            count = settings.splits if name == NAIVE_RULE else min(settings.splits, settings.comparator_splits)
            self._run_splits(learner, count)
        labels = [f"split {number + 1}" for number in range(settings.splits)]
        self._add_held_out_effects(selection.name, "split", labels, scores[selection.name][:, :, B:B1])
        for column in dict.fromkeys(settings.leave_out):
            min_size = settings.pool_trials_under if column == "trial" else 0
            labels, folds = assign_label_folds(self.evaluator.cohort.get_labels(column), arms.persons, min_size)
            for learner in [replace(selection, folds=folds), *comparators.values()] if len(labels) > 1 else []:
                self._run_folds(learner, column, labels, folds)
        ratios = {name: float(compute_median(compute_log_ratios(scores[name][:, 0]))) for name in self.candidates}
        return ratios, selections

    def _run_splits(self, learner: Learner[TreatmentRules], count: int) -> tuple[dict[str, Floats], list[str | None]]:
        """Return each rule's effects (splits, outcomes, GROUPS, statistics), and each split's selected candidate."""
        plan = RandomSplits(self._resampler, count, self.inputs.seed, treatment_rules.TRAINING_FRACTION)
        summaries = refit_learner(learner, plan, partial(_score_rules, self.learner.arms), workers=self.inputs.workers)
        splits, effects = cast(list[tuple[RuleScores, str | None]], summaries), {}  # a failed rule has NO_GROUP
        for model in splits[0][0]:
            effects[model], values = map(np.array, zip(*(scores[model] for scores, _ in splits), strict=True))
            self._add_effects(model, SPLIT_SAMPLE, effects[model], values)
        return effects, [selected for _, selected in splits]

    def _run_folds(self, learner: Learner[TreatmentRules], column: str, labels: list[str], folds: Ints) -> None:
        """Write the effects in everyone, each patient grouped by the other folds' rule, and the effects by fold."""
        arms, masks = self.learner.arms, [folds == fold for fold in range(len(labels))]
        plan = Folds.from_groups(folds, arms.persons, self.inputs.seed, "leave one out")
        fits = cast(list[TreatmentRules], refit_learner(learner, plan, _get_rules, workers=self.inputs.workers))
        for model in fits[0].groups:
            groups = np.select(masks, [fit.groups[model] for fit in fits], NO_GROUP)
            effects, values = _score_groups(arms, groups, np.arange(len(folds)))
            self._add_effects(model, LEAVE_ONE_OUT[column], effects[None], values[None])
            if model in (self.evaluator.model, *self.inputs.settings.get_kept_families()):
                by_fold = np.array([compute_effects(arms, groups, np.flatnonzero(mask)) for mask in masks])
                self._add_held_out_effects(model, column, labels, by_fold[:, :, B:])

    def _add_effects(self, model: str, evaluation: str, effects: Floats, values: Floats) -> None:
        reported = (B, NB) if model in self.inputs.settings.comparators else range(len(GROUPS))
        replace(self.evaluator, model=model, evaluation=evaluation).add_effects(effects, values, reported, {})

    def _add_held_out_effects(self, model: str, variable: str, labels: list[str], effects: Floats) -> None:
        """`effects` is (test sets, outcomes, groups from B, statistics)."""
        cells = product(labels, GROUPS[B : B + effects.shape[2]])
        strata = [{"variable": variable, "category": label, "benefit_group": group} for label, group in cells]
        evaluator = replace(self.evaluator, model=model, evaluation=LEAVE_ONE_OUT.get(variable, SPLIT_SAMPLE))
        evaluator.add_stratified_effects(np.hstack(list(effects)), strata)

    def _build_comparator(self, name: str) -> Learner[TreatmentRules]:
        settings, cohort, outcomes = self.inputs.settings, self.evaluator.cohort, list(self.evaluator.outcomes)
        if name != NAIVE_RULE:
            if (outcome := settings.comparator_outcome or settings.outcome) not in outcomes:
                return treatment_rules.FixedRuleLearner(name, np.full(len(cohort), np.nan))
            x, arms, seed = self.learner.modifiers, self.learner.arms, self.inputs.seed % 2**32
            return treatment_rules.ComparatorLearner(name, x, arms, outcomes.index(outcome), seed)
        conditions = dict.fromkeys(settings.naive_rule, np.full((len(cohort), 1), np.nan))
        for condition in conditions:
            with suppress(NotComputable):
                conditions[condition] = Design.from_terms([condition], cohort).build_matrix(cohort)
        treats = evaluate_any(np.hstack(list(conditions.values())))
        replace(self.evaluator, model=name).add_exclusion("a condition of the rule is missing", np.isnan(treats))
        return treatment_rules.FixedRuleLearner(name, treats)

    def _add_models(self, published: Mapping[str, str], indices: Mapping[str, BenefitIndexFit]) -> dict[str, str]:
        """Write the Model and the coefficients of each of `published` (model: candidate). Return their fallbacks."""
        settings, cohort, outcome = self.inputs.settings, self.evaluator.cohort, self.evaluator.outcome
        columns = {name: self.learner.candidates[name] for name in published.values()}
        learner = replace(self.learner, candidates=columns, cut_grid=None)
        plan = Bootstrap(self._resampler, settings.bootstraps, self.inputs.seed)
        draws = cast(list[dict], refit_learner(learner, plan, _get_slopes, workers=self.inputs.workers))
        variables = {model: set(list_variables(self.candidates[name].terms)) for model, name in published.items()}
        fallback = settings.get_fallback_name() or ""
        # A fallback that needs every variable of an index could score no further patient.
        fallbacks = {model: fallback for model, names in variables.items() if names - variables.get(fallback, names)}
        for model, name in published.items():
            index, design = indices[name], Design.from_terms(self.candidates[name].terms, cohort)
            definition = design.to_model(
                dict(zip(design.names, index.coefficients, strict=True)),
                merge=False,
                title=f"Treatment benefit index {model}, fitted on {cohort.dataset}",
                notes=ROUNDED_NOTE,
                outcome=outcome,
                output="index",
                intercept=index.intercept,
                derived_on=[cohort.dataset],
                benefit=index.scale.model_copy(update={"fallback": fallbacks.get(model)}),
            )
            self.evaluator.results.add_model(model, definition)
            add_row = partial(self.evaluator.results.add_row, "coefficients", model=model, outcome=outcome)
            add_row(term="intercept", estimate=index.intercept)
            for column, term in enumerate(design.names):
                values = np.array([draw[name][column] / index.trend for draw in draws if name in draw])
                add_row(term=term, **self._summarise_coefficient(index, column, values[~np.isnan(values)]))
        return fallbacks

    def _summarise_coefficient(self, index: BenefitIndexFit, column: int, draws: Floats) -> Row:
        value, total = index.coefficients[column], self.inputs.settings.bootstraps
        if index.is_aliased[column]:
            return {"reason": "constant, or fixed by the other terms"}
        reason = get_no_interval_reason(self.learner.arms.codes[0, ~self.learner.arms.is_censored[0]])
        if not reason and len(draws) < max(total / 2, 2):
            template = "no interval: {count} of {total} bootstraps gave this coefficient"
            reason = Message("too_few_bootstraps", template, count=Constant(len(draws)), total=Constant(total))
        if reason:
            return {"estimate": value, "reason": reason}
        return {"std_error": draws.std(ddof=1), **build_wald_estimate(value, draws.std(ddof=1)).to_columns()}

    @property
    def _resampler(self) -> Resampler:
        return Resampler(self.learner.arms.persons, self.learner.arms.strata)


def assign_label_folds(labels: np.ndarray, persons: Ints, min_size: int) -> tuple[list[str], Ints]:
    """Return the folds' names and each row's fold. Labels with under `min_size` rows are pooled, unless all are.

    All rows of a person take the label of that person's first row.
    """
    labels = labels[np.unique(persons, return_index=True)[1]][persons]
    distinct, sizes = np.unique(labels, return_counts=True)
    if len(small := distinct[sizes < min_size]) < len(distinct):
        labels = np.where(np.isin(labels, small), " + ".join(small), labels)
    names, folds = np.unique(labels, return_inverse=True)
    return names.tolist(), folds


def _select_candidates(cohorts: TrialCohorts, candidates: dict[str, CandidateTermSet]) -> dict[str, CandidateTermSet]:
    """Skip the `candidates` with a term that no patient has, as these would leave the others no complete cases."""
    main, skipped = cohorts.main, dict[str, list[str]]()
    for name, candidate in list(candidates.items()):
        if reason := next(iter(cohorts.find_unusable_terms(candidate.terms).values()), None):
            skipped.setdefault(reason, []).append(name)
            row = {"method": "benefit_index", "candidate": name, "terms": ", ".join(candidates.pop(name).terms)}
            main.results.add_row("fit_summaries", model=name, **row, reason=reason)
    if reason := main.outcomes[main.outcome].reason or (None if candidates else join_messages("; ", skipped)):
        raise NotComputable(reason)
    for reason, names in skipped.items():
        message = Message("skipped_candidates", "Not tried, as {why}: {names}.", why=reason, names=", ".join(names))
        main.results.add_finding("candidates", message)
    return candidates


def _score_groups(arms: Arms, groups: Ints, rows: Ints) -> tuple[Floats, Floats]:
    return compute_effects(arms, groups, rows), compute_rule_values(arms, groups, rows)


def _score_rules(arms: Arms, rules: TreatmentRules, resample: Resample) -> tuple[RuleScores, str | None]:
    rows = np.flatnonzero(resample.is_test)
    return {name: _score_groups(arms, groups, rows) for name, groups in rules.groups.items()}, rules.selected


def _get_rules(rules: TreatmentRules, resample: Resample) -> TreatmentRules:
    return rules


def _get_slopes(indices: Mapping[str, BenefitIndexFit], resample: Resample) -> dict[str, Floats]:
    """Return the coefficients on the scale of the log odds ratio, so that an interval with 0 means no interaction."""
    return {name: np.where(fit.is_aliased, np.nan, fit.coefficients * fit.trend) for name, fit in indices.items()}


def _build_boundary_columns(index: BenefitIndexFit) -> Row:
    scale = index.scale
    columns = {"trial_sd": index.trial_variance**0.5, "b2_from": scale.b2_from, "b1_from": scale.b1_from}
    if scale.intercept is not None and scale.slope and not scale.cubes:
        columns["benefit_from"] = -scale.intercept / scale.slope
    return columns
