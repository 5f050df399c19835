"""What a file says about a column's unit or type is used, and never overruled in silence."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from ingest.errors import InputError
from ingest.heading_units import find_heading_unit
from tests.ingest.file_writers import as_workbook, as_zip, ingest_ward
from tests.studies import ROOT, InlineStudy, write_study


def read_values(directory, table, **files):
    """Each variable's values, in the dictionary's unit and the order of the rows."""
    study = InlineStudy(write_study(directory, f"datasets: {{ward: {{patients: {{{table}}}}}}}", **files))
    return dict(study.fetch_rows("select variable, list(value order by source_row) from {stg_readings} group by 1"))


@pytest.mark.parametrize(
    ("heading", "name", "expected"),
    [
        ("Age (months)", "age", "months"),
        ("Age (in yrs)", "age", "yrs"),
        ("age_months", "age", "months"),
        ("LDH [µkat/l] at admission", "ldh", "µkat/l"),
        ("CRP, mg/dL", "crp", "mg/dL"),
        ("crp_mg_dl", "crp", "mg/dL"),
        ("Urine (mL/24 h)", "urine_output", "mL/24 h"),
        ("temp_f", "temperature", "F"),
        ("Age in months at admission", "age", "months"),
        ("AgeMonths", "age", "months"),
        ("Alter (Monate)", "age", "Monate"),
        ("hours_since_admission", "", "hours"),
        ("CRP mg/dL day 0", "crp", "mg/dL"),
        ("CRP\uff08mg/dL\uff09", "crp", "mg/dL"),
        ("age_day_0", "age", None),
        ("Height in clinic", "height", None),
        ("futime (censored at 5 years)", "", None),
        ("age_at_6_months", "age", None),
        ("age_admission_day", "age", None),
        ("Pulse (min)", "heart_rate", None),
        ("Heart rate (HR)", "heart_rate", None),
        ("weight_g", "weight", None),
        ("GCS (3-15)", "gcs", None),
        ("SpO2/FiO2", "spo2_fio2", None),
    ],
)
def test_a_heading_s_unit_is_distinguished_from_its_other_words(heading, name, expected):
    assert find_heading_unit(heading, name) == expected


@pytest.mark.parametrize(
    ("header", "variables"),
    [
        ("id,Age (months),LDH (ukat/L),CRP (mg/dL)\n", "{age: Age (months), ldh: LDH (ukat/L), crp: CRP (mg/dL)}"),
        (
            "id,Age,LDH,CRP\nNr.,kuukautta,µkat/L,-\n",
            "{age: {column: Age, unit: months}, ldh: LDH, crp: {column: CRP, unit: mg/dL}}",
        ),
        ("id,Age,LDH,CRP\nNr.,[months],µkat/L,mg/dL\n", "{age: Age, ldh: LDH, crp: CRP}"),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_unit_in_the_heading_or_below_it_is_used(tmp_path, header, variables, suffix):
    text = f"{header}1,36,25,2\n"
    content = text if suffix == "csv" else as_workbook([line.split(",") for line in text.splitlines()])
    values = read_values(tmp_path, f"file: p.{suffix}, id: id, variables: {variables}", **{f"p_{suffix}": content})
    assert values == {"age": [3], "ldh": [1500], "crp": [20]}


@pytest.mark.parametrize(
    ("heading", "variable", "message"),
    [
        (
            "CRP (mg/dL)",
            "crp: {column: CRP (mg/dL), unit: mg/L}",
            "says that it is in 'mg/dL', but the study file says",
        ),
        ("LDH (nkat/L)", "ldh: LDH (nkat/L)", "'nkat/L', which is not one of the units of ldh"),
        ("Stay (hours)", "stay: {column: Stay (hours), type: number, unit: days}", "in 'hours', but the study"),
    ],
)
def test_a_contradicted_unit_stops_until_the_heading_is_ignored(tmp_path, heading, variable, message):
    table = f"file: p.csv, variables: {{{variable}}}"
    with pytest.raises(InputError, match=f"{message}.*heading_units: ignore"):
        ingest_ward(tmp_path, table, p_csv=f"{heading}\n200\n")
    assert ingest_ward(tmp_path, f"{table}, heading_units: ignore").sql("select written from raw.cells").fetchall() == [
        ("200",)
    ]


@pytest.mark.parametrize("heading", ["lymphocyte_percent", "Lymphocytes (%)"])
def test_a_percent_sign_does_not_settle_a_column_of_fractions(tmp_path, heading):
    with pytest.raises(InputError, match="unit: fraction"):
        read_values(tmp_path, f"file: p.csv, variables: {{lymphocyte_percent: {heading}}}", p_csv=f"{heading}\n0.25\n")
    variable = f"lymphocyte_percent: {{column: {heading}, unit: fraction}}"
    assert read_values(tmp_path, f"file: p.csv, variables: {{{variable}}}") == {"lymphocyte_percent": [25]}


def test_a_variable_of_one_s_own_has_one_unit(tmp_path):
    table = "file: [a.csv, b.csv], id: id, variables: {il6: {column: IL6, type: number}}"
    files = {"a_csv": "id,IL6\n,pg/mL\n1,2000\n", "b_csv": "id,IL6\n,ng/L\n2,3000\n"}
    assert sorted(read_values(tmp_path, table, **files)["il6"]) == [2000, 3000]
    with pytest.raises(InputError, match=r"il6 is in 'ng/mL' in b\.csv, but in 'pg/mL' in a\.csv"):
        ingest_ward(tmp_path, table, b_csv="id,IL6\n,ng/mL\n2,3\n")


def test_a_variable_s_description_may_give_its_unit(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"a": [36.0]}), tmp_path / "p.sav", column_labels=["Age at entry, in months"])
    assert read_values(tmp_path, "file: p.sav, variables: {age: a}") == {"age": [3]}


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("B1", ["id", "a", "b", "c"])
        sheet.write("C1", "site")
        sheet.merge_range("C2:C3", "Ely")
    raw = ingest_ward(tmp_path, "file: p.xlsx, id: id, site: site")
    assert raw.sql("select site from raw.patient_rows order by patient_id").fetchall() == [("Ely",), ("Ely",), (None,)]


def test_a_date_s_day_number_is_no_elapsed_time(tmp_path):
    with pytest.raises(InputError, match="'43922' is not a number of days"):
        ingest_ward(tmp_path, "file: p.csv, follow_up_days: fu", p_csv="fu\n43922\n")


def test_elapsed_time_in_another_unit_becomes_days(tmp_path):
    pl.DataFrame({"fu": [timedelta(hours=36)]}, {"fu": pl.Duration("ms")}).write_parquet(tmp_path / "p.parquet")
    pyreadstat.write_sav(pd.DataFrame({"fu": [259_200.0]}), tmp_path / "p.sav", variable_format={"fu": "DTIME11"})
    for table, expected in (
        ("p.parquet, follow_up_days: fu", 1.5),
        ("p.sav, follow_up_days: fu", 3),
        ("p.csv, follow_up_days: FU (weeks)", 14),
    ):
        raw = ingest_ward(tmp_path, f"file: {table}", p_csv="FU (weeks)\n2\n")
        assert raw.sql("select follow_up_days from raw.patient_rows").fetchall() == [(expected,)]


def test_a_long_file_s_unit_may_be_coded_or_in_a_second_column(tmp_path):
    labs = """measurements: {file: l.csv, id: id, variable: test, value: value, baseline_flag: flag,
        unit: [{column: concept, codes: {1: mg/dL}, missing: [0]}, text]}"""
    content = "id,test,value,concept,text,flag\na,crp,8,1,mg/L,Y\na,crp,9,0,mg/L,\n"
    raw = ingest_ward(tmp_path, "file: p.csv, id: id", labs, p_csv="id\na\n", l_csv=content)
    assert raw.sql("select unit, is_baseline from raw.cells order by 1").fetchall() == [
        ("mg/L", False),
        ("mg/dL", True),
    ]


def test_r_classes(tmp_path):
    """tests/reference/r_classes.R made the file."""
    file = f"file: '{ROOT / 'tests/reference/r_classes.rds'}'"
    variables = """{age: age, platelets: {column: platelets, unit: 10^9/L}, crp: {column: crp, unit: mg/dL},
        ward: {column: ward, type: category}, grade: {column: grade, type: category}}"""
    keys = f"{file}, id: id, person: row.names, index_time: admitted, follow_up_days: stay, variables: {variables}"
    raw = ingest_ward(tmp_path, keys)
    assert raw.sql(
        "select patient_id, person_id, index_instant::varchar, follow_up_days from raw.patient_rows"
    ).fetchall() == [
        ("9007199254740993", "ann", "2020-06-30 23:30:00", 1.5),
        ("-2", "bo", "2020-12-01 09:00:00", 10),
        ("3", "cy", None, None),
    ]
    cells = raw.sql(
        "select name, list(written order by source_row) from raw.cells join raw.fields using (field_id) group by 1"
    )
    assert dict(cells.fetchall()) == {
        "age": ["61"],
        "platelets": ["250", "90"],
        "crp": ["1.5", "2", "3"],
        "ward": ["A", "B"],
        "grade": ["low", "high"],
    }
    raw = ingest_ward(tmp_path, f"{file}, index_time: {{date: day, time: hour}}, follow_up_end: never")
    assert raw.sql(
        "select index_at::varchar, follow_up_at::date::varchar from raw.patient_rows order by 1"
    ).fetchall() == [
        ("2020-07-01 00:30:00", "2020-07-01"),
        ("2020-12-01 09:00:00", None),
        ("2020-12-02 00:00:00", None),
    ]
    raw = ingest_ward(tmp_path, f"{file}, index_time: sampled", "time_zone: Europe/Paris")
    assert raw.sql("select min(index_at)::varchar, count(index_instant) from raw.patient_rows").fetchone() == (
        "2020-07-01 00:00:00",
        0,
    )
    assert read_values(tmp_path, f"{file}, variables: {{age: months}}") == {"age": [3, 1.5]}
    for keys, message in (
        ("index_time: sampled", "may be dates, stored as midnight.*time_zone"),
        ("variables: {crp: {column: crp, unit: mg/L}}", "says that it is in 'mg/dL'"),
        ("id: twice", "2 columns headed 'twice'"),
        ("id: visits", "'#NESTED!' cannot be used"),
    ):
        with pytest.raises(InputError, match=message):
            ingest_ward(tmp_path, f"{file}, {keys}")


def write_percentages(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet, percent = workbook.add_worksheet(), workbook.add_format({"num_format": "0.0%"})
        sheet.write_row(1, 1, ["a", "b"])
        sheet.write_row(2, 1, [0.25, 0.4], percent)
        sheet.write_row(3, 1, [8, 0.3], workbook.add_format({"num_format": '0"%"'}))


def as_ods(rows):
    names = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = f"""<office:document-content {names}><office:body><office:spreadsheet>
        <table:table table:name="s">{rows}</table:table></office:spreadsheet></office:body></office:document-content>"""
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip(**{"mimetype": mimetype, "content.xml": content, "META-INF/manifest.xml": "<manifest/>"})


def format_ods_row(value_type, *values):
    attribute = "string-value" if value_type == "string" else "value"
    cells = (f'<table:table-cell office:value-type="{value_type}" office:{attribute}="{item}"/>' for item in values)
    return f"<table:table-row>{''.join(cells)}</table:table-row>"


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_cell_shown_as_a_percentage_is_one(tmp_path, suffix):
    write_percentages(tmp_path / "p.xlsx")
    rows = (
        format_ods_row("string", "a", "b") + format_ods_row("percentage", 0.25, 0.4) + format_ods_row("float", 8, 0.3)
    )
    variables = "{lymphocyte_percent: a, fio2: b, share: {column: b, type: number}, ef: {column: a, type: number}}"
    values = read_values(tmp_path, f"file: p.{suffix}, variables: {variables}", p_ods=as_ods(rows))
    assert values == {"lymphocyte_percent": [25, 8], "fio2": [0.4, 0.3], "share": [0.4, 0.3], "ef": [25, 8]}


def test_a_sas_percentage_is_one(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"a": [0.25]}), tmp_path / "p.xpt", variable_format={"a": "PERCENT8.1"})
    assert read_values(tmp_path, "file: p.xpt, variables: {lymphocyte_percent: a}") == {"lymphocyte_percent": [25]}


@pytest.mark.parametrize("source", ["file: p.parquet", "file: p.xlsx", "url: 'sqlite:///p.db', query: select * from t"])
@pytest.mark.parametrize("decimal", ["", "decimal: ',',"])
def test_a_stored_number_has_no_thousands_mark(tmp_path, source, decimal):
    rows = [("a", 4.125, "2,5"), ("b", 4.5, "1.250")]
    frame = pl.DataFrame([(a, Decimal(f"{b:.3f}"), c) for a, b, c in rows], ["id", "k", "x"], orient="row")
    frame.write_parquet(tmp_path / "p.parquet")
    with closing(sqlite3.connect(tmp_path / "p.db")) as connection, connection:
        connection.execute("create table t (id, k, x)").executemany("insert into t values (?, ?, ?)", rows)
    table = f"{source}, {decimal} id: id, variables: {{potassium: k, x: {{column: x, type: number}}}}"
    values = read_values(tmp_path, table, p_xlsx=as_workbook([frame.columns, *rows]))
    assert values == {"potassium": [4.125, 4.5], "x": [2.5, 1250]}


def test_a_workbook_s_tiny_number_is_not_zero(tmp_path):
    content = as_workbook([["x"], [1.234e-12], [0], ["0.00000"]])
    values = read_values(tmp_path, "file: p.xlsx, variables: {x: {column: x, type: number}}", p_xlsx=content)
    assert values == {"x": [1.234e-12, 0, 0]}


@pytest.mark.parametrize(("stored", "expected"), [("", "#UNCALCULATED!"), (0, "#UNCALCULATED!"), (50, "50")])
def test_a_formula_that_was_never_calculated_is_no_value(tmp_path, stored, expected):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["id", "x"])
        sheet.write(1, 0, "a")
        sheet.write_formula(1, 1, "=25*2", None, stored)
    raw = ingest_ward(tmp_path, "file: p.xlsx, id: id, variables: {x: {column: x, type: category}}")
    assert raw.sql("select written, problem is null from raw.cells").fetchall() == [(expected, stored == 50)]


def test_a_sparse_sheet_is_refused_unless_another_is_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as workbook:
        workbook.add_worksheet("data").write_column(0, 0, ["id", "a"])
        workbook.add_worksheet("notes").write("AX1000000", "stray")
    gap = '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    (tmp_path / "p.ods").write_bytes(as_ods(format_ods_row("string", *"idabcdef") + gap + format_ods_row("float", 1)))
    for suffix in ("xlsx", "ods"):
        with pytest.raises(InputError, match=r"spans 1,000,00\d rows"):
            ingest_ward(tmp_path, f"file: p.{suffix}, id: id")
    assert len(ingest_ward(tmp_path, "file: p.xlsx, sheet: data, id: id").table("raw.patient_rows")) == 1


def test_the_checkboxes_of_an_unfilled_form_are_unknown(tmp_path):
    content = """
        record_id,age,enrol_complete,history___1,history___unk,weight,history_complete
        ticked,50,2,1,0,,0
        done,50,2,0,0,,2
        begun,50,2,0,0,70,0
        empty,50,2,0,0,,0
        unknown,50,2,0,1,70,2
    """
    raw = ingest_ward(tmp_path, "file: p.csv, id: record_id, variables: {diabetes: history___1}", p_csv=content)
    assert dict(raw.sql("select patient_id, written from raw.cells").fetchall()) == {
        "ticked": "1",
        "done": "0",
        "begun": "0",
    }
    assert "2 unticked checkboxes" in str(raw.sql("from raw.notes").fetchall())
