"""A workspace that the released commit 88b732a built twice and froze a model in. See make_fixture.py."""

import json
import tarfile
from pathlib import Path

import polars as pl
import pytest

from tests.studies import query_warehouse, run_wardhouse

pytestmark = pytest.mark.xdist_group("released")

FIXTURE_DIRECTORY = Path(__file__).parent
RELEASED_SCORES = json.loads((FIXTURE_DIRECTORY / "scores.json").read_text())
AUC_CONDITION = "analysis = 'check' and metric = 'auc' and subgroup = 'all'"


@pytest.fixture
def workspace(tmp_path):
    with tarfile.open(FIXTURE_DIRECTORY / "workspace.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def run_json_command(*arguments):
    return json.loads(run_wardhouse(*arguments, "--format", "json").stdout)


def assert_scores_equal_released(workspace, models):
    options = [f"--model={model}" for model in models]
    actual_rows = run_json_command("score", workspace / "new_patients.csv", workspace, *options)
    expected_rows = [row for row in RELEASED_SCORES if row["model"] in models]
    assert len(expected_rows) == 20 * len(models)
    for actual, expected in zip(actual_rows, expected_rows, strict=True):
        assert {column: actual[column] for column in expected} == pytest.approx(expected, abs=1e-9)


def test_the_released_warehouse_is_queried_exported_and_scored_from(workspace):
    stored_bytes = (workspace / "warehouse.duckdb").read_bytes()
    auc_sql = f"select estimate from marts.metrics where {AUC_CONDITION}"
    [(stored_auc,)] = query_warehouse(workspace, auc_sql)
    assert run_json_command("query", auc_sql, workspace) == [{"estimate": pytest.approx(stored_auc, abs=1e-9)}]

    run_wardhouse("export", workspace)
    exported = pl.read_parquet(workspace / "export" / "parquet" / "metrics.parquet")
    assert exported.sql(f"select estimate from self where {AUC_CONDITION}").item() == pytest.approx(
        stored_auc, abs=1e-9
    )

    assert_scores_equal_released(workspace, ["fit", "fit_v1", "lu"])
    assert (workspace / "warehouse.duckdb").read_bytes() == stored_bytes


def test_a_new_build_keeps_the_history_and_the_frozen_predictions(workspace):
    builds_sql = "select build_id, built_at from audit.builds order by built_at"
    history_sql = "from audit.metric_history"
    risks_sql = "select patient_id, risk from marts.predictions where analysis = 'fit' and model = '{}'"
    stored_builds = query_warehouse(workspace, builds_sql)
    stored_history = query_warehouse(workspace, history_sql)
    stored_risks = dict(query_warehouse(workspace, risks_sql.format("fit")))
    stored_files = {path: path.read_bytes() for name in ("history", "library") for path in (workspace / name).iterdir()}
    assert (len(stored_builds), len(stored_risks), len(stored_files)) == (2, 200, 3)

    run_wardhouse("build", workspace)

    builds = query_warehouse(workspace, builds_sql)
    assert len(builds) == 3
    assert set(stored_builds) < set(builds)
    assert set(stored_history) < set(query_warehouse(workspace, history_sql))
    assert {path: path.read_bytes() for path in stored_files} == stored_files
    assert query_warehouse(workspace, "from marts.model_catalog where origin = 'fitted'") == []
    assert dict(query_warehouse(workspace, risks_sql.format("fit_v1"))) == pytest.approx(stored_risks, abs=1e-9)
    assert_scores_equal_released(workspace, ["fit_v1", "lu"])
