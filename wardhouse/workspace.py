"""A workspace's layout: the user's files, and the private directory where builds happen."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from ingest.errors import InputError
from wardhouse.failures import CommandError, ExitStatus
from wardhouse.staged_files import write_text_atomically

_GENERATED_HEADER = "# Written by `wardhouse ingest`, so that plain `dbt build` works here. Edits are overwritten.\n"

_PROJECT_YAML = """\
name: workspace
profile: wardhouse
model-paths: [models]
packages-install-path: .wardhouse/packages
clean-targets: [target/compiled, target/run]  # not target itself, which dbt would recreate open to others
flags:
  send_anonymous_usage_stats: false
"""

# With external access off, no SQL in a study file can read a file or reach the network.
# dbt-duckdb derives the database's name by parsing the path as a URL, which `#` cuts short. It accepts another
# name only for an attachment, and attaching under the name that is already open does nothing.
_PROFILE_TEMPLATE = """\
wardhouse:
  target: build
  outputs:
    build:
      type: duckdb
      path: {path}
      database: build
      attach: [{{path: ':memory:', alias: build}}]
      schema: marts
      threads: 1
      config_options:
        enable_external_access: false
        threads: "{{{{ env_var('WARDHOUSE_WORKERS', '{cores}') }}}}"
        memory_limit: {memory_limit}
        preserve_insertion_order: false
        max_vacuum_tasks: 0  # keeps the small row groups of omics
"""

_EXCLUDED_NAMES = {"__pycache__", "__init__.py", "library"}
# The directories that plain `dbt build` writes, each with its file that quotes refused cells.
_DBT_OUTPUT_FILES = {"logs": "dbt.log", "target": "run_results.json"}


@dataclass(frozen=True)
class Workspace:
    directory: Path

    @property
    def warehouse(self) -> Path:
        return self.directory / "warehouse.duckdb"

    @property
    def private_directory(self) -> Path:
        return self.directory / ".wardhouse"

    @property
    def build_database(self) -> Path:
        return self.private_directory / "build.duckdb"

    @property
    def error_log(self) -> Path:
        return self.private_directory / "last_error.txt"

    def restrict_permissions(self) -> None:
        """Make the existing directories that hold working copies of patient data owner-only."""
        used_by_dbt = [name for name, file in _DBT_OUTPUT_FILES.items() if os.path.exists(self.directory / name / file)]  # noqa: PTH110
        if os.path.exists(self.private_directory):  # noqa: PTH110 (Path.exists raises inside another account's directory)
            for directory in (self.private_directory, *(self.directory / name for name in used_by_dbt)):
                _restrict_directory(directory)

    def restrict_dbt_directories(self) -> None:
        """Make `logs` and `target` owner-only even if dbt has not written to them yet."""
        for name in _DBT_OUTPUT_FILES:
            _restrict_directory(self.directory / name)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        if not (self.directory / "wardhouse.yml").is_file():
            raise InputError(
                f"There is no wardhouse.yml in {self.directory}. `wardhouse demo` writes one to copy from."
            )
        if "?" in str(self.private_directory.resolve()):
            raise InputError(f"DuckDB cannot write under a path that contains '?'; rename {self.directory.resolve()}.")
        self.private_directory.mkdir(mode=0o700, exist_ok=True)
        self.restrict_permissions()
        (self.private_directory / ".gitignore").write_text("*\n")
        try:
            with FileLock(self.private_directory / "lock", timeout=0):
                yield
        except Timeout:
            raise CommandError(
                ExitStatus.BUSY, f"Another build is running in {self.directory}; try again when it has finished."
            ) from None

    def write_dbt_project(self, cores: int, memory_limit: str) -> None:
        """The workspace is the root project, so its own models build too; Wardhouse is a package, and a copy."""
        # dbt renders the profile as Jinja, so the path goes in as a Jinja string, inside a YAML one.
        as_jinja = json.dumps(str(self.build_database.resolve()), ensure_ascii=False).replace("{", r"\x7b")
        quoted_path = json.dumps("{{ " + as_jinja + " }}", ensure_ascii=False)
        profile = _PROFILE_TEMPLATE.format(path=quoted_path, cores=cores, memory_limit=memory_limit)
        for name, text in (("dbt_project.yml", _PROJECT_YAML), ("profiles.yml", profile)):
            path = self.directory / name
            if path.exists() and not _GENERATED_HEADER.startswith(
                path.read_text(encoding="utf-8")[: len(_GENERATED_HEADER)]
            ):
                raise InputError(f"{path} is not Wardhouse's own, and would be overwritten; move it elsewhere.")
            write_text_atomically(path, _GENERATED_HEADER + text)
        for name in _DBT_OUTPUT_FILES:
            with suppress(FileExistsError):
                (self.directory / name).mkdir(mode=0o700)
        package = self.private_directory / "packages" / "wardhouse"
        shutil.rmtree(package, ignore_errors=True)
        # Not copytree, whose copy of a read-only installation is read-only too, and cannot be deleted.
        installation = Path(str(files("dbt_project")))
        for source in filter(Path.is_file, installation.rglob("*")):
            relative_path = source.relative_to(installation)
            if _EXCLUDED_NAMES.isdisjoint(relative_path.parts):
                (package / relative_path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, package / relative_path)


def _restrict_directory(directory: Path) -> None:
    mode = directory.stat().st_mode
    if os.name == "posix" and stat.S_ISDIR(mode) and mode & 0o077:
        try:
            directory.chmod(mode & ~0o077)
        except OSError as error:  # another account's, or on a volume that is read-only or has no modes
            print(
                f"Warning: {directory} is open to other accounts, and chmod failed: {error.strerror}.", file=sys.stderr
            )


def remove_database(path: Path) -> None:
    """With its log, which DuckDB would otherwise replay into the next file of that name, and what it spilled."""
    shutil.rmtree(path.with_name(path.name + ".tmp"), ignore_errors=True)
    path.with_name(path.name + ".wal").unlink(missing_ok=True)
    path.unlink(missing_ok=True)
