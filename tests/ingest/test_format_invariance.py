"""Seeded property: neither the format of a table nor the order of its rows changes a result."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.ingest.file_writers import WRITERS, write_table
from tests.studies import InlineStudy, write_study

MAPPINGS = {
    "patients": """id: ID, index_time: Admitted, follow_up_end: Seen, site: Site,
        arm: {column: Rx, codes: {1: treated, 2: control}}, variables: {age: Age, sex: Sex, diabetes: Diabetes}""",
    "long": "id: ID, time: Taken, variable: Test, value: Result, unit: Units",
    "wide": "id: ID, day: Day, variables: {temperature: Temp, spo2: SpO2, on_oxygen: Oxygen}",
    "events": "id: ID, time: At, event: What",
    "status": "id: ID, time: Date, score: WHO, scale: who_0_10",
}
STUDY = """
datasets:
  ward:
    after_follow_up: event_free
    patients: {{{patients}}}
    measurements: [{{{long}}}, {{{wide}}}]
    events: [{{{events}}}]
    status: [{{{status}}}]
outcomes:
  death_10: {{event: death, within_days: 10}}
  who_2: {{status_on_day: 2}}
"""
N = 40


def generate_cohort(seed):
    rng = np.random.default_rng(seed)
    ids = [f"{i:03d}" for i in range(N - 2)] + ["1E5", "Åsa 1"]
    admitted = [datetime(2020, 3, 1) + timedelta(minutes=int(m)) for m in rng.integers(0, 200_000, N)]

    def draw_times(low, high):
        return [at + timedelta(minutes=int(rng.integers(low * 1440, high * 1440))) for at in admitted]

    def add_missing_values(values):
        return [None if rng.random() < 0.15 else value for value in values.tolist()]

    def generate_labs(test, unit, scale):
        results = add_missing_values((scale * rng.uniform(1, 9, N)).round(2))
        return pl.DataFrame({"ID": ids, "Taken": draw_times(-1.5, 1.5), "Test": test, "Result": results, "Units": unit})

    return {
        "patients": pl.DataFrame({
            "ID": ids, "Admitted": admitted, "Seen": draw_times(30, 40), "Site": rng.choice(["Malmö", "Zürich"], N),
            "Rx": rng.integers(1, 3, N), "Age": add_missing_values(rng.integers(20, 95, N)),
            "Sex": rng.choice(["F", "M"], N), "Diabetes": add_missing_values(rng.integers(0, 2, N)),
        }),
        "long": pl.concat([
            generate_labs("crp", "mg/dL", 2), generate_labs("crp", "mg/L", 20),
            generate_labs("creatinine", "µmol/L", 30),
        ]),
        "wide": pl.DataFrame({
            "ID": ids, "Day": rng.integers(-1, 3, N), "Temp": add_missing_values(rng.uniform(35, 41, N).round(1)),
            "SpO2": rng.integers(80, 100, N), "Oxygen": rng.choice(["yes", "no"], N),
        }),
        "events": pl.DataFrame({"ID": ids, "At": draw_times(4, 20), "What": rng.choice(["death", "discharge"], N)}),
        "status": pl.DataFrame({
            "ID": ids, "Date": [at.date() + timedelta(2) for at in admitted], "WHO": rng.integers(4, 10, N),
        }),
    }  # fmt: skip


def build_results(directory, tables, formats):
    keys = {name: f"{write_table(tables[name], directory, name, formats[name])}, {MAPPINGS[name]}" for name in MAPPINGS}
    study = InlineStudy(write_study(directory, STUDY.format_map(keys)))
    value_columns = "columns(name -> name not in ('file_name', 'source_file', 'source_row'))"
    return [
        study.fetch_rows(f"select {value_columns} from {{{table}}} order by all")
        for table in ("patients", "baseline", "outcomes")
    ]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = build_results(tmp_path_factory.mktemp("clean"), generate_cohort(7), dict.fromkeys(MAPPINGS, "csv"))
    assert [len(found[0]), len(found[1]) > 6 * N, len(found[2]) >= 2 * N] == [N, True, True]
    return found


@pytest.mark.parametrize("turn", range(len(WRITERS)))
def test_format_and_row_order_change_nothing(tmp_path, clean, turn):
    """Over all the turns, each kind of table meets each format, beside tables in others."""
    formats = {name: list(WRITERS)[(turn + 2 * i) % len(WRITERS)] for i, name in enumerate(MAPPINGS)}
    tables = {name: frame.sample(fraction=1, shuffle=True, seed=turn) for name, frame in generate_cohort(7).items()}
    assert build_results(tmp_path, tables, formats) == clean, formats
