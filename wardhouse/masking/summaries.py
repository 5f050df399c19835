"""Rounding for the summaries of a number: quartiles, means and standard deviations."""

import polars as pl
from polars import col

from wardhouse.masking.context import MaskingContext
from wardhouse.masking.table import MaskedTable

_QUARTILES = ("lower_quartile", "median_value", "upper_quartile")


def mask_quartiles(table: MaskedTable, count: pl.Expr) -> None:
    """Round each quartile of `count` values to a step that spans about `min_count` of them."""
    lower, median, upper = map(col, _QUARTILES)
    table.hide_cells(count < 2 * table.min_count, *_QUARTILES)
    # A quarter of the values lie between neighbouring quartiles. If those are equal, a quarter share that value.
    is_shared = count >= 4 * table.min_count
    for name, spacing in zip(_QUARTILES, (median - lower, (upper - lower) / 2, upper - median), strict=True):
        is_tied = pl.any_horizontal(col(name) == col(other) for other in _QUARTILES if other != name)
        spacing = pl.when(~is_tied).then(spacing).when(~is_shared).then((upper - lower) / 2)
        table.round_columns(pl.lit(True), spacing * 4 * table.min_count / count, name)
    rounded = pl.DataFrame([table.get_output(name) for name in _QUARTILES])
    table.replace_cells(
        pl.lit(True),
        lower_quartile=rounded.select(pl.min_horizontal(lower, median)).to_series(),
        upper_quartile=rounded.select(pl.max_horizontal(upper, median)).to_series(),
    )


def mask_moments(
    table: MaskedTable,
    context: MaskingContext,
    columns: tuple[str, str],
    variable: str,
    count: pl.Expr,
    is_masked: pl.Expr,
) -> None:
    """Mask the mean and standard deviation `columns` of `count` values of the variable named in column `variable`.

    Where the count `is_masked`, they are rounded until their sum is uncertain by `min_count` standard deviations, so
    that subtracting the groups from their total gives no patient's value.
    """
    mean, deviation = map(col, columns)
    table.hide_cells(table.is_small(count), *columns)
    table.round_columns(is_masked, deviation * table.min_count / count, *columns)

    # Where nearly everyone has one value, the sum of the differences from it is that of a few patients.
    is_constant = col("lower_quartile") == col("upper_quartile")
    constant = context.get_rows("marts.baseline_characteristics", is_constant, col("grouped_by") == "cohort")
    constant = constant.rename({"characteristic": variable}, strict=False)
    table.join_columns(constant, ("dataset", variable), _usual_value=col("median_value").mode().min())
    excess = count * (mean - col("_usual_value"))
    effective_count = excess**2 / ((count - 1) * deviation**2 + excess**2 / count)
    table.hide_cells((deviation > 0) & (effective_count < table.min_count - 1e-6), *columns)
