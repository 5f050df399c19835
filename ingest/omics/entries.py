"""The state of one `omics` entry while it is read: its files, and its key path in the study file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from ingest.datasets import Dataset
from ingest.documents import KeyPath
from ingest.errors import InputError, wrap_read_errors
from ingest.files import SourceFile, open_files, open_source, resolve_file_names
from ingest.omics.annotations import is_annotation_name
from ingest.omics.labels import to_alphanumeric, to_key_paths
from ingest.omics.mapping import OmicsMapping
from ingest.omics.plates import format_list
from ingest.omics.summaries import is_summary_name
from ingest.readers.source import normalize_heading
from ingest.study import Study


@dataclass(frozen=True)
class OmicsEntry:
    study: Study
    dataset_name: str
    key: KeyPath
    table: OmicsMapping
    # Every heading and feature read so far, to detect a misspelt `exclude`.
    seen: dict[str, str] = field(default_factory=dict)
    # Notes on rows and times that the readers skipped.
    notes: list[str] = field(default_factory=list)

    @property
    def dataset(self) -> Dataset:
        return self.study.datasets[self.dataset_name]

    def create_error(self, key: KeyPath, message: str) -> InputError:
        return self.study.document.create_error((*self.key, *key), message)

    def list_file_names(self) -> list[str]:
        return resolve_file_names(self.study, (*self.key, "file"), self.table.file)

    def open_file(self, name: str, columns: Mapping[str, str], sheet: str | None = None) -> SourceFile:
        """Open the file `name`. `columns` maps study-file keys to the expected headings."""
        table = self.table.model_copy(update={"file": [name], "sheet": sheet or self.table.sheet})
        return open_files(self.study, self.key, table, to_key_paths(columns))[0]

    def read_headings(self, name: str, expected: Iterable[str], sheet: str | None = None) -> dict[str, str]:
        """Return a file's headings, keyed by their letters and digits: `Plate ID` and `PlateID` are both plateid."""
        table = self.table.model_copy(update={"sheet": sheet or self.table.sheet})
        with wrap_read_errors(name):
            return {
                to_alphanumeric(item): item
                for item in open_source(self.study.directory / name, table, list(expected)).header
            }

    def find_excluded(self, names: Iterable[str]) -> set[str]:
        if not self.table.exclude:
            return set()
        keys = {name: normalize_heading(name) for name in names}
        self.seen.update({key: name for name, key in keys.items()})
        excluded_keys = set(map(normalize_heading, self.table.exclude))
        return {name for name, key in keys.items() if key in excluded_keys}

    def is_declared_feature(self, name: str) -> bool:
        """Whether the study file names it as a feature, which overrides what its name and values suggest."""
        declared = (*self.table.names, self.table.first_feature, self.table.last_feature)
        return normalize_heading(name) in {normalize_heading(item) for item in declared if item}

    def find_non_features(self, names: Sequence[str] | pl.Series) -> list[int]:
        """Return the indices of the `names` of annotations and summaries."""
        series = pl.Series(names, dtype=pl.String)
        indices = (is_annotation_name(series) | is_summary_name(series)).arg_true()
        return [index for index in indices if not self.is_declared_feature(series[index])]

    def describe_non_features(self, file: SourceFile, names: Collection[str]) -> list[str]:
        """Return a note on those of `names` that `exclude` does not list, or none if it lists them all."""
        excluded = self.find_excluded(names)
        if not (unlisted := [name for name in dict.fromkeys(names) if name not in excluded]):
            return []
        return [
            f"In {file.name}, these are not features or samples, but row numbers, annotations or summaries: "
            f"{format_list(map(repr, unlisted))}. To keep a feature, list it under 'names'."
        ]


def list_entries(study: Study) -> list[OmicsEntry]:
    return [
        OmicsEntry(study, name, ("datasets", name, "omics", i), table)
        for name, dataset in study.datasets.items()
        for i, table in enumerate(dataset.omics)
    ]
