"""Reads the tables of a standard export, whose files are named after them."""

from collections.abc import Collection, Mapping
from pathlib import Path

from ingest.drafting.samples import TableSample, read_samples
from ingest.errors import InputError
from ingest.readers.source import normalize_heading


def index_tables(paths: Collection[Path]) -> dict[str, Path]:
    """Map each table's name, in lower case, to the first of `paths` that has it."""
    return {path.name.split(".")[0].lower(): path for path in reversed(list(paths))}


def read_named_tables(
    paths: Mapping[Path, str], columns: Mapping[str, list[str]], required: Collection[str], standard: str
) -> tuple[dict[str, TableSample], list[str]]:
    """Return a sample, with lower-case headings, of each table in `columns`, and an error for each that is empty.

    `columns` gives the columns that `standard` requires of each table. A `required` table must have rows.
    """
    tables, samples, errors = index_tables(paths), {}, []
    for table in filter(tables.get, columns):
        found, file_errors = read_samples(tables[table], paths[tables[table]], columns[table])
        errors += file_errors
        if found:
            if absent := [column for column in columns[table] if not found[0].find_column(column)]:
                raise InputError(f"{found[0].name} has no column '{absent[0]}', which {standard} has.")
            samples[table] = found[0].rename_columns(normalize_heading)
        elif table in required or not file_errors[0].endswith("but no rows."):
            raise InputError("\n".join(file_errors))
    return samples, errors


def describe_unused_files(paths: Collection[Path], used: Collection[Path | None]) -> list[str]:
    """Return a note that names those of `paths` that are not in `used`, if there are any."""
    unused = [path.name for path in paths if path not in used]
    return [f"These files are left out: {', '.join(unused)}."] if unused else []
