"""A binary outcome with its censoring and persons, and the weighted samples that statistics are computed on.

Learners and treatment effects share this module with the evaluator, so it knows nothing of predictions or tables.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from py_models.cohort import Cohort
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.clustering import compute_sandwich, compute_small_sample_factor, has_repeated_persons
from py_models.stats.errors import NotComputable
from py_models.stats.estimates import compute_event_rate, compute_kish_size, explain_missing_class, resolve_weights
from py_models.stats.logistic import LogisticFit, fit_logistic

# If a sample's last patient is censored before the horizon, the weights omit everyone who was still at risk by then.
MAX_UNREPRESENTED_FRACTION = 0.05


def compute_ipcw_weights(
    days: Floats, is_censored: Bools, counts: Floats | None = None, strata: Ints | Bools | None = None
) -> Floats:
    """Return 0 for the censored, and 1 / G(t-) for a patient whose outcome was settled at time t. Arrays are (n,).

    G is the Kaplan-Meier probability of remaining uncensored, estimated within each of `strata` and with each row
    repeated `counts` times. The result is not multiplied by `counts`. At a tie, outcomes precede censoring.
    An outcome that is known without its time (`days` is NaN) has weight 1 and takes no part in G.
    """
    weights = np.where(is_censored, 0.0, 1.0)
    counts = np.ones(len(days)) if counts is None else counts
    strata = np.zeros(len(days), dtype=bool) if strata is None else strata
    for stratum in np.unique(strata[is_censored]):
        rows = np.flatnonzero((strata == stratum) & ~np.isnan(days))
        time_index = np.unique(days[rows], return_inverse=True)[1]
        n_censored = np.bincount(time_index, counts[rows] * is_censored[rows])[:-1]
        n_later = np.cumsum(np.bincount(time_index, counts[rows])[:0:-1])[::-1]
        inverse_steps = np.divide(n_later + n_censored, n_later, out=np.ones(len(n_later)), where=n_later > 0)
        weights[rows] *= np.append(1, np.cumprod(inverse_steps))[time_index]
    return weights


@dataclass(frozen=True)
class Sample:
    """The patients whose outcome is settled. The censored count in `n_patients`, and act through `weights`."""

    rows: Ints  # in the cohort; the other arrays have an element for each
    y: Floats
    n_patients: int
    weights: Floats | None = None  # censoring weights; None if nobody is censored
    clusters: Ints | None = None  # person indices; None if each person has one row
    folds: Ints | None = None  # patients are ranked only against others of their fold
    reason: str | None = None  # why it is unusable; None if it has events and non-events
    is_censored_out: bool = False  # whether censoring makes it unusable, even for a statistic of one class
    patients: Ints | None = None  # with prediction times, patient indices; `n_patients` then counts predictions
    patient_count: int | None = None  # and this counts patients

    @cached_property
    def sizes(self) -> dict[str, int]:
        if self.patients is None or self.patient_count is None:
            return {"n_patients": self.n_patients, "n_events": int(self.y.sum())}
        return {"n_patients": self.patient_count, "n_events": len(np.unique(self.patients[self.y == 1]))}

    @property
    def last_points(self) -> Bools:
        """Whether each element is its patient's last, which has their event if any has."""
        return np.ones(len(self.y), bool) if self.patients is None else np.diff(self.patients, append=-1) != 0

    @property
    def n_persons(self) -> int:
        return len(self.y) if self.clusters is None else int(self.clusters.max()) + 1

    @cached_property
    def row_weights(self) -> Floats:
        """`weights`, or ones if nobody is censored."""
        return resolve_weights(self.weights, len(self.y))

    @cached_property
    def independent_y(self) -> Floats:
        """`y` with one element for each person in each class. A class of one person gives no variance."""
        return self.y if self.clusters is None else np.unique(2 * self.clusters + self.y) % 2

    def require_usable(self) -> None:
        if self.reason:
            raise NotComputable(self.reason)

    def select(self, sets: Floats) -> Floats:
        """Return these patients' part of `sets` (sets, n, ...). Raises `NotComputable` if the sample is unusable."""
        self.require_usable()
        return sets.take(self.rows, axis=1)

    def compute_event_rate(self) -> float:
        """Return the weighted proportion of events, which under censoring is the Aalen-Johansen estimate."""
        self.require_usable()
        return compute_event_rate(self.y, self.row_weights)

    def compute_mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def compute_influence(self, deviations: Floats) -> Floats:
        """Return each patient's influence on a weighted mean, given their `deviations` from it."""
        return deviations / len(self.y) if self.weights is None else deviations * self.weights / self.weights.sum()

    def compute_std_error(self, influence: Floats) -> float:
        """Return the standard error of a statistic from each row's `influence` on it, summed by person."""
        return math.sqrt(compute_sandwich(influence, self.clusters)) * compute_small_sample_factor(self.clusters)

    def compute_design_effect(self, weights: Floats, residuals: Floats) -> float:
        """Return the factor, at least 1, by which repeated persons inflate the variance of `weights @ y`.

        The correlation of a person's rows is taken as perfect where it cannot be estimated: if only one person has
        weight, or every residual is 0, as for a proportion of 0 or 1.
        """
        if self.clusters is None or not weights.any():
            return 1.0
        influence = weights * residuals
        if np.abs(influence).max() <= 1e-12 * np.abs(weights).max() or np.ptp(self.clusters[weights != 0]) == 0:
            influence = weights
        return max(float(compute_sandwich(influence, self.clusters) / (influence @ influence)), 1.0)

    def compute_effective_size(self, values: Floats, is_included: Bools | bool = True) -> float:
        """Return how many independent patients the mean of `values` is worth: Kish's size over the design effect."""
        weights = self.row_weights * is_included
        design_effect = self.compute_design_effect(weights, values - np.average(values, weights=weights))
        return compute_kish_size(weights) / design_effect

    def fit_logistic(self, x: Floats, **options: Any) -> LogisticFit:
        """Regress `y` on `x`, with the sandwich covariance under censoring weights or repeated persons."""
        return fit_logistic(x, self.y, weights=self.weights, persons=self.clusters, **options)


@dataclass(frozen=True)
class Endpoint:
    """One binary outcome. Arrays are (n,), and hold no identifiers."""

    name: str
    value: Floats  # 1 or 0, where a competing event is 0; NaN where censored or unknown
    days: Floats  # at risk; NaN where not recorded
    is_censored: Bools
    persons: Ints  # from 0
    strata: Ints | Bools | None = None  # censoring is estimated within each, such as a trial's arms
    reason: str | None = None  # why nobody has the outcome
    has_horizon: bool = False
    patients: Ints | None = None  # from 0 and ascending, if a row is a prediction time and not a patient

    @classmethod
    def from_cohort(
        cls, cohort: Cohort, name: str, reason: str | None = None, strata: Ints | Bools | None = None
    ) -> Self:
        """Return the outcome `name`. It is known for nobody if it is undefined, not binary, or given a `reason`."""
        outcome, persons = cohort.outcomes.get(name), cohort.get_person_indices()
        if outcome is None:
            reason = reason or f"the study does not define the outcome {name}"
        elif reason or outcome.reason or not outcome.is_binary:
            reason = reason or outcome.reason or f"{name} is not a yes/no outcome"
        else:
            arrays = outcome.value, outcome.days_at_risk, outcome.is_censored, persons, strata
            return cls(
                name, *arrays, has_horizon=outcome.horizon_days is not None, patients=cohort.get_patient_indices()
            )
        return replace(cls.from_values(np.full(len(cohort), np.nan), persons), name=name, reason=reason)

    @classmethod
    def from_values(cls, y: Floats, persons: Ints | None = None) -> Self:
        """Return an outcome that has no times, and so no censoring."""
        persons = np.arange(len(y)) if persons is None else persons
        return cls("outcome", np.asarray(y, dtype=float), np.full(len(y), np.nan), np.zeros(len(y), bool), persons)

    @cached_property
    def is_followed(self) -> Bools:
        """Whether the outcome is known, or censored at a known time."""
        return ~np.isnan(self.value) | self.is_censored

    @cached_property
    def y(self) -> Floats:
        """`value`, with 0 for the patients whose censoring weight is 0."""
        return np.nan_to_num(self.value)

    @cached_property
    def _is_clustered(self) -> bool:
        return has_repeated_persons(self.persons)

    def take(self, rows: Ints | Bools) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in ("value", "days", "is_censored", "persons")}
        arrays["patients"] = None if self.patients is None else self.patients[rows]
        return replace(self, **arrays, strata=None if self.strata is None else self.strata[rows])

    def compute_censoring_weights(self, counts: Floats | None = None) -> Floats:
        """Return the IPCW of each row, estimated under the resample weights `counts` but not multiplied by them."""
        if not self.is_censored.any():
            return self.is_followed.astype(float)
        days = np.where(self.is_followed, self.days, np.nan)
        return self.is_followed * compute_ipcw_weights(days, self.is_censored, counts, self.strata)

    def select_sample(self, mask: Bools | None = None) -> Sample:
        """Return the followed patients of `mask`, with censoring weights that are estimated among them alone."""
        rows = np.flatnonzero(self.is_followed if mask is None else self.is_followed & mask)
        n_patients, weights, followed = len(rows), None, rows
        if (is_censored := self.is_censored[rows]).any():
            rows, weights = rows[~is_censored], self.take(rows).compute_censoring_weights()[~is_censored]
        y, clusters = self.value[rows], None
        if self._is_clustered and has_repeated_persons(self.persons[rows]):
            clusters = np.unique(self.persons[rows], return_inverse=True)[1]
        censoring_reason = None if weights is None else self._explain_censoring(y, weights.sum() / n_patients)
        reason = self.reason or censoring_reason or explain_missing_class(y.sum(), (1 - y).sum())
        sample = Sample(rows, y, n_patients, weights, clusters, reason=reason, is_censored_out=bool(censoring_reason))
        if self.patients is None:
            return sample
        return replace(sample, patients=self.patients[rows], patient_count=self.count_patients(followed))

    def count_patients(self, rows: Ints) -> int:
        return len(rows) if self.patients is None else int(np.count_nonzero(np.bincount(self.patients[rows])))

    def _explain_censoring(self, y: Floats, represented_fraction: float) -> str | None:
        if y.all():
            return "every patient without the event was censored" if len(y) else "every patient was censored"
        if self.has_horizon and represented_fraction < 1 - MAX_UNREPRESENTED_FRACTION:
            return "follow-up ends before the horizon"
        return None
