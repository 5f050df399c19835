"""Keeps each analysis's tables in the private directory, so that one whose inputs have not changed is not run again.

The same lets an interrupted build resume from the analyses that it finished.
"""

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any

import joblib
import polars as pl
from duckdb import DuckDBPyConnection
from pydantic import BaseModel

from py_models.analyses.inputs import Frames
from wardhouse.bridge.cluster import use_configured_cluster
from wardhouse.bridge.cohorts import get_worker_count
from wardhouse.bridge.memory import create_buffer_cache_releaser
from wardhouse.bridge.versions import get_versions

CPU_SECONDS = "cpu_seconds"  # in each file's metadata: what the analysis cost this machine


@dataclass(frozen=True)
class AnalysisCache:
    directory: Path
    analysis: str
    before_running: Callable[[], None] = lambda: None

    def get_or_compute(self, compute: Callable[..., Frames], *inputs: Any, **options: Any) -> Frames:
        """The fingerprint is of the bytes of everything that the function is given, and of the code."""
        fingerprint = joblib.hash(
            (get_versions(), compute.__name__, _to_hash_input(inputs), _to_hash_input(options)), "sha1"
        )
        path = self.directory / f"{self.analysis}-{fingerprint}.parquet"
        with suppress(OSError, pl.exceptions.PolarsError):
            return unpack_tables(pl.read_parquet(path.read_bytes()))
        self.before_running()
        started = time.process_time()
        with use_configured_cluster():
            tables = compute(*inputs, **options, workers=get_worker_count())
        cost = {CPU_SECONDS: str(time.process_time() - started)}
        self.directory.mkdir(parents=True, exist_ok=True)
        for stale_path in self.directory.glob(f"{self.analysis}-*"):
            stale_path.unlink()
        with (partial := path.with_suffix(".partial")).open("wb") as stream:
            pack_tables(tables).write_parquet(stream, metadata=cost)
        partial.replace(path)
        return tables


def open_caches(session: DuckDBPyConnection, analyses: list[str], subdirectory: str) -> dict[str, AnalysisCache]:
    """One for each analysis, beside the database. What was kept for any other is deleted."""
    query = "select path from duckdb_databases() where database_name = current_database()"
    [(database,)] = session.sql(query).fetchall()
    directory, release_memory = Path(database).parent / "cache" / subdirectory, create_buffer_cache_releaser(session)
    evict_stale_entries(directory, analyses)
    return {name: AnalysisCache(directory, name, release_memory) for name in analyses}


def pack_tables(tables: Frames) -> pl.DataFrame:
    """Return one row, with a list of structs for each of `tables`."""
    return pl.DataFrame(
        [frame.select(pl.struct(pl.all()).implode().alias(name)).to_series() for name, frame in tables.items()]
    )


def unpack_tables(row: pl.DataFrame) -> Frames:
    return {column.name: column.drop_nulls().explode(empty_as_null=False).struct.unnest() for column in row}


def evict_stale_entries(directory: Path, analyses: list[str]) -> None:
    for path in directory.glob("*-*"):
        if path.name.partition("-")[0] not in analyses:
            path.unlink()


def _to_hash_input(value: Any) -> Any:
    """Equal frames can lie differently in memory, so they are compared by what they hold."""
    if isinstance(value, pl.DataFrame):
        is_flat = not any(dtype.is_nested() for dtype in value.dtypes)  # CSV is faster, but cannot hold lists
        texts = (
            rows.write_csv(quote_style="non_numeric") if is_flat else rows.write_ndjson()
            for rows in value.iter_slices()
        )
        return str(value.schema), [hashlib.sha256(text.encode()).digest() for text in texts]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "texts", repr(value)  # joblib takes a second over a genome's names, one by one
    if isinstance(value, BaseModel):
        return value.model_dump_json(exclude_unset=True)
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        value = list(value.items())
    return [_to_hash_input(item) for item in value] if isinstance(value, list | tuple) else value
