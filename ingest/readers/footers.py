"""Detects the footer lines that reports and spreadsheets add below a table."""

import re
from collections.abc import Sequence

FOOTER_SEARCH_ROWS = 20
TOTAL = r"(?i)((grand|sub)[ -]?)?(totals?|summe|gesamt|average|median|mean|sum)\s*:?"
_NOTE = re.compile(r"(?si)\(\d+ rows?\b|(export|generat|print|creat)ed |[*#`!]\D|.*?[^\W\d]{2}(:\s|\S*\s+\S+\s)")


def is_footer(cells: Sequence[str | None]) -> bool:
    """Return whether the row starts with a word such as Total, or contains only a sentence."""
    first, *others = (cell.strip() if cell else "" for cell in cells)
    return bool(re.fullmatch(TOTAL, first) or (not any(others) and _NOTE.match(first[:200])))


def count_footer_rows(last_rows: Sequence[Sequence[str | None]]) -> int:
    length = next((i for i, row in enumerate(reversed(last_rows)) if not is_footer(row)), 0)
    # If data rows start in the same way as the last rows, the last rows are data too.
    return 0 if any(is_footer(row[:1]) for row in last_rows[: len(last_rows) - length][-3:]) else length


def get_shape(cell: str) -> str:
    """Return `cell` with each run of digits replaced by 0, so that most ids of one table have the same shape."""
    return re.sub(r"\d+", "0", cell.strip())
