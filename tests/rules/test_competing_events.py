"""`competing_events`, from files to the cumulative incidence."""

import json

import numpy as np
import pytest

from ingest.errors import InputError
from ingest.study import load_study
from py_models.evaluation.endpoint import Endpoint
from py_models.evaluation.incidence import estimate_incidence
from tests.studies import ROOT, InlineStudy, write_study
from wardhouse.bridge.cohorts import CohortReader

REFERENCE = json.loads((ROOT / "tests" / "reference" / "competing_events.json").read_text())
STUDY = """
datasets:
  registry:
    after_follow_up: censored
    patients: {file: registry.csv, id: id, variables: {age: age}}
    events: {file: registry_events.csv, id: id, day: day, event: event}
  ward:
    after_follow_up: censored
    patients: {file: ward.csv, id: id}
    events: {file: ward_events.csv, id: id, day: day, event: event}
outcomes:
  relapse: {event: relapse, within_days: 28, competing_events: [Transplant]}
  any_relapse: {event: relapse, within_days: 28}
  death: {event: death, within_days: 28, competing_events: transplant}
  either: {any_of: [relapse, death]}
  inpatient: {event: relapse, in_hospital: true, competing_events: [transplant, died]}
  misspelt: {event: relapse, within_days: 28, competing_events: [transplnt]}
  circular: {event: death, within_days: 28, competing_events: [died]}
analyses:
  check: {kind: validate, dataset: registry, outcome: relapse, predictors: {age: higher}}
"""
WARD_EVENTS = """
id,day,event
1,4,transplant
1,9,relapse
1,12,death
2,3,discharge
2,4,transplant
3,4,transplant
3,4,death
4,,relapse
4,4,transplant
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The registry keeps recording events after a transplant, until death or censoring."""
    days = REFERENCE["days"]
    ids = range(len(days["death"]))
    events = [
        f"{row},{days[event][row]},{event}"
        for row in ids
        for event in days
        if days[event][row] <= min(days["death"][row], days["censored"][row])
        and (event != "censored" or days[event][row] < days["death"][row])
    ]
    files = {
        "registry_csv": "\n".join(["id,age", *(f"{row},60" for row in ids)]),
        "registry_events_csv": "\n".join(["id,day,event", *events]),
        "ward_csv": "id\n1\n2\n3\n4\n",
        "ward_events_csv": WARD_EVENTS,
    }
    return InlineStudy(write_study(tmp_path_factory.mktemp("competing"), STUDY, **files))


def test_incidence_and_weighted_event_rate_agree_with_r(study):
    models = ("int_cohort_values", "int_dataset_variables", "int_analysis_outcomes", "int_outcomes")
    models += ("int_point_outcomes", "int_analysis_points")
    analyses = study.connection.sql("select *, 1 as seed, false as is_synthetic from raw.analyses")
    reader = CohortReader(analyses, *(study.connection.sql(f"from {study[model]}") for model in models))
    [entry] = reader.iter_entries()
    cohort = reader.read_cohort(entry, "main", [])
    outcome = cohort.outcomes["relapse"]
    incidence = estimate_incidence(outcome.days, outcome.ending, np.array(REFERENCE["times"])).value
    assert incidence == pytest.approx(REFERENCE["incidence"], abs=1e-12)
    event_rate = Endpoint.from_cohort(cohort, "relapse").select_sample().compute_event_rate()
    assert event_rate == pytest.approx(REFERENCE["incidence"][-1], abs=1e-12)


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("relapse", [("competing", 4), ("competing", 4), ("competing", 4), ("unknown", None)]),
        ("any_relapse", [("event", 9), ("censored", 4), ("competing", 4), ("unknown", None)]),
        ("death", [("competing", 4), ("competing", 4), ("event", 4), ("competing", 4)]),
        ("either", [("competing", 4), ("competing", 4), ("event", 4), ("unknown", None)]),
        ("inpatient", [("competing", 4), ("competing", 3), ("competing", 4), ("unknown", None)]),
    ],
)
def test_each_window_and_composite_applies_its_own_competing_events(study, outcome, expected):
    query = f"""
        select ending, days from {{int_outcomes}} inner join {{stg_patients}} using (patient_key)
        where dataset = 'ward' and outcome = '{outcome}' order by patient_id
    """
    assert study.fetch_rows(query) == expected


def test_an_unrecorded_competing_event_is_a_reason(study):
    [(reason,)] = study.fetch_rows(
        "select reason from {int_outcome_coverage} where dataset = 'ward' and outcome = 'misspelt'"
    )
    assert reason.startswith("the dataset records no transplnt event")


def test_an_event_cannot_compete_with_itself(study):
    with pytest.raises(InputError, match="circular lists 'death' under competing_events"):
        study.run_check("chk_outcomes")


def test_competing_events_need_a_window(tmp_path):
    text = STUDY.replace("any_of: [relapse, death]", "any_of: [relapse, death], competing_events: [transplant]")
    with pytest.raises(InputError, match="competing_events needs 'event'"):
        load_study(write_study(tmp_path, text))
