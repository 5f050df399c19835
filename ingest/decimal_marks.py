"""Infers a file's decimal mark, a point or a comma, from its numbers."""

from collections.abc import Iterable, Mapping

from duckdb import DuckDBPyRelation

from ingest.errors import InputError
from ingest.fields import Field
from ingest.files import SourceFile
from ingest.staging import StagedFile
from ingest.typed_cells import fix_decimal_points

_SIGN = r"[<>=≤≥ +\x{2212}-]*"
_SPACES = r" \x{a0}\x{202f}"
# Three digits after the mark are ambiguous, because they may be a thousands group.
_MARK_KIND_SQL = rf"""
    case
        when not contains(written, '.') and not contains(written, ',')
            then case when length(written) = 3 and regexp_full_match(written, '\d+') then 'hundreds' end
        when regexp_full_match(written, '{_SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}')
            then case when contains(written, '.') then 'doubtful point' else 'doubtful comma' end
        when regexp_full_match(written, '{_SIGN}[\d,{_SPACES}]*\.\d+([eE][-+]?\d+)?') then 'point'
        when regexp_full_match(written, '{_SIGN}[\d.{_SPACES}]*,\d+([eE][-+]?\d+)?') then 'comma'
    end
"""


def resolve_decimal_mark(staged: StagedFile, fields: Mapping[int, Field], declared: str | None) -> str:
    """Return the decimal mark of the text cells of `fields`, which must already be in `raw.cells`."""
    numeric_field_ids = [field_id for field_id, field in fields.items() if field.is_number]
    if not numeric_field_ids or declared == ".":
        return declared or "."
    cells = staged.connection.sql(f"""
        select field_id as variable, source_row, written from raw.cells
        where field_id in ({", ".join(map(str, numeric_field_ids))}) and meaning is null
    """)
    if not (declared or has_semicolons(staged.file) or cells.filter("contains(written, ',')").limit(1).fetchall()):
        return "."
    fix_decimal_points(staged, fields)
    return declared or infer_decimal_mark(staged.file, [cells], {i: field.column for i, field in fields.items()})


def has_semicolons(file: SourceFile) -> bool:
    """Return whether `file` is semicolon-separated.

    Other files default to a decimal point, unless a number contains a comma.
    """
    return file.source.separator == ";"


def infer_decimal_mark(
    file: SourceFile, parts: Iterable[DuckDBPyRelation], columns: Mapping[int, str] | None = None
) -> str:
    """Infer the decimal mark. `parts` together hold all numeric cells, as `variable`, `source_row` and `written`.

    `columns` has the column of each `variable`.
    """
    import polars as pl  # imported lazily: most files never reach this function, and `score` must start quickly

    counts = pl.concat(
        cells.select(f"*, {_MARK_KIND_SQL} as kind")
        .aggregate("variable, kind, count(*) as n, min(source_row) as row, min((source_row, written))[2] as written")
        .pl()
        for cells in parts
    )
    kind = pl.col("kind")
    point_count, comma_count = (int(counts.filter(kind=mark)["n"].sum()) for mark in ("point", "comma"))
    if comma_count > point_count:
        return ","
    is_ambiguous = (kind == "doubtful point") & has_semicolons(file)
    if point_count > comma_count:
        # Locales that use semicolons write 1250 as 1.250, which is likely beside integers and no other fraction.
        is_ambiguous &= ((kind == "hundreds").any() & ~(kind == "point").any()).over("variable")
    else:
        is_ambiguous |= kind == "doubtful comma"
    if len(ambiguous := counts.filter(is_ambiguous)):
        row, raw_text, variable = ambiguous.select("row", "written", "variable").sort(pl.all()).row(0)
        name, row, _ = file.locate_cell(row, columns[variable]) if columns else (file.name, row, "")
        raise InputError(
            f"{name}, row {row}: the mark in '{raw_text}' could start decimals or thousands; "
            "add decimal: '.' or decimal: ',' to the table."
        )
    return "."
