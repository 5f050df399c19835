"""Changing anything dated after a prediction time changes no feature and no prediction at that time."""

from collections import defaultdict

import numpy as np
import polars as pl
import pytest

from tests.studies import InlineStudy, write_study

HOUR, PATIENT_COUNT, WORLD_COUNT = 12, 40, 4
DATASET = """
    patients: {file: patients.csv, id: id, person: person, index_time: admitted, follow_up: complete}
    measurements:
      - file: vitals.csv
        id: id
        time: time
        available_time: reported
        variables:
          respiratory_rate: {column: rate, repeats: max}
          systolic_bp: {column: systolic, repeats: max}
          diastolic_bp: {column: diastolic, repeats: max}
          spo2: {column: spo2, repeats: max}
          on_oxygen: {column: oxygen, repeats: any}
          gcs: {column: gcs, repeats: max}
      - file: drips.csv
        id: id
        time: time
        end_time: reported
        variables: {norepinephrine: {column: dose, unit: ug/kg/min, default_value: 0, repeats: max}}
    coded_records: [{file: codes.csv, person: person, time: time, code: code, code_system: icd10}]
    events: [{file: events.csv, id: id, time: time, event: what}]
"""
AGGREGATES = ("first", "last", "min", "max", "mean", "sum", "count", "change", "slope")
FEATURES = {f"rate_{name}": f"{{variable: respiratory_rate, aggregate: {name}}}" for name in AGGREGATES} | {
    "low_pressure": "{variable: mean_arterial_pressure, aggregate: min, window_hours: [-6, 0]}",
    "top_dose": "{variable: norepinephrine, aggregate: max, window_hours: [-6, 0]}",
    "mean_dose": "{variable: norepinephrine, aggregate: mean, window_hours: [-6, 0]}",
    "has_failure": '{codes: ["I50*"], code_system: icd10}',
    "ratio": "{sql: rate_max / systolic_bp}",
}
STUDY = f"""
datasets:
  ward:{DATASET}
features:
  {{{", ".join(f"{name}: {definition}" for name, definition in FEATURES.items())}}}
outcomes:
  ventilated: {{event: ventilation, within_hours: 24}}
analyses:
  v:
    kind: validate
    dataset: ward
    outcome: ventilated
    models: [qsofa]
    predictors: {{{", ".join(f"{name}: higher" for name in FEATURES)}}}
    where: respiratory_rate is distinct from 20
    prediction_times: {{hours: [{HOUR}, 30]}}
"""


def draw_records(rng, row_count):
    """Return records with every column of every file, at whole hours."""
    limits = {"rate": (10, 35), "systolic": (90, 160), "diastolic": (40, 80), "spo2": (85, 100), "gcs": (12, 16)}
    limits |= {"patient": (0, PATIENT_COUNT), "taken": (0, 40), "delay": (0, 4), "oxygen": (0, 2), "dose": (1, 3)}
    records = pl.DataFrame({name: rng.integers(*bounds, row_count) for name, bounds in limits.items()})
    choices = {"code": ["I50.1", "J18"], "what": ["ventilation", "discharge", "fall"]}
    return records.with_columns(**{name: rng.choice(items, row_count) for name, items in choices.items()})


def draw_world(world):
    """Return the files of patients whose records up to `HOUR` are the same in every `world`, and differ after it."""
    files, taken = {}, pl.col("taken")
    for index, (name, row_count) in enumerate({"vitals": 600, "drips": 100, "codes": 80, "events": 40}.items()):
        past, future = (draw_records(np.random.default_rng([index, seed]), row_count) for seed in (0, 1 + world))
        known = taken + pl.col("delay") if name == "vitals" else taken
        if name == "drips":  # the end of an infusion that is still running is in the future too
            is_running = taken + pl.col("delay") + 1 > HOUR
            past, future = past.with_columns(pl.col("delay") + 1 + world * is_running), future.with_columns(delay=2)
        start = pl.datetime(2024, 1, 1, 18)
        files[f"{name}_csv"] = pl.concat(
            [past.filter(known <= HOUR), future.filter(known > HOUR)], how="vertical_relaxed"
        ).with_columns(
            id=pl.format(f"{world}-{{}}", "patient"),
            person=pl.format(f"{world}-{{}}", "patient"),
            time=start + pl.duration(hours=taken),
            reported=start + pl.duration(hours=taken + pl.col("delay")),
        )
    ids = [f"{world}-{patient}" for patient in range(PATIENT_COUNT)]
    return files | {"patients_csv": pl.DataFrame({"id": ids, "person": ids, "admitted": "2024-01-01 18:00"})}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    worlds = [draw_world(world) for world in range(WORLD_COUNT)]
    files = {name: pl.concat(each[name] for each in worlds).write_csv(datetime_format="%F %R") for name in worlds[0]}
    study = InlineStudy(write_study(tmp_path_factory.mktemp("future"), STUDY, **files))
    # Imputed values that differ for every row, as those drawn with the outcome's help may. No model is fitted.
    study.provide_model(
        "int_imputations",
        "select analysis, 1 as imputation, patient_key, 10.0 + patient_key % 25 as respiratory_rate "
        "from {int_cohort_values}",
    )
    study.provide_model("int_fitted_models", "from {int_analysis_models} where false")
    return study


@pytest.mark.parametrize(
    "query",
    [
        "select * exclude (patient_key, _own_patient_key, person_id) rename (_hours as hour) from {int_cohort_values}",
        "select * rename (hours_from_index as hour) from {dynamic_predictions}",
    ],
)
def test_the_future_changes_nothing_at_a_prediction_time_and_something_later(study, query):
    worlds = defaultdict(set)
    for hour, patient_id, *values in study.fetch_rows(
        f"select hour, patient_id, * exclude (patient_id) from ({query})"
    ):
        world, _, patient = patient_id.partition("-")
        worlds[hour, world].add((patient, str(values)))
    first, *others = (worlds[HOUR, str(world)] for world in range(WORLD_COUNT))
    assert len(first) > PATIENT_COUNT / 2
    assert [other ^ first for other in others] == [set()] * len(others)
    assert worlds[30, "0"] != worlds[30, "1"]
