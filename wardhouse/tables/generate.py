"""Writes the files that follow from the table declarations: `python -m wardhouse.tables.generate`, or `make tables`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from py_models.tables.table import Column, Identifier, Label, Measure, PatientCount, Table
from wardhouse.query import load_ready_queries
from wardhouse.tables import PUBLISHED_TABLES
from wardhouse.tables.sql_table import SqlTable

ROOT = Path(__file__).parents[2]
_MODELS_DIRECTORY = Path("dbt_project", "models")
_NOTICE = "Generated from the table declarations by `make tables`."
_DISCLOSURE_LABELS = {Label: "label", PatientCount: "count", Measure: "measure", Identifier: "identifier"}
_REFERENCE_INTRODUCTION = """# Table reference

Every table of `warehouse.duckdb`. [The tables](tables.md) says where to start.

The bold columns identify a row. A patient-level table is exported only with `--patient-level`. In any other table, the
class of a column says how [masking](disclosure.md) treats it. A label is shared as it is. A count is masked if it is
small, or if a small count could be derived from it. A measure is masked or rounded where a count that it rests on is.
"""


def render_files() -> dict[Path, str]:
    """Return the text of each generated file, by its path in the repository."""
    files = {
        Path("docs", "table-reference.md"): _render_reference(),
        _MODELS_DIRECTORY / "exposures.yml": _render_exposures(),
    }
    for table in PUBLISHED_TABLES.values():
        stem = _MODELS_DIRECTORY / str(table.schema) / table.name
        files[stem.with_suffix(".yml")] = _render_properties(table)
        if not isinstance(table, SqlTable):
            files[stem.with_suffix(".sql")] = f"{{# {_NOTICE} #}}\n{{{{ analysis_result('{table.name}') }}}}\n"
    return files


def find_stale_files(root: Path) -> dict[Path, str | None]:
    """Return the expected text of each file under `root` that differs from it; None if its table no longer exists."""
    expected = {root / path: text for path, text in render_files().items()}
    paths = {*expected, *(root / _MODELS_DIRECTORY).glob("*/*.*")}
    actual = {path: path.read_text(encoding="utf-8") for path in paths if path.exists()}
    removed: dict[Path, str | None] = {path: None for path in actual.keys() - expected if _NOTICE in actual[path]}
    return removed | {path: text for path, text in expected.items() if actual.get(path) != text}


def update_files(root: Path) -> None:
    for path, text in find_stale_files(root).items():
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")


def _render_properties(table: Table) -> str:
    """Return the dbt YAML of `table`: its descriptions, its contract and the test of its grain."""
    model: dict[str, Any] = {"name": table.name, "description": table.full_description}
    grain_test: dict[str, Any] = {"arguments": {"key": table.grain}}
    if isinstance(table, SqlTable) and table.has_study_columns:
        model["config"] = {"contract": {"enforced": False}}
    if isinstance(table, SqlTable) and table.grain_test_filter:
        grain_test["config"] = {"where": table.grain_test_filter}
    if table.grain:
        model["data_tests"] = [{"grain": grain_test}]
    model["columns"] = [
        {"name": column.name, "data_type": column.data_type, "description": column.description}
        for column in table.columns
    ]
    return _render_yaml({"models": [model]})


def _render_exposures() -> str:
    """Return the dbt exposures. Their dependencies are the tables that each reader's source code names."""
    report_paths = sorted((ROOT / "wardhouse" / "report").glob("*.py"))
    report_source = "".join(path.read_text(encoding="utf-8") for path in report_paths)
    exposures = [
        _build_exposure(
            "ready_queries",
            "analysis",
            "The files of `sql/`, which `wardhouse query NAME` runs.",
            re.findall(r"\b(?:core|marts|audit)\.(\w+)", "".join(load_ready_queries().values())),
        ),
        _build_exposure(
            "bi_tools",
            "dashboard",
            "The marts, in the published file or after `wardhouse export`.",
            [table.name for table in PUBLISHED_TABLES.values() if table.schema == "marts"],
        ),
        _build_exposure(
            "report",
            "application",
            "The page that `wardhouse report` writes.",
            re.findall(r'get_rows\(\s*"(\w+)"', report_source),
        ),
    ]
    return _render_yaml({"exposures": exposures}, flow_style=False)


def _build_exposure(name: str, exposure_type: str, description: str, names: Iterable[str]) -> dict[str, Any]:
    """Any of `names` that is no table, such as a table function, is left out."""
    table_names = {table.name for table in PUBLISHED_TABLES.values()}.intersection(names)
    return {
        "name": name,
        "type": exposure_type,
        "description": description,
        "owner": {"name": "Wardhouse"},
        "depends_on": [f"ref('{table_name}')" for table_name in sorted(table_names)],
    }


def _render_yaml(document: dict[str, Any], flow_style: bool | None = None) -> str:
    return f"# {_NOTICE}\n" + yaml.safe_dump(document, sort_keys=False, default_flow_style=flow_style, width=1000)


def _render_reference() -> str:
    lines = [f"<!-- {_NOTICE} -->", _REFERENCE_INTRODUCTION]
    for schema in ("marts", "core", "audit"):
        tables = {name: table for name, table in sorted(PUBLISHED_TABLES.items()) if table.schema == schema}
        lines += [f"## {schema}", "", ", ".join(f"[{table.name}](#{schema}{table.name})" for table in tables.values())]
        for name, table in tables.items():
            description = f"{table.description} Patient-level." if table.is_patient_level else table.description
            lines += ["", f"### {name}", "", description, "", "| Column | Type | Class | Holds |", "|---|---|---|---|"]
            lines += map(_render_column_row, table.columns)
        lines.append("")
    return "\n".join(lines)


def _render_column_row(column: Column) -> str:
    name = f"**`{column.name}`**" if column.is_key else f"`{column.name}`"
    label = next(label for column_class, label in _DISCLOSURE_LABELS.items() if isinstance(column, column_class))
    return f"| {name} | {column.data_type} | {label} | {column.description} |"


if __name__ == "__main__":
    update_files(ROOT)
