"""The blocks of a report section (charts and tables), and the formatting of their cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from wardhouse.report.masked_warehouse import Row

MASKED = "masked"
ABSENT = "\N{EN DASH}"
RISK_DIFFERENCE = ("risk_difference", "risk_difference_lower", "risk_difference_upper")
_EVALUATION_LABELS = {"bootstrap_corrected": "bootstrap-corrected", "cross_validated": "cross-validated"}


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class ReportTable:
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_folded: bool = False


Blocks = Iterator[Chart | ReportTable]
CellFormatter = str | Callable[[Row], str]


def build_table(
    title: str, caption: str, rows: list[Row], columns: Mapping[str, CellFormatter], *, is_folded: bool = False
) -> Blocks:
    """Yield a table without its empty columns, or nothing. Each of `columns` is a row key or a function of a row."""
    cells = {
        header: [formatter(row) if callable(formatter) else format_cell(row, formatter) for row in rows]
        for header, formatter in columns.items()
    }
    cells = {header: texts for header, texts in cells.items() if set(texts) - {"", ABSENT}}
    if cells:
        yield ReportTable(title, caption, list(cells), list(zip(*cells.values(), strict=True)), is_folded)


def format_cell(row: Row, column: str, spec: str = "") -> str:
    value = row.get(column)
    if value is None:
        return "" if column == "reason" else MASKED if row.get("is_masked") else ABSENT
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if (not spec and isinstance(value, int)) or (spec[-1:] in ("", "g") and abs(value) >= 999.5):
        spec = ",.0f"
    return format(value, f"z{spec or '.4g'}").replace("-", "\N{MINUS SIGN}")


def format_interval(row: Row, spec: str = ".2f", columns: Sequence[str] = ("estimate", "ci_lower", "ci_upper")) -> str:
    estimate, lower, upper = (format_cell(row, name, spec) for name in columns)
    return estimate if any(row.get(name) is None for name in columns) else f"{estimate} ({lower} to {upper})"


def format_odds_ratio(row: Row) -> str:
    return format_interval(row, columns=("odds_ratio", "ci_lower", "ci_upper"))


def format_quartiles(row: Row) -> str:
    return format_interval(row, ".3g", ("median_value", "lower_quartile", "upper_quartile"))


def format_fraction(row: Row, part: str = "n_events", whole: str = "n_patients") -> str:
    texts = [format_cell(row, name, ",.0f") for name in (part, whole)]
    return texts[0] if texts in ([MASKED] * 2, [ABSENT] * 2) else " / ".join(texts)


def format_p_value(row: Row, column: str = "p_value") -> str:
    return "<0.001" if row[column] is not None and row[column] < 0.001 else format_cell(row, column, ".3f")


def format_label(name: str) -> str:
    """Format a built-in `name`, such as an evaluation, for display. Do not use it on a user's names."""
    return _EVALUATION_LABELS.get(name, name.replace("_", " "))
