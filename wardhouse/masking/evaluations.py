"""Rules for the tables of a model's performance, whose rows rest on `n_patients` with `n_events`."""

from collections.abc import Iterator

import polars as pl
from polars import col

from py_models.evaluation.subgroups import WHOLE_COHORT
from wardhouse.masking.context import EVENT, NON_EVENT, SCORED, SPLIT, TEST_EVALUATIONS, MaskingContext
from wardhouse.masking.suppression import Population, Priority, RegisteredCount
from wardhouse.masking.table import EVALUATION_KEYS, IS_MASKED, IS_SUPPRESSED, MaskedTable, Row

IS_WHOLE_COHORT = (col("subgroup") == WHOLE_COHORT) | col("subgroup").str.contains(r"^cohort=[^,]*$")
SMALLER_CLASS = pl.min_horizontal(col("n_events"), col("n_patients") - col("n_events"))

_SIZES = ("n_patients", "n_events", "n_non_events")
# Any other metric is taken for a sum over patients, whose value in a small subgroup follows from the other subgroups.
_NON_ADDITIVE_METRICS = ("", "auc", "binormal_auc", "calibration_slope", "odds_ratio", "rank_correlation")
_ADDITIVE_COLUMNS = ("brier", "ipa", "oe_ratio", "calibration_in_the_large")  # of the leaderboard
_NOT_ON_UNIT_SCALE = ("p_value", "penalty", "n_required", "risk_threshold", "target")
_AUC_TABLES = ("marts.metrics", "marts.model_leaderboard", "marts.model_comparisons", "audit.metric_history")
_MIN_STEP, _MAX_STEP = 0.001, 0.1
# Older builds lose their counts, so that the cost of masking does not grow with the history.
_SOLVED_BUILD_COUNT = 12


def mask_evaluations(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Suppress a row with few events or non-events. Round one whose counts are masked only to protect another's."""
    is_history, is_paired = "built_at" in table.source.columns, "comparator" in table.source.columns
    series = table.get_present_columns(
        "build_id", "analysis", "model", "comparison", "comparator", "outcome", "metric", "assay", "panel"
    )
    # Training and test patients are two parts of one total.
    evaluation = col("evaluation").replace(dict.fromkeys(TEST_EVALUATIONS, "apparent"))
    sizes = pl.struct(table.get_present_columns("subgroup", "batch", "n_patients", "n_events")).hash() % 2**40
    table.add_columns(
        _partition=sizes.sum().over(*series, *[evaluation for _ in table.get_present_columns("evaluation")])
    )
    if is_history:
        age, signature = col("built_at").rank("dense", descending=True), sizes.sum().over("build_id")
        table.add_columns(_age=age, _signature=signature)
        # A build with the same counts as the current one shares its unknowns, and so its masked cells.
        is_current = col("_signature") == col("_signature").filter(col("_age") == 1).first()
        build = (
            pl.when(is_current)
            .then(pl.lit(""))
            .when(col("_age") <= _SOLVED_BUILD_COUNT)
            .then(col("_signature").cast(pl.String))
        )
        table.add_columns(_build=build)

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        if row["n_patients"] is None or (is_history and row["_build"] is None):
            return {}
        conditions, path = context.get_conditions(row), context.get_path(row)
        if "batch" in row:
            conditions = [("batch", row["batch"])]
        is_whole = all(grouping == SPLIT for grouping, _ in conditions)
        priority = Priority.COHORT_RESULT if is_whole else Priority.GROUP_RESULT
        priority = Priority.HISTORY if is_history else Priority.DETAIL if is_paired or "criterion" in row else priority
        counts, partition = {}, row["_partition"]
        outcome = row.get("outcome") or context.settings[row["analysis"]].get("outcome")
        # A single predictor's patients are also those who have that variable.
        for restriction in {SCORED, row.get("model") or SCORED}:
            population = Population(path, restriction, outcome)
            counts["n_patients"] = context.add_count(
                row, conditions, row["n_patients"], population, priority, partition
            )
            if (events := row.get("n_events")) is not None:
                counts["n_events"] = context.add_count(
                    row, [*conditions, EVENT], events, population, priority, partition
                )
                others = row["n_patients"] - events
                counts["n_non_events"] = context.add_count(
                    row, [*conditions, NON_EVENT], others, population, None, partition
                )
        return counts

    table.register_counts(register_row, ignored=[*table.statistics, "metric", "reason", "build_id", "built_at", "_age"])
    yield
    if "n_events" not in table.source.columns:
        table.add_columns(n_events=pl.lit(None, pl.Int64))
    is_uncounted = table.is_count_masked(*_SIZES)
    if is_history:
        is_uncounted |= col("_build").is_null() & col("n_patients").is_not_null()
        table.drop_rows(col("_build").is_null().all().over("subgroup"))  # nothing says whether that level is rare
    table.add_columns(_is_uncounted=is_uncounted)
    is_one_class = is_uncounted & (SMALLER_CLASS == 0)
    table.suppress_rows(table.is_small("n_patients", SMALLER_CLASS) | is_one_class, kept=["is_confounded"])
    table.hide_cells(table.is_small("n_patients"), *table.counts, *table.statistics)
    _round_statistics(table, is_uncounted)


def _round_statistics(table: MaskedTable, is_uncounted: pl.Expr) -> None:
    """Round the rows `is_uncounted`, as an exact statistic is a fraction whose denominator gives the masked counts."""
    metric = col("metric") if "metric" in table.source.columns else pl.lit("")
    pair_step = pl.max_horizontal(_MIN_STEP, 2 / (col("n_events") * (col("n_patients") - col("n_events"))))
    additive_step = pl.max_horizontal(_MIN_STEP, 1 / col("n_patients"))
    for name in (name for name in table.statistics if table.source[name].dtype.is_float() or name == "n_required"):
        if name in _NOT_ON_UNIT_SCALE or "term" in table.source.columns:
            table.round_digits(is_uncounted, 2, name)
        else:
            is_additive = ~metric.is_in(_NON_ADDITIVE_METRICS) | name.startswith(_ADDITIVE_COLUMNS)
            table.round_columns(is_uncounted, pl.when(is_additive).then(additive_step).otherwise(pair_step), name)
    # The useful range of thresholds ends at some patient's risk.
    table.round_digits(metric.str.starts_with("useful_"), 1, "estimate")
    if "n_samples" in table.source.columns:
        table.hide_cells(is_uncounted | table.is_small(col("n_samples") - col("n_patients")), "n_samples")


def mask_batch_confounding(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """The p-value is a function of the counts of all the batches of a panel."""
    yield from mask_evaluations(table, context)
    table.hide_cells(col("_is_uncounted"), "p_value")
    table.round_digits(col("_is_uncounted").any().over("analysis", "outcome", "assay", "panel"), 1, "p_value")


def join_evaluation(table: MaskedTable, context: MaskingContext) -> None:
    """Add the columns of each row's AUC: `_patients`, `_events`, `_is_uncounted` and `_is_hidden`."""
    keys = table.get_present_columns(*EVALUATION_KEYS)
    auc_rows = context.get_rows("marts.metrics", col("metric") == "auc", pl.lit("subgroup" in keys) | IS_WHOLE_COHORT)
    table.join_columns(
        auc_rows,
        keys,
        _patients=col("n_patients").max(),
        _events=col("n_events").max(),
        _is_uncounted=col("_is_uncounted").any(),
        _is_hidden=IS_SUPPRESSED.any(),
    )
    table.add_columns(
        _patients=col("_patients").cast(pl.Float64),
        _events=col("_events").cast(pl.Float64),
        _is_uncounted=col("_is_uncounted").cast(pl.Boolean).fill_null(True),
        _is_hidden=col("_is_hidden").cast(pl.Boolean).fill_null(True),
    )


def mask_with_evaluation(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Suppress the rows whose evaluation's AUC is suppressed. Such a row rests on all of the evaluation's patients."""
    yield
    join_evaluation(table, context)
    table.suppress_rows(col("_is_hidden"))


def mask_site_pooling(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    yield from mask_with_evaluation(table, context)
    sites = context.get_rows("marts.metrics", col("subgroup").str.starts_with("site="))
    keys = [*table.get_present_columns(*EVALUATION_KEYS), "metric"]
    is_estimated = col("estimate").is_not_null()
    table.join_columns(
        sites,
        keys,
        _has_masked=IS_MASKED.any(),
        _hidden=(IS_SUPPRESSED & is_estimated).sum(),
        _sites=is_estimated.sum(),
    )
    has_masked = col("_has_masked").cast(pl.Boolean)
    # With few other sites, the pooled estimate and its variance give a suppressed site's estimate.
    table.suppress_rows((col("_hidden") > 0) & (col("_sites") <= 3))
    table.round_columns(has_masked, 0.01, *(name for name in table.statistics if not name.startswith("n_")))
    table.hide_cells(has_masked, "n_sites", "n_sites_left_out", "reason")


def mask_metric_changes(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Suppress a change where either build's row of `audit.metric_history` is masked, as it has no count of events."""
    yield
    history = context.get_rows("audit.metric_history", col("built_at").rank("dense", descending=True) <= 2)
    table.join_columns(history, [*EVALUATION_KEYS, "metric"], _is_source_masked=IS_MASKED.any())
    table.suppress_rows(col("_is_source_masked").cast(pl.Boolean).fill_null(True))


def mask_limit_checks(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    yield
    table.hide_cells(pl.lit(True), "estimate", "message")
    metrics = context.get_rows("marts.metrics", IS_SUPPRESSED)
    if not metrics.is_empty():
        subgroup = pl.when(col("subgroup") != WHOLE_COHORT).then("subgroup")
        subject = pl.concat_str(*EVALUATION_KEYS[:-1], subgroup, separator=", ", ignore_nulls=True)
        table.suppress_rows(col("subject").is_in(metrics.select(subject).to_series().implode()))


def mask_two_level_aucs(context: MaskingContext, curves: pl.DataFrame) -> None:
    """Mask the AUCs of scores with two levels, each of which is the mean of a sensitivity and a specificity.

    `curves` has a row for each ROC curve of such a score, with `_is_hidden` where its two-by-two table is masked.
    Then all its AUCs are suppressed. Otherwise those with no published table, as in a subgroup, are rounded.
    """
    for name in _AUC_TABLES:
        if not (table := context.tables.get(name)):
            continue
        for column in table.get_present_columns("model", "comparator"):
            model_curves = curves.rename({"model": column})
            table.join_columns(model_curves, ["analysis", column], _is_table_hidden=col("_is_hidden").any())
            table.join_columns(model_curves, ["analysis", column, "outcome"], _curve_count=pl.len())
            is_hidden, step = col("_is_table_hidden").cast(pl.Boolean), table.min_count / (2 * SMALLER_CLASS)
            is_whole = IS_WHOLE_COHORT if table.get_present_columns("subgroup") else pl.lit(True)
            is_rounded = is_hidden.is_not_null() & (~is_whole | col("_curve_count").is_null()) & (SMALLER_CLASS > 0)
            floats = [name for name in table.statistics if table.source[name].dtype.is_float() and name != "p_value"]
            table.round_columns(is_rounded, step, *floats)
            table.round_digits(is_rounded, 1, "p_value")
            table.suppress_rows(is_hidden | (is_rounded & (step > _MAX_STEP)))
