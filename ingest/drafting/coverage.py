"""Lists the files, columns and tests that a draft neither maps nor offers as a comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ingest.drafting.draft import DatasetDraft, DisabledEntry, TableDraft, get_entry
from ingest.drafting.samples import TableSample
from ingest.readers.source import normalize_heading

_COLUMN_KEYS = (
    *("id", "person", "index_time", "follow_up_end", "birth_date", "site", "trial", "arm", "time", "day"),
    *("variable", "value", "unit", "comparator", "baseline_flag", "event", "score"),
    *("available_time", "end_time", "code", "code_system"),
)


@dataclass(frozen=True)
class Omission:
    description: str
    names: list[str]

    def format_message(self, max_names: int) -> str:
        more = f" and {len(self.names) - max_names:,} more" if len(self.names) > max_names else ""
        return (
            f"{self.description}: {', '.join(self.names[:max_names])}{more}." if self.names else f"{self.description}."
        )


def list_omissions(drafts: list[DatasetDraft], samples: list[TableSample]) -> list[Omission]:
    """List what `drafts` omit, except columns that look personal, which `list_personal_columns` reports."""
    reasons = {identity: reason for draft in drafts for identity, reason in draft.omission_reasons.items()}
    omissions = []
    files_by_omission: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for sample in samples:
        tables = _list_tables(drafts, sample)
        columns = [column for column in _list_unreferenced_columns(sample, tables) if column not in sample.personal]
        if not tables:
            reason = reasons.get(sample.identity, "no variable of the dictionary could be mapped from it")
            omissions.append(
                Omission(f"{sample.name} is left out: {reason}. Its columns", [*columns, *sample.unmappable])
            )
            continue
        for description, names in _group_omissions(sample, tables, columns):
            files_by_omission.setdefault((description, tuple(names)), []).append(sample.name)
    for (description, shared), files in files_by_omission.items():
        omissions.append(Omission(f"In {', '.join(files)}, {description}", list(shared)))
    return omissions


def list_personal_columns(drafts: list[DatasetDraft], samples: list[TableSample]) -> list[str]:
    columns = (
        column
        for sample in samples
        for column in _list_unreferenced_columns(sample, _list_tables(drafts, sample))
        if column in sample.personal
    )
    return sorted(set(columns))


def _list_tables(drafts: list[DatasetDraft], sample: TableSample) -> list[TableDraft]:
    file, sheet = sample.identity
    tables = (table for draft in drafts for table in draft.iterate_tables())
    return [
        table
        for table in tables
        if any(
            file in item.files and item.source["sheet"] == sheet
            for item in table.sample.inputs.values() or [table.sample]
        )
    ]


def _group_omissions(
    sample: TableSample, tables: list[TableDraft], columns: list[str]
) -> Iterator[tuple[str, list[str]]]:
    empty = {column for column in columns if sample.rows[column].null_count() == len(sample.rows)}
    groups = {
        "these columns are not mapped": [column for column in columns if column not in empty],
        "these columns are empty": [column for column in columns if column in empty],
        "these columns have a blank or repeated heading, and cannot be mapped": list(sample.unmappable),
        "these tests are not mapped": [
            test
            for table in tables
            if table.sample.main_input.identity == sample.identity
            for test in table.omitted_tests
        ],
    }
    yield from ((description, names) for description, names in groups.items() if names)
    if sample.is_truncated:
        yield f"only the first {len(sample.rows):,} rows were read; later ones may have other tests or codes", []


def _list_unreferenced_columns(sample: TableSample, tables: list[TableDraft]) -> list[str]:
    referenced = {normalize_heading(column) for table in tables for column in _list_referenced_columns(table)}
    return [column for column in sample.rows.columns if normalize_heading(column) not in referenced]


def _list_referenced_columns(table: TableDraft) -> Iterator[str]:
    yield from (quoted or word for quoted, word in re.findall(r'"([^"]+)"|(\w+)', table["query"] or ""))
    yield from (*(table.get("only_rows") or {}), *(table.get("except_rows") or {}))
    yield from (get_entry(entry)["column"] for entry in table.get("variables", {}).values())
    for value in filter(None, map(table.get, _COLUMN_KEYS)):
        value = value.entry if isinstance(value, DisabledEntry) else value
        for item in value if isinstance(value, list) else [value]:
            yield from [item] if isinstance(item, str) else [item["column"]] if "column" in item else item.values()
