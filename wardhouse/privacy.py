"""What may leave the warehouse by default: aggregate tables, with small counts masked."""

from functools import cached_property

import duckdb
import polars as pl

from ingest.errors import InputError
from py_models.model.sql import quote_identifier
from py_models.stats.rounding import DEFAULT_MIN_COUNT
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.rules import mask_tables
from wardhouse.masking.table import MaskedTable
from wardhouse.masking.text import mask_identifiers
from wardhouse.tables import PUBLISHED_TABLES
from wardhouse.tables.catalog import read_catalog


def is_patient_level(table: str) -> bool:
    """Return True unless `table` is declared as aggregate. A workspace's own table may hold anything."""
    return table not in PUBLISHED_TABLES or PUBLISHED_TABLES[table].is_patient_level


def list_aggregate_tables(connection: duckdb.DuckDBPyConnection) -> list[str]:
    return [table for table in read_catalog(connection) if not is_patient_level(table)]


class MaskedTables:
    """The aggregate tables as docs/disclosure.md lets them be shared. The first read masks them all."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, min_count: int = DEFAULT_MIN_COUNT) -> None:
        if min_count < 1:
            raise InputError(f"The smallest count to show must be 1 or more, not {min_count}; 1 masks nothing.")
        self._connection = connection
        self._min_count = min_count

    def read_table(self, table: str) -> pl.DataFrame:
        """Return an aggregate table, such as `marts.metrics`, with a last column `is_masked`."""
        if table not in self._tables:
            raise ValueError(f"{table} is patient-level")
        return mask_identifiers(self._tables[table].get_result())

    @cached_property
    def _tables(self) -> dict[str, MaskedTable]:
        tables = {}
        for name in list_aggregate_tables(self._connection):
            # Sorted, so that the solver breaks a tie between two cells deterministically.
            rows = self._connection.sql(f"from {quote_table_name(name)} order by all").pl()
            tables[name] = MaskedTable(rows, PUBLISHED_TABLES[name], self._min_count)
        if self._min_count > 1:
            non_empty = {name: table for name, table in tables.items() if table.source.height}
            mask_tables(MaskingContext(self._connection, non_empty, read_catalog(self._connection), self._min_count))
        return tables


def quote_table_name(table: str) -> str:
    return ".".join(map(quote_identifier, table.split(".", 1)))
