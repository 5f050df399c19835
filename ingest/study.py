"""Reads `wardhouse.yml` and checks that everything it names exists."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ingest import dictionary
from ingest.conditions import UnknownVariableError, check_condition
from ingest.datasets import Dataset
from ingest.documents import Document, KeyPath, read_document
from ingest.errors import check_known, format_suggestion
from ingest.feature_uses import check_feature_windows, check_outcome_features, list_used_models
from ingest.features import FeatureRegistry
from ingest.frozen_analyses import apply_frozen_models
from ingest.limits import Limit
from ingest.mappings import PATIENT_COLUMNS, MeasurementMapping, Name, VariableMapping
from ingest.model_files import find_model_paths, load_models, read_model_document
from ingest.omics.requests import FeatureLocations, FeatureRequests
from ingest.outcome_definitions import OutcomeDefinition, check_restated_outcomes
from ingest.unmapped_names import list_mentioned_names
from py_models.analyses.registry import SETTINGS_BY_KIND, get_single_predictors
from py_models.cohort import Variable
from py_models.model.features import FeatureDefinition
from py_models.model.model import Model
from py_models.settings import Analysis, Strict

STUDY_FILE = "wardhouse.yml"


class StudyFile(Strict):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    features: dict[Name, FeatureDefinition] = {}
    outcomes: dict[Name, OutcomeDefinition] = {}
    analyses: dict[Name, dict[str, Any]] = {}
    limits: list[Limit] = []


@dataclass(frozen=True)
class Study:
    directory: Path
    document: Document
    seed: int
    datasets: Mapping[str, Dataset]
    outcomes: Mapping[str, OutcomeDefinition]
    analyses: Mapping[str, Analysis]
    variables: Mapping[str, Variable]
    models: Mapping[str, Model]
    limits: Sequence[Limit] = ()
    features: FeatureLocations = field(
        default_factory=dict
    )  # those of `variables` that are looked for in the omics files
    feature_registry: FeatureRegistry = field(default_factory=lambda: FeatureRegistry({}))


def load_study(directory: Path) -> Study:
    paths = find_model_paths(directory)
    document, parsed = _read_study_file(directory, paths)
    variables = _collect_variables(document, parsed.datasets, paths.values())
    registry = _collect_features(document, parsed, variables)
    _check_outcomes(document, parsed.outcomes, variables)
    for name, dataset in parsed.datasets.items():
        _check_outcomes(document, dataset.outcomes, variables, ("datasets", name))
        check_restated_outcomes(document, name, dataset.outcomes, parsed.outcomes)
    groupings = [*PATIENT_COLUMNS, *variables]
    assays = _list_assays(parsed.datasets)
    features = FeatureRequests(variables, has_omics=bool(assays))
    models = load_models(paths, _add_patient_columns(variables), features, (), registry.get_main_definitions())

    outcomes = [*parsed.outcomes, *(row["outcome"] for row in dictionary.read_seed("standard_outcomes"))]
    rules = [row["rule"] for row in dictionary.read_seed("eligibility_rules")]

    def check_variable(analysis: str, text: str) -> str:
        features.add_feature(text, document, ("analyses", analysis))
        return check_known("variable", text, variables)

    def check_rule(analysis: str, text: str) -> str:
        if text.isidentifier() and text not in variables and text.lower() not in ("true", "false"):
            return check_known("eligibility rule or variable", text, [*rules, *variables])
        try:
            check_condition(text, variables)
        except UnknownVariableError as unknown:
            if not assays or unknown.name in variables:
                raise
            check_variable(analysis, unknown.name)
            check_rule(analysis, text)
        return text

    checks: dict[str, Callable[[str], str]] = {
        "model": partial(check_known, "model", known=paths),
        "dataset": partial(check_known, "dataset", known=parsed.datasets),
        "outcome": partial(check_known, "outcome", known=outcomes),
        "grouping": partial(check_known, "variable", known=groupings),
        "assay": partial(check_known, "assay", known=assays),
    }
    analyses = {}
    for name, entry in parsed.analyses.items():
        settings = entry | {"models": _list_all_models(entry, models)} if entry.get("models") == "all" else entry
        uses_frozen = settings.pop("use_frozen", True) if entry.get("kind") == "develop" else False
        analysis_checks = {"variable": partial(check_variable, name), "condition": partial(check_rule, name)}
        analyses[name] = _parse_analysis(document, name, settings, checks | analysis_checks)
        _check_assays(document, name, analyses[name], parsed.datasets)
        _check_predictors(document, name, analyses[name], variables, parsed.outcomes)
        if not isinstance(uses_frozen, bool):
            raise document.create_error(("analyses", name, "use_frozen"), "this should be true or false.")
        if uses_frozen:
            analyses[name] = apply_frozen_models(name, analyses[name], models)
    for name in dict.fromkeys(name for each in analyses.values() for name in list_used_models(each, models)):
        if models[name].list_features() or not variables.keys() >= models[name].get_variables().keys():
            registry.add_model_features(models[name], read_model_document(paths[name]))
    for name, analysis in analyses.items():
        check_feature_windows(document, name, analysis, models, registry)
        restated = parsed.outcomes | parsed.datasets[analysis.dataset].outcomes
        check_outcome_features(document, name, analysis, models, registry, restated)
    _check_limits(document, parsed.limits, {"analysis": analyses, "dataset": parsed.datasets, "variable": variables})
    return Study(
        directory,
        document,
        parsed.seed,
        parsed.datasets,
        parsed.outcomes,
        analyses,
        variables,
        models,
        parsed.limits,
        features.locations,
        registry,
    )


def load_scoring_study(directory: Path, model_names: Sequence[str]) -> Study:
    """Load the mappings, if there is a study file, and the library models `model_names`, or all. Skip the analyses."""
    paths = find_model_paths(directory)
    document, parsed = Document(STUDY_FILE, "", {}, {}), StudyFile.model_construct(datasets={})
    if (directory / STUDY_FILE).is_file():
        document, parsed = _read_study_file(directory, paths)
    datasets = parsed.datasets
    variables = _collect_variables(document, datasets, paths.values())
    registry = _collect_features(document, parsed, variables)
    features = FeatureRequests(variables, has_omics=bool(_list_assays(datasets)))
    models = load_models(paths, _add_patient_columns(variables), features, model_names, registry.get_main_definitions())
    return Study(directory, document, 1, datasets, {}, {}, variables, models, (), features.locations, registry)


def _read_study_file(directory: Path, models: Iterable[str]) -> tuple[Document, StudyFile]:
    document = read_document(directory / STUDY_FILE, STUDY_FILE, preserve_text=True)
    sections = {key: value for key, value in document.data.items() if value is not None}
    parsed = document.parse_section(StudyFile, sections, context={"model": partial(check_known, "model", known=models)})
    _check_tables(document, parsed.datasets)
    return document, parsed


def _collect_features(document: Document, parsed: StudyFile, variables: dict[str, Variable]) -> FeatureRegistry:
    """Check the study file's features, and add them to `variables`."""
    registry = FeatureRegistry(variables)
    sections: dict[str | None, dict[str, FeatureDefinition]] = {None: parsed.features}
    sections.update((name, dataset.features) for name, dataset in parsed.datasets.items())
    registry.add_study_features(document, sections)
    return registry


def _list_all_models(entry: Mapping[str, Any], models: Mapping[str, Model]) -> list[str]:
    """Expand `models: all`. The published scores with features read a day of records, which a baseline lacks."""
    omitted = (
        [] if entry.get("prediction_times") else [name for name in find_model_paths(None) if models[name].features]
    )
    if not entry.get("prediction_times"):  # a window from the index would be empty
        omitted += [name for name, model in models.items() if any(each.since_index for each in model.features.values())]
    return [name for name, model in models.items() if model.output != "index" and name not in omitted]


def _list_assays(datasets: Mapping[str, Dataset]) -> list[str]:
    return list(dict.fromkeys(table.assay for dataset in datasets.values() for table in dataset.omics))


def _add_patient_columns(variables: dict[str, Variable]) -> Mapping[str, Variable]:
    """Return a live view of `variables` and the patient columns, which includes features that are added later."""
    return ChainMap(variables, dict.fromkeys(PATIENT_COLUMNS, Variable("category")))


def _check_limits(document: Document, limits: Sequence[Limit], known: Mapping[str, Mapping[str, Any]]) -> None:
    for position, limit in enumerate(limits):
        for key, names in known.items():
            if (name := getattr(limit, key)) and name not in names:
                raise document.create_error(
                    ("limits", position, key), f"there is no {key} '{name}'. {format_suggestion(name, names)}"
                )


def _parse_analysis(document: Document, name: str, entry: dict[str, Any], checks: Mapping[str, Any]) -> Analysis:
    kind = str(entry.get("kind", ""))
    if kind not in SETTINGS_BY_KIND:
        problem = f"there is no kind '{kind}'." if kind else "the key 'kind' is missing."
        raise document.create_error(
            ("analyses", name, "kind"), f"{problem} {format_suggestion(kind, SETTINGS_BY_KIND)}"
        )
    return document.parse_section(SETTINGS_BY_KIND[kind], entry, ("analyses", name), checks)


def _check_assays(document: Document, name: str, analysis: Analysis, datasets: Mapping[str, Dataset]) -> None:
    for assay in analysis.get_assay_names():
        if all(table.assay != assay for table in datasets[analysis.dataset].omics):
            raise document.create_error(
                ("analyses", name, "omics"), f"the dataset {analysis.dataset} has no assay '{assay}'."
            )


def _check_predictors(
    document: Document,
    name: str,
    analysis: Analysis,
    variables: Mapping[str, Variable],
    outcomes: Mapping[str, OutcomeDefinition],
) -> None:
    for outcome in analysis.get_outcome_names():
        if outcome in outcomes and outcomes[outcome].variable in analysis.get_variable_names():
            raise document.create_error(
                ("analyses", name), f"{outcomes[outcome].variable} is the outcome, and cannot also predict it."
            )
    for predictor, section in get_single_predictors(analysis).items():
        if variables[predictor].type == "category":
            key = ("analyses", name, section, predictor)
            raise document.create_error(
                key, f"{predictor} is a category, and has no higher or lower; map it as a boolean."
            )


def _check_tables(document: Document, datasets: Mapping[str, Dataset]) -> None:
    for name, dataset in datasets.items():
        for table_key, table in dataset.list_record_tables():
            key = ("datasets", name, *table_key)
            if table.time and not dataset.patients.index_time:
                raise document.create_error((*key, "time"), "times need the patients' 'index_time' to count from.")
            if table.is_by_person and dataset.patients.person is None:
                raise document.create_error((*key, "person"), "the patients table has no 'person' for this to match.")
            if not table.id_column and (table.file, table.sheet) != (dataset.patients.file, dataset.patients.sheet):
                raise document.create_error(key, "the key 'id' is missing.")
            if table.id is not None and dataset.patients.id is None:
                raise document.create_error((*key, "id"), "the patients table has no 'id' for this one to match.")
        for i, omics in enumerate(dataset.omics):
            key = ("datasets", name, "omics", i)
            if dataset.patients.id is None:
                raise document.create_error(key, "the patients table has no 'id' for samples to match.")
            if omics.has_clock_times and not dataset.patients.index_time:
                raise document.create_error((*key, "time"), "times need the patients' 'index_time' to count from.")
            if any(other.assay == omics.assay for other in dataset.omics[:i]):
                raise document.create_error(
                    (*key, "assay"), f"{omics.assay} has two entries; list all its files in one."
                )


def _iterate_mapped_variables(datasets: Mapping[str, Dataset]) -> Iterator[tuple[KeyPath, str, VariableMapping, bool]]:
    """Yield (key, name, mapping, whether the file may state the unit). A wide table's is checked with its header."""
    for name, dataset in datasets.items():
        for variable, column in dataset.patients.variables.items():
            yield ("datasets", name, "patients", "variables", variable), variable, column, True
        for table_key, table in dataset.list_record_tables():
            if isinstance(table, MeasurementMapping):
                for variable, column in table.variables.items():
                    yield ("datasets", name, *table_key, "variables", variable), variable, column, True
                for label, test in table.names.items():
                    yield ("datasets", name, *table_key, "names", label), test.variable, test, table.unit is not None


def _collect_variables(
    document: Document, datasets: Mapping[str, Dataset], model_paths: Iterable[Path]
) -> dict[str, Variable]:
    """Return the dictionary's variables and the study's own, each of which must have one definition in all tables."""
    custom: dict[str, Variable] = {}
    for key, name, mapping, has_unit_column in _iterate_mapped_variables(datasets):
        try:
            mapping.check_variable(name, has_unit_column=has_unit_column)
        except ValueError as error:
            raise document.create_error(key, str(error)) from None
        if dictionary.is_known(name) or mapping.type is None:
            continue
        variable = Variable(mapping.type, mapping.unit)
        if custom.setdefault(name, variable) != variable or sum(other.lower() == name.lower() for other in custom) > 1:
            raise document.create_error(key, f"'{name}' is mapped elsewhere with another type, unit or capitalisation.")
    unmapped = dict.fromkeys(list_mentioned_names(document, datasets, model_paths), Variable("number"))
    return dictionary.get_variables() | unmapped | custom


def _check_outcomes(
    document: Document,
    outcomes: Mapping[str, OutcomeDefinition],
    variables: Mapping[str, Variable],
    parent_key: KeyPath = (),
) -> None:
    for name, outcome in outcomes.items():
        if outcome.variable is None:
            continue
        key = (*parent_key, "outcomes", name, "variable")
        if outcome.variable not in variables:
            hint = format_suggestion(outcome.variable, variables)
            raise document.create_error(key, f"there is no variable '{outcome.variable}'. {hint}")
        variable_type = variables[outcome.variable].type
        if variable_type == "category" and not outcome.worst_to_best:
            raise document.create_error(
                key, f"{outcome.variable} is a category; list its levels under 'worst_to_best'."
            )
        if variable_type == "boolean" and (outcome.worst_to_best or outcome.at_least is not None):
            raise document.create_error(key, f"{outcome.variable} is a boolean, and so an outcome as it stands.")
