"""The commands that read a published warehouse. `cli` registers them, and turns their errors into messages."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ingest.errors import InputError
from wardhouse.output import Format
from wardhouse.workspace import Workspace


class FileFormat(StrEnum):
    PARQUET = "parquet"
    CSV = "csv"
    XLSX = "xlsx"


Location = Annotated[Path, typer.Argument(metavar="[DIR]", help="A workspace, or a warehouse file.")]
MinCount = Annotated[int, typer.Option(min=1, metavar="N", help="Mask counts from 1 to N - 1; 1 masks nothing.")]
CURRENT_DIRECTORY = Path()


def query(
    name: Annotated[str | None, typer.Argument(metavar="[NAME|SQL]", help="A ready query's name, or SQL.")] = None,
    location: Location = CURRENT_DIRECTORY,
    form: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    where: Annotated[str | None, typer.Option(metavar="CONDITION", help="Keep only these rows of the result.")] = None,
    wants_list: Annotated[bool, typer.Option("--list", help="List the ready queries.")] = False,
) -> None:
    """Run a query on the published warehouse, read-only, or list the ready ones."""
    from wardhouse.query import list_queries, run_query

    if name is None or wants_list:
        list_queries(form)
    else:
        _restrict_workspace(location)
        run_query(location, name, form, where)


def export(
    location: Location = CURRENT_DIRECTORY,
    form: Annotated[FileFormat | None, typer.Option("--format", help="Parquet, unless this says otherwise.")] = None,
    to: Annotated[
        str | None, typer.Option(metavar="DIR|URL", help="A directory, or postgresql://USER@HOST/DATABASE.")
    ] = None,
    schema: Annotated[str, typer.Option(metavar="NAME", help="The schema to fill in PostgreSQL.")] = "wardhouse",
    names: Annotated[
        list[str] | None, typer.Option("--table", metavar="NAME", help="Repeatable. Export only these.")
    ] = None,
    patient_level: Annotated[
        bool, typer.Option("--patient-level", help="Include the tables that hold patients' rows and ids.")
    ] = False,
    min_count: MinCount = 5,
) -> None:
    """Write the aggregate tables, with small counts masked, to files or to PostgreSQL."""
    from wardhouse.export.contents import format_export_summary, select_tables
    from wardhouse.query import find_warehouse_file, open_warehouse

    _restrict_workspace(location)
    warehouse = find_warehouse_file(location)
    with open_warehouse(warehouse) as connection:
        tables = select_tables(connection, names or [], patient_level, min_count)
        if to and re.match(r"[\w+]{2,}:/", to):  # one letter is a Windows drive
            if form:
                raise InputError("--format is for files; leave it out when exporting to a database.")
            from wardhouse.export.postgres import copy_to_postgres

            destination = copy_to_postgres(tables, to, schema)
        else:
            from wardhouse.export.files import write_files

            destination = write_files(tables, form or FileFormat.PARQUET, Path(to) if to else None, warehouse)
    typer.echo(format_export_summary(tables, destination, min_count))


def _restrict_workspace(location: Path) -> None:
    Workspace(location if location.is_dir() else location.parent).restrict_permissions()
