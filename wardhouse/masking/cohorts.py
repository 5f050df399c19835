"""Rules for the tables that describe patients: flow, missing data, baseline characteristics and imputation."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import polars as pl
from polars import col

from py_models.evaluation.subgroups import WHOLE_COHORT
from wardhouse.masking.context import (
    EVENT,
    NON_EVENT,
    OUTCOME,
    SCORED,
    MaskingContext,
    get_condition,
)
from wardhouse.masking.effects import get_matched_path
from wardhouse.masking.summaries import mask_moments, mask_quartiles
from wardhouse.masking.suppression import GroupLevel, Population, Priority, RegisteredCount
from wardhouse.masking.table import MaskedTable, Row

_NUMBER, _EXACT = "all", "exact values"  # the `category` of a number's own row, without and with ranges


def mask_attrition(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Each step subtracts its exclusions from the last total. Other exclusions subtract from the cohort's size."""
    cohort = ("analysis", "cohort")
    table.add_columns(_size=col("n_remaining").min().over(cohort))
    others = table.source.filter(col("step").is_null()).partition_by(cohort, as_dict=True)

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        population = Population(context.get_path(row))
        if row["step"] is None:
            return {"n_excluded": _add_exclusion(context, row, others[row["analysis"], row["cohort"]].to_dicts())}
        excluded = context.add_remainder(row, row["n_excluded"], population, Priority.FLOW_STEP)
        # Each total of eligible patients is a cohort of its own: the dataset, or perhaps another analysis's cohort.
        priority = Priority.COHORT_SIZE if row["n_remaining"] == row["_size"] else Priority.FLOW_STEP
        _, eligible_count = context.cohorts[row["analysis"]][row["cohort"]]
        remaining, before = (
            context.add_count(row | {"_cohort_size": max(size, eligible_count)}, [], size, population, offered)
            for size, offered in ((row["n_remaining"], priority), (row["n_remaining"] + row["n_excluded"], None))
        )
        context.registry.add_equation(before, [remaining, excluded])
        return {"n_excluded": excluded, "n_remaining": remaining}

    table.register_counts(register_row)
    yield


def _add_exclusion(context: MaskingContext, row: Row, exclusions: list[Row]) -> RegisteredCount:
    """Subtract the `exclusions` that apply wherever `row` does: all in turn, and `row` after only the wider ones."""
    applicable = [other for other in exclusions if all(other[key] in (None, row[key]) for key in ("model", "outcome"))]
    applicable.sort(key=lambda other: (other["model"] is not None, other["outcome"] is not None, -other["n_excluded"]))
    broader = [other for other in applicable if (other["model"], other["outcome"]) != (row["model"], row["outcome"])]
    path = context.get_path(row)
    # A total on the way is compared with nothing, as exclusions may overlap. It matters where a table has it too.
    population = Population((*path, ":exclusions"), ":exclusions")
    for chain in (applicable, [*broader, row]):
        totals = accumulate((-other["n_excluded"] for other in chain), initial=row["_size"] or 0)
        for before, after in pairwise(total for total in totals if total >= 0):
            parts = [
                context.add_count(row, [], after, population),
                context.add_remainder(row, before - after, Population(path)),
            ]
            context.registry.add_equation(context.add_count(row, [], before, population), parts)
    return context.add_remainder(row, row["n_excluded"], Population(path), Priority.EXCLUSION)


def mask_missingness(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    def register_row(row: Row) -> dict[str, RegisteredCount]:
        row |= {"_cohort_size": row["n_patients"]}
        counts = _add_availability(context, row, (), [], row["variable"], Priority.FLOW_STEP)
        for name in ("n_derived", "n_ranges"):
            counts[name], rest = (
                context.add_remainder(row, value, Population((), row["variable"]), Priority.DETAIL)
                for value in (row[name], row["n_available"] - row[name])
            )
            context.registry.add_equation(counts["n_available"], [counts[name], rest])
        return counts

    table.register_counts(register_row)
    yield
    _mask_missing_share(table, col("n_available"))
    table.hide_cells(table.is_small("n_patients"), *table.counts)


def mask_case_mix(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    available = (col("n_patients") * (1 - col("share_missing"))).round()
    table.add_columns(_available=available)

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        path, variable = context.get_path(row), row["variable"]
        conditions = [get_condition(*row["subgroup"].split("=", 1))] if "=" in row["subgroup"] else []
        counts = _add_availability(
            context, row | {"n_available": row["_available"]}, path, conditions, variable, Priority.DETAIL
        )
        if context.variable_types.get(variable) == "boolean" and row["mean"] is not None:
            level = (variable, "true")
            counts |= _add_level(
                context,
                row,
                Population(path, variable),
                conditions,
                level,
                row["mean"] * row["_available"],
                row["_available"],
            )
        return counts

    table.register_counts(register_row)
    yield
    _mask_missing_share(table, available)
    mask_moments(table, context, ("mean", "std_dev"), "variable", available, table.is_count_masked("n_available"))
    table.hide_cells(table.is_count_masked("level", "complement"), "mean", "std_dev")


def _mask_missing_share(table: MaskedTable, available: pl.Expr) -> None:
    total = col("n_patients")
    table.hide_cells(table.is_small(available, total - available), "share_missing")
    table.round_columns(table.is_count_masked("n_patients", "n_available"), table.min_count / total, "share_missing")
    table.suppress_rows(table.is_small(total))


class _Group(NamedTuple):
    """The patients that a row summarises: those of the population `path` and `outcome` who meet `conditions`."""

    path: tuple[str, ...]
    conditions: list[GroupLevel]
    outcome: str | None = None
    partition: Hashable = None  # groups with the same one are disjoint


def mask_baseline_characteristics(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    effects = context.get_rows("marts.treatment_effects", col("risk_level").is_not_null()).iter_rows(named=True)
    worst_levels = {(row["analysis"], row["outcome"]): row["risk_level"] for row in effects}

    def get_group(row: Row) -> _Group:
        path, grouping, level = context.get_path(row), row["grouped_by"], row["patient_group"]
        if grouping.startswith("outcome="):
            outcome = grouping.removeprefix("outcome=")
            is_worst = level == worst_levels.get((row["analysis"], outcome), "1")
            condition = EVENT if is_worst else get_condition(OUTCOME, "level 1" if level == "1" else level)
            return _Group(path, [condition], outcome, grouping)
        if grouping in ("benefit_group", "two_way_group"):
            path += (context.settings[row["analysis"]].get("index") or row["analysis"],)
        return _Group(path, [] if grouping == "cohort" else [get_condition(grouping, level)], None, grouping)

    yield from _mask_summaries(table, context, get_group)
    is_mean_changed = pl.lit(table.get_output("mean").ne_missing(table.source["mean"]))
    table.add_columns(_is_inexact=table.is_count_masked("n_available", "n_in_category") | is_mean_changed)
    is_reference = col("patient_group") == col("reference_group")
    within_cohort = pl.when(col("grouped_by") != "cohort").then("cohort")
    comparison = ["analysis", "characteristic", "category", "grouped_by", within_cohort]
    is_reference_inexact = (col("_is_inexact") & is_reference).any().over(comparison)
    table.hide_cells(col("_is_inexact") | is_reference_inexact, "standardised_difference", "reason")
    table.suppress_rows(table.is_small("n_patients", "n_available"))


def mask_variable_summaries(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    def get_group(row: Row) -> _Group:
        path, grouping, level = context.get_path(row), row["grouped_by"], row["patient_group"]
        if grouping == "outcome":
            conditions = [*context.get_conditions(row), EVENT if level == "events" else NON_EVENT]
            return _Group(path, conditions, row["outcome"], grouping)
        if level == WHOLE_COHORT:
            return _Group(path, [], None, grouping)
        return _Group((*path, row["model"]), [get_condition(grouping, level)], None, (grouping, level[-1].isdigit()))

    yield from _mask_summaries(table, context, get_group)
    table.suppress_rows(table.is_small("n_patients", "n_available"))
    # A group with no value has no row, so the rows of a few patients would tell their outcomes or what they lack.
    group_size = col("n_available").max().over("analysis", "model", "cohort", "patient_group")
    subgroup_size = col("n_available").sum().over("analysis", "characteristic", "outcome", "subgroup")
    table.drop_rows((col("grouped_by") == "benefit_group") & table.is_small(group_size))
    table.drop_rows((col("grouped_by") == "outcome") & table.is_small(subgroup_size))


def _mask_summaries(table: MaskedTable, context: MaskingContext, get_group: Callable[[Row], _Group]) -> Iterator[None]:
    """Mask the counts, share, moments and quartiles of each row's `characteristic` in its group."""

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        (path, conditions, outcome, partition), variable = get_group(row), row["characteristic"]
        population, level = Population(path, variable, outcome), (variable, row["category"])
        available, is_exact = row["n_available"], row["category"] == _EXACT
        if row["n_patients"] is None:
            priority = Priority.DETAIL
            counts = {"n_available": context.add_count(row, conditions, available, population, priority, partition)}
        else:
            priority, size_priority = (
                Priority.CHARACTERISTIC,
                Priority.GROUP_SIZE if conditions else Priority.COHORT_SIZE,
            )
            counts = _add_availability(
                context, row, path, conditions, variable, size_priority, outcome, (partition, is_exact)
            )
        if row.get("is_outcome"):
            population, level = Population(path, SCORED, variable), EVENT
        add_level = partial(
            _add_level, context, row, population, conditions, level, partition=partition, priority=priority
        )
        if row["n_in_category"] is not None or row["proportion"] is not None:
            counts |= add_level(row["n_in_category"] or (row["proportion"] or 0) * available, available)
            counts["n_in_category"] = counts["level"]
        elif is_exact:
            context.registry.add_equation(counts["n_available"], [add_level(available, 0)["level"]])
        if row["n_patients"] is not None and row["n_patients"] < context.min_count:
            for count in counts.values():
                context.registry.mark_sensitive(count)
        return counts

    table.register_counts(register_row)
    yield
    available, is_uncounted = col("n_available"), table.is_count_masked("n_available")
    table.hide_cells(is_uncounted | table.is_count_masked("level", "complement"), "proportion")
    mask_quartiles(table, available)
    mask_moments(table, context, ("mean", "std_dev"), "characteristic", available, is_uncounted)
    table.hide_cells(is_uncounted & col("std_dev").is_null(), "mean")


def mask_matching_balance(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    arms = ("treated", "control")

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        variable, _, level = row["term"].partition("=")
        is_share, counts = level or context.variable_types.get(variable) != "number", {}
        for arm in arms:
            population = Population(get_matched_path(context, row, arm), variable)
            size, mean = row[f"n_{arm}"], row[f"mean_{arm}"]
            counts[f"n_{arm}"] = context.add_count(row, [], size, population, Priority.DETAIL)
            if is_share and mean is not None and 0 <= mean <= 1:
                condition = (variable, level or "true")
                levels = _add_level(context, row, population, [], condition, mean * size, size, row["matching"])
                counts |= {f"{name}_{arm}": count for name, count in levels.items()}
        return counts

    table.register_counts(register_row)
    yield
    for arm in arms:
        is_share_masked = table.is_count_masked(f"level_{arm}", f"complement_{arm}") | table.is_small(f"n_{arm}")
        table.hide_cells(is_share_masked | table.is_count_masked(f"n_{arm}"), f"mean_{arm}")
        table.hide_cells(is_share_masked, "standardised_difference")
        table.round_columns(
            table.is_count_masked(f"n_{arm}"), table.min_count / col(f"n_{arm}"), "standardised_difference"
        )
    table.hide_cells(table.is_count_masked("n_control") | table.is_small("effective_controls"), "effective_controls")


def mask_outcome_group_tests(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    sides = {"events": EVENT, "non_events": NON_EVENT}
    # The features of an assay, which may be millions, are registered once for each pair of counts.
    is_predictor = col("source") == "predictors"
    table.add_columns(
        _variable=pl.when(is_predictor).then("characteristic").otherwise("source"),
        **{
            f"_{side}": pl.when(col("category") != _NUMBER).then(col(f"mean_in_{side}") * col(f"n_{side}"))
            for side in sides
        },
    )

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        counts, population = {}, Population(context.get_path(row), row["_variable"], row["outcome"])
        for side, condition in sides.items():
            partition = (row["n_events"], row["n_non_events"])
            counts[f"n_{side}"] = context.add_count(
                row, [condition], row[f"n_{side}"], population, Priority.DETAIL, partition
            )
            if row[f"_{side}"] is not None:
                level = (row["_variable"], row["category"])
                counts[side] = context.add_count(
                    row, [condition, level], row[f"_{side}"], population, Priority.DETAIL, "levels"
                )
        return counts

    table.register_counts(register_row, ignored=[*table.statistics, "characteristic", "reason"])
    yield
    test = ("test", "statistic", "p_value", "q_value", "reason")
    for side in sides:
        columns, is_uncounted = (f"mean_in_{side}", f"sd_in_{side}"), table.is_count_masked(f"n_{side}")
        mask_moments(table, context, columns, "characteristic", col(f"n_{side}"), is_uncounted)
        is_share_masked = (is_uncounted & (col("category") != _NUMBER)) | table.is_count_masked(side)
        table.hide_cells(is_share_masked, columns[0])
        table.round_digits(is_uncounted, 2, "statistic", "p_value", "q_value")
        table.add_columns(
            _is_lost=is_share_masked | pl.lit(table.get_output(columns[0]).is_null()) & col(columns[0]).is_not_null()
        )
        table.hide_cells(col("_is_lost").any().over("analysis", "source", "characteristic"), *test)


def mask_imputations(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    def register_row(row: Row) -> dict[str, RegisteredCount]:
        path, variable = context.get_path(row), row["variable"]
        population = Population(path, variable)
        counts = {"n_observed": context.add_count(row, [], row["n_observed"], population, Priority.DETAIL)}
        counts |= {
            name: context.add_remainder(row, row[name], population, Priority.DETAIL)
            for name in ("n_ranges", "n_missing")
        }
        available = context.add_count(row, [], row["n_observed"] + row["n_ranges"], population, None)
        total = context.add_count(row, [], available.value + row["n_missing"], Population(path), None)
        context.registry.add_equation(available, [counts["n_observed"], counts["n_ranges"]])
        context.registry.add_equation(total, [available, counts["n_missing"]])
        if row["category"] != _NUMBER and row["observed_mean"] is not None:
            in_level = row["observed_mean"] * row["n_observed"]
            counts |= _add_level(context, row, population, [], (variable, row["category"]), in_level, row["n_observed"])
        return counts

    table.register_counts(register_row)
    yield
    is_uncounted, is_share = table.is_count_masked("n_observed"), col("category") != _NUMBER
    mask_moments(table, context, ("observed_mean", "observed_sd"), "variable", col("n_observed"), is_uncounted)
    table.hide_cells(
        table.is_count_masked("level", "complement") | (is_uncounted & is_share), "observed_mean", "imputed_mean"
    )
    # An imputed value is drawn from an observed one, and depends on the rest of its patient's row.
    imputed_count = col("n_missing") + col("n_ranges")
    table.hide_cells(table.is_small(imputed_count), "imputed_mean", "imputed_sd", "r_hat")
    table.round_digits(table.is_count_masked(*table.counts), 2, "imputed_mean", "imputed_sd")
    table.suppress_rows(table.is_small("n_observed", col("n_observed") + imputed_count))


def _add_availability(
    context: MaskingContext,
    row: Row,
    path: tuple[str, ...],
    conditions: list[GroupLevel],
    variable: str,
    size_priority: Priority,
    outcome: str | None = None,
    partition: Hashable = "groups",
) -> dict[str, RegisteredCount]:
    """Register the row's `n_patients`, and its `n_available` who have a value of `variable`."""
    size = context.add_count(
        row, conditions, row["n_patients"], Population(path, None, outcome), size_priority, partition
    )
    population, priority = Population(path, variable, outcome), max(size_priority, Priority.CHARACTERISTIC)
    available = context.add_count(row, conditions, row["n_available"], population, priority, partition)
    if not conditions:  # `audit.attrition` and the imputation tables give the number missing
        missing = context.add_remainder(row, size.value - available.value, population)
        context.registry.add_equation(size, [available, missing])
    return {"n_patients": size, "n_available": available}


def _add_level(
    context: MaskingContext,
    row: Row,
    population: Population,
    conditions: Iterable[GroupLevel],
    level: GroupLevel,
    in_level: float,
    available: float,
    partition: Hashable = None,
    priority: Priority = Priority.DETAIL,
) -> dict[str, RegisteredCount]:
    """Register the `in_level` patients at `level`, and for a yes/no the rest of the `available` ones."""
    cells = {"level": (level, in_level)}
    if level == EVENT:
        cells["complement"] = (NON_EVENT, available - in_level)
    elif level[1] == "true" and context.variable_types.get(level[0], "boolean") == "boolean":
        cells["complement"] = ((level[0], "false"), available - in_level)
    return {
        name: context.add_count(row, [*conditions, condition], value, population, priority, ("levels", partition))
        for name, (condition, value) in cells.items()
    }
