"""The report's only interface to the warehouse. Every row that it returns is masked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb
import polars as pl
from pydantic import ValidationError

from ingest.errors import InputError
from py_models.analyses.registry import get_single_predictors, parse_stored_settings
from wardhouse.privacy import MaskedTables, list_aggregate_tables

Row = dict[str, Any]


class MaskedWarehouse:
    def __init__(self, connection: duckdb.DuckDBPyConnection, min_count: int) -> None:
        self.connection = connection
        self.min_count = min_count
        self._tables = {table.partition(".")[2]: table for table in list_aggregate_tables(connection)}
        self._masked = MaskedTables(connection, min_count)
        self._frame_cache: dict[str, pl.DataFrame] = {}

    def get_rows(self, table: str, **filters: Any) -> list[Row]:
        """Return the rows that equal `filters`, where a list matches any of its items; none if `table` is absent."""
        if table not in self._tables:
            return []
        if table not in self._frame_cache:
            frame = self._masked.read_table(self._tables[table])
            order = [name for name in ("position", "step", "point", "built_at") if name in frame.columns]
            self._frame_cache[table] = frame.sort(order, nulls_last=True, maintain_order=True) if order else frame
        predicates = (
            pl.col(name).is_in(value) if isinstance(value, list) else pl.col(name).eq_missing(value)
            for name, value in filters.items()
        )
        return self._frame_cache[table].filter(True, *predicates).to_dicts()

    def list_analyses(self) -> list["ReportAnalysis"]:
        """Return the analyses in the order of the study file."""
        names = [name for (name,) in self.connection.sql("select analysis from marts.analyses").fetchall()]
        return [self._load_analysis(row) for name in names for row in self.get_rows("analyses", analysis=name)]

    def _load_analysis(self, row: Row) -> "ReportAnalysis":
        try:
            settings = parse_stored_settings(row["kind"], row["settings"])
        except (KeyError, ValidationError):
            raise InputError("Another version of Wardhouse built this warehouse. Run `wardhouse build`.") from None
        predictors = get_single_predictors(settings)
        return ReportAnalysis(
            self, row["analysis"], row["kind"], row["dataset"], dict(settings), predictors, row["is_synthetic"]
        )

    @cached_property
    def dictionary(self) -> dict[str, Row]:
        return {row["variable"]: row for row in self.get_rows("dictionary")}


@dataclass(frozen=True)
class ReportAnalysis:
    warehouse: MaskedWarehouse
    name: str
    kind: str
    dataset: str
    settings: Row  # with the defaults filled in
    single_predictors: dict[str, str]  # by name, the study-file key that lists it
    is_synthetic: bool

    def get_rows(self, table: str, **filters: Any) -> list[Row]:
        return self.warehouse.get_rows(table, analysis=self.name, **filters)


def drop_nulls(rows: list[Row], column: str) -> list[Row]:
    return [row for row in rows if row[column] is not None]


def list_distinct(rows: list[Row], column: str) -> list[Any]:
    return list(dict.fromkeys(row[column] for row in drop_nulls(rows, column)))


def group_by(rows: list[Row], *columns: str) -> dict[Any, list[Row]]:
    """Group `rows` by the value of one of `columns`, or by the tuple of values if there are several."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[name] for name in columns)
        groups.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return groups
