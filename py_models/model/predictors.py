"""A cohort's variables as arrays of numbers, with no identifiers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from py_models.cohort import Cohort, Variable
from py_models.model.expressions import ArrayInterpreter, Expression
from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.rounding import round_to_min_count
from py_models.stats.splines import compute_weighted_quantiles

if TYPE_CHECKING:  # reading a study file imports this module, and does not need polars
    import polars as pl

    from py_models.model.model import Input


def get_variable(cohort: Cohort, name: str) -> Variable:
    """Site, trial and enrollment quarter are categories. Any other undeclared name is an assay's feature."""
    return cohort.variables.get(name) or Variable("category" if name in cohort.patients else "number")


def is_recorded(cohort: Cohort, name: str) -> bool:
    return name in cohort.ranges or (name in cohort.patients and cohort.patients[name].count() > 0)


@dataclass(frozen=True)
class Predictors:
    variables: Mapping[str, Variable]
    # (n,) numbers, 0 or 1, or indices into `levels`; NaN where missing or known only as a range
    values: Mapping[str, Floats]
    levels: Mapping[str, list[str]]  # of each category, the commonest first
    ranges: Mapping[str, Floats]  # as in `Cohort`
    patient_shares: Floats | None = None  # as `Cohort.get_patient_shares` gives

    @classmethod
    def from_cohort(cls, cohort: Cohort, names: Iterable[str]) -> Self:
        variables, values, levels = {name: get_variable(cohort, name) for name in names}, {}, {}
        for name, variable in variables.items():
            if name not in cohort.patients:
                values[name] = _read_feature(cohort, name)
                continue
            column = cohort.patients[name]
            if variable.type == "category":
                counts = sorted(column.drop_nulls().cast(str).rename("level").value_counts().rows())
                levels[name] = [level for level, _ in sorted(counts, key=lambda row: -row[1])]
                codes = {level: code for code, level in enumerate(levels[name])}
                column = column.cast(str).replace_strict(codes, default=None)
            values[name] = column.cast(float).to_numpy()
        ranges = {name: cohort.ranges[name] for name in values if name in cohort.ranges}
        return cls(variables, values, levels, ranges, cohort.get_patient_shares())

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def take(self, rows: Ints | Bools) -> Self:
        values, ranges = ({name: array[rows] for name, array in part.items()} for part in (self.values, self.ranges))
        shares = None if self.patient_shares is None else self.patient_shares[rows]
        return replace(self, values=values, ranges=ranges, patient_shares=shares)

    def replace_values(self, values: Mapping[str, Floats]) -> Self:
        return replace(self, values={**self.values, **values})

    def anonymise_levels(self) -> Self:
        """Replace each level by its index. A level may name a hospital or a doctor, and no fit depends on the name."""
        return replace(self, levels={name: list(map(str, range(len(levels)))) for name, levels in self.levels.items()})

    def to_frame(self) -> "pl.DataFrame":
        """Return `values` for an imputer. A category's codes are text, so that they are not taken for quantities."""
        import polars as pl

        types = {"number": pl.Float64, "boolean": pl.Boolean, "category": pl.String}
        columns = (pl.Series(name, values, nan_to_null=True) for name, values in self.values.items())
        return pl.DataFrame([column.cast(types[self.variables[column.name].type]) for column in columns])

    def from_frame(self, frame: "pl.DataFrame") -> Self:
        return self.replace_values({column.name: column.cast(float).to_numpy() for column in frame})

    def get_observed(self, name: str) -> Floats:
        """Return the values of `name`, with a range replaced by its midpoint, or by its one finite bound."""
        if name not in self.ranges:
            return self.values[name]
        low, high = self.ranges[name].T
        midpoint = (np.where(np.isinf(low), high, low) + np.where(np.isinf(high), low, high)) / 2
        return np.where(np.isnan(self.values[name]), midpoint, self.values[name])

    def is_missing(self, name: str) -> Bools:
        return np.isnan(self.get_observed(name))

    def tabulate(self, name: str, weights: Floats) -> tuple[Floats, Floats]:
        """Return the distinct values of `get_observed`, in order, and the sum of `weights` (n,) at each."""
        distinct, indices = self._distinct_values[name]
        return distinct, np.bincount(indices, weights, len(distinct)).astype(float, copy=False)

    def compute_rounded_quantiles(self, name: str, probabilities: Floats, weights: Floats) -> Floats:
        """Return the quantiles of `name` under `weights` (n,), rounded so that none is the value of a few patients."""
        values, totals = self.tabulate(name, weights)
        quantiles = compute_weighted_quantiles(values, probabilities, totals)
        if self.patient_shares is not None:
            totals = self.tabulate(name, weights * self.patient_shares)[1]
        return round_to_min_count(quantiles, values, totals)

    @cached_property
    def _distinct_values(self) -> dict[str, tuple[Floats, Ints]]:
        """Sorted once, for every resample."""
        return {name: np.unique(self.get_observed(name), return_inverse=True) for name in self.values}

    @cached_property
    def rescalings(self) -> dict[str, tuple[str, float, float]]:
        """Map each number that is an earlier one in another unit to that one's name, the offset and the factor."""
        first_seen: dict[bytes, tuple[str, float, float]] = {}
        rescalings = {}
        for name in (name for name, variable in self.variables.items() if variable.type == "number"):
            values = self.get_observed(name)
            known = values[~np.isnan(values)]
            if len(known) and np.ptp(known):
                origin, unit = known[0], np.copysign(np.ptp(known), known[known != known[0]][0] - known[0])
                shape = np.nan_to_num(np.round((values - origin) / unit, 7), nan=2) + 0.0
                source, source_origin, source_unit = first_seen.setdefault(shape.tobytes(), (name, origin, unit))
                if source != name:
                    offset, factor = origin - source_origin * unit / source_unit, unit / source_unit
                    rescalings[name] = source, float(offset), float(factor)
        return rescalings


def evaluate_columns(
    expressions: Sequence[Expression], inputs: Mapping[str, "Input"], data: Cohort | Predictors
) -> Floats:
    """Return (n, expressions) in Fortran order. An input that `data` lacks, or has as another type, is missing."""
    predictors = Predictors.from_cohort(data, inputs) if isinstance(data, Cohort) else data
    types = {name: variable.type for name, variable in predictors.variables.items()}
    missing = np.full(len(data), np.nan)
    columns = {name: predictors.values[name] if types.get(name) == inputs[name].type else missing for name in inputs}
    levels = {name: predictors.levels.get(name, []) for name in inputs if inputs[name].type == "category"}
    interpreter, rows = ArrayInterpreter(columns, levels, predictors.ranges), np.empty((len(expressions), len(data)))
    for row, expression in zip(rows, expressions, strict=True):
        row[:] = interpreter.evaluate(expression)
    return rows.T


def _read_feature(cohort: Cohort, name: str) -> Floats:
    for assay in cohort.assays.values():
        if name in assay.features:
            return assay.values[:, assay.features.index(name)].astype(float)
    return np.full(len(cohort), np.nan)
