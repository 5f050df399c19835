"""Every published table's declaration: the analyses' results from `py_models.tables`, and those that SQL builds."""

from dataclasses import replace

from py_models.tables import TABLES
from py_models.tables.table import Table
from wardhouse.tables import audit, core, marts
from wardhouse.tables.sql_table import ANALYSIS, IS_SYNTHETIC, SQL_TABLES

__all__ = ["PUBLISHED_TABLES", "audit", "core", "marts"]

_RESULT_TABLES = [
    replace(table, columns=(ANALYSIS, *table.columns, IS_SYNTHETIC)) for table in TABLES.values() if table.schema
]
# By qualified name, such as `marts.metrics`.
PUBLISHED_TABLES: dict[str, Table] = {f"{table.schema}.{table.name}": table for table in (*SQL_TABLES, *_RESULT_TABLES)}
