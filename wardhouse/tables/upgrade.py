"""Presents a warehouse that an earlier version built with the merged marts, and leaves its file unchanged."""

from importlib.resources import files

import duckdb

from py_models.model.sql import format_literal, quote_identifier
from py_models.tables.table import Table
from wardhouse.tables import PUBLISHED_TABLES

UPGRADED_DATABASE = "merged_marts"
# Each merged mart, with the marts of the earlier version that it replaces.
MERGED_MARTS = {
    "auxiliary_coefficients": ("threshold_coefficients", "marker_trajectories"),
    "benefit_index_curves": ("benefit_curves", "outcome_probabilities"),
    "fit_summaries": ("development_summaries", "benefit_indices"),
    "imputation_diagnostics": ("marker_imputations",),
    "incidence_curves": ("group_incidence_curves",),
    "model_comparisons": ("auc_comparisons", "auc_gains", "added_value", "linearity_checks", "imputation_comparisons"),
    "patient_assignments": ("split_assignments", "matched_patients"),
    "population_accuracy": ("subgroup_accuracy", "predictive_values"),
    "stratified_effects": ("subgroup_effects", "held_out_effects", "index_agreement"),
    "variable_summaries": ("cohort_characteristics", "group_characteristics", "marker_levels"),
}
# Marts that the earlier version had nothing for. They are empty, so that every ready query runs.
ADDED_MARTS = ("alert_counts", "alert_metrics", "dynamic_predictions", "level_counts")
REPLACED_MARTS = [name for names in MERGED_MARTS.values() for name in names]


def upgrade_marts(connection: duckdb.DuckDBPyConnection) -> None:
    """Make `marts.NAME` resolve to the merged marts, given a current database that has those they replace.

    They are built in an in-memory database that precedes the file on the search path of `connection`.
    """
    [(database_name,)] = connection.sql("select current_database()").fetchall()
    database = quote_identifier(database_name)
    # Connections to one file share their attached databases, so another may have built it already.
    if not connection.execute("from duckdb_databases() where database_name = ?", [UPGRADED_DATABASE]).fetchall():
        connection.execute(f"attach ':memory:' as {UPGRADED_DATABASE} (read_write); use {database}.marts")
        merge_sql = (files("wardhouse.tables") / "merge_marts.sql").read_text(encoding="utf-8")
        statements = [
            _build_create_statement(PUBLISHED_TABLES[f"marts.{name}"]) for name in (*MERGED_MARTS, *ADDED_MARTS)
        ]
        connection.execute(";".join([f"create schema {UPGRADED_DATABASE}.marts", *statements, merge_sql]))
    search_path = f"{database}.main,{UPGRADED_DATABASE}.marts,{database}.marts"
    connection.execute(f"set search_path = {format_literal(search_path)}")


def _build_create_statement(table: Table) -> str:
    """Return the SQL that creates `table` with its defaults and comments."""
    name = f"{UPGRADED_DATABASE}.marts.{table.name}"
    definitions, comments = [], [f"comment on table {name} is {format_literal(table.full_description)}"]
    for column in table.columns:
        default = "" if column.default is None else f" default {format_literal(column.default)}"
        definitions.append(f"{quote_identifier(column.name)} {column.data_type}{default}")
        comments.append(
            f"comment on column {name}.{quote_identifier(column.name)} is {format_literal(column.description)}"
        )
    return ";".join([f"create table {name} ({', '.join(definitions)})", *comments])
