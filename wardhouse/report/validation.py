"""`kind: validate`. Figures show the outcomes that most models were made for, and the best few; tables show all."""

import re
from functools import partial

import numpy as np

from wardhouse.report import performance
from wardhouse.report.blocks import Blocks, CellFormatter, Chart, build_table, format_cell
from wardhouse.report.drift import build_drift_blocks
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, group_by
from wardhouse.report.model_ranking import EvaluatedModel, ModelRanking, rank_by_outcome, select_top
from wardhouse.report.plotting import BLACK, add_legend, create_panels, draw_estimates
from wardhouse.report.shared_tables import tabulate_comparisons, tabulate_missing_aucs, tabulate_sample_sizes

_MAX_PLOTTED_OUTCOMES = 4
_HORIZON = re.compile(r"(.+)_(\d+)d")


def select_intended_models(analysis: ReportAnalysis, ranked: ModelRanking) -> ModelRanking:
    """Return the models of `ranked` under their intended outcomes, the outcome with the most models first."""
    has_curve = group_by(analysis.get_rows("roc_curves", point=1), "outcome", "model")
    by_outcome = {
        name: [item for item in evaluated if (name, item.model) in has_curve] for name, evaluated in ranked.items()
    }
    with_models = {
        name: evaluated for name, evaluated in by_outcome.items() if any(not item.is_comparator for item in evaluated)
    }
    by_outcome = with_models or by_outcome
    order = sorted(by_outcome, key=lambda name: (name != analysis.settings.get("outcome"), -len(by_outcome[name])))
    return {name: by_outcome[name] for name in order if by_outcome[name]}


def build_validation_blocks(analysis: ReportAnalysis) -> Blocks:
    ranked = rank_by_outcome(analysis)
    by_outcome = select_intended_models(analysis, ranked)
    primary = dict(list(by_outcome.items())[:_MAX_PLOTTED_OUTCOMES])
    labelled = {
        name: [item.replace_label(f"{item.label}, {name}") for item in evaluated]
        for name, evaluated in by_outcome.items()
    }
    # The best of each outcome, then the second best, and so on.
    ranks = [
        (i, item) for evaluated in labelled.values() for i, item in enumerate(select_top(evaluated, len(evaluated), 0))
    ]
    interleaved = [item for _, item in sorted(ranks, key=lambda pair: pair[0])]

    yield from performance.plot_aucs(
        {name: ranked[name] for name in primary}, by_outcome, (6 if len(primary) > 1 else 12, 2)
    )
    yield from performance.tabulate_metrics(
        "Performance",
        "Model",
        [item for evaluated in by_outcome.values() for item in select_top(evaluated, len(evaluated), 1)],
        with_outcome=len(by_outcome) > 1,
    )
    yield from performance.plot_roc_curves({name: select_top(evaluated, 4, 1) for name, evaluated in primary.items()})
    yield from performance.plot_calibration(interleaved)
    yield from performance.plot_decision_curves(
        {name: select_top(evaluated, 4, 1) for name, evaluated in primary.items()}, "recalibrated"
    )
    yield from _plot_auc_by_horizon(ranked)
    yield from performance.plot_cutoffs(interleaved)
    yield from performance.plot_risk_by_points(interleaved)
    yield from build_drift_blocks(analysis, interleaved[:3])
    yield from tabulate_comparisons(
        analysis.get_rows("model_comparisons", is_best_predictor=True, outcome=list(by_outcome))
    )
    yield from _tabulate_aucs(ranked)
    yield from performance.tabulate_cutoffs(interleaved[:4], is_folded=True)
    yield from tabulate_sample_sizes(analysis.get_rows("sample_sizes"))
    yield from tabulate_missing_aucs(analysis)


def _plot_auc_by_horizon(ranked: ModelRanking) -> Blocks:
    events: dict[str, dict[int, list[EvaluatedModel]]] = {}
    for outcome, evaluated in ranked.items():
        if match := _HORIZON.fullmatch(outcome):
            events.setdefault(match[1], {})[int(match[2])] = evaluated
    # Only the horizons at which the best model was evaluated can show a trend.
    for event, by_day in events.items():
        best_model = select_top(max(by_day.values(), key=len), 1, 0)[0].model
        events[event] = {
            day: by_day[day] for day in sorted(by_day) if any(item.model == best_model for item in by_day[day])
        }
    if not (events := {event: by_day for event, by_day in events.items() if len(by_day) > 1}):
        return
    figure, axes = create_panels(list(events), "Horizon (days)", "AUC", aspect=0.7, below=0.65)
    for ax, by_day in zip(axes, events.values(), strict=True):
        for i, item in enumerate(shown := select_top(by_day[max(by_day)], 4, 1)):
            rows = {
                day: other.auc for day, evaluated in by_day.items() for other in evaluated if other.model == item.model
            }
            x = np.array(list(rows)) + 0.012 * max(by_day) * (i - 2)
            style = {"linestyle": "--", "color": BLACK if item is shown[-1] else None} if item.is_comparator else {}
            draw_estimates(ax, x, list(rows.values()), label=item.label, **style)
        ax.set_xticks(list(by_day))
        add_legend(ax, "below")
    caption = "The best models at the longest horizon and, dashed, the best single predictor, with 95% intervals."
    yield Chart("AUC by horizon", caption, figure)


def _tabulate_aucs(ranked: ModelRanking) -> Blocks:
    def format_auc(outcome: str, row: Row) -> str:
        return format_cell(row, outcome, ".2f")

    rows: dict[str, Row] = {}
    for outcome, evaluated in ranked.items():
        for item in evaluated:
            rows.setdefault(item.label, {"": item.label})[outcome] = item.auc["estimate"]
    columns: dict[str, CellFormatter] = {
        "Model": "",
        **{name.replace("_", " "): partial(format_auc, name) for name in sorted(ranked)},
    }
    if len(ranked) > 1:
        caption = "The intervals are in marts.metrics."
        yield from build_table("Every AUC", caption, [rows[label] for label in sorted(rows)], columns, is_folded=True)
