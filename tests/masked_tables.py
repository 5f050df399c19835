"""Masks a few rows as if they were a whole warehouse."""

import duckdb
import polars as pl

from wardhouse.privacy import MaskedTables

EVALUATION_LABELS = {"analysis": "a", "model": "m", "dataset": "d", "outcome": "o", "evaluation": "external"}


def read_masked_table(table, rows, min_count=5, **others):
    """`others` are marts, unless their names have a schema."""
    with duckdb.connect() as connection:
        connection.execute("create schema marts; create schema audit; create schema core")
        for name, content in {
            table: rows,
            **{name if "." in name else f"marts.{name}": other_rows for name, other_rows in others.items()},
        }.items():
            connection.from_arrow(pl.DataFrame(content).to_arrow()).create(name)
        return MaskedTables(connection, min_count).read_table(table)


def build_auc_row(patients, events, subgroup="all"):
    return {
        **EVALUATION_LABELS,
        "subgroup": subgroup,
        "metric": "auc",
        "estimate": 0.7,
        "n_patients": patients,
        "n_events": events,
    }
