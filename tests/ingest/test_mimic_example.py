"""The MIMIC-IV example on its public files, against a computation in polars."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ingest.dictionary import read_seed
from tests.studies import PUBLIC_DATA, ROOT, InlineStudy, write_study

DATA = PUBLIC_DATA / "mimic_iv_demo"
# Each feature's itemid, aggregate and factor to the dictionary's unit.
LABORATORY_FEATURES = {
    "max_urea": (["51006"], "max", 0.357),
    "max_creatinine": (["50912"], "max", 88.4),
    "max_white_cells": (["51301"], "max", 1),
    "min_bicarbonate": (["50882"], "min", 1),
    "min_platelets": (["51265"], "min", 1),
}
HOUR_24 = pl.col("intime") + pl.duration(hours=24)

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public data set mimic_iv_demo is absent")


def read_table(name):
    rows = pl.read_csv(DATA / f"{name}.csv.gz", infer_schema=False)
    return rows.with_columns(pl.col("^.*time$").str.to_datetime("%Y-%m-%d %H:%M:%S"))


@pytest.fixture(scope="module")
def actual(tmp_path_factory):
    text = (ROOT / "examples" / "mimic_iv_demo" / "wardhouse.yml").read_text()
    study = InlineStudy(write_study(tmp_path_factory.mktemp("mimic"), text.replace(" data/", f" {DATA}/")))
    columns = ["age", "prior_heart_failure", "charlson_index", *LABORATORY_FEATURES]
    rows = study.fetch_rows(f"""
        select patient_id, {", ".join(columns)} from {{int_patient_values}}
        where patient_key in (select point_key from {{int_points}} where hours = 24)
    """)
    stays = read_table("icu/icustays").join(read_table("hosp/admissions"), "hadm_id")
    at_risk = stays.filter(pl.coalesce("deathtime", "dischtime") > HOUR_24)
    return pl.DataFrame(rows, ["stay_id", *columns], orient="row").join(at_risk, "stay_id", "semi").sort("stay_id")


@pytest.fixture(scope="module")
def stays():
    return read_table("icu/icustays").select("stay_id", "subject_id", "intime", current_admission="hadm_id")


def select_expected(actual, values):
    return actual.select("stay_id").join(values, "stay_id", "left").sort("stay_id")


def test_laboratory_features_use_only_results_stored_by_hour_24(actual, stays):
    results = read_table("hosp/labevents").join(stays, "subject_id")
    first_day = results.filter(pl.col("charttime").is_between("intime", HOUR_24))
    aggregates = {
        name: getattr(pl.col("valuenum").filter(pl.col("itemid").is_in(items)).cast(pl.Float64), aggregate)() * factor
        for name, (items, aggregate, factor) in LABORATORY_FEATURES.items()
    }
    stored, collected = (
        select_expected(actual, rows.group_by("stay_id").agg(**aggregates))
        for rows in (first_day.filter(pl.col("storetime") <= HOUR_24), first_day)
    )
    assert len(actual) == 136 and not stored.equals(collected)
    assert_frame_equal(actual.select(stored.columns), stored)


def test_no_diagnosis_of_the_current_admission_counts(actual, stays):
    has_code = pl.col("icd_code").str.starts_with(pl.col("icd_version").replace({"9": "428", "10": "I50"}))
    diagnoses = read_table("hosp/diagnoses_icd").filter(has_code).join(read_table("hosp/admissions"), "hadm_id")
    pairs = diagnoses.join(stays, "subject_id")
    earlier = set(pairs.filter(pl.col("dischtime") <= pl.col("intime"))["stay_id"]) & set(actual["stay_id"])
    current = set(pairs.filter(pl.col("hadm_id") == pl.col("current_admission"))["stay_id"])
    assert earlier and current - earlier
    assert set(actual.filter("prior_heart_failure")["stay_id"]) == earlier


def test_the_charlson_index_is_that_of_earlier_admissions(actual, stays):
    def matches(code, prefixes):
        bounds = ((prefix.split("-")[0], prefix.split("-")[-1]) for prefix in prefixes.split())
        return any(low <= code[: len(low)] <= high and len(code) >= len(low) for low, high in bounds)

    def compute_index(stay_id):
        codes = earlier.filter(stay_id=stay_id).select("icd_version", "icd_code").unique().rows()
        present = {c["condition"] for c in conditions if any(matches(code, c[f"icd{v}"]) for v, code in codes)}
        return sum(
            int(c["weight"]) for c in conditions if c["condition"] in present and c["superseded_by"] not in present
        )

    conditions = [row for row in read_seed("comorbidities") if row["comorbidity_index"] == "charlson"]
    diagnoses = read_table("hosp/diagnoses_icd").join(read_table("hosp/admissions"), "hadm_id")
    earlier = diagnoses.join(stays, "subject_id").filter(pl.col("dischtime") <= pl.col("intime"))
    assert actual["charlson_index"].to_list() == list(map(compute_index, actual["stay_id"]))
    assert actual["charlson_index"].max() > 5


def test_age_counts_from_the_anchor_year(actual, stays):
    years = pl.col("anchor_age").cast(int) + pl.col("intime").dt.year() - pl.col("anchor_year").cast(int)
    ages = stays.join(read_table("hosp/patients"), "subject_id").select("stay_id", age=years.cast(pl.Float64))
    assert_frame_equal(actual.select("stay_id", "age"), select_expected(actual, ages))
