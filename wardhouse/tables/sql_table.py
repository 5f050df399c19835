"""The declaration of a published table whose dbt model is written by hand."""

from dataclasses import dataclass
from typing import Any

from py_models.tables.table import BOOLEAN, Column, Key, Label, Table

ANALYSIS = Key("analysis", "The entry under `analyses` in the study file.")
IS_SYNTHETIC = Label("is_synthetic", "True where the patients are made up.", BOOLEAN)


@dataclass(frozen=True)
class SqlTable(Table):
    has_study_columns: bool = False  # it has further columns that depend on the study, so dbt enforces no contract
    grain_test_filter: str | None = None  # an SQL condition that restricts the grain test to a sample of the rows
    row_description: str | None = None  # what a row is, in a table whose rows may repeat and so have no key

    @property
    def full_description(self) -> str:
        if self.row_description:
            return f"{self.description} One row per {self.row_description}."
        return super().full_description


SQL_TABLES: list[SqlTable] = []


def declare_sql_table(name: str, description: str, *columns: Column, **options: Any) -> None:
    """Add a table to `SQL_TABLES`. `options` are the other fields of `SqlTable`."""
    SQL_TABLES.append(SqlTable(name, description, columns, **options))
