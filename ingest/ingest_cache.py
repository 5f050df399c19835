"""Copies the rows of unchanged files from the previous ingest's database, so that they are not parsed again."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import duckdb
from pydantic import BaseModel

from ingest import raw
from ingest.file_fingerprints import fingerprint_code, fingerprint_files
from py_models.model.sql import format_literal

MetadataT = TypeVar("MetadataT", bound=BaseModel)


class IngestCache:
    def __init__(self, connection: duckdb.DuckDBPyConnection, database: Path | None) -> None:
        """`database` is the previous ingest's. If it is None, nothing is reused or recorded."""
        self._connection = connection
        self._code_fingerprint = database and fingerprint_code()
        self._entries: dict[str, str] = {}
        if database:
            with suppress(duckdb.Error):  # an absent or corrupt cache is treated as empty
                connection.execute(f"attach {format_literal(str(database))} as earlier (read_only)")
                self._entries = dict(connection.sql("from earlier.raw.reads").fetchall())

    def __contains__(self, fingerprint: str | None) -> bool:
        return fingerprint in self._entries

    def compute_fingerprint(self, paths: Iterable[Path], *settings: object) -> str | None:
        """Fingerprint `paths` and the `settings` that their rows depend on. Call it before reading the files."""
        if not self._code_fingerprint:
            return None
        return hashlib.sha256(repr((self._code_fingerprint, fingerprint_files(paths), settings)).encode()).hexdigest()

    def store_metadata(self, fingerprint: str | None, metadata: BaseModel) -> None:
        """Record `metadata`, which locates a file's rows and holds its notes, under `fingerprint`."""
        if fingerprint:
            raw.insert_rows(
                self._connection, "reads", [{"fingerprint": fingerprint, "findings": metadata.model_dump_json()}]
            )

    def get_metadata(self, fingerprint: str | None, schema: type[MetadataT]) -> MetadataT:
        return schema.model_validate_json(self._entries[str(fingerprint)])

    def copy_rows(self, table: str, column: str, ids: list[int], **offsets: int) -> None:
        """Copy the rows of `table` whose `column` is in the consecutive `ids`, renumbered as a fresh read would be."""
        if ids:
            renumbered = ", ".join(f"{name} + {offset} as {name}" for name, offset in offsets.items())
            self._connection.execute(f"""
                insert into raw.{table} select * replace ({renumbered}) from earlier.raw.{table} as cached
                where cached.{column} between {ids[0]} and {ids[-1]}
            """)
