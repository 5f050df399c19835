"""Writes the rows of a query as a table for people, or as CSV or JSON for programs."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from ingest.errors import InputError

# A spreadsheet would run text that starts so. An apostrophe before it keeps it text.
FORMULA_START = re.compile(r"^[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_BLOCK_ROWS = 1000


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def write_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], output_format: Format) -> None:
    if output_format is Format.CSV:
        _write_buffered((",".join(map(_as_csv, row)) or '""') + "\n" for row in chain([columns], rows))
    elif output_format is Format.JSON:
        if duplicates := sorted({name for name in columns if columns.count(name) > 1}):
            raise InputError(f"JSON needs a different name for each column; rename with `as`: {', '.join(duplicates)}")
        encode = json.JSONEncoder(default=str).encode
        records = (encode(dict(zip(columns, map(_as_json, row), strict=True))) for row in rows)
        _write_buffered(chain("[", (f"{',' if i else ''}\n  {record}" for i, record in enumerate(records)), ["\n]\n"]))
    else:
        print(format_table(columns, list(rows)))


def _write_buffered(chunks: Iterator[str]) -> None:
    """In blocks, since a terminal or an unbuffered stream makes a system call of each write."""
    while block := "".join(islice(chunks, _BLOCK_ROWS)):
        sys.stdout.write(block)


def format_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    cells = [list(columns), *([_format_cell(value) for value in row] for row in rows)]
    widths = [max(len(row[i]) for row in cells) for i in range(len(columns))]
    is_text = [any(isinstance(row[i], str) for row in rows) for i in range(len(columns))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.ljust(width) if is_left_aligned else cell.rjust(width)
            for cell, width, is_left_aligned in zip(row, widths, is_text, strict=True)
        ).rstrip()
        for row in cells
    )


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1 else f"{value:.3f}".rstrip("0").rstrip(".")
    text = "" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _as_csv(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, (int, float)):
        return str(value)
    return _escape_csv_text(value) if isinstance(value, str) else _quote_csv_field(str(value))


@lru_cache(maxsize=4096)
def _escape_csv_text(text: str) -> str:
    return _quote_csv_field(f"'{text}" if FORMULA_START.match(text) else text)


def _quote_csv_field(text: str) -> str:
    """The csv module leaves a lone carriage return, a semicolon or a tab unquoted, where a spreadsheet may split."""
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _as_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
