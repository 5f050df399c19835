import csv
import io
import json
import re
import subprocess
import sys

import pytest

from ingest.errors import InputError
from tests.studies import ROOT, query_warehouse, run_wardhouse
from wardhouse.output import Format
from wardhouse.query import load_ready_queries, open_warehouse, run_query

QUERIES = load_ready_queries()
EXAMPLE = ROOT / "warehouse.duckdb.example"
# These have rows only where the warehouse has what they are about.
REQUIRED_ROWS = {
    "what_changed": "audit.metric_changes",
    **dict.fromkeys(("marker_accuracy", "marker_added_value"), "marts.analyses where kind = 'biomarker'"),
    "alerts": "marts.alert_metrics",
    "omics_added_value": "core.omics_features",
}


@pytest.mark.parametrize("name", QUERIES)
def test_a_ready_query_answers_its_question_on_the_demo(demo, name, capsys):
    assert re.match(r"-- [A-Z].*\?", QUERIES[name])
    run_query(demo, name, Format.JSON)
    rows = json.loads(capsys.readouterr().out)
    assert rows or (name in REQUIRED_ROWS and not query_warehouse(demo, f"select 1 from {REQUIRED_ROWS[name]} limit 1"))
    assert all(row["is_synthetic"] for row in rows)
    assert ("PATIENT-LEVEL" in QUERIES[name]) == any("patient_id" in row for row in rows)


@pytest.mark.skipif(not EXAMPLE.exists(), reason="`make example` has not written warehouse.duckdb.example")
@pytest.mark.parametrize("name", QUERIES)
def test_a_ready_query_runs_on_the_example(name, capsys):
    run_query(EXAMPLE, name, Format.CSV)
    assert "is_synthetic" in capsys.readouterr().out.splitlines()[0]


def test_the_guide_names_every_query_and_its_own_sql_runs(demo):
    guide = (ROOT / "docs" / "tables.md").read_text(encoding="utf-8")
    assert [name for name in QUERIES if f"`{name}`" not in guide] == []
    with open_warehouse(demo) as connection:
        results = [connection.sql(sql).fetchall() for sql in re.findall(r"```sql\n(.*?)```", guide, re.DOTALL)]
    assert results and all(results)


def test_the_command_lists_filters_and_formats(demo):
    assert set(QUERIES) <= set(run_wardhouse("query").stdout.split())
    result = run_wardhouse("query", "best_models", demo, "--where", "analysis = 'complete_cases'", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert {row["analysis"] for row in rows} == {"complete_cases"}
    assert rows == sorted(rows, key=lambda row: (row["outcome"], int(row["auc_rank"])))


def test_a_query_loads_no_heavy_library(demo):
    script = """if True:
        import sys
        from wardhouse.cli import app
        app(["query", "findings", sys.argv[1]], standalone_mode=False)
        assert not {"pandas", "polars", "pyarrow", "dbt", "scipy", "sqlalchemy"} & set(sys.modules)
    """
    result = subprocess.run([sys.executable, "-c", script, demo], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("best_model", "Did you mean 'best_models'"),
        ("select nothing from marts.metrics", "nothing"),
        ("delete from marts.metrics", "read-only"),
        ("", "not a query"),
        ("select 1 as a, 2 as a", "different name"),
    ],
)
def test_an_invalid_query_is_reported(demo, query, message):
    with pytest.raises(InputError, match=message):
        run_query(demo, query, Format.JSON)


def test_numbers_stay_numbers_and_text_stays_text(demo, capsys):
    query = "select 0.5 as a, 'nan'::double as b, -1 as c, '=1+1' as d, 'x' || chr(13) || '@y' as e, null as f"
    run_query(demo, query, Format.JSON)
    assert json.loads(capsys.readouterr().out) == [{"a": 0.5, "b": None, "c": -1, "d": "=1+1", "e": "x\r@y", "f": None}]
    run_query(demo, query, Format.CSV)
    assert capsys.readouterr().out == 'a,b,c,d,e,f\n0.5,nan,-1,\'=1+1,"x\r@y",\n'
