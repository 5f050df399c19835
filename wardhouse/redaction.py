"""Keeps cell values and patient ids out of the failure message in `--json` output, which schedulers store."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from ingest.readers.archives import get_disk_path
from ingest.study import STUDY_FILE
from wardhouse.failures import is_disk_full
from wardhouse.workspace import Workspace

_CODE_LOCATION = re.compile(rf"{re.escape(STUDY_FILE)}, line \d+|The dbt (?:step|test) \w+")
_DATA_LOCATION = re.compile(
    r"(?P<file>.+?)(?P<row>, row \d+)?(?P<column>, column '(?P<heading>.*?)')?(?:[:,] | cannot )"
)
_QUERY_NAME = re.compile(r"the query for [\w ]+")
_SENSITIVE_NOTE = "This message may quote patient data."


@contextmanager
def mark_sensitive_errors() -> Iterator[None]:
    """Mark any exception from the block, which reads patient data, for `redact_error`."""
    try:
        yield
    except Exception as error:
        error.add_note(_SENSITIVE_NOTE)
        raise


def redact_error(error: Exception, workspace: Workspace) -> str:
    """Return a message for `error` that holds no patient data.

    A marked message can quote a value anywhere, so only the locations that its lines begin with are kept, and the
    whole of it goes to `workspace.error_log`.
    """
    message = str(error)
    if _SENSITIVE_NOTE not in getattr(error, "__notes__", ()) and not isinstance(error, duckdb.Error):
        return message
    if is_disk_full(error):
        return f"A disk is full; standard error has the details. The workspace is {workspace.directory}."
    with suppress(OSError):
        workspace.error_log.write_text(f"{message}\n", encoding="utf-8")
    study_text = (workspace.directory / STUDY_FILE).read_text(encoding="utf-8", errors="replace")
    locations = dict.fromkeys(
        filter(None, (_find_location(line, workspace, study_text) for line in message.splitlines()))
    )
    return (
        f"The build stopped{' at ' if locations else ''}{'; '.join(locations)}. The cause may quote patient data, "
        f"so it is only on standard error and in {workspace.error_log}."
    )


def _find_location(line: str, workspace: Workspace, study_text: str) -> str | None:
    if match := _CODE_LOCATION.match(line):
        return match[0].removeprefix("The ")
    if not (match := _DATA_LOCATION.match(line)):
        return None
    is_source = bool(_QUERY_NAME.fullmatch(match["file"]))
    with suppress(OSError):  # text that is too long for a file name
        is_source |= get_disk_path(workspace.directory / match["file"]).is_file()
    if not is_source:
        return None
    # A heading that the study file does not name can be a sample's id.
    column = match["column"] if match["heading"] and match["heading"] in study_text else ""
    return f"{match['file']}{match['row'] or ''}{column}"
