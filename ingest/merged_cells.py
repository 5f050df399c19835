"""Applies `fill_down`, without giving one patient another's cells."""

from collections.abc import Iterable

from ingest.fields import Field
from ingest.mappings import RowMapping
from ingest.staging import StagedFile


def fill_merged_cells(staged: StagedFile, table: RowMapping, fields: Iterable[Field], person: str | None) -> None:
    """Apply `fill_down` to `staged`. `person` is the column of person ids, if the ids are of stays and it exists."""
    if table.id_column not in table.fill_down:
        cell = staged.get_sql(table.id_column)
        is_new_file = f"{cell} is distinct from lag({cell}) over (order by source_row)"
        for column in table.fill_down:
            _fill_column(staged, column, is_new_file if table.id_from_file_name else "false")
        return
    if person is None:
        _fill_column(staged, str(table.id_column), "false")
    else:
        previous_person = f"lag({staged.get_sql(person)} ignore nulls) over (order by source_row)"
        _fill_column(staged, str(table.id_column), f"{staged.get_sql(person)} <> {previous_person}")
    cell = staged.get_sql(table.id_column)
    is_first_row = f"{cell} is distinct from lag({cell}) over (order by source_row)"
    measured = {field.column for field in fields if field.type in ("number", "boolean")}
    for column in sorted(set(table.fill_down) - {table.id_column}):
        if column not in measured:
            _fill_column(staged, column, "false")
            continue
        first_cells = f"select count({staged.get_sql(column)}), count(*) from (from staged qualify {is_first_row})"
        [(filled_count, patient_count)] = staged.connection.execute(first_cells).fetchall()
        note = explain_fill_limit(column, filled_count, patient_count)
        _fill_column(staged, column, is_first_row if note else "false")
        if note:
            staged.notes.append(f"{staged.file.name}: {note}.")


def explain_fill_limit(column: str, filled_count: int, patient_count: int) -> str | None:
    """Return a note if `column` must be filled within each patient only, else None.

    `filled_count` patients have a value in their first row. If that is at least half of them, a blank is a missing
    value. If it is fewer, a merged cell spans several patients, as a dose may.
    """
    if not patient_count / 2 <= filled_count < patient_count:
        return None
    return (
        f"{patient_count - filled_count:,} patients have no value in the column '{column}', "
        "and are not given that of the patient above"
    )


def _fill_column(staged: StagedFile, column: str, reset_condition: str) -> None:
    """Forward-fill `column`. The carried value is discarded at each row that meets `reset_condition`."""
    cell = staged.get_sql(column)
    parsed = f", iso_{cell} = iso_time(filled)" if f"iso_{cell}" in staged.connection.table("staged").columns else ""
    staged.connection.execute(f"""
        update staged set {cell} = filled{parsed}
        from (
            select source_row, nullif(last_value(carried ignore nulls) over (order by source_row), '') as filled
            from (select source_row, coalesce({cell}, case when {reset_condition} then '' end) as carried from staged)
        ) as above
        where staged.source_row = above.source_row and {cell} is null
    """)
