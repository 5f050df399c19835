"""Detects changed files from their metadata, without reading them."""

import hashlib
import sysconfig
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

_PACKAGES = ("wardhouse", "ingest", "py_models", "dbt_project")


def fingerprint_files(paths: Iterable[Path]) -> str:
    """Compare ctime as well as mtime, because a copy can preserve mtime."""
    watched = {item for path in paths for item in (path, *find_label_catalogs(path))}
    stats = [(str(path), path.stat()) for path in sorted(watched)]
    signatures = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) for name, stat in stats]
    return hashlib.sha256(repr(signatures).encode()).hexdigest()


def find_label_catalogs(path: Path) -> list[Path]:
    """Return the SAS catalogs beside `path`. They hold its value labels, and the study file does not list them."""
    if path.suffix.lower() not in (".sas7bdat", ".xpt"):
        return []
    return [item for item in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")) if item.is_file()]


def fingerprint_code() -> str:
    """Return a fingerprint of Wardhouse's own files and of every installed library."""
    sources = [path for package in _PACKAGES for path in Path(str(files(package))).rglob("*.*")]
    code = [path for path in sources if "__pycache__" not in path.parts]
    return fingerprint_files([*code, *Path(sysconfig.get_path("purelib")).glob("*.dist-info")])
