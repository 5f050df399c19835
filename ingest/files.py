"""Finds a table's files, and its mapped columns in each."""

import fnmatch
import glob
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from ingest.documents import KeyPath
from ingest.errors import InputError, format_suggestion, wrap_read_errors
from ingest.heading_units import find_heading_unit
from ingest.mappings import FileMapping, TableMapping
from ingest.readers.archives import get_disk_path, get_single_member, is_zip, list_members
from ingest.readers.delimited import open_delimited
from ingest.readers.file_sets import open_file_set
from ingest.readers.parquet import open_parquet
from ingest.readers.redcap_forms import blank_unanswered_checkboxes
from ingest.readers.source import ColumnOrigin, Source, find_column_index
from ingest.readers.workbook import open_workbook
from ingest.size_limits import check_width
from ingest.study import Study


@dataclass(frozen=True)
class SourceFile:
    name: str  # as shown in messages and audit tables
    path: Path
    source: Source
    positions: Mapping[str, int]  # the index of each mapped column
    ignores_units: bool = False  # `heading_units: ignore`
    parts: Mapping[str, Path] = field(default_factory=dict)  # the files on disk that it is read from, by name

    def find_stated_unit(self, column: str, name: str, test_name: str | None = None) -> str | None:
        """Return the unit of the variable `name` in the column's type, a row of units, a heading or a description."""
        if self.ignores_units:
            return None
        position = self.positions[column]
        headings = filter(None, (test_name, column, self.source.titles.get(position)))
        units = (self.source.units.get(position), *(find_heading_unit(heading, name) for heading in headings))
        return next(filter(None, units), None)

    def find_origin(self, column: str) -> ColumnOrigin | None:
        return self.source.find_origin(self.positions[column]) if self.source.find_origin else None

    def locate_cell(self, row: int, column: str) -> tuple[str, int, str]:
        """Return the file, row and heading of a cell. Those of a computed one are the query's."""
        origin, index = self.find_origin(column), row - self.source.first_row
        if origin is None or origin.rows.file_indices[index] < 0:
            return self.name, row, column
        return origin.rows.file_names[origin.rows.file_indices[index]], int(origin.rows.rows[index]), origin.heading

    def create_error(self, column: str, problem: str, row: int | None = None) -> InputError:
        name, row, column = self.locate_cell(row, column) if row else (self.name, None, column)
        return InputError(f"{name}, {f'row {row}, ' if row else ''}column '{column}': {problem}")

    def compute_checksum(self) -> str:
        if self.source.compute_checksum:
            return self.source.compute_checksum()
        if self.source.find_origin:
            return hashlib.sha256(repr(sorted(self.part_checksums.items())).encode()).hexdigest()
        return _hash_file(get_disk_path(self.path))

    @cached_property
    def part_checksums(self) -> dict[str, str]:
        return {name: _hash_file(path) for name, path in self.parts.items()} if self.source.find_origin else {}


def _hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def open_files(study: Study, key: KeyPath, table: TableMapping, columns: Mapping[str, KeyPath]) -> list[SourceFile]:
    """Open each file of `table`. `columns` maps each mapped column to its key path, relative to `key`."""
    opened = []
    for file in _iterate_files(study, key, table, list(columns)):
        positions = {}
        for column, column_key in columns.items():
            try:
                positions[column] = find_column_index(column, file.source.header)
            except ValueError as error:
                raise study.document.create_error((*key, *column_key), f"{file.name} {error}") from None
        opened.append(replace(file, positions=positions, ignores_units=bool(getattr(table, "heading_units", None))))
    return opened


def _iterate_files(study: Study, key: KeyPath, table: TableMapping, expected: list[str]) -> Iterator[SourceFile]:
    if table.query and not table.url:
        from ingest.queries.reader import open_query

        yield open_query(study, key, format_table_name(key, table), table.query, expected)
    elif table.url:
        from ingest.readers.database import open_query as open_database_query

        with wrap_read_errors(name := format_table_name(key, table)):
            source = _check_source(open_database_query(table.url, str(table.query), study.directory))
        yield SourceFile(name, study.directory / name, source, {})
    elif table.id_from_file_name:
        yield open_combined_files(study, table, resolve_file_names(study, (*key, "file"), table.file), expected)
    else:
        for name in resolve_file_names(study, (*key, "file"), table.file):
            yield open_combined_files(study, table, [name], expected)


def open_combined_files(study: Study, mapping: FileMapping, names: list[str], expected: list[str]) -> SourceFile:
    """Open the files `names`, which `mapping` lists, as one table."""
    open_file = partial(open_source, table=mapping, expected=expected)
    parts = list_disk_paths(study, names)
    if len(names) == 1 and not mapping.id_from_file_name:
        with wrap_read_errors(names[0]):
            return SourceFile(
                names[0], study.directory / names[0], open_file(study.directory / names[0]), {}, parts=parts
            )
    source = open_file_set(study.directory, names, open_file, mapping.id_pattern)
    return SourceFile(", ".join(mapping.file), study.directory, source, {}, parts=parts)


def list_disk_paths(study: Study, names: Iterable[str]) -> dict[str, Path]:
    """Return the paths on disk of the files `names`, by name. The members of a zip give the zip."""
    names_by_directory = defaultdict(list)
    for name in names:
        names_by_directory[os.path.dirname(name)].append(name)  # noqa: PTH120 (pathlib is slow for thousands)
    paths = {}
    for first, *others in names_by_directory.values():
        if (archive := get_disk_path(path := study.directory / first)) != path:
            paths[Path(first).parents[len(path.parts) - len(archive.parts) - 1].as_posix()] = archive
        else:
            paths |= {name: study.directory / name for name in (first, *others)}
    return paths


def format_table_name(key: KeyPath, table: TableMapping) -> str:
    """Return the name in messages of the table at `key`, which is a query or a set of files."""
    if table.file:
        return ", ".join(table.file)
    return f"the query for {' '.join(str(part + 1 if isinstance(part, int) else part) for part in key[1:])}"


def resolve_file_names(study: Study, key: KeyPath, patterns: list[str]) -> list[str]:
    names: dict[tuple[Path, str], str] = {}  # by the file on disk, and the member if that is a zip
    for pattern in patterns:
        if (study.directory / pattern).is_file():
            matches = [pattern]
        elif is_zip(archive := get_disk_path(study.directory / pattern)):
            member_pattern = (study.directory / pattern).relative_to(archive).as_posix()
            with wrap_read_errors(archive.name):
                member_names = list_members(archive)
            found = [member_pattern] if member_pattern in member_names else fnmatch.filter(member_names, member_pattern)
            if not found:
                raise study.document.create_error(
                    key, f"no file matches '{pattern}'. {format_suggestion(member_pattern, member_names)}"
                )
            archive, prefix = archive.resolve(), pattern.removesuffix(member_pattern)
            names |= {(archive, member): prefix + member for member in found}
            continue
        else:
            found = glob.glob(pattern, root_dir=study.directory, recursive=True)  # noqa: PTH207
            # Excel keeps a lock file named ~$... beside an open workbook.
            matches = sorted(m for m in found if (study.directory / m).is_file() and not Path(m).name.startswith("~$"))
        if not matches:
            directory = (study.directory / pattern).parent
            hint = (
                format_suggestion(Path(pattern).name, sorted(p.name for p in directory.glob("*")))
                if directory.is_dir()
                else ""
            )
            raise study.document.create_error(key, f"no file matches '{pattern}'. {hint}".strip())
        names |= {((study.directory / match).resolve(), ""): match for match in matches}
    return list(names.values())


def open_source(path: Path, table: FileMapping, expected: list[str]) -> Source:
    return _check_source(_open_file(get_single_member(path) if is_zip(path) else path, table, expected))


def _check_source(source: Source) -> Source:
    check_width(len(source.header))
    return blank_unanswered_checkboxes(source)


def _open_file(path: Path, table: FileMapping, expected: list[str]) -> Source:
    suffix = path.suffix.lower()
    if get_disk_path(path).stat().st_size == 0:
        raise InputError("the file is empty")
    if suffix in (".xpt", ".sas7bdat", ".dta", ".sav", ".zsav", ".por"):
        from ingest.readers.labelled import open_labelled

        return open_labelled(path, table.encoding)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return open_workbook(path, expected, table.sheet)
    if suffix in (".parquet", ".pq"):
        return open_parquet(path)
    if suffix in (".rda", ".rdata", ".rds"):
        from ingest.readers.r_data import open_r_data

        return open_r_data(path, table.sheet)
    return open_delimited(path, expected, table.encoding)
