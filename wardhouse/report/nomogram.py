"""A nomogram: a ruler of points, an axis for each predictor, and the risk at each total."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wardhouse.report.blocks import Blocks, Chart
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by
from wardhouse.report.plotting import BLACK, CHAR_WIDTH, LIGHT_GREY, TOP_MARGIN, WIDTH, add_axes, truncate_text

Ticks = list[tuple[float, str]]

_TOTAL_AXIS = "total points"
_ROW_HEIGHT = 0.24
_CHAR_POINTS = 1.1  # its width, in points of the ruler
_MAX_AXES = 60  # more would not fit on a page
_LEVEL_LABELS = {"true": "yes", "false": "no"}


def plot_nomogram(analysis: ReportAnalysis, model: str) -> Blocks:
    rows = group_by(drop_nulls(analysis.get_rows("nomograms", model=model), "points"), "axis")
    if not (totals := rows.pop(_TOTAL_AXIS, [])):
        return
    axes = {name: ticks for axis in rows for name, ticks in _build_axes(analysis, axis, rows[axis]).items()}
    if len(axes) > _MAX_AXES:
        return
    widest_first = sorted(axes, key=lambda key: -max(row["points"] for row in rows[key[0]]))
    max_points = totals[-1]["points"]
    step = next(size for size in (10, 20, 50, 100, 200, 500, 1000) if max_points / size <= 12)
    lines: dict[str | tuple[str, str], Ticks] = {
        "Points": [(float(x), str(x)) for x in range(0, 101, 10)],
        **{key: axes[key] for key in widest_first},
        "Total points": [(100 * x / max_points, f"{x:g}") for x in np.arange(0, max_points + 1e-9, step)],
        "Risk (%)": [(100 * row["points"] / max_points, f"{100 * row['risk']:.3g}") for row in totals[1:-1]],
    }
    names = [truncate_text(name if isinstance(name, str) else name[1], 40) for name in lines]
    left, height = 0.5 + CHAR_WIDTH * max(map(len, names)), _ROW_HEIGHT * len(lines)
    width = WIDTH - left - 0.3
    figure = Figure((WIDTH, TOP_MARGIN + height + 0.1))
    ax = add_axes(figure, left, TOP_MARGIN, width, height)
    ax.set(xlim=(0, 100), ylim=(len(lines) - 0.5, -0.5))
    ax.set_axis_off()
    ax.vlines(range(0, 101, 10), 0, len(lines) - 2.5, color=LIGHT_GREY, linewidth=0.4, clip_on=False)
    for y, (name, (key, ticks)) in enumerate(zip(names, lines.items(), strict=True)):
        weight = "bold" if isinstance(key, str) else "normal"
        ax.text(100 * (0.05 - left) / width, y, name, va="center", weight=weight)
        _draw_axis(ax, y, ticks)
    caption = (
        "Read each predictor's points from the top ruler, add them, and read the risk under the total. Where risk "
        "turns as a value rises, its axis continues on a new line. The calculator gives the exact figure."
    )
    yield Chart("Nomogram", f"For {model}. {caption}", figure)


def _build_axes(analysis: ReportAnalysis, axis: str, rows: list[Row]) -> dict[tuple[str, str], Ticks]:
    """Predictors that interact get a line for each level of all but the one with the most values."""
    names = axis.split("*")
    cells = [row["label"].split(", ") if len(names) > 1 else [row["label"]] for row in rows]
    if any(len(levels) != len(names) for levels in cells):  # a level or a name holds the separator
        names, cells = [axis], [[row["label"]] for row in rows]
    axis_index = max(range(len(names)), key=lambda i: len({levels[i] for levels in cells}))
    entry = analysis.warehouse.dictionary.get(names[axis_index], {})
    title = names[axis_index] + (f" ({entry['unit']})" if entry.get("unit") else "")
    lines: dict[str, Ticks] = {}
    for row, levels in zip(rows, cells, strict=True):
        conditions = [f"{name} = {_LEVEL_LABELS.get(level, level)}" for name, level in zip(names, levels, strict=True)]
        line = ", ".join([title, *conditions[:axis_index], *conditions[axis_index + 1 :]])
        lines.setdefault(line, []).append((row["points"], _LEVEL_LABELS.get(levels[axis_index], levels[axis_index])))
    axes: dict[tuple[str, str], Ticks] = {}
    for name, ticks in lines.items():
        if entry.get("type", "number") == "number":  # trailing spaces keep the names of its runs apart
            axes |= {
                (axis, name + ", continued" * bool(i) + " " * i): run
                for i, run in enumerate(_split_monotone_runs(ticks))
            }
        elif len(ticks) > 2 and len(_drop_overlapping_ticks(ticks)) < len(ticks):  # every level must have a label
            axes |= {
                (axis, f"{name} = {level}"): [(0, ""), (points, f"{points:.0f} points")]
                for points, level in sorted(ticks)
            }
        else:
            axes[axis, name] = ticks
    return axes


def _split_monotone_runs(ticks: Ticks) -> list[Ticks]:
    runs = [ticks[:2]]
    for tick in ticks[2:]:
        run = runs[-1]
        if (run[-1][0] - run[0][0]) * (tick[0] - run[-1][0]) < -1e-9:
            runs.append([run[-1], tick])
        else:
            run.append(tick)
    return runs


def _drop_overlapping_ticks(ticks: Ticks) -> Ticks:
    """Return the `ticks` whose labels do not overlap. The two end ticks have priority."""
    placed: Ticks = []
    for x, label in [min(ticks), max(ticks), *ticks]:
        if all(abs(x - position) > _CHAR_POINTS * (len(label + other) / 2 + 1) for position, other in placed):
            placed.append((x, label))
    return placed


def _draw_axis(ax: Axes, y: int, ticks: Ticks) -> None:
    if not ticks:
        return
    (start, first), (end, last), marks = min(ticks), max(ticks), _drop_overlapping_ticks(ticks)
    ax.plot([start, end], [y, y], color=BLACK, linewidth=0.7, clip_on=False)
    if end - start <= _CHAR_POINTS * (len(first + last) / 2 + 1) or not first:  # no space above it
        marks = [(start, ""), (end, "")]
        ax.text(start - _CHAR_POINTS, y, first * (first != last), ha="right", va="center", size=6.5)
        ax.text(end + _CHAR_POINTS, y, last, va="center", size=6.5)
    ax.vlines([x for x, _ in marks], y, y - 0.13, color=BLACK, linewidth=0.6, clip_on=False)
    for x, label in marks:
        ax.text(x, y - 0.36, label, ha="center", va="center", size=6.5)
