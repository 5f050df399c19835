"""No value dated at or after an event predicts it, and a patient who already has the outcome is not at risk."""

import pytest

from tests.studies import InlineStudy, write_study

STUDY = """
datasets:
  ward:
    patients: {file: patients.csv, id: id, index_time: admitted, follow_up: complete, variables: {age: age}}
    measurements:
      - {file: vitals.csv, id: id, time: time, available_time: reported, variables: {heart_rate: hr}}
      - {file: gases.csv, id: id, time: time, variables: {spo2: spo2, on_oxygen: oxygen}}
      - {file: drips.csv, id: id, variables: {norepinephrine: {column: rate, unit: ug/kg/min}}}
      - {file: swabs.csv, id: id, only_rows: {day: 0}, variables: {first: {column: load, type: number}}}
      - {file: swabs.csv, id: id, only_rows: {day: 5}, variables: {fifth: {column: load, type: number}}}
      - {file: swabs.csv, id: id, only_rows: {day: 5}, variables: {copy: {column: load, type: number}}}
    events: [{file: events.csv, id: id, time: time, event: what}]
    omics: [{assay: blood, file: blood.csv, id: id, time: time}]
  trial:
    patients: {file: patients.csv, id: id, follow_up: complete, variables: {age: age}}
    status: [{file: status.csv, id: id, day: day, score: who, scale: who_0_10}]
    missed_days: carry_forward
features:
  checks: {variable: heart_rate, aggregate: count, window_hours: [-6, 2]}
outcomes:
  ventilated: {event: ventilation, within_hours: 48}
  either: {any_of: [ventilated, death_7d]}
  high: {variable: fifth, at_least: 3}
analyses:
  pulse: {kind: validate, dataset: ward, outcome: ventilated, predictors: {heart_rate: higher}}
  fitted: {kind: develop, dataset: ward, outcome: either, predictors: [heart_rate]}
  age: {kind: validate, dataset: ward, outcome: ventilated, predictors: {age: higher}}
  death: {kind: validate, dataset: ward, outcome: death_7d, predictors: {heart_rate: higher}}
  both:
    {kind: validate, dataset: ward, outcome: ventilated, common_outcomes: [death_7d], predictors: {heart_rate: higher}}
  count: {kind: validate, dataset: ward, outcome: ventilated, predictors: {checks: lower}}
  air: {kind: biomarker, dataset: ward, outcome: ventilated, markers: {spo2_room_air: {direction: lower}}}
  gene: {kind: biomarker, dataset: ward, outcome: ventilated, markers: {IL6: {direction: higher}}}
  worse: {kind: validate, dataset: trial, outcome: deterioration_7d, predictors: {who_score: higher}}
  earlier: {kind: validate, dataset: ward, outcome: high, predictors: {first: higher}}
  leak: {kind: validate, dataset: ward, outcome: high, predictors: {copy: higher}}
  dose: {kind: validate, dataset: ward, outcome: death_7d, predictors: {norepinephrine: higher}}
  treated:
    {kind: validate, dataset: ward, outcome: death_7d, predictors: {norepinephrine: higher}, where: norepinephrine > 0}
"""
PATIENTS = ("after", "at", "dated", "died", "index", "late", "only", "well")
FILES = {
    "patients_csv": "id,admitted,age\n" + "".join(f"{name},2024-01-01 12:00,60\n" for name in PATIENTS),
    "events_csv": """
        id,time,what
        after,2024-01-01 13:00,ventilation
        at,2024-01-01 13:00,ventilation
        dated,2024-01-02,ventilation
        died,2024-01-01,death
        index,2024-01-01 12:00,ventilation
        late,2024-01-01 13:00,ventilation
        only,2024-01-01 13:00,ventilation
    """,
    "vitals_csv": """
        id,time,reported,hr
        after,2024-01-01 09:00,,70
        after,2024-01-01 14:00,,150
        at,2024-01-01 09:00,,71
        at,2024-01-01 13:00,,151
        dated,2023-12-31 14:00,,72
        dated,2024-01-02 01:00,,152
        died,2024-01-01 14:00,,153
        index,2024-01-01 11:00,,74
        late,2024-01-01 09:00,,75
        late,2024-01-01 12:30,2024-01-01 13:30,155
        only,2024-01-01 14:00,,156
        well,2024-01-01 09:00,,77
        well,2024-01-01 14:00,,157
    """,
    "gases_csv": """
        id,time,spo2,oxygen
        after,2024-01-01 12:50,90,
        after,2024-01-01 13:10,,no
        at,2024-01-01 12:50,91,no
    """,
    "blood_csv": "id,time,IL6\nafter,2024-01-01 13:30,9\nat,2024-01-01 12:30,2\n",
    "drips_csv": "id,rate\nafter,0.2\n",
    "swabs_csv": "id,day,load\nafter,0,6\nafter,5,4\nat,0,5\nat,5,2\n",
    "status_csv": "id,day,who\nafter,0,6\nat,0,5\nat,1,6\nwell,0,4\n",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return InlineStudy(write_study(tmp_path_factory.mktemp("cuts"), STUDY, **FILES))


def read_values(study, analysis, variable="heart_rate"):
    return dict(
        study.fetch_rows(f"select patient_id, {variable} from {{int_cohort_values}} where analysis = '{analysis}'")
    )


def read_exclusions(study, analysis):
    query = "select patient_id, risk_exclusion from {int_eligibility} inner join {stg_patients} using (patient_key)"
    return dict(study.fetch_rows(f"{query} where analysis = '{analysis}' and risk_exclusion is not null"))


@pytest.mark.parametrize("analysis", ["pulse", "fitted"])
def test_a_baseline_is_the_closest_value_known_before_the_event(study, analysis):
    """A value of an event's date may follow it, unless that event is a death."""
    assert read_values(study, analysis) == {"after": 70, "at": 71, "dated": 72, "died": 153, "late": 75, "well": 157}


def test_a_patient_whose_only_value_follows_the_event_is_excluded_and_not_left_missing(study):
    assert read_exclusions(study, "pulse") == {"index": "event", "only": "late_value"}
    assert read_exclusions(study, "age") == {"index": "event"}


def test_a_count_over_a_window_that_the_event_would_shorten_is_not_used(study):
    assert read_values(study, "count", "checks") == {"dated": 0, "died": 1, "well": 2}


def test_another_outcomes_event_cuts_nothing(study):
    expected = {"after": 150, "at": 151, "dated": 152, "died": 153, "index": 74, "late": 155, "only": 156, "well": 157}
    assert read_values(study, "death") == expected


def test_with_several_outcomes_a_patient_stays_for_those_still_to_come(study):
    assert read_values(study, "both") == read_values(study, "pulse") | {"index": 74, "only": 156}
    query = """
        select patient_id, exclusions[1].outcome, len(exclusions) from {int_analysis_points}
        inner join {stg_patients} using (patient_key) where analysis = 'both' and exclusions is not null order by 1
    """
    assert study.fetch_rows(query) == [("index", "ventilated", 1), ("only", "ventilated", 1)]


@pytest.mark.parametrize(("analysis", "variable", "expected"), [("air", "spo2_room_air", 91), ("gene", "IL6", 2)])
def test_derived_values_and_omics_samples_must_precede_the_event_too(study, analysis, variable, expected):
    assert read_exclusions(study, analysis) == {"index": "event", "after": "late_value"}
    assert read_values(study, analysis, variable)["at"] == expected


def test_a_patient_at_the_outcomes_level_on_the_index_day_is_not_at_risk(study):
    assert read_exclusions(study, "worse") == {"after": "event"}


def test_only_a_real_leak_and_an_unrecorded_dose_stop_the_build(study):
    leak, dose = (message for (message,) in study.fetch_rows("select message from {chk_cohorts} order by 1"))
    assert "analysis leak predicts the outcome high from copy, but both are read from swabs.csv, row 3" in leak
    assert "no record of norepinephrine for 7 of the 8 patients of the analysis dose" in dose
    assert "default_values: {norepinephrine: 0}" in dose
