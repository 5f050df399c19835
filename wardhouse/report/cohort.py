"""The cohort section: patient flow, baseline characteristics, missing data and cumulative incidence."""

import re
import textwrap
from functools import partial

from matplotlib.figure import Figure

from wardhouse.report.blocks import Blocks, CellFormatter, Chart, build_table, format_cell, format_quartiles
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by, list_distinct
from wardhouse.report.plotting import (
    BLACK,
    COLOURS,
    TOP_MARGIN,
    add_axes,
    add_legend,
    create_panels,
    draw_curve,
    draw_proportion_bars,
    set_percent_ticks,
    truncate_text,
)

_MAX_VARIABLES, _MAX_GROUPS = 30, 5
_ALWAYS_DESCRIBED = ("age", "sex")
_GROUP_KEYS = ("cohort", "grouped_by", "patient_group")
_HORIZON_SUFFIX = re.compile(r"(_\d+d|_in_hospital)+$")
MERGED_DAYS_NOTE = "Days are joined until each stretch holds enough events to show; a curve stops where too few follow."


def build_cohort_blocks(analysis: ReportAnalysis) -> Blocks:
    yield from _build_flow_blocks(analysis)
    yield from _tabulate_characteristics(analysis)
    yield from _plot_missingness(analysis)
    yield from _plot_incidence(analysis)


def _build_flow_blocks(analysis: ReportAnalysis) -> Blocks:
    steps = drop_nulls(analysis.get_rows("attrition", cohort="main"), "step")
    exclusions = [step for step in steps[1:] if step["n_excluded"] != 0]
    if exclusions:
        caption = "The eligibility rules, then whom the analysis left out. Steps that exclude nobody are not drawn."
        yield Chart("Patient flow", caption, _draw_flow_chart(steps[0], exclusions))
    columns = {"Cohort": "cohort", "Dataset": "dataset", "Model": "model", "Outcome": "outcome", "Step": "reason"}
    rows = [
        {**row, "model": row["model"] or "", "outcome": row["outcome"] or ""} for row in analysis.get_rows("attrition")
    ]
    rows.sort(key=lambda row: (row["cohort"] != "main", row["cohort"]))
    yield from build_table(
        "Every patient left out",
        "The eligibility rules of each cohort, then those whom the analysis itself left out.",
        rows,
        {
            **columns,
            "Left out": "n_excluded",
            "Remaining": lambda row: "" if row["step"] is None else format_cell(row, "n_remaining"),
        },
        is_folded=bool(exclusions) or len(rows) > 8,
    )


def _draw_flow_chart(start: Row, exclusions: list[Row]) -> Figure:
    height = 0.8 * len(exclusions) + 0.5
    figure = Figure((5.6, TOP_MARGIN + height))
    ax = add_axes(figure, 0, TOP_MARGIN, 5.6, height)
    ax.set(xlim=(0, 5.6), ylim=(height, 0))
    ax.set_axis_off()
    box = {"boxstyle": "square,pad=0.5", "facecolor": "white", "edgecolor": BLACK, "linewidth": 0.7}
    arrow = {"arrowstyle": "-|>", "color": BLACK, "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0}
    for i, step in enumerate([start, *exclusions]):
        y = 0.25 + 0.8 * i
        name = (
            f"In {truncate_text(step['dataset'], 30)}"
            if i == 0
            else "Analysed"
            if i == len(exclusions)
            else "Remaining"
        )
        ax.text(1.2, y, f"{name}\nn = {format_cell(step, 'n_remaining')}", ha="center", va="center", bbox=box)
        if i:
            ax.annotate("", (1.2, y - 0.18), (1.2, y - 0.62), arrowprops=arrow)
            ax.annotate("", (2.35, y - 0.42), (1.2, y - 0.42), arrowprops=arrow)
            reason = textwrap.fill(step["reason"], 48, max_lines=3, placeholder="...")
            ax.text(2.41, y - 0.42, f"Excluded, n = {format_cell(step, 'n_excluded')}\n{reason}", va="center", bbox=box)
    return figure


def _tabulate_characteristics(analysis: ReportAnalysis) -> Blocks:
    """Tabulate the baseline characteristics of each cohort, and of the main cohort by arm or by outcome."""

    def format_name(row: Row) -> str:
        detail = row["unit"] if row["category"] in ("all", "true") else format_cell(row, "category")
        return row["characteristic"] + (f", {detail}" if detail else "")

    def format_summary(group: tuple[str, str, str], line: Row) -> str:
        row = line["groups"].get(group, {})
        if row.get("category") == "all":
            return format_quartiles(row)
        count = format_cell(row, "n_in_category")
        return count if row.get("proportion") is None else f"{count} ({row['proportion']:.0%})"

    split = "arm" if analysis.kind == "benefit" else f"outcome={analysis.settings['outcome']}"
    rows = analysis.get_rows("baseline_characteristics", grouped_by="cohort")
    rows.sort(key=lambda row: row["cohort"] != "main")
    rows += analysis.get_rows("baseline_characteristics", cohort="main", grouped_by=split)
    used = _get_used_variables(analysis) | set(_ALWAYS_DESCRIBED)
    rows = [row for row in rows if row["characteristic"] in used and row["n_available"] != 0]
    groups = group_by(rows, *_GROUP_KEYS)
    shown = [key for key in groups if key[0] == "main"]
    shown = shown[:1] if len(shown) > _MAX_GROUPS else shown
    shown += [key for key in groups if key[0] != "main"][: _MAX_GROUPS - len(shown)]
    columns: dict[str, CellFormatter] = {"Characteristic": format_name}
    for key in shown:
        cohort, grouping, group = key
        header = group if grouping == "arm" else f"{grouping.removeprefix('outcome=')} = {group}"
        header = header if grouping != "cohort" else "All" if cohort == "main" else cohort
        columns[f"{header} (n\N{NBSP}=\N{NBSP}{format_cell(groups[key][0], 'n_patients')})"] = partial(
            format_summary, key
        )
    columns["Known in"] = lambda line: format_cell(line["groups"].get(shown[0], {}), "n_available")
    lines = [
        {**group_rows[0], "groups": {tuple(row[key] for key in _GROUP_KEYS): row for row in group_rows}}
        for group_rows in group_by(rows, "characteristic", "category").values()
    ]
    lines.sort(key=lambda line: (line["characteristic"] not in _ALWAYS_DESCRIBED, line["characteristic"]))
    caption = "Rounded median (quartiles) or n (%), before any imputation. marts.baseline_characteristics has more."
    yield from build_table("Baseline characteristics", caption, lines, columns)


def _plot_missingness(analysis: ReportAnalysis) -> Blocks:
    rows = drop_nulls(analysis.warehouse.get_rows("missingness", dataset=analysis.dataset), "share_missing")
    used = _get_used_variables(analysis)
    rows = [row for row in rows if row["share_missing"] > 0 and row["variable"] in used]
    rows = sorted(rows, key=lambda row: -row["share_missing"])[:_MAX_VARIABLES]
    if not rows:
        return
    bars = [(row["variable"], row["share_missing"], COLOURS[0]) for row in rows]
    figure = draw_proportion_bars(bars, "Patients with no baseline value (%)", ".1%")
    caption = (
        f"The analysis's most incomplete variables, among all {format_cell(rows[0], 'n_patients')} patients of "
        f"{analysis.dataset}, eligible or not. Variables that only a few patients lack are masked."
    )
    yield Chart("Missing data", caption, figure)


def _get_used_variables(analysis: ReportAnalysis) -> set[str]:
    return {
        *list_distinct(
            analysis.get_rows("variable_summaries", grouped_by=["cohort", "benefit_group"]), "characteristic"
        ),
        *analysis.single_predictors,
        *(analysis.settings["predictors"] if analysis.kind in ("develop", "biomarker") else ()),
    }


def _plot_incidence(analysis: ReportAnalysis) -> Blocks:
    curves = group_by(
        drop_nulls(analysis.get_rows("incidence_curves", dataset=analysis.dataset, arm="all"), "estimate"), "outcome"
    )
    # The curve of death_7d is a prefix of that of death_30d, so only each event's longest horizon is drawn.
    by_length = sorted(curves, key=lambda outcome: max(row["days"] for row in curves[outcome]))
    longest = [
        outcome
        for outcome in {_HORIZON_SUFFIX.sub("", name): name for name in by_length}.values()
        if curves[outcome][1:]
    ]
    if not longest:
        return
    figure, [ax] = create_panels([""], "Days from the index time", "Cumulative incidence (%)", aspect=0.6, right=1.7)
    for outcome in longest[: len(COLOURS)]:
        draw_curve(ax, curves[outcome], "days", "estimate", has_band=True, label=outcome)
    ax.set(xlim=(0, None), ylim=(0, None))
    set_percent_ticks(ax.yaxis)
    add_legend(ax, "beside")
    yield Chart("Time to the outcome", f"Aalen-Johansen estimates with 95% bands. {MERGED_DAYS_NOTE}", figure)
