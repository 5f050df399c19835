"""Finds the fields for the tests of a long table that are not under `names`."""

from collections import Counter
from collections.abc import Iterable, Mapping

from duckdb import DuckDBPyConnection

from ingest import raw
from ingest.cells import count_numeric_results
from ingest.errors import InputError, format_suggestion
from ingest.fields import Field, find_dictionary_field
from ingest.mappings import Coding, MeasurementMapping
from ingest.readers.source import normalize_heading
from ingest.staging import StagedFile
from ingest.study import Study
from ingest.table_files import apply_stated_unit
from ingest.unmapped_names import create_variable_name, get_test_key, list_mentioned_names
from py_models.cohort import Variable

_MAX_LISTED_TESTS = 10


def list_other_fields(
    staged: StagedFile, table: MeasurementMapping, tests: Iterable[str], variables: Mapping[str, Variable]
) -> list[Field]:
    """Return fields for those `tests` that have a dictionary name, and if `table` asks, for the rest."""
    mapped_keys = set(map(normalize_heading, table.names))
    others = sorted(name for name in tests if normalize_heading(name) not in mapped_keys)
    found = list(filter(None, (find_dictionary_field(table, name, variables) for name in others)))
    if not table.include_unmapped_variables:
        return [apply_stated_unit(staged.file, table, field) for field in found]
    # Among a laboratory's hundreds of tests, Sodium may be in urine, and Lymphocytes in percent.
    if similar := [str(field.test_name) for field in found if field.test_name != field.name]:
        staged.notes.append(
            f"{staged.file.name}: these tests are named like variables of the dictionary, but are left unmapped: "
            f"{'; '.join(similar)}. If one is that variable, map it under 'names'."
        )
    fields = [apply_stated_unit(staged.file, table, field) for field in found if field.test_name == field.name]
    return fields + _list_numeric_fields(staged, table, mapped_keys | {str(field.name) for field in fields})


def _list_numeric_fields(staged: StagedFile, table: MeasurementMapping, mapped_keys: set[str]) -> list[Field]:
    """Return a field for each test and unit outside `mapped_keys` of whose results at least half are numbers."""
    assert table.value
    spellings: dict[tuple[str, str], tuple[str, str]] = {}
    result_counts, number_counts = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for name, unit, result_count, number_count in count_numeric_results(staged, table):
        if (key := get_test_key(name, unit))[0] not in mapped_keys and result_count:
            spellings.setdefault(key, (name, unit))
            result_counts[key] += result_count
            number_counts[key] += number_count
    if textual := [key for key in spellings if 2 * number_counts[key] < result_counts[key]]:
        names = list(dict.fromkeys(spellings[key][0] for key in textual))
        listed = "; ".join(names[:_MAX_LISTED_TESTS]) + ("; ..." if len(names) > _MAX_LISTED_TESTS else "")
        staged.notes.append(
            f"{staged.file.name}: {sum(map(result_counts.__getitem__, textual)):,} results of tests that are mostly "
            f"text are not stored ({listed}). To keep such a test, map it under 'names'."
        )
    coding = Coding(codes=table.value.codes, missing=table.value.missing)
    return [
        Field(
            "variable",
            table.value.column,
            create_variable_name(name, unit),
            coding,
            unit if key[1] else None,
            "number",
            name,
            table.repeats,
            is_unmapped=True,
        )
        for key, (name, unit) in spellings.items()
        if key not in textual
    ]


def store_unmapped_variables(connection: DuckDBPyConnection, study: Study) -> None:
    """Check the names of all unmapped tests, and add those that `study` does not use to `raw.own_variables`."""
    rows = connection.sql("""
        select name, unmapped_test, unit, file_name from raw.fields inner join raw.files using (file_id)
        where role = 'variable' and name in (select name from raw.fields where unmapped_test is not null) order by all
    """).fetchall()
    found: dict[str, tuple[str, str | None, str]] = {}
    for name, test, unit, file_name in rows:
        first_test, first_unit, first_file = found.setdefault(name, (test, unit, file_name))
        if test is None or get_test_key(test, unit) != get_test_key(first_test, first_unit):
            other = f"the test '{test}'" if test else "a variable that is mapped"
            raise InputError(
                f"The test '{first_test}' in {first_file} and {other} in {file_name} would both be named {name}. "
                "Map one of them under 'names', with another name."
            )
    for name in list_mentioned_names(study.document, study.datasets, []):
        if name not in found and not raw.fetch_scalar(connection, "select 1 from raw.fields where name = ?", name):
            hint = format_suggestion(name, found)
            raise InputError(f"{study.document.name} uses {name}, but no unmapped test has that name. {hint}")
    raw.insert_rows(
        connection,
        "own_variables",
        (
            {"variable": name, "type": "number", "unit": unit, "is_stored_only": True}
            for name, (_, unit, _) in found.items()
            if name not in study.variables
        ),
    )
