"""Reads the text columns that identify a value's sample and feature."""

from collections.abc import Collection, Mapping
from itertools import chain

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ingest.errors import InputError, wrap_read_errors
from ingest.files import SourceFile
from ingest.mappings import TableMapping
from ingest.merged_cells import explain_fill_limit
from ingest.omics.mapping import LABELS
from ingest.readers.source import normalize_heading
from ingest.staging import check_cell_lengths, normalize_cells
from py_models.stats.arrays import Ints

# The labels that can name a row.
NAME_LABELS = ("feature", "sample", "id")


def get_label_columns(table: TableMapping) -> dict[str, str]:
    return {label: column for label in LABELS if (column := getattr(table, label, None)) is not None}


def to_alphanumeric(heading: str) -> str:
    return "".join(filter(str.isalnum, normalize_heading(heading)))


def to_key_paths(columns: Mapping[str, str]) -> dict[str, tuple[str | int, ...]]:
    """Convert `columns`, from key to heading, to the mapping from heading to key path that `open_files` takes."""
    return {column: (key,) for key, column in columns.items()}


def read_text_columns(
    file: SourceFile, positions: Mapping[str, int], categorical: Collection[str] = ()
) -> pl.DataFrame:
    """Return the normalised column at each of `positions` under its key, and source_row. Blank rows are dropped.

    The columns named in `categorical` have that type, which takes 4 bytes a row.
    """
    indices, blocks, first_row = sorted(set(positions.values())), list[pl.DataFrame](), file.source.first_row
    batches = chain([[pa.array([], pa.string())] * len(indices)], file.source.read(indices))
    while True:
        with wrap_read_errors(file.name):
            block = next(batches, None)
        if block is None:
            return pl.concat(blocks)
        cells, source_rows = dict(zip(indices, block, strict=True)), range(first_row, first_row + len(block[0]))
        rows = pl.DataFrame(
            {
                name: convert_text_column(file, position, cells[position], source_rows, name in categorical)
                for name, position in positions.items()
            }
        )
        is_filled = pl.any_horizontal(pl.exclude("source_row").is_not_null())
        blocks.append(rows.with_columns(source_row=pl.int_range(pl.len()) + first_row).filter(is_filled))
        first_row += len(rows)


def convert_text_column(
    file: SourceFile, position: int, cells: pa.Array, source_rows: range | Ints, is_categorical: bool = False
) -> pl.Series:
    """Normalise `cells`, from the column at `position`, and check their length, as in any other table."""
    if not is_categorical:
        check_cell_lengths(file, position, cells := normalize_cells(cells), source_rows)
        return pl.Series(cells)
    encoded = pc.dictionary_encode(cells)
    levels = normalize_cells(encoded.dictionary)
    check_cell_lengths(file, position, levels.take(encoded.indices), source_rows)
    return pl.Series(levels).cast(pl.Categorical).gather(pl.Series(encoded.indices))


def normalize_header(file: SourceFile) -> list[str]:
    """Return the headings normalised as cells are, so that the two compare equal."""
    return normalize_cells(pa.array(file.source.header, pa.string())).fill_null("").to_pylist()


def match_text(rows: pl.DataFrame, column: str, condition: pl.Expr) -> pl.Expr:
    """Whether a cell of `column` meets `condition`, which is evaluated once for each distinct text, as `pl.first()`."""
    texts = rows.select(pl.col(column).unique().drop_nulls().cast(pl.String)).filter(condition)
    return pl.col(column).is_in(texts.to_series().to_list()).fill_null(False)


def drop_repeated_headers(file: SourceFile, rows: pl.DataFrame, positions: Mapping[str, int]) -> pl.DataFrame:
    """Drop the `rows`, from `read_text_columns` at `positions`, that repeat the header. Raises if one differs.

    This is stricter than staging, which must allow a patient's row to hold the words of its headings.
    """
    headings = [heading.lower() for heading in normalize_header(file)]
    names = {position: name for name, position in positions.items()}
    cells = {position: pl.col(name).cast(pl.String).str.to_lowercase() for position, name in names.items()}
    # An id may be a number that also heads a column, and one cell alone does not show a different header.
    words = [item for item in (headings if len(cells) > 1 else [headings[min(cells)]]) if not item.isdigit()]
    is_heading = [cell.is_in(words).fill_null(False) for cell in cells.values()]
    is_word = pl.first().str.to_lowercase().is_in(words)
    candidates = rows.filter(pl.any_horizontal(match_text(rows, name, is_word) for name in list(names.values())[:2]))
    headers = candidates.filter(pl.sum_horizontal(is_heading) > len(cells) / 2)
    is_same = pl.all_horizontal(cell.eq_missing(headings[position]) for position, cell in cells.items())
    if len(different := headers.filter(~is_same)):
        raise create_header_error(file, different["source_row"][0])
    return rows.filter(~pl.col("source_row").is_in(headers["source_row"].implode())) if len(headers) else rows


def create_header_error(file: SourceFile, row: int) -> InputError:
    return InputError(
        f"{file.name}, row {row}: this is a second header, and its columns differ from the first's. Save each part "
        "as a file of its own, and list them all under 'file': their columns are then matched by name."
    )


def apply_fill_down(
    file: SourceFile, rows: pl.DataFrame, table: TableMapping, columns: Mapping[str, str]
) -> pl.DataFrame:
    """Apply `fill_down` without giving one patient another's cells. `columns` maps keys of `rows` to headings."""
    keys = [key for key, column in columns.items() if column in table.fill_down]
    # Without ids, a sample stands for its patient; but several samples may share a date.
    owner, guarded = ("id", ("sample", "value", "time", "day")) if "id" in columns else ("sample", ("value",))
    rows = rows.with_columns(pl.col(key).forward_fill() for key in keys if key not in guarded)
    patient = pl.col(owner).forward_fill()
    for key in (key for key in keys if key in guarded):
        first_cells = rows.filter(patient.ne_missing(patient.shift()))[key]
        note = explain_fill_limit(columns[key], first_cells.count(), len(first_cells))
        filled = pl.col(key).forward_fill()
        rows = rows.with_columns(filled.over(patient.rle_id()) if note or key == "sample" else filled)
        if note and note not in file.source.notes:
            file.source.notes.append(note)
    return rows
