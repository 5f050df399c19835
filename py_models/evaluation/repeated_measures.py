"""Repeated samples of an index test: its accuracy at matched time points, and its trajectory by outcome."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from py_models.cohort import Cohort
from py_models.evaluation.diagnostic_accuracy import add_accuracy
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.index_tests import IndexTest
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import withhold_interval
from py_models.stats.linear_mixed import MixedFit, fit_mixed
from py_models.tables.messages import Count, Message, join_messages
from py_models.tables.results import Row

MAX_TIME_POINTS = 30
_SAMPLE_KEY = ("row", "days", "timepoint")
_TOLERANCE_DAYS = 1e-9


def build_series(test: IndexTest, cohort: Cohort, samples: pl.DataFrame) -> pl.DataFrame:
    """Return row (in `cohort`), days, timepoint and value of each sample that has all the variables of `test`."""
    members = cohort.patients.select("patient_id").with_row_index("row")
    known = samples.filter(pl.col("variable").is_in(test.variables), pl.col("value").is_finite())
    value = pl.col("value").cast(pl.Float64)
    means = [value.filter(pl.col("variable") == name).sort().mean() for name in test.variables]
    wide = known.join(members, on="patient_id").group_by(_SAMPLE_KEY).agg(pl.concat_arr(means).first().alias("values"))
    columns = dict(zip(test.variables, wide["values"].to_numpy().T, strict=True))
    series = wide.select(*_SAMPLE_KEY, value=pl.Series(test.compute_values(columns), dtype=pl.Float64))
    return series.cast({"days": pl.Float64, "timepoint": pl.String}).filter(value.is_finite()).sort(_SAMPLE_KEY)


def add_time_points(
    evaluator: Evaluator,
    test: IndexTest,
    series: pl.DataFrame,
    days: list[float],
    within_days: float,
    stage: str | None,
) -> None:
    """Write the accuracy of `test` at each of `days`, or else at each labelled time point: overall and by `stage`."""
    endpoint, results = evaluator.endpoint, evaluator.results
    time_points = dict(_match_time_points(series, days, within_days))
    if not time_points:
        template = "{name} has no matched time points: give 'days' under 'repeated', or label its samples with a few"
        finding = Message("no_time_points", f"{template} time points.", name=test.name)
        results.add_finding(f"time points of {test.name}", finding)
    for label, matched in time_points.items():
        values, sample_days = np.full((2, len(test.values)), np.nan)
        values[matched["row"].to_numpy()], sample_days[matched["row"].to_numpy()] = matched["value"], matched["days"]
        is_sampled, is_event, is_follow_up = ~np.isnan(values), endpoint.value == 1, sample_days > 0
        # A sample that is taken at or after the event would diagnose it, not predict it.
        is_late = is_event & is_follow_up & (endpoint.days <= sample_days + _TOLERANCE_DAYS)
        for cause, is_excluded in (("no sample", ~is_sampled), ("the event came before the sample", is_late)):
            reason, scope = f"{cause} at {label} (that time point only)", {"model": test.name, "outcome": endpoint.name}
            results.add_exclusion(evaluator.label, reason, is_excluded & endpoint.is_followed, **scope)

        is_unordered = is_sampled & is_event & (np.isnan(sample_days) | (is_follow_up & np.isnan(endpoint.days)))
        note = "some samples or events have no time, so a sample may follow its event" if is_unordered.any() else None
        at_time_point = replace(evaluator, note=note).select(~is_late, label)
        stages = [at_time_point.select(each.mask, each.subgroup) for each in _split_by_stage(evaluator, stage)]
        for each in (at_time_point, *stages):
            add_accuracy(each, replace(test, values=values, bounds=None, reason=None))


def add_trajectory(evaluator: Evaluator, test: IndexTest, series: pl.DataFrame, stage: str | None) -> None:
    """Write the mixed model `value ~ time * event + stage`. Time is in days if most samples have them.

    A censored patient has no `event`, so their samples are represented by the censoring weights of the others.
    """
    key = {"model": test.name, "dataset": evaluator.cohort.dataset, "outcome": evaluator.endpoint.name}
    add_row = partial(evaluator.results.add_row, "auxiliary_coefficients", regression="marker_trajectory", **key)
    try:
        for row in _fit_trajectory(evaluator, series, stage):
            add_row(**row)
    except NotComputable as error:
        add_row(term="intercept", reason=str(error))


def _fit_trajectory(evaluator: Evaluator, series: pl.DataFrame, stage: str | None) -> list[Row]:
    endpoint = evaluator.endpoint
    if endpoint.reason:
        raise NotComputable(endpoint.reason)
    series = series.filter(endpoint.is_followed[series["row"].to_numpy()])
    has_days = series["days"].count() * 2 > series.height
    timed = series.drop_nulls("days" if has_days else "timepoint")
    n_untimed, is_sampled = series.height - timed.height, np.isin(np.arange(len(endpoint.value)), timed["row"])
    if (patients := endpoint.select_sample(is_sampled)).is_censored_out:
        raise NotComputable(patients.reason)
    timed = timed.filter(~endpoint.is_censored[timed["row"].to_numpy()])
    rows, days = timed["row"].to_numpy(), timed["days"].to_numpy()
    by_label = {
        f"timepoint={label}": (timed["timepoint"] == label).to_numpy() for label in _sort_time_point_labels(timed)[1:]
    }
    times: dict[str, Floats] = {"days": days} if has_days else by_label
    if not times:
        raise NotComputable("there are no samples at several days or time points")
    event = endpoint.value[rows]
    stages = [(each.subgroup, each.mask[rows]) for each in _split_by_stage(evaluator, stage) if each.mask[rows].any()]
    terms = {"intercept": np.ones(len(rows)), "event": event, **times}
    terms |= {f"{name}*event": column * event for name, column in times.items()} | dict(stages[1:])

    y, x = timed["value"].to_numpy(), np.column_stack(list(terms.values()))
    groups = np.searchsorted(patients.rows, rows)
    fit_model = partial(fit_mixed, y, x, groups, weights=patients.weights, persons=patients.clusters)
    fit: MixedFit | None = None
    if has_days:
        with suppress(NotComputable):
            fit = fit_model(days)
    notes = [] if fit else ["a random intercept alone, as the samples do not support a slope for each patient"]
    if n_untimed:
        notes.append(Message("untimed_samples", "{n} samples have no time, and are left out", n=Count(n_untimed)))
    fit = fit or fit_model()
    evaluator.results.mark_used(evaluator.label, is_sampled)

    shared = {"n_patients": patients.n_patients, "n_samples": len(rows), "reason": join_messages("; ", notes) or None}
    table = []
    for term, effect in zip(terms, fit.effects, strict=True):
        columns = {**effect.to_columns(), "std_error": effect.std_error, "p_value": effect.p_value}
        table.append(withhold_interval({**shared, "term": term, **columns}, patients.independent_y))
    std_devs = {"sd(patient)": fit.intercept_sd, "sd(days)": fit.slope_sd, "sd(residual)": fit.residual_sd}
    return table + [{**shared, "term": term, "estimate": sd} for term, sd in std_devs.items() if not np.isnan(sd)]


def _split_by_stage(evaluator: Evaluator, stage: str | None) -> list[Evaluator]:
    return list(evaluator.split(stage).values()) if stage else []


def _match_time_points(
    series: pl.DataFrame, target_days: list[float], within_days: float
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each time point's label, and at most one sample per patient: the closest, and on a tie the earlier."""
    if not target_days:
        for label in _sort_time_point_labels(series):
            yield f"timepoint={label}", series.filter(pl.col("timepoint") == label).unique("row", keep="first")
        return
    days, timed = np.unique(target_days), series.drop_nulls("days")
    distances = np.abs(timed["days"].to_numpy()[:, None] - days).round(9)
    # A sample serves only its nearest day, so that no value counts at two time points.
    timed = timed.with_columns(nearest=distances.argmin(axis=1), distance=distances.min(axis=1))
    close = timed.filter(pl.col("distance") <= within_days).sort("distance", *_SAMPLE_KEY)
    for index, day in enumerate(days):
        yield f"day={day:.10g}", close.filter(pl.col("nearest") == index).unique("row", keep="first")


def _sort_time_point_labels(series: pl.DataFrame) -> list[str]:
    """Sort by the first number in each label, so that `visit 2` precedes `visit 10`. Too many labels give none."""
    labels = series.select(pl.col("timepoint").drop_nulls().unique())
    number = pl.col("timepoint").str.extract(r"([0-9]+)").cast(pl.Float64)
    return labels.sort(number, "timepoint")["timepoint"].to_list() if labels.height <= MAX_TIME_POINTS else []
