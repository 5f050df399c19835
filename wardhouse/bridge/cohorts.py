"""Reads each analysis's settings, and its cohorts, from the relations that dbt hands over."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import joblib
import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from py_models.analyses.registry import parse_stored_settings
from py_models.cohort import HOURS_COLUMN, Cohort, EventStatus, Outcome, Variable
from py_models.model.sql import format_literal, quote_identifier
from py_models.settings import Analysis
from py_models.stats.arrays import Bools

_PATIENT_COLUMNS = ("patient_id", "person_id", "site", "trial", "arm", "enrollment_quarter")
OWN_KEY = "_own_patient_key"
_BLOCK_ROWS = 122_880


def get_worker_count() -> int:
    return int(os.environ.get("WARDHOUSE_WORKERS") or joblib.cpu_count())


def filter_rows(relation: DuckDBPyRelation, **equal_to: str) -> DuckDBPyRelation:
    return relation.filter(" and ".join(f"{column} = {format_literal(value)}" for column, value in equal_to.items()))


@dataclass(frozen=True)
class AnalysisEntry:
    name: str
    settings: Analysis
    seed: int
    is_synthetic: bool


@dataclass(frozen=True)
class CohortReader:
    analyses: DuckDBPyRelation
    values: DuckDBPyRelation
    variables: DuckDBPyRelation
    outcomes: DuckDBPyRelation
    outcome_values: DuckDBPyRelation
    point_outcome_values: DuckDBPyRelation
    points: DuckDBPyRelation

    @classmethod
    def from_relations(cls, relations: Mapping[str, DuckDBPyRelation]) -> Self:
        names = ("int_analyses", "int_cohort_values", "int_dataset_variables", "int_analysis_outcomes", "int_outcomes")
        return cls(*(relations[name] for name in (*names, "int_point_outcomes", "int_analysis_points")))

    def iter_entries(self) -> Iterator[AnalysisEntry]:
        for row in self.analyses.order("analysis").pl().iter_rows(named=True):
            settings = parse_stored_settings(row["kind"], row["settings"])
            yield AnalysisEntry(row["analysis"], settings, row["seed"], row["is_synthetic"])

    def read_coverage(self, dataset: str) -> dict[str, dict]:
        """Each variable's definition, and how many of the dataset's patients have it."""
        return {row["variable"]: row for row in filter_rows(self.variables, dataset=dataset).pl().iter_rows(named=True)}

    def read_patient_keys(self, entry: AnalysisEntry, cohort: str, column: str = "patient_key") -> pl.Series:
        """Return the key of each row, which with prediction times is a point's. `OWN_KEY` is always the patient's."""
        return self._select_members(entry, cohort).select(f"{column} as patient_key").pl().to_series().sort()

    def evaluate_condition(self, entry: AnalysisEntry, cohort: str, condition: str) -> Bools:
        members = self._select_members(entry, cohort).order("patient_key")
        return np.array(members.select(f"({condition}) is true").pl().to_series())

    def read_cohort(self, entry: AnalysisEntry, cohort: str, variable_names: Iterable[str]) -> Cohort:
        dataset = entry.settings.get_cohorts()[cohort].dataset
        coverage = self.read_coverage(dataset)
        requested = [coverage[name] for name in dict.fromkeys(variable_names) if name in coverage]
        variables = {row["variable"]: Variable(row["type"], row["unit"]) for row in requested}
        members = self._select_members(entry, cohort).order("patient_key")
        times = [HOURS_COLUMN] if entry.settings.prediction_times else []
        columns = members.select(", ".join(map(quote_identifier, [*_PATIENT_COLUMNS, *times, *variables])))
        patients = pl.DataFrame(columns.to_arrow_reader(_BLOCK_ROWS))  # `.pl()` would hold every row twice
        ranges = {
            row["variable"]: members.select(
                ", ".join(f"ranges[{format_literal(row['variable'])}][{i}]" for i in (1, 2))
            )
            .pl()
            .to_numpy()
            for row in requested
            if row["n_ranges"]
        }
        definitions = filter_rows(self.outcomes, analysis=entry.name, dataset=dataset).order("outcome").pl()
        keys = self.read_patient_keys(entry, cohort)
        outcomes = {row["outcome"]: self._read_outcome(entry, keys, row) for row in definitions.iter_rows(named=True)}
        return Cohort(dataset, patients, variables, outcomes, ranges, prediction_times=entry.settings.prediction_times)

    def _select_members(self, entry: AnalysisEntry, cohort: str) -> DuckDBPyRelation:
        return filter_rows(self.values, analysis=entry.name, cohort=cohort)

    def _read_outcome(self, entry: AnalysisEntry, patient_keys: pl.Series, definition: dict) -> Outcome:
        status_cases = " ".join(f"when '{ending.name.lower()}' then {ending}" for ending in EventStatus)
        values = self.point_outcome_values if entry.settings.prediction_times else self.outcome_values
        known = filter_rows(values, outcome=definition["outcome"]).filter(str(definition["reason"] is None))
        days = "days, days_left" if entry.settings.prediction_times else "days"
        known = known.select(
            f"patient_key, value, value_low, value_high, {days}, case ending {status_cases} end as ending"
        )
        keys = patient_keys.to_numpy()
        columns = {name: np.full(len(keys), np.nan) for name in known.columns[1:]}
        for block in known.to_arrow_reader(_BLOCK_ROWS) if len(keys) else []:
            block_keys = block["patient_key"].to_numpy()
            rows = np.searchsorted(keys, block_keys).clip(max=len(keys) - 1)
            is_member = keys[rows] == block_keys
            for name, column in columns.items():
                column[rows[is_member]] = block[name].to_numpy(zero_copy_only=False)[is_member]
        excluded = self._read_exclusions(entry, definition["outcome"]).filter(
            pl.col("key").is_in(patient_keys.implode())
        )
        rows = np.searchsorted(keys, excluded["key"].to_numpy())
        for column in columns.values():
            column[rows] = np.nan
        columns["days"][rows], columns["ending"][rows] = excluded["days"].to_numpy(), EventStatus.NOT_AT_RISK
        return Outcome(
            name=definition["outcome"],
            is_binary=definition["is_binary"],
            value=columns["value"],
            low=columns["value_low"],
            high=columns["value_high"],
            ending=np.nan_to_num(columns["ending"], nan=EventStatus.UNKNOWN).astype(np.int64),
            days=columns["days"],
            horizon_days=definition["horizon_days"],
            reason=definition["reason"],
            days_left=columns.get("days_left"),
        )

    def _read_exclusions(self, entry: AnalysisEntry, outcome: str) -> pl.DataFrame:
        """Return the `key` of each row that is not at risk of `outcome`, and at baseline the `days` to its event."""
        points = filter_rows(self.points, analysis=entry.name).filter("exclusion is null")
        items = points.select("if(hours is null, patient_key, point_key) as key, unnest(exclusions) as item")
        return filter_rows(items.select("key, item.outcome, item.days"), outcome=outcome).pl()
