"""Reads cells of text as single-precision numbers. A matrix has too many cells for the SQL that reads other tables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import duckdb
import numpy as np
import polars as pl
from numpy.typing import NDArray

from ingest.decimal_marks import has_semicolons, infer_decimal_mark
from ingest.errors import InputError
from ingest.files import SourceFile
from ingest.omics.mapping import OmicsMapping
from ingest.omics.plates import Readings
from ingest.raw import MISSING_TOKENS
from ingest.staging import FULL_WIDTH

Indices = NDArray[np.int64]

MISSING_READINGS = (*MISSING_TOKENS, "no data")
_NOT_AMPLIFIED = ("undetermined", "undet", "undet.", "no ct", "no cq", "nd", "n.d.")
_GROUPED = r"^[-+\u2212]?[1-9]\d{{0,2}}([{group} '\xa0\u202f]\d{{3}})+(\{point}\d*)?$"
_NONE_REJECTED = pl.DataFrame(schema={"index": pl.Int64, "written": pl.String, "is_placeholder": pl.Boolean})
_TEXT_BLOCK_CELLS = 1 << 19  # parsing takes about 100 bytes a cell
_PADDING = ' \t\xa0"'


@dataclass(frozen=True)
class CellBlock:
    """Cells parsed as numbers. Almost all are plain numbers, so their text is built only on request."""

    numbers: Readings  # NaN for cells that are not plain numbers
    get_texts: Callable[[Indices], pl.Series]

    @classmethod
    def from_texts(cls, texts: pl.Series) -> Self:
        return cls(texts.cast(pl.Float32, strict=False).to_numpy(writable=True), texts.gather)

    def select_columns(self, width: int, column_indices: Indices) -> Self:
        """Return the cells at `column_indices`, for cells in row-major order with `width` columns."""

        def get_texts(indices: Indices) -> pl.Series:
            rows, offsets = np.divmod(indices, len(column_indices))
            return self.get_texts(rows * width + column_indices[offsets])

        return type(self)(self.numbers.reshape(-1, width).take(column_indices, axis=1).ravel(), get_texts)


class UnknownDecimalMarkError(Exception):
    """A cell contains a comma, so the decimal mark must be inferred from the whole file."""


def resolve_decimal_mark(file: SourceFile, table: OmicsMapping, blocks: Iterable[pl.DataFrame]) -> str:
    """Return the decimal mark. `blocks` together hold all numeric cells, as `variable`, `source_row` and `written`."""
    if table.decimal:
        return table.decimal
    written = pl.col("written").str.strip_chars(_PADDING)
    with duckdb.connect(config={"threads": 1}) as connection:
        filtered = (block.with_columns(written).filter(~written.is_in(table.missing)) for block in blocks)
        return infer_decimal_mark(file, (connection.from_arrow(block.to_arrow()) for block in filtered))


def starts_with_number(cells: pl.Expr) -> pl.Expr:
    return cells.str.contains(r"^\W*\d").fill_null(False)


def reformat_typed_cells(
    file: SourceFile, position: int, source_rows: Indices, cells: pl.Series, mark: str | None
) -> pl.Series:
    """Return the `cells` of one column, with the decimal `mark` in those that the file stores as numbers.

    Such a cell's text has a point whatever the text cells have. With no `mark` it is null, so as not to suggest one.
    """
    if mark == "." or file.source.separator:
        return cells
    stored = file.source.find_numbers(position)
    is_typed = pl.lit(
        stored if isinstance(stored, bool) else pl.Series(stored).gather(source_rows - file.source.first_row)
    )
    reformatted = cells.str.replace(".", mark, literal=True) if mark else None
    return pl.select(pl.when(is_typed).then(reformatted).otherwise(cells).alias(cells.name)).to_series()


def unify_decimal_mark(
    file: SourceFile,
    table: OmicsMapping,
    rows: pl.DataFrame,
    positions: Mapping[str, int],
    variable: pl.Expr | None = None,
) -> tuple[pl.DataFrame, str]:
    """Return `rows` with one decimal mark in all the numeric columns that `positions` locates, and that mark.

    `variable` tells a row's feature, where a column holds several.
    """

    def reformat_rows(mark: str | None) -> pl.DataFrame:
        source_rows = rows["source_row"].to_numpy()
        return rows.with_columns(
            reformat_typed_cells(file, position, source_rows, rows[name], mark) for name, position in positions.items()
        )

    mark: str = table.decimal or "."
    has_commas = rows.select(pl.any_horizontal(pl.col(list(positions)).str.contains(",", literal=True).any())).item()
    if not table.decimal and (has_commas or has_semicolons(file)):
        texts = reformat_rows(None)
        if variable is None:
            blocks = [texts.unpivot(list(positions), index="source_row", value_name="written")]
        else:
            blocks = [texts.select("source_row", variable=variable, written=name) for name in positions]
        mark = resolve_decimal_mark(file, table, blocks)
    return reformat_rows(mark), mark


def read_numbers(
    cells: CellBlock, table: OmicsMapping, mark: str | None, *, blank_is_undetected: bool = False
) -> tuple[Readings, pl.DataFrame]:
    """Return the numbers, and the `index` and `written` text of each cell that is neither a number nor missing."""
    numbers = cells.numbers
    is_plain = np.zeros(len(numbers), bool) if mark == "," else np.isfinite(numbers)
    if table.values == "counts":
        is_plain &= numbers >= 0
    if len(codes := _parse_missing_codes(table)):
        is_plain &= ~np.isin(numbers, codes)
    if is_plain.all():
        return numbers, _NONE_REJECTED
    rejections = []
    for indices in np.array_split(np.flatnonzero(~is_plain), 1 + np.count_nonzero(~is_plain) // _TEXT_BLOCK_CELLS):
        texts = cells.get_texts(indices)
        if mark is None and texts.str.contains(",", literal=True).any():
            raise UnknownDecimalMarkError
        others = _read_text(texts, table, mark, blank_is_undetected).with_columns(index=indices)
        numbers[indices] = others["number"].to_numpy()
        rejections.append(others.filter("is_rejected").select("index", "written", is_placeholder=False))
    return numbers, pl.concat(rejections)


def read_limits(file: SourceFile, table: OmicsMapping, mark: str, cells: pl.DataFrame) -> Readings:
    """Parse limits of detection from `cells` (source_row, written).

    An unreadable one is an error, because it would silently disable `below_lod`.
    """
    limits, rejected = read_numbers(CellBlock.from_texts(cells["written"]), table, mark)
    if len(rejected) and table.below_lod != "keep":
        row, raw_text = cells[rejected["index"]].select("source_row", "written").row(0)
        raise InputError(
            f"{file.name}, row {row}: '{raw_text}' cannot be a limit of detection; list codes under 'missing'."
        )
    return limits


def _parse_missing_codes(table: OmicsMapping) -> pl.Series:
    return pl.Series(table.missing, dtype=pl.String).cast(pl.Float32, strict=False).drop_nulls()


def _read_text(cells: pl.Series, table: OmicsMapping, mark: str | None, blank_is_undetected: bool) -> pl.DataFrame:
    written, word, parsed = pl.col("written"), pl.col("word"), pl.col("parsed")
    group, point = (".", ",") if mark == "," else (",", ".")
    digits = (
        pl.when(written.str.contains(_GROUPED.format(group=group, point=point)))
        .then(written.str.replace_all(rf"[{group}'\s]", ""))
        .when(~written.str.contains(group, literal=True))
        .then(written)
    )
    codes = [code.lower() for code in table.missing]
    is_declared = word.is_in(codes) | parsed.is_in(_parse_missing_codes(table).implode()).fill_null(False)
    is_undetected = word.is_in([*_NOT_AMPLIFIED, *(MISSING_READINGS if blank_is_undetected else ())]) & table.is_cq
    is_possible = (parsed.is_finite() & ((parsed >= 0) | (table.values != "counts"))).fill_null(False)
    return (
        pl.DataFrame({"written": cells.str.strip_chars(_PADDING).fill_null("")})
        .with_columns(pl.when(written.str.contains(FULL_WIDTH)).then(written).str.normalize("NFKC").fill_null(written))
        .with_columns(
            word=written.str.to_lowercase(),
            parsed=digits.str.replace_many([",", "\u2212"], [".", "-"]).cast(pl.Float32, strict=False),
        )
        .with_columns(
            number=pl.when(is_declared).then(None).when(is_undetected).then(np.inf).when(is_possible).then(parsed),
            is_rejected=~(is_declared | is_undetected | word.is_in(MISSING_READINGS) | is_possible),
        )
    )
