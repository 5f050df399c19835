"""The settings of a training pipeline, and the registry of its fitting methods. Importing it loads no solver."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from py_models.settings import AssayName, Strict, VariableName

FoldCount = Annotated[int, Field(ge=2)]
Proportion = Annotated[float, Field(ge=0, le=1)]

MIN_CANDIDATE_PERSONS = 10  # with a code, in a training set


@dataclass(frozen=True)
class Method:
    title: str
    function: str  # "module:name" of a function from `TrainingSet` to `LinearFit`, imported when it is first used
    requires_full_rank: bool = False  # otherwise only constant and duplicated columns are removed before it runs


METHODS = {
    "lasso": Method("Lasso logistic regression", "py_models.learners.lasso:fit_lasso"),
    "logistic": Method("Logistic regression", "py_models.learners.logistic:fit_unpenalised", requires_full_rank=True),
    "forward_aic": Method("Forward AIC", "py_models.learners.forward_selection:fit_forward_aic"),
    "lasso_and_aic": Method("Lasso and forward AIC", "py_models.learners.forward_selection:fit_lasso_and_aic"),
}


class OmicsSearchConfig(Strict):
    assays: Annotated[list[AssayName], Field(min_length=1)]
    max_features: Annotated[int, Field(ge=1, le=50)] = 4
    max_missing: Proportion = 0.2
    alone: bool = True
    together: bool = True
    bootstraps: NonNegativeInt = 200  # how many of the analysis's resamples repeat the search

    @model_validator(mode="after")
    def _validate_model_names(self) -> Self:
        names = [name for models in self.list_models("").values() for name in models]
        if len(set(self.assays)) < len(self.assays) or len(set(names)) < len(names):
            raise ValueError("assays must be listed once each, and differ in their letters or digits")
        return self

    def list_models(self, analysis: str) -> dict[tuple[str, ...], dict[str, bool]]:
        """Map each searched group of assays to its models' names, and whether each includes the clinical model."""
        models: dict[tuple[str, ...], dict[str, bool]] = {}
        for assay in self.assays:
            slug = re.sub("[^A-Za-z0-9]+", "_", assay)
            alone = {f"{analysis}_{slug}_alone": False} if self.alone else {}
            models[(assay,)] = {f"{analysis}_plus_{slug}": True, **alone}
        if self.together and len(self.assays) > 1:
            models[tuple(self.assays)] = {f"{analysis}_plus_all_assays": True}
        return models


class LearnerConfig(Strict):
    """How a model is fitted to a training set. It holds no condition on patients, so it may be sent to a cluster."""

    predictors: list[VariableName] = []
    aggregate_candidates: list[str] = []  # what ingest expands aggregate_variables and aggregate_codes into
    interactions: list[tuple[VariableName, VariableName]] = []
    spline_knots: Literal[0, 3, 4, 5, 6, 7] = 3
    imputation: Literal["median", "chained", "forest"] = "median"
    imputations: Annotated[int, Field(ge=1)] = 5
    imputation_iterations: Annotated[int, Field(ge=1)] = 10
    forest_trees: Annotated[int, Field(ge=1)] = 100
    max_missing: Proportion = 1
    balance: bool = False
    method: str = "lasso"
    max_predictors: Annotated[int, Field(ge=1)] | None = None
    tune_by: Literal["auc", "deviance"] = "auc"
    folds: FoldCount = 10
    omics: OmicsSearchConfig | None = None

    @field_validator("method")
    @classmethod
    def _validate_method(cls, method: str) -> str:
        if method not in METHODS:
            raise ValueError(f"'{method}' is not a method; use one of {', '.join(METHODS)}")
        return method
