"""Copies an export into one schema of a PostgreSQL database, in one transaction."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy

from ingest.database_urls import check_url, get_libpq_credentials, get_password_variable, parse_url
from ingest.errors import InputError
from wardhouse.export.contents import ExportTable
from wardhouse.failures import CommandError, ExitStatus

try:
    import psycopg
    from psycopg.rows import class_row
    from psycopg.sql import SQL, Identifier, Literal
except ImportError:
    raise InputError("Exporting to PostgreSQL needs its driver: pip install 'psycopg[binary]'") from None

_TYPES = {"double": "double precision", "varchar": "text", "timestamp": "timestamp without time zone"}
_MAX_NAME_BYTES = 63
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
# Readers queue behind a waiting exclusive lock, so the wait is bounded, unless the account has its own limit.
_SET_LOCK_TIMEOUT = "select set_config('lock_timeout', %s, true) where current_setting('lock_timeout') = '0'"
LOCK_TIMEOUT = "10s"
# The suffix of each exported table's comment. It includes the name, so a renamed table no longer counts as exported.
_COMMENT_MARKER = "Exported by Wardhouse as {}."
_PASSWORD_IN_URL_MESSAGE = (
    "Others can see a command line, so the URL may hold no password; "
    "put it in the environment variable WARDHOUSE_PASSWORD_<HOST>."
)
_EXISTING_TABLES_SQL = """
    select
        relname as name, coalesce(obj_description(pg_class.oid, 'pg_class'), '') as comment,
        (
            select coalesce(json_object_agg(attname, format_type(atttypid, atttypmod)), '{}') from pg_attribute
            where attrelid = pg_class.oid and attnum > 0 and not attisdropped
        ) as column_types,
        relrowsecurity or exists (select from pg_policy where polrelid = pg_class.oid) as has_row_security,
        relforcerowsecurity as forces_row_security,
        exists (select from pg_publication_rel where prrelid = pg_class.oid) as is_listed_in_publication,
        relreplident <> 'f' and pg_get_replica_identity_index(pg_class.oid) is null and coalesce((
            select bool_and(pubtruncate) from pg_publication_tables inner join pg_publication using (pubname)
            where schemaname = nspname and tablename = relname
        ), false) as needs_truncate
    from pg_class inner join pg_namespace on relnamespace = pg_namespace.oid
    where nspname = %s and relkind = 'r'
"""


@dataclass(frozen=True)
class _ExistingTable:
    name: str
    comment: str
    column_types: dict[str, str]
    has_row_security: bool
    forces_row_security: bool
    is_listed_in_publication: bool
    needs_truncate: bool  # PostgreSQL refuses `delete` on a published table that has no replica identity


def copy_to_postgres(tables: list[ExportTable], address: str, schema: str) -> str:
    """Replace the previous export in `schema` atomically. The schema's other tables are not changed."""
    for name in (schema, *(name for table in tables for name in (table.name, *table.rows.columns))):
        if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
            raise InputError(f"PostgreSQL takes names of 1 to {_MAX_NAME_BYTES} bytes, and '{name}' is not one.")
    url = _parse_postgres_url(address)
    with _open_connection(url) as connection:
        try:
            _replace_export(connection, tables, schema)
            connection.commit()
        except psycopg.Error as error:
            parts = (error.diag.message_primary or str(error), error.diag.message_detail, error.diag.message_hint)
            cause = " ".join(filter(None, parts))
            if isinstance(error, psycopg.errors.LockNotAvailable):
                cause += f". Another session holds a lock in the schema {schema}; export again when it has finished."
            raise CommandError(ExitStatus.SYSTEM_ERROR, f"Nothing was exported. PostgreSQL says: {cause}") from None
    return f"the schema {schema} of {url.render_as_string()}"


def _parse_postgres_url(address: str) -> sqlalchemy.URL:
    try:
        url = parse_url(check_url(address))
    except ValueError as error:
        if "password" in str(error):
            raise InputError(_PASSWORD_IN_URL_MESSAGE) from None
        raise InputError(f"--to: {error}") from None
    if url.get_backend_name() != "postgresql":
        raise InputError("--to takes a directory, or a URL such as postgresql://writer@db.example.org/reporting")
    return url


def _open_connection(url: sqlalchemy.URL) -> psycopg.Connection[Any]:
    variable = get_password_variable(url.host)
    options: dict[str, Any] = url.translate_connect_args(username="user", database="dbname") | dict(url.query)
    try:
        return psycopg.connect(**(options | get_libpq_credentials(url)), client_encoding="utf8")
    except psycopg.Error as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{cause}; the password is read from the environment variable {variable}") from None


def _replace_export(connection: psycopg.Connection[Any], tables: list[ExportTable], schema: str) -> None:
    connection.execute(_SET_LOCK_TIMEOUT, [LOCK_TIMEOUT])
    connection.execute("select pg_advisory_xact_lock(hashtext(%s))", [f"wardhouse export {schema}"])
    # `if not exists` would need the right to create schemas, even where this one is there.
    if not connection.execute("select 1 from pg_namespace where nspname = %s", [schema]).fetchall():
        connection.execute(SQL("create schema {}").format(Identifier(schema)))
    existing = (
        connection.cursor(row_factory=class_row(_ExistingTable)).execute(_EXISTING_TABLES_SQL, [schema]).fetchall()
    )
    previous = {table.name: table for table in existing if table.comment.endswith(_COMMENT_MARKER.format(table.name))}
    names = {table.name for table in tables}
    if conflicts := sorted(table.name for table in existing if table.name in names and table.name not in previous):
        raise InputError(f"{schema}.{conflicts[0]} is not from an export, and would be lost. Choose another --schema.")
    for table in previous.values():
        _clear_table(connection, Identifier(schema, table.name), table, is_exported=table.name in names)
    renames = _rename_system_columns(tables)
    for exported in tables:
        _write_table(connection, exported, schema, previous.get(exported.name), renames)


def _rename_system_columns(tables: list[ExportTable]) -> dict[str, str]:
    """Map each name that PostgreSQL reserves to that name with enough trailing underscores to be unused."""
    used = {name for table in tables for name in table.rows.columns}
    renames = {}
    for name in used.intersection(_SYSTEM_COLUMNS):
        renames[name] = next(new for count in itertools.count(1) if (new := name + "_" * count) not in used)
    return renames


def _clear_table(
    connection: psycopg.Connection[Any], target: Identifier, table: _ExistingTable, *, is_exported: bool
) -> None:
    """Empty `table` in place, so that its policies, grants, publications and views remain, or drop it if unused."""
    if not (is_exported or table.has_row_security or table.is_listed_in_publication):
        connection.execute(SQL("drop table {}").format(target))
        return
    with _suspend_forced_row_security(connection, target, table):
        # Readers do not wait for `delete`.
        connection.execute(SQL("truncate {}" if table.needs_truncate else "delete from {}").format(target))


@contextmanager
def _suspend_forced_row_security(
    connection: psycopg.Connection[Any], target: Identifier, table: _ExistingTable | None
) -> Iterator[None]:
    """Suspend, within this transaction, the forced policies that would hide rows from `delete` and forbid `copy`."""
    is_forced = table is not None and table.forces_row_security
    if is_forced:
        connection.execute(SQL("alter table {} no force row level security").format(target))
    yield
    if is_forced:
        connection.execute(SQL("alter table {} force row level security").format(target))


def _write_table(
    connection: psycopg.Connection[Any],
    table: ExportTable,
    schema: str,
    existing: _ExistingTable | None,
    renames: dict[str, str],
) -> None:
    target = Identifier(schema, table.name)
    names = [renames.get(name, name) for name in table.rows.columns]
    column_types = {name: _TYPES.get(dtype.id, dtype.id) for name, dtype in zip(names, table.rows.types, strict=True)}
    if existing is None:
        connection.execute(SQL("create table {} ()").format(target))
    _alter_columns(connection, target, existing.column_types if existing else {}, column_types)
    copy = SQL("copy {} ({}) from stdin (format csv)").format(target, SQL(", ").join(map(Identifier, names)))
    with _suspend_forced_row_security(connection, target, existing), connection.cursor().copy(copy) as stream:
        for block in table.iter_blocks():
            if table.name == "descriptions" and renames:
                block = block.with_columns(block["column_name"].replace(renames))
            stream.write(block.write_csv(include_header=False, quote_style="non_numeric"))
    table_comment = f"{table.descriptions.get('', '')} {_COMMENT_MARKER.format(table.name)}".lstrip()
    comments = [SQL("comment on table {} is {}").format(target, Literal(table_comment))] + [
        SQL("comment on column {}.{} is {}").format(target, Identifier(name), Literal(table.descriptions.get(original)))
        for name, original in zip(names, table.rows.columns, strict=True)
    ]
    connection.execute(SQL("; ").join(comments))


def _alter_columns(
    connection: psycopg.Connection[Any], target: Identifier, current: dict[str, str], expected: dict[str, str]
) -> None:
    """Change the empty table `target` from the column types `current` to `expected`. New columns go last."""
    actions = [SQL("drop column {}").format(Identifier(name)) for name in current if name not in expected]
    for name, column_type in expected.items():
        if current.get(name) != column_type:
            action = "alter column {} type {} using null" if name in current else "add column {} {}"
            actions.append(SQL(action).format(Identifier(name), SQL(column_type)))
    if actions:
        connection.execute(SQL("alter table {} {}").format(target, SQL(", ").join(actions)))
