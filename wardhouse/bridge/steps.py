"""The dbt Python models' work. Each returns one row per analysis, with a list of structs for each result table."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from py_models.analyses.inputs import Frames, parse_fitted_models
from py_models.analyses.registry import SETTINGS_BY_KIND
from py_models.analyses.runner import DESCRIBE, EVALUATE, FIT, import_steps, run_step
from py_models.model.catalog import BENEFIT_CATALOG, CATALOG, build_benefit_columns, build_catalog_row
from py_models.tables import TABLES
from wardhouse.bridge.cache import AnalysisCache, open_caches, pack_tables, unpack_tables
from wardhouse.bridge.cohorts import CohortReader, filter_rows
from wardhouse.bridge.inputs import InputReader

Relations = Mapping[str, DuckDBPyRelation]


def run_descriptions(session: DuckDBPyConnection, **relations: DuckDBPyRelation) -> pa.Table:
    def describe_cohorts(reader: InputReader, cache: AnalysisCache) -> Frames:
        return cache.get_or_compute(run_step, DESCRIBE, reader.read_description_input())

    return _run_for_each_analysis(describe_cohorts, session, relations, "described")


def run_fits(session: DuckDBPyConnection, **relations: DuckDBPyRelation) -> pa.Table:
    def fit_models(reader: InputReader, cache: AnalysisCache) -> Frames:
        tables = cache.get_or_compute(run_step, FIT, reader.read_fit_input())
        models = parse_fitted_models(tables)
        rows = [build_catalog_row(name, model) | build_benefit_columns(model, models) for name, model in models.items()]
        return {**tables, "fitted_models": pl.DataFrame(rows, CATALOG | BENEFIT_CATALOG)}

    return _run_for_each_analysis(fit_models, session, relations, "fitted")


def run_evaluations(session: DuckDBPyConnection, **relations: DuckDBPyRelation) -> pa.Table:
    def evaluate_models(reader: InputReader, cache: AnalysisCache) -> Frames:
        row = filter_rows(relations["int_fits"], analysis=reader.entry.name).pl()
        fitted = unpack_tables(row.drop("analysis", "is_synthetic"))
        tables = cache.get_or_compute(run_step, EVALUATE, reader.read_evaluation_input(fitted), fitted)
        described = filter_rows(relations["int_descriptions"], analysis=reader.entry.name).select("used_patients")
        steps = (unpack_tables(described.pl()), fitted, tables)
        masks = pl.concat(frames["used_patients"] for frames in steps if "used_patients" in frames)
        return {**tables, "excluded_patients": _list_excluded_patients(reader, masks)}

    return _run_for_each_analysis(evaluate_models, session, relations, "evaluated")


def _run_for_each_analysis(
    compute_tables: Callable[[InputReader, AnalysisCache], Frames],
    session: DuckDBPyConnection,
    relations: Relations,
    cache_name: str,
) -> pa.Table:
    rows = [pl.DataFrame(schema=_build_step_schema())]
    entries = list(CohortReader.from_relations(relations).iter_entries())
    caches = open_caches(session, [entry.name for entry in entries], cache_name)
    for entry in entries:
        tables = compute_tables(InputReader(entry, relations), caches[entry.name])
        labels = pl.DataFrame({"analysis": [entry.name], "is_synthetic": [entry.is_synthetic]})
        rows.append(labels.hstack(pack_tables({name: frame for name, frame in tables.items() if frame.height})))
    return pl.concat(rows, how="diagonal").to_arrow()


def _build_step_schema() -> dict[str, pl.DataType]:
    """Return the columns of every step, whichever kinds of analysis the study has."""
    for settings_class in SETTINGS_BY_KIND.values():
        import_steps(settings_class)  # a kind may declare tables of its own
    schemas = {name: table.polars_schema for name, table in TABLES.items()} | {
        "fitted_models": pl.Schema(CATALOG | BENEFIT_CATALOG),
        "excluded_patients": pl.Schema({"cohort": pl.String, "patient_key": pl.Int32}),
    }
    lists = {name: pl.List(pl.Struct(schema)) for name, schema in schemas.items()}
    return {"analysis": pl.String(), "is_synthetic": pl.Boolean(), **lists}


def _list_excluded_patients(reader: InputReader, masks: pl.DataFrame) -> pl.DataFrame:
    """Return the eligible patients whom no row of `masks`, the table `used_patients`, marks."""
    frames = []
    for label, keys in reader.patient_keys.items():
        is_used = np.any([np.zeros(len(keys), dtype=bool), *masks.filter(cohort=label)["is_used"]], axis=0)
        frames.append(
            keys.filter(~is_used).to_frame().select(cohort=pl.repeat(label, pl.len()), patient_key="patient_key")
        )
    return pl.concat(frames)
