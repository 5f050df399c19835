"""A draft uses what OMOP, SDTM and REDCap files say about themselves."""

import pytest

from tests.ingest.drafts import build_drafts, draft_files, list_questions

PERSON = "person_id,gender_concept_id,race_concept_id,ethnicity_concept_id,year_of_birth,month_of_birth,day_of_birth\n"
PERSON += "1,8507,0,0,1940,11,20\n2,8532,0,0,1940,,\n3,8507,0,0,1940,1,5\n4,8507,0,0,1940,1,5\n"
VISIT = "person_id,visit_concept_id,visit_start_date,visit_end_date,visit_type_concept_id,discharged_to_concept_id\n"
ENDED = VISIT + "1,9201,2020-06-01,2020-06-05,0,8536\n2,9201,2020-06-01,2020-06-09,0,4216643\n"
MEASUREMENT = "person_id,measurement_concept_id,measurement_date,measurement_datetime,value_as_number,"
MEASUREMENT += "unit_concept_id,unit_source_value,measurement_source_value\n"
DM = "DOMAIN,USUBJID,RFSTDTC,AGE,AGEU,ARM,DTHFL,DTHDTC,RFPENDTC\n"
LB = "DOMAIN,USUBJID,LBTESTCD,LBTEST,LBSTRESC,LBSTRESU,LBSTAT,LBBLFL,LBLOBXFL,LBDTC\n"
DICTIONARY = "field_name,form_name,field_type,field_label,select_choices_or_calculations,field_note,"
DICTIONARY += "text_validation_type_or_show_slider_number\nrec,base,text,Record,,,\n"
FILES = {
    "units": {
        "person.csv": PERSON,
        "visit_occurrence.csv": "person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date\n"
        "1,9201,2020-06-01,2020-06-01 14:00:00,2020-06-02\n2,9201,2020-06-01,,2020-06-03\n"
        "3,9201,2020-06-01,2020-06-01 14:00:00,2020-06-01\n4,9201,2020-06-01,2020-06-01 14:00:00,2020-06-04\n",
        "measurement.csv": MEASUREMENT + "1,11,2020-06-01,2020-06-01 01:00:00,10,8751,,\n"
        "1,11,2020-06-01,2020-06-01 15:00:00,80,8751,,\n2,11,2020-06-01,,8,8840,mg/L,\n"
        "3,11,2020-06-01,,8,0,mg/dL,\n4,11,2020-06-01,,80,77,,\n",
        "concept.csv": "concept_id,vocabulary_id,concept_code\n11,LOINC,1988-5\n77,UCUM,ug/mL\n",
        "death.csv": "person_id,death_date,death_datetime\n3,2020-06-01,2020-06-01 00:00:00\n"
        "4,2020-06-04,2020-06-04 10:00:00\n",
        "note.csv": "note_id\n1\n",
    },
    "unnamed_unit": {
        "person.csv": PERSON,
        "visit_occurrence.csv": ENDED,
        "measurement.csv": MEASUREMENT + "1,11,2020-06-01,,1.1,77,,2160-0\n",
    },
    "flagged": {"person.csv": PERSON, "visit_occurrence.csv": ENDED + "3,9201,2020-06-28,2020-06-30,32220,\n"},
    "no_destination": {"person.csv": PERSON, "visit_occurrence.csv": ENDED + "3,9201,2020-06-28,2020-06-30,0,\n"},
    "released": {
        "person.csv": PERSON,
        "visit_occurrence.csv": ENDED.replace("8536", "0") + "3,9201,2020-06-28,2020-06-30,0,0\n",
        "cdm_source.csv": "cdm_source_name,source_release_date\nward,2020-06-30\n",
    },
    "discharged": {"person.csv": PERSON, "visit_occurrence.csv": ENDED + "3,9201,2020-06-28,2020-06-30,0,8536\n"},
    "overlapping": {"person.csv": PERSON, "visit_occurrence.csv": ENDED + "1,262,2020-06-01,2020-06-06,0,8536\n"},
    "trial": {
        "dm.csv": DM + "DM,a,2020-04-01,50,YEARS,Placebo,,,2020-06-01\nDM,b,2020-04-01,18,MONTHS,Drug,Y,2020-04,\n"
        "DM,c,2020-04-01,60,YEARS,Not Assigned,Y,,\nDM,d,2020-04,70,YEARS,Drug,,,2020-06-01\n",
        "lb.csv": LB + "LB,a,CREAT,Creatinine,80,umol/L,,Y,,2020-03-25\n"
        "LB,a,CREAT,Creatinine,99,umol/L,,,Y,2020-04-01\n"
        "LB,b,CREAT,Creatinine,55,umol/L,NOT DONE,,,2020-04-01\nLB,a,X1,Platelets,200,GI/L,,Y,,2020-03-25\n",
    },
    "exposure": {
        "dm.csv": DM + "DM,a,2020-04-01,6,MONTHS,Placebo,,,2020-06-01\n",
        "lb.csv": LB + "LB,a,CREAT,Creatinine,30,umol/L,,,Y,2020-03-25\n",
    },
    "checkbox": {
        "dictionary.csv": DICTIONARY + 'hx,base,checkbox,History,"1, Diabetes | 2, Asthma | 9, Don\'t know",,\n'
        'sx,base,checkbox,Symptoms,"1, Cough | 2, Fever | 0, None of these",,\n'
        'fh,base,checkbox,Family history,"1, Cancer",,\n',
        "data.csv": "rec,hx___1,hx___2,hx___9,hx____999,sx___1,sx___2,sx___0,fh___1\n"
        "1,1,0,0,0,1,0,0,1\n2,0,0,1,0,0,0,1,0\n3,1,0,1,0,0,0,0,0\n4,0,0,0,1,0,1,0,0\n",
        "arm.csv": "arm_num,name\n1,Drug\n",
    },
    "choices": {
        "dictionary.csv": DICTIONARY + 'q1,base,radio,Age,"1, 18-39 | 2, 40-64 | 3, 65+",,\n'
        "q2,base,yesno,Hypertension,,,\nq3,base,text,CRP,,mg/dL,number\n",
        "data.csv": "rec,q1,q2,q3\n1,1,1,2.5\n2,3,UNK,NASK\n3,-999,0,4\n",
    },
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("drafts")
    drafts = {name: draft_files(workspace, name, files) for name, files in FILES.items()}
    return drafts, build_drafts(workspace, drafts)


def query_values(built, dataset, columns):
    return built[1].fetch_rows(f"""
        select {columns} from {{int_measured_values}} semi join {{stg_patients}} using (patient_key)
        where dataset = '{dataset}' order by patient_id
    """)


def query_outcome(built, dataset, outcome):
    query = f"""select value from {{stg_patients}} left join (
        select patient_key, value from {{int_outcomes}} where outcome = '{outcome}'
    ) using (patient_key) where dataset = '{dataset}' order by patient_id"""
    return [value for (value,) in built[1].fetch_rows(query)]


def test_omop_takes_units_from_their_concepts_and_ages_from_whole_birth_dates(built):
    assert query_values(built, "units", "age, crp") == [(79, 80), (80, 80), (80, 80), (80, 80)]
    assert len(list_questions(built[0]["units"])) == 1
    assert "note.csv" in built[0]["units"].text


def test_omop_asks_about_a_unit_concept_that_it_cannot_name(built):
    assert "The file gives 'concept 77' for creatinine; is that mg/dL?" in list_questions(built[0]["unnamed_unit"])
    assert query_values(built, "unnamed_unit", "round(creatinine)") == [(97,), (None,)]


def test_omop_reads_midnight_as_no_time_of_day(built):
    assert query_outcome(built, "units", "death_in_hospital") == [0, 0, 1, 1]


@pytest.mark.parametrize("name", ["flagged", "no_destination", "released"])
def test_an_ongoing_visit_is_asked_about_and_censored(built, name):
    assert any("ongoing on the day of the extract" in question for question in list_questions(built[0][name]))
    assert query_outcome(built, name, "death_in_hospital") == [0, 1, None]


def test_the_last_discharge_is_a_discharge(built):
    assert len(list_questions(built[0]["discharged"])) == 1
    assert query_outcome(built, "discharged", "death_in_hospital") == [0, 1, 0]


def test_first_visits_that_disagree_on_their_end_still_build(built):
    assert "# follow_up_end: visit_end_date" in built[0]["overlapping"].text
    assert query_outcome(built, "overlapping", "death_in_hospital") == [0, 1]


def test_sdtm_takes_the_flagged_baseline_and_each_age_in_its_unit(built):
    assert query_values(built, "trial", "patient_id, age, arm, creatinine, platelets") == [
        ("a", 50, "control", 80, 200),
        ("b", 1.5, "treated", None, None),
        ("c", 60, None, None, None),
    ]
    assert query_values(built, "exposure", "age, creatinine") == [(0.5, 30)]


def test_an_sdtm_death_without_a_full_date_is_no_survival(built):
    assert query_outcome(built, "trial", "died") == [0, 1, 1]
    assert built[1].fetch_rows("select count(*) from {int_stays} where dataset = 'trial' and has_died") == [(2,)]


def test_an_unticked_redcap_option_is_unknown_where_the_checkbox_was_not_answered(built):
    assert query_values(built, "checkbox", "diabetes, asthma, cough, fever") == [
        (True, False, True, False),
        (None, None, False, False),
        (True, None, None, None),
        (None, None, False, True),
    ]
    assert list_questions(built[0]["checkbox"]) == ["Is this cancer?"]
    assert "arm.csv is left out" in built[0]["checkbox"].text


def test_redcap_choices_missing_data_codes_and_field_notes_need_no_question(built):
    assert query_values(built, "choices", "age, ranges['age'][1], hypertension, crp") == [
        (None, 18, True, 25),
        (None, 65, None, None),
        (None, None, False, 40),
    ]
    assert list_questions(built[0]["choices"]) == []
