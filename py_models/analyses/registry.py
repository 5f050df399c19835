"""The kinds of analysis that a study file can ask for. Each has a `steps` module beside its settings."""

import json
from collections.abc import Mapping

from py_models.analyses.benefit.settings import Benefit
from py_models.analyses.biomarker.settings import Biomarker
from py_models.analyses.development.settings import Develop, FrozenDevelop
from py_models.analyses.validation.settings import Validate
from py_models.settings import Analysis

SETTINGS_BY_KIND: Mapping[str, type[Analysis]] = {
    "validate": Validate,
    "develop": Develop,
    "benefit": Benefit,
    "biomarker": Biomarker,
}


def get_single_predictors(analysis: Analysis) -> dict[str, str]:
    """Return the variables that `analysis` evaluates as scores, each with the study-file key that lists it."""
    if isinstance(analysis, Biomarker):
        return dict.fromkeys(analysis.markers, "markers") | dict.fromkeys(analysis.comparators, "comparators")
    if isinstance(analysis, Develop):
        return dict.fromkeys(analysis.compare_with.predictors, "compare_with")
    return dict.fromkeys(analysis.get_predictor_directions(), "predictors")


def parse_stored_settings(kind: str, settings: str) -> Analysis:
    """Parse the JSON `settings` that ingest stored."""
    entry = json.loads(settings)
    return (FrozenDevelop if "frozen_models" in entry else SETTINGS_BY_KIND[kind]).model_validate(entry)
