"""Parses a sample's dates, to draft their field order and to compute times relative to the index time."""

from collections.abc import Mapping, Sequence

import polars as pl

from ingest.date_formats import NO_DATE, find_date_orders, parse_date
from ingest.date_plausibility import find_placeholder_days
from ingest.drafting.draft import TableDraft, add_question
from ingest.drafting.samples import TableSample

TimeSpec = str | Mapping[str, str]
_TIME_OF_DAY = r"[ T,:]+(\d{1,2}:\d\d.*)$"


def find_date_role(sample: TableSample, role: str) -> str | None:
    """Return the most likely column for `role` among those whose distinct values are mostly dates."""
    for column in sample.list_role_columns(role):
        dates = next(iter(find_date_orders(_list_date_parts(sample, column)).values()))
        if sum(date is None or date.date() == NO_DATE.date() for date in dates) < len(dates) / 2:
            return column
    return None


def has_times(sample: TableSample) -> bool:
    return bool(find_date_role(sample, "time") or sample.find_role("day"))


def add_time_of_day(table: TableDraft, key: str, roles: Sequence[str]) -> None:
    """Joins the date under `key` to a column of times of day, if its role among `roles` has one."""
    sample, date = table.sample, table.get(key)
    for columns in (columns for role in roles if date in (columns := sample.list_role_columns(role))):
        for column in columns:
            if sample.get_cells(column).str.contains(r"(?i)^\d{1,2}:\d\d(:\d\d)? ?([ap]m)?$").all():
                table[key] = {"date": date, "time": column}
                return


def draft_date_order(table: TableDraft, columns: Sequence[tuple[TableSample, str]]) -> None:
    """Add `date_order` if one of `columns` is ambiguous, with a question unless the other columns determine it."""
    date_parts = [_list_date_parts(sample, column) for sample, column in columns]
    if all(len(find_date_orders(item)) == 1 for item in date_parts):
        return
    orders = list(find_date_orders(sorted(set().union(*date_parts))))
    table["date_order"] = orders[0]
    if len(orders) > 1:
        add_question(table, f"Is the date_order {' or '.join(orders)}?")


def get_date_column(time: TimeSpec) -> str:
    return time if isinstance(time, str) else time["date"]


def parse_sample_times(sample: TableSample, time: TimeSpec, order: str | None = None) -> pl.DataFrame:
    """Return each row's `date`, `is_unreadable`, and `seconds` since midnight, which is null for a date alone.

    `date` is null for a blank, a placeholder or an unreadable cell.
    """
    cells = sample.rows[get_date_column(time)]
    date_parts = _list_date_parts(sample, cells.name)
    datetimes = (
        [parse_date(text, order) for text in date_parts] if order else next(iter(find_date_orders(date_parts).values()))
    )
    days = [parsed and parsed.date() for parsed in datetimes]
    placeholders = find_placeholder_days(list(filter(None, days)), None, "time")
    dates = cells.str.replace(_TIME_OF_DAY, "").replace_strict(date_parts, days, default=None, return_dtype=pl.Date)
    seconds = _parse_seconds(sample.rows[time if isinstance(time, str) else time["time"]])
    # As in ingest, midnight means an unknown time if the column has no other time, or there is a date column.
    if not isinstance(time, str) or (seconds == 0).all():
        seconds = seconds.replace(0, None)
    return pl.DataFrame({"date": dates, "seconds": seconds}).with_columns(
        date=pl.when(~pl.col("date").is_in(placeholders)).then("date"),
        is_unreadable=pl.col("date").is_null() & cells.is_not_null(),
    )


def select_earliest_rows(sample: TableSample, id_column: str, time: TimeSpec) -> TableSample:
    """The rows that `repeats: earliest` keeps."""
    times = parse_sample_times(sample, time).with_columns(id=sample.rows[id_column])
    timestamp = pl.col("date").dt.epoch("s") + pl.col("seconds").fill_null(0)
    return sample.filter_rows(times.select(timestamp.eq_missing(timestamp.min().over("id"))).to_series())


def _parse_seconds(cells: pl.Series) -> pl.Series:
    parts = cells.str.extract_groups(
        r"(?i)(?<h>\d{1,2}):(?<m>\d\d)(?::(?<s>\d\d))?[.\d]* ?(?<half>[ap])?"
    ).struct.unnest()
    hours, minutes, seconds = (pl.col(part).cast(pl.Int64, strict=False) for part in "hms")
    is_afternoon = pl.col("half").str.to_lowercase() == "p"
    hours = pl.coalesce(hours % 12 + 12 * is_afternoon.cast(pl.Int64), hours)
    return parts.select(3600 * hours + 60 * minutes + seconds.fill_null(0)).to_series()


def _list_date_parts(sample: TableSample, column: str) -> list[str]:
    return sample.get_cells(column).str.replace(_TIME_OF_DAY, "").unique().sort().to_list()
