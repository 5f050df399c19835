"""Builds the input of each step of an analysis from dbt's relations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
from duckdb import DuckDBPyRelation

from py_models.analyses.inputs import AnalysisInput, Frames, parse_fitted_models
from py_models.evaluation.candidates import Candidate
from py_models.model.model import Model
from py_models.settings import MAIN_COHORT
from wardhouse.bridge.cohorts import OWN_KEY, AnalysisEntry, CohortReader, filter_rows
from wardhouse.bridge.duplicates import DuplicateReader
from wardhouse.bridge.omics import OmicsReader
from wardhouse.bridge.scores import ScoreReader


@dataclass(frozen=True)
class InputReader:
    entry: AnalysisEntry
    relations: Mapping[str, DuckDBPyRelation]  # by the name of the dbt model

    def read_description_input(self) -> AnalysisInput:
        settings = self.entry.settings
        variables = [
            name for row in self._model_rows.values() for name in row["required_inputs"] + row["optional_inputs"]
        ]
        batches = self._omics.read_batches(
            settings.dataset, settings.get_assay_names(), [*settings.get_variable_names(), *variables]
        )
        return replace(self._read_cohorts(), batches=batches.drop_nulls("batch").sort(pl.all()))

    def read_fit_input(self) -> AnalysisInput:
        inputs = self._add_scores(self._read_cohorts(), is_fit_step=True)
        return replace(
            inputs, cohorts=self._omics.attach_assays(dict(inputs.cohorts), inputs.settings.get_assay_names())
        )

    def read_evaluation_input(self, fitted: Frames) -> AnalysisInput:
        inputs = self._add_scores(self._read_cohorts(), is_fit_step=False)
        models = parse_fitted_models(fitted)
        fitted_scores = {}
        for label, cohort in inputs.cohorts.items():
            reader = ScoreReader.from_relation(self.relations["int_fitted_scores"], inputs.name, label, len(cohort))
            fitted_scores[label] = {name: reader.read_model(name, model) for name, model in models.items()}
        return replace(inputs, fitted_scores=fitted_scores)

    def _read_cohorts(self) -> AnalysisInput:
        entry, settings = self.entry, self.entry.settings
        variables = settings.get_variable_names()
        if settings.uses_model_inputs:
            required = [name for row in self._model_rows.values() for name in row["required_inputs"]]
            variables = [*variables, *(name for name in required if self._coverage.get(name, {}).get("n_patients"))]
        cohorts = {
            label: self._duplicates.link_persons(
                self._cohorts.read_cohort(entry, label, variables), keys, settings.dataset
            )
            for label, keys in self._own_keys.items()
        }
        samples = self._omics.read_repeated_samples(
            cohorts[MAIN_COHORT], self.patient_keys[MAIN_COHORT], settings.get_repeated_variable_names()
        )
        models = {name: Model.model_validate_json(row["definition"]) for name, row in self._model_rows.items()}
        uses: dict[str, dict[str, int]] = {}
        rows = filter_rows(self.relations["int_default_uses"], analysis=entry.name).order("input, variable")
        for name, variable, patient_count in rows.select("input, variable, n_patients").fetchall():
            uses.setdefault(name, {})[variable] = patient_count
        return AnalysisInput(
            entry.name, settings, entry.seed, cohorts, models, repeated_samples=samples, default_uses=uses
        )

    def _add_scores(self, inputs: AnalysisInput, *, is_fit_step: bool) -> AnalysisInput:
        settings, scores = inputs.settings, dict[str, dict[str, Candidate]]()

        def is_required(name: str) -> bool:
            return not is_fit_step or settings.needs_scores_to_fit(name, inputs.models.get(name))

        for label, cohort in inputs.cohorts.items():
            reader = ScoreReader.from_relation(self.relations["int_scores"], inputs.name, label, len(cohort))
            scores[label] = {
                name: self._read_model_scores(reader, label, name, inputs.models[name])
                for name in filter(is_required, inputs.models)
            }
            for name in filter(is_required, settings.get_predictor_directions()):
                reason = None if self._coverage[name]["n_patients"] else f"the dataset has no {name}"
                scores[label][name] = reader.read_predictor(name, reason=reason)
        return replace(inputs, scores=scores)

    def _read_model_scores(self, reader: ScoreReader, label: str, name: str, model: Model) -> Candidate:
        """Also find whether the cohort `label` helped to fit `model`: by its dataset, or as duplicates in another."""
        row, dataset = self._model_rows[name], self.entry.settings.get_cohorts()[label].dataset
        is_source, is_training = bool(row["is_source"]) and dataset == row["dataset"], None
        if model.frozen:
            is_derived_here = dataset in model.derived_on
            condition = model.frozen.trained_where if is_derived_here else "false"
            is_training = self._cohorts.evaluate_condition(self.entry, label, condition)
            is_source = bool(is_training.any()) if is_derived_here else is_source
        is_source = is_source or bool(self._duplicates.find_training_rows(self._own_keys[label], name, model).any())
        candidate = reader.read_model(name, model, reason=row["reason"], with_bases=row["needs_bases"])
        return replace(candidate, is_source=is_source, is_training=is_training)

    @cached_property
    def _model_rows(self) -> dict[str, dict]:
        rows = filter_rows(self.relations["int_analysis_models"], analysis=self.entry.name).pl().iter_rows(named=True)
        by_name = {row["model"]: row for row in rows}
        return {name: by_name[name] for name in [*self.entry.settings.get_model_names(), *sorted(by_name)]}

    @cached_property
    def patient_keys(self) -> dict[str, pl.Series]:
        return {
            label: self._cohorts.read_patient_keys(self.entry, label) for label in self.entry.settings.get_cohorts()
        }

    @cached_property
    def _own_keys(self) -> dict[str, pl.Series]:
        return {label: self._cohorts.read_patient_keys(self.entry, label, OWN_KEY) for label in self.patient_keys}

    @cached_property
    def _coverage(self) -> dict[str, dict]:
        return self._cohorts.read_coverage(self.entry.settings.dataset)

    @property
    def _cohorts(self) -> CohortReader:
        return CohortReader.from_relations(self.relations)

    @property
    def _omics(self) -> OmicsReader:
        names = ("omics_features", "omics_samples", "int_feature_values", "int_repeated_values")
        return OmicsReader(*(self.relations[name] for name in names))

    @property
    def _duplicates(self) -> DuplicateReader:
        return DuplicateReader(self.relations["int_duplicate_values"], self.relations["int_model_sources"])
