"""Cumulative incidence with its variance. A competing event ends the time at risk, and is not censoring."""

from typing import Any

import numpy as np

from py_models.cohort import EventStatus
from py_models.evaluation.thresholds import Proportions, divide_or_nan
from py_models.stats.arrays import Floats, Ints
from py_models.stats.clustering import compute_sandwich, has_repeated_persons
from py_models.stats.survival import LifeTable


def estimate_incidence(days: Floats, statuses: Ints, at: Floats, persons: Ints | None = None) -> Proportions:
    """Return the Aalen-Johansen incidence F at the times `at`, from each row's time, `EventStatus` and person.

    The size is that of a binomial proportion with F's infinitesimal jackknife variance, as R's `survfit` has it.
    """
    table = LifeTable.from_follow_up(days, statuses, np.unique(days))
    curve, exit_index = table.incidence, np.searchsorted(table.times, days)
    steps, ended = np.diff(curve, prepend=0), table.events + table.competing
    per_event = np.nan_to_num(divide_or_nan(steps, table.events))
    per_ending = np.nan_to_num(divide_or_nan(np.ones(len(ended)), table.at_risk - ended))

    # A row's influence on F(t) is a - F(t) b. Each of a and b is a jump at the row's exit, if that is by t, less its
    # expected value (the compensator) over the row's time at risk.
    hazard_steps = np.array([steps + per_ending * curve * ended, per_ending * ended]) / table.at_risk
    compensators = np.hstack([np.zeros((2, 1)), np.cumsum(hazard_steps, axis=1)])
    b = per_ending[exit_index] * np.isin(statuses, (EventStatus.EVENT, EventStatus.COMPETING))
    a = per_event[exit_index] * (statuses == EventStatus.EVENT) + b * curve[exit_index]
    a, b = np.array([a, b]) - compensators[:, exit_index + 1]

    n_steps = np.searchsorted(table.times, at, side="right")
    incidence = np.minimum(np.append(0, curve)[n_steps], 1)
    if_at_risk = incidence * compensators[1, n_steps] - compensators[0, n_steps]
    if has_repeated_persons(persons):
        influences = (np.where(days <= t, a - f * b, c) for t, f, c in zip(at, incidence, if_at_risk, strict=True))
        variance = np.array([compute_sandwich(influence, persons) for influence in influences])
    else:  # the same sum of squares, from running totals
        aa, ab, bb, n_exited = (
            np.append(0, np.cumsum(np.bincount(exit_index, each)))[n_steps] for each in (a * a, a * b, b * b, None)
        )
        variance = aa - 2 * incidence * ab + incidence**2 * bb + (len(days) - n_exited) * if_at_risk**2
    is_inside = (incidence > 0) & (incidence < 1 - 1e-12)
    n_persons = len(days if persons is None else np.unique(persons))
    return Proportions(incidence, np.where(is_inside, divide_or_nan(incidence * (1 - incidence), variance), n_persons))


def build_incidence_curve(days: Floats, statuses: Ints, persons: Ints, end: float, max_steps: int) -> dict[str, Any]:
    """Return the columns of `incidence_curves` on whole days up to `end`.

    The estimates are NaN after the last time in `days`, unless every patient with that time had an event.
    """
    grid = np.append(np.arange(0, end, max(np.ceil(end / max_steps), 1)), end)
    is_settled = np.isin(statuses[days == days.max()], (EventStatus.EVENT, EventStatus.COMPETING)).all()
    curve = estimate_incidence(days, statuses, grid, persons).to_columns()
    curve = {name: np.where(is_settled | (grid <= days.max()), column, np.nan) for name, column in curve.items()}
    return {"days": grid, "n_at_risk": len(days) - np.searchsorted(np.sort(days), grid), **curve}
