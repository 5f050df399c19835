"""Hands the database's memory over to an analysis."""

from collections.abc import Callable
from contextlib import suppress

import duckdb

_IDLE_LIMIT = "256MB"


def create_buffer_cache_releaser(session: duckdb.DuckDBPyConnection) -> Callable[[], None]:
    """A function that drops DuckDB's cached blocks, which it gives up only for a lower limit."""
    [(limit,)] = session.sql("select current_setting('memory_limit')").fetchall()

    def release_buffer_cache() -> None:
        with suppress(duckdb.OutOfMemoryException):  # more than that is in use
            session.execute("set memory_limit = ?", [_IDLE_LIMIT])
        session.execute("set memory_limit = ?", [limit])

    return release_buffer_cache
