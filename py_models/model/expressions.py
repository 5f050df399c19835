"""Expression trees, and their evaluation with numpy. `sql.py` and the report's calculator evaluate the same trees.

An expression is a constant, or a tuple of an operator and its operands. Every operator follows SQL's rules for null.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from py_models.stats.arrays import Floats

Expression: TypeAlias = tuple[Any, ...] | bool | float | str | None

NULL: Expression = ("number", None)


def build_sum(parts: Sequence[Expression]) -> Expression:
    """Add `parts` as a balanced tree, because a chain of a thousand terms exceeds DuckDB's maximum depth."""
    middle = len(parts) // 2
    return ("+", build_sum(parts[:middle]), build_sum(parts[middle:])) if middle else parts[0]


def build_maximum(parts: Sequence[Expression]) -> Expression:
    """Return the largest of `parts`, or null if any is null, which `greatest` alone would ignore."""
    if len(parts) == 1:
        return parts[0]
    largest = reduce(lambda left, right: ("greatest", left, right), parts)
    return ("case", ("or", *(("is_null", part) for part in parts)), None, largest)


def build_spline(x: Expression, slope: float, cubes: Mapping[float, float]) -> Expression:
    """Return slope * x + the sum of cubes[knot] * max(x - knot, 0)^3. The linear part keeps a null `x` null."""
    cubed = [("*", weight, ("positive_cube", ("-", x, knot))) for knot, weight in cubes.items() if weight]
    return build_sum([("*", slope, x), *cubed])


def list_names(tests: Mapping[str, Expression], prefix: str = "") -> Expression:
    """Return `prefix` and the keys of `tests` that hold, joined by commas; null if none holds."""
    return ("||", prefix, ("join", None, *(("case", test, name, None) for name, test in tests.items())))


def _coalesce(x: Floats, default: Floats) -> Floats:
    return np.where(np.isnan(x), default, x)


def _select_case(*operands: Floats) -> Floats:
    """`operands` are pairs of a condition and its result, then the default."""
    return np.select([np.equal(condition, 1) for condition in operands[:-1:2]], operands[1::2], operands[-1])


def _cube_positive_part(x: Floats) -> Floats:
    excess = np.maximum(x, 0)
    return excess * excess * excess


_OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "greatest": np.fmax, "least": np.fmin},
    **{"ln": np.log, "log10": np.log10, "sqrt": np.sqrt, "exp": np.exp, "positive_cube": _cube_positive_part},
    # heaviside(x, at_zero) is NaN where x is, unlike numpy's comparisons.
    "<": lambda a, b: np.heaviside(b - a, 0),
    ">": lambda a, b: np.heaviside(a - b, 0),
    "<=": lambda a, b: np.heaviside(b - a, 1),
    ">=": lambda a, b: np.heaviside(a - b, 1),
    "=": lambda a, b: np.heaviside(-np.abs(a - b), 1),
    "and": lambda *tests: np.where(reduce(np.fmin, tests) == 0, 0, reduce(np.minimum, tests)),
    "or": lambda *tests: np.where(reduce(np.fmax, tests) == 1, 1, reduce(np.maximum, tests)),
    "not": lambda test: 1 - test,
    "is_null": lambda x: np.isnan(x).astype(float),
    "coalesce": _coalesce,
    "case": _select_case,
    "number": lambda x: x,
}


class ArrayInterpreter:
    """Evaluates expressions over (n,) float columns: null is NaN, a boolean is 0 or 1, and text is a code.

    `columns`, `levels` and `ranges` are as in `Predictors`.
    """

    def __init__(
        self,
        columns: Mapping[str, Floats],
        levels: Mapping[str, Sequence[str]] | None = None,
        ranges: Mapping[str, Floats] | None = None,
    ) -> None:
        self._columns, self._ranges = dict(columns), ranges or {}
        self._text_codes: dict[str, int] = {}
        self._filled_inputs: dict[Expression, Floats] = {}
        for name, texts in (levels or {}).items():
            self._columns[name] = _take_by_code([self.evaluate(text) for text in texts], columns[name])

    def evaluate(self, expression: Expression) -> Any:
        """Return an (n,) array, or a scalar if `expression` reads no column."""
        match expression:
            case float() | int():
                return float(expression)
            case ("column", name):
                return self._columns[name]
            case ("low" | "high" as side, name):
                return self._ranges[name][:, int(side == "high")] if name in self._ranges else np.nan
            case ("lookup", keys, dict(table)):
                return self._look_up(self.evaluate(keys), table)
            case ("coalesce", ("column", _) as column, default):  # cached, because many terms read the same input
                if expression not in self._filled_inputs:
                    self._filled_inputs[expression] = _coalesce(self.evaluate(column), self.evaluate(default))
                return self._filled_inputs[expression]
            case (operator, *operands):
                return _OPERATORS[operator](*map(self.evaluate, operands))
            case str():
                return self._text_codes.setdefault(expression, len(self._text_codes))
        return np.nan

    def _look_up(self, keys: Floats, table: Mapping[Any, float]) -> Floats:
        if isinstance(next(iter(table)), str):
            return _take_by_code([table.get(text, np.nan) for text in self._text_codes], keys)
        return np.select([keys == key for key in table], list(table.values()), np.nan)


def _take_by_code(values: Sequence[float], codes: Floats) -> Floats:
    """Return `values[code]` for each of `codes`, and NaN where the code is NaN."""
    return np.array([*values, np.nan]).take(np.fmin(codes, len(values)).astype(np.intp))
