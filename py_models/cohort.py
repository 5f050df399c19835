"""What every analysis is given: the eligible patients of one dataset, their values and their outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import NDArray

from py_models.stats.arrays import Bools, Floats, Ints

if TYPE_CHECKING:  # reading a study file needs `Variable`, and should not import polars
    import polars as pl

    from py_models.settings import PredictionTimes

HOURS_COLUMN = "_hours"  # no variable's name begins with an underscore
HOURS_GROUPING = "hours_from_index"  # in the subgroup of each of several fixed hours
VariableType = Literal["number", "boolean", "category"]


@dataclass(frozen=True)
class Variable:
    type: VariableType
    unit: str | None = None


class EventStatus(IntEnum):
    """How a patient's time at risk of an outcome ended."""

    NOT_AT_RISK = -2  # at the prediction time; the warehouse counts these patients
    UNKNOWN = -1
    CENSORED = 0
    EVENT = 1
    COMPETING = 2  # death, one of `competing_events`, or a live discharge for an in-hospital outcome
    EVENT_FREE = 3  # reached the horizon


@dataclass(frozen=True)
class Outcome:
    """One outcome. Arrays have an element for each patient, and a higher value is always worse."""

    name: str
    is_binary: bool
    value: Floats  # NaN where unknown, censored, or known only as a range
    low: Floats  # the levels that the record allows; both equal `value` where that is known
    high: Floats
    ending: Ints  # an `EventStatus`; UNKNOWN throughout for outcomes that have no time
    days: Floats  # from the index time to the ending; NaN where not known
    horizon_days: float | None = None
    reason: str | None = None  # why this dataset has the outcome for nobody
    days_left: Floats | None = None  # at a prediction time, until the risk or the stay ends, whatever the horizon

    @property
    def days_at_risk(self) -> Floats:
        """`days`, with the horizon (infinite if there is none) for event-free patients who have no recorded time."""
        at_horizon = (self.ending == EventStatus.EVENT_FREE) & np.isnan(self.days)
        return np.where(at_horizon, self.horizon_days or np.inf, self.days)

    @property
    def is_censored(self) -> Bools:
        """Whether follow-up ended, at a known time, before the outcome was known."""
        return (self.ending == EventStatus.CENSORED) & ~np.isnan(self.days) & np.isnan(self.value)

    def take(self, rows: Ints | Bools) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in ("value", "low", "high", "ending", "days")}
        return replace(self, **arrays, days_left=None if self.days_left is None else self.days_left[rows])


@dataclass(frozen=True)
class Assay:
    """One omics assay at baseline. Each feature's name is one that a model can take as an input."""

    features: Sequence[str]
    values: NDArray[np.float32]  # (patients, features); NaN where missing, and throughout for a patient with no sample

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, values=self.values[rows])


def get_linked_column(dataset: str) -> str:
    """Name the optional column of `Cohort.patients` that has the person_id of each duplicate in `dataset`."""
    return f"person_id in {dataset}"


@dataclass(frozen=True)
class Cohort:
    """Patients in the order of their ids, so that nothing depends on the order of a file's rows.

    `patients` has patient_id, person_id (shared by one person's repeated tests or stays), site, trial,
    arm (`treated` or `control`) and enrollment_quarter as text, then a column for each of `variables`:
    Float64, Boolean or String by its type, and null where it is missing or known only as a range.
    With prediction times a row is a patient at a time: `patients` also has `HOURS_COLUMN`, a patient's rows are in
    its order, and each outcome's `days` count from it.
    """

    dataset: str
    patients: "pl.DataFrame"
    variables: Mapping[str, Variable]
    outcomes: Mapping[str, Outcome]
    # (n, 2) closed bounds, NaN for other patients, of each variable that someone has only as a range
    ranges: Mapping[str, Floats] = field(default_factory=dict)
    assays: Mapping[str, Assay] = field(default_factory=dict)
    prediction_times: "PredictionTimes | None" = None

    def __len__(self) -> int:
        return self.patients.height

    @property
    def person_ids(self) -> "pl.Series":
        return self.patients["person_id"].fill_null(self.patients["patient_id"])

    def is_also_in(self, other: "Cohort") -> Bools:
        """Return whether each patient's person has a row in `other`. Across datasets, only linked ids match."""
        if self.dataset == other.dataset:
            return self.person_ids.is_in(other.person_ids.implode()).to_numpy()
        if (column := get_linked_column(other.dataset)) not in self.patients.columns:
            return np.zeros(len(self), dtype=bool)
        is_linked = self.patients[column].is_in(other.person_ids.implode()).fill_null(False)
        return self.person_ids.is_in(self.person_ids.filter(is_linked).implode()).to_numpy()

    def get_labels(self, column: str) -> NDArray[np.str_]:
        """Return `column`, such as site or trial, as text, with `unknown` where it is null."""
        return self.patients[column].cast(str).fill_null("unknown").to_numpy().astype(str)

    def get_person_indices(self) -> Ints:
        """Return each row's person as an integer from 0, in the order of the person ids."""
        return self.person_ids.rank("dense").to_numpy().astype(np.int64) - 1

    def get_patient_indices(self) -> Ints | None:
        """From 0, in the order of the ids. None without prediction times, when each row is another patient."""
        if self.prediction_times is None:
            return None
        return self.patients["patient_id"].rank("dense").to_numpy().astype(np.int64) - 1

    def get_patient_shares(self) -> Floats | None:
        """Each row's share of its patient, so that a sum counts no more than the patients. None if that is 1."""
        patients = self.get_patient_indices()
        return None if patients is None else 1 / np.bincount(patients)[patients]

    def count_patients(self, mask: Bools) -> int:
        """Return the number of patients who have a row in `mask`."""
        if self.prediction_times is None:
            return int(np.count_nonzero(mask))
        return self.patients["patient_id"].filter(mask).n_unique()

    def take_first_points(self) -> Self:
        """Return each patient's first row, for a description of patients and not of predictions."""
        return self.take(self.patients["patient_id"].is_first_distinct().to_numpy()) if self.prediction_times else self

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            patients=self.patients.filter(rows) if rows.dtype == bool else self.patients[rows],
            outcomes={name: outcome.take(rows) for name, outcome in self.outcomes.items()},
            ranges={name: bounds[rows] for name, bounds in self.ranges.items()},
            assays={name: assay.take(rows) for name, assay in self.assays.items()},
        )
