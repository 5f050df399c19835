"""Updating a published model on a cohort: completing what was not published, refitting it, or recalibrating it."""

from dataclasses import dataclass, replace

import numpy as np

from py_models.evaluation.candidates import Candidate, select_analysis_sets
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import Predictions, is_true_in_all_sets
from py_models.learners.logistic_pooled import PooledLogistic
from py_models.model.model import Model
from py_models.model.terms import FROM_COHORT, UNKNOWN, Linear
from py_models.stats.arrays import Bools, Floats
from py_models.stats.errors import NotComputable
from py_models.stats.rounding import ROUNDED_NOTE


@dataclass(frozen=True)
class ModelUpdate:
    """The updated `model`. Its score is a linear function of what SQL gave the source model, in every imputed set."""

    model: Model
    slope: float | None = None  # on the source's score; None if `model` weights the source's bases

    def build_regressors(self, source: Candidate) -> Floats:
        """Return the columns (sets, n, terms) that the new score is linear in."""
        if self.slope is not None:
            return source.to_predictions().scores[..., None]
        return _standardise_bases(source, self.model)

    def rescore(self, source: Candidate) -> Candidate:
        """Return `source` with the new model and scores. Rescaling the old score, and not its terms, keeps ties."""
        x, intercept = self.build_regressors(source), _get_intercept(self.model)
        if self.slope is None:
            scores = intercept + x @ np.array([term.coefficient for term in self.model.terms.values()])
        else:
            scores = intercept + self.slope * (x[..., 0] - _get_intercept(source.model))
        if len(scores) > 1:  # row 0 of a candidate is not an imputed set, and is then never read
            scores = np.vstack([np.full_like(scores[0], np.nan), scores])
        return replace(source, model=self.model, scores=scores, bases=None)


def standardise_model(candidate: Candidate, model: Model, mask: Bools) -> Model:
    """Fill in `center: cohort` and `scale: cohort`: the mean and the SD (divisor n) over all sets, within `mask`."""
    if not model.cohort_scaled_terms:
        return model
    bases = _get_bases(candidate)
    if not (is_complete := mask & is_true_in_all_sets(np.isfinite(bases))).any():
        raise NotComputable("no patient has every input")
    changes = {}
    for index, (name, term) in enumerate(model.terms.items()):
        if isinstance(term, Linear) and term.is_scaled_by_cohort:
            values = bases[:, is_complete, index]
            if term.scale == FROM_COHORT and np.ptp(values) == 0:
                raise NotComputable(f"{name} is the same for every patient, so it cannot be standardised")
            center = values.mean() if isinstance(term.center, str) else term.center
            changes[name] = {"center": center, "scale": values.std() if isinstance(term.scale, str) else term.scale}
    return model.replace_terms(changes, notes=_append_note(model, "Standardised on the cohort of an analysis."))


def fit_intercept(evaluator: Evaluator, predictions: Predictions, model: Model) -> Model:
    """Fit the intercept with the score as an offset, which gives the calibration-in-the-large of the score.

    Return `model` unchanged if it cannot be fitted.
    """
    offsets = replace(predictions, logits=predictions.scores + model.prevalence_offset)
    result, outcome = evaluator.estimate_metric(offsets, "calibration_in_the_large"), evaluator.endpoint.name
    if np.isnan(intercept := float(result.estimate.value)):
        return model
    std_error = np.nan if np.isnan(result.estimate.lower) else result.estimate.std_error
    columns = {**result.estimate.to_columns(), "std_error": std_error, "reason": result.reason}
    evaluator.results.add_row("coefficients", model=predictions.name, outcome=outcome, term="intercept", **columns)
    notes = _append_note(model, f"The intercept was fitted on {evaluator.cohort.dataset}; none was published.")
    derived_on = sorted({*model.derived_on, evaluator.cohort.dataset})
    return model.replace_terms({}, intercept=intercept, outcome=outcome, derived_on=derived_on, notes=notes)


def refit_model(evaluator: Evaluator, name: str, candidate: Candidate, model: Model) -> ModelUpdate:
    """Fit new coefficients to the terms of `model`."""
    model = standardise_model(candidate, model, evaluator.mask)
    x, terms = _standardise_bases(candidate, model), list(model.terms)
    intercept, *coefficients = _fit_coefficients(evaluator, name, model, terms, x)
    return ModelUpdate(_build_fitted_model(evaluator, model, "refitted", intercept, coefficients))


def recalibrate_model(evaluator: Evaluator, name: str, candidate: Candidate, model: Model) -> ModelUpdate:
    """Fit logit(risk) = a + b * score, and multiply it out so that the new model stands alone."""
    if (predictions := candidate.to_predictions()).reason:
        raise NotComputable(predictions.reason)
    a, b = _fit_coefficients(evaluator, name, model, ["slope"], predictions.scores[..., None])
    if b <= 0:
        raise NotComputable("a higher score does not mean a higher risk in these patients")
    intercept, coefficients = a + b * _get_intercept(model), [b * float(t.coefficient) for t in model.terms.values()]
    return ModelUpdate(_build_fitted_model(evaluator, model, "recalibrated", intercept, coefficients), b)


def _get_bases(candidate: Candidate) -> Floats:
    if candidate.bases is None:
        raise NotComputable(candidate.reason or "the model's terms were not scored")
    return select_analysis_sets(candidate.bases)


def _standardise_bases(source: Candidate, model: Model) -> Floats:
    """Return the bases of `source`, with the centers and scales that `model` has and the source's model lacked."""
    bases, scaled_terms = _get_bases(source), source.model.cohort_scaled_terms if source.model else []
    bases = bases.copy() if scaled_terms else bases
    for index, (name, term) in enumerate(model.terms.items()):
        if name in scaled_terms and isinstance(term, Linear):
            bases[..., index] = (bases[..., index] - float(term.center)) / float(term.scale)
    return bases


def _fit_coefficients(evaluator: Evaluator, name: str, model: Model, terms: list[str], x: Floats) -> Floats:
    """Write and return the pooled intercept and coefficients of `x` (sets, n, terms), fitted to complete patients."""
    completeness = Predictions.from_values(name, "", x.sum(axis=2), inputs=tuple(model.inputs))
    pooled = PooledLogistic.fit(x, evaluator.select_sample(completeness))
    pooled.add_coefficients(evaluator.results, name, evaluator.endpoint.name, terms)
    return pooled.coefficients


def _build_fitted_model(
    evaluator: Evaluator, model: Model, method: str, intercept: float, coefficients: list[float]
) -> Model:
    dataset = evaluator.cohort.dataset
    notes = f"Not the published model: it was {method} on {dataset}."
    if model.status != "fitted" or ROUNDED_NOTE in (model.notes or ""):
        notes += f" {ROUNDED_NOTE}"
    return model.replace_terms(
        {name: {"coefficient": value} for name, value in zip(model.terms, coefficients, strict=True)},
        title=f"{model.title}, {method} on {dataset}",
        status="fitted",
        notes=notes,
        outcome=evaluator.endpoint.name,
        output="logit",
        intercept=float(intercept),
        prevalence_offset=0.0,
        risk_by_score={},
        risk_equation=None,
        benefit=None,
        derived_on=sorted({*model.derived_on, dataset}),
    )


def _get_intercept(model: Model | None) -> float:
    return 0.0 if model is None or model.intercept == UNKNOWN else float(model.intercept)


def _append_note(model: Model, note: str) -> str:
    return f"{model.notes} {note}" if model.notes else note
