"""The `Plate` that every omics reader returns, and checks on it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ingest.dictionary import normalize_unit
from ingest.errors import InputError
from ingest.files import SourceFile
from ingest.readers.source import normalize_heading

Readings = NDArray[np.float32]
NO_PANEL = "all"
_MAX_LISTED_COUNT = 12
# A matrix allocates a cell for every feature of every run, even if the files are sparse.
_MAX_CELLS_PER_READING = 100
_ALWAYS_ALLOWED_CELL_COUNT = 20_000_000


@dataclass(frozen=True)
class Plate:
    """One panel of one file or sheet. A run is one measurement of a sample on it: a row, a column or a well."""

    file: SourceFile
    runs: pl.DataFrame  # source_row and, as text, `qc` and whichever of the labels the file has
    features: list[str]
    readings: Readings  # (features, runs); NaN where missing, and infinite where a well did not amplify
    # feature, source_row, source_column, written and is_placeholder, for each cell that is not a reading
    rejected: pl.DataFrame
    panel: str = NO_PANEL
    limits: Readings | None = None  # limits of detection, with the shape of `readings`
    notes: list[str] = field(default_factory=list)
    units: Mapping[str, str] = field(default_factory=dict)  # by feature, where the file states one
    olink_ids: Mapping[str, Sequence[str]] = field(
        default_factory=dict
    )  # by feature; one for each version of its assay

    @property
    def location(self) -> str:
        sheet = self.file.source.sheet
        return self.file.name + (f", sheet '{sheet}'" if sheet else "")

    def drop_features(self, features: Collection[str]) -> Self:
        if not features:
            return self
        is_kept = ~pl.Series(self.features).is_in(list(features)).to_numpy()
        return replace(
            self,
            features=list(compress(self.features, is_kept)),
            readings=self.readings[is_kept],
            limits=None if self.limits is None else self.limits[is_kept],
            rejected=self.rejected.filter(~pl.col("feature").is_in(list(features))),
        )

    def rename_features(self, names: Mapping[str, str]) -> Self:
        """Return a copy with features renamed by `names`, which maps old names to new ones."""
        if not names:
            return self
        return replace(
            self,
            features=[names.get(name, name) for name in self.features],
            rejected=self.rejected.with_columns(pl.col("feature").replace(names)),
            units={names.get(name, name): unit for name, unit in self.units.items()},
            olink_ids={names.get(name, name): ids for name, ids in self.olink_ids.items()},
        )


def format_list(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    omitted_count = len(texts) - _MAX_LISTED_COUNT
    return ", ".join(texts[:_MAX_LISTED_COUNT]) + (f" and {omitted_count:,} more" if omitted_count > 0 else "")


def describe_rows(file: SourceFile, source_rows: Collection[int], content: str) -> list[str]:
    """Return a note on the rows that are left out for their `content`, or none if there are no such rows."""
    if not len(source_rows):
        return []
    return [f"In {file.name}, these rows hold {content}, and are not read: {format_list(source_rows)}."]


def check_density(location: str, feature_count: int, run_count: int, reading_count: int) -> None:
    if feature_count * run_count > max(_ALWAYS_ALLOWED_CELL_COUNT, _MAX_CELLS_PER_READING * reading_count):
        raise InputError(
            f"{location}: {reading_count:,} readings are spread over {feature_count:,} features and {run_count:,} "
            f"samples, and fill under 1 in {_MAX_CELLS_PER_READING} cells of that matrix. Check the columns that "
            "'feature', 'id' and 'sample' name."
        )


def check_same_unit(feature: str, units: Sequence[tuple[str, str]]) -> None:
    """Raise `InputError` unless all the (location, unit) pairs in `units` for `feature` have the same unit."""
    for location, unit in units:
        if normalize_unit(unit) != normalize_unit(units[0][1]):
            raise InputError(
                f"'{feature}' is in {units[0][1]} in {units[0][0]}, and in {unit} in {location}. "
                "Convert it to one unit, or list it under 'exclude'."
            )


def normalize_panel_name(raw_text: str | None) -> str:
    """Drop brand and version: `Olink Target 96 CARDIOVASCULAR II(v.5006)` is cardiovascular_ii."""
    words = re.sub(r"\(v.*\)|^olink\s*(target\s*\d+)?", "", normalize_heading(raw_text or ""))
    return "_".join(re.findall(r"\w+", words)) or NO_PANEL
