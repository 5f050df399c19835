"""Reads whole assays, repeated samples and batches for an analysis."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation
from numba import njit
from numpy.typing import NDArray

from ingest.omics.row_groups import GROUP_ROWS
from py_models.cohort import Assay, Cohort
from py_models.model.sql import format_literal
from py_models.settings import MAIN_COHORT
from py_models.stats.arrays import Ints
from wardhouse.bridge.cohorts import filter_rows


@dataclass(frozen=True)
class OmicsReader:
    features: DuckDBPyRelation
    samples: DuckDBPyRelation
    named_values: DuckDBPyRelation
    repeated_values: DuckDBPyRelation

    def attach_assays(self, cohorts: dict[str, Cohort], assays: Iterable[str]) -> dict[str, Cohort]:
        """Return `cohorts` with `assays` attached. Each has the main cohort's features, sorted by name."""
        assays_by_cohort: dict[str, dict[str, Assay]] = {label: {} for label in cohorts}
        for assay in assays:
            features = filter_rows(self.features, dataset=cohorts[MAIN_COHORT].dataset, assay=assay)
            names = features.select("input_name").pl().to_series().sort().to_list()
            for label, values in self._read_baselines(cohorts, assay, names).items():
                assays_by_cohort[label][assay] = Assay(names, values.T)
        return {label: replace(cohort, assays=assays_by_cohort[label]) for label, cohort in cohorts.items()}

    def read_repeated_samples(self, cohort: Cohort, patient_keys: pl.Series, variables: Iterable[str]) -> pl.DataFrame:
        patients = cohort.patients.select("patient_id", patient_key=patient_keys)
        samples = self.repeated_values.filter(_build_in_condition("variable", variables)).pl()
        return patients.join(samples, "patient_key").drop("patient_key").sort(pl.all())

    def read_batches(self, dataset: str, assays: Iterable[str], variables: Iterable[str]) -> pl.DataFrame:
        """Return the baseline samples' batches, for each panel of `assays` and each that has one of `variables`."""
        named = (
            self.named_values.filter(_build_in_condition("variable", variables))
            .select("assay, panel")
            .distinct()
            .fetchall()
        )
        used = [f"(assay = {format_literal(assay)} and panel = {format_literal(panel)})" for assay, panel in named]
        baseline = filter_rows(self.samples, dataset=dataset).filter("is_baseline")
        is_used = " or ".join([_build_in_condition("assay", assays), *used])
        return baseline.filter(is_used).select("patient_id, assay, panel, batch").pl()

    def _read_baselines(
        self, cohorts: dict[str, Cohort], assay: str, names: list[str]
    ) -> dict[str, NDArray[np.float32]]:
        """Return an array (features, patients) for each cohort. Each panel is read once, as reading normalises it."""
        feature_indices = {name: index for index, name in enumerate(names)}
        values = {label: np.full((len(names), len(members)), np.nan, np.float32) for label, members in cohorts.items()}
        samples = filter_rows(self.samples, assay=assay).filter("is_baseline").pl()
        samples = samples.filter(pl.col("dataset").is_in([cohort.dataset for cohort in cohorts.values()]))
        for (dataset, panel), panel_samples in samples.group_by("dataset", "panel"):
            list_indices = dict(panel_samples.select("patient_id", "list_index").iter_rows())
            indices = {
                label: np.array([list_indices.get(patient, 0) - 1 for patient in cohort.patients["patient_id"]], int)
                for label, cohort in cohorts.items()
                if cohort.dataset == dataset
            }
            features = filter_rows(self.features, dataset=dataset, assay=assay, panel=panel)
            for block in features.select("input_name, sample_values").to_arrow_reader(GROUP_ROWS):
                source_values = block["sample_values"].flatten().to_numpy(zero_copy_only=False).reshape(len(block), -1)
                rows = np.array([feature_indices.get(name, -1) for name in block["input_name"].to_pylist()])
                for label, columns in indices.items():
                    _scatter_values(source_values, rows, columns, values[label])
        return values


@njit(cache=True, nogil=True)
def _scatter_values(source_values: NDArray[np.float32], rows: Ints, columns: Ints, values: NDArray[np.float32]) -> None:
    """Set values[rows[i], j] = source_values[i, columns[j]] unless an index is -1, without numpy's three copies."""
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            if row >= 0 and column >= 0:
                values[row, j] = source_values[i, column]


def _build_in_condition(column: str, texts: Iterable[str]) -> str:
    return f"{column} in ({', '.join(map(format_literal, ['', *texts]))})"
