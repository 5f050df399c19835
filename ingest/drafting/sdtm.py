"""Drafts the mapping of CDISC SDTM domains: DM, and VS and LB where they are given."""

from dataclasses import replace

import polars as pl

from ingest import dictionary
from ingest.drafting.columns import draft_variables
from ingest.drafting.dates import parse_sample_times
from ingest.drafting.draft import DatasetDraft, TableDraft, add_question
from ingest.drafting.long_tables import draft_tests
from ingest.drafting.samples import TableSample
from ingest.drafting.tables import draft_arm
from ingest.errors import InputError

_ID = "USUBJID"


def get_domain(sample: TableSample) -> str | None:
    has_keys = sample.find_column(_ID) and (column := sample.find_column("DOMAIN"))
    return next(iter(sample.list_values(column)), None) if has_keys else None


def draft_sdtm(samples: list[TableSample]) -> DatasetDraft:
    samples = [sample.rename_columns(str.upper) if get_domain(sample) else sample for sample in samples]
    demographics = next(sample for sample in samples if get_domain(sample) == "DM")
    if "RFSTDTC" not in demographics.columns:
        raise InputError(f"{demographics.name} has no RFSTDTC, which SDTM expects in DM.")
    subjects = demographics.exclude_rows("RFSTDTC", [""])  # screen failures have no reference start
    patients = TableDraft(subjects, id=_ID, index_time="RFSTDTC")
    patients["follow_up_end"] = next((c for c in ("RFPENDTC", "RFENDTC") if c in subjects.columns), None)
    patients |= {"site": subjects.find_column("SITEID"), "trial": subjects.find_column("STUDYID")}
    patients["arm"] = draft_arm(subjects, "ARM" if "ARM" in subjects.columns else None)
    draft = DatasetDraft("CDISC SDTM", patients)
    standard = ("SEX", "RACE", "ETHNIC")
    patients["variables"] = draft_variables(subjects, [column for column in subjects.columns if column not in standard])
    _add_age(draft)
    _add_deaths(draft)
    for sample in samples:
        if table := _draft_findings(sample, subjects):
            draft.records["measurements"].append(table)
        elif sample is not demographics:
            draft.omission_reasons[sample.identity] = "a draft maps DM, and known tests in VS and LB"
    return draft


def _add_age(draft: DatasetDraft) -> None:
    """Draft the age from AGE, whose unit AGEU may differ between subjects."""
    patients, subjects = draft.patients, draft.patients.sample
    has_age = "AGE" in subjects.columns
    units = (
        subjects.filter_rows(pl.col("AGE").is_not_null()).list_values(subjects.find_column("AGEU")) if has_age else []
    )
    known_units = {unit: dictionary.find_unit("age", unit) for unit in units}
    has_birth_dates = (
        "BRTHDTC" in subjects.rows.columns and not parse_sample_times(subjects, "BRTHDTC")["date"].has_nulls()
    )

    def draft_age(sample: TableSample, unit: str) -> dict[str, object]:
        age_sample = replace(sample, rows=sample.rows.select("AGE"), units={"AGE": unit} if unit else {})
        return dict(draft_variables(age_sample, []))

    if has_age and len(units) <= 1 and all(known_units.values()):
        patients["variables"] = draft_age(subjects, "".join(units)) | patients["variables"]
    elif has_birth_dates and not all([has_age, *known_units.values()]):
        patients["birth_date"] = "BRTHDTC"
    else:
        for unit in filter(known_units.get, units):
            rows = subjects.select_rows("AGEU", [unit])
            draft.records["measurements"].append(TableDraft(rows, id=_ID, variables=draft_age(rows, unit)))
        if unknown := [unit for unit in units if not known_units[unit]]:
            add_question(patients, f"Age has no unit {', '.join(unknown)}. May it be missing for those subjects?")


def _add_deaths(draft: DatasetDraft) -> None:
    subjects = draft.patients.sample
    incomplete: list[str] = []
    if subjects.find_column("DTHDTC"):
        incomplete = subjects.filter_rows(parse_sample_times(subjects, "DTHDTC")["date"].is_null()).list_values(
            "DTHDTC"
        )
        dated = subjects.exclude_rows("DTHDTC", incomplete)
        if len(dated.rows):
            draft.records["events"].append(TableDraft(dated, id=_ID, time="DTHDTC", name="death"))
    if subjects.find_column("DTHFL"):
        flag = {"column": "DTHFL", "type": "boolean", "codes": {"Y": True, "N": False, "": False}}
        draft.patients["variables"]["died"] = flag
        draft.outcome, draft.outcomes = "died", {"died": {"variable": "died"}}
    # A death with a partial or missing date is an undated event, so the subject is not counted as a survivor.
    undated = [(subjects.select_rows("DTHDTC", incomplete), "DTHDTC", incomplete)] if incomplete else []
    if subjects.find_column("DTHFL") and subjects.find_column("DTHDTC"):
        undated.append((subjects.select_rows("DTHFL", ["Y"]).select_rows("DTHDTC", [""]), "DTHFL", ["Y"]))
    for rows, column, values in undated:
        if len(rows.rows):
            event = {"column": column, "codes": dict.fromkeys(values, "death")}
            draft.records["events"].append(TableDraft(rows, id=_ID, event=event))


def _draft_findings(sample: TableSample, subjects: TableSample) -> TableDraft | None:
    if (domain := get_domain(sample)) not in ("VS", "LB"):
        return None

    def find_nonempty_column(*suffixes: str) -> str | None:
        return next((column for suffix in suffixes if (column := f"{domain}{suffix}") in sample.columns), None)

    test, time, value = (
        find_nonempty_column("TESTCD"),
        find_nonempty_column("DTC"),
        find_nonempty_column("STRESC", "STRESN", "ORRES"),
    )
    if not (test and value and time):
        return None
    sample = sample.filter_rows(sample.rows[_ID].is_in(subjects.list_values(_ID)))
    table = TableDraft(sample, id=_ID, except_rows=None, unknown_patients="ignore", time=time)
    # Glucose and creatinine each have one test code for all specimen types.
    for column, pattern in (("LBSPEC", r"(?i)blood|serum|plasma"), ("LBCAT", r"(?i)urin")):
        kinds = pl.Series(sample.list_values(sample.find_column(column)), dtype=pl.String)
        if excluded := kinds.filter(kinds.str.contains(pattern) == (column == "LBCAT")).to_list():
            table.exclude_rows(column, excluded)
    if status := find_nonempty_column("STAT"):
        table.exclude_rows(status, ["NOT DONE"])
    flags = (f"{domain}{suffix}" for suffix in ("BLFL", "LOBXFL"))
    table["baseline_flag"] = next((flag for flag in flags if "Y" in sample.list_values(sample.find_column(flag))), None)
    table |= {"variable": test, "value": value}
    unit, test_name = (
        find_nonempty_column("ORRESU" if value.endswith("ORRES") else "STRESU"),
        find_nonempty_column("TEST"),
    )
    pairs = sample.rows.select(test, test_name).drop_nulls().unique().sort(pl.all()).rows() if test_name else []
    draft_tests(table, [{"column": unit}] if unit else [], {code: [code, name] for code, name in pairs})
    return table if table.list_variables() else None
