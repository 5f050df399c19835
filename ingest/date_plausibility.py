"""Detects dates far outside the data's range: placeholders become null, and other outliers stop the build."""

from collections.abc import Sequence
from datetime import date, timedelta

from duckdb import DuckDBPyConnection

from ingest.errors import InputError

# The days on which Excel, Access and SQL Server put a time of day that has no date.
TIME_ONLY_DAYS = {date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1), date(1904, 1, 1)}
# The epochs of SAS and Stata, and of Unix and R; and the start date of every patient in some de-identified data.
_EPOCH_DAYS = {date(1960, 1, 1), date(1970, 1, 1), date(1969, 12, 31), date(2100, 1, 1)}
_CONVENTIONAL_DAYS = {
    *TIME_ONLY_DAYS,
    *(date(1800, 1, 1), date(1901, 1, 1), date(1900, 12, 31)),
    *(date(2079, 6, 6), date(2099, 1, 1), date(2099, 12, 31), date(2100, 12, 31), date(2199, 12, 31)),
}
_POSSIBLE_YEARS = range(1800, 2900)
_YEAR = timedelta(365.25)
_PLACEHOLDER_GAP = 5 * _YEAR
_INDEX_GAP, _LATER_GAP = 10 * _YEAR, 20 * _YEAR
_GAP_IN_SPANS = 3
_MAX_OUTLIER_DAYS, _MIN_OTHER_ROWS = 3, 5


def find_placeholder_days(days: Sequence[date], span: tuple[date, date] | None, role: str) -> set[date]:
    """Return the placeholders among a column's distinct `days`. `span` is the study file's `date_span`."""
    if span and role != "birth_date":
        return {day for day in days if not span[0] <= day <= span[1]}
    # 1 January is also how a birth is written when only its year is known.
    conventional = _CONVENTIONAL_DAYS | (set() if role == "birth_date" else _EPOCH_DAYS)
    candidates = {day for day in days if day in conventional or day.year not in _POSSIBLE_YEARS}
    others = set(days) - candidates
    if not others:  # de-identified times may all be moved to one arbitrary day
        return candidates - _EPOCH_DAYS - (_CONVENTIONAL_DAYS - TIME_ONLY_DAYS if role == "index_time" else set())
    return {day for day in candidates if all(abs(day - other) > _PLACEHOLDER_GAP for other in others)}


def check_date_outliers(connection: DuckDBPyConnection, dataset: str) -> None:
    """Raise `InputError` for an index time, end of follow-up, event or status that is decades from all the others."""
    patients = "raw.patient_rows inner join raw.files using (file_id) where dataset = $1"
    index_query = f"select index_at::date as day, file_id, row_origin_index as origin_index, source_row from {patients}"
    later_query = f"""
        select * from (
            {index_query} union all select follow_up_at::date, file_id, row_origin_index, source_row from {patients}
            union all select recorded_at::date, file_id, origin_index, source_row
            from raw.cells inner join raw.fields using (field_id) inner join raw.files using (file_id)
            where dataset = $1 and role <> 'variable'
        )
        where day >= (select min(day) from ({index_query}))
    """
    # Many deaths on one day, years after all other dates, are a sentinel value for "alive".
    deaths = f"""
        {index_query} union all select recorded_at::date as day, file_id, origin_index, source_row
        from raw.cells inner join raw.fields using (field_id) inner join raw.files using (file_id)
        where dataset = $1 and role = 'event' and name = 'death'
    """
    checks = (
        (index_query, _INDEX_GAP, (1, -1), 1),
        (later_query, _LATER_GAP, (1,), 1),
        (deaths, _PLACEHOLDER_GAP, (1,), 3),
    )
    for rows, gap, directions, min_count in checks:
        query = f"select day, count(*) from ({rows}) where year(day) between 1 and 9999 group by day order by day"
        counts = connection.execute(query, [dataset]).fetchall()
        for direction in directions:
            if outlier := _find_outlier(counts[::direction], gap, min_count):
                day, first, last = outlier
                query = f"""
                    select coalesce(origins.file_name, files.file_name), coalesce(file_row, source_row) from ({rows})
                    inner join raw.files using (file_id)
                    left join raw.row_origins as origins using (file_id, origin_index, source_row)
                    where day = $2 order by all limit 1
                """
                [(file_name, row)] = connection.execute(query, [dataset, day]).fetchall()
                raise InputError(
                    f"{file_name}, row {row}: {day} is far outside the span of the other dates, {first} to {last}. "
                    "Correct it, or add 'date_span: [FIRST, LAST]' to the dataset: a date outside that counts as "
                    "blank, and one inside it is accepted."
                )


def _find_outlier(counts: list[tuple[date, int]], min_gap: timedelta, min_count: int) -> tuple[date, date, date] | None:
    """Find a late day in `counts` with at least `min_count` rows and a preceding gap of `min_gap`.

    Return it with the range of the other days.
    """
    for split in range(max(1, len(counts) - _MAX_OUTLIER_DAYS), len(counts)):
        # The start of the range may also have outliers.
        start, end, day = counts[min(_MAX_OUTLIER_DAYS, split // 10)][0], counts[split - 1][0], counts[split][0]
        row_count = sum(count for _, count in counts[:split])
        is_minority = row_count >= max(_MIN_OTHER_ROWS, sum(count for _, count in counts[split:]))
        if (
            is_minority
            and counts[split][1] >= min_count
            and abs(day - end) > max(min_gap, _GAP_IN_SPANS * abs(end - start))
        ):
            return day, min(counts[0][0], end), max(counts[0][0], end)
    return None
