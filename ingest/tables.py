"""Loads a dataset's tables, file by file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from duckdb import DuckDBPyConnection
from pydantic import BaseModel

from ingest import dictionary, raw
from ingest.birth_dates import replace_with_ages
from ingest.cells import list_tests, load_cells
from ingest.datasets import Dataset
from ingest.date_plausibility import check_date_outliers
from ingest.decimal_marks import resolve_decimal_mark
from ingest.errors import InputError, format_suggestion
from ingest.fields import (
    Field,
    find_dictionary_field,
    get_filter_columns,
    get_mapped_columns,
    iterate_fields,
    list_columns,
    list_time_columns,
)
from ingest.files import SourceFile
from ingest.heading_units import are_equivalent
from ingest.identifiers import check_id_variants, check_ids
from ingest.ingest_cache import IngestCache
from ingest.mappings import (
    Coding,
    EventMapping,
    MeasurementMapping,
    PatientMapping,
    RecordMapping,
    RowMapping,
    TableMapping,
)
from ingest.merged_cells import fill_merged_cells
from ingest.non_patient_rows import add_label_column, check_non_patient_rows
from ingest.patient_rows import load_patient_rows, number_repeated_rows
from ingest.readers.source import normalize_heading
from ingest.record_times import compile_record_times
from ingest.row_filters import drop_unassigned_rows, filter_rows, keep_earliest_rows
from ingest.row_origins import store_row_origins
from ingest.staging import StagedFile, stage_file
from ingest.study import Study
from ingest.table_files import OpenTable, TableFile
from ingest.times import TimeExpressions, parse_times
from ingest.typed_cells import scale_percentages
from ingest.unmapped_tests import list_other_fields
from ingest.value_labels import apply_labels

# A table of more files than this has only its combined checksum in `audit.builds`.
_MAX_LISTED_CHECKSUMS = 100


class _FileMetadata(BaseModel):
    """The ids of a file's rows in `raw`, and the other results of reading it that the cache must restore."""

    file_id: int
    field_ids: list[int]
    n_rows: int
    notes: tuple[str, ...]
    tests: list[str]
    # Each column of times, with whether it has any with a time zone, and any without.
    times: list[tuple[str, bool, bool]]


class DatasetLoader:
    """Loads the tables of one dataset. The patients table must be loaded first."""

    def __init__(self, connection: DuckDBPyConnection, study: Study, name: str, cache: IngestCache) -> None:
        self._connection = connection
        self._study = study
        self._name = name
        self._cache = cache
        self._dataset: Dataset = study.datasets[name]
        self._patient_file_ids: dict[str, int] = {}
        self._notes: set[str] = set()
        self._has_zones = self._has_naive_times = False
        self._times_read: dict[str, list[tuple[str, bool, bool]]] = defaultdict(list)

    def load_table(self, table: OpenTable) -> None:
        mapping, opened = table.mapping, [file.opened for file in table.files if file.opened]
        self._times_read.clear()
        if isinstance(mapping, PatientMapping) and mapping.id is None and opened:
            # Ids are made from the rows of all the files together.
            for file in opened:
                staged = self._stage_file(file, mapping)
                self._load_patient_rows(staged, mapping)
            number_repeated_rows(staged, min(self._patient_file_ids.values()))
        results = [self._load_file(file, table) for file in table.files]
        notes = [note for item in results for note in item.notes]
        self._add_notes(
            note[0].upper() + note[1:] if mapping.query and not mapping.url else f"The {table.kind} in {note}"
            for note in notes
        )
        is_filtered = bool(notes and get_filter_columns(mapping))
        if mapping.query and not mapping.url and not is_filtered and not any(item.n_rows for item in results):
            raise InputError(
                f"{table.files[0].name} returns no rows. Ids are compared as text, so 007 does not join 7."
            )
        # A filter may validly match no records, such as deaths, but a dataset must have patients.
        if not any(item.n_rows for item in results) and (isinstance(mapping, PatientMapping) or not is_filtered):
            problem = "'only_rows' or 'except_rows' leaves no rows" if is_filtered else "there is a header, but no rows"
            raise InputError(f"{', '.join(file.name for file in table.files)}: {problem}.")
        if isinstance(mapping, MeasurementMapping) and mapping.value:
            self._report_absent_tests(table, mapping, {test for item in results for test in item.tests})

    def check_dataset(self) -> None:
        """Run the checks that span tables, after all are loaded."""
        self._check_own_units()
        if any(table.is_by_person for _, table in self._dataset.list_record_tables()):
            self._check_persons()
        if self._dataset.patients.index_time and not self._dataset.date_span:
            check_date_outliers(self._connection, self._name)

    def _check_persons(self) -> None:
        """Check that every stay has a person. One without would seem to have none of the records keyed by person."""
        query = """
            select min(file_name) || ': the patient ''' || patient_id || ''''
            from raw.patient_rows inner join raw.files using (file_id)
            where dataset = $1 group by patient_id having count(person_id) = 0 order by patient_id limit 1
        """
        if subject := raw.fetch_scalar(self._connection, query, self._name):
            raise InputError(
                f"{subject} has nothing in the column '{self._dataset.patients.person}', so the tables that are keyed "
                "by person cannot reach them. Fill it in, or pass over such rows with 'except_rows'."
            )

    def _check_own_units(self) -> None:
        """Check that all files state the same unit for a variable outside the dictionary, which has no conversions."""
        stated = self._connection.sql("""
            select name, unit, min(file_name) from raw.fields inner join raw.files using (file_id)
            where role = 'variable' and unit is not null and unmapped_test is null group by all order by all
        """).fetchall()
        for (name, unit, file), (next_name, next_unit, next_file) in pairwise(stated):
            if name == next_name and not dictionary.is_known(name) and not are_equivalent(unit, next_unit):
                raise InputError(
                    f"{name} is in '{unit}' in {file}, but in '{next_unit}' in {next_file}. Convert one, or give it "
                    "another name; if a heading is wrong, add 'heading_units: ignore' to its table."
                )

    def _load_file(self, file: TableFile, table: OpenTable) -> _FileMetadata:
        file_id, first_field_id = self._get_next_id("files", "file_id"), self._get_next_id("fields", "field_id")
        if file.opened:
            staged = self._stage_file(file.opened, table.mapping)
            if isinstance(table.mapping, PatientMapping) and table.mapping.id:
                self._load_patient_rows(staged, table.mapping)
            tests = sorted(self._load_values(staged, table, file.fields, file_id))
            attributes = {
                "n_rows": staged.n_rows,
                "notes": staged.notes,
                "tests": tests,
                "times": self._times_read[file.name],
            }
        else:
            attributes = dict(self._copy_cached_file(file, file_id, first_field_id))
            if isinstance(table.mapping, PatientMapping):
                self._patient_file_ids[file.name] = file_id
        field_ids = range(first_field_id, self._get_next_id("fields", "field_id"))
        metadata = _FileMetadata.model_validate(attributes | {"file_id": file_id, "field_ids": list(field_ids)})
        self._cache.store_metadata(file.fingerprint, metadata)
        return metadata

    def _copy_cached_file(self, file: TableFile, file_id: int, first_field_id: int) -> _FileMetadata:
        cached = self._cache.get_metadata(file.fingerprint, _FileMetadata)
        for column_read in cached.times:
            self._check_zones(file.name, *column_read)
        file_offset, field_offset = file_id - cached.file_id, first_field_id - min(cached.field_ids, default=0)
        for table in ("files", "patient_rows", "row_origins"):
            self._cache.copy_rows(table, "file_id", [cached.file_id], file_id=file_offset)
        self._cache.copy_rows("fields", "field_id", cached.field_ids, file_id=file_offset, field_id=field_offset)
        self._cache.copy_rows("cells", "field_id", cached.field_ids, field_id=field_offset)
        return cached

    def _stage_file(self, file: SourceFile, table: RowMapping) -> StagedFile:
        file, person = self._add_person_column(file, table)
        file, row_label = add_label_column(file, table)
        staged = stage_file(self._connection, file, list_time_columns(table), keeps_unmapped_rows=not table.id_column)
        fields = list(iterate_fields(table, self._study.variables))
        fill_merged_cells(staged, table, fields, person)
        staged = filter_rows(staged, table)
        if person and isinstance(table, MeasurementMapping):
            staged = drop_unassigned_rows(staged, str(table.id), person)
        apply_labels(staged, table, fields)
        if table.id_column:
            check_ids(staged, table.id_column)
        check_non_patient_rows(staged, table, fields, row_label)
        if table.id_column:
            if isinstance(table, PatientMapping) and table.repeats:
                return keep_earliest_rows(staged, table.id_column, self._parse_times(staged, table, "index_time"))
            if isinstance(table, RecordMapping) and table.unknown_patients:
                file_ids = list(self._patient_file_ids.values())
                check_id_variants(staged, table.id_column, file_ids, is_by_person=table.is_by_person)
        return staged

    def _add_person_column(self, file: SourceFile, table: RowMapping) -> tuple[SourceFile, str | None]:
        """Add the patients' `person` column to `file`, if it has one and its ids are filled down."""
        person, keys = self._dataset.patients.person, list(map(normalize_heading, file.source.header))
        if not person or table.id not in table.fill_down or normalize_heading(person) not in keys:
            return file, None
        return replace(file, positions={person: keys.index(normalize_heading(person)), **file.positions}), person

    def _load_patient_rows(self, staged: StagedFile, table: PatientMapping) -> None:
        file_id = max([self._get_next_id("files", "file_id") - 1, *self._patient_file_ids.values()]) + 1
        self._patient_file_ids[staged.file.name] = file_id
        index, follow_up = (self._parse_times(staged, table, role) for role in ("index_time", "follow_up_end"))
        load_patient_rows(staged, file_id, table, index, follow_up)

    def _load_values(self, staged: StagedFile, table: OpenTable, mapped_fields: list[Field], file_id: int) -> set[str]:
        """Load the cells and describe the file in `raw`. Return the test names of a long file."""
        mapping = table.mapping
        field_list, tests_and_units, tests = list(mapped_fields), [], set()
        if isinstance(mapping, MeasurementMapping) and mapping.value:
            tests_and_units = list_tests(staged, mapping)
            tests = {name for name, _ in tests_and_units}
            field_list += list_other_fields(staged, mapping, tests, self._study.variables)
        fields = dict(enumerate(field_list, self._get_next_id("fields", "field_id")))

        patient_id, joins = staged.get_sql(mapping.id_column), ""
        if not mapping.id_column:
            patient_id = "made_id"
            joins = f"""inner join (
                select source_row, patient_id as made_id from raw.patient_rows
                where file_id = {self._patient_file_ids[staged.file.name]}
            ) using (source_row)"""
        if isinstance(mapping, PatientMapping | MeasurementMapping) and mapping.birth_date:
            replace_with_ages(staged, mapping, self._dataset, patient_id, joins, list(self._patient_file_ids.values()))
        times = compile_record_times(staged, mapping, partial(self._parse_times, staged, mapping))
        for field_id, unit in load_cells(staged, mapping, fields, tests_and_units, times, patient_id, joins).items():
            fields[field_id] = replace(fields[field_id], unit=unit)
        scale_percentages(staged, fields)

        # A patient's attributes may come from different sources.
        row_columns = list(get_mapped_columns(mapping)) if isinstance(mapping, PatientMapping) else []
        has_one_origin = len({origin and origin.rows for origin in map(staged.file.find_origin, row_columns)}) == 1
        located = [*(row_columns if has_one_origin else []), *(field.column for field in fields.values())]
        origin_indices = store_row_origins(staged, file_id, dict.fromkeys(located))
        checksums = staged.file.part_checksums
        record = {
            "file_id": file_id,
            "dataset": self._name,
            "mapped_as": table.kind,
            "file_name": staged.file.name,
            "sheet": staged.file.source.sheet,
            "sha256": staged.file.compute_checksum(),
            "n_rows": staged.n_rows,
            "decimal_mark": resolve_decimal_mark(staged, fields, mapping.decimal),
            "ignores_unknown_patients": isinstance(mapping, RecordMapping) and mapping.unknown_patients is not None,
            "ignores_events_before_index": isinstance(mapping, EventMapping)
            and bool(mapping.before_index or mapping.person),
            "is_by_person": isinstance(mapping, RecordMapping) and mapping.is_by_person,
            "is_in_hours": isinstance(mapping, RecordMapping) and mapping.hours is not None,
            "row_origin_index": origin_indices.get(row_columns[0]) if has_one_origin else None,
            "part_checksums": list(checksums.items()) if len(checksums) <= _MAX_LISTED_CHECKSUMS else [],
        }
        raw.insert_rows(self._connection, "files", [record])
        rows = [_build_field_row(i, file_id, field, mapping) for i, field in fields.items()]
        for row, field in zip(rows, fields.values(), strict=True):
            if origin := staged.file.find_origin(field.column):
                row |= {"origin_index": origin_indices[field.column], "origin_column": origin.heading}
        raw.insert_rows(self._connection, "fields", rows)
        return tests

    def _parse_times(self, staged: StagedFile, table: TableMapping, role: str) -> TimeExpressions:
        times = parse_times(staged, getattr(table, role), table, self._dataset, role)
        if getattr(table, role):
            column_read = (list_columns(getattr(table, role))[-1], bool(times.has_zones), bool(times.has_naive_times))
            self._times_read[staged.file.name].append(column_read)
            self._check_zones(staged.file.name, *column_read)
        return times

    def _check_zones(self, file: str, column: str, has_zones: bool, has_naive_times: bool) -> None:
        self._has_zones |= has_zones
        self._has_naive_times |= has_naive_times
        if self._has_zones and self._has_naive_times and not self._dataset.time_zone:
            raise InputError(
                f"{file}, column '{column}': some times of the dataset '{self._name}' have a time zone and others "
                "have none; add 'time_zone:' to the dataset, such as Europe/London."
            )

    def _report_absent_tests(self, table: OpenTable, mapping: MeasurementMapping, tests: set[str]) -> None:
        """Add a note for each mapped test that is absent. This is not an error, as one export may lack a rare test."""
        found = {normalize_heading(name) for name in tests}
        file = table.files[0].name
        notes = [
            f"{file} has no test named '{name}'. {format_suggestion(name, sorted(tests))}"
            for name in mapping.names
            if normalize_heading(name) not in found
        ]
        has_fields = mapping.names or mapping.include_unmapped_variables
        if not has_fields and not any(find_dictionary_field(mapping, name, self._study.variables) for name in tests):
            notes.append(f"No test in {file} is named as in the dictionary; map them under 'names'.")
        self._add_notes(notes)

    def _add_notes(self, notes: Iterable[str]) -> None:
        if new := [note for note in dict.fromkeys(notes) if note not in self._notes]:
            self._notes.update(new)
            raw.insert_rows(self._connection, "notes", ({"dataset": self._name, "note": note} for note in new))

    def _get_next_id(self, table: str, column: str) -> int:
        return raw.get_next_id(self._connection, table, column)


def _build_field_row(field_id: int, file_id: int, field: Field, table: TableMapping) -> dict[str, object]:
    declared = [field.name] if field.name else list(filter(None, field.coding.codes.values()))
    system = getattr(table, "code_system", None)
    return {
        "field_id": field_id,
        "file_id": file_id,
        "role": field.role,
        "source_column": field.column,
        "name": dictionary.resolve_alias(str(field.name)) if field.role == "variable" else field.name,
        "unit": field.unit,
        "is_dated": isinstance(table, RecordMapping) and (table.is_dated or field.role == "follow_up"),
        "is_wide": field.test_name is None,
        "declared_events": declared if field.role == "event" else [],
        "declared_systems": [name for name in system.codes.values() if name] if isinstance(system, Coding) else [],
        "unmapped_test": field.test_name if field.is_unmapped else None,
        "repeats": field.repeats,
        "site_units": list(field.site_units),
    }
