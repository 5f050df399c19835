"""The parts that every kind of analysis shares in the study file."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

if TYPE_CHECKING:  # the model format imports this module
    from py_models.model.model import Model

MAIN_COHORT = "main"


class Strict(BaseModel):
    """A mapping that a person wrote: a misspelt key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def from_subclass(cls, settings: "Strict") -> Self:
        """This class's settings alone, from those of a subclass."""
        return cls.model_construct(**{name: getattr(settings, name) for name in cls.model_fields})


def build_context_validator(kind: str) -> AfterValidator:
    """Passes text through `context[kind]`, when whoever validates knows what exists and gives such a check."""

    def check_text(text: str, info: ValidationInfo) -> str:
        checks: dict[str, Callable[[str], str]] = info.context or {}
        return checks[kind](text) if kind in checks else text

    return AfterValidator(check_text)


DatasetName = Annotated[str, build_context_validator("dataset")]
OutcomeName = Annotated[str, build_context_validator("outcome")]
VariableName = Annotated[str, build_context_validator("variable")]
GroupingName = Annotated[
    str, build_context_validator("grouping")
]  # a variable, or site, trial, arm or enrollment_quarter
AssayName = Annotated[str, build_context_validator("assay")]
ModelName = Annotated[str, build_context_validator("model")]
SqlCondition = Annotated[str, build_context_validator("condition")]


Hours = Annotated[float, Field(ge=0, le=1e6)]


class PredictionTimes(Strict):
    """When predictions are made, in hours from the index time: at each of `hours`, or every `interval_hours`."""

    hours: Annotated[list[Hours], Field(min_length=1, max_length=1000)] | None = None
    interval_hours: Annotated[float, Field(ge=0.001, le=1e6)] | None = None
    from_hours: Hours = 0
    until_hours: Hours | None = None

    @model_validator(mode="after")
    def _validate_form(self) -> Self:
        if (self.hours is None) == (self.interval_hours is None):
            raise ValueError("give either 'hours: [...]' or 'interval_hours: N'")
        if self.hours and (self.from_hours or self.until_hours is not None):
            raise ValueError("from_hours and until_hours go with interval_hours")
        if self.hours and len(set(self.hours)) < len(self.hours):
            raise ValueError("hours lists a time more than once")
        if self.until_hours is not None and self.until_hours < self.from_hours:
            raise ValueError(f"until_hours ({self.until_hours:g}) is before from_hours ({self.from_hours:g})")
        return self


class Selection(Strict):
    """Which patients of a dataset take part."""

    dataset: DatasetName
    eligibility: list[SqlCondition] | dict[str, SqlCondition] = []
    where: SqlCondition | None = None


class Analysis(Selection):
    """An entry under `analyses`. Each kind says here what it must be given."""

    uses_model_inputs: ClassVar[bool] = False  # whether its cohorts also hold the required inputs of its models

    prediction_times: PredictionTimes | None = None  # by default, one prediction at the baseline

    def get_cohorts(self) -> dict[str, Selection]:
        return {MAIN_COHORT: self}

    def get_outcome_names(self) -> list[str]:
        """Outcomes that the study asks for; the build stops if their follow-up is in doubt."""
        raise NotImplementedError

    def get_optional_outcome_names(self) -> list[str]:
        """Outcomes that are used where the dataset has them; `Outcome.reason` is set where it has not."""
        return []

    def get_variable_names(self) -> list[str]:
        raise NotImplementedError

    def get_assay_names(self) -> list[str]:
        """Assays that the analysis searches whole. A feature that it names is one of its variables."""
        return []

    def get_repeated_variable_names(self) -> list[str]:
        """Variables of which it reads every sample, and not the baseline alone."""
        return []

    def get_model_names(self) -> list[str]:
        return []

    def get_predictor_directions(self) -> Mapping[str, str]:
        """Variables that SQL scores like models, each with the direction of higher risk."""
        return {}

    def needs_scores_to_fit(self, name: str, model: "Model | None") -> bool:
        """Whether the fit step reads the scores of `model`, or of the single predictor `name` if that is None."""
        return True


class ImputingAnalysis(Analysis):
    """One that is pooled over several imputed sets."""

    missing: Literal["impute", "complete_case"] = "impute"
    imputations: Annotated[int, Field(ge=2)] = 10
    imputation_iterations: Annotated[int, Field(ge=1)] = 10
    auxiliary_variables: list[VariableName] = []
