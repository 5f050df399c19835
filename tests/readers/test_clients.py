import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pytest
import sqlalchemy

from tests.studies import ROOT
from wardhouse.query import load_ready_queries, open_warehouse
from wardhouse.tables.catalog import read_catalog

# Says what it read, and then holds the file until its input closes.
CLIENT_SCRIPT = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
connection.execute("set enable_progress_bar = false")
print(json.dumps([duckdb.__version__, [len(connection.sql(sql).fetchall()) for sql in sys.argv[2:]]]), flush=True)
sys.stdin.read()
"""
FUNCTION_SQL = "select 1 where models.lu(age := 70, crp := 50) is not null"


@pytest.fixture(scope="module")
def renamed(demo, tmp_path_factory):
    path = shutil.copy(demo / "warehouse.duckdb", tmp_path_factory.mktemp("renamed") / "ward 7.db")
    path.chmod(0o444)
    return path


@pytest.fixture(scope="module")
def tables(renamed):
    with open_warehouse(renamed) as connection:
        return {name: connection.table(name).columns for name in read_catalog(connection)}


def start_client(python, path, queries):
    return subprocess.Popen(
        [python, "-c", CLIENT_SCRIPT, path, *queries], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def test_several_processes_read_a_renamed_file_at_once(renamed):
    queries = ["from marts.metrics limit 3", FUNCTION_SQL, load_ready_queries()["own_groups"] + "limit 2"]
    with (
        start_client(sys.executable, renamed, queries) as first,
        start_client(sys.executable, renamed, queries) as second,
    ):
        assert [json.loads(process.stdout.readline())[1] for process in (first, second)] == [[3, 1, 2]] * 2
        assert first.poll() is None and second.poll() is None


def test_a_duckdb_2_client_reads_every_table_and_runs_every_query(renamed, tables):
    if not (python := os.environ.get("WARDHOUSE_DUCKDB2_PYTHON")):
        pytest.skip("WARDHOUSE_DUCKDB2_PYTHON does not name an interpreter that has DuckDB 2")
    queries = [*(f"from {table} limit 100" for table in tables), FUNCTION_SQL, *load_ready_queries().values()]
    with start_client(python, renamed, queries) as process, open_warehouse(renamed) as connection:
        sizes = [len(connection.sql(sql).fetchall()) for sql in queries]
        version, other_sizes = json.loads(process.stdout.readline())
    assert version.startswith("2.")
    assert other_sizes == sizes


def test_sqlalchemy_reflects_every_table_and_frames_read_them(renamed, tables):
    engine = sqlalchemy.create_engine(f"duckdb:///{renamed}", connect_args={"read_only": True})
    catalog = sqlalchemy.MetaData()
    for schema in ("core", "marts", "audit"):
        catalog.reflect(engine, schema=schema)
    assert {name: list(table.columns.keys()) for name, table in catalog.tables.items()} == tables
    with engine.connect() as connection:
        for name, table in catalog.tables.items():
            assert all(column.type.python_type and column.comment for column in table.columns)
            rows = table.select().limit(20)
            by_pandas, by_polars = pd.read_sql(rows, connection), pl.read_database(rows, connection)
            assert list(by_pandas) == by_polars.columns == tables[name]
            assert len(by_pandas) == len(by_polars)
    engine.dispose()


def test_the_python_snippets_run(renamed, tmp_path, monkeypatch):
    (tmp_path / "demo").mkdir()
    monkeypatch.chdir(tmp_path)
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "bi-tools.md").read_text("utf-8"), re.DOTALL)
    assert snippets
    for snippet in snippets:
        Path(shutil.copyfile(renamed, "next.duckdb")).replace("demo/warehouse.duckdb")
        exec(snippet, namespace := {})
        assert namespace["leaderboard"]["auc"].max() > 0.5
        with duckdb.connect("next.duckdb") as connection:
            connection.execute("create schema marts; create table marts.model_leaderboard as select 2 as auc")
        Path("next.duckdb").replace("demo/warehouse.duckdb")
        exec(snippet, namespace)  # the first run's objects are still alive
        assert list(namespace["leaderboard"]["auc"]) == [2]
