"""The keys that choose a table's rows and complete its values, and the limits on size."""

import gzip

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

from ingest.errors import InputError
from tests.ingest.file_writers import as_workbook, as_zip, ingest_ward, run_ingest
from tests.studies import write_study

VISITS = """
ID,Kind,Start,Born
a,inpatient,2020-06-14,1950-06-15
a,inpatient,2021-01-01,1950-06-15
a,clinic,2019-01-01,1950-06-15
b,INPATIENT,2020-06-15,1950-06-15
c,,2020-01-01,1980
"""


def test_filters_and_the_earliest_stay_choose_the_cohort_and_birth_dates_become_ages(tmp_path):
    mapping = "file: v.csv, id: ID, index_time: Start, birth_date: Born, repeats: earliest"
    mapping += ", only_rows: {Kind: [inpatient, '']}"
    raw = ingest_ward(tmp_path, mapping, v_csv=VISITS)
    assert raw.sql("select patient_id, written from raw.cells order by 1").fetchall() == [
        ("a", "69"),
        ("b", "70"),
        ("c", "40"),
    ]
    notes = str(raw.sql("from raw.notes").fetchall())
    assert "1 of 5 rows are passed over" in notes and "1 of 4 rows are later stays" in notes


@pytest.mark.parametrize(
    ("keys", "content", "message"),
    [
        ("only_rows: {Kind: ward}", VISITS, "leaves no rows"),
        ("except_rows: {Knd: clinic}", VISITS, "has no column 'Knd'. Did you mean 'Kind'"),
        ("index_time: Start, birth_date: Born", VISITS.replace("1980", "25/12/20"), "row 6.*four digits"),
        ("url: 'sqlite://', query: select 1", VISITS, "either 'file', or 'url'"),
    ],
)
def test_an_invalid_key_reports_its_cause(tmp_path, keys, content, message):
    with pytest.raises(InputError, match=message):
        ingest_ward(tmp_path, f"file: v.csv, id: ID, {keys}", v_csv=content)


def test_a_comparator_column_makes_a_range(tmp_path):
    labs = """measurements: {file: l.csv, id: ID, variable: Test, value: Value,
        comparator: {column: Op, codes: {LT: '<', EQ: '='}}}"""
    content = "ID,Test,Op,Value\na,ldh,LT,50\na,ldh,EQ,60\na,ldh,,70\na,ldh,>,80\na,ldh,LT,\na,ldh,~,90\n"
    raw = ingest_ward(tmp_path, "file: v.csv, id: ID", labs, v_csv="ID\na\n", l_csv=content)
    assert raw.sql("select list(written order by source_row) from raw.cells").fetchone() == (
        ["<50", "60", "70", "> 80", "~ 90"],
    )


def test_ignoring_unknown_patients_does_not_hide_lost_zeros(tmp_path):
    labs = "measurements: {file: l.csv, id: ID, unknown_patients: ignore, variables: {ldh: LDH}}"
    with pytest.raises(InputError, match=r"row 3.*'7' differs from a patient's only in its zeros"):
        ingest_ward(tmp_path, "file: v.csv, id: ID", labs, v_csv="ID\n007\n", l_csv="ID,LDH\n8,100\n7,200\n")


def test_a_zip_s_members_are_named_like_files(tmp_path):
    archive = as_zip(
        **{"a.csv": "ID\n1\n", "b.csv": "ID\n2\n", "__MACOSX/._a.csv": "x", "c.xlsx": as_workbook([["ID"], [3]])}
    )
    raw = ingest_ward(tmp_path, "file: [e.zip/*.csv, e.zip/c.xlsx], id: ID", e_zip=archive)
    assert raw.sql("select list(patient_id order by 1) from raw.patient_rows").fetchone() == (["1", "2", "3"],)
    for name, message in (
        ("e.zip", "holds 3 files; name one, as in 'e.zip/a.csv'"),
        ("e.zip/aa.csv", "Did you mean 'a.csv'"),
    ):
        with pytest.raises(InputError, match=message):
            ingest_ward(tmp_path, f"file: {name}, id: ID")


def write_sparse_sheet(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["ID", "a"])
        sheet.write("XFD1048576", "stray")


def write_repeats(path, text, n_rows):
    ids = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), n_rows), [text])
    pyarrow.parquet.write_table(pa.table({"ID": ids}), path, store_schema=False)


def write_padded_spss(path):
    """SPSS pads every cell to the longest."""
    pyreadstat.write_sav(pd.DataFrame({"ID": ["x" * 30_000, *"a" * 10_000]}), path, compress=True)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("w.csv", lambda path: path.write_text("ID" + ",x" * 200_000 + "\n1"), "200,001 columns"),
        ("w.csv", lambda path: path.write_text("ID\na\n" + "x" * 40_000), "row 3, column 'ID': .* longer than 32,767"),
        ("w.csv.gz", lambda path: path.write_bytes(gzip.compress(b"x" * 20_000_000, 1)), "longer than 16 MB"),
        (
            "w.csv.zst",
            lambda path: path.write_bytes(pa.compress(b"ID\n" * 100_000_000, "zstd")),
            "expands to more than 500",
        ),
        ("w.parquet", lambda path: write_repeats(path, "x" * 30_000, 500_000), "expands to more than 500"),
        ("w.zsav", write_padded_spss, "expands to more than 500"),
        ("w.xlsx", write_sparse_sheet, "spans 1,048,576 rows and 16,384 columns for 3 values"),
    ],
)
def test_an_oversized_file_is_refused(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(InputError, match=message):
        ingest_ward(tmp_path, f"file: {name}, id: ID")


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 {x: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60)),
        "a: " + "[" * 50 + "]" * 50,
        "a: &a [*a]",
    ],
    ids=["merges", "depth", "cycle"],
)
def test_yaml_over_the_size_or_depth_limit_is_rejected(tmp_path, text):
    with pytest.raises(InputError, match="expands to more than 200,000 values, or nests"):
        run_ingest(write_study(tmp_path, text))
