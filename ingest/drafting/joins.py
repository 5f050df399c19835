"""Drafts the joins of related files. Each is a left join to a unique key, so it neither drops nor multiplies rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ingest.drafting.columns import make_unique
from ingest.drafting.dates import find_date_role, has_times
from ingest.drafting.keys import (
    Reference,
    find_parent_reference,
    find_patient_references,
    find_reference,
    is_identifier,
    list_keys,
)
from ingest.drafting.queries import format_identifier, list_keywords, query_samples
from ingest.drafting.recognition import match_level, match_variables, normalize_key
from ingest.drafting.samples import TableSample
from ingest.drafting.tables import draft_code_keys, find_id_column
from ingest.readers.source import normalize_heading

_BLOOD = r"(?i)blood|serum|plasma"
_MAX_LABELS = 20_000


@dataclass(frozen=True)
class _Join:
    parent: TableSample
    reference: Reference
    excluded: Collection[str] = ()  # columns of `parent` that the query does not select


def is_stay_table(sample: TableSample) -> bool:
    """Return whether the rows of `sample` look like stays: each has an index time, or a stay's id and an outcome."""
    if sample.find_role("value") and not sample.find_role("vital_status"):
        return False
    stay_id = sample.find_role("stay_id")
    return bool(
        find_date_role(sample, "index_time")
        or (stay_id and sample.is_unique(stay_id) and sample.find_role("vital_status"))
    )


def join_stays(
    stays: TableSample, persons: TableSample, others: Sequence[TableSample], alternatives: Sequence[str]
) -> TableSample | None:
    """Return `stays` with its `id` and `person` roles, joined to the tables of `others` that it refers to.

    `persons` is the table that looks most like one of patients, and may be `stays` itself. `alternatives` names other
    tables of stays. Return None if `stays` is that table and its id is all that relates it to `others`.
    """
    person, stay_id = _find_stay_keys(stays, persons, others)
    if person is None:
        return None
    joins = []
    for parent in others:
        if (stay_id or parent is persons) and (reference := _find_person_reference(stays, person, stay_id, parent)):
            # A person's vital status does not say how each of their stays ended.
            excluded = [] if stays.is_unique(person) else parent.list_role_columns("vital_status")
            joins.append(_Join(parent, reference, excluded))
            continue
        reference = find_parent_reference(stays, parent)
        if reference and reference.column not in (person, stay_id) and not stays.is_unique(reference.column):
            joins.append(_Join(parent, reference))
    if not (stay_id or stays.is_unique(person)):
        joins = []  # a query needs an id for each row
    if stays is persons and not (joins or stay_id):
        return None
    joined = _apply_joins(stays, joins) if joins else stays
    questions = list(joined.questions)
    if stay_id:
        questions.insert(0, f"Is each row of {stays.name} a stay, with the id {stay_id}, of the person {person}?")
    if alternatives:
        questions.append(f"Is the cohort the rows of {stays.name}, and not of {' or '.join(alternatives)}?")
    for join in joins:
        absent_count = len(join.parent.rows) - join.reference.match_count
        if join.reference.column == person and absent_count:
            questions.append(f"{absent_count:,} rows of {join.parent.name} have no stay, and are not in the cohort.")
    roles = {"id": stay_id, "person": person} if stay_id else {"id": person}
    return replace(joined, roles=roles, questions=tuple(questions))


def _find_person_reference(
    stays: TableSample, person: str, stay_id: str | None, parent: TableSample
) -> Reference | None:
    """Return the reference of `stays` to `parent`, if that has one undated row for each person."""
    key = find_id_column(parent)
    if not key or not parent.is_unique(key) or parent.is_truncated or has_times(parent) or parent.find_role("value"):
        return None
    by_stay, _ = find_patient_references(parent, stays, stay_id, person)
    reference = find_reference(stays, parent, key, "id")
    return reference if reference and reference.column == person and reference.match_count and not by_stay else None


def _find_stay_keys(
    stays: TableSample, persons: TableSample, others: Sequence[TableSample]
) -> tuple[str | None, str | None]:
    """Return the column of `stays` that identifies the person, and any other that identifies the stay."""
    stay_ids = stays.list_role_columns("stay_id")
    person = next((column for column in stays.list_role_columns("id") if column not in stay_ids), None)
    person_key = None if persons is stays else find_id_column(persons)
    if person_key and (reference := find_reference(stays, persons, person_key, "id")):
        person = reference.column
    if person is None or stays.rows[person].has_nulls():
        return person or find_id_column(stays), None
    keys = [key for key in list_keys(stays) if key != person]
    for key in sorted(keys, key=lambda key: key not in stay_ids):
        references = (find_reference(other, stays, key) for other in others)
        is_referenced = any(item and item.match_count and normalize_key(item.column) != "id" for item in references)
        # Repeated rows with one index time are the records of one stay.
        index = find_date_role(stays, "index_time")
        is_row_a_stay = index and not stays.rows.select(person, index).is_duplicated().any()
        if (key in stay_ids or is_row_a_stay) and (is_referenced or not stays.is_unique(person)):
            return person, key
    return person, None


def join_parents(records: TableSample, patients: TableSample, others: Sequence[TableSample]) -> TableSample:
    """Join to `records` the tables that give what it lacks: the names of its tests or events, a patient or a time."""
    joins: list[_Join] = []
    joined, roles = records, dict[str, str]()
    parents = [parent for parent in others if parent is not records]
    for parent in parents * 2:  # a parent may refer to one that comes before it
        if any(join.parent is parent for join in joins) or not (reference := find_parent_reference(joined, parent)):
            continue
        patient_columns = _list_patient_columns(joined, patients)
        if reference.column in patient_columns:
            continue
        role = "test" if joined.find_role("value") else "event"
        is_about_patients = bool(_list_patient_columns(parent, patients))
        label = None if role in roles or is_about_patients else _find_label_column(parent, role, reference.key)
        has_patient = is_about_patients and not patient_columns
        has_time = not find_date_role(joined, "time") and find_date_role(parent, "time")
        if label and not joined.find_column(label):
            roles[role] = label
        elif not (has_patient or has_time):
            continue
        joins.append(_Join(parent, reference))
        joined = _apply_joins(records, joins)
    if "test" in roles:
        joined = _select_blood_tests(
            joined, roles["test"], next(j for j in joins if j.parent.find_column(roles["test"]))
        )
    elif draft_code_keys(joined) and not has_times(joined):
        return _date_at_discharge(records, patients) or joined
    return joined.assign_roles(**roles)


def find_repeated_key(lookup: TableSample, tables: Sequence[TableSample]) -> str | None:
    """Return the column by which one of `tables` would join `lookup` for its labels, if its values did not repeat."""
    identifiers = (column for column in lookup.columns if is_identifier(lookup, column))
    shared = (c for c in identifiers if any(table is not lookup and table.find_column(c) for table in tables))
    return next((c for c in shared if not lookup.is_unique(c) and _find_label_column(lookup, "test", c)), None)


def _date_at_discharge(codes: TableSample, patients: TableSample) -> TableSample | None:
    """Join undated `codes` to their stays, which give the discharge time and the person."""
    stays, id_column = patients.main_input, find_id_column(patients)
    discharge, person = find_date_role(stays, "discharge_time"), patients.roles.get("person")
    reference, _ = find_patient_references(codes, stays, id_column, person)
    if not (discharge and reference and reference.match_count and stays.is_unique(reference.key)):
        return None
    return _apply_joins(codes, [_Join(stays, reference)]).assign_roles(time=discharge)


def _list_patient_columns(sample: TableSample, patients: TableSample) -> list[str]:
    references = find_patient_references(sample, patients, find_id_column(patients), patients.roles.get("person"))
    columns = [reference.column for reference in references if reference and reference.match_count]
    # A bare `id` beside other keys numbers the table's own rows.
    return [column for column in columns if normalize_key(column) != "id" or not sample.is_unique(column)]


def _find_label_column(lookup: TableSample, role: str, key: str) -> str | None:
    """Return the column of `lookup` that names the most known tests or events, as `role` says."""
    if len(lookup.rows) > _MAX_LABELS or lookup.find_role("value"):
        return None

    def count_known(column: str) -> int:
        labels = lookup.list_values(column)
        return sum(bool(match_variables(text) if role == "test" else match_level("event", text)) for text in labels)

    counts = {column: count_known(column) for column in lookup.rows.columns if column != key}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _select_blood_tests(results: TableSample, label: str, join: _Join) -> TableSample:
    """Keep the tests on blood, and ask about any label that several keys of the lookup table still share."""
    questions = list(results.questions)
    specimen = results.find_role("specimen")
    kinds = pl.Series(results.list_values(specimen), dtype=pl.String)
    if specimen and (excluded := kinds.filter(~kinds.str.contains(_BLOOD)).to_list()) and len(excluded) < len(kinds):
        results = results.exclude_rows(specimen, excluded)
        questions.append(f"May the tests whose {specimen} is not blood be left out?")
    pairs = results.rows.select(label=pl.col(label).str.to_lowercase(), key=join.reference.column).drop_nulls().unique()
    shared = pairs.filter(pl.col("label").is_duplicated())["label"].unique().sort()
    if known := [text for text in shared if match_variables(text)]:
        questions.append(
            f"Several values of {join.reference.column} have the label {', '.join(known)}. "
            "Are they one test, on one kind of specimen? If not, choose with 'except_rows'."
        )
    return replace(results, questions=tuple(questions))


def _apply_joins(child: TableSample, joins: Sequence[_Join]) -> TableSample:
    main = _make_source_name(child, ())
    sources, selected, clauses, questions = {main: child}, [f"{main}.*"], [], []
    owners = dict.fromkeys(map(normalize_heading, child.rows.columns), main)
    for join in joins:
        parent, reference = join.parent, join.reference
        name = _make_source_name(parent, sources)
        sources[name] = parent
        repeated = [column for column in parent.rows.columns if normalize_heading(column) in owners]
        excluded = dict.fromkeys([reference.key, *repeated, *join.excluded])
        if len(excluded) < parent.rows.width:
            selected.append(f"{name}.* exclude ({', '.join(map(format_identifier, excluded))})")
        column = f"{owners[normalize_heading(reference.column)]}.{format_identifier(reference.column)}"
        clauses.append(f"left join {name} on {column} = {name}.{format_identifier(reference.key)}")
        owners = dict.fromkeys(map(normalize_heading, parent.rows.columns), name) | owners
        questions.append(
            f"Does {reference.column} refer to {reference.key} in {parent.name}? {reference.format_evidence()}"
        )
    query = "\n".join([f"select {', '.join(selected)}", f"from {main}", *clauses])
    return replace(query_samples(query, sources), questions=tuple(questions))


def _make_source_name(sample: TableSample, used_names: Collection[str]) -> str:
    name = "_".join(re.findall(r"[a-z0-9]+", (sample.source["sheet"] or sample.name.split(".")[0]).lower()))[:50]
    return make_unique(name if name[:1].isalpha() and name not in list_keywords() else f"table_{name}", used_names)
