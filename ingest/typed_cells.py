"""Corrects the numbers in `raw.cells` using the file's cell types, which their text does not show."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ingest import dictionary
from ingest.fields import Field
from ingest.raw import fetch_scalar
from ingest.staging import StagedFile


def scale_percentages(staged: StagedFile, fields: Mapping[int, Field]) -> None:
    """Read 0.25 formatted as 25% as 25, if the variable can be in percent or the column also has plain values."""
    for field_id, field in fields.items():
        name = str(field.name)
        declared = dictionary.normalize_unit(getattr(field.coding, "unit", None) or "")
        units = dictionary.get_units(name) if dictionary.is_known(name) else [declared]
        rows = field.is_number and staged.file.source.find_percentages(staged.file.positions[field.column])
        plain = f"field_id = {field_id} and abs(try_cast(written as double)) > 1 and not {_select_rows(staged, rows)}"
        if rows is not False and (
            "%" in units or fetch_scalar(staged.connection, f"from raw.cells where {plain} limit 1")
        ):
            percentage = "round(100 * try_cast(written as double), 9)::varchar"
            _update_cells(staged, field_id, rows, f"meaning = {percentage}, unit = '%'")


def fix_decimal_points(staged: StagedFile, fields: Mapping[int, Field]) -> None:
    """Mark typed numeric cells as having a decimal point, regardless of the mark in the file's text cells."""
    for field_id, field in fields.items():
        if field.is_number:
            rows = staged.file.source.find_numbers(staged.file.positions[field.column])
            _update_cells(staged, field_id, rows, "meaning = written")


def _update_cells(staged: StagedFile, field_id: int, rows: pa.Array | bool, assignment: str) -> None:
    """Apply `assignment` to the field's cells in `rows`, except declared codes, which already have a `meaning`.

    A `meaning` always uses a decimal point.
    """
    if rows is not False:
        condition = f"field_id = {field_id} and meaning is null and {_select_rows(staged, rows)}"
        staged.connection.execute(f"update raw.cells set {assignment} where {condition}")


def _select_rows(staged: StagedFile, rows: pa.Array | bool) -> str:
    """Return a SQL condition that is true for the cells that `rows` marks."""
    if isinstance(rows, bool):
        return str(rows)
    numbers = pc.add(pc.indices_nonzero(rows).cast(pa.int64()), staged.file.source.first_row)
    staged.connection.register("typed_rows", pa.table({"source_row": numbers}))
    return "(source_row in (from typed_rows))"
