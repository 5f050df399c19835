"""Finds the frozen models that replace a develop analysis."""

import json
import re
from collections.abc import Mapping

from py_models.analyses.development.settings import Develop, FrozenDevelop
from py_models.model.model import Model
from py_models.settings import Analysis

# These settings affect only the evaluation, not the fitted model.
_EVALUATION_KEYS = ("validate_on", "cutoffs", "bootstraps", "repeats", "outer_folds", "leave_one_site_out")


def apply_frozen_models(name: str, analysis: Analysis, models: Mapping[str, Model]) -> Analysis:
    """The latest version of each model frozen from this analysis, if its settings have not changed since."""
    if not isinstance(analysis, Develop):
        return analysis
    entry = json.loads(analysis.model_dump_json(exclude_unset=True))
    latest = {
        re.sub(r"_v\d+$", "", item): item
        for item, model in sorted(models.items(), key=lambda pair: pair[1].version or 0)
        if model.frozen
        and model.frozen.analysis == name
        and _select_fit_settings(model.frozen.settings) == _select_fit_settings(entry)
    }
    return FrozenDevelop.model_validate(entry | {"frozen_models": sorted(latest.values())}) if latest else analysis


def _select_fit_settings(entry: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in entry.items() if key not in _EVALUATION_KEYS}
