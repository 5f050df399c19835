"""An ingest that follows another reads only what changed, and equals a clean one."""

import os

import duckdb
import pytest

from ingest import files
from ingest.errors import InputError
from ingest.files import SourceFile
from ingest.load import load_raw_tables
from ingest.readers.delimited import open_delimited
from ingest.study import load_study
from tests.studies import write_study

STUDY = """
datasets:
  ward:
    patients: {file: patients.csv, id: ID, index_time: In, variables: {age: Age}}
    measurements:
      - {file: labs*.csv, id: ID, time: At, variable: Test, value: Result, unit: Unit, names: {Absent: ldh}}
      - {file: vitals.csv, id: ID, day: Day, variables: {spo2: SpO2}, unknown_patients: ignore}
    omics:
      - {file: plate*.csv, assay: proteins, id: ID}
      - {file: rna.csv, assay: rna, layout: samples_in_columns, samples: {file: sheet.csv, sample: Tube, id: ID}}
  anonymous:
    patients: {file: part*.csv, variables: {age: Age, died: {column: Died, type: boolean}}, except_rows: {Age: [1]}}
    events: {file: part*.csv, day: Day, event: {column: Died, codes: {1: death, 0: discharge}}}
"""
FEATURE_ANALYSIS = """
outcomes: {old: {variable: died}}
analyses: {check: {kind: validate, dataset: ward, outcome: old, predictors: {cd177: higher}}}
"""
LABS = "ID,At,Test,Result,Unit\n"
FILES = {
    "patients_csv": "ID,In,Age\na,2020-03-01 10:00,60\nb,2020-03-02 10:00,70\n",
    "labs2_csv": LABS + "a,2020-03-01 11:00,CRP,5,mg/L\nb,2020-03-02 11:00,Urea,7,mmol/L\n",
    "labs3_csv": LABS + "b,2020-03-02 12:00,CRP,9,mg/L\n",
    "vitals_csv": "ID,Day,SpO2\na,0,91\nc,0,99\n",
    "plate2_csv": "ID,IL6,Age,TNF\na,1.5,60,2\n",
    "rna_csv": "Gene,t1,t2\nIL-6,3,4\nCD177,5,\n",
    "sheet_csv": "Tube,ID\nt1,a\nt2,b\n",
    "part1_csv": "Age,Died,Day\n50,1,3\n50,1,3\n1,0,2\n",
    "part2_csv": "Age,Died,Day\n50,1,3\n",
}
ALL_FILES = {name.replace("_", ".") for name in FILES}


@pytest.fixture
def ingest(tmp_path, monkeypatch):
    write_study(tmp_path, STUDY, **FILES)
    opened, checksum = set(), SourceFile.compute_checksum
    monkeypatch.setattr(SourceFile, "compute_checksum", lambda file: opened.add(file.name) or checksum(file))
    monkeypatch.setattr(
        files, "open_delimited", lambda path, *rest: opened.add(path.name) or open_delimited(path, *rest)
    )

    def run_ingest(name, after):
        opened.clear()
        with duckdb.connect(tmp_path / f"{name}.duckdb", config={"threads": 1}) as connection:
            load_raw_tables(load_study(tmp_path), connection, lambda _: None, tmp_path / f"{after}.duckdb")
            tables = ("files", "fields", "patient_rows", "cells", "notes", "reads", "named_features")
            tables += ("omics_matrices", "omics_runs", "omics_features", "omics_rejections")
            return set(opened), {table: connection.sql(f"from raw.{table} order by all").fetchall() for table in tables}

    assert run_ingest("first", after="nothing")[0] == ALL_FILES
    return run_ingest


@pytest.mark.parametrize(
    ("name", "text", "read_again"),
    [
        ("wardhouse.yml", STUDY + "seed: 2\n", set()),
        ("wardhouse.yml", STUDY.replace("SpO2}", "{column: SpO2, missing: [91]}}"), {"vitals.csv"}),
        ("labs1.csv", LABS + "a,2020-03-01 12:00,LDH,300,U/L\n", {"labs1.csv"}),
        ("labs2.csv", FILES["labs2_csv"].replace(",5,", ",6,"), {"labs2.csv"}),
        ("patients.csv", FILES["patients_csv"] + "c,2020-03-03 10:00,80\n", {"patients.csv", "vitals.csv"}),
        ("plate1.csv", "ID,IL6,TNF\nb,2.5,1\n", {"plate1.csv", "plate2.csv"}),
        ("sheet.csv", "Tube,ID\nt1,b\nt2,a\n", {"sheet.csv", "rna.csv"}),
        ("wardhouse.yml", STUDY + FEATURE_ANALYSIS, set()),
        ("part1.csv", "Age,Died,Day\n50,1,3\n", {"part1.csv", "part2.csv"}),
    ],
)
def test_only_what_changed_is_read_again(ingest, tmp_path, name, text, read_again):
    path = tmp_path / name
    before = path.exists() and path.stat()
    path.write_text(text)
    if before:  # as a copy that keeps the time would leave it
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    opened, tables = ingest("second", after="first")
    assert opened == read_again
    assert tables == ingest("clean", after="nothing")[1]
    assert ingest("third", after="second") == (set(), tables)


def test_a_new_file_is_still_checked_against_the_unchanged(ingest, tmp_path):
    (tmp_path / "patients.csv").write_text("ID,In,Age\na,2020-03-01 10:00+01:00,60\n")
    with pytest.raises(InputError, match=r"labs2\.csv, column 'At': some times .* have a time zone"):
        ingest("second", after="first")


def test_a_corrupt_cache_database_is_ignored(ingest, tmp_path):
    (tmp_path / "first.duckdb").write_text("cut short")
    assert ingest("second", after="first")[0] == ALL_FILES
