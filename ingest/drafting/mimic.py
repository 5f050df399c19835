"""Drafts the mapping of MIMIC-IV: its ICU stays, or else its admissions, with their records and how they ended."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ingest.drafting.columns import draft_variables
from ingest.drafting.draft import DatasetDraft, DraftEntry, TableDraft, add_question
from ingest.drafting.long_tables import draft_tests
from ingest.drafting.named_tables import describe_unused_files, index_tables, read_named_tables
from ingest.drafting.queries import query_samples
from ingest.drafting.recognition import match_level
from ingest.drafting.samples import TableSample, read_samples
from ingest.drafting.tables import ICD_VERSIONS
from py_models.model.sql import format_literal

_PERSON = "subject_id"
_ITEM_COLUMNS = ["itemid", "charttime", "storetime", "value", "valueuom"]
_REQUIRED_COLUMNS = {
    "patients": [_PERSON, "gender", "anchor_age", "anchor_year"],
    "admissions": [_PERSON, "hadm_id", "admittime", "dischtime", "deathtime", "hospital_expire_flag"],
    "icustays": [_PERSON, "hadm_id", "stay_id", "intime"],
    "labevents": [_PERSON, "specimen_id", *_ITEM_COLUMNS, "valuenum"],
    "d_labitems": ["itemid", "label", "fluid"],
    "diagnoses_icd": [_PERSON, "hadm_id", "icd_code", "icd_version"],
    "procedures_icd": [_PERSON, "hadm_id", "icd_code", "icd_version"],
    "d_items": ["itemid", "label"],
    "chartevents": ["stay_id", *_ITEM_COLUMNS, "valuenum"],
    "outputevents": ["stay_id", *_ITEM_COLUMNS],
    "inputevents": ["stay_id", "itemid", "starttime", "endtime", "rate", "rateuom"],
    "procedureevents": ["stay_id", "itemid", "starttime", "endtime"],
}
# Items are listed by label, each with a heading that names its variable. A label alone can mislead: the laboratory's
# Oxygen Saturation is often venous, and its Neutrophils are a percentage.
_LABORATORY_TESTS = {
    **{label: label for label in ("Albumin", "Bicarbonate", "C-Reactive Protein", "Chloride", "Creatinine")},
    **{label: label for label in ("Ferritin", "Glucose", "Hematocrit", "Hemoglobin", "Lactate", "Platelet Count")},
    **{label: label for label in ("Potassium", "Sodium", "Troponin T", "Urea Nitrogen", "White Blood Cells")},
    **{f"{name}, Whole Blood": name for name in ("Chloride", "Potassium", "Sodium")},
    **{f"Arterial {name}": f"Arterial {name}" for name in ("pH", "pO2", "pCO2")},
    "Absolute Lymphocyte Count": "lymphocytes",
    "Absolute Neutrophil Count": "neutrophils",
    "Alanine Aminotransferase (ALT)": "alt",
    "Asparate Aminotransferase (AST)": "ast",
    "Bands": "band_percent",
    "Bilirubin, Total": "bilirubin",
    "D-Dimer": "d_dimer",
    "Hematocrit, Calculated": "haematocrit",
    "Lactate Dehydrogenase (LD)": "ldh",
    "Lymphocytes": "lymphocyte_percent",
}
_CHARTED_ITEMS = {
    **{
        f"{method} Blood Pressure {part}": name
        for method in ("Arterial", "Non Invasive")
        for part, name in (("systolic", "sbp"), ("diastolic", "dbp"), ("mean", "map"))
    },
    **{"ART BP Systolic": "sbp", "ART BP Diastolic": "dbp", "ART BP Mean": "map"},
    "Heart Rate": "heart_rate",
    "Respiratory Rate": "respiratory_rate",
    "O2 saturation pulseoxymetry": "spo2",
    "Temperature Celsius": "temperature (C)",
    "Temperature Fahrenheit": "temperature (F)",
    "Inspired O2 Fraction": "fio2 (%)",
    "O2 Flow": "oxygen_flow",
    "Admission Weight (Kg)": "weight (kg)",
    "Height (cm)": "height (cm)",
}
_VASOPRESSORS = ("Dobutamine", "Dopamine", "Epinephrine", "Norepinephrine")
_GCS_COMPONENTS = ("GCS - Eye Opening", "GCS - Verbal Response", "GCS - Motor Response")
_URINE_ROUTES = (
    *("Foley", "Void", "Condom Cath", "Straight Cath", "Suprapubic", "Ileoconduit"),
    *("R Nephrostomy", "L Nephrostomy", "R Ureteral Stent", "L Ureteral Stent"),
)
_LABELS_PER_LINE = 4
_TOP_CODED_AGE = "91"
# A death may be timed after dischtime, which is then often midnight.
_END_TIME = "if(hospital_expire_flag = '1', coalesce(deathtime, dischtime), dischtime)"


def is_mimic(paths: Collection[Path]) -> bool:
    tables = index_tables(paths)
    if not {"patients", "admissions"} <= tables.keys():
        return False
    for table in ("patients", "admissions"):
        samples, _ = read_samples(tables[table], table, _REQUIRED_COLUMNS[table])
        if not samples or not all(map(samples[0].find_column, _REQUIRED_COLUMNS[table])):
            return False
    return True


def draft_mimic(paths: Mapping[Path, str]) -> tuple[DatasetDraft, list[TableSample], list[str]]:
    """Draft a MIMIC-IV dataset. `paths` maps files to their study-file names. Also return samples and read errors."""
    samples, errors = read_named_tables(paths, _REQUIRED_COLUMNS, ("patients", "admissions"), "MIMIC-IV")
    draft = _draft_stays(samples)
    _add_stay_ends(draft, samples)
    _add_icd_codes(draft, samples)
    if {"labevents", "d_labitems"} <= samples.keys():
        _add_laboratory_results(draft, samples)
    if {"icustays", "d_items"} <= samples.keys():
        _add_charted_values(draft, samples)
        _add_treatments(draft, samples)
    for name, sample in samples.items():
        needed = {"labevents": ["d_labitems"], "d_labitems": ["labevents"]}.get(name, ["icustays", "d_items"])
        if absent := [table for table in needed if table not in samples]:
            draft.omission_reasons[sample.identity] = f"it needs {' and '.join(absent)}"
    draft.notes += describe_unused_files(paths, list(map(index_tables(paths).get, _REQUIRED_COLUMNS)))
    return draft, list(samples.values()), errors


def _compile_stays(samples: Mapping[str, TableSample]) -> str:
    """Return the `from` clause that has a row for each stay, with the columns of its admission and person."""
    stays = "icustays\nleft join admissions using (subject_id, hadm_id)" if "icustays" in samples else "admissions"
    return f"from {stays}\nleft join patients using (subject_id)"


def _compile_labels(labels: Collection[str]) -> str:
    """Return a condition on `label`. A long list continues on lines that are indented below the query's."""
    literals = list(map(format_literal, labels))
    lines = (", ".join(literals[i : i + _LABELS_PER_LINE]) for i in range(0, len(literals), _LABELS_PER_LINE))
    return "label in (" + (",\n" + " " * 14).join(lines) + ")"


def _draft_stays(samples: Mapping[str, TableSample]) -> DatasetDraft:
    stay_id, start = ("stay_id", "intime") if "icustays" in samples else ("hadm_id", "admittime")
    race = next((column for column in ("race", "ethnicity") if column in samples["admissions"].columns), None)
    columns = [
        ", ".join(filter(None, [stay_id, _PERSON, start, "gender", race])),
        f"anchor_age::integer + year({start}::date) - anchor_year::integer as age",
    ]
    if has_registry := _has_deaths_after_discharge(samples):
        columns.append(
            "-- Deaths are known for a year after a person's last discharge.\n"
            f"  (select max(dischtime::date) from admissions as stays where stays.{_PERSON} = patients.{_PERSON})"
            " + 365 as last_known_date"
        )
    is_late = f"{start}::timestamp > {_END_TIME}::timestamp"
    if late_count := len(query_samples(f"select 1\n{_compile_stays(samples)}\nwhere {is_late}", samples).rows):
        columns.append(f"{is_late} as starts_after_end")
    stays = query_samples("select " + ",\n  ".join(columns) + f"\n{_compile_stays(samples)}", samples)
    patients = TableDraft(stays, id=stay_id, person=_PERSON, index_time=start)
    patients["follow_up_end"] = "last_known_date" if has_registry else None
    if late_count:
        patients.exclude_rows("starts_after_end", ["true"])
        add_question(patients, f"{late_count:,} stays start after the death or discharge. May they be left out?")
    patients["variables"] = draft_variables(
        stays, [column for column in stays.columns if column not in ("age", "gender")]
    )
    if race:
        patients["variables"]["ethnicity"] = _draft_race(stays, race)
    draft = DatasetDraft("MIMIC-IV", patients, outcome="death_in_hospital")
    if "icustays" in samples:
        draft.notes.append("The cohort is the ICU stays. For hospital admissions, run init without icustays.")
    if _TOP_CODED_AGE in samples["patients"].list_values("anchor_age"):
        draft.notes.append(f"MIMIC-IV gives everyone over 89 the anchor_age {_TOP_CODED_AGE}, which is used as it is.")
    return draft


def _has_deaths_after_discharge(samples: Mapping[str, TableSample]) -> bool:
    """Return whether `dod` has deaths outside hospital, which the first releases of MIMIC-IV lack."""
    query = """
        select subject_id from admissions join patients using (subject_id)
        group by subject_id having max(dod::date) > max(dischtime::date) + 1
    """
    return "dod" in samples["patients"].columns and len(query_samples(query, samples).rows) > 0


def _draft_race(stays: TableSample, column: str) -> DraftEntry:
    """Code each value by its broad group, as BLACK in BLACK/CAPE VERDEAN. One that has none is missing."""
    levels = {
        value: match_level("ethnicity", re.split("/| - | OR LATINO| RACE", value)[0])
        for value in stays.list_values(column)
    }
    codes = {value: level for value, level in levels.items() if level}
    return {"column": column, "codes": codes, "missing": [value for value in levels if value not in codes]}


def _draft_records(draft: DatasetDraft, sample: TableSample, key: str, **keys: object) -> TableDraft:
    """Draft a table whose rows refer to the patients by `key`, which is `id` or `person`."""
    column = draft.patients[key]
    is_known = sample.rows[column].is_in(draft.patients.sample.list_values(column))
    # Rows beyond a truncated sample may be of other patients.
    has_others = not is_known.all() or any(source.is_truncated for source in sample.inputs.values())
    table = TableDraft(sample.filter_rows(is_known), unknown_patients="ignore" if has_others else None, **keys)
    table[key] = column
    return table


def _add_stay_ends(draft: DatasetDraft, samples: Mapping[str, TableSample]) -> None:
    stay_id, stays = draft.patients["id"], _compile_stays(samples)
    query = f"select {stay_id}, hospital_expire_flag,\n  {_END_TIME} as end_time\n{stays}"
    event = {"column": "hospital_expire_flag", "codes": {"1": "death", "0": "discharge"}}
    ends = _draft_records(draft, query_samples(query, samples), "id", time="end_time", event=event)
    draft.records["events"].append(ends)
    if draft.patients["follow_up_end"]:
        query = (
            "-- A death on the day of a live discharge counts on the next day, so that it is no death in hospital.\n"
            f"select {stay_id}, greatest(dod::date, dischtime::date + 1) as death_date\n{stays}\n"
            "where hospital_expire_flag = '0' and dod is not null"
        )
        deaths = _draft_records(draft, query_samples(query, samples), "id", time="death_date", name="death")
        if len(deaths.sample.rows):
            draft.records["events"].append(deaths)


def _add_icd_codes(draft: DatasetDraft, samples: Mapping[str, TableSample]) -> None:
    procedure_systems = {version: f"{system}_procedure" for version, system in ICD_VERSIONS.items()}
    for name, systems in (("diagnoses_icd", ICD_VERSIONS), ("procedures_icd", procedure_systems)):
        if name in samples:
            query = f"""
                -- These are coded at discharge, and a death may be timed after dischtime.
                select subject_id, icd_code, icd_version, greatest(dischtime, deathtime) as coded_time
                from {name}
                left join admissions using (subject_id, hadm_id)
            """
            table = _draft_records(draft, query_samples(query, samples), "person", time="coded_time", code="icd_code")
            table["code_system"] = {"column": "icd_version", "codes": systems}
            draft.records["coded_records"].append(table)


def _add_laboratory_results(draft: DatasetDraft, samples: Mapping[str, TableSample]) -> None:
    text = "coalesce(nullif(value, '___'), comments)" if "comments" in samples["labevents"].columns else "value"
    query = rf"""
        select subject_id, charttime, storetime, fluid, valueuom,
          -- Item 52033 tells arterial blood from venous.
          if(
            {_compile_labels(("pH", "pO2", "pCO2"))}
              and specimen_id in (select specimen_id from labevents where itemid = '52033' and value = 'ART.'),
            'Arterial ' || label, label
          ) as test,
          -- A result such as <0.01 has no valuenum.
          coalesce(valuenum, regexp_extract(
            replace(replace(replace(upper({text}), 'LESS THAN ', '<'), 'GREATER THAN ', '>'), ',', ''),
            '^[<>]=?\d*\.?\d+'
          )) as result
        from labevents
        left join d_labitems using (itemid)
    """
    results = query_samples(query, samples)
    blood = results.select_rows("fluid", [fluid for fluid in results.list_values("fluid") if fluid.lower() == "blood"])
    table = _draft_records(draft, blood, "person", time="charttime", available_time="storetime", repeats="mean")
    table |= {"variable": "test", "value": "result"}
    _add_items(draft, table, {"column": "valueuom", "codes": {"#/uL": "/uL"}}, _LABORATORY_TESTS)


def _add_items(draft: DatasetDraft, table: TableDraft, unit: DraftEntry, headings: Mapping[str, str]) -> None:
    """Add the long `table`, with only the labels in `headings` mapped to the dictionary."""
    labels = table.sample.list_values(table["variable"])
    draft_tests(table, [unit], {label: [headings.get(label, f"lab {label}")] for label in labels})
    _add_measurements(draft, table)


def _add_measurements(draft: DatasetDraft, table: TableDraft) -> None:
    """Add `table` unless it has no rows, which the build would refuse."""
    if len(table.sample.rows):
        draft.records["measurements"].append(table)


def _add_charted_values(draft: DatasetDraft, samples: Mapping[str, TableSample]) -> None:
    def draft_table(query: str, **keys: object) -> TableDraft:
        return _draft_records(
            draft, query_samples(query, samples), "id", time="charttime", available_time="storetime", **keys
        )

    def add_total(name: str, query: str) -> None:
        table = draft_table(query, variables={name: {"column": name, "type": None}})
        _add_measurements(draft, table)

    if "chartevents" in samples:
        query = f"""
            select stay_id, charttime, storetime, label, valuenum, valueuom
            from chartevents
            left join d_items using (itemid)
            where {_compile_labels(_CHARTED_ITEMS)}
        """
        # Inspired O2 Fraction is a percentage, whatever its label says.
        table = draft_table(query, repeats="mean", heading_units="ignore", variable="label", value="valuenum")
        _add_items(draft, table, {"column": "valueuom", "codes": {"insp/min": "/min"}}, _CHARTED_ITEMS)
        query = f"""
            -- An intubated patient's verbal response cannot be tested, so there is no total.
            select stay_id, charttime, max(storetime) as storetime, sum(valuenum::double) as gcs
            from chartevents
            left join d_items using (itemid)
            where {_compile_labels(_GCS_COMPONENTS)}
            group by stay_id, charttime
            having count(valuenum) = 3 and count(distinct label) = 3 and not bool_or(value = 'No Response-ETT')
        """
        add_total("gcs", query)
    if "outputevents" in samples:
        query = f"""
            select stay_id, charttime, max(storetime) as storetime, sum(value::double) as urine_volume
            from outputevents
            left join d_items using (itemid)
            where {_compile_labels(_URINE_ROUTES)}
            group by stay_id, charttime
        """
        add_total("urine_volume", query)


def _add_treatments(draft: DatasetDraft, samples: Mapping[str, TableSample]) -> None:
    def draft_table(query: str, **keys: object) -> TableDraft:
        return _draft_records(draft, query_samples(query, samples), "id", time="starttime", end_time="endtime", **keys)

    if "inputevents" in samples:
        query = f"""
            select stay_id, starttime, endtime, label, rate, rateuom
            from inputevents
            left join d_items using (itemid)
            where {_compile_labels(_VASOPRESSORS)}
        """
        if "statusdescription" in samples["inputevents"].columns:
            query = f"{query.rstrip()} and statusdescription is distinct from 'Rewritten'"
        table = draft_table(query, repeats="max", variable="label", value="rate", unit="rateuom")
        table["names"] = {label: {"variable": label.lower(), "default_value": 0} for label in _VASOPRESSORS}
        add_question(table, "Does no recorded infusion mean a dose of 0, as 'default_value' says?")
        _add_measurements(draft, table)
    if "procedureevents" in samples:
        query = """
            select stay_id, starttime, endtime, true as ventilated
            from procedureevents
            left join d_items using (itemid)
            where label = 'Invasive Ventilation'
        """
        table = draft_table(query, variables={"ventilated": {"column": "ventilated", "default_value": False}})
        add_question(table, "Does no recorded ventilation mean none, as 'default_value' says?")
        _add_measurements(draft, table)
