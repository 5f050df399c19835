"""A dataset's draft: the study file's mappings, each with the sample of rows that it was drafted from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ingest import dictionary
from ingest.drafting.samples import TableSample

DraftEntry = dict[str, Any]
RECORD_KINDS = ("measurements", "coded_records", "events", "status")


@dataclass(frozen=True)
class DisabledEntry:
    """An entry that is written as a comment, for the user to enable."""

    entry: Any
    reason: str = ""


class TableDraft(dict[str, Any]):
    """A table's keys in the study file. `sample` has the rows that its filters keep."""

    def __init__(self, sample: TableSample, **keys: Any) -> None:
        super().__init__(dict.fromkeys(("file", "sheet", "query", "id", "person")) | {**sample.source, **keys})
        for question in sample.questions:
            add_question(self, question)
        self.sample = sample
        self.omitted_tests: list[str] = []

    @property
    def entries(self) -> dict[str, Any]:
        """The `variables` of a wide table, or the `names` of a long one."""
        return self.get("variables") or self.get("names") or {}

    def list_variables(self) -> list[tuple[str, str, DraftEntry]]:
        """Return the key, the mapped variable and the entry, for each enabled entry."""
        enabled = {key: entry for key, entry in self.entries.items() if not isinstance(entry, DisabledEntry)}
        return [(key, dictionary.resolve_alias(entry.get("variable", key)), entry) for key, entry in enabled.items()]

    def exclude_rows(self, column: str, values: Iterable[str]) -> None:
        self.sample = self.sample.exclude_rows(column, values)
        self["except_rows"] = self.sample.source["except_rows"]


@dataclass
class DatasetDraft:
    layout: str  # a description of the detected layout
    patients: TableDraft
    records: dict[str, list[TableDraft]] = field(default_factory=lambda: {kind: [] for kind in RECORD_KINDS})
    settings: DraftEntry = field(default_factory=dict)  # the dataset's other keys
    outcome: str | None = None
    outcomes: DraftEntry = field(default_factory=dict)
    analysis_settings: DraftEntry = field(default_factory=dict)  # further keys of the first analysis
    notes: list[str] = field(default_factory=list)
    omission_reasons: dict[tuple[str, str | None], str] = field(default_factory=dict)  # by `Sample.identity`

    def iterate_tables(self) -> Iterator[TableDraft]:
        yield self.patients
        for tables in self.records.values():
            yield from tables


def get_entry(entry: DraftEntry | DisabledEntry) -> DraftEntry:
    return entry.entry if isinstance(entry, DisabledEntry) else entry


def add_question(entry: DraftEntry, question: str) -> None:
    entry["confirm"] = f"{entry.get('confirm') or ''} {question}".strip()
