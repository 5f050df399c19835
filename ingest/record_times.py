"""Compiles when each record of a table was made, became available and ended."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ingest.mappings import RecordMapping, RowMapping
from ingest.staging import StagedFile
from ingest.times import TimeExpressions

# By the study file's key: the time's name in messages, and its columns of `raw.cells`.
_TIMES = {
    "time": ("time", ("recorded_at", "instant", "day_number")),
    "available_time": ("available time", ("available_at", "available_instant", "available_day_number")),
    "end_time": ("end time", ("end_at", "end_instant", "end_day_number")),
}


@dataclass(frozen=True)
class RecordTimes:
    """SQL over `staged` and `joins`. `columns` is by column of `raw.cells`; `problem` is why to reject a record."""

    columns: dict[str, str]
    problem: str = "null::varchar"
    joins: str = ""


def compile_record_times(
    staged: StagedFile, table: RowMapping, parse_times: Callable[[str], TimeExpressions]
) -> RecordTimes:
    """`parse_times` parses the columns that a key of `table` names."""
    if not isinstance(table, RecordMapping) or not table.is_dated:
        return RecordTimes({})
    if table.on_day is not None:
        return RecordTimes({"day_number": f"{table.on_day}::double"})
    columns, problems, joins = dict[str, str](), list[str](), list[str]()
    for key, (description, (clock, instant, day_number)) in _TIMES.items():
        if not (column := table.time_key if key == "time" else getattr(table, key, None)):
            continue
        if table.time:
            times = parse_times(key)
            columns |= {clock: times.clock, instant: times.instant}
            problems.append(times.compile_problem(description))
            joins += map(str.strip, re.split("(?=left join )", times.joins))
            continue
        columns[day_number] = (staged.compile_hours if table.hours else staged.compile_days)(str(column))
        problem = f"its {description} is not a number of {'hours, such as 35.3 or 35:19' if table.hours else 'days'}"
        problem = "its day is not a number" if table.day and key == "time" else problem
        is_unreadable = f"not is_missing({staged.get_sql(str(column))}) and {columns[day_number]} is null"
        problems.append(f"case when {is_unreadable} then '{problem}' end")
    if getattr(table, "end_time", None):
        is_reversed = (
            "coalesce({end_instant} < {instant}, {end_at}::date < {recorded_at}::date)"
            if table.time
            else "{end_day_number} < {day_number}"
        ).format_map({name: f"({sql})" for name, sql in columns.items()})
        problems.append(f"case when {is_reversed} then 'it ends before it starts' end")
    return RecordTimes(columns, f"coalesce({', '.join(problems)})", " ".join(dict.fromkeys(joins)))
