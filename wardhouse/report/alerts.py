"""What an analysis with prediction times adds to its section: each hour's AUC, and the alerts at each cut-off."""

from functools import partial

from py_models.cohort import HOURS_GROUPING
from py_models.evaluation.subgroups import WHOLE_COHORT
from wardhouse.report.blocks import Blocks, CellFormatter, build_table, format_fraction, format_interval, format_label
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by

_METRICS = {
    "events_caught": ("Share of events caught", ".2f"),
    "lead_time_hours": ("Median lead time (hours)", ".3g"),
    "alerts_per_100_patient_days": ("Alerts per 100 patient-days", ".3g"),
    "number_needed_to_evaluate": ("Number needed to evaluate", ".3g"),
}
_MAX_UNFOLDED_ROWS = 25
_KEYS = ("model", "outcome", "evaluation", "subgroup")
_LABELS: dict[str, CellFormatter] = {
    "Model": "model",
    "Outcome": "outcome",
    "Evaluation": lambda row: f"{format_label(row['evaluation'])} {row['cohort']}".strip(),
}


def build_alert_blocks(analysis: ReportAnalysis) -> Blocks:
    yield from _tabulate_hours(analysis)
    yield from _tabulate_alerts(analysis)


def _tabulate_hours(analysis: ReportAnalysis) -> Blocks:
    rows = []
    for row in analysis.get_rows("metrics", metric="auc"):
        cohort, is_hourly, hour = row["subgroup"].partition(f"{HOURS_GROUPING}=")
        if is_hourly:
            rows.append(row | {"cohort": cohort.rstrip(", "), "hour": float(hour)})
    rows.sort(key=lambda row: (*(row[name] for name in _KEYS[:-1]), row["cohort"], row["hour"]))
    columns = _LABELS | {"Hour": "hour", "Events / patients": format_fraction, "AUC": format_interval}
    caption = "Among the patients still at risk at that hour, with 95% intervals."
    yield from build_table(
        "AUC at each prediction time", caption, rows, columns, is_folded=len(rows) > _MAX_UNFOLDED_ROWS
    )


def _tabulate_alerts(analysis: ReportAnalysis) -> Blocks:
    def format_metric(name: str, spec: str, row: Row) -> str:
        return format_interval(row[name], spec) if row[name]["estimate"] is not None or not row[name]["reason"] else ""

    rows = [
        {**metrics[0], "cohort": subgroup.removeprefix(WHOLE_COHORT), **{row["metric"]: row for row in metrics}}
        for (*_, subgroup, _), metrics in group_by(analysis.get_rows("alert_metrics"), *_KEYS, "cutoff").items()
        if (subgroup == WHOLE_COHORT or (subgroup.startswith("cohort=") and ", " not in subgroup))
        and drop_nulls(metrics, "estimate")
    ]
    columns = _LABELS | {"Cut-off": "cutoff"}
    columns |= {header: partial(format_metric, name, spec) for name, (header, spec) in _METRICS.items()}
    caption = (
        "Each prediction at or beyond the cut-off is an alert, and catches an event in its own window. The 95% "
        "intervals allow for repeated predictions of one person. Cut-offs that rest on few patients are left out."
    )
    yield from build_table("Alerts at each cut-off", caption, rows, columns, is_folded=len(rows) > _MAX_UNFOLDED_ROWS)
