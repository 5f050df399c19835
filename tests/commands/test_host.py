"""File permissions, links, full disks and other properties of the machine, without a dbt build."""

import errno
import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import duckdb
import joblib
import psutil
import pytest
from typer.testing import CliRunner

from tests.studies import write_study
from wardhouse import workspace as workspace_module
from wardhouse.bridge import cohorts, numba_cache
from wardhouse.cli import app
from wardhouse.query import open_warehouse
from wardhouse.reading_commands import export
from wardhouse.resources import resolve_worker_count
from wardhouse.staged_files import inherit_permissions, stage_file, write_text_atomically
from wardhouse.workspace import Workspace

OTHER_ID = 4321
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another account or group")


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def invoke_cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def warehouse(tmp_path):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute("create schema core; create table core.patients as select 'P1' as patient_id")
    (tmp_path / "warehouse.duckdb").chmod(0o644)
    return tmp_path / "warehouse.duckdb"


@pytest.mark.parametrize("command", [["query", "select 1"], ["report"], ["export"], ["publish"]], ids=lambda c: c[0])
def test_the_next_command_restricts_workspace_permissions(tmp_path, command):
    write_study(tmp_path, "")
    for name in (".wardhouse/lock", "logs/dbt.log", "target/notes.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).parent.chmod(0o755)
        (tmp_path / name).touch()
    invoke_cli(*command, tmp_path)
    assert [get_mode(tmp_path / name) for name in (".wardhouse", "logs", "target")] == [0o700, 0o700, 0o755]


def test_ingest_restricts_the_directories_that_plain_dbt_writes(tmp_path):
    write_study(tmp_path, "datasets: {ward: {patients: {file: p.csv, id: id}}}", p_csv="id,age\n1,60\n")
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs").chmod(0o755)
    assert invoke_cli("ingest", tmp_path).exit_code == 0
    assert {get_mode(tmp_path / name) for name in (".wardhouse", "logs", "target")} == {0o700}


@pytest.mark.parametrize(
    ("mapping", "location"),
    [("index_time: admitted", "p.csv, row 2, column 'admitted'"), ("site: hospital", "wardhouse.yml, line 1")],
)
def test_json_output_locates_a_refused_cell_without_quoting_it(tmp_path, mapping, location):
    study = f"datasets: {{ward: {{patients: {{file: p.csv, id: id, {mapping}}}}}}}"
    write_study(tmp_path, study, p_csv="id,admitted,Jane Roe's\n1,Jane Roe's: 1950,1\n")
    result = invoke_cli("build", tmp_path, "--json")
    assert result.exit_code == 3
    assert f"stopped at {location}." in result.stdout
    assert "Roe" not in result.stdout
    assert "Jane Roe" in result.stderr
    assert "Jane Roe" in Workspace(tmp_path).error_log.read_text()


def test_json_output_keeps_a_message_about_the_study_file_alone(tmp_path):
    assert "dataset" in invoke_cli("build", write_study(tmp_path, "dataset: {}"), "--json").stdout


def test_a_path_that_duckdb_cannot_write_is_refused(tmp_path):
    assert "contains '?'" in invoke_cli("build", write_study(tmp_path / "why?", "")).stderr


@pytest.mark.parametrize(("warehouse_mode", "expected_mode"), [(0o644, 0o600), (0o600, 0o600), (0o640, 0o640)])
def test_a_patient_level_export_is_not_world_readable(warehouse, warehouse_mode, expected_mode):
    warehouse.chmod(warehouse_mode)
    export(warehouse, patient_level=True)
    assert get_mode(warehouse.parent / "patient_level_export/parquet/patients.parquet") == expected_mode


def test_a_query_spills_to_a_private_directory(warehouse):
    with open_warehouse(warehouse) as connection, open_warehouse(warehouse):
        connection.execute("set threads = 1; set memory_limit = '16MB'")
        connection.execute("create temp table spilled as select hash(range) from range(3000000)")
        [(spill_file,)] = connection.sql("select path from duckdb_temporary_files() limit 1").fetchall()
        assert get_mode(Path(spill_file).parent.parent) == 0o700
        assert list(warehouse.parent.iterdir()) == [warehouse]


@requires_root
def test_a_replaced_file_keeps_its_owner_group_and_mode(warehouse):
    os.chown(warehouse, OTHER_ID, OTHER_ID + 1)
    warehouse.chmod(0o440)
    os.utime(warehouse, (0, 0))
    with stage_file(warehouse) as staged:
        staged.write_text("new")
        assert get_mode(staged.parent) == 0o700
        inherit_permissions(staged, warehouse)
    status = warehouse.stat()
    assert (status.st_uid, status.st_gid, get_mode(warehouse)) == (OTHER_ID, OTHER_ID + 1, 0o440)
    assert status.st_mtime > 0


def raise_permission_error(*_arguments):
    raise PermissionError(errno.EACCES, "Access is denied")


@requires_root
def test_a_group_that_cannot_be_kept_is_an_error_if_it_grants_access(warehouse, tmp_path, monkeypatch):
    os.chown(warehouse, -1, OTHER_ID)
    monkeypatch.setattr(os, "chown", raise_permission_error)
    (tmp_path / "new").touch()
    inherit_permissions(tmp_path / "new", warehouse)
    warehouse.chmod(0o640)
    with pytest.raises(PermissionError, match=f"gid {OTHER_ID}"):
        inherit_permissions(tmp_path / "new", warehouse)


def test_a_blocked_rename_is_explained_and_leaves_no_staged_file(warehouse, monkeypatch):
    (warehouse.parent / ".partial-warehouse.duckdb-killed").mkdir()
    monkeypatch.setattr(Path, "replace", raise_permission_error)
    with pytest.raises(PermissionError, match="On Windows, close every program that has it open"):
        write_text_atomically(warehouse, "new")
    assert list(warehouse.parent.iterdir()) == [warehouse]


def run_cli(*arguments, **options):
    command = [sys.executable, "-m", "wardhouse", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)


@pytest.mark.parametrize("command", ["init", "demo", "export"])
def test_a_failed_write_exits_with_status_1_and_leaves_no_file(warehouse, tmp_path, command):
    (tmp_path / "p.csv").write_text("id,age\n1,60\n2,70\n")
    output_directory = tmp_path / "output"
    arguments = {
        "init": [output_directory, tmp_path / "p.csv"],
        "demo": [output_directory],
        "export": [warehouse, "--patient-level", "--format", "xlsx", "--to", output_directory],
    }
    result = run_cli(
        command,
        *arguments[command],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert "Traceback" not in result.stderr
    assert list(output_directory.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("arguments", [["query", "--list"], ["build", "absent", "--json"]], ids=["rows", "json"])
def test_full_standard_output_exits_with_status_1(tmp_path, arguments, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("w") as full:
        result = run_cli(*arguments, stdout=full)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert len(result.stderr.splitlines()) == 1


def test_the_default_worker_count_follows_the_cpu_limit(monkeypatch):
    monkeypatch.delenv("WARDHOUSE_WORKERS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    assert (resolve_worker_count(None), cohorts.get_worker_count(), resolve_worker_count(5)) == (3, 3, 5)


def test_a_read_only_installation_gets_a_private_numba_cache(tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()  # which even root cannot write into
    monkeypatch.setattr(numba_cache, "files", lambda _: tmp_path)
    monkeypatch.setattr(numba_cache.tempfile, "tempdir", str(tmp_path))

    def get_cache_directory():
        monkeypatch.setattr(numba_cache.os, "environ", {})
        numba_cache.configure_numba_cache()
        return Path(os.environ["NUMBA_CACHE_DIR"])

    first = get_cache_directory()
    assert (get_cache_directory(), get_mode(first)) == (first, 0o700)
    first.chmod(0o777)
    second = get_cache_directory()
    assert second != first
    assert get_mode(second) == 0o700


def test_the_copy_of_a_read_only_installation_is_writable(tmp_path, monkeypatch):
    installation = tmp_path / "installation"
    (installation / "models").mkdir(parents=True)
    (installation / "models" / "patients.sql").touch()
    (installation / "models").chmod(0o555)
    monkeypatch.setattr(workspace_module, "files", lambda _: installation)
    Workspace(tmp_path).write_dbt_project(1, "1GB")
    assert get_mode(tmp_path / ".wardhouse/packages/wardhouse/models") & stat.S_IWUSR


def test_the_dbt_process_exits_when_its_parent_is_killed_and_not_yet_reaped():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        script = (
            f"from wardhouse.dbt_process import _exit_with_parent; print(flush=True); _exit_with_parent({parent.pid})"
        )
        with subprocess.Popen(
            [sys.executable, "-c", script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as child:
            child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.3)
            parent.kill()
            assert child.wait(10) == 1
            assert psutil.Process(parent.pid).status() == psutil.STATUS_ZOMBIE
