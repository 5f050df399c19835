"""Read-only access to a published warehouse, and the ready queries of `sql/`."""

import atexit
import hashlib
import re
import tempfile
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from ingest.errors import InputError, format_suggestion
from wardhouse.output import Format, write_rows
from wardhouse.workspace import Workspace

_BLOCK_ROWS = 10_000


def find_warehouse_file(location: Path) -> Path:
    """`location` is a workspace, or the file itself."""
    path = Workspace(location).warehouse if location.is_dir() else location
    if not path.is_file():
        raise InputError(f"There is no warehouse at {path}. Run `wardhouse build` first.")
    return path


def connect_database(database: Path | str, *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": _get_spill_directory(database)}
    connection = duckdb.connect(database, read_only=read_only, config=config)
    connection.execute("set enable_progress_bar = false")  # it would be drawn among the rows
    return connection


def _get_spill_directory(database: Path | str) -> str:
    """By default DuckDB spills rows beside `database`, or in the current directory, where others can read them."""
    try:
        parent = _create_private_directory().name
    except OSError:
        return ""  # disables spilling, which few queries need
    # Connections to one file share a DuckDB instance, and must give it equal settings.
    is_file = database != ":memory:"
    name = hashlib.sha256(bytes(Path(database).resolve())).hexdigest()[:16] if is_file else uuid.uuid4().hex
    return str(Path(parent, name))


@cache
def _create_private_directory() -> tempfile.TemporaryDirectory[str]:
    """It is deleted when the process exits."""
    directory = tempfile.TemporaryDirectory(prefix="wardhouse-")
    atexit.register(directory.cleanup)
    return directory


def open_warehouse(location: Path) -> duckdb.DuckDBPyConnection:
    path = find_warehouse_file(location)
    try:
        connection = connect_database(path, read_only=True)
        if _has_unmerged_marts(connection):
            from wardhouse.tables.upgrade import upgrade_marts

            upgrade_marts(connection)
    except duckdb.Error as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    return connection


def _has_unmerged_marts(connection: duckdb.DuckDBPyConnection) -> bool:
    marts = connection.sql("""
        select table_name from duckdb_tables() where database_name = current_database() and schema_name = 'marts'
    """).fetchall()
    return ("auc_comparisons",) in marts and ("model_comparisons",) not in marts


def iter_rows(result: duckdb.DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    """A block at a time, so that a large result is never all in memory."""
    while block := result.fetchmany(_BLOCK_ROWS):
        yield from block


def load_ready_queries() -> dict[str, str]:
    """Each one's SQL by its name. The wheel has `sql/` inside this package; a checkout has it alongside."""
    package = Path(__file__).parent
    directory = package / "sql" if (package / "sql").is_dir() else package.parent / "sql"
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(directory.glob("*.sql"))}


def list_queries(output_format: Format) -> None:
    questions = [(name, sql.splitlines()[0].removeprefix("-- ")) for name, sql in load_ready_queries().items()]
    write_rows(["name", "question"], questions, output_format)


def run_query(location: Path, query: str, output_format: Format, where: str | None = None) -> None:
    """`query` is SQL, or the name of a ready query."""
    sql = _get_ready_query(query) if re.fullmatch(r"[\w-]+(\.sql)?", query) else query
    with open_warehouse(location) as connection:
        try:
            result = connection.sql(sql)
            if result is None:
                raise InputError("That is not a query.")
            rows = result.filter(where) if where else result
            write_rows(rows.columns, iter_rows(rows), output_format)
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            raise InputError(str(error)) from None


def _get_ready_query(query: str) -> str:
    name, queries = query.removesuffix(".sql").replace("-", "_"), load_ready_queries()
    if name not in queries:
        raise InputError(
            f"There is no query '{name}'. {format_suggestion(name, queries)} `wardhouse query` lists them all."
        )
    return queries[name]
