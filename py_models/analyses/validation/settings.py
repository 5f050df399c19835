"""The study file's `kind: validate`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from py_models.settings import GroupingName, ImputingAnalysis, ModelName, OutcomeName, Strict, VariableName

if TYPE_CHECKING:
    from py_models.model.model import Model

Direction = Literal["higher", "lower"]
Width = Annotated[float, Field(ge=0.001)]

PRESET_PREDICTORS: dict[str, dict[str, Direction]] = {
    "gupta": {
        "age": "higher",
        "clinical_frailty_scale": "higher",
        "spo2_room_air": "lower",
        "crp": "higher",
        "lymphocytes": "lower",
    }
}
COMMON_OUTCOMES = [
    f"{event}_{horizon}" for event in ("deterioration", "death") for horizon in ("7d", "14d", "30d", "in_hospital")
]


def _get_union_tag(value: Any) -> str:
    return "<name>" if isinstance(value, str) else "<listed>"


ModelNames = Annotated[
    Annotated[Literal["all"], Tag("<name>")] | Annotated[list[ModelName], Tag("<listed>")],
    Discriminator(_get_union_tag),
]
PredictorDirections = Annotated[
    Annotated[Literal["gupta"], Tag("<name>")] | Annotated[dict[VariableName, Direction], Tag("<listed>")],
    Discriminator(_get_union_tag),
]


class EarlyEvents(Strict):
    """Excludes, for every outcome, the patients who had `outcome` within `within_hours`."""

    within_hours: Annotated[float, Field(ge=0)]
    outcome: OutcomeName | None = None  # the analysis's outcome, or else deterioration in hospital


class Precision(Strict):
    """The target widths of 95% intervals, and the minimum number of events and of non-events."""

    auc: Width = 0.1
    calibration_slope: Width = 0.2
    oe_ratio: Width = 0.2
    net_benefit: Width = 0.2
    net_benefit_threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    events: Annotated[int, Field(ge=1)] = 100


class Validate(ImputingAnalysis):
    uses_model_inputs = True

    kind: Literal["validate"]
    outcome: OutcomeName | None = None
    common_outcomes: list[OutcomeName] | None = None
    models: ModelNames = []
    predictors: PredictorDirections = {}
    exclude_early_events: EarlyEvents | None = None
    subgroups: list[GroupingName] = ["site", "enrollment_quarter"]
    cutoffs: dict[str, Annotated[list[float], Field(min_length=1)]] = {}
    refit: list[ModelName] = []
    recalibrate: list[ModelName] = []
    predictor_optimism: bool = False
    bootstraps: Annotated[int, Field(ge=0)] = 1000
    spline_checks: bool = False
    precision: Precision = Precision()

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        predictors = self.get_predictor_directions()
        if not self.models and not predictors:
            raise ValueError("there is nothing to validate; give models, predictors or both")
        if (self.predictor_optimism or self.spline_checks) and not predictors:
            raise ValueError("predictor_optimism and spline_checks are about single predictors; give predictors")
        if self.exclude_early_events and self.prediction_times:
            raise ValueError("exclude_early_events is about the baseline; start prediction_times later instead")
        if self.models == "all":
            return self
        if both := [name for name in self.models if name in predictors]:
            raise ValueError(f"'{both[0]}' is both a model and a predictor; map the variable under another name")
        for key, names in (("refit", self.refit), ("recalibrate", self.recalibrate)):
            if unlisted := [name for name in names if name not in self.models]:
                raise ValueError(f"{key} names '{unlisted[0]}', which is not under models")
        fitted = [fitted_name for name in self.models for fitted_name in self.list_updates(name)]
        if unlisted := [name for name in self.cutoffs if name not in (*self.models, *predictors, *fitted)]:
            raise ValueError(f"cutoffs names '{unlisted[0]}', which is not under models or predictors")
        return self

    def get_predictor_directions(self) -> dict[str, Direction]:
        return dict(PRESET_PREDICTORS[self.predictors] if isinstance(self.predictors, str) else self.predictors)

    def list_updates(self, name: str) -> dict[str, bool]:
        """Return the name of each model to be made from the model `name`, with whether it is a refit."""
        requests = ((f"{name}_refit", self.refit, True), (f"{name}_recalibrated", self.recalibrate, False))
        return {new_name: is_refit for new_name, listed, is_refit in requests if name in listed}

    def needs_scores_to_fit(self, name: str, model: "Model | None") -> bool:
        if model is None:
            return self.predictor_optimism
        return bool(model.intercept == "unknown" or model.cohort_scaled_terms or self.list_updates(name))

    def get_intended_outcome(self, model: "Model") -> str | None:
        return self.outcome or model.outcome

    def list_intended_outcomes(self, models: Iterable["Model"]) -> list[str]:
        """Return the outcomes that are evaluated in full: the analysis's, or those of `models`, or the common ones."""
        names = [self.outcome, *map(self.get_intended_outcome, models)]
        return _deduplicate_names(names) or self.get_common_outcome_names()

    def list_evaluated_outcomes(self, models: Iterable["Model"]) -> list[str]:
        return _deduplicate_names([*self.list_intended_outcomes(models), *self.get_common_outcome_names()])

    def get_early_event_outcome(self) -> str | None:
        if self.exclude_early_events is None:
            return None
        return self.exclude_early_events.outcome or self.outcome or "deterioration_in_hospital"

    def get_common_outcome_names(self) -> list[str]:
        if self.common_outcomes is not None:
            return _deduplicate_names(self.common_outcomes)
        return [] if self.outcome else list(COMMON_OUTCOMES)

    def get_outcome_names(self) -> list[str]:
        return _deduplicate_names([self.outcome, *(self.common_outcomes or []), self.get_early_event_outcome()])

    def get_optional_outcome_names(self) -> list[str]:
        return [name for name in self.get_common_outcome_names() if name not in self.get_outcome_names()]

    def get_variable_names(self) -> list[str]:
        return _deduplicate_names([*self.get_predictor_directions(), *self.auxiliary_variables, *self.subgroups])

    def get_model_names(self) -> list[str]:
        return [] if self.models == "all" else _deduplicate_names(self.models)


def _deduplicate_names(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None]
