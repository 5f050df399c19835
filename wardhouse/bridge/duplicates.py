"""Reads which patients of a cohort also occur in a dataset that a model was fitted on."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from py_models.cohort import Cohort, get_linked_column
from py_models.model.model import Model
from py_models.stats.arrays import Bools
from wardhouse.bridge.cohorts import filter_rows


@dataclass(frozen=True)
class DuplicateReader:
    values: DuckDBPyRelation  # int_duplicate_values
    model_sources: DuckDBPyRelation  # int_model_sources

    def link_persons(self, cohort: Cohort, patient_keys: pl.Series, dataset: str) -> Cohort:
        """Add each person's id in `dataset` to `cohort`, for `Cohort.is_also_in`. `patient_keys` are the cohort's."""
        links = filter_rows(self.values, dataset=dataset).aggregate("duplicate_key, min(person_id) as linked_id").pl()
        linked_ids = patient_keys.to_frame("duplicate_key").join(links, "duplicate_key", "left", maintain_order="left")
        if not linked_ids["linked_id"].count():
            return cohort
        column = pl.lit(linked_ids["linked_id"]).alias(get_linked_column(dataset))
        return replace(cohort, patients=cohort.patients.with_columns(column))

    def find_training_rows(self, patient_keys: pl.Series, name: str, model: Model) -> Bools:
        """Whether each of `patient_keys` duplicates a training patient of the model `name` in another dataset."""
        is_training = np.zeros(len(patient_keys), dtype=bool)
        for (dataset,) in filter_rows(self.model_sources, model=name).select("source_dataset").distinct().fetchall():
            condition = model.frozen.trained_where if model.frozen and dataset in model.derived_on else "true"
            keys = filter_rows(self.values, dataset=dataset).filter(condition).select("duplicate_key").pl().to_series()
            is_training |= patient_keys.is_in(keys.implode()).to_numpy()
        return is_training
