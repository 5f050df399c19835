"""The demo gives each paper's tables, and finds what was planted in its synthetic patients."""

import json
import shutil

import duckdb
import pytest
import yaml

from ingest.study import STUDY_FILE
from tests.studies import ROOT, query_warehouse
from wardhouse.demo.study import REDUCED_DEMO_NOTE, write_demo


@pytest.mark.parametrize(("full", "counts"), [(False, [50, 5, 100]), (True, [1000, 1000, 1000])])
def test_the_demo_has_the_papers_resample_counts_or_says_that_it_has_not(tmp_path, full, counts):
    write_demo(tmp_path, ["testing_registry", "plasma_trials"], full=full)
    text = (tmp_path / STUDY_FILE).read_text(encoding="utf-8")
    registry, trials = yaml.safe_load(text)["analyses"].values()
    assert [registry["bootstraps"], registry["imputation_bootstraps"], trials["splits"]] == counts
    assert (REDUCED_DEMO_NOTE in text) != full


def test_the_admissions_have_the_size_and_missingness_of_gupta_2020(demo):
    query = """select characteristic, n_patients, 1 - n_available / n_patients from marts.variable_summaries
        where analysis = 'published_scores' and characteristic in ('ldh', 'd_dimer') order by 1"""
    assert query_warehouse(demo, query) == [
        ("d_dimer", 411, pytest.approx(0.63, abs=0.03)),
        ("ldh", 411, pytest.approx(0.55, abs=0.03)),
    ]


def test_every_model_of_gupta_2020_is_validated_or_refitted(demo):
    query = """select list(distinct model) from marts.metrics
        where analysis = 'published_scores' and metric = 'auc' and n_patients = 411 and estimate is not null"""
    expected = """news2 mews rems qsofa curb65 bello_chavolla caramelo carr_final carr_threshold colombi_clinical
        galloway tactic guo_refit hu huang_refit ji lu shi xie yan zhang_poor zhang_death"""
    [(models,)] = query_warehouse(demo, query)
    assert set(expected.split()) <= set(models)
    assert not {"guo", "huang"} & set(models)


def test_components_add_up_to_the_score(demo):
    query = """select count(*), max(abs(total - score)) from marts.predictions inner join (
            select analysis, model, patient_id, sum(contribution) as total from marts.score_components
            where model in ('news2', 'curb65') group by all
        ) using (analysis, model, patient_id)"""
    [(n_scores, max_difference)] = query_warehouse(demo, query)
    assert n_scores > 1000
    assert max_difference == 0


def test_the_registry_has_the_sizes_of_jehi_2020(demo):
    query = """select evaluation, n_patients, n_events from marts.metrics where analysis = 'positive_test'
        and metric = 'auc' and subgroup = 'all' and evaluation in ('apparent', 'holdout') order by 1"""
    assert query_warehouse(demo, query) == [("apparent", 11_672, 818), ("holdout", 2_295, 290)]


def test_the_simulated_benefit_holds_out_of_sample(demo):
    query = """select benefit_group, odds_ratio from marts.treatment_effects
        where model = 'plasma_benefit' and outcome = 'who_day_14' and evaluation = 'split_sample'"""
    ratios = dict(query_warehouse(demo, query))
    assert ratios["B"] < 0.8 < 1 < ratios["NB"]


def test_a_patient_with_no_blood_group_is_scored_by_the_basic_index(demo):
    query = """select scored_by, count(*) from marts.benefit_scores
        where model = 'expanded' and dataset = 'plasma_trials' group by 1"""
    assert dict(query_warehouse(demo, query)) == {"expanded": 2287, "basic": 82}


@pytest.mark.parametrize(
    ("model", "planted"),
    [("severity_plus_olink", {"IL6", "FGF23", "LTA"}), ("mortality_plus_all_assays", {"TNFRSF11B", "ribitol"})],
)
def test_the_simulated_markers_are_selected(demo, model, planted):
    assert planted <= {
        term for (term,) in query_warehouse(demo, f"select term from marts.coefficients where model = '{model}'")
    }


def test_the_protocol_s_sample_size(demo):
    query = "select n_required from marts.sample_sizes where analysis = 'gene_expression'"
    assert {350, 88} <= {n for (n,) in query_warehouse(demo, query)}


def test_nothing_is_nan_or_infinite_and_all_is_marked_synthetic(demo):
    with duckdb.connect(demo / "warehouse.duckdb", read_only=True) as connection:
        columns = connection.sql("""
            select schema_name || '.' || table_name, column_name from duckdb_columns()
            where not internal and (data_type = 'DOUBLE' or column_name = 'is_synthetic')
                and table_name <> 'model_catalog'
        """).fetchall()
        assert len(columns) > 100
        for table, column in columns:
            is_bad = "is_synthetic is not true" if column == "is_synthetic" else f'not isfinite("{column}")'
            assert connection.sql(f"select count(*) from {table} where {is_bad}").fetchone() == (0,), (table, column)


def test_no_model_joins_patients_by_a_nested_loop(demo):
    """Such a join passes every small test, and takes hours on a registry."""

    def collect_operators(node):
        return [node, *(descendant for child in node["children"] for descendant in collect_operators(child))]

    paths = [
        path for path in (demo / ".wardhouse/target/compiled").glob("*/models/**/*.sql") if path.parent.suffix != ".yml"
    ]
    assert len(paths) > 50
    with duckdb.connect(demo / ".wardhouse" / "build.duckdb", read_only=True) as connection:
        for path in paths:
            [(_, plan)] = connection.execute(f"explain (format json) {path.read_text(encoding='utf-8')}").fetchall()
            loops = [node for node in collect_operators(json.loads(plan)[0]) if node["name"] == "BLOCKWISE_NL_JOIN"]
            assert "patient_key" not in str([node["extra_info"] for node in loops]), path.name


@pytest.mark.parametrize(
    ("test", "leak"),
    [
        ("no_predictor_after_the_baseline_window", "update staging.int_measured_baseline set days = 25 / 24"),
        ("no_person_on_both_sides_of_a_split", "update marts.prediction_stability set fold = rowid"),
    ],
)
def test_the_leakage_tests_catch_a_leak(demo, tmp_path, test, leak):
    query = (demo / ".wardhouse/target/compiled/wardhouse/tests" / f"{test}.sql").read_text(encoding="utf-8")
    with duckdb.connect(shutil.copy(demo / ".wardhouse" / "build.duckdb", tmp_path)) as connection:
        assert not connection.sql(query).fetchall()
        connection.execute(leak)
        assert connection.sql(query).fetchall()


def test_the_example_warehouse_is_small_and_synthetic():
    example = ROOT / "warehouse.duckdb.example"
    assert example.stat().st_size <= 5_000_000
    with duckdb.connect(example, read_only=True) as connection:
        assert connection.sql("select bool_and(is_synthetic) from core.patients").fetchall() == [(True,)]


def test_the_patient_flow_ends_at_the_patients_analysed(demo):
    condition = "analysis = 'without_early_events'"
    [(remaining,)] = query_warehouse(demo, f"select min(n_remaining) from audit.attrition where {condition}")
    assert query_warehouse(demo, f"select max(n_patients) from marts.metrics where {condition}") == [(remaining,)]
    assert remaining < 411
