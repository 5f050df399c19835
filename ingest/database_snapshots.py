"""One read-only transaction for each source database, shared by all the queries of an ingest."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ingest.database_urls import get_libpq_credentials, get_password_variable
from ingest.errors import InputError

if TYPE_CHECKING:  # imported on use, since most studies have no query
    import sqlalchemy

_BEGIN_SNAPSHOT = {
    "postgresql": (
        "set transaction isolation level repeatable read, read only",
        "set local datestyle = 'ISO'",  # the output format only: date literals in the query keep their field order
        "set local extra_float_digits = 3",
        "set local idle_in_transaction_session_timeout = 0",  # files are read between queries
    ),
    **dict.fromkeys(
        ("mysql", "mariadb"),
        ("set transaction isolation level repeatable read", "start transaction with consistent snapshot, read only"),
    ),
    "oracle": ("set transaction read only",),
    "sqlite": ("pragma query_only = true", "begin"),
}
_MSSQL_SNAPSHOT_STATE = "select snapshot_isolation_state from sys.databases where name = db_name()"
_READ_ONLY_ACCOUNT_VARIABLE = "WARDHOUSE_ACCOUNT_IS_READ_ONLY"


class _Snapshots(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.connections: dict[sqlalchemy.URL, sqlalchemy.Connection] = {}


_active_snapshots: ContextVar[_Snapshots | None] = ContextVar("active_snapshots", default=None)


@contextmanager
def share_snapshots() -> Iterator[None]:
    """Make the queries that run inside the block share one transaction for each URL."""
    with _Snapshots() as snapshots:
        snapshots.callback(_active_snapshots.reset, _active_snapshots.set(snapshots))
        yield


@contextmanager
def execute_query(url: "sqlalchemy.URL", query: str, base_directory: Path) -> Iterator["sqlalchemy.CursorResult[Any]"]:
    """Stream the result of `query` from the snapshot of `url`. A SQLite path is relative to `base_directory`."""
    import sqlalchemy

    if url.get_backend_name() == "sqlite":
        path = (base_directory / str(url.database)).resolve()
        url = url.set(database=f"file:{quote(str(path))}", query={"mode": "ro", "uri": "true"})
    options = {"stream_results": True, "no_parameters": True}
    with ExitStack() as stack:
        snapshots = _active_snapshots.get() or stack.enter_context(_Snapshots())
        try:
            if url not in snapshots.connections:
                connection = snapshots.enter_context(_create_engine(url).connect())
                _begin_snapshot(connection, url.get_backend_name())
                snapshots.connections[url] = connection
            with snapshots.connections[url].exec_driver_sql(query, execution_options=options) as result:
                snapshots.callback(result.close)  # an abandoned reader's cursor must close before its connection
                yield result
        except sqlalchemy.exc.DBAPIError as error:
            cause = (str(error.orig) or repr(error.orig)).splitlines()[0]
            if url.username and url not in snapshots.connections:
                cause += f"; the password is read from the environment variable {get_password_variable(url.host)}"
            raise InputError(cause) from None


def _create_engine(url: "sqlalchemy.URL") -> "sqlalchemy.Engine":
    import sqlalchemy

    backend = url.get_backend_name()
    if backend not in _BEGIN_SNAPSHOT and os.environ.get(_READ_ONLY_ACCOUNT_VARIABLE) != "1":
        raise InputError(
            f"{backend} has no read-only transactions; use an account that cannot write, "
            f"and set {_READ_ONLY_ACCOUNT_VARIABLE}=1"
        )
    try:
        uses_libpq = url.get_driver_name().startswith("psycopg")
        return sqlalchemy.create_engine(
            url.set(password=os.environ.get(get_password_variable(url.host))),
            poolclass=sqlalchemy.NullPool,
            connect_args={**get_libpq_credentials(url), "client_encoding": "utf8"} if uses_libpq else {},
        )
    except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
        raise InputError(f"the driver for {url.drivername} is not installed ({error})") from None


def _begin_snapshot(connection: "sqlalchemy.Connection", backend: str) -> None:
    if backend == "mssql" and connection.exec_driver_sql(_MSSQL_SNAPSHOT_STATE).scalar() == 1:
        connection.rollback()  # a transaction cannot switch to snapshot isolation once it has begun
        connection.execution_options(isolation_level="SNAPSHOT")
    for statement in _BEGIN_SNAPSHOT.get(backend, ()):
        connection.exec_driver_sql(statement)
