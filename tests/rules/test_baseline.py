"""From files to `core.baseline`."""

import random

import pytest

from benchmarks.registries import write_many_variables
from tests.studies import InlineStudy, write_study

# Names that the SQL uses for its own columns and tables.
COLLIDING_NAMES = "value label variable low levels classes band constant version patients factor select day is_obese"
COLLIDING_VARIABLES = ", ".join(f"{name}: {{column: age, type: number}}" for name in COLLIDING_NAMES.split())

STUDY = f"""
    datasets:
      ward:
        patients:
          file: patients.csv
          id: id
          index_time: admitted
          variables:
            {{age: age, sex: sex, gcs: gcs, bmi: bmi, creatinine: {{column: creatinine, unit: mg/dL}}, egfr: egfr,
             event: {{column: note, type: category}}, {COLLIDING_VARIABLES}}}
        measurements:
          - {{file: vitals.csv, id: id, time: taken,
             variables: {{spo2: spo2, oxygen_device: device, oxygen_flow: flow}}}}
          - {{file: labs.csv, id: id, time: taken, variables: {{crp: {{column: crp, unit: mg/dL}}}}}}
        events: {{file: deaths.csv, id: id, time: at, name: death}}
      abroad:
        patients:
          file: abroad.csv
          id: id
          variables: {{age: age, crp: {{column: crp, unit: mg/L, codes: {{low: "<0.5"}}}}}}
"""


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    directory = write_study(
        tmp_path_factory.mktemp("baseline"),
        STUDY,
        patients_csv="""
            id,admitted,age,sex,gcs,bmi,creatinine,egfr,note
            1,2020-03-01 12:00,60,M,14,31,1.0,,Died
            2,2020-03-01 12:00,60,F,15,,0.6,,unknown
            3,2020-03-01 12:00,60,F,,,0.6,>90,
        """,
        vitals_csv="""
            id,taken,spo2,device,flow
            1,2020-03-01,98,NC,2
            1,2020-03-01,84,RA,
            2,2020-03-01 11:00,96,NC,3
            2,2020-03-02 09:00,91,RA,
        """,
        labs_csv="""
            id,taken,crp
            1,2020-03-02 12:00,1
            1,2020-02-29 11:59,2
            2,2020-03-01 14:00,3
            2,2020-03-01 10:00,4
            3,2020-03-01 13:00,5
            3,2020-03-01 06:00,6
        """,
        deaths_csv="id,at\n3,2020-03-01 12:30\n",
        abroad_csv="id;age;crp\n1;(59,74];<2,5\n2;40;1,5\n3;41;low\n",
    )
    rows = InlineStudy(directory).fetch_rows("""
        select dataset, patient_id, variable, value, label, value_low, value_high from {baseline}
    """)
    return {row[:3]: row[5:] if row[5] is not None else row[4] or row[3] for row in rows}


@pytest.mark.parametrize(
    ("patient", "variable", "expected"),
    [
        pytest.param("1", "crp", 10, id="24 hours is inside, a minute more is not"),
        pytest.param("2", "crp", 40, id="the earlier on a tie"),
        pytest.param("3", "crp", 60, id="never after death"),
        pytest.param("1", "spo2_room_air", 84, id="rows of one date are separate moments"),
        pytest.param("2", "spo2_room_air", 91, id="a later reading on air"),
        pytest.param("2", "spo2_fio2", 300, id="FiO2 from device and flow"),
        pytest.param("1", "egfr", pytest.approx(86.16, abs=0.005), id="CKD-EPI 2021"),
        pytest.param("1", "egfr_2009", pytest.approx(81.44, abs=0.005), id="CKD-EPI 2009"),
        pytest.param("2", "egfr", pytest.approx(142 * (6 / 7) ** -0.241 * 0.9938**60 * 1.012), id="below the knot"),
        pytest.param("3", "egfr_2009", (90.000001, 400), id="a reported range is not recomputed"),
        pytest.param("1", "altered_consciousness", 1, id="GCS under 15"),
        pytest.param("3", "altered_consciousness", None, id="missing is not normal"),
        pytest.param("1", "bmi_category", "obesity_class_1_2", id="BMI class"),
        pytest.param("1", "event", "Died", id="an own category is kept as written"),
    ],
)
def test_baseline_value(baseline, patient, variable, expected):
    assert baseline.get(("ward", patient, variable)) == expected


def test_a_variable_may_be_named_like_a_working_column(baseline):
    assert {baseline["ward", "1", name] for name in COLLIDING_NAMES.split()} == {60}


def test_a_decimal_comma_dataset_with_the_same_ids(baseline):
    assert baseline["abroad", "1", "age"] == (60, 74)
    assert [baseline["abroad", patient, "crp"] for patient in "123"] == [(0, 2.499999), 1.5, (0, 0.499999)]
    assert ("abroad", "1", "sex") not in baseline


def test_row_order_and_units_change_nothing(tmp_path):
    rng = random.Random(1)
    labs = [(rng.randrange(40), rng.randint(-2, 2), rng.randint(1, 900), rng.randint(350, 410)) for _ in range(200)]
    oxygen_settings = ["RA,", "NC,2", "NC,4", "NRB,10", ",", ",0"]
    vitals = [
        f"{rng.randrange(40)},{rng.randint(-1, 1)},{rng.randint(80, 100)},{rng.choice(oxygen_settings)}" for _ in labs
    ]
    unit_systems = {
        "si": ("mg/L", "C", [f"{p},{day},{crp},{t / 10}" for p, day, crp, t in labs]),
        "us": ("mg/dL", "F", [f"{p},{day},{crp / 10},{t * 0.18 + 32:.2f}" for p, day, crp, t in labs]),
    }
    study, files = "datasets:", {"patients_csv": "id\n" + "\n".join(map(str, range(40)))}
    for name, (crp, temperature, rows) in unit_systems.items():
        study += f"""
          {name}:
            patients: {{file: patients.csv, id: id}}
            measurements:
              - {{file: {name}_labs.csv, id: id, day: day,
                 variables: {{crp: {{column: crp, unit: {crp}}}, temperature: {{column: t, unit: {temperature}}}}}}}
              - {{file: {name}_air.csv, id: id, day: day, variables: {{spo2: s, oxygen_device: d, oxygen_flow: f}}}}
              - {{file: {name}_spo2.csv, id: id, day: day, variables: {{spo2: s}}}}"""
        files[f"{name}_labs_csv"] = "\n".join(["id,day,crp,t", *rng.sample(rows, len(rows))])
        for kind, half in (("air", vitals[:100]), ("spo2", vitals[100:])):
            files[f"{name}_{kind}_csv"] = "\n".join(["id,day,s,d,f", *rng.sample(half, len(half))])
    built = InlineStudy(write_study(tmp_path, study, **files))
    si, us = (
        built.fetch_rows(
            f"select patient_id, variable, value, label from {{baseline}} where dataset = '{name}' order by all"
        )
        for name in unit_systems
    )
    assert len(si) > 200
    assert si == us


def test_hundreds_of_variables_fit_in_little_memory(tmp_path):
    write_many_variables(tmp_path, 8, 600)
    built = InlineStudy(tmp_path)
    built.connection.execute("set memory_limit = '600MB'")
    expected = built.fetch_rows(f"select id, v590, v599 from '{tmp_path}/patients.csv' order by 1")
    assert built.fetch_rows("select patient_id, v590, v599 from {int_patient_values} order by 1") == expected
