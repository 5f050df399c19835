"""Discrimination, calibration, net benefit and cut-offs, drawn the same way for every kind of analysis."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from wardhouse.report.blocks import (
    Blocks,
    CellFormatter,
    Chart,
    build_table,
    format_fraction,
    format_interval,
    format_label,
)
from wardhouse.report.forest import draw_forest_plot
from wardhouse.report.masked_warehouse import Row, drop_nulls, group_by
from wardhouse.report.model_ranking import AUC_COLUMNS, EvaluatedModel, ModelRanking, select_top
from wardhouse.report.plotting import (
    BLACK,
    COLOURS,
    GREY,
    add_legend,
    create_panels,
    draw_curve,
    draw_estimates,
    get_values,
    set_percent_ticks,
    truncate_text,
)

Panels = Mapping[str, list[EvaluatedModel]]
Curves = list[tuple[EvaluatedModel, list[Row]]]

_METRICS = {
    "auc": "AUC",
    "calibration_slope": "Calibration slope",
    "calibration_in_the_large": "Calibration-in-the-large",
    "oe_ratio": "Observed / expected",
}
_CUTOFF_METRICS = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_OMITTED_POINTS_NOTE = "Points with only a few patients between them are left out."
_REFERENCE_STYLE: dict[str, Any] = {"color": GREY, "linewidth": 0.6}


def plot_aucs(ranked: ModelRanking, intended: ModelRanking, max_counts: tuple[int, int]) -> Blocks:
    """Plot the AUCs of each outcome. `max_counts` is the maximum number of models and of comparators."""
    groups, has_other_outcome = {}, False
    for outcome, evaluated in ranked.items():
        intended_models = [item.model for item in intended.get(outcome, evaluated)]
        models = [item for item in evaluated if not item.is_comparator]
        shown = select_top(evaluated, *max_counts)
        groups[outcome] = [
            item.replace_label(item.label + ("" if item.model in intended_models else " \N{DAGGER}")).as_row
            for item in shown
        ]
        has_other_outcome |= any(item.model not in intended_models for item in shown)
        if (count := sum(item in shown for item in models)) < len(models):
            groups[f"{outcome}: the best {count} of {len(models)}"] = groups.pop(outcome)
    if groups:
        caption = "An AUC of 0.5 is chance. Open circles are comparators."
        caption += " Being picked as the best flatters a model." * (groups.keys() != ranked.keys())
        caption += " \N{DAGGER}\N{NBSP}Made for another outcome." * has_other_outcome
        yield Chart("Discrimination", caption, draw_forest_plot(groups, "AUC", AUC_COLUMNS, reference=0.5))


def tabulate_metrics(
    title: str, first_header: str, evaluated: list[EvaluatedModel], *, with_outcome: bool = False
) -> Blocks:
    rows = []
    for item in evaluated:
        metrics = {row["metric"]: row for row in item.get_rows("metrics")}
        reasons = {metrics[name]["reason"] for name in _METRICS if metrics.get(name, {}).get("estimate") is not None}
        shown = {name: format_interval(metrics.get(name, {})) for name in _METRICS}
        rows.append({**item.as_row, **shown, "notes": sorted(reasons - {None})})
    notes = {note: i for i, note in enumerate(dict.fromkeys(note for row in rows for note in row["notes"]), 1)}
    yield from build_table(
        title,
        "With 95% intervals. Perfect calibration has a slope of 1, calibration-in-the-large of 0 and a ratio of 1; "
        "a score that gives no risk has none." + "".join(f" [{i}] {note}." for note, i in notes.items()),
        rows,
        {
            first_header: lambda row: row["label"] + "".join(f" [{notes[note]}]" for note in row["notes"]),
            **({"Outcome": "outcome"} if with_outcome else {}),
            "Events / patients": format_fraction,
            **{header: name for name, header in _METRICS.items()},
        },
    )


def plot_roc_curves(evaluated: Panels) -> Blocks:
    if not (shown := _collect_curves(evaluated, "roc_curves", "sensitivity")):
        return
    longest = max(len(item.label) for curves in shown.values() for item, _ in curves)
    is_narrow = len(shown) == 3 or longest > 24
    below = 0.13 * max(map(len, shown.values())) if is_narrow else 0
    figure, axes = create_panels(list(shown), "1 \N{MINUS SIGN} specificity", "Sensitivity", aspect=1, below=below)
    for ax, curves in zip(axes, shown.values(), strict=True):
        ax.plot([0, 1], [0, 1], ":", **_REFERENCE_STYLE)
        for item, rows in curves:
            label = f"{truncate_text(item.label, 40)}, {item.auc['estimate']:.2f}"
            ax.plot(
                1 - get_values(rows, "specificity"),
                get_values(rows, "sensitivity"),
                label=label,
                **_get_line_style(item, curves),
            )
        ax.set(xlim=(-0.01, 1), ylim=(0, 1.01))
        add_legend(ax, "below" if is_narrow else "lower right")
    yield Chart(
        "ROC curves", f"Each name is followed by its AUC. The dotted diagonal is chance. {_OMITTED_POINTS_NOTE}", figure
    )


def plot_calibration(evaluated: list[EvaluatedModel], max_count: int = 6) -> Blocks:
    curves = [(item, drop_nulls(item.get_rows("calibration_curves"), "observed_risk")) for item in evaluated]
    if not (curves := [(item, rows) for item, rows in curves if len(rows) > 1][:max_count]):
        return
    figure, axes = create_panels(
        [item.label for item, _ in curves], "Predicted risk (%)", "Observed risk (%)", aspect=1
    )
    for ax, (item, rows) in zip(axes, curves, strict=True):
        top = min(1, 1.15 * max(max(row["predicted_risk"], row["observed_risk"]) for row in rows))
        ax.plot([0, top], [0, top], "--", **_REFERENCE_STYLE)
        draw_curve(ax, rows, "predicted_risk", "observed_risk", has_band=True)
        ax.plot(get_values(rows, "predicted_risk"), [0.015 * top] * len(rows), "|", color=BLACK, markeredgewidth=0.4)
        ax.set(xlim=(0, top), ylim=(0, top))
        set_percent_ticks(ax.xaxis)
        set_percent_ticks(ax.yaxis)
        notes = [
            f"Slope {format_interval(row)}"
            for row in drop_nulls(item.get_rows("metrics", metric="calibration_slope"), "estimate")
        ]
        is_high = get_values(rows, "observed_risk").mean() > get_values(rows, "predicted_risk").mean()
        x, y, side = (1, 0.08, "right") if is_high else (0.04, 0.93, "left")
        ax.text(x, y, "".join(notes), transform=ax.transAxes, ha=side, size=7)
    caption = (
        "Smoothed observed risk with its 95% band; the dashed line is perfect calibration, and a curve above it means "
        "that risk is underestimated. The marks along the foot are dense where many patients have that risk."
    )
    for item, _ in curves:
        for row in drop_nulls(item.get_rows("metrics", metric="calibration_slope"), "reason"):
            caption += f" For {item.model}, {row['reason']}."
    yield Chart("Calibration", caption, figure)


def plot_decision_curves(evaluated: Panels, calibration: str) -> Blocks:
    if not (shown := _collect_curves(evaluated, "decision_curves", "net_benefit", calibration=calibration)):
        return
    below = 0.13 * (2 + max(map(len, shown.values())))
    is_legend_beside = len(shown) == 1
    margins = {"right": 2.2} if is_legend_beside else {"below": below}
    figure, axes = create_panels(list(shown), "Threshold probability (%)", "Net benefit", aspect=0.72, **margins)
    for ax, curves in zip(axes, shown.values(), strict=True):
        for item, rows in curves:
            draw_curve(ax, rows, "threshold", "net_benefit", label=item.label, **_get_line_style(item, curves))
        largest = max(curves, key=lambda pair: pair[0].auc["n_patients"] or 0)[0]
        treat_all_rows = drop_nulls(
            largest.get_rows("decision_curves", calibration=calibration), "net_benefit_treat_all"
        )
        draw_curve(
            ax, treat_all_rows, "threshold", "net_benefit_treat_all", label="Treat all", color=GREY, linewidth=0.9
        )
        ax.axhline(0, label="Treat none", linestyle=":", color=BLACK, linewidth=0.8)
        top = max(
            0.01,
            *get_values(treat_all_rows, "net_benefit_treat_all"),
            *(get_values(rows, "net_benefit").max() for _, rows in curves),
        )
        ax.set(xlim=(0, get_values(treat_all_rows, "threshold").max()), ylim=(-0.15 * top, 1.08 * top))
        set_percent_ticks(ax.xaxis)
        add_legend(ax, "beside" if is_legend_beside else "below")
    caption = f"At the risk at which one would act, the highest curve is the best policy. {_OMITTED_POINTS_NOTE}"
    if calibration == "recalibrated":
        caption += " Each score is first recalibrated to these patients, so this is the best that it could do here."
    if any(len({item.auc["n_patients"] for item, _ in curves}) > 1 for curves in shown.values()):
        caption += " The curves rest on different patients, so compare them with care."
    yield Chart("Decision curves", caption, figure)


def plot_cutoffs(evaluated: list[EvaluatedModel], max_count: int = 2) -> Blocks:
    sets = [(item, group_by(item.get_rows("threshold_metrics"), "metric")) for item in evaluated]
    if not (
        sets := [(item, rows) for item, rows in sets if len(drop_nulls(rows.get("sensitivity", []), "estimate")) > 2][
            :max_count
        ]
    ):
        return
    figure, axes = create_panels([item.label for item, _ in sets], "Cut-off", "Per cent", aspect=0.72, right=1)
    for ax, (_, by_metric) in zip(axes, sets, strict=True):
        names = {**_CUTOFF_METRICS, "tests_avoided": "Tests avoided"}
        for colour, (metric, label) in zip(COLOURS, names.items(), strict=False):
            if rows := drop_nulls(by_metric.get(metric, []), "estimate"):
                draw_curve(ax, rows, "cutoff", "estimate", has_band=True, label=label, color=colour, marker=".")
        ax.set_ylim(0, 1.02)
        set_percent_ticks(ax.yaxis)
    add_legend(axes[-1], "beside")
    caption = (
        "A patient is positive at or beyond the cut-off, which is a risk for a logistic model and otherwise a score. "
        f"Bands are 95% intervals. {_OMITTED_POINTS_NOTE}"
    )
    yield Chart("The trade-off at each cut-off", caption, figure)


def tabulate_cutoffs(evaluated: list[EvaluatedModel], *, is_folded: bool) -> Blocks:
    def format_metric(name: str, spec: str, row: Row) -> str:
        return format_interval(row.get(name, {}), spec)

    rows = [
        {"label": item.label, "cutoff": cutoff, **{row["metric"]: row for row in metrics}}
        for item in evaluated
        for cutoff, metrics in group_by(item.get_rows("threshold_metrics"), "cutoff").items()
    ]
    columns: dict[str, CellFormatter] = {"Test": "label", "Cut-off": "cutoff"}
    columns |= {header: partial(format_metric, name, ".2f") for name, header in _CUTOFF_METRICS.items()}
    for name in ("positive_likelihood_ratio", "negative_likelihood_ratio", "tests_avoided"):
        columns[format_label(name).capitalize()] = partial(format_metric, name, ".2f")
    yield from build_table("Accuracy at each cut-off", "With 95% intervals.", rows, columns, is_folded=is_folded)


def plot_risk_by_points(evaluated: list[EvaluatedModel], max_count: int = 3) -> Blocks:
    totals = [(item, item.get_rows("risk_by_points", ignored_keys=("subgroup",))) for item in evaluated]
    # With most totals masked, the rest would mislead.
    sets = [
        (item, shown) for item, rows in totals if len(shown := drop_nulls(rows, "estimate")) >= max(3, len(rows) / 2)
    ]
    if not (sets := sets[:max_count]):
        return
    figure, axes = create_panels([item.label for item, _ in sets], "Points", "Patients with the outcome (%)")
    for ax, (_, rows) in zip(axes, sets, strict=True):
        draw_estimates(ax, get_values(rows, "points"), rows, linestyle="none")
        if drop_nulls(rows, "published_risk"):
            draw_curve(ax, rows, "points", "published_risk", color=COLOURS[1], label="As published")
            add_legend(ax, "upper left")
        ax.set_ylim(0, 1)
        ax.locator_params(axis="x", integer=True)
        set_percent_ticks(ax.yaxis)
    yield Chart("Observed risk by points", "With 95% intervals. Totals with few patients or events are masked.", figure)


def _collect_curves(evaluated: Panels, name: str, column: str, **filters: Any) -> dict[str, Curves]:
    panel_curves = {
        title: [(item, rows) for item in items if (rows := drop_nulls(item.get_rows(name, **filters), column))]
        for title, items in evaluated.items()
    }
    return {title: curves for title, curves in panel_curves.items() if curves}


def _get_line_style(item: EvaluatedModel, curves: Curves) -> dict[str, Any]:
    """Return the line style of `item`: comparators are dashed, and the first of them is black."""
    first = next((other for other, _ in curves if other.is_comparator), None)
    return (
        {"linestyle": "--", "linewidth": 1.0, "color": BLACK if item is first else None} if item.is_comparator else {}
    )
