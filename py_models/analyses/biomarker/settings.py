"""The study file's `kind: biomarker`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from py_models.settings import GroupingName, ImputingAnalysis, OutcomeName, Strict, VariableName

OpenProportion = Annotated[float, Field(gt=0, lt=1)]

CLINICAL = "clinical"


def format_combined_name(marker: str) -> str:
    return f"{CLINICAL}_plus_{marker}"


class Marker(Strict):
    """A patient is positive at or beyond `cutoff`, in the `direction` of higher risk."""

    direction: Literal["higher", "lower"]
    cutoff: float | None = None


class GeneScore(Strict):
    """The mean of the `higher` genes less that of the `lower` ones, or else `intercept` plus weighted genes."""

    higher: list[VariableName] = []
    lower: list[VariableName] = []
    weights: dict[VariableName, float] = {}
    intercept: float = 0.0
    cutoff: float | None = None

    @model_validator(mode="after")
    def _validate_form(self) -> Self:
        listed = [*self.higher, *self.lower]
        if bool(listed) == bool(self.weights):
            raise ValueError("give either the genes that are 'higher' and 'lower' in the sick, or 'weights'")
        if self.intercept and not self.weights:
            raise ValueError("an intercept goes with 'weights'")
        if repeated := [gene for gene in listed if listed.count(gene) > 1]:
            raise ValueError(f"'{repeated[0]}' is listed twice")
        return self

    def get_gene_weights(self) -> dict[str, float]:
        sides = ((1, self.higher), (-1, self.lower))
        return self.weights or {gene: sign / len(genes) for sign, genes in sides for gene in genes}


class RepeatedSettings(Strict):
    """Samples are matched to `days` after the index time or, without them, by their time point's label."""

    days: list[float] = []
    within_days: Annotated[float, Field(ge=0)] = 1.0
    stage: GroupingName | None = None


class SampleSizeSettings(Strict):
    """What the study expects, and the target width of exact 95% intervals."""

    sensitivity: OpenProportion = 0.8
    specificity: OpenProportion = 0.8
    event_rate: Annotated[float, Field(ge=1e-6, le=1 - 1e-6)] | None = None  # by default, the observed rate
    width: Annotated[float, Field(ge=0.001, lt=1)] = 0.2


class Biomarker(ImputingAnalysis):
    kind: Literal["biomarker"]
    outcome: OutcomeName
    secondary_outcomes: list[OutcomeName] = []
    markers: dict[VariableName, Marker] = {}
    scores: dict[str, GeneScore] = {}
    comparators: dict[VariableName, Marker] = {}
    prevalences: list[OpenProportion] = [0.2, 0.25, 0.3, 0.35, 0.4]
    subgroups: list[GroupingName] = ["site"]
    predictors: list[VariableName] = []
    log_scale: list[VariableName] = []
    risk_threshold: OpenProportion | None = None  # by default, the event rate
    bootstraps: Annotated[int, Field(ge=0)] = 200
    repeated: RepeatedSettings | None = None
    sample_size: SampleSizeSettings = SampleSizeSettings()

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        evaluated = [*self.markers, *self.scores]
        if not evaluated:
            raise ValueError("there is nothing to evaluate; give markers, scores or both")
        names = [
            *evaluated,
            *self.comparators,
            *([CLINICAL, *map(format_combined_name, evaluated)] if self.predictors else []),
        ]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"'{repeated[0]}' names two of the markers, scores, comparators and fitted models")
        if both := [name for name in self.scores if name in self.get_variable_names()]:
            raise ValueError(f"'{both[0]}' is both a score and a variable; give the score another name")
        if both := [name for name in self.predictors if name in self._get_measured_names()]:
            raise ValueError(f"'{both[0]}' is under test, and so cannot be one of the predictors that it must add to")
        if unlisted := [name for name in self.log_scale if name not in (*self.predictors, *self.markers)]:
            raise ValueError(f"log_scale names '{unlisted[0]}', which is not under predictors or markers")
        if not self.predictors and (self.log_scale or self.risk_threshold):
            raise ValueError("log_scale and risk_threshold are about added value; give predictors")
        if self.repeated and self.prediction_times:
            raise ValueError("repeated and prediction_times both evaluate later samples; keep one")
        return self

    def get_outcome_names(self) -> list[str]:
        return list(dict.fromkeys([self.outcome, *self.secondary_outcomes]))

    def get_grouping_names(self) -> list[str]:
        stage = [self.repeated.stage] if self.repeated and self.repeated.stage else []
        return list(dict.fromkeys([*self.subgroups, *stage]))

    def get_variable_names(self) -> list[str]:
        others = [*self.comparators, *self.predictors, *self.auxiliary_variables, *self.get_grouping_names()]
        return list(dict.fromkeys([*self._get_measured_names(), *others]))

    def get_repeated_variable_names(self) -> list[str]:
        return self._get_measured_names() if self.repeated else []

    def _get_measured_names(self) -> list[str]:
        genes = [gene for score in self.scores.values() for gene in score.get_gene_weights()]
        return list(dict.fromkeys([*self.markers, *genes]))
