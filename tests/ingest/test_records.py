"""Records over time: rows keyed by person, hours, availability, intervals, codes, defaults and own follow-up."""

import pytest

from ingest.default_values import collect_default_values
from ingest.errors import InputError
from ingest.study import load_study
from tests.studies import InlineStudy, write_study

STAYS = """
    stay,person,admitted
    1,007,2020-03-01 18:00
    2,007,2020-03-11 06:00
    007,8,2020-03-01 18:00
"""
PATIENTS = "patients: {file: stays.csv, id: stay, person: person, index_time: admitted, follow_up: complete}"


def write_dataset(directory, keys, rest="", **files):
    return write_study(directory, f"datasets: {{d: {{{PATIENTS}, {keys}}}}}\n{rest}", stays_csv=STAYS, **files)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    keys = """
        measurements: [
          {file: labs.csv, person: person, time: taken, available_time: reported, variables: {sodium: na}},
          {file: drips.csv, id: stay, hours: start, end_time: end, variables: {dopamine: rate}}],
        coded_records: {file: codes.csv, person: person, time: known, code: code,
          code_system: {column: version, codes: {9: icd9, 10: ICD-10}}},
        events: {file: events.csv, person: person, time: time, event: event}
    """
    files = {
        "labs_csv": """
            person,taken,reported,na
            007,2020-03-01 19:00,2020-03-02 18:01,131
            007,2020-03-02 06:00,2020-03-02 18:00,132
            8,2020-03-01 21:00,2020-03-01 20:00,133
        """,
        "drips_csv": "stay,start,end,rate\n1,-48:00,04:00,5\n2,-2,-0.5,6\n007,35:19,,7\n",
        "codes_csv": "person,known,code,version\n007,2020-03-05 18:00,i50. 9,10\n8,2019-03-02,042,9\n8,2019-03-02,,9\n",
        "events_csv": """
            person,time,event
            007,2020-03-02 18:00,ventilation
            007,2020-03-05 18:00,discharge
            007,2020-03-11 06:00,discharge
            007,2020-03-12 06:00,death
        """,
    }
    outcomes = "outcomes: {vent: {event: ventilation, within_days: 28}, died: {event: death, in_hospital: true}}"
    return InlineStudy(write_dataset(tmp_path_factory.mktemp("records"), keys, outcomes, **files))


def fetch_by_patient(study, columns, model, condition="true"):
    patients = "(select patient_key, patient_id as stay from {stg_patients})"
    query = f"select stay, {columns} from {{{model}}} join {patients} using (patient_key) where {condition}"
    return study.fetch_rows(f"{query} order by all")


def test_a_row_keyed_by_person_reaches_each_stay(study):
    assert fetch_by_patient(study, "days, available_days", "stg_readings", "value in (132, 133)") == [
        ("007", 0.125, None),
        ("1", 0.5, 1),
        ("2", -9, -8.5),
    ]


def test_hours_equal_the_same_elapsed_time(study):
    columns = "days, end_days, day, measured_at::varchar"
    assert fetch_by_patient(study, columns, "stg_readings", "variable = 'dopamine'") == [
        ("007", (35 * 60 + 19) / 1440, None, 2, "2020-03-03 05:19:00"),
        ("1", -2, 4 / 24, -2, "2020-02-28 18:00:00"),
        ("2", -2 / 24, -0.5 / 24, 0, "2020-03-11 04:00:00"),
    ]


def test_a_baseline_is_available_in_time_and_has_not_ended(study):
    assert fetch_by_patient(study, "variable, value", "int_settled_baseline") == [
        ("007", "sodium", 133),
        ("1", "dopamine", 5),
        ("1", "sodium", 132),
    ]


def test_codes_are_normalised_and_keep_leading_zeros(study):
    assert fetch_by_patient(study, "code_system, code, days", "stg_coded_records") == [
        ("007", "icd9", "042", -365),
        ("1", "icd10", "I509", 4),
        ("2", "icd10", "I509", -5.5),
    ]
    assert study.fetch_rows("select note from raw.notes") == [
        ("The coded_records in codes.csv: 1 rows have no code, and are passed over.",)
    ]


def test_the_events_of_an_earlier_stay_are_no_outcome(study):
    condition = "outcome in ('vent', 'died') and value = 1"
    assert fetch_by_patient(study, "outcome, days", "int_window_outcomes", condition) == [
        ("1", "vent", 1),
        ("2", "died", 1),
    ]
    assert study.fetch_rows("select event, hours_from_index from {events} where patient_id = '2'") == [("death", 24)]


def test_unusable_records_name_their_row(tmp_path):
    keys = """
        measurements: [
          {file: rows.csv, id: stay, hours: start, end_time: end, variables: {dopamine: rate}},
          {file: rows.csv, id: stay, hours: clock, variables: {heart_rate: rate}}],
        coded_records: {file: rows.csv, id: stay, day: day, code: code, code_system: atc},
        events: {file: left.csv, person: person, time: date, name: discharge}
    """
    rows_csv = "stay,start,end,clock,day,rate,code\n1,5,4,1:75,,30,C10\n"
    with pytest.raises(InputError) as error:
        InlineStudy(write_dataset(tmp_path, keys, rows_csv=rows_csv, left_csv="person,date\n007,2020-03-11\n"))
    assert "dates alone do not tell which stay it ends" in str(error.value)
    assert "rows.csv, row 2, column 'rate': '30' cannot be dopamine, because it ends before it" in str(error.value)
    assert "cannot be heart_rate, because its time is not a number of hours" in str(error.value)
    assert "row 2, column 'code': 'C10' cannot be a code, because it has no time" in str(error.value)


def test_default_values_are_converted(tmp_path):
    keys = """
        measurements: {file: stays.csv, id: stay, variables: {crp: {column: x, unit: mg/dL, default_value: 0.5}}},
        default_values: {on_oxygen: false, creatinine: 1 mg/dL, sex: F}
    """
    rows = collect_default_values(load_study(write_dataset(tmp_path, keys)))
    assert {row["variable"]: row.get("label", row.get("value")) for row in rows} == {
        "crp": 5,
        "on_oxygen": 0,
        "creatinine": 88.4,
        "sex": "female",
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("coded_records: {file: a.csv, id: stay, code: c, code_system: atc}", "when the code was known"),
        ("measurements: {file: a.csv, person: p, hours: h, variables: {age: a}}", "with 'person', give a 'time'"),
        ("measurements: {file: a.csv, id: i, end_time: e, variables: {age: a}}", "end_time needs 'time'"),
        ("events: {file: a.csv, person: p, event: e}", "events need a 'time'"),
        ("default_values: {creatinine: 1}", "reported in several units"),
        ("default_values: {heart_rate: 900}", "outside the possible"),
        ("default_values: {on_oxygen: maybe}", "true or false"),
        ("default_values: {on_oxgen: false}", "Did you mean 'on_oxygen'"),
        ("outcomes: {dead: {event: death, within_days: 28}}", "no 'dead' to restate"),
        ("outcomes: {died: {event: death, within_days: 7}}", "the same horizon"),
        ("outcomes: {died: {status_on_day: 28}}", "this is a WHO level"),
    ],
)
def test_invalid_keys_are_explained(tmp_path, keys, message):
    directory = write_dataset(tmp_path, keys, "outcomes: {died: {event: death, within_days: 28}}")
    with pytest.raises(InputError, match=message):
        collect_default_values(load_study(directory))


def test_own_follow_up_and_restated_outcomes(tmp_path):
    text = """
        datasets:
          a:
            patients: {file: a.csv, id: id}
            events:
              - {file: a.csv, id: id, day: rtime, follow_up_days: rtime, event: r}
              - {file: a.csv, id: id, day: dtime, follow_up_days: dtime, event: {column: d, codes: {0: none, 1: death}}}
          b:
            patients: {file: b.csv, id: id}
            events: {file: b.csv, id: id, day: time, event: {column: status, codes: {0: none, 1: failure}}}
            outcomes: {failed: {event: failure, within_days: 365}}
        outcomes:
          failed: {event: [relapse, death], within_days: 365}
          died: {event: death, within_days: 365}
    """
    a_csv = "id,rtime,r,dtime,d\n1,100,none,900,0\n2,100,none,200,1\n3,200,none,200,1\n4,50,relapse,200,1\n"
    study = InlineStudy(write_study(tmp_path, text, a_csv=a_csv, b_csv="id,time,status\n5,30,1\n"))
    assert fetch_by_patient(study, "outcome, ending, days", "int_window_outcomes", "outcome in ('failed', 'died')") == [
        ("1", "died", "event_free", 365),
        ("1", "failed", "censored", 100),
        ("2", "died", "event", 200),
        ("2", "failed", "censored", 100),
        ("3", "died", "event", 200),
        ("3", "failed", "event", 200),
        ("4", "died", "event", 200),
        ("4", "failed", "event", 50),
        ("5", "failed", "event", 30),
    ]
