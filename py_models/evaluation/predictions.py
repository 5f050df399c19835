"""What the evaluator takes: the scores and risks that a model, a marker or a single predictor gives a cohort."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit

from py_models.stats.arrays import Bools, Floats, Ints

EXTERNAL, APPARENT, BOOTSTRAP_CORRECTED = "external", "apparent", "bootstrap_corrected"
# Totals of points are rounded to this many decimals, so that 0.1 + 0.2 ties with 0.3.
POINT_DECIMALS = 9


@dataclass(frozen=True)
class Predictions:
    """`scores` and `logits` are (sets, n), with a row for each imputed set, and NaN for an unscored patient."""

    name: str
    evaluation: str
    scores: Floats  # higher is always riskier
    logits: Floats | None = None  # None if it gives no risk
    sign: int = 1  # `scores` are `sign` times the raw values, in which cut-offs are given and reported
    has_risk_cutoffs: bool = False  # whether cut-offs apply to the risk, and not to the score
    is_points: bool = False  # whether scores are totals of points, which are reported unrounded
    reason: str | None = None  # why nobody is scored
    inputs: tuple[str, ...] = ()  # the variables that it reads, if not just `name`
    calibration_note: str | None = None  # a caveat on every metric of the risks
    folds: Ints | None = None  # (n,): each fold was scored by a model of its own
    repeats: tuple["Predictions", ...] = ()  # the second and later repeats of a cross-validation

    @classmethod
    def from_logits(cls, name: str, evaluation: str, logits: Floats, **fields: Any) -> Self:
        """`logits` are (n,) or (sets, n)."""
        sets = np.atleast_2d(logits)
        return cls(name, evaluation, sets, sets, has_risk_cutoffs=True, **fields)

    @classmethod
    def from_values(cls, name: str, evaluation: str, values: Floats, sign: int = 1, **fields: Any) -> Self:
        """`values` are (n,) or (sets, n). `sign` is -1 where a lower value is riskier."""
        sets = np.atleast_2d(values)
        return cls(name, evaluation, sets if sign > 0 else -sets, sign=sign, **fields)

    @classmethod
    def from_repeats(cls, name: str, evaluation: str, logits: Floats, folds: Ints) -> Self:
        """`logits` are out-of-fold predictions. They and `folds` are (repeats, n)."""
        first, *others = (
            cls.from_logits(name, evaluation, values, folds=fold) for values, fold in zip(logits, folds, strict=True)
        )
        return replace(first, repeats=tuple(others))

    @classmethod
    def from_failure(cls, name: str, evaluation: str, n_patients: int, reason: str) -> Self:
        return cls.from_logits(name, evaluation, np.broadcast_to(np.nan, n_patients), reason=reason)

    @cached_property
    def is_scored(self) -> Bools:
        return is_true_in_all_sets(np.isfinite(self.scores)) & (self.reason is None)

    @property
    def cutoff_values(self) -> Floats:
        return expit(self.logits) if self.has_risk_cutoffs and self.logits is not None else self.scores

    def list_repeats(self) -> list["Predictions"]:
        return [self, *self.repeats]

    def rank_within(self, other: "Predictions") -> Self:
        """Return these predictions with the folds of each repeat of `other`, so that the two can be compared."""
        repeats = tuple(replace(self, folds=each.folds) for each in other.repeats)
        return replace(self, folds=other.folds, repeats=repeats)


def is_true_in_all_sets(condition: Bools) -> Bools:
    """Return, for each patient, whether `condition` (sets, n) or (sets, n, terms) always holds."""
    return np.logical_and.reduce(condition, axis=(0, *range(2, condition.ndim)))
