"""Which tables an export holds, and their rows in types that every destination has."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import duckdb
import polars as pl

from ingest.errors import InputError, format_suggestion
from py_models.model.sql import quote_identifier
from wardhouse.privacy import MaskedTables, is_patient_level, quote_table_name
from wardhouse.tables.catalog import read_catalog

_BLOCK_ROWS = 100_000
_DESCRIPTIONS_TABLE = "descriptions"
_IS_MASKED_DESCRIPTION = (
    "True where a small count, or a value that would disclose one or a patient, is null or rounded."
)
# Any other type, such as a list in a workspace's own table, becomes text.
_FLAT_TYPES = {
    **{name: name for name in ("boolean", "double", "date", "timestamp")},
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"), "bigint"),
    **dict.fromkeys(("float", "decimal", "hugeint", "ubigint"), "double"),
}


@dataclass(frozen=True)
class ExportTable:
    name: str  # a valid file name, unique within the export
    rows: duckdb.DuckDBPyRelation
    descriptions: dict[str, str]  # by column; the table's own is under ""
    is_patient_level: bool = False

    def iter_blocks(self) -> Iterator[pl.DataFrame]:
        """Yield the rows in blocks, after an empty block that carries the schema."""
        yield self.rows.limit(0).pl()
        yield from map(pl.DataFrame, self.rows.to_arrow_reader(_BLOCK_ROWS))


def select_tables(
    connection: duckdb.DuckDBPyConnection, names: list[str], patient_level: bool, min_count: int
) -> list[ExportTable]:
    """Return a table of descriptions, then the tables `names`, or by default all that `patient_level` allows."""
    published = read_catalog(connection)
    if not published:
        raise InputError("That database has none of a warehouse's tables.")
    patient_tables = set(filter(is_patient_level, published))
    export_names = _assign_export_names(list(published))
    selected = [table for table in published if patient_level or table not in patient_tables]
    if names:
        selected = list(dict.fromkeys(_find_table(name, export_names) for name in names))
    if not patient_level and (refused := sorted(patient_tables.intersection(selected))):
        raise InputError(f"{', '.join(refused)} may hold patients' rows or ids. To export them, add --patient-level.")
    masked, tables = MaskedTables(connection, min_count), []
    for table in selected:
        if table in patient_tables:
            rows = connection.sql(f"from {quote_table_name(table)}")
        else:
            rows = connection.from_arrow(masked.read_table(table).to_arrow())
            published[table]["is_masked"] = _IS_MASKED_DESCRIPTION
        tables.append(ExportTable(export_names[table], _flatten_types(rows), published[table], table in patient_tables))
    return [_build_descriptions_table(connection, tables), *tables]


def format_export_summary(tables: list[ExportTable], destination: str, min_count: int) -> str:
    if n_patient_tables := sum(table.is_patient_level for table in tables):
        privacy = f"PATIENT-LEVEL, and not masked: {n_patient_tables} of them."
    elif min_count > 1:
        privacy = f"They hold no patient's row or id, and counts from 1 to {min_count - 1} are masked."
    else:
        privacy = "They hold no patient's row or id, but small counts are NOT masked."
    return f"Exported {len(tables)} tables to {destination}. {privacy}"


def _assign_export_names(tables: list[str]) -> dict[str, str]:
    """Map each of `tables` to its name without the schema, or with it where two names would collide."""
    base_names = {table: re.sub(r"\W", "_", table.split(".", 1)[1], flags=re.ASCII).lower() for table in tables}
    name_counts = Counter([_DESCRIPTIONS_TABLE, *base_names.values()])
    names = {
        table: name if name_counts[name] == 1 else f"{table.split('.')[0]}_{name}" for table, name in base_names.items()
    }
    if duplicates := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InputError(f"Two tables would both be exported as {duplicates[0]}; rename one of them.")
    return names


def _find_table(name: str, export_names: dict[str, str]) -> str:
    for table, export_name in export_names.items():
        if name.lower() in (table.lower(), export_name):
            return table
    raise InputError(f"There is no table '{name}'. {format_suggestion(name, export_names.values())}")


def _flatten_types(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    columns = zip(map(quote_identifier, rows.columns), rows.types, strict=True)
    return rows.select(
        ", ".join(f"{name}::{_FLAT_TYPES.get(dtype.id, 'varchar')} as {name}" for name, dtype in columns)
    )


def _build_descriptions_table(connection: duckdb.DuckDBPyConnection, tables: list[ExportTable]) -> ExportTable:
    rows = [
        (table.name, column or None, table.descriptions.get(column))
        for table in tables
        for column in ("", *table.rows.columns)
    ]
    columns = {
        "table_name": "A table of this export.",
        "column_name": "One of its columns; null in the row about the table itself.",
        "description": "What it holds.",
    }
    frame = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    descriptions = {"": "One row per table and column of this export.", **columns}
    return ExportTable(_DESCRIPTIONS_TABLE, connection.from_arrow(frame.to_arrow()), descriptions)
