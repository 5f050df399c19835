"""Turns a time key of the study file into SQL for the clock time and the instant of each staged row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ingest.datasets import Dataset
from ingest.date_plausibility import TIME_ONLY_DAYS, find_placeholder_days
from ingest.fields import list_columns
from ingest.mappings import TableMapping, TimeParts
from ingest.staging import StagedFile
from ingest.time_columns import TimeColumn, parse_time_column
from py_models.model.sql import format_literal

_UNREADABLE = "{} is not a date or time; check 'date_order', or correct the cell."
_NO_DATE_MESSAGE = "is a time of day with no date (join it to its date with '{date: COLUMN, time: COLUMN}')"
_CLOCK_GAP_MESSAGE = "did not exist that night in {zone}, as the clocks went forward (correct it, or check 'time_zone')"
_CLOCK_STEP = timedelta(minutes=15)


@dataclass(frozen=True)
class TimeExpressions:
    """SQL over `staged` and `joins`."""

    clock: str = "null::timestamp"
    instant: str = "null::timestamp"
    is_unreadable: str = "false"
    joins: str = ""
    has_zones: bool = False
    has_naive_times: bool = False
    # (column, SQL condition, description) for each way in which a time can parse but be unusable.
    faults: tuple[tuple[str, str, str], ...] = ()

    def check_faults(self, staged: StagedFile, column: str) -> None:
        for faulty_column, condition, problem in self.faults:
            staged.raise_where(faulty_column, condition, f"{{}} {problem}.", self.joins)
        staged.raise_where(column, self.is_unreadable, _UNREADABLE, self.joins)

    def compile_problem(self, description: str = "time") -> str:
        """Return SQL for the reason to reject a record, or null. `description` names the time in it."""
        faults = [*self.faults, ("", self.is_unreadable, "cannot be read")]
        cases = (f"when {test} then {format_literal(f'its {description} {problem}')}" for _, test, problem in faults)
        return f"case {' '.join(cases)} end"


class _DaySummary(NamedTuple):
    """Properties of the staged times that fall on one calendar day."""

    day: date
    has_zones: bool
    has_naive_times: bool
    has_times_of_day: bool  # a time other than midnight, as written
    has_local_times: bool  # the same, in the dataset's time zone


def parse_times(
    staged: StagedFile, key: str | TimeParts | None, table: TableMapping, dataset: Dataset, role: str
) -> TimeExpressions:
    """Return SQL for the time `key`, the study file's value for `role`. Placeholder dates become null in `staged`."""
    if key is None:
        return TimeExpressions()
    columns, rules = list_columns(key), table.merge_defaults(dataset)
    zone = None if role == "birth_date" else dataset.time_zone
    parsed, is_unreadable, faults = _parse_parts(staged, key, table, dataset, role)
    clock, offset, has_time, joins = parsed.clock, parsed.offset, parsed.has_time, parsed.joins
    local = (
        f"timezone({format_literal(zone)}, timezone('UTC', {clock} - {offset}))"
        if zone and joins
        else "null::timestamp"
    )
    rows = staged.connection.execute(f"""
        select clock::date, bool_or(utc_offset is not null), bool_or(utc_offset is null),
            bool_or(clock::time <> '00:00'), bool_or(coalesce(local, clock)::time <> '00:00')
        from (select {clock} as clock, {offset} as utc_offset, {local} as local from staged {joins})
        where year(clock) between 1 and 9999 group by all
    """).fetchall()
    days = list(map(_DaySummary._make, rows))
    if placeholders := find_placeholder_days([summary.day for summary in days], rules.date_span, role):
        is_placeholder = _compile_date_filter(clock, placeholders)
        if any(summary.has_times_of_day for summary in days if summary.day in placeholders & TIME_ONLY_DAYS):
            faults.append((columns[-1], _compile_date_filter(clock, placeholders & TIME_ONLY_DAYS), _NO_DATE_MESSAGE))
            is_placeholder = _compile_date_filter(clock, placeholders - TIME_ONLY_DAYS)
        _clear_placeholders(staged, columns, is_placeholder, joins)
        days = [summary for summary in days if summary.day not in placeholders]
    has_zones = any(summary.has_zones for summary in days)
    has_naive_times = any(summary.has_naive_times for summary in days)
    has_times_of_day = any(summary.has_times_of_day for summary in days)
    has_local_times = any(summary.has_local_times for summary in days)

    instant = f"{clock} - coalesce({offset}, interval 0 minutes)" if has_zones else clock
    # Spreadsheets, databases and R store a date as midnight. In text with a single date, midnight is a real time.
    if not (has_times_of_day and has_local_times) and (len(days) > 1 or staged.file.source.separator is None):
        clock = f"coalesce({local}, {clock})" if has_times_of_day else clock
        return TimeExpressions(
            clock, "null::timestamp", is_unreadable, joins, has_zones, has_naive_times, tuple(faults)
        )
    if not zone and len(days) > 2 and staged.file.positions[columns[-1]] in staged.file.source.instants:
        _check_local_midnights(staged, columns[-1], clock, joins)
    if zone:
        if gaps := list(_find_clock_gaps(ZoneInfo(zone), (summary.day for summary in days))):
            in_gap = " or ".join(f"{clock} >= '{start}' and {clock} < '{start + _CLOCK_STEP}'" for start in gaps)
            faults.append(
                (columns[-1], f"{has_time} and {offset} is null and ({in_gap})", _CLOCK_GAP_MESSAGE.format(zone=zone))
            )
        from_clock = f"timezone('UTC', timezone({format_literal(zone)}, {clock}))"
        instant = f"case when {offset} is null then {from_clock} else {instant} end"
        clock = f"coalesce({local}, {clock})"
    instant = f"case when {has_time} then {instant} end"
    return TimeExpressions(clock, instant, is_unreadable, joins, has_zones, has_naive_times, tuple(faults))


def _parse_parts(
    staged: StagedFile, key: str | TimeParts, table: TableMapping, dataset: Dataset, role: str
) -> tuple[TimeColumn, str, list[tuple[str, str, str]]]:
    """Return the parsed time, the SQL condition under which it is unreadable, and its faults."""
    parts = TimeParts(date=key) if isinstance(key, str) else key

    def parse_column(column: str, column_role: str) -> tuple[TimeColumn, str]:
        parsed = parse_time_column(staged, column, table.merge_defaults(dataset), table.converted_dates, column_role)
        return parsed, f"(not is_missing({staged.get_sql(column)}) and {parsed.clock} is null)"

    if parts.date:
        day, is_unreadable = parse_column(parts.date, role)
    else:
        year, month, day_of_month = (
            f"code_key({staged.get_sql(item)})" for item in (parts.year, parts.month, parts.day)
        )
        clock = f"try_cast({year} || '-' || {month} || '-' || {day_of_month} as timestamp)"
        day = TimeColumn(f"(case when strlen({year}) = 4 then {clock} end)", "null::interval", "false")
        is_unreadable = f"(not is_missing({staged.get_sql(parts.year)}) and {day.clock} is null)"
    if parts.time is None:
        return day, is_unreadable, []
    hour, is_unreadable_hour = parse_column(parts.time, "time_of_day")
    is_time_only = _compile_date_filter(hour.clock, TIME_ONLY_DAYS)
    is_day_end = f"regexp_matches({staged.get_sql(parts.time)}, '^24[:.]?00')"
    on_day = f"{day.clock}::date + {is_day_end}::integer + {hour.clock}::time"
    joined = f"case when {is_time_only} then {on_day} else {hour.clock} end"
    # A whole timestamp at midnight is how databases say that only the date is known.
    has_time = f"coalesce({is_time_only} or {hour.clock}::time <> '00:00', {day.clock}::time <> '00:00')"
    joins = " ".join(dict.fromkeys([day.joins, hour.joins])).strip()
    is_conflicting = f"not {is_time_only} and {hour.clock}::date <> {day.clock}::date"
    return (
        replace(hour, clock=f"coalesce({joined}, {day.clock})", has_time=has_time, joins=joins),
        is_unreadable,
        [
            (parts.time, is_unreadable_hour, "is not a time of day"),
            (parts.time, is_conflicting, f"is on another day than the column '{list_columns(parts)[0]}' gives"),
        ],
    )


def _check_local_midnights(staged: StagedFile, column: str, clock: str, joins: str) -> None:
    """Reject times that are probably dates stored as local midnight: one time of day in UTC, or two an hour apart."""
    query = f"select distinct epoch({clock}::time) from staged {joins} where {clock} is not null limit 3"
    seconds = sorted(item for (item,) in staged.connection.execute(query).fetchall())
    is_one_clock_time = len(seconds) == 1 or (len(seconds) == 2 and seconds[1] - seconds[0] in (3600, 23 * 3600))
    if is_one_clock_time and seconds[0] % _CLOCK_STEP.seconds == 0:
        raise staged.file.create_error(
            column,
            "its times all fall at the same hour, so they may be dates, stored as midnight in a zone that the file "
            "does not name; add 'time_zone:' to the dataset, such as Europe/London.",
        )


def _compile_date_filter(clock: str, days: Iterable[date]) -> str:
    return f"list_contains({sorted(map(str, days))}::date[], {clock}::date)"


def _clear_placeholders(staged: StagedFile, columns: list[str], condition: str, joins: str) -> None:
    cells = [staged.get_sql(column) for column in columns]
    blanks = ", ".join(f"{cell} = null, iso_{cell} = null" for cell in dict.fromkeys(cells))
    rows = f"select source_row from staged {joins} where {condition}"
    [(count,)] = staged.connection.execute(f"update staged set {blanks} where source_row in ({rows})").fetchall()
    if count:
        staged.notes.append(
            f"{staged.file.name}: {count:,} dates in the column '{columns[0]}' are placeholders, far outside the span "
            "of the others, and count as blank."
        )


def _find_clock_gaps(zone: ZoneInfo, days: Iterable[date]) -> Iterator[datetime]:
    """Yield the start of each quarter of an hour on `days` that a clock change in `zone` skipped."""
    for day in days:
        midnight = datetime.combine(day, time(), zone)
        if (
            1 < day.year < 9999
            and midnight.utcoffset() != datetime.combine(day, time.max, zone).replace(fold=1).utcoffset()
        ):
            for step in range(timedelta(1) // _CLOCK_STEP):
                clock = midnight + step * _CLOCK_STEP
                if clock.astimezone(UTC).astimezone(zone).time() != clock.time():
                    yield clock.replace(tzinfo=None)
