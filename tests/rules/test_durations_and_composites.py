"""From files to outcomes that count days, or that are made of other outcomes."""

import numpy as np
import pytest
from pydantic import ValidationError

from ingest.errors import InputError
from ingest.outcome_definitions import OutcomeDefinition
from tests.studies import InlineStudy, write_study

STUDY = """
    datasets:
      clinic:
        patients:
          file: patients.csv
          id: id
          index_time: enrolled
          follow_up: complete
          variables: {shed: {column: shed, type: boolean}}
        events: {file: events.csv, id: id, time: at, event: what}
      ward:
        missed_days: carry_forward
        patients: {file: patients.csv, id: id, follow_up: complete}
        status: {file: status.csv, id: id, day: day, score: who, scale: who_0_10}
    outcomes:
      icu: {event: ICU admission, within_days: 28}
      shedding: {variable: shed}
      long_stay: {days_from: admission, until: discharged, more_than: 7, within_days: 28}
      stay: {days_from: index, until: discharge}
      icu_days: {days_from: ICU admission, until: ICU discharge, in_hospital: true}
      free: {days_from: intubation, until: extubation, within_days: 28, free_days: true, among: icu}
      free_by_status: {days_at_least: 7, within_days: 28, free_days: true}
      poor: {any_of: [icu, shedding, long_stay, death_28d]}
"""
FILES = {
    "patients_csv": "id,enrolled,shed\n"
    + "".join(f"{id},2020-04-01 12:00,{shed}\n" for id, shed in zip("abcdef", ["no"] * 4 + ["", ""], strict=True)),
    "events_csv": """
        id,at,what
        b,2020-04-01 12:00,Admission
        b,2020-04-08 12:00,Discharged
        c,2020-04-01 12:00,Admission
        c,2020-04-02 18:00,ICU admission
        c,2020-04-03 15:00,Intubated
        c,2020-04-03,Extubation
        c,2020-04-05 06:00,ICU discharge
        c,2020-04-11 12:00,Discharged
        c,2020-04-20 12:00,ICU admission
        d,2020-04-01 12:00,Admission
        d,2020-04-02 12:00,ICU admission
        d,2020-04-02 12:00,Intubated
        d,2020-04-05 12:00,Died
        e,2020-04-01 12:00,Admission
        e,2020-04-08 12:01,Discharged
    """,
    "status_csv": "id,day,who\na,0,7\na,4,5\na,9,2\nb,0,5\nb,28,10\n",
}


def query_values(study, dataset, outcome, column="value"):
    query = f"select {column} from {{outcomes}} where dataset = '{dataset}' and outcome = '{outcome}'"
    return [value for (value,) in study.fetch_rows(f"{query} order by patient_id")]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    built = InlineStudy(write_study(tmp_path_factory.mktemp("durations"), STUDY, **FILES))
    built.run_check("chk_outcomes")
    return built


def test_a_composite_is_unknown_only_where_no_part_happened(study):
    assert query_values(study, "clinic", "long_stay") == [0, 0, 1, 0, 1, 0]
    assert query_values(study, "clinic", "poor") == [0, 0, 1, 1, 1, None]
    assert query_values(study, "clinic", "poor", "days") == [28, 28, 1.25, 1, 7, None]


def test_days_in_intensive_care_end_at_death_and_at_the_first_discharge(study):
    assert query_values(study, "clinic", "icu_days") == [0, 0, 2.5, 3, 0, 0]


def test_free_days_are_published_as_days_and_analysed_with_higher_as_worse(study):
    assert query_values(study, "clinic", "free") == [None, None, 28, 0, None, None]
    assert query_values(study, "clinic", "free", "is_higher_better")[0]
    assert study.fetch_rows("select value from {int_outcomes} where outcome = 'free' order by 1") == [(-28,), (0,)]


def test_a_status_table_gives_stays_and_free_days(study):
    assert query_values(study, "ward", "stay")[:2] == [9, 28]
    assert query_values(study, "ward", "free_by_status")[:3] == [25, 0, None]


def test_a_dataset_that_lacks_a_part_has_no_composite(study):
    assert query_values(study, "ward", "poor") == [None] * 6
    [(reason,)] = study.fetch_rows(
        "select reason from {int_outcome_coverage} where dataset = 'ward' and outcome = 'poor'"
    )
    assert reason.startswith("for icu, the dataset records no icu_admission event")


def test_faults_in_composites_stop_the_build(tmp_path):
    invalid_outcomes = """
      misspelt: {any_of: [icu, long_sty]}
      counted: {any_of: [icu, icu_days]}
      nested: {any_of: [icu, poor]}
    """
    files = FILES | {"patients_csv": FILES["patients_csv"].replace("no", "")}
    with pytest.raises(InputError) as raised:
        InlineStudy(write_study(tmp_path, STUDY + invalid_outcomes, **files)).run_check("chk_outcomes")
    for words in ("Did you mean 'long_stay'", "not a yes/no", "name its parts", "its rate would be too high"):
        assert words in str(raised.value)


def test_counts_match_a_daily_reference_and_ranges_contain_the_true_value(tmp_path):
    rng, patients, events, reference_rows = np.random.default_rng(0), ["id,followed"], ["id,day,what"], []
    for patient in range(300):
        changes = np.sort(rng.choice(35, rng.integers(6), replace=False))
        death, followed = rng.choice([rng.integers(35), 99]), rng.choice([rng.integers(35), 40])
        n_days = sum(day < death and np.sum(changes <= day) % 2 for day in range(28))
        reference_rows.append((n_days, 0 if death <= 28 else 28 - n_days, followed >= min(death, 28)))
        transitions = [(day, ("in", "out")[index % 2]) for index, day in enumerate(changes) if day < death]
        events += [f"{patient:03},{day},{event}" for day, event in [*transitions, (death, "death")] if day <= followed]
        patients.append(f"{patient:03},{min(followed, death)}")
    text = """
        datasets:
          ward:
            after_follow_up: censored
            patients: {file: patients.csv, id: id, follow_up_days: followed}
            events: {file: events.csv, id: id, day: day, event: what}
        outcomes:
          days: {days_from: in, until: out, within_days: 28}
          free: {days_from: in, until: out, within_days: 28, free_days: true}
    """
    built = InlineStudy(write_study(tmp_path, text, patients_csv="\n".join(patients), events_csv="\n".join(events)))
    *expected, is_followed = np.array(reference_rows).T
    for outcome, true_values in zip(("days", "free"), expected, strict=True):
        value, low, high = (
            np.array(query_values(built, "ward", outcome, f"value{end}"), float) for end in ("", "_low", "_high")
        )
        assert np.all((low <= true_values) & (true_values <= high))
        assert np.array_equal(value[is_followed == 1], true_values[is_followed == 1])


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ({"days_from": "icu", "within_days": 28}, "with 'until'"),
        ({"days_from": "icu", "until": "ward"}, "needs a window"),
        ({"days_from": "icu", "until": "icu", "within_days": 28}, "both start and end"),
        ({"days_from": "index", "until": "discharge", "at_least": 7}, "use 'more_than'"),
        ({"days_from": "index", "until": "discharge", "more_than": 7, "within_days": 7}, "window holds"),
        ({"days_at_least": 7, "in_hospital": True}, "whole number"),
        ({"variable": "stay", "more_than": 7}, "count of days"),
        ({"any_of": ["a", "b"], "within_days": 28}, "give one of"),
    ],
)
def test_invalid_definitions_are_rejected(definition, words):
    with pytest.raises(ValidationError, match=words):
        OutcomeDefinition.model_validate(definition)
