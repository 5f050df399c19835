"""Whether performance holds across sites, over time, and from one build to the next."""

import re

import numpy as np

from wardhouse.report.blocks import Blocks, Chart, build_table, format_cell, format_fraction, format_interval
from wardhouse.report.forest import draw_forest_plot
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by, list_distinct
from wardhouse.report.model_ranking import AUC_COLUMNS, EvaluatedModel
from wardhouse.report.plotting import GREY, create_panels, draw_estimates

_QUARTER = "enrollment_quarter"
_MAX_LEVELS, _MAX_PERIODS, _TARGET_ROW_COUNT = 25, 12, 20
# Each metric's title, and its value for a model that is calibrated.
_MONITORED_METRICS = {"auc": ("AUC", None), "oe_ratio": ("Observed / expected", 1)}


def build_drift_blocks(analysis: ReportAnalysis, evaluated: list[EvaluatedModel]) -> Blocks:
    yield from _plot_subgroup_aucs(evaluated)
    quarters = {
        item.label: [row for row in _get_subgroup_rows(item) if row["grouping"] == _QUARTER] for item in evaluated
    }
    yield from _plot_time_series("Drift by quarter", "Quarter of enrolment", quarters)
    builds = {
        item.label: [{**row, "level": str(row["built_at"])[:19]} for row in item.get_rows("metric_history")]
        for item in evaluated
    }
    if any(
        len(list_distinct(group_rows, "estimate")) > 1
        for rows in builds.values()
        for group_rows in group_by(rows, "metric").values()
    ):
        yield from _plot_time_series("Drift from build to build", "Build (UTC)", builds)
    yield from build_table(
        "Case mix",
        "The inputs of each frozen model, by quarter and site. The mean of a yes/no input is a share.",
        sorted(analysis.get_rows("case_mix"), key=lambda row: (row["model"], row["variable"])),
        {
            **{"Model": "model", "Input": "variable", "Dataset": "dataset", "Subgroup": "subgroup"},
            **{"Patients": "n_patients", "Mean": "mean", "SD": "std_dev"},
            "Missing": lambda row: format_cell(row, "share_missing", ".0%"),
        },
        is_folded=True,
    )


def _get_subgroup_rows(item: EvaluatedModel) -> list[Row]:
    prefix = "" if item.auc["subgroup"] == "all" else re.escape(f"{item.auc['subgroup']}, ")
    rows = item.get_rows("metrics", ignored_keys=("subgroup",), metric=list(_MONITORED_METRICS))
    matches = ((row, re.fullmatch(f"{prefix}(.+)=(.*)", row["subgroup"], re.DOTALL)) for row in rows)
    return [
        {**row, "grouping": match[1], "level": match[2]}
        for row, match in matches
        if match and not re.match(r"cohort\b", match[1])
    ]


def _plot_subgroup_aucs(evaluated: list[EvaluatedModel]) -> Blocks:
    groups: dict[str, list[Row]] = {}
    for item in evaluated:
        if sum(map(len, groups.values())) >= _TARGET_ROW_COUNT:
            break
        auc_rows = [row for row in _get_subgroup_rows(item) if row["metric"] == "auc" and row["grouping"] != _QUARTER]
        for grouping, rows in group_by(auc_rows, "grouping").items():
            if drop_nulls(rows, "estimate"):
                largest = sorted(rows, key=lambda row: -(row["n_patients"] or 0))[:_MAX_LEVELS]
                levels = [{**row, "label": row["level"]} for row in rows if row in largest]
                title = ", ".join([item.label, *grouping.split(", ")[:-1], f"by {grouping.rpartition(', ')[2]}"])
                groups[title] = levels + (_get_pooled_rows(item) if grouping == "site" else [])
    if groups:
        caption = f"The AUC within each subgroup, for up to {_MAX_LEVELS} of a kind."
        if any(rows[-1].get("is_summary") for rows in groups.values()):
            caption += " A diamond pools the sites by random effects."
        columns = dict(AUC_COLUMNS)
        columns["Events / patients"] = lambda row: "" if row.get("is_summary") else format_fraction(row)
        yield Chart("Performance by subgroup", caption, draw_forest_plot(groups, "AUC", columns, reference=0.5))


def _get_pooled_rows(item: EvaluatedModel) -> list[Row]:
    rows = drop_nulls(item.get_rows("site_pooling", ignored_keys=("subgroup",), metric="auc"), "estimate")
    for row in rows:
        prediction_interval = format_interval(
            row, columns=("estimate", "prediction_lower", "prediction_upper")
        ).partition(" (")[2]
        row.update(
            label=f"Pooled (a new site: {prediction_interval}" if prediction_interval else "Pooled", is_summary=True
        )
    return rows


def _plot_time_series(title: str, x_label: str, series: dict[str, list[Row]]) -> Blocks:
    all_rows = drop_nulls(
        [row for rows in series.values() for row in rows if row["metric"] in _MONITORED_METRICS], "estimate"
    )
    times = sorted(list_distinct(all_rows, "level"))[-_MAX_PERIODS:]
    if len(times) < 2:
        return
    metrics = [metric for metric in _MONITORED_METRICS if metric in list_distinct(all_rows, "metric")]
    is_rotated = len(times) * len(times[0]) > 36
    below = 0.13 * len(series) + (0.03 * len(times[0]) if is_rotated else 0)
    figure, axes = create_panels(
        [_MONITORED_METRICS[metric][0] for metric in metrics], "", "", aspect=0.62, below=below
    )
    for ax, metric in zip(axes, metrics, strict=True):
        for i, (label, rows) in enumerate(series.items()):
            rows_by_time = {row["level"]: row for row in rows if row["metric"] == metric}
            empty_row = dict.fromkeys(("estimate", "ci_lower", "ci_upper"))
            x = np.arange(len(times)) + 0.06 * (i - (len(series) - 1) / 2)
            draw_estimates(ax, x, [rows_by_time.get(time, empty_row) for time in times], label=label)
        if (ideal := _MONITORED_METRICS[metric][1]) is not None:
            ax.axhline(ideal, color=GREY, linewidth=0.6, linestyle="--")
        tick_style: Row = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_rotated else {}
        ax.set_xticks(range(len(times)), times, **tick_style)
        ax.set(xlim=(-0.4, len(times) - 0.6), xlabel="" if is_rotated else x_label)
    figure.legend(axes[0].lines[: len(series)], list(series), loc="lower left", bbox_to_anchor=(0.07, 0))
    caption = f"Estimates with 95% intervals by {x_label.partition(' (')[0].lower()}, at most the last {_MAX_PERIODS}."
    yield Chart(title, f"{caption} A gap is masked or could not be computed.", figure)
