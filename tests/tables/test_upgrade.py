"""The marts of a warehouse that the released version built are read as the merged ones."""

import shutil
import tarfile

import duckdb
import polars as pl
import pytest

from tests.studies import ROOT
from wardhouse.query import load_ready_queries, open_warehouse
from wardhouse.reading_commands import export
from wardhouse.tables import PUBLISHED_TABLES
from wardhouse.tables.catalog import read_catalog
from wardhouse.tables.upgrade import MERGED_MARTS

# Rows of the kinds of analysis that the released workspace lacks.
ADDED_ROWS = {
    "auc_comparisons": [{"model": "lu", "comparator": "age", "auc": 0.8, "comparator_auc": 0.7, "estimate": 0.1}],
    "auc_gains": [
        {"model": "plus", "subgroup": "sex=male", "comparator": "fit", "is_clinical_model": True, "auc": 0.9}
    ],
    "added_value": [
        {"model": "gene", "outcome": "died", "evaluation": "apparent", "metric": metric, "estimate": estimate}
        for metric, estimate in {
            "auc_without": 0.6,
            "auc_with": 0.75,
            "auc_gain": 0.15,
            "net_benefit_gain": 0.02,
        }.items()
    ],
    "linearity_checks": [{"model": "age", "linear_auc": 0.5, "spline_auc": 0.75}],
    "imputation_comparisons": [
        {"model": "fit", "imputation": imputation, "metric": "brier", "estimate": estimate}
        for imputation, estimate in {"median": 0.3, "chained": 0.2, "median_minus_chained": 0.1}.items()
    ],
    "marker_imputations": [{"variable": "crp", "n_missing": 9}],
    "incidence_curves": [{"days": 1.0, "estimate": 0.1}],
    "group_incidence_curves": [
        {"benefit_group": "B", "arm": "treated", "days_elapsed": 2.0, "cumulative_incidence": 0.2}
    ],
    "subgroup_effects": [{"variable": "sex", "category": "male"}],
    "held_out_effects": [{"evaluation": "leave_one_trial_out", "held_out": "Elm", "benefit_group": "B"}],
    "index_agreement": [{"benefit_group": "B1", "other_model": "basic", "other_group": "B2"}],
    "group_characteristics": [
        {"benefit_group": "B", "term": term, "n_known": 30, "mean": mean, "std_dev": std_dev}
        for term, mean, std_dev in (("age", 60.0, 9.0), ("diabetes", 0.2, None), ("stage=a=1", 0.4, None))
    ],
    "marker_levels": [{"model": "gene", "patient_group": "events", "n_patients": 12}],
    "benefit_curves": [
        {"point": 0, "odds_ratio": 0.8, "modelled_odds_ratio": 0.7},
        {"point": 1, "odds_ratio": 0.6, "modelled_odds_ratio": None},
    ],
    "outcome_probabilities": [{"point": 0, "arm": "treated", "probability": 0.3}],
    "benefit_indices": [{"model": "basic", "b1_from": 0.6}],
    "split_assignments": [{"patient_id": "1", "is_test": True}],
    "matched_patients": [{"cohort": "later", "matching": "exact", "patient_id": "2", "arm": "control"}],
    "threshold_coefficients": [{"term": "treatment"}],
    "marker_trajectories": [{"term": "days"}],
    "subgroup_accuracy": [{"subgroup": "sex=male", "metric": "sensitivity"}],
    "predictive_values": [{"prevalence": 0.1, "metric": "ppv"}],
}
EXPECTED_ROWS = {
    "model, subgroup, comparison, comparator, metric, model_estimate, comparator_estimate, estimate "
    "from marts.model_comparisons": [
        ("lu", "all", "models", "age", "auc", 0.8, 0.7, 0.1),
        ("plus", "sex=male", "models", "fit", "auc", 0.9, None, None),
        ("gene", "all", "added_marker", "clinical", "auc", 0.75, 0.6, 0.15),
        ("gene", "all", "added_marker", "clinical", "net_benefit", None, None, 0.02),
        ("age", "all", "linearity", "linear", "auc", 0.75, 0.5, 0.25),
        ("fit", "all", "imputation", "chained", "brier", 0.3, 0.2, 0.1),
    ],
    "variable, n_missing from marts.imputation_diagnostics": [("crp", 9)],
    "benefit_group, arm, days, estimate from marts.incidence_curves": [
        ("all", "all", 1, 0.1),
        ("B", "treated", 2, 0.2),
    ],
    "benefit_group, variable, other_model, category from marts.stratified_effects": [
        ("all", "sex", None, "male"),
        ("B", "trial", None, "Elm"),
        ("B1", "benefit_group", "basic", "B2"),
    ],
    "grouped_by, patient_group, characteristic, category, n_available, proportion, mean "
    "from marts.variable_summaries": [
        ("benefit_group", "B", "age", "all", 30, None, 60),
        ("benefit_group", "B", "diabetes", "true", 30, 0.2, None),
        ("benefit_group", "B", "stage", "a=1", 30, 0.4, None),
        ("outcome", "events", "gene", "all", 12, None, None),
    ],
    "measure, arm, point, estimate from marts.benefit_index_curves": [
        ("odds_ratio", None, 0, 0.8),
        ("odds_ratio", None, 1, 0.6),
        ("modelled_odds_ratio", None, 0, 0.7),
        ("probability", "treated", 0, 0.3),
    ],
    "model, method, b1_from from marts.fit_summaries": [("basic", "benefit_index", 0.6)],
    "cohort, design, patient_id, patient_group from marts.patient_assignments": [
        ("main", "split", "1", "test"),
        ("later", "exact_matching", "2", "control"),
    ],
    "regression, term from marts.auxiliary_coefficients": [
        ("level_logistic", "treatment"),
        ("marker_trajectory", "days"),
    ],
    "subgroup, prevalence, metric from marts.population_accuracy": [
        ("sex=male", None, "sensitivity"),
        ("all", 0.1, "ppv"),
    ],
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests" / "released" / "workspace.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory


def test_each_replaced_mart_is_mapped(released, tmp_path):
    path = shutil.copy(released / "warehouse.duckdb", tmp_path / "an analyst's copy.duckdb")
    with duckdb.connect(path) as connection:
        for name, rows in ADDED_ROWS.items():
            connection.register("added", pl.DataFrame(rows))
            connection.execute(f"insert into marts.{name} by name select 'added' as analysis, * from added")
    with open_warehouse(path) as connection:
        for query, expected in EXPECTED_ROWS.items():
            assert set(connection.sql(f"select {query} where analysis = 'added'").fetchall()) == set(expected), query


def test_two_connections_read_the_merged_marts_and_the_stored_ones(released):
    with open_warehouse(released) as first, open_warehouse(released) as second:
        for connection in (first, second):
            stored = connection.sql("select model, method, n_patients from marts.development_summaries").fetchall()
            assert connection.sql("select model, method, n_patients from marts.fit_summaries").fetchall() == stored
            assert stored == [("fit", "lasso", 200)]
        assert set(read_catalog(second)) == set(PUBLISHED_TABLES) - {
            "audit.messages",
            "core.events",
            "core.measurements",
        }
        answered = {name for name, sql in load_ready_queries().items() if second.sql(sql).fetchall()}
    assert {"developed_performance", "model_coefficients", "what_changed"} <= answered


def test_an_export_has_the_merged_marts_with_descriptions_and_leaves_the_file_unchanged(released, tmp_path):
    stored_bytes = (released / "warehouse.duckdb").read_bytes()
    export(released, to=str(tmp_path))
    assert pl.read_parquet(tmp_path / "fit_summaries.parquet")["n_patients"].to_list() == [200]
    assert not (tmp_path / "development_summaries.parquet").exists()
    descriptions = pl.read_parquet(tmp_path / "descriptions.parquet").filter(
        pl.col("table_name").is_in([*MERGED_MARTS])
    )
    assert descriptions["table_name"].n_unique() == len(MERGED_MARTS) - 1  # one is patient-level
    assert descriptions["description"].str.len_chars().min() > 0
    assert (released / "warehouse.duckdb").read_bytes() == stored_bytes
