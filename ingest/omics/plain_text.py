"""Parses a large, regular text file. The libraries are several times slower, mostly in splitting the cells."""

import csv
import io
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from ingest.errors import wrap_read_errors
from ingest.files import SourceFile
from ingest.omics.numbers import CellBlock, Indices
from ingest.omics.plates import Readings
from ingest.readers.archives import get_disk_path, open_decompressed
from ingest.readers.delimited import TABLE_BEGIN, record_text_lines
from ingest.readers.footers import is_footer
from ingest.size_limits import MAX_ROW_BYTES, check_expansion

_BLOCK_BYTES = 1 << 23
_NEWLINE, _RETURN, _QUOTE, _MINUS, _POINT, _ZERO = b'\n\r"-.0'
_MAX_DIGITS = 18  # the most that an integer can hold
_POWERS_OF_TEN = 10.0 ** np.arange(_MAX_DIGITS + 1)


class IrregularTextError(Exception):
    """The file needs the general reader, which is slower but gives specific error messages."""


def read_blocks(file: SourceFile) -> Iterator[tuple[Indices, CellBlock]]:
    """Yield blocks of consecutive rows: their source row numbers, and their cells in row-major order."""
    separator, header, blocks = str(file.source.separator), file.source.header, _read_line_blocks(file)
    header_lines = next(blocks).decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")
    heading = header_lines[-2 if file.source.units and len(header_lines) > 1 else -1].removesuffix("\r")
    # R's `write.table` gives the row names no heading.
    if "\r" in heading or header not in ((cells := _split_line(heading, separator)), ["", *cells]):
        raise IrregularTextError
    first_row = file.source.first_row
    footers: dict[int, str] = {}
    for text in blocks:
        if not text.endswith(b"\n"):
            raise IrregularTextError
        row_count = int(np.count_nonzero(np.frombuffer(text, np.uint8) == _NEWLINE))
        rows = np.arange(first_row, first_row + row_count)
        first_row += row_count
        if (block := _split_cells(text, row_count, separator, len(header))) is None:
            lines = dict(zip(rows.tolist(), io.BytesIO(text), strict=True))
            footers |= _remove_short_lines(lines, separator, len(header))
            rows = np.array(list(lines), int)
            if (block := _split_cells(b"".join(lines.values()), len(rows), separator, len(header))) is None:
                raise IrregularTextError
        if len(rows):
            yield rows, block
    with wrap_read_errors(file.name):
        record_text_lines(file.source.notes, footers.items(), has_table_begin=any(map(TABLE_BEGIN.match, header_lines)))


def _split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator), [])


def _split_cells(text: bytes, row_count: int, separator: str, width: int) -> CellBlock | None:
    """Return None unless each of the `row_count` lines of `text` has `width` cells, or is one of a few blank lines."""
    cell_count = row_count * width
    # Only blank lines give more cells than bytes, and thousands of them would fill the memory.
    if cell_count > len(text):
        return None
    starts, numbers = np.empty(cell_count + 1, np.int32), np.empty(cell_count, np.float32)
    if not _scan_cells(np.frombuffer(text, np.uint8), ord(separator), width, starts, numbers):
        return None
    cells = pa.Array.from_buffers(pa.binary(), cell_count, [None, pa.py_buffer(starts), pa.py_buffer(text)])
    return CellBlock(numbers, partial(_decode_cells, cells))


def _remove_short_lines(lines: dict[int, bytes], separator: str, width: int) -> dict[int, str]:
    """Remove the blank lines and footers from `lines`, which are by row number, and return the footers."""
    footers = {}
    for row, line in list(lines.items()):
        if line.count(separator.encode()) < width - 1:
            text = line.decode(errors="replace").rstrip("\r\n")
            if text.strip(f' \t"\x1a{separator}'):
                if "\r" in text or text.count('"') % 2 or not is_footer(_split_line(text, separator)):
                    raise IrregularTextError
                footers[row] = text
            del lines[row]
    return footers


def _read_line_blocks(file: SourceFile) -> Iterator[bytes]:
    """Yield the lines above the first row, then blocks that end with a line break unless a row is too long."""
    with wrap_read_errors(file.name), open_decompressed(file.path) as content:
        stream = io.BufferedReader(content)  # type: ignore[type-var]
        compressed_size, total = get_disk_path(file.path).stat().st_size, 0
        yield b"".join(stream.readline(MAX_ROW_BYTES) for _ in range(file.source.first_row - 1))
        while start := stream.read(_BLOCK_BYTES):
            rest = stream.readline(MAX_ROW_BYTES)
            check_expansion(compressed_size, total := total + len(start) + len(rest))
            is_unterminated = len(rest) < MAX_ROW_BYTES and not (rest or start).endswith(b"\n")
            yield b"".join([start, rest, b"\n" * is_unterminated])


def _decode_cells(cells: pa.Array, indices: Indices) -> pl.Series:
    try:
        texts = pl.Series(pc.binary_slice(cells.take(indices), 0, -1).cast(pa.large_string()))
    except pa.ArrowInvalid:
        raise IrregularTextError from None
    return texts.str.replace(r'^"(.*)"\r?$', "$1").str.replace_all('""', '"', literal=True).str.strip_chars_end("\r")


@njit(cache=True, nogil=True)
def _scan_cells(
    text: NDArray[np.uint8], separator: int, width: int, starts: NDArray[np.int32], numbers: Readings
) -> bool:
    """Fill `starts` with cell offsets and `numbers` with plain numbers, else NaN.

    Return False for a ragged row or an unclosed quote.
    """
    offset = starts[0] = 0
    for row in range(len(numbers) // width):
        if text[offset + (text[offset] == _RETURN)] == _NEWLINE:
            numbers[row * width : (row + 1) * width] = np.nan
            offset += 1 + (text[offset] == _RETURN)
            starts[row * width + 1 : (row + 1) * width + 1] = offset
            continue
        for cell in range(row * width, (row + 1) * width):
            is_negative = text[offset] == _MINUS
            offset += is_negative
            digits, n_digits, point = 0, 0, -1
            while n_digits < _MAX_DIGITS:
                if _ZERO <= text[offset] <= _ZERO + 9:
                    digits = 10 * digits + (text[offset] - _ZERO)
                    n_digits += 1
                elif text[offset] == _POINT and point < 0:
                    point = n_digits
                else:
                    break
                offset += 1
            offset += text[offset] == _RETURN and text[offset + 1] == _NEWLINE
            if n_digits and (text[offset] == separator or text[offset] == _NEWLINE):
                magnitude = digits / _POWERS_OF_TEN[n_digits - point if point >= 0 else 0]
                numbers[cell] = -magnitude if is_negative else magnitude
            else:
                numbers[cell] = np.nan
            can_quote, is_quoted = text[starts[cell]] == _QUOTE, False
            while text[offset] != _NEWLINE and (is_quoted or text[offset] != separator):
                is_quoted ^= can_quote and text[offset] == _QUOTE
                offset += 1
            if is_quoted or (text[offset] == _NEWLINE) != (cell + 1 == (row + 1) * width):
                return False
            offset += 1
            starts[cell + 1] = offset
    return True
