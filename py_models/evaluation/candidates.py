"""A model or a single predictor as the warehouse scored it, and its conversion to `Predictions`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from py_models.evaluation.predictions import APPARENT, EXTERNAL, POINT_DECIMALS, Predictions
from py_models.model.model import Model
from py_models.stats.arrays import Bools, Floats


@dataclass(frozen=True)
class Candidate:
    """Row 0 of each array is the observed data, and rows 1..m are the imputed sets. NaN is unscored."""

    name: str
    model: Model | None  # None for a single predictor, whose scores are its raw values
    scores: Floats  # (1 + m, n)
    risks: Floats  # (1 + m, n); read only if the model tabulates its risks
    bases: Floats | None = None  # (1 + m, n, terms), for a model that has no score or is to be refitted
    reason: str | None = None  # why the dataset cannot score it at all
    is_source: bool = False  # whether any of these patients helped to fit it
    is_training: Bools | None = None  # (n,) for a frozen model: who was in its training set

    def to_predictions(self, **fields: Any) -> Predictions:
        """`fields` are further fields of `Predictions`, such as a single predictor's `sign`."""
        model, scores, logits, reason = self.model, select_analysis_sets(self.scores), None, self.reason
        evaluation = APPARENT if self.is_source else EXTERNAL
        if model is None:
            return Predictions.from_values(self.name, evaluation, scores, reason=reason, **fields)
        if model.output == "points":
            scores = scores.round(POINT_DECIMALS)
        if model.benefit is not None:
            reason = "a benefit index predicts the effect of a treatment, not an outcome"
        elif model.unknown_weights:
            reason = reason or "the weights of this model were not found; supply them, or list it under refit"
        elif model.has_risk and model.has_risk_from_points:
            logits = np.broadcast_to(logit(select_analysis_sets(self.risks)), scores.shape)
        elif model.has_risk:
            logits = scores + model.prevalence_offset if model.prevalence_offset else scores
        fields |= {"has_risk_cutoffs": model.output == "logit", "is_points": model.output == "points"}
        return Predictions(self.name, evaluation, scores, logits, reason=reason, inputs=tuple(model.inputs), **fields)


def select_analysis_sets(values: Floats) -> Floats:
    """Return the imputed sets of `values` (1 + m, n, ...), or else the observed data. Identical sets become one."""
    sets = values[1:] if len(values) > 1 else values
    if all(np.array_equal(sets[0], other, equal_nan=True) for other in sets[1:]):
        sets = sets[:1]
    return np.asarray(sets, dtype=np.float64)
