"""The steps of `kind: benefit`: account for the patients, derive the indices, and evaluate them in every cohort."""

from dataclasses import replace

from py_models.analyses.benefit.cohorts import TrialCohorts
from py_models.analyses.benefit.derivation import Derivation
from py_models.analyses.benefit.findings import add_findings
from py_models.analyses.benefit.index_validation import IndexValidation
from py_models.analyses.benefit.settings import Benefit
from py_models.analyses.inputs import AnalysisInput, Frames
from py_models.model.benefit import GROUPS, B
from py_models.stats.errors import NotComputable
from py_models.tables.messages import Message
from py_models.tables.results import Results


def describe_cohorts(inputs: AnalysisInput[Benefit]) -> Results:
    cohorts = TrialCohorts(inputs)
    for label in inputs.cohorts:
        for reason, is_excluded in cohorts.find_exclusions(label).items():
            cohorts.results.add_exclusion(label, reason, is_excluded)
        cohorts.build_evaluator(label).describe_outcomes()
    for term, reason in cohorts.find_unusable_terms(inputs.settings.adjust).items():
        message = Message("unusable_adjustment", "Nothing is adjusted for {term}: {reason}.", term=term, reason=reason)
        cohorts.results.add_finding("adjustment", message)
    return cohorts.results


def fit_models(inputs: AnalysisInput[Benefit]) -> Results:
    cohorts, name = TrialCohorts(inputs), inputs.settings.get_index_name(inputs.name)
    if not inputs.settings.expand_candidates(name):
        return cohorts.results
    try:
        failures = Derivation.from_cohorts(cohorts, name).derive_indices()
        messages = [
            Message("index_failed", "{model} has no index: {why}.", model=model, why=why)
            for model, why in failures.items()
        ]
        reason = "the index could not be fitted" if name in failures else None
    except NotComputable as error:
        reason = str(error)
        messages = [Message("no_index", "No index could be fitted: {reason}.", reason=reason)]
    for message in messages:
        cohorts.results.add_finding("index", message)
    if reason:
        replace(cohorts.main, model=name).add_ungrouped_effects(range(B, len(GROUPS)), reason)
    return cohorts.results


def evaluate_models(inputs: AnalysisInput[Benefit], fitted: Frames) -> Results:
    cohorts, settings = TrialCohorts(inputs), inputs.settings
    validation = IndexValidation(cohorts)
    validation.evaluate_main_cohort()
    for label in settings.validate_on:
        (validation.evaluate_treated_only if cohorts.is_treated_only(label) else validation.evaluate_trial)(label)
    add_findings(cohorts.results, fitted, inputs.name, settings.get_index_name(inputs.name), settings.outcome)
    return cohorts.results
