"""Finds each table's files, and opens those that have to be read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ingest.documents import KeyPath
from ingest.fields import Field, get_filter_columns, get_mapped_columns, iterate_fields, list_columns
from ingest.files import SourceFile, format_table_name, list_disk_paths, open_files, resolve_file_names
from ingest.heading_units import resolve_unit
from ingest.ingest_cache import IngestCache
from ingest.mappings import DateRules, MeasurementMapping, PatientMapping, RowMapping
from ingest.queries.reader import resolve_source_files
from ingest.study import Study

_INHERITED_KEYS = (
    "fill_down",
    "encoding",
    "decimal",
    "value_labels",
    "heading_units",
    "summary_rows",
    "converted_dates",
    *DateRules.model_fields,
)


@dataclass(frozen=True)
class TableFile:
    name: str
    fingerprint: str | None
    opened: SourceFile | None  # None if the cache has its rows
    fields: list[Field]  # the mapped fields of an opened file, with the units that it states


@dataclass(frozen=True)
class OpenTable:
    dataset: str
    kind: str
    mapping: RowMapping
    files: list[TableFile]


def open_tables(study: Study, name: str, cache: IngestCache) -> Iterator[OpenTable]:
    """Open the tables of the dataset `name`. Only headers are read, so that a misspelt column fails early."""
    dataset = study.datasets[name]
    patients, patient_files = dataset.patients, list[TableFile]()
    for table_key, table in [(("patients",), patients), *dataset.list_record_tables()]:
        if table.file and (table.file, table.sheet) == (patients.file, patients.sheet):
            table = table.model_copy(
                update={key: getattr(table, key) or getattr(patients, key) for key in _INHERITED_KEYS}
            )
        key = ("datasets", name, *table_key)
        if not get_mapped_columns(table):
            raise study.document.create_error(key, "no column is mapped.")
        if not table.file and not table.query:
            raise study.document.create_error((*key, "file"), "no file is named.")
        if isinstance(table, MeasurementMapping) and table.birth_date and not patients.index_time:
            raise study.document.create_error((*key, "birth_date"), "an age needs the patients' 'index_time'.")
        files = list(
            _iterate_table_files(study, key, table, cache, patient_files if _needs_patient_rows(table) else [])
        )
        if isinstance(table, PatientMapping):
            if table.repeats and len(files) > 1:
                raise study.document.create_error((*key, "repeats"), "a patient's stays must all be in one file.")
            patient_files = files
        yield OpenTable(name, str(table_key[0]), table, files)


def apply_stated_unit(file: SourceFile, table: RowMapping, field: Field) -> Field:
    """Reconcile the declared unit of `field` with any that `file` states. Raises `InputError` if they conflict."""
    birth_date = getattr(table, "birth_date", None)
    if not field.is_number or (birth_date and field.column in list_columns(birth_date)):
        return field
    if not (stated := file.find_stated_unit(field.column, str(field.name), field.test_name)):
        return field
    try:
        return replace(field, unit=resolve_unit(str(field.name), field.unit, stated), has_stated_unit=True)
    except ValueError as error:
        test = f"for the test '{field.test_name}', " if field.test_name else ""
        hint = "Give the right 'unit:'; if the file is wrong, add 'heading_units: ignore' to the table."
        raise file.create_error(field.column, f"{test}{error}. {hint}") from None


def _resolve_fields(study: Study, key: KeyPath, table: RowMapping, file: SourceFile) -> list[Field]:
    """Return the table's fields with the units that `file` states, and check that no variable lacks a unit."""
    fields = [apply_stated_unit(file, table, field) for field in iterate_fields(table, study.variables)]
    names_with_units = {field.name for field in fields if field.has_stated_unit and field.test_name is None}
    for name, column in getattr(table, "variables", {}).items():
        try:
            column.check_variable(name, has_unit_column=name in names_with_units)
        except ValueError as error:
            raise study.document.create_error((*key, "variables", name), str(error)) from None
    return fields


def _needs_patient_rows(table: RowMapping) -> bool:
    return not table.id_column or any(getattr(table, key, None) for key in ("birth_date", "unknown_patients"))


def _list_parts(study: Study, key: KeyPath, table: RowMapping) -> list[tuple[str, RowMapping, list[str]]]:
    """Return the parts of `table` that are read and cached apart: (name, mapping, the files that its rows rest on)."""
    if table.query:
        files = resolve_source_files(study, key, table.query).values()
        return [(format_table_name(key, table), table, [name for names in files for name in names])]
    names = resolve_file_names(study, (*key, "file"), table.file)
    if table.id_from_file_name:
        return [(format_table_name(key, table), table, names)]
    is_one_group = isinstance(table, PatientMapping) and _needs_patient_rows(table)
    return [(name, table.model_copy(update={"file": [name]}), names if is_one_group else [name]) for name in names]


def _iterate_table_files(
    study: Study, key: KeyPath, table: RowMapping, cache: IngestCache, dependencies: list[TableFile]
) -> Iterator[TableFile]:
    columns = get_filter_columns(table) | get_mapped_columns(table)
    if table.url:  # a database's rows cannot be fingerprinted, so it is never cached
        for file in open_files(study, key, table, columns):
            yield TableFile(file.name, None, file, _resolve_fields(study, key, table, file))
        return
    dataset = study.datasets[str(key[1])]
    inherited = [file.fingerprint for file in dependencies]
    settings = (
        key[1:3],
        table.model_dump(exclude={"file"}),
        list(iterate_fields(table, study.variables)),
        inherited,
        dataset.patients.person,
        dataset.sources if table.query else None,
    )
    for name, part, group_names in _list_parts(study, key, table):
        paths = list_disk_paths(study, group_names).values()
        fingerprint = cache.compute_fingerprint(
            paths, name, group_names, settings, table.merge_defaults(dataset), dataset.time_zone
        )
        if None in inherited:
            fingerprint = None
        if fingerprint in cache:
            yield TableFile(name, fingerprint, None, [])
        else:
            file = open_files(study, key, part, columns)[0]
            yield TableFile(name, fingerprint, file, _resolve_fields(study, key, table, file))
