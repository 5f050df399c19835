"""Finds the column by which one table refers to another, from headings and values."""

import re
from dataclasses import dataclass, replace

from ingest.drafting.recognition import match_variables, normalize_key, split_words
from ingest.drafting.samples import TableSample

# How strongly a heading says that its column refers to a key.
_BY_VALUES, _BY_ROLE, _BY_HEADING, _BY_TABLE_NAME = range(4)
_KEY_SUFFIX = re.compile(r"(?i:(^|[\W_])(id|key|code|no|nr|num|number|ref)|(item|subj|pat|patient)id)$|[a-z](Id|ID)$")
# Small integers and words are in many unrelated columns, so only values like P017 or 10004235 show a key by themselves.
_DISTINCTIVE_VALUE = r"^(\d{5,}|[\w-]*([A-Za-z][\w-]*\d|\d[\w-]*[A-Za-z])[\w-]*)$"
_MIN_VALUE_MATCH_FRACTION = 0.9
_MIN_VALUE_MATCH_COUNT = 3
_INSPECTED_ROWS = 100


@dataclass(frozen=True)
class Reference:
    column: str
    key: str  # the column of the other table
    strength: int
    match_count: int  # of the distinct values of `column`
    value_count: int
    alternatives: tuple[str, ...] = ()  # other columns that may be the reference

    def format_evidence(self) -> str:
        others = f" {' or '.join(self.alternatives)} could be the key instead." if self.alternatives else ""
        return f"{self.match_count:,} of its {self.value_count:,} ids match.{others}"


def find_reference(child: TableSample, parent: TableSample, key: str, role: str | None = None) -> Reference | None:
    """Return the column of `child` that most likely refers to `key` of `parent`, even if no value matches.

    A column whose heading has the `role` is a candidate, whatever `key` is called.
    """
    keys = parent.get_cells(key).unique().implode()
    role_columns = [*child.list_role_columns(role), *child.list_role_columns("record_number")] if role else []
    is_distinctive = _has_distinctive_values(parent, key)
    found = []
    for column in dict.fromkeys([*role_columns, *child.columns]):
        strength = max(_compare_headings(column, parent, key), _BY_ROLE * (column in role_columns))
        if strength == _BY_VALUES and not (is_distinctive and _has_distinctive_values(child, column)):
            continue
        values = child.get_cells(column).unique()
        match_count = int(values.is_in(keys).sum())
        if strength > _BY_VALUES or match_count >= max(_MIN_VALUE_MATCH_COUNT, _MIN_VALUE_MATCH_FRACTION * len(values)):
            found.append(Reference(column, key, strength, match_count, len(values)))
    if not found:
        return None
    best = max(found, key=lambda item: (item.match_count > 0, item.strength))
    others = (
        item for item in found if item is not best and item.match_count >= _MIN_VALUE_MATCH_FRACTION * item.value_count
    )
    return replace(best, alternatives=tuple(item.column for item in others if item.strength >= best.strength))


def find_patient_references(
    records: TableSample, patients: TableSample, id_column: str | None, person: str | None
) -> tuple[Reference | None, Reference | None]:
    """Return the references of `records` to the `id_column` and to the `person` column of `patients`."""
    by_id = find_reference(records, patients, id_column, "stay_id" if person else "id") if id_column else None
    by_person = find_reference(records, patients, person, "id") if person else None
    if by_id and by_person:
        # A bare `id` is the record's own number, and one column cannot hold both kinds of id.
        is_weaker = by_id.column == by_person.column and by_id.strength < by_person.strength
        if is_weaker or not by_id.match_count or normalize_key(by_id.column) == "id":
            return None, by_person
    return by_id, by_person


def find_parent_reference(child: TableSample, parent: TableSample) -> Reference | None:
    """Return the reference of `child` to a unique column of `parent`, so that a join multiplies no row."""
    if parent.is_truncated:  # later rows may repeat a key
        return None
    references = (find_reference(child, parent, key) for key in list_keys(parent))
    found = [
        item
        for item in references
        # Two bare `id` columns each number the rows of their own table.
        if item and item.strength != _BY_ROLE and 2 * item.match_count >= item.value_count
    ]
    if not found:
        return None
    best = max(found, key=lambda item: item.strength)
    others = [item.column for item in found if item.column != best.column and item.strength == best.strength]
    return replace(best, alternatives=(*best.alternatives, *others))


def list_keys(sample: TableSample) -> list[str]:
    """Return the identifiers of `sample` that are unique."""
    return [column for column in sample.columns if is_identifier(sample, column) and sample.is_unique(column)]


def is_identifier(sample: TableSample, column: str) -> bool:
    """Return whether the heading or the values of `column` are those of an identifier."""
    has_role = any(column in sample.list_role_columns(role) for role in ("id", "stay_id", "test"))
    return bool(has_role or _KEY_SUFFIX.search(column) or _has_distinctive_values(sample, column))


def _compare_headings(column: str, parent: TableSample, key: str) -> int:
    heading, key_heading = normalize_key(column), normalize_key(key)
    table = "".join(split_words(parent.source["sheet"] or parent.name.split(".")[0])).removesuffix("s")
    if heading in (table + key_heading, table) and key_heading in ("id", "key", "code"):
        return _BY_TABLE_NAME
    if heading != key_heading:
        return _BY_VALUES
    return _BY_ROLE if heading == "id" else _BY_HEADING


def _has_distinctive_values(sample: TableSample, column: str) -> bool:
    cells = sample.rows[column].head(_INSPECTED_ROWS).drop_nulls()
    return len(cells) > 0 and cells.str.contains(_DISTINCTIVE_VALUE).all() and not match_variables(column)
