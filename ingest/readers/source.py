"""The `Source` that every reader returns, and header detection."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ingest.errors import format_suggestion
from ingest.heading_units import is_unit
from ingest.readers.footers import get_shape
from py_models.stats.arrays import Ints

HEADER_SEARCH_ROWS = 50
_NUMBER = re.compile(r"[<>=≤≥ +-]*[\d.,]*\d([\d.,:/ T-]*\d)?([eE][-+]?\d+)?%?")


@dataclass(frozen=True, eq=False)
class RowOrigins:
    """For each row of a table that is not one file: its file's index in `file_names`, or -1, and its row there."""

    file_names: Sequence[str]
    file_indices: NDArray[np.int32]
    rows: Ints


@dataclass(frozen=True)
class ColumnOrigin:
    heading: str
    rows: RowOrigins


@dataclass(frozen=True)
class Source:
    header: list[str]
    first_row: int  # the 1-based row number of the first data row
    # Yields blocks of consecutive rows, as a text array for each requested column position.
    read: Callable[[Sequence[int]], Iterator[list[pa.Array]]]
    sheet: str | None = None
    separator: str | None = None
    labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # by column position, then by value
    titles: Mapping[int, str] = field(default_factory=dict)  # a column's description, where the format has one
    compute_checksum: Callable[[], str] | None = None  # for a source that is not a file
    units: Mapping[int, str] = field(default_factory=dict)  # from a row of units, or from a column's type
    epoch: str | None = None  # the `date_epoch` of the format's own day numbers
    instants: frozenset[int] = frozenset()  # columns of UTC times, whose local time is unknown
    # For a column position, after `read`: whether each row's cell is stored as a number, or is shown as a percentage.
    # A scalar stands for the whole column.
    find_numbers: Callable[[int], pa.Array | bool] = lambda _: False
    find_percentages: Callable[[int], pa.Array | bool] = lambda _: False
    # For a query or a set of files, after `read`: where the cells at a column position are from. None if computed.
    find_origin: Callable[[int], ColumnOrigin | None] | None = None
    notes: list[str] = field(default_factory=list)  # notes on what `read` skipped


@lru_cache(maxsize=4096)
def normalize_heading(text: str) -> str:
    """Return `text` in a form that ignores case, whitespace and Unicode variants."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def find_column_index(column: str, header: list[str]) -> int:
    found = [i for i, heading in enumerate(header) if heading == column]
    found = found or [i for i, heading in enumerate(header) if normalize_heading(heading) == normalize_heading(column)]
    if not found:
        raise ValueError(f"has no column '{column}'. {format_suggestion(column, filter(None, header))}")
    if len(found) > 1:
        raise ValueError(f"has {len(found)} columns headed '{column}'; rename all but the one to use.")
    return found[0]


def score_header(row: Iterable[str | None], expected: Iterable[str]) -> tuple[int, int]:
    """Return the number of `expected` columns in `row` and, if that is 0, its number of cells, as a fallback rank."""
    cells = {normalize_heading(cell) for cell in row if cell}
    found = len(cells & {normalize_heading(column) for column in expected})
    return found, 0 if found else len(cells)


def find_header_row(rows: Sequence[Sequence[str | None]], expected: Sequence[str]) -> int:
    """Return the index of the first row with the best `score_header`, which skips any title rows."""
    best = max(range(len(rows)), key=lambda i: score_header(rows[i], expected))
    if best and not score_header(rows[best], expected)[0]:
        # The column of row names often has no heading, which leaves the header with a cell less than the rows.
        previous_row, row = rows[best - 1], rows[best]
        filled_count = sum(map(bool, previous_row))
        if 1 < filled_count == sum(map(bool, row)) - 1 and (len(previous_row) < len(row) or not previous_row[0]):
            return best - 1
    return best


def find_unit_row(header: Sequence[str | None], rows: Sequence[Sequence[str | None]]) -> dict[int, str]:
    """Return the units by column position, if the first of the `rows` below `header` is a row of units."""
    first, *data_rows = [[(cell or "").strip() for cell in row] for row in rows] or [[]]
    # The header may come again, with a row of units of its own.
    data_rows = list(takewhile(lambda row: not set(filter(None, header)) <= set(row), data_rows))
    units = {}
    for position, cell in enumerate(first):
        others = [row[position] for row in data_rows if position < len(row) and row[position]]
        if not re.search(r"[\w%]", cell) or cell in header[position : position + 1]:  # a heading may be merged down
            continue
        if _NUMBER.fullmatch(cell) or get_shape(cell) in map(get_shape, others):  # a data row
            return {}
        if 2 * sum(bool(_NUMBER.fullmatch(other)) for other in others) > len(others):
            units[position] = re.sub(r"^[(\[](.+)[)\]]$", r"\1", cell)
    return units if any(map(is_unit, units.values())) else {}
