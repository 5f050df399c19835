import gc
import os
import sys
from functools import cache
from pathlib import Path

import jinja2
import pytest
from filelock import FileLock

from ingest import definitions, model_files
from ingest.documents import read_document
from tests.studies import ROOT, run_wardhouse


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """The same directory in every test process."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session")
def demo(shared_folder):
    """A built demo, which no test may change. WARDHOUSE_DEMO names one that is built already."""
    directory = Path(os.environ.get("WARDHOUSE_DEMO") or shared_folder / "demo")
    with FileLock(shared_folder / "demo.lock"):
        if not (directory / "warehouse.duckdb").exists():
            run_wardhouse("demo", directory)
    return directory


@pytest.fixture(scope="session", autouse=True)
def memoize_unchanged_sources():
    """Hundreds of tests would otherwise each parse and compile the same published models and SQL templates."""
    read_packaged = cache(model_files.read_document)
    build_catalog_row, compile_template = definitions.build_catalog_row, jinja2.Environment.compile
    rows, templates = {}, {}

    def read_model_file(path, name, **options):
        return (read_packaged if path.is_relative_to(ROOT / "dbt_project") else read_document)(path, name, **options)

    def get_catalog_row(name, model):
        if (key := (name, model.model_dump_json())) not in rows:
            rows[key] = build_catalog_row(name, model)
        return rows[key]

    def get_template_code(environment, source, *arguments, **options):
        if arguments or options or environment.optimized:  # not one of InlineProject's
            return compile_template(environment, source, *arguments, **options)
        if source not in templates:
            templates[source] = compile_template(environment, source)
        return templates[source]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model_files, "read_document", read_model_file)
        patch.setattr(definitions, "build_catalog_row", get_catalog_row)
        patch.setattr(jinja2.Environment, "compile", get_template_code)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process builds the demo and runs its tests, first, while the others get on with the rest."""
    for item in items:
        if "demo" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("demo"))


@pytest.fixture(autouse=True)
def release_the_demo(request):
    """DuckDB waits for ever to reopen a file while a relation of a closed connection is still alive."""
    if "demo" in request.fixturenames:
        sys.last_value = sys.last_traceback = sys.last_exc = None  # a failed test's frames
        gc.collect()
