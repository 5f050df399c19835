"""Tests each predictor and omics feature between events and non-events. Selection does not use the results.

Under censoring or with repeated persons, means are weighted and the tests use effective sample sizes.
"""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from py_models.evaluation.endpoint import Sample
from py_models.evaluation.evaluator import Evaluator
from py_models.stats.arrays import Bools, Floats
from py_models.stats.errors import NotComputable
from py_models.stats.resampling import map_threads
from py_models.stats.two_sample_tests import Moments, compute_q_values, run_contingency_test, run_welch_test

NUMBER = "all"  # the `category` of a row about a numeric variable
_CHUNK_SIZE = 512  # features processed at a time, which avoids a copy of the whole assay
_OUTCOME_GROUPS = ("events", "non_events")


def add_predictor_tests(evaluator: Evaluator, names: Sequence[str]) -> None:
    cohort, sample = evaluator.cohort, evaluator.select_sample()
    for name in (name for name in names if name in cohort.variables and not sample.reason):
        column = cohort.patients[name]
        if cohort.variables[name].type == "number":
            columns = _run_t_tests(_summarise_groups(column.cast(float).to_numpy()[None], sample))
            _add_tests(evaluator, "predictors", characteristic=name, **columns)
        elif column.gather(sample.rows).count():
            _add_tests(evaluator, "predictors", characteristic=name, **_run_category_test(column.cast(str), sample))


def add_feature_tests(evaluator: Evaluator, name: str, max_missing: float, workers: int) -> None:
    """Test each feature of the assay `name`, unless it is missing in over `max_missing` of the samples."""
    assay, sample = evaluator.cohort.assays.get(name), evaluator.select_sample()
    if assay is None or not len(assay.features) or sample.reason:
        return

    def summarise_chunk(start: int) -> tuple[Floats, Bools]:
        chunk = assay.values.T[start : start + _CHUNK_SIZE]
        return _summarise_groups(chunk, sample), ~np.logical_and.reduce(np.isnan(chunk))

    starts = range(0, len(assay.features), _CHUNK_SIZE)
    chunks, is_sampled = zip(*map_threads(summarise_chunk, starts, workers=workers), strict=True)
    groups, sample_count = np.concatenate(chunks, axis=2), np.any(is_sampled, axis=0)[sample.rows].sum()
    columns = _run_t_tests(groups, sample_count - groups[:, 0].sum(axis=0) > max_missing * sample_count + 1e-9)
    columns |= {"characteristic": list(assay.features), "q_value": compute_q_values(columns["p_value"])}
    _add_tests(evaluator, name, **columns)


def _add_tests(evaluator: Evaluator, source: str, **columns: Any) -> None:
    key = {"dataset": evaluator.cohort.dataset, "outcome": evaluator.endpoint.name, "source": source}
    evaluator.results.add_rows("outcome_group_tests", **key, **columns)


def _summarise_groups(values: NDArray[np.floating], sample: Sample) -> Floats:
    """Return (2, 4, k) from `values` (k, cohort): for events and non-events, the count and then the `Moments`."""
    groups = []
    for in_group in (sample.y == 1, sample.y == 0):
        x = values.take(sample.rows[in_group], axis=1).T
        if sample.weights is None and sample.clusters is None:
            moments = Moments.from_columns(x)
        else:
            weights = sample.row_weights[in_group]
            persons = None if sample.clusters is None else sample.clusters[in_group]
            moments = Moments.from_weighted_columns(x, weights, persons)
        groups.append([len(x) - np.isnan(x).sum(axis=0), *astuple(moments)])
    return np.array(groups)


def _run_t_tests(groups: Floats, is_sparse: Bools | bool = False) -> dict[str, Any]:
    statistic, p_value = np.where(is_sparse, np.nan, run_welch_test(*(Moments(*group[1:]) for group in groups)))
    reasons = pl.Series([None, "too few values, or no variation", "missing in too many samples"])
    columns = {"category": NUMBER, "test": "welch", "statistic": statistic, "p_value": p_value}
    columns["reason"] = reasons.gather(np.isnan(p_value).astype(int) + is_sparse)
    for name, (count, _, mean, variance) in zip(_OUTCOME_GROUPS, groups, strict=True):
        columns |= {f"n_{name}": count, f"mean_in_{name}": mean, f"sd_in_{name}": np.sqrt(variance)}
    return columns


def _run_category_test(column: pl.Series, sample: Sample) -> dict[str, Any]:
    """Return a row for each level, with its proportion as the mean. Every row repeats the variable's one test."""
    levels = column.gather(sample.rows).drop_nulls().unique().sort()
    groups = _summarise_groups(np.array([(column == level).cast(float).to_numpy() for level in levels]), sample)
    columns: dict[str, Any] = {"category": levels}
    try:
        effective_counts = np.round(np.nan_to_num(groups[:, 1] * groups[:, 2])).T.astype(float)
        columns["test"], columns["statistic"], columns["p_value"] = run_contingency_test(effective_counts)
    except NotComputable as error:
        columns["reason"] = str(error)
    for name, (count, _, proportion, _) in zip(_OUTCOME_GROUPS, groups, strict=True):
        columns |= {f"n_{name}": count, f"mean_in_{name}": proportion}
    return columns
