"""Loads what a build is compared with: earlier builds, the study's limits, and the workspace's other files."""

import hashlib

import duckdb
import pyarrow.parquet

from ingest import raw
from ingest.errors import InputError, NewerFormatError
from ingest.model_files import LIBRARY_DIRECTORY
from ingest.study import Study
from ingest.versions import FORMAT_VERSION, HISTORY_DIRECTORY


def load_history(study: Study, connection: duckdb.DuckDBPyConnection) -> None:
    for path in sorted((study.directory / HISTORY_DIRECTORY).glob("build_*.parquet")):
        try:
            with path.open("rb") as stream:
                build = pyarrow.parquet.read_table(stream)
            if (version := build["format_version"][0].as_py()) > FORMAT_VERSION:
                raise NewerFormatError(path, version)
            connection.register("past_build", build)
            connection.execute("insert into raw.past_builds by name from past_build")
        except (pyarrow.ArrowException, duckdb.Error, LookupError):
            raise InputError(f"{path} is damaged. Restore it, or move it away to lose that build's history.") from None
    workspace_files = [*study.directory.glob(f"{LIBRARY_DIRECTORY}/*.y*ml"), *study.directory.glob("models/**/*.sql")]
    checksums = [
        {
            "file_name": path.relative_to(study.directory).as_posix(),
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        }
        for path in workspace_files
    ]
    raw.insert_rows(connection, "other_inputs", checksums)
    raw.insert_rows(connection, "limits", (dict(limit, position=i) for i, limit in enumerate(study.limits, 1)))
