"""Tables that several kinds of analysis end with."""

from functools import partial

from wardhouse.report.blocks import (
    Blocks,
    CellFormatter,
    build_table,
    format_cell,
    format_interval,
    format_label,
    format_p_value,
)
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by, list_distinct


def tabulate_sample_sizes(rows: list[Row]) -> Blocks:
    columns: dict[str, CellFormatter] = {"Model": "model", "Outcome": "outcome"}
    columns |= {"Criterion": lambda row: format_label(row["criterion"]), "Target": "target"}
    columns |= {
        "Patients needed": "n_required",
        "Patients": "n_patients",
        "Met": lambda row: format_cell(row, "is_met"),
    }
    caption = "The patients needed to reach each target."
    yield from build_table(
        "Is the cohort large enough?", caption, drop_nulls(rows, "n_required"), columns, is_folded=True
    )


def tabulate_comparisons(rows: list[Row]) -> Blocks:
    yield from build_table(
        "Paired comparisons of AUC",
        "DeLong's test on the patients who have both, not adjusted for the number of comparisons.",
        sorted(drop_nulls(rows, "estimate"), key=lambda row: (row["outcome"], -row["estimate"])),
        {
            "Outcome": "outcome",
            "Model": lambda row: row["model"] + " (apparent)" * (row["evaluation"] == "apparent"),
            "Comparator": "comparator",
            "Patients": "n_patients",
            "Difference (95% CI)": partial(format_interval, spec=".3f"),
            "p": format_p_value,
        },
        is_folded=len(rows) > 10,
    )


def tabulate_missing_aucs(analysis: ReportAnalysis) -> Blocks:
    rows = [row for row in analysis.get_rows("metrics", metric="auc", subgroup="all") if row["estimate"] is None]
    reasons = group_by(
        [{**row, "reason": row["reason"] or format_cell(row, "estimate")} for row in rows], "model", "reason"
    )
    yield from build_table(
        "What has no AUC, and why",
        "A masked one rests on too few patients or events to show.",
        [
            {**group_rows[0], "outcome": ", ".join(list_distinct(group_rows, "outcome"))}
            for group_rows in reasons.values()
        ],
        {"Model": "model", "Outcomes": "outcome", "Why": "reason"},
        is_folded=len(reasons) > 5,
    )


def tabulate_coefficients(rows: list[Row], caption: str) -> Blocks:
    rows = sorted(
        (row for row in rows if row["estimate"] != 0), key=lambda row: (row["model"], row["term"] != "intercept")
    )
    columns = {"Model": "model", "Term": "term"}
    yield from build_table(
        "Coefficients",
        caption,
        rows,
        {**columns, "Estimate (95% CI)": partial(format_interval, spec=".4g"), "Note": "reason"},
        is_folded=len(rows) > 15,
    )
