"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.errors import InputError, format_suggestion
from ingest.readers.archives import make_seekable
from ingest.readers.sheet_markup import SheetMarkup, read_ods_markups, read_sheet_markup
from ingest.readers.source import HEADER_SEARCH_ROWS, Source, find_header_row, find_unit_row, score_header
from ingest.readers.typed import as_text
from ingest.size_limits import check_expansion

_UNCALCULATED = "#UNCALCULATED!"
_ERROR_CELLS = {"NA": "#N/A", "Div0": "#DIV/0!", "Name": "#NAME?"}


def open_workbook(path: Path, expected: Sequence[str], sheet: str | None) -> Source:
    content = make_seekable(path)

    @cache
    def open_reader() -> fastexcel.ExcelReader:
        return fastexcel.read_excel(content if isinstance(content, Path) else content.getvalue())

    markups = _read_markups(content, sheet, open_reader)
    sources = [
        source for name, markup in markups.items() if (source := _open_sheet(open_reader(), name, markup, expected))
    ]
    if not sources:
        raise InputError("the file is empty")
    complete = [
        source for source in sources if score_header(source.header, expected) == score_header(expected, expected)
    ]
    if len(complete) > 1:
        names = " and ".join(f"'{source.sheet}'" for source in complete)
        raise InputError(f"the sheets {names} each have these columns; choose one with 'sheet:'")
    return max(sources, key=lambda source: score_header(source.header, expected))


def _read_markups(
    content: Path | io.BytesIO, sheet: str | None, open_reader: Callable[[], fastexcel.ExcelReader]
) -> dict[str, SheetMarkup]:
    """Return the markup of `sheet`, or of every sheet if it is None."""

    def list_names() -> list[str]:
        if sheet is not None and sheet not in open_reader().sheet_names:
            raise InputError(f"there is no sheet '{sheet}'. {format_suggestion(sheet, open_reader().sheet_names)}")
        return [sheet] if sheet else open_reader().sheet_names

    if not zipfile.is_zipfile(content):
        return {name: SheetMarkup() for name in list_names()}
    with zipfile.ZipFile(content) as archive:
        parts = archive.infolist()
        check_expansion(sum(part.compress_size for part in parts), sum(part.file_size for part in parts))
        if "content.xml" in archive.namelist():  # the library loads every sheet as it opens this format
            markups = read_ods_markups(archive)
            return {name: markups[name] for name in list_names()}
        return {name: read_sheet_markup(archive, name) for name in list_names()}


def _open_sheet(
    reader: fastexcel.ExcelReader, name: str, markup: SheetMarkup, expected: Sequence[str]
) -> Source | None:
    def load_sheet(cell_type: Any) -> fastexcel.ExcelSheet:
        return reader.load_sheet(name, header_row=None, skip_rows=0, dtypes=cell_type)

    sheet = load_sheet("string")
    if not sheet.height:
        return None
    first_column = sheet.selected_columns[0].absolute_index
    columns = _read_columns(sheet, markup, first_column)
    origins = _find_merge_origins(markup, first_column, len(columns), len(columns[0]))

    def unmerge_column(i: int, column: pa.Array) -> pa.Array:
        return column.take(origins[i]) if i in origins else column

    rows = [
        list(row)
        for row in zip(
            *(unmerge_column(i, column)[:HEADER_SEARCH_ROWS].to_pylist() for i, column in enumerate(columns)),
            strict=True,
        )
    ]
    position = find_header_row(rows, expected)
    units = find_unit_row(rows[position], rows[position + 1 :])
    start = position + 1 + bool(units)

    @cache
    def load_typed_cells(cell_type: str) -> pa.RecordBatch:
        return load_sheet(cell_type).to_arrow()

    def read_columns(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        block = []
        for i in positions:
            column = _round_times(columns[i])
            # fastexcel formats numbers with nine decimals, which turns 1e-12 into zero.
            if markup.may_have_tiny_numbers and pc.any(is_tiny := _match_pattern(column, r"^-?0(\.0000\d+)?$")).as_py():
                column = pc.coalesce(pc.if_else(is_tiny, as_text(load_typed_cells("float").column(i)), None), column)
            block.append(unmerge_column(i, column)[start:])
        yield block

    def find_percentages(i: int) -> pa.Array | bool:
        percent_rows = markup.percent_rows.get(first_column + i)
        return (
            unmerge_column(i, pa.array(np.isin(np.arange(len(columns[i])), percent_rows)))[start:]
            if percent_rows
            else False
        )

    return Source(
        [cell or "" for cell in rows[position]],
        start + 1,
        read_columns,
        sheet=name,
        units=units,
        epoch=markup.epoch,
        # Text is the only cell type that fastexcel does not convert to a boolean.
        find_numbers=lambda i: pc.is_valid(unmerge_column(i, load_typed_cells("boolean").column(i))[start:]),
        find_percentages=find_percentages,
    )


def _read_columns(sheet: fastexcel.ExcelSheet, markup: SheetMarkup, first_column: int) -> list[pa.Array]:
    """Read the sheet's columns. A failed or uncalculated formula becomes an error cell, not a blank."""
    cells, failed = sheet.to_arrow_with_errors()
    errors = [
        (row, column - first_column, _UNCALCULATED) for column, rows in markup.uncalculated_rows.items() for row in rows
    ]
    for error in failed.errors if failed else []:
        if kind := re.search(r"Error\((\w+)\)", error.detail):
            errors.append((*error.offset_position, _ERROR_CELLS.get(kind[1], f"#{kind[1].upper()}!")))
    changed: dict[int, list[str | None]] = {}
    for row, column, text in errors:
        if row < len(cells) and 0 <= column < cells.num_columns:
            if column not in changed:
                changed[column] = cells.column(column).to_pylist()
            changed[column][row] = text
    return [pa.array(changed[i], pa.string()) if i in changed else item for i, item in enumerate(cells.columns)]


def _find_merge_origins(markup: SheetMarkup, first_column: int, width: int, height: int) -> dict[int, pa.Array]:
    """Return, for each column with vertically merged cells, the row that holds each row's value."""
    origins: dict[int, np.ndarray] = {}
    for column, rows in markup.merged_rows:
        if 0 <= (i := column - first_column) < width and len(rows) > 1:
            if i not in origins:
                origins[i] = np.arange(height)
            origins[i][rows.start : rows.stop] = rows.start
    return {i: pa.array(rows) for i, rows in origins.items()}


def _match_pattern(column: pa.Array, pattern: str) -> pa.Array:
    return pc.fill_null(pc.match_substring_regex(column, pattern), False)


def _round_times(column: pa.Array) -> pa.Array:
    """Round `column` to seconds, as a spreadsheet displays it, because a fraction of a day is rarely exact."""
    has_fraction = _match_pattern(column, r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}$")
    times = pc.round_temporal(column.filter(has_fraction).cast(pa.timestamp("ms")), unit="second")
    return pc.replace_with_mask(column, has_fraction, as_text(times).cast(column.type))
