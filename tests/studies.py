"""Small studies for tests: written to a directory, then built by the command line or, quicker, inline."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import duckdb

from ingest.errors import InputError
from ingest.load import load_raw_tables
from ingest.study import load_study
from wardhouse.inline_dbt import InlineProject

ROOT = Path(__file__).parent.parent
PUBLIC_DATA = Path(os.environ.get("WARDHOUSE_PUBLIC_DATA", ROOT.parent / "shared" / "data"))


def write_study(directory, study, **files):
    """A keyword names a file, with its last underscore for the dot: `labs_csv` is labs.csv."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "wardhouse.yml").write_text(textwrap.dedent(study), encoding="utf-8")
    for keyword, content in files.items():
        data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        (directory / ".".join(keyword.rsplit("_", 1))).write_bytes(data)
    return directory


class InlineStudy:
    """Ingests a study, and builds whichever SQL models a query names in braces: `from {baseline}`."""

    def __init__(self, directory):
        self.connection = duckdb.connect(config={"threads": 1})
        load_raw_tables(load_study(directory), self.connection, lambda _: None)
        self._project = InlineProject(self.connection)
        self.run_check("chk_inputs")

    def __getitem__(self, model):
        return self._project.ref(model)

    def provide_model(self, model, query):
        """Use the rows of `query` for `model`, as a Python model needs."""
        self._project.provide_model(model, query.format_map(self))

    def run_check(self, model):
        if problems := self.fetch_rows(f"select message from {{{model}}} order by 1"):
            raise InputError("\n".join(message for (message,) in problems))

    def fetch_rows(self, query):
        return self.connection.sql(query.format_map(self)).fetchall()


def run_wardhouse(*arguments, cwd=None, expect_success=True):
    command = [sys.executable, "-m", "wardhouse", *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert "Traceback" not in result.stderr, result.stderr
    assert (result.returncode == 0) == expect_success, result.stdout + result.stderr
    return result


def query_warehouse(directory, query):
    with duckdb.connect(directory / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(query).fetchall()
