"""Prepares the candidates of `aggregate_variables` and `aggregate_codes` inside one training set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from py_models.learners.config import MIN_CANDIDATE_PERSONS
from py_models.model.design import Design
from py_models.model.predictors import Predictors
from py_models.stats.arrays import Floats, Ints

_MIN_PREVALENCE = 0.01
_LIMIT_PROBABILITIES = np.array([0.01, 0.99])


def clip_candidates(design: Design, predictors: Predictors, names: Sequence[str], weights: Floats) -> Design:
    """Return `design` with each number of `names` clipped to its 1st and 99th centiles under (n,) `weights`.

    Extremes and slopes have long tails, in which a few patients would otherwise decide a coefficient.
    """
    terms = dict(design.terms)
    for name in names:
        if predictors.variables[name].type == "number":
            low, high = predictors.compute_rounded_quantiles(name, _LIMIT_PROBABILITIES, weights).tolist()
            if low < high:
                terms[name] = terms[name].model_copy(update={"at_least": low, "at_most": high})
    return replace(design, terms=terms)


def find_rare_candidates(predictors: Predictors, names: Sequence[str], weights: Floats, persons: Ints) -> set[str]:
    """Return the booleans of `names` that hold for too few of the `persons` (n,) with positive `weights` (n,)."""
    is_training = weights > 0
    minimum = max(MIN_CANDIDATE_PERSONS, _MIN_PREVALENCE * len(np.unique(persons[is_training])))
    return {
        name
        for name in names
        if predictors.variables[name].type == "boolean"
        and len(np.unique(persons[is_training & (predictors.values[name] == 1)])) < minimum
    }
