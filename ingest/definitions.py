"""Stores the study's datasets, outcomes, analyses and compiled models as rows of `raw`."""

import json
from datetime import UTC, datetime
from importlib.metadata import version

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from ingest import dictionary, raw
from ingest.conditions import check_condition
from ingest.feature_rows import build_feature_columns, iterate_definition_rows, list_essential_inputs
from ingest.feature_uses import list_used_models
from ingest.model_files import find_model_paths
from ingest.study import Study
from ingest.versions import FORMAT_VERSION
from py_models.analyses.benefit.settings import Benefit
from py_models.analyses.registry import get_single_predictors
from py_models.analyses.validation.settings import Validate
from py_models.model.catalog import CATALOG, build_benefit_columns, build_catalog_row
from py_models.settings import Analysis, Selection

_PACKAGES = ("wardhouse", "duckdb", "dbt-core", "dbt-duckdb", "numpy", "scipy", "numba", "polars", "scikit-learn")


def load_definitions(connection: DuckDBPyConnection, study: Study) -> None:
    ingest = {
        "format_version": FORMAT_VERSION,
        "ingested_at": datetime.now(UTC).replace(tzinfo=None),
        "seed": study.seed,
        "study_file": study.document.text,
        "package_versions": json.dumps({package: version(package) for package in _PACKAGES}),
    }
    datasets = [
        dict(dataset, dataset=name, is_synthetic=dataset.synthetic)
        | {"is_follow_up_complete": dataset.patients.follow_up == "complete"}
        | {"has_patient_ids": dataset.patients.id is not None}
        for name, dataset in study.datasets.items()
    ]
    custom_variables = [
        {"variable": name, "type": variable.type, "unit": variable.unit}
        | build_feature_columns(study.feature_registry, name)
        for name, variable in study.variables.items()
        if name not in dictionary.get_variables() and name not in study.features
    ]
    published, paths = find_model_paths(None), find_model_paths(study.directory)
    models = [
        build_catalog_row(name, model)
        | {"is_from_workspace": paths[name] != published.get(name)}
        | {"essential_inputs": list_essential_inputs(study, model)}
        for name, model in study.models.items()
    ]
    raw.insert_rows(connection, "ingest", [ingest])
    raw.insert_rows(connection, "datasets", datasets)
    raw.insert_rows(connection, "own_variables", custom_variables)
    raw.insert_rows(connection, "feature_definitions", iterate_definition_rows(study))
    outcomes = [
        dict(outcome, dataset=dataset, outcome=name, events=outcome.event, within_days=outcome.window_days)
        for dataset, declared in [(None, study.outcomes), *((key, d.outcomes) for key, d in study.datasets.items())]
        for name, outcome in declared.items()
    ]
    raw.insert_rows(connection, "outcomes", outcomes)
    columns = ", ".join(f'"{name}" {DuckDBPyType(kind)}' for name, kind in CATALOG.items())
    connection.execute(f"create table raw.models ({columns}, is_from_workspace boolean)")
    raw.insert_rows(connection, "models", models)
    for name, analysis in study.analyses.items():
        for table, rows in _build_analysis_rows(study, analysis).items():
            raw.insert_rows(connection, table, (row | {"analysis": name} for row in rows))


def _build_analysis_rows(study: Study, analysis: Analysis) -> dict[str, list[dict[str, object]]]:
    outcomes = dict.fromkeys(analysis.get_optional_outcome_names(), False) | dict.fromkeys(
        analysis.get_outcome_names(), True
    )
    cohorts = analysis.get_cohorts().items()
    validation = analysis if isinstance(analysis, Validate) else None
    fallback_settings = {analysis.index: analysis.fallback} if isinstance(analysis, Benefit) else {}
    predictors = analysis.model_copy(update={"subgroups": [], "auxiliary_variables": []}).get_variable_names()
    return {
        "analyses": [dict(analysis, settings=analysis.model_dump_json(exclude_unset=True))],
        "cohorts": [{"cohort": cohort, "dataset": selection.dataset} for cohort, selection in cohorts],
        "cohort_rules": [
            {"cohort": cohort, "step": step, "rule": rule, "condition": check_condition(condition, study.variables)}
            for cohort, selection in cohorts
            for step, (rule, condition) in enumerate(_list_cohort_rules(selection), 1)
        ],
        "analysis_outcomes": [
            {"outcome": outcome, "is_required": is_required} for outcome, is_required in outcomes.items()
        ],
        "analysis_models": [
            {
                "model": model,
                "needs_bases": not study.models[model].has_score or bool(validation and model in validation.refit),
                "needs_own_outcome": bool(validation and validation.outcome is None),
                **build_benefit_columns(study.models[model], study.models, fallback_settings.get(model)),
            }
            for model in list_used_models(analysis, study.models)
        ],
        "prediction_times": [dict(analysis.prediction_times)] if analysis.prediction_times else [],
        "analysis_variables": [
            {"variable": name, "is_predictor": name in predictors} for name in analysis.get_variable_names()
        ],
        "analysis_assays": [{"assay": name} for name in analysis.get_assay_names()],
        "analysis_predictors": [{"variable": name} for name in get_single_predictors(analysis)],
    }


def _list_cohort_rules(selection: Selection) -> list[tuple[str, str]]:
    named_rules = {row["rule"]: row["condition"] for row in dictionary.read_seed("eligibility_rules")}
    eligibility = selection.eligibility
    rules = list(eligibility.items()) if isinstance(eligibility, dict) else [(rule, rule) for rule in eligibility]
    rules += [(selection.where, selection.where)] if selection.where else []
    return [(label, named_rules.get(condition, condition)) for label, condition in rules]
