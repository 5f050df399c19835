"""Writes an export to a directory. It replaces the last export there, and touches no other file."""

import stat
import tempfile
from pathlib import Path

import polars as pl

from ingest.errors import InputError
from wardhouse.export.contents import ExportTable
from wardhouse.output import FORMULA_START
from wardhouse.staged_files import inherit_permissions, stage_file, sync_file

_MANIFEST = ".wardhouse-export"


def write_files(tables: list[ExportTable], extension: str, output_directory: Path | None, warehouse: Path) -> str:
    has_patients = any(table.is_patient_level for table in tables)
    # A separate directory, so that sharing `export` shares no patient-level table.
    output_directory = (
        output_directory or warehouse.parent / ("patient_level_export" if has_patients else "export") / extension
    )
    if output_directory.is_file() or output_directory.suffix.lower() == f".{extension}":
        raise InputError(f"--to takes a directory to write the files in, and {output_directory} names a file.")
    # Group access without world access is never a default mode, so the user chose it.
    is_group_readable = warehouse.stat().st_mode & (stat.S_IRGRP | stat.S_IRWXO) == stat.S_IRGRP
    output_directory.mkdir(mode=0o700 if has_patients and not is_group_readable else 0o777, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=output_directory) as staging_directory:
        if extension == "xlsx":
            from wardhouse.export.workbook import write_workbook

            write_workbook(tables, Path(staging_directory) / "warehouse.xlsx")
        else:
            for table in tables:
                _WRITERS[extension](table, Path(staging_directory) / f"{table.name}.{extension}")
        written = list(Path(staging_directory).iterdir())
        for path in written:
            sync_file(path)
            if has_patients and is_group_readable:
                inherit_permissions(path, warehouse)
            elif has_patients:
                path.chmod(0o600)
        _replace_last_export(output_directory, written)
    return str(output_directory)


def _replace_last_export(output_directory: Path, written: list[Path]) -> None:
    """Delete every file of the previous export, as a stale one might hold patients or outdated results."""
    manifest, names = output_directory / _MANIFEST, {path.name for path in written}
    existing_names = {path.name for path in output_directory.iterdir()}
    previous_names = (
        existing_names.intersection(manifest.read_text(encoding="utf-8").splitlines()) if manifest.exists() else set()
    )
    if conflicts := sorted(name for name in names - previous_names if (output_directory / name).exists()):
        raise InputError(
            f"{output_directory / conflicts[0]} is not from an export, and would be overwritten. "
            "Choose another directory."
        )
    with stage_file(manifest) as staged_manifest:
        staged_manifest.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
        for name in previous_names - names:
            (output_directory / name).unlink()
    for path in written:
        path.replace(output_directory / path.name)


def _write_parquet(table: ExportTable, path: Path) -> None:
    table.rows.write_parquet(str(path.resolve()))


def _write_csv(table: ExportTable, path: Path) -> None:
    """Write `table` with a byte order mark, which Excel needs to detect UTF-8."""
    escaped = pl.col(pl.String).str.replace(FORMULA_START.pattern, "'$0")
    with path.open("wb") as stream:
        for index, block in enumerate(table.iter_blocks()):
            block.with_columns(escaped).rename(lambda name: FORMULA_START.sub(r"'\g<0>", name)).write_csv(
                stream,
                include_bom=index == 0,
                include_header=index == 0,
                quote_style="non_numeric",
                datetime_format="%Y-%m-%d %H:%M:%S%.f",
            )


_WRITERS = {"parquet": _write_parquet, "csv": _write_csv}
