"""Lets DuckDB use every core on a table of long lists.

DuckDB parallelises by row group, and one group of the default 122,880 rows holds all the features of a genome.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from ingest.raw import fetch_scalar
from py_models.model.sql import format_literal, quote_identifier

GROUP_ROWS = 2048
# Readings compress poorly, and threads write independently only if the row order is free.
_SETTINGS = {"force_compression": "uncompressed", "preserve_insertion_order": False}


@contextmanager
def use_small_row_groups(connection: DuckDBPyConnection, *databases: str) -> Iterator[None]:
    """Reattach `databases` with a `row_group_size` of `GROUP_ROWS`. No other connection may use them meanwhile.

    Name the source as well as the target: a scan gets one thread for each `row_group_size` rows of its table.
    Later writers to the target must also set `max_vacuum_tasks` to 0, or they spend seconds merging the row groups.
    """
    connection.execute("set max_vacuum_tasks = 0")
    previous_settings = {name: fetch_scalar(connection, "select current_setting(?)", name) for name in _SETTINGS}
    for database in databases:
        _reattach_database(connection, database, f"row_group_size {GROUP_ROWS}")
    for name, value in _SETTINGS.items():
        connection.execute(f"set {name} = ?", [value])
    yield
    for database in databases:
        _reattach_database(connection, database)
    for name, value in previous_settings.items():
        connection.execute(f"set {name} = ?", [value])


def _reattach_database(connection: DuckDBPyConnection, database: str, *options: str) -> None:
    """`row_group_size` is an option of `attach` only. An absent or in-memory `database` is skipped."""
    query = "select path, readonly, current_database() from duckdb_databases() where database_name = ? and path <> ''"
    for path, is_read_only, current in connection.execute(query, [database]).fetchall():
        name, all_options = quote_identifier(database), ", ".join([f"read_only {is_read_only}", *options])
        if not is_read_only:
            connection.execute(f"checkpoint {name}")
        connection.execute(f"""
            attach ':memory:' as reattaching; use reattaching; detach {name};
            attach {format_literal(path)} as {name} ({all_options});
            use {quote_identifier(current)}; detach reattaching
        """)
