"""A forest plot: labelled estimates with their intervals, in groups, beside columns of figures."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from wardhouse.report.masked_warehouse import Row
from wardhouse.report.plotting import (
    BLACK,
    CHAR_WIDTH,
    COLOURS,
    GREY,
    TOP_MARGIN,
    WIDTH,
    add_axes,
    get_values,
    set_ratio_ticks,
    truncate_text,
)

_ROW_HEIGHT = 0.17
_MAX_LABEL_LENGTH = 44
_RATIO_LIMITS = (0.05, 20)


def draw_forest_plot(
    groups: Mapping[str, list[Row]],
    x_label: str,
    columns: Mapping[str, Callable[[Row], str]],
    *,
    estimate: str = "estimate",
    reference: float | None = None,
    is_ratio: bool = False,
) -> Figure:
    """Draw the rows of `groups` by `label`: an open circle where `is_comparator`, a diamond where `is_summary`."""
    lines: list[str | Row] = []
    for title, members in groups.items():
        lines += [title, *members] if title and members else members
    rows = [{**line, "y": y} for y, line in enumerate(lines) if isinstance(line, dict)]
    texts = {header: [formatter(row) for row in rows] for header, formatter in columns.items()}
    widths = [0.12 + 0.056 * max(map(len, [header, *cells])) for header, cells in texts.items()]
    left = max(1.2, 0.25 + CHAR_WIDTH * min(_MAX_LABEL_LENGTH, max(len(row["label"]) for row in rows)))
    width = max(1.6, WIDTH - left - sum(widths) - 0.1)
    figure = Figure((left + width + sum(widths) + 0.1, TOP_MARGIN + _ROW_HEIGHT * (len(lines) + 1) + 0.5))
    ax = add_axes(figure, left, TOP_MARGIN + _ROW_HEIGHT, width, _ROW_HEIGHT * len(lines))

    def draw_text(inches: float, y: float, text: str, **style: Any) -> None:
        ax.text((inches - left) / width, y, text, transform=ax.get_yaxis_transform(), va="center", **style)

    for y, line in enumerate(lines):
        if isinstance(line, str):
            draw_text(0.05, y, truncate_text(line, 70), weight="bold", bbox={"color": "white", "pad": 1})
        else:
            draw_text(0.15, y, truncate_text(line["label"], _MAX_LABEL_LENGTH))
    for edge, (header, cells) in zip(left + width + np.cumsum(widths), texts.items(), strict=True):
        draw_text(edge, -1, header, ha="right", weight="bold")
        for row, text in zip(rows, cells, strict=True):
            draw_text(edge, row["y"], text, ha="right")

    positions, estimates, lower, upper = (get_values(rows, name) for name in ("y", estimate, "ci_lower", "ci_upper"))
    low, high = _compute_axis_limits(estimates, np.concatenate([lower, upper]), reference, is_ratio)
    ax.set(xscale="log" if is_ratio else "linear", xlim=(low, high), ylim=(len(lines) - 0.4, -0.5), xlabel=x_label)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    if is_ratio:
        set_ratio_ticks(ax.xaxis, low, high)
    if reference is not None:
        ax.axvline(reference, color=GREY, linewidth=0.6, linestyle="--")
    ax.hlines(positions, lower.clip(low, high), upper.clip(low, high), color=BLACK, linewidth=0.8)
    for is_clipped, end, arrow in ((lower < low, low, "<"), (upper > high, high, ">")):
        ax.plot(np.full(is_clipped.sum(), end), positions[is_clipped], arrow, color=BLACK, markersize=3, clip_on=False)
    is_open, is_summary = (np.array([bool(row.get(key)) for row in rows]) for key in ("is_comparator", "is_summary"))
    ax.plot(estimates[~is_open & ~is_summary], positions[~is_open & ~is_summary], "s", color=COLOURS[0], markersize=4.5)
    ax.plot(estimates[is_open], positions[is_open], "o", color=BLACK, markerfacecolor="white", markersize=4.5)
    ax.plot(estimates[is_summary], positions[is_summary], "D", color=BLACK, markersize=4.5)
    return figure


def _compute_axis_limits(
    estimates: np.ndarray, limits: np.ndarray, reference: float | None, is_ratio: bool
) -> tuple[float, float]:
    shown = np.concatenate([estimates, limits.clip(*_RATIO_LIMITS) if is_ratio else limits, [reference]]).astype(float)
    shown = shown[shown > 0] if is_ratio else shown[~np.isnan(shown)]
    low, high = (shown.min(), shown.max()) if len(shown) else (0.5, 1)
    margin = 0.04 * (high - low) or 0.05
    return (low / 1.1, high * 1.1) if is_ratio else (low - margin, high + margin)
