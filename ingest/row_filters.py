"""Drops the staged rows that a table's mapping excludes."""

from collections.abc import Iterable
from dataclasses import replace

from ingest.mappings import RowMapping
from ingest.raw import fetch_scalar
from ingest.staging import StagedFile
from ingest.times import TimeExpressions
from ingest.value_labels import add_labelled_codes
from py_models.model.sql import format_literal


def filter_rows(staged: StagedFile, table: RowMapping) -> StagedFile:
    def compile_membership(column: str, values: Iterable[str | None]) -> str:
        codes = add_labelled_codes(staged, column, [value or "" for value in values])
        # A test named Na is sodium, not a missing value.
        key = "code_key({})" if column == getattr(table, "variable", None) else "code_key(present({}))"
        keys, cell = (
            ", ".join(key.format(format_literal(code)) for code in codes),
            f"coalesce({staged.get_sql(column)}, '')",
        )
        return f"{cell} in (from (select distinct {cell} as cell from staged) where {key.format('cell')} in ({keys}))"

    drop_conditions = [f"not {compile_membership(*pair)}" for pair in table.only_rows.items()]
    drop_conditions += [compile_membership(*pair) for pair in table.except_rows.items()]
    if not drop_conditions:
        return staged
    return _drop_rows(staged, " or ".join(drop_conditions), "are passed over by 'only_rows' or 'except_rows'")


def drop_unassigned_rows(staged: StagedFile, id_column: str, person_column: str) -> StagedFile:
    """Drop the rows that `fill_down` left without an id, because the stay above belongs to another person."""
    condition = f"{staged.get_sql(id_column)} is null and {staged.get_sql(person_column)} is not null"
    return _drop_rows(staged, condition, "have no id, and the id above is another person's, so they are passed over")


def keep_earliest_rows(staged: StagedFile, id_column: str, index: TimeExpressions) -> StagedFile:
    """Keep only each patient's rows with the earliest index time."""
    later = f"""
        select source_row from staged {index.joins}
        qualify coalesce({index.clock}, 'infinity') > min({index.clock}) over (partition by {staged.get_sql(id_column)})
            and not {index.is_unreadable}
    """
    return _drop_rows(staged, f"source_row in ({later})", "are later stays, passed over by 'repeats: earliest'")


def _drop_rows(staged: StagedFile, condition: str, reason: str) -> StagedFile:
    n_dropped = fetch_scalar(staged.connection, f"delete from staged where {condition}")
    if n_dropped:
        staged.notes.append(f"{staged.file.name}: {n_dropped:,} of {staged.n_rows:,} rows {reason}.")
    return replace(staged, n_rows=staged.n_rows - n_dropped)
