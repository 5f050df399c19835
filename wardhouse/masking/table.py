"""One aggregate table while it is masked. Every expression reads the true values, and changes only the output."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from py_models.stats.rounding import get_round_step, round_significant, round_to_step
from py_models.tables.common import REASON
from py_models.tables.table import TEXT, Column, Label, Measure, PatientCount, Table
from wardhouse.masking.suppression import CountRegistry, RegisteredCount

Row = dict[str, Any]

EVALUATION_KEYS = ("analysis", "model", "dataset", "outcome", "evaluation", "subgroup")
ALL_ROWS = pl.lit(True)
# A count computed from a proportion is not exact in floating point.
TOLERANCE = 1e-6
# True in the rows that changed at all, and in those that lost every statistic.
IS_MASKED, IS_SUPPRESSED = pl.col("_is_masked"), pl.col("_is_suppressed")


class MaskedTable:
    """`source` has the true values and working columns, whose names start with an underscore. `output` is parallel."""

    def __init__(self, source: pl.DataFrame, declaration: Table, min_count: int) -> None:
        self.declaration = declaration
        self.min_count = min_count
        self.output = source
        self.counts, self.statistics = declaration.list_columns(PatientCount), declaration.list_columns(Measure)
        # A warehouse from an earlier build may lack a column. The rules read it as blank, and it is not exported.
        blanks = {
            column.name: _get_blank(column) for column in (*declaration.columns, REASON) if column.name not in source
        }
        self.source = source.with_columns(
            **blanks,
            _is_masked=pl.repeat(False, pl.len()),
            _is_suppressed=False,
            _is_dropped=False,
        )
        self._scope = ALL_ROWS
        self._registered: list[tuple[pl.Series, list[Mapping[str, RegisteredCount]]]] = []

    @contextmanager
    def restrict_rows(self, rows: pl.Expr) -> Iterator[None]:
        """Within this context, only `rows` register counts and change."""
        self._scope = rows
        try:
            yield
        finally:
            self._scope = ALL_ROWS

    def get_output(self, column: str) -> pl.Series:
        """Return `column` as it stands in the output."""
        return self.output.get_column(column, default=self.source[column])

    def get_present_columns(self, *columns: str) -> list[str]:
        return [name for name in columns if name in self.source.columns]

    def add_columns(self, **columns: pl.Expr | pl.Series) -> None:
        self.source = self.source.with_columns(**columns)

    def join_columns(self, other: pl.DataFrame, keys: Iterable[str], **aggregates: pl.Expr) -> None:
        """Add each of `aggregates` of the rows of `other` with the same `keys`; null where there are none."""
        keys = list(keys)
        if other.is_empty():
            self.add_columns(**dict.fromkeys(aggregates, pl.lit(None)))
            return
        aggregated = other.group_by(keys).agg(**aggregates)
        joined = self.source.select(keys).join(aggregated, keys, "left", nulls_equal=True, maintain_order="left")
        self.add_columns(**joined.select(list(aggregates)).to_dict())

    def register_counts(
        self, register_row: Callable[[Row], Mapping[str, RegisteredCount]], *, ignored: Iterable[str] = ()
    ) -> None:
        """Call `register_row` once for each distinct row, less the `ignored` columns. It returns counts by name."""
        distinct = self.source.with_columns(_is_in_scope=self._scope).drop(ignored, strict=False)
        indices = pl.int_range(self.source.height, eager=True)
        if ignored:
            ranks = distinct.select(pl.struct(pl.all()).rank("dense") - 1).to_series()
            distinct, indices = distinct[np.unique(ranks.to_numpy(), return_index=True)[1]], ranks
        counts = [register_row(row) if row["_is_in_scope"] else {} for row in distinct.iter_rows(named=True)]
        self._registered.append((indices, counts))

    def resolve_counts(self, registry: CountRegistry) -> None:
        """Make `is_count_masked` available, and hide each count column wherever it is masked or unregistered."""
        for indices, results in self._registered:
            for name in {name for counts in results for name in counts}:
                flags = [registry.is_masked(counts[name]) if name in counts else None for counts in results]
                is_masked, flag_column = (
                    pl.lit(pl.Series(flags, dtype=pl.Boolean).gather(indices)),
                    f"_{name}_is_masked",
                )
                self.add_columns(**{flag_column: pl.coalesce(is_masked, *self.get_present_columns(flag_column))})
        for name in self.counts:
            self.hide_cells(pl.coalesce(*self.get_present_columns(f"_{name}_is_masked"), ALL_ROWS), name)

    def is_count_masked(self, *names: str) -> pl.Expr:
        """Return whether any of the registered counts `names` is masked."""
        flags = self.get_present_columns(*(f"_{name}_is_masked" for name in names))
        return pl.any_horizontal(pl.lit(False), *flags).fill_null(False)

    def is_small(self, *counts: pl.Expr | str) -> pl.Expr:
        """Return whether any of `counts` is above 0 and below `min_count`."""
        columns = (pl.col(count) if isinstance(count, str) else count for count in counts)
        tests = (column.cast(pl.Float64).is_between(TOLERANCE, self.min_count - TOLERANCE) for column in columns)
        return pl.any_horizontal(pl.lit(False), *tests).fill_null(False)

    def hide_cells(self, where: pl.Expr, *columns: str) -> None:
        self.replace_cells(where, **dict.fromkeys(columns, pl.lit(None)))

    def suppress_rows(self, where: pl.Expr, *, kept: Iterable[str] = ()) -> None:
        """Hide the reason and every statistic but `kept`. The row is flagged even if they were null already."""
        where = pl.lit(self._select_rows(where))
        self.hide_cells(where, "reason", *(name for name in self.statistics if name not in kept))
        self.add_columns(_is_masked=IS_MASKED | where, _is_suppressed=IS_SUPPRESSED | where)

    def drop_rows(self, where: pl.Expr) -> None:
        """Leave out rows whose labels, or whose number, would be a disclosure."""
        self.add_columns(_is_dropped=pl.col("_is_dropped") | pl.lit(self._select_rows(where)))

    def replace_cells(self, where: pl.Expr, **values: pl.Expr | pl.Series) -> None:
        """Overwrite the output in the rows `where`. A cell that is hidden stays hidden."""
        rows = self._select_rows(where)
        if not rows.any():
            return
        for name in self._get_exported_columns(values):
            old, value = self.output[name], values[name]
            new = self._evaluate_expression(value).cast(old.dtype).zip_with(rows & old.is_not_null(), old)
            self.output = self.output.with_columns(new.alias(name))
            self.add_columns(_is_masked=IS_MASKED | pl.lit(new.ne_missing(old)))

    def round_columns(self, where: pl.Expr, min_step: pl.Expr | float, *columns: str) -> None:
        """Round to the smallest round step that is at least `min_step`."""
        step = get_round_step(self._get_floats(min_step if isinstance(min_step, pl.Expr) else pl.lit(min_step)))
        for name in self._get_exported_columns(columns):
            rounded = round_to_step(self.output[name].cast(pl.Float64).to_numpy(), step)
            self.replace_cells(where, **{name: pl.Series(rounded, nan_to_null=True)})

    def round_digits(self, where: pl.Expr, digits: int, *columns: str) -> None:
        for name in self._get_exported_columns(columns):
            rounded = round_significant(self.output[name].cast(pl.Float64).to_numpy(), digits)
            self.replace_cells(where, **{name: pl.Series(rounded, nan_to_null=True)})

    def map_text(self, column: str, mask: Callable[..., str], *arguments: str) -> None:
        """Replace each text in `column` by `mask` of it and of the row's true values in the columns `arguments`."""
        rows = list(zip(self.get_output(column), *(self.source[name] for name in arguments), strict=True))
        masked = {row: mask(*row) for row in set(rows) if row[0] is not None}
        self.replace_cells(ALL_ROWS, **{column: pl.Series([masked.get(row) for row in rows], dtype=pl.String)})

    def set_rows(self, rows: pl.DataFrame) -> None:
        """Replace the table by `rows`, which have its working columns and hold nothing that is to be hidden."""
        self.source = rows.with_columns(_is_masked=True)
        self.output = rows.select(self.output.columns).cast(self.output.schema)

    def get_result(self) -> pl.DataFrame:
        """Return the output with a last column `is_masked`. A column that is not declared is null."""
        self.hide_cells(ALL_ROWS, *(set(self.output.columns) - set(self.declaration.list_columns())))
        return self.output.with_columns(is_masked=self.source["_is_masked"]).filter(~self.source["_is_dropped"])

    def _get_exported_columns(self, columns: Iterable[str]) -> list[str]:
        return [name for name in columns if name in self.output.columns]

    def _select_rows(self, where: pl.Expr) -> pl.Series:
        return self._evaluate_expression((where.cast(pl.Boolean) & self._scope).fill_null(False))

    def _evaluate_expression(self, expression: pl.Expr | pl.Series) -> pl.Series:
        return self.source.with_columns(_value=expression)["_value"]

    def _get_floats(self, expression: pl.Expr) -> np.ndarray:
        return self._evaluate_expression(expression).cast(pl.Float64).to_numpy()


def _get_blank(column: Column) -> pl.Expr:
    if column.default is not None:
        return pl.lit(column.default)
    if column.data_type != TEXT:
        return pl.lit(None, pl.Float64)
    return pl.lit("" if isinstance(column, Label) and column.name != REASON.name else None, pl.String)
