"""Builds dbt SQL models in an open connection, without dbt's seconds of start-up.

Scoring a few new patients must go through the very SQL that a build does. This renders a model, and whatever it
refers to, with the handful of dbt functions that the project's SQL calls. Python models need dbt itself.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from duckdb import DuckDBPyConnection

_MACRO = re.compile(r"{%-? *macro (?P<name>\w+).*?{%-? *endmacro *-?%}", re.DOTALL)


class _MacroReturn(Exception):
    """How a dbt macro gives back a value other than its text."""


class InlineProject:
    def __init__(self, connection: DuckDBPyConnection) -> None:
        root = Path(str(files("dbt_project")))
        self._connection = connection
        self._paths = {path.stem: path for path in [*root.glob("models/*/*.sql"), *root.glob("seeds/*.csv")]}
        self._built: set[str] = set()
        self._jinja = jinja2.Environment(optimized=False, extensions=["jinja2.ext.do"])
        self._jinja.globals |= {
            "execute": True,
            "ref": self.ref,
            "source": lambda schema, table: f"{schema}.{table}",
            "fromjson": json.loads,
            "load_relation": bool,
            "run_query": self._run_query,
            "return": _raise_macro_return,
        }
        for path in root.glob("macros/*.sql"):
            for macro in _MACRO.finditer(path.read_text(encoding="utf-8")):
                self._jinja.globals[macro["name"]] = self._wrap_macro(macro["name"], macro[0])

    def ref(self, name: str) -> str:
        relation = f'"{name}"'
        if name not in self._built:
            path = self._paths[name]
            if path.suffix == ".csv":
                self._connection.execute(f"create table {relation} as from read_csv(?, header = true)", [str(path)])
            else:
                settings: dict[str, Any] = {}
                template = self._jinja.from_string(path.read_text(encoding="utf-8"))
                sql = template.render(config=lambda **options: settings.update(options) or "")
                relation_type = "view" if settings.get("materialized") == "view" else "table"
                self._connection.execute(f"create {relation_type} {relation} as {sql}")
            self._built.add(name)
        return relation

    def provide_model(self, name: str, sql: str) -> None:
        """Build the model `name` from `sql`, in place of its own file."""
        self._connection.execute(f'create table "{name}" as {sql}')
        self._built.add(name)

    def _run_query(self, sql: str) -> SimpleNamespace:
        return SimpleNamespace(rows=self._connection.sql(sql).to_arrow_table().to_pylist())

    def _wrap_macro(self, name: str, text: str) -> Callable[..., Any]:
        """It is compiled when first called; most never are."""

        @cache
        def compile_macro() -> Any:
            return getattr(self._jinja.from_string(text).module, name)

        def call_macro(*arguments: Any, **keywords: Any) -> Any:
            try:
                return compile_macro()(*arguments, **keywords)
            except _MacroReturn as returned:
                return returned.args[0]

        return call_macro


def _raise_macro_return(value: Any) -> None:
    raise _MacroReturn(value)
