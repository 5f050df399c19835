"""The models that a validation fits: made in the fit step, and scored on the imputed sets in the evaluate step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from py_models.analyses.inputs import AnalysisInput, Frames, parse_fitted_models
from py_models.analyses.validation.settings import Validate
from py_models.evaluation.candidates import Candidate
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import APPARENT, Predictions
from py_models.learners.logistic_pooled import add_refit_optimism
from py_models.learners.model_updating import (
    ModelUpdate,
    fit_intercept,
    recalibrate_model,
    refit_model,
    standardise_model,
)
from py_models.model.model import Model
from py_models.model.terms import UNKNOWN
from py_models.settings import MAIN_COHORT
from py_models.stats.errors import NotComputable
from py_models.tables.results import Results
from py_models.tables.table import Key, Label, Measure, declare_table

declare_table(
    "model_updates",
    "Each model that a validation completed, refitted or recalibrated, or failed to.",
    Key("model", "The updated model. A completed model keeps its name."),
    Label("source", "The listed model that it was made from."),
    Measure("slope", "The factor on the source's score; NULL if the source's terms were weighted anew."),
    Label("reason", "Why there is no updated model."),
    schema=None,
)


def fit_updates(inputs: AnalysisInput[Validate], evaluator: Evaluator, candidate: Candidate, model: Model) -> None:
    """Complete `model`, then refit and recalibrate it if the study asks. `evaluator` is of its intended outcome."""
    settings, results = inputs.settings, evaluator.results
    completed = _complete_model(evaluator, candidate, model)
    for name, is_refit in settings.list_updates(candidate.name).items():
        if name in settings.get_predictor_directions() or name in inputs.models:
            continue
        source, fit = (candidate, refit_model) if is_refit else (completed, recalibrate_model)
        try:
            if candidate.reason or not settings.get_intended_outcome(model):
                raise NotComputable(candidate.reason or "the model has no intended outcome; give the analysis one")
            update = fit(evaluator, name, source, source.model or model)
            _record_update(results, name, candidate.name, update)
            predictions = replace(update.rescore(source), name=name).to_predictions()
            x = update.build_regressors(source)
        except NotComputable as error:
            results.add_row("model_updates", model=name, source=candidate.name, reason=str(error))
            predictions, x = Predictions.from_failure(name, APPARENT, len(evaluator.cohort), str(error)), np.empty(0)
        if settings.get_intended_outcome(model):
            options = {"bootstraps": settings.bootstraps, "seed": inputs.seed, "workers": inputs.workers}
            add_refit_optimism(evaluator, predictions, x, keeps_ranking=not is_refit, **options)


def iter_updated_candidates(inputs: AnalysisInput[Validate], fitted: Frames) -> Iterator[Candidate]:
    """Yield each listed candidate, completed if it needed to be, followed by those that were made from it."""
    models = parse_fitted_models(fitted)

    def apply_update(source: Candidate, name: str, slope: float | None, reason: str | None) -> Candidate:
        if reason is None:
            source = ModelUpdate(models[name], slope).rescore(source)
        return replace(source, name=name, reason=reason)

    for listed in inputs.scores[MAIN_COHORT].values():
        rows = fitted["model_updates"].filter(source=listed.name).select("model", "slope", "reason").iter_rows()
        updates = {name: (slope, reason) for name, slope, reason in rows}
        completed = apply_update(listed, listed.name, *updates[listed.name]) if listed.name in updates else listed
        yield completed
        for name, is_refit in inputs.settings.list_updates(listed.name).items():
            if name in updates:
                yield replace(apply_update(listed if is_refit else completed, name, *updates[name]), is_source=True)


def _complete_model(evaluator: Evaluator, candidate: Candidate, model: Model) -> Candidate:
    """Return `candidate` with the scaling and the intercept that were not published, as far as they can be fitted."""
    if candidate.to_predictions().reason:
        return candidate
    try:
        update = ModelUpdate(standardise_model(candidate, model, evaluator.mask), 1.0 if model.has_score else None)
    except NotComputable as error:
        evaluator.results.add_row("model_updates", model=candidate.name, source=candidate.name, reason=str(error))
        return replace(candidate, reason=str(error))
    if model.intercept == UNKNOWN:
        update = replace(
            update, model=fit_intercept(evaluator, update.rescore(candidate).to_predictions(), update.model)
        )
    if update.model is model:
        return candidate
    _record_update(evaluator.results, candidate.name, candidate.name, update)
    return update.rescore(candidate)


def _record_update(results: Results, name: str, source: str, update: ModelUpdate) -> None:
    results.add_row("model_updates", model=name, source=source, slope=update.slope)
    results.add_model(name, update.model)
