"""Reads a table of many numeric columns, without allocating an array for each column of a large text file."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa

from ingest.decimal_marks import has_semicolons
from ingest.errors import InputError, wrap_read_errors
from ingest.files import SourceFile
from ingest.omics.labels import NAME_LABELS, convert_text_column, normalize_header
from ingest.omics.mapping import OmicsMapping
from ingest.omics.numbers import (
    CellBlock,
    Indices,
    UnknownDecimalMarkError,
    read_numbers,
    reformat_typed_cells,
    resolve_decimal_mark,
)
from ingest.omics.plates import Readings
from ingest.readers.archives import get_disk_path

_LARGE_FILE_BYTES = 1 << 19
MIN_WIDE_COLUMNS = 500
_BLOCK_CELLS = 1 << 21

# Each block has the source row numbers of consecutive rows, and their cells in row-major order.
CellBlocks = Iterator[tuple[Indices, CellBlock]]


@dataclass(frozen=True)
class Grid:
    labels: pl.DataFrame  # source_row and the text columns
    headings: list[str]  # of the numeric columns
    numbers: Readings  # (rows, numeric columns)
    rejected: pl.DataFrame  # row and column (indices into `numbers`), written and is_placeholder
    notes: list[str] = field(default_factory=list)

    def get_row_names(self) -> pl.Series:
        return self.labels.select(pl.coalesce(item for item in NAME_LABELS if item in self.labels)).to_series()

    def drop_rows(self, indices: Sequence[int]) -> Self:
        if not indices:
            return self
        is_kept, rejected = self._drop_rejections("row", len(self.labels), indices)
        return replace(self, labels=self.labels.filter(is_kept), numbers=self.numbers[is_kept], rejected=rejected)

    def drop_columns(self, indices: Sequence[int]) -> Self:
        if not indices:
            return self
        is_kept, rejected = self._drop_rejections("column", len(self.headings), indices)
        headings = list(compress(self.headings, is_kept))
        return replace(self, headings=headings, numbers=self.numbers.compress(is_kept, axis=1), rejected=rejected)

    def _drop_rejections(self, axis: str, count: int, indices: Sequence[int]) -> tuple[np.ndarray, pl.DataFrame]:
        """Return the mask of the `count` rows or columns that remain, and their rejected cells, renumbered."""
        is_kept, old_indices = ~np.isin(np.arange(count), indices), self.rejected[axis].to_numpy()
        renumbered = self.rejected.with_columns(pl.Series(axis, np.cumsum(is_kept)[old_indices] - 1))
        return is_kept, renumbered.filter(is_kept[old_indices])


def read_grid(file: SourceFile, table: OmicsMapping, labels: Mapping[str, int], numeric: Sequence[int]) -> Grid:
    """Read the `labels` columns as text and the `numeric` columns as numbers. Blank rows are dropped."""
    columns = np.array(numeric, int)

    def read_with_splitter(split: Callable[[str | None], CellBlocks]) -> Grid:
        # Inferring the decimal mark takes a separate pass, which most files do not need.
        with suppress(UnknownDecimalMarkError):
            if not has_semicolons(file):
                return _build_grid(split(table.decimal or "."), file, table, labels, columns, table.decimal)
        mark = resolve_decimal_mark(file, table, _iterate_numeric_cells(split(None), file, table, columns))
        return _build_grid(split(mark), file, table, labels, columns, mark)

    is_wide = len(file.source.header) >= MIN_WIDE_COLUMNS
    if file.source.separator and (is_wide or get_disk_path(file.path).stat().st_size > _LARGE_FILE_BYTES):
        from ingest.omics.plain_text import IrregularTextError, read_blocks

        with suppress(IrregularTextError):
            return read_with_splitter(lambda _: read_blocks(file))
    return read_with_splitter(partial(_join_columns, file, set(numeric)))


def _iterate_numeric_cells(
    blocks: CellBlocks, file: SourceFile, table: OmicsMapping, columns: Indices
) -> Iterator[pl.DataFrame]:
    for source_rows, cells in blocks:
        numeric = cells.select_columns(len(file.source.header), columns)
        indices = np.arange(len(numeric.numbers))
        rows, column_indices = np.divmod(indices, len(columns))
        features = column_indices if table.layout == "samples_in_rows" else source_rows[rows]
        yield pl.DataFrame(
            {"variable": features, "source_row": source_rows[rows], "written": numeric.get_texts(indices)}
        )


def _build_grid(
    blocks: CellBlocks,
    file: SourceFile,
    table: OmicsMapping,
    labels: Mapping[str, int],
    columns: Indices,
    mark: str | None,
) -> Grid:
    width = len(file.source.header)
    texts, numbers, rejections = [], [], []
    n_kept = 0
    for source_rows, cells in blocks:
        starts = np.arange(0, len(cells.numbers), width)
        values, rejected = read_numbers(cells.select_columns(width, columns), table, mark)
        values = values.reshape(len(starts), len(columns))
        text = pl.DataFrame(
            {
                name: convert_text_column(file, position, cells.get_texts(starts + position).to_arrow(), source_rows)
                for name, position in labels.items()
            }
        ).with_columns(source_row=source_rows)
        is_kept = text.select(pl.any_horizontal(pl.exclude("source_row").is_not_null())).to_series().to_numpy()
        rows, column_indices = np.divmod(rejected["index"].to_numpy(), len(columns))
        if not is_kept.all():
            is_kept = is_kept | ~np.isnan(values).all(axis=1)
            is_kept[rows] = True
            text, values = text.filter(is_kept), values[is_kept]
        rejections.append(
            rejected.drop("index").with_columns(row=n_kept + np.cumsum(is_kept)[rows] - 1, column=column_indices)
        )
        texts.append(text)
        numbers.append(values)
        n_kept += len(text)
    if not n_kept:
        raise InputError(f"{file.name}: there is a header, but no rows.")
    headings = pl.Series(normalize_header(file)).gather(columns).to_list()
    return Grid(pl.concat(texts), headings, np.concatenate(numbers), pl.concat(rejections))


def _join_columns(file: SourceFile, numeric: Collection[int], mark: str | None) -> CellBlocks:
    """Yield the file's cells in row-major blocks. `mark` is passed to `reformat_typed_cells` for `numeric` columns."""
    first_row, width = file.source.first_row, len(file.source.header)
    row_count = max(_BLOCK_CELLS // width, 1)
    with wrap_read_errors(file.name):
        for block in file.source.read(range(width)):
            source_rows = np.arange(first_row, first_row + len(block[0]))
            for i in numeric if mark != "." and not file.source.separator else ():
                block[i] = reformat_typed_cells(file, i, source_rows, pl.Series(block[i]), mark).to_arrow()
            for start in range(0, len(block[0]), row_count):
                columns = [column.slice(start, row_count).cast(pa.large_string()) for column in block]
                cells = pl.Series(pa.concat_arrays(columns))
                by_row = cells.gather(np.arange(len(cells)).reshape(width, -1).T.ravel())
                yield source_rows[start : start + row_count], CellBlock.from_texts(by_row)
            first_row += len(block[0])
