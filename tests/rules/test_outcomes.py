"""From files to outcomes: one study, with a small dataset for each way of recording what happened."""

import pytest

from ingest.errors import InputError
from tests.studies import InlineStudy, write_study

PATIENTS = "patients: {file: patients.csv, id: id}"
FOLLOWED = "patients: {file: patients.csv, id: id, follow_up: complete}"
STUDY = f"""
    datasets:
      timed:
        patients: {{file: patients.csv, id: id, index_time: admitted, follow_up: complete}}
        events: {{file: timed.csv, id: id, time: at, event: what}}
        status: {{file: timed_status.csv, id: id, time: at, score: who, scale: who_0_10}}
      leaves:
        {PATIENTS}
        events: &endings
          {{file: endings.csv, id: id, day: day, event: {{column: died, codes: {{1: death, 0: discharge}}}}}}
      stays_well:
        after_follow_up: event_free
        {PATIENTS}
        events: *endings
      survival:
        after_follow_up: censored
        {PATIENTS}
        events: {{file: endings.csv, id: id, day: day, event: {{column: died, codes: {{1: death, 0: alive}}}}}}
      flagged:
        {FOLLOWED}
        events: {{file: endings.csv, id: id, day: day, event: {{column: died, codes: {{1: death, 0: none}}}}}}
      deaths_only:
        after_follow_up: censored
        {PATIENTS}
        events: {{file: deaths.csv, id: id, day: day, name: death}}
      visits:
        {FOLLOWED}
        status: &visits {{file: visits.csv, id: id, day: day, score: who, scale: who_0_10}}
      one_death:
        {FOLLOWED}
        status: {{file: one_death.csv, id: id, day: day, score: who, scale: who_0_10}}
      changes:
        missed_days: carry_forward
        {FOLLOWED}
        status: *visits
      wards:
        {PATIENTS}
        status: {{file: flags.csv, id: id, day: day, support: {{ventilation: vent, death: dead}}}}
      no_death_flag:
        {FOLLOWED}
        status: {{file: flags.csv, id: id, day: day, support: {{ventilation: vent}}}}
    outcomes:
      death_28d: {{event: death, within_days: 28}}
      stroke_7d: {{event: stroke, within_days: 7}}
      diabetic: {{variable: diabetes}}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = write_study(
        tmp_path_factory.mktemp("outcomes"),
        STUDY,
        patients_csv="id,admitted\n" + "".join(f"{i},2020-03-01 12:00\n" for i in range(1, 6)) + "6,\n",
        timed_csv="""
            id,at,what
            1,2020-03-29 12:00,death
            2,2020-03-29 12:01,death
            3,2020-03-05 10:00,discharge
            3,2020-03-29,death
            4,,death
            5,,discharge
            5,2020-03-09 10:00,death
        """,
        timed_status_csv="id,at,who\n2,2020-03-29,10\n6,2020-03-03,10\n",
        endings_csv="id,day,died\n1,3,1\n2,5,0\n3,30,0\n4,20,\n5,,\n6,,1\n",
        one_death_csv="id,day,who\n1,7,6\n1,15,10\n",
        deaths_csv="id,day\n1,3\n",
        visits_csv="id,day,who\n1,0,5\n1,7,6\n1,15,10\n2,0,4\n2,7,2\n3,0,2\n3,7,5\n3,15,10\n4,0,5\n4,15,5\n5,0,4\n",
        flags_csv="id,day,vent,dead\n1,2,1,1\n2,9,0,0\n3,2,0,0\n3,9,0,\n4,2,0,\n4,9,0,0\n",
    )
    return InlineStudy(directory)


@pytest.mark.parametrize(
    ("dataset", "outcome", "expected"),
    [
        ("timed", "death_28d", "101?1?"),
        ("timed", "death_in_hospital", "1101?1"),
        ("timed", "dead_day_28", "111?1?"),
        ("leaves", "death_in_hospital", "100??1"),
        ("stays_well", "death_28d", "100?0?"),
        ("stays_well", "death_14d", "10000?"),
        ("survival", "death_28d", "1?0???"),
        ("flagged", "death_28d", "100???"),
        ("visits", "death_7d", "000000"),
        ("visits", "death_14d", "?0?000"),
        ("visits", "death_in_hospital", "101000"),
        ("changes", "death_14d", "000000"),
        ("changes", "deterioration_14d", "10000?"),
        ("changes", "who_day_14", "62554?"),
        ("wards", "death_7d", "10?0??"),
    ],
)
def test_outcome_of_each_patient(built, dataset, outcome, expected):
    values = built.fetch_rows(f"""
        select coalesce(value::integer::varchar, '?')
        from {{stg_patients}} left join (from {{int_outcomes}} where outcome = '{outcome}') using (patient_key)
        where dataset = '{dataset}' order by patient_id
    """)
    assert "".join(value for (value,) in values) == expected


@pytest.mark.parametrize(
    ("dataset", "outcome", "expected"),
    [
        ("leaves", "death_28d", "follow-up ends at a live discharge for 1 of 6 patients"),
        ("leaves", "deterioration_14d", "neither daily status nor the start of respiratory support"),
        ("leaves", "who_day_14", "no status table"),
        ("leaves", "stroke_7d", "records no stroke event (it has death, discharge)"),
        ("leaves", "diabetic", "has no diabetes"),
        ("deaths_only", "death_28d", "only those who had the event have a known outcome"),
        ("deaths_only", "death_in_hospital", "records no discharge"),
        ("wards", "death_in_hospital", "records no discharge"),
        ("no_death_flag", "death_28d", "records no death event"),
        ("no_death_flag", "dead_day_14", "records no death event"),
        ("visits", "deterioration_14d", "status is missing on days that matter"),
        ("one_death", "death_14d", "status is missing on days that matter for 1 of 6 patients"),
        ("visits", "who_day_14", "status is missing on days that matter for 5 of 6 patients"),
    ],
)
def test_an_outcome_that_would_be_biased_is_withheld_with_a_reason(built, dataset, outcome, expected):
    where_clause = f"where dataset = '{dataset}' and outcome = '{outcome}'"
    [(reason,)] = built.fetch_rows(f"select reason from {{int_outcome_coverage}} {where_clause}")
    assert expected in reason
    if outcome not in ("death_28d", "stroke_7d", "diabetic"):
        assert built.fetch_rows(f"from {{outcomes}} {where_clause}") == []


def test_an_ambiguous_declared_outcome_stops_the_build(built):
    with pytest.raises(InputError, match=r"'leaves' cannot give death_28d: .* Add after_follow_up: event_free"):
        built.run_check("chk_outcomes")
