"""Runs a table's query in a database of its own, which holds nothing but the sources and can open no file."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ingest.documents import KeyPath
from ingest.errors import InputError, format_suggestion
from ingest.files import SourceFile, open_combined_files, resolve_file_names
from ingest.queries import syntax
from ingest.queries.lineage import ROW_BITS, Lineage, trace_columns
from ingest.raw import fetch_scalar
from ingest.readers.source import ColumnOrigin, RowOrigins, Source
from ingest.readers.typed import as_text
from ingest.staging import PADDING, stage_file
from ingest.study import Study
from py_models.model.sql import quote_identifier
from py_models.stats.arrays import Ints

_BLOCK_ROWS = 1 << 19
_ROW_MASK = (1 << ROW_BITS) - 1
_ISOLATION = {
    **dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False),
    "python_enable_replacements": False,
}
_resources: ContextVar[Mapping[str, Any]] = ContextVar("resources")


@contextmanager
def share_resources(connection: DuckDBPyConnection) -> Iterator[None]:
    """Give the queries that run in this block the threads and memory limit of `connection`, and spill beside it."""
    query = "select name, value from duckdb_settings() where name in ('threads', 'memory_limit', 'temp_directory')"
    settings = dict(connection.sql(query).fetchall())
    token = _resources.set(settings | {"temp_directory": f"{settings['temp_directory']}.query"})
    try:
        yield
    finally:
        _resources.reset(token)


def _connect() -> DuckDBPyConnection:
    connection = duckdb.connect(config={**_ISOLATION, **_resources.get({})})
    connection.execute("set enable_progress_bar = false; set timezone = 'UTC'; set enable_external_access = false")
    return connection


def resolve_source_files(study: Study, key: KeyPath, query: str) -> dict[str, list[str]]:
    """Return the files of each source that `query`, of the table at `key`, reads."""
    sources = study.datasets[str(key[1])].sources
    with _connect() as connection:
        try:
            tree = syntax.parse_query(connection, query)
        except InputError as error:
            raise study.document.create_error((*key, "query"), f"{error}.") from None
    read = set(syntax.list_table_names(tree))
    if unknown := read.difference(map(str.lower, sources), syntax.list_cte_names(tree)):
        problem = f"the dataset has no '{min(unknown)}' under 'sources'. {format_suggestion(min(unknown), sources)}"
        raise study.document.create_error((*key, "query"), problem)
    if not (names := [name for name in sources if name.lower() in read]):
        raise study.document.create_error((*key, "query"), "with no 'url', a query can read only the 'sources'.")
    return {name: resolve_file_names(study, (*key[:2], "sources", name), sources[name].file) for name in names}


def open_query(study: Study, key: KeyPath, name: str, query: str, expected: list[str]) -> SourceFile:
    """Open `query`, of the table at `key`, as a file called `name`. It runs when its rows are read."""
    source_files = resolve_source_files(study, key, query)
    with _connect() as connection:
        tree = syntax.parse_query(connection, query)
    expected = [*expected, *syntax.list_identifiers(tree)]
    files = {
        source.lower(): open_combined_files(study, study.datasets[str(key[1])].sources[source], names, expected)
        for source, names in source_files.items()
    }
    try:
        source = _QueryReader(query, tree, files).describe()
    except (InputError, duckdb.Error) as error:
        problem = " ".join(str(error).partition("\nLINE ")[0].split()).rstrip(".")
        hint = " A source's columns are text: cast one to compute with it." if "VARCHAR" in problem else ""
        raise study.document.create_error((*key, "query"), f"{problem}.{hint}") from None
    parts = {part: path for file in files.values() for part, path in file.parts.items()}
    return SourceFile(name, Path(), source, {}, parts=parts)


def _get_positions(header: Sequence[str]) -> dict[str, int]:
    """Return the position of each heading that can name a column in SQL: it is neither blank nor repeated."""
    headings = [heading.strip(PADDING) for heading in header]
    counts = Counter(map(str.lower, headings))
    return {heading: i for i, heading in enumerate(headings) if heading and counts[heading.lower()] == 1}


class _QueryReader:
    def __init__(self, query: str, tree: syntax.Node, files: Mapping[str, SourceFile]) -> None:
        self._query = query
        self._tree = tree
        self._files = {
            name: replace(file, positions=_get_positions(file.source.header)) for name, file in files.items()
        }
        self._headers = {name: list(file.positions) for name, file in self._files.items()}
        self._header: list[str] = []
        self._numeric_positions: set[int] = set()
        self._interval_positions: set[int] = set()  # read as days
        self._lineages: list[Lineage | None] = []
        self._source_rows: dict[str, Ints] = {}  # by source: the index among the rows read of each `rowid`
        self._locators: dict[tuple[int, ...], Ints] = {}  # by the table references of a lineage
        self._origins: dict[tuple[int, ...], RowOrigins] = {}
        self._notes: list[str] = []

    def describe(self) -> Source:
        """Bind the query to empty sources. A column that comes straight from one keeps what its file states."""
        with _connect() as connection:
            syntax.check_deterministic(connection, self._tree)
            for name, header in self._headers.items():
                columns = ", ".join(f"{quote_identifier(heading)} varchar" for heading in header)
                connection.execute(f"create table {quote_identifier(name)} ({columns})")
            relation = connection.sql(self._query)
            self._header = relation.columns
            self._numeric_positions = {
                i for i, data_type in enumerate(relation.types) if data_type.id in ("double", "float", "decimal")
            }
            self._interval_positions = {i for i, data_type in enumerate(relation.types) if data_type.id == "interval"}
            self._lineages = trace_columns(connection, self._tree, self._headers, self._header)[1]
        sources = [file.source for file in self._files.values()]
        epochs = {source.epoch for source in sources} - {None}
        return Source(
            self._header,
            1,
            self._read_columns,
            separator=max((source.separator for source in sources), key=lambda mark: (mark == ";", bool(mark))),
            labels=self._inherit("value labels", lambda source, i: source.labels.get(i)),
            titles=self._inherit(None, lambda source, i: source.titles.get(i) or source.header[i]),
            units=self._inherit("units", lambda source, i: source.units.get(i))
            | dict.fromkeys(self._interval_positions, "days"),
            epoch=epochs.pop() if len(epochs) == 1 else None,
            instants=frozenset(self._inherit(None, lambda source, i: i in source.instants)),
            find_numbers=lambda i: i in self._numeric_positions or self._gather_mask(i, lambda s: s.find_numbers),
            find_percentages=lambda i: self._gather_mask(i, lambda source: source.find_percentages),
            find_origin=self._find_origin,
            notes=self._notes,
        )

    def _inherit(self, description: str | None, get_statement: Callable[[Source, int], Any]) -> dict[int, Any]:
        """Return what each column's sources all state. With a `description` of that, they must not disagree."""
        inherited = {}
        for position, lineage in enumerate(self._lineages):
            first, *others = [
                get_statement(self._files[name].source, self._files[name].positions[heading])
                for name, heading in (lineage.columns.values() if lineage else ())
            ] or [None]
            if description and any(other != first for other in others):
                raise InputError(f"the column '{self._header[position]}' combines columns with different {description}")
            if first and all(other == first for other in others):
                inherited[position] = first
        return inherited

    def _read_columns(self, positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        with _connect() as connection:
            tree, lineages = trace_columns(connection, self._tree, self._headers, self._header)
            traced = {tuple(lineage.columns): lineage for i in positions if (lineage := lineages[i])}
            locators = [lineage.expose_locator(f"_locator_{i}") for i, lineage in enumerate(traced.values())]
            query = syntax.format_query(connection, tree) if locators else self._query
            is_order_sensitive = syntax.is_order_sensitive(connection, self._tree)
            needed = syntax.list_identifiers(self._tree) | {self._header[i].lower() for i in positions}
            needed |= {
                heading.lower() for i in positions if (item := lineages[i]) for _, heading in item.columns.values()
            }
            is_complete = is_order_sensitive or syntax.reads_unnamed_columns(self._tree) or not any(lineages)
            for name in self._files:
                self._load_source(connection, name, None if is_complete else needed, is_sorted=is_order_sensitive)
            if is_order_sensitive:
                connection.execute("set threads = 1")
            names = [f"c{i}" for i in range(len(self._header))]
            selected = [names[i] for i in dict.fromkeys(positions)]
            expressions = [
                f"epoch(c{i}) / 86400 as c{i}" if i in self._interval_positions else f"c{i}"
                for i in dict.fromkeys(positions)
            ]
            # A join returns its rows in any order, and a row's number must not change between builds.
            connection.execute(f"""
                create table "query result" as select {", ".join(expressions + locators)}
                from (\n{query}\n) as query_rows ({", ".join(names + locators)})
                order by {", ".join([*locators, f"hash({', '.join(selected)})"])}
            """)
            self._origins.clear()
            for references, locator in zip(traced, locators, strict=True):
                column = connection.sql(f'select coalesce({locator}, -1) from "query result"').to_arrow_table()[0]
                self._locators[references] = column.to_numpy()
            self._report_row_counts(connection, dict(zip(locators, traced.values(), strict=True)), selected)
            for batch in connection.sql(f'select {", ".join(selected)} from "query result"').to_arrow_reader(
                _BLOCK_ROWS
            ):
                yield [as_text(batch.column(names[i])) for i in positions]

    def _load_source(
        self, connection: DuckDBPyConnection, name: str, needed: set[str] | None, *, is_sorted: bool
    ) -> None:
        """Create the table `name`, in which columns that are not `needed` are null.

        With `is_sorted`, the order of its rows is that of their content, not that of the file.
        """
        file = self._files[name]
        loaded = {
            heading: position
            for index, (heading, position) in enumerate(file.positions.items())
            # DuckDB names the repeated columns of a subquery id, id_1 and so on.
            if needed is None or not index or any(item.startswith(heading.lower()) for item in needed)
        }
        staged = stage_file(connection, replace(file, positions=loaded), [], keeps_unmapped_rows=False)
        self._notes += [note.rstrip(".") for note in staged.notes if "nothing in any mapped column" not in note]
        if is_sorted:
            cells = ", ".join(map(staged.get_sql, loaded))
            connection.execute(f"create or replace temp table staged as from staged order by {cells}, source_row")
        rows = connection.sql("select rowid, source_row from staged").fetchnumpy()
        self._source_rows[name] = np.zeros(rows["rowid"].max(initial=-1) + 1, np.int64)
        self._source_rows[name][rows["rowid"]] = rows["source_row"] - file.source.first_row
        columns = (
            f"{staged.get_sql(heading if heading in loaded else None)} as {quote_identifier(heading)}"
            for heading in file.positions
        )
        connection.execute(f"create table main.{quote_identifier(name)} as select {', '.join(columns)} from staged")
        connection.execute("drop table temp.staged")

    def _iterate_rows(self, lineage: Lineage) -> Iterator[tuple[str, str, Ints, Ints]]:
        """Yield (source, heading, indices of the result's rows, their indices among the source's rows)."""
        locators = self._locators[tuple(lineage.columns)]
        for number, (name, heading) in lineage.columns.items():
            indices = np.flatnonzero(locators >> ROW_BITS == number)
            yield name, heading, indices, self._source_rows[name][locators[indices] & _ROW_MASK]

    def _report_row_counts(
        self, connection: DuckDBPyConnection, lineages: Mapping[str, Lineage], selected: list[str]
    ) -> None:
        """Note the rows that the query omits of the source that gives it the most, and refuse copies of them.

        `lineages` is by the name of the locator's column in the result, and `selected` are its other columns.
        """
        row_counts = {name: len(rows) for name, rows in self._source_rows.items()}
        used = {name: np.zeros(rows.max(initial=-1) + 1, bool) for name, rows in self._source_rows.items()}
        for lineage in lineages.values():
            for name, _, _, rows in self._iterate_rows(lineage):
                used[name][rows] = True
        name = max(used, key=lambda item: (used[item].sum(), row_counts[item]))
        source, used_count = f"{row_counts[name]:,} rows of the source {name}", int(used[name].sum())
        result_count = fetch_scalar(connection, 'select count(*) from "query result"')
        if not used_count:
            if result_count != row_counts[name]:
                self._notes.append(f"it computes {result_count:,} rows from the {source}")
            return
        if used_count < row_counts[name]:
            self._notes.append(f"it leaves out {row_counts[name] - used_count:,} of the {source}")
        # The rows may be those of a larger source from which no mapped column comes straight.
        is_lookup = any(not used[other].any() and row_counts[other] > row_counts[name] for other in used)
        if result_count > used_count and not is_lookup:
            locators = [key for key, item in lineages.items() if any(name == s for s, _ in item.columns.values())]
            query = f"""
                select count(*) - count(distinct hash({", ".join(locators + selected)})) from "query result"
                where coalesce({", ".join(locators)}) is not null
            """
            if repeat_count := fetch_scalar(connection, query):
                raise InputError(
                    f"A query returns {repeat_count:,} identical copies of rows of the source {name}, which a sum or "
                    "a count would take twice. A key is repeated in a joined source: join to its distinct rows."
                )

    def _gather_mask(
        self, position: int, get_finder: Callable[[Source], Callable[[int], pa.Array | bool]]
    ) -> pa.Array | bool:
        if not (lineage := self._lineages[position]):
            return False
        masks = {
            (name, heading): get_finder(self._files[name].source)(self._files[name].positions[heading])
            for name, heading in lineage.columns.values()
        }
        if all(mask is False for mask in masks.values()):
            return False
        gathered = np.zeros(len(self._locators[tuple(lineage.columns)]), bool)
        for name, heading, indices, rows in self._iterate_rows(lineage):
            mask = masks[name, heading]
            gathered[indices] = mask if isinstance(mask, bool) else np.asarray(mask)[rows]
        return pa.array(gathered)

    def _find_origin(self, position: int) -> ColumnOrigin | None:
        if not (lineage := self._lineages[position]):
            return None
        references = tuple(lineage.columns)
        if references not in self._origins:
            row_count, file_names = len(self._locators[references]), list[str]()
            file_indices, file_rows = np.full(row_count, -1, np.int32), np.zeros(row_count, np.int64)
            for name, heading, indices, rows in self._iterate_rows(lineage):
                file = self._files[name]
                if origin := file.find_origin(heading):
                    file_indices[indices] = origin.rows.file_indices[rows] + len(file_names)
                    file_rows[indices] = origin.rows.rows[rows]
                else:
                    file_indices[indices], file_rows[indices] = len(file_names), rows + file.source.first_row
                file_names += origin.rows.file_names if origin else [file.name]
            self._origins[references] = RowOrigins(file_names, file_indices, file_rows)
        headings = dict.fromkeys(heading for _, heading in lineage.columns.values())
        return ColumnOrigin(" or ".join(headings), self._origins[references])
