"""Replaces the published warehouse, in one rename, with a copy of a complete build."""

from contextlib import ExitStack, nullcontext
from pathlib import Path

import duckdb

from ingest.omics.row_groups import use_small_row_groups
from py_models.model.sql import format_literal, quote_identifier
from wardhouse.failures import CommandError, ExitStatus
from wardhouse.history import archive_published_build, stage_history_file
from wardhouse.resources import get_database_settings
from wardhouse.staged_files import explain_sharing_violation, inherit_permissions, stage_file, sync_file
from wardhouse.workspace import Workspace

_SCHEMAS = "('core', 'marts', 'audit')"
# Small blocks keep a warehouse of many small tables small, but large tables compress far better in DuckDB's usual ones.
_SMALL_BLOCK_BYTES, _DEFAULT_BLOCK_BYTES = 16_384, 262_144
_LARGE_BUILD_BYTES = 200_000_000


def publish_warehouse(workspace: Workspace, workers: int) -> None:
    if not workspace.build_database.exists():
        raise CommandError(
            ExitStatus.BUILD_FAILED,
            "There is nothing to publish. Run `wardhouse ingest` and `dbt build`, or `wardhouse build`.",
        )
    archive_published_build(workspace)
    # Both files are written before either is renamed, so that a full disk changes neither.
    with ExitStack() as staged_history, stage_file(workspace.warehouse) as staged:
        _copy_build(workspace, staged, workers)
        with duckdb.connect(staged, read_only=True) as connection:
            stage_history_file(workspace, connection, staged_history)
        sync_file(staged)
        inherit_permissions(staged, workspace.warehouse)
        # A log left by a client that wrote to the old file would be replayed into the new one.
        with explain_sharing_violation(workspace.warehouse):
            for path in (workspace.warehouse, workspace.warehouse.resolve()):
                path.with_name(f"{path.name}.wal").unlink(missing_ok=True)


def _copy_build(workspace: Workspace, staged: Path, workers: int) -> None:
    with duckdb.connect(workspace.build_database, config=get_database_settings(workers)) as connection:
        connection.execute("set enable_progress_bar = false")
        if not connection.sql(
            "from duckdb_tables() where schema_name = 'raw' and table_name = 'complete_build'"
        ).fetchall():
            raise CommandError(
                ExitStatus.BUILD_FAILED,
                "No complete, passing `dbt build` has followed the latest ingest; nothing was published.",
            )
        breaches = "select message from audit.limit_checks where is_breached and action = 'stop' order by 1 limit 8"
        if messages := [message for (message,) in connection.sql(breaches).fetchall()]:
            raise CommandError(ExitStatus.LIMIT_BREACHED, "\n".join(["Nothing was published.", *messages]))
        block_size = (
            _DEFAULT_BLOCK_BYTES if workspace.build_database.stat().st_size > _LARGE_BUILD_BYTES else _SMALL_BLOCK_BYTES
        )
        connection.execute(f"attach {format_literal(str(staged))} as published (block_size {block_size})")
        _copy_tables(connection)
        _copy_descriptions(connection)
        _create_model_functions(connection)
        for signature, body in connection.sql("from build.raw.table_functions").fetchall():
            connection.execute(f"create macro published.{signature} as table {body}")
        connection.execute("checkpoint published; detach published")


def _copy_tables(connection: duckdb.DuckDBPyConnection) -> None:
    """Views become tables: a view names its database, and would break when the file is renamed or attached."""
    relations = connection.sql(f"""
        select table_schema, table_name, table_type from information_schema.tables
        where table_catalog = 'build' and table_schema in {_SCHEMAS} order by all
    """).fetchall()
    for schema, table, table_type in relations:
        name = f"{schema}.{quote_identifier(table)}"
        connection.execute(f"create schema if not exists published.{schema}")
        # A large table with a row for each patient and more has no order to keep, and is written faster without.
        connection.execute(f"set preserve_insertion_order = {table_type != 'VIEW'}")
        with use_small_row_groups(connection, "published", "build") if table == "omics_features" else nullcontext():
            connection.execute(f"create table published.{name} as from build.{name}")


def _copy_descriptions(connection: duckdb.DuckDBPyConnection) -> None:
    descriptions = connection.sql("""
        select schema_name, table_name, column_name, description from build.raw.complete_build as described
        where description <> '' and exists (
            from duckdb_columns() as columns
            where database_name = 'published' and described.column_name in ('', columns.column_name)
                and (schema_name, table_name) = (described.schema_name, described.table_name)
        )
    """).fetchall()
    comments = [
        f"comment on {'column' if path[-1] else 'table'} "
        f"published.{'.'.join(map(quote_identifier, filter(None, path)))} "
        f"is {format_literal(description)}"
        for *path, description in descriptions
    ]
    connection.execute(";".join(["begin", *comments, "commit"]))


def _create_model_functions(connection: duckdb.DuckDBPyConnection) -> None:
    functions = connection.sql("""
        select unnest([score_function, risk_function]), function_parameters, unnest([score_sql, risk_sql])
        from build.marts.model_catalog
    """).fetchall()
    connection.execute("begin; create schema published.models")
    for function, parameters, body in functions:
        if function:
            name = quote_identifier(function.removeprefix("models."))
            connection.execute(f"create macro published.models.{name}({parameters}) as {body}")
    connection.execute("commit")
