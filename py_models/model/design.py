"""A design: a list of model terms, one for each column of a design matrix. With coefficients it is a Model."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Self, cast

import numpy as np

from py_models.cohort import Cohort
from py_models.model.compiler import Compiler
from py_models.model.model import Input, Model, Value
from py_models.model.predictors import Predictors, evaluate_columns, get_variable, is_recorded
from py_models.model.term_syntax import Predicate, list_variables, parse_factors
from py_models.model.terms import AnyOf, Category, Indicator, Interaction, Linear, Spline, Term
from py_models.stats.arrays import Floats
from py_models.stats.errors import NotComputable
from py_models.stats.splines import compute_cube_weights, get_knot_probabilities


@dataclass(frozen=True)
class Design:
    inputs: Mapping[str, Input]
    terms: Mapping[str, Term]  # by column name, each with a coefficient of 1
    spline_columns: Mapping[str, list[str]] = field(default_factory=dict)  # by variable; zero until `fit` sets knots

    @classmethod
    def from_terms(cls, terms: Collection[str], cohort: Cohort, *, with_reference: bool = False) -> Self:
        """Expand `terms`, in the study file's syntax. A category's reference is its first level in the alphabet."""
        columns: dict[str, Term] = {}
        for term in terms:
            columns |= _multiply([_expand_factor(each, cohort, with_reference) for each in parse_factors(term)], " & ")
        return cls({name: Input(**vars(get_variable(cohort, name))) for name in list_variables(terms)}, columns)

    @classmethod
    def from_predictors(
        cls,
        predictors: Predictors,
        spline_knots: int = 0,
        interactions: Iterable[Sequence[str]] = (),
        log_scale: Collection[str] = (),
        without_splines: Collection[str] = (),
    ) -> Self:
        """Expand every predictor, and the products in `interactions`, which use only the linear parts of splines.

        A category's reference is its commonest level. Numbers in `log_scale` enter as their natural logarithm.
        """

        def expand_predictor(name: str) -> dict[str, Term]:
            if name in log_scale and name not in predictors.levels:
                return {f"ln({name})": Linear(linear=name, coefficient=1, transform="ln")}
            return _expand_variable(name, predictors.levels.get(name, []), with_reference=False)

        columns: dict[str, Term] = {}
        spline_columns = {}
        for name, variable in predictors.variables.items():
            columns |= expand_predictor(name)
            if variable.type == "number" and spline_knots > 2 and name not in without_splines:
                spline_columns[name] = [f"spline_{index}({name})" for index in range(1, spline_knots - 1)]
                columns |= dict.fromkeys(spline_columns[name], Spline(spline=name, slope=0, cubes={}))
        for names in interactions:
            columns |= _multiply([expand_predictor(name) for name in names], "*")
        return cls({name: Input(**vars(each)) for name, each in predictors.variables.items()}, columns, spline_columns)

    @property
    def names(self) -> list[str]:
        return list(self.terms)

    @cached_property
    def term_variables(self) -> list[tuple[str, ...]]:
        return [tuple(name for name, _, _ in term.iter_input_uses()) for term in self.terms.values()]

    def add_linear_terms(self, inputs: Mapping[str, Input]) -> Self:
        terms = {name: Linear(linear=name, coefficient=1) for name in inputs}
        return replace(self, inputs={**self.inputs, **inputs}, terms={**self.terms, **terms})

    def fit(self, predictors: Predictors, weights: Floats) -> Self:
        """Learn the knots and fill values from `predictors`, with (n,) frequency `weights`.

        For a number that repeats an earlier one in another unit, they are converted from the earlier one's: separate
        rounding would hide the collinearity. A spline column stays zero where ties leave too few knots for it.
        """
        inputs, terms, knots = dict(self.inputs), dict(self.terms), dict[str, Floats]()
        for name, variable in predictors.variables.items():
            columns = self.spline_columns.get(name, [])
            if variable.type != "number":
                fill_value = _find_mode(predictors, name, weights)
            elif name in predictors.rescalings:
                source, offset, factor = predictors.rescalings[name]
                fill_value = float(offset + factor * cast(float, inputs[source].if_missing))
                knots[name] = np.sort(offset + factor * knots[source])
            else:
                fill_value, knots[name] = _find_median_and_knots(predictors, name, weights, len(columns))
            inputs[name] = inputs[name].model_copy(update={"if_missing": fill_value})
            if columns and len(knots[name]):
                for column, cubes in zip(columns, compute_cube_weights(knots[name]).T.tolist(), strict=False):
                    by_knot = dict(zip(knots[name].tolist(), cubes, strict=True))
                    terms[column] = Spline(spline=name, slope=0, cubes=by_knot)
        return replace(self, inputs=inputs, terms=terms)

    def build_matrix(self, data: Cohort | Predictors) -> Floats:
        """Return (n, terms) in Fortran order; NaN exactly where the term's SQL is null."""
        compiler = Compiler(self.inputs, with_ranges=bool(data.ranges))
        return evaluate_columns([compiler.compile_basis(term) for term in self.terms.values()], self.inputs, data)

    def to_model(self, coefficients: Mapping[str, float], *, merge: bool = True, **fields: Any) -> Model:
        """Return the Model of the columns in `coefficients`. With `merge`, each variable's columns become one term."""
        groups: dict[str, list[Term]] = defaultdict(list)
        inputs, variables = dict[str, Input](), dict(zip(self.terms, self.term_variables, strict=True))
        for name, coefficient in coefficients.items():
            term = self.terms[name].model_copy(update={"coefficient": float(coefficient)})
            is_merged = merge and isinstance(term, Linear | Spline | Category)
            groups[variables[name][0] if is_merged else name].append(term)
            inputs |= {variable: self.inputs[variable] for variable in variables[name]}
        terms = {name: _add_terms(group) if merge else group[0] for name, group in groups.items()}
        return Model(**{"status": "fitted", "inputs": inputs, "terms": terms, **fields})


def standardise_columns(x: Floats) -> tuple[Floats, Floats, Floats]:
    """Return `x` (n, p) with columns of mean 0 and SD 1, their means and their SDs. A constant column becomes 0."""
    is_constant = np.ptp(x, axis=0) == 0
    centers, scales = np.where(is_constant, x[0], x.mean(axis=0)), np.where(is_constant, 1, x.std(axis=0))
    return (x - centers) / scales, centers, scales


def evaluate_any(conditions: Floats) -> Floats:
    """Return SQL's `or` along each row of ones, zeros and NaN."""
    return np.where((conditions == 1).any(axis=1), 1, conditions.max(axis=1))


def _expand_variable(name: str, levels: Sequence[str], *, with_reference: bool) -> dict[str, Term]:
    """Return a column for each of `levels`, of which the first is the reference; with none, the variable itself."""
    return {
        f"{name}={level}": Category(category=name, points={other: float(other == level) for other in levels})
        for level in (levels if with_reference else levels[1:] or levels)
    } or {name: Linear(linear=name, coefficient=1)}


def _expand_factor(factor: Predicate, cohort: Cohort, with_reference: bool) -> dict[str, Term]:
    name, kind = factor.input, get_variable(cohort, factor.input).type
    if not is_recorded(cohort, name):
        raise NotComputable(f"no patient has {name}")
    if factor.test is None and not factor.is_negated:
        levels = cohort.patients[name].drop_nulls().unique().sort().to_list() if kind == "category" else []
        return _expand_variable(name, levels, with_reference=with_reference)
    subject, test = f"not {name}" if factor.is_negated else name, factor.test or ""
    tests = [f"= {level.strip()}" for level in factor.level.split(" or ")] if test.startswith("=") else [test]
    if factor.is_negated and tests[1:]:
        raise NotComputable(f"'{subject} {test}' is ambiguous; list the other levels instead")
    conditions = [f"{subject} {text}".strip() for text in tests]
    indicator = Indicator(when=AnyOf(any=list(conditions)) if tests[1:] else conditions[0], coefficient=1)
    label = f"{subject} {test}".strip()
    if any(kind not in kinds for _, kinds, _ in indicator.iter_input_uses()):
        raise NotComputable(f"'{label}' does not suit {name}, which is a {kind}")
    return {label: indicator}


def _multiply(factors: Sequence[dict[str, Term]], separator: str) -> dict[str, Term]:
    """Return every product of one column from each of `factors`, with the names joined by `separator`."""
    if len(factors) == 1:
        return factors[0]
    return {
        separator.join(names): Interaction(
            interaction=[factor[name] for factor, name in zip(factors, names, strict=True)], coefficient=1
        )
        for names in product(*factors)
    }


def _find_mode(predictors: Predictors, name: str, weights: Floats) -> Value:
    """Return the commonest level or boolean; the first level or false if no patient of positive weight has one."""
    choices: Sequence[Value] = predictors.levels.get(name) or [False, True]
    totals = np.bincount(np.fmin(predictors.values[name], len(choices)).astype(np.intp), weights, len(choices))
    return choices[int(totals[: len(choices)].argmax())]


def _find_median_and_knots(
    predictors: Predictors, name: str, weights: Floats, column_count: int
) -> tuple[float, Floats]:
    """Return the rounded median (0 if there are no values), and the rounded knots of `column_count` cubic columns."""
    probabilities = np.array([0.5, *(get_knot_probabilities(column_count + 2) if column_count else [])])
    median, *knots = predictors.compute_rounded_quantiles(name, probabilities, weights).tolist()
    if math.isnan(median):
        return 0.0, np.empty(0)
    return median, np.array(sorted(set(knots)) if len(set(knots)) >= 3 else [])


def _add_terms(terms: Sequence[Any]) -> Term:
    """Add the columns of one variable: the levels of a category, or the linear and cubic parts of a spline."""

    def add_mappings(parts: Sequence[Any], attribute: str) -> dict[Any, float]:
        keys = getattr(parts[0], attribute)
        return {key: sum(part.coefficient * getattr(part, attribute).get(key, 0) for part in parts) for key in keys}

    if isinstance(terms[0], Category):
        return Category(category=terms[0].category, points=add_mappings(terms, "points"))
    splines = [term for term in terms if isinstance(term, Spline) and term.coefficient and term.cubes]
    if not splines:
        return terms[0]
    slope = sum(float(term.coefficient) for term in terms if isinstance(term, Linear))
    return Spline(spline=splines[0].spline, slope=slope, cubes=add_mappings(splines, "cubes"))
