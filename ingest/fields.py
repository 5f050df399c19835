"""Lists the columns that a table's mapping reads, and the fields that their cells are loaded as."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ingest import dictionary
from ingest.documents import KeyPath
from ingest.mappings import (
    CodedRecordMapping,
    Coding,
    ColumnMapping,
    EventMapping,
    MeasurementMapping,
    PatientMapping,
    RowMapping,
    StatusMapping,
    TableMapping,
    TimeParts,
    VariableColumn,
    VariableMapping,
)
from py_models.cohort import Variable, VariableType

_COLUMN_KEYS = (
    *("id", "person", "birth_date", "index_time", "follow_up_end", "follow_up_days", "site", "trial"),
    *("time", "hours", "day", "available_time", "end_time", "variable", "unit", "baseline_flag"),
)


@dataclass(frozen=True)
class Field:
    role: str
    column: str
    name: str | None  # a variable, a scale, a type of support, or the event or code system of every row
    coding: Coding
    unit: str | None = None
    type: VariableType | None = None
    test_name: str | None = None  # in a long file, the test whose rows belong to this field
    repeats: str | None = None
    site_units: tuple[tuple[str, str], ...] = ()
    has_stated_unit: bool = False  # by the file itself, as in a heading
    is_unmapped: bool = False  # it holds only those rows of its test that are in its `unit`

    @property
    def is_number(self) -> bool:
        return self.type == "number"


def get_mapped_columns(table: TableMapping) -> dict[str, KeyPath]:
    """Map each column that `table` reads to the key path that names it."""
    columns: dict[str, KeyPath] = {}
    for key, value in table:
        if isinstance(value, str) and key in _COLUMN_KEYS:
            columns[value] = (key,)
        elif isinstance(value, ColumnMapping):
            columns[value.column] = (key,)
        elif isinstance(value, TimeParts):
            columns |= {column: (key, part) for part, column in value if column}
        elif isinstance(value, list):
            columns |= {item.column: (key,) for item in value if isinstance(item, ColumnMapping)}
        elif isinstance(value, dict):
            columns |= {item.column: (key, name) for name, item in value.items() if isinstance(item, ColumnMapping)}
    return dict.fromkeys(table.fill_down, ("fill_down",)) | columns


def list_time_columns(table: TableMapping) -> list[str]:
    keys = ["birth_date", "index_time", "follow_up_end"]
    keys += ["time", "available_time", "end_time"] if getattr(table, "time", None) else []
    times = [time for key, time in table if time and key in keys]
    return [column for time in times for column in list_columns(time)]


def list_columns(time: str | TimeParts) -> list[str]:
    """Return the columns of a time key. Error messages name the first."""
    return [time] if isinstance(time, str) else [column for _, column in time if column]


def get_filter_columns(table: RowMapping) -> dict[str, KeyPath]:
    return {column: (key, column) for key in ("only_rows", "except_rows") for column in getattr(table, key)}


def iterate_fields(table: TableMapping, variables: Mapping[str, Variable]) -> Iterator[Field]:
    if isinstance(table, PatientMapping | MeasurementMapping):
        for name, column in table.variables.items():
            yield _create_variable_field(table, name, column.column, column, variables)
        if table.birth_date:
            yield Field("variable", list_columns(table.birth_date)[0], "age", Coding(), type="number")
    if isinstance(table, MeasurementMapping) and table.value:
        for test_name, test in table.get_coded_tests().items():
            yield _create_variable_field(table, test.variable, table.value.column, test, variables, test_name)
    if isinstance(table, CodedRecordMapping):
        system = table.code_system if isinstance(table.code_system, str) else None
        yield Field("code", table.code.column, system, table.code)
    if isinstance(table, EventMapping):
        source = table.event.column if table.event else list_columns(table.time_key or "")[0]
        yield Field("event", str(source), table.name, table.event or Coding())
        if table.follow_up_days:
            yield Field("follow_up", table.follow_up_days, None, Coding())
    if isinstance(table, StatusMapping):
        if table.score:
            yield Field("status", table.score.column, table.scale, table.score)
        elif isinstance(table.support, ColumnMapping):
            yield Field("status", table.support.column, "support", table.support)
        for level, flag in table.support.items() if isinstance(table.support, dict) else []:
            yield Field("support_flag", flag.column, dictionary.find_level("event", level), flag, type="boolean")


def find_dictionary_field(table: MeasurementMapping, test_name: str, variables: Mapping[str, Variable]) -> Field | None:
    """Return the field for a long file's test that has a dictionary name, and so needs no entry under `names`."""
    name = test_name.lower().rstrip(".").replace(" ", "_").replace("-", "_")
    if table.value is None or not dictionary.is_known(name):
        return None
    mapping = VariableColumn(column=table.value.column, codes=table.value.codes, missing=table.value.missing)
    return _create_variable_field(table, name, table.value.column, mapping, variables, test_name)


def _create_variable_field(
    table: TableMapping,
    name: str,
    column: str,
    mapping: VariableMapping,
    variables: Mapping[str, Variable],
    test_name: str | None = None,
) -> Field:
    unit = dictionary.check_unit(name, mapping.unit) if dictionary.is_known(name) and mapping.unit else mapping.unit
    site_units = tuple((site, dictionary.check_unit(name, item)) for site, item in mapping.site_units.items())
    variable_type = variables[dictionary.resolve_alias(name)].type
    repeats = mapping.repeats
    if isinstance(table, MeasurementMapping) and variable_type == "number":
        repeats = repeats or table.repeats
    return Field("variable", column, name, mapping, unit, variable_type, test_name, repeats, site_units)
