"""Drafts the mapping of OMOP CDM 5.4 tables: each person's first inpatient visit, with its records and end."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ingest import dictionary
from ingest.drafting.dates import TimeSpec, parse_sample_times, select_earliest_rows
from ingest.drafting.draft import DatasetDraft, DraftEntry, TableDraft, add_question
from ingest.drafting.long_tables import draft_tests
from ingest.drafting.named_tables import describe_unused_files, index_tables, read_named_tables
from ingest.drafting.queries import query_samples
from ingest.drafting.samples import TableSample
from ingest.errors import InputError, wrap_read_errors
from ingest.files import open_source
from ingest.mappings import TableMapping
from ingest.readers.source import normalize_heading
from py_models.model.sql import format_literal

_ID = "person_id"
_INPATIENT_VISITS = ["9201", "262"]  # the second came through the emergency room
_OPERATORS = {"0": "=", "4172703": "=", "4171756": "<", "4171754": "<=", "4172704": ">", "4171755": ">="}
_PERSON_CODES = {
    "sex": ("gender_concept_id", {"8507": "male", "8532": "female"}),
    "ethnicity": (
        "race_concept_id",
        {"8527": "white", "8516": "black", "8515": "asian", "8657": "other", "8557": "other"},
    ),
    "hispanic_origin": ("ethnicity_concept_id", {"38003563": "hispanic", "38003564": "non_hispanic"}),
}
_CODE_SYSTEMS = {"ICD9CM": "icd9", "ICD10": "icd10", "ICD10CM": "icd10"}
_STILL_PATIENT = "32220"
_PATIENT_DIED = "4216643"
# The UCUM codes of common unit concepts, for an export that comes without CONCEPT.
_UNITS = {
    **{"8541": "/min", "8554": "%", "8582": "cm", "8636": "g/L", "8713": "g/dL", "8748": "ug/L", "8751": "mg/L"},
    **{"8753": "mmol/L", "8840": "mg/dL", "8845": "pg/mL", "8848": "10*3/uL", "8876": "mm[Hg]", "9529": "kg"},
    **{"9531": "kg/m2", "586323": "Cel"},
}
_REQUIRED_COLUMNS = {
    "visit_occurrence": [_ID, "visit_concept_id", "visit_start_date", "visit_end_date"],
    "person": [_ID, "year_of_birth", *(column for column, _ in _PERSON_CODES.values())],
    "death": [_ID, "death_date"],
    "measurement": [_ID, "measurement_concept_id", "measurement_date", "value_as_number"],
    "condition_occurrence": [_ID, "condition_concept_id", "condition_start_date"],
    "drug_exposure": [_ID, "drug_concept_id", "drug_exposure_start_date"],
    "cdm_source": [],
}


@dataclass(frozen=True)
class _Concept:
    vocabulary: str
    code: str
    name: str | None


def is_cdm(paths: Collection[Path]) -> bool:
    return {"person", "visit_occurrence"} <= index_tables(paths).keys()


def draft_omop(paths: Mapping[Path, str]) -> tuple[DatasetDraft, list[TableSample], list[str]]:
    """Draft an OMOP dataset. `paths` maps files to their study-file names. Also return samples and read errors."""
    tables = index_tables(paths)
    samples, errors = read_named_tables(paths, _REQUIRED_COLUMNS, ("person", "visit_occurrence"), "OMOP CDM 5.4")
    draft = _draft_visits(samples["visit_occurrence"])
    draft.records["measurements"].append(_draft_person(samples["person"], draft))
    _add_visit_end_events(draft, samples["visit_occurrence"], samples.get("death"), samples.get("cdm_source"))
    if "measurement" in samples:
        draft.records["measurements"].append(_draft_measurements(samples["measurement"], draft, tables.get("concept")))
    _add_coded_records(draft, samples, paths)
    if source := samples.get("cdm_source"):
        draft.omission_reasons[source.identity] = "only its release dates are read"
    draft.notes += describe_unused_files(paths, [tables.get(table) for table in (*_REQUIRED_COLUMNS, "concept")])
    if "concept" in tables:
        draft.notes.append(f"{tables['concept'].name} is read only for the names and codes of concepts.")
    return draft, list(samples.values()), errors


def _draft_time(sample: TableSample, stem: str) -> TimeSpec:
    """Draft the time key for the columns named `stem`.

    The CDM requires the date; the datetime is blank or midnight if the time is unknown.
    """
    date = f"{stem}_date"
    if (timestamp := f"{stem}_datetime") in sample.columns:
        # One of the two may be in UTC; the date is the one that the CDM requires.
        is_same_day = parse_sample_times(sample, timestamp)["date"] == parse_sample_times(sample, date)["date"]
        return {"date": date, "time": timestamp} if is_same_day.all() else date
    return {"date": date, "time": f"{stem}_time"} if f"{stem}_time" in sample.columns else date


def _draft_visits(visits: TableSample) -> DatasetDraft:
    question = "Is the cohort each person's first inpatient visit? 'only_rows' chooses the visits."
    if len((inpatient := visits.select_rows("visit_concept_id", _INPATIENT_VISITS)).rows):
        visits = inpatient
    else:
        question = "No visit is an inpatient one. Is the cohort each person's first visit? 'only_rows' can choose."
    start = _draft_time(visits, "visit_start")
    patients = TableDraft(select_earliest_rows(visits, _ID, start), id=_ID, repeats="earliest", index_time=start)
    patients["follow_up_end"] = _draft_time(visits, "visit_end")
    patients |= {"site": "care_site_id" if "care_site_id" in visits.columns else None, "confirm": question}
    return DatasetDraft("OMOP CDM", patients)


def _draft_records(sample: TableSample, draft: DatasetDraft, **keys: object) -> TableDraft:
    in_cohort = sample.filter_rows(sample.rows[_ID].is_in(draft.patients.sample.list_values(_ID)))
    return TableDraft(in_cohort, id=_ID, unknown_patients="ignore", **keys)


def _draft_person(persons: TableSample, draft: DatasetDraft) -> TableDraft:
    birth_date: TimeSpec = "year_of_birth"
    if persons.find_column("birth_datetime") and not persons.rows["birth_datetime"].has_nulls():
        birth_date = "birth_datetime"
    elif "month_of_birth" in persons.columns and persons.find_column("day_of_birth"):
        birth_date = {part: f"{part}_of_birth" for part in ("year", "month", "day")}
    variables = {name: _draft_concepts(persons, column, codes) for name, (column, codes) in _PERSON_CODES.items()}
    return _draft_records(persons, draft, birth_date=birth_date, variables=variables)


def _draft_concepts(persons: TableSample, column: str, codes: dict[str, str]) -> DraftEntry:
    others = sorted(set(persons.list_values(column)) - {"0", *codes})
    question = f"The concepts {', '.join(others)} are taken as missing. Should they be?" if others else None
    return {"column": column, "codes": codes, "missing": ["0", *others], "confirm": question}


def _add_visit_end_events(
    draft: DatasetDraft, all_visits: TableSample, deaths: TableSample | None, source: TableSample | None
) -> None:
    """Add a live discharge at the end of each visit, unless the patient died or was still in hospital."""
    visits = all_visits
    for column, values in draft.patients.get("only_rows", {}).items():
        visits = visits.select_rows(column, values)
    end = draft.patients["follow_up_end"]
    discharges = TableDraft(visits, id=_ID, unknown_patients="ignore", time=end, name="discharge")
    draft.records["events"].append(discharges)
    _exclude_ongoing_visits(draft, discharges, all_visits, source)
    if deaths:
        draft.records["events"].append(_draft_records(deaths, draft, time=_draft_time(deaths, "death"), name="death"))
        draft.outcome = "death_in_hospital"
    if destination := _find_deaths_at_discharge(visits):
        discharges.exclude_rows(*destination)
        _add_deaths_at_discharge(draft, visits.select_rows(*destination), deaths)


def _exclude_ongoing_visits(
    draft: DatasetDraft, discharges: TableDraft, all_visits: TableSample, source: TableSample | None
) -> None:
    """Exclude ongoing visits from `discharges`.

    The CDM ends them on the extraction date, and may give them the type "Still patient".
    """
    visits = discharges.sample
    visit_type = visits.find_column("visit_type_concept_id")
    if visit_type and (ongoing_count := (visits.rows[visit_type] == _STILL_PATIENT).sum()):
        discharges.exclude_rows(visit_type, [_STILL_PATIENT])
        add_question(
            discharges,
            f"{ongoing_count:,} visits have the type {_STILL_PATIENT}, Still patient. Were they ongoing on the day "
            "of the extract? 'except_rows' gives them no discharge, so they are censored.",
        )
        return
    ends = parse_sample_times(visits, "visit_end_date")["date"]
    last_day = parse_sample_times(all_visits, "visit_end_date")["date"].max()
    is_last = (ends == last_day).fill_null(False)
    if not (last_count := int(is_last.sum())):
        return
    extract_days = [
        parse_sample_times(source, column)["date"][0]
        for column in ("source_release_date", "cdm_release_date")
        if source and column in source.columns
    ]
    lacks_destination = False
    if column := _find_destination_column(visits, "concept_id"):
        has_destination = visits.rows[column].fill_null("0") != "0"
        is_typical = 2 * has_destination.filter(~is_last).sum() > (~is_last).sum()
        lacks_destination = is_typical and not has_destination.filter(is_last).any()
    summary = f"{last_count:,} visits end on {last_day!s}, the last day in the data."
    if last_day in extract_days or lacks_destination:
        discharges.exclude_rows("visit_end_date", visits.filter_rows(is_last).list_values("visit_end_date"))
        question = "Were they ongoing on the day of the extract? 'except_rows' gives them no discharge"
        add_question(discharges, f"{summary} {question}, so they are censored.")
    elif last_count > max(1, 3 * (~is_last).sum() / max(1, ends.n_unique() - 1)):
        question = "Were they discharged? If they were ongoing, add that visit_end_date to 'except_rows' of discharge."
        add_question(draft.patients, f"{summary} {question}")


def _find_destination_column(visits: TableSample, suffix: str) -> str | None:
    return visits.find_column(f"discharged_to_{suffix}") or visits.find_column(f"discharge_to_{suffix}")  # 5.4, 5.3


def _find_deaths_at_discharge(visits: TableSample) -> tuple[str, list[str]] | None:
    """Return the column and values that mark a visit as ending in death."""
    concept, text = (_find_destination_column(visits, suffix) for suffix in ("concept_id", "source_value"))
    if concept and _PATIENT_DIED in visits.list_values(concept):
        return concept, [_PATIENT_DIED]
    values = [value for value in visits.list_values(text) if dictionary.find_level("event", value) == "death"]
    return (text, values) if text and values else None


def _add_deaths_at_discharge(draft: DatasetDraft, visits: TableSample, deaths: TableSample | None) -> None:
    """Add deaths from the visits that ended in death, if the DEATH table lacks any of them."""
    recorded = (
        dict(zip(deaths.rows[_ID], parse_sample_times(deaths, "death_date")["date"], strict=True)) if deaths else {}
    )
    ended = dict(zip(visits.rows[_ID], parse_sample_times(visits, "visit_end_date")["date"], strict=True))
    if not (absent_count := len(ended.keys() - recorded.keys())):
        return
    if any(recorded.get(person, day) != day for person, day in ended.items()):
        add_question(
            draft.patients,
            f"{absent_count:,} persons have a visit that ended in death but no row in DEATH, and for others the two "
            "tables disagree on the day. May the former be censored? If not, add them to DEATH.",
        )
        return
    draft.records["events"].append(_draft_records(visits, draft, time=draft.patients["follow_up_end"], name="death"))
    draft.outcome = "death_in_hospital"


def _draft_measurements(results: TableSample, draft: DatasetDraft, concept_path: Path | None) -> TableDraft:
    """Draft the measurements table. Tests are matched by LOINC code, from CONCEPT or else from the source value."""
    test = "measurement_concept_id"
    table = _draft_records(results, draft, time=None, variable=test, value="value_as_number", unit=None)
    table["time"] = _draft_time(table.sample, "measurement")
    if results.find_column("operator_concept_id"):
        table["comparator"] = {"column": "operator_concept_id", "codes": _OPERATORS}
    unit_ids = [item for item in results.list_values(results.find_column("unit_concept_id")) if item != "0"]
    concepts = _read_concepts(concept_path, [*results.list_values(test), *unit_ids]) if concept_path else {}
    descriptions: dict[str, list[str]] = {}
    if results.find_column("measurement_source_value"):
        pairs = results.rows.select(test, "measurement_source_value").drop_nulls().unique().sort(pl.all())
        descriptions = {concept_id: [text] for concept_id, text in pairs.rows()}
    for concept_id, concept in concepts.items():
        codes = [concept.code] if concept.vocabulary == "LOINC" else descriptions.get(concept_id, [])
        descriptions[concept_id] = [*codes, *filter(None, [concept.name])]
    descriptions["0"] = ["unmapped tests"]  # which all have this concept
    draft_tests(table, _draft_unit_columns(results, unit_ids, concepts), descriptions)
    return table


def _draft_unit_columns(
    results: TableSample, unit_ids: list[str], concepts: Mapping[str, _Concept]
) -> list[DraftEntry]:
    """Draft the unit columns: the standard concept first, and the source text as a fallback."""
    known = _UNITS | {concept_id: concept.code for concept_id, concept in concepts.items()}
    has_text = "unit_source_value" in results.columns
    columns: list[DraftEntry] = []
    if unit_ids:
        without_text = results.filter_rows(pl.col("unit_source_value").is_null()) if has_text else results
        codes = {item: f"concept {item}" for item in without_text.list_values("unit_concept_id") if item != "0"}
        codes |= {item: known[item] for item in unit_ids if item in known}
        missing = ["0", *(item for item in unit_ids if item not in codes)]
        columns.append({"column": "unit_concept_id", "codes": dict(sorted(codes.items())), "missing": missing})
    return [*columns, {"column": "unit_source_value"}] if has_text else columns


def _add_coded_records(draft: DatasetDraft, samples: Mapping[str, TableSample], paths: Mapping[Path, str]) -> None:
    """Add conditions and drugs by their standard concept ids, and by their source codes where CONCEPT has those."""
    for domain, name in (("condition", "condition_occurrence"), ("drug", "drug_exposure")):
        if (records := samples.get(name)) is None:
            continue
        sources = {name: records, "visit_occurrence": samples["visit_occurrence"]}
        time = _compile_condition_date(records, sources["visit_occurrence"]) if domain == "condition" else None
        code = {"column": f"{domain}_concept_id", "missing": ["0"]}
        if time is None:
            table = _draft_records(records, draft, time=_draft_time(records, f"{name}_start"))
        else:
            query = f"select person_id, condition_concept_id,\n{time}\nfrom {name}"
            try:
                table = _draft_records(query_samples(query, sources), draft, time="known_date")
            except InputError as error:
                draft.omission_reasons[records.identity] = str(error)
                continue
        table |= {"code": code, "code_system": "omop"}
        draft.records["coded_records"].append(table)
        source_concept = f"{domain}_source_concept_id"
        if source_concept in records.columns and (concepts := _sample_concepts(records, source_concept, paths)):
            date = time or f"  {name}_start_date as known_date"
            query = f"select person_id, vocabulary_id, concept_code,\n{date}\nfrom {name}"
            query += f"\njoin concept on concept_id = {source_concept}\nwhere concept_id <> '0'"
            table = _draft_records(query_samples(query, sources | {"concept": concepts}), draft, time="known_date")
            systems = {item: _CODE_SYSTEMS.get(item, item.lower()) for item in concepts.list_values("vocabulary_id")}
            table |= {"code": "concept_code", "code_system": {"column": "vocabulary_id", "codes": systems}}
            draft.records["coded_records"].append(table)


def _compile_condition_date(conditions: TableSample, visits: TableSample) -> str:
    """Return SQL for the date from which a condition is known.

    An ETL often dates a discharge diagnosis to the admission, so a condition is known only after its visit has ended.
    """
    has_visit_id = all("visit_occurrence_id" in sample.columns for sample in (conditions, visits))
    is_linked = (
        "visit.visit_occurrence_id = condition_occurrence.visit_occurrence_id\n      or " if has_visit_id else ""
    )
    return f"""\
  -- A condition may be coded at discharge, so it counts from the day after its visit.
  1 + greatest(condition_start_date::date, (
    select max(visit_end_date::date) from visit_occurrence as visit
    where visit.person_id = condition_occurrence.person_id and (
      {is_linked}visit_concept_id in ({", ".join(map(format_literal, _INPATIENT_VISITS))})
      and condition_start_date::date between visit_start_date::date and visit_end_date::date
    )
  )) as known_date"""


def _sample_concepts(records: TableSample, column: str, paths: Mapping[Path, str]) -> TableSample | None:
    """Return the rows of CONCEPT that `column` of `records` refers to, if there are any."""
    path = index_tables(paths).get("concept")
    if not path or not (
        concepts := _read_concepts(path, [item for item in records.list_values(column) if item != "0"])
    ):
        return None
    rows = [(concept_id, concept.vocabulary, concept.code) for concept_id, concept in concepts.items()]
    frame = pl.DataFrame(rows, ["concept_id", "vocabulary_id", "concept_code"], orient="row")
    return TableSample({"file": paths[path], "sheet": None}, frame, records.reader)


def _read_concepts(path: Path, concept_ids: list[str]) -> dict[str, _Concept]:
    """Streams CONCEPT, which may have millions of rows."""
    columns, concepts = ["concept_id", "vocabulary_id", "concept_code"], {}
    with wrap_read_errors(str(path)):
        source = open_source(path, TableMapping(file=[]), columns)
        header = [normalize_heading(heading) for heading in source.header]
        if absent := [column for column in columns if column not in header]:
            raise InputError(f"there is no column '{absent[0]}', which OMOP CDM 5.4 has")
        columns += ["concept_name"] if "concept_name" in header else []
        for block in source.read([header.index(column) for column in columns]):
            rows = pa.table(dict(zip(columns, block, strict=True)))
            for row in rows.filter(pc.is_in(rows["concept_id"], pa.array(concept_ids, pa.string()))).to_pylist():
                concepts[row["concept_id"]] = _Concept(
                    row["vocabulary_id"], row["concept_code"], row.get("concept_name")
                )
    return concepts
