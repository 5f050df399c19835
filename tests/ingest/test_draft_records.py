"""A draft joins related files, and reads MIMIC-IV, MEDS and OMOP's codes without using a value before it was known."""

import json

import pyarrow.parquet
import pytest

from ingest.drafting import meds
from ingest.drafting.study import draft_study
from tests.ingest.drafts import build_drafts, draft_files, list_questions
from tests.ingest.meds_files import LABELS, SHARDS, write_meds

PEOPLE = "subject_id,gender,age,died\n1,M,70,1\n2,F,50,0\n3,F,60,0\n"
STAYS = "subject_id,hadm_id,admittime,dischtime,hospital_expire_flag\n"
STAYS += "1,11,2020-01-13 10:00,2020-01-15 10:00,0\n1,12,2020-05-13 10:00,2020-05-20 10:00,1\n"
STAYS += "2,13,2020-01-13 10:00,2020-01-14 10:00,0\n"
LABS = "labevent_id,subject_id,hadm_id,itemid,charttime,valuenum,unit\n1,1,,2,2020-01-13 09:00,1,mg/dL\n"
LABS += "2,1,12,1,2020-05-13 10:30,60,mg/dL\n3,1,12,2,2020-05-13 12:00,2,mg/dL\n4,2,13,2,2020-01-13 12:00,3,mg/dL\n"
CHART = "stay_id,itemid,charttime,storetime,value,valuenum,valueuom\n"
FILES = {
    "related": {
        "patients.csv": PEOPLE,
        "admissions.csv": STAYS,
        "labevents.csv": LABS,
        "d_labitems.csv": "itemid,label,fluid\n1,Creatinine,Urine\n2,Creatinine,Blood\n",
        "diagnoses.csv": "hadm_id,icd10\n11,I50.9\n12,R57.0\n",
    },
    "renamed": {
        "people.csv": "id,sex,dob\n1,M,1950-03-01\n2,F,1970-03-01\n",
        "encounters.csv": "id,patient_id,admitted,died\n1,2,2020-01-13,0\n2,1,2020-01-13,0\n3,1,2021-05-13,1\n",
        "orders.csv": "accession,encounter_id,collected\nA01,1,2020-01-13\nA02,2,2020-01-13\nA03,3,2021-05-13\n",
        "results.csv": "id,tube,test,value\n1,A03,LDH,900\n2,A01,LDH,200\n3,A02,LDH,300\n",
    },
    "repeated_keys": {
        "patients.csv": PEOPLE + "1,M,70,1\n",
        "admissions.csv": STAYS,
        "labevents.csv": LABS,
        "d_labitems.csv": "itemid,label\n1,Lactate\n2,Creatinine\n2,Glucose\n",
    },
    "shared_label": {
        "admissions.csv": STAYS,
        "labevents.csv": LABS,
        "d_labitems.csv": "itemid,label\n1,Creatinine\n2,Creatinine\n",
        "vitals.csv": "subject_id,day,pulse\n1,0,80\n2,0,90\n",
    },
    "mimic": {
        "patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,M,70,2018,2020-05-20\n"
        "2,F,50,2020,2020-01-30\n",
        "admissions.csv": "subject_id,hadm_id,admittime,dischtime,deathtime,hospital_expire_flag\n"
        "1,11,2020-01-13 08:00:00,2020-01-15 10:00:00,,0\n"
        "1,12,2020-05-13 08:00:00,2020-05-20 00:00:00,2020-05-20 22:00:00,1\n"
        "2,13,2020-01-13 08:00:00,2020-01-15 10:00:00,,0\n",
        "icustays.csv": "subject_id,hadm_id,stay_id,intime\n1,12,21,2020-05-13 10:00:00\n2,13,22,2020-01-13 10:00:00\n"
        "1,12,23,2020-05-20 23:00:00\n",
        "diagnoses_icd.csv": "subject_id,hadm_id,icd_code,icd_version\n1,11,4280,9\n1,12,R570,10\n",
        "d_labitems.csv": "itemid,label,fluid\n1,Creatinine,Blood\n2,Creatinine,Urine\n3,Troponin T,Blood\n"
        "4,pO2,Blood\n5,Oxygen Saturation,Blood\n52033,Specimen Type,Blood\n",
        "labevents.csv": "subject_id,specimen_id,itemid,charttime,storetime,value,valuenum,valueuom,comments\n"
        "1,1,1,2020-05-13 11:00:00,2020-05-14 11:00:00,5,5,mg/dL,\n"
        "1,2,1,2020-05-13 14:00:00,2020-05-13 15:00:00,___,2,mg/dL,\n"
        "1,3,2,2020-05-13 10:00:00,2020-05-13 11:00:00,60,60,mg/dL,\n"
        "1,2,3,2020-05-13 14:00:00,2020-05-13 15:00:00,,,ng/mL,<0.01.  Over 0.10 suggests infarction.\n"
        "1,4,4,2020-05-13 11:00:00,2020-05-13 11:00:00,35,35,mm Hg,\n"
        "1,4,5,2020-05-13 11:00:00,2020-05-13 11:00:00,65,65,%,\n"
        "1,4,52033,2020-05-13 11:00:00,,VEN.,,,\n"
        "1,5,4,2020-05-13 12:00:00,2020-05-13 12:00:00,90,90,mm Hg,\n1,5,52033,2020-05-13 12:00:00,,ART.,,,\n",
        "d_items.csv": "itemid,label\n1,Respiratory Rate\n2,Temperature Fahrenheit\n3,GCS - Eye Opening\n"
        "4,GCS - Verbal Response\n5,GCS - Motor Response\n6,Foley\n7,Void\n8,Norepinephrine\n9,Inspired O2 Fraction\n",
        "chartevents.csv": CHART
        + "".join(
            f"{stay},{item},{day} 11:00:00,{day} 11:05:00,{values}\n"
            for stay, day, verbal in ((21, "2020-05-13", "No Response-ETT,1,"), (22, "2020-01-13", "Confused,4,"))
            for item, values in {
                **{1: "24,24,insp/min", 2: "100.4,100.4,°F", 9: "40,40,"},
                **{3: "To Speech,3,", 4: verbal, 5: "Obeys Commands,6,"},
            }.items()
        ),
        "outputevents.csv": "stay_id,itemid,charttime,storetime,value,valueuom\n"
        "21,6,2020-05-13 11:00:00,2020-05-13 11:00:00,100,ml\n21,7,2020-05-13 11:00:00,2020-05-13 11:00:00,50,ml\n",
        "inputevents.csv": "stay_id,itemid,starttime,endtime,rate,rateuom\n"
        "21,8,2020-05-13 09:00:00,2020-05-13 13:00:00,0.2,mcg/kg/min\n",
    },
    "omop": {
        "person.csv": "person_id,gender_concept_id,race_concept_id,ethnicity_concept_id,year_of_birth\n"
        "1,8507,0,0,1940\n",
        "visit_occurrence.csv": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date\n"
        "1,1,9202,2020-05-22,2020-05-22\n2,1,9201,2020-06-01,2020-06-05\n",
        "condition_occurrence.csv": "person_id,condition_concept_id,condition_start_date,visit_occurrence_id,"
        "condition_source_concept_id\n1,101,2020-05-22,1,201\n1,102,2020-05-30,2,0\n1,103,2020-06-01,,0\n",
        "drug_exposure.csv": "person_id,drug_concept_id,drug_exposure_start_date\n1,301,2020-05-22\n1,0,2020-05-23\n",
        "concept.csv": "concept_id,vocabulary_id,concept_code\n0,None,No matching concept\n201,ICD10CM,I50.9\n",
    },
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("drafts")
    drafts = {name: draft_files(workspace, name, files) for name, files in FILES.items()}
    outpatients = {name: [row for row in rows if "HOSPITAL" not in row[2]] for name, rows in SHARDS.items()}
    for name, keys in {"meds": {}, "labelled": {"labels": LABELS}, "outpatients": {"shards": outpatients}}.items():
        drafts[name] = draft_study(workspace, [write_meds(workspace / name, **keys)])
    return drafts, build_drafts(workspace, {name: draft for name, draft in drafts.items() if name != "shared_label"})


def query_values(built, dataset, columns):
    return built[1].fetch_rows(f"""
        select {columns} from {{int_patient_values}} semi join {{stg_patients}} using (patient_key)
        where dataset = '{dataset}' order by patient_id
    """)


def query_outcome(built, dataset, outcome="death_in_hospital"):
    query = f"select value from {{outcomes}} where dataset = '{dataset}' and outcome = '{outcome}' order by patient_id"
    return [value for (value,) in built[1].fetch_rows(query)]


def query_codes(built, dataset, patient_id):
    return built[1].fetch_rows(f"""
        select code_system, code, round(days, 1) from {{stg_coded_records}}
        join {{stg_patients}} using (dataset, patient_key)
        where dataset = '{dataset}' and patient_id = '{patient_id}' and rejection is null order by 3, 2
    """)


def join_questions(built, name):
    return "\n".join(list_questions(built[0][name]))


def test_stays_take_their_persons_columns_and_results_on_blood(built):
    assert query_values(built, "related", "patient_id, person_id, sex, round(creatinine / 88.4)") == [
        ("11", "1", "male", 1),
        ("12", "1", "male", 2),
        ("13", "2", "female", 3),
    ]
    questions = join_questions(built, "related")
    assert "1 rows of patients.csv have no stay" in questions and "Is it the age at each stay?" in questions


def test_a_persons_death_is_not_the_outcome_of_each_stay(built):
    assert query_outcome(built, "related") == [0, 1, 0]


def test_undated_codes_are_timed_at_discharge_and_reach_later_stays(built):
    assert query_codes(built, "related", "12") == [("icd10", "I509", -119), ("icd10", "R570", 7)]


def test_keys_are_found_by_table_name_and_by_values_and_never_by_row_number(built):
    assert query_values(built, "renamed", "patient_id, sex, age, ldh") == [
        ("1", "female", 49, 200),
        ("2", "male", 69, 300),
        ("3", "male", 71, 900),
    ]
    assert "Does tube refer to accession in orders.csv? 3 of its 3 ids match." in join_questions(built, "renamed")


def test_a_table_whose_key_repeats_is_never_joined(built):
    assert "query" not in built[0]["repeated_keys"].text
    assert "d_labitems.csv is left out: its itemid repeats" in built[0]["repeated_keys"].text
    assert query_values(built, "repeated_keys", "sex, creatinine") == [("male", None), ("male", None), ("female", None)]


def test_a_shared_label_is_asked_about_and_a_persons_day_numbers_are_left_out(built):
    assert "Several values of itemid have the label creatinine" in join_questions(built, "shared_label")
    assert any("vitals.csv is left out: an id has several rows" in note for note in built[0]["shared_label"].notes)


def test_ids_that_differ_by_a_decimal_point_are_asked_about(tmp_path):
    stays = "subject_id,admittime,died\n1.0,2020-01-13,0\n2.0,2020-01-14,1\n"
    draft = draft_files(tmp_path, "ward", {"patients.csv": PEOPLE, "admissions.csv": stays})
    assert any("only in zeros or capitals" in question for question in list_questions(draft))


def test_mimic_uses_results_on_blood_that_were_stored_in_time(built):
    columns = "age, round(creatinine / 88.4), round(ranges['troponin'][2]), arterial_po2, spo2"
    assert query_values(built, "mimic", columns) == [(72, 2, 10, 90, None), (50, None, None, None, None)]


def test_mimic_reads_charted_values_infusions_and_urine(built):
    columns = "respiratory_rate, round(temperature, 1), round(fio2, 1), gcs, urine_volume"
    assert query_values(built, "mimic", columns) == [(24, 38, 0.4, None, 150), (24, 38, 0.4, 13, None)]
    assert query_values(built, "mimic", "norepinephrine") == [(0.2,), (0,)]


def test_mimic_times_a_death_after_dischtime_and_its_diagnoses_at_the_death(built):
    assert query_outcome(built, "mimic") == [1, 0]
    assert query_outcome(built, "mimic", "death_28d") == [1, 1]
    assert query_codes(built, "mimic", "21") == [("icd9", "4280", -119), ("icd10", "R570", 7.5)]
    assert "1 stays start after the death or discharge" in join_questions(built, "mimic")


def test_an_omop_condition_is_known_only_after_its_visit(built):
    assert query_codes(built, "omop", "1") == [
        ("omop", "301", -10),
        ("omop", "101", -9),
        ("icd10", "I509", -9),
        ("omop", "102", 5),
        ("omop", "103", 5),
    ]


def test_meds_gives_a_stay_for_each_admission_across_shards(built):
    assert query_values(built, "meds", "patient_id, age, sex, height, round(creatinine, 2), heart_rate") == [
        ("1-1", 69, "female", None, 97.24, None),
        ("1-2", 70, "female", None, 176.8, None),
        ("2-1", 60, "male", 180, None, 72),
    ]
    assert query_outcome(built, "meds") == [0, 1, 0]
    assert query_codes(built, "meds", "1-1")[1] == ("icd10", "I509", 5.2)
    assert "index time" not in join_questions(built, "meds")
    assert "1 subjects have no HOSPITAL_ADMISSION, and are not in the cohort." in built[0]["meds"].notes


def test_meds_without_admissions_asks_for_the_index_time(built):
    assert "Is the index time each subject's first event after birth?" in join_questions(built, "outpatients")
    assert query_values(built, "outpatients", "index_at::varchar") == [
        ("2020-01-10 09:00:00",),
        ("2020-03-01 11:00:00",),
        ("2020-04-01 11:00:00",),
    ]


def test_meds_labels_are_predicted_at_their_prediction_times(built):
    assert query_outcome(built, "labelled", "label") == [0, 1, 0]
    assert "prediction_times: {hours: [0]}" in built[0]["labelled"].text


def test_the_meds_files_follow_the_standard(tmp_path):
    standard = pytest.importorskip("meds")
    write_meds(tmp_path, labels=LABELS)
    schemas = {"data": standard.DataSchema, "metadata": standard.CodeMetadataSchema, "labels": standard.LabelSchema}
    for directory, schema in schemas.items():
        for path in (tmp_path / directory).rglob("*.parquet"):
            schema.validate(pyarrow.parquet.read_table(path))
    standard.DatasetMetadataSchema.validate(json.loads((tmp_path / standard.dataset_metadata_filepath).read_text()))
    assert (tmp_path / standard.code_metadata_filepath).is_file()
    assert (standard.birth_code, standard.death_code) == (meds.BIRTH_CODE, meds.DEATH_CODE)
    assert set(meds.DATA_COLUMNS) == set(standard.DataSchema.required_columns())
    assert set(meds.LABEL_COLUMNS) <= set(standard.LabelSchema.columns())
