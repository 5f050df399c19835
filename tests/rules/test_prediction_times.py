"""Who is at risk at each declared prediction time, and how their window ends."""

import pytest

from ingest.errors import InputError
from ingest.study import load_study
from tests.studies import InlineStudy, write_study

DATASETS = """
datasets:
  ward:
    patients:
      file: patients.csv
      id: id
      index_time: admitted
      follow_up_end: end
      variables: {age: age, bad: {column: bad, type: boolean}}
    events: [{file: events.csv, id: id, time: time, event: what}]
  open:
    patients: {file: patients.csv, id: id, index_time: admitted, follow_up: complete, variables: {age: age}}
    events: [{file: events.csv, id: id, time: time, event: what}]
  days:
    patients: {file: patients.csv, id: id, variables: {age: age}}
    measurements: [{file: patients.csv, id: id, on_day: 0, variables: {heart_rate: age}}]
features:
  fast: {sql: heart_rate > 100}
outcomes:
  fast: {variable: fast}
  fall: {event: fall, within_hours: 8, in_hospital: true, competing_events: [transfer]}
  fall_anywhere: {event: fall, within_hours: 8}
  death: {event: death, within_hours: 24, in_hospital: true}
  death_8h: {event: death, within_hours: 8}
  either: {any_of: [fall, death]}
  bad: {variable: bad}
  long_stay: {days_from: index, until: discharge, more_than: 2}
  fatal_fall: {event: death, within_days: 9, among: fall}
analyses:
"""
FILES = {
    "patients_csv": """
        id,admitted,end,age,bad
        dated,2024-01-01 18:00,2024-01-03 18:00,60,yes
        fell,2024-01-01 00:00,2024-01-05 00:00,60,yes
        home,2024-01-01 00:00,2024-01-01 10:00,60,no
        lost,2024-01-01 00:00,2024-01-01 09:00,60,no
        moved,2024-01-01 00:00,2024-01-01 13:00,60,no
    """,
    "events_csv": """
        id,time,what
        dated,2024-01-03,death
        fell,2024-01-01 12:00,fall
        fell,2024-01-01 17:00,fall
        home,2024-01-01 10:00,discharge
        moved,2024-01-01 05:00,transfer
    """,
}


def write_analyses(directory, **analyses):
    """Each of `analyses` is a dataset, an outcome and prediction times."""
    entries = (
        f"  {name}: {{kind: validate, dataset: {dataset}, outcome: {outcome}, predictors: {{age: higher}}, "
        f"prediction_times: {{{times}}}}}\n"
        for name, (dataset, outcome, times) in analyses.items()
    )
    return write_study(directory, DATASETS + "".join(entries), **FILES)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    analyses = {
        "fall": ("ward", "fall", "interval_hours: 4"),
        "death": ("ward", "death", "hours: [0, 6, 29, 30]"),
        "either": ("ward", "either", "interval_hours: 4, from_hours: 4, until_hours: 12"),
        "bad": ("ward", "bad", "hours: [10, 48]"),
        "anywhere": ("ward", "fall_anywhere", "interval_hours: 4"),
    }
    return InlineStudy(write_analyses(tmp_path_factory.mktemp("times"), **analyses))


def read_points(study, analysis, patient):
    """Return, by hour, the exclusion, or else the ending and its hours from the point."""
    rows = study.fetch_rows(f"""
        select hours, risk_exclusion, coalesce(ending, value::varchar), round(24 * outcomes.days, 3)
        from {{int_eligibility}} as members inner join {{stg_patients}} as patients using (patient_key)
        inner join {{int_point_outcomes}} as outcomes on point_key = outcomes.patient_key and outcome = analysis
        where analysis = '{analysis}' and patient_id = '{patient}'
    """)
    return {hour: exclusion or (ending, hours) for hour, exclusion, ending, hours in rows}


def test_a_window_counts_from_each_point_and_includes_its_end(study):
    points = read_points(study, "fall", "fell")
    assert [points[hour] for hour in (0, 4, 8)] == [("event_free", 8), ("event", 8), ("event", 4)]
    assert {points[hour] for hour in points if hour >= 12} == {"event"}  # the second fall is nobody's outcome


def test_a_discharge_a_competing_event_or_the_end_of_follow_up_ends_the_predictions(study):
    competing = {0: ("event_free", 8), 4: ("competing", 6), 8: ("competing", 2), 12: "discharged"}
    assert read_points(study, "fall", "home") == competing
    censored = {0: ("event_free", 8), 4: ("censored", 5), 8: ("censored", 1), 12: "not_followed"}
    assert read_points(study, "fall", "lost") == censored
    assert [read_points(study, "fall", "moved")[hour] for hour in (4, 8)] == [("competing", 1), "competing"]


def test_an_event_with_a_date_alone_counts_in_calendar_days_and_may_precede_any_point_of_its_day(study):
    expected = {0: ("event_free", 24), 6: ("event", 24), 29: ("event", 24), 30: "event"}
    assert read_points(study, "death", "dated") == expected


def test_a_composite_is_at_risk_until_a_part_happens_or_every_part_is_closed(study):
    assert read_points(study, "either", "fell") == {4: ("event", 8), 8: ("event", 4), 12: "event"}
    assert read_points(study, "either", "moved") == {4: ("censored", 9), 8: ("censored", 5), 12: ("censored", 1)}


def test_a_variable_is_the_same_outcome_at_every_point_while_the_patient_is_alive_and_followed(study):
    assert read_points(study, "bad", "dated") == {10: ("1.0", None), 48: "competing"}
    assert read_points(study, "bad", "moved") == {10: ("0.0", None), 48: "not_followed"}
    assert read_points(study, "bad", "home") == {10: "discharged", 48: "discharged"}


def test_a_window_that_is_censored_at_a_live_discharge_stops_the_build(study):
    [(message,)] = study.fetch_rows("select message from {chk_cohorts}")
    assert "cannot give fall_anywhere at the prediction times of the analysis anywhere" in message


def test_times_with_no_meaning_or_no_end_are_refused_before_any_point_is_made(tmp_path):
    analyses = {
        "a": ("open", "death", "interval_hours: 4"),
        "b": ("ward", "death", "interval_hours: 0.001"),
        "c": ("ward", "long_stay", "hours: [4]"),
        "d": ("ward", "fatal_fall", "hours: [4]"),
        "e": ("ward", "death_8h", "hours: [4]"),
        "f": ("days", "bad", "hours: [4]"),
        "g": ("days", "fast", "hours: [24]"),
    }
    messages = InlineStudy(write_analyses(tmp_path, **analyses)).fetch_rows("from {chk_prediction_times} order by 1")
    causes = ["no end for 3 of the 5", "gives 176010 prediction points", "counts days", "'among'", "under 24 hours"]
    causes += ["multiple of 24 hours", "already known at a later time"]
    assert [cause in message for cause, (message,) in zip(causes, messages, strict=True)] == [True] * 7


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ("hours: [4], interval_hours: 4", "either"),
        ("hours: [4, 4]", "more than once"),
        ("hours: [4], until_hours: 8", "go with interval_hours"),
        ("interval_hours: 4, from_hours: 8, until_hours: 4", "before from_hours"),
    ],
)
def test_contradictory_times_are_refused(tmp_path, times, message):
    with pytest.raises(InputError, match=message):
        load_study(write_analyses(tmp_path, a=("ward", "death", times)))
