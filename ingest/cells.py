"""Reshapes a staged file into `raw.cells`: a row for each value, with its patient and time."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ingest import dictionary
from ingest.codes import stage_codes
from ingest.fields import Field, list_columns
from ingest.identifiers import ERROR_CELL
from ingest.mappings import CodedRecordMapping, ColumnMapping, EventMapping, MeasurementMapping, TableMapping
from ingest.raw import MISSING_TOKENS, fetch_scalar
from ingest.readers.source import normalize_heading
from ingest.record_times import RecordTimes
from ingest.staging import StagedFile
from ingest.unmapped_names import get_test_key
from py_models.model.sql import format_literal

_NUMERIC_RESULT = r"[<>=≤≥ +−-]*[.,]?\d[\d., ]*([eE][-+]?\d+)?"  # noqa: RUF001
_TESTS_SCHEMA = pa.schema(
    dict.fromkeys(("test_name", "written_unit", "unit", "unit_problem"), pa.string()) | {"field_id": pa.int32()}
)


def list_tests(staged: StagedFile, table: MeasurementMapping) -> list[tuple[str, str]]:
    """Return the distinct (test name, unit) pairs of a long file."""
    name, unit = staged.get_sql(table.variable), _compile_unit(staged, table)
    query = f"select distinct {name}, {unit} from staged where {name} is not null order by all"
    return staged.connection.execute(query).fetchall()


def count_numeric_results(staged: StagedFile, table: MeasurementMapping) -> list[tuple[str, str, int, int]]:
    """Return each (test name, unit) of a long file with its count of results, and of those that are numbers."""
    assert table.value
    name, unit = staged.get_sql(table.variable), _compile_unit(staged, table)
    result = _compile_decoding(staged, table.value, table.value.codes, f"present({staged.get_sql(table.value.column)})")
    return staged.connection.execute(f"""
        select name, unit, count(result), count(*) filter (regexp_full_match(result, '{_NUMERIC_RESULT}'))
        from (select {name} as name, {unit} as unit, {result} as result from staged)
        where name is not null group by all order by all
    """).fetchall()


def _compile_unit(staged: StagedFile, table: MeasurementMapping) -> str:
    units = [
        _compile_decoding(staged, column, column.codes, f"present({staged.get_sql(column.column)})")
        for column in table.unit or []
    ]
    return f"coalesce({', '.join([*units, format_literal('')])})"


def _compile_decoding(
    staged: StagedFile, column: ColumnMapping, meanings: Mapping[str, str | None], default_sql: str
) -> str:
    meanings = {**meanings, **dict.fromkeys(column.missing)}
    cases = " ".join(
        f"when code_key({format_literal(code)}) then {'null' if meaning is None else format_literal(meaning)}"
        for code, meaning in meanings.items()
    )
    return f"case code_key({staged.get_sql(column.column)}) {cases} else {default_sql} end" if cases else default_sql


def load_cells(
    staged: StagedFile,
    table: TableMapping,
    fields: Mapping[int, Field],
    tests: list[tuple[str, str]],
    times: RecordTimes,
    patient_id: str,
    joins: str,
) -> dict[int, str]:
    """Insert the staged values into `raw.cells`, and return the unit of each field whose rows all have the same one.

    Such a unit is not stored with every cell. `tests` is from `list_tests`; `patient_id` is SQL over `staged` and
    `joins`.
    """
    matched, shared_units = _match_tests(tests, fields)
    if not fields:
        return shared_units
    if isinstance(table, EventMapping):
        _check_event_names(staged, table)
        if table.follow_up_days:
            fields = _load_follow_up(staged, fields, patient_id, joins)
    shared = {"source_row": "source_row", "patient_id": patient_id, **times.columns}
    if isinstance(table, MeasurementMapping) and table.baseline_flag:
        shared["is_baseline"] = _compile_baseline_flag(staged, table.baseline_flag)
    shared_columns = ", ".join(f"{sql} as {name}" for name, sql in (shared | {"time_problem": times.problem}).items())
    if isinstance(table, CodedRecordMapping):
        _load_codes(staged, table, min(fields), shared_columns, f"{joins} {times.joins}")
        return shared_units
    if isinstance(table, MeasurementMapping) and table.value:
        staged.connection.register("tests", matched)
        melted = f"""
            select {shared_columns}, field_id, {_compile_result(staged, table, table.value.column)} as written,
                unit, unit_problem
            from staged {joins} {times.joins}
            inner join tests
                on {staged.get_sql(table.variable)} = test_name and {_compile_unit(staged, table)} = written_unit
        """
    else:
        melted = f"""
            select {shared_columns}, unnest({list(fields)}) as field_id,
                unnest([{", ".join(staged.get_sql(field.column) for field in fields.values())}]) as written,
                null as unit, null as unit_problem
            from staged {joins} {times.joins}
        """
    _insert_decoded(staged, melted, fields, list(shared))
    return shared_units


def _load_follow_up(staged: StagedFile, fields: Mapping[int, Field], patient_id: str, joins: str) -> dict[int, Field]:
    """Insert the cells of an events table's `follow_up_days`, and return its other `fields`."""
    [field_id] = (i for i, field in fields.items() if field.role == "follow_up")
    column = fields[field_id].column
    days = staged.compile_checked_days(column)
    staged.connection.execute(f"""
        insert into raw.cells (field_id, source_row, patient_id, day_number, written)
        select {field_id}, source_row, {patient_id}, {days}, {staged.get_sql(column)} from staged {joins}
        where {days} is not null
    """)
    return {i: field for i, field in fields.items() if i != field_id}


def _load_codes(staged: StagedFile, table: CodedRecordMapping, field_id: int, shared_columns: str, joins: str) -> None:
    """Insert a cell for each row with a code, whose `meaning` is its code system."""
    code = _compile_decoding(staged, table.code, table.code.codes, f"present({staged.get_sql(table.code.column)})")
    if isinstance(column := table.code_system, str):
        system = format_literal(column)
    else:
        meanings = {**{name: name for name in column.codes.values() if name}, **column.codes}
        default_sql = "null" if any(column.codes.values()) else f"present({staged.get_sql(column.column)})"
        system = _compile_decoding(staged, column, meanings, default_sql)
    inserted_count = fetch_scalar(
        staged.connection,
        f"""
        insert into raw.cells by name
        select * exclude (time_problem), coalesce(time_problem, case
            when is_error(written) then '{ERROR_CELL}'
            when meaning is null then 'its code system is blank, or not among the codes'
        end) as problem
        from (
            select {shared_columns}, {field_id} as field_id, {code} as written, {system} as meaning from staged {joins}
        )
        where written is not null
        """,
    )
    if blank_count := staged.n_rows - inserted_count:
        staged.notes.append(f"{staged.file.name}: {blank_count:,} rows have no code, and are passed over.")


def _check_event_names(staged: StagedFile, table: EventMapping) -> None:
    """Raise `InputError` for a dated row with no event name, unless the table has codes, which make a blank valid."""
    event, time = table.event, table.time_key
    if event and time and not any(event.codes.values()):
        name = _compile_decoding(staged, event, event.codes, f"present({staged.get_sql(event.column)})")
        problem = (
            "this row has a date but no event. Name the event; or, if nothing happened, pass over such rows with "
            f"'except_rows: {{{event.column}: [\"\"]}}'; or give 'codes', and a blank is then an unknown one of them."
        )
        staged.raise_where(
            event.column, f"{name} is null and not is_missing({staged.get_sql(list_columns(time)[0])})", problem
        )


def _compile_result(staged: StagedFile, table: MeasurementMapping, column: str) -> str:
    if table.comparator is None:
        return staged.get_sql(column)
    cell, coding = staged.get_sql(table.comparator.column), table.comparator
    sign = _compile_decoding(staged, coding, {"=": None, **coding.codes}, f"present({cell}) || ' '")
    return f"coalesce(nullif({sign}, '='), '') || present({staged.get_sql(column)})"


def _compile_baseline_flag(staged: StagedFile, column: str) -> str:
    cell = f"code_key(present({staged.get_sql(column)}))"
    rows = [row for row in dictionary.read_seed("spellings") if row["vocabulary"] == "boolean"]
    is_invalid = f"not list_contains({['', *(row['spelling'] for row in rows)]}, {cell})"
    staged.raise_where(column, is_invalid, "{} is neither yes nor no, as 'baseline_flag' needs.")
    return f"list_contains({[row['spelling'] for row in rows if row['level'] == 'true']}, {cell})"


def _insert_decoded(staged: StagedFile, melted: str, fields: Mapping[int, Field], shared_columns: list[str]) -> None:
    """Insert the rows of the query `melted`, whose `shared_columns` are stored as they are."""
    codings = {i: field.coding for i, field in fields.items() if field.coding.codes or field.coding.missing}
    stage_codes(staged.connection, codings)
    # With codes, a numeric field also accepts any number; other fields accept only the codes.
    closed_ids = [i for i, f in fields.items() if any(f.coding.codes.values()) and not f.is_number]
    # A blank flag or coded event means unknown, which differs from having no record.
    keep_blank_ids = [
        i for i, f in fields.items() if f.role == "support_flag" or (f.role == "event" and f.coding.codes)
    ]

    # Event names are free text, so "Death." would otherwise load as a different event.
    free_event_ids = [i for i, f in fields.items() if f.role == "event" and not f.name and i not in closed_ids]

    def compile_field_filter(field_ids: list[int]) -> str:
        return f"melted.field_id in ({', '.join(map(str, field_ids))})" if field_ids else "false"

    staged.connection.execute(f"""
        set preserve_insertion_order = false;
        insert into raw.cells ({", ".join(shared_columns)}, field_id, written, meaning, unit, problem)
        select
            {", ".join(shared_columns)}, field_id,
            case when not is_blank then coalesce(written, '') end,
            case when is_free_event and not is_blank then rtrim(written, '.!') else meaning end, unit,
            coalesce(
                time_problem, unit_problem, case
                    when is_blank or meaning is not null then null
                    when is_stray then 'it is not among the codes'
                    when is_error(written) then '{ERROR_CELL}'
                end
            )
        from (
            select
                melted.*, codes.meaning, {compile_field_filter(keep_blank_ids)} as keeps_blanks,
                {compile_field_filter(free_event_ids)} as is_free_event,
                codes.code is null and {compile_field_filter(closed_ids)} as is_stray,
                case when codes.code is null then is_missing(written) else codes.meaning is null end as is_blank
            from ({melted}) as melted
            left join codes
                on melted.field_id = codes.field_id
                and codes.code = case when {compile_field_filter(list(codings))} then code_key(written) end
        )
        where keeps_blanks or not is_blank;
        reset preserve_insertion_order
    """)


def _match_tests(distinct_tests: list[tuple[str, str]], fields: Mapping[int, Field]) -> tuple[pa.Table, dict[int, str]]:
    mapped = {i: str(field.test_name) for i, field in fields.items() if not field.is_unmapped}
    ids_by_key = {normalize_heading(name): i for i, name in mapped.items()}
    ids_by_name = {name: i for i, name in mapped.items()}
    unmapped_ids = {get_test_key(str(f.test_name), f.unit): i for i, f in fields.items() if f.is_unmapped}
    tests = []
    raw_units = defaultdict(set)
    for name, raw_unit in distinct_tests:
        key = get_test_key(name, raw_unit)
        tests.append((name, raw_unit, ids_by_name.get(name) or ids_by_key.get(key[0]) or unmapped_ids.get(key)))
        raw_units[tests[-1][2]].add(raw_unit)
    rows: list[dict[str, Any]] = []
    units: dict[int, set[str | None]] = defaultdict(set)
    for name, raw_unit, field_id in tests:
        if field_id is not None:
            unit, problem = _resolve_row_unit(fields[field_id], raw_unit, raw_units[field_id])
            rows.append(dict(zip(_TESTS_SCHEMA.names, (name, raw_unit, unit, problem, field_id), strict=True)))
            units[field_id].add(unit)
    shared = {field_id: unit for field_id, (unit, *other_units) in units.items() if unit and not other_units}
    rows = [row | {"unit": None} if row["field_id"] in shared else row for row in rows]
    return pa.Table.from_pylist(rows, _TESTS_SCHEMA), shared


def _resolve_row_unit(field: Field, raw_unit: str, raw_units: set[str]) -> tuple[str | None, str | None]:
    """Return a row's unit, and an error message if it is invalid.

    The declared unit applies to blanks, and qualifies an ambiguous `mg/dL` or `ng/mL`.
    """
    name, key = str(field.name), dictionary.normalize_unit(raw_unit)
    blanks = (*MISSING_TOKENS, "-")
    if key in blanks or not field.is_number:
        return None, None
    if dictionary.get_aliases().get(normalize_heading(str(field.test_name))) == name:
        name = normalize_heading(str(field.test_name))  # the test name BUN disambiguates mg/dL
    if dictionary.is_known(name):
        if unit := dictionary.find_unit(name, raw_unit):
            return unit, None
        if field.unit and dictionary.normalize_unit(field.unit).startswith(key):
            return None, None
        return None, f"'{raw_unit}' is not one of its units ({', '.join(dictionary.get_units(name))})"
    expected = {field.unit} if field.unit else raw_units
    if {dictionary.normalize_unit(unit) for unit in expected} - set(blanks) == {key}:
        return None, None
    return None, f"it is in '{raw_unit}', and a variable outside the dictionary has one unit: give it under 'names'"
