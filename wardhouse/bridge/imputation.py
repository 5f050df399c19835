"""Runs multiple imputation for the validations that ask for it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from py_models.analyses.inputs import Frames
from py_models.analyses.validation.settings import Validate
from py_models.cohort import Cohort
from py_models.settings import MAIN_COHORT
from py_models.tables import TABLES
from wardhouse.bridge.cache import open_caches, pack_tables
from wardhouse.bridge.cohorts import CohortReader, filter_rows

_SETS, _DIAGNOSTICS = "sets", "imputation_diagnostics"
_MESSAGES = "_messages"  # no variable, and so no other column, starts with an underscore
_SCHEMA: dict[str, Any] = {
    "analysis": pl.String,
    "is_synthetic": pl.Boolean,
    "imputation": pl.Int32,
    "patient_key": pl.Int32,
    _DIAGNOSTICS: pl.List(pl.Struct(TABLES[_DIAGNOSTICS].polars_schema)),
    _MESSAGES: pl.List(pl.Struct(TABLES["messages"].polars_schema)),
}


def run_imputations(session: DuckDBPyConnection, **relations: DuckDBPyRelation) -> pa.Table:
    """A row per analysis, imputed set and patient, and one more per analysis, with no patient, for the diagnostics."""
    cohorts, models = CohortReader.from_relations(relations), relations["int_analysis_models"]
    frames = [pl.DataFrame(schema=_SCHEMA)]
    entries = list(cohorts.iter_entries())
    caches = open_caches(session, [entry.name for entry in entries], "imputed")
    for entry in entries:
        settings = entry.settings
        if not isinstance(settings, Validate) or settings.missing != "impute":
            continue
        scorable = filter_rows(models, analysis=entry.name).filter("reason is null")
        inputs = [name for (name,) in scorable.order("model").select("unnest(required_inputs)").fetchall()]
        requested = [*inputs, *settings.get_predictor_directions(), *settings.auxiliary_variables]
        names = sorted(set(resolve_imputation_variables(requested, cohorts.read_coverage(settings.dataset))))
        cohort = cohorts.read_cohort(entry, MAIN_COHORT, names)
        results = caches[entry.name].get_or_compute(_impute_cohort, settings, cohort, seed=entry.seed)
        imputed = results[_SETS]

        labels = {"analysis": pl.lit(entry.name), "is_synthetic": pl.lit(entry.is_synthetic)}
        keys = cohorts.read_patient_keys(entry, MAIN_COHORT).gather(imputed["row"])
        frames.append(imputed.drop("row").cast({"imputation": pl.Int32}).with_columns(keys, **labels))
        frames.append(pack_tables({name: results[name] for name in (_DIAGNOSTICS, _MESSAGES)}).with_columns(**labels))
    return pl.concat(frames, how="diagonal").to_arrow()


def _impute_cohort(settings: Validate, cohort: Cohort, *, seed: int, workers: int) -> Frames:
    from py_models.analyses.validation.steps import impute_cohort

    sets, results = impute_cohort(settings, cohort, seed=seed, workers=workers)
    return {_SETS: sets, _DIAGNOSTICS: results[_DIAGNOSTICS], _MESSAGES: results.to_frames()["messages"]}


def resolve_imputation_variables(requested: Iterable[str], coverage: Mapping[str, Mapping]) -> Iterator[str]:
    """A variable that is mostly derived is recomputed from imputed inputs, so that the two stay consistent."""
    for name in requested:
        row = coverage.get(name)
        if row and row["derived_from"] and row["n_derived"] > row["n_patients"] / 2:
            inputs = [input_name for input_name in row["derived_from"].split() if coverage[input_name]["n_patients"]]
            yield from resolve_imputation_variables(inputs, coverage)
        elif row:
            yield name
