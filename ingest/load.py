"""Loads a validated study and all of its input files into a new database."""

from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection

from ingest import raw
from ingest.aggregate_candidates import add_aggregate_candidates
from ingest.database_snapshots import share_snapshots
from ingest.default_values import collect_default_values
from ingest.definitions import load_definitions
from ingest.ingest_cache import IngestCache
from ingest.queries.reader import share_resources
from ingest.study import Study
from ingest.table_files import open_tables
from ingest.tables import DatasetLoader
from ingest.unmapped_tests import store_unmapped_variables

_MAX_LISTED_FILES = 3


@share_snapshots()
def load_raw_tables(
    study: Study, connection: DuckDBPyConnection, progress: Callable[[str], None], last_ingest: Path | None = None
) -> None:
    """Create and fill the `raw` schema. Unchanged files are copied from the database `last_ingest`."""
    with share_resources(connection):
        _load_tables(study, connection, progress, last_ingest)
    load_definitions(connection, add_aggregate_candidates(connection, study))


def _load_tables(
    study: Study, connection: DuckDBPyConnection, progress: Callable[[str], None], last_ingest: Path | None
) -> None:
    default_values = collect_default_values(study)
    cache = IngestCache(connection, last_ingest)
    tables = [table for name in study.datasets for table in open_tables(study, name, cache)]
    raw.create_schema(connection)
    raw.insert_rows(connection, "default_values", default_values)
    if any(dataset.omics for dataset in study.datasets.values()):
        from ingest.omics.load import load_omics

        load_omics(connection, study, progress, cache)
    loaders = {name: DatasetLoader(connection, study, name, cache) for name in study.datasets}
    for table in tables:
        if names := [file.name for file in table.files if file.opened]:
            progress(f"Reading {', '.join(names if len(names) <= _MAX_LISTED_FILES else table.mapping.file)}")
        loaders[table.dataset].load_table(table)
    for loader in loaders.values():
        loader.check_dataset()
    store_unmapped_variables(connection, study)
