"""The `raw` schema: creating it, and adding rows to its small tables."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

# The cells, in lower case, that are missing values in every file.
MISSING_TOKENS = ("", "na", "n/a", "#n/a", "null", "nan", ".")
# `list_contains`, because DuckDB turns `in` into a join that every cell must pass through.
_IS_MISSING_MACRO = f"""
    create temp macro is_missing(cell) as case
        when strlen(cell) <= {max(map(len, MISSING_TOKENS))} then list_contains({list(MISSING_TOKENS)}, lower(cell))
        else cell is null
    end
"""


def create_schema(connection: DuckDBPyConnection) -> None:
    connection.execute("create schema raw")
    connection.execute(_IS_MISSING_MACRO)
    for script in sorted((files("ingest") / "raw_sql").iterdir(), key=str):
        connection.execute(script.read_text(encoding="utf-8"))


def insert_rows(connection: DuckDBPyConnection, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Insert `rows` into `raw.<table>`. Omitted columns are null."""
    schema = connection.sql(f"from raw.{table} limit 0").to_arrow_table().schema
    connection.from_arrow(pa.Table.from_pylist(list(rows), schema)).insert_into(f"raw.{table}")


def get_next_id(connection: DuckDBPyConnection, table: str, column: str) -> int:
    return int(fetch_scalar(connection, f"select coalesce(max({column}), 0) + 1 from raw.{table}"))


def fetch_scalar(connection: DuckDBPyConnection, query: str, *parameters: Any) -> Any:
    """Return the first value of the first row of `query`, or None if it has no rows."""
    row = connection.execute(query, parameters).fetchone()
    return row and row[0]
