"""Drafts a table of patients, or of records about them, from a file that follows no standard."""

from dataclasses import replace
from typing import Any

from ingest import dictionary
from ingest.drafting.columns import draft_variables
from ingest.drafting.dates import find_date_role, select_earliest_rows
from ingest.drafting.draft import DatasetDraft, DisabledEntry, DraftEntry, TableDraft, add_question, get_entry
from ingest.drafting.long_tables import draft_tests
from ingest.drafting.numbers import parse_numbers
from ingest.drafting.outcomes import OUTCOME_ROLES, add_outcome, draft_outcome_variable
from ingest.drafting.recognition import match_level, match_variables
from ingest.drafting.samples import TableSample

ICD_VERSIONS = {"9": "icd9", "10": "icd10"}
_CODE_SYSTEMS = ("icd10", "icd9", "atc", "snomed")
_MAX_ARMS = 8
_PATIENT_ROLES = ("index_time", "follow_up_end", "site", "trial", "arm")


def find_id_column(sample: TableSample) -> str | None:
    return sample.find_role("id") or sample.find_role("record_number")


def find_variable_column(sample: TableSample, name: str) -> str | None:
    return next((c for c in sample.columns if any(match.name == name for match in match_variables(c))), None)


def draft_patients(
    sample: TableSample, layout: str, patient_id: str | None, *, has_other_tables: bool = False
) -> DatasetDraft:
    sample, question = _draft_blank_ids(sample, patient_id)
    index = find_date_role(sample, "index_time")
    person = sample.roles.get("person")
    table = TableDraft(sample, id=patient_id, person=person, repeats=None, index_time=index, confirm=question)
    sample = replace(sample, questions=())  # other tables of these rows do not ask again
    if patient_id and patient_id == sample.find_role("record_number"):
        add_question(table, "This id looks like a hospital number, and will be published. May it be?")
    table["follow_up_end"] = index and find_date_role(sample, "follow_up_end")
    table |= {"site": sample.find_role("site"), "trial": sample.find_role("trial")}
    table["arm"] = draft_arm(sample, sample.find_role("arm"))
    used_columns = [patient_id, person, index, table["follow_up_end"], table["site"], table["trial"]]
    used_columns.append(table["arm"] and table["arm"]["column"])
    draft = DatasetDraft(layout, table)
    has_records = bool(patient_id) and _draft_repeated_ids(table, used_columns, has_other_tables)
    outcome_variables, outcome_columns = add_outcome(draft, sample)
    is_long = has_records and sample.find_role("test") and sample.find_role("value")
    if is_long and patient_id and add_records(draft, sample, patient_id):
        used_columns += map(sample.find_role, ("test", "value", "unit", "time", "day"))
    variables = draft_variables(sample, [*used_columns, *outcome_columns], outcome_variables)
    if has_records and not is_long:
        variables = _move_varying_values(draft, sample, variables)
    if index and "age" not in variables:
        table["birth_date"] = _find_birth_date(sample)
    table["variables"] = outcome_variables | variables
    if person and "age" in variables and not sample.has_varying_values(person, get_entry(variables["age"])["column"]):
        add_question(get_entry(variables["age"]), "All stays of a person have one age. Is it the age at each stay?")
    return draft


def add_records(
    draft: DatasetDraft, sample: TableSample, patient_id: str, time: str | None = None, *, key: str = "id"
) -> TableDraft | None:
    """Add `sample` as measurements, coded records, events or status. Return None if no column is recognised.

    `key` is `id` or `person`: the key of the patients table that the column `patient_id` refers to.
    """
    sample, question = _draft_blank_ids(sample, patient_id)
    time = draft.patients["index_time"] and (time or find_date_role(sample, "time"))
    day = None if time else sample.find_role("day")
    table = TableDraft(sample, **{key: patient_id}, time=time, day=day, confirm=question)
    test, value, unit, event, score = map(sample.find_role, ("test", "value", "unit", "event", "score"))
    kind = "measurements"
    if test and value:
        available_time = time and find_date_role(sample, "available_time")
        table |= {"available_time": available_time if available_time != time else None}
        # An export may have each result both as text and as a number.
        value = max(sample.list_role_columns("value"), key=lambda column: parse_numbers(sample.rows[column]).count())
        table |= {"variable": test, "value": value}
        draft_tests(table, [{"column": unit}] if unit else [])
    elif (time or day) and (coding := draft_code_keys(sample)):
        kind = "coded_records"
        table |= coding
        add_question(table, f"Was each code known at {time or day}? One that is coded at discharge needs that time.")
    elif event and (time or day):
        kind, table["event"] = "events", event
        if blank_count := sample.rows[event].null_count():
            table.exclude_rows(event, [""])
            add_question(table, f"{blank_count:,} rows name no event. Is it right that nothing happened there?")
        if {"death", "discharge"} <= {match_level("event", text) for text in sample.get_meanings(event).values()}:
            draft.outcome = draft.outcome or "death_in_hospital"
    elif score and key == "id" and (time or day) and (scales := _list_compatible_scales(sample.list_values(score))):
        kind, table["score"], table["scale"] = "status", score, scales[0]
        add_question(table, f"Which scale is this: {', '.join(scales)}?")
    else:
        has_outcome = key == "id" and not (draft.outcome or time or day) and sample.is_unique(patient_id)
        outcome = draft_outcome_variable(draft, sample, sample.find_role("vital_status"), None) if has_outcome else {}
        used_columns = [patient_id, time, day, *(entry["column"] for entry in outcome.values())]
        table["variables"] = outcome | draft_variables(sample, used_columns, outcome)
        has_age = "age" in table["variables"] | draft.patients.entries or draft.patients.get("birth_date")
        if key == "id" and draft.patients["index_time"] and not (has_age or time or day):
            table["birth_date"] = _find_birth_date(sample)
    if kind == "measurements" and not table.list_variables():
        return None
    if not (time or day) and key == "id" and sample.rows[patient_id].is_duplicated().any() and not test:
        add_question(
            table, "Patients have several rows, and all would count as baseline. Which column is 'time' or 'day'?"
        )
    elif not (time or day) and (test or find_date_role(sample, "time")):
        add_question(
            table, "These values are undated, so all would count as baseline. Is there a 'time' or 'day' to map?"
        )
    ids = sample.get_cells(patient_id).unique()
    if unknown_count := (~ids.is_in(draft.patients.sample.list_values(draft.patients[key]))).sum():
        table["unknown_patients"] = "ignore"
        add_question(table, f"{unknown_count:,} of its ids are not in the patients table. May their rows be ignored?")
    draft.records[kind].append(table)
    return table


def draft_code_keys(sample: TableSample) -> DraftEntry | None:
    """Draft `code` and `code_system`, if a heading names the system or a column gives the version of ICD."""
    for system in _CODE_SYSTEMS:
        if column := sample.find_role(system):
            return {"code": column, "code_system": system}
    column, version = sample.find_role("icd_code"), sample.find_role("icd_version")
    if column and version and set(sample.list_values(version)) <= ICD_VERSIONS.keys():
        return {"code": column, "code_system": {"column": version, "codes": ICD_VERSIONS}}
    return None


def draft_arm(sample: TableSample, column: str | None) -> DraftEntry | None:
    if column is None or len(meanings := sample.get_meanings(column)) > _MAX_ARMS:
        return None
    levels = {value: match_level("arm", text) for value, text in meanings.items()}
    if "control" not in levels.values() and meanings.get("0") == "0":
        levels["0"] = "control"
    return {
        "column": column,
        "codes": {value: level or "treated" for value, level in levels.items() if level not in ("", "none")},
        "missing": [value for value, level in levels.items() if level in ("", "none")],
        "confirm": "Which arms are treated, and which control?",
    }


def _find_birth_date(sample: TableSample) -> str | None:
    column = sample.find_role("birth_date")
    return column if column and sample.get_cells(column).str.contains(r"\d{4}").all() else None


def _draft_blank_ids(sample: TableSample, patient_id: str | None) -> tuple[TableSample, str | None]:
    """Fill or exclude blank ids. Return the resulting sample, and a question about that choice."""
    if patient_id is None or not (blank_count := sample.rows[patient_id].null_count()):
        return sample, None
    filled = sample.fill_down(patient_id)
    constants = [*(find_variable_column(sample, name) for name in ("age", "sex")), sample.find_role("index_time")]
    agreements = [not filled.has_varying_values(patient_id, column) for column in filter(None, constants)]
    # Only a workbook has merged cells. In text exported from one, they show as rows that repeat the patient above.
    is_merged = all(agreements) and bool(agreements or sample.reader.sheet is not None)
    if is_merged and not filled.rows[patient_id].has_nulls():
        return filled, "Some ids are blank. Are those merged cells, which belong to the patient above?"
    return sample.exclude_rows(patient_id, [""]), f"{blank_count:,} rows have no id. May they be left out?"


def _draft_repeated_ids(table: TableDraft, used_columns: list[str | None], has_other_tables: bool) -> bool:
    """Draft the handling of repeated ids. Return whether such rows are records of one stay."""
    sample, patient_id, index = table.sample, table["id"], table["index_time"]
    if not sample.rows[patient_id].is_duplicated().any():
        return False
    is_long = sample.find_role("test") and sample.find_role("value")
    has_records = bool(is_long or (index and find_date_role(sample, "time")) or sample.find_role("day"))
    has_several_stays = index and sample.has_varying_values(patient_id, index)
    # Day numbers would count from a later stay's index time.
    can_keep_earliest = len(sample.files) == 1 and (find_date_role(sample, "time") or not sample.find_role("day"))
    if has_several_stays and can_keep_earliest and (has_records or has_other_tables):
        table["repeats"], table.sample = "earliest", select_earliest_rows(sample, patient_id, index)
        add_question(table, "Some ids have several index times. Is the cohort each one's earliest?")
        return has_records
    if has_records and not has_several_stays:
        return True
    entries = draft_variables(sample, used_columns).values()
    columns = [entry["column"] for entry in entries if not isinstance(entry, DisabledEntry)]
    columns += filter(None, map(sample.find_role, (*_PATIENT_ROLES, *OUTCOME_ROLES)))
    if any(sample.has_varying_values(patient_id, column) for column in columns):
        table["id"], table["person"] = None, patient_id
        add_question(table, "Some ids have rows that disagree. Is each row a separate stay or test, as 'person' says?")
    else:
        add_question(
            table, "Some ids have several rows. If those are separate stays or tests, turn 'id' into 'person'."
        )
    return False


def _move_varying_values(draft: DatasetDraft, sample: TableSample, variables: dict[str, Any]) -> dict[str, Any]:
    """Move the `variables` that vary within a patient to a measurements table, and return the constant ones."""
    patient_id = draft.patients["id"]
    time = draft.patients["index_time"] and find_date_role(sample, "time")
    day = None if time else sample.find_role("day")
    varying, constant = DraftEntry(), DraftEntry()
    for name, entry in variables.items():
        column = get_entry(entry)["column"]
        # A laboratory value is dated even where each patient happens to have just one.
        is_dated = sample.rows[column].has_nulls() or sample.has_varying_values(patient_id, column)
        if column not in (time, day):
            (varying if is_dated and name not in ("age", "sex") else constant)[name] = entry
    source = {
        key: value for key, value in sample.source.items() if key != "fill_down"
    }  # inherited from the patients table
    table = TableDraft(replace(sample, source=source), id=patient_id, time=time, day=day, variables=varying)
    draft.records["measurements"].append(table)
    return constant


def _list_compatible_scales(values: list[str]) -> list[str]:
    levels: dict[str, set[str]] = {}
    for row in dictionary.read_seed("who_scales"):
        levels.setdefault(row["scale"], set()).add(row["level"])
    scores = {value.removesuffix(".0") for value in values}
    return [scale for scale, known in levels.items() if scale != "support" and scores <= known]
