"""The rule of a table that has none of its own. It reads only the table's declaration."""

from collections.abc import Iterator
from itertools import combinations

import polars as pl
from polars import col

from py_models.tables.table import Share
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.evaluations import join_evaluation, mask_evaluations
from wardhouse.masking.table import ALL_ROWS, EVALUATION_KEYS, MaskedTable

_SIGNIFICANT_DIGITS = 2


def mask_by_column_class(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Show a row's measures, rounded, if the patients that it rests on are known and are enough.

    Those patients are given by the row's own counts, or else by `marts.metrics` if the row is of a whole evaluation.
    Only in such a row can the solver relate the counts to those of other tables, so any other count is hidden.
    """
    grain = set(table.declaration.grain)
    is_whole_evaluation = set(EVALUATION_KEYS[:-1]) <= grain <= {*EVALUATION_KEYS, "metric"}
    if is_whole_evaluation and {"n_patients", "n_events"} <= set(table.counts):
        yield from mask_evaluations(table, context)
    else:
        yield
    if not table.statistics:
        return
    differences = [(col(first) - col(second)).abs() for first, second in combinations(table.counts, 2)]
    sizes = [col(name) for name in table.counts]
    if is_whole_evaluation:
        join_evaluation(table, context)
        table.suppress_rows(col("_is_hidden"))
        sizes += [col("_events"), col("_patients") - col("_events")]
    smallest = pl.min_horizontal(pl.lit(None, pl.Float64), *(pl.when(size > 0).then(size) for size in sizes))
    table.suppress_rows(smallest.is_null() | table.is_small(smallest, *differences))
    table.round_columns(ALL_ROWS, table.min_count / smallest, *table.declaration.list_columns(Share))
    numbers = [name for name in table.statistics if table.source[name].dtype.is_numeric()]
    table.round_digits(ALL_ROWS, _SIGNIFICANT_DIGITS, *numbers)
