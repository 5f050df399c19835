"""`kind: biomarker`: a marker as a test, beside its comparators, and what it adds to clinical predictors."""

from functools import partial

from py_models.analyses.biomarker.settings import CLINICAL, format_combined_name
from wardhouse.report import performance
from wardhouse.report.blocks import (
    Blocks,
    CellFormatter,
    Chart,
    build_table,
    format_interval,
    format_label,
    format_p_value,
    format_quartiles,
)
from wardhouse.report.drift import build_drift_blocks
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by
from wardhouse.report.model_ranking import EvaluatedModel, rank_by_outcome, select_top
from wardhouse.report.plotting import add_legend, create_panels, draw_curve, set_percent_ticks
from wardhouse.report.shared_tables import (
    tabulate_coefficients,
    tabulate_comparisons,
    tabulate_missing_aucs,
    tabulate_sample_sizes,
)

_GAIN = ("estimate", "ci_lower", "ci_upper")
# The lines of the table of added value: each one's label, its metric, and the columns of its interval.
_ADDED_VALUE_LINES = (
    ("Adjusted odds ratio", "odds_ratio", _GAIN),
    ("AUC without it", "auc", ("comparator_estimate", "comparator_lower", "comparator_upper")),
    ("AUC with it", "auc", ("model_estimate", "model_lower", "model_upper")),
    ("Gain in AUC", "auc", _GAIN),
    ("Net reclassification", "nri", _GAIN),
    ("Continuous net reclassification", "continuous_nri", _GAIN),
    ("Gain in net benefit", "net_benefit", _GAIN),
)
_MAX_MARKERS = 20
_FITTED_AUC = {"metric": "auc", "subgroup": "all", "evaluation": "apparent"}
_PATIENT_GROUP_LABELS = {"events": "with the outcome", "non_events": "without it", "all": "all"}


def build_biomarker_blocks(analysis: ReportAnalysis) -> Blocks:
    ranked = rank_by_outcome(analysis)
    outcome = analysis.settings["outcome"]
    main = {name: evaluated for name, evaluated in ranked.items() if name == outcome}
    evaluated = ranked.get(outcome, [])
    tests = {name: [item for item in items if not _is_fitted(item.model)] for name, items in (main | ranked).items()}
    fitted = [
        EvaluatedModel(analysis, row, row["model"])
        for row in analysis.get_rows("metrics", **_FITTED_AUC, outcome=outcome)
    ]
    fitted = [item for item in fitted if _is_fitted(item.model) and item.auc["estimate"] is not None]
    yield from performance.plot_aucs(main | ranked, {}, (_MAX_MARKERS, _MAX_MARKERS))
    yield from performance.plot_roc_curves({name: select_top(items, 4, 2) for name, items in list(tests.items())[:4]})
    yield from performance.tabulate_cutoffs(evaluated, is_folded=False)
    yield from build_table(
        "Marker levels",
        "Rounded median (quartiles).",
        analysis.get_rows("variable_summaries", grouped_by="outcome", outcome=outcome, subgroup="all"),
        {"Marker": "characteristic", "Patients": _format_patient_group, "n": "n_available", "Level": format_quartiles},
    )
    yield from _plot_predictive_values(analysis, outcome)
    policies = {
        "Each test at its cut-off": select_top(tests.get(outcome, []), 4, 2),
        "Fitted models (apparent)": fitted[:6],
    }
    yield from performance.plot_decision_curves(policies, "original")
    yield from build_table(
        "Correlation with graded outcomes",
        "Spearman's, positive where the risky direction goes with a worse outcome.",
        analysis.get_rows("metrics", metric="rank_correlation"),
        {"Marker": "model", "Outcome": "outcome", "Patients": "n_patients", "Correlation (95% CI)": format_interval},
    )
    yield from _tabulate_added_value(analysis)
    yield from tabulate_comparisons(analysis.get_rows("model_comparisons", comparison="models", outcome=outcome))
    yield from _tabulate_reclassification(analysis, outcome)
    yield from build_drift_blocks(analysis, select_top(tests.get(outcome, []), 3, 0))
    yield from build_table(
        "Repeated samples",
        "A linear mixed model of each marker over time; `event` is the difference in those who had the outcome.",
        analysis.get_rows("auxiliary_coefficients", regression="marker_trajectory"),
        {
            "Marker": "model",
            "Term": "term",
            "Estimate (95% CI)": partial(format_interval, spec=".3g"),
            "p": format_p_value,
            "Note": "reason",
        },
    )
    yield from tabulate_coefficients(analysis.get_rows("coefficients"), "On the logit scale.")
    yield from tabulate_sample_sizes(analysis.get_rows("sample_sizes"))
    yield from tabulate_missing_aucs(analysis)


def _is_fitted(model: str) -> bool:
    return model == CLINICAL or model.startswith(format_combined_name(""))


def _format_patient_group(row: Row) -> str:
    return _PATIENT_GROUP_LABELS[row["patient_group"]]


def _plot_predictive_values(analysis: ReportAnalysis, outcome: str) -> Blocks:
    markers = group_by(drop_nulls(analysis.get_rows("population_accuracy", outcome=outcome), "estimate"), "model")
    markers = dict([(name, rows) for name, rows in markers.items() if len(rows) > 2][:6])
    if not markers:
        return
    titles = [f"{name} at {rows[0]['cutoff']:g}" for name, rows in markers.items()]
    figure, axes = create_panels(titles, "Prevalence (%)", "Predictive value (%)")
    for ax, rows in zip(axes, markers.values(), strict=True):
        for metric, colour in (("ppv", "C0"), ("npv", "C1")):
            group_rows = [row for row in rows if row["metric"] == metric]
            draw_curve(
                ax, group_rows, "prevalence", "estimate", has_band=True, marker=".", label=metric.upper(), color=colour
            )
        ax.set_ylim(0, 1.02)
        set_percent_ticks(ax.xaxis)
        set_percent_ticks(ax.yaxis)
    add_legend(axes[0], "lower right")
    caption = "What the same sensitivity and specificity give where the outcome is rarer or commoner, with 95% bands."
    yield Chart("Predictive values by prevalence", caption, figure)


def _tabulate_added_value(analysis: ReportAnalysis) -> Blocks:
    comparisons = analysis.get_rows("model_comparisons", comparison="added_marker")
    comparisons.sort(key=lambda row: (row["model"], row["evaluation"] != "apparent"))
    rows = []
    for marker_rows in group_by(comparisons, "model").values():
        by_metric = {row["metric"]: row for row in marker_rows}  # a corrected row replaces the apparent one
        rows += [
            row | {"label": label} | {name: row[column] for name, column in zip(_GAIN, interval, strict=True)}
            for label, metric, interval in _ADDED_VALUE_LINES
            if (row := by_metric.get(metric))
        ]
    columns: dict[str, CellFormatter] = {"Marker": "model", "Measure": "label"}
    columns |= {"Evaluation": lambda row: format_label(row["evaluation"]), "At a risk of": "risk_threshold"}
    columns |= {"Estimate (95% CI)": partial(format_interval, spec=".3f"), "p": format_p_value}
    caption = "The clinical model with the marker against the same model without it."
    yield from build_table("Added value", caption, rows, columns)


def _tabulate_reclassification(analysis: ReportAnalysis, outcome: str) -> Blocks:
    columns: dict[str, CellFormatter] = {"Test": "model", "Comparator": "comparator", "Patients": _format_patient_group}
    columns |= {"Only the test right": "n_only_model_right", "Only the comparator": "n_only_comparator_right"}
    columns |= {"Net gain (95% CI)": format_interval, "p": format_p_value}
    rows = analysis.get_rows("reclassification", outcome=outcome)
    yield from build_table(
        "Reclassification", "Patients whom the two class differently.", rows, columns, is_folded=True
    )
