"""What the SQL checks say about files that would give a wrong number."""

import pytest

from ingest.errors import InputError
from tests.studies import InlineStudy, write_study

STUDY = """
    datasets:
      ward:
        patients: {file: patients.csv, id: id, index_time: admitted, follow_up_end: seen, variables: {age: age}}
        measurements: {file: labs.csv, id: id, day: day, variable: test, value: result, unit: unit}
        events:
          - {file: events.csv, id: id, time: at, event: what}
          - {file: events.csv, id: id, time: at, event: what, before_index: ignore}
          - {file: patients.csv, id: id, event: {column: died, codes: {1: death, 0: discharge}}}
        status: {file: status.csv, id: id, day: day, score: who, scale: who_0_10}
"""


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    directory = write_study(
        tmp_path_factory.mktemp("bad"),
        STUDY,
        patients_csv="""
            id,admitted,seen,age,died
            a,2020-03-01,,60,0
            a,2020-03-02,,61,1
            b,2020-03-05,2020-03-04,70,0
        """,
        labs_csv="id,day,test,result,unit\na,0,crp,5,furlongs\nb,0,spo2,0.95,\n",
        events_csv="id,at,what\nb,2020-03-04,oxygen\na,2020-02-01,death\nz,2020-03-09,death\nb,soon,discharge\n",
        status_csv="id,day,who\nb,1,2.6\nb,,4\nb,-1,10\n",
    )
    with pytest.raises(InputError) as raised:
        InlineStudy(directory)
    return str(raised.value)


@pytest.mark.parametrize(
    "expected",
    [
        "Patient 'a' has conflicting rows: age (column 'age') is 60 in patients.csv, row 2, but 61 in patients.csv",
        "Patient 'a' has conflicting rows: index_time is 2020-03-01",
        "patients.csv, row 2, column 'died': '0' cannot be used, because the patient has conflicting rows",
        "patients.csv, row 4: the follow-up of patient 'b' ends before the index time",
        "labs.csv, row 2, column 'result': '5' cannot be crp, because 'furlongs' is not one of its units",
        "labs.csv, row 3, column 'result': '0.95' cannot be spo2, because it is outside the possible 10 to 100 %",
        "events.csv, row 2, column 'what': 'oxygen' cannot be used, because it is dated before the patient's index",
        "events.csv, row 3, column 'what': 'death' cannot be used, because this death is dated before",
        "events.csv, row 4, column 'what': 'death' cannot be used, because its patient is not in the patients table",
        "events.csv, row 5, column 'what': 'discharge' cannot be used, because its time cannot be read",
        "status.csv, row 2, column 'who': '2.6' cannot be used, because it is not a level of who_0_10",
        "status.csv, row 3, column 'who': '4' cannot be used, because it has no day",
        "status.csv, row 4, column 'who': '10' cannot be used, because this death is dated before",
    ],
)
def test_the_message_names_the_location_and_the_cause(messages, expected):
    assert expected in messages


def test_a_variable_that_cannot_be_an_outcome_stops_the_build(tmp_path):
    study = """
        datasets:
          ward:
            patients:
              file: patients.csv
              variables:
                {height: {column: h, unit: cm}, weight: {column: w, unit: kg}, grade: {column: g, type: number}}
        outcomes:
          heavy: {variable: bmi}
          grade: {variable: grade, worst_to_best: [1, 2]}
    """
    with pytest.raises(InputError) as raised:
        InlineStudy(write_study(tmp_path, study, patients_csv="h,w,g\n160,64,9\n")).run_check("chk_outcomes")
    assert "'25' cannot be the outcome heavy, because it is neither 0 nor 1" in str(raised.value)
    assert "row 2, column 'g': '9' cannot be the outcome grade, because it is not under" in str(raised.value)
