"""The rows of one query, from any database that SQLAlchemy reaches."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from ingest.database_snapshots import execute_query
from ingest.database_urls import parse_url
from ingest.errors import InputError
from ingest.readers.source import Source

_BLOCK_ROWS = 50_000
_NUMBER_TYPES = (int, float, Decimal, timedelta)
_TIMESTAMPTZ_OID, _INTERVAL_OID = 1184, 1186
# These accept any select as a subquery. SQL Server rejects `with` and `order by` there, and SQLite renames columns.
_SUBQUERY_BACKENDS = ("postgresql", "mysql", "mariadb", "oracle")
_SELECT_PREFIX = re.compile(r"(?is)(?:[\s(]|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|values|from)\b")
# By type OID. The server converts, since drivers reject infinite dates and apply the session's time zone.
# Any other type is cast to text.
_POSTGRESQL_EXPRESSIONS = {
    **dict.fromkeys((16, 17, 20, 21, 23, 700, 701, 1700), "{0}"),  # boolean, bytea and the numbers
    **dict.fromkeys((1082, 1114), "case when isfinite({0}) then {0}::text end"),  # date, timestamp
    _TIMESTAMPTZ_OID: "case when isfinite({0}) then ({0} at time zone 'UTC')::text || '+00:00' end",
    _INTERVAL_OID: "case when isfinite({0}) then round(extract(epoch from {0})::numeric / 86400, 12)::float8 end",
}


def open_query(address: str, query: str, base_directory: Path) -> Source:
    """Read the header of `query` at the URL `address`. A SQLite path is relative to `base_directory`."""
    url = parse_url(address)
    backend = url.get_backend_name()
    if backend in _SUBQUERY_BACKENDS:
        # Only a select is valid as a subquery. The line breaks terminate any trailing comment.
        subquery = f"(\n{query}\n) source_rows"
        select, header_select = f"select * from {subquery}", f"select * from {subquery} where 1 = 0"
    elif _SELECT_PREFIX.match(query):
        select = header_select = query
    else:
        raise InputError("the query must be one select statement")
    with execute_query(url, header_select, base_directory) as result:
        header, type_oids = list(result.keys()), []
        if backend == "postgresql":
            type_oids = [column[1] for column in result.cursor.description]
            select = _build_postgresql_select(subquery, type_oids)
    digests: list[str] = []
    number_masks: dict[int, list[pa.Array]] = {}  # SQLite types each cell, not each column

    def read_columns(columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        total = 0  # a sum, since a database returns rows in any order
        number_masks.update({i: [] for i in columns})
        with execute_query(url, select, base_directory) as result:
            for rows in result.partitions(_BLOCK_ROWS):
                for i in set(columns):
                    number_masks[i].append(pa.array([isinstance(row[i], _NUMBER_TYPES) for row in rows], pa.bool_()))
                total += sum(int.from_bytes(hashlib.sha256(_serialize_row(row)).digest()) for row in rows)
                yield [pa.array([_format_value(row[i], backend) for row in rows], pa.string()) for i in columns]
        digests.append(hashlib.sha256(f"{header}{total}".encode()).hexdigest())

    def compute_checksum() -> str:
        if not digests:
            list(read_columns([]))
        return digests[-1]

    def find_numbers(position: int) -> pa.Array | bool:
        return pa.concat_arrays(number_masks[position]) if number_masks[position] else False

    units = {i: "days" for i, type_oid in enumerate(type_oids) if type_oid == _INTERVAL_OID}
    instants = frozenset(i for i, type_oid in enumerate(type_oids) if type_oid == _TIMESTAMPTZ_OID)
    return Source(
        header,
        1,
        read_columns,
        compute_checksum=compute_checksum,
        units=units,
        instants=instants,
        find_numbers=find_numbers,
    )


def _build_postgresql_select(subquery: str, type_oids: list[Any]) -> str:
    aliases = [f"c{index}" for index in range(len(type_oids))]
    expressions = (
        _POSTGRESQL_EXPRESSIONS.get(type_oid, "{0}::text").format(alias)
        for type_oid, alias in zip(type_oids, aliases, strict=True)
    )
    return f"select {', '.join(expressions)} from {subquery} ({', '.join(aliases)})"


def _serialize_row(row: Sequence[Any]) -> bytes:
    # The repr of a memoryview is its address.
    return repr(tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)).encode()


def _format_value(value: Any, backend: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta) and backend not in ("mysql", "mariadb"):  # there it is a time of day
        value = round(value / timedelta(days=1), 12)
    if isinstance(value, float):
        value = int(value) if value.is_integer() else Decimal(repr(value))
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray | memoryview):
        return _format_bytes(bytes(value))
    return str(value)


def _format_bytes(value: bytes) -> str:
    """Return `value` as a digit if it is a bit, as text if it is printable UTF-8, and otherwise in hexadecimal."""
    if value in (b"\0", b"\1"):
        return str(value[0])
    with suppress(UnicodeDecodeError):
        if (text := value.decode()).isprintable():
            return text
    return f"\\x{value.hex()}"
