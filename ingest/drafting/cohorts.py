"""Groups files that follow no standard into tables, datasets and separate cohorts."""

import polars as pl

from ingest.drafting.dates import find_date_role, has_times, parse_sample_times
from ingest.drafting.draft import DatasetDraft, add_question
from ingest.drafting.joins import find_repeated_key, is_stay_table, join_parents, join_stays
from ingest.drafting.keys import Reference, find_patient_references
from ingest.drafting.numbers import parse_numbers
from ingest.drafting.recognition import match_level
from ingest.drafting.samples import TableSample
from ingest.drafting.tables import add_records, draft_code_keys, draft_patients, find_id_column, find_variable_column
from ingest.readers.source import normalize_heading

# If more than this fraction of shared ids differ in age, sex or index date, they are different patients.
_MAX_CONFLICT_FRACTION = 0.2


def draft_cohorts(samples: list[TableSample]) -> list[DatasetDraft]:
    tables = _relate_tables(sorted(_concatenate_by_layout(samples), key=_score_as_patients, reverse=True))
    cohorts, records = tables[:1], list[TableSample]()
    for sample in tables[1:]:
        is_cohort = _is_patient_table(sample) and not any(_has_same_patients(sample, item) for item in cohorts)
        (cohorts if is_cohort else records).append(sample)
    drafts = [draft_patients(item, "tables", find_id_column(item), has_other_tables=bool(records)) for item in cohorts]
    for draft, sample in zip(drafts, cohorts, strict=True):
        if len(sample.files) > 1:
            add_question(
                draft.patients,
                f"These {len(sample.files)} files have the same headings. Are they one cohort? "
                "If not, give each a dataset of its own.",
            )
    if len(drafts) > 1:
        names = ", ".join(sample.name for sample in cohorts)
        drafts[0].notes.append(
            f"No shared id shows that these files have the same patients, so each is a dataset: {names}."
        )
    for draft, sample in zip(drafts[1:], cohorts[1:], strict=True):
        first_id = find_id_column(cohorts[0])
        if first_id and _has_id_variants(sample.list_values(find_id_column(sample)), cohorts[0], first_id):
            add_question(
                draft.patients,
                f"Some ids differ from those of {cohorts[0].name} only in zeros or capitals. Are these other "
                "patients? If not, export both as text and run init again.",
            )
    for sample in records:
        _join_records(max(drafts, key=lambda draft: _count_matches(draft, sample)), sample, records)
    return drafts


def _relate_tables(tables: list[TableSample]) -> list[TableSample]:
    """Put the table of stays first, and join to each table those that it refers to. `tables` are sorted by score."""
    first = tables[0]
    candidates = [
        table for table in tables if is_stay_table(table) and (table is first or _has_same_patients(table, first))
    ]
    if len(tables) > 1 and candidates:
        stays = candidates[0]
        others = [table for table in tables if table is not stays]
        if (joined := join_stays(stays, first, others, [table.name for table in candidates[1:]])) is not None:
            used = [source.identity for source in joined.inputs.values()]
            tables = [joined, *(table for table in others if table.identity not in used)]
    return [tables[0], *(join_parents(table, tables[0], tables[1:]) for table in tables[1:])]


def _join_records(draft: DatasetDraft, sample: TableSample, records: list[TableSample]) -> None:
    patients = draft.patients
    key, reference = _find_record_key(draft, sample)
    is_dated = patients["index_time"] and find_date_role(sample, "time")
    if reference and _has_id_variants(sample.list_values(reference.column), patients.sample, patients[key]):
        reason = f"some ids differ from those of {patients.sample.name} only in zeros or capitals; export both as text"
    elif not (reference and reference.match_count):
        reason = f"it shares no id with {patients.sample.name}"
        if column := find_repeated_key(sample, records):
            reason = f"its {column} repeats, so a join to it would multiply rows"
    elif key == "person" and not is_dated and (has_times(sample) or _has_varying_rows(sample, reference.column)):
        reason = f"an id has several rows in {patients.sample.name}, and nothing says which one a record belongs to"
    elif (table := add_records(draft, sample, reference.column, key=key)) is None:
        reason = "no variable of the dictionary, code, event or status was recognised in it"
    else:
        question = (
            f"Does {reference.column} here identify the same {'persons' if key == 'person' else 'patients'} as "
            f"{patients[key]} in {patients.sample.name}? {reference.format_evidence()}"
        )
        table["confirm"] = f"{question} {table['confirm'] or ''}".strip()
        return
    draft.omission_reasons[sample.main_input.identity] = reason


def _has_varying_rows(sample: TableSample, id_column: str) -> bool:
    return sample.rows.n_unique() > sample.rows[id_column].n_unique()


def _find_record_key(draft: DatasetDraft, sample: TableSample) -> tuple[str, Reference | None]:
    """Return the key, `id` or `person`, by which `sample` refers to the patients, and the column that does."""
    patients = draft.patients
    by_id, by_person = find_patient_references(sample, patients.sample, patients["id"], patients["person"])
    # A dated record with no stay's id, such as a test in the emergency department, still belongs to its person.
    # So does a code, which is history in their later stays.
    is_persons = draft_code_keys(sample) or (by_id and sample.rows[by_id.column].has_nulls())
    if by_person and (not by_id or (is_persons and patients["index_time"] and find_date_role(sample, "time"))):
        return "person", by_person
    return "id", by_id


def _count_matches(draft: DatasetDraft, sample: TableSample) -> int:
    _, reference = _find_record_key(draft, sample)
    return reference.match_count if reference else 0


def _concatenate_by_layout(samples: list[TableSample]) -> list[TableSample]:
    groups: list[list[TableSample]] = []
    for sample in samples:
        group = next((group for group in groups if _is_continuation(sample, group)), None)
        if group is None:
            groups.append([sample])
        else:
            group.append(sample)
    return [first.concatenate_rows(others) for first, *others in groups]


def _is_continuation(sample: TableSample, group: list[TableSample]) -> bool:
    """Return whether `sample` has the headings of `group`, and does not reuse its ids for other patients."""
    headings, group_headings = (set(map(normalize_heading, item.rows.columns)) for item in (sample, group[0]))
    if (
        len(headings & group_headings) < 0.9 * len(headings | group_headings)
        or sample.source["sheet"] != group[0].source["sheet"]
    ):
        return False
    return all(_has_same_patients(sample, item) for item in group if _find_shared_id(sample, item))


def _score_as_patients(sample: TableSample) -> tuple[int, bool, int]:
    patient_id = find_id_column(sample)
    indicators = [*map(sample.find_column, ("age", "sex", "gender")), *map(sample.find_role, ("index_time", "site"))]
    has_unique_ids = bool(patient_id and not sample.rows[patient_id].is_duplicated().any())
    return sum(map(bool, indicators)), has_unique_ids, sample.rows.width


def _is_patient_table(sample: TableSample) -> bool:
    return any(find_variable_column(sample, name) for name in ("age", "sex")) or bool(
        find_date_role(sample, "index_time") and any(map(sample.find_role, ("vital_status", "death_time")))
    )


def _has_same_patients(sample: TableSample, other: TableSample) -> bool:
    """Return whether the two share ids, and those ids have the same age, sex and index date in both."""
    if (reference := _find_shared_id(sample, other)) is None:
        return False
    id_column, other_id = reference.column, reference.key
    pairs = _summarise_patients(sample, id_column).join(_summarise_patients(other, other_id), on="id", suffix="_other")
    # Age changes over dated records.
    differs = pl.any_horizontal(
        ((pl.col("age") - pl.col("age_other")).abs() > 1) & (not has_times(sample)),
        pl.col("sex") != pl.col("sex_other"),
        pl.col("index_date") != pl.col("index_date_other"),
    )
    return len(pairs) > 0 and pairs.select(differs.fill_null(False).mean()).item() <= _MAX_CONFLICT_FRACTION


def _summarise_patients(sample: TableSample, patient_id: str) -> pl.DataFrame:
    """Return each id's minimum age, sex and index date; null where `sample` has no readable value."""
    age, sex = (find_variable_column(sample, name) for name in ("age", "sex"))
    index = find_date_role(sample, "index_time")
    levels = (
        {value: match_level("sex", text) or None for value, text in sample.get_meanings(sex).items()} if sex else {}
    )
    attributes = pl.DataFrame({"id": sample.rows[patient_id]}).with_columns(
        age=parse_numbers(sample.rows[age]) if age else pl.lit(None, pl.Float64),
        sex=sample.rows[sex].replace_strict(levels, return_dtype=pl.String) if sex else pl.lit(None, pl.String),
        index_date=parse_sample_times(sample, index)["date"] if index else pl.lit(None, pl.Date),
    )
    return attributes.drop_nulls("id").group_by("id").min()


def _find_shared_id(sample: TableSample, patients: TableSample) -> Reference | None:
    """Return the reference of `sample` to the ids of `patients`, or else to their persons, if any value matches."""
    references = find_patient_references(sample, patients, find_id_column(patients), patients.roles.get("person"))
    return next((reference for reference in references if reference and reference.match_count), None)


def _has_id_variants(ids: list[str], patients: TableSample, patient_id: str) -> bool:
    def normalize_id(text: str) -> str:
        return text.lower().lstrip("0").removesuffix(".0")

    known = set(patients.list_values(patient_id))
    keys = set(map(normalize_id, known))
    return any(normalize_id(item) in keys for item in ids if item not in known)
