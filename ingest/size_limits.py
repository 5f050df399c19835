"""Limits on input size. They are far above real use, and make a malformed file fail quickly."""

from ingest.errors import InputError

MAX_COLUMNS = 200_000
MAX_CELL_LENGTH = 32_767  # characters in a mapped cell; Excel's own limit
MAX_ROW_BYTES = 1 << 24  # bytes in a row of text
# A sheet is held in memory out to its furthest value, at about 40 bytes a cell.
MAX_SHEET_CELLS, MAX_SHEET_CELLS_PER_VALUE, ALWAYS_ALLOWED_SHEET_CELLS = 100_000_000, 20, 5_000_000
MAX_EXPANSION_RATIO = 500
ALWAYS_ALLOWED_BYTES = 1 << 28
MAX_YAML_BYTES = 1 << 24
MAX_YAML_VALUES = 200_000
MAX_YAML_DEPTH = 40


def check_expansion(compressed_size: int, expanded_size: int) -> None:
    if expanded_size > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION_RATIO * compressed_size):
        raise InputError(
            f"it expands to more than {MAX_EXPANSION_RATIO} times its size; if that is right, give it as plain CSV"
        )


def is_sheet_extent_allowed(row_count: int, column_count: int, filled_count: int) -> bool:
    limit = max(ALWAYS_ALLOWED_SHEET_CELLS, MAX_SHEET_CELLS_PER_VALUE * filled_count)
    return row_count * column_count <= min(limit, MAX_SHEET_CELLS)


def check_sheet_extent(sheet: str, row_count: int, column_count: int, filled_count: int) -> None:
    if not is_sheet_extent_allowed(row_count, column_count, filled_count):
        raise InputError(
            f"the sheet '{sheet}' spans {row_count:,} rows and {column_count:,} columns for {filled_count:,} values, "
            "which is past the limit; delete any stray, distant cell, or save the sheet as CSV"
        )


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"it has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}")
