"""Copies the mapped columns of one file into a temporary table of text, for SQL to reshape."""

import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from ingest.errors import InputError, wrap_read_errors
from ingest.files import SourceFile
from ingest.heading_units import are_equivalent, get_days_per_unit
from ingest.raw import fetch_scalar
from ingest.readers.footers import FOOTER_SEARCH_ROWS, count_footer_rows
from ingest.readers.source import HEADER_SEARCH_ROWS, find_unit_row, normalize_heading
from ingest.size_limits import MAX_CELL_LENGTH
from py_models.stats.arrays import Ints

FULL_WIDTH = r"^[ -~]*[\x{ff01}-\x{ff5e}][ -~\x{ff01}-\x{ff5e}]*$"
_INVISIBLE = r"[\x{ad}\x{200b}\x{200e}\x{200f}\x{2060}\x{feff}]"
_IRREGULAR_SPACES = (b"  ", b"\t", b"\r", b"\n")
PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class StagedFile:
    """The temporary table `staged`: source_row, and columns named by position so that no heading becomes SQL."""

    connection: DuckDBPyConnection
    file: SourceFile
    n_rows: int
    notes: list[str] = field(default_factory=list)

    def get_sql(self, column: str | None) -> str:
        return "null::varchar" if column is None else f"c{self.file.positions[column]}"

    def compile_days(self, column: str | None) -> str:
        """Return SQL for the elapsed time in `column`, converted from any stated unit to days."""
        factor = get_days_per_unit(self.file.find_stated_unit(column, "")) if column else 1.0
        return f"day_count({self.get_sql(column)}, days_per_unit := {factor!r}::double)"

    def compile_checked_days(self, column: str | None) -> str:
        """Like `compile_days`, but raise `InputError` for a cell that is not a number."""
        days = self.compile_days(column)
        if column:
            is_unreadable = f"not is_missing({self.get_sql(column)}) and {days} is null"
            self.raise_where(column, is_unreadable, "{} is not a number of days.")
        return days

    def compile_hours(self, column: str) -> str:
        """Like `compile_days`, for a `column` that is in hours unless it states another unit."""
        factor = get_days_per_unit(self.file.find_stated_unit(column, ""), default=1 / 24)
        return f"hour_count({self.get_sql(column)}, {factor!r}::double)"

    def raise_where(self, column: str, condition: str, problem: str, joins: str = "") -> None:
        """Raise `InputError` at the first row that meets `condition`. A {} in `problem` is replaced by the cell."""
        query = f"select source_row, {self.get_sql(column)} from staged {joins} where {condition} order by 1 limit 1"
        if found := self.connection.execute(query).fetchone():
            raise self.file.create_error(column, problem.replace("{}", f"'{found[1]}'", 1), row=found[0])


def stage_file(
    connection: DuckDBPyConnection, file: SourceFile, times: Iterable[str], *, keeps_unmapped_rows: bool
) -> StagedFile:
    """Copy the mapped columns of `file` to `staged`. ISO values in the columns `times` are also parsed, c0 as iso_c0.

    With `keeps_unmapped_rows`, a row whose mapped cells are all blank is kept if its other columns have values.
    """
    positions = sorted(set(file.positions.values()))
    names = [f"c{position}" for position in positions]
    parsed = {f"iso_c{file.positions[column]}": f"iso_time(c{file.positions[column]})" for column in times}
    types = {"source_row": "bigint", **dict.fromkeys(names, "varchar"), **dict.fromkeys(parsed, "timestamp")}
    connection.execute(f"create or replace temp table staged ({', '.join(map(' '.join, types.items()))})")
    notes: list[str] = []

    def insert_block(block: pa.Table) -> None:
        rows = connection.from_arrow(block.select(["source_row", *names]))
        rows.select(", ".join(["*", *parsed.values()])).insert_into("staged")

    blocks = _read_nonempty_rows(file, positions, keeps_unmapped_rows, notes)
    if not file.source.find_origin:  # the footers of a query's sources, or of a set of files, are already gone
        blocks = _drop_footer(file, blocks, notes)
    is_multithreaded = fetch_scalar(connection, "select current_setting('threads') > 1")
    with ThreadPoolExecutor(1) as writer:
        block = next(blocks, None)
        while block is not None:
            inserted = writer.submit(insert_block, block)
            if not is_multithreaded:
                inserted.result()
            block = next(blocks, None)
            inserted.result()
    notes += [f"{file.name}: {note}." for note in file.source.notes]
    return StagedFile(connection, file, fetch_scalar(connection, "select count(*) from staged"), notes)


def _read_nonempty_rows(
    file: SourceFile, positions: list[int], keeps_unmapped_rows: bool, notes: list[str]
) -> Iterator[pa.Table]:
    """Yield blocks without empty rows or repeated headers. The first column is included, to detect a footer."""
    header, row, unmapped_count = file.source.header, file.source.first_row, 0
    first = next((i for i, heading in enumerate(header) if heading), 0)
    selected = sorted({first, *positions})
    others = [i for i in range(len(header)) if i not in selected] if keeps_unmapped_rows else []
    blocks = file.source.read([*selected, *others])
    while True:
        with wrap_read_errors(file.name):
            block = next(blocks, None)
        if block is None:
            break
        cells = dict(zip(selected, map(normalize_cells, block), strict=False))
        for position in positions:
            check_cell_lengths(file, position, cells[position], range(row, row + len(block[0])))
        is_kept = reduce(pc.or_, (pc.is_valid(cells[position]) for position in positions))
        if is_kept.false_count:
            filled_counts = reduce(pc.add, (pc.is_valid(normalize_cells(column)).cast(pa.int32()) for column in block))
            if keeps_unmapped_rows:  # a row with only a note or a row number is not a patient
                is_kept = pc.or_(is_kept, pc.greater_equal(filled_counts, max(2, (len(block) - len(positions)) // 4)))
            unmapped_count += pc.and_not(pc.greater(filled_counts, 0), is_kept).true_count
        if headers := _find_repeated_headers(file, cells, row):
            is_kept = pc.and_not(is_kept, pa.array(np.isin(np.arange(len(is_kept)), headers)))
        table = pa.table({"source_row": np.arange(row, row + len(is_kept)), **{f"c{i}": cells[i] for i in selected}})
        row += len(table)
        yield table if is_kept.true_count == len(table) else table.filter(is_kept)
    if unmapped_count:
        notes.append(f"{file.name}: {unmapped_count:,} rows have nothing in any mapped column, and are passed over.")


def _find_repeated_headers(file: SourceFile, cells: Mapping[int, pa.Array], first_row: int) -> list[int]:
    """Return the indices of repeated headers in the block. Raises `InputError` if one has its columns reordered."""
    header = file.source.header
    keys = {normalize_heading(heading) for heading in header if re.search(r"[^\W\d]", heading)}
    variants = {
        convert_case(item.strip(PADDING)) for item in header for convert_case in (str, str.lower, str.upper, str.title)
    }
    value_set = pa.array([variant for variant in variants if normalize_heading(variant) in keys], pa.string())
    # Only rows whose first two cells include a heading are compared in full.
    candidates = pc.indices_nonzero(reduce(pc.or_, (pc.is_in(item, value_set) for item in islice(cells.values(), 2))))
    if not len(candidates):
        return []
    named = [i for i in cells if header[i].strip(PADDING)]
    rows = pa.table({"index": candidates, **{str(i): cells[i].take(candidates) for i in named}})
    for i in named:  # a header has no numbers, which excludes most data rows that contain a heading's text
        if normalize_heading(header[i]) in keys:
            rows = rows.filter(pc.invert(pc.match_substring_regex(pc.fill_null(rows[str(i)], "0"), r"^[\d\W]+$")))
    indices = []
    for index, *row in zip(*rows.to_pydict().values(), strict=True):
        found = {i: normalize_heading(cell or "") for i, cell in zip(named, row, strict=True)}
        moved = [i for i, key in found.items() if key in keys and key != normalize_heading(header[i])]
        if all(key == normalize_heading(header[i]) for i, key in found.items()):
            indices += [index, *_find_repeated_units(file, cells, index + 1, first_row)]
        elif moved and len(keys & set(found.values())) >= max(2, len(found) / 2):
            name, row_number, _ = file.locate_cell(first_row + index, next(iter(file.positions)))
            raise InputError(
                f"{name}, row {row_number}: this is a second header, with '{cells[moved[0]][index]}' under "
                f"'{header[moved[0]]}'. Save the rows from here on as a file of their own, and list both under 'file'."
            )
    return indices


def _find_repeated_units(file: SourceFile, cells: Mapping[int, pa.Array], index: int, first_row: int) -> list[int]:
    """Return [`index`] if that row, below a repeated header, holds units. Raises if they differ from the first's."""
    header, positions = file.source.header, list(cells)
    rows = list(
        zip(*(column[index : index + HEADER_SEARCH_ROWS].to_pylist() for column in cells.values()), strict=True)
    )
    units = find_unit_row([header[position] for position in positions], rows)
    for position, unit in ((positions[i], unit) for i, unit in units.items()):
        if not are_equivalent(unit, file.source.units.get(position, "")):
            raise InputError(
                f"{file.name}, row {first_row + index}, column '{header[position]}': the unit becomes '{unit}' here. "
                "Save the rows from this header on as a file of their own, and map it apart."
            )
    return [index] if units else []


def _drop_footer(file: SourceFile, blocks: Iterator[pa.Table], notes: list[str]) -> Iterator[pa.Table]:
    last = None
    for block in blocks:
        rows = block if last is None else pa.concat_tables([last, block])
        split = max(len(rows) - FOOTER_SEARCH_ROWS, 0)
        last = rows.slice(split)
        yield rows.slice(0, split)
    if last is not None:
        end = len(last) - count_footer_rows([list(row.values())[1:] for row in last.to_pylist()])
        if end < len(last):
            notes.append(f"{file.name}: from row {last['source_row'][end]} on is a footer, and is passed over.")
        yield last.slice(0, end)


def check_cell_lengths(file: SourceFile, position: int, cells: pa.Array, source_rows: range | Ints) -> None:
    """Raise `InputError` at the first of `cells`, from the column at `position`, that exceeds `MAX_CELL_LENGTH`."""
    lengths = pc.utf8_length(cells)
    if (pc.max(lengths).as_py() or 0) > MAX_CELL_LENGTH:
        row = int(source_rows[pc.index(pc.greater(lengths, MAX_CELL_LENGTH), True).as_py()])
        problem = f"the cell is longer than {MAX_CELL_LENGTH:,} characters."
        heading = file.source.header[position]
        raise replace(file, positions={heading: position}).create_error(heading, problem, row)


def normalize_cells(cells: pa.Array) -> pa.Array:
    """Trim `cells`, collapse whitespace, drop invisible characters and compose accents. Blank cells become null."""
    trimmed = pc.utf8_trim(cells.cast(pa.string()), PADDING)
    if not pc.all(pc.string_is_ascii(trimmed), min_count=0).as_py():
        # East Asian keyboards type wide digits and letters. Other cells keep their form: 10⁹ is not 109.
        is_wide = pc.match_substring_regex(trimmed, FULL_WIDTH)
        trimmed = pc.replace_with_mask(trimmed, is_wide, pc.utf8_normalize(trimmed.filter(is_wide), "NFKC"))
        trimmed = pc.utf8_normalize(pc.replace_substring_regex(trimmed, _INVISIBLE, ""), "NFC")
    # Searching the column's bytes is many times quicker than matching each cell.
    if not (octets := bytes(trimmed.buffers()[2] or b"")).isascii() or any(
        item in octets for item in _IRREGULAR_SPACES
    ):
        trimmed = pc.replace_substring_regex(trimmed, r"[\s\pZ]{2,}|[\t\r\n]|[^\PZ ]", " ")
    return pc.if_else(pc.equal(trimmed, ""), pa.scalar(None, pa.string()), trimmed)
