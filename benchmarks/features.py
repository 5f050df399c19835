"""Times the feature step against a hand-written DuckDB range join and pivot: `python -m benchmarks.features`.

The lowest, highest, sum and count of 37 variables over 24 hours, at 96,000 prediction times, from 3.5 million
synthetic values. `--scale 10` is ten times as many patients.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
import yaml

from ingest.load import load_raw_tables
from ingest.study import load_study
from wardhouse.inline_dbt import InlineProject

PATIENT_COUNT, VALUES_PER_PATIENT = 8000, 438
NAMES = [f"test_{index}" for index in range(37)]
AGGREGATES = ("min", "max", "sum", "count")
_HAND_WRITTEN_SQL = f"""
    create or replace table hand_written as
    pivot (
        select point_key, variable, {", ".join(f"{name}(value) as {name}" for name in AGGREGATES)}
        from int_points as points
        inner join stg_readings as readings
            on points.patient_key = readings.patient_key
            and readings.days between points.days - 1 - 1e-9 and points.days
        where not points.is_baseline
        group by all
    )
    on variable in ({", ".join(f"'{name}'" for name in NAMES)})
    using {", ".join(f"first({name}) as {name}" for name in AGGREGATES)}
    group by point_key
"""


def write_study(directory: Path, patient_count: int) -> None:
    """Write `patient_count` stays of 48 hours. As in intensive care, a few variables have most of the values."""
    duckdb.sql(f"select range as id, range % 2 as died from range({patient_count})").to_csv(
        str(directory / "stays.csv")
    )
    duckdb.sql(f"""
        select range // {VALUES_PER_PATIENT} as id, hash(range, 1) % 2880 / 60 as hours,
            'test_' || floor({len(NAMES)} * pow(hash(range, 2) % 10000 / 10000, 3))::integer as test,
            hash(range, 3) % 2000 / 10 as value
        from range({patient_count * VALUES_PER_PATIENT})
    """).to_parquet(str(directory / "values.parquet"))
    patients = {"file": "stays.csv", "id": "id", "follow_up": "complete"}
    measurements = {"file": "values.parquet", "id": "id", "hours": "hours", "variable": "test", "value": "value"}
    tests = {name: {"variable": name, "type": "number"} for name in NAMES}
    analysis = {"kind": "develop", "dataset": "icu", "outcome": "death", "predictors": ["test_0_max"]}
    study = {
        "datasets": {
            "icu": {
                "synthetic": True,
                "patients": patients | {"variables": {"died": {"column": "died", "type": "boolean"}}},
                "measurements": measurements | {"names": tests},
            }
        },
        "features": {
            f"{name}_{aggregate}": {"variable": name, "aggregate": aggregate, "window_hours": [-24, 0]}
            for name in NAMES
            for aggregate in AGGREGATES
        },
        "outcomes": {"death": {"variable": "died"}},
        "analyses": {"hourly": analysis | {"prediction_times": {"hours": list(range(4, 49, 4))}}},
    }
    (directory / "wardhouse.yml").write_text(yaml.safe_dump(study))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as name, duckdb.connect(Path(name) / "features.duckdb") as connection:
        write_study(Path(name), round(PATIENT_COUNT * scale))
        load_raw_tables(load_study(Path(name)), connection, lambda _: None)
        project = InlineProject(connection)
        for model in ("int_points", "int_settled_baseline"):
            project.ref(model)
        connection.execute("checkpoint")
        steps = {
            "hand-written": lambda: connection.execute(_HAND_WRITTEN_SQL),
            "feature step": lambda: project.ref("int_measured_values"),
        }
        for label, run_step in steps.items():
            start, cpu_start = time.perf_counter(), time.process_time()
            run_step()
            print(f"{label}: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu_start:.1f} CPU s")
        differences = " or ".join(
            f"round(features.{name}_{each}, 6) is distinct from round(hand_written.{name}_{each}, 6)"
            for name in NAMES
            for each in AGGREGATES[:3]
        )
        [(point_count, mismatch_count)] = connection.sql(f"""
            select count(*), count(*) filter (where {differences})
            from hand_written inner join int_measured_values as features on point_key = features.patient_key
        """).fetchall()
        print(f"{point_count:,} prediction times, of which {mismatch_count:,} differ")


if __name__ == "__main__":
    main()
