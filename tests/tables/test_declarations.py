"""One declaration gives a table's frames, its dbt files, its reference and its masking."""

import subprocess
import sys

import numpy as np
import pytest
import yaml

from py_models.tables import TABLES
from py_models.tables.common import MODEL
from py_models.tables.messages import Message
from py_models.tables.results import Results
from py_models.tables.table import Measure, Table, declare_table
from tests.studies import ROOT
from wardhouse.tables import PUBLISHED_TABLES
from wardhouse.tables.generate import find_stale_files, update_files


def test_the_generated_files_match_the_declarations():
    assert list(find_stale_files(ROOT)) == [], "run `make tables`"


def test_every_published_model_has_a_declaration_and_a_grain():
    directories = [ROOT / "dbt_project" / "models" / schema for schema in ("core", "marts", "audit")]
    models = {f"{directory.name}.{path.stem}" for directory in directories for path in directory.glob("*.sql")}
    assert models == set(PUBLISHED_TABLES)
    assert [name for name, table in PUBLISHED_TABLES.items() if not table.grain] == ["core.measurements"]


def test_a_declaration_adds_its_files_and_its_removal_deletes_them(tmp_path, monkeypatch):
    marts = tmp_path / "dbt_project" / "models" / "marts"
    with monkeypatch.context() as patch:
        table = Table("spreads", "The spread of risks.", (MODEL, Measure("spread", "Their range.")))
        patch.setitem(PUBLISHED_TABLES, "marts.spreads", table)
        update_files(tmp_path)
    [model] = yaml.safe_load((marts / "spreads.yml").read_text())["models"]
    assert model["description"] == "The spread of risks. One row per model."
    assert model["data_tests"] == [{"grain": {"arguments": {"key": ["model"]}}}]
    assert model["columns"][1] == {"name": "spread", "data_type": "double", "description": "Their range."}
    assert "analysis_result('spreads')" in (marts / "spreads.sql").read_text()
    assert "| `spread` | double | measure | Their range. |" in (tmp_path / "docs" / "table-reference.md").read_text()

    (marts / "by_hand.sql").write_text("select 1")
    update_files(tmp_path)
    assert not list(marts.glob("spreads.*")) and (marts / "by_hand.sql").exists()


def test_a_table_name_is_declared_once():
    with pytest.raises(ValueError, match="metrics is already declared"):
        declare_table("metrics", "Another.", MODEL)


def test_results_take_their_schema_and_defaults_from_the_declaration():
    results = Results()
    results.add_row("metrics", model="a", estimate=np.nan)
    results.add_rows("metrics", model="b", subgroup=["site=A", None], estimate=np.array([0.7, np.inf]))
    assert results["metrics"].schema == TABLES["metrics"].polars_schema
    assert results["metrics"].select("model", "subgroup", "estimate").rows() == [
        ("a", "all", None),
        ("b", "site=A", 0.7),
        ("b", "all", None),
    ]
    with pytest.raises(KeyError, match="auc"):
        results.add_row("metrics", auc=0.7)


def test_extending_results_appends_rows_and_unites_the_used_patients():
    first, second = Results(), Results()
    for results, model, is_used in ((first, "a", [True, False, False]), (second, "b", [False, True, False])):
        results.add_row("metrics", model=model, reason=Message("note", "about {model}", model=model))
        results.mark_used("main", np.array(is_used))
    first.extend(second)
    frames = first.to_frames()
    assert frames["metrics"]["model"].to_list() == ["a", "b"]
    assert frames["messages"]["message"].to_list() == ["about a", "about b"]
    assert frames["used_patients"].rows() == [("main", [True, True, False])]


def test_the_declarations_import_no_large_library():
    script = "import sys, wardhouse.tables; print(*{'polars', 'numpy', 'pydantic'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True).stdout.strip() == b""
    )
