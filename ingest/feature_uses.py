"""Finds the features that an analysis reads, and checks that they are known at its prediction times."""

from collections.abc import Mapping

from ingest.conditions import list_column_names
from ingest.documents import Document
from ingest.features import FeatureRegistry, describe
from ingest.outcome_definitions import OutcomeDefinition
from py_models.analyses.benefit.settings import Benefit
from py_models.model.features import FeatureDefinition
from py_models.model.model import Model
from py_models.settings import Analysis


def list_used_models(analysis: Analysis, models: Mapping[str, Model]) -> list[str]:
    """Return the library models that `analysis` scores: those that it names, and their fallbacks."""
    scales = [models[name].benefit for name in analysis.get_model_names()]
    fallbacks = [scale.fallback for scale in scales if scale and scale.fallback]
    return list(dict.fromkeys([*analysis.get_model_names(), *fallbacks]))


def check_feature_windows(
    document: Document, name: str, analysis: Analysis, models: Mapping[str, Model], features: FeatureRegistry
) -> None:
    """Refuse a feature whose window does not suit the prediction times of the analysis `name`."""
    if not features.inputs:
        return
    names = [*_list_read_variables(analysis, models), *getattr(analysis, "auxiliary_variables", [])]
    for cohort in analysis.get_cohorts().values():
        rules = cohort.eligibility.values() if isinstance(cohort.eligibility, dict) else cohort.eligibility
        columns = {
            column.lower() for rule in filter(None, [*rules, cohort.where]) for column in list_column_names(rule)
        }
        definitions = features.get_definitions(cohort.dataset)
        for feature in features.list_dependencies([*names, *(each for each in definitions if each.lower() in columns)]):
            if feature in definitions and (problem := _find_window_problem(analysis, definitions[feature])):
                subject = f"the feature {feature} ({describe(definitions[feature])})"
                raise document.create_error(("analyses", name, "prediction_times"), f"{subject} {problem}")


def _find_window_problem(analysis: Analysis, definition: FeatureDefinition) -> str | None:
    if definition.reads_later_records and analysis.prediction_times:
        return "reads records from after the prediction time. A window is counted from then, and must end by 0."
    if definition.reads_later_records and isinstance(analysis, Benefit):
        return (
            "reads records from after the index time, which the treatment may have changed. Its window must end by 0."
        )
    if definition.since_index and not definition.reads_later_records and not analysis.prediction_times:
        return "has an empty window at the index time. Add prediction_times, as in {hours: [24]}."
    return None


def check_outcome_features(
    document: Document,
    name: str,
    analysis: Analysis,
    models: Mapping[str, Model],
    features: FeatureRegistry,
    outcomes: Mapping[str, OutcomeDefinition],
) -> None:
    """Refuse a predictor of the analysis `name` that is computed from its outcome, or from which the outcome is."""
    names = list(analysis.get_outcome_names())
    names += [part for outcome in names if outcome in outcomes for part in outcomes[outcome].any_of]
    outcome_variables = {outcomes[outcome].variable for outcome in names if outcome in outcomes}
    predictors = _list_read_variables(analysis, models)
    for outcome in filter(None, (outcome_variables & features.inputs.keys()) - set(predictors)):
        if _is_determined(outcome, predictors, features):
            problem = f"the outcome {outcome} is computed from {', '.join(features.inputs[outcome])}"
            raise document.create_error(("analyses", name), f"{problem}, so the predictors give it away.")
    for predictor in filter(features.inputs.__contains__, predictors):
        for variable in filter(outcome_variables.__contains__, features.list_dependencies([predictor])):
            source = "is" if variable == predictor else f"is computed from {variable}, which is"
            raise document.create_error(("analyses", name), f"{predictor} {source} the outcome, and cannot predict it.")


def _is_determined(name: str, predictors: list[str], features: FeatureRegistry) -> bool:
    """Whether `name` is among `predictors`, or is an expression of them alone."""
    is_expression = features.inputs.get(name) and not any(each.has_window for each in features.list_definitions(name))
    return name in predictors or (
        bool(is_expression) and all(_is_determined(other, predictors, features) for other in features.inputs[name])
    )


def _list_read_variables(analysis: Analysis, models: Mapping[str, Model]) -> list[str]:
    inputs = [variable for model in list_used_models(analysis, models) for variable in models[model].get_variables()]
    return [*analysis.get_variable_names(), *inputs]
