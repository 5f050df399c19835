"""Writes one table in each format that ingest reads."""

import io
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import pandas as pd
import polars as pl
import pyreadstat
import rdata
import xlsxwriter

from ingest.load import load_raw_tables
from ingest.study import load_study
from tests.studies import write_study


def run_ingest(directory):
    """Ingest alone, which is quicker than building models too."""
    connection = duckdb.connect(config={"threads": 1})
    load_raw_tables(load_study(directory), connection, lambda _: None)
    return connection


def ingest_ward(directory, patients, dataset_keys="", **files):
    """Ingests one dataset, from the keys of its patients table and its other keys."""
    return run_ingest(
        write_study(directory, f"datasets: {{ward: {{patients: {{{patients}}}, {dataset_keys}}}}}", **files)
    )


def as_workbook(*sheets, **options):
    with xlsxwriter.Workbook(
        stream := io.BytesIO(), {"default_date_format": "dd/mm/yyyy hh:mm", **options}
    ) as workbook:
        for rows in sheets:
            sheet = workbook.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
                for column, cell in enumerate(row):
                    if isinstance(cell, str) and cell.startswith("#"):
                        sheet.write_formula(number, column, "=1/0", None, cell)
    return stream.getvalue()


def as_zip(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def _write_german_csv(frame, path):
    text = frame.write_csv(
        separator=";",
        decimal_comma=True,
        datetime_format="%d.%m.%Y %H:%M",
        date_format="%d.%m.%Y",
        line_terminator="\r\n",
    )
    path.write_bytes(f"sep=;\r\nExport für Studie\r\n\r\n{text}\r\nErstellt von der IT\r\n".encode("cp1252"))


def _write_american_tsv(frame, path):
    frame = frame.rename(lambda name: f" {name.upper()} ")
    text = frame.write_csv(
        separator="\t", datetime_format="%m/%d/%Y %I:%M %p", date_format="%b %d, %Y", null_value="NA"
    )
    path.write_bytes(text.encode("utf-16"))


def _write_rds(frame, path):
    dated = frame.with_columns(pl.col(pl.Datetime, pl.Date).cast(pl.String), pl.col(pl.Int64).cast(pl.Float64))
    columns = {name: dated[name].to_numpy() for name in dated.columns}
    rdata.write_rds(path, pd.DataFrame({name: pd.Series(cells, dtype=cells.dtype) for name, cells in columns.items()}))


def _write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection:
        frame.to_pandas().to_sql("exported", connection, index=False)


WRITERS = {
    "csv": lambda frame, path: frame.write_csv(path),
    "de.csv": _write_german_csv,
    "txt": _write_american_tsv,
    "xlsx": lambda frame, path: path.write_bytes(as_workbook([["Export"], [], frame.columns, *frame.rows()])),
    "parquet": lambda frame, path: frame.write_parquet(path),
    "zip": lambda frame, path: path.write_bytes(as_zip(**{"export/table.csv": frame.write_csv()})),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
    "rds": _write_rds,
    "sqlite": _write_sqlite,
}


def write_table(frame, directory, name, file_format):
    """Returns the keys that name the table in a study file."""
    WRITERS[file_format](frame, directory / f"{name}.{file_format}")
    if file_format == "sqlite":
        return f"url: 'sqlite:///{name}.sqlite', query: select * from exported"
    return f"file: {name}.{file_format}"
