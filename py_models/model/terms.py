"""The terms that a model adds up. Each is a basis value times its coefficient."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, field_validator

from py_models.cohort import VariableType
from py_models.model.term_syntax import check_partition, parse_interval, parse_predicate
from py_models.settings import Strict

UNKNOWN: Literal["unknown"] = "unknown"
FROM_COHORT: Literal["cohort"] = "cohort"

# An input's name, the types that the use accepts, and the category levels that it names.
InputUse = tuple[str, tuple[VariableType, ...], tuple[str, ...]]


class AnyOf(Strict):
    any: Annotated[list["Condition"], Field(min_length=1)]


class AllOf(Strict):
    all: Annotated[list["Condition"], Field(min_length=1)]


def _get_condition_tag(value: Any) -> str:
    if not isinstance(value, dict | AnyOf | AllOf):
        return "<comparison>"
    return "<any>" if "any" in dict(value) else "<all>"


Condition = Annotated[
    Annotated[str, Tag("<comparison>")] | Annotated[AnyOf, Tag("<any>")] | Annotated[AllOf, Tag("<all>")],
    Discriminator(_get_condition_tag),
]


def _iter_condition_uses(condition: Condition) -> Iterator[InputUse]:
    if not isinstance(condition, str):
        for part in condition.any if isinstance(condition, AnyOf) else condition.all:
            yield from _iter_condition_uses(part)
        return
    predicate = parse_predicate(condition)
    if predicate.test is None:
        yield predicate.input, ("boolean",), ()
    elif not predicate.test.startswith("="):
        parse_interval(predicate.test)
        yield predicate.input, ("number",), ()
    else:
        is_number = predicate.level.lstrip("-").replace(".", "", 1).isdecimal()
        yield predicate.input, ("category", "number") if is_number else ("category",), (predicate.level,)


class Linear(Strict):
    """(transform(x clipped to [at_least, at_most]) - center) / scale. A boolean counts as 0 or 1."""

    linear: str
    coefficient: float | Literal["unknown"]
    at_least: float | None = None
    at_most: float | None = None
    transform: Literal["ln", "log10", "log10_1p", "sqrt"] | None = None
    center: float | Literal["cohort"] = 0.0
    scale: Annotated[float, Field(gt=0)] | Literal["cohort"] = 1.0

    @property
    def is_scaled_by_cohort(self) -> bool:
        return FROM_COHORT in (self.center, self.scale)

    def iter_input_uses(self) -> Iterator[InputUse]:
        yield self.linear, ("number", "boolean"), ()


class Spline(Strict):
    """slope * x + the sum over knots of c * max(x - knot, 0)^3."""

    spline: str
    slope: float
    cubes: dict[float, float]
    coefficient: float | Literal["unknown"] = 1.0

    def iter_input_uses(self) -> Iterator[InputUse]:
        yield self.spline, ("number",), ()


class Band(Strict):
    """The points of the input's band. Of several inputs, such as a minimum and a maximum, the highest points."""

    band: str | Annotated[list[str], Field(min_length=2)]
    points: Annotated[dict[str, float], Field(min_length=2)]
    coefficient: float | Literal["unknown"] = 1.0

    @field_validator("points")
    @classmethod
    def _validate_partition(cls, points: dict[str, float]) -> dict[str, float]:
        check_partition(points)
        return points

    @property
    def input_names(self) -> list[str]:
        return [self.band] if isinstance(self.band, str) else self.band

    def iter_input_uses(self) -> Iterator[InputUse]:
        for name in self.input_names:
            yield name, ("number",), ()


class Category(Strict):
    """A level that is not in `points` has no score; `unscored` maps such levels to the reason."""

    category: str
    points: Annotated[dict[str, float], Field(min_length=1)]
    unscored: dict[str, str] = {}
    coefficient: float | Literal["unknown"] = 1.0

    def iter_input_uses(self) -> Iterator[InputUse]:
        yield self.category, ("category",), (*self.points, *self.unscored)


class Indicator(Strict):
    """1 where the condition holds, else 0."""

    when: Condition
    coefficient: float | Literal["unknown"]

    def iter_input_uses(self) -> Iterator[InputUse]:
        yield from _iter_condition_uses(self.when)


class Rule(Strict):
    when: Condition
    then: "Branch"


class Rules(Strict):
    """The value of the first rule whose condition holds; null if an earlier condition is null."""

    rules: Annotated[list[Rule], Field(min_length=1)]
    otherwise: "Branch"
    coefficient: float | Literal["unknown"] = 1.0

    def get_subterms(self) -> list["Term"]:
        branches = [*(rule.then for rule in self.rules), self.otherwise]
        return [branch for branch in branches if not isinstance(branch, int | float)]

    def iter_input_uses(self) -> Iterator[InputUse]:
        for rule in self.rules:
            yield from _iter_condition_uses(rule.when)
        for part in self.get_subterms():
            yield from part.iter_input_uses()


class Interaction(Strict):
    """The product of its terms."""

    interaction: Annotated[list["Term"], Field(min_length=2)]
    coefficient: float | Literal["unknown"]

    def get_subterms(self) -> list["Term"]:
        return self.interaction

    def iter_input_uses(self) -> Iterator[InputUse]:
        for part in self.interaction:
            yield from part.iter_input_uses()


_FORMS = ("linear", "spline", "band", "category", "when", "rules", "interaction")


def _get_term_tag(value: Any) -> str | None:
    keys = value if isinstance(value, dict) else getattr(type(value), "model_fields", {})
    return next((f"<{form}>" for form in _FORMS if form in keys), None)


Term = Annotated[
    Annotated[Linear, Tag("<linear>")]
    | Annotated[Spline, Tag("<spline>")]
    | Annotated[Band, Tag("<band>")]
    | Annotated[Category, Tag("<category>")]
    | Annotated[Indicator, Tag("<when>")]
    | Annotated[Rules, Tag("<rules>")]
    | Annotated[Interaction, Tag("<interaction>")],
    Discriminator(
        _get_term_tag,
        custom_error_type="term",
        custom_error_message=f"a term needs one of the keys {', '.join(_FORMS)}",
    ),
]

Branch = Annotated[
    Annotated[float, Tag("<number>")] | Annotated[Term, Tag("<term>")],
    Discriminator(lambda value: "<number>" if isinstance(value, int | float) else "<term>"),
]
