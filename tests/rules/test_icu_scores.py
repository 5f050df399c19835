"""The library's scores on 24 hours of records: their printed bands, and which readings they take."""

import polars as pl
import pytest

from ingest import dictionary
from ingest.model_files import find_model_paths, load_models
from ingest.study import load_study
from py_models.cohort import Cohort, Variable
from tests.studies import InlineStudy, write_study

NAMES = ["sofa_24h", "saps2", "oasis", "apache2", "sirs"]
MODELS = load_models(find_model_paths(None), dictionary.get_variables(), selected_names=[*NAMES, "sofa"])

# Both ends of every printed band, as value:points.
PRINTED_BANDS = {
    "saps2": {
        "age": "39:0 40:7 59:7 60:12 69:12 70:15 74:15 75:16 79:16 80:18",
        "heart_rate": "39:11 40:2 69:2 70:0 119:0 120:4 159:4 160:7",
        "systolic_bp": "69:13 70:5 99:5 100:0 199:0 200:2",
        "temperature": "38.9:0 39:3",
        "urine_output": "499:11 500:4 999:4 1000:0",
        "urea": "9.9:0 10:6 29.9:6 30:10 9.639:0 9.996:6 29.631:6 29.988:10",  # then BUN of 27, 28, 83, 84 mg/dL
        "white_cells": "0.9:12 1:0 19.9:0 20:3",
        "potassium": "2.9:3 3:0 4.9:0 5:3",
        "sodium": "124:5 125:0 144:0 145:1",
        "bicarbonate": "14:6 15:3 19:3 20:0",
        "bilirubin": "68.3:0 68.4:4 102.5:4 102.6:9",
        "gcs": "5:26 6:13 8:13 9:7 10:7 11:5 13:5 14:0",
    },
    "oasis": {
        "pre_icu_stay": "0.16:5 0.17:3 4.94:3 4.95:0 24:0 24.01:2 311.8:2 311.81:1",
        "age": "23:0 24:3 53:3 54:6 77:6 78:9 89:9 90:7",
        "gcs": "7:10 8:4 13:4 14:3 15:0",
        "heart_rate": "32:4 33:0 88:0 89:1 106:1 107:3 125:3 126:6",
        "mean_arterial_pressure": "20.64:4 20.65:3 50.99:3 51:2 61.32:2 61.33:0 143.44:0 143.45:3",
        "respiratory_rate": "5:10 6:1 12:1 13:0 22:0 23:1 30:1 31:6 44:6 45:9",
        "temperature": "33.21:3 33.22:4 35.93:4 35.94:2 36.39:2 36.4:0 36.88:0 36.89:2 39.88:2 39.89:6",
        "urine_output": "670:10 671:5 1426:5 1427:1 2543:1 2544:0 6896:0 6897:8",
    },
    "apache2": {
        "temperature": "29.9:4 30:3 31.9:3 32:2 33.9:2 34:1 35.9:1 36:0 38.4:0 38.5:1 38.9:1 39:3 40.9:3 41:4",
        "mean_arterial_pressure": "49:4 50:2 69:2 70:0 109:0 110:2 129:2 130:3 159:3 160:4",
        "heart_rate": "39:4 40:3 54:3 55:2 69:2 70:0 109:0 110:2 139:2 140:3 179:3 180:4",
        "respiratory_rate": "5:4 6:2 9:2 10:1 11:1 12:0 24:0 25:1 34:1 35:3 49:3 50:4",
        "arterial_ph": "7.14:4 7.15:3 7.24:3 7.25:2 7.32:2 7.33:0 7.49:0 7.5:1 7.59:1 7.6:3 7.69:3 7.7:4",
        "sodium": "110:4 111:3 119:3 120:2 129:2 130:0 149:0 150:1 154:1 155:2 159:2 160:3 179:3 180:4",
        "potassium": "2.4:4 2.5:2 2.9:2 3:1 3.4:1 3.5:0 5.4:0 5.5:1 5.9:1 6:3 6.9:3 7:4",
        "creatinine": "0.5:4 0.6:0 1.4:0 1.5:4 1.9:4 2:6 3.4:6 3.5:8",  # doubled, in acute renal failure
        "haematocrit": "19.9:4 20:2 29.9:2 30:0 45.9:0 46:1 49.9:1 50:2 59.9:2 60:4",
        "white_cells": "0.9:4 1:2 2.9:2 3:0 14.9:0 15:1 19.9:1 20:2 39.9:2 40:4",
        "age": "44:0 45:2 54:2 55:3 64:3 65:5 74:5 75:6",
    },
}


@pytest.mark.parametrize("name", PRINTED_BANDS)
def test_every_printed_boundary(name):
    model = MODELS[name]
    for term, bands in PRINTED_BANDS[name].items():
        values, expected = zip(*(map(float, band.split(":")) for band in bands.split()), strict=True)
        columns = {key: [value] * len(values) for key, value in model.examples[0].inputs.items()}
        for key, *_ in model.terms[term].iter_input_uses():
            if model.inputs[key].type == "number":
                columns[key] = [round(value * model.inputs[key].factor, 9) for value in values]
        variables = {key: Variable(declared.type) for key, declared in model.inputs.items()}
        bases = model.compute_bases(Cohort("test", pl.DataFrame(columns), variables, {}))
        assert tuple(bases[:, list(model.terms).index(term)] * model.terms[term].coefficient) == expected, term


def test_sofa_has_the_same_bands_at_baseline_and_over_a_day():
    for term in ("platelets", "bilirubin", "gcs"):
        assert MODELS["sofa_24h"].terms[term].points == MODELS["sofa"].terms[term].points


STUDY = """
    datasets:
      icu:
        patients: {file: stays.csv, id: id, follow_up_days: days,
          variables: {age: age, died: {column: died, type: boolean},
            surgical_status: status, pre_icu_stay: {column: ward_days, unit: days}}}
        measurements: {file: records.csv, id: id, hours: hours, variable: test, value: value, unit: unit,
          names: {urine_volume: {variable: urine_volume, repeats: sum}}}
        default_values: {ventilated: false, dopamine: 0, dobutamine: 0, epinephrine: 0, norepinephrine: 0, aids: false,
          metastatic_cancer: false, haematological_cancer: false, severe_organ_insufficiency: false,
          immunosuppression: false, acute_renal_failure: false}
    outcomes: {died: {variable: died}}
    analyses:
      daily: {kind: validate, dataset: icu, outcome: died, models: MODELS, prediction_times: {hours: [12, 24, 48]}}
"""
NORMAL_READINGS = """heart_rate,80, systolic_bp,120, mean_arterial_pressure,85, respiratory_rate,16, temperature,36.6,C
    gcs,15, platelets,200,10^9/L bilirubin,10,umol/L creatinine,80,umol/L urea,5,mmol/L white_cells,8,10^9/L sodium,140,
    potassium,4, bicarbonate,24, haematocrit,40, arterial_ph,7.4, arterial_po2,95,mmHg arterial_pco2,40,mmHg fio2,0.21,
    urine_volume,3000,mL"""
# Each patient has NORMAL_READINGS at hours 1 and 47, and these.
FURTHER_READINGS = {
    "well": "",
    "both_extremes": "5,heart_rate,38, 9,heart_rate,130, 24:01,heart_rate,185,",
    "rewarmed": "2,temperature,32,C 4,temperature,34,C",
    "intubated_later": """6,fio2,1, 6,arterial_po2,80,mmHg 6,arterial_pco2,40,mmHg
        14,ventilated,1, 14,fio2,0.4, 15,arterial_po2,60,mmHg""",
    "ventilated_without_gas": "14,ventilated,1,",
    "no_urine_on_day_two": "24,urine_volume,900,mL",
    "two_volumes_at_once": "1,urine_volume,3000,mL 1,urine_volume,1000,mL",
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    rows = ["id,hours,test,value,unit"]
    for patient, further in FURTHER_READINGS.items():
        readings = [f"{hour},{reading}" for hour in (1, 47) for reading in NORMAL_READINGS.split()] + further.split()
        rows += [f"{patient},{reading}" for reading in readings]
    records = "\n".join(rows).replace("two,47,urine_volume,3000", "two,47,urine_volume,0")
    stays = "id,age,died,days,status,ward_days\n" + "".join(f"{name},23,0,5,medical,0.5\n" for name in FURTHER_READINGS)
    study = STUDY.replace("MODELS", f"[{', '.join(NAMES)}]")
    return write_study(tmp_path_factory.mktemp("icu"), study, stays_csv=stays, records_csv=records)


@pytest.fixture(scope="module")
def scores(directory):
    """Map (patient, hours) to the scores of NAMES."""
    study = InlineStudy(directory)
    columns = ", ".join(MODELS[name].to_sql()["score"] for name in NAMES)
    rows = study.fetch_rows(f"""
        select patient_id, points.hours, {columns} from {{int_patient_values}} as point_values
        inner join {{int_points}} as points on point_values.patient_key = points.point_key""")
    return {(patient, hours): tuple(rest) for patient, hours, *rest in rows}


@pytest.mark.parametrize(
    ("patient", "hours", "expected"),
    [
        ("well", 24, (0, 6, 6, 0, 0)),  # a medical admission scores 6 in SAPS II and OASIS
        ("well", 12, (0, None, None, 0, 0)),  # half a day's urine is not a daily output
        ("both_extremes", 24, (0, 6 + 11, 6 + 6, 4, 1)),
        ("both_extremes", 48, (0, 6 + 7, 6 + 6, 4, 1)),
        ("rewarmed", 24, (0, 6, 6 + 4, 2, 1)),
        # PaO2/FiO2 was 80 before ventilation and 150 during it. The first gas has an A-a gradient of 583.
        ("intubated_later", 24, (3, 6 + 9, 6 + 9, 4, 0)),
        ("intubated_later", 12, (2, None, None, 4, 0)),
        ("ventilated_without_gas", 24, (0, None, 6 + 9, 0, 0)),
        ("no_urine_on_day_two", 48, (4, 6 + 11, 6 + 10, 0, 0)),  # the volume at hour 24 belongs to the first day
        ("two_volumes_at_once", 24, (0, 6, 6 + 8, 0, 0)),
        ("two_volumes_at_once", 48, (0, 6, 6, 0, 0)),
    ],
)
def test_scores_from_records(scores, patient, hours, expected):
    assert scores[patient, hours] == expected


def test_all_models_include_the_window_scores_only_at_prediction_times(tmp_path):
    study = STUDY.replace("MODELS", "all") + "      admission: {kind: validate, dataset: icu, models: all}\n"
    analyses = load_study(write_study(tmp_path, study)).analyses
    assert set(analyses["daily"].models) - set(analyses["admission"].models) == set(NAMES)
