"""Index tests: single markers and multi-gene scores, each with a declared direction and an optional cut-off."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from py_models.cohort import Cohort, Variable
from py_models.evaluation.predictions import EXTERNAL, POINT_DECIMALS, Predictions
from py_models.evaluation.thresholds import is_at_or_above
from py_models.model.model import Model
from py_models.model.predictors import Predictors, is_recorded
from py_models.stats.arrays import Bools, Floats


@dataclass(frozen=True)
class IndexTest:
    name: str
    sign: int  # 1 where higher is riskier, and -1 where lower is
    cutoff: float | None
    values: Floats  # (n,); NaN where missing. A range is its midpoint, or its one finite bound
    bounds: Floats | None = None  # (n, 2), for the patients who have only a range
    model: Model | None = None  # of a multi-gene score
    reason: str | None = None  # why nobody has a value

    @classmethod
    def from_marker(cls, name: str, direction: str, cutoff: float | None, cohort: Cohort) -> Self:
        sign = 1 if direction == "higher" else -1
        if reason := _get_unusable_reason([name], cohort):
            return cls(name, sign, cutoff, np.full(len(cohort), np.nan), reason=reason)
        if cutoff is None and cohort.variables[name].type == "boolean":
            cutoff = float(sign > 0)
        values = Predictors.from_cohort(cohort, [name]).get_observed(name)
        return cls(name, sign, cutoff, values, cohort.ranges.get(name))

    @classmethod
    def from_model(cls, name: str, model: Model, cutoff: float | None, cohort: Cohort) -> Self:
        values = model.predict(cohort).score.round(POINT_DECIMALS)
        return cls(name, 1, cutoff, values, model=model, reason=_get_unusable_reason(model.inputs, cohort))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.model.inputs) if self.model else (self.name,)

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions.from_values(
            self.name, EXTERNAL, self.values, self.sign, reason=self.reason, inputs=self.variables
        )

    @cached_property
    def is_positive(self) -> Bools:
        return self._classify_values(self.values)

    @cached_property
    def is_classified(self) -> Bools:
        """False where a range holds values on both sides of the cut-off."""
        if self.bounds is None:
            return np.ones(len(self.values), dtype=bool)
        return self._classify_values(self.bounds[:, 0]) == self._classify_values(self.bounds[:, 1])

    def compute_values(self, columns: Mapping[str, Floats]) -> Floats:
        """Return the test's value in other samples, given a column for each of `variables`."""
        if self.model is None:
            return columns[self.name]
        variables = {name: Variable(each.type) for name, each in self.model.inputs.items()}
        return self.model.predict(Predictors(variables, columns, {}, {})).score.round(POINT_DECIMALS)

    def _classify_values(self, values: Floats) -> Bools:
        return is_at_or_above(self.sign * values, self.sign * (np.nan if self.cutoff is None else self.cutoff))


def get_absence_reason(names: Iterable[str], cohort: Cohort) -> str | None:
    """Return a reason if no patient has one of the variables `names`."""
    for name in names:
        if not is_recorded(cohort, name):
            return f"no patient has {name} at baseline" if len(cohort) else "no patients"
    return None


def _get_unusable_reason(names: Iterable[str], cohort: Cohort) -> str | None:
    for name in names:
        if name in cohort.variables and cohort.variables[name].type == "category":
            return f"{name} is a category, and has no higher or lower; map it as a boolean"
    return get_absence_reason(names, cohort)
