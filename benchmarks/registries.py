"""Shapes of synthetic registry, of any size, with the SQL that bare DuckDB needs to pick their baselines."""

from pathlib import Path

import duckdb

MEASUREMENTS_PER_PATIENT = 20
# Unit, typical value, and spread of the logarithm.
TESTS = {
    "crp": ("mg/L", 60, 0.6),
    "ldh": ("U/L", 350, 0.3),
    "lymphocytes": ("10^9/L", 1, 0.4),
    "neutrophils": ("10^9/L", 6, 0.4),
    "platelets": ("10^9/L", 220, 0.3),
    "creatinine": ("umol/L", 85, 0.3),
    "d_dimer": ("mg/L FEU", 1, 0.6),
    "spo2": ("%", 92, 0.02),
}
# Times are random minutes, so a few readings share one.
LONG_STUDY = """
datasets:
  registry:
    synthetic: true
    patients: {file: patients.csv, id: id, index_time: admitted, follow_up: complete, variables: {age: age, sex: sex}}
    measurements:
      file: labs.csv
      id: id
      time: taken
      variable: test
      value: result
      unit: unit
      names:
        crp: {variable: crp, repeats: min}
        ldh: {variable: ldh, repeats: min}
        lymphocytes: {variable: lymphocytes, repeats: min}
        neutrophils: {variable: neutrophils, repeats: min}
        platelets: {variable: platelets, repeats: min}
        creatinine: {variable: creatinine, repeats: min}
        d_dimer: {variable: d_dimer, repeats: min}
        spo2: {variable: spo2, repeats: min}
    events: [{file: events.csv, id: id, time: happened, event: event}]
analyses:
  five_models:
    kind: validate
    dataset: registry
    outcome: death_in_hospital
    models: [lu, hu, xie, zhang_death, zhang_poor]
    missing: complete_case
"""
LONG_BASELINE_SQL = """
    create table patients as from 'patients.csv';
    create table labs as from 'labs.csv';
    create table events as from 'events.csv';
    create table baseline as
    select id, test, arg_min(result, abs(epoch(taken - admitted))) as result from labs join patients using (id)
    where abs(epoch(taken - admitted)) <= 86400 group by all
"""

WIDE_STUDY = """
datasets:
  hospitals:
    synthetic: true
    date_order: dmy
    after_follow_up: event_free
    missed_days: carry_forward
    patients:
      file: patients.parquet
      id: id
      index_time: admitted
      site: site
      variables:
        {age: age, sex: sex, diabetes: diabetes, hypertension: hypertension, urea: {column: urea, unit: mmol/L}}
    measurements:
      file: vitals.csv
      id: id
      time: taken
      variables:
        respiratory_rate: {column: rate, repeats: min}
        heart_rate: {column: pulse, repeats: min}
        systolic_bp: {column: systolic, repeats: min}
        diastolic_bp: {column: diastolic, repeats: min}
        temperature: {column: temperature, unit: C, repeats: min}
        spo2: {column: spo2, repeats: min}
        on_oxygen: {column: oxygen, repeats: any}
        gcs: {column: gcs, repeats: min}
    status: {file: status.csv.gz, id: id, day: day, score: who, scale: who_0_10}
analyses:
  scores:
    kind: validate
    dataset: hospitals
    outcome: death_28d
    models: [news2, qsofa, curb65]
    predictors: {age: higher}
    missing: complete_case
"""
WIDE_BASELINE_SQL = """
    create table patients as from 'patients.parquet';
    create table vitals as from read_csv('vitals.csv', decimal_separator = ',', timestampformat = '%d/%m/%Y %H:%M');
    create table status as from 'status.csv.gz';
    create table baseline as
    select id, arg_min(columns(vitals.* exclude (id, taken)), abs(epoch(taken - admitted)))
    from vitals join patients using (id) where abs(epoch(taken - admitted)) <= 86400 group by all
"""
MANY_VARIABLES_STUDY = """
datasets:
  registry:
    synthetic: true
    patients: {file: patients.csv, id: id, variables: {age: age, died: {column: died, type: boolean}, VARIABLES}}
outcomes:
  died: {variable: died}
analyses:
  scores: {kind: validate, dataset: registry, outcome: died, models: [impacc_death_age], missing: complete_case}
"""
_PATIENTS_SQL = """
    set enable_progress_bar = false;
    create macro uniform(key, salt) as (hash(key, salt) % 1000003 + 0.5) / 1000003;
    create table patients as
    select 'P' || i as id, timestamp '2020-03-01' + to_minutes((uniform(i, 1) * 500000)::bigint) as admitted,
        (18 + 80 * uniform(i, 2))::integer as age, if(uniform(i, 3) < 0.6, 'M', 'F') as sex
    from range({}) as each(i);
"""


def write_long_registry(directory: Path, n_patients: int) -> None:
    """A long file of laboratory results, with ISO times."""
    tests = ", ".join(f"({i}, '{name}', '{u}', {m}, {s})" for i, (name, (u, m, s)) in enumerate(TESTS.items()))
    duckdb.connect().execute(f"""
        {_PATIENTS_SQL.format(n_patients)}
        copy patients to '{directory}/patients.csv';
        copy (
            select id, admitted + to_minutes((60 + uniform(id, 4) * 40000)::bigint) as happened,
                if(uniform(id, 5) < (age / 130) ** 2, 'death', 'discharge') as event
            from patients
        ) to '{directory}/events.csv';
        copy (
            select id, admitted + to_minutes((uniform(id, k + 10) * if(k < 8, 1400, 6000))::bigint) as taken, test,
                round(typical * exp(spread * 3.4 * (uniform(id, k + 100) - 0.5)), 2) as result, unit
            from patients, range({MEASUREMENTS_PER_PATIENT}) as each(k)
            join (values {tests}) as tests(number, test, unit, typical, spread) on k % {len(TESTS)} = number
        ) to '{directory}/labs.csv';
    """)
    (directory / "wardhouse.yml").write_text(LONG_STUDY)


def write_wide_registry(directory: Path, n_patients: int) -> None:
    """Wide vital signs as a continental spreadsheet saves them, a daily status, and twelve sites."""
    duckdb.connect().execute(f"""
        {_PATIENTS_SQL.format(n_patients)}
        copy (
            select *, 'Site ' || hash(id) % 12 as site, uniform(id, 6) < 0.2 as diabetes,
                uniform(id, 7) < 0.4 as hypertension, round(3 + 9 * uniform(id, 8), 1) as urea
            from patients
        ) to '{directory}/patients.parquet';
        copy (
            select id, strftime(admitted + to_minutes((uniform(id, k + 10) * 2400)::bigint), '%d/%m/%Y %H:%M') as taken,
                (12 + 20 * uniform(id, k + 20))::integer as rate, (55 + 70 * uniform(id, k + 30))::integer as pulse,
                (90 + 80 * uniform(id, k + 40))::integer as systolic,
                (50 + 35 * uniform(id, k + 50))::integer as diastolic,
                replace(round(36 + 3.5 * uniform(id, k + 60), 1)::varchar, '.', ',') as temperature,
                (85 + 15 * uniform(id, k + 70))::integer as spo2, if(uniform(id, k + 80) < 0.4, 'Yes', 'No') as oxygen,
                if(uniform(id, k + 90) < 0.1, 13, 15) as gcs
            from patients, range(4) as each(k)
        ) to '{directory}/vitals.csv' (separator ';');
        copy (
            select id, day,
                if(day < stay, 4 + hash(id, day) % 5, if(uniform(id, 5) < (age / 130) ** 2, 10, 2)) as who
            from (select *, 1 + (hash(id, 9) % 12)::integer as stay from patients), range(13) as each(day)
            where day <= stay
        ) to '{directory}/status.csv.gz';
    """)
    (directory / "wardhouse.yml").write_text(WIDE_STUDY)


def write_many_variables(directory: Path, n_patients: int, n_variables: int) -> None:
    """One table with `n_variables` of the study's own: every tenth is a category, and the rest are numbers."""
    types = {f"v{i}": "number" if i % 10 else "category" for i in range(n_variables)}
    cells = {"number": "round(100 * uniform(id, '{}'), 1)", "category": "'level ' || hash(id, '{}') % 3"}
    columns = ", ".join(f"{cells[kind].format(name)} as {name}" for name, kind in types.items())
    duckdb.connect().execute(f"""
        {_PATIENTS_SQL.format(n_patients)}
        copy (select id, age, uniform(id, 5) < age / 130 as died, {columns} from patients)
        to '{directory}/patients.csv'
    """)
    variables = ", ".join(f"{name}: {{column: {name}, type: {kind}}}" for name, kind in types.items())
    (directory / "wardhouse.yml").write_text(MANY_VARIABLES_STUDY.replace("VARIABLES", variables))
