"""Builds the rows of `raw` that tell dbt which features to compute."""

import re
from collections.abc import Iterator
from functools import cache

from ingest.conditions import normalize_expression
from ingest.features import FeatureRegistry, describe
from ingest.study import Study
from py_models.cohort import Variable
from py_models.model.features import FeatureDefinition
from py_models.model.model import Model

_UNMAPPED_TEST = Variable("number")
_SECONDS_BY_UNIT = {None: None, "hour": 3600, "day": 86400}


def build_feature_columns(features: FeatureRegistry, name: str) -> dict[str, object]:
    """Return what raw.own_variables says about the variable `name` if it is a feature."""
    definitions = features.list_definitions(name)
    if not definitions:
        return {}
    # Imputation recomputes a feature from its imputed inputs, unless it is missing because of the prediction time.
    is_computed = not any(each.needs_prediction_time for each in definitions)
    descriptions = dict.fromkeys(definition.description or describe(definition) for definition in definitions)
    return {
        "is_feature": True,
        "is_candidate": name in features.candidates,
        "derived_from": " ".join(features.inputs[name]) or None if is_computed else None,
        "description": "; or ".join(descriptions),
    }


def iterate_definition_rows(study: Study) -> Iterator[dict[str, object]]:
    """Yield the rows of raw.feature_definitions: one for each dataset and feature that it has."""
    features = study.feature_registry

    @cache
    def get_depth(name: str) -> int:
        return 1 + max(map(get_depth, features.inputs[name]), default=0) if name in features.inputs else 0

    for dataset in study.datasets:
        for name, definition in features.get_definitions(dataset).items():
            yield _build_definition_columns(definition) | {
                "feature": name,
                "dataset": dataset,
                "variable_type": study.variables.get(definition.variable or "", _UNMAPPED_TEST).type,
                "depth": get_depth(name),
                "dependencies": features.list_dependencies([name]),
                "definition": definition.model_dump_json(exclude_defaults=True),
            }


def list_essential_inputs(study: Study, model: Model) -> list[str]:
    """Return what a dataset must have for `model`. A feature that is not computed stands for what it reads."""
    definitions = dict(model.list_features())
    pending, essential = model.get_essential_variables(), []
    for name in pending:
        if name in study.feature_registry.inputs or name not in definitions:
            essential.append(name)
            continue
        words = re.findall(r"\w+", definitions[name].sql or definitions[name].variable or "")
        inputs = (word for word in dict.fromkeys(words) if word in study.variables or word in definitions)
        pending += [word for word in inputs if word not in pending]
    return essential


def _build_definition_columns(definition: FeatureDefinition) -> dict[str, object]:
    start, end = definition.get_window_seconds()
    return dict(definition) | {
        "kind": definition.kind,
        "start_seconds": start,
        "end_seconds": end,
        "slope_seconds": _SECONDS_BY_UNIT[definition.slope_time_unit],
        "patterns": [{"code_system": system, "code": code} for system, code in definition.list_code_patterns()],
        "sql": definition.sql and normalize_expression(definition.sql),
    }
