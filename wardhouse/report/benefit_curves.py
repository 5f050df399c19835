"""The treatment's effect along a benefit index, and over time in each benefit group."""

import numpy as np
from matplotlib import colormaps

from wardhouse.report.blocks import ABSENT, Blocks, Chart, format_cell
from wardhouse.report.cohort import MERGED_DAYS_NOTE
from wardhouse.report.masked_warehouse import ReportAnalysis, drop_nulls, group_by, list_distinct
from wardhouse.report.plotting import (
    BLACK,
    COLOURS,
    GREY,
    add_legend,
    create_panels,
    draw_curve,
    get_values,
    set_percent_ticks,
    set_ratio_ticks,
)

_ARM_COLOURS = {"control": COLOURS[1], "treated": COLOURS[0]}
_INDEX_LABEL = "Benefit index"


def plot_odds_ratios(analysis: ReportAnalysis, model: str, outcome: str) -> Blocks:
    odds_ratios, modelled = (
        analysis.get_rows("benefit_index_curves", model=model, cohort="main", measure=measure)
        for measure in ("odds_ratio", "modelled_odds_ratio")
    )
    curves, modelled_curves = group_by(drop_nulls(odds_ratios, "estimate"), "outcome"), group_by(modelled, "outcome")
    if not (names := sorted(curves, key=lambda name: name != outcome)[:6]):
        return
    ci_limits = np.concatenate([get_values(curves[name], end) for name in names for end in ("ci_lower", "ci_upper")])
    low, high = max(0.02, np.nanmin([*ci_limits, 0.5])), min(50, np.nanmax([*ci_limits, 2]))
    figure, axes = create_panels(names, _INDEX_LABEL, "Odds ratio, treated / control", aspect=0.9)
    for ax, name in zip(axes, names, strict=True):
        ax.axhline(1, color=GREY, linewidth=0.6)
        draw_curve(ax, curves[name], "benefit_index", "estimate", has_band=True)
        draw_curve(
            ax, modelled_curves.get(name, []), "benefit_index", "estimate", color=BLACK, linestyle="--", linewidth=0.9
        )
        ax.set(yscale="log", ylim=(low, high), xmargin=0)
        set_ratio_ticks(ax.yaxis, low, high)
    caption = (
        "The unadjusted odds ratio for a worse outcome, with its 95% band; below 1 is benefit. The dashed line is "
        "the index's own adjusted model." + _format_optimism_warning(curves[names[0]][0]["evaluation"])
    )
    yield Chart("Odds ratio by benefit index", caption, figure)


def plot_outcome_probabilities(analysis: ReportAnalysis, model: str, outcome: str) -> Blocks:
    rows = drop_nulls(
        analysis.get_rows("benefit_index_curves", model=model, cohort="main", outcome=outcome, measure="probability"),
        "estimate",
    )
    if not rows:
        return
    figure, axes = create_panels(
        [arm.capitalize() for arm in _ARM_COLOURS], _INDEX_LABEL, "Probability (%)", aspect=0.95, right=1.1
    )
    for ax, arm in zip(axes, _ARM_COLOURS, strict=True):
        by_rank = group_by([row for row in rows if row["arm"] == arm], "level_rank")
        levels = [by_rank[rank] for rank in sorted(by_rank, reverse=True)]
        polygons = ax.stackplot(
            get_values(levels[0], "benefit_index"),
            [get_values(level, "estimate") for level in levels],
            colors=colormaps["RdYlBu"](np.linspace(0.03, 0.97, len(levels))),
            edgecolor="white",
            linewidth=0.3,
        )
        ax.set(ylim=(0, 1), xmargin=0)
        set_percent_ticks(ax.yaxis)
    labels = [level[0]["outcome_level"] for level in levels]
    labels[0], labels[-1] = f"{labels[0]} (worst)", f"{labels[-1]} (best)"
    axes[-1].legend(polygons[::-1], labels[::-1], loc="upper left", bbox_to_anchor=(1.04, 1), borderaxespad=0)
    caption = f"The fitted chance of each level of {outcome} along the index." + _format_optimism_warning(
        rows[0]["evaluation"]
    )
    yield Chart("Outcome probabilities", caption, figure)


def plot_group_incidence(analysis: ReportAnalysis, model: str) -> Blocks:
    all_rows = analysis.get_rows("incidence_curves", model=model, cohort="main")
    for outcome, rows in group_by(all_rows, "outcome").items():
        curves, plotted_rows = group_by(rows, "benefit_group", "arm"), drop_nulls(rows, "estimate")
        present = list_distinct(plotted_rows, "benefit_group")
        choices = ([name for name in names if name in present] for names in (("B1", "B2", "B3"), ("B", "NB"), ("all",)))
        if not (groups := next(filter(None, choices), [])):
            continue
        figure, axes = create_panels(groups, "Days", "Cumulative incidence (%)", aspect=0.95, below=0.4)
        top = max(row["ci_upper"] or row["estimate"] for row in plotted_rows if row["benefit_group"] in groups)
        days = sorted(list_distinct(drop_nulls(rows, "n_at_risk"), "days"))
        for ax, group in zip(axes, groups, strict=True):
            height = ax.get_position().height * figure.get_figheight()
            for i, (arm, colour) in enumerate(_ARM_COLOURS.items()):
                group_rows = curves.get((group, arm), [])
                shown = drop_nulls(group_rows, "estimate")
                draw_curve(ax, shown, "days", "estimate", has_band=True, color=colour, label=arm)
                at_risk = {row["days"]: format_cell(row, "n_at_risk") for row in drop_nulls(group_rows, "n_at_risk")}
                for day in days:
                    text, y = at_risk.get(day, ABSENT), -(0.56 + 0.13 * i) / height
                    ax.text(day, y, text, transform=ax.get_xaxis_transform(), ha="center", size=7, color=colour)
            ax.set(xlim=(0, get_values(rows, "days").max() or 1), ylim=(0, 1.05 * top or 1), xticks=days)
            set_percent_ticks(ax.yaxis)
        axes[0].text(-0.55 / (height / 0.95), -0.56 / height, "At risk", transform=axes[0].transAxes, size=7)
        add_legend(axes[0], "upper left")
        caption = f"Cumulative incidence with 95% bands; for death it is 1 less survival. {MERGED_DAYS_NOTE}"
        caption += " A dash is a masked number at risk." * any(t.get_text() == ABSENT for ax in axes for t in ax.texts)
        yield Chart(
            f"Time to {outcome} by benefit group", caption + _format_optimism_warning(rows[0]["evaluation"]), figure
        )


def _format_optimism_warning(evaluation: str) -> str:
    return " These are the patients that the index was fitted to, which flatters it." * (evaluation == "apparent")
