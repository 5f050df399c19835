"""What a draft makes of files that follow no standard."""

import re

import pytest
import xlsxwriter

from ingest.drafting.study import draft_study
from tests.ingest.drafts import build_drafts, draft_files, list_questions

IDS = range(20)
WARD = [{"id": i, "age": 40 + i, "died": i % 2} for i in IDS]
DATED = [{"id": i, "admitted": "2020-03-25", "age": 40 + i} for i in IDS]
FILES = {
    "clean": {"ward.csv": [{"id": i, "age": 40 + i, "sex": "F", "CRP (mg/L)": 5 + i, "LDH": 250} for i in IDS]},
    "placeholders": {
        "ward.csv": [
            {
                "id": i,
                "CVD": i % 2,
                "Ferritin": 300 if i % 4 else "0.00",
                "Pulse": 80 if i % 5 else -99,
                "est": "8.5E-01",
            }
            for i in IDS
        ]
    },
    "misfits": {"ward.csv": [{"id": i, "Sodium": 140 if i < 12 else i, "CRP (mg/dL)": 500 + i} for i in IDS]},
    "spaced": {"trial.txt": "pidnum age arms died\n" + "".join(f"{i} {40 + i} {i % 2} {i % 2}\n" for i in IDS)},
    "long": {
        "ward.csv": WARD,
        "labs.csv": [
            {"id": i, "day": 0, "test": test, "value": value}
            for i in IDS
            for test, value in {
                "Glucose": 110,
                "Albumin": 3.5,
                "ALT": 30,
                "AST": 35,
                "Lactate": "clotted",
                "Zinc": 9,
            }.items()
        ],
    },
    "units": {
        "ward.csv": WARD,
        "labs.csv": [
            {"id": i, "day": 0, "test": test, "value": value, "unit": unit}
            for i in IDS
            for test, value, unit in [
                ("Platelets", 200, "GI/L" if i % 2 else "10^9/L"),
                ("Lymphocytes", 20, "%"),
                ("Urea", 14, "mg/dL"),
                ("Creatinine", 90, "mg/kg"),
            ]
        ],
    },
    "repeats": {
        "ward.csv": WARD,
        "vitals.csv": "id,day,pulse,confusion,LDH,sex\n0,0,70,yes,250,F\n0,0,90,no,250.0,M\n"
        "1,0,60,no,250,F\n1,1,60,no,200,F\n1,1,60,no,300,F\n",
    },
    "cohorts": {
        "development.csv": [row | {"chemo": 1} for row in WARD],
        "validation.csv": [{"id": i, "age": 90 - 2 * i, "status": 0} for i in range(10)],
    },
    "reused": {"a.csv": WARD, "b.csv": [row | {"age": 20} for row in WARD[:5]]},
    "continued": {"a.csv": WARD[:12], "b.csv": WARD[12:]},
    "joined": {
        "ward.csv": DATED,
        "extra.csv": [{"id": i, "age": 40 + i, "died": int(i < 3), "LDH": 250} for i in range(22)],
        "codes.csv": "itemid,label\n1,Creatinine\n2,Age\n",
        "zeros.csv": "id,pulse\n01,70\n2,80\n",
    },
    "stays": {"ward.csv": "id,age,died\n1,50,0\n1,52,1\n2,60,0\n"},
    "readmitted": {
        "ward.csv": "id,admitted,age\n1,2021-03-25,51\n1,2020-03-25,50\n2,2020-03-26,60\n",
        "labs.csv": "id,date,LDH\n1,2020-03-25,250\n1,2021-03-25,900\n",
    },
    "blank_ids": {"ward.csv": WARD, "labs.csv": "id,day,LDH\n0,0,250\n,0,900\n"},
    "clock": {
        "ward.csv": "id,admission date,admission time\n1,03/25/2020,23:00\n",
        "labs.csv": "id,time,date,LDH\n1,06:00,2020-03-25,900\n1,01:00,2020-03-26,250\n",
        "events.csv": "id,when,event\n1,2020-03-25 9:30 PM,intubated\n1,2020-03-25 11:30 PM,discharged\n",
    },
    "orders": {"ward.csv": "id,admitted,discharged,died\n1,03/25/2020,04/02/2020,1\n2,03/26/2020,04/03/2020,0\n"},
    "thousands": {"ward.csv": 'id,LDH\n1,"1,250"\n2,300\n'},
    "fractions": {"ward.csv": "id,eGFR,lymphocyte percent\n1,1.5,0.2\n2,0.5,0.1\n"},
    "spellings": {"ward.csv": "id;SpO2;LDH\n1;95%;1 250,5\n2;88 %;300\n"},
    "skewed": {"ward.csv": [{"id": i, "CRP": 9 if i < 14 else 150 + i} for i in IDS]},
    "coded_stays": {"ward.csv": "id,age,died,LOS\n1,50,0,-1\n2,60,1,-1\n3,70,0,4\n"},
    "unrecognised": {"wells.csv": "Target,Cq\nA,21.5\nA,22.5\n"},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("drafts")
    drafts = {name: draft_files(workspace, name, files) for name, files in FILES.items()}
    return drafts, build_drafts(workspace, drafts)


def query_values(built, dataset, columns, clauses=""):
    return built[1].fetch_rows(f"select {columns} from {{int_measured_values}} where dataset = '{dataset}' {clauses}")


def join_questions(built, name):
    return "\n".join(list_questions(built[0][name]))


def test_a_clean_file_has_no_question(built):
    assert join_questions(built, "clean") == ""
    assert query_values(built, "clean", "count(crp), min(crp), min(ldh)") == [(20, 5, 250)]


def test_placeholders_and_ambiguous_abbreviations_are_asked_about(built):
    questions = join_questions(built, "placeholders")
    assert "5 of 20 values cannot be ferritin: 0." in questions and "cannot be heart_rate: -99." in questions
    assert "not cerebrovascular disease" in questions
    columns = "count(ferritin), min(ferritin), count(heart_rate)"
    assert query_values(built, "placeholders", columns) == [(15, 300, 16)]


def test_numbers_with_an_exponent_are_listed(built):
    assert "# est: {column: est, type: number}" in built[0]["placeholders"].text


def test_a_column_that_the_build_would_refuse_is_a_comment(built):
    text = built[0]["misfits"].text
    assert re.search(r"# sodium: .*# 8 of 20 values cannot be sodium", text)
    assert '# crp_mg_dl: {column: "CRP (mg/dL)", type: number}' in text


def test_space_separated_text_has_its_columns(built):
    columns = "count(*), min(age), count(*) filter (arm = 'treated' and died)"
    assert query_values(built, "spaced", columns) == [(20, 40, 10)]


def test_a_test_is_stored_only_as_the_draft_says(built):
    assert query_values(built, "long", "distinct round(glucose, 1), albumin, alt, lactate") == [(6.1, 35, 30, None)]
    assert "# Zinc: {variable: zinc, type: number}" in built[0]["long"].text


def test_an_offered_unit_is_accepted_and_a_real_one_is_never_replaced(built):
    assert "'GI/L' for platelets; is that 10^9/L?" in join_questions(built, "units")
    columns = "count(platelets), min(platelets), min(lymphocyte_percent), count(lymphocytes), count(creatinine)"
    assert query_values(built, "units", columns + ", round(min(urea))") == [(20, 200, 20, 0, 0, 5)]


def test_only_readings_that_disagree_at_baseline_are_asked_about(built):
    assert re.findall(r"different values of (\w+)", join_questions(built, "repeats")) == ["heart_rate", "confusion"]
    assert re.search("# sex: sex  # .* different values", built[0]["repeats"].text)
    assert query_values(built, "repeats", "heart_rate, confusion, sex", "and patient_id = '0'") == [(80, True, None)]


@pytest.mark.parametrize(("name", "other", "expected"), [("cohorts", "validation", (10, 72)), ("reused", "b", (5, 20))])
def test_files_whose_ids_mean_other_patients_are_separate_datasets(built, name, other, expected):
    assert query_values(built, name, "count(*), min(age)") == [(20, 40)]
    assert query_values(built, f"{name}_{other}", "count(*), min(age)") == [expected]


def test_files_are_joined_only_with_a_question(built):
    assert "Are they one cohort?" in join_questions(built, "continued")
    assert query_values(built, "continued", "count(*)") == [(20,)]
    assert re.search("same patients .* 20 of its 22 ids match. 2 of its ids are not", join_questions(built, "joined"))
    assert query_values(built, "joined", "count(ldh), count(*) filter (died), count(heart_rate)") == [(20, 3, 0)]


def test_a_file_that_is_left_out_is_named_with_the_cause(built):
    remarks = "\n".join(built[0]["joined"].notes)
    assert "codes.csv is left out: it shares no id with ward.csv. Its columns: itemid, label." in remarks
    assert re.search("zeros.csv is left out: .* only in zeros", remarks)


def test_several_stays_of_one_id(built):
    assert query_values(built, "stays", "count(*), count(*) filter (died)") == [(3, 1)]
    assert "earliest" in join_questions(built, "readmitted")
    assert query_values(built, "readmitted", "age, ldh", "order by 1") == [(50, 250), (60, None)]


def test_a_blank_id_in_text_is_not_the_patient_above(built):
    assert "1 rows have no id" in join_questions(built, "blank_ids")
    assert query_values(built, "blank_ids", "max(ldh)") == [(250,)]


def test_dates_take_their_time_of_day_and_their_order_from_other_columns(built):
    assert query_values(built, "clock", "index_at::varchar, ldh") == [("2020-03-25 23:00:00", 250)]
    assert "date_order" not in join_questions(built, "orders")
    assert built[1].fetch_rows("select distinct day from {stg_events} where dataset = 'orders'") == [(8,)]


def test_an_event_hours_before_the_index_time_is_asked_about(built):
    assert "1 events are dated before the index time" in join_questions(built, "clock")
    assert built[1].fetch_rows("select event from {stg_events} where dataset = 'clock'") == [("discharge",)]


def test_an_ambiguous_decimal_mark_adds_a_question(built):
    assert "decimal mark" in join_questions(built, "thousands")
    assert query_values(built, "thousands", "max(ldh)") == [(1250,)]


def test_a_guessed_unit_suits_the_highest_values_too(built):
    assert query_values(built, "skewed", "min(crp), max(crp)") == [(9, 169)]


def test_values_that_are_usual_in_another_unit_are_asked_about(built):
    assert "Is egfr in mL/s?" in join_questions(built, "fractions")
    assert query_values(built, "fractions", "egfr, lymphocyte_percent", "order by patient_id") == [(90, 20), (30, 10)]


def test_units_and_thousands_inside_cells_need_no_question(built):
    assert join_questions(built, "spellings") == ""
    assert query_values(built, "spellings", "spo2, ldh", "order by patient_id") == [(95, 1250.5), (88, 300)]


def test_a_coded_length_of_stay_drops_no_outcome(built):
    assert query_values(built, "coded_stays", "died", "order by patient_id") == [(False,), (True,), (False,)]


def test_a_file_with_no_known_heading_still_builds(built):
    assert "No heading was recognised" in join_questions(built, "unrecognised")
    assert query_values(built, "unrecognised", "count(*)") == [(2,)]


def test_columns_and_sheets_that_cannot_be_mapped_are_named(tmp_path):
    header = ["id", "age", "dose", "dose", "", *(f"gene{i}" for i in range(230))]
    with xlsxwriter.Workbook(tmp_path / "ward.xlsx") as workbook:
        sheet = workbook.add_worksheet("Ward")
        for i, row in enumerate([header, *([j, 50, *range(j + 2, j + len(header))] for j in range(3))]):
            sheet.write_row(i, 0, row)
        workbook.add_worksheet("Plan").write_row(0, 0, ["step", "owner"])
    draft = draft_study(tmp_path, [tmp_path / "ward.xlsx"])
    assert set(re.findall(r"gene\d+", draft.text)) == set(header[5:])
    remarks = "\n".join(draft.notes)
    assert "cannot be mapped: dose, column 5." in remarks and "(sheet Plan): there is a header, but no rows" in remarks


def test_cells_shown_as_percentages_need_no_question(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "ward.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["id", "SpO2", "uptake"])
        sheet.write(1, 0, "a")
        sheet.write_row(1, 1, [0.95, 0.2], workbook.add_format({"num_format": "0%"}))
    text = draft_study(tmp_path, [tmp_path / "ward.xlsx"]).text
    assert 'spo2: {column: SpO2, unit: "%"}' in text and '# uptake: {column: uptake, type: number, unit: "%"}' in text
