"""Saves a model that the last build fitted as a versioned file in the workspace's library."""

import json
import re
from pathlib import Path

import yaml

from ingest.errors import InputError, format_suggestion
from ingest.model_files import LIBRARY_DIRECTORY
from py_models.model.model import FrozenMetadata, Model
from wardhouse.query import open_warehouse
from wardhouse.staged_files import write_text_atomically
from wardhouse.workspace import Workspace

_FITTED_MODELS_SQL = """
    select model, analysis, definition, kind, settings, eligibility, analyses.is_synthetic,
        (select max(index_at) from core.patients where dataset = analyses.dataset)
    from marts.model_catalog inner join marts.analyses using (analysis) order by all
"""
_NEXT_STEP_BY_KIND = {
    "develop": "Builds now score and validate it without refitting, until the analysis's settings change.",
    "benefit": "To validate it without refitting, give a benefit analysis 'index: {name}'.",
    "validate": "To use it, list {name} under an analysis's models.",
}


def freeze_model(workspace: Workspace, name: str, analysis: str | None) -> str:
    """Freeze the fitted model `name`, of `analysis` if several fitted one. Return a message for the user."""
    with open_warehouse(workspace.warehouse) as connection:
        fitted = [row for row in connection.sql(_FITTED_MODELS_SQL).fetchall() if analysis in (None, row[1])]
    matches = [row for row in fitted if row[0] == name]
    if not matches:
        raise InputError(
            f"The last build fitted no model '{name}'. {format_suggestion(name, (row[0] for row in fitted))}"
        )
    if len(matches) > 1:
        raise InputError(f"{' and '.join(row[1] for row in matches)} each fitted {name}; choose one with --analysis.")
    _, analysis, _, kind, settings, eligibility, is_synthetic, last_index_at = matches[0]
    enrolled_condition = last_index_at and f"coalesce(index_at <= '{last_index_at}', true)"
    frozen = FrozenMetadata(
        analysis=str(analysis),
        settings={key: value for key, value in json.loads(settings).items() if key != "aggregate_candidates"},
        trained_where=" and ".join(filter(None, (eligibility, enrolled_condition))) or "true",
        is_synthetic=is_synthetic,
    )
    models = {row[0]: Model.model_validate_json(row[2]) for row in fitted if row[1] == analysis}
    path = _save_model(workspace.directory / LIBRARY_DIRECTORY, name, models, frozen)
    return f"Froze {name} as {path}. {_NEXT_STEP_BY_KIND[kind].format(name=path.stem)}"


def _save_model(library: Path, name: str, models: dict[str, Model], frozen: FrozenMetadata) -> Path:
    """Write `models[name]`, and its fallback if it has one, to `library` as the next version. Return its path."""
    model = models[name]
    if model.benefit and (fallback := model.benefit.fallback) in models:
        fallback_name = _save_model(library, str(fallback), models, frozen).stem
        model = model.model_copy(update={"benefit": model.benefit.model_copy(update={"fallback": fallback_name})})
    stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:56]
    version_matches = [re.fullmatch(rf"{stem}_v(\d+)", path.stem) for path in library.glob("*.y*ml")]
    version = 1 + max((int(match[1]) for match in version_matches if match), default=0)
    content = model.model_copy(update={"version": version, "frozen": frozen}).model_dump(exclude_defaults=True)
    if model.output == "logit":
        content["intercept"] = model.intercept
    library.mkdir(exist_ok=True)
    path = library / f"{stem}_v{version}.yml"
    write_text_atomically(path, yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=120))
    return path
