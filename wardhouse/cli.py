"""The `wardhouse` command. Each command imports what it needs when it runs, so that the others start quickly."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from ingest.errors import InputError
from wardhouse.bridge.numba_cache import configure_numba_cache
from wardhouse.failures import CommandError, ExitStatus, get_exit_status, is_disk_full
from wardhouse.output import Format
from wardhouse.reading_commands import CURRENT_DIRECTORY, MinCount, export, query
from wardhouse.workspace import Workspace

configure_numba_cache()

app = typer.Typer(
    help="A DuckDB and dbt warehouse for clinical prediction.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DirectoryArgument = Annotated[Path, typer.Argument(metavar="[DIR]", help="The directory that holds wardhouse.yml.")]
Workers = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most cores to use; by default, all.")]
OutputFormat = Annotated[Format, typer.Option("--format")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the summary, or the failure, as JSON.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", envvar="WARDHOUSE_SCHEDULER", help="A Dask scheduler to send resampling to."),
]


@app.command()
def demo(
    directory: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default demo, or demo-full.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The papers' own sizes and resample counts.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write synthetic source files and a study file to DIR, and build them."""
    directory = directory or Path("demo-full" if full else "demo")
    with _report_status() as progress:
        from wardhouse.demo.study import REDUCED_DEMO_NOTE, write_demo

        progress("Writing the synthetic files")
        write_demo(directory, full=full)
    build(directory, workers, scheduler)
    if not full:
        _print_result(f"\n{REDUCED_DEMO_NOTE}")


@app.command()
def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write wardhouse.yml.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Your tables.")],
) -> None:
    """Draft a study file from your files' headers and values."""
    with _report_status():
        from wardhouse.init import init_workspace

        message = init_workspace(directory, files)
    _print_result(message)


@app.command()
def build(
    directory: DirectoryArgument = CURRENT_DIRECTORY,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
) -> None:
    """Ingest, run dbt, and publish DIR/warehouse.duckdb."""
    workspace = Workspace(directory)
    with _report_status(workspace if as_json else None) as progress, workspace.acquire_lock():
        from wardhouse import freshness, summary

        if freshness.is_up_to_date(workspace):
            progress("Nothing has changed since the last build.")
        else:
            from wardhouse import steps
            from wardhouse.resources import resolve_worker_count

            if scheduler:
                _use_cluster(scheduler, progress)
            steps.run_build(workspace, resolve_worker_count(workers), progress)
        message = summary.format_json_summary(workspace) if as_json else summary.format_summary(workspace)
    _print_result(message)


@app.command()
def ingest(directory: DirectoryArgument = CURRENT_DIRECTORY, workers: Workers = None) -> None:
    """Check the study file and read its files, ready for `dbt build`."""
    workspace = Workspace(directory)
    with _report_status() as progress, workspace.acquire_lock():
        from ingest.study import load_study
        from wardhouse import steps
        from wardhouse.resources import resolve_worker_count

        steps.run_ingest(workspace, load_study(directory), resolve_worker_count(workers), progress)
        workspace.restrict_dbt_directories()
    _print_result(f"Ingested. Next, in {directory.resolve()}: dbt build, then wardhouse publish")


@app.command()
def publish(directory: DirectoryArgument = CURRENT_DIRECTORY, as_json: JsonOption = False) -> None:
    """Publish what a complete, passing `dbt build` made."""
    workspace = Workspace(directory)
    with _report_status(workspace if as_json else None), workspace.acquire_lock():
        from wardhouse import publish, summary
        from wardhouse.resources import resolve_worker_count

        publish.publish_warehouse(workspace, resolve_worker_count(None))
        message = summary.format_json_summary(workspace) if as_json else summary.format_summary(workspace)
    _print_result(message)


@app.command()
def score(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each new patient.")],
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A workspace, for its mappings and models.")
    ] = CURRENT_DIRECTORY,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Repeatable. By default, every model that the file can score.")
    ] = None,
    dataset: Annotated[str | None, typer.Option(help="The dataset whose column names and units the file has.")] = None,
    form: OutputFormat = Format.TABLE,
) -> None:
    """Score a file of new patients, who need no outcome."""
    with _report_status():
        from wardhouse.score import score_file

        Workspace(directory).restrict_permissions()
        score_file(file, directory, models or [], dataset, form)


@app.command()
def freeze(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model that the last build fitted.")],
    directory: DirectoryArgument = CURRENT_DIRECTORY,
    analysis: Annotated[str | None, typer.Option(help="The analysis that fitted it, if several did.")] = None,
) -> None:
    """Save a fitted model, with a version, in DIR/library."""
    workspace = Workspace(directory)
    with _report_status(), workspace.acquire_lock():
        from wardhouse.freeze import freeze_model

        message = freeze_model(workspace, model, analysis)
    _print_result(message)


@app.command()
def report(directory: DirectoryArgument = CURRENT_DIRECTORY, min_count: MinCount = 5) -> None:
    """Write DIR/report/index.html from the published warehouse."""
    with _report_status() as progress:
        from wardhouse.report.page import write_report

        Workspace(directory).restrict_permissions()
        progress("Drawing the report")
        page = write_report(Workspace(directory), min_count=min_count)
    _print_result(f"Wrote {page}")


def _use_cluster(scheduler: str, progress: Callable[[str], None]) -> None:
    """dbt inherits the address. Connecting now shows any fault before the build has taken time."""
    from wardhouse.bridge.cluster import use_configured_cluster

    os.environ["WARDHOUSE_SCHEDULER"] = scheduler
    with use_configured_cluster():
        progress(f"Resampling will run on {scheduler}")


def _print_result(text: str) -> None:
    with _report_status():
        typer.echo(text)


@contextmanager
def _report_status(json_workspace: Workspace | None = None) -> Iterator[Callable[[str], None]]:
    """Gives a function that shows progress, and turns what the user can fix into a message and an exit status.

    With `json_workspace`, a failure in that workspace is also printed as JSON.
    """
    import duckdb

    from wardhouse.progress import Progress

    try:
        with Progress() as progress:
            yield progress.show_message
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except Exception as error:
        if not (isinstance(error, InputError | CommandError | OSError | duckdb.Error) or is_disk_full(error)):
            raise
        status, json_report = get_exit_status(error), ""
        if json_workspace:
            from wardhouse.redaction import redact_error

            message = redact_error(error, json_workspace)
            json_report = json.dumps(
                {"status": status.name.lower(), "exit_status": status, "message": message}, indent=2
            )
        is_written = [
            _write_stream(sys.stderr, f"Error: {error}\n"),
            _write_stream(sys.stdout, json_report and f"{json_report}\n"),
        ]
        raise typer.Exit(status if all(is_written) else ExitStatus.SYSTEM_ERROR) from None


def _write_stream(stream: TextIO, text: str) -> bool:
    """Write and flush `text`, and return whether that succeeded."""
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        # Python flushes the stream again on exit, and a second failure would make the exit status 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


app.command()(_report_status()(query))
app.command()(_report_status()(export))
