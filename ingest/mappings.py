"""The study file's table mappings, from the user's columns to their roles."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from ingest import dictionary
from ingest.database_urls import check_query, check_url
from ingest.errors import check_known, format_suggestion
from py_models.cohort import VariableType
from py_models.settings import Strict

# Columns that conditions and models can read in addition to the variables.
PATIENT_COLUMNS = ("site", "trial", "arm", "enrollment_quarter")
RESERVED_NAMES = (
    *PATIENT_COLUMNS,
    *("dataset", "patient_id", "person_id", "patient_key", "index_at", "hours_from_index", "ranges"),
    *("analysis", "cohort", "imputation", "imputation_diagnostics", "is_synthetic", "row", "score"),
)
FILE_ID_COLUMN = "id_from_file_name"
_DEFAULT_ID_PATTERN = r"(?i)^(.+?)(?:\.[a-z]\w*)?(?:\.(?:gz|bz2|xz|zst))?$"
_TIME_KEYS = ("time", "hours", "day", "on_day")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name):
        raise ValueError(f"'{name}' cannot be a name: use letters, digits and underscores, starting with a letter")
    return name


def _check_id_pattern(pattern: bool | str) -> bool | str:
    try:
        if isinstance(pattern, bool) or re.compile(pattern).groups == 1:
            return pattern
    except re.error:
        pass
    raise ValueError(r"give true, or a regular expression with one group, such as 'patient_(\d+)'")


def check_own_name(name: str) -> None:
    """Check the `name` of a variable or feature that a study adds."""
    _check_name(name)
    if name.lower() in RESERVED_NAMES:
        raise ValueError(f"'{name}' is a column of the warehouse's own; give the variable another name")


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _raise_unconfirmed(question: Any) -> None:
    raise ValueError(f"{question or 'Check this.'} Then delete 'confirm'.")


# A question that `wardhouse init` attaches to a guess. The build stops while any remains.
Unconfirmed = Annotated[None, BeforeValidator(_raise_unconfirmed)]
Name = Annotated[str, AfterValidator(_check_name)]
Text = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]
RowFilter = dict[str, Annotated[list[Text | None], BeforeValidator(as_list), Field(min_length=1)]]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"],
    BeforeValidator(lambda value: {"day_first": "dmy", "month_first": "mdy"}.get(str(value), str(value).lower())),
]


class Coding(Strict):
    """A code whose meaning is null stands for a missing value."""

    codes: dict[str, Text | None] = {}
    missing: Texts = []
    confirm: Unconfirmed = None


class ColumnMapping(Coding):
    column: Text

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | ColumnMapping) else {"column": value}


class TimeParts(Strict):
    """A date or time that is split over several columns. `time` is a time of day or a full timestamp."""

    date: Text | None = None
    year: Text | None = None
    month: Text | None = None
    day: Text | None = None
    time: Text | None = None

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if [part is None for part in (self.year, self.month, self.day)] != [self.date is not None] * 3:
            raise ValueError("give either 'date', or 'year', 'month' and 'day'; 'time' may be added to either")
        return self


TimeKey = Annotated[
    Annotated[Text, Tag("<column>")] | Annotated[TimeParts, Tag("<parts>")],
    Discriminator(lambda value: "<parts>" if isinstance(value, dict | TimeParts) else "<column>"),
]


def _check_span(span: tuple[date, date]) -> tuple[date, date]:
    if span[0] > span[1]:
        raise ValueError("give the earlier date first")
    return span


class DateRules(Strict):
    """The keys that resolve ambiguous dates. A table's keys override its dataset's."""

    date_order: DateOrder | None = None
    date_epoch: Literal["excel", "excel_1904", "sas", "stata", "r"] | None = None
    date_span: Annotated[tuple[date, date], AfterValidator(_check_span)] | None = None

    def merge_defaults(self, defaults: "DateRules") -> "DateRules":
        keys = DateRules.model_fields
        return DateRules.model_construct(**{key: getattr(self, key) or getattr(defaults, key) for key in keys})


class VariableMapping(Coding):
    unit: str | None = None
    type: VariableType | None = None
    repeats: Literal["mean", "median", "min", "max", "sum", "any", "all"] | None = None
    site_units: dict[str, str] = {}
    default_value: Text | None = None

    def check_variable(self, name: str, *, has_unit_column: bool = False) -> None:
        known = dictionary.get_variables().get(dictionary.resolve_alias(name))
        self._check_repeats(name, (known or self).type)
        if self.site_units and known is None:
            raise ValueError(f"'site_units' needs a variable of the dictionary, and {name} is not one")
        for unit in self.site_units.values():
            dictionary.check_unit(name, unit)
        if known is None:
            self._check_custom_variable(name)
        elif self.type not in (None, known.type):
            raise ValueError(f"{name} is a {known.type} in the dictionary; give this {self.type} another name")
        elif self.unit is not None:
            dictionary.check_unit(name, self.unit)
        elif dictionary.needs_unit(name) and not has_unit_column:
            raise ValueError(
                f"{name} is reported in several units; add 'unit:' ({', '.join(dictionary.get_units(name))})"
            )
        for meaning in filter(None, self.codes.values()):
            is_boolean = (known or self).type == "boolean"
            dictionary.check_level("boolean" if is_boolean else name if known else "", meaning)

    def _check_repeats(self, name: str, variable_type: VariableType | None) -> None:
        rules_by_type = {"number": ("mean", "median", "min", "max", "sum"), "boolean": ("any", "all")}
        allowed = rules_by_type.get(str(variable_type), ())
        if any(row["variable"] == name for row in dictionary.read_seed("level_ranks")):
            allowed = ("min", "max")
        if self.repeats and variable_type and self.repeats not in allowed:
            choices = f"use {', '.join(allowed)}" if allowed else "its levels cannot be combined"
            raise ValueError(f"{name} is a {variable_type}, so 'repeats' cannot be {self.repeats}; {choices}")

    def _check_custom_variable(self, name: str) -> None:
        check_own_name(name)
        if self.type is None or name.lower() in dictionary.get_variables():
            raise ValueError(
                f"'{name}' is not in the dictionary. {format_suggestion(name, dictionary.get_variables())} "
                "A variable of your own needs a name of its own, and 'type:' (number, boolean or category)."
            )


class VariableColumn(VariableMapping, ColumnMapping):
    pass


class NamedTest(VariableMapping):
    variable: str

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"variable": value}


class FileMapping(Strict):
    """Files, and how to read them as text."""

    file: Texts = []
    sheet: Text | None = None
    encoding: str | None = None
    id_from_file_name: Annotated[bool | str, AfterValidator(_check_id_pattern)] = False

    @property
    def id_pattern(self) -> str | None:
        """The regular expression whose group is the id in a file's name. By default it drops the extensions."""
        return _DEFAULT_ID_PATTERN if self.id_from_file_name is True else self.id_from_file_name or None


class SourceMapping(FileMapping):
    file: Annotated[Texts, Field(min_length=1)]
    confirm: Unconfirmed = None

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | SourceMapping) else {"file": value}


class TableMapping(FileMapping, DateRules):
    url: Annotated[str, AfterValidator(check_url)] | None = None
    query: Annotated[str, AfterValidator(check_query)] | None = None
    decimal: Literal[".", ","] | None = None
    converted_dates: Literal["swap", "keep"] | None = None
    id: Text | None = None
    fill_down: Texts = []
    confirm: Unconfirmed = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if ("file" in self.model_fields_set) == bool(self.query) or (self.url and not self.query):
            raise ValueError("give either 'file', or 'url' and 'query', or a 'query' over the dataset's 'sources'")
        if self.id_from_file_name and (self.query or not isinstance(self, RowMapping)):
            raise ValueError("id_from_file_name goes with the 'file' of a table of patients or records, or of a source")
        if self.query and not self.url:
            if self.sheet or self.encoding:
                raise ValueError("give 'sheet' and 'encoding' under the source, as in {file: FILE, sheet: SHEET}")
            if self.fill_down:
                raise ValueError("a query's rows come in any order, so it cannot have 'fill_down'")
        return self


class RowMapping(TableMapping):
    """A table with a patient on each row."""

    only_rows: RowFilter = {}
    except_rows: RowFilter = {}
    value_labels: Literal["ignore"] | None = None
    heading_units: Literal["ignore"] | None = None
    summary_rows: Literal["none"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _add_file_id(cls, value: Any) -> Any:
        """The id in a file's name is a column like any other, which `person` may name in place of `id`."""
        if not isinstance(value, dict) or not value.get("id_from_file_name") or FILE_ID_COLUMN in value.values():
            return value
        if "id" in value:
            raise ValueError("give only one of id, id_from_file_name")
        return value | {"id": FILE_ID_COLUMN}

    @property
    def id_column(self) -> str | None:
        """The column that says whose row it is."""
        return self.id

    @model_validator(mode="after")
    def _check_query_id(self) -> Self:
        if self.query and self.id_column is None:
            raise ValueError("a query's rows come in any order, so it needs an 'id'")
        return self


class PatientMapping(RowMapping):
    repeats: Literal["earliest"] | None = None
    birth_date: TimeKey | None = None
    person: Text | None = None
    index_time: TimeKey | None = None
    follow_up_end: TimeKey | None = None
    follow_up_days: Text | None = None
    follow_up: Literal["complete"] | None = None
    site: Text | None = None
    trial: Text | None = None
    arm: ColumnMapping | None = None
    variables: dict[str, VariableColumn] = {}

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        _check_exclusive_keys(self, "follow_up_end", "follow_up_days", "follow_up", required=False)
        for key in ("follow_up_end", "birth_date", "repeats"):
            if getattr(self, key) and not self.index_time:
                raise ValueError(f"{key} needs an index_time")
        if self.repeats and not self.id:
            raise ValueError("repeats needs an id")
        if self.birth_date and "age" in self.variables:
            raise ValueError("give only one of birth_date and the variable age")
        for meaning in filter(None, self.arm.codes.values() if self.arm else []):
            check_known("arm", meaning, ("treated", "control"))
        return self


class RecordMapping(RowMapping):
    """Rows about patients, dated by a time, by hours or days since the index, or by one day for the whole table."""

    time: TimeKey | None = None
    hours: Text | None = None
    day: Text | None = None
    on_day: int | None = None
    unknown_patients: Literal["ignore"] | None = None

    @property
    def time_key(self) -> str | TimeParts | None:
        """The column or columns that date each row."""
        return self.time or self.hours or self.day

    @property
    def is_dated(self) -> bool:
        return self.time_key is not None or self.on_day is not None

    @property
    def is_by_person(self) -> bool:
        return self.id is None and self.id_column is not None

    @model_validator(mode="after")
    def _check_time_keys(self) -> Self:
        _check_exclusive_keys(self, *_TIME_KEYS, required=False)
        return self


class PersonRecordMapping(RecordMapping):
    """Records that may be keyed by `person`, in which case a row reaches each of that person's stays."""

    person: Text | None = None

    @property
    def id_column(self) -> str | None:
        return self.id or self.person

    @model_validator(mode="after")
    def _check_person(self) -> Self:
        _check_exclusive_keys(self, "id", "person", required=False)
        if self.person and self.is_dated and not self.time:
            raise ValueError("hours and days count from the index of one stay; with 'person', give a 'time'")
        return self


class MeasurementMapping(PersonRecordMapping):
    variables: dict[str, VariableColumn] = {}
    variable: Text | None = None
    value: ColumnMapping | None = None
    unit: Annotated[list[ColumnMapping], BeforeValidator(as_list)] | None = None  # the first non-blank column is used
    comparator: ColumnMapping | None = None  # where < and > have a column of their own
    names: dict[str, NamedTest] = {}
    birth_date: TimeKey | None = None
    baseline_flag: Text | None = None
    include_unmapped_variables: bool = False
    repeats: Literal["mean", "median", "min", "max"] | None = None  # for each number that has none of its own
    # Written like the table's own time key: as times, hours or day numbers.
    available_time: TimeKey | None = None
    end_time: TimeKey | None = None

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        is_long = self.variable or self.value or self.unit or self.names or self.comparator
        if bool(is_long) == bool(self.variables or self.birth_date) or (is_long and not (self.variable and self.value)):
            raise ValueError("give 'variables' for a wide file, or 'variable' and 'value' for a long one")
        if self.include_unmapped_variables and not is_long:
            raise ValueError("include_unmapped_variables is for a long file, with 'variable' and 'value'")
        for key in ("available_time", "end_time"):
            if getattr(self, key) and not self.time_key:
                raise ValueError(f"{key} needs 'time', 'hours' or 'day'")
            if isinstance(getattr(self, key), TimeParts) and not self.time:
                raise ValueError(f"beside 'hours' or 'day', {key} is one column of hours or days since the index")
        if self.person and (self.birth_date or self.baseline_flag):
            raise ValueError("birth_date and baseline_flag are about one stay, and need 'id' in place of 'person'")
        return self

    def get_coded_tests(self) -> dict[str, NamedTest]:
        """Return `names`, with the value column's codes merged into each test's own."""
        shared = self.value or Coding()
        return {
            name: test.model_copy(update={"codes": shared.codes | test.codes, "missing": shared.missing + test.missing})
            for name, test in self.names.items()
        }


class CodedRecordMapping(PersonRecordMapping):
    code: ColumnMapping
    code_system: Annotated[
        Annotated[Text, Tag("<name>")] | Annotated[ColumnMapping, Tag("<column>")],
        Discriminator(lambda value: "<column>" if isinstance(value, dict | ColumnMapping) else "<name>"),
    ]

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if not self.is_dated:
            raise ValueError(
                "add 'time' (or 'hours', 'day' or 'on_day'): when the code was known, which for a diagnosis that is "
                "coded at discharge is the discharge time"
            )
        if any(self.code.codes.values()):
            raise ValueError("'code' takes 'missing', but no 'codes': a feature lists the codes that it matches")
        return self


class EventMapping(PersonRecordMapping):
    event: ColumnMapping | None = None
    name: Text | None = None  # every dated row is this event
    before_index: Literal["ignore"] | None = None
    follow_up_days: Text | None = None  # how long each patient was followed for this table's events

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        _check_exclusive_keys(self, "event", "name", required=True)
        if self.name:
            _check_exclusive_keys(self, "time", "hours", "day", required=True)
        if self.person and not self.time:
            raise ValueError("with 'person', events need a 'time', which tells the stays that they follow")
        if self.person and self.follow_up_days:
            raise ValueError("follow_up_days counts from the index of one stay, and needs 'id' in place of 'person'")
        return self


Support = Annotated[
    Annotated[ColumnMapping, Tag("<column>")] | Annotated[dict[str, ColumnMapping], Tag("<flags>")],
    Discriminator(lambda value: "<flags>" if isinstance(value, dict) and "column" not in value else "<column>"),
]


class StatusMapping(RecordMapping):
    score: ColumnMapping | None = None
    scale: str | None = None
    support: Support | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        _check_exclusive_keys(self, *_TIME_KEYS, required=True)
        _check_exclusive_keys(self, "score", "support", required=True)
        scales = dict.fromkeys(row["scale"] for row in dictionary.read_seed("who_scales") if row["scale"] != "support")
        if self.score and not self.scale:
            raise ValueError(
                f"a number of levels does not tell a scale's direction; add 'scale:' ({', '.join(scales)})"
            )
        if self.scale:
            check_known("scale", self.scale, scales)
        for level in self.support.codes.values() if isinstance(self.support, ColumnMapping) else self.support or []:
            dictionary.check_level("event", level or "none")
        return self


def _check_exclusive_keys(mapping: Strict, *keys: str, required: bool) -> None:
    given = [key for key in keys if getattr(mapping, key) is not None]
    if len(given) > 1 or (required and not given):
        raise ValueError(f"give {'exactly' if required else 'only'} one of {', '.join(keys)}")
