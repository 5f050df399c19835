"""A file as people save it gives the same rows as a clean one, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
from datetime import date, datetime

import polars as pl
import pyarrow as pa
import pytest

from ingest.errors import InputError, wrap_read_errors
from ingest.readers import delimited
from tests.ingest.file_writers import as_workbook, run_ingest
from tests.studies import InlineStudy, write_study

STUDY = """
datasets:
  ward:
    patients:
      file: {file}
      id: ID
      index_time: Admitted
      site: Site
      variables:
        crp: {{column: CRP, unit: mg/L}}
        diabetes: Diabetes
      {extra}
"""
CLEAN = """\
ID,Admitted,Site,CRP,Diabetes,Name
007,2020-03-25 08:30,Malmö,12.5,yes,Ann
1E5,2020-04-02 19:00,Zürich,100,no,Bo
"""
EXPECTED = [
    ("007", datetime(2020, 3, 25, 8, 30), "Malmö", 12.5, True),
    ("1E5", datetime(2020, 4, 2, 19), "Zürich", 100, False),
]


def ingest_file(directory, content, name="ward.csv", extra=""):
    write_study(directory, STUDY.format(file=name, extra=extra))
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return InlineStudy(directory)


def query_patients(study):
    return study.fetch_rows("select patient_id, index_at, site, crp, diabetes from {int_measured_values} order by 1")


def replace_dates(first, second):
    return CLEAN.replace("2020-03-25 08:30", first).replace("2020-04-02 19:00", second)


def as_parquet(frame):
    frame.write_parquet(stream := io.BytesIO())
    return stream.getvalue()


HEADER = ("ID", "Admitted", "Site", "CRP", "Diabetes")
FORMATS = {
    "clean": ("ward.csv", CLEAN),
    "tabs": ("ward.tsv", CLEAN.replace(",", "\t")),
    "decimal commas": ("ward.csv", CLEAN.replace(",", ";").replace("12.5", "12,5")),
    "windows": ("ward.csv", CLEAN.replace("\n", "\r\n").encode("cp1252")),
    "byte-order mark": ("ward.csv", CLEAN.encode("utf-8-sig")),
    "utf-16": ("ward.txt", CLEAN.replace(",", "\t").encode("utf-16")),
    "titles and blanks": ("ward.csv", "Ward export\n\n" + CLEAN.replace("Ann\n", "Ann\n,,,,,\n\n") + "\n\n"),
    "header case": ("ward.csv", CLEAN.replace("ID,Admitted", " id , ADMITTED")),
    "day first": ("ward.csv", replace_dates("25/03/2020 08:30", "02/04/2020 19:00")),
    "month first": ("ward.csv", replace_dates("3/25/2020 8:30 AM", "4/2/2020 7:00 PM")),
    "month names": ("ward.csv", replace_dates("25MAR2020:08:30:00", '"April 2, 2020 19:00"')),
    "excel serials": ("ward.csv", replace_dates("43915.3541666667", "43923.7916666667")),
    "offsets": ("ward.csv", replace_dates("2020-03-25T08:30:00+01:00", "2020-04-02T19:00:00+02:00")),
    "sep line": ("ward.csv", "sep=;\n" + CLEAN.replace(",", ";")),
    "rows end with a separator": ("ward.csv", CLEAN.replace("Ann", "Ann,").replace("Bo", "Bo,")),
    "header ends with a separator": ("ward.csv", CLEAN.replace("Name", "Name,")),
    "repeated header": ("ward.csv", CLEAN.replace("Ann\n", f"Ann\n\ufeff{CLEAN.splitlines()[0]}\n")),
    "footers": ("ward.csv", CLEAN + "Total,,,112.5,,\n\n(2 rows affected)\n"),
    "padding and wide digits": ("ward.csv", CLEAN.replace("yes", "yes\0\xa0").replace("100", "\uff11\uff10\uff10")),
    "xlsx footers": (
        "ward.xlsx",
        as_workbook([HEADER, *EXPECTED, [], ["Total", "", "", 112.5], ["Source: ward book"]]),
    ),
    "gzip": ("ward.csv.gz", gzip.compress(CLEAN.encode())),
    "xz": ("ward.csv.xz", lzma.compress(CLEAN.encode())),
    "bzip2": ("ward.csv.bz2", bz2.compress(CLEAN.encode())),
    "zstd": ("ward.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)),
    "parquet": ("ward.parquet", as_parquet(pl.DataFrame(EXPECTED, HEADER, orient="row"))),
    "xlsx": ("ward.xlsx", as_workbook([["Notes"]], [[], ["Export"], HEADER, *EXPECTED])),
}


@pytest.mark.parametrize("form", FORMATS)
def test_every_form_gives_the_same_patients(tmp_path, form):
    name, content = FORMATS[form]
    assert query_patients(ingest_file(tmp_path, content, name)) == EXPECTED


@pytest.mark.parametrize(("form", "rows"), [("clean", [2, 3]), ("titles and blanks", [4, 7]), ("xlsx", [4, 5])])
def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path, form, rows):
    name, content = FORMATS[form]
    assert ingest_file(tmp_path, content, name).fetch_rows(
        "select list(source_row order by 1) from raw.patient_rows"
    ) == [(rows,)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ward.csv", "", "ward.csv: the file is empty"),
        ("ward.csv", "\n\n", "ward.csv: the file is empty"),
        ("ward.csv", CLEAN.splitlines()[0], "a header, but no rows"),
        ("ward.csv", CLEAN.replace("Malmö", "Malmö, Sweden"), "row 2 has 7 cells"),
        ("ward.csv", CLEAN[:-10], "row 3 has 4 cells"),
        ("ward.csv", CLEAN.replace("Ann", '"Ann'), "row 2: the quote before 'Ann' is not closed"),
        ("ward.csv", CLEAN.replace("Name", "CRP"), "2 columns headed 'CRP'"),
        (
            "ward.csv",
            CLEAN.replace("\n", "\n" + ",unit" * CLEAN.split("\n")[0].count(",") + "\n", 1),
            "row 2, .*second header row",
        ),
        ("ward.csv", CLEAN.replace("1E5", ""), r"row 3, column 'ID': the patient id is blank\. (?!.*fill_down)"),
        ("ward.xlsx", as_workbook([HEADER, EXPECTED[0], ("", *EXPECTED[1][1:])]), "cells are merged, add 'fill_down"),
        (
            "ward.csv",
            replace_dates("03/04/2020", "05/04/2020"),
            "column 'Admitted': .*'date_order: dmy' or 'date_order: mdy'",
        ),
        ("ward.csv", replace_dates("2020-03-25", "2020-02-30"), "row 3, column 'Admitted': '2020-02-30' is not a date"),
        ("ward.csv", replace_dates("2020-03-25T08:30Z", "2020-04-02 19:00"), "time_zone"),
        ("ward.csv", CLEAN.replace("12.5", '"1,125"'), "row 2: the mark in '1,125' could start decimals or thousands"),
        ("ward.csv", CLEAN.replace("Ann", "Ann,"), "row 2 has 7 cells"),
        ("ward.csv", CLEAN.replace("007", "Subtotal"), "row 2, column 'ID': 'Subtotal' is a total"),
        ("ward.csv", CLEAN.replace("007", "1.23457E+15"), "a spreadsheet has rounded the id"),
        ("ward.xlsx", as_workbook([HEADER, (1234567890123456789, *EXPECTED[0][1:])]), "has rounded the id"),
        ("ward.xlsx", as_workbook([HEADER, ("a", "#VALUE!")]), "row 2, column 'Admitted': '#VALUE!' is not a date"),
        ("ward.csv", replace_dates("03/04/20", "31/04/20"), "can be read more than one way"),
        ("ward.csv.gz", gzip.compress(CLEAN.encode())[:-20], "ward.csv.gz cannot be read"),
        ("ward.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)[:-4], "ward.csv.zst cannot be read"),
        ("ward.xlsx", b"not a workbook", "ward.xlsx cannot be read"),
        ("ward.xlsx", as_workbook([HEADER, *EXPECTED], [HEADER, *EXPECTED]), "choose one with 'sheet:'"),
        ("ward.parquet", b"PAR1", "ward.parquet cannot be read"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_damaged_or_ambiguous_file_names_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        ingest_file(tmp_path, content, name)


def test_date_order_resolves_ambiguous_dates(tmp_path):
    study = ingest_file(tmp_path, replace_dates("03/04/2020", "05/04/2020"), extra="date_order: mdy")
    assert [row[1].date() for row in query_patients(study)] == [date(2020, 3, 4), date(2020, 5, 4)]


def read_sites_and_dates(directory, extra="", **files):
    study = f"datasets: {{ward: {{patients: {{file: '*.csv', id: ID, site: Site, index_time: On, {extra}}}}}}}"
    rows = run_ingest(write_study(directory, study, **files))
    return rows.sql("select distinct site, index_at::date::varchar from raw.patient_rows order by all").fetchall()


@pytest.mark.parametrize("stray", [["13/04/2020"], ["13/04/2020", "14/04/2020", "15/04/2020", "04/16/2020"]])
def test_an_outlier_date_does_not_determine_the_date_order(tmp_path, stray):
    dates = [f"04/{day:02d}/2020" for day in range(5, 13)] + stray
    with pytest.raises(InputError, match="can be read more than one way"):
        read_sites_and_dates(tmp_path, a_csv="ID,Site,On\n" + "".join(f"{i},a,{on}\n" for i, on in enumerate(dates)))


def test_date_order_is_inferred_per_file_of_a_glob(tmp_path):
    files = {"uk_csv": "ID,Site,On\n1,uk,25/03/2020\n", "us_csv": "ID,Site,On\n2,us,03/04/2020\n"}
    with pytest.raises(InputError, match=r"us\.csv, column 'On': dates such as '03/04/2020'"):
        read_sites_and_dates(tmp_path, **files)


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        (b"\xe9,1\n", "not text in a known encoding"),
        (b'"a,1\n' + b"b,2\n" * 1000, "a row is longer than"),
        (b'"x",' * 1000, "a row is longer than"),
    ],
    ids=["invalid byte", "unclosed quote", "long line"],
)
def test_a_parse_failure_after_the_first_block_names_its_cause(tmp_path, monkeypatch, last_line, message):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1024)
    (tmp_path / "ward.csv").write_bytes(b"ID,x\n" + b"a,1\n" * 500 + last_line)
    field_size_limit = csv.field_size_limit()
    source = delimited.open_delimited(tmp_path / "ward.csv", ["ID"], "utf-8")
    csv.field_size_limit(field_size_limit)
    with pytest.raises(InputError, match=message), wrap_read_errors("ward.csv"):
        list(source.read([0]))


@pytest.mark.parametrize(("encoding", "site"), [("cp1252", "Malmö"), ("utf-16", "Malmö"), ("utf-8", "Łódź")])
def test_the_first_accent_may_come_late_in_a_large_file(tmp_path, encoding, site):
    text = "ID,Site,On,Notes\n" + f"1,Leeds,2020-03-25,{'x' * 1000}\n" * 18_000 + f"2,{site},2020-03-25,\n"
    assert [name for name, _ in read_sites_and_dates(tmp_path, a_csv=text.encode(encoding))] == ["Leeds", site]


def test_short_utf_8_is_not_taken_for_windows_text(tmp_path):
    site = "Теге Пододе"  # noqa: RUF001
    assert read_sites_and_dates(tmp_path, a_csv=f"ID,Site,On\n1,{site},2020-03-25\n")[0][0] == site


def test_a_full_stop_does_not_make_another_event(tmp_path):
    study = "datasets: {ward: {patients: {file: a.csv, id: ID}, events: {file: a.csv, id: ID, day: Day, event: What}}}"
    built = InlineStudy(write_study(tmp_path, study, a_csv="ID,Day,What\na,3,Died.\n"))
    assert built.fetch_rows("select event from {stg_events}") == [("death",)]


def test_only_mapped_columns_are_stored(tmp_path):
    study = ingest_file(tmp_path, CLEAN)
    assert {written for (written,) in study.fetch_rows("select written from raw.cells")} == {"12.5", "100", "yes", "no"}


def test_headers_ids_and_paths_stay_text(tmp_path):
    special_text = "a'\"; drop table staged; {{ 1 }} %s"
    study = """
    datasets:
      ward:
        patients: {file: "it's [1].csv", id: ID, variables: {age: "a'\\"; drop table staged; {{ 1 }} %s"}}
    """
    write_study(tmp_path, study)
    pl.DataFrame({"ID": [special_text], special_text: [70]}).write_csv(tmp_path / "it's [1].csv")
    assert InlineStudy(tmp_path).fetch_rows("select patient_id, age from {int_measured_values}") == [(special_text, 70)]


def test_generated_ids_ignore_row_order_and_distinguish_equal_rows(tmp_path):
    study = "datasets: {tests: {patients: {file: part*.csv, variables: {age: Age, cough: Cough}}}}"
    query = "select patient_id, age, cough from {int_measured_values} order by 1"
    one = write_study(
        tmp_path / "a", study, part1_csv="Age,Cough\n30,TRUE\n40,FALSE\n", part2_csv="Cough,Age\nTrue,30\n"
    )
    other = write_study(tmp_path / "b", study, part1_csv="Age,Cough\n40.0,no\n30,yes\n30,1\n")
    assert len(InlineStudy(one).fetch_rows(query)) == 3
    assert InlineStudy(one).fetch_rows(query) == InlineStudy(other).fetch_rows(query)


def test_a_long_file_takes_each_row_s_unit(tmp_path):
    study = """
    datasets:
      ward:
        patients: {file: ward.csv, id: ID}
        measurements:
          - {file: labs.csv, id: ID, variable: Test, value: Result, unit: Units,
             names: {BUN: urea, Lymphs: lymphocytes, Trop: troponin}}
    """
    labs = "ID,Test,Result,Units\na,BUN,28,mg/dl\na,lymphs,900,/µL\nb,Lymphs,1.1,x10⁹/l\nb,CRP,2,mg/dL\nb,Phone,555,\n"
    built = InlineStudy(write_study(tmp_path, study, ward_csv="ID\na\nb\n", labs_csv=labs))
    values = built.fetch_rows("select urea, lymphocytes, crp from {int_measured_values} order by patient_id")
    assert values == [(pytest.approx(10, abs=0.01), 0.9, None), (None, 1.1, 20)]
    assert "no test named 'Trop'" in built.fetch_rows("select note from raw.notes")[0][0]


def test_a_point_among_hundreds_in_a_semicolon_file_is_not_guessed(tmp_path):
    study = "datasets: {ward: {patients: {file: ward.csv, id: ID, variables: {age: Age, ldh: LDH}}}}"
    with pytest.raises(InputError, match=r"row 2: the mark in '1\.250' could start decimals or thousands"):
        InlineStudy(write_study(tmp_path, study, ward_csv="ID;Age;LDH\na;70.5;1.250\nb;60;210\n"))
    built = InlineStudy(write_study(tmp_path, study, ward_csv="ID;Age;LDH\na;70.5;200.125\nb;60;210\nc;50;300.5\n"))
    assert built.fetch_rows("select min(ldh) from {int_measured_values}") == [(200.125,)]
