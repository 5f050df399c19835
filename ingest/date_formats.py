"""Reads the date part of a cell, in each order of day, month and year that it could have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

ORDERS = ("dmy", "mdy", "ymd")
NO_DATE = datetime(1899, 12, 30)  # Excel's day zero

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_EPOCHS = {
    **{"excel": NO_DATE, "excel_1904": datetime(1904, 1, 1), "r": datetime(1970, 1, 1)},
    **dict.fromkeys(("sas", "stata"), datetime(1960, 1, 1)),
}
_DATE_DAYS = range(10_000, 80_000)  # Excel's 1927 to 2119; a smaller number is more likely a count of days
# How MySQL and Excel show a date that is zero.
_ZERO_DATE = re.compile(r"0000\W00\W00|0?0\W0?0\W0000|1900\W01\W00|(0?0\W0?1|0?1\W0?0)\W1900")
_MIN_FAILURE_FRACTION = 0.2  # 60% of real dates have a day over 12


@dataclass(frozen=True)
class SerialDateParser:
    """Parses a date that is stored as a number of days since an epoch."""

    epoch: str = "excel"
    is_declared: bool = False

    def parse_serial(self, text: str) -> datetime | None:
        days = float(text.replace(",", "."))
        if 0 < days < 1:  # a spreadsheet's time of day
            return NO_DATE + timedelta(seconds=round(days * 86_400))
        is_date = self.is_declared or int(days) in _DATE_DAYS
        return _EPOCHS[self.epoch] + timedelta(seconds=round(days * 86_400)) if is_date else None


_EXCEL = SerialDateParser()


def find_date_orders(
    texts: Sequence[str], serial_parser: SerialDateParser = _EXCEL
) -> dict[str, list[datetime | None]]:
    """Return each field order that fits the distinct dates `texts`, with the parsed dates.

    A typo such as 31/04/20 must not decide the order. One is excluded only if it fails on a sufficient fraction of the
    dates, and no date parses in that order alone.
    """
    dates_by_order = {order: [parse_date(text, order, serial_parser) for text in texts] for order in ORDERS}
    best_order, best_dates = min(dates_by_order.items(), key=lambda entry: entry[1].count(None))

    def is_alternative(dates: list[datetime | None]) -> bool:
        differing = [
            (best_date, other) for best_date, other in zip(best_dates, dates, strict=True) if best_date != other
        ]
        n_failed = sum(other is None for _, other in differing)
        n_misread = sum(None not in pair for pair in differing)
        has_exclusive_date = any(best_date is None for best_date, _ in differing)
        # Almost any date with a two-digit year parses year first, so that fit is no evidence.
        return n_misread > 0 and (
            has_exclusive_date or best_order == "ymd" or n_failed < _MIN_FAILURE_FRACTION * len(differing)
        )

    return {order: dates for order, dates in dates_by_order.items() if order == best_order or is_alternative(dates)}


def parse_date(text: str, order: str, serial_parser: SerialDateParser = _EXCEL) -> datetime | None:
    """Parse `text` in the field `order`. An unambiguous format is parsed regardless of `order`."""
    if re.fullmatch(r"-?\d{1,5}([.,]\d+)?", text):
        return serial_parser.parse_serial(text)
    if _ZERO_DATE.fullmatch(text):
        return NO_DATE
    normalized = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", "", text.lower())
    parts = (
        [text[:4], text[4:6], text[6:]]
        if re.fullmatch(r"(19|20)\d{6}", text)
        else re.findall(r"\d+|[a-z]+", normalized)
    )
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdecimal():
        order = "ymd"
    elif parts[0].isalpha():
        order = "mdy"
    elif parts[1].isalpha() and (order != "ymd" or len(parts[2]) == 4 or int(parts[0]) <= 31):
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if month.isalpha():
        month = next((str(i) for i, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)), "")
    try:
        return datetime.strptime(f"{year}-{month}-{day}", "%y-%m-%d" if len(year) == 2 else "%Y-%m-%d")
    except ValueError:
        return None
