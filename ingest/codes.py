"""Applies a mapping's `codes` and `missing` to cells."""

from collections.abc import Mapping

import pyarrow as pa
from duckdb import DuckDBPyConnection

from ingest.mappings import Coding

# T and F are excluded, because they can also code a sex or an arm.
_BOOLEAN_TOKENS = ({"1", "yes", "y", "true"}, {"0", "no", "n", "false"})
_SCHEMA = pa.schema({"field_id": pa.int32(), "code": pa.string(), "meaning": pa.string()})


def stage_codes(connection: DuckDBPyConnection, codings: Mapping[int, Coding]) -> None:
    """Create the table `codes` (field_id, code, meaning), to join on `code_key`. A null meaning is a missing value."""
    rows = [
        {"field_id": field_id, "code": code, "meaning": meaning}
        for field_id, coding in codings.items()
        for code, meaning in _build_code_map(coding).items()
    ]
    connection.register("declared_codes", pa.Table.from_pylist(rows, _SCHEMA))
    connection.execute("""
        create or replace temp table codes as
        select field_id, code_key(code) as code, last(meaning order by position) as meaning
        from (select *, row_number() over () as position from declared_codes) group by all
    """)


def _build_code_map(coding: Coding) -> dict[str, str | None]:
    """Map each code to its meaning; later entries override.

    The meanings themselves and other yes/no spellings are also accepted as codes.
    """
    meanings: dict[str, str | None] = {}
    if not any(str(meaning).lstrip("-").replace(".", "").isdecimal() for meaning in coding.codes.values()):
        meanings = {meaning: meaning for meaning in coding.codes.values() if meaning}
    codes = {code.lower(): meaning for code, meaning in coding.codes.items() if meaning is not None}
    if len(codes) == 2 and all(tokens & codes.keys() for tokens in _BOOLEAN_TOKENS):
        for tokens in _BOOLEAN_TOKENS:
            meanings |= dict.fromkeys(sorted(tokens), codes[(tokens & codes.keys()).pop()])
    declared = {**coding.codes, **dict.fromkeys(coding.missing)}
    return {code: meaning for code, meaning in meanings.items() if code not in declared} | declared
