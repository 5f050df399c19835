"""Records that share the time of a baseline, and rows flagged as the baseline."""

import pytest

from ingest.errors import InputError
from tests.studies import InlineStudy, write_study

RULES = ("mean", "median", "min", "max", "sum")
NUMBERS = ", ".join(f"load_{rule}: {{column: load, type: number, repeats: {rule}}}" for rule in RULES)
STUDY = f"""
    datasets:
      ward:
        patients:
          file: patients.csv
          id: id
          index_time: admitted
          variables:
            {{diabetes: {{column: dm, repeats: any}}, asthma: {{column: dm, repeats: all}},
             weight: {{column: kg, unit: kg, repeats: mean}}}}
        measurements:
          - {{file: swabs.csv, id: id, day: day, variables: {{{NUMBERS}}}}}
          - {{file: conditions.csv, id: id, variables: {{diabetes: dm, asthma: dm, on_oxygen: o2, fio2: fio2}}}}
          - {{file: vitals.csv, id: id, time: taken,
             variables: {{heart_rate: pulse, spo2: {{column: spo2, repeats: min}},
                         oxygen_flow: {{column: flow, repeats: max}}}}}}
          - {{file: labs.csv, id: id, day: day, baseline_flag: flag, variables: {{ldh: ldh, sodium: sodium}}}}
        status: {{file: status.csv, id: id, day: day, score: who, scale: who_0_10}}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = write_study(
        tmp_path_factory.mktemp("repeats"),
        STUDY,
        patients_csv="id,admitted,dm,kg\n1,2020-03-01,no,70\n1,2020-03-01,no,72\n2,2020-03-01,,\n3,2020-03-01,,\n",
        swabs_csv="id,day,load\n1,0,7\n1,0,3\n1,0,2\n1,1,90\n2,0,<2\n2,0,6\n3,0,<2\n3,0,1\n",
        conditions_csv="id,dm,o2,fio2\n1,yes,,\n3,,no,0.4\n",
        vitals_csv="""
            id,taken,pulse,spo2,flow
            1,2020-03-01,80,85,0
            1,2020-03-01,80.0,97,4
            1,2020-03-02,90,,
            1,2020-03-02,99,,
            2,2020-03-01 09:00,70,,
            2,2020-03-01 15:00,75,,
        """,
        labs_csv="id,day,flag,ldh,sodium\n1,-30,Y,200,\n1,0,,300,\n2,-30,,400,140\n3,5,Y,500,\n",
        status_csv="id,day,who\n1,0,4\n1,0,6\n2,1,10\n2,3,4\n",
    )
    inline = InlineStudy(directory)
    inline.run_check("chk_baseline")
    return inline


@pytest.mark.parametrize(
    ("patient", "variable", "expected"),
    [
        ("1", "load_mean", 4),
        ("1", "load_median", 3),
        ("1", "load_min", 2),
        ("1", "load_max", 7),
        ("1", "load_sum", 12),
        pytest.param("3", "load_sum", (None, 2.999999), id="a sum includes values that agree"),
        ("1", "diabetes", 1),
        ("1", "asthma", 0),
        pytest.param("1", "weight", 71, id="repeated rows of the patients table"),
        pytest.param("2", "load_max", 6, id="a value above a range"),
        pytest.param("2", "load_min", (None, 1.999999), id="a range below a value"),
        pytest.param("2", "load_mean", (None, 3.9999995), id="the mean of a range is a range"),
        pytest.param("2", "load_median", (None, 3.9999995), id="and so is its median"),
        pytest.param("3", "load_mean", 1, id="a value inside a range agrees with it"),
        pytest.param("1", "heart_rate", 80, id="equal values and later days raise no question"),
        pytest.param("2", "heart_rate", 70, id="times of day order one date"),
        pytest.param("1", "on_oxygen", 1, id="a derived value follows the rule of its records"),
        pytest.param("1", "spo2_room_air", 85, id="rows of one date stay separate moments"),
        pytest.param("1", "who_score", 6, id="the worst status"),
        pytest.param("1", "ldh", 200, id="a flag outranks a closer reading"),
        pytest.param("2", "ldh", None, id="an unflagged reading needs the window"),
        pytest.param("3", "ldh", None, id="a flag never reaches past the window"),
    ],
)
def test_baseline_value(built, patient, variable, expected):
    rows = built.fetch_rows(f"""select value, value_low, value_high from {{baseline}}
        where patient_id = '{patient}' and variable = '{variable}'""")
    assert [bounds if value is None else value for value, *bounds in rows] == (
        [] if expected is None else [list(expected) if isinstance(expected, tuple) else expected]
    )


def test_notes_name_what_a_definition_resolved_or_excluded(built):
    notes = " ".join(note for (note,) in built.fetch_rows("select note from {int_record_notes}"))
    assert "No reading of sodium is inside the baseline window" in notes
    assert "1 patients have statuses that disagree on one day" in notes
    assert "1 patients have a living status dated after their death" in notes
    assert "1 patients are recorded as not on oxygen" in notes


def test_disagreement_stops_with_both_records_and_every_variable_that_needs_the_key(tmp_path):
    study = """
        datasets:
          ward:
            patients: {file: patients.csv, id: id, index_time: admitted, variables: {diabetes: dm}}
            measurements:
              - {file: conditions.csv, id: id, variables: {diabetes: dm, sex: sex}}
              - {file: vitals.csv, id: id, time: taken, variables: {heart_rate: pulse, spo2: spo2, temperature: t}}
              - {file: a.csv, id: id, variables: {ldh: {column: ldh, repeats: min}}}
              - {file: b.csv, id: id, variables: {ldh: {column: ldh, repeats: max}}}
    """
    directory = write_study(
        tmp_path,
        study,
        patients_csv="id,admitted,dm\n1,2020-03-01,no\n",
        conditions_csv="id,dm,sex\n1,yes,F\n1,,M\n",
        vitals_csv="id,taken,pulse,spo2,t\n1,2020-03-01,80,<90,37\n1,2020-03-01 10:00,95,90,37\n",
        a_csv="id,ldh\n1,200\n",
        b_csv="id,ldh\n1,300\n",
    )
    with pytest.raises(InputError) as raised:
        InlineStudy(directory).run_check("chk_baseline")
    boolean, number, category = str(raised.value).splitlines()
    assert "no in patients.csv, row 2, column 'dm', but yes in conditions.csv, row 2, column 'dm'" in boolean
    assert "repeats: any" in boolean
    assert "80 in vitals.csv, row 2, column 'pulse', but 95 in vitals.csv, row 3, column 'pulse'" in number
    assert "maps heart_rate, ldh, spo2, as in heart_rate: {column: pulse, repeats: mean}" in number
    assert "The levels of sex cannot be combined" in category
