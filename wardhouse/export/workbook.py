"""One xlsx workbook, with a sheet for each table. Text is written as text, never as a formula, link or number."""

import io
from collections import Counter
from pathlib import Path

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from ingest.errors import InputError
from wardhouse.export.contents import ExportTable

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS, _MAX_NAME_LENGTH = 1_048_575, 16_384, 32_767, 31
_TRUNCATION_NOTE = " [CUT: too long for a cell; the other formats have it whole]"
_OPTIONS = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
_MIN_COLUMN_WIDTH = 18


def write_workbook(tables: list[ExportTable], path: Path) -> None:
    shapes = [table.rows.shape for table in tables]
    for table, (n_rows, n_columns) in zip(tables, shapes, strict=True):
        if n_rows > _MAX_ROWS or n_columns > _MAX_COLUMNS:
            raise InputError(
                f"{table.name} has {n_rows:,} rows and {n_columns:,} columns, more than a sheet holds. "
                "Export Parquet or CSV, or choose other tables with --table."
            )
    archive = io.BytesIO()  # xlsxwriter leaves a file open after a failed write, and its finalizer prints a traceback
    with xlsxwriter.Workbook(archive, {**_OPTIONS, "tmpdir": path.parent, "use_zip64": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for table, name, (n_rows, n_columns) in zip(tables, _assign_sheet_names(tables), shapes, strict=True):
            sheet = workbook.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, n_rows, n_columns - 1)
            for index, column in enumerate(table.rows.columns):
                sheet.set_column(index, index, max(len(column) + 4, _MIN_COLUMN_WIDTH))
                sheet.write_string(0, index, column, bold)
            for index, row in enumerate((row for block in table.iter_blocks() for row in block.iter_rows()), 1):
                sheet.write_row(index, 0, row)
    path.write_bytes(archive.getbuffer())


def _assign_sheet_names(tables: list[ExportTable]) -> list[str]:
    names = [table.name[:_MAX_NAME_LENGTH] for table in tables]
    name_counts = Counter([*names, "history"])  # reserved by Excel
    return [name if name_counts[name] == 1 else f"{name[: _MAX_NAME_LENGTH - 4]} {i}" for i, name in enumerate(names)]


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *_: object) -> int:
    if len(text) > _MAX_CHARACTERS:
        text = text[: _MAX_CHARACTERS - len(_TRUNCATION_NOTE)] + _TRUNCATION_NOTE
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would parse it as rich-text markup
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text)
