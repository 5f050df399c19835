"""Features on random records, against an independent computation in polars."""

import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
import yaml

from tests.studies import InlineStudy, write_study

STAY_COUNT, HOURS = 24, (0, 12, 30)
AGGREGATES = ("first", "last", "min", "max", "mean", "sum", "count", "change", "slope")
WINDOWS = {
    "day": {"window_hours": [-24, 0]},
    "earlier": {"window_hours": [None, -6], "scope": "person"},
    "prior": {"window_hours": [None, 0], "scope": "prior_stays"},
}
FEATURES = {
    **{
        f"{window}_{aggregate}": {"variable": "heart_rate", "aggregate": aggregate, **keys}
        for window, keys in WINDOWS.items()
        for aggregate in AGGREGATES
    },
    **{
        f"{window}_codes": {"codes": ["I5*", "E1?.9"], "code_system": "icd10", "aggregate": "count", **keys}
        for window, keys in WINDOWS.items()
    },
    "lowest_map": {"variable": "mean_arterial_pressure", "aggregate": "min", **WINDOWS["day"]},
    "spread": {"sql": "day_max - day_min"},
}
STUDY = {
    "datasets": {
        "d": {
            "patients": {"file": "stays.csv", "id": "id", "person": "person", "index_time": "index_at"}
            | {"follow_up": "complete", "variables": {"died": {"column": "died", "type": "boolean"}}},
            "measurements": {"file": "records.csv", "id": "id", "time": "at", "available_time": "known_at"}
            | {"variables": {name: name for name in ("heart_rate", "systolic_bp", "diastolic_bp")}},
            "coded_records": {"file": "records.csv", "id": "id", "time": "known_at"}
            | {"code": "code", "code_system": "icd10"},
        }
    },
    "features": FEATURES,
    "outcomes": {"death": {"variable": "died"}},
    "analyses": {
        "a": {"kind": "validate", "dataset": "d", "outcome": "death", "models": ["qsofa"]}
        | {"prediction_times": {"hours": list(HOURS)}}
    },
}


def draw_records(rng, stays):
    """Times are multiples of 6 hours, so that many share a time or lie on a window's end."""
    count = 12 * len(stays)
    records = stays[rng.integers(len(stays), size=count)].with_columns(
        hours=6 * rng.integers(-3, 8, count),
        delay=rng.choice([0, 0, 0, 6, 18], count),
        heart_rate=rng.integers(40, 160, count),
        systolic_bp=rng.integers(90, 180, count),
        diastolic_bp=rng.integers(40, 80, count),
        code=rng.choice(["I50.9", "I51", "E11.9", "E119", "E11.91", "J45"], count),
    )
    return records.with_columns(
        pl.when(pl.struct("id", "hours").is_unique()).then(pl.col("systolic_bp", "diastolic_bp")),
        at=pl.col("index_at") + pl.duration(hours="hours"),
        known_at=pl.col("index_at") + pl.duration(hours=pl.col("hours") + pl.col("delay")),
    )


def compute_with_dbt(directory, stays, records):
    files = {}
    for name, frame in (("stays_csv", stays), ("records_csv", records)):
        frame.write_csv(buffer := io.BytesIO(), datetime_format="%Y-%m-%d %H:%M")
        files[name] = buffer.getvalue()
    study = InlineStudy(write_study(directory, yaml.safe_dump(STUDY), **files))
    names = ["heart_rate", *FEATURES]
    rows = study.fetch_rows(f"""
        select patient_id::integer, hours, {", ".join(names)}
        from {{int_patient_values}} as point_values inner join {{int_points}} on point_values.patient_key = point_key
        where not is_baseline
    """)
    return {(row[0], row[1]): dict(zip(names, row[2:], strict=True)) for row in rows}


def aggregate_with_polars(rows):
    if rows.is_empty():
        return dict.fromkeys(AGGREGATES) | {"count": 0}
    values = pl.col("heart_rate")
    by_time = rows.group_by("at", "known_at").agg(values.mean()).sort("at", "known_at")["heart_rate"]
    result = {name: getattr(rows["heart_rate"], name)() for name in ("min", "max", "mean", "sum", "count")}
    result |= {"first": by_time[0], "last": by_time[-1], "change": None, "slope": None}
    if rows["at"].n_unique() > 1:
        hours = (pl.col("at") - pl.col("at").min()).dt.total_hours()
        result |= {"change": by_time[-1] - by_time[0], "slope": rows.select(pl.cov(hours, values) / hours.var()).item()}
    return result


def compute_with_polars(stay, hours, records):
    now = stay["index_at"] + timedelta(hours=hours)
    known = records.filter(pl.col("person") == stay["person"], pl.col("known_at") <= now)
    conditions = {
        "day": lambda time: (pl.col("id") == stay["id"]) & (pl.col(time) >= now - timedelta(hours=24)),
        "earlier": lambda time: pl.col(time) <= now - timedelta(hours=6),
        "prior": lambda _: pl.col("index_at") < stay["index_at"],
    }
    expected = {}
    for window, condition in conditions.items():
        aggregates = aggregate_with_polars(known.filter(condition("at")))
        expected |= {f"{window}_{name}": value for name, value in aggregates.items()}
        codes = known.filter(condition("known_at"))["code"]
        expected[f"{window}_codes"] = codes.is_in(["I50.9", "I51", "E11.9", "E119"]).sum()
    day = known.filter(conditions["day"]("at"))
    return expected | {
        "heart_rate": expected["day_last"],
        "lowest_map": ((day["systolic_bp"] + 2 * day["diastolic_bp"]) / 3).min(),
        "spread": expected["day_max"] - expected["day_min"] if len(day) else None,
    }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rng, start = np.random.default_rng(15), datetime(2021, 1, 1, 9, 30)
    stays = pl.DataFrame(
        {
            "id": range(STAY_COUNT),
            "person": [i // 3 for i in range(STAY_COUNT)],
            "index_at": [start + timedelta(hours=int(3 + 49 * (i % 3))) for i in range(STAY_COUNT)],
            "died": [i % 2 for i in range(STAY_COUNT)],
        }
    )
    records = draw_records(rng, stays)
    return stays, records, compute_with_dbt(tmp_path_factory.mktemp("features"), stays, records)


def test_features_equal_an_independent_computation(built):
    stays, records, actual = built
    assert len(actual) == STAY_COUNT * len(HOURS)
    for stay in stays.iter_rows(named=True):
        for hours in HOURS:
            assert actual[stay["id"], hours] == pytest.approx(compute_with_polars(stay, hours, records), abs=1e-8)


def test_neither_later_records_nor_row_order_change_a_feature(built, tmp_path):
    stays, records, before = built
    rng, middle_stays = np.random.default_rng(16), stays.filter(pl.col("id") % 3 == 1)
    now = middle_stays["index_at"][0] + timedelta(hours=12)
    later = draw_records(rng, stays).filter(pl.col("at") > now)
    changed = pl.concat([records.filter(pl.col("known_at") <= now), later]).sample(fraction=1, shuffle=True, seed=1)
    after = compute_with_dbt(tmp_path, stays.reverse(), changed)
    for stay_id in middle_stays["id"]:
        assert after[stay_id, 12] == before[stay_id, 12]
        assert after[stay_id, 30] != before[stay_id, 30]
