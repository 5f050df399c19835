"""The masking rules of each table, and the order in which they run.

A rule is a generator. Up to its `yield` it registers its table's counts. After it, the counts of all tables are
solved, and the rule masks its statistics. A rule may then read the working columns of the tables before it.
"""

import gc
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl
from polars import col

from wardhouse.masking import cohorts, curves, cutoffs, effects, evaluations, models, prediction_times
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.default import mask_by_column_class
from wardhouse.masking.labels import mask_rare_labels
from wardhouse.masking.prediction_times import IS_REPEATED
from wardhouse.masking.table import ALL_ROWS, MaskedTable
from wardhouse.masking.text import mask_sentences


class MaskingRule(NamedTuple):
    """`mask` applies to the `rows` of each of the space-separated `tables`."""

    mask: Callable[[MaskedTable, MaskingContext], Iterator[None]]
    tables: str
    rows: pl.Expr = ALL_ROWS


# Never null, so that each row of its table meets either the condition or its negation.
_IS_INDEX = col("method").eq_missing("benefit_index")
_IS_TRAJECTORY = col("regression").eq_missing("marker_trajectory")
_IS_PREDICTIVE_VALUE = col("metric").is_in(["ppv", "npv"]).fill_null(False)

_RULES = (
    MaskingRule(cohorts.mask_attrition, "attrition"),
    MaskingRule(cohorts.mask_missingness, "missingness"),
    MaskingRule(cohorts.mask_baseline_characteristics, "baseline_characteristics"),
    MaskingRule(cohorts.mask_variable_summaries, "variable_summaries"),
    MaskingRule(cohorts.mask_case_mix, "case_mix"),
    MaskingRule(cohorts.mask_matching_balance, "matching_balance"),
    MaskingRule(cohorts.mask_outcome_group_tests, "outcome_group_tests"),
    MaskingRule(cohorts.mask_imputations, "imputation_diagnostics"),
    MaskingRule(
        evaluations.mask_evaluations, "metrics metric_history model_leaderboard model_comparisons sample_sizes"
    ),
    MaskingRule(evaluations.mask_evaluations, "fit_summaries", ~_IS_INDEX),
    MaskingRule(evaluations.mask_evaluations, "auxiliary_coefficients", _IS_TRAJECTORY),
    MaskingRule(evaluations.mask_batch_confounding, "batch_confounding"),
    MaskingRule(cutoffs.mask_thresholds, "threshold_metrics", ~IS_REPEATED),
    MaskingRule(cutoffs.mask_risk_by_points, "risk_by_points", ~IS_REPEATED),
    MaskingRule(cutoffs.mask_decision_curves, "decision_curves", ~IS_REPEATED),
    MaskingRule(cutoffs.mask_roc_curves, "roc_curves", ~IS_REPEATED),
    MaskingRule(cutoffs.mask_predictive_values, "population_accuracy", _IS_PREDICTIVE_VALUE & ~IS_REPEATED),
    MaskingRule(cutoffs.mask_subgroup_accuracy, "population_accuracy", ~_IS_PREDICTIVE_VALUE & ~IS_REPEATED),
    MaskingRule(cutoffs.mask_reclassification, "reclassification", ~IS_REPEATED),
    MaskingRule(prediction_times.mask_alert_counts, "alert_counts"),
    MaskingRule(prediction_times.mask_cutoffs, "threshold_metrics", IS_REPEATED),
    MaskingRule(prediction_times.mask_alert_metrics, "alert_metrics"),
    MaskingRule(prediction_times.mask_roc_curves, "roc_curves", IS_REPEATED),
    MaskingRule(prediction_times.mask_risk_by_points, "risk_by_points", IS_REPEATED),
    MaskingRule(
        prediction_times.suppress_prediction_shares, "decision_curves population_accuracy reclassification", IS_REPEATED
    ),
    MaskingRule(evaluations.mask_with_evaluation, "binormal_roc_curves"),
    MaskingRule(evaluations.mask_site_pooling, "site_pooling"),
    MaskingRule(evaluations.mask_metric_changes, "metric_changes"),
    MaskingRule(evaluations.mask_limit_checks, "limit_checks"),
    MaskingRule(curves.mask_calibration, "calibration_curves"),
    MaskingRule(prediction_times.suppress_prediction_shares, "calibration_curves", IS_REPEATED),
    MaskingRule(prediction_times.mask_level_counts, "level_counts"),
    MaskingRule(curves.mask_incidence, "incidence_curves"),
    MaskingRule(effects.mask_effects, "treatment_effects stratified_effects"),
    MaskingRule(effects.mask_benefit_contrasts, "benefit_contrasts"),
    MaskingRule(effects.mask_with_effects, "posterior_effects benefit_tests benefit_index_curves"),
    MaskingRule(effects.mask_with_effects, "auxiliary_coefficients", ~_IS_TRAJECTORY),
    MaskingRule(effects.mask_benefit_indices, "fit_summaries", _IS_INDEX),
    MaskingRule(models.mask_catalog, "model_catalog"),
    MaskingRule(models.mask_with_fit, "penalty_paths"),
    MaskingRule(models.mask_with_fit, "model_comparisons", col("comparison") == "imputation"),
    MaskingRule(models.mask_terms, "coefficients term_selection"),
    MaskingRule(models.mask_nomograms, "nomograms"),
)


def mask_tables(context: MaskingContext) -> None:
    """Mask every table of `context`. One that has no rule of its own is masked by the classes of its columns."""
    prediction_times.flag_repeated_analyses(context)
    tables = {name.partition(".")[2]: table for name, table in context.tables.items()}
    assignments = [(rule, name) for rule in _RULES for name in rule.tables.split() if name in tables]
    unassigned = sorted(tables.keys() - {name for _, name in assignments})
    assignments += [(MaskingRule(mask_by_column_class, name), name) for name in unassigned]
    running = [(tables[name], rule.rows, rule.mask(tables[name], context)) for rule, name in assignments]

    def advance_rules() -> None:
        for table, rows, rule_state in running:
            with table.restrict_rows(rows):
                next(rule_state, None)

    gc.disable()  # the registry holds many small tuples and no cycles, which each collection would traverse again
    try:
        advance_rules()
        context.registry.solve_suppression()
    finally:
        gc.enable()
    for table in context.tables.values():
        table.resolve_counts(context.registry)
    advance_rules()
    mask_sentences(context)
    mask_rare_labels(context)
