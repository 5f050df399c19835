"""`wardhouse init`, used as a new user would: draft, delete the questions, build."""

import re

import polars as pl
import pyreadstat
import pytest

from ingest.drafting.recognition import VariableMatch, _load_synonym_rows, match_variables
from ingest.errors import InputError
from ingest.study import load_study
from tests.ingest.drafts import remove_questions
from tests.ingest.file_writers import as_zip
from tests.studies import PUBLIC_DATA, ROOT, InlineStudy, write_study
from wardhouse.init import init_workspace

ADMISSIONS = """\
Ward export

Patient ID,Surname,Reach,Admitted,Age,Gender,CRP,Temp,Platelets (10^9/L),Ward's {{ 1 }}: #score,Discharge date,Outcome
007,Ames,ames@example.org,03/04/2020,61,1,8.5,101.3,210,3,05/04/2020,Died
008,Bose,bose@example.org,05/04/2020,72,2,3.1,98.6,180,4,09/04/2020,Alive
"""


def run_init(directory, **files):
    write_study(directory, "", **files).joinpath("wardhouse.yml").unlink()
    summary = init_workspace(directory, sorted(directory.iterdir()))
    return summary, (directory / "wardhouse.yml").read_text(encoding="utf-8")


def confirm_draft(directory):
    """Agrees with every guess. Returns the study, and how many lines that changed."""
    path = directory / "wardhouse.yml"
    text = path.read_text(encoding="utf-8")
    path.write_text(edited := remove_questions(text), encoding="utf-8")
    study = InlineStudy(directory)
    study.run_check("chk_baseline")
    return study, sum(old != new for old, new in zip(text.splitlines(), edited.split("\n"), strict=True))


def query_values(study, columns):
    return study.fetch_rows(f"select patient_id, {columns} from {{int_measured_values}} order by 1")


def test_a_draft_refuses_to_build_until_each_guess_is_confirmed(tmp_path):
    summary, text = run_init(tmp_path, ward_csv=ADMISSIONS)
    with pytest.raises(InputError) as raised:
        load_study(tmp_path)
    asked = [str(number) for number, line in enumerate(text.splitlines(), 1) if "confirm:" in line]
    assert sorted(re.findall(r"line (\d+)", str(raised.value)), key=int) == asked == re.findall(r"line (\d+)", summary)
    for question in ("Is crp in mg/dL?", "Is temperature in F?", "Is 1 male and 2 female?", "date_order dmy or mdy"):
        assert question in summary
    assert "Is platelets" not in summary and re.search(r"could score: .*\blu\b", summary)
    study, _ = confirm_draft(tmp_path)
    assert query_values(study, "sex, crp, temperature, platelets") == [
        ("007", "male", 85, 38.5, 210),
        ("008", "female", 31, 37, 180),
    ]
    assert study.fetch_rows("select event, day from {stg_events} order by 1") == [("death", 2), ("discharge", 4)]


def test_names_and_contact_details_are_left_out_and_odd_headings_stay_text(tmp_path):
    summary, text = run_init(tmp_path, ward_csv=ADMISSIONS)
    assert "contact details: Reach, Surname." in summary
    assert not re.search("Surname|Reach|Ames|example.org", text)
    (tmp_path / "wardhouse.yml").write_text(text.replace("# ward_s_1_score", "ward_s_1_score"))
    assert query_values(confirm_draft(tmp_path)[0], "ward_s_1_score") == [("007", 3), ("008", 4)]


def test_long_wide_event_and_status_files_are_distinguished(tmp_path):
    summary, _ = run_init(
        tmp_path,
        patients_csv="id,admission_date,dob,sex\na,2020-03-25,1950-01-01,F\nb,2020-03-26,1960-12-01,M\n",
        labs_csv="id,collected,test,result,units\na,2020-03-25,1988-5,5,mg/dL\nb,2020-03-26,BUN,28,mg/dL\nb,2020-03-26,Zinc,1,\n",
        vitals_csv="id,day,pulse,sats\na,0,90,91\na,3,70,99\n",
        events_csv="id,date,event\na,2020-03-29,died\nb,2020-04-01,discharged\n",
        who_csv="id,day,WHO score\na,0,5\n",
        rota_csv="shift,ward\nnight,7\n",
    )
    assert "rota.csv is left out" in summary and "Which scale" in summary
    study, _ = confirm_draft(tmp_path)
    assert query_values(study, "age, crp, round(urea), heart_rate") == [
        ("a", 70, 50, None, 90),
        ("b", 59, None, 10, None),
    ]
    assert load_study(tmp_path).analyses["first"].outcome == "death_in_hospital"


def test_a_redcap_export_takes_codes_units_and_identifiers_from_its_dictionary(tmp_path):
    dictionary = """
    field_name,form_name,field_type,field_label,select_choices_or_calculations,text_validation_type_or_show_slider_number,identifier
    rec,base,text,Record,,,
    q0,base,text,Bed,,,y
    q1,base,text,Date of admission,,date_dmy,
    q2,base,radio,Sex,"1, Female | 2, Male | 9, Unknown",,
    q3,base,checkbox,History,"1, Diabetes | 2, Gout",,
    seen,labs,text,Seen on,,date_dmy,
    q4,labs,text,<b>CRP</b> (mg/dL),,number,
    """
    data = """
    rec,redcap_event_name,redcap_repeat_instance,q0,q1,q2,q3___1,q3___2,seen,q4
    1,start_arm_1,,14,2020-03-25,1,1,0,,
    1,start_arm_1,1,,,,,,2020-03-25,2.5
    1,later_arm_1,,,,,,,2020-04-25,9
    2,start_arm_1,,15,2020-03-26,9,0,1,,
    """
    summary, text = run_init(tmp_path, data_csv=data, dictionary_csv=dictionary)
    assert "REDCap" in summary and "q0" not in text
    assert query_values(confirm_draft(tmp_path)[0], "sex, diabetes, crp") == [
        ("1", "female", True, 25),
        ("2", None, False, None),
    ]


def test_sdtm_leaves_out_screen_failures_and_urine(tmp_path):
    subjects = {"USUBJID": ["a", "b", "c"], "RFSTDTC": ["2020-03-25", "2020-03-26T09:00", ""], "AGE": [61, 72, 50]}
    subjects |= {"ARM": ["Placebo", "Drug", "Screen Failure"], "DTHFL": ["Y", "", ""], "DTHDTC": ["2020-04-01", "", ""]}
    labs = {"USUBJID": ["a", "a", "c"], "LBTESTCD": "CREAT", "LBSTRESC": ["90", "70", "80"], "LBSTRESU": "umol/L"}
    labs |= {"LBSPEC": ["SERUM", "URINE", "SERUM"], "LBDTC": "2020-03-25T08:00"}
    for name, columns in (("DM", subjects), ("LB", labs)):
        pyreadstat.write_xport(pl.DataFrame({"DOMAIN": name, **columns}), tmp_path / f"{name}.xpt")
    run_init(tmp_path)
    assert query_values(confirm_draft(tmp_path)[0], "arm, died, creatinine") == [
        ("a", "control", True, 90),
        ("b", "treated", False, None),
    ]


def test_zipped_omop_gives_the_first_inpatient_visit(tmp_path):
    tables = {
        "person.csv": "person_id,gender_concept_id,year_of_birth,race_concept_id,ethnicity_concept_id\n"
        "1,8532,1950,0,0\n2,8507,1960,0,0",
        "visit_occurrence.csv": "person_id,visit_concept_id,visit_start_date,visit_end_date\n"
        "1,9201,2021-01-01,2021-01-05\n1,9201,2020-03-25,2020-03-30\n2,9202,2020-01-01,2020-01-01",
        "measurement.csv": "person_id,measurement_concept_id,measurement_date,"
        "operator_concept_id,value_as_number,unit_source_value\n"
        "1,11,2020-03-25,4171756,5,mg/L\n1,12,2020-03-25,,210,10*3/uL",
        "concept.csv": "concept_id,vocabulary_id,concept_code\n11,LOINC,1988-5\n12,LOINC,777-3",
        "death.csv": "person_id,death_date\n1,2021-01-05",
    }
    run_init(tmp_path, cdm_zip=as_zip(**tables))
    study, _ = confirm_draft(tmp_path)
    assert query_values(study, "age, sex, platelets, crp, round(ranges['crp'][2])") == [
        ("1", 70, "female", 210, None, 5)
    ]
    assert study.fetch_rows("select value from {outcomes} where outcome = 'death_in_hospital'") == [(0,)]


def test_init_never_overwrites_and_writes_nothing_when_it_fails(tmp_path):
    write_study(tmp_path, "mine", ward_csv=ADMISSIONS, bare_csv="1,61,2020-03-25\n2,72,2020-03-26\n")
    with pytest.raises(InputError, match="already exists"):
        init_workspace(tmp_path, [tmp_path / "ward.csv"])
    assert (tmp_path / "wardhouse.yml").read_text() == "mine"
    for name, message in (("none.csv", "no file"), ("", "is a directory"), ("bare.csv", "no row of column headings")):
        with pytest.raises(InputError, match=message):
            init_workspace(tmp_path / "new", [tmp_path / name])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("CRP_MG/L", [VariableMatch("crp", "mg/L")]),
        ("Baseline creatinine (µmol/L)", [VariableMatch("creatinine", "umol/L")]),
        ("Lymphocytes (%)", [VariableMatch("lymphocyte_percent")]),
        ("SpO2 (on arrival)", [VariableMatch("spo2", is_exact=False)]),
        ("peak CRP", []),
        ("Sodium.above145", []),
        ("Urine creatinine", []),
    ],
)
def test_headings_are_recognised_only_when_they_mean_the_variable(heading, expected):
    assert match_variables(heading) == expected


def test_every_loinc_code_has_its_check_digit():
    for code in filter(None, "|".join(row["loinc"] for row in _load_synonym_rows("variable").values()).split("|")):
        doubled = "".join(str(int(digit) * (1 + i % 2)) for i, digit in enumerate(reversed(code.replace("-", ""))))
        assert sum(map(int, doubled)) % 10 == 0, code


def require_public_data(dataset_name):
    if not (PUBLIC_DATA / dataset_name).is_dir():
        pytest.skip(f"the public data set {dataset_name} is absent")
    return PUBLIC_DATA / dataset_name


@pytest.mark.parametrize(("directory", "expected"), [("stony_brook", (1384, 183)), ("carbon_health", (29917, 785))])
def test_real_files_reach_an_outcome_within_ten_edits(tmp_path, directory, expected):
    init_workspace(tmp_path, sorted(require_public_data(directory).glob("*.csv")))
    study, n_edits = confirm_draft(tmp_path)
    outcome = load_study(tmp_path).analyses["first"].outcome
    assert n_edits <= 10
    assert study.fetch_rows(f"select count(value), sum(value) from {{outcomes}} where outcome = '{outcome}'") == [
        expected
    ]


@pytest.mark.parametrize(("name", "n_patients"), [("redcap", 3), ("sdtm", 254), ("omop", 7)])
def test_the_examples_and_the_drafts_agree_on_real_exports(tmp_path, name, n_patients):
    data = require_public_data(f"format_{name}")
    init_workspace(tmp_path / "draft", [path for path in sorted(data.iterdir()) if path.suffix != ".txt"])
    write_study(tmp_path, (ROOT / "examples" / name / "wardhouse.yml").read_text()).joinpath("data").symlink_to(data)
    example, draft = (
        query_values(study, "age, sex, index_at")
        for study in (InlineStudy(tmp_path), confirm_draft(tmp_path / "draft")[0])
    )
    assert example == draft and len(example) == n_patients
