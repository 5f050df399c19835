"""Many files with the same columns, read as one table: a file for each patient, or a source's glob."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ingest.errors import InputError, wrap_read_errors
from ingest.mappings import FILE_ID_COLUMN
from ingest.readers.archives import read_heads
from ingest.readers.footers import FOOTER_SEARCH_ROWS, count_footer_rows, is_footer
from ingest.readers.source import ColumnOrigin, RowOrigins, Source, find_column_index, find_unit_row

_BATCH_BYTES = 1 << 22
_UNIT_SEARCH_ROWS = 4


@dataclass(frozen=True)
class _ReadFile:
    row_count: int
    first_row: int = 2
    source: Source | None = None  # None for plain text that was parsed in a batch


def open_file_set(
    directory: Path, names: Sequence[str], open_file: Callable[[Path], Source], id_pattern: str | None
) -> Source:
    """Open the files `names` with the columns of the first.

    With `id_pattern`, `FILE_ID_COLUMN` is added: the pattern's group in each file's name.
    """
    with wrap_read_errors(names[0]):
        first = open_file(directory / names[0])
    ids = None if id_pattern is None else pa.array([_extract_id(name, id_pattern) for name in names])
    reader = _FileSetReader(directory, names, open_file, first, ids)
    return replace(
        first,
        header=first.header if ids is None else [*first.header, FILE_ID_COLUMN],
        first_row=1,
        read=reader.read_columns,
        find_numbers=lambda position: reader.concatenate_masks(position, lambda source: source.find_numbers),
        find_percentages=lambda position: reader.concatenate_masks(position, lambda source: source.find_percentages),
        find_origin=reader.find_origin,
        notes=reader.notes,
    )


def _extract_id(name: str, pattern: str) -> str:
    match = re.search(pattern, Path(name).name)
    if not match or not match[1]:
        raise InputError(f"{name}: its name does not match '{pattern}', the pattern of id_from_file_name.")
    return match[1]


class _FileSetReader:
    """Small text files with the first one's header line are parsed in batches. Any other has its own reader."""

    def __init__(
        self,
        directory: Path,
        names: Sequence[str],
        open_file: Callable[[Path], Source],
        first: Source,
        ids: pa.Array | None,
    ) -> None:
        self._paths = [directory / name for name in names]
        self._names = names
        self._open_file = open_file
        self._first = first
        self._ids = ids
        self._files: list[_ReadFile] = []
        self._origins: RowOrigins | None = None
        self.notes: list[str] = []

    def read_columns(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        self._files, self._origins = [], None
        stored = sorted({0, *columns} - {len(self._first.header)})
        for file_indices, block in self._read_blocks(stored):
            cells = dict(zip(stored, block, strict=True))
            if self._ids is not None:
                is_filled = reduce(pc.or_, (pc.fill_null(pc.not_equal(column, ""), False) for column in block))
                cells[len(self._first.header)] = pc.if_else(is_filled, self._ids.take(file_indices), None)
            yield [cells[position] for position in columns]

    def find_origin(self, position: int) -> ColumnOrigin:
        counts = np.array([file.row_count for file in self._files], np.int64)
        if self._origins is None or len(self._origins.rows) != counts.sum():
            offsets = np.array([file.first_row for file in self._files], np.int64) - (np.cumsum(counts) - counts)
            file_indices = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            self._origins = RowOrigins(self._names, file_indices, np.arange(counts.sum()) + offsets[file_indices])
        return ColumnOrigin([*self._first.header, FILE_ID_COLUMN][position], self._origins)

    def concatenate_masks(
        self, position: int, get_finder: Callable[[Source], Callable[[int], pa.Array | bool]]
    ) -> pa.Array | bool:
        if position == len(self._first.header):
            return False
        masks = [
            get_finder(file.source)(self._find_position(file.source, position)) if file.source else False
            for file in self._files
        ]
        if all(mask is False for mask in masks):
            return False
        arrays = (np.broadcast_to(mask, file.row_count) for mask, file in zip(masks, self._files, strict=True))
        return pa.array(np.concatenate(list(arrays)).astype(bool))

    def _read_blocks(self, columns: list[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        """Yield blocks of `columns`, each with the index of every row's file."""
        batch: list[bytes] = []
        batch_size = 0
        for body in self._iterate_plain_bodies():
            if body is not None:
                batch.append(body)
                batch_size += len(body)
            if body is None or batch_size >= _BATCH_BYTES:
                yield from self._parse_batch(batch, columns)
                batch, batch_size = [], 0
            if body is None:
                yield from self._read_next_file(columns)
        yield from self._parse_batch(batch, columns)

    def _iterate_plain_bodies(self) -> Iterator[bytes | None]:
        """Yield the lines below each file's header, or None for a file that needs its own reader."""
        if self._first.separator in (None, " ") or self._first.first_row != 2:
            yield from [None] * len(self._paths)
            return
        heads, first_header = read_heads(self._paths, _BATCH_BYTES), None
        for name in self._names:
            with wrap_read_errors(name):
                content = next(heads)
            header, _, body = content.replace(b"\r\n", b"\n").partition(b"\n")
            first_header = header if first_header is None else first_header
            body += b"\n" if body and not body.endswith(b"\n") else b""
            is_complete = len(content) < _BATCH_BYTES and header == first_header and b"\r" not in header
            yield body if is_complete and self._is_plain(body) else None

    def _is_plain(self, body: bytes) -> bool:
        """Return whether `body` is ASCII with no row of units and no footer."""
        if not body.isascii() or b"\r" in body or b"\0" in body:
            return False
        lines = [*body.split(b"\n", _UNIT_SEARCH_ROWS)[:-1], body.rstrip().rpartition(b"\n")[2]]
        *rows, last = (next(csv.reader([line.decode()], delimiter=str(self._first.separator))) for line in lines)
        return not find_unit_row(self._first.header, rows) and not is_footer(last or [""])

    def _parse_batch(self, bodies: list[bytes], columns: list[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        counts = [body.count(b"\n") for body in bodies]
        names = [str(position) for position in range(len(self._first.header))]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(b"".join(bodies)),
                pyarrow.csv.ReadOptions(use_threads=False, column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self._first.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), include_columns=[names[i] for i in columns]
                ),
            )
        except pa.ArrowInvalid:
            table = None
        # A ragged row, or a quote that spans lines: each file's own reader accepts it or names the cause.
        if table is None or len(table) != sum(counts):
            for _ in bodies:
                yield from self._read_next_file(columns)
            return
        file_indices = np.repeat(np.arange(len(bodies)) + len(self._files), counts)
        self._files += map(_ReadFile, counts)
        yield file_indices, [column.combine_chunks() for column in table.columns]

    def _read_next_file(self, columns: list[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        index = len(self._files)
        with wrap_read_errors(self._names[index]):
            source = self._open_file(self._paths[index])
            positions = [self._find_position(source, position) for position in columns]
            self._check_statements(source, dict(zip(columns, positions, strict=True)))
            parts = [
                pa.table([cells.cast(pa.string()) for cells in block], list(map(str, columns)))
                for block in source.read(positions)
            ]
        table = pa.concat_tables(parts) if parts else pa.table({})
        self._files.append(_ReadFile(len(table), source.first_row, source))
        self.notes += [f"in {self._names[index]}, {note}" for note in source.notes]
        last_rows = [list(row.values()) for row in table.slice(max(len(table) - FOOTER_SEARCH_ROWS, 0)).to_pylist()]
        while last_rows and not any(last_rows[-1]):
            last_rows.pop()
        if footer_count := count_footer_rows(last_rows):
            end = max(len(table) - FOOTER_SEARCH_ROWS, 0) + len(last_rows) - footer_count
            self.notes.append(f"in {self._names[index]}, from row {source.first_row + end} on is a footer")
            table = table.take(pa.array(np.arange(len(table)), mask=np.arange(len(table)) >= end))
        for block in table.to_batches():
            yield np.full(len(block), index), block.columns

    def _find_position(self, source: Source, position: int) -> int:
        """Return the position in `source` of the first file's column at `position`."""
        if source.header == self._first.header:
            return position
        try:
            return find_column_index(self._first.header[position], source.header)
        except ValueError as error:
            raise InputError(f"unlike {self._names[0]}, it {error}") from None

    def _check_statements(self, source: Source, positions: dict[int, int]) -> None:
        """Raise `InputError` if `source` states other units or value labels than the first file, which apply to all."""
        for position, own in positions.items():
            if (source.units.get(own), source.labels.get(own)) != (
                self._first.units.get(position),
                self._first.labels.get(position),
            ):
                raise InputError(
                    f"the column '{source.header[own]}' has other units or value labels than in {self._names[0]}; "
                    "map such files as tables of their own"
                )
