"""Finds the totals, means and other summaries that were saved with a matrix, by name or, in any language, by value."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ingest.omics.annotations import match_names, subsample_columns
from ingest.omics.plates import Readings
from ingest.readers.footers import TOTAL

# HTSeq's and STAR's rows for reads assigned to no gene. R prefixes HTSeq's with X.
UNCOUNTED_READS = (
    r"(?:X?__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)"
)
_SUMMARY = (
    r"(row|col|column)(sum|total|mean|median)s?|total(counts?|reads)|lib(rary)?size"
    r"|stdev|stddev|standarddeviation|variance|minimum|maximum"
)
# MAX is also a gene and SD may be a patient, so the values must confirm these.
_ABBREVIATION = r"min|max|sd|std|se|sem|var|cv|n|count"
_MAX_SUMMARY_COUNT = 8
_RELATIVE_TOLERANCE = 1e-5
_MAX_DECIMALS = 6
_MIN_DISTINCT_COUNT = 5
_MIN_SPREAD_RATIO = 10

Vector = NDArray[np.float64]


def is_summary_name(names: pl.Series) -> pl.Series:
    is_listed = names.str.contains(f"^(?:{UNCOUNTED_READS}|(?:{TOTAL}))$").fill_null(False)
    return is_listed | match_names(names, _SUMMARY)


def find_summaries(values: Readings, names: Sequence[str | None], min_item_count: int) -> list[int]:
    """Return the indices of the first and last items of `values` (items, observations) that summarise the others.

    A block of summaries adjoins at least `min_item_count` other items. The one next to them is their sum or mean, or
    has a statistic's name: the most abundant gene equals the maximum, and is no summary.
    """
    subsample, count = subsample_columns(values).astype(np.float64), len(values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # observations with no values
        trailing = _find_trailing(subsample, names, min_item_count)
        leading = _find_trailing(subsample[::-1], names[::-1], min_item_count)
    return sorted({*trailing, *(count - 1 - index for index in leading)})


def _find_trailing(values: Vector, names: Sequence[str | None], min_item_count: int) -> list[int]:
    first = max(len(values) - _MAX_SUMMARY_COUNT, min_item_count)
    is_named = match_names(pl.Series(names[first:], dtype=pl.String), _ABBREVIATION)
    total, count = np.nansum(values[:first], axis=0), (~np.isnan(values[:first])).sum(axis=0)
    for start in range(first, len(values)):
        item = values[start]
        if is_named[start - first] or _is_sum_or_mean(item, total, count, values[:start]):
            statistics = _compute_statistics(values[:start])
            found = [
                i for i in range(start, len(values)) if any(_is_close(values[i], statistic) for statistic in statistics)
            ]
            if start in found:
                return found
        total, count = total + np.nan_to_num(item), count + ~np.isnan(item)
    return []


def _is_sum_or_mean(item: Vector, total: Vector, count: Vector, others: Vector) -> bool:
    """Return whether `item` is the sum or mean of `others`.

    A match counts only if both the observations and the other items vary by far more than rounding error.
    """
    min_spread = _MIN_SPREAD_RATIO * np.nanmax(_compute_tolerance(item))
    return bool(
        (_is_close(item, total) or _is_close(item, total / count))
        and len(np.unique(item[~np.isnan(item)])) >= _MIN_DISTINCT_COUNT
        and np.nanmax(item) - np.nanmin(item) > min_spread
        and np.nanmax(np.abs(others - item)) > min_spread
    )


def _compute_statistics(values: Vector) -> list[Vector]:
    count, mean, sd = (~np.isnan(values)).sum(axis=0), np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    others = [function(values, axis=0) for function in (np.nansum, np.nanmedian, np.nanmin, np.nanmax, np.nanstd)]
    return [count, mean, sd, sd**2, sd / np.sqrt(count), sd / mean, 100 * sd / mean, *others]


def _is_close(item: Vector, statistic: Vector) -> bool:
    is_known = np.isfinite(item)
    return bool(is_known.any() and (np.abs(item - statistic) <= _compute_tolerance(item))[is_known].all())


def _compute_tolerance(item: Vector) -> Vector:
    """Return half a unit in the last decimal of `item`, plus single-precision rounding error."""
    decimals = next(
        (n for n in range(_MAX_DECIMALS) if np.allclose(item.round(n), item, rtol=2e-7, atol=0, equal_nan=True)),
        _MAX_DECIMALS - 1,
    )
    return 0.5 * 10.0**-decimals + _RELATIVE_TOLERANCE * np.abs(item)
