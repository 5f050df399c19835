"""Reads the scores that SQL gave to an analysis's models and single predictors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from duckdb import DuckDBPyRelation

from py_models.evaluation.candidates import Candidate
from py_models.model.model import Model
from py_models.stats.arrays import Floats
from wardhouse.bridge.cohorts import filter_rows


@dataclass(frozen=True)
class ScoreReader:
    """The scores of one cohort. Each array has `shape`: the observed data and each imputed set, by patients."""

    scores: DuckDBPyRelation
    patient_count: int

    @classmethod
    def from_relation(cls, scores: DuckDBPyRelation, analysis: str, cohort: str, patient_count: int) -> Self:
        return cls(filter_rows(scores, analysis=analysis, cohort=cohort), patient_count)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Deferred, because it scans the scores, and many fit steps read none."""
        [(set_count,)] = self.scores.aggregate("coalesce(max(imputation), 0) + 1").fetchall()
        return set_count, self.patient_count

    def read_model(self, name: str, model: Model, *, reason: str | None = None, with_bases: bool = False) -> Candidate:
        """`reason` says why the dataset cannot score the model, which then has no rows."""
        unscored = np.broadcast_to(np.nan, self.shape)
        if reason:
            return Candidate(name, model, unscored, unscored, reason=reason)
        terms = [f"bases[{index + 1}]" for index in range(len(model.terms))] if with_bases else []
        scores, *bases = self._read_columns(name, "score", *terms)
        risks = self._read_columns(name, "risk")[0] if model.has_risk_from_points else unscored
        return Candidate(name, model, scores, risks, np.stack(bases, axis=-1) if bases else None)

    def read_predictor(self, name: str, *, reason: str | None) -> Candidate:
        [scores] = self._read_columns(name, "score")
        return Candidate(name, None, scores, np.broadcast_to(np.nan, self.shape), reason=reason)

    def _read_columns(self, name: str, *columns: str) -> list[Floats]:
        frame = filter_rows(self.scores, model=name).order("imputation, patient_key").select(", ".join(columns)).pl()
        return [np.array(column).reshape(self.shape) for column in frame]
