"""Drafts the mapping of MEDS, the Medical Event Data Standard: one long table of coded events, in Parquet shards."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet

from ingest.drafting.draft import DatasetDraft, TableDraft, add_question
from ingest.drafting.long_tables import draft_tests
from ingest.drafting.named_tables import describe_unused_files
from ingest.drafting.queries import query_samples
from ingest.drafting.recognition import match_variables
from ingest.drafting.samples import MAX_CELLS, TableSample, read_samples
from ingest.errors import InputError, wrap_read_errors
from ingest.heading_units import is_unit
from ingest.readers.archives import make_seekable
from py_models.model.sql import format_literal

DATA_COLUMNS = ("subject_id", "time", "code")
LABEL_COLUMNS = ("subject_id", "prediction_time", "boolean_value")
BIRTH_CODE, DEATH_CODE = "MEDS_BIRTH", "MEDS_DEATH"
_PERSON = "subject_id"
# The standard fixes no other code. By convention a code's parts are joined by //, and the first is its kind.
_KIND = "split_part(code, '//', 1)"
_ADMISSION = r"(?i)^(\w+_)?admi(ssion|t)$|^visit/(ip|erip)$"
_DISCHARGE = r"(?i)^((hospital|inpatient)_)?discharge$"
_SEX = "(?i)^(gender|sex)/"
_DIAGNOSIS = "^(?:DIAGNOSIS//)?ICD/*(9|10)(?:CM)?/+(.+)"
_MAX_LISTED_KINDS = 8


def is_meds(paths: Collection[Path]) -> bool:
    return any(_is_shard(_read_schema(path)) for path in paths)


def draft_meds(paths: Mapping[Path, str]) -> tuple[DatasetDraft, list[TableSample], list[str]]:
    """Draft a MEDS dataset. `paths` maps files to their study-file names. Also return samples and read errors."""
    schemas = {path: _read_schema(path) for path in paths}
    shards = [path for path in paths if _is_shard(schemas[path])]
    labels = [path for path in paths if set(LABEL_COLUMNS) <= set(schemas[path].names)]
    metadata = [path for path in paths if path.name == "codes.parquet" and "code" in schemas[path].names]
    sources = {name: _read_shards(files, paths) for name, files in (("events", shards), ("labels", labels)) if files}
    draft = _draft_labels(sources) if labels else _draft_stays(sources)
    _add_events(draft, sources)
    _add_static_values(draft, sources)
    if "numeric_value" in sources["events"].columns:
        _add_numeric_values(draft, sources, _read_code_metadata(metadata[0]) if metadata else {})
    _add_coded_records(draft, sources)
    draft.notes += describe_unused_files(paths, [*shards, *labels, *metadata[:1]])
    return draft, list(sources.values()), []


def _read_schema(path: Path) -> pa.Schema:
    """Return the schema of a Parquet file. Any other or unreadable file has no columns."""
    try:
        with wrap_read_errors(str(path)):
            return pyarrow.parquet.read_schema(make_seekable(path)) if path.suffix == ".parquet" else pa.schema([])
    except InputError:
        return pa.schema([])


def _is_shard(schema: pa.Schema) -> bool:
    return set(DATA_COLUMNS) <= set(schema.names) and pa.types.is_timestamp(schema.field("time").type)


def _read_shards(shards: list[Path], paths: Mapping[Path, str]) -> TableSample:
    """Return one sample of the first of `shards`, whose `file` names all of them."""
    samples, is_truncated = list[TableSample](), False
    for path in shards:
        if is_truncated := sum(sample.rows.height * sample.rows.width for sample in samples) > MAX_CELLS:
            break
        found, errors = read_samples(path, paths[path])
        if errors and not errors[0].endswith("but no rows."):
            raise InputError(errors[0])
        samples += found
    if not samples:
        raise InputError(f"{shards[0]}: there are no rows.")
    sample = samples[0].concatenate_rows(samples[1:])
    files: str | list[str] = [paths[path] for path in shards]
    directory = Path(os.path.commonpath(shards))
    if len(shards) == 1:
        files = files[0]
    elif set(directory.rglob("*.parquet")) == set(shards) and not re.search(r"[*?\[]", files[0]):
        files = f"{Path(os.path.commonpath(files)).as_posix()}/**/*.parquet"
    is_truncated = is_truncated or any(item.is_truncated for item in samples)
    return replace(sample, source={"file": files, "sheet": None}, is_truncated=is_truncated)


def _count_kinds(sources: Mapping[str, TableSample]) -> dict[str, int]:
    """Count the timed events of each kind, the commonest first."""
    kinds = sources["events"].rows.drop_nulls("time").select(pl.col("code").str.split("//").list.first()).drop_nulls()
    return dict(kinds.group_by("code").len().sort("len", "code", descending=[True, False]).rows())


def _draft_patients(sources: Mapping[str, TableSample], starts: str, columns: str = "") -> DatasetDraft:
    """Draft a patient for each row of `starts`, which is SQL for `subject_id`, `index_time` and further `columns`."""
    number = f"row_number() over (partition by subject_id order by index_time{columns})"
    query = f"select subject_id || '-' || {number} as stay_id,\n  subject_id, index_time{columns}"
    if has_births := BIRTH_CODE in _count_kinds(sources):
        query += ", birth_time"
    query += f"\nfrom ({starts})"
    if has_births:
        births = f"select subject_id, min(time) as birth_time from events where code = '{BIRTH_CODE}' group by all"
        query += f"\nleft join ({births}) using (subject_id)"
    patients = TableDraft(query_samples(query, sources), id="stay_id", person=_PERSON, index_time="index_time")
    patients["birth_date"] = "birth_time" if has_births else None
    return DatasetDraft("MEDS", patients)


def _draft_labels(sources: Mapping[str, TableSample]) -> DatasetDraft:
    """Draft a patient for each label, whose prediction time is the index time."""
    starts = "select subject_id, prediction_time as index_time, boolean_value from labels"
    draft = _draft_patients(sources, starts, ", boolean_value")
    draft.patients["variables"] = {"label": {"column": "boolean_value", "type": "boolean"}}
    if len(draft.patients.sample.rows.unique([_PERSON, "index_time"])) < len(draft.patients.sample.rows):
        add_question(draft.patients, "Some subjects have several labels at one time. Are the label files of one task?")
    draft.outcome, draft.outcomes = "label", {"label": {"variable": "label"}}
    # A baseline would take values from the hours after the prediction time.
    draft.analysis_settings = {"prediction_times": {"hours": [0]}}
    return draft


def _draft_stays(sources: Mapping[str, TableSample]) -> DatasetDraft:
    """Draft a patient for each admission, or else for each subject from their first event."""
    counts = _count_kinds(sources)
    if not (kinds := [kind for kind in counts if kind not in (BIRTH_CODE, DEATH_CODE)]):
        raise InputError(
            f"{sources['events'].name} has no timed event, other than births and deaths, for an index time."
        )
    admissions = sorted(
        (kind for kind in kinds if re.search(_ADMISSION, kind)),
        key=lambda kind: kind.upper() not in ("HOSPITAL_ADMISSION", "ADMISSION"),
    )
    if admissions:
        condition = f"{_KIND} = {format_literal(admissions[0])} and time is not null"
        draft = _draft_patients(
            sources, f"\n  select distinct subject_id, time as index_time from events\n  where {condition}\n"
        )
        if others := admissions[1:]:
            add_question(draft.patients, f"Is the index time each {admissions[0]}, and not {' or '.join(others)}?")
        subjects = sources["events"].get_cells(_PERSON).n_unique()
        if absent_count := subjects - draft.patients.sample.get_cells(_PERSON).n_unique():
            draft.notes.append(f"{absent_count:,} subjects have no {admissions[0]}, and are not in the cohort.")
        return draft
    starts = f"""
  select subject_id, min(time) as index_time from events
  anti join (select subject_id, time from events where code = '{BIRTH_CODE}') using (subject_id, time)
  where time is not null group by all
"""
    draft = _draft_patients(sources, starts)
    add_question(
        draft.patients,
        "No code is an admission. Is the index time each subject's first event after birth? If not, choose a code in "
        f"the query; the commonest kinds are {', '.join(kinds[:_MAX_LISTED_KINDS])}.",
    )
    return draft


def _draft_records(draft: DatasetDraft, sources: Mapping[str, TableSample], query: str, **keys: object) -> TableDraft:
    sample = query_samples(query, sources)
    in_cohort = sample.filter_rows(sample.rows[_PERSON].is_in(draft.patients.sample.list_values(_PERSON)))
    return TableDraft(in_cohort, person=_PERSON, unknown_patients="ignore", **keys)


def _list_discharge_kinds(sources: Mapping[str, TableSample]) -> list[str]:
    return [kind for kind in _count_kinds(sources) if re.search(_DISCHARGE, kind)]


def _add_events(draft: DatasetDraft, sources: Mapping[str, TableSample]) -> None:
    if draft.outcome or DEATH_CODE not in _count_kinds(sources):
        return
    query = f"select subject_id, time, time::date as date\nfrom events\nwhere code = '{DEATH_CODE}'"
    # A death that is known only by its date is at midnight, which a separate date marks as no time of day.
    deaths = _draft_records(draft, sources, query, time={"date": "date", "time": "time"}, name="death")
    draft.records["events"].append(deaths)
    if discharges := _list_discharge_kinds(sources):
        query = f"select subject_id, time\nfrom events\nwhere {_KIND} in ({', '.join(map(format_literal, discharges))})"
        draft.records["events"].append(_draft_records(draft, sources, query, time="time", name="discharge"))
        draft.outcome = "death_in_hospital"
    else:
        draft.patients["follow_up"], draft.outcome = "complete", "death_28d"
        add_question(draft.patients, "Is every death recorded, as 'follow_up: complete' says?")


def _add_static_values(draft: DatasetDraft, sources: Mapping[str, TableSample]) -> None:
    """Add the rows that have no time, such as GENDER//F, as undated values. Some ETLs date the sex to the birth."""
    name, level = "split_part(code, '/', 1)", "regexp_extract(code, '/+(.*)', 1)"
    if "text_value" in sources["events"].columns:
        level = f"coalesce(nullif({level}, ''), text_value)"
    if "numeric_value" in sources["events"].columns:
        name, level = f"if(numeric_value is null, {name}, code)", f"coalesce(numeric_value, {level})"
    query = f"""
        select distinct subject_id, {name} as name,
          {level} as value
        from events
        where time is null or regexp_matches(code, '{_SEX}')
    """
    table = _draft_records(draft, sources, query, variable="name", value="value")
    draft_tests(table, [], {code: _list_headings(code, None, []) for code in table.sample.list_values("name")})
    draft.records["measurements"].append(table)


def _add_numeric_values(
    draft: DatasetDraft, sources: Mapping[str, TableSample], metadata: Mapping[str, tuple[str | None, list[str]]]
) -> None:
    unit = sources["events"].find_role("unit")
    columns = ", ".join(filter(None, ["subject_id, time, code, numeric_value", unit and f'"{unit}"']))
    query = f"select {columns}\nfrom events\nwhere time is not null and numeric_value is not null"
    table = _draft_records(draft, sources, query, time="time", variable="code", value="numeric_value")
    headings = {
        code: _list_headings(code, *metadata.get(code, (None, []))) for code in table.sample.list_values("code")
    }
    draft_tests(table, [{"column": unit}] if unit else [], headings)
    described = [code for code, _, _ in table.list_variables() if not headings[code][0].startswith("LOINC")]
    if described:
        add_question(
            table,
            f"{len(described):,} tests are known by name alone. Is each one on blood, or a vital sign?",
        )
    draft.records["measurements"].append(table)


def _list_headings(code: str, description: str | None, parent_codes: list[str]) -> list[str]:
    """Return the texts by which `code` is recognised, with any unit that ends it, as in LAB//50912//mg/dL."""
    parts = code.split("//")
    has_unit = len(parts) > 1 and is_unit(parts[-1]) and not match_variables(parts[-1])
    suffix = f" ({parts.pop()})" if has_unit else ""
    if loinc := next((item for item in [code, *parent_codes] if item.startswith("LOINC/")), None):
        # A test whose LOINC code is unknown is another test, whatever its description says.
        return [f"{loinc}{suffix}", f"test {description or code}"]
    name = parts[-2] if parts[-1] == "UNK" and len(parts) > 2 else parts[-1]
    return [f"{text}{suffix}" for text in (name, description) if text]


def _read_code_metadata(path: Path) -> dict[str, tuple[str | None, list[str]]]:
    """Return each code's description and parent codes."""
    with wrap_read_errors(str(path)):
        file = pyarrow.parquet.ParquetFile(make_seekable(path))
        columns = [name for name in ("code", "description", "parent_codes") if name in file.schema_arrow.names]
        rows = file.read(columns).to_pylist()
    return {row["code"]: (row.get("description"), list(filter(None, row.get("parent_codes") or []))) for row in rows}


def _add_coded_records(draft: DatasetDraft, sources: Mapping[str, TableSample]) -> None:
    """Add ICD diagnoses in their own systems, and the other timed events without a number in the system `meds`."""
    query = f"""
        select subject_id, time, 'icd' || regexp_extract(code, '{_DIAGNOSIS}', 1) as system,
          regexp_extract(code, '{_DIAGNOSIS}', 2) as diagnosis
        from events
        where time is not null and regexp_matches(code, '{_DIAGNOSIS}')
    """
    diagnoses = _draft_records(draft, sources, query, time="time", code="diagnosis", code_system={"column": "system"})
    add_question(diagnoses, "Is each diagnosis timed when it was known, such as at discharge?")
    ends = ", ".join(map(format_literal, [BIRTH_CODE, DEATH_CODE, *_list_discharge_kinds(sources)]))
    has_no_number = " and numeric_value is null" if "numeric_value" in sources["events"].columns else ""
    query = f"""
        select subject_id, time, code
        from events
        where time is not null{has_no_number} and {_KIND} not in ({ends})
          and not regexp_matches(code, '{_DIAGNOSIS}')
    """
    others = _draft_records(draft, sources, query, time="time", code="code", code_system="meds")
    draft.records["coded_records"] += [table for table in (diagnoses, others) if len(table.sample.rows)]
