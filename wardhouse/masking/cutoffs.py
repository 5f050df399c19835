"""Rules for two-by-two tables: cut-offs, ROC and decision curves, risk by points and reclassification.

Every cut-off of one score is a point (true positives, false positives) on the same ROC curve, so all these tables
share one `RocGrid` for each score. Cut-off tables choose their points first, then decision curves, then the ROC curve.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from polars import col

from py_models.analyses.biomarker.settings import format_combined_name
from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.stats.rounding import DEFAULT_MIN_COUNT, get_round_step, round_to_step
from wardhouse.masking.context import EVENT, NON_EVENT, MaskingContext
from wardhouse.masking.evaluations import (
    IS_WHOLE_COHORT,
    SMALLER_CLASS,
    join_evaluation,
    mask_two_level_aucs,
    mask_with_evaluation,
)
from wardhouse.masking.suppression import GroupLevel, Population, Priority, RegisteredCount
from wardhouse.masking.table import EVALUATION_KEYS, IS_MASKED, IS_SUPPRESSED, MaskedTable, Row

_INTERVAL = ("estimate", "ci_lower", "ci_upper")
_CELLS = ("true_positives", "false_negatives", "false_positives", "true_negatives")
_EVENTS, _NON_EVENTS = col("_events"), col("_patients") - col("_events")
_SENSITIVITY, _SPECIFICITY = col("sensitivity"), col("specificity")
# A proportion whose denominator is masked is rounded to a step of this many patients, which hides the denominator.
_STEP_PATIENTS = 2
# The rates' denominators for each metric of a cut-off.
_POSITIVES = _SENSITIVITY * _EVENTS + (1 - _SPECIFICITY) * _NON_EVENTS
_DENOMINATORS = {
    **dict.fromkeys(("sensitivity", "positives_retained"), _EVENTS),
    **dict.fromkeys(("specificity", "negative_tests_avoided"), _NON_EVENTS),
    **{"ppv": _POSITIVES, "npv": col("_patients") - _POSITIVES, "tests_avoided": col("_patients")},
}


def _get_result_conditions(context: MaskingContext, row: Row, model: str) -> tuple[GroupLevel, GroupLevel]:
    """Return the conditions of a positive and a negative result. A yes/no variable's are those of its own levels."""
    if context.variable_types.get(model) == "boolean":
        is_reversed = row.get("cutoff") == 0
        return ((model, "false"), (model, "true")) if is_reversed else ((model, "true"), (model, "false"))
    grouping = f":{'cross-validated ' if row['evaluation'] == 'cross_validated' else ''}result of {model}"
    return (grouping, "positive"), (grouping, "negative")


def mask_thresholds(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    _register_thresholds(table, context)
    yield
    _mask_thresholds(table, context)


def _register_thresholds(table: MaskedTable, context: MaskingContext) -> None:
    cutoff_keys, estimate, metric = [*EVALUATION_KEYS, "cutoff"], col("estimate"), col("metric")
    auc_rows = context.get_rows("marts.metrics", metric == "auc")
    table.join_columns(auc_rows, EVALUATION_KEYS, _patients=col("n_patients").max(), _events=col("n_events").max())
    table.add_columns(
        **{name: estimate.filter(metric == name).first().over(cutoff_keys) for name in ("sensitivity", "specificity")}
    )
    implied = (
        _SENSITIVITY * _EVENTS,
        (1 - _SENSITIVITY) * _EVENTS,
        (1 - _SPECIFICITY) * _NON_EVENTS,
        _SPECIFICITY * _NON_EVENTS,
    )
    stated = (estimate.filter(metric == name).first().over(cutoff_keys) for name in _CELLS)
    table.add_columns(
        **{f"_{name}": pl.coalesce(*pair).cast(pl.Float64) for name, *pair in zip(_CELLS, stated, implied, strict=True)}
    )
    # A first pass on grids of its own, so that the solver is offered only cut-offs that do not conflict.
    table.add_columns(_is_offered=context.create_roc_grids().add_points(table.source))

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        cells = [row[f"_{name}"] for name in _CELLS]
        if None in cells or (row["subgroup"] == WHOLE_COHORT and 0 in (cells[0] + cells[2], cells[1] + cells[3])):
            return {}
        conditions, results = context.get_conditions(row), _get_result_conditions(context, row, row["model"])
        population = Population(context.get_path(row), row["model"], row["outcome"])
        priority, partition = Priority.CUTOFF if row["_is_offered"] else None, (row["evaluation"], row["cutoff"])
        pairs = [(outcome, result) for outcome in (EVENT, NON_EVENT) for result in results]
        return {
            name: context.add_count(row, [*conditions, *pair], value, population, priority, partition)
            for name, pair, value in zip(_CELLS, pairs, cells, strict=True)
        }

    table.register_counts(register_row, ignored=[*_INTERVAL, "metric", "reason"])


def _mask_thresholds(table: MaskedTable, context: MaskingContext) -> None:
    join_evaluation(table, context)
    is_uncounted, is_cell_masked = col("_is_uncounted"), table.is_count_masked(*_CELLS)
    # Where the evaluation's own counts are masked, so are the cells, and rounding protects them.
    is_refused = is_cell_masked & ~(is_uncounted & IS_WHOLE_COHORT)
    is_boolean = col("model").is_in([name for name, kind in context.variable_types.items() if kind == "boolean"])
    for row in (
        table.source.filter(is_refused, is_boolean).drop_nulls(["sensitivity", "specificity"]).iter_rows(named=True)
    ):
        context.roc_grids.get_grid(row).blocked.append((row["sensitivity"], row["specificity"]))
    is_hidden = col("_is_hidden") | is_refused | table.is_small(*(f"_{name}" for name in _CELLS))
    if context.has_unrounded_results:
        is_hidden |= col("model").is_in(list(context.variable_types)) & ~_is_stated(table, context)
    is_published = context.roc_grids.add_points(table.source.with_columns(_is_hidden=is_hidden | ~col("_is_offered")))
    is_undefined = _SENSITIVITY.is_null() | _SPECIFICITY.is_null()
    table.suppress_rows(pl.when(is_undefined).then(is_hidden | is_uncounted).otherwise(~pl.lit(is_published)))

    denominator = pl.coalesce(pl.when(col("metric") == name).then(size) for name, size in _DENOMINATORS.items())
    table.round_columns(is_uncounted, _STEP_PATIENTS / denominator, *_INTERVAL)
    table.hide_cells(is_uncounted & denominator.is_null(), *_INTERVAL)
    # A total of points is a cut-off because some patient has it. The build rounded any other for its own minimum count.
    is_derived, is_exact = ~_is_stated(table, context), _is_points_model(context)
    if context.has_unrounded_results or table.min_count > DEFAULT_MIN_COUNT:
        is_exact |= col("model").is_in(list(context.variable_types)) & ~is_boolean
    is_lowest = _POSITIVES.is_close(col("_patients"))
    table.drop_rows(is_derived & is_exact & (IS_SUPPRESSED | is_lowest))
    _round_computed_cutoffs(table, is_derived)


def _is_stated(table: MaskedTable, context: MaskingContext) -> pl.Expr:
    """Return whether each row's cut-off is a number in its analysis's settings."""

    def get_numbers(value: object) -> Iterator[float]:
        if isinstance(value, dict | list):
            for part in value.values() if isinstance(value, dict) else value:
                yield from get_numbers(part)
        elif isinstance(value, int | float):
            yield value

    numbers = {name: set(get_numbers(context.settings[name])) for name in table.source["analysis"].unique()}
    pairs = table.source.select("analysis", "cutoff").iter_rows()
    return pl.lit(pl.Series([cutoff in numbers[analysis] for analysis, cutoff in pairs], dtype=pl.Boolean))


def _is_points_model(context: MaskingContext) -> pl.Expr:
    models = context.get_rows("marts.model_catalog", col("output") != "logit")
    return col("model").is_in([] if models.is_empty() else models["model"].to_list())


def _round_computed_cutoffs(table: MaskedTable, where: pl.Expr) -> None:
    """Round a cut-off that is no round number. An event rate would give the counts of the training patients."""
    is_computed = col("cutoff") != col("cutoff").round_sig_figs(9)
    table.round_digits(where & is_computed, 2, "cutoff")


def mask_risk_by_points(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Show a total of points only if the cut-offs on both sides of it are on the ROC grid."""
    yield from mask_with_evaluation(table, context)
    keys = table.get_present_columns(*EVALUATION_KEYS)
    events, others = col("n_events"), col("n_patients") - col("n_events")

    def get_share_from(count: pl.Expr) -> pl.Expr:
        return (count.cum_sum(reverse=True) / count.sum()).over(keys, order_by="points")

    thresholds = context.get_rows("marts.threshold_metrics", IS_WHOLE_COHORT).rename({"cutoff": "points"}, strict=False)
    table.join_columns(thresholds, [*keys, "points"], _is_on_grid=~IS_SUPPRESSED.any())
    boundaries = table.source.with_columns(
        sensitivity=get_share_from(events),
        specificity=1 - get_share_from(others),
        _is_hidden=col("_is_hidden") | col("_is_on_grid").is_not_null(),
    )
    table.add_columns(
        _is_on_grid=col("_is_on_grid").cast(pl.Boolean).fill_null(pl.lit(context.roc_grids.add_points(boundaries)))
    )
    is_shown = col("_is_on_grid") & col("_is_on_grid").shift(-1, fill_value=True).over(keys, order_by="points")
    is_shown &= ~table.is_small("n_patients", events, others)
    table.suppress_rows(~is_shown)
    table.hide_cells(col("_is_uncounted"), "n_patients", "n_events")
    table.round_columns(col("_is_uncounted"), _STEP_PATIENTS / col("n_patients"), *_INTERVAL)


def mask_decision_curves(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Net benefit is TP - FP t / (1 - t), which two integers solve, so a threshold is shown if its point is."""
    yield from mask_with_evaluation(table, context)
    # Round thresholds first, as those are what readers look up.
    percent = (100 * col("threshold")).round()
    offered = table.source.with_row_index().sort(percent % 10 != 0, percent % 5 != 0, "index")
    is_published = context.roc_grids.add_points(offered).gather(offered["index"].arg_sort())
    table.add_columns(_is_published=is_published)
    gains = ("gain_over_treat_all", "gain_over_best_predictor")
    table.hide_cells(~col("_is_published"), "net_benefit", *gains, "sensitivity", "specificity")

    is_uncounted, step = col("_is_uncounted"), _STEP_PATIENTS / col("_patients")
    _round_accuracy(table)
    table.round_columns(is_uncounted, step, "net_benefit", "gain_over_best_predictor")
    # The 51 values of treating everyone, each rounded, would together give the exact event rate.
    rate = col("net_benefit_treat_all").max().over(*EVALUATION_KEYS, "calibration")
    rates, steps, thresholds = table.source.select(rate, step.alias("step"), "threshold").to_numpy().T
    rates = round_to_step(rates, get_round_step(steps))
    treat_all = pl.Series(rates - (1 - rates) * thresholds / (1 - thresholds), nan_to_null=True)
    table.replace_cells(
        is_uncounted, net_benefit_treat_all=treat_all, gain_over_treat_all=table.get_output("net_benefit") - treat_all
    )

    # The gain gives the comparator's net benefit.
    comparators = table.source.filter(
        (col("calibration") == "recalibrated") | (col("calibration").n_unique().over(EVALUATION_KEYS) == 1)
    )
    comparators = comparators.with_columns(best_predictor="model")
    is_exact = (col("_is_published") & ~is_uncounted).all()
    table.join_columns(comparators, ("analysis", "best_predictor", "outcome", "threshold"), _is_rival_exact=is_exact)
    table.hide_cells(~col("_is_rival_exact").cast(pl.Boolean).fill_null(False), "gain_over_best_predictor")


def _round_accuracy(table: MaskedTable) -> None:
    table.round_columns(col("_is_uncounted"), _STEP_PATIENTS / _EVENTS, "sensitivity")
    table.round_columns(col("_is_uncounted"), _STEP_PATIENTS / _NON_EVENTS, "specificity")


def mask_roc_curves(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Replace each curve by its grid. The number of its rows would count the distinct scores."""
    yield from mask_with_evaluation(table, context)
    table.add_columns(_is_published=context.roc_grids.add_points(table.source))
    is_published = col("_is_published")
    by_curve = table.source.filter(~col("_is_hidden")).group_by(EVALUATION_KEYS)
    scores = by_curve.agg(_is_hidden=~is_published.all(), _point_count=pl.len(), _published_count=is_published.sum())
    context.roc_summaries = scores
    # A score on which only a few patients differ from the rest is as revealing as one with two levels.
    is_nearly_constant = col("_point_count").is_between(3, table.min_count + 1) & (col("_published_count") <= 2)
    mask_two_level_aucs(context, scores.filter((col("_point_count") == 3) | is_nearly_constant))

    curves = table.source.unique(EVALUATION_KEYS, keep="first", maintain_order=True)
    grid_points = [
        [(None, None)] if row["_is_hidden"] else context.roc_grids.get_grid(row).get_sorted_points()
        for row in curves.iter_rows(named=True)
    ]
    points = [point for curve in grid_points for point in curve]
    table.set_rows(
        curves[np.repeat(np.arange(curves.height), [len(curve) for curve in grid_points])].with_columns(
            pl.Series("sensitivity", [point[0] for point in points], pl.Float64),
            pl.Series("specificity", [point[1] for point in points], pl.Float64),
            point=pl.int_range(1, pl.len() + 1).over(EVALUATION_KEYS),
            cutoff=pl.lit(None, pl.Float64),  # each is some patient's own value
        )
    )
    _round_accuracy(table)


def mask_predictive_values(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Suppress predictive values where their cut-off's metrics are masked, as they give its two-by-two table."""
    yield
    thresholds = context.get_rows("marts.threshold_metrics", IS_WHOLE_COHORT)
    table.join_columns(
        thresholds, table.get_present_columns(*EVALUATION_KEYS, "cutoff"), _is_source_masked=IS_MASKED.any()
    )
    table.suppress_rows(col("_is_source_masked").cast(pl.Boolean).fill_null(True), kept=["cutoff"])


def mask_subgroup_accuracy(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    correct = col("estimate").fill_null(0) * col("n_patients")
    table.add_columns(_correct=correct)

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        is_event, results = row["metric"] == "sensitivity", _get_result_conditions(context, row, row["model"])
        conditions = [*context.get_conditions(row), EVENT if is_event else NON_EVENT]
        population = Population(context.get_path(row), row["model"], row["outcome"])
        cells = {"correct": row["_correct"], "incorrect": row["n_patients"] - row["_correct"]}
        counts = {"n_patients": context.add_count(row, conditions, row["n_patients"], population, Priority.DETAIL)}
        for (name, value), result in zip(cells.items(), results if is_event else results[::-1], strict=True):
            counts[name] = context.add_count(
                row, [*conditions, result], value, population, Priority.DETAIL, row["evaluation"]
            )
        return counts

    table.register_counts(register_row)
    yield
    table.suppress_rows(table.is_count_masked("n_patients", "correct", "incorrect"), kept=["cutoff"])
    comparison = ("analysis", "model", "dataset", "evaluation", "metric", "reference")
    is_reference_hidden = (IS_SUPPRESSED & (col("subgroup") == col("reference"))).any().over(comparison)
    table.hide_cells(is_reference_hidden, "test", "p_value", "reason")
    _round_computed_cutoffs(table, pl.lit(True))


def mask_reclassification(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    cells = {
        "n_both_right": (0, 0),
        "n_only_model_right": (0, 1),
        "n_only_comparator_right": (1, 0),
        "n_both_wrong": (1, 1),
    }

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        if row["patient_group"] == WHOLE_COHORT or row["n_both_right"] is None:
            return {}
        is_event = row["patient_group"] == "events"
        # The right result is positive for an event, and negative for a non-event.
        first, second = (
            _get_result_conditions(context, row, row[name])[:: 1 if is_event else -1]
            for name in ("model", "comparator")
        )
        population = Population(context.get_path(row), row["model"], row["outcome"])
        return {
            name: context.add_count(
                row,
                [EVENT if is_event else NON_EVENT, first[own], second[other]],
                row[name],
                population,
                Priority.DETAIL,
                row["comparator"],
            )
            for name, (own, other) in cells.items()
        }

    table.register_counts(register_row)
    yield
    pair = ("analysis", "model", "outcome", "comparator")
    join_evaluation(table, context)
    is_masked = table.is_count_masked(*cells) | table.is_small(*cells) | col("_is_hidden")
    table.suppress_rows(is_masked | ((col("patient_group") == WHOLE_COHORT) & is_masked.any().over(pair)))

    # A net reclassification at the threshold is the difference of two of those cells.
    if gains := context.tables.get("marts.model_comparisons"):
        gains.add_columns(_combined=pl.lit(format_combined_name("")) + col("model"))
        keys = ("analysis", "_combined", "outcome")
        gains.join_columns(table.source.with_columns(_combined="model"), keys, _is_source_masked=IS_SUPPRESSED.any())
        is_affected = col("_is_source_masked").cast(pl.Boolean) & col("risk_threshold").is_not_null()
        size = pl.when(col("metric") == "net_benefit").then("n_patients").otherwise(SMALLER_CLASS)
        gains.round_columns(is_affected, table.min_count / size, *_INTERVAL)
