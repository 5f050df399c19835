"""The study file's `kind: develop`."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, NonNegativeInt, Tag, ValidationInfo, model_validator

from py_models.analyses.validation.settings import Direction
from py_models.learners.config import FoldCount, LearnerConfig
from py_models.settings import (
    MAIN_COHORT,
    Analysis,
    GroupingName,
    ModelName,
    OutcomeName,
    Selection,
    Strict,
    VariableName,
)


class Split(Strict):
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.4
    within: GroupingName = "site"


class Comparators(Strict):
    models: list[ModelName] = []
    predictors: dict[VariableName, Direction] = {}


class Develop(LearnerConfig, Analysis):
    kind: Literal["develop"]
    outcome: OutcomeName
    aggregate_variables: Annotated[
        Annotated[Literal["all"], Tag("<all>")] | Annotated[list[VariableName], Tag("<list>")],
        Discriminator(lambda value: "<list>" if isinstance(value, list) else "<all>"),
    ] = []
    aggregate_codes: Literal["all"] | bool | list[str] = False  # a list names code systems
    bootstraps: NonNegativeInt = 1000
    imputation_bootstraps: NonNegativeInt = 0
    outer_folds: FoldCount = 10
    repeats: NonNegativeInt = 5
    leave_one_site_out: bool = False
    split: Split | None = None
    validate_on: dict[str, Selection] = {}
    compare_with: Comparators = Comparators()
    subgroups: list[GroupingName] = []
    anticipated_r2: Annotated[float, Field(gt=0, le=0.9)] = 0.15
    cutoffs: list[Annotated[float, Field(gt=0, lt=1)]] = [0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]

    @model_validator(mode="after")
    def _validate_candidates(self, info: ValidationInfo) -> Self:
        if not (self.predictors or self.aggregate_variables or self.aggregate_codes):
            raise ValueError("the key 'predictors' is missing, or lists nothing")
        if self.aggregate_candidates and info.context:  # only a study file is validated with a context
            raise ValueError("aggregate_candidates is not a key of the study file; use aggregate_variables")
        if self.aggregate_variables and not self.prediction_times:
            raise ValueError(
                "aggregate_variables summarises from the index to the prediction time; add one, as in "
                "prediction_times: {hours: [24]}"
            )
        return self

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        if repeated := sorted({name for name in self.predictors if self.predictors.count(name) > 1}):
            raise ValueError(f"predictors lists {', '.join(repeated)} more than once")
        for pair in self.interactions:
            if pair[0] == pair[1] or not set(pair) <= set(self.predictors):
                raise ValueError(f"the interaction [{', '.join(pair)}] must name two different predictors")
        if len(set(map(frozenset, self.interactions))) < len(self.interactions):
            raise ValueError("interactions lists a pair more than once")
        if self.max_predictors and self.method not in ("forward_aic", "lasso_and_aic"):
            raise ValueError("max_predictors needs the method forward_aic or lasso_and_aic")
        if both := [name for name in self.compare_with.models if name in self.compare_with.predictors]:
            raise ValueError(f"compare_with has '{both[0]}' as both a model and a predictor; keep one")
        if self.omics and self.prediction_times:
            raise ValueError("omics searches each patient's baseline sample, so it takes no prediction_times")
        if MAIN_COHORT in self.validate_on:
            raise ValueError(f"'{MAIN_COHORT}' is the development cohort; give this validate_on entry another name")
        return self

    def get_cohorts(self) -> dict[str, Selection]:
        """A cohort under `validate_on` inherits `eligibility` unless it sets its own."""
        held_out = {
            name: selection
            if "eligibility" in selection.model_fields_set
            else selection.model_copy(update={"eligibility": self.eligibility})
            for name, selection in self.validate_on.items()
        }
        return {MAIN_COHORT: self, **held_out}

    def get_outcome_names(self) -> list[str]:
        return [self.outcome]

    def get_variable_names(self) -> list[str]:
        within = [self.split.within] if self.split else []
        predictors = [*self.predictors, *self.aggregate_candidates]
        return list(dict.fromkeys([*predictors, *self.compare_with.predictors, *self.subgroups, *within]))

    def get_assay_names(self) -> list[str]:
        return list(self.omics.assays) if self.omics else []

    def get_model_names(self) -> list[str]:
        return list(dict.fromkeys(self.compare_with.models))


class FrozenDevelop(Develop):
    """An entry whose models are frozen: they are scored and evaluated, and not fitted again."""

    frozen_models: list[str]

    def get_variable_names(self) -> list[str]:
        """Masking needs the predictors' levels at prediction times. Those at baseline are counted in SQL."""
        return list(self.predictors) if self.prediction_times else []

    def get_assay_names(self) -> list[str]:
        return []

    def get_model_names(self) -> list[str]:
        return self.frozen_models
