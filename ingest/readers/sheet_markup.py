"""Reads sheet metadata from a workbook's XML: its extent, percent formats and uncalculated formulas."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

from ingest.size_limits import check_sheet_extent, is_sheet_extent_allowed

_PERCENT_FORMAT_IDS = {"9", "10"}
_QUOTED_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_FORMULA_WITHOUT_VALUE = re.compile(rb"(?:</f>|<f\b[^>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
_TINY_NUMBER = re.compile(rb"<v>-?(?:0\.0000|[\d.]+[eE]-)")
_MERGED_CELL = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_XLSB_DIMENSION = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim
_XLSB_CELL_BYTES = 14
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))


@dataclass
class SheetMarkup:
    """Rows and columns count from 0. The rows are listed by column."""

    percent_rows: dict[int, list[int]] = field(default_factory=dict)
    uncalculated_rows: dict[int, list[int]] = field(default_factory=dict)
    merged_rows: list[tuple[int, range]] = field(default_factory=list)  # a column, and the rows of one cell in it
    may_have_tiny_numbers: bool = True
    epoch: str = "excel"


class _CellRun(NamedTuple):
    """OpenDocument stores equal neighbouring cells once."""

    rows: range
    columns: range
    value_type: str | None
    row_span: int


def read_sheet_markup(archive: zipfile.ZipFile, sheet: str) -> SheetMarkup:
    """Read the markup of `sheet`. A very sparse sheet is rejected, because its whole extent is loaded into memory."""
    if "xl/workbook.xml" in archive.namelist():
        return _read_xlsx(archive, sheet)
    for part in archive.infolist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.bin", part.filename):
            with archive.open(part) as stream:
                for record in _XLSB_DIMENSION.findall(stream.read(4096))[:1]:
                    _, last_row, _, last_column = struct.unpack("<4I", record)
                    check_sheet_extent(sheet, last_row + 1, last_column + 1, part.file_size // _XLSB_CELL_BYTES)
    return SheetMarkup()


def _read_xlsx(archive: zipfile.ZipFile, sheet: str) -> SheetMarkup:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    text = archive.read(_find_sheet_part(archive, workbook, sheet))
    is_1904 = any(item.get("date1904") in ("1", "true") for item in workbook.iterfind("{*}workbookPr"))
    has_prefixes = b"<sheetData" not in text
    markup = SheetMarkup(
        may_have_tiny_numbers=has_prefixes or bool(_TINY_NUMBER.search(text)),
        epoch="excel_1904" if is_1904 else "excel",
    )
    markup.merged_rows = [
        (_get_column_index(letters.decode()), range(int(first) - 1, int(last)))
        for letters, first, last in _MERGED_CELL.findall(text, max(text.rfind(b"sheetData>"), 0))
    ]
    # Libraries that do not evaluate formulas store 0 for each, and set a flag to recalculate on load.
    is_stale = any(item.get("fullCalcOnLoad") in ("1", "true") for item in workbook.iterfind("{*}calcPr"))
    percent_styles = _list_percent_styles(archive)
    has_suspect_formulas = b"<f" in text and (is_stale or _FORMULA_WITHOUT_VALUE.search(text))
    if not (has_prefixes or percent_styles or has_suspect_formulas) and _has_allowed_extent(text):
        return markup
    zero_rows: dict[int, list[int]] = {}
    row_count = column_count = filled_count = 0
    for row, column, cell in _iterate_xlsx_cells(text):
        value = cell.findtext("{*}v")
        if cell.find("{*}f") is not None:
            if not value and cell.get("t") != "str":
                markup.uncalculated_rows.setdefault(column, []).append(row)
            elif value == "0":
                zero_rows.setdefault(column, []).append(row)
            else:
                is_stale = False
        if value and cell.get("s") in percent_styles and cell.get("t", "n") == "n":
            markup.percent_rows.setdefault(column, []).append(row)
        row_count, column_count, filled_count = max(row_count, row + 1), max(column_count, column + 1), filled_count + 1
    check_sheet_extent(sheet, row_count, column_count, filled_count)
    for column, rows in zero_rows.items() if is_stale else ():
        markup.uncalculated_rows.setdefault(column, []).extend(rows)
    return markup


def _find_sheet_part(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet: str) -> str:
    element = next(item for item in workbook.iterfind(".//{*}sheet") if item.get("name") == sheet)
    relation_id = next(value for key, value in element.items() if key.endswith("}id"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(item.attrib["Target"] for item in relations if item.get("Id") == relation_id)
    return str(PurePosixPath("/xl", target)).lstrip("/")


def _list_percent_styles(archive: zipfile.ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    format_ids = _PERCENT_FORMAT_IDS | {
        item.attrib["numFmtId"]
        for item in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _QUOTED_IN_FORMAT.sub("", item.get("formatCode", ""))
    }
    return {str(i) for i, item in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if item.get("numFmtId") in format_ids}


def _has_allowed_extent(text: bytes) -> bool:
    """Return whether the sheet's stated extent, which includes cells that are only formatted, is within the limit."""
    stated = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', text[:4096])
    last = re.match(rb'<row r="(\d+)"', text[text.rfind(b"<row ") :][:32])
    if not stated or not last or int(last[1]) > int(stated[2]):
        return False
    return is_sheet_extent_allowed(int(stated[2]), _get_column_index(stated[1].decode()) + 1, text.count(b"</c>"))


def _iterate_xlsx_cells(text: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """Yield the non-empty cells. A row or cell with no reference follows the previous one."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(text)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _get_column_index(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else column + 1
                if len(cell):
                    yield row, column, cell
            element.clear()


def _get_column_index(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def read_ods_markups(archive: zipfile.ZipFile) -> dict[str, SheetMarkup]:
    """As `read_sheet_markup`, for every sheet of an OpenDocument file."""
    markups, runs, row = {}, list[_CellRun](), 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                rows, column = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1))), 0
                for cell in element:
                    columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                    value_type = cell.get(f"{_OFFICE}value-type")
                    if value_type or (cell.get(f"{_TABLE}formula") and not len(cell)):
                        runs.append(
                            _CellRun(rows, columns, value_type, int(cell.get(f"{_TABLE}number-rows-spanned", 1)))
                        )
                    column = columns.stop
                row = rows.stop
                element.clear()
            elif element.tag == f"{_TABLE}table":
                name = element.attrib[f"{_TABLE}name"]
                markups[name], runs, row = _summarise_runs(name, runs), [], 0
    return markups


def _summarise_runs(sheet: str, runs: list[_CellRun]) -> SheetMarkup:
    markup = SheetMarkup()
    if runs:
        check_sheet_extent(sheet, runs[-1].rows.stop, max(run.columns.stop for run in runs), len(runs))
    for rows, columns, value_type, row_span in runs:
        if row_span > 1:
            markup.merged_rows.append((columns.start, range(rows.start, rows.start + row_span)))
        for column in columns if value_type in ("percentage", None) else ():
            (markup.percent_rows if value_type else markup.uncalculated_rows).setdefault(column, []).extend(rows)
    return markup
