"""How much of the machine a build's database may use."""

import os

import duckdb

from ingest.errors import InputError

MEMORY_VARIABLE = "WARDHOUSE_MEMORY"
# DuckDB would fill most of the machine with cached blocks, and leave the analyses no room. Past this it spills to disk.
_BYTES_PER_WORKER = 1_200_000_000
_MIN_WORKERS = 2
_MAX_DEFAULT_LIMIT_FRACTION = 0.6


def resolve_worker_count(workers: int | None) -> int:
    """Return `workers`, or by default the usable cores. os.cpu_count ignores CPU affinity and a container's quota."""
    import joblib

    return workers or joblib.cpu_count()


def get_database_settings(workers: int) -> dict[str, str | bool | int | float | list[str]]:
    return {"threads": workers, "memory_limit": f"{_get_memory_limit(workers)}B"}


def _get_memory_limit(workers: int) -> int:
    configured_limit = os.environ.get(MEMORY_VARIABLE)
    try:
        with duckdb.connect(config={"memory_limit": configured_limit} if configured_limit else {}) as connection:
            [(limit,)] = connection.sql("select parse_formatted_bytes(current_setting('memory_limit'))").fetchall()
    except duckdb.Error:
        raise InputError(f"{MEMORY_VARIABLE} is '{configured_limit}', and must be a size such as 16GB.") from None
    if configured_limit:
        return int(limit)
    return min(_BYTES_PER_WORKER * max(workers, _MIN_WORKERS), int(limit * _MAX_DEFAULT_LIMIT_FRACTION))
