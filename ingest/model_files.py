"""Loads the model library: the published models, and the files in a workspace's `library` directory."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

from duckdb import Error as DuckDBError
from duckdb import SQLExpression

from ingest import dictionary
from ingest.comorbidities import get_comorbidity_features
from ingest.documents import Document, read_document
from ingest.errors import InputError, check_known, format_suggestion
from ingest.features import VALUE_AGGREGATES, infer_aggregate_variable
from ingest.omics.requests import FeatureRequests
from py_models.cohort import Variable
from py_models.model.features import FeatureDefinition
from py_models.model.model import Input, Model

LIBRARY_DIRECTORY = "library"


def find_model_paths(workspace: Path | None) -> dict[str, Path]:
    """Map each model's name to its file. A file in `workspace` overrides the published model of the same name."""
    paths = {path.stem: path for path in sorted(Path(str(files("dbt_project") / LIBRARY_DIRECTORY)).glob("*.yml"))}
    workspace_paths = sorted((workspace / LIBRARY_DIRECTORY).glob("[!.]*.y*ml")) if workspace else []
    for path in workspace_paths:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", path.stem):
            raise InputError(f"{path}: a model file is named in lower-case letters, digits and underscores.")
    return paths | {path.stem: path for path in workspace_paths}


def read_model_document(path: Path) -> Document:
    document = read_document(path, f"{LIBRARY_DIRECTORY}/{path.name}", preserve_text=False)
    if document.data.get("features"):  # as in a study file, the code 042 is not the number 42
        document.data["features"] = read_document(path, document.name, preserve_text=True).data["features"]
    return document


def load_models(
    paths: Mapping[str, Path],
    variables: Mapping[str, Variable],
    features: FeatureRequests | None = None,
    selected_names: Iterable[str] = (),
    study_features: Mapping[str, FeatureDefinition] | None = None,
) -> dict[str, Model]:
    """Load `selected_names`, or all of `paths`, with unit conversions and `score_of` references resolved.

    A model's features are checked only when an analysis uses it, by `FeatureRegistry.add_model_features`.
    """
    loaded: dict[str, Model] = {}

    def load_model(name: str, dependents: tuple[str, ...]) -> Model:
        if name in dependents:
            raise ValueError(f"'{name}' reads its own score")
        if name not in loaded:
            document = read_model_document(paths[name])
            loaded[name] = resolve_model(document.parse_section(Model, document.data), document, (*dependents, name))
        return loaded[name]

    def resolve_model(model: Model, document: Document, dependents: tuple[str, ...]) -> Model:
        inputs = {}
        built_in = {name: each for name, each in get_comorbidity_features().items() if name not in variables}
        definitions = {**built_in, **(study_features or {}), **model.features}
        for name, declared in model.inputs.items():
            try:
                if declared.score_of is None and name in definitions:
                    inputs[name] = _resolve_feature_input(name, declared, model, variables, definitions[name])
                    continue
                if declared.score_of is None:
                    if features and declared.type == "number" and name not in variables:
                        features.add_feature(name, document, ("inputs",))
                    inputs[name] = _add_unit_conversion(name, declared, model, variables)
                    continue
                if isinstance(declared.score_of, str):
                    inner = load_model(check_known("model", declared.score_of, paths), dependents)
                else:
                    inner = resolve_model(declared.score_of, document, dependents)
                if not inner.has_score:
                    raise ValueError("that model has no score of its own")
                inputs[name] = declared.model_copy(update={"score_of": inner})
            except ValueError as error:
                raise document.create_error(("inputs", name), str(error)) from None
        if model.benefit and model.benefit.fallback and model.benefit.fallback not in paths:
            raise document.create_error(("benefit", "fallback"), f"there is no model '{model.benefit.fallback}'.")
        frozen = model.frozen
        if frozen:
            try:
                frozen = frozen.model_copy(update={"trained_where": str(SQLExpression(frozen.trained_where))})
            except DuckDBError:
                raise document.create_error(("frozen", "trained_where"), "this is not a SQL condition.") from None
        return model.model_copy(update={"inputs": inputs, "frozen": frozen})

    return {name: load_model(name, ()) for name in selected_names or paths if name in paths}


def _resolve_feature_input(
    name: str, declared: Input, model: Model, variables: Mapping[str, Variable], definition: FeatureDefinition
) -> Input:
    """A value such as the highest creatinine has the unit conversions of its variable. No other feature has any."""
    source = variables.get(definition.variable or "")
    if source and source.type == "number" and definition.aggregate in VALUE_AGGREGATES:
        return _add_unit_conversion(str(definition.variable), declared, model, variables)
    known = Variable(declared.type, definition.unit)
    if source and definition.aggregate:
        known = infer_aggregate_variable(definition, source)
        if definition.aggregate != "count" and not declared.unit and dictionary.needs_unit(str(definition.variable)):
            raise ValueError(f"say that the model takes {name} in {known.unit}")
    return _add_unit_conversion(name, declared, model, {name: known})


def _add_unit_conversion(name: str, declared: Input, model: Model, variables: Mapping[str, Variable]) -> Input:
    known = variables.get(name)
    if known is None:
        raise ValueError(
            f"'{name}' is neither in the dictionary nor mapped in the study file. {format_suggestion(name, variables)}"
        )
    if declared.type != known.type:
        raise ValueError(f"{name} is a {known.type}, not a {declared.type}")
    if name not in dictionary.get_variables():
        if (
            declared.unit
            and known.unit
            and dictionary.normalize_unit(declared.unit) != dictionary.normalize_unit(known.unit)
        ):
            raise ValueError(f"the model takes {name} in {declared.unit}, but the study file has it in {known.unit}")
        if declared.cutoffs_in:
            raise ValueError(f"cutoffs_in needs unit conversions, and {name} is not in the dictionary")
        return declared.model_copy(update={"factor": 1.0, "offset": 0.0})
    if known.type == "category":
        used_levels = {
            level
            for term in model.terms.values()
            for used_name, _, levels in term.iter_input_uses()
            if used_name == name
            for level in levels
        }
        for level in sorted(used_levels - {str(declared.if_missing), "unknown"}):
            check_known(f"{name} level", level, dictionary.list_levels(name))
    if declared.unit is None and dictionary.needs_unit(name):
        raise ValueError(f"say which unit the model takes {name} in: {', '.join(dictionary.get_units(name))}")
    unit = dictionary.check_unit(name, declared.unit) if declared.unit else None
    factor, offset = dictionary.get_conversions(name)[unit] if unit else (1.0, 0.0)
    second = declared.cutoffs_in
    if second:
        second_factor, second_offset = dictionary.get_conversions(name)[dictionary.check_unit(name, second.unit)]
        second = second.model_copy(update={"factor": second_factor, "offset": second_offset})
    return declared.model_copy(update={"factor": factor, "offset": offset, "cutoffs_in": second})
