"""Compiles terms to expression trees over a column for each variable, in the dictionary's units."""

import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

from py_models.model.expressions import Expression, build_maximum, build_spline, build_sum, list_names
from py_models.model.term_syntax import Interval, parse_interval, parse_predicate
from py_models.model.terms import AnyOf, Band, Branch, Category, Condition, Indicator, Linear, Rules, Spline, Term

if TYPE_CHECKING:
    from py_models.model.model import Input

# The warehouse rounds converted values to this many decimals, so that 100.4 F is 38 C exactly.
CONVERSION_DECIMALS = 9


def flatten_inputs(inputs: Mapping[str, "Input"]) -> dict[str, "Input"]:
    """Replace each of `inputs` that is another model's score by that model's variables."""
    variables: dict[str, Input] = {}
    for name, declared in inputs.items():
        variables |= flatten_inputs(declared.nested_model.inputs) if declared.nested_model else {name: declared}
    return variables


@dataclass(frozen=True)
class Compiler:
    """With `with_ranges`, a value known only as a range settles any band or comparison that holds the whole range."""

    inputs: Mapping[str, "Input"]
    with_ranges: bool = True

    def compile_score(self, intercept: float, terms: Iterable[Term]) -> Expression:
        return self._require_inputs(build_sum([intercept, *map(self.compile_term, terms)]))

    def compile_bases(self, terms: Iterable[Term]) -> list[Expression]:
        return [self._require_inputs(self.compile_basis(term)) for term in terms]

    def compile_reason(self, terms: Mapping[str, Term]) -> Expression:
        """Compile the text that explains a null score. It has no meaning where there is a score."""
        inexact = replace(self, with_ranges=False).compile_missing_tests(required=True) if self.with_ranges else {}
        undefined = {name: ("is_null", self.compile_basis(term)) for name, term in terms.items()}
        return (
            "coalesce",
            list_names(self.compile_missing_tests(required=True), "missing: "),
            *(self._compile_level_reason(term) for term in terms.values() if isinstance(term, Category)),
            list_names(inexact, "known only as a range: "),
            list_names(undefined, "not defined at this value: "),
            "the model is standardised on the cohort of an analysis",
        )

    def compile_missing_tests(self, *, required: bool) -> dict[str, Expression]:
        """Map each variable without a fill value (`required`), or with one, to a test that it is missing."""
        tests: dict[str, Expression] = {}
        for name, declared in flatten_inputs(self.inputs).items():
            if (declared.if_missing is None) == required:
                column, may_be_range = ("column", name), self.with_ranges and declared.type == "number"
                tests[name] = ("is_null", ("coalesce", column, ("low", name)) if may_be_range else column)
        return tests

    def compile_term(self, term: Branch) -> Expression:
        if isinstance(term, int | float):
            return term
        basis = self.compile_basis(term)
        return basis if term.coefficient == 1 else ("*", term.coefficient, basis)

    def compile_basis(self, term: Term) -> Expression:
        """Compile `term` without its coefficient, and without any center or scale that the cohort must give."""
        match term:
            case Linear():
                return self._compile_linear(term)
            case Spline():
                return build_spline(self._compile_in_model_unit(term.spline), term.slope, term.cubes)
            case Category():
                return ("lookup", self._compile_value(term.category), term.points)
            case Band():
                return build_maximum([self._compile_band(name, term.points) for name in term.input_names])
            case Indicator():
                return ("number", self._compile_condition(term.when))
            case Rules():
                branches: list[Expression] = []
                for rule in term.rules:
                    test = self._compile_condition(rule.when)
                    branches += [test, self.compile_term(rule.then), ("is_null", test), None]
                return ("case", *branches, self.compile_term(term.otherwise))
        return reduce(lambda product, part: ("*", product, part), map(self.compile_term, term.interaction))

    def _require_inputs(self, expression: Expression) -> Expression:
        """Make `expression` null where a required input is missing, even if a rule settles without reading it."""
        tests = self.compile_missing_tests(required=True)
        return ("case", ("or", *tests.values()), None, expression) if tests else expression

    def _compile_level_reason(self, term: Category) -> Expression:
        """Compile the text that explains a level with no points; null at any other."""
        level = self._compile_value(term.category)
        reason: Expression = ("||", f"the model has no weight for {term.category} = ", level)
        reason = ("case", ("is_null", self.compile_basis(term)), reason, None)
        return ("coalesce", ("lookup", level, term.unscored), reason) if term.unscored else reason

    def _compile_value(self, name: str) -> Expression:
        """Compile input `name` with its fill value, which is moved to the nearest bound of a known range."""
        declared = self.inputs[name]
        if declared.nested_model:
            return declared.nested_model.build_score(with_ranges=self.with_ranges)
        default: Expression = declared.fill_value
        if default is None:
            return ("column", name)
        if self.with_ranges and isinstance(default, float):
            default = ("least", ("greatest", default, ("low", name)), ("high", name))
        return ("coalesce", ("column", name), default)

    def _compile_in_model_unit(self, name: str) -> Expression:
        declared, value = self.inputs[name], ("number", self._compile_value(name))
        return _standardise(value, declared.offset, declared.factor)

    def _compile_band(self, name: str, points: Mapping[str, float]) -> Expression:
        tests = [self._compile_containment(name, parse_interval(band)) for band in points]
        return ("case", *(part for pair in zip(tests, points.values(), strict=True) for part in pair), None)

    def _compile_linear(self, term: Linear) -> Expression:
        x = self._compile_in_model_unit(term.linear)
        for limit, sign in ((term.at_least, "<="), (term.at_most, ">=")):
            if limit is not None:
                x = ("case", self._compile_containment(term.linear, parse_interval(f"{sign}{limit}")), limit, x)
        if term.transform:
            function, x = ("log10", ("+", 1, x)) if term.transform == "log10_1p" else (term.transform, x)
            x = (function, ("case", (">=" if function == "sqrt" else ">", x, 0), x, None))
        return x if term.is_scaled_by_cohort else _standardise(x, float(term.center), float(term.scale))

    def _compile_condition(self, condition: Condition) -> Expression:
        if not isinstance(condition, str):
            connective, parts = ("or", condition.any) if isinstance(condition, AnyOf) else ("and", condition.all)
            return (connective, *map(self._compile_condition, parts))
        predicate = parse_predicate(condition)
        name = predicate.input
        if predicate.test is None:
            test = self._compile_value(name)
        elif self.inputs[name].type == "category":
            test = ("=", self._compile_value(name), predicate.level)
        else:
            interval, (low, high) = parse_interval(predicate.test), self._compile_bounds(name)
            test = self._compare_bounds(name, interval, low, high)
            if low != high:  # null where the range overlaps the interval without being inside it
                test = ("case", test, True, ("not", self._compare_bounds(name, interval, high, low)), False, None)
        return ("not", test) if predicate.is_negated else test

    def _compile_bounds(self, name: str) -> tuple[Expression, Expression]:
        declared, value = self.inputs[name], self._compile_value(name)
        if not self.with_ranges or declared.score_of or declared.if_missing is not None:
            return value, value
        return ("coalesce", value, ("low", name)), ("coalesce", value, ("high", name))

    def _compile_containment(self, name: str, interval: Interval) -> Expression:
        return self._compare_bounds(name, interval, *self._compile_bounds(name))

    def _compare_bounds(self, name: str, interval: Interval, low: Expression, high: Expression) -> Expression:
        """Test `low` against the lower end of `interval`, and `high` against its upper end."""
        sides = (
            (low, ">=" if interval.has_low else ">", interval.low),
            (high, "<=" if interval.has_high else "<", interval.high),
        )
        return ("and", *(_compare(self.inputs[name], *side) for side in sides if math.isfinite(side[2])))


def _standardise(x: Expression, center: float, scale: float) -> Expression:
    return x if (center, scale) == (0, 1) else ("/", ("-", x, center), scale)


def _convert_value(value: float, factor: float, offset: float) -> float:
    return value if (factor, offset) == (1, 0) else round(value * factor + offset, CONVERSION_DECIMALS)


def _compare(declared: "Input", x: Expression, sign: str, bound: float) -> Expression:
    """Compare `x` with `bound`, in the model's unit. Invert the result where `declared.cutoffs_in` disagrees."""
    cutoff, second = _convert_value(bound, declared.factor, declared.offset), declared.cutoffs_in
    if second is None or bound not in second.cutoffs:
        return (sign, x, cutoff)
    second_cutoff = _convert_value(second.cutoffs[bound], second.factor, second.offset)
    is_upper = operator.ge if sign in (">=", "<") else operator.gt
    low, high = sorted((each - second.offset) / second.factor / second.step for each in (cutoff, second_cutoff))
    indices = range(math.floor(low), math.ceil(high) + 1)
    values = (_convert_value(index * second.step, second.factor, second.offset) for index in indices)
    # Equalities, because DuckDB would turn each `in` into a join.
    exceptions = [("=", x, value) for value in values if is_upper(value, cutoff) != (value >= second_cutoff)]
    return ("=", (sign, x, cutoff), ("not", ("or", *exceptions))) if exceptions else (sign, x, cutoff)
