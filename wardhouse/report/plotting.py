"""The style and panel layout of every figure. Margins are fixed, in inches, because measuring text is slow."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator
from matplotlib.transforms import offset_copy

from wardhouse.report.masked_warehouse import Row

Bar = tuple[str, float, str]  # a name, a share and a colour

WIDTH = 7.2  # a journal's two columns
TOP_MARGIN = 0.2  # space for the synthetic-data label
CHAR_WIDTH = 0.062  # a conservative estimate
BLACK, GREY, LIGHT_GREY = "#1a1a1a", "#6b6b6b", "#e3e3e3"
# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")

STYLE: Any = {
    "font.size": 8,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # a $ in a user's name does not start math text
    "text.hinting": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # makes the SVG ids, and so the page, deterministic
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.handlelength": 1.8,
    "legend.labelspacing": 0.3,
    **{f"{axis}tick.{key}": size for axis in "xy" for key, size in (("major.width", 0.6), ("labelsize", 7.5))},
}


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    figure_width, figure_height = figure.get_size_inches()
    return figure.add_axes(
        (left / figure_width, 1 - (top + height) / figure_height, width / figure_width, height / figure_height)
    )


def create_panels(
    titles: Sequence[str], x_label: str, y_label: str, *, aspect: float = 0.8, below: float = 0, right: float = 0
) -> tuple[Figure, list[Axes]]:
    """Create a panel per title. `aspect` is height over width; `below` and `right` are margins in inches."""
    columns = 3 if len(titles) == 3 or len(titles) > 4 else min(len(titles), 2)
    column_width = min((WIDTH - right) / columns, 4.2)
    width = column_width - 0.72
    max_characters = int((width + 0.3) / CHAR_WIDTH)
    wrapped = [
        [title]
        if len(title) <= max_characters
        else [truncate_text(line, max_characters) for line in title.split(", ", 1)]
        for title in titles
    ]
    above = 0.1 + 0.14 * max(map(len, wrapped))
    row_height = above + width * aspect + 0.5 + below
    figure = Figure((column_width * columns + right, TOP_MARGIN + row_height * math.ceil(len(titles) / columns)))
    axes = []
    for i, lines in enumerate(wrapped):
        ax = add_axes(
            figure,
            0.58 + column_width * (i % columns),
            TOP_MARGIN + above + row_height * (i // columns),
            width,
            width * aspect,
        )
        ax.set(title="\n".join(lines), xlabel=x_label, ylabel=y_label if i % columns == 0 else "")
        ax.xaxis.set_label_coords(0.5, -0.27 / (width * aspect))
        ax.yaxis.set_label_coords(-0.42 / width, 0.5)
        ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
        axes.append(ax)
    return figure, axes


def draw_proportion_bars(lines: Sequence[Bar | str], x_label: str, spec: str = ".0%") -> Figure:
    """Draw a horizontal bar for each of `lines`, or a heading where it is a string."""
    bars = [(y, truncate_text(line[0], 40), *line[1:]) for y, line in enumerate(lines) if not isinstance(line, str)]
    positions, names, proportions, colours = zip(*bars, strict=True)
    left, height = 0.25 + CHAR_WIDTH * max(map(len, names)), 0.15 * len(lines) + 0.05
    figure = Figure((left + 3.9, TOP_MARGIN + height + 0.45))
    ax = add_axes(figure, left, TOP_MARGIN, 3.4, height)
    ax.barh(positions, proportions, 0.7, color=colours)
    for y, name, proportion, _ in bars:
        ax.text(-0.015, y, name, ha="right", va="center", size=7.5)
        ax.text(proportion + 0.012, y, format(proportion, spec), va="center", size=7)
    for y, line in enumerate(lines):
        if isinstance(line, str):
            ax.text(0.015, y, truncate_text(line, 60), va="center", weight="bold")
    ax.set(xlim=(0, 1), ylim=(len(lines) - 0.4, -0.6), yticks=[], xlabel=x_label)
    set_percent_ticks(ax.xaxis)
    return figure


def get_values(rows: list[Row], column: str) -> np.ndarray:
    return np.array([row[column] for row in rows], dtype=float)


def draw_curve(ax: Axes, rows: list[Row], x: str, y: str, *, has_band: bool = False, **style: Any) -> None:
    """Draw column `y` of `rows` against column `x`. A null `y` leaves a gap."""
    rows = sorted(rows, key=lambda row: row[x])
    [line] = ax.plot(get_values(rows, x), get_values(rows, y), **style)
    if has_band:
        limits = get_values(rows, "ci_lower"), get_values(rows, "ci_upper")
        ax.fill_between(get_values(rows, x), *limits, color=line.get_color(), alpha=0.15, linewidth=0)


def draw_estimates(ax: Axes, x: Any, rows: list[Row], **style: Any) -> None:
    """Draw the estimates of `rows` at `x`, with their intervals."""
    [line] = ax.plot(x, get_values(rows, "estimate"), **{"marker": "o", **style})
    ax.vlines(x, get_values(rows, "ci_lower"), get_values(rows, "ci_upper"), color=line.get_color(), linewidth=0.7)


def add_legend(ax: Axes, loc: str = "best", **style: Any) -> None:
    """Add a legend at Matplotlib's `loc`, or outside the panel if `loc` is `below` or `beside`."""
    # Matplotlib skips labels that start with an underscore, as a user's name may, unless they are passed explicitly.
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
    if loc == "below":
        transform = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-0.47, units="inches")
        style |= {"bbox_to_anchor": (0, 0), "bbox_transform": transform, "borderaxespad": 0, "borderpad": 0}
    if loc == "beside":
        style |= {"bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
    location: Any = "upper left" if loc in ("below", "beside") else loc
    if lines:
        ax.legend(lines, [truncate_text(str(line.get_label()), 52) for line in lines], loc=location, **style)


def set_ratio_ticks(axis: Any, low: float, high: float) -> None:
    """Set ticks at round ratios between `low` and `high` on a logarithmic `axis`."""
    ticks = [0.01, 0.1, 1, 10, 100] if high / low > 300 else [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50]
    ticks = [0.25, 0.33, 0.5, 0.7, 1, 1.4, 2, 3, 4] if high / low < 6 else ticks
    axis.set_ticks([tick for tick in ticks if low <= tick <= high])
    axis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:g}"))
    axis.set_minor_locator(NullLocator())


def set_percent_ticks(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda tick, _: f"{round(100 * tick, 6):g}"))


def truncate_text(text: str, length: int) -> str:
    """Shorten `text` to `length` by removing its middle, since long names tend to differ at their ends."""
    return text if len(text) <= length else f"{text[: length // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - length // 2 :]}"
