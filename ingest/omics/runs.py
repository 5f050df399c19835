"""Ties each run to its patient, time and batch, from its own file or from the sample sheet."""

import polars as pl
from duckdb import DuckDBPyConnection

from ingest.errors import InputError
from ingest.files import SourceFile, open_files
from ingest.mappings import TableMapping
from ingest.omics.entries import OmicsEntry
from ingest.omics.labels import (
    apply_fill_down,
    drop_repeated_headers,
    get_label_columns,
    read_text_columns,
    to_key_paths,
)
from ingest.omics.mapping import LABELS
from ingest.omics.plates import Plate
from ingest.staging import StagedFile
from ingest.times import parse_times

_SAMPLE_ATTRIBUTES = ("id", "recorded_at", "instant", "day_number", "timepoint", "batch")


def read_sample_sheet(
    connection: DuckDBPyConnection, entry: OmicsEntry
) -> tuple[list[tuple[SourceFile, int]], pl.DataFrame]:
    """Return the sample sheet's files with their row counts, and a frame with one row for each sample."""
    sheet = entry.table.samples
    assert sheet is not None
    columns, files, parts = get_label_columns(sheet), [], []
    for file in open_files(entry.study, (*entry.key, "samples"), sheet, to_key_paths(columns)):
        positions = {label: file.positions[column] for label, column in columns.items()}
        rows = drop_repeated_headers(file, read_text_columns(file, positions), positions)
        rows = apply_fill_down(file, rows, sheet, columns)
        files.append((file, len(rows)))
        parts.append(_parse_labels(connection, entry, sheet, file, rows).with_columns(file_name=pl.lit(file.name)))
    samples = (
        pl.concat(parts).drop_nulls("sample").unique(["sample", *_SAMPLE_ATTRIBUTES], keep="first", maintain_order=True)
    )
    if len(conflicting := samples.filter(pl.col("sample").is_duplicated()).sort("sample", maintain_order=True)):
        first, second = conflicting.head(2).iter_rows(named=True)
        raise InputError(
            f"Sample '{first['sample']}' is described in two ways: {first['file_name']}, row {first['source_row']}, "
            f"and {second['file_name']}, row {second['source_row']}."
        )
    return files, samples.select("sample", *_SAMPLE_ATTRIBUTES)


def build_runs(
    connection: DuckDBPyConnection, entry: OmicsEntry, plate: Plate, sheet: pl.DataFrame | None
) -> pl.DataFrame:
    """Return the runs of `plate`, with the columns of `raw.omics_runs` that describe the sample."""
    runs = plate.runs
    if entry.table.layout == "samples_in_rows":  # a long table is filled before it is pivoted
        runs = apply_fill_down(plate.file, runs, entry.table, get_label_columns(entry.table))
    runs = _parse_labels(connection, entry, entry.table, plate.file, runs)
    if sheet is not None:
        runs = runs.join(sheet, "sample", how="left", suffix="_listed", maintain_order="left")
        runs = runs.with_columns(
            pl.coalesce(f"{attribute}_listed", attribute).alias(attribute) for attribute in _SAMPLE_ATTRIBUTES
        )
    return runs.select(
        "source_row",
        "recorded_at",
        "instant",
        "timepoint",
        "batch",
        "qc",
        sample_id=pl.coalesce("sample", "id"),
        patient_id="id" if sheet is not None or entry.table.id else "sample",
        day_number=pl.col("day_number").fill_null(pl.lit(entry.table.on_day, pl.Float64)),
    )


def _parse_labels(
    connection: DuckDBPyConnection, entry: OmicsEntry, table: TableMapping, file: SourceFile, rows: pl.DataFrame
) -> pl.DataFrame:
    """Return a column for every label, with times parsed as in any other table."""
    columns = get_label_columns(table)
    time, day = columns.get("time"), columns.get("day")
    staged = StagedFile(connection, file, len(rows))
    cell = staged.get_sql(time or day) if time or day else "c0"
    absent = [label for label in (*LABELS, "qc") if label not in rows.columns]
    connection.register("labels", rows.with_columns(pl.lit(None, pl.String).alias(item) for item in absent).to_arrow())
    connection.execute(f"""
        create or replace temp table staged as
        select *, row_number() over () as position, coalesce(time, day) as {cell}, iso_time(time) as iso_{cell}
        from labels
    """)
    connection.unregister("labels")
    times, days = parse_times(staged, time, table, entry.dataset, "time"), staged.compile_days(day)
    if time:
        times.check_faults(staged, time)
    if day:
        staged.raise_where(day, f"not is_missing({cell}) and {days} is null", "{} is not a number of days.")
    entry.notes.extend([*staged.notes, *(f"{file.name}: {note}." for note in file.source.notes)])
    return connection.sql(f"""
        select
            source_row, present(sample) as sample, present(id) as id, present(timepoint) as timepoint,
            present(batch) as batch, present(qc) as qc, {times.clock} as recorded_at,
            {times.instant} as instant, {days} as day_number
        from staged {times.joins}
        order by position
    """).pl()
