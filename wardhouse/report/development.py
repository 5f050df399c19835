"""`kind: develop`: the new model's performance, least optimistic evaluation first, and its terms."""

from functools import partial

from wardhouse.report import performance
from wardhouse.report.blocks import (
    Blocks,
    CellFormatter,
    Chart,
    build_table,
    format_cell,
    format_interval,
    format_label,
    format_p_value,
)
from wardhouse.report.drift import build_drift_blocks
from wardhouse.report.forest import draw_forest_plot
from wardhouse.report.masked_warehouse import ReportAnalysis, drop_nulls, group_by, list_distinct
from wardhouse.report.model_ranking import AUC_COLUMNS, EvaluatedModel, get_evaluation_rank
from wardhouse.report.nomogram import plot_nomogram
from wardhouse.report.plotting import COLOURS, GREY, Bar, create_panels, draw_curve, draw_proportion_bars
from wardhouse.report.shared_tables import tabulate_coefficients, tabulate_missing_aucs, tabulate_sample_sizes

_MAX_PREDICTORS, _MAX_FEATURES = 35, 8


def group_by_evaluation(analysis: ReportAnalysis) -> dict[str, list[EvaluatedModel]]:
    """Group the models by evaluation, least optimistic first. The clinical model is first, and comparators last."""
    cohorts = ["all", *(f"cohort={name}" for name in analysis.settings["validate_on"])]
    auc_rows = drop_nulls(analysis.get_rows("metrics", metric="auc", subgroup=cohorts), "estimate")
    fitted = {
        *list_distinct(analysis.get_rows("fit_summaries"), "model"),
        *analysis.settings.get("frozen_models", ()),
    }
    headline = list_distinct(analysis.get_rows("fit_summaries", model=analysis.name), "headline_evaluation")
    demoted = {"bootstrap_corrected"} - set(headline)
    auc_rows.sort(key=lambda row: (row["model"] not in fitted, row["model"] != analysis.name, -row["estimate"]))
    auc_rows.sort(key=lambda row: get_evaluation_rank(row) + 1.5 * (row["evaluation"] in demoted))
    by_evaluation: dict[str, list[EvaluatedModel]] = {}
    for row in auc_rows:
        cohort_name = row["subgroup"].partition("=")[2] or (
            row["dataset"] if row["dataset"] != analysis.dataset else ""
        )
        title = ", ".join(filter(None, [format_label(row["evaluation"]).capitalize(), cohort_name]))
        by_evaluation.setdefault(title, []).append(
            EvaluatedModel(analysis, row, row["model"], row["model"] not in fitted)
        )
    return by_evaluation


def build_development_blocks(analysis: ReportAnalysis) -> Blocks:
    by_evaluation = group_by_evaluation(analysis)
    is_single_model = all(len(items) == 1 for items in by_evaluation.values())
    evaluated = [
        item.replace_label(title if is_single_model else f"{item.model}, {title[0].lower()}{title[1:]}")
        for title, items in by_evaluation.items()
        for item in items
    ]
    fitted = [item for item in evaluated if not item.is_comparator]
    validated = [item for item in fitted if not item.is_apparent] or fitted
    with_curves = {
        title: items[: len(COLOURS)]
        for title, items in by_evaluation.items()
        if items[0].get_rows("roc_curves", point=1)
    }
    primary = (
        dict([(title, items) for title, items in with_curves.items() if not items[0].is_apparent][:2]) or with_curves
    )
    if evaluated:
        groups = {"": evaluated} if is_single_model else by_evaluation
        rows = {title: [item.as_row for item in items] for title, items in groups.items()}
        caption = "The most demanding evaluation comes first. Apparent ones are on the patients learned from."
        caption += " Open circles are comparators." * (fitted != evaluated)
        yield Chart("Discrimination", caption, draw_forest_plot(rows, "AUC", AUC_COLUMNS, reference=0.5))
    yield from performance.tabulate_metrics("Performance", "Evaluation", fitted)
    yield from _plot_auc_gains(analysis)
    single_panel = {"": [items[0].replace_label(title) for title, items in with_curves.items()][: len(COLOURS)]}
    yield from performance.plot_roc_curves(single_panel if is_single_model else primary)
    yield from performance.plot_calibration(fitted)
    yield from performance.plot_decision_curves(primary, "original")
    yield from performance.plot_cutoffs(validated)
    yield from performance.tabulate_cutoffs(
        [item for item in validated if item.get_rows("threshold_metrics")][:1], is_folded=False
    )
    yield from _plot_selection_frequencies(analysis)
    yield from plot_nomogram(analysis, analysis.name)
    yield from _plot_penalty_paths(analysis)
    yield from build_drift_blocks(analysis, validated[:4] if is_single_model else validated[:1])
    yield from _tabulate_subgroup_accuracy(analysis)
    yield from tabulate_coefficients(
        analysis.get_rows("coefficients"), "On the logit scale. Terms of zero are left out."
    )
    yield from tabulate_sample_sizes(analysis.get_rows("sample_sizes"))
    yield from tabulate_missing_aucs(analysis)


def _plot_auc_gains(analysis: ReportAnalysis) -> Blocks:
    rows = drop_nulls(analysis.get_rows("model_comparisons", comparison="models", subgroup="all"), "estimate")
    pairs = group_by(
        sorted((row for row in rows if row["evaluation"] != "apparent"), key=get_evaluation_rank), "evaluation"
    )
    groups = {
        f"{format_label(evaluation).capitalize()}, against {comparator}": [
            {**row, "label": row["model"]} for row in group_rows
        ]
        for evaluation, items in list(pairs.items())[:1]
        for comparator, group_rows in group_by(
            sorted(items, key=lambda row: not row["is_clinical_model"]), "comparator"
        ).items()
    }
    if groups:
        caption = "Paired DeLong comparisons on the patients who have both scores, not adjusted for their number."
        gain = partial(format_interval, spec=".3f")
        figure = draw_forest_plot(
            groups, "Difference in AUC", {"Gain (95% CI)": gain, "p": format_p_value}, reference=0
        )
        yield Chart("Gain in AUC", caption, figure)


def _tabulate_subgroup_accuracy(analysis: ReportAnalysis) -> Blocks:
    rows = [row for row in analysis.get_rows("population_accuracy") if row["evaluation"] != "apparent"]
    columns: dict[str, CellFormatter] = {"Model": "model", "Evaluation": lambda row: format_label(row["evaluation"])}
    columns |= {"Subgroup": "subgroup", "Metric": "metric", "Estimate (95% CI)": format_interval, "p": format_p_value}
    caption = "At the training event rate, or a comparator's own cut-off. "
    caption += "Each p compares a subgroup with the largest of its kind."
    yield from build_table(
        "Accuracy by subgroup", caption, sorted(rows, key=get_evaluation_rank), columns, is_folded=True
    )


def _plot_selection_frequencies(analysis: ReportAnalysis) -> Blocks:
    terms = drop_nulls(analysis.get_rows("term_selection"), "predictor_selection_frequency")
    bars: list[Bar | str] = []
    models = group_by(sorted(terms, key=lambda row: row["model"] != analysis.name), "model")
    for model, group_rows in models.items():
        frequencies = [
            (name, term_rows[0]["predictor_selection_frequency"], any(row["is_selected"] for row in term_rows))
            for name, term_rows in group_by(group_rows, "predictor").items()
        ]
        if model == analysis.name and analysis.settings["method"] == "logistic":
            continue  # nothing is selected
        max_count = _MAX_PREDICTORS if len(models) == 1 else _MAX_FEATURES
        shown = sorted(sorted(frequencies, key=lambda bar: (not bar[2], -bar[1]))[:max_count], key=lambda bar: -bar[1])
        bars.append(model + f": {len(shown)} of {len(frequencies)}" * (len(shown) < len(frequencies)))
        bars += [(name, frequency, COLOURS[0] if is_selected else "#b0b0b0") for name, frequency, is_selected in shown]
    if bars:
        caption = (
            "How often a resample's model kept each predictor. Blue ones are in the final model; one that is often "
            "dropped may be there by chance."
        )
        yield Chart("Selected features", caption, draw_proportion_bars(bars, "Resamples that selected it (%)"))


def _plot_penalty_paths(analysis: ReportAnalysis) -> Blocks:
    paths = group_by(drop_nulls(analysis.get_rows("penalty_paths"), "estimate"), "model")
    if not paths:
        return
    metric = next(iter(paths.values()))[0]["metric"]
    y_label = "AUC in the tuning folds" if metric == "auc" else "Deviance in the tuning folds"
    figure, axes = create_panels(list(paths), "Penalty", y_label, aspect=0.6)
    for ax, rows in zip(axes, paths.values(), strict=True):
        draw_curve(ax, rows, "penalty", "estimate")
        for row in rows:
            if row["is_chosen"]:
                ax.axvline(row["penalty"], color=GREY, linewidth=0.6, linestyle="--")
                text = f"\N{EN SPACE}{format_cell(row, 'n_selected_terms')} terms"
                ax.text(row["penalty"], 0.04, text, transform=ax.get_xaxis_transform(), size=7)
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    caption = "The dashed line is the chosen penalty. This curve chose it, so its best value flatters the model."
    yield Chart("Choice of penalty", caption, figure)
