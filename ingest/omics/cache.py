"""Copies an omics entry from the previous ingest, if its files and mapping are unchanged."""

import polars as pl
from duckdb import DuckDBPyConnection
from pydantic import BaseModel

from ingest.files import resolve_file_names
from ingest.ingest_cache import IngestCache
from ingest.mappings import DateRules
from ingest.omics.entries import OmicsEntry
from ingest.omics.matrices import get_clinical_columns, get_outcome_columns
from ingest.readers.archives import get_disk_path


class EntryMetadata(BaseModel):
    """The ids of an entry's rows in `raw`, and its notes."""

    file_ids: list[int]
    matrix_ids: list[int]
    notes: list[str]


def fingerprint_entry(entry: OmicsEntry, cache: IngestCache) -> str | None:
    table, dataset, sheet = entry.table, entry.dataset, entry.table.samples
    if sheet and sheet.query:
        return None
    names = entry.list_file_names() + (
        resolve_file_names(entry.study, (*entry.key, "samples", "file"), sheet.file) if sheet else []
    )
    columns = sorted(get_clinical_columns(entry)), sorted(get_outcome_columns(entry))
    rules = dataset.model_dump(include={*DateRules.model_fields, "time_zone"})
    settings = entry.dataset_name, table.model_dump(), rules, dataset.patients.id, columns
    return cache.compute_fingerprint((get_disk_path(entry.study.directory / name) for name in names), names, settings)


def copy_runs(cache: IngestCache, cached: EntryMetadata, first_file_id: int, first_matrix_id: int) -> EntryMetadata:
    """Copy an entry's cached rows, except its features, whose names depend on the other entries."""
    file_offset, matrix_offset = first_file_id - cached.file_ids[0], first_matrix_id - cached.matrix_ids[0]
    cache.copy_rows("files", "file_id", cached.file_ids, file_id=file_offset)
    cache.copy_rows("omics_matrices", "matrix_id", cached.matrix_ids, matrix_id=matrix_offset)
    for table in ("omics_runs", "omics_rejections"):
        cache.copy_rows(table, "matrix_id", cached.matrix_ids, matrix_id=matrix_offset, file_id=file_offset)
    return EntryMetadata(
        file_ids=[i + file_offset for i in cached.file_ids],
        matrix_ids=[i + matrix_offset for i in cached.matrix_ids],
        notes=cached.notes,
    )


def read_cached_features(connection: DuckDBPyConnection, cached_id: int, matrix_id: int) -> pl.DataFrame:
    return connection.sql(f"""
        select feature, {matrix_id} as matrix_id, assay, panel, unit, olink_id
        from earlier.raw.omics_features inner join earlier.raw.omics_matrices as matrices using (matrix_id)
        where matrices.matrix_id = {cached_id} order by feature
    """).pl()


def copy_features(connection: DuckDBPyConnection, cached_id: int, metadata: pl.DataFrame) -> None:
    connection.register("described", metadata.to_arrow())
    connection.execute(f"""
        insert into raw.omics_features
        select described.*, readings, limits
        from earlier.raw.omics_features as cached
        inner join described using (feature) where cached.matrix_id = {cached_id}
    """)
    connection.unregister("described")
