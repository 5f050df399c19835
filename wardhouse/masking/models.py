"""Rules for fitted models: the catalog's equations, coefficients, nomograms and the tables about the fit."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from polars import col

from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.model.catalog import build_catalog_row
from py_models.model.model import Input, Model
from py_models.model.terms import Category, Interaction, Linear, Spline, Term
from py_models.settings import MAIN_COHORT
from py_models.stats.rounding import DEFAULT_MIN_COUNT, ROUNDED_NOTE, round_significant, round_to_min_count
from py_models.stats.splines import build_spline_basis, to_truncated_powers
from wardhouse.masking.context import MaskingContext
from wardhouse.masking.evaluations import IS_WHOLE_COHORT
from wardhouse.masking.suppression import GroupLevel
from wardhouse.masking.table import IS_SUPPRESSED, MaskedTable, Row

_APPROXIMATE_NOTE = (
    "This copy was rounded for sharing, so its results are close to the evaluated model's but not equal."
)
_RARE_LEVEL_NOTE = "This copy gives no score at a level that too few patients had."
OFFSET_NOTE = "In this copy up to 0.05 has moved between the intercept and the offset; every risk is exact."
_REFIT_POINTS = 200
_RANGE_CHECKS = re.compile(r'case (?:when "\w+" not between \S+ and \S+ then null )+else ')


def mask_catalog(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Replace each fitted model by a copy with no rare level and no knot or fill value of a few patients."""
    yield
    _join_fit(table, context)
    is_fitted = col("origin") == "fitted"
    table.suppress_rows(is_fitted & (col("status") == "fitted") & col("_is_fit_hidden"))
    changes: list[Row] = []
    for row in table.source.iter_rows(named=True):
        model = Model.model_validate_json(row["definition"])
        shared = _get_shared_model(model, row, context)
        changes.append({} if shared == model else _get_catalog_columns(row, shared))
    table.add_columns(_is_changed=pl.Series([bool(change) for change in changes]))
    columns = {
        name: pl.Series([change.get(name) for change in changes], dtype=pl.String)
        for name in ("definition", "notes", "score_sql", "risk_sql")
    }
    table.replace_cells(col("_is_changed"), **columns)


def _get_catalog_columns(row: Row, shared: Model) -> Row:
    """Return the text columns of `shared`. Its SQL keeps the range checks that the catalog put around the original."""
    new = build_catalog_row(row["model"], shared)
    columns = {"definition": new["definition"], "notes": shared.notes}
    for name in ("score_sql", "risk_sql"):
        checks, sql = _RANGE_CHECKS.match(row[name] or ""), new[f"plain_{name}"]
        columns[name] = f"{checks[0]}{sql} end" if checks and sql else sql
    return columns


def _get_shared_model(model: Model, row: Row, context: MaskingContext) -> Model:
    inputs = {
        name: declared.model_copy(
            update={"score_of": _get_shared_model(declared.score_of, row | {"origin": None}, context)}
        )
        if isinstance(declared.score_of, Model)
        else declared
        for name, declared in model.inputs.items()
    }
    model = model.model_copy(update={"inputs": inputs})
    if model.status != "fitted":
        return model
    is_rounded = ROUNDED_NOTE in (model.notes or "") and context.min_count <= DEFAULT_MIN_COUNT
    rounded = model if is_rounded else _round_model(model, context)
    analysis = row["analysis"] or (model.frozen.analysis if model.frozen else None)
    common = _remove_levels(rounded, context.get_rare_levels(analysis))
    shared = _round_offset(common) if row["_is_fit_uncounted"] else common
    changes = {_APPROXIMATE_NOTE: rounded != model, _RARE_LEVEL_NOTE: common != rounded, OFFSET_NOTE: shared != common}
    notes = [model.notes, *(note for note, is_changed in changes.items() if is_changed)]
    return shared.model_copy(update={"notes": " ".join(filter(None, notes)) or None})


def _round_offset(model: Model) -> Model:
    """Round the prevalence offset, which is the training log odds. The intercept takes the rest, so risks are exact."""
    if not model.prevalence_offset:
        return model
    offset = round(model.prevalence_offset, 1)
    intercept = float(model.intercept) + model.prevalence_offset - offset
    return model.model_copy(update={"prevalence_offset": offset, "intercept": intercept})


def _round_model(model: Model, context: MaskingContext) -> Model:
    """Round the fill values and knots against this warehouse's patients, or to two digits where it has none."""

    def round_values(name: str, values: list[float]) -> np.ndarray:
        declared = model.inputs[name]
        observed = (context.get_observed_values(name) - declared.offset) / declared.factor
        if len(observed) < context.min_count:
            return round_significant(np.array(values), 2)
        return round_to_min_count(np.array(values), observed, min_count=context.min_count)

    inputs, terms, intercept = dict(model.inputs), dict(model.terms), model.intercept
    for name, declared in model.inputs.items():
        if isinstance(declared.if_missing, float):
            inputs[name] = declared.model_copy(
                update={"if_missing": float(round_values(name, [declared.if_missing])[0])}
            )
    for name, term in model.terms.items():
        if isinstance(term, Spline) and isinstance(intercept, float) and isinstance(term.coefficient, float):
            knots = np.unique(round_values(term.spline, list(term.cubes)))
            if set(knots) != set(term.cubes):
                shift, slope, cubes = _refit_spline(term.slope, term.cubes, knots)
                terms[name] = term.model_copy(update={"slope": slope, "cubes": cubes})
                intercept += term.coefficient * shift
    changes: dict[str, Any] = {"inputs": inputs, "terms": terms, "intercept": intercept}
    if model.benefit and ROUNDED_NOTE not in (model.notes or ""):
        changes |= _round_benefit_index(model)
    return model.model_copy(update=changes)


def _refit_spline(
    slope: float, cubes: Mapping[float, float], knots: np.ndarray
) -> tuple[float, float, dict[float, float]]:
    """Return the intercept, slope and cubes of the closest spline on `knots`. The old cubes imply the old knots."""
    knots = knots if len(knots) >= 3 else np.empty(0)
    x = np.linspace(min(cubes), max(cubes), _REFIT_POINTS)
    y = slope * x + sum(weight * np.maximum(x - knot, 0) ** 3 for knot, weight in cubes.items())
    coefficients = np.linalg.lstsq(np.column_stack([np.ones(len(x)), build_spline_basis(x, knots)]), y)[0].astype(float)
    return float(coefficients[0]), *to_truncated_powers(coefficients[1:], knots)


def _round_benefit_index(model: Model) -> dict[str, Any]:
    """Round an index that is exactly 0 and 1 for its two extreme patients, and whose link has patients' knots."""
    assert model.benefit is not None
    scale = model.benefit
    limits = {name: round(value, 3) for name in ("b2_from", "b1_from") if (value := getattr(scale, name)) is not None}
    link: dict[str, Any] = {}
    if scale.cubes and scale.slope is not None and scale.intercept is not None:
        shift, slope, cubes = _refit_spline(scale.slope, scale.cubes, np.unique(np.round(list(scale.cubes), 2)))
        link = {"intercept": scale.intercept + shift, "slope": slope, "cubes": cubes}
    terms = {
        name: term.model_copy(update={"coefficient": float(round_significant(float(term.coefficient), 2))})
        for name, term in model.terms.items()
    }
    return {
        "terms": terms,
        "intercept": round(float(model.intercept), 2),
        "benefit": scale.model_copy(update=limits | link),
    }


def _remove_levels(model: Model, rare_levels: set[GroupLevel]) -> Model:
    """Return `model` without a score at `rare_levels`. Every other patient's score is unchanged."""
    inputs = dict(model.inputs)

    def remove_from_term(term: Term) -> Term:
        if isinstance(term, Interaction):
            return term.model_copy(update={"interaction": [remove_from_term(part) for part in term.interaction]})
        if isinstance(term, Category):
            points = {level: value for level, value in term.points.items() if (term.category, level) not in rare_levels}
            return term.model_copy(update={"points": points or {"(masked)": 0.0}})
        if (
            isinstance(term, Linear)
            and model.inputs[term.linear].type == "boolean"
            and isinstance(term.coefficient, float)
        ):
            # A yes/no input becomes a category that has only its common level.
            common = [level for level in ("false", "true") if (term.linear, level) not in rare_levels]
            if len(common) == 1:
                fill_value = None if model.inputs[term.linear].if_missing is None else common[0]
                inputs[term.linear] = Input(type="category", if_missing=fill_value)
                value = (float(common[0] == "true") - float(term.center)) / float(term.scale) * term.coefficient
                return Category(category=term.linear, points={common[0]: value + 0.0})
        return term

    terms = {name: remove_from_term(term) for name, term in model.terms.items()}
    intercept = model.intercept
    for name, term in terms.items():
        if isinstance(term, Category) and term != model.terms[name] and isinstance(intercept, float):
            # If the reference level is rare, the intercept is its log odds. The first common level replaces it.
            reference = next(iter(term.points.values()))
            intercept += reference * float(term.coefficient)
            points = {level: value - reference for level, value in term.points.items()}
            is_constant = not any(points.values())
            terms[name] = term.model_copy(update={"points": points, **({"coefficient": 1.0} if is_constant else {})})
        elif isinstance(term, Interaction) and any(
            isinstance(part, Category) and not any(part.points.values()) for part in term.interaction
        ):
            terms[name] = term.model_copy(update={"coefficient": 0.0})
    return model.model_copy(update={"inputs": inputs, "terms": terms, "intercept": intercept})


def _join_fit(table: MaskedTable, context: MaskingContext) -> None:
    """Add `_is_fit_hidden` and `_is_fit_uncounted`, from the patients that each row's model was fitted to."""
    is_own_cohort = IS_WHOLE_COHORT & ~col("evaluation").is_in(["holdout", "split_sample", "prospective"])
    auc_rows = context.get_rows("marts.metrics", col("metric") == "auc", is_own_cohort)
    # A model is also judged against outcomes that it was not fitted to; its curves are only for its own.
    keys = table.get_present_columns("analysis", "model", "outcome")
    is_uncounted = col("_is_uncounted") & (col("evaluation") == "apparent")
    table.join_columns(auc_rows, keys, _is_fit_hidden=IS_SUPPRESSED.all(), _is_fit_uncounted=is_uncounted.any())
    effects = context.get_rows(
        "marts.treatment_effects",
        col("benefit_group") == WHOLE_COHORT,
        col("cohort") == MAIN_COHORT,
        col("evaluation") == "apparent",
    )
    table.join_columns(effects, table.get_present_columns("analysis", "outcome"), _is_effect_hidden=IS_SUPPRESSED.all())
    is_hidden = pl.coalesce(col("_is_fit_hidden", "_is_effect_hidden").cast(pl.Boolean), True)
    table.add_columns(_is_fit_hidden=is_hidden | _join_saturation(table, context))


def _join_saturation(table: MaskedTable, context: MaskingContext) -> pl.Expr:
    """Return whether a model has a coefficient for each distinct score, and so gives the counts of a masked step."""
    keys, curves = ("analysis", "model"), context.roc_summaries
    curves = curves if curves.is_empty() else curves.filter(col("_is_hidden"), evaluation="apparent")
    table.join_columns(curves, keys, _score_count=col("_point_count").min() - 1)
    coefficients = context.get_rows("marts.coefficients", col("estimate") != 0, col("term") != "prevalence_offset")
    table.join_columns(coefficients, keys, _coefficient_count=pl.len())
    return (col("_score_count").cast(pl.Int64) <= col("_coefficient_count").cast(pl.Int64)).fill_null(False)


def mask_with_fit(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Suppress the rows that describe a fit to too few events."""
    yield
    _join_fit(table, context)
    table.suppress_rows(col("_is_fit_hidden"))


def mask_nomograms(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Every axis is scaled by the widest, and the totals span the extremes of all, so a nomogram is masked whole."""
    yield from mask_with_fit(table, context)
    catalog = context.get_source("marts.model_catalog")
    table.join_columns(catalog, ("analysis", "model"), _is_changed=col("_is_changed").any())
    is_changed = col("_is_changed").cast(pl.Boolean).fill_null(False)
    is_hidden = is_changed | col("_is_fit_hidden") | context.has_unrounded_results
    table.suppress_rows(is_hidden)
    table.drop_rows(is_hidden & (col("point") > 0))


def mask_terms(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Suppress each term of a rare level, and round the coefficients that would give a masked count."""
    yield from mask_with_fit(table, context)
    table.suppress_rows(pl.lit(_find_rare_terms(table, context)))
    if "estimate" in table.statistics:
        has_offset = (col("term") == "prevalence_offset").any().over("analysis", "model")
        is_constant = has_offset & col("term").is_in(["intercept", "prevalence_offset"])
        is_constant &= col("_is_fit_uncounted").cast(pl.Boolean)
        table.round_columns(is_constant, 0.1, "estimate", "ci_lower", "ci_upper")
        is_index = col("_is_effect_hidden").is_not_null() & context.has_unrounded_results
        table.round_digits(is_index, 2, *table.statistics)


def _find_rare_terms(table: MaskedTable, context: MaskingContext) -> pl.Series:
    """Return whether each row's coefficient is a contrast with a rare level."""
    flags = []
    terms = table.source.with_columns(_terms=col("term").implode().over("analysis", "model"))
    for analysis, term, others in terms.select("analysis", "term", "_terms").iter_rows():
        rare_levels = context.get_rare_levels(analysis)
        factors = others if term == "intercept" else term.replace(" & ", "*").split("*")
        is_rare = False
        for variable, _, level in (factor.partition("=") for factor in factors):
            has_rare_reference = (variable, "false") in rare_levels or any(
                grouping == variable and f"{variable}={rare}" not in others for grouping, rare in rare_levels if level
            )
            is_rare |= has_rare_reference or (term != "intercept" and (variable, level or "true") in rare_levels)
        flags.append(is_rare)
    return pl.Series(flags, dtype=pl.Boolean)
