"""Scores a file of new patients, through the same checks, units and SQL as a build."""

import gc
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from ingest.errors import InputError, format_suggestion
from ingest.load import load_raw_tables
from ingest.mappings import PATIENT_COLUMNS
from ingest.model_files import find_model_paths
from ingest.new_patients import create_scoring_study, find_named_columns
from ingest.scoring_features import add_scoring_features, list_model_features
from ingest.study import Study, load_scoring_study
from py_models.cohort import Variable
from py_models.model.compiler import Compiler
from py_models.model.expressions import Expression, list_names
from py_models.model.model import FALLBACK_SCORE, SCORE, Model
from py_models.model.sql import format_literal, format_sql
from wardhouse.inline_dbt import InlineProject
from wardhouse.output import Format, write_rows
from wardhouse.query import connect_database, iter_rows, open_warehouse
from wardhouse.workspace import Workspace


@dataclass(frozen=True)
class _ScoringModel:
    name: str
    model: Model
    is_synthetic: bool
    fallback: "_ScoringModel | None" = None


def score_file(file: Path, directory: Path, names: Sequence[str], dataset: str | None, output_format: Format) -> None:
    gc.freeze()  # saves 0.1 s of garbage collection over the imported modules
    if not directory.is_dir():
        raise InputError(f"There is no directory {directory}.")
    study = load_scoring_study(directory, names)
    if fallback_names := {_get_fallback_name(model) for model in study.models.values()} - {"", *study.models}:
        study = load_scoring_study(directory, [*names, *sorted(fallback_names)])
    entries = _find_models(directory, study.models, names)
    study, entries = _create_study(study, file, dataset, entries, is_chosen=bool(names))
    with connect_database(":memory:") as connection:
        load_raw_tables(study, connection, lambda _: None)
        project = InlineProject(connection)
        _check_values(connection, project)
        available = _list_available_variables(connection, project)
        if names:
            _check_no_input_is_wholly_imputed(file, entries, available)
        else:
            entries = _select_scorable_models(entries, available)
        entries = [_drop_unusable_fallback(entry, available) for entry in entries]
        for name in sorted({scorer.name for scorer in _include_fallbacks(entries) if scorer.is_synthetic}):
            print(f"{name} was fitted to SYNTHETIC patients.", file=sys.stderr)
        result = connection.sql(_build_scoring_sql(project, entries))
        write_rows(result.columns, iter_rows(result), output_format)


def _create_study(
    study: Study, file: Path, dataset: str | None, entries: list[_ScoringModel], *, is_chosen: bool
) -> tuple[Study, list[_ScoringModel]]:
    """Return a study of `file`, and `entries`. Unless `is_chosen`, those that lack all their windows' columns go."""
    given_names: set[str] = set()
    definitions = {entry.name: list_model_features(study, entry.model, dataset) for entry in entries}
    if users := [entry for entry in entries if definitions[entry.name].keys() & entry.model.get_variables()]:
        given_names = find_named_columns(file, {name for entry in users for name in definitions[entry.name]})
    if not is_chosen:
        entries = [
            entry
            for entry in entries
            if not any(definition.has_window for _, definition in entry.model.list_features())
            or given_names & {name for name, _ in entry.model.list_features()}
        ]
    models = {scorer.name: scorer.model for scorer in _include_fallbacks(entries)}
    study, needing_units = add_scoring_features(study, models, dataset, given_names)
    columns = _get_omics_features(study, list(models.values())) | {
        name: study.variables[name] for name in needing_units
    }
    return create_scoring_study(study, file, dataset, columns), entries


def _get_fallback_name(model: Model) -> str:
    return (model.benefit and model.benefit.fallback) or ""


def _include_fallbacks(entries: Sequence[_ScoringModel]) -> list[_ScoringModel]:
    return [scorer for entry in entries for scorer in (entry, entry.fallback) if scorer]


def _find_models(directory: Path, library: Mapping[str, Model], names: Sequence[str]) -> list[_ScoringModel]:
    """Return the models in `names`, or all if it is empty, from `library` and then from the last build."""
    found = _link_fallbacks(
        {
            name: _ScoringModel(name, model, bool(model.frozen and model.frozen.is_synthetic))
            for name, model in library.items()
        }
    )
    if not names or not found.keys() >= set(names):
        found = _read_fitted_models(Workspace(directory).warehouse) | found
    for name in names:
        if name not in found:
            known_names = [*find_model_paths(directory), *found]
            raise InputError(f"There is no model '{name}'. {format_suggestion(name, known_names)}")
    return [found[name] for name in dict.fromkeys(names or found)]


def _link_fallbacks(entries: Mapping[str, _ScoringModel]) -> dict[str, _ScoringModel]:
    """Resolve each fallback among the keys of `entries`, and key the result by `_ScoringModel.name`."""
    linked = {}
    for entry in entries.values():
        fallback = entries.get(_get_fallback_name(entry.model))
        linked[entry.name] = replace(entry, fallback=None if fallback is entry else fallback)
    return linked


def _read_fitted_models(warehouse: Path) -> dict[str, _ScoringModel]:
    """Return the last build's models, named as their SQL functions are. A fallback is of the same analysis."""
    if not warehouse.is_file():
        return {}
    with open_warehouse(warehouse) as connection:
        rows = connection.execute("""
            select analysis, model, score_function[8:], definition, is_synthetic from marts.model_catalog
            where origin = 'fitted' and score_function is not null order by all
        """).fetchall()
    by_analysis: dict[str, dict[str, _ScoringModel]] = defaultdict(dict)
    for analysis, model, name, definition, is_synthetic in rows:
        by_analysis[analysis][model] = _ScoringModel(name, Model.model_validate_json(definition), is_synthetic)
    return {name: entry for entries in by_analysis.values() for name, entry in _link_fallbacks(entries).items()}


def _get_omics_features(study: Study, models: Sequence[Model]) -> dict[str, Variable]:
    """Return the omics features that `models` read, with their units. The study file need not name them."""
    clinical = {*study.variables, *PATIENT_COLUMNS} - study.features.keys()
    inputs = {
        name: variable for model in models for name, variable in model.get_variables().items() if name not in clinical
    }
    units = {}
    if inputs and (warehouse := Workspace(study.directory).warehouse).is_file():
        with open_warehouse(warehouse) as connection:
            query = "select input_name, min(unit) from core.omics_features where unit is not null group by 1"
            units = dict(connection.execute(query).fetchall())
    return {name: Variable(variable.type, variable.unit or units.get(name)) for name, variable in inputs.items()}


def _check_values(connection: duckdb.DuckDBPyConnection, project: InlineProject) -> None:
    for check in ("chk_inputs", "chk_baseline"):
        if problems := connection.sql(f"select message from {project.ref(check)} order by 1 limit 8").fetchall():
            raise InputError("\n".join(message for (message,) in problems))
    defaulted = f"select unnest(_defaulted) as variable from {project.ref('int_patient_values')}"
    for variable, count in connection.sql(
        f"select variable, count(*) from ({defaulted}) group by 1 order by 1"
    ).fetchall():
        print(f"{variable} takes the study's default value for {count} patients.", file=sys.stderr)
    rejected = f"select source_row, source_column, value, reason from {project.ref('rejected_values')} order by all"
    for row, column, value, reason in connection.sql(rejected).fetchall():
        print(f"Row {row}, column '{column}': '{value}' counts as missing, because {reason}.", file=sys.stderr)


def _list_available_variables(connection: duckdb.DuckDBPyConnection, project: InlineProject) -> dict[str, bool]:
    """Map each variable that the file gives to whether any patient has a value.

    A blank column gives nothing, except in a file of one patient, where it is just a blank cell.
    """
    patients, columns = project.ref("stg_patients"), ", ".join(PATIENT_COLUMNS)
    query = f"""
        select variable, bool_or(has_value) from (
            select variable, true as has_value from {project.ref("int_baseline_values")}
            union all
            select variable, true
            from (unpivot (select {columns} from {patients}) on {columns} into name variable value label)
            union all
            select name, false from raw.fields where (select count(*) from {patients}) = 1
        ) group by all
    """
    return dict(connection.sql(query).fetchall())


def _find_wholly_imputed_inputs(model: Model, available: Mapping[str, bool]) -> set[str]:
    return set(model.get_essential_variables()) - set(model.get_required_variables()) - available.keys()


def _check_no_input_is_wholly_imputed(
    file: Path, entries: Sequence[_ScoringModel], available: Mapping[str, bool]
) -> None:
    """Reject absent inputs that `if_missing` would fill. Other absent inputs are reported in each row's reason."""
    for entry in entries:
        if absent := _find_wholly_imputed_inputs(entry.model, available):
            name, inputs = entry.name, entry.model.get_variables()
            headings = [f"'{v} ({inputs[v].unit})'" if inputs[v].unit else f"'{v}'" for v in sorted(absent)]
            raise InputError(
                f"{file}: no column gives a value of {', '.join(sorted(absent))}, so {name} would take every patient's "
                f"from if_missing. Head a column {', '.join(headings)}, or as the study file maps it. If the model is "
                "meant to be used without an input, add 'optional: true' to that input in its file."
            )


def _select_scorable_models(entries: Sequence[_ScoringModel], available: Mapping[str, bool]) -> list[_ScoringModel]:
    """Return the `entries` with most of their inputs `available`, as optional inputs alone would match any file."""
    measured = {name for name, has_value in available.items() if has_value}
    scorable = [
        entry
        for entry in entries
        if (model := entry.model).has_score
        and measured.issuperset(model.get_required_variables())
        and available.keys() >= set(model.get_essential_variables())
        and len(model.get_variables().keys() & measured) > len(model.get_variables()) / 2
    ]
    if not scorable:
        raise InputError(f"No model can be scored from {', '.join(sorted(measured))}; --model shows what one lacks.")
    return scorable


def _drop_unusable_fallback(entry: _ScoringModel, available: Mapping[str, bool]) -> _ScoringModel:
    is_unusable = entry.fallback and _find_wholly_imputed_inputs(entry.fallback.model, available)
    return replace(entry, fallback=None) if is_unusable else entry


def _compile_for_new_patients(model: Model, fallback: Model | None = None) -> dict[str, Expression]:
    """Extend `Model.compile` with `imputed_inputs`, and give no score to a patient whose inputs are all missing."""
    trees = model.compile(fallback)
    trees["imputed_inputs"] = list_names(
        Compiler(model.inputs, with_ranges=False).compile_missing_tests(required=False)
    )
    if not model.get_required_variables():
        is_empty = ("and", *Compiler(model.inputs).compile_missing_tests(required=False).values())
        trees["score"] = ("case", is_empty, None, trees["score"])
        trees["reason"] = ("case", is_empty, "missing: " + ", ".join(model.get_variables()), trees["reason"])
    return trees


def _build_prediction_sql(entry: _ScoringModel, patients: str) -> str:
    """Return a query that scores the relation `patients` with `entry`, and with its fallback where it has no score."""
    fallback = entry.fallback
    trees = _compile_for_new_patients(entry.model, fallback.model if fallback else None)
    has_score = ("not", ("is_null", ("column", SCORE)))
    trees["imputed_inputs"] = ("case", has_score, trees["imputed_inputs"], None)
    trees["scored_by"] = ("case", has_score, entry.name, None)
    if fallback:
        others = _compile_for_new_patients(fallback.model)
        trees["fallback_score"] = others["score"]
        trees["imputed_inputs"] = ("case", trees["is_fallback"], others["imputed_inputs"], trees["imputed_inputs"])
        trees["scored_by"] = ("case", trees["is_fallback"], fallback.name, trees["scored_by"])
    sql = {name: format_sql(tree) for name, tree in trees.items()}
    return f"""
        select patient_id, {format_literal(entry.name)} as model, {sql["benefit_index"]} as score,
            {sql["risk"]} as risk, {sql["odds_ratio"]} as odds_ratio, {sql["benefit_group"]} as benefit_group,
            case when {SCORE} is null then {sql["reason"]} end as reason,
            {sql["imputed_inputs"]} as imputed_inputs, {sql["scored_by"]} as scored_by
        from (select *, {sql["score"]} as {SCORE}, {sql["fallback_score"]} as "{FALLBACK_SCORE}" from {patients})
    """


def _build_scoring_sql(project: InlineProject, entries: Sequence[_ScoringModel]) -> str:
    patients = project.ref("int_patient_values")
    has_index = any(entry.model.benefit for entry in entries)
    return f"""
        select source_row, predictions.* {"" if has_index else "exclude (odds_ratio, benefit_group, scored_by)"}
        from ({" union all ".join(_build_prediction_sql(entry, patients) for entry in entries)}) as predictions
        inner join (select patient_id, min(source_row) as source_row from raw.patient_rows group by all)
            using (patient_id)
        order by source_row, model
    """
