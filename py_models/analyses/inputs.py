"""What each step of an analysis is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import polars as pl

from py_models.cohort import Cohort
from py_models.evaluation.candidates import Candidate
from py_models.model.model import Model
from py_models.settings import MAIN_COHORT, Analysis

Settings = TypeVar("Settings", bound=Analysis, covariant=True)
Frames = Mapping[str, pl.DataFrame]


@dataclass(frozen=True)
class AnalysisInput(Generic[Settings]):
    name: str
    settings: Settings
    seed: int
    cohorts: Mapping[str, Cohort]  # by the keys of `settings.get_cohorts()`
    models: Mapping[str, Model] = field(default_factory=dict)  # those that the study file lists
    # By cohort, then by name: the listed models, then the main cohort's single predictors.
    scores: Mapping[str, Mapping[str, Candidate]] = field(default_factory=dict)
    # In the evaluate step, the same for each row of `fitted_models`, from observed values alone.
    fitted_scores: Mapping[str, Mapping[str, Candidate]] = field(default_factory=dict)
    # patient_id, variable, days, timepoint and value of `settings.get_repeated_variable_names()`.
    repeated_samples: pl.DataFrame = field(default_factory=pl.DataFrame)
    # In the describe step: patient_id, assay, panel and batch of the baseline omics samples in use.
    batches: pl.DataFrame = field(default_factory=pl.DataFrame)
    # By variable that the analysis reads: each variable behind it that took its default, and for how many patients.
    default_uses: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    workers: int = 1

    @property
    def main_cohort(self) -> Cohort:
        return self.cohorts[MAIN_COHORT]


def parse_fitted_models(fitted: Frames) -> dict[str, Model]:
    """Return the models of the fit step's tables `fitted`, by name. A kind with no fit step has none."""
    rows = fitted["fitted_models"].select("model", "definition").iter_rows() if "fitted_models" in fitted else ()
    return {name: Model.model_validate_json(definition) for name, definition in rows}
