"""`kind: benefit` in the study file."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo, model_validator

from py_models.analyses.benefit.presets import PLASMA_CANDIDATES, PLASMA_CUTOFFS, PLASMA_NAIVE_RULE, PLASMA_OUTCOMES
from py_models.model.term_syntax import CandidateTermSet, expand_cutoffs, list_open_variables, list_variables
from py_models.settings import MAIN_COHORT, Analysis, ModelName, OutcomeName, Selection, VariableName

ComparatorName = Literal[
    "naive_rule",
    "q_regression",
    "q_forest",
    "owl_linear",
    "owl_kernel",
    "owl_boosted",
    "rwl_linear",
    "rwl_kernel",
    "rwl_boosted",
]


def _build_term_validator(kind: str) -> AfterValidator:
    def check_term(term: str, info: ValidationInfo) -> str:
        for name in list_variables([term]):
            (info.context or {}).get(kind, str)(name)
        return term

    return AfterValidator(check_term)


Modifier = Annotated[str, _build_term_validator("variable")]
Covariate = Annotated[str, _build_term_validator("grouping")]
Candidates = Annotated[
    Annotated[Literal["convalescent_plasma"], Tag("<preset>")]
    | Annotated[dict[str, Annotated[list[Modifier], Field(min_length=1)]], Field(min_length=1), Tag("<sets>")],
    Discriminator(lambda value: "<preset>" if isinstance(value, str) else "<sets>"),
]


class ExternalCohort(Selection):
    """Another trial or, with `matching`, treated patients who are matched to the main cohort's controls."""

    matching: list[Literal["exact", "nearest"]] = []
    match_on: list[Covariate] = []
    coarsen: dict[VariableName, Annotated[float, Field(gt=0)]] = {"age": 5}
    concurrent: bool = True

    @model_validator(mode="after")
    def _validate_matching(self) -> Self:
        if bool(self.matching) != bool(self.match_on):
            raise ValueError("matching and match_on go together: the methods, and the variables to match on")
        return self


class Benefit(Analysis):
    kind: Literal["benefit"]
    outcome: OutcomeName
    other_outcomes: list[OutcomeName] = PLASMA_OUTCOMES
    death_outcome: OutcomeName | None = "death_28d"
    discharge_outcome: OutcomeName | None = "discharge_28d"

    modifiers: list[Modifier] | None = None
    candidates: Candidates | None = None
    index: ModelName | None = None
    cutoffs: dict[VariableName, Annotated[list[float], Field(min_length=1)]] = {}
    keep: list[str] | None = None
    fallback: str | None = None

    adjust: list[Covariate] = []
    main_effects: Literal["aic", "all"] = "aic"
    link: Literal["linear", "spline"] = "linear"
    min_group_share: Annotated[float, Field(gt=0, le=1 / 3)] = 0.2
    cut_grid: Annotated[int, Field(ge=3)] = 20
    prior_sd: Annotated[float, Field(gt=0, le=10)] = 1

    splits: Annotated[int, Field(ge=1)] = 1000
    bootstraps: Annotated[int, Field(ge=0)] = 200
    leave_out: list[Literal["trial", "enrollment_quarter"]] = ["trial", "enrollment_quarter"]
    pool_trials_under: Annotated[int, Field(ge=0)] = 100

    comparators: list[ComparatorName] = []
    comparator_splits: Annotated[int, Field(ge=1)] = 20
    comparator_outcome: OutcomeName | None = None
    naive_rule: Annotated[list[Modifier], Field(min_length=1)] = PLASMA_NAIVE_RULE

    validate_on: dict[str, ExternalCohort] = {}

    @model_validator(mode="after")
    def _validate_consistency(self, info: ValidationInfo) -> Self:
        if self.prediction_times:
            raise ValueError("a treatment is assigned at the index time, so kind: benefit takes no prediction_times")
        if [self.modifiers, self.candidates, self.index].count(None) != 2:
            raise ValueError("give one of modifiers, candidates or index; 'modifiers: []' is the overall effect alone")
        if MAIN_COHORT in self.validate_on:
            raise ValueError(
                f"'{MAIN_COHORT}' is the analysis's own cohort; give the one under validate_on another name"
            )
        term_sets = self._get_term_sets("")
        open_names = list_open_variables(term for terms in term_sets.values() for term in terms)
        if unset := [name for name in open_names if name not in self._get_cutoffs()]:
            raise ValueError(f"a term has '?' for {unset[0]}, so list its values: 'cutoffs: {{{unset[0]}: [...]}}'")
        if unused := [name for name in self.cutoffs if name not in open_names]:
            raise ValueError(f"cutoffs lists {unused[0]}, but no modifier is written like '{unused[0]} >= ?'")
        if list_open_variables([*self.adjust, *self.naive_rule, *self._get_matching_terms()]):
            raise ValueError("only a modifier can have '?' for its cut-off")
        if reserved := [name for name in term_sets if name in get_args(ComparatorName)]:
            raise ValueError(f"'{reserved[0]}' is a comparator; give the candidate another name")
        fallbacks = [self.fallback] if self.fallback else []
        if self.index:
            for name in fallbacks:
                (info.context or {}).get("model", str)(name)
        for name in [*(self.keep or []), *([] if self.index else fallbacks)]:
            if name not in term_sets:
                raise ValueError(f"'{name}' is not one of the candidates")
        if self.comparators and not (self.modifiers or self.candidates):
            raise ValueError("comparators go through cross-validation, so they need modifiers or candidates")
        return self

    def expand_candidates(self, name: str) -> dict[str, CandidateTermSet]:
        """Return the candidates by name, one for each choice of cut-offs. `modifiers` is one candidate, `name`."""
        return expand_cutoffs(self._get_term_sets(name), self._get_cutoffs())

    def get_index_name(self, name: str) -> str:
        """Return the name of the listed or selected index: the analysis's `name`, unless another rule has it."""
        candidates = [*self.get_kept_families(), *self.expand_candidates(name)] if self.candidates else []
        return self.index or (f"{name}_selected" if name in (*candidates, *self.comparators) else name)

    def get_fallback_name(self) -> str | None:
        return self.fallback or ("basic" if isinstance(self.candidates, str) else None)

    def get_kept_families(self) -> list[str]:
        """Return the names of the candidates that are published in addition to the selected one."""
        defaults = ["basic", "expanded"] if isinstance(self.candidates, str) else list(self.candidates or {})
        names = [*(defaults if self.keep is None else self.keep), self.get_fallback_name()]
        return [name for name in dict.fromkeys(names) if name]

    def get_covariates(self) -> list[str]:
        """Return the variables of `adjust` and of every candidate."""
        return list_variables([*self.adjust, *(term for terms in self._get_term_sets("").values() for term in terms)])

    def get_cohorts(self) -> dict[str, Selection]:
        return {MAIN_COHORT: self, **self.validate_on}

    def get_outcome_names(self) -> list[str]:
        return list(dict.fromkeys([self.outcome, self.comparator_outcome or self.outcome]))

    def get_optional_outcome_names(self) -> list[str]:
        names = dict.fromkeys([*self.other_outcomes, self.death_outcome, self.discharge_outcome])
        return [name for name in names if name and name not in self.get_outcome_names()]

    def get_variable_names(self) -> list[str]:
        naive = self.naive_rule if "naive_rule" in self.comparators else []
        return list_variables([*self.get_covariates(), *naive, *self._get_matching_terms()])

    def get_model_names(self) -> list[str]:
        return [name for name in dict.fromkeys((self.index, self.fallback)) if name] if self.index else []

    def get_effect_outcome_names(self) -> list[str]:
        """Return the outcomes on which treatment effects are estimated, `outcome` first."""
        return list(dict.fromkeys([*self.get_outcome_names(), *self.other_outcomes]))

    def needs_scores_to_fit(self, name: str, model: object) -> bool:
        return False

    def _get_term_sets(self, name: str) -> dict[str, list[str]]:
        if isinstance(self.candidates, str):
            return PLASMA_CANDIDATES
        return self.candidates or ({name: self.modifiers} if self.modifiers else {})

    def _get_cutoffs(self) -> dict[str, list[float]]:
        return PLASMA_CUTOFFS | self.cutoffs if isinstance(self.candidates, str) else self.cutoffs

    def _get_matching_terms(self) -> list[str]:
        return [term for cohort in self.validate_on.values() for term in cohort.match_on]
