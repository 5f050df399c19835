"""The patients at each level of a site, a quarter or a variable."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from py_models.cohort import Cohort
from py_models.evaluation.thresholds import count_cutoffs_reached
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.rounding import round_to_min_count

WHOLE_COHORT = "all"
MISSING_LEVEL = "missing"
MAX_NUMERIC_LEVELS = 10
MAX_EFFECT_LEVELS = 6  # fewer for treatment effects, as each level is split into two arms

Subgroups = dict[str, dict[str, Bools]]  # by grouping, then by level


def build_subgroups(cohort: Cohort, groupings: list[str], mask: Bools | None = None) -> Subgroups:
    """Return a mask over `cohort` for each level of each of `groupings`, by observed values.

    Levels and cut points are those of the patients of `mask`. A grouping with only one level there is left out.
    """
    subgroups, mask = {}, np.ones(len(cohort), dtype=bool) if mask is None else mask
    shares = cohort.get_patient_shares()
    cut = partial(_cut_at_quartiles, weights=None if shares is None else shares[mask])
    for name in groupings:
        labels = _label_levels(cohort.patients[name], mask, MAX_NUMERIC_LEVELS, cut).fill_null(MISSING_LEVEL)
        if len(levels := labels.filter(mask).unique().sort()) > 1:
            subgroups[name] = {level: (labels == level).to_numpy() for level in levels}
    return subgroups


def build_effect_subgroups(column: pl.Series) -> dict[str, Bools]:
    """Return a mask for each level of `column`, ascending, for treatment effects. A missing value is in none."""
    labels = _label_levels(column, np.ones(len(column), dtype=bool), MAX_EFFECT_LEVELS, _cut_at_tertiles)
    levels = labels.gather(column.arg_sort()).drop_nulls().unique(maintain_order=True)
    return {level: labels.eq_missing(level).to_numpy() for level in levels}


def _label_levels(
    column: pl.Series, mask: Bools, max_levels: int, cut: Callable[[Floats, Floats], tuple[Ints, list[str]]]
) -> pl.Series:
    """Return each patient's level as text. A number with over `max_levels` values in `mask` is binned by `cut`."""
    if not column.dtype.is_numeric():
        return column.cast(pl.String)
    if column.filter(mask).drop_nulls().n_unique() <= max_levels:
        return column.cast(pl.String).str.strip_suffix(".0")
    values = column.cast(pl.Float64).to_numpy()
    bins, names = cut(values, values[mask])
    return pl.Series(names).gather(pl.Series(bins).set(column.is_null(), None))


def _cut_at_quartiles(values: Floats, reference: Floats, weights: Floats | None) -> tuple[Ints, list[str]]:
    quartiles = np.nanquantile(reference, [0.25, 0.5, 0.75], method="higher")
    cuts = np.unique(round_to_min_count(quartiles, reference, weights))
    inner = (f"{start:.10g} to under {end:.10g}" for start, end in pairwise(cuts))
    return count_cutoffs_reached(values, cuts), [f"under {cuts[0]:.10g}", *inner, f"{cuts[-1]:.10g} or more"]


def _cut_at_tertiles(values: Floats, reference: Floats) -> tuple[Ints, list[str]]:
    """Each bin includes its upper bound, so the values and cuts are negated."""
    cuts = np.unique(round_to_min_count(np.nanquantile(reference, [1 / 3, 2 / 3], method="lower"), reference))
    inner = (f"({start:g}, {end:g}]" for start, end in pairwise(cuts))
    return len(cuts) - count_cutoffs_reached(-values, -cuts[::-1]), [f"<={cuts[0]:g}", *inner, f">{cuts[-1]:g}"]
