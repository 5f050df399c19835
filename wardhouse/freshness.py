"""Tells, without reading them, whether anything that the published warehouse rests on has changed."""

import glob
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ingest.file_fingerprints import fingerprint_code, fingerprint_files
from ingest.readers.archives import get_disk_path, is_zip
from wardhouse.workspace import Workspace

_WORKSPACE_PATTERNS = ("wardhouse.yml", "library/*", "models/**/*", "macros/**/*", "seeds/**/*", "tests/**/*")
_PUBLISHED_PATTERNS = ("warehouse.duckdb", "warehouse.duckdb.wal", "history/*")


class InputSnapshot:
    """Take it before the files are read, so that one that changes during a build is read again by the next."""

    def __init__(self, workspace: Workspace, datasets: Any) -> None:
        """Any text of the study's datasets that names files is watched, so no kind of table can be overlooked."""
        self._workspace = workspace
        self._patterns = sorted(set(_iter_strings(datasets)))
        self._input_state = _get_input_state(workspace, self._patterns)

    def save_record(self) -> None:
        if "url" not in self._patterns:  # nothing shows that a database is unchanged
            published = fingerprint_files(_glob_files(self._workspace.directory, _PUBLISHED_PATTERNS))
            record = {"patterns": self._patterns, "inputs": self._input_state, "published": published}
            _get_record_path(self._workspace).write_text(json.dumps(record), encoding="utf-8")


def is_up_to_date(workspace: Workspace) -> bool:
    try:
        record = json.loads(_get_record_path(workspace).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    published = fingerprint_files(_glob_files(workspace.directory, _PUBLISHED_PATTERNS))
    return bool(
        record["published"] == published and record["inputs"] == _get_input_state(workspace, record["patterns"])
    )


def _get_record_path(workspace: Workspace) -> Path:
    return workspace.private_directory / "last_build.json"


def _get_input_state(workspace: Workspace, patterns: list[str]) -> str:
    generated_paths = set(_glob_files(workspace.directory, (*_PUBLISHED_PATTERNS, "dbt_project.yml", "profiles.yml")))
    input_paths = (
        path
        for path in _glob_files(workspace.directory, [*_WORKSPACE_PATTERNS, *patterns])
        if path not in generated_paths
    )
    return fingerprint_files(input_paths) + fingerprint_code()


def _glob_files(directory: Path, patterns: Iterable[str]) -> Iterator[Path]:
    for pattern in patterns:
        if is_zip(archive := get_disk_path(directory.resolve() / pattern)):
            yield archive
        for variant in {pattern, glob.escape(pattern)}:
            paths = (directory.resolve() / name for name in glob.iglob(variant, root_dir=directory, recursive=True))  # noqa: PTH207
            yield from filter(Path.is_file, paths)


def _iter_strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in value if key == "url")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _iter_strings(item)
    elif value is not None:
        yield str(value)
