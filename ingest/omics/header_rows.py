"""Removes the rows of a matrix that hold no readings: repeated headers, units, descriptions and footers."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ingest.files import SourceFile
from ingest.omics.annotations import is_annotation_name, parse_unit
from ingest.omics.grids import Grid
from ingest.omics.labels import NAME_LABELS, create_header_error, normalize_header
from ingest.omics.plates import Readings, check_same_unit, describe_rows
from ingest.readers.footers import is_footer
from ingest.readers.source import normalize_heading

Mask = NDArray[np.bool_]


def remove_header_rows(file: SourceFile, grid: Grid, labels: Mapping[str, int]) -> tuple[Grid, dict[str, str]]:
    """Return the grid, and the unit that a row of units gives each heading. `labels` has the label columns' indices."""
    names = grid.get_row_names()
    text_counts = np.bincount(grid.rejected["row"].to_numpy(), minlength=len(names))
    is_removed = _find_repeated_headers(file, grid, labels, text_counts)
    header = normalize_header(file)
    stated = {header[index]: text for index, text in file.source.units.items()}
    units = {heading: unit for heading, text in stated.items() if (unit := parse_unit(text))}
    text_rows = []
    # A row of readings has a number in its first column far more often than not.
    is_text_row = np.isnan(grid.numbers[:, 0]) & (text_counts > 0) & ~is_removed
    is_text_row[is_text_row] = np.isnan(grid.numbers[is_text_row]).all(axis=1)
    is_description = (names.is_null() | is_annotation_name(names)).to_numpy()
    rows = grid.rejected.filter(is_text_row[grid.rejected["row"].to_numpy()])
    parsed = {text: unit for text in rows["written"].unique() if (unit := parse_unit(text))}
    has_units = np.bincount(rows.filter(pl.col("written").is_in(list(parsed)))["row"], minlength=len(names))
    for row in np.flatnonzero(is_text_row & (is_description | (has_units > text_counts / 2))).tolist():
        cells = rows.filter(row=row)
        is_inside = not is_removed[:row].all() and row < len(names) - 1
        if is_inside and not has_units[row] and names[row] is None and cells["written"].n_unique() > 1:
            raise create_header_error(file, grid.labels["source_row"][row])
        for column, raw_text in cells.filter(pl.col("written").is_in(list(parsed))).select("column", "written").rows():
            heading = grid.headings[column]
            check_same_unit(heading, [(file.name, units.setdefault(heading, parsed[raw_text])), (file.name, raw_text)])
        is_removed[row] = True
        text_rows.append(row)
    for row in reversed(range(len(names))):
        if not is_removed[row]:
            if not (is_footer([names[row]]) and np.isnan(grid.numbers[row]).all()):
                break
            is_removed[row] = True
            text_rows.append(row)
    notes = describe_rows(file, grid.labels["source_row"].gather(sorted(text_rows)), "units or other text")
    return replace(grid.drop_rows(np.flatnonzero(is_removed).tolist()), notes=[*grid.notes, *notes]), units


def _find_repeated_headers(
    file: SourceFile, grid: Grid, labels: Mapping[str, int], text_counts: NDArray[np.int64]
) -> Mask:
    """Return a mask of repeated headers. Raise if one differs from the first, as the rows below would be misread."""
    label = next(item for item in NAME_LABELS if item in labels)
    names, headings = grid.labels[label].str.to_lowercase(), pl.Series(grid.headings)
    numeric_headings = headings.cast(pl.Float32, strict=False).to_numpy()
    has_label_heading = (names == normalize_header(file)[labels[label]].lower()).fill_null(False).to_numpy()
    words = pl.Series(file.source.header).str.strip_chars().str.to_lowercase()
    texts = grid.rejected.filter(pl.col("written").str.to_lowercase().is_in(words.implode()))
    is_header = np.bincount(texts["row"].to_numpy(), minlength=len(names)) > len(headings) / 2
    is_header |= has_label_heading & (text_counts > 0)
    if not np.isnan(numeric_headings).any():
        for row in np.flatnonzero(has_label_heading | names.is_null().to_numpy()).tolist():
            is_header[row] |= has_label_heading[row] or (np.sort(grid.numbers[row]) == np.sort(numeric_headings)).all()
    for row in np.flatnonzero(is_header).tolist():
        if not _is_repeated_header(grid, row, numeric_headings):
            raise create_header_error(file, grid.labels["source_row"][row])
    return is_header


def _is_repeated_header(grid: Grid, row: int, numeric_headings: Readings) -> bool:
    is_same = grid.numbers[row] == numeric_headings
    for column, raw_text in grid.rejected.filter(row=row).select("column", "written").rows():
        is_same[column] = normalize_heading(raw_text) == normalize_heading(grid.headings[column])
    return bool(is_same.all())
