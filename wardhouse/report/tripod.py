"""The TRIPOD+AI checklist, paraphrased, with the answers that follow from the build. The author adds the rest."""

import csv
import json
from collections.abc import Iterable
from importlib.resources import files

from wardhouse.report.blocks import Blocks, ReportTable, format_cell, format_label
from wardhouse.report.masked_warehouse import ReportAnalysis, drop_nulls, list_distinct

FOR_THE_AUTHOR = "For the author"

_MAX_NAMES = 40
_METHODS = {
    "lasso": "Logistic regression with a lasso penalty, chosen by cross-validation",
    "logistic": "Logistic regression on every candidate",
    "forward_aic": "Logistic regression with forward selection by AIC",
    "lasso_and_aic": "Logistic regression with selection by the lasso and by AIC",
}
_IMPUTATION_LABELS = {
    "median": "the median or commonest level",
    "chained": "chained equations",
    "forest": "random forests",
}


def build_tripod_blocks(analysis: ReportAnalysis, references: dict[str, str]) -> Blocks:
    """Yield the checklist. `references` maps the title of each figure and table of the section to its number."""
    get_kind_answers = {"develop": _get_development_answers, "benefit": _get_benefit_answers}.get(
        analysis.kind, _get_validation_answers
    )
    answers = _get_common_answers(analysis) | get_kind_answers(analysis)
    if answers["12d"] and (figure := references.get("Performance by subgroup")):
        answers["23b"] = f"See {figure}."
    added_markers = analysis.get_rows("model_comparisons", comparison="added_marker")
    is_developed = analysis.kind in ("develop", "benefit") or bool(added_markers)
    is_evaluated = analysis.kind in ("validate", "biomarker") or bool(analysis.settings.get("validate_on"))
    text = (files("wardhouse.report") / "assets" / "tripod.csv").read_text(encoding="utf-8")
    rows = []
    for item in csv.DictReader(text.splitlines()):
        if {"D": is_developed, "E": is_evaluated}.get(item["applies"], True):
            cited = [references[title] for title in item["see"].split("|") if title in references]
            answer = " ".join(filter(None, [answers.get(item["item"]), _format_list("See", cited)]))
            rows.append(
                [item["item"], item["asks"], answer, FOR_THE_AUTHOR * (bool(item["author_adds"]) or not answer)]
            )
    caption = (
        "The items that apply, paraphrased from Collins GS, Moons KGM, Dhiman P, et al., BMJ 2024;385:e078378. "
        "Use the journal's own checklist when you submit."
    )
    yield ReportTable(
        "TRIPOD+AI checklist", caption, ["Item", "What to report", "From this build", "To add"], rows, True
    )


def _format_list(prefix: str, names: Iterable[str]) -> str:
    names = list(names)
    suffix = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return f"{prefix} {', '.join(names[:_MAX_NAMES])}{suffix}." if names else ""


def _get_common_answers(analysis: ReportAnalysis) -> dict[str, str]:
    [build] = analysis.warehouse.get_rows("builds", is_current=True)
    [entry] = analysis.get_rows("analyses")
    results = drop_nulls(analysis.get_rows("metrics"), "estimate") + drop_nulls(
        analysis.get_rows("treatment_effects"), "odds_ratio"
    )
    versions = ", ".join(f"{name} {version}" for name, version in json.loads(build["package_versions"]).items())
    criteria_met = [row["is_met"] for row in drop_nulls(analysis.get_rows("sample_sizes"), "is_met")]
    pooling = " Sites were pooled by random effects." * bool(drop_nulls(analysis.get_rows("site_pooling"), "estimate"))
    starts = analysis.get_rows("attrition", step=0)
    subgroups = list_distinct(analysis.get_rows("metrics"), "subgroup")
    quarters = sorted(name.partition("=")[2] for name in subgroups if name.startswith("enrollment_quarter="))
    sites = [name.partition("=")[2] for name in subgroups if name.startswith("site=")]
    groupings = dict.fromkeys(name.partition("=")[0] for name in subgroups if "=" in name)
    return {
        "5a": _format_list(
            "Datasets:", dict.fromkeys(f"{r['dataset']} ({format_cell(r, 'n_remaining')} patients)" for r in starts)
        )
        + " The patients are synthetic." * analysis.is_synthetic,
        "5b": _format_list("Quarters of enrolment:", quarters),
        "6a": _format_list("Sites:", sites),
        "6b": f"Patients for whom this holds: {entry['eligibility']}"
        if entry["eligibility"]
        else "Everyone in the dataset.",
        "7": "Values were converted to one unit for each variable. Unreadable and impossible ones were set to missing, "
        "and are listed in audit.rejected_values.",
        "8a": _format_list("Outcomes:", list_distinct(results, "outcome")),
        "10": f"{sum(criteria_met)} of {len(criteria_met)} sample size criteria are met." if criteria_met else "",
        "12d": f"Each site was judged apart.{pooling}" if sites else "",
        "12e": _format_list(
            "Measures:",
            map(format_label, list_distinct(drop_nulls(analysis.get_rows("metrics"), "estimate"), "metric")),
        ),
        "12g": "Each model's terms are compiled to SQL, which marts.model_catalog holds.",
        "13": "No class was resampled or weighted to balance the outcome.",
        "14": _format_list("Performance is reported by", groupings),
        "18f": f"The study file and seed {build['seed']} repeat the analysis, with {versions}.",
        "25": "The conclusions head this section." if analysis.get_rows("findings") else "",
    }


def _get_validation_answers(analysis: ReportAnalysis) -> dict[str, str]:
    updated = list_distinct(analysis.get_rows("model_catalog"), "model")
    variables = list_distinct(
        analysis.get_rows("variable_summaries", grouped_by="cohort", is_outcome=False), "characteristic"
    )
    imputed = f"{analysis.settings['imputations']} imputations by chained equations, pooled by Rubin's rules."
    missing = imputed if analysis.settings["missing"] == "impute" else "Complete cases for each model."
    if analysis.kind == "biomarker":
        missing = f"A marker is judged where it was measured. For the clinical predictors: {missing}"
    return {
        "4": _format_list("To evaluate", list_distinct(analysis.get_rows("metrics"), "model")),
        "9b": _format_list("Baseline values of", variables),
        "11": missing,
        "12f": _format_list("Made, refitted or rescaled here:", updated) or "No model was updated.",
        "24": _format_list("marts.model_catalog and marts.metrics hold", updated) or "No model was updated.",
    }


def _get_development_answers(analysis: ReportAnalysis) -> dict[str, str]:
    settings = analysis.settings
    answers = {
        "9a": _format_list("Candidates:", settings["predictors"]),
        "15": "A probability.",
        "22": "The calculator and marts.model_catalog hold it.",
        **dict.fromkeys(("12f", "24"), "The model was not updated."),
    }
    if omics := settings["omics"]:
        answers["9a"] += " " + _format_list(f"Then at most {omics.max_features} features of", omics.assays)
    if settings["balance"]:
        answers["13"] = "The classes were balanced for fitting, and risks were corrected back to the real event rate."
    if "frozen_models" in settings:
        return answers | {"4": f"To monitor a frozen model of {settings['outcome']}."}
    use = "Eligible patients with a known outcome served to fit"
    if split := settings["split"]:
        use += f", but for a random {split.test_share:.0%} within each {split.within}, who served to test"
    answers["4"] = (
        f"To develop a model of {settings['outcome']}{', and to evaluate it' * bool(settings['validate_on'])}."
    )
    answers["12a"] = f"{use}. {_format_list('Further cohorts:', settings['validate_on'])}"
    for fit in drop_nulls(analysis.get_rows("fit_summaries", model=analysis.name), "n_selected_terms"):
        knots, headline = settings["spline_knots"], format_label(fit["headline_evaluation"] or "apparent")
        answers |= {
            "11": f"Missing predictors were filled by {_IMPUTATION_LABELS[fit['imputation']]}, "
            "learned within each training set.",
            "12b": f"Numbers could enter as restricted cubic splines with {knots} knots." if knots else "No splines.",
            "12c": f"{_METHODS[fit['method']]}; {fit['n_selected_terms']} of {fit['n_candidate_terms']} terms were "
            f"kept. The bootstrap had {fit['n_bootstraps']} resamples; the estimate to trust is the {headline} one.",
            "21": f"It was fitted to {format_cell(fit, 'n_patients')} patients "
            f"with {format_cell(fit, 'n_events')} events.",
            "27a": "A missing clinical input takes a typical value, which the calculator shows.",
        }
    return answers


def _get_benefit_answers(analysis: ReportAnalysis) -> dict[str, str]:
    effects = analysis.get_rows("treatment_effects")
    indices = analysis.get_rows("fit_summaries", model=analysis.name)
    return {
        "4": f"To find whether the treatment's effect on {analysis.settings['outcome']} differs between patients.",
        "6c": "Treatment is the contrast under study: treated against control.",
        "9a": _format_list("Terms of the index:", list_distinct(indices, "terms")),
        "11": _format_list("Complete cases. Those whom the index cannot score get", list_distinct(indices, "fallback"))
        or "Complete cases.",
        "12a": _format_list("Evaluations:", map(format_label, list_distinct(effects, "evaluation"))),
        "13": "No class was resampled to balance the outcome.",
        "12e": "Odds ratios and risk differences within each benefit group.",
        "15": "A benefit index, an odds ratio and a group." if indices else "",
    }
