"""A build: ingest, then dbt, then publish."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import duckdb

from ingest.documents import read_document
from ingest.history import load_history
from ingest.load import load_raw_tables
from ingest.study import STUDY_FILE, Study, load_study
from wardhouse.failures import CommandError, ExitStatus, is_disk_full_message
from wardhouse.freshness import InputSnapshot
from wardhouse.history import archive_published_build
from wardhouse.publish import publish_warehouse
from wardhouse.redaction import mark_sensitive_errors
from wardhouse.resources import get_database_settings
from wardhouse.workspace import Workspace, remove_database

ProgressCallback = Callable[[str], None]

_CHECK_PREFIX = "Invalid Input Error: "
_SLOW_STEPS = {"int_imputations": "Imputing", "int_fits": "Fitting", "int_evaluations": "Evaluating"}


def run_build(workspace: Workspace, workers: int, progress: ProgressCallback) -> None:
    datasets = read_document(workspace.directory / STUDY_FILE, STUDY_FILE, preserve_text=True).data.get("datasets")
    snapshot = InputSnapshot(workspace, datasets)
    run_ingest(workspace, load_study(workspace.directory), workers, progress)
    with mark_sensitive_errors():
        run_dbt(workspace, workers, progress)
    progress("Publishing")
    publish_warehouse(workspace, workers)
    snapshot.save_record()


def run_ingest(workspace: Workspace, study: Study, workers: int, progress: ProgressCallback) -> None:
    """The database takes its name only when whole, so that dbt can never build on half an ingest."""
    staged_database, previous_database = (
        workspace.private_directory / "ingest.duckdb",
        workspace.private_directory / "last_ingest.duckdb",
    )
    if workspace.build_database.exists():
        workspace.build_database.replace(previous_database)  # without its log, which holds only what dbt did
    remove_database(workspace.build_database)
    workspace.error_log.unlink(missing_ok=True)
    archive_published_build(workspace)
    settings = get_database_settings(workers)
    workspace.write_dbt_project(workers, str(settings["memory_limit"]))
    remove_database(staged_database)
    with duckdb.connect(staged_database, config=settings) as connection:
        connection.execute("set enable_progress_bar = false")
        with mark_sensitive_errors():
            load_raw_tables(study, connection, progress, previous_database)
        load_history(study, connection)
        connection.execute("checkpoint")  # on closing, a failure to write would pass in silence
    staged_database.replace(workspace.build_database)
    remove_database(previous_database)


def run_dbt(
    workspace: Workspace, workers: int, progress: ProgressCallback, arguments: Sequence[str] = ("build",)
) -> None:
    """In its own process, which releases the database when it ends."""
    results_path = workspace.private_directory / "target" / "run_results.json"
    results_path.unlink(missing_ok=True)
    # The user's dbt settings are for their other projects.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    environment |= {"WARDHOUSE_WORKERS": str(workers), "POLARS_MAX_THREADS": str(workers), "DO_NOT_TRACK": "1"}
    environment |= {"PYTHONUTF8": "1"}
    command = [sys.executable, "-P", "-m", "wardhouse.dbt_process", str(os.getpid()), *arguments]
    command += ["--profiles-dir", ".", "--fail-fast", "--no-use-colors"]
    command += ["--log-format", "json", "--log-format-file", "debug", "--log-level-file", "info"]
    command += ["--target-path", ".wardhouse/target", "--log-path", ".wardhouse/logs"]
    progress("Starting dbt")
    output = []
    with subprocess.Popen(
        command,
        cwd=workspace.directory,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            for line in process.stdout or []:
                message, step = parse_log_line(line)
                output.append(message)
                if step:
                    progress(step)
            process.wait()
        finally:
            process.kill()  # does nothing if it has exited
    if process.returncode:
        if disk_error := next(filter(is_disk_full_message, output), None):
            raise CommandError(
                ExitStatus.SYSTEM_ERROR, f"dbt cannot write to {workspace.private_directory}: {disk_error.strip()}"
            )
        raise _parse_dbt_failure(results_path, "\n".join(output[-20:]))


def parse_log_line(line: str) -> tuple[str, str | None]:
    """Return the message in a line of dbt's JSON log, and a progress message if the event starts a node.

    A line that is no event, such as a warning or a traceback from Python itself, is its own message.
    """
    try:
        event = json.loads(line)
        name, message, data = event["info"]["name"], event["info"]["msg"], event["data"]
    except (ValueError, KeyError, TypeError):
        return line.rstrip("\n"), None
    if name != "LogStartLine":
        return message, None
    step = _SLOW_STEPS.get(data.get("node_info", {}).get("node_name"), "Building")
    return message, f"{step} ({data['index']} of {data['total']})"


def _parse_dbt_failure(results_path: Path, last_output: str) -> CommandError:
    try:
        nodes = json.loads(results_path.read_text(encoding="utf-8"))["results"]
    except (OSError, ValueError):
        nodes = []
    for node in nodes:
        name, message = node["unique_id"].split(".")[2], node["message"] or ""
        if node["status"] == "error" and name.startswith("chk_") and _CHECK_PREFIX in message:
            return CommandError(
                ExitStatus.BAD_INPUT, re.sub(r"\n +", "\n", message.partition(_CHECK_PREFIX)[2]).strip()
            )
        if node["status"] == "fail":
            rows = f"{node['failures']} rows break it; .wardhouse/target/compiled has the query that lists them"
            return CommandError(ExitStatus.BUILD_FAILED, f"The dbt test {name} failed: {rows}.")
        if node["status"] == "error":
            return CommandError(ExitStatus.BUILD_FAILED, f"The dbt step {name} failed: {message}")
    return CommandError(ExitStatus.BUILD_FAILED, f"dbt stopped:\n{last_output}")
