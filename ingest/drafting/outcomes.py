"""Drafts an outcome from the columns of a patients table."""

from ingest.date_formats import ORDERS
from ingest.drafting.columns import draft_codes
from ingest.drafting.dates import find_date_role, parse_sample_times
from ingest.drafting.draft import DatasetDraft, DraftEntry, TableDraft, add_question
from ingest.drafting.numbers import parse_numbers
from ingest.drafting.samples import TableSample

OUTCOME_ROLES = ("vital_status", "test_result", "death_time", "discharge_time", "stay_days")
_HORIZON_DAYS = 28  # of the standard outcome death_28d


def add_outcome(draft: DatasetDraft, sample: TableSample) -> tuple[dict[str, DraftEntry], list[str | None]]:
    """Draft an outcome. Return any variable that it needs, and the columns used. `sample` has all stays' rows."""
    patients = draft.patients

    def keep_constant_column(column: str | None) -> str | None:
        if column and patients["id"] and patients.sample.has_varying_values(patients["id"], column):
            draft.notes.append(f"{column} is no outcome in the draft, because a patient's rows disagree on it.")
            return None
        return column

    def add_events(**keys: object) -> TableDraft:
        draft.records["events"].append(table := TableDraft(sample, id=patients["id"], **keys))
        return table

    status, stay = (keep_constant_column(sample.find_role(role)) for role in ("vital_status", "stay_days"))
    death_column, discharge_column = (
        keep_constant_column(patients["index_time"] and find_date_role(sample, role))
        for role in ("death_time", "discharge_time")
    )
    coding = draft_codes("vital_status", sample.get_meanings(status)) if status else None
    # A later stay's length is not relative to the first stay's index time, and a negative length is a code.
    if stay and (patients.get("repeats") or not (parse_numbers(sample.get_cells(stay)).fill_null(-1) >= 0).all()):
        stay = None
    if discharge_column and coding and not death_column:  # without usable dates, the status alone is still an outcome
        discharge_column = (
            discharge_column if _is_after_index(sample, discharge_column, patients["index_time"]) else None
        )
    if coding and (discharge_column or stay) and not death_column:
        event = {"column": status, **coding, "confirm": "Is this how each stay ended?"}
        add_events(time=discharge_column, day=None if discharge_column else stay, event=event)
        draft.outcome = "death_in_hospital"
        return {}, [status, discharge_column or stay]
    if death_column:
        add_question(add_events(time=death_column, name="death"), "Does every patient who died have a date here?")
        if discharge_column:
            add_events(time=discharge_column, name="discharge")
        else:
            _draft_follow_up(draft, death_column)
        draft.outcome = "death_in_hospital" if discharge_column else f"death_{_HORIZON_DAYS}d"
        return {}, [death_column, discharge_column]
    result = sample.find_role("test_result")
    result = (
        keep_constant_column(result) if result and draft_codes("test_result", sample.get_meanings(result)) else None
    )
    variables = draft_outcome_variable(draft, sample, status, result)
    return variables, [entry["column"] for entry in variables.values()]


def draft_outcome_variable(
    draft: DatasetDraft, sample: TableSample, status: str | None, result: str | None
) -> dict[str, DraftEntry]:
    """Makes the column `status`, or else the test's `result`, the outcome of `draft`, if its values are recognised."""
    if status and (coding := draft_codes("vital_status", sample.get_meanings(status))):
        name, column, question = "died", status, "Does true mean that the patient died?"
        coding["codes"] = {value: meaning == "death" for value, meaning in coding["codes"].items()}
    elif result and (coding := draft_codes("test_result", sample.get_meanings(result))):
        name, column, question = "positive_test", result, "Is this the result to predict?"
    else:
        return {}
    draft.outcome, draft.outcomes[name] = name, {"variable": name}
    return {name: {"column": column, "type": "boolean", **coding, "confirm": question}}


def _is_after_index(sample: TableSample, column: str, index_column: str) -> bool:
    """Return whether, in some date order, every date of `column` parses and none precedes the index date."""
    parsed_pairs = ([parse_sample_times(sample, item, order) for item in (index_column, column)] for order in ORDERS)
    return any(not (end["is_unreadable"] | (end["date"] < start["date"])).any() for start, end in parsed_pairs)


def _draft_follow_up(draft: DatasetDraft, death_column: str) -> None:
    """Draft the follow-up keys, which determine the survivors' status at the horizon."""
    patients = draft.patients
    if not patients["follow_up_end"]:
        patients["follow_up"] = "complete"
        add_question(patients, "Is every death recorded, as 'follow_up: complete' says?")
        return
    survivors = patients.sample.filter_rows(patients.sample.rows[death_column].is_null())
    start, end = (parse_sample_times(survivors, patients[key])["date"] for key in ("index_time", "follow_up_end"))
    short_count = ((end - start).dt.total_days() < _HORIZON_DAYS).fill_null(True).sum()
    if short_count > 0.2 * len(patients.sample.rows):
        draft.settings["after_follow_up"] = "censored"
        add_question(
            patients,
            f"{short_count:,} survivors are followed for under {_HORIZON_DAYS} days. Were they lost, as "
            "'after_follow_up: censored' says, or did they stay well (event_free)?",
        )
