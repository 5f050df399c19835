"""A model as a row of the warehouse: its description, and the SQL that scores it."""

from collections.abc import Mapping
from typing import Any

from py_models.model.model import Model
from py_models.model.sql import format_sql
from py_models.model.terms import UNKNOWN

CATALOG: dict[str, Any] = {
    **dict.fromkeys(("model", "title", "citation", "status", "notes", "outcome", "output"), str),
    "version": int,
    "lacks": str,
    "has_score": bool,
    "has_risk": bool,
    "derived_on": list[str],
    "required_inputs": list[str],
    "optional_inputs": list[str],
    "essential_inputs": list[str],
    "term_names": list[str],
    "is_fitted_to_synthetic": bool,
    "definition": str,
    # The two risks read a column named score. The plain score and risk need no `ranges` column.
    **dict.fromkeys(("score_sql", "risk_sql", "uncorrected_risk_sql", "reason_sql"), str),
    **dict.fromkeys(("components_sql", "bases_sql", "plain_score_sql", "plain_risk_sql"), str),
}
# A fallback belongs to an analysis, which may replace the one that the model names.
BENEFIT_CATALOG: dict[str, Any] = {"fallback": str, "benefit_sql": str}
_BENEFIT_FIELDS = ("benefit_index", "odds_ratio", "benefit_group", "two_groups", "is_fallback")


def build_catalog_row(name: str, model: Model) -> dict[str, Any]:
    required, plain_score = model.get_required_variables(), model.build_score(with_ranges=False)
    return {
        **{key: value for key, value in model if key in CATALOG},
        "model": name,
        "lacks": _get_missing_component(model),
        "has_score": model.has_score,
        "has_risk": model.has_risk,
        "required_inputs": required,
        "optional_inputs": [variable for variable in model.get_variables() if variable not in required],
        "essential_inputs": model.get_essential_variables(),
        "term_names": list(model.terms),
        "is_fitted_to_synthetic": bool(model.frozen and model.frozen.is_synthetic),
        "definition": model.model_dump_json(),
        **{f"{key}_sql": format_sql(tree) for key, tree in model.compile().items() if f"{key}_sql" in CATALOG},
        "plain_score_sql": format_sql(plain_score) if model.has_score else None,
        "plain_risk_sql": format_sql(model.build_risk(plain_score)) if model.has_risk else None,
    }


def build_benefit_columns(model: Model, models: Mapping[str, Model], fallback: str | None = None) -> dict[str, Any]:
    """Return BENEFIT_CATALOG's columns. `fallback` is a key of `models`, by default the one that `model` names."""
    if model.output != "index":
        return dict.fromkeys(BENEFIT_CATALOG)
    fallback = fallback or (model.benefit.fallback if model.benefit else None)
    trees = model.compile(models.get(fallback or ""))
    fields = ", ".join(f"'{key}': {format_sql(trees[key])}" for key in _BENEFIT_FIELDS)
    return {"fallback": fallback, "benefit_sql": f"{{{fields}}}"}


def _get_missing_component(model: Model) -> str | None:
    if model.unknown_weights:
        return "weights"
    if model.cohort_scaled_terms:
        return "scaling"
    return "intercept" if model.intercept == UNKNOWN else None
