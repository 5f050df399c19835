"""The cohort itself: its characteristics as observed, and the cumulative incidence of its outcomes."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from py_models.cohort import Cohort, EventStatus
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.incidence import build_incidence_curve
from py_models.tables.messages import Count, Message
from py_models.tables.results import Results

WHOLE_VARIABLE = "all"
MAX_INCIDENCE_POINTS = 100


def list_categories(column: pl.Series) -> dict[str, str | bool | None]:
    """Return the value to count for each label: a category's levels, `true` for a boolean, and None for a number."""
    if column.dtype == pl.Boolean:
        return {"true": True}
    if column.dtype.is_numeric() or column.count() == 0:
        return {WHOLE_VARIABLE: None}
    return {level: level for level in column.drop_nulls().unique().sort()}


def add_characteristics(results: Results, cohort: Cohort, outcome_names: Iterable[str]) -> None:
    """Write the quartiles or the proportions of each variable of `cohort`, and of each outcome where it is known."""
    columns = [(cohort.patients[name], variable.unit, False) for name, variable in cohort.variables.items()]
    for name in outcome_names:
        columns.append((pl.Series(name, Endpoint.from_cohort(cohort, name).value, nan_to_null=True) == 1, None, True))
    for column, unit, is_outcome in columns:
        row = {"dataset": cohort.dataset, "characteristic": column.name, "is_outcome": is_outcome, "unit": unit}
        row |= {"n_patients": len(cohort), "n_available": column.count()}
        for category, level in list_categories(column).items():
            summary: dict[str, object] = {}
            if column.count() and level is None:
                quartiles = np.quantile(column.drop_nulls().to_numpy(), [0.25, 0.5, 0.75])
                summary = dict(zip(("lower_quartile", "median_value", "upper_quartile"), quartiles, strict=True))
            elif column.count():
                summary = {"n_in_category": (column == level).sum(), "proportion": (column == level).mean()}
            results.add_row("variable_summaries", **row, category=category, **summary)


def add_incidence_curve(results: Results, cohort: Cohort, name: str) -> None:
    """Write the incidence of the outcome `name` on whole days, up to its horizon or else the last recorded time."""
    endpoint = Endpoint.from_cohort(cohort, name)
    endpoint = endpoint.take(endpoint.is_followed)
    is_event, is_censored = endpoint.value == 1, endpoint.is_censored
    if not np.isfinite(endpoint.days).any():
        return
    if n_untimed := np.sum(is_event & np.isnan(endpoint.days)):
        template = "There is no incidence curve for {outcome}: {n_untimed} events have no time."
        finding = Message("untimed_events", template, outcome=name, n_untimed=Count(n_untimed))
        results.add_finding(f"incidence of {name}", finding)
        return
    days = np.where(np.isnan(endpoint.days), np.inf, endpoint.days)
    end = cohort.outcomes[name].horizon_days or np.ceil(days[np.isfinite(days)].max())
    statuses = np.select([is_event, is_censored], [EventStatus.EVENT, EventStatus.CENSORED], EventStatus.COMPETING)
    curve = build_incidence_curve(days, statuses, endpoint.persons, end, MAX_INCIDENCE_POINTS)
    known = {column: values[~np.isnan(curve["estimate"])] for column, values in curve.items()}
    results.add_rows("incidence_curves", dataset=cohort.dataset, outcome=name, **known)
