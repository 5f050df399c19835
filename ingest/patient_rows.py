"""Loads the rows of a patients table: who each patient is, and when their follow-up starts and ends."""

from ingest.codes import stage_codes
from ingest.fields import get_mapped_columns, list_columns
from ingest.identifiers import check_error_cells
from ingest.mappings import PatientMapping
from ingest.staging import StagedFile
from ingest.times import TimeExpressions


def load_patient_rows(
    staged: StagedFile, file_id: int, table: PatientMapping, index: TimeExpressions, follow_up: TimeExpressions
) -> None:
    for column in filter(None, (table.person, table.site, table.trial)):
        check_error_cells(staged, column)
    for key, times in ((table.index_time, index), (table.follow_up_end, follow_up)):
        if key:
            times.check_faults(staged, list_columns(key)[0])
    days = staged.compile_checked_days(table.follow_up_days)
    arm = staged.get_sql(table.arm.column if table.arm else None)
    stage_codes(staged.connection, {0: table.arm} if table.arm else {})
    arm_join = f"left join codes on codes.code = code_key({arm})"
    meaning = f"case when codes.code is not null then codes.meaning else lower(present({arm})) end"
    if table.arm:
        problem = "{} is not an arm; under 'codes', map it to treated or control, or list it under 'missing'."
        staged.raise_where(table.arm.column, f"{meaning} not in ('treated', 'control')", problem, arm_join)
    patient_id = staged.get_sql(table.id) if table.id else _compile_content_hash(staged, table, index, follow_up)
    staged.connection.execute(f"""
        insert into raw.patient_rows
        select
            {file_id}, source_row, {patient_id}, present({staged.get_sql(table.person)}),
            {index.clock}, {index.instant}, {follow_up.clock}, {follow_up.instant}, {days},
            present({staged.get_sql(table.site)}), present({staged.get_sql(table.trial)}), {meaning}
        from staged {" ".join(dict.fromkeys([index.joins, follow_up.joins]))} {arm_join}
    """)


def number_repeated_rows(staged: StagedFile, first_file_id: int) -> None:
    """Append an occurrence number to each id that is a content hash, as identical rows may be different patients."""
    staged.connection.execute(f"""
        update raw.patient_rows set patient_id = numbered.patient_id
        from (
            select file_id, source_row,
                patient_id || '-' || row_number() over (partition by patient_id order by file_id, source_row)
                    as patient_id
            from raw.patient_rows where file_id >= {first_file_id}
        ) as numbered
        where patient_rows.file_id = numbered.file_id and patient_rows.source_row = numbered.source_row
    """)


def _compile_content_hash(
    staged: StagedFile, table: PatientMapping, index: TimeExpressions, follow_up: TimeExpressions
) -> str:
    """Return SQL for a hash of the mapped columns that ignores the formatting of numbers, dates and booleans."""
    keys = ((table.index_time, index), (table.follow_up_end, follow_up))
    times = {column: item.clock for key, item in keys if key for column in list_columns(key)}
    columns = sorted(get_mapped_columns(table).keys() - set(list_columns(table.birth_date) if table.birth_date else []))
    cells = ", ".join(f"({times.get(column, staged.get_sql(column))})::varchar" for column in columns)
    number = "round(coalesce(try_cast(replace(cell, ',', '.') as double), try_cast(cell as boolean)::double), 9)"
    normalizer = f"lambda cell: case when is_missing(cell) then '' else coalesce({number}::varchar, lower(cell)) end"
    return f"left(md5(array_to_string(list_transform([{cells}], {normalizer}), chr(31))), 16)"
