"""Drafts the mapping of a REDCap export from its data dictionary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from ingest.drafting.draft import DatasetDraft, TableDraft, add_question, get_entry
from ingest.drafting.numbers import parse_numbers
from ingest.drafting.recognition import is_unknown, match_level, normalize_key
from ingest.drafting.samples import REDCAP_DICTIONARY, TableSample, is_personal
from ingest.drafting.tables import add_records, draft_patients
from ingest.errors import InputError
from ingest.heading_units import is_unit

_EVENT, _REPEAT = "redcap_event_name", "redcap_repeat_instance"
_OTHER_DATES = "withdraw|discharge|death|onset"
_FIXED_CHOICES = {"yesno": {"1": "Yes", "0": "No"}, "truefalse": {"1": "True", "0": "False"}}
# Under such a label, an option such as Diabetes may not describe the patient at baseline.
_OTHER_SUBJECT = re.compile(
    r"(?i)famil|mother|father|parent|relative|complication|cause|during|discharge|adverse|allerg"
)


@dataclass(frozen=True)
class _RedcapField:
    name: str
    form: str
    type: str
    label: str
    note: str
    choices: dict[str, str]
    validation: str
    is_identifier: bool
    has_branching_logic: bool

    def list_options(self, export: TableSample) -> dict[str, str]:
        """Return a checkbox's columns with their labels. An option that is not a declared choice is a missing code."""
        labels = {f"{self.name}___{re.sub(r'[-.]', '_', code.lower())}": text for code, text in self.choices.items()}
        return {c: labels.get(c, "Unknown") for c in export.rows.columns if c.startswith(f"{self.name}___")}


def is_dictionary(sample: TableSample) -> bool:
    return sum(bool(sample.find_column(heading)) for heading in REDCAP_DICTIONARY) == 3


def draft_redcap(samples: list[TableSample]) -> tuple[DatasetDraft, list[TableSample]]:
    """Draft a REDCap dataset. Also return `samples` without the dictionary, annotated with its metadata."""
    data_dictionary = next(filter(is_dictionary, samples))
    fields = list(_read_fields(data_dictionary))
    record_id = fields[0].name
    others = [sample for sample in samples if sample is not data_dictionary]
    exports = [sample for sample in others if record_id in sample.rows.columns]
    if len(exports) != 1:
        raise InputError(f"With a REDCap dictionary, give one export of raw data, which has the column '{record_id}'.")
    others = [sample for sample in others if sample is not exports[0]]
    first = data = _describe_columns(exports[0], fields)
    if first_events := _list_first_events(data, record_id):
        first = first.select_rows(_EVENT, first_events)
    if data.find_column(_REPEAT):
        first = first.select_rows(_REPEAT, [""])
    draft = draft_patients(first, "a REDCap export", record_id)
    if first_events:
        add_question(draft.patients, "Are the events under 'only_rows' the baseline of each arm?")
    filters = first.source.get("only_rows", {})
    is_first = pl.all_horizontal(True, *(pl.col(c).fill_null("").is_in(values) for c, values in filters.items()))
    _add_later_forms(draft, data, data.filter_rows(~is_first), fields)
    for table in [draft.patients, *draft.records["measurements"]]:
        for field in (field for field in fields if field.type == "checkbox"):
            draft.records["measurements"] += _split_unanswered_checkbox(table, field)
    draft.notes.append(f"{data_dictionary.name} is read only as the data dictionary of {data.name}.")
    draft.omission_reasons |= {sample.identity: f"it has no column {record_id}" for sample in others}
    return draft, [data, *others]


def _add_later_forms(draft: DatasetDraft, export: TableSample, later: TableSample, fields: list[_RedcapField]) -> None:
    """Add later events and repeated forms as measurements, if the form has a date."""
    record_id, undated = fields[0].name, []
    for form in dict.fromkeys(field.form for field in fields):
        form_fields = {field.name: field for field in fields[1:] if field.form == form}
        columns = [column for column in later.columns if column.split("___")[0] in form_fields]
        dates = [name for name in form_fields if name in columns and form_fields[name].validation.startswith("date")]
        dates = [name for name in dates if not re.search(_OTHER_DATES, name)]
        if dates and draft.patients["index_time"] and draft.patients["id"]:
            rows = replace(export, rows=export.rows.select(record_id, *columns))
            rows = rows.filter_rows(pl.any_horizontal(pl.col(columns).is_not_null()))
            if table := add_records(draft, rows, record_id, dates[0]):
                add_question(table, f"Does {dates[0]} date the values of the form {form}?")
        elif columns:
            undated.append(form)
    if undated:
        draft.notes.append(
            f"These forms have no date to place them by: {', '.join(undated)}. "
            "To use one, add a table of measurements with 'only_rows' and 'on_day'."
        )


def _split_unanswered_checkbox(table: TableDraft, field: _RedcapField) -> list[TableDraft]:
    """Moves a checkbox's variables from `table` to tables without the rows where an unticked option is not a no.

    Those rows have Unknown or a missing data code ticked, or nothing ticked although there is an option None.
    """
    sample, options = table.sample, field.list_options(table.sample)
    keys = [name for name, entry in table.entries.items() if get_entry(entry)["column"] in options]
    if not table["id"] or not any(entry["column"] in options for _, _, entry in table.list_variables()):
        return []
    answers = [column for column, label in options.items() if not is_unknown(label)]
    unknown = [column for column in options if column not in answers]
    is_blank = pl.all_horizontal(pl.col(list(options)) == "0")
    has_none_option = any(match_level("checkbox", label) == "none" for label in options.values())
    has_blank_rows = has_none_option and not field.has_branching_logic and len(sample.filter_rows(is_blank).rows) > 0
    if not unknown and not has_blank_rows:
        return []
    entries = {name: table["variables"].pop(name) for name in keys}
    shared = {name: table.get(name) for name in ("id", "time", "day", "unknown_patients")}
    answered = sample
    for column in unknown:
        answered = answered.exclude_rows(column, ["1"])
    selections = [answered.select_rows(column, ["1"]) for column in answers] if has_blank_rows else [answered]
    tables = []
    for i, rows in enumerate(selections):
        repeated = {name: _drop_question(entry) for name, entry in entries.items() if isinstance(entry, dict)}
        tables.append(TableDraft(rows, **shared, variables=repeated if i else entries))
    # An option that is ticked beside Unknown is still a yes.
    for column in unknown:
        rows = sample.select_rows(column, ["1"])
        if checked := {
            n: e for n, e in entries.items() if isinstance(e, dict) and "1" in rows.list_values(e["column"])
        }:
            variables = {name: _drop_question(entry) | {"missing": ["0"]} for name, entry in checked.items()}
            tables.append(TableDraft(rows, **shared, variables=variables))
    return tables


def _drop_question(entry: dict[str, object]) -> dict[str, object]:
    return entry | {"confirm": None}


def _read_fields(dictionary: TableSample) -> Iterator[_RedcapField]:
    """Parse the data dictionary, whose headings differ between the website's export and the API's."""

    def get_cell(row: dict[str, str | None], *starts: str) -> str:
        return next((row[column] or "" for column in row if normalize_key(column).startswith(starts)), "")

    for row in dictionary.rows.iter_rows(named=True):
        kind, validation = get_cell(row, "fieldtype"), get_cell(row, "textvalidationtype")
        pairs = [choice.partition(",") for choice in get_cell(row, "choices", "selectchoices").split("|")]
        choices = {code.strip(): _strip_tags(label) for code, _, label in pairs if label}
        yield _RedcapField(
            name=get_cell(row, "variablefieldname", "fieldname"),
            form=get_cell(row, "formname"),
            type=kind,
            label=_strip_tags(get_cell(row, "fieldlabel")),
            note=_strip_tags(get_cell(row, "fieldnote")),
            choices=choices if kind in ("radio", "dropdown", "checkbox") else _FIXED_CHOICES.get(kind, {}),
            validation=validation,
            is_identifier=get_cell(row, "identifier").lower() == "y"
            or validation.startswith(("phone", "email", "zip")),
            has_branching_logic=bool(get_cell(row, "branchinglogic")),
        )


def _strip_tags(text: str) -> str:
    return re.sub(r"</?[A-Za-z][^>]*>", "", text).strip()


def _describe_columns(export: TableSample, fields: list[_RedcapField]) -> TableSample:
    titles = {field.name: field.label for field in fields}
    for field in (field for field in fields if field.type == "checkbox"):
        context = f" ({field.label})" if _OTHER_SUBJECT.search(field.label) else ""
        titles |= {column: label + context for column, label in field.list_options(export).items()}
    personal = {field.name for field in fields[1:] if field.is_identifier or is_personal(field.label)}
    unusable = {f.name for f in fields if f.type in ("notes", "file")} | {f"{f.form}_complete" for f in fields}
    exported = [field for field in fields if field.name in export.rows.columns]
    return replace(
        export,
        titles=titles,
        labels={field.name: field.choices | _find_missing_codes(export, field) for field in exported},
        units={field.name: note for field in exported if is_unit(note := field.note.strip("()[]").removeprefix("in "))},
        personal=export.personal | {c for c in export.rows.columns if c.split("___")[0] in personal},
        excluded=frozenset({*unusable, _EVENT, _REPEAT, "redcap_repeat_instrument"}),
    )


def _find_missing_codes(export: TableSample, field: _RedcapField) -> dict[str, str]:
    """Return the values that `field` does not allow. REDCap validates input, so these are missing data codes."""
    values = pl.Series(export.list_values(field.name), dtype=pl.String)
    if field.choices:
        return {value: "Unknown" for value in values if value not in field.choices}
    if field.validation.startswith(("integer", "number")):
        return dict.fromkeys(values.filter(parse_numbers(values).is_null()), "Unknown")
    return {}


def _list_first_events(export: TableSample, record_id: str) -> list[str]:
    """Return the most common first event of each arm. An export lists a record's events in order."""
    if not export.find_column(_EVENT):
        return []
    starts = export.rows.group_by(record_id, maintain_order=True).agg(pl.col(_EVENT).first())[_EVENT].drop_nulls()
    rarest_first = starts.value_counts(name="n").sort("n", _EVENT)[_EVENT]
    return sorted({event.rpartition("_arm_")[2]: event for event in rarest_first}.values())
