"""Decides which of a model's features a file of new patients must give as columns, and which are computed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ingest import dictionary
from ingest.comorbidities import get_comorbidity_features
from ingest.conditions import list_column_names
from ingest.errors import InputError
from ingest.features import FeatureRegistry, infer_aggregate_variable
from ingest.study import Study
from py_models.cohort import Variable
from py_models.model.features import FeatureDefinition
from py_models.model.model import Model


def list_model_features(study: Study, model: Model, dataset: str | None) -> dict[str, FeatureDefinition]:
    """Return the definitions that `model` can read: its own, or else the study's, or else the built-in ones."""
    built_in = {name: each for name, each in get_comorbidity_features().items() if name not in study.variables}
    registry = study.feature_registry
    return built_in | registry.get_main_definitions() | registry.get_definitions(dataset) | dict(model.list_features())


def add_scoring_features(
    study: Study, models: Mapping[str, Model], dataset: str | None, given_names: Iterable[str]
) -> tuple[Study, list[str]]:
    """Return `study` with the features of `models`, and the names of those whose column must state its unit.

    A file with a row per patient has no records to aggregate. So a feature with a window is an ordinary variable,
    as is any in `given_names`, and only the other expressions and bins are computed.
    """
    variables = {name: each for name, each in study.variables.items() if name not in study.feature_registry.inputs}
    given_names, computed, needing_units = set(given_names), {}, []
    first_uses: dict[str, tuple[str, FeatureDefinition]] = {}
    for model_name, model in models.items():
        definitions, declared = list_model_features(study, model, dataset), model.get_variables()
        pending = [name for name in declared if name in definitions]
        for name in pending:
            definition = definitions[name]
            first_model, first = first_uses.setdefault(name, (model_name, definition))
            if first.get_comparison_key() != definition.get_comparison_key():
                raise InputError(f"{first_model} and {model_name} define {name} differently; score each with --model.")
            if definition.needs_prediction_time or name in given_names:
                known = study.variables.get(name) if name in study.feature_registry.inputs else None
                fallback = Variable(declared[name].type, definition.unit) if name in declared else known
                variables[name] = _infer_column(definition, study.variables, fallback)
                if definition.aggregate not in (None, "count") and dictionary.needs_unit(str(definition.variable)):
                    needing_units.append(name)
                continue
            computed[name] = definition
            inputs = {each.lower() for each in list_column_names(definition.sql or f'"{definition.variable}"')}
            pending += [other for other in definitions if other.lower() in inputs and other not in pending]
    registry = FeatureRegistry(variables)
    registry.add_computed_features(study.document, computed)
    return replace(study, variables=variables, feature_registry=registry), needing_units


def _infer_column(
    definition: FeatureDefinition, variables: Mapping[str, Variable], fallback: Variable | None
) -> Variable:
    if definition.aggregate and definition.variable in variables:
        return infer_aggregate_variable(definition, variables[str(definition.variable)])
    if definition.bins:
        return Variable("category")
    is_boolean = definition.codes and not definition.aggregate
    return fallback or Variable("boolean" if is_boolean else "number", definition.unit)
