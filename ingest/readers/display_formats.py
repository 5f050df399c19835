"""Converts the numbers of a SAS, Stata or SPSS column to dates or times, according to its display format."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.readers.typed import convert_to_dates, format_times_of_day

_DAY_SECONDS = 86_400
# By family, without the width: a pattern for the format's name, and the kind of number that it shows.
_FORMATS = {
    "sas": {
        r"DATETIME|DATEAMPM|DT[A-Z]+|MDYAMPM|NLDATM\w*|[A-Z]{3}DFDT|(E|B|IS)8601(D[NTXZ]|LX)": "seconds",
        r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|(E|B|IS)8601(T[MXZ]|LZ)": "time",
        r"DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|JULIAN|JULDAY|NLDATE\w*"
        r"|(E|B|IS)8601DA|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|(YY)?WEEK[UVW]|HDATE|HEBDATE|MINGUO|NENGO"
        r"|YEAR|QTRR?|MONTH|MONNAME|DAY|WEEKDAY|DOWNAME": "days",
        r"PERCENTN?|NLPCT[INP]?": "percentage",
    },
    "spss": {r"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS": "seconds", "M?TIME": "time", "DTIME": "duration"},
    "stata": {
        r"%-?t[cC]([Hh]{1,2}|MM|mm|SS|ss|[aA]\.?[mM]\.?|[:._s])+": "time",
        r"%-?tc.*": "seconds",
        r"%-?tC.*": "leap_seconds",
        r"%-?t?d.*": "days",
        r"%-?t[wmqhb].*": "period",
    },
}
_ORIGINS = {"sas": "1960-01-01", "stata": "1960-01-01", "spss": "1582-10-14"}
_PERIODS_PER_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
# The months that began after a leap second, from the IERS's list.
_LEAP_MONTHS = [
    *(f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)),
    *(f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)),
]


def classify_format(family: str, display_format: str | None) -> str | None:
    """Return the type of value that `display_format` shows, or None for a plain number.

    `family` is sas, spss or stata.
    """
    name = display_format or ""
    if family != "stata":
        name = re.sub(r"\d*\.?\d*$", "", name.upper())
    return next((kind for pattern, kind in _FORMATS[family].items() if re.fullmatch(pattern, name)), None)


def apply_format(values: pa.Array, family: str, display_format: str | None) -> pa.Array:
    kind = classify_format(family, display_format)
    if kind in (None, "percentage"):
        return values
    values = values.cast(pa.float64())
    if kind == "days":
        return convert_to_dates(pc.floor(values), _ORIGINS[family], _DAY_SECONDS)
    if kind == "duration":
        return pc.round(pc.divide(values, float(_DAY_SECONDS)), 9)
    if kind == "period":
        return _format_periods(values, str(display_format).lstrip("%-t")[0])
    seconds = pc.divide(values, 1000.0) if family == "stata" else values
    if kind == "leap_seconds":
        starts = np.sort(np.array(_LEAP_MONTHS, "datetime64[s]") - np.datetime64(_ORIGINS[family])).astype(float)
        leap_offsets = starts + np.arange(1, len(starts) + 1)
        seconds = pc.subtract(seconds, np.searchsorted(leap_offsets, seconds.to_numpy(zero_copy_only=False), "right"))
    # A whole date and time may be displayed as a time of day.
    if kind == "time" and (pc.min(seconds).as_py() or 0) < 3650 * _DAY_SECONDS:
        return format_times_of_day(seconds)
    return convert_to_dates(seconds, _ORIGINS[family], 1)


def _format_periods(counts: pa.Array, letter: str) -> pa.Array:
    """Format period `counts` as Stata does, such as 2020m4.

    Neither these nor business-calendar counts identify a day.
    """

    def format_period(count: float) -> str:
        if letter not in _PERIODS_PER_YEAR:
            return f"business day {count:.0f}"
        years, index = divmod(int(count), _PERIODS_PER_YEAR[letter])
        return f"{1960 + years}{letter}{index + 1}"

    return pa.array([None if count is None else format_period(count) for count in counts.to_pylist()], pa.string())
