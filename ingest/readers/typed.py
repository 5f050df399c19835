"""Formats typed values as the text that every reader returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NESTED = "#NESTED!"
_EARLIEST, _LATEST = (np.datetime64(day, "s").astype(int) for day in ("0001-01-01", "9999-12-31"))


def is_number_type(data_type: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
    return any(check(data_type) for check in checks)


def stringify_label_keys(labels: Mapping[Any, str]) -> dict[str, str]:
    """Return `labels` with each key formatted by `as_text`."""
    return {str(as_text(pa.array([value]))[0]): label for value, label in labels.items()}


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Format `column` as text. A duration becomes days, and a list or struct becomes an error cell."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_nested(column.type):
        return pc.if_else(pc.is_valid(column), _NESTED, pa.scalar(None, pa.string()))
    if pa.types.is_timestamp(column.type):
        column = _round_to_seconds(column)
    if pa.types.is_duration(column.type):
        ticks_per_day = np.timedelta64(1, "D") / np.timedelta64(1, column.type.unit)
        column = pc.round(pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), ticks_per_day), 9)
    text = column.cast(pa.string())
    if pa.types.is_floating(column.type):
        # Arrow formats a large whole number with an exponent, which would corrupt an identifier.
        is_whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**53))
        text = pc.if_else(is_whole, column.cast(pa.int64(), safe=False).cast(pa.string()), text)
    return text


def _round_to_seconds(times: pa.Array) -> pa.Array:
    """Round `times` to the nearest second, but never into the next day: databases end a day at 23:59:59.997."""
    naive = times.cast(pa.timestamp(times.type.unit))
    floored, nearest = pc.floor_temporal(naive, unit="second"), pc.round_temporal(naive, unit="second")
    rounded = pc.if_else(pc.equal(pc.day(floored), pc.day(nearest)), nearest, floored)
    return rounded.cast(pa.timestamp("s", times.type.tz))


def convert_to_dates(counts: pa.Array, origin: str, unit_seconds: int) -> pa.Array:
    """Return timestamps `counts` units after `origin`.

    An infinite count gives the first or last date, a placeholder.
    """
    seconds = counts.cast(pa.float64()).to_numpy(zero_copy_only=False) * unit_seconds
    seconds = np.clip(np.round(seconds) + np.datetime64(origin, "s").astype(int), _EARLIEST, _LATEST)
    return pa.array(seconds, from_pandas=True).cast(pa.int64()).cast(pa.timestamp("s"))


def format_times_of_day(seconds: pa.Array) -> pa.Array:
    """Format `seconds` as H:MM:SS. A duration of a day or more has 24 hours or more, so is not a time of day."""

    def format_time(count: int) -> str:
        return f"{'-' * (count < 0)}{abs(count) // 3600:02}:{abs(count) // 60 % 60:02}:{abs(count) % 60:02}"

    distinct = pc.round(seconds.cast(pa.float64())).cast(pa.int64()).dictionary_encode()
    return pa.array(map(format_time, distinct.dictionary.to_pylist()), pa.string()).take(distinct.indices)
