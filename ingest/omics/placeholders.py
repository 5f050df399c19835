"""Finds numbers that stand for a missing reading, such as -999, where the study file declares no code."""

import numpy as np
import polars as pl

from ingest.omics.annotations import is_continuous, subsample_columns
from ingest.omics.mapping import OmicsMapping
from ingest.omics.plates import Readings

_CODES = np.array([-99, -888, -999, -8888, -9999, -99999, -999999, 999, 9999, 99999, 999999], np.float32)
_MIN_VALUE_COUNT = 5
_MIN_CODE_RATIO = 10
# Log intensities lie between about 15 and 40, and software writes 0 for one that it did not detect.
_MAX_LOG_RANGE_RATIO = 4
_MIN_LOG_VALUE_COUNT = 100


def remove_placeholders(readings: Readings, table: OmicsMapping) -> pl.DataFrame:
    """Set the placeholders in `readings` (features, runs) to NaN, and return their `feature`, `run` and `written`.

    `feature` and `run` are indices. Counts and Cq values have rules of their own for impossible numbers.
    """
    features, runs = [np.empty(0, int)], [np.empty(0, int)]
    if table.values == "as_is" and not table.is_cq:
        minima, maxima = np.fmin.reduce(readings, axis=1), np.fmax.reduce(readings, axis=1)
        codes = np.append(_CODES, 0) if table.layout != "olink" and _is_zero_isolated(readings) else _CODES
        for feature in np.flatnonzero(np.isin(minima, codes) | np.isin(maxima, codes)):
            runs.append(_find_codes(readings[feature], codes))
            features.append(np.full(len(runs[-1]), feature))
    indices = np.concatenate(features), np.concatenate(runs)
    written = pl.Series(readings[indices].astype(int)).cast(pl.String)
    readings[indices] = np.nan
    return pl.DataFrame({"feature": indices[0], "run": indices[1], "written": written})


def _find_codes(values: Readings, codes: Readings) -> np.ndarray:
    """Return the indices of the `codes` in one feature's `values` that its other values rule out as readings."""
    is_code = np.isin(values, codes)
    others = values[~is_code & ~np.isnan(values)]
    is_impossible = values == 0
    if len(others) >= _MIN_VALUE_COUNT:
        is_distant = np.abs(values) > _MIN_CODE_RATIO * np.abs(others).max()
        # Whole numbers may be counts, of which one can be 999 and far above the rest.
        is_impossible |= np.where(values < 0, is_distant | (others.min() >= 0), is_distant & (others % 1).any())
    return np.flatnonzero(is_code & is_impossible)


def _is_zero_isolated(readings: Readings) -> bool:
    """Whether all other readings are continuous, and lie in a narrow range far above zero."""

    def is_narrow(values: Readings) -> bool:
        others = values[(values != 0) & ~np.isin(values, _CODES) & ~np.isnan(values)]
        return not len(others) or others.max() < _MAX_LOG_RANGE_RATIO * others.min()

    return bool(
        is_narrow(subsample_columns(subsample_columns(readings).T))
        and is_continuous(readings)
        and np.count_nonzero(readings > 0) >= _MIN_LOG_VALUE_COUNT
        and is_narrow(readings)
    )
