"""One workspace through its life: a first build, freezing, new patients, and the steps run one by one."""

import json
import shutil
import subprocess
import sys

import duckdb
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.commands.ward import VALIDATE, simulate_patients, write_ward
from tests.studies import query_warehouse, run_wardhouse

pytestmark = pytest.mark.xdist_group("builds")

ANALYSES = (
    VALIDATE
    + """\
  imputed: {kind: validate, dataset: ward, outcome: died, models: [lu, mine, news2], where: age >= 30}
  nobody_died: {kind: validate, dataset: ward, outcome: died, predictors: {age: higher}, where: not died}
  nobody: {kind: validate, dataset: ward, outcome: died, models: [lu], where: age > 120}
  fit:
    kind: develop
    dataset: ward
    outcome: died
    predictors: [age, sex, crp]
    where: site = 'North'
    validate_on: {other: {dataset: ward, where: "site = 'O''Hare {{ 1 }}; --'"}}
    bootstraps: 10
    repeats: 1
limits:
  - {metric: auc, analysis: check, model: age, at_least: 0.99, action: warn}
  - {metric: patient_drop, at_most: 0.1}
"""
)
CUSTOM_MODEL = """
title: "Mine {{ 1 }} ' ;"
output: logit
intercept: -4
inputs: {age: years, crp: mg/dL}
terms: {age: {linear: age, coefficient: 0.05}, crp: {linear: crp, coefficient: 0.1}}
"""
RESULT_TABLES = ("marts.metrics", "marts.predictions", "marts.coefficients", "core.outcomes", "audit.attrition")


def write_workspace(directory, table=None):
    write_ward(directory, ANALYSES, table)
    (directory / "library").mkdir()
    (directory / "library" / "mine.yml").write_text(CUSTOM_MODEL)
    (directory / "models").mkdir()
    (directory / "models" / "ward_size.sql").write_text("select count(*) as n from {{ ref('patients') }}")
    return directory


def run_dbt(directory, *arguments):
    command = [sys.executable, "-P", "-c", "from dbt.cli.main import cli; cli()", *arguments]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A rebuild after one analysis changed, which a test below holds equal to a clean build."""
    directory = write_workspace(tmp_path_factory.mktemp("builds") / "it's {{ a }}; ward #1")
    study = (directory / "wardhouse.yml").read_text()
    (directory / "wardhouse.yml").write_text(study.replace("age > 120", "age > 60"))
    run_wardhouse("build", directory)
    shutil.rmtree(directory / "history")
    (directory / "warehouse.duckdb").unlink()
    (directory / "wardhouse.yml").write_text(study)
    result = run_wardhouse("build", directory)
    (directory.parent / "summary.txt").write_text(result.stdout)
    (directory.parent / "progress.txt").write_text(result.stderr)
    return directory


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def test_the_summary_gives_patients_metrics_warnings_and_the_file(built):
    summary = (built.parent / "summary.txt").read_text()
    auc = roc_auc_score(simulate_patients()["Died"], simulate_patients()["Age"])
    for part in ("ward: 300 patients, 0 rejected", f"{auc:.3f}", "Warning: Limit 1", str(built / "warehouse.duckdb")):
        assert part in summary


def test_a_first_build_is_owner_only(built):
    paths = [built / name for name in (".wardhouse", "warehouse.duckdb", "logs", "target")]
    assert {path.stat().st_mode & 0o077 for path in [*paths, *built.glob("history/*")]} == {0}


def test_an_unchanged_workspace_is_not_built_again(built):
    before = (built / "warehouse.duckdb").stat()
    assert "Nothing has changed" in run_wardhouse("build", built).stderr
    assert (built / "warehouse.duckdb").stat().st_mtime_ns == before.st_mtime_ns


def test_a_rebuild_reads_no_unchanged_file_and_refits_no_unchanged_analysis(built):
    assert "Reading" not in (built.parent / "progress.txt").read_text()
    edited, cache = (built / "wardhouse.yml").stat().st_mtime_ns, built / ".wardhouse" / "cache"
    is_new = {
        path.relative_to(cache).as_posix().partition("-")[0]: path.stat().st_mtime_ns > edited
        for path in cache.rglob("*.parquet")
    }
    assert {name for name in is_new if is_new[name]} == {
        f"{step}/nobody" for step in ("imputed", "described", "fitted", "evaluated")
    }
    assert {"evaluated/check", "fitted/fit", "evaluated/imputed", "imputed/imputed"} <= is_new.keys()


def test_what_cannot_be_computed_is_null_with_a_reason(built):
    query = "select estimate, reason from marts.metrics where metric = 'auc' and subgroup = 'all' and "
    [(estimate, reason)] = query_warehouse(built, query + "model = 'news2'")
    assert estimate is None
    assert all(name in reason for name in ("spo2", "heart_rate", "temperature"))
    for analysis in ("nobody_died", "nobody"):
        [(estimate, reason)] = query_warehouse(built, query + f"analysis = '{analysis}'")
        assert estimate is None
        assert reason


def test_imputed_values_serve_the_metrics_and_never_the_predictions(built):
    eligible = simulate_patients().filter(pl.col("Age") >= 30)
    condition = "analysis = 'imputed' and model = 'mine'"
    patient_counts = query_warehouse(
        built, f"select n_patients from marts.metrics where {condition} and metric = 'auc' and subgroup = 'all'"
    )
    assert patient_counts == [(len(eligible),)]
    unscored = query_warehouse(
        built, f"select reason, count(*) from marts.predictions where {condition} and score is null group by 1"
    )
    assert unscored == [("missing: crp", eligible["CRP"].null_count())]
    steps = query_warehouse(
        built, "select n_excluded, n_remaining from audit.attrition where analysis = 'imputed' and step = 1"
    )
    assert steps == [(300 - len(eligible), len(eligible))]


def test_models_are_sql_functions_under_any_file_name(built, tmp_path):
    with duckdb.connect(shutil.copy(built / "warehouse.duckdb", tmp_path / "other.duckdb"), read_only=True) as client:
        query = "select models.mine(age := 60, crp := 100), models.mine_risk(60, 100), models.lu(600, 100)"
        assert client.sql(query).fetchall() == [(pytest.approx(0), pytest.approx(0.5), None)]


def test_score_gives_what_the_build_gave(built):
    rows = json.loads(run_wardhouse("score", built / "ward.csv", built, "--model", "fit", "--format", "json").stdout)
    expected = dict(query_warehouse(built, "select patient_id, risk from marts.predictions where model = 'fit'"))
    assert {row["patient_id"]: row["risk"] for row in rows} == pytest.approx(expected, abs=1e-12)


def test_query_reads_and_never_writes(built):
    assert run_wardhouse("query", "select n, '=1+1' as cell from marts.ward_size", built, "--format", "csv").stdout == (
        "n,cell\n300,'=1+1\n"
    )
    assert "read-only" in run_wardhouse("query", "drop table marts.metrics", built, expect_success=False).stderr


@pytest.mark.slow
def test_the_steps_one_by_one_give_the_same_whatever_the_row_order_and_workers(built, tmp_path, monkeypatch):
    directory = write_workspace(tmp_path, simulate_patients().sample(fraction=1, shuffle=True, seed=1))
    monkeypatch.setenv("WARDHOUSE_WORKERS", "1")
    run_wardhouse("ingest", directory)
    assert "No complete, passing" in run_wardhouse("publish", directory, expect_success=False).stderr
    run_dbt(directory, "build")
    run_wardhouse("publish", directory)
    for table in RESULT_TABLES:
        query = f"from {table} order by all"
        for expected, actual in zip(query_warehouse(built, query), query_warehouse(directory, query), strict=True):
            assert expected == pytest.approx(actual, abs=1e-9)
    run_dbt(directory, "build", "--select", "stg_patients")
    assert "No complete, passing" in run_wardhouse("publish", directory, expect_success=False).stderr


def test_a_frozen_model_is_monitored_and_not_refitted(built, copy):
    assert "fit_v1.yml" in run_wardhouse("freeze", "fit", copy).stdout
    shutil.rmtree(copy / ".wardhouse")
    (copy / "warehouse.duckdb").unlink()
    later = simulate_patients(200, seed=1, first_day="2020-07-01")
    pl.concat([simulate_patients(), later]).write_csv(copy / "ward.csv")
    summary = json.loads(run_wardhouse("build", copy, "--json").stdout)

    risks = "select patient_id, risk from marts.predictions where analysis = 'fit' and patient_id like '0-%'"
    assert dict(query_warehouse(copy, risks)) == pytest.approx(dict(query_warehouse(built, risks)), abs=1e-12)
    assert query_warehouse(copy, "from marts.model_catalog where analysis = 'fit'") == []
    aucs = "select evaluation, subgroup, n_patients from marts.metrics where model = 'fit_v1' and metric = 'auc'"
    sizes = {(evaluation, subgroup): n for evaluation, subgroup, n in query_warehouse(copy, aucs)}
    assert sizes["apparent", "all"] == (simulate_patients()["Site"] == "North").sum()
    assert sizes["prospective", "all"] == (later["Site"] == "North").sum()
    assert ("prospective", "enrollment_quarter=2020-Q4") in sizes
    case_mix_sql = "select n_patients, mean from marts.case_mix where subgroup = 'all' and variable = 'age'"
    assert query_warehouse(copy, case_mix_sql) == [
        (500, pytest.approx(pl.concat([simulate_patients(), later])["Age"].mean()))
    ]

    assert query_warehouse(copy, "select count(*), count(*) filter (is_current) from audit.builds") == [(2, 1)]
    changes = {(row["input"], row["change"]) for row in summary["changed_inputs"]}
    assert changes == {("ward.csv", "changed"), ("library/fit_v1.yml", "added")}
    condition = "analysis = 'check' and model = 'age' and metric = 'auc' and subgroup = 'all'"
    assert query_warehouse(
        copy, f"select previous_n_patients, n_patients from audit.metric_changes where {condition}"
    ) == [(300, 500)]
    assert query_warehouse(copy, f"select count(*) from audit.metric_history where {condition}") == [(2,)]


@pytest.mark.parametrize(
    ("edit", "status", "message"),
    [
        (lambda table: pl.concat([table, table[:1].with_columns(Age=pl.col("Age") + 1)]), 3, "conflicting rows: age"),
        (lambda table: table[:200], 5, "patient_drop is 0.3333 for ward"),
    ],
    ids=["bad input", "limit"],
)
@pytest.mark.slow
def test_a_failed_build_leaves_the_published_file_unchanged(built, copy, edit, status, message):
    write_ward(copy, VALIDATE + ANALYSES[ANALYSES.index("limits") :], edit(simulate_patients()))
    result = run_wardhouse("build", copy, "--json", expect_success=False)
    assert (result.returncode, json.loads(result.stdout)["exit_status"]) == (status, status)
    assert message in result.stderr
    assert (message in result.stdout) == (status == 5)  # a message about input can quote a patient's data
    run_wardhouse("publish", copy, expect_success=False)
    assert (copy / "warehouse.duckdb").read_bytes() == (built / "warehouse.duckdb").read_bytes()


def test_a_newer_or_foreign_file_is_refused_and_not_overwritten(copy):
    with duckdb.connect(copy / "warehouse.duckdb") as client:
        client.execute("update audit.builds set format_version = 99")
    before = (copy / "warehouse.duckdb").read_bytes()
    assert [run_wardhouse(command, copy, expect_success=False).returncode for command in ("publish", "build")] == [7, 7]
    assert (copy / "warehouse.duckdb").read_bytes() == before
    (copy / "warehouse.duckdb").write_text("my notes")
    assert "Move it away" in run_wardhouse("build", copy, expect_success=False).stderr


def test_the_demo_will_not_overwrite_a_study(built):
    assert "could overwrite" in run_wardhouse("demo", built, expect_success=False).stderr
