"""Whatever happens to a build, readers see a whole warehouse and the next build succeeds. With real processes."""

import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import pytest

from tests.commands.ward import write_ward
from tests.studies import query_warehouse, run_wardhouse

pytestmark = pytest.mark.xdist_group("interruptions")

INTEGRITY_SQL = """
    select (select count(*) from core.patients), (select count(*) from marts.predictions),
        (select count(*) from audit.builds where is_current), models.lu(70, 50)
"""


def start_command(*arguments, **options):
    command = [sys.executable, "-m", "wardhouse", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for_step(process, step):
    assert any(line.startswith(step) for line in process.stderr)


def assert_warehouse_intact(directory):
    assert query_warehouse(directory, INTEGRITY_SQL) == [(300, 600, 1, 3)]


def time_command(*arguments):
    started = time.monotonic()
    run_wardhouse(*arguments)
    return time.monotonic() - started


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = write_ward(tmp_path_factory.mktemp("interruptions"))
    return directory, time_command("build", directory)


@pytest.fixture
def directory(built, tmp_path):
    return shutil.copytree(built[0], tmp_path / "copy")


@pytest.mark.slow
def test_kills_a_second_build_and_a_reader(built, directory):
    """Most kills land on publishing, the one step that touches what readers see."""
    rng = random.Random(1)
    kill_schedule = [("publish", rng.uniform(0, duration)) for duration in [time_command("publish", directory)] * 20]
    kill_schedule += [("build", rng.uniform(0, fraction * built[1])) for fraction in [0.15] * 6 + [1] * 2]
    for command, delay in kill_schedule:
        (directory / "wardhouse.yml").touch()
        with start_command(command, directory) as process:
            time.sleep(delay)
            process.kill()
        assert_warehouse_intact(directory)

    (directory / "wardhouse.yml").touch()
    before = query_warehouse(directory, "select build_id from audit.builds where is_current")
    # Not read-only, as a BI tool is by default: it locks the file, and leaves a log beside it.
    with duckdb.connect(directory / "warehouse.duckdb") as reader, start_command("build", directory) as first:
        reader.execute("create table scratch as select 1")
        wait_for_step(first, "Starting dbt")
        assert run_wardhouse("build", directory, expect_success=False).returncode == 6
        assert first.wait() == 0, first.stderr.read()
        assert reader.sql("select build_id from audit.builds where is_current").fetchall() == before
    assert_warehouse_intact(directory)
    assert query_warehouse(directory, "select build_id from audit.builds where is_current") != before
    assert query_warehouse(directory, "from duckdb_tables() where table_name = 'scratch'") == []


def test_publish_follows_links_to_another_volume_and_keeps_the_mode(directory):
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as volume:
        served, history = Path(volume, "served.duckdb"), Path(volume, "history")
        shutil.move(directory / "warehouse.duckdb", served)
        (directory / "warehouse.duckdb").symlink_to(served)
        shutil.rmtree(directory / "history")
        history.mkdir()
        (directory / "history").symlink_to(history)
        with duckdb.connect(served) as connection:
            connection.execute("delete from core.patients")
        served.chmod(0o640)
        run_wardhouse("publish", directory)
        assert (directory / "warehouse.duckdb").is_symlink()
        assert_warehouse_intact(directory)
        assert sorted(Path(volume).iterdir()) == [history, served]
        assert [path.stat().st_mode & 0o777 for path in (served, *history.iterdir())] == [0o640, 0o640]


@pytest.mark.parametrize(("command", "kilobytes"), [("publish", 64), ("publish", 700), ("build", 200)])
def test_a_full_disk_leaves_the_warehouse_intact(directory, command, kilobytes):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1024,) * 2)

    before = (directory / "warehouse.duckdb").read_bytes()
    with start_command(command, directory, preexec_fn=limit_file_size) as process:
        _, errors = process.communicate()
    assert process.returncode == 1
    assert "Traceback" not in errors
    assert (directory / "warehouse.duckdb").read_bytes() == before
    run_wardhouse("publish" if command == "publish" else "ingest", directory)
    assert_warehouse_intact(directory)
