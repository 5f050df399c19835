"""`kind: benefit`: the treatment's effect in everyone and in each benefit group, out of sample first."""

from collections.abc import Callable
from functools import partial

from wardhouse.report import benefit_curves
from wardhouse.report.blocks import (
    RISK_DIFFERENCE,
    Blocks,
    CellFormatter,
    Chart,
    build_table,
    format_cell,
    format_fraction,
    format_interval,
    format_label,
    format_odds_ratio,
    format_p_value,
)
from wardhouse.report.forest import draw_forest_plot
from wardhouse.report.masked_warehouse import ReportAnalysis, Row, drop_nulls, group_by, list_distinct
from wardhouse.report.shared_tables import tabulate_coefficients

_GROUPS = {
    "all": "Everyone",
    "B": "B: predicted to benefit",
    "NB": "NB: not predicted to benefit",
    "B1": "B1: most benefit",
    "B2": "B2: in between",
    "B3": "B3: least benefit",
}
_COLUMNS: dict[str, Callable[[Row], str]] = {
    "Treated / control": partial(format_fraction, part="n_treated", whole="n_control"),
    "Odds ratio (95% CI)": format_odds_ratio,
}
_UNADJUSTED_CAPTION = "Unadjusted odds ratios for a worse {}, treated against control; below 1 is benefit."


def build_benefit_blocks(analysis: ReportAnalysis) -> Blocks:
    outcome = analysis.settings["outcome"]
    models = list_distinct(analysis.get_rows("treatment_effects", benefit_group=["B", "NB"]), "model")
    model = analysis.name if analysis.name in models or not models else analysis.settings.get("index") or models[0]
    effects = analysis.get_rows("treatment_effects", model=list({model, analysis.name}))
    effects = list({(r["cohort"], r["outcome"], r["evaluation"], r["benefit_group"]): r for r in effects}.values())
    effects.sort(
        key=lambda row: (row["evaluation"] == "apparent", row["evaluation"] != "split_sample", _get_group_index(row))
    )
    primary = [row for row in effects if row["outcome"] == outcome]
    base_caption = _UNADJUSTED_CAPTION.format(outcome)

    main = group_by([row for row in primary if row["cohort"] == "main"], "evaluation")
    caption = f"{base_caption} Split-sample figures are medians over random splits; apparent ones flatter the index."
    groups = {format_label(name).capitalize(): _label_groups(rows) for name, rows in main.items()}
    yield from _plot_effects("Treatment effect by benefit group", caption, groups)
    others = group_by([row for row in primary if row["cohort"] != "main"], "cohort", "evaluation")
    groups = {
        f"{cohort} ({format_label(evaluation)})": _label_groups(rows)
        for (cohort, evaluation), rows in sorted(others.items())
    }
    yield from _plot_effects(
        "Validation in other cohorts", f"{base_caption} Matched comparisons are not randomised.", groups
    )
    yield from benefit_curves.plot_odds_ratios(analysis, model, outcome)
    yield from benefit_curves.plot_outcome_probabilities(analysis, model, outcome)
    yield from benefit_curves.plot_group_incidence(analysis, model)
    strata = analysis.get_rows("stratified_effects", outcome=outcome, cohort="main", other_model=None)
    yield from _plot_subgroup_effects([row for row in strata if not _is_held_out(row)], base_caption)
    yield from _plot_held_out_effects(
        [row for row in strata if _is_held_out(row) and row["model"] == model], base_caption
    )
    yield from _tabulate_characteristics(analysis, model)
    yield from _tabulate_posteriors(analysis, model, outcome)
    yield from tabulate_coefficients(
        analysis.get_rows("coefficients", model=model), "The index is the sum of these terms."
    )
    yield from _tabulate_effects(effects)
    yield from _tabulate_candidates(analysis, outcome)
    yield from _tabulate_balance(analysis)


def _get_group_index(row: Row) -> int:
    return list(_GROUPS).index(row["benefit_group"])


def _label_groups(rows: list[Row]) -> list[Row]:
    return [{**row, "label": _GROUPS[row["benefit_group"]], "is_summary": not _get_group_index(row)} for row in rows]


def _plot_effects(title: str, caption: str, groups: dict[str, list[Row]]) -> Blocks:
    if any(drop_nulls(rows, "odds_ratio") for rows in groups.values()):
        x_label = "Odds ratio (below 1 favours treatment)"
        figure = draw_forest_plot(groups, x_label, _COLUMNS, estimate="odds_ratio", reference=1, is_ratio=True)
        yield Chart(title, caption, figure)


def _is_held_out(row: Row) -> bool:
    return row["evaluation"] == "split_sample" or row["evaluation"].startswith("leave_one_")


def _plot_subgroup_effects(strata: list[Row], base_caption: str) -> Blocks:
    def get_sort_key(row: Row) -> int:
        return 0 if row["category"].startswith("<") else 2 if row["category"].startswith(">") else 1

    groups = {}
    for variable, rows in group_by(strata, "variable").items():
        if variable != "benefit_group":  # it has its own figure, and no valid test here
            p = format_p_value(rows[0], "interaction_p_value")
            title = f"{variable} (p {p if p.startswith('<') else f'= {p}'})" if p[-1].isdigit() else variable
            groups[title] = [{**row, "label": row["category"]} for row in sorted(rows, key=get_sort_key)]
    caption = f"{base_caption} Each p tests for interaction, with no correction for multiplicity."
    yield from _plot_effects("Treatment effect by single covariates", caption, groups)


def _plot_held_out_effects(strata: list[Row], base_caption: str) -> Blocks:
    rows = [row for row in strata if row["benefit_group"] in ("B", "NB")]
    groups = {
        f"{format_label(evaluation).capitalize()}, group {group}": [
            {**row, "label": row["category"]} for row in group_rows
        ]
        for (evaluation, group), group_rows in group_by(rows, "evaluation", "benefit_group").items()
        if evaluation != "split_sample"
    }
    caption = f"{base_caption} Each trial or quarter is grouped by an index fitted without it."
    yield from _plot_effects("Each trial and quarter held out", caption, groups)


def _tabulate_characteristics(analysis: ReportAnalysis, model: str) -> Blocks:
    def format_summary(group: str, term: Row) -> str:
        row = term.get(group, {})
        if row.get("std_dev") is not None:
            return f"{format_cell(row, 'mean', '.1f')} ({format_cell(row, 'std_dev', '.1f')})"
        return (
            format_cell(row, "mean", ".1f") if row.get("category") == "all" else format_cell(row, "proportion", ".0%")
        )

    summaries = analysis.get_rows("variable_summaries", model=model, cohort="main", grouped_by="benefit_group")
    rows = [
        {"term": name if category in ("all", "true") else f"{name}={category}"}
        | {row["patient_group"]: row for row in group_rows}
        for (name, category), group_rows in group_by(summaries, "characteristic", "category").items()
    ]
    columns: dict[str, CellFormatter] = {"Characteristic": "term"}
    columns |= {"Everyone" if group == "all" else group: partial(format_summary, group) for group in _GROUPS}
    yield from build_table("Baseline characteristics by benefit group", "Mean (SD), or per cent.", rows, columns)


def _tabulate_posteriors(analysis: ReportAnalysis, model: str, outcome: str) -> Blocks:
    rows = sorted(
        analysis.get_rows("posterior_effects", model=model, outcome=outcome, cohort="main"), key=_get_group_index
    )

    def format_probability(column: str, row: Row) -> str:
        return {"1.000": ">0.999", "0.000": "<0.001"}.get(text := format_cell(row, column, ".3f"), text)

    yield from build_table(
        "Adjusted Bayesian odds ratios",
        " ".join([f"For {outcome}, with 95% credible intervals. Priors:", *list_distinct(rows, "priors")]),
        _label_groups(rows),
        {
            **{"Group": "label", "Evaluation": "evaluation", "Patients": "n_patients", "Odds ratio": format_odds_ratio},
            "P(below 1)": partial(format_probability, "probability_below_1"),
            "P(below 0.8)": partial(format_probability, "probability_below_0_8"),
        },
    )


def _tabulate_effects(effects: list[Row]) -> Blocks:
    yield from build_table(
        "Every outcome and cohort",
        "The risk difference is for the outcome's worst level, treated less control.",
        sorted(effects, key=lambda row: (row["cohort"] != "main", row["cohort"], row["outcome"], row["evaluation"])),
        {
            **{"Cohort": "cohort", "Outcome": "outcome", "Evaluation": lambda row: format_label(row["evaluation"])},
            **{"Group": "benefit_group", **_COLUMNS},
            "Risk difference (95% CI)": partial(format_interval, spec=".1%", columns=RISK_DIFFERENCE),
        },
        is_folded=True,
    )


def _tabulate_candidates(analysis: ReportAnalysis, outcome: str) -> Blocks:
    indices = {row["model"]: row for row in analysis.get_rows("fit_summaries")}
    rows = drop_nulls(
        analysis.get_rows("benefit_contrasts", outcome=outcome, evaluation="split_sample"), "ratio_b_to_nb"
    )
    yield from build_table(
        "Candidate indices and rules",
        "OR(B) / OR(NB) in held-out patients, as a median over splits; lower separates the groups better.",
        sorted(({**indices.get(row["model"], {}), **row} for row in rows), key=lambda row: row["ratio_b_to_nb"]),
        {
            **{"Index": "model", "Terms": "terms", "Selected": "is_selected"},
            "Ratio (95% CI)": partial(format_interval, columns=("ratio_b_to_nb", "ci_lower", "ci_upper")),
        },
        is_folded=True,
    )


def _tabulate_balance(analysis: ReportAnalysis) -> Blocks:
    def format_difference(matching: str, row: Row) -> str:
        return format_cell(row.get(matching, {}), "standardised_difference", ".2f")

    terms = group_by(analysis.get_rows("matching_balance"), "cohort", "term")
    rows = [{**group_rows[0], **{row["matching"]: row for row in group_rows}} for group_rows in terms.values()]
    columns: dict[str, CellFormatter] = {
        "Cohort": "cohort",
        "Term": "term",
        "Before": partial(format_difference, "none"),
    }
    columns |= {f"After {method} matching": partial(format_difference, method) for method in ("exact", "nearest")}
    yield from build_table("Balance of matched cohorts", "Standardised differences.", rows, columns, is_folded=True)
