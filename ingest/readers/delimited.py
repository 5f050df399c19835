"""Text whose cells are separated by commas, tabs, semicolons, bars or spaces; compressed or not."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ingest.errors import InputError
from ingest.readers.archives import open_decompressed, read_chunks
from ingest.readers.footers import get_shape, is_footer
from ingest.readers.source import HEADER_SEARCH_ROWS, Source, find_header_row, find_unit_row, score_header
from ingest.size_limits import MAX_ROW_BYTES, check_width

_SEPARATORS = ",\t;|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ROW_TOO_LONG_MESSAGE = f"a row is longer than {MAX_ROW_BYTES >> 20} MB; look for a quote that is never closed"
_BLOCK_CELLS = 1 << 20
# GEO's series matrix has its table between these lines, below any number of lines that describe it.
TABLE_BEGIN = re.compile(r"(?m)^!\w+_table_begin[^\S\n]*(\n|$)")
_TABLE_END = re.compile(r"!\w+_table_end")


@dataclass(frozen=True)
class _TextLayout:
    path: Path
    separator: str
    skipped_line_count: int
    first_row: int
    heading_count: int
    width: int
    has_rows: bool


def open_delimited(path: Path, expected: Sequence[str], encoding: str | None) -> Source:
    with open_decompressed(path) as content:
        sample = content.read(MAX_ROW_BYTES)
    if not sample.strip():
        raise InputError("the file is empty")
    is_truncated = len(sample) == MAX_ROW_BYTES
    if is_truncated and not (sample := _trim_partial_line(sample)):
        raise InputError(_ROW_TOO_LONG_MESSAGE)
    text = sample.decode(encoding or _detect_encoding(sample)).removeprefix("\ufeff")
    begin = TABLE_BEGIN.search(text) if text.startswith(("!", "^")) else None
    preamble_line_count = text.count("\n", 0, begin.end()) if begin else 0
    lines = io.StringIO(text[begin.end() if begin else 0 :], newline="")
    csv.field_size_limit(MAX_ROW_BYTES)

    def read_first_rows(separator: str) -> list[list[str]]:
        lines.seek(0)
        rows = list(islice(_split_lines(lines, separator), HEADER_SEARCH_ROWS)) or [[]]
        check_width(max(map(len, rows)))
        return rows

    separator = max(_SEPARATORS, key=lambda s: max(score_header(row, expected) for row in read_first_rows(s)))
    rows = read_first_rows(separator)
    if not _is_table(rows, expected) and _is_space_separated(spaced := read_first_rows(" "), rows, expected):
        separator, rows = " ", spaced
    position = find_header_row(rows, expected)
    header = rows[position]
    lines.seek(0)
    if _has_row_names(header, rows[position + 1 :], separator, list(islice(lines, position, position + 2))):
        header = ["", *header]
    units = find_unit_row(header, rows[position + 1 :])
    header_rows = rows[: position + 1 + bool(units)]
    header_line_count = sum(1 + "".join(row).count("\n") for row in header_rows)
    lines.seek(0)
    layout = _TextLayout(
        path,
        separator,
        skipped_line_count=preamble_line_count + header_line_count,
        first_row=preamble_line_count + len(header_rows) + 1,
        heading_count=len(header),
        width=_infer_row_width(header, rows[len(header_rows) :]),
        has_rows=is_truncated or any(islice(lines, header_line_count, None)),
    )
    notes: list[str] = []

    def read_columns(columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        encoding_sample, line_count = _scan_file(path)
        file_encoding = encoding or _detect_encoding(encoding_sample)
        skipped_lines: list[tuple[int, str]] = []
        row_count = 0
        read_blocks = _read_spaced_blocks if separator == " " else _read_blocks
        for block in read_blocks(layout, file_encoding, [*columns, layout.width - 1], skipped_lines):
            row_count += len(block[-1])
            yield block[:-1]
        if layout.skipped_line_count + row_count < line_count:  # some cell holds a line break
            _check_quotes(layout, read_blocks(layout, file_encoding, range(layout.width), []))
        record_text_lines(notes, skipped_lines, has_table_begin=bool(begin))

    return Source(header[: layout.width], layout.first_row, read_columns, separator=separator, units=units, notes=notes)


def record_text_lines(notes: list[str], lines: Iterable[tuple[int, str]], *, has_table_begin: bool) -> None:
    """Add a note on the skipped `lines`, each a (row number, text) pair, to `notes`."""
    is_table_end = {number: bool(_TABLE_END.match(text)) for number, text in lines}
    if has_table_begin and not any(is_table_end.values()):
        raise InputError("the line that ends its table is missing, so the file has been cut short")
    numbers = [str(number) for number, is_end in is_table_end.items() if not is_end]
    note = f"a line of text is no row, and is passed over (row {', '.join(numbers[:10])})"
    if numbers and note not in notes:
        notes.append(note)


def _split_lines(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":  # columns may be aligned with any number of spaces
        return csv.reader((line.strip(" \r\n") + "\n" for line in lines), delimiter=" ", skipinitialspace=True)
    return csv.reader(lines, delimiter=separator)


def _is_table(rows: list[list[str]], expected: Sequence[str]) -> bool:
    return len(rows[find_header_row(rows, expected)]) > 1 and any(score_header(row, expected)[0] for row in rows)


def _is_space_separated(spaced: list[list[str]], rows: list[list[str]], expected: Sequence[str]) -> bool:
    """Return whether `spaced` fits better than `rows`, the same lines split by the most likely other separator."""
    position = find_header_row(spaced, expected)
    header = spaced[position]
    widths = {len(row) for row in spaced[position + 1 :] if any(row) and not is_footer(row)}
    found, other_found = (max(score_header(row, expected)[0] for row in item) for item in (spaced, rows))
    has_other_separator = position < len(rows) and len(rows[position]) > 1
    if has_other_separator or len(header) < 2 or found < other_found:
        return False
    return found > 1 or widths in ({len(header)}, {len(header) + 1})


def _has_row_names(header: list[str], rows: list[list[str]], separator: str, lines: list[str]) -> bool:
    """Return whether each row starts with a row name that has no heading, as R's `write.table` writes.

    `lines` are the header's and the next. A separator inside a cell of every row would look the same, so the file must
    also have R's quotes, or tabs, or nothing but numbers beside the names.
    """
    rows = [row for row in rows if any(row) and not is_footer(row)]
    if {len(row) for row in rows} != {len(header) + 1} or not all(row[-1].strip() for row in rows):
        return False
    cells = (cell for row in rows for cell in row[1:])
    is_matrix = separator == " " and all(re.fullmatch(r"NA|-?[\d.]+(e[-+]?\d+)?", cell) for cell in cells)
    has_unique_names = len({row[0] for row in rows}) == len(rows)
    return has_unique_names and (separator == "\t" or all(line.startswith('"') for line in lines) or is_matrix)


def _scan_file(path: Path) -> tuple[bytes, int]:
    """Return a sample of bytes for encoding detection, and the file's line count.

    ASCII is valid in every encoding, so the sample starts at the first chunk with a non-ASCII byte.
    """
    encoding_sample, line_count, chunk = b"", 0, b""
    for chunk in read_chunks(path):
        octets = np.frombuffer(chunk, np.uint8)
        line_count += int(np.count_nonzero(octets == ord("\n")) or np.count_nonzero(octets == ord("\r")))
        if not encoding_sample and not chunk.isascii():
            encoding_sample = chunk
        elif encoding_sample and len(encoding_sample) < MAX_ROW_BYTES:
            encoding_sample += chunk
    line_count += not chunk.rstrip(b"\0").endswith((b"\n", b"\r"))
    return _trim_partial_line(encoding_sample) if len(encoding_sample) >= MAX_ROW_BYTES else encoding_sample, line_count


def _read_blocks(
    layout: _TextLayout, encoding: str, columns: Sequence[int], skipped_lines: list[tuple[int, str]]
) -> Iterator[list[pa.Array]]:
    """Yield blocks of `columns`.

    A text line is added to `skipped_lines` and read as a blank row, to keep row numbers.
    """
    if not layout.has_rows:  # Arrow raises an error for a header alone
        return
    names, separator = [str(i) for i in range(layout.width)], layout.separator
    ragged_errors: list[InputError] = []
    skipped: deque[int] = deque()

    def handle_ragged_row(row: Any) -> str:
        number = row.number - layout.skipped_line_count + layout.first_row - 1
        try:
            _skip_row(layout, number, next(_split_lines([row.text], separator), []), skipped_lines)
        except InputError as error:
            ragged_errors.append(error)
            return "error"
        skipped.append(number)
        return "skip"

    read_options = pyarrow.csv.ReadOptions(
        use_threads=False,  # with threads, Arrow does not report a ragged row's number
        block_size=MAX_ROW_BYTES,
        skip_rows=layout.skipped_line_count,
        column_names=names,
        encoding=encoding,
    )
    parse_options = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=handle_ragged_row
    )
    convert_options = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        include_columns=list(dict.fromkeys([*(names[i] for i in columns), *names[layout.heading_count :]])),
    )
    next_row = layout.first_row
    with open_decompressed(layout.path) as content:
        try:
            for batch in pyarrow.csv.open_csv(content, read_options, parse_options, convert_options):
                for extra_column in map(batch.column, names[layout.heading_count :]):
                    if len(filled := extra_column.filter(pc.not_equal(pc.utf8_trim_whitespace(extra_column), ""))):
                        raise InputError(
                            f"'{filled[0]}' is to the right of the last heading; {_format_hint(separator)}"
                        )
                gaps: list[int] = []
                while skipped and skipped[0] <= next_row + len(batch) + len(gaps):
                    gaps.append(skipped.popleft() - next_row - len(gaps))
                if gaps:
                    indices = np.insert(np.arange(len(batch)), gaps, -1)
                    batch = batch.take(pa.array(indices, mask=indices < 0))
                next_row += len(batch)
                yield [batch.column(names[i]) for i in columns]
        except pa.ArrowInvalid:
            if ragged_errors:
                raise ragged_errors[-1] from None
            _check_encoding_and_row_size(layout, encoding)
            raise


def _check_encoding_and_row_size(layout: _TextLayout, encoding: str) -> None:
    """Raise `UnicodeError` for an invalid byte, or `InputError` for an oversized row.

    Arrow has one exception type for these and other failures, so a file that it rejects is read again for the cause.
    """
    row_bytes = 0

    def read_lines(text: io.TextIOWrapper) -> Iterator[str]:
        nonlocal row_bytes
        while line := text.readline(MAX_ROW_BYTES):
            if (row_bytes := row_bytes + len(line.encode())) >= MAX_ROW_BYTES:
                raise InputError(_ROW_TOO_LONG_MESSAGE)
            yield line

    with open_decompressed(layout.path) as content:
        lines = read_lines(io.TextIOWrapper(content, encoding, newline=""))
        for _ in islice(lines, layout.skipped_line_count):  # a preamble may have unbalanced quotes
            row_bytes = 0
        for _ in _split_lines(lines, layout.separator):
            row_bytes = 0


def _read_spaced_blocks(
    layout: _TextLayout, encoding: str, columns: Sequence[int], skipped_lines: list[tuple[int, str]]
) -> Iterator[list[pa.Array]]:
    """Like `_read_blocks`, for space-separated text. Arrow cannot treat a run of spaces as one separator."""
    with open_decompressed(layout.path) as content:
        lines = islice(io.TextIOWrapper(content, encoding), layout.skipped_line_count, None)
        numbered = enumerate(_split_lines(lines, " "), layout.first_row)
        while block := list(islice(numbered, 1 + _BLOCK_CELLS // layout.width)):
            for number, row in block:
                if len(row) != layout.width:
                    _skip_row(layout, number, row, skipped_lines)
                    row[:] = [""] * layout.width
            yield [pa.array([row[i] for _, row in block], pa.string()) for i in columns]


def _skip_row(layout: _TextLayout, number: int, cells: list[str], skipped_lines: list[tuple[int, str]]) -> None:
    """Raise `InputError` for a row of the wrong width, unless it is blank or a line of text."""
    if not "".join(cells).strip(' \t"\x1a'):
        return
    # In space-separated text, a row of words may be data, so only a line with a marker counts as text.
    is_marked = layout.separator == " " and re.match(r"[*#!(]|\w+:$", cells[0])
    if not (is_marked or is_footer(cells)):
        raise InputError(
            f"row {number} has {len(cells)} cells where {layout.width} are expected; "
            f"{_format_hint(layout.separator)}, or a file cut short"
        )
    skipped_lines.append((number, cells[0]))


def _format_hint(separator: str) -> str:
    return f"look for a stray '{separator}' or quote"


def _infer_row_width(header: list[str], rows: list[list[str]]) -> int:
    """Return the number of cells in a row, allowing a trailing separator on all rows or on the header alone.

    If only some rows have one, a cell has shifted.
    """
    widths = {len(row) for row in rows if any(row) and not is_footer(row)}
    if len(widths) != 1:
        return len(header)
    width = widths.pop()
    extra_cells = [*header[width:], *(cell for row in rows for cell in row[len(header) :])]
    return len(header) if any(cell.strip() for cell in extra_cells) else width


def _trim_partial_line(sample: bytes) -> bytes:
    end = max(sample.rfind(b"\n"), sample.rfind(b"\r"), 0)
    return sample[: end & ~1 if b"\0" in sample[:1000] else end]  # UTF-16 has two bytes a character


def _detect_encoding(sample: bytes) -> str:
    """Return the first of `_ENCODINGS` that fits. charset_normalizer's ranking mistakes some UTF-8 for cp1252."""
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not matches:
        raise UnicodeError
    return min((name for match in matches for name in match.could_be_from_charset), key=_ENCODINGS.index)


def _check_quotes(layout: _TextLayout, blocks: Iterable[list[pa.Array]]) -> None:
    """Raise `InputError` for a stray quote, which merges rows into one cell and may leave no row ragged."""
    first_row = layout.first_row
    for block in blocks:
        for position, column in enumerate(block):
            for index in pc.indices_nonzero(pc.match_substring_regex(column, "[\r\n]")).to_pylist():
                row = [item[index].as_py() for item in block]
                if _contains_rows(row, position, layout.separator):
                    raise InputError(
                        f"row {first_row + index}: the quote before '{row[position].splitlines()[0][:40]}' is not "
                        "closed on that line, and takes in the rows below; delete the quote, or close it"
                    )
        first_row += len(block[0])


def _contains_rows(row: list[str], position: int, separator: str) -> bool:
    """Whether the lines of the cell `row[position]` are rows of the table, and not the lines of a note."""
    texts = [line for line in separator.join(row).splitlines() if line.strip()]
    offset = len(separator.join([*row[:position], "."]).splitlines()) - 1
    lines = [line.split(separator) for line in texts[offset : offset + len(row[position].splitlines())]]
    is_complete = [len(cells) == len(row) for cells in lines]
    shape = get_shape(row[0].split(separator)[0])
    has_same_shape = ["0" in shape and get_shape(cells[0]) == shape for cells in lines]
    if any(complete and same_shape for complete, same_shape in zip(is_complete[1:], has_same_shape[1:], strict=True)):
        return True
    return len(row) > 1 and all(is_complete) and (len(lines) > 2 or (len(lines) == 2 and len(row) > 3))
