"""Collects the rows that an analysis returns, in the tables that `py_models.tables` declares."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from py_models.model.model import Model
from py_models.stats.arrays import Bools
from py_models.tables.messages import Message
from py_models.tables.table import TABLES

Row = dict[str, Any]


class Results:
    """A column that a row omits takes its declared default, or null. NaN and infinity become null."""

    def __init__(self) -> None:
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._frames: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self._messages: dict[tuple[str, str, str], None] = {}
        self._used: dict[str, Bools] = {}

    def add_row(self, table: str, /, **row: Any) -> None:
        self._rows[table].append(self._prepare_values(table, row))

    def add_rows(self, table: str, /, **columns: Any) -> None:
        """Add many rows. An array or list in `columns` is a column, and a scalar is broadcast."""
        arrays = {name: _to_series(name, column) for name, column in columns.items() if _is_column(column)}
        scalars = self._prepare_values(table, columns | dict.fromkeys(arrays))
        self._record_messages(value for column in columns.values() if isinstance(column, list) for value in column)
        for name in arrays.keys() & TABLES[table].defaults.keys():
            arrays[name] = arrays[name].fill_null(scalars[name])
        height = len(next(iter(arrays.values())))
        # Series, because a query costs polars about 0.5 ms, and a dict of arrays starts a thread pool.
        series = [
            arrays[name].cast(dtype)
            if name in arrays
            else pl.Series(name, [scalars.get(name)], dtype, strict=False).new_from_index(0, height)
            for name, dtype in TABLES[table].polars_schema.items()
        ]
        self._frames[table].append(pl.DataFrame(series))

    def add_exclusion(self, cohort: str, reason: str, excluded: Bools | int, **scope: str) -> None:
        """Record `excluded`, a mask or a count of patients, if there are any. `scope` names a model or an outcome."""
        if count := np.sum(excluded):
            self.add_row("exclusions", cohort=cohort, reason=reason, n_excluded=count, **scope)

    def add_finding(self, topic: str, finding: str) -> None:
        self.add_row("findings", topic=topic, finding=finding)

    def extend(self, other: "Results") -> None:
        """Append the rows, messages and used patients of `other`."""
        for table, rows in other._rows.items():
            self._rows[table] += rows
        for table, frames in other._frames.items():
            self._frames[table] += frames
        for cohort, is_used in other._used.items():
            self.mark_used(cohort, is_used)
        self._messages |= other._messages

    def add_model(self, name: str, model: Model) -> None:
        """Add a fitted model for SQL to score. If its `notes` are a `Message`, they keep their typed values."""
        self._record_messages([model.notes])
        self.add_row("fitted_models", model=name, definition=model.model_dump_json())

    def mark_used(self, cohort: str, is_used: Bools) -> None:
        """Record that the patients `is_used`, (n,) over the whole of `cohort`, count in an estimate."""
        self._used[cohort] = self._used.get(cohort, False) | is_used

    def __getitem__(self, table: str) -> pl.DataFrame:
        rows, schema = self._rows.get(table), TABLES[table].polars_schema
        first = pl.DataFrame(rows, schema) if rows else _build_empty_frame(table).clone()
        return pl.concat([first, *self._frames.get(table, [])])

    def to_frames(self) -> dict[str, pl.DataFrame]:
        """Return every declared table, with or without rows."""
        masks = {"cohort": list(self._used), "is_used": [pl.Series(mask) for mask in self._used.values()]}
        return {table: self[table] for table in TABLES} | {
            "messages": pl.DataFrame(list(self._messages), TABLES["messages"].polars_schema, orient="row"),
            "used_patients": pl.DataFrame(masks, TABLES["used_patients"].polars_schema),
        }

    def _record_messages(self, values: Iterable[Any]) -> None:
        for value in values:
            if isinstance(value, Message):
                self._messages[value, value.code, json.dumps(value.to_document(), default=_to_python_scalar)] = None

    def _prepare_values(self, table: str, row: Mapping[str, Any]) -> Row:
        """Record the messages of `row`, and return it as Python scalars over the defaults of `table`."""
        if unknown := row.keys() - TABLES[table].polars_schema.keys():
            raise KeyError(f"{table} has no columns {sorted(unknown)}")
        self._record_messages(row.values())
        return TABLES[table].defaults | {name: _to_python_scalar(v) for name, v in row.items() if v is not None}


@cache
def _build_empty_frame(table: str) -> pl.DataFrame:
    return pl.DataFrame(schema=TABLES[table].polars_schema)


def _is_column(value: Any) -> bool:
    return isinstance(value, list | pl.Series) or getattr(value, "ndim", 0) > 0


def _to_series(name: str, column: Any) -> pl.Series:
    if not (series := pl.Series(name, column)).dtype.is_float():
        return series
    values = series.to_numpy()
    return pl.Series(name, np.where(np.isfinite(values), values, np.nan), nan_to_null=True)


def _to_python_scalar(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
