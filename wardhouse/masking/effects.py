"""Rules for the tables of treatment effects, whose rows rest on the events and non-events of two arms."""

from collections.abc import Iterator

import polars as pl
from polars import col

from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.settings import MAIN_COHORT
from wardhouse.masking.context import (
    ARM,
    EVENT,
    NON_EVENT,
    OUTCOME,
    SCORED,
    MaskingContext,
    get_benefit_conditions,
    get_condition,
)
from wardhouse.masking.suppression import INSTANCE_SEPARATOR, GroupLevel, Population, Priority, RegisteredCount
from wardhouse.masking.table import IS_MASKED, MaskedTable, Row

_ARMS = ("treated", "control")
_ODDS_RATIO = ("odds_ratio", "ci_lower", "ci_upper", "split_lower", "split_upper")
_DIFFERENCE = ("risk_difference", "risk_difference_lower", "risk_difference_upper")
_CENSORED = (OUTCOME, "censored")
_EFFECT_KEYS = ("analysis", "model", "cohort", "outcome", "evaluation")
_ODDS = {arm: col(f"risk_{arm}") / (1 - col(f"risk_{arm}")) for arm in _ARMS}
_IS_BINARY = (col("risk_level") == "1") | col("odds_ratio").is_close(_ODDS["treated"] / _ODDS["control"], rel_tol=1e-6)
_IS_ODDS_RATIO_HIDDEN = col("_is_odds_ratio_hidden")
# Beyond these a rounded risk, or a rounded odds ratio relative to its size, would mislead.
_MAX_RISK_STEP, _MAX_RELATIVE_STEP = 0.05, 0.1


def mask_effects(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    for arm in _ARMS:
        # An earlier version stored no count of events, and weighted no risk.
        events = pl.coalesce(f"n_events_{arm}", col(f"n_{arm}") * col(f"risk_{arm}"), 0)
        censored = col(f"n_censored_{arm}").fill_null(0)
        others = col(f"n_{arm}").fill_null(0) - events - censored
        table.add_columns(**{f"_events_{arm}": events, f"_censored_{arm}": censored, f"_others_{arm}": others})

    # A median over splits, or one random split, is part of no published total, so its rows are judged on their own.
    is_split = col("evaluation") == "split_sample"
    table.register_counts(lambda row: {} if row["evaluation"] == "split_sample" else _add_arms(context, row))
    table.counts = []  # this rule hides them itself, as those of a split are not registered
    yield
    has_few_patients = table.is_small(*(f"n_{arm}" for arm in _ARMS))
    has_few_events, relative_step = pl.lit(False), pl.lit(0.0)
    split = [*_EFFECT_KEYS, *table.get_present_columns("category")]
    for arm in _ARMS:
        size, events, others = col(f"n_{arm}"), col(f"_events_{arm}"), col(f"_others_{arm}")
        is_size_masked = table.is_count_masked(f"n_{arm}") | (is_split & table.is_small(size).any().over(split))
        # A weighted risk, or a median over splits, implies other counts than those observed. Neither may be small.
        implied_events = size * col(f"risk_{arm}")
        is_small = table.is_small(events, others, implied_events, size - implied_events)
        is_small |= is_split & is_small.any().over(split)
        is_events_masked = table.is_count_masked(f"events_{arm}")
        is_inexact = is_size_masked | is_events_masked | table.is_count_masked(f"others_{arm}", f"censored_{arm}")
        is_small |= is_inexact & (pl.min_horizontal(events, others) == 0)
        has_few_events |= is_small
        has_few_censored = is_split & table.is_small(f"_censored_{arm}").any().over(split)
        table.hide_cells(is_small | is_inexact | has_few_censored, f"n_events_{arm}", f"n_censored_{arm}")
        risk_step = table.min_count / size * pl.when(is_events_masked).then(1).otherwise(col(f"risk_{arm}"))
        table.hide_cells(is_size_masked, f"n_{arm}")
        table.hide_cells(is_small | (is_inexact & (risk_step > _MAX_RISK_STEP)), f"risk_{arm}", *_DIFFERENCE)
        table.round_columns(is_inexact, risk_step, f"risk_{arm}", *_DIFFERENCE)
        # The odds ratio of a yes/no outcome and its interval give the four cells.
        cell = pl.when(is_events_masked).then(pl.min_horizontal(events, others)).otherwise(others)
        arm_step = pl.when(is_inexact & _IS_BINARY).then(2 / cell).otherwise(0.0)
        relative_step = pl.max_horizontal(relative_step, arm_step)
    is_hidden = has_few_patients | (_IS_BINARY & (has_few_events | (relative_step > _MAX_RELATIVE_STEP)))
    table.add_columns(_is_odds_ratio_hidden=is_hidden.fill_null(False), _relative_step=relative_step)
    for name in table.get_present_columns(*_ODDS_RATIO):
        table.round_columns(relative_step > 0, relative_step * col(name), name)
    table.suppress_rows(_IS_ODDS_RATIO_HIDDEN, kept=["interaction_p_value", "risk_treated", "risk_control"])
    table.hide_cells(has_few_events, "reason")
    if "interaction_p_value" in table.source.columns:
        categories = (*_EFFECT_KEYS, "variable", "other_model")
        table.round_digits(IS_MASKED.any().over(categories), 2, "interaction_p_value")
        table.hide_cells(
            _IS_ODDS_RATIO_HIDDEN.any().over(categories) & (pl.len().over(categories) <= 2), "interaction_p_value"
        )


def get_matched_path(context: MaskingContext, row: Row, arm: str) -> tuple[str, ...]:
    """Return the population path of an `arm` of a treated-only cohort, whose controls are not its own patients."""
    return context.get_path(row if arm == "treated" else row | {"cohort": f"controls of {row['cohort']}"})


def _add_arms(context: MaskingContext, row: Row) -> dict[str, RegisteredCount]:
    """Register the size, the events and the other patients of each arm of `row`."""
    conditions, index, priority = _get_effect_group(context, row)
    partition = (row["evaluation"], row["benefit_group"][-1].isdigit())
    complement = NON_EVENT if row["risk_level"] == "1" else (OUTCOME, "not the worst")
    counts = {}
    for arm in _ARMS:
        path, arm_conditions = context.get_path(row), [*conditions, (ARM, arm)]
        if row["evaluation"].endswith("_matched"):
            path, arm_conditions = get_matched_path(context, row, arm), conditions
        population = Population((*path, *index), SCORED, row["outcome"])
        counts[f"n_{arm}"] = context.add_count(row, arm_conditions, row[f"n_{arm}"] or 0, population, priority)
        cells = {"events": (EVENT, priority), "others": (complement, None)}
        if row[f"_censored_{arm}"]:
            cells["censored"] = (_CENSORED, Priority.DETAIL)
        for name, (condition, offered) in cells.items():
            counts[f"{name}_{arm}"] = context.add_count(
                row, [*arm_conditions, condition], row[f"_{name}_{arm}"], population, offered, partition
            )
    return counts


def _get_effect_group(context: MaskingContext, row: Row) -> tuple[list[GroupLevel], tuple[str, ...], Priority]:
    """Return the conditions of the patients of `row`, the end of their population path, and their priority."""
    conditions = get_benefit_conditions(row)
    is_by_index = conditions or row.get("variable") == "benefit_group"
    index = (row["model"], row["evaluation"]) if is_by_index else ()
    if "variable" not in row:
        return conditions, index, Priority.GROUP_RESULT if conditions else Priority.COHORT_RESULT
    grouping, level = get_condition(row["variable"], row["category"])
    if other_model := row["other_model"]:
        instance = context.get_index_instance((row["analysis"], row["cohort"], other_model))
        is_same_index = instance == context.get_index_instance((row["analysis"], row["cohort"], *index))
        grouping += INSTANCE_SEPARATOR + instance + (" again" if is_same_index else "")
        index = (*index, other_model)
    is_detail = other_model or row["evaluation"].startswith("leave_one_")
    return [*conditions, (grouping, level)], index, Priority.DETAIL if is_detail else Priority.CHARACTERISTIC


def _join_effects(table: MaskedTable, context: MaskingContext, groups: pl.Expr) -> None:
    """Add `_is_hidden` and `_step` from the treatment effects of the benefit `groups` that each row rests on."""
    effects = context.get_rows("marts.treatment_effects", groups)
    keys = table.get_present_columns(*_EFFECT_KEYS, "benefit_group")
    aggregates = {"hidden": _IS_ODDS_RATIO_HIDDEN.any(), "step": col("_relative_step").max(), "masked": IS_MASKED.any()}
    table.join_columns(effects, keys, **{f"_own_{name}": value for name, value in aggregates.items()})
    # The apparent effect in everyone is written once, under the analysis's name.
    overall = context.get_rows(
        "marts.treatment_effects", col("benefit_group") == WHOLE_COHORT, col("evaluation") != "split_sample"
    )
    table.join_columns(
        overall, ("analysis", "cohort", "outcome"), **{f"_all_{name}": value for name, value in aggregates.items()}
    )
    table.add_columns(
        _is_hidden=pl.coalesce(col("_own_hidden", "_all_hidden").cast(pl.Boolean), True),
        _is_source_masked=pl.coalesce(col("_own_masked", "_all_masked").cast(pl.Boolean), True),
        _step=pl.coalesce(col("_own_step", "_all_step").cast(pl.Float64), 0.0),
    )


def mask_benefit_contrasts(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    yield
    _join_effects(table, context, col("benefit_group").is_in(["B", "NB"]))
    table.suppress_rows(col("_is_hidden"))
    for name in ("ratio_b_to_nb", *_ODDS_RATIO[1:]):
        table.round_columns(col("_step") > 0, col("_step") * col(name), name)
    table.hide_cells(col("_is_source_masked"), "rule_value", "treat_all_value", "treat_none_value", "reason")
    thirds = context.get_rows("marts.treatment_effects", col("benefit_group").is_in(["B1", "B2", "B3"]))
    table.join_columns(thirds, _EFFECT_KEYS, _is_third_hidden=_IS_ODDS_RATIO_HIDDEN.any())
    table.hide_cells(col("_is_third_hidden").cast(pl.Boolean), "are_three_groups_ordered")


def mask_with_effects(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Mask a test or fitted curve like the treatment effect in the same cohort or benefit group."""

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        conditions = get_benefit_conditions(row)
        path = context.get_path(row, *([row["model"]] if conditions else []))
        partition = ("posterior", row["benefit_group"][-1].isdigit())
        population = Population(path, SCORED, row["outcome"])
        return {
            "n_patients": context.add_count(row, conditions, row["n_patients"], population, Priority.DETAIL, partition)
        }

    is_by_group = "benefit_group" in table.declaration.grain
    if is_by_group and table.counts:
        table.register_counts(register_row)
    yield
    _join_effects(table, context, (col("benefit_group") == WHOLE_COHORT) | is_by_group)
    if "test_name" in table.source.columns:  # a test of time to an event rests on the events of its two curves
        events = col("_events").max().over("analysis", "model", "outcome", "benefit_group", "arm")
        has_few_events = table.is_small(events, "_size")
        curves = context.get_source("marts.incidence_curves")
        curves = curves if curves.is_empty() else curves.with_columns(_has_few=has_few_events)
        table.join_columns(curves, (*_EFFECT_KEYS, "benefit_group"), _has_few_events=col("_has_few").any())
        table.add_columns(_is_hidden=col("_has_few_events").cast(pl.Boolean).fill_null(col("_is_hidden")))
    table.suppress_rows(col("_is_hidden") | table.is_small(*table.counts))
    floats = [name for name in table.statistics if table.source[name].dtype.is_float() and name != "benefit_index"]
    table.round_digits(col("_step") > 0, 2, *floats)
    if context.has_unrounded_results:  # the curve ends on the exact indices of two patients
        table.round_columns(pl.lit(True), 0.01, "benefit_index")


def mask_benefit_indices(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    def register_row(row: Row) -> dict[str, RegisteredCount]:
        population = Population(context.get_path(row | {"cohort": MAIN_COHORT}), SCORED)
        return {"n_patients": context.add_count(row, [], row["n_patients"], population, Priority.DETAIL)}

    table.register_counts(lambda row: {} if row["n_patients"] is None else register_row(row))
    yield
    table.suppress_rows(table.is_small("n_patients"))
    if context.has_unrounded_results:
        table.round_columns(pl.lit(True), 0.01, "benefit_from", "b2_from", "b1_from")
