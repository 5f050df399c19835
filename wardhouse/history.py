"""Keeps each published build's metrics as a plain file in the workspace, and guards what is already published."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import duckdb

from ingest.errors import InputError, NewerFormatError
from ingest.versions import FORMAT_VERSION, HISTORY_DIRECTORY
from wardhouse.staged_files import explain_sharing_violation, inherit_permissions, stage_file, sync_file
from wardhouse.workspace import Workspace, remove_database


def archive_published_build(workspace: Workspace) -> None:
    """Refuses a file that is not ours to replace. Safe to repeat, so a build killed just after publishing is kept."""
    if not workspace.warehouse.exists():
        return
    try:
        with ExitStack() as staged_files, _open_published_database(workspace) as connection:
            [(version,)] = connection.sql("select max(format_version) from audit.builds").fetchall()
            if version > FORMAT_VERSION:
                raise NewerFormatError(workspace.warehouse, version)
            stage_history_file(workspace, connection, staged_files)
    except (duckdb.CatalogException, duckdb.BinderException, duckdb.SerializationException, _UnreadableDatabaseError):
        raise InputError(
            f"{workspace.warehouse} is not a warehouse that this Wardhouse can read, so it was left as it is. "
            "Move it away to build a new one."
        ) from None


def stage_history_file(workspace: Workspace, connection: duckdb.DuckDBPyConnection, staged_files: ExitStack) -> None:
    """Write the current build of `connection`, unless it is archived. The rename waits until `staged_files` exits."""
    current = connection.sql("""
        select * exclude (is_current), (select list(metrics) from marts.metrics) as metrics
        from audit.builds where is_current
    """)
    [(name,)] = current.select("strftime(built_at, 'build_%Y%m%dT%H%M%S_') || build_id[:8]").fetchall()
    path = workspace.directory / HISTORY_DIRECTORY / f"{name}.parquet"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        staged = staged_files.enter_context(stage_file(path))
        current.to_parquet(str(staged), compression="zstd")
        sync_file(staged)
        inherit_permissions(staged, workspace.warehouse)  # its counts are not masked


class _UnreadableDatabaseError(Exception):
    pass


@contextmanager
def _open_published_database(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    copy = workspace.private_directory / "locked_copy.duckdb"
    try:
        try:
            connection = duckdb.connect(workspace.warehouse, read_only=True)
        except duckdb.IOException:
            # A client that did not ask for read-only access locks everyone else out, and must not stop a build.
            with explain_sharing_violation(workspace.warehouse):
                shutil.copyfile(workspace.warehouse, copy)
            try:
                connection = duckdb.connect(copy, read_only=True)
            except duckdb.IOException:
                raise _UnreadableDatabaseError from None
        with connection:
            yield connection
    finally:
        remove_database(copy)
