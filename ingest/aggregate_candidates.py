"""Expands a develop analysis's `aggregate_variables` and `aggregate_codes` into features, once the files are read."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from duckdb import DuckDBPyConnection

from ingest.errors import format_suggestion
from ingest.features import infer_aggregate_variable, list_aggregates
from ingest.study import Study
from py_models.analyses.development.settings import Develop, FrozenDevelop
from py_models.cohort import Variable
from py_models.learners.config import MIN_CANDIDATE_PERSONS
from py_models.model.features import FeatureDefinition

_MAX_CANDIDATES, _MAX_STEM_LENGTH = 5000, 55
Candidate = tuple[str, FeatureDefinition, Variable]


def add_aggregate_candidates(connection: DuckDBPyConnection, study: Study) -> Study:
    """Return `study` with each analysis's `aggregate_candidates`, and their features. `study` is not changed."""
    registry, analyses = study.feature_registry.copy(), dict(study.analyses)
    for name, analysis in study.analyses.items():
        if not isinstance(analysis, Develop) or isinstance(analysis, FrozenDevelop):
            continue
        if not analysis.aggregate_variables and not analysis.aggregate_codes:
            continue
        names = []
        for key, iterate in (("aggregate_variables", _iterate_summaries), ("aggregate_codes", _iterate_codes)):
            try:
                for feature, definition, variable in iterate(connection, study, analysis):
                    registry.add_candidate(feature, definition, variable, study.document)
                    names.append(feature)
                if len(names) > _MAX_CANDIDATES:
                    raise ValueError(f"{len(names):,} candidates are more than {_MAX_CANDIDATES:,}; give a list.")
            except ValueError as error:
                raise study.document.create_error(("analyses", name, key), str(error)) from None
        candidates = [feature for feature in dict.fromkeys(names) if feature not in analysis.predictors]
        analyses[name] = analysis.model_copy(update={"aggregate_candidates": candidates})
    if not registry.candidates:
        return replace(study, analyses=analyses)
    return replace(study, variables=registry.variables, feature_registry=registry, analyses=analyses)


def _iterate_summaries(connection: DuckDBPyConnection, study: Study, analysis: Develop) -> Iterator[Candidate]:
    """Yield each aggregate of each variable, from the index to the prediction time. `all` skips the outcomes."""
    query = """
        select name, min(unit) from raw.fields inner join raw.files using (file_id)
        where dataset = ? and role = 'variable' and is_dated group by name order by name
    """
    units = dict(connection.execute(query, [analysis.dataset]).fetchall())
    names = analysis.aggregate_variables
    outcomes = [*study.outcomes.values(), *study.datasets[analysis.dataset].outcomes.values()]
    outcome_variables = {outcome.variable for outcome in outcomes}
    if names == "all":
        names = [name for name in units if name not in outcome_variables]
        if not names:
            raise ValueError(f"the dataset {analysis.dataset} has no dated measurements to aggregate.")
    for name in names:
        study.feature_registry.check_has_readings(name)
        if outcome_variables.intersection(study.feature_registry.list_dependencies([name])):
            raise ValueError(f"{name} is an outcome's variable, or is computed from one, and cannot be a predictor.")
        source = study.variables.get(name) or Variable("number", units[name])
        for aggregate in list_aggregates(name, source):
            definition = FeatureDefinition.model_validate(
                {"variable": name, "aggregate": aggregate, "since_index": True}
            )
            yield f"{_shorten(name)}__{aggregate}", definition, infer_aggregate_variable(definition, source)


def _iterate_codes(connection: DuckDBPyConnection, study: Study, analysis: Develop) -> Iterator[Candidate]:
    """Yield every code that could be common in some training set. The learner decides which are, inside each."""
    if not analysis.aggregate_codes:
        return
    query = """
        select meaning, written, count(distinct (is_by_person, patient_id))
        from raw.cells inner join raw.fields using (field_id) inner join raw.files using (file_id)
        where dataset = ? and role = 'code' and meaning is not null and written is not null group by all
    """
    counts = Counter[tuple[str, str]]()
    for system, code, count in connection.execute(query, [analysis.dataset]).fetchall():
        key = re.sub(r"[\W_]", "", system.lower()), re.sub("[. ]", "", code.upper())
        counts[key] += count
    known_systems = sorted({system for system, _ in counts})
    if not known_systems:
        raise ValueError(f"the dataset {analysis.dataset} has no coded_records.")
    listed = analysis.aggregate_codes if isinstance(analysis.aggregate_codes, list) else known_systems
    systems = [re.sub(r"[\W_]", "", system.lower()) for system in listed]
    for system in systems:
        if system not in known_systems:
            raise ValueError(f"there is no code system '{system}'. {format_suggestion(system, known_systems)}")
    for (system, code), count in sorted(counts.items()):
        if count >= MIN_CANDIDATE_PERSONS and system in systems and re.search(r"\w", code):
            definition = FeatureDefinition(codes=[code], code_system=system, scope="person")
            yield _shorten(f"{system}__{code.lower()}"), definition, Variable("boolean")


def _shorten(text: str) -> str:
    """Return `text` if it can start a feature's name, and otherwise a part of it with a digest of the whole."""
    if re.fullmatch(rf"[A-Za-z]\w{{0,{_MAX_STEM_LENGTH - 1}}}", text, re.ASCII):
        return text
    stem = re.sub(r"\W", "_", text if re.match("[A-Za-z]", text) else f"code_{text}", flags=re.ASCII)
    return f"{stem[: _MAX_STEM_LENGTH - 7]}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"
