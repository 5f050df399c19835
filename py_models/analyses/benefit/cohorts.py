"""Selects the patients and the adjustment terms that every step of a benefit analysis works with."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from py_models.analyses.benefit.settings import Benefit
from py_models.analyses.inputs import AnalysisInput
from py_models.evaluation.arms import UNKNOWN, encode_outcome
from py_models.evaluation.matched_controls import stack_cohorts
from py_models.evaluation.treatment_effect_evaluator import TreatmentEffectEvaluator
from py_models.model.design import Design
from py_models.settings import MAIN_COHORT
from py_models.stats.arrays import Bools
from py_models.stats.errors import NotComputable
from py_models.tables.results import Results


@dataclass(frozen=True)
class TrialCohorts:
    """The cohorts of one analysis, by label, without the patients who cannot be compared."""

    inputs: AnalysisInput[Benefit]
    results: Results = field(default_factory=Results)

    @cached_property
    def main(self) -> TreatmentEffectEvaluator:
        return self.build_evaluator(MAIN_COHORT)

    @cached_property
    def adjust(self) -> list[str]:
        """The terms under `adjust` that can be computed in the main cohort."""
        terms = self.inputs.settings.adjust
        return [term for term in dict.fromkeys(terms) if term not in self.find_unusable_terms(terms)]

    def is_treated_only(self, label: str) -> bool:
        return label != MAIN_COHORT and bool(self.inputs.settings.validate_on[label].matching)

    def find_exclusions(self, label: str) -> dict[str, Bools]:
        """Return the patients of the cohort `label` who are excluded for each reason: the first that applies."""
        cohort = self.inputs.cohorts[label]
        arm, is_shared = cohort.patients["arm"], np.zeros(len(cohort), bool)
        if label != MAIN_COHORT:
            is_shared = cohort.is_also_in(self.main.cohort)
        reason, applies = "the arm is not known", arm.is_null()
        if self.is_treated_only(label):
            reason, applies = "a control in a treated-only cohort", arm.eq_missing("control")
        return {"also in the main cohort": is_shared, reason: applies.to_numpy() & ~is_shared}

    def find_included(self, label: str) -> Bools:
        return ~np.any(list(self.find_exclusions(label).values()), axis=0)

    def find_unusable_terms(self, terms: Collection[str]) -> dict[str, str]:
        """Return the reason for each of `terms` that cannot be computed in the main cohort."""
        reasons = {}
        for term in terms:
            try:
                Design.from_terms([term], self.main.cohort)
            except NotComputable as error:
                reasons[term] = str(error)
        return reasons

    def build_evaluator(self, label: str) -> TreatmentEffectEvaluator:
        """A treated-only cohort is followed by the main cohort's controls."""
        cohort, outcomes = self.inputs.cohorts[label], self.inputs.settings.get_effect_outcome_names()
        cohort = cohort.take(self.find_included(label))
        if self.is_treated_only(label):
            cohort = stack_cohorts(cohort, self.main.cohort.take(~self.main.arms.treated))
        return TreatmentEffectEvaluator.from_cohort(self.results, label, cohort, outcomes, self.inputs.name)

    def mark_used(self, label: str, is_compared: Bools | bool = True) -> None:
        """Mark the included patients of `label` who have any outcome. `is_compared` narrows them to the matched."""
        is_used = self.find_included(label)
        is_used[is_used] = is_compared
        outcomes = self.inputs.cohorts[label].outcomes.values()
        is_used[is_used] = np.any([encode_outcome(outcome.take(is_used))[1] != UNKNOWN for outcome in outcomes], axis=0)
        self.results.mark_used(label, is_used)
