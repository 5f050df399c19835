"""Detects what would stop the build of a draft, and adds the key that resolves it, with a question."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl

from ingest import dictionary
from ingest.decimal_marks import has_semicolons, infer_decimal_mark
from ingest.drafting.dates import add_time_of_day, draft_date_order, get_date_column, parse_sample_times
from ingest.drafting.draft import DatasetDraft, DisabledEntry, TableDraft, add_question
from ingest.drafting.long_tables import exclude_disabled_tests
from ingest.drafting.numbers import decode_cells, parse_numbers
from ingest.errors import InputError
from ingest.files import SourceFile
from ingest.mappings import VariableMapping
from ingest.readers.source import normalize_heading

# With the 4% of values that a draft lets the build reject, this stays within its limit of 5%.
_MAX_UNDATED_SHARE = 0.01
_MAX_LISTED_TIMES = 20
_COMBINING_RULES = {"number": ("mean", "median, min or max"), "boolean": ("any", "all"), "category": ("max", "min")}


def review_draft(draft: DatasetDraft) -> None:
    _disable_conflicting_columns(draft.patients)
    _draft_date_orders(draft)
    add_time_of_day(draft.patients, "index_time", ["index_time"])
    for table in draft.iterate_tables():
        add_time_of_day(table, "time", ["time", "death_time", "discharge_time"])
    _exclude_unusable_index_times(draft)
    _disable_unreadable_follow_up(draft)
    for table in draft.records["events"]:
        _ignore_events_before_index(draft, table)
    for table in draft.records["measurements"]:
        _exclude_undated_rows(draft, table)
    _draft_repeats(draft)
    for table in draft.iterate_tables():
        _draft_decimal_mark(table)


def finalize_tables(draft: DatasetDraft) -> None:
    """Drop the tables that map nothing, and stop the others from loading unmapped tests."""
    measurements = [
        table for table in draft.records["measurements"] if table.list_variables() or table.get("birth_date")
    ]
    draft.records["measurements"] = measurements
    for table in measurements:
        if table.get("names"):
            exclude_disabled_tests(table)
    patients = draft.patients
    if not patients.list_variables() and not any(
        patients.get(key) for key in ("id", "person", "index_time", "site", "trial", "arm")
    ):
        name = next((name for name, entry in patients.entries.items() if not entry.reason), None)
        if name is None:
            raise InputError(f"{patients.sample.name} has no id, and no column of numbers or categories to map.")
        patients["variables"][name] = patients["variables"][name].entry
        add_question(patients, "No heading was recognised, so the first column is enabled. Is each row a patient?")


def _disable_conflicting_columns(patients: TableDraft) -> None:
    """Disable the columns of the patients table whose values differ between rows of one patient."""
    sample, reason = patients.sample, "rows of one patient disagree"
    if not patients["id"] or not sample.rows[patients["id"]].is_duplicated().any():
        return
    for key in filter(patients.get, ("follow_up_end", "site", "trial", "arm")):
        value = patients[key]
        columns = [value] if isinstance(value, str) else [value["column"]] if key == "arm" else value.values()
        if any(sample.has_varying_values(patients["id"], column) for column in columns):
            patients[key] = DisabledEntry(value, reason)
    for name, _, entry in patients.list_variables():
        if sample.has_varying_values(patients["id"], entry["column"]):
            patients["variables"][name] = DisabledEntry(entry, reason)


def _draft_date_orders(draft: DatasetDraft) -> None:
    """Draft each table's `date_order`. Tables in the patients' file inherit it."""
    patients = draft.patients
    same_file = [table for table in draft.iterate_tables() if table.sample.identity == patients.sample.identity]
    for tables in [same_file, *([table] for table in draft.iterate_tables() if not any(table is t for t in same_file))]:
        keys = ("index_time", "follow_up_end", "birth_date", "time", "available_time", "end_time")
        columns = [(table.sample, table[key]) for table in tables for key in keys if isinstance(table.get(key), str)]
        draft_date_order(tables[0], columns)
        for table in tables[1:]:
            if table["query"]:  # a query inherits nothing
                table["date_order"] = tables[0].get("date_order")


def _parse_times(draft: DatasetDraft, table: TableDraft, key: str) -> pl.DataFrame:
    is_same_file = table.sample.identity == draft.patients.sample.identity
    return parse_sample_times(table.sample, table[key], (draft.patients if is_same_file else table).get("date_order"))


def _exclude_unusable_index_times(draft: DatasetDraft) -> None:
    """Exclude rows with an unusable index time.

    An unreadable one stops the build, and a blank one rejects the patient's dated values.
    """
    patients = draft.patients
    if not patients["index_time"]:
        return
    column, times = get_date_column(patients["index_time"]), _parse_times(draft, patients, "index_time")
    is_blank = pl.col("date").is_null()
    if patients["id"]:  # a blank beside another row's date is merged with it
        times, is_blank = times.with_columns(id=patients.sample.rows[patients["id"]]), is_blank.all().over("id")
    has_dated_values = any(table.get("time") for table in draft.records["measurements"])
    has_many_blanks = (is_blank.mean() > _MAX_UNDATED_SHARE) & has_dated_values
    cells = patients.sample.rows[column].filter(
        times.select(pl.col("is_unreadable") | (is_blank & has_many_blanks)).to_series()
    )
    if 0 < len(values := cells.fill_null("").unique().sort()) <= _MAX_LISTED_TIMES:
        patients.exclude_rows(column, values)
        add_question(patients, f"{len(cells):,} rows have no full date in {column}. May those patients be left out?")
        for table in draft.iterate_tables():
            if table is not patients and (table["id"] or table["person"]):
                table["unknown_patients"] = "ignore"


def _disable_unreadable_follow_up(draft: DatasetDraft) -> None:
    end = draft.patients.get("follow_up_end")
    if isinstance(end, str) and _parse_times(draft, draft.patients, "follow_up_end")["is_unreadable"].any():
        draft.patients["follow_up_end"] = DisabledEntry(end, "some of its cells are not full dates")


def _locate_rows(draft: DatasetDraft, table: TableDraft) -> pl.DataFrame:
    """Return each row's `patient`, `day` since the index date, `seconds` since midnight and `index_seconds`."""
    patients, rows = draft.patients, table.sample.rows
    ids = rows[table["id"]] if table["id"] else pl.int_range(len(rows), eager=True).cast(pl.String)
    no_time = pl.lit(None, pl.Int64)
    located = pl.DataFrame({"patient": ids}).with_columns(day=pl.lit(0.0), seconds=no_time, index_seconds=no_time)
    if table.get("day"):
        return located.with_columns(day=parse_numbers(rows[table["day"]]))
    if not table.get("time"):
        return located
    times = _parse_times(draft, table, "time")
    if table["person"]:
        starts = _find_nearest_stays(draft, times.with_columns(person=rows[table["person"]]))
        located = located.with_columns(starts["patient"])
    elif table["id"]:
        starts = _parse_times(draft, patients, "index_time").with_columns(patient=patients.sample.rows[patients["id"]])
        starts = located.select("patient").join(
            starts.group_by("patient").min(), "patient", "left", maintain_order="left"
        )
    else:  # each row of the patients' file is a patient
        starts = parse_sample_times(table.sample, patients["index_time"], patients.get("date_order"))
    day = (times["date"] - starts["date"]).dt.total_days().cast(pl.Float64)
    return located.with_columns(day=day, seconds=times["seconds"], index_seconds=starts["seconds"])


def _find_nearest_stays(draft: DatasetDraft, times: pl.DataFrame) -> pl.DataFrame:
    """Return the `patient`, index `date` and `seconds` of the person's stay that is nearest to each of `times`."""
    patients, rows = draft.patients, draft.patients.sample.rows
    stays = _parse_times(draft, patients, "index_time").with_columns(
        person=rows[patients["person"]],
        patient=rows[patients["id"]] if patients["id"] else pl.int_range(len(rows), eager=True).cast(pl.String),
    )
    pairs = times.select("person", record_date="date").with_row_index().join(stays, "person", "left")
    distance = (pl.col("date") - pl.col("record_date")).abs()
    return pairs.sort("index", distance, "patient", nulls_last=True).unique("index", keep="first", maintain_order=True)


def _ignore_events_before_index(draft: DatasetDraft, table: TableDraft) -> None:
    if table["person"]:  # such an event belongs to an earlier stay
        return
    is_early = (pl.col("day") < 0) | ((pl.col("day") == 0) & (pl.col("seconds") < pl.col("index_seconds")))
    if (early_count := len(_locate_rows(draft, table).filter(is_early))) and table.get("name") != "death":
        table["before_index"] = "ignore"
        add_question(table, f"{early_count:,} events are dated before the index time. May they be ignored?")


def _list_readings(table: TableDraft, attributes: pl.DataFrame) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """List each enabled entry's key, variable and rows of `attributes` that have a value, with that as `value`.

    `attributes` has a row for each of the table's.
    """
    rows, entries = table.sample.rows, table.list_variables()
    if table.get("names"):
        keys = {normalize_heading(key): key for key, _, _ in entries}
        keys_by_test = {test: keys.get(normalize_heading(test)) for test in table.sample.list_values(table["variable"])}
        tests = rows[table["variable"]].replace_strict(keys_by_test, default=None, return_dtype=pl.String)
        results = attributes.with_columns(key=tests, value=rows[table["value"]])
    for key, variable, entry in entries:
        if table.get("names"):
            entry_rows = results.filter(key=key).drop("key")
        else:
            entry_rows = attributes.with_columns(value=rows[entry["column"]])
        yield key, variable, entry_rows.with_columns(value=decode_cells(entry_rows["value"], entry)).drop_nulls("value")


def _exclude_undated_rows(draft: DatasetDraft, table: TableDraft) -> None:
    if table.get("time"):
        column, is_undated = get_date_column(table["time"]), _parse_times(draft, table, "time")["date"].is_null()
    elif table.get("day"):
        column, is_undated = table["day"], parse_numbers(table.sample.rows[table["day"]]).is_null()
    else:
        return
    readings = _list_readings(table, is_undated.to_frame("is_undated")) if is_undated.any() else []
    if any(len(rows.filter("is_undated")) > _MAX_UNDATED_SHARE * len(rows) for *_, rows in readings):
        values = table.sample.rows[column].filter(is_undated).fill_null("").unique().sort().to_list()
        if len(values) <= _MAX_LISTED_TIMES:
            table.exclude_rows(column, values)
            add_question(table, f"{is_undated.sum():,} rows cannot be dated by {column}. May they be left out?")


def _draft_repeats(draft: DatasetDraft) -> None:
    """Draft `repeats`, with a question, if two candidate baseline readings have the same time and differ."""
    readings: dict[str, list[pl.DataFrame]] = {}
    entries: dict[str, list[tuple[TableDraft, str]]] = {}
    for table in [draft.patients, *draft.records["measurements"]]:
        if table is not draft.patients and table.get("repeats"):
            continue
        flag = table.get("baseline_flag")
        located = _locate_rows(draft, table).with_columns(
            is_flagged=table.sample.rows[flag].eq_missing("Y") if flag else pl.lit(False),
            is_dated=pl.lit(bool(table.get("time") or table.get("day"))),
        )
        for key, variable, rows in _list_readings(table, located):
            rows = rows.filter((pl.col("day").abs() <= 1) | pl.col("is_flagged"))
            readings.setdefault(variable, []).append(
                rows.with_columns(value=_normalise_values(variable, rows["value"]))
            )
            entries.setdefault(variable, []).append((table, key))
    for variable in (variable for variable in readings if variable in dictionary.get_variables()):
        if patient_count := _count_conflicts(pl.concat(readings[variable]).drop_nulls("value")):
            _draft_repeat_rule(draft, variable, entries[variable], patient_count)


def _count_conflicts(readings: pl.DataFrame) -> int:
    """Count the patients whose readings nearest the index time differ. A date alone ties with any time that day."""
    seconds, is_flagged = pl.col("seconds"), pl.col("is_flagged")
    days = pl.col("day") + ((seconds - pl.col("index_seconds")) / 86_400).fill_null(0)
    has_date_alone = (seconds.is_null() & pl.col("is_dated")).any().over("patient")
    closest = (
        readings.filter(is_flagged == is_flagged.any().over("patient"))
        .filter(days.abs() == days.abs().min().over("patient"))
        .filter(days == days.min().over("patient"))
        .filter(has_date_alone | (seconds.fill_null(-1) == seconds.fill_null(-1).min().over("patient")))
    )
    return len(closest.group_by("patient").agg(pl.col("value").n_unique()).filter(pl.col("value") > 1))


def _normalise_values(variable: str, values: pl.Series) -> pl.Series:
    """Normalise `values` so that different spellings of one value compare equal."""
    if (known := dictionary.get_variables().get(variable)) is None:
        return values
    if known.type == "number":
        return values.str.extract(r"^([<>≤≥]?)") + parse_numbers(values).cast(pl.String)
    vocabulary = "boolean" if known.type == "boolean" else variable
    levels = {value: dictionary.find_level(vocabulary, value.removesuffix(".0")) or None for value in values.unique()}
    return values.replace_strict(levels, default=None, return_dtype=pl.String)


def _draft_repeat_rule(
    draft: DatasetDraft, variable: str, entries: list[tuple[TableDraft, str]], patient_count: int
) -> None:
    problem = f"{patient_count:,} patients have different values of {variable} at the same time"
    default, others = _COMBINING_RULES[dictionary.get_variables()[variable].type]
    try:
        VariableMapping.model_validate({"repeats": default}).check_variable(variable, has_unit_column=True)
    except ValueError:  # a category whose levels have no order
        for table, key in entries:
            if table is not draft.patients:
                table.entries[key] = DisabledEntry(table.entries[key], problem)
        return
    for table, key in entries:
        table.entries[key]["repeats"] = default
    table, key = entries[-1]
    add_question(table.entries[key], f"{problem}. Should 'repeats' combine them by {default}, or by {others}?")


def _draft_decimal_mark(table: TableDraft) -> None:
    sample = table.sample
    numbers = {name for name, variable in dictionary.get_variables().items() if variable.type == "number"}
    row_numbers = pl.int_range(len(sample.rows), eager=True).to_frame("source_row")
    cells = [
        rows.select("source_row", written="value", variable=pl.lit(key))
        for key, variable, rows in _list_readings(table, row_numbers)
        if variable in numbers
    ]
    file = SourceFile(sample.name, Path(sample.files[0]), sample.reader, {})
    if not cells or not (has_semicolons(file) or any(item["written"].str.contains(",").any() for item in cells)):
        return
    try:
        with duckdb.connect() as connection:
            infer_decimal_mark(file, [connection.from_arrow(pl.concat(cells).to_arrow())])
    except InputError:
        table["decimal"] = "."
        add_question(table, "Numbers such as 1,250 or 1.250 can be read two ways. Is the decimal mark a point?")
