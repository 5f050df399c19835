"""Turns birth dates into ages at the index time, so that the dates themselves are never stored."""

from ingest.datasets import Dataset
from ingest.fields import list_columns
from ingest.mappings import MeasurementMapping, PatientMapping, TimeParts
from ingest.staging import StagedFile
from ingest.times import parse_times


def replace_with_ages(
    staged: StagedFile,
    table: PatientMapping | MeasurementMapping,
    dataset: Dataset,
    patient_id: str,
    joins: str,
    patient_file_ids: list[int],
) -> None:
    """Replace the staged birth dates with ages at the index time.

    `patient_id` is SQL over `staged` and `joins`. A birth year alone gives the age reached in the index year.
    """
    key = table.birth_date or ""
    column = list_columns(key)[0]
    cell = staged.get_sql(column)
    is_year = rf"regexp_full_match({cell}, '(18|19|20)\d\d([.,]0+)?')"
    if isinstance(key, TimeParts) and key.year:
        is_year += f" and (is_missing({staged.get_sql(key.month)}) or is_missing({staged.get_sql(key.day)}))"
    elif table.date_epoch or dataset.date_epoch:
        is_year = f"(select bool_and({is_year}) from staged where not is_missing({cell}))"
    else:
        has_no_century = rf"not is_missing({cell}) and not regexp_matches({cell}, '\d{{4}}')"
        staged.raise_where(column, has_no_century, "a birth date needs a year of four digits.")
    birth_time = parse_times(staged, key, table, dataset, "birth_date")
    month = f"try_cast({staged.get_sql(key.month if isinstance(key, TimeParts) else None)} as integer)"
    is_before_birthday = f"coalesce({month} > month(index_at), false)"
    staged.connection.execute(f"""
        update staged set {cell} = ages.age
        from (
            select source_row, case
                when is_missing({cell}) or index_at is null then null
                when {is_year} then (year(index_at) - {cell}[:4]::integer - {is_before_birthday}::integer)::varchar
                when {birth_time.clock} is null then 'an unreadable birth date'
                when {birth_time.clock}::date > index_at::date then 'a birth after the index time'
                else year(age(index_at::date, {birth_time.clock}::date))::varchar
            end as age
            from staged {joins} {birth_time.joins}
            left join (
                select patient_id as indexed_id, min(index_at) as index_at from raw.patient_rows
                where file_id in ({", ".join(map(str, patient_file_ids))}) group by all
            ) on {patient_id} = indexed_id
        ) as ages
        where staged.source_row = ages.source_row
    """)
