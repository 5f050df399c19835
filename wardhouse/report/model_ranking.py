"""One evaluation of one model, and the ranking that selects which ones the report shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from wardhouse.report.blocks import format_fraction, format_interval, format_label
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by

# From least to most optimistic.
EVALUATIONS = (
    *("prospective", "external", "holdout", "split_sample", "leave_one_site_out"),
    *("bootstrap_corrected", "cross_validated", "apparent"),
)
AUC_COLUMNS: dict[str, Callable[[Row], str]] = {"Events / patients": format_fraction, "AUC (95% CI)": format_interval}
_KEYS = ("model", "dataset", "outcome", "evaluation", "subgroup")


@dataclass(frozen=True)
class EvaluatedModel:
    analysis: ReportAnalysis
    auc: Row  # its row of marts.metrics
    label: str
    is_comparator: bool = False

    @property
    def model(self) -> str:
        return self.auc["model"]

    @property
    def is_apparent(self) -> bool:
        return self.auc["evaluation"] == "apparent"

    @property
    def as_row(self) -> Row:
        return {**self.auc, "label": self.label, "is_comparator": self.is_comparator}

    def get_rows(self, table: str, *, ignored_keys: tuple[str, ...] = (), **filters: Any) -> list[Row]:
        return self.analysis.get_rows(
            table, **{key: self.auc[key] for key in _KEYS if key not in ignored_keys}, **filters
        )

    def replace_label(self, label: str) -> "EvaluatedModel":
        return replace(self, label=label)


ModelRanking = dict[str, list[EvaluatedModel]]  # by outcome


def get_evaluation_rank(row: Row) -> int:
    return EVALUATIONS.index(row["evaluation"]) if row["evaluation"] in EVALUATIONS else len(EVALUATIONS)


def rank_by_outcome(analysis: ReportAnalysis) -> ModelRanking:
    """Return each model's least optimistic evaluation, by descending AUC, with apparent evaluations last."""
    comparators = _list_comparators(analysis)
    ranked: ModelRanking = {}
    auc_rows = drop_nulls(analysis.get_rows("metrics", metric="auc", subgroup="all"), "estimate")
    for (outcome, model), rows in group_by(auc_rows, "outcome", "model").items():
        row = min(rows, key=lambda row: (row["evaluation"] != "external", get_evaluation_rank(row)))
        label = model if row["evaluation"] == "external" else f"{model} ({format_label(row['evaluation'])})"
        ranked.setdefault(outcome, []).append(EvaluatedModel(analysis, row, label, model in comparators))
    for evaluated in ranked.values():
        evaluated.sort(key=lambda item: (item.is_apparent, -item.auc["estimate"]))
    return ranked


def select_top(evaluated: list[EvaluatedModel], model_count: int, comparator_count: int) -> list[EvaluatedModel]:
    """Return the first models and comparators. If there is no model, comparators take up `model_count` too."""
    selected = [item for item in evaluated if not item.is_comparator][:model_count]
    return (
        selected
        + [item for item in evaluated if item.is_comparator][: comparator_count + (0 if selected else model_count)]
    )


def _list_comparators(analysis: ReportAnalysis) -> list[str]:
    return [name for name, key in analysis.single_predictors.items() if key != "markers"]
