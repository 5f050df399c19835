"""Rules for analyses with prediction times, in which a proportion of predictions may rest on very few patients."""

from collections.abc import Iterator

import polars as pl
from polars import col

from wardhouse.masking.context import MaskingContext
from wardhouse.masking.evaluations import join_evaluation
from wardhouse.masking.table import ALL_ROWS, EVALUATION_KEYS, IS_MASKED, IS_SUPPRESSED, MaskedTable

# True in the rows of an analysis that may predict several times for one patient.
IS_REPEATED = col("_is_repeated")

_CUTOFF_KEYS = (*EVALUATION_KEYS, "cutoff")
_INTERVAL = ("estimate", "ci_lower", "ci_upper")
_PREDICTION_COUNTS = ("true_positives", "false_negatives", "false_positives", "true_negatives")
_SIGNIFICANT_DIGITS = 2
# The limits of a median are order statistics, which are near the extremes with fewer than this many minimum counts.
_MIN_COUNTS_FOR_LIMITS = 4


def flag_repeated_analyses(context: MaskingContext) -> None:
    schedules = {name: settings.get("prediction_times") for name, settings in context.settings.items()}
    names = [name for name, times in schedules.items() if times and len(times.get("hours") or ()) != 1]
    for table in context.tables.values():
        analysis = col("analysis") if table.get_present_columns("analysis") else pl.lit("")
        table.add_columns(_is_repeated=analysis.is_in(names).fill_null(False))


def mask_alert_counts(table: MaskedTable, _context: MaskingContext) -> Iterator[None]:
    """Export no row. Mark the cut-offs whose cells, and whose step from the last one marked, have enough patients."""
    yield
    is_shown = [False] * table.source.height

    def has_enough(*counts: int) -> bool:
        return not any(0 < count < table.min_count for count in counts)

    for curve in table.source.with_row_index().sort("point").partition_by(EVALUATION_KEYS):
        step: tuple[int, int, int] | None = None  # n_caught at the last one marked, and the largest bands since
        for row in curve.iter_rows(named=True):
            if step:
                step = step[0], max(step[1], row["n_band_events"]), max(step[2], row["n_band_others"])
            if has_enough(row["n_smallest_cell"], *((step[0] - row["n_caught"], *step[1:]) if step else ())):
                is_shown[row["index"]], step = True, (row["n_caught"], 0, 0)
    table.add_columns(_is_shown=pl.Series(is_shown))
    table.drop_rows(ALL_ROWS)


def mask_level_counts(table: MaskedTable, _context: MaskingContext) -> Iterator[None]:
    """Export no row. `MaskingContext.get_rare_levels` reads them."""
    yield
    table.drop_rows(ALL_ROWS)


def mask_cutoffs(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Show the cut-offs that `mask_alert_counts` marked, rounded so that they give no number of predictions."""
    yield
    join_evaluation(table, context)
    counts = context.get_source("marts.alert_counts")
    table.join_columns(counts, _CUTOFF_KEYS, _is_shown=col("_is_shown").all(), _caught=col("n_caught").min())
    is_shown = col("_is_shown").cast(pl.Boolean).fill_null(False) & ~col("_is_hidden")
    table.suppress_rows(~is_shown | col("metric").is_in(_PREDICTION_COUNTS))
    is_event_share = col("metric").is_in(["events_caught", "sensitivity", "positives_retained"])
    table.round_columns(is_event_share & col("_is_uncounted"), 2 / col("_events"), *_INTERVAL)
    table.round_digits(ALL_ROWS, _SIGNIFICANT_DIGITS, *_INTERVAL)


def mask_alert_metrics(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """With one prediction time these repeat `threshold_metrics`, so they go wherever it is masked."""
    yield from mask_cutoffs(table, context)
    rates = context.get_rows("marts.threshold_metrics", ~IS_REPEATED)
    table.join_columns(rates, _CUTOFF_KEYS, _is_rate_masked=IS_MASKED.any())
    table.suppress_rows(col("_is_rate_masked"))
    has_few_caught = col("_caught").cast(pl.Int64) < _MIN_COUNTS_FOR_LIMITS * table.min_count
    table.hide_cells((col("metric") == "lead_time_hours") & has_few_caught, "ci_lower", "ci_upper")


def mask_roc_curves(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Replace each curve's points by the cut-offs that `threshold_metrics` shows."""
    yield
    columns, keys = ("cutoff", "sensitivity", "specificity"), (*EVALUATION_KEYS, "point")
    rates = pl.DataFrame()
    if thresholds := context.tables.get("marts.threshold_metrics"):
        shown = thresholds.source.with_columns(thresholds.get_output("estimate")).filter(IS_REPEATED, ~IS_SUPPRESSED)
        rates = shown.group_by(_CUTOFF_KEYS).agg(
            col("estimate").filter(col("metric") == name).first().alias(name) for name in columns[1:]
        )
        order = pl.struct(-col("sensitivity"), "specificity", "cutoff")
        rates = rates.drop_nulls(columns).with_columns(point=order.rank("ordinal").over(EVALUATION_KEYS).cast(pl.Int64))
    table.join_columns(rates, keys, **{f"_shown_{name}": col(name).first() for name in columns})
    table.replace_cells(ALL_ROWS, **{name: col(f"_shown_{name}") for name in columns})
    table.drop_rows(col("_shown_cutoff").is_null() & (col("point") > 1))


def mask_risk_by_points(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """A patient with the event may also have that total in a window without it, so their difference is a bound."""
    yield
    join_evaluation(table, context)
    others = col("n_patients") - col("n_events")
    table.suppress_rows(col("_is_hidden") | table.is_small("n_events") | (others < table.min_count), kept=["points"])
    table.hide_cells(ALL_ROWS, "n_patients", "n_events")
    table.round_digits(ALL_ROWS, _SIGNIFICANT_DIGITS, *_INTERVAL)


def suppress_prediction_shares(table: MaskedTable, _context: MaskingContext) -> Iterator[None]:
    """These tables do not say how many patients lie between their thresholds."""
    yield
    table.suppress_rows(ALL_ROWS)
