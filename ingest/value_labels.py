"""Chooses between the number and the label of each labelled value in a SAS, Stata, SPSS or R column."""

import re
from collections.abc import Iterable, Mapping

import pyarrow as pa

from ingest import dictionary
from ingest.fields import Field
from ingest.mappings import CodedRecordMapping, MeasurementMapping, PatientMapping, RecordMapping, RowMapping
from ingest.readers.source import normalize_heading
from ingest.staging import StagedFile

_UNKNOWN_LABEL = re.compile(
    r"(?i)missing|unknown|refused|don.?t know|n/?a|not (known|done|recorded|applicable|available)"
)
_COMMON_SCALE_MAXIMA = {*range(3, 8), 10, 100}
_NUMBER_OR_RANGE = re.compile(r"[<>=≤≥(\[\s-]*\d[\d.,;\s+\u2013)\]-]*")


def add_labelled_codes(staged: StagedFile, column: str, values: list[str]) -> list[str]:
    label_keys = set(map(normalize_heading, values))
    return values + [
        code for code, label in _get_labels(staged, column).items() if normalize_heading(label) in label_keys
    ]


def apply_labels(staged: StagedFile, table: RowMapping, fields: Iterable[Field]) -> None:
    """Rewrite the staged cells of labelled columns. An id, a time or a code always keeps its number."""
    if table.value_labels == "ignore" or not staged.file.source.labels:
        return
    uses: list[tuple[str | None, str, Iterable[str]]] = [
        (field.column, _classify_field(field), [*field.coding.codes, *field.coding.missing])
        for field in fields
        if field.role != "code" and (field.role != "event" or field.name is None)
    ]
    if isinstance(table, PatientMapping):
        uses += [(table.site, "text", ()), (table.trial, "text", ()), (table.follow_up_days, "number", ())]
        uses += [(table.arm.column, "text", [*table.arm.codes, *table.arm.missing])] if table.arm else []
    if isinstance(table, RecordMapping):
        uses.append((table.day or table.hours, "number", ()))
    if isinstance(table, CodedRecordMapping) and not isinstance(system := table.code_system, str):
        uses.append((system.column, "text", [*system.codes, *system.missing]))
    if isinstance(table, MeasurementMapping):
        uses += [(table.variable, "text", table.names), (table.baseline_flag, "boolean", ())]
        uses += [(unit.column, "text", [*unit.codes, *unit.missing]) for unit in table.unit or []]
        uses += [(table.comparator.column, "text", table.comparator.codes)] if table.comparator else []
    for column in dict.fromkeys(column for column, _, _ in uses if column and _get_labels(staged, column)):
        kinds = {kind for used, kind, _ in uses if used == column}
        declared = {normalize_heading(code) for used, _, codes in uses if used == column for code in codes}
        _relabel_column(staged, column, next(k for k in ("scale", "number", "boolean", "text") if k in kinds), declared)


def _get_labels(staged: StagedFile, column: str) -> Mapping[str, str]:
    return staged.file.source.labels.get(staged.file.positions[column], {})


def _classify_field(field: Field) -> str:
    known = dictionary.get_variables().get(str(field.name))
    if (field.role == "status" and field.name != "support") or (known and known.unit == "points"):
        return "scale"
    if field.role == "follow_up":
        return "number"
    return {"number": "number", "boolean": "boolean"}.get(str(field.type), "text")


def _relabel_column(staged: StagedFile, column: str, kind: str, declared: set[str]) -> None:
    labels, cell, connection = _get_labels(staged, column), staged.get_sql(column), staged.connection
    values = {value for (value,) in connection.sql(f"select distinct present({cell}) from staged").fetchall()}
    unlabelled = values - {None} - labels.keys()
    scale_points = _find_scale_points(labels, unlabelled)
    # Numeric labels, such as 0 and 1 on an R factor's codes 1 and 2, are the values that the user sees.
    are_numerals = all(label.strip().isdecimal() for label in labels.values())

    def resolve_value(code: str, label: str) -> str | None:
        if normalize_heading(label) in declared or are_numerals:
            return label
        if normalize_heading(code) in declared:
            return code
        if kind == "text":
            return label
        if _UNKNOWN_LABEL.fullmatch(label):
            return None
        if kind == "boolean":
            return code if dictionary.find_level("boolean", label) is None else label
        numbers = re.findall(r"-?\d+(?:\.\d+)?", label)
        # A label among unlabelled measurements marks a special code; a label that contains other numbers marks a group.
        is_special_code = code not in numbers and code not in scale_points and bool(unlabelled or numbers)
        return label if _NUMBER_OR_RANGE.fullmatch(label) or (kind == "number" and is_special_code) else code

    meanings = pa.array([resolve_value(code, label.strip()) for code, label in labels.items()], pa.string())
    connection.register("labels", pa.table({"code": list(labels), "meaning": meanings}))
    connection.execute(f"update staged set {cell} = meaning from labels where {cell} = code")


def _find_scale_points(labels: Mapping[str, str], unlabelled: set[str]) -> set[str]:
    """Return the codes of a rating scale that is labelled only at its ends, such as 0 `None` and 10 `Worst`."""
    if not unlabelled or not all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in unlabelled):
        return set()
    values = sorted(map(float, unlabelled))
    codes = [
        int(code)
        for code, label in labels.items()
        if re.fullmatch(r"-?\d+", code) and not _UNKNOWN_LABEL.fullmatch(label)
    ]
    low = max((code for code in codes if code < values[0]), default=None)
    high = min((code for code in codes if code > values[-1]), default=None)
    if low is None or high is None or low not in (0, 1, -high) or high == 1:
        return set()
    return (
        set(map(str, range(low, high + 1))) if high in _COMMON_SCALE_MAXIMA or high <= values[-1] + 1 <= 101 else set()
    )
