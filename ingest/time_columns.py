"""Parses one staged column of dates or times, in any supported format."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import pyarrow as pa

from ingest.date_formats import NO_DATE, SerialDateParser, find_date_orders, parse_date
from ingest.mappings import DateRules
from ingest.raw import fetch_scalar
from ingest.staging import StagedFile

_PARTS = (
    r"(?i)^(.+?)(?:[ T,:]+(\d{1,2}:\d{2}(?::\d{2})?)(?:[.,](\d+))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT)?(?:([-+])(\d{2}):?(\d{2})?)?)?$"
)
_PART_NAMES = ["date_part", "time_part", "fraction", "half_day", "sign", "hours", "minutes"]
_HAS_ZONE = r"(?i):\d{2}.*(Z|UTC|GMT|[-+]\d{2}(:?\d{2})?)$"
# Excel's 1982, and 2042 in SAS and Stata: no other program's dates have numbers this large.
_MIN_EXCEL_ONLY_DAY = 30_000


@dataclass(frozen=True)
class TimeColumn:
    """SQL over `staged` and `joins`. A time of day alone is on the date `NO_DATE`."""

    clock: str
    offset: str
    has_time: str
    joins: str = ""


def parse_time_column(staged: StagedFile, column: str, rules: DateRules, swap: str | None, role: str) -> TimeColumn:
    """Parse `column`. `swap` is the table's `converted_dates`, and `role` is the study file's key for the column."""
    cell, connection = staged.get_sql(column), staged.connection
    parsed = TimeColumn(f"iso_{cell}", "null::interval", f"strlen({cell}) > 10")
    is_non_iso = f"iso_{cell} is null and not is_missing({cell})"
    text_dates: dict[str, datetime] = {}
    if fetch_scalar(connection, f"select 1 from staged where {is_non_iso} limit 1"):
        others = f"times_{cell}"
        text_dates = _parse_non_iso_cells(staged, column, is_non_iso, rules, role, others)
        parsed = TimeColumn(
            f"coalesce({parsed.clock}, {others}.clock)",
            f"{others}.utc_offset",
            f"coalesce({others}.has_time, {parsed.has_time})",
            f"left join {others} on {cell} = {others}.spelling",
        )
    # A spreadsheet converts every date that fits its own order of day and month, and leaves the others as text.
    if swap == "keep" or not (swap or text_dates):
        return parsed
    return _check_converted_dates(staged, column, parsed, swap, text_dates)


def _check_converted_dates(
    staged: StagedFile, column: str, parsed: TimeColumn, swap: str | None, text_dates: dict[str, datetime]
) -> TimeColumn:
    clock = parsed.clock
    is_converted = f"not coalesce(times_{staged.get_sql(column)}.needs_order, false)" if parsed.joins else "true"
    is_converted += f" and year({clock}) between 1901 and 2900"  # not a placeholder
    query = f"select distinct {clock}::date from staged {parsed.joins} where {is_converted}"
    converted = [day.day <= 12 for (day,) in staged.connection.execute(query).fetchall()]
    late_texts = [text for text, day in text_dates.items() if day.day > 12]
    fitting_count = sum(converted) + len(late_texts)
    # Someone may have corrected a few cells.
    exception_count = len(converted) + len(text_dates) - fitting_count
    if exception_count > max(fitting_count >= 4, fitting_count // 10) or not (swap or late_texts):
        return parsed
    is_converted, text_date = f"{is_converted} and day({clock}) <= 12", next(iter(late_texts), None)
    is_swapped = f"{is_converted} and day({clock}) <> month({clock})"
    if swap is None:
        problem = (
            f"a spreadsheet seems to have converted {{}} with its day and month swapped, since it left '{text_date}' "
            "and other dates after the 12th as text. Add 'converted_dates: swap' to the table to put them back, "
            "or 'converted_dates: keep' if they are right."
        )
        staged.raise_where(column, is_swapped, problem, parsed.joins)
        return parsed
    swapped = f"make_date(year({clock}), day({clock}), month({clock})) + {clock}::time"
    return replace(parsed, clock=f"(case when {is_swapped} then {swapped} else {clock} end)")


def _parse_non_iso_cells(
    staged: StagedFile, column: str, is_non_iso: str, rules: DateRules, role: str, table: str
) -> dict[str, datetime]:
    """Parse the non-ISO cells into a lookup `table`. Return the dates that depended on the day and month order."""
    cell, connection = staged.get_sql(column), staged.connection
    connection.execute(
        rf"""
        create or replace temp table time_parts as
        with clock_digits as (
            select bool_or(regexp_full_match({cell}, '\d{{3,4}}|(0?[1-9]|\d\d)\.\d\d')) as has_hours
            from staged where $4
        )
        select spelling, regexp_matches(spelling, $2) as has_zone, unnest(regexp_extract(dated, $1, {_PART_NAMES}))
        from (
            select distinct {cell} as spelling, case
                when regexp_matches({cell}, '^\d{{1,2}}:\d{{2}}') then $3 || {cell}
                -- 45 among 1430, and 0.45 among 14.30, are a quarter to one.
                when $4 and regexp_full_match({cell}, '\d{{1,4}}|\d\d?\.\d\d') and (select has_hours from clock_digits)
                    then $3 || regexp_replace(lpad(replace({cell}, '.', ''), 4, '0'), '^(..)', '\1:')
                else {cell}
            end as dated
            from staged where {is_non_iso}
        )
        """,
        [_PARTS, _HAS_ZONE, f"{NO_DATE:%Y-%m-%d} ", role == "time_of_day"],
    )
    texts = fetch_scalar(connection, "select list(distinct date_part order by date_part) from time_parts") or []
    serial_parser, order = _choose_serial_parser(staged, column, texts, rules, role), rules.date_order
    dates_by_order = (
        {order: [parse_date(text, order, serial_parser) for text in texts]}
        if order
        else find_date_orders(texts, serial_parser)
    )
    for text, *dates in zip(texts, *dates_by_order.values(), strict=True):
        if len(set(dates) - {None}) > 1:
            choices = " or ".join(f"'date_order: {item}'" for item in dates_by_order)
            raise staged.file.create_error(
                column, f"dates such as '{text}' can be read more than one way; add {choices}."
            )
    midnights = next(iter(dates_by_order.values()))
    needs_order = [bool(re.fullmatch(r"\d{1,2}\W+\d{1,2}\W+\d{2,4}", text)) for text in texts]
    days = {
        "date_part": pa.array(texts, pa.string()),
        "midnight": pa.array(midnights, "timestamp[us]"),
        "needs_order": pa.array(needs_order, pa.bool_()),
    }
    connection.register("read_dates", pa.table(days))
    connection.execute(f"""
        create or replace temp table {table} as
        select
            spelling,
            needs_order,
            midnight + case
                when time_part = '' then interval 0 hours
                when half_day = '' then try_cast(time_part as time)::varchar::interval
                else try_cast(regexp_replace(time_part, '^12', '0') as time)::varchar::interval
                    + case when lower(half_day) = 'p' then interval 12 hours else interval 0 hours end
            end
            -- To the nearest second, but 23:59:59.997 is a database's way to end a day.
            + to_seconds((fraction >= '5' and time_part like '%:%:%' and time_part <> '23:59:59')::integer) as clock,
            time_part <> '' or midnight::time <> '00:00' as has_time,
            case when has_zone then
                to_minutes(coalesce(try_cast(hours as integer), 0) * 60 + coalesce(try_cast(minutes as integer), 0))
                * case when sign = '-' then -1 else 1 end
            end as utc_offset
        from time_parts inner join read_dates using (date_part)
    """)
    rows = zip(texts, midnights, needs_order, strict=True)
    return {text: midnight for text, midnight, is_ordered in rows if is_ordered and midnight and midnight.year > 1900}


def _choose_serial_parser(
    staged: StagedFile, column: str, texts: list[str], rules: DateRules, role: str
) -> SerialDateParser:
    if rules.date_epoch:
        return SerialDateParser(rules.date_epoch, is_declared=True)
    file_epoch = staged.file.source.epoch or ""
    numbers = {int(text[:5]): text for text in texts if re.fullmatch(r"[1-7]\d{4}([.,]\d+)?", text)}
    if max(numbers, default=_MIN_EXCEL_ONLY_DAY) >= _MIN_EXCEL_ONLY_DAY:
        return SerialDateParser(file_epoch if file_epoch.startswith("excel") else "excel")
    # Unformatted numbers in a workbook often use another program's epoch, but birth dates can validly be small.
    if file_epoch and (role == "birth_date" or not file_epoch.startswith("excel")):
        return SerialDateParser(file_epoch)
    text = numbers[max(numbers)]
    excel, sas, r = (f"{SerialDateParser(epoch).parse_serial(text):%Y-%m-%d}" for epoch in ("excel", "sas", "r"))
    raise staged.file.create_error(
        column,
        f"the day number {text} is {excel} in Excel, {sas} in SAS and Stata, and {r} in R; "
        "add 'date_epoch:' with excel, sas, stata or r.",
    )
