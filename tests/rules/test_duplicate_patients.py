"""Patients that occur in a training dataset and again, under another dataset's name, in an evaluation."""

import numpy as np
import polars as pl
import pytest

from ingest.errors import InputError
from ingest.study import load_study
from py_models.cohort import Cohort
from tests.studies import InlineStudy, write_study
from wardhouse.bridge.duplicates import DuplicateReader

SIZE = 100
VARIABLES = {"age": "age", "ldh": "{column: ldh, unit: U/L}", "died": "{column: died, type: boolean}"}


def simulate_patients(seed):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.integers(20, 90, SIZE), "ldh": rng.integers(150, 900, SIZE), "died": rng.random(SIZE) < 0.3}
    return pl.DataFrame(columns).sort("died", "age").with_row_index("id", 1)


TRAINING, INDEPENDENT = simulate_patients(1), simulate_patients(2)
DATASETS = {
    "training": TRAINING,
    "copied": TRAINING,
    "renumbered": TRAINING.with_columns(id=1000 - pl.col("id")),
    "corrected": TRAINING.with_columns(died=~pl.col("died")),
    "overlapping": pl.concat([TRAINING[:10], INDEPENDENT[10:]]),
    "independent": INDEPENDENT,
    "coarse": INDEPENDENT.drop("ldh"),
    "training_without_ids": TRAINING.drop("id", "ldh"),
    "independent_without_ids": INDEPENDENT.drop("id", "ldh"),
}
ANALYSES = """
outcomes: {died: {variable: died}}
analyses:
  risk:
    kind: develop
    dataset: training
    outcome: died
    predictors: [age]
    validate_on:
      copied: {dataset: copied}
      renumbered: {dataset: renumbered}
      corrected: {dataset: corrected}
      overlapping: {dataset: overlapping}
      independent: {dataset: independent}
      coarse: {dataset: coarse}
  separated:
    kind: develop
    dataset: training
    where: age < 60
    outcome: died
    predictors: [age]
    validate_on: {older: {dataset: copied, where: age >= 60}}
  without_ids:
    kind: develop
    dataset: training_without_ids
    outcome: died
    predictors: [age]
    validate_on: {other: {dataset: independent_without_ids}}
  published: {kind: validate, dataset: renumbered, outcome: died, models: [lu]}
"""


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    lines = ["datasets:"]
    for name, frame in DATASETS.items():
        variables = ", ".join(f"{key}: {value}" for key, value in VARIABLES.items() if key in frame.columns)
        patients = f"file: {name}.csv, {'id: id, ' if 'id' in frame.columns else ''}variables: {{{variables}}}"
        lines.append(f"  {name}: {{patients: {{{patients}}}, source_of: {['lu'] if name == 'training' else []}}}")
    files = {f"{name}_csv": frame.write_csv() for name, frame in DATASETS.items()}
    return write_study(tmp_path_factory.mktemp("duplicates"), "\n".join(lines) + ANALYSES, **files)


@pytest.fixture(scope="module")
def study(directory):
    return InlineStudy(directory)


@pytest.fixture(scope="module")
def reader(study):
    return DuplicateReader(
        *(study.connection.sql(f"from {study[f'int_{name}']}") for name in ("duplicate_values", "model_sources"))
    )


def read_patients(study, dataset):
    return study.connection.sql(f"from {study['stg_patients']} where dataset = '{dataset}' order by patient_key").pl()


def test_duplicates_are_found_and_cohorts_numbered_and_sorted_alike_have_none(study):
    counts = study.fetch_rows("""
        select dataset, count(*) from {int_duplicate_patients} inner join {stg_patients} using (patient_key)
        group by all
    """)
    assert dict(counts) == {"copied": SIZE, "renumbered": SIZE, "corrected": SIZE, "overlapping": 10}


def test_only_a_wholly_duplicated_cohort_stops_the_build(study):
    with pytest.raises(InputError, match="the same patients") as error:
        study.run_check("chk_duplicate_cohorts")
    assert [line.split("'")[1] for line in str(error.value).splitlines()] == ["copied", "corrected", "renumbered"]


def test_a_partial_overlap_is_linked_to_the_training_cohort(study, reader):
    training, held_out = (Cohort(name, read_patients(study, name), {}, {}) for name in ("training", "overlapping"))
    linked = reader.link_persons(held_out, held_out.patients["patient_key"], "training")
    assert set(linked.patients["patient_id"].filter(linked.is_also_in(training))) == set(map(str, range(1, 11)))


@pytest.mark.parametrize(("dataset", "expected_count"), [("renumbered", SIZE), ("independent", 0)])
def test_a_models_training_patients_are_found_in_a_copy_of_its_source(
    directory, study, reader, dataset, expected_count
):
    keys = read_patients(study, dataset)["patient_key"]
    assert reader.find_training_rows(keys, "lu", load_study(directory).models["lu"]).sum() == expected_count
