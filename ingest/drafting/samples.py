"""A table's first rows as text, with its column metadata."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from pathlib import Path
from typing import Any, Self

import fastexcel
import polars as pl

from ingest.drafting.recognition import list_role_synonyms, list_synonyms, normalize_key, split_words
from ingest.errors import InputError, wrap_read_errors
from ingest.files import open_source
from ingest.mappings import TableMapping, as_list
from ingest.raw import MISSING_TOKENS
from ingest.readers.footers import count_footer_rows
from ingest.readers.source import Source, normalize_heading
from ingest.staging import PADDING

REDCAP_DICTIONARY = ["Variable / Field Name", "Form Name", "Field Type", "field_name", "form_name", "field_type"]
_EXPECTED_HEADINGS = ["age", "sex", "gender", "domain", *REDCAP_DICTIONARY]
MAX_CELLS = 20_000_000
_PERSONAL_SEARCH_ROWS = 1000
_PERSONAL_HEADING = re.compile(
    r"^name$|(first|last|given|family|middle|maiden|full|patient|subject|contact|sur|fore|nick|\bpt|\b[fl]) ?name"
    r"|initials|phone|\b(tel|mobile|fax|ssn|nhs|zip|mrn|dob|kin|street|city|town)\b|e ?mail|address|post(al)? ?code"
    r"|zipcode|social security|passport|insurance (id|no|number)|date of birth|birth ?date|medical record"
)
_PERSONAL_VALUE = re.compile(r"\S+@\S+\.\w+|(\+\d{1,3}[ .-]?)?\(?\d{3,5}\)?[ .-]\d{3,4}[ .-]\d{3,4}|\d{3}-\d{2}-\d{4}")


@dataclass(frozen=True)
class TableSample:
    source: Mapping[str, Any]  # the keys that select these rows in a study file
    rows: pl.DataFrame
    reader: Source
    titles: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    personal: frozenset[str] = frozenset()
    excluded: frozenset[str] = frozenset()  # columns that the format declares to be notes or bookkeeping
    unmappable: tuple[str, ...] = ()  # columns with values, whose heading is blank or repeated
    is_truncated: bool = False
    inputs: Mapping[str, "TableSample"] = field(default_factory=dict)  # a query's sources by name, the main one first
    roles: Mapping[str, str] = field(default_factory=dict)  # the columns whose role is known from a relation
    questions: tuple[str, ...] = ()  # about the joins that give these rows

    @property
    def main_input(self) -> "TableSample":
        """The sample of the file that a query selects from, or else this one."""
        return next(iter(self.inputs.values()), self)

    @property
    def files(self) -> list[str]:
        return as_list(self.main_input.source["file"])

    @property
    def identity(self) -> tuple[str, str | None]:
        return self.source.get("query") or self.files[0], self.source["sheet"]

    @property
    def name(self) -> str:
        sheet = self.main_input.source.get("sheet")
        return Path(self.files[0]).name + (f" (sheet {sheet})" if sheet else "")

    @cached_property
    def columns(self) -> list[str]:
        """The non-empty columns that a draft may map."""
        excluded = self.personal | self.excluded
        return [column for column in self._filled_columns if column not in excluded]

    @cached_property
    def _filled_columns(self) -> list[str]:
        return [cells.name for cells in self.rows if cells.null_count() < len(cells)]

    @cached_property
    def _columns_by_heading(self) -> dict[str, str]:
        return {normalize_heading(column): column for column in reversed(self.rows.columns)}

    @cached_property
    def _columns_by_key(self) -> dict[str, str]:
        return {normalize_key(text): c for c in self._filled_columns for text in (self.titles.get(c, c), c)}

    def find_column(self, heading: str) -> str | None:
        return self._columns_by_heading.get(normalize_heading(heading))

    def list_role_columns(self, role: str) -> list[str]:
        """Return the columns whose heading or title matches `role`, most likely first."""
        columns = (self._columns_by_key.get(normalize_key(name)) for name in list_synonyms("role", role))
        return list(dict.fromkeys(filter(None, [self.roles.get(role), *columns])))

    def find_role(self, role: str) -> str | None:
        return next(iter(self.list_role_columns(role)), None)

    def get_cells(self, column: str) -> pl.Series:
        return self.rows[column].drop_nulls()

    def list_values(self, column: str | None) -> list[str]:
        return self.get_cells(column).unique().sort().to_list() if column else []

    def get_meanings(self, column: str) -> dict[str, str]:
        """Map each observed or declared value of `column` to its label, or to itself if it has none."""
        return {value: value for value in self.list_values(column)} | dict(self.labels.get(column, {}))

    def is_unique(self, column: str) -> bool:
        """Return whether `column` has a different value on every row."""
        return self.get_cells(column).n_unique() == len(self.rows)

    def assign_roles(self, **columns: str) -> Self:
        return replace(self, roles={**self.roles, **columns})

    def filter_rows(self, condition: pl.Expr | pl.Series) -> Self:
        """Return the rows that meet `condition`, for inspection only: `source` is unchanged."""
        return replace(self, rows=self.rows.filter(condition))

    def select_rows(self, column: str, values: Iterable[str]) -> Self:
        """Applies `only_rows`. An empty string stands for a blank."""
        listed = list(values)
        source = {**self.source, "only_rows": {**self.source.get("only_rows", {}), column: listed}}
        return replace(self, source=source, rows=self.rows.filter(pl.col(column).fill_null("").is_in(listed)))

    def exclude_rows(self, column: str, values: Iterable[str]) -> Self:
        """Applies `except_rows`. An empty string stands for a blank."""
        filters = self.source.get("except_rows", {})
        listed = [*filters.get(column, []), *values]
        source = {**self.source, "except_rows": {**filters, column: listed} if listed else filters}
        return replace(self, source=source, rows=self.rows.filter(~pl.col(column).fill_null("").is_in(listed)))

    def fill_down(self, column: str) -> Self:
        rows = self.rows.with_columns(self.rows[column].forward_fill())
        return replace(self, source={**self.source, "fill_down": [column]}, rows=rows)

    def rename_columns(self, rename: Callable[[str], str]) -> Self:
        return replace(self, rows=self.rows.rename(rename), personal=frozenset(map(rename, self.personal)))

    def has_varying_values(self, id_column: str, column: str) -> bool:
        """Return whether two rows of one id have different non-blank values in `column`."""
        pairs = self.rows.select(id=pl.col(id_column), value=pl.col(column)).drop_nulls().unique()
        return bool(pairs["id"].is_duplicated().any())

    def concatenate_rows(self, others: list[Self]) -> Self:
        """Concatenate with `others`, which have the same layout, keeping the columns common to all."""
        if not others:
            return self
        samples = [self, *others]
        shared = [c for c in self.rows.columns if all(other.find_column(c) for other in others)]
        parts = [pl.DataFrame({c: item.rows[str(item.find_column(c))] for c in shared}) for item in samples]
        source = {**self.source, "file": [item.source["file"] for item in samples]}
        personal = self.personal.union(*(other.personal for other in others))
        return replace(self, source=source, rows=pl.concat(parts), personal=personal)


def read_samples(path: Path, name: str, expected: list[str] | None = None) -> tuple[list[TableSample], list[str]]:
    """Return a sample for the file or for each sheet of a workbook, and an error for each that cannot be read.

    `name` is the path as the study file will give it, and `expected` are headings that help to find the header.
    """
    expected = expected or [*(s.replace(" ", c) for s in list_role_synonyms() for c in " _"), *_EXPECTED_HEADINGS]
    samples, errors = [], []
    try:
        with wrap_read_errors(str(path)):
            is_workbook = path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
            sheets = fastexcel.read_excel(path).sheet_names if is_workbook and path.is_file() else []
    except InputError as error:
        return [], [str(error)]
    for sheet in [None] if len(sheets) < 2 else list[str | None](sheets):
        try:
            with wrap_read_errors(f"{path} (sheet {sheet})" if sheet else str(path)):
                source = _open_at_header(path, TableMapping(file=[], sheet=sheet), expected)
                samples.append(_read_sample(source, {"file": name, "sheet": sheet}))
        except InputError as error:
            errors.append(str(error))
    return samples, errors


def _open_at_header(path: Path, table: TableMapping, expected: list[str]) -> Source:
    """Open the file at its header row.

    A data row may contain an expected heading, such as a test named Age, so a row with numbers is not accepted.
    """
    source = open_source(path, table, expected)
    if source.first_row <= 2 or not _count_numbers(source.header):
        return source
    return min(source, open_source(path, table, []), key=lambda item: _count_numbers(item.header))


def _count_numbers(header: list[str]) -> int:
    return sum(bool(re.fullmatch(r"[\d .,:/-]+", heading.strip())) for heading in header)


def _read_sample(source: Source, keys: Mapping[str, Any]) -> TableSample:
    header = [heading.strip() for heading in source.header]
    if _count_numbers(header) > len(header) / 3:
        raise InputError("no row of column headings was found")
    rows, is_truncated = _read_rows(source)
    rows, units = _scale_percentages(rows, source)
    rows = rows.filter(reduce(or_, (cells.is_not_null() for cells in rows)))
    if rows.is_empty():
        raise InputError("there is a header, but no rows")
    rows = rows.head(len(rows) - count_footer_rows(rows.tail(20).rows()))
    # A duplicate heading cannot be mapped, and polars interprets ^...$ and * as patterns.
    counts = Counter(header)
    mappable, unmappable = {}, []
    for position, (heading, cells) in enumerate(zip(header, rows, strict=True)):
        if counts[heading] == 1 and not re.fullmatch(r"\^.*\$|\*|", heading):
            mappable[heading] = cells
        elif cells.null_count() < len(cells):
            unmappable.append(heading or f"column {position + 1}")
    titles = {header[i]: title for i, title in source.titles.items()}
    personal = frozenset(
        column
        for column, cells in mappable.items()
        if is_personal(column) or is_personal(titles.get(column, "")) or _has_contact_details(cells)
    )
    return TableSample(
        keys,
        pl.DataFrame(mappable),
        source,
        titles,
        labels={header[i]: labels for i, labels in source.labels.items()},
        units={header[i]: unit for i, unit in units.items()},
        personal=personal,
        unmappable=tuple(dict.fromkeys(unmappable)),
        is_truncated=is_truncated,
    )


def _read_rows(source: Source) -> tuple[pl.DataFrame, bool]:
    """Return the first rows, with columns named by index, and whether the file has more."""
    names = [str(position) for position in range(len(source.header))]
    blocks, is_truncated = [pl.DataFrame(schema=dict.fromkeys(names, pl.String))], False
    for block in source.read(range(len(names))):
        if is_truncated := sum(map(len, blocks)) * len(names) > MAX_CELLS:
            break
        blocks.append(pl.DataFrame(dict(zip(names, block, strict=True))).cast(pl.String))
    rows = pl.concat(blocks)
    # Cleaned as one long column, because polars takes quadratic time to plan an expression for each of many.
    cells = pl.concat(rows.get_columns()).str.strip_chars(PADDING)
    cells = cells.set(cells.str.to_lowercase().is_in(MISSING_TOKENS).fill_null(True), None)
    return pl.DataFrame({name: cells.slice(i * len(rows), len(rows)) for i, name in enumerate(names)}), is_truncated


def _scale_percentages(rows: pl.DataFrame, source: Source) -> tuple[pl.DataFrame, dict[int, str]]:
    """Scale percent-formatted cells as ingest does (0.25 shown as 25% is 25). Also return the stated units."""
    units = dict(source.units)
    for position, cells in enumerate(rows.get_columns()):
        if (found := source.find_percentages(position)) is not False:
            is_percentage = pl.Series([True] * len(cells) if found is True else found[: len(cells)])
            scaled = (100 * cells.cast(pl.Float64, strict=False)).round(9).cast(pl.String)
            rows = rows.with_columns(scaled.zip_with(is_percentage & scaled.is_not_null(), cells))
            if (is_percentage | scaled.is_null()).all():
                units[position] = "%"
    return rows, units


def _has_contact_details(cells: pl.Series) -> bool:
    first = cells.head(_PERSONAL_SEARCH_ROWS).drop_nulls().to_list()
    return sum(bool(_PERSONAL_VALUE.fullmatch(cell)) for cell in first) > 0.2 * len(first)


def is_personal(heading: str) -> bool:
    return bool(_PERSONAL_HEADING.search(" ".join(split_words(heading))))
