import os

import pytest

from wardhouse.freshness import InputSnapshot, is_up_to_date
from wardhouse.workspace import Workspace

DATASETS = {
    "ward": {"patients": {"file": ["data/part*.csv", "it [1].csv", "all.zip/a*.csv", "b.sas7bdat"], "id": "ID"}}
}


@pytest.fixture
def workspace(tmp_path):
    for name in (
        "wardhouse.yml",
        "warehouse.duckdb",
        "data/part1.csv",
        "it [1].csv",
        "all.zip",
        "b.sas7bdat",
        ".wardhouse/lock",
        "library/a.yml",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("one")
    InputSnapshot(Workspace(tmp_path), DATASETS).save_record()
    return Workspace(tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "wardhouse.yml",
        "warehouse.duckdb",
        "data/part1.csv",
        "data/part2.csv",
        "it [1].csv",
        "library/b.yml",
        "all.zip",
        "formats.sas7bcat",
    ],
)
def test_any_change_is_detected_even_at_the_same_size_and_mtime(workspace, name):
    assert is_up_to_date(workspace)
    path, replacement = workspace.directory / name, workspace.directory / "new"
    replacement.write_text("two")
    if path.exists():
        os.utime(replacement, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
    replacement.replace(path)
    assert not is_up_to_date(workspace)


def test_other_files_do_not_matter(workspace):
    (workspace.directory / "data" / "notes.txt").write_text("one")
    assert is_up_to_date(workspace)


def test_a_database_is_always_read_again(workspace):
    (workspace.private_directory / "last_build.json").unlink()
    InputSnapshot(workspace, {"ward": {"patients": {"url": "postgresql://localhost/ward"}}}).save_record()
    assert not is_up_to_date(workspace)
