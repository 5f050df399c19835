"""Collects the features that a study uses, from the study file, its models and the seeds, and checks them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ingest import dictionary
from ingest.comorbidities import get_comorbidity_features
from ingest.conditions import check_expression, list_column_names, normalize_expression
from ingest.documents import Document, KeyPath
from ingest.errors import InputError, check_known
from ingest.mappings import check_own_name
from py_models.cohort import Variable
from py_models.model.features import FeatureDefinition
from py_models.model.model import Model

# The aggregates whose result is on the scale of their variable, and so takes its unit conversions.
VALUE_AGGREGATES = ("first", "last", "min", "max", "mean")


@dataclass(frozen=True)
class _Declaration:
    definition: FeatureDefinition
    document: Document
    key: KeyPath

    def create_error(self, message: str) -> InputError:
        return self.document.create_error(self.key, message)


@dataclass
class FeatureRegistry:
    """The features in use. Each is added to `variables`, with its type and unit, once it has been checked."""

    variables: dict[str, Variable]
    inputs: dict[str, list[str]] = field(default_factory=dict)  # the variables and features that each reads directly
    candidates: set[str] = field(default_factory=set)  # those that only aggregate_variables or aggregate_codes use
    # By name, then by the dataset that restates it, or None for every other dataset.
    _declarations: dict[str, dict[str | None, _Declaration]] = field(default_factory=lambda: defaultdict(dict))

    def add_study_features(
        self, document: Document, sections: Mapping[str | None, Mapping[str, FeatureDefinition]]
    ) -> None:
        """Add the features of each dataset in `sections` (None is the top level), and the built-in ones named."""
        for dataset, definitions in sections.items():
            for name, definition in definitions.items():
                key = ("datasets", dataset, "features", name) if dataset else ("features", name)
                self._declare(name, dataset, _Declaration(definition, document, key))
        self._resolve_all(document, re.findall(r"\w+", str(document.data)))

    def add_computed_features(self, document: Document, definitions: Mapping[str, FeatureDefinition]) -> None:
        """Add `definitions` for every dataset, and no built-in feature that they do not read."""
        for name, definition in definitions.items():
            self._declare(name, None, _Declaration(definition, document, ("features", name)))
        self._resolve_all(document, [])

    def add_candidate(self, name: str, definition: FeatureDefinition, variable: Variable, document: Document) -> None:
        """Add a generated feature, of the type and unit `variable`, unless a frozen model has already added it."""
        if name not in self.variables:
            self._declarations[name][None] = _Declaration(definition, document, ())
            self.variables[name], self.inputs[name] = variable, list(filter(None, [definition.variable]))
            self.candidates.add(name)
        elif definition.get_comparison_key() not in (each.get_comparison_key() for each in self.list_definitions(name)):
            raise ValueError(f"this adds the candidate {name}, but the study uses that name for something else.")

    def copy(self) -> "FeatureRegistry":
        declarations = defaultdict(dict, {name: dict(each) for name, each in self._declarations.items()})
        return FeatureRegistry(dict(self.variables), dict(self.inputs), set(self.candidates), declarations)

    def check_has_readings(self, name: str) -> None:
        """Refuse to aggregate `name` if it is, or reads, a feature with a window."""
        for other in self.list_dependencies([name]):
            if any(definition.has_window for definition in self.list_definitions(other)):
                raise ValueError(f"{other} has a window of its own, so it has no readings to aggregate.")

    def add_model_features(self, model: Model, document: Document) -> None:
        """Add the features of `model`, which was read from `document`, and check its inputs against them."""
        for name, definition in model.list_features():
            declaration = _Declaration(definition, document, ("features", name))
            others = list(self._declarations.get(name, {}).values())
            general = self._declarations.get(name, {}).get(None)
            if general is None:
                self._declare(name, None, declaration)
                self.inputs.pop(name, None)
            elif _get_comparison_key(declaration) not in map(_get_comparison_key, others):
                raise declaration.create_error(
                    f"{general.document.name} defines {name} differently: {describe(general.definition)}, "
                    f"where this model has {describe(definition)}. Make them equal, or rename one."
                )
        self._resolve_all(document, model.get_variables())
        for name, declared in model.get_variables().items():
            if name in self.inputs and declared.type != self.variables[name].type:
                raise document.create_error(
                    ("inputs", name), f"{name} is a {self.variables[name].type}, not a {declared.type}"
                )

    def get_definitions(self, dataset: str | None) -> dict[str, FeatureDefinition]:
        """Return the definitions that hold in `dataset`."""
        return {
            name: declaration.definition
            for name, by_dataset in self._declarations.items()
            if (declaration := by_dataset.get(dataset, by_dataset.get(None)))
        }

    def get_main_definitions(self) -> dict[str, FeatureDefinition]:
        """Return each feature's top-level definition, or else that of the first dataset to define it."""
        return {name: self.list_definitions(name)[0] for name in self._declarations} | self.get_definitions(None)

    def list_definitions(self, name: str) -> list[FeatureDefinition]:
        return [declaration.definition for declaration in self._declarations.get(name, {}).values()]

    def list_dependencies(self, names: Iterable[str]) -> list[str]:
        """Return `names`, and every variable and feature that they read, directly or not."""
        found = list(dict.fromkeys(names))
        for name in found:
            found.extend(other for other in self.inputs.get(name, ()) if other not in found)
        return found

    def _declare(self, name: str, dataset: str | None, declaration: _Declaration) -> None:
        if name not in self._declarations:
            if name.lower() in map(str.lower, [*self.variables, *self._declarations, *dictionary.get_aliases()]):
                raise declaration.create_error(f"'{name}' is already the name of a variable; rename one of the two.")
            try:
                check_own_name(name)
            except ValueError as error:
                raise declaration.create_error(str(error)) from None
        self._declarations[name][dataset] = declaration

    def _resolve_all(self, document: Document, mentioned_names: Iterable[str]) -> None:
        for name in mentioned_names:
            self._declare_built_in(name, document)
        for name in list(self._declarations):
            self._resolve(name, ())

    def _declare_built_in(self, name: str, document: Document) -> None:
        """A study's own variable or top-level feature replaces the built-in feature of the same name."""
        is_mapped = name in self.variables and name not in self._declarations
        if (definition := get_comorbidity_features().get(name)) and not is_mapped:
            self._declarations[name].setdefault(None, _Declaration(definition, document, ()))

    def _resolve(self, name: str, dependents: tuple[str, ...]) -> None:
        if name in self.inputs or name not in self._declarations:
            return
        inputs: list[str] = []
        result = self.variables.get(name)
        for declaration in self._declarations[name].values():
            try:
                if name in dependents:
                    cycle = " reads ".join([*dependents[dependents.index(name) :], name])
                    raise ValueError(f"a feature cannot depend on itself: {cycle}.")
                own_inputs = self._list_inputs(declaration)
                for other in own_inputs:
                    self._resolve(other, (*dependents, name))
                result = _merge_variables(name, result, self._infer_variable(declaration.definition))
            except ValueError as error:
                raise declaration.create_error(str(error)) from None
            inputs += own_inputs
        assert result is not None
        self.variables[name], self.inputs[name] = result, list(dict.fromkeys(inputs))

    def _list_inputs(self, declaration: _Declaration) -> list[str]:
        definition = declaration.definition
        written = list_column_names(definition.sql) if definition.sql else list(filter(None, [definition.variable]))
        for name in written:
            self._declare_built_in(name, declaration.document)
        known = {name.lower(): name for name in [*self.variables, *self._declarations]}
        return [known[name.lower()] for name in written if name.lower() in known]

    def _infer_variable(self, definition: FeatureDefinition) -> Variable:
        if definition.sql:
            return Variable(check_expression(definition.sql, self.variables), definition.unit)
        if definition.variable is None:
            return Variable("number", "count") if definition.aggregate else Variable("boolean")
        source = self.variables[check_known("variable", definition.variable, self.variables)]
        if definition.bins:
            if source.type != "number":
                raise ValueError(f"bins need a number, and {definition.variable} is a {source.type}.")
            return Variable("category")
        self.check_has_readings(definition.variable)
        return infer_aggregate_variable(definition, source)


def list_aggregates(name: str, variable: Variable) -> tuple[str, ...]:
    """Return the aggregates that the variable `name` can have."""
    if variable.type == "number":
        return (*VALUE_AGGREGATES, "sum", "count", "change", "slope")
    if variable.type == "boolean":
        return (*VALUE_AGGREGATES, "sum", "count")
    is_ranked = any(row["variable"] == name for row in dictionary.read_seed("level_ranks"))
    return ("first", "last", "min", "max", "count") if is_ranked else ("first", "last", "count")


def infer_aggregate_variable(definition: FeatureDefinition, source: Variable) -> Variable:
    """Return the type and unit of the aggregate `definition`, whose variable is `source`."""
    name, aggregate = str(definition.variable), definition.aggregate
    if aggregate not in (allowed := list_aggregates(name, source)):
        raise ValueError(f"{name} is a {source.type}, which has no {aggregate}; use {', '.join(allowed)}.")
    if aggregate == "count":
        return Variable("number", "count")
    if aggregate == "slope":
        return Variable("number", f"{source.unit or ''} per {definition.slope_time_unit}".strip())
    return Variable("number", source.unit) if aggregate in ("mean", "sum") else source


def describe(definition: FeatureDefinition) -> str:
    """Return `definition` in words, for core.dictionary and for messages."""
    if definition.sql:
        return definition.sql
    if definition.bins:
        return f"{definition.variable} cut at {', '.join(f'{bound:g}' for bound in definition.bins)}"
    patterns = [" ".join(pair) for pair in definition.list_code_patterns()]
    subject = definition.variable or f"codes {', '.join(patterns[:5])}{', ...' if patterns[5:] else ''}"
    start, end = definition.window_days or definition.window_hours or (None, 0)
    unit = "days" if definition.window_days else "hours"
    limits = [
        "from the index" if definition.since_index else "",
        "" if start is None else f"from {start:g} {unit}",
        "" if end is None else f"to {end:g} {unit}" if end else "to the prediction time",
        f"(scope {definition.scope})" if definition.scope else "",
    ]
    return " ".join(filter(None, [definition.aggregate or "any", "of", subject, *limits]))


def _merge_variables(name: str, earlier: Variable | None, variable: Variable) -> Variable:
    if earlier is None:
        return variable
    units = {dictionary.normalize_unit(item.unit) for item in (earlier, variable) if item.unit}
    if earlier.type != variable.type or len(units) > 1:
        here, elsewhere = (" in ".join(filter(None, (item.type, item.unit))) for item in (variable, earlier))
        raise ValueError(f"{name} is a {here} here, but a {elsewhere} in another of its definitions.")
    return Variable(earlier.type, earlier.unit or variable.unit)


def _get_comparison_key(declaration: _Declaration) -> tuple[object, ...]:
    definition = declaration.definition
    try:
        sql = definition.sql and normalize_expression(definition.sql)
    except ValueError as error:
        raise declaration.create_error(str(error)) from None
    return definition.model_copy(update={"sql": sql}).get_comparison_key()
