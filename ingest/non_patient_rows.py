"""Rejects summary rows and second headers, detected from cell patterns and numbers in any language."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ingest.fields import Field, list_time_columns
from ingest.files import SourceFile
from ingest.mappings import PatientMapping, RowMapping
from ingest.raw import fetch_scalar
from ingest.readers.footers import TOTAL
from ingest.staging import StagedFile

_FIX_HINT = "delete it, or list it under 'except_rows'. If it is a patient, add 'summary_rows: none' to the table."
_MIN_PATIENTS = 5
_MAX_SUMMARY_ROWS = 10
_MAX_CHANCE_PROBABILITY = 1e-4
# Words alone, or any other phrase, such as `Ward 2` or `n=30`.
_WORD, _PHRASE = r"^[\pL\pM .:()%/_-]{2,}$|^[^ -~]$", r"[ =(:%]|[^ -~]"
_STATISTICS = ("avg", "median", "sum", "stddev", "min", "max", "count")


def add_label_column(file: SourceFile, table: RowMapping) -> tuple[SourceFile, str | None]:
    """Add the column that labels the rows of `file`: the id, or for patients, an unmapped first column."""
    heading = file.source.header[0]
    if table.id or not isinstance(table, PatientMapping) or 0 in file.positions.values() or heading in file.positions:
        return file, table.id_column
    return replace(file, positions={heading: 0, **file.positions}), heading


def check_non_patient_rows(staged: StagedFile, table: RowMapping, fields: Sequence[Field], label: str | None) -> None:
    """Raise `InputError` for a summary row or a second header. `label` is the column that labels the rows."""
    if table.summary_rows:
        return
    times = list_time_columns(table)
    numbers = [field for field in fields if field.is_number and field.column not in times]
    if label is not None and isinstance(table, PatientMapping):
        _check_labels(staged, table, label, numbers, [field.column for field in fields if not field.is_number])
    _check_second_header(staged, label, numbers, times)
    if isinstance(table, PatientMapping):
        _check_summary_rows(staged, table, list(dict.fromkeys(field.column for field in numbers)))


def _compile_shape(cell: str) -> str:
    return rf"regexp_replace({cell}, '\d+', '0', 'g')"


def _check_labels(
    staged: StagedFile, table: PatientMapping, column: str, numbers: Sequence[Field], levels: list[str]
) -> None:
    """Reject a few word-like labels among many plain ids, on rows with no time and no level that other rows have."""
    cell, connection = staged.get_sql(column), staged.connection
    is_word = f"regexp_matches({cell}, '{_WORD}')"
    is_text = f"({is_word} or regexp_matches({cell}, '{_PHRASE}'))"
    if not (text_count := fetch_scalar(connection, f"select count(*) from staged where {is_text}")):
        return
    total = "{} is a total, not a patient; delete the row, or list it under 'except_rows'."
    staged.raise_where(column, f"regexp_full_match({cell}, '{TOTAL}')", total)
    others = f"from staged where not {is_text}"
    if fetch_scalar(connection, f"select count(distinct {cell}) {others}") < max(_MIN_PATIENTS, 3 * text_count):
        return
    # Random codes may lack a digit by chance, but share a length.
    are_serial = rf"(select avg(regexp_matches({cell}, '\d$')::integer) > 0.9 {others})"
    conditions = [is_text, f"({are_serial} or length({cell}) not in (select length({cell}) {others}))"]
    conditions += [
        rf"not regexp_matches(coalesce({staged.get_sql(item)}, ''), '\d{{4}}')" for item in list_time_columns(table)
    ]
    for level in map(staged.get_sql, filter(None, [*levels, table.site, table.trial])):
        conditions.append(
            rf"not coalesce(regexp_matches({level}, '\pL') and {level} in (select {level} {others}), false)"
        )
    # An id may be a phrase, so its row must also be empty, or hold what a summary would.
    number_cells = [staged.get_sql(field.column) for field in numbers[:_MAX_SUMMARY_ROWS]]
    is_empty = " and ".join(["true", *(f"{item} is null" for item in [*number_cells, *map(staged.get_sql, levels)])])
    is_summary = _compile_is_summary(number_cells, others)
    conditions.append(f"({is_word} or {bool(numbers or levels)} and {is_empty} or {is_summary})")
    problem = f"{{}} is unlike the other ids, and may be a summary or a header; {_FIX_HINT}"
    staged.raise_where(column, " and ".join(conditions), problem)


def _compile_is_summary(cells: Sequence[str], others: str) -> str:
    """Return SQL that is true if a row's numbers are one statistic of `others`, or a fraction among integers."""
    numbers = [f"try_cast(replace({cell}, ',', '.') as double)" for cell in cells]
    tests = [f"({number} % 1 <> 0 and (select bool_and({number} % 1 = 0) {others}))" for number in numbers]
    for statistic in _STATISTICS if numbers else ():
        matches = (f"abs({number} - (select {statistic}({number}) {others})) <= 0.5" for number in numbers)
        tests.append(f"list_bool_and([{', '.join(matches)}])")
    return " or ".join(tests) or "false"


def _check_second_header(staged: StagedFile, label: str | None, numbers: Sequence[Field], times: list[str]) -> None:
    """Reject a row that has distinct text in every numeric or time column, and an id unlike the others."""
    columns = list(dict.fromkeys([*(field.column for field in numbers), *times]))
    if len(columns) < 2:
        return
    cells, shape = list(map(staged.get_sql, columns)), _compile_shape(staged.get_sql(label))
    # Letters sort after digits and signs.
    are_words = " and ".join(f"{cell} >= 'A' and not is_missing({cell})" for cell in cells[:_MAX_SUMMARY_ROWS])
    rows = staged.connection.execute(f"""
        select source_row, {shape}, [{", ".join(cells)}] from staged where {are_words} order by 1 limit 100
    """).fetchall()
    codes = {code.lower() for field in numbers for code in (*field.coding.codes, *field.coding.missing)}
    for row, own_shape, words in rows:
        if len(set(words) - {None}) < len(words) or codes & {word.lower() for word in words}:
            continue
        is_alike = f"(contains($2, '0') and {shape} = $2) or ({cells[0]} = $3 and not ({are_words}))"
        query = f"select 1 from staged where source_row <> $1 and ({is_alike}) limit 1"
        if not fetch_scalar(staged.connection, query, row, own_shape or "", words[0]):
            problem = (
                f"'{words[0]}' seems to be in a second header row. If the rows below have other columns or units, "
            )
            raise staged.file.create_error(
                columns[0], f"{problem}save them as a file of their own; if not, {_FIX_HINT}", row
            )


def _check_summary_rows(staged: StagedFile, table: PatientMapping, columns: Sequence[str]) -> None:
    """Reject a trailing row whose numbers are the means or sums of the rows above, and whose id is unlike theirs."""
    if not columns or staged.n_rows <= _MIN_PATIENTS:
        return
    connection, id_shape = staged.connection, _compile_shape(staged.get_sql(table.id))
    last_rows = connection.execute(f"""
        select source_row, {id_shape}, [{", ".join(map(staged.get_sql, columns))}] from staged
        order by source_row desc limit {min(_MAX_SUMMARY_ROWS + 1, staged.n_rows - _MIN_PATIENTS + 1)}
    """).fetchall()[::-1]
    (boundary, typical_shape, _), *last_rows = last_rows
    if table.id and all(shape == typical_shape for _, shape, _ in last_rows):
        return
    moments = connection.execute(f"""
        select position, count(number), sum(number), sum(number * number), bool_and(number = round(number))
        from (
            select unnest(range({len(columns)})) as position,
                try_cast(replace(unnest([{", ".join(map(staged.get_sql, columns))}]), ',', '.') as double) as number
            from staged where source_row <= {boundary}
        )
        where isfinite(number) group by all
    """).fetchall()
    column_moments = {position: tuple(values) for position, *values in moments}
    for start, (_, _, start_cells) in enumerate(last_rows):
        for row, shape, cells in last_rows[start:]:
            if not (table.id and shape == typical_shape and "0" in shape) and _is_summary(cells, column_moments):
                problem = "its numbers are the means or sums of the rows above"
                raise staged.file.create_error(
                    table.id or columns[0], f"{problem}, so the row is a summary; {_FIX_HINT}", row
                )
        for position, (count, total, squares, are_integers) in column_moments.items():
            if (number := _read_number(start_cells[position])) is not None:
                column_moments[position] = (
                    count + 1,
                    total + number,
                    squares + number**2,
                    are_integers and number.is_integer(),
                )


def _is_summary(cells: Sequence[str | None], column_moments: Mapping[int, tuple[int, float, float, bool]]) -> bool:
    """Return whether each of `cells` is its column's mean or sum, to the digits shown, beyond chance agreement."""
    probability = 1.0
    for position, (count, total, squares, are_integers) in column_moments.items():
        number, cell = _read_number(cells[position]), str(cells[position]).replace(",", ".")
        if number is None:
            continue
        step = 10.0 ** -min(len(cell.partition(".")[2]), 6)
        mean, deviation = total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0))
        if abs(number - mean) <= step / 2 + 1e-9:
            if deviation:
                probability *= (
                    0 if are_integers and not number.is_integer() and count >= 20 else min(1, step / deviation)
                )
        elif abs(number - total) <= step / 2 + 1e-9:
            probability *= 0 if abs(total - mean) > 10 * deviation > 0 else 1
        else:
            return False
    return probability < _MAX_CHANCE_PROBABILITY


def _read_number(cell: str | None) -> float | None:
    try:
        number = float(str(cell).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
