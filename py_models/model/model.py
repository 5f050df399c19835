"""A prognostic model or benefit index: its file format, its SQL, and its predictions in memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from py_models.cohort import Cohort, VariableType
from py_models.model.benefit import GROUPS, NO_GROUP, BenefitScale, build_benefit
from py_models.model.compiler import Compiler, flatten_inputs
from py_models.model.expressions import NULL, ArrayInterpreter, Expression
from py_models.model.features import FeatureDefinition
from py_models.model.predictors import Predictors, evaluate_columns
from py_models.model.sql import format_sql
from py_models.model.terms import UNKNOWN, Interaction, Linear, Rules, Term
from py_models.settings import Strict
from py_models.stats.arrays import Bools, Floats, Ints

SCORE, FALLBACK_SCORE = "score", "fallback score"  # column names; no variable's name has a space
_UNKNOWN_WEIGHTS_REASON = "the weights of this model were not found"

Value = bool | float | str
ProvenanceStatus = Literal["confirmed", "single_source", "unconfirmed", "weights_not_found", "user_supplied", "fitted"]


class UnitCutoffs(Strict):
    """The cut-offs that a model's authors rounded separately for a second unit.

    They apply to a value that is a whole multiple of `step` in `unit`, which is how one reported in it is recognised.
    """

    unit: str
    step: Annotated[float, Field(gt=0)]
    cutoffs: dict[float, float]  # each cut-off in the input's unit -> the lowest value in `unit` on its upper side
    factor: float = 1  # as in `Input`
    offset: float = 0


class Input(Strict):
    """In a file, `crp: mg/L`, `diabetes: boolean` or `sex: category` is short for the mapping."""

    type: VariableType = "number"
    unit: str | None = None
    if_missing: Value | None = None  # moved to the nearest bound where the value is known as a range
    optional: bool = False  # `if_missing` is part of the model's definition, and so may stand for every patient
    cutoffs_in: UnitCutoffs | None = None
    score_of: "Model | str | None" = None  # another model's score; loading a file replaces a name by the model
    # value in the dictionary's unit = factor * value in `unit` + offset; set when a file is loaded
    factor: float = 1
    offset: float = 0

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return {"type": value} if value in ("number", "boolean", "category") else {"unit": value}

    @model_validator(mode="after")
    def _validate_default(self) -> Self:
        expected = {"number": float, "boolean": bool, "category": str}[self.type]
        if self.if_missing is not None and not isinstance(self.if_missing, expected):
            raise ValueError(f"if_missing must be a {self.type}")
        if self.optional and self.if_missing is None:
            raise ValueError("an optional input needs if_missing")
        return self

    @property
    def fill_value(self) -> Value | None:
        """`if_missing` in the dictionary's unit."""
        return self.if_missing * self.factor + self.offset if isinstance(self.if_missing, float) else self.if_missing

    @property
    def nested_model(self) -> "Model | None":
        return None if isinstance(self.score_of, str) else self.score_of


class RiskEquation(Strict):
    """The log odds at a total of points: intercept + score * total + log1p_score * ln(1 + total)."""

    intercept: float
    score: float
    log1p_score: float = 0

    def build_logit(self, total: Expression) -> Expression:
        logit: Expression = ("+", self.intercept, ("*", self.score, total))
        if not self.log1p_score:
            return logit
        return ("+", logit, ("*", self.log1p_score, ("ln", ("+", 1, ("case", (">", total, -1), total, None)))))


class Example(Strict):
    """Inputs, in the model's units, and their expected results."""

    source: str | None = None
    inputs: dict[str, Value]
    score: float | None = None
    risk: float | None = None
    uncorrected_risk: float | None = None
    tolerance: float = 5e-5


class FrozenMetadata(Strict):
    """The analysis and the patients that a frozen model was fitted on."""

    analysis: str
    settings: dict[str, Any]  # the analysis's entry in the study file when it was fitted
    trained_where: str = "true"  # a SQL condition that holds for the patients of `derived_on` it was trained on
    is_synthetic: bool = False


@dataclass(frozen=True)
class Prediction:
    """(n,) arrays, NaN where null in SQL. Where `is_fallback`, `odds_ratio` and `groups` are the fallback's."""

    score: Floats
    risk: Floats
    uncorrected_risk: Floats
    odds_ratio: Floats
    groups: Ints  # (2, n), as from `BenefitScale.assign_groups`
    is_fallback: Bools

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(np.ascontiguousarray(array[..., rows]) for array in vars(self).values()))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.hstack(arrays) for arrays in zip(*(vars(part).values() for part in parts), strict=True)))


class Model(Strict):
    """score = intercept + the sum of the terms. Higher is worse, or for a benefit index, more benefit."""

    title: str
    citation: str | None = None
    status: ProvenanceStatus = "user_supplied"
    notes: str | None = None
    version: int | None = None
    outcome: str | None = None  # the intended outcome, which carries the horizon
    output: Literal["points", "logit", "index"]
    inputs: Annotated[dict[str, Input], Field(min_length=1)]
    features: dict[str, FeatureDefinition] = {}  # the inputs that are features, and the features that those read
    intercept: float | Literal["unknown"] = 0.0
    terms: dict[str, Term]
    # Added to the score before it becomes a risk, for a model fitted at another prevalence than its cohort's.
    prevalence_offset: float = 0
    risk_by_score: dict[float, Annotated[float, Field(ge=0, le=1)]] = {}
    risk_equation: RiskEquation | None = None
    derived_on: list[str] = []  # datasets on which its performance is apparent
    frozen: FrozenMetadata | None = None
    benefit: BenefitScale | None = None
    examples: list[Example] = []

    @model_validator(mode="after")
    def _validate_terms(self) -> Self:
        for name, term in self.terms.items():
            for used, types, _ in term.iter_input_uses():
                if used not in self.inputs:
                    raise ValueError(f"the term '{name}' uses '{used}', which is not under inputs")
                if self.inputs[used].type not in types:
                    raise ValueError(
                        f"the term '{name}' needs a {types[0]}, but '{used}' is a {self.inputs[used].type}"
                    )
            if any(part.coefficient == UNKNOWN or _is_scaled_by_cohort(part) for part in _iter_nested_terms(term)):
                raise ValueError(f"inside the term '{name}', every coefficient, center and scale must be a number")
        if self.output == "logit" and "intercept" not in self.model_fields_set:
            raise ValueError("a logit model needs an intercept; write 'intercept: unknown' if none was published")
        if self.output != "logit" and (self.intercept == UNKNOWN or self.prevalence_offset):
            raise ValueError("only a logit model can have an unknown intercept or a prevalence_offset")
        if self.risk_equation and (self.output != "points" or self.risk_by_score):
            raise ValueError("risk_equation needs 'output: points', and no risk_by_score")
        return self

    @property
    def unknown_weights(self) -> list[str]:
        return [name for name, term in self.terms.items() if term.coefficient == UNKNOWN]

    @property
    def cohort_scaled_terms(self) -> list[str]:
        return [name for name, term in self.terms.items() if _is_scaled_by_cohort(term)]

    @property
    def has_score(self) -> bool:
        """An unknown intercept still leaves a score: the sum of the terms."""
        return not self.unknown_weights and not self.cohort_scaled_terms

    @property
    def has_risk(self) -> bool:
        return self.has_score and self.intercept != UNKNOWN and (self.output == "logit" or self.has_risk_from_points)

    @property
    def has_risk_from_points(self) -> bool:
        return bool(self.risk_by_score or self.risk_equation)

    def get_variables(self) -> dict[str, Input]:
        """Return every variable that the score reads, including those of nested models."""
        return flatten_inputs(self.inputs)

    def list_features(self) -> list[tuple[str, FeatureDefinition]]:
        """Return each feature's name and definition, including those of nested models, where a name may repeat."""
        nested = [declared.nested_model for declared in self.inputs.values() if declared.nested_model]
        return [*self.features.items(), *(pair for model in nested for pair in model.list_features())]

    def get_required_variables(self) -> list[str]:
        return [name for name, declared in self.get_variables().items() if declared.if_missing is None]

    def get_essential_variables(self) -> list[str]:
        """Return the variables that some patient of a dataset must have, even if `if_missing` fills the rest."""
        return [name for name, declared in self.get_variables().items() if not declared.optional]

    def replace_terms(self, changes: Mapping[str, Mapping[str, float]], **fields: Any) -> Self:
        """Return a copy with `changes` to some terms, such as `{"age": {"coefficient": 0.3}}`, and new `fields`."""
        terms = {
            name: term.model_copy(update={key: float(value) for key, value in changes.get(name, {}).items()})
            for name, term in self.terms.items()
        }
        return self.model_copy(update={"terms": terms, "examples": [], "frozen": None, "version": None, **fields})

    def get_fallback(self, models: Mapping[str, "Model"]) -> "Model | None":
        return models.get(self.benefit.fallback or "") if self.benefit else None

    def predict(self, data: Cohort | Predictors, fallback: "Model | None" = None) -> Prediction:
        scores = evaluate_columns([self.build_score()], self.get_variables(), data)[:, 0]
        return self.predict_from_scores(scores, fallback, fallback.predict(data).score if fallback else None)

    def predict_from_scores(
        self, scores: Floats, fallback: "Model | None" = None, fallback_scores: Floats | None = None
    ) -> Prediction:
        columns = {SCORE: scores} if fallback_scores is None else {SCORE: scores, FALLBACK_SCORE: fallback_scores}
        interpreter, trees = ArrayInterpreter(columns), self._build_outputs(fallback)
        with np.errstate(over="ignore"):  # the risk at a very low score is 1 / (1 + inf)
            outputs = {name: np.full(len(scores), interpreter.evaluate(tree)) for name, tree in trees.items()}
        groups = np.fmax([outputs["two_groups"], outputs["three_groups"]], NO_GROUP).astype(np.int64)
        risks = outputs["risk"], outputs["uncorrected_risk"]
        return Prediction(scores, *risks, outputs["odds_ratio"], groups, outputs["is_fallback"] == 1)

    def compute_bases(self, data: Cohort | Predictors) -> Floats:
        """Return (n, terms): each term without its coefficient, or any center or scale that the cohort must give."""
        return evaluate_columns(Compiler(self.inputs).compile_bases(self.terms.values()), self.get_variables(), data)

    def to_sql(self, fallback: "Model | None" = None, *, with_ranges: bool = True) -> dict[str, str]:
        return {name: format_sql(tree) for name, tree in self.compile(fallback, with_ranges=with_ranges).items()}

    def compile(self, fallback: "Model | None" = None, *, with_ranges: bool = True) -> dict[str, Expression]:
        """Return every expression by name. The risks and the benefit read the columns SCORE and FALLBACK_SCORE."""
        outputs, compiler = self._build_outputs(fallback), Compiler(self.inputs, with_ranges)
        groups = {name: ("lookup", outputs[name], dict(enumerate(GROUPS))) for name in ("two_groups", "three_groups")}
        return {
            "score": self.build_score(with_ranges=with_ranges),
            "fallback_score": fallback.build_score(with_ranges=with_ranges) if fallback else NULL,
            "reason": _UNKNOWN_WEIGHTS_REASON if self.unknown_weights else compiler.compile_reason(self.terms),
            "components": ("list", *map(compiler.compile_term, self.terms.values() if self.has_score else [])),
            "bases": ("list", *compiler.compile_bases(self.terms.values())),
            **outputs,
            **groups,
            "benefit_group": ("coalesce", groups["three_groups"], groups["two_groups"]),
        }

    def build_score(self, *, with_ranges: bool = True) -> Expression:
        intercept = 0 if self.intercept == UNKNOWN else self.intercept
        compiler = Compiler(self.inputs, with_ranges)
        return compiler.compile_score(intercept, self.terms.values()) if self.has_score else NULL

    def build_risk(self, score: Expression, *, corrected: bool = True) -> Expression:
        if not self.has_risk:
            return NULL
        if self.risk_by_score:
            return ("lookup", score, self.risk_by_score)
        logit = ("+", score, self.prevalence_offset) if corrected and self.prevalence_offset else score
        if self.risk_equation:
            logit = self.risk_equation.build_logit(score)
        return ("/", 1, ("+", 1, ("exp", ("-", 0, logit))))

    def _build_outputs(self, fallback: "Model | None") -> dict[str, Expression]:
        """Return what follows from the score. Where only `fallback` has a score, the benefit is the fallback's."""
        score, fallback_score = ("column", SCORE), ("column", FALLBACK_SCORE)
        outputs = build_benefit(self.benefit, score)
        is_fallback: Expression = False
        if fallback:
            is_fallback = ("and", ("is_null", score), ("not", ("is_null", fallback_score)))
            others = build_benefit(fallback.benefit, fallback_score)
            outputs = {name: ("case", is_fallback, others[name], own) for name, own in outputs.items()}
        uncorrected_risk = self.build_risk(score, corrected=False) if self.prevalence_offset else NULL
        return outputs | {
            "is_fallback": is_fallback,
            "risk": self.build_risk(score),
            "uncorrected_risk": uncorrected_risk,
        }


def _is_scaled_by_cohort(term: Term) -> bool:
    return isinstance(term, Linear) and term.is_scaled_by_cohort


def _iter_nested_terms(term: Term) -> Iterator[Term]:
    for part in term.get_subterms() if isinstance(term, Rules | Interaction) else []:
        yield part
        yield from _iter_nested_terms(part)
