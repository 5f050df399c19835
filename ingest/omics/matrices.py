"""Reads matrices, with samples in rows or in columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ingest.errors import InputError
from ingest.fields import get_mapped_columns
from ingest.files import SourceFile
from ingest.omics.annotations import (
    FRAME_INDEX,
    IDENTIFIER,
    ROW_NUMBER,
    find_indicators,
    find_row_numbers,
    is_annotation_name,
    is_row_number,
    match_names,
    parse_unit,
)
from ingest.omics.entries import OmicsEntry
from ingest.omics.grids import Grid, read_grid
from ingest.omics.header_rows import remove_header_rows
from ingest.omics.labels import NAME_LABELS, get_label_columns, to_alphanumeric
from ingest.omics.matrix_files import open_matrix
from ingest.omics.placeholders import remove_placeholders
from ingest.omics.plates import Plate, format_list
from ingest.omics.summaries import UNCOUNTED_READS, find_summaries, is_summary_name
from ingest.readers.source import normalize_heading

_MIN_MAIN_COLUMNS, _MIN_MAIN_FRACTION = 20, 0.8
# Minimum sizes for detecting a summary by value. In a small panel, a real feature may be the sum of the others.
_MIN_FEATURE_COUNT, _MIN_SAMPLE_COUNT = 10, 3


def read_matrices(entry: OmicsEntry) -> Iterator[Plate]:
    table = entry.table
    in_rows = table.layout == "samples_in_rows"
    labels = get_label_columns(table) if in_rows else {"feature": table.feature} if table.feature else {}
    bounds = {key: column for key in ("first_feature", "last_feature") if (column := getattr(table, key))}
    for name in entry.list_file_names():
        file = open_matrix(entry, name, labels | bounds)
        positions = {label: file.positions[column] for label, column in labels.items()}
        if not positions.keys() & set(NAME_LABELS):
            positions |= _find_default_labels(entry, file, "sample" if in_rows else "feature")
        yield (_read_samples_in_rows if in_rows else _read_samples_in_columns)(entry, file, positions)


def _find_default_labels(entry: OmicsEntry, file: SourceFile, label: str) -> dict[str, int]:
    """Return the default label column: the first, or the index column of a numeric data frame.

    Any other column that looks like an id is returned as `identifier`, to check that choice.
    """
    header = file.source.header
    patient_heading, excluded = normalize_heading(entry.dataset.patients.id or "id"), entry.find_excluded(header)
    is_identifier = match_names(pl.Series(header), f"{IDENTIFIER}|{to_alphanumeric(patient_heading)}")
    if not is_identifier[0] and file.source.find_numbers(0) is True:
        for index in match_names(pl.Series(header), FRAME_INDEX).arg_true():
            if file.source.find_numbers(index) is False:
                return {label: index}
    others = [i for i in is_identifier.arg_true() if i and header[i].strip() and header[i] not in excluded]
    if not others or (label == "sample" and normalize_heading(header[0]) == patient_heading):
        return {label: 0}
    return {label: 0, "identifier": others[0]}


def _read_samples_in_rows(entry: OmicsEntry, file: SourceFile, labels: dict[str, int]) -> Plate:
    table, header = entry.table, file.source.header
    first = file.positions[table.first_feature] if table.first_feature else 0
    last = file.positions[table.last_feature] if table.last_feature else len(header) - 1
    others = _list_candidate_columns(entry, header, range(first, last + 1), labels)
    clinical = get_clinical_columns(entry)
    mapped = [i for i in others if normalize_heading(header[i]) in clinical]
    numeric = sorted(set(others) - set(mapped))
    has_outcome = any(normalize_heading(header[i]) in get_outcome_columns(entry) for i in mapped)
    if (has_outcome or len(mapped) > 1) and not (table.first_feature or table.last_feature):
        numeric = _find_main_segment(numeric, [*mapped, *(i for label, i in labels.items() if label != "identifier")])
    grid, units = _read_clean_grid(entry, file, labels, numeric)
    features, notes = grid.headings, grid.notes
    if omitted := [header[i] for i in sorted(set(others) - set(numeric))]:
        notes.append(
            f"In {file.name}, these are mapped or lie among mapped columns, and are not features: "
            f"{', '.join(omitted)}. Its features run from '{features[0]}' to '{features[-1]}'; "
            "'first_feature', 'last_feature' and 'exclude' change that."
        )
    rejected = _locate_rejections(grid).with_columns(feature="source_column")
    return Plate(file, grid.labels, features, grid.numbers.T, rejected, notes=notes, units=units)


def _read_samples_in_columns(entry: OmicsEntry, file: SourceFile, labels: dict[str, int]) -> Plate:
    header = file.source.header
    numeric = _list_candidate_columns(entry, header, range(len(header)), labels)
    is_unit = match_names(pl.Series(header), "units?")
    unit_labels = {"unit": is_unit.arg_true()[0]} if is_unit.any() else {}
    grid, _ = _read_clean_grid(entry, file, labels | unit_labels, numeric)
    names = grid.labels["feature"]
    if names.has_nulls():
        row = grid.labels.filter(names.is_null())["source_row"][0]
        raise InputError(f"{file.name}, row {row}: the feature has no name.")
    rejected = _locate_rejections(grid).with_columns(feature=names.gather(grid.rejected["row"]))
    texts = rejected.filter(~pl.col("is_placeholder")).group_by("source_column", maintain_order=True)
    for column, raw_text, count in texts.agg(pl.col("written").first(), pl.len()).rows():
        if count > len(names) / 2:
            raise InputError(
                f"{file.name}, column '{column}': '{raw_text}' is not a number. "
                "If the column is not a sample, list it under 'exclude'."
            )
    runs = pl.DataFrame({"sample": grid.headings}).with_columns(source_row=pl.lit(file.source.first_row - 1, pl.Int64))
    stated = grid.labels.select("feature", "unit").rows() if unit_labels else []
    units = {name: unit for name, text in stated if (unit := parse_unit(text))}
    plate = Plate(file, runs, names.to_list(), grid.numbers, rejected, notes=grid.notes, units=units)
    # A transposed matrix may include clinical columns as rows.
    clinical = get_clinical_columns(entry)
    if mapped := [name for name in plate.features if normalize_heading(name) in clinical]:
        note = f"{file.name} has rows that are mapped elsewhere, and so are not features: {', '.join(mapped)}."
        return replace(plate.drop_features(mapped), notes=[*plate.notes, note])
    return plate


def _find_main_segment(columns: list[int], dividers: list[int]) -> list[int]:
    """Return the dominant run of `columns` between `dividers`, if there is one.

    Unmapped columns among the mapped clinical ones may leak the outcome.
    """
    segments = np.searchsorted(sorted(dividers), columns)
    main = np.array(columns, int)[segments == np.bincount(segments, minlength=1).argmax()].tolist()
    return main if len(main) >= max(_MIN_MAIN_COLUMNS, _MIN_MAIN_FRACTION * len(columns)) else columns


def _list_candidate_columns(entry: OmicsEntry, header: list[str], indices: range, labels: dict[str, int]) -> list[int]:
    """Return the `indices` that may hold readings. Columns with no heading are empty, or R's or pandas' row numbers."""
    excluded, label_indices = (
        entry.find_excluded(header),
        {index for label, index in labels.items() if label != "identifier"},
    )
    return [i for i in indices if i not in label_indices and header[i].strip() and header[i] not in excluded]


def _read_clean_grid(
    entry: OmicsEntry, file: SourceFile, labels: dict[str, int], candidates: Sequence[int]
) -> tuple[Grid, dict[str, str]]:
    """Return the features and samples among the `candidates` columns, and the unit stated for each column."""
    header = file.source.header
    by_name = {candidates[index] for index in entry.find_non_features([header[i].strip() for i in candidates])}
    if not (numeric := [index for index in candidates if index not in by_name]):
        raise entry.create_error((), f"{file.name} has no column left to hold the values.")
    grid, units = remove_header_rows(file, read_grid(file, entry.table, labels, numeric), labels)
    if grid.labels.is_empty():
        raise InputError(f"{file.name}: there is a header, but no rows.")
    _check_row_names(entry, file, grid, labels)
    # Row numbers precede the rows' names, unless the features do too.
    leading_count = int(np.searchsorted(numeric, min(labels[label] for label in NAME_LABELS if label in labels)))
    leading_count = leading_count if leading_count <= len(numeric) / 2 else 0
    grid, removed = _remove_non_features(entry, grid, leading_count)
    if not grid.numbers.size:
        raise entry.create_error((), f"{file.name} holds only annotations and summaries: {format_list(removed)}.")
    notes = [*grid.notes, *entry.describe_non_features(file, [*(header[i] for i in sorted(by_name)), *removed])]
    if unheaded := [i + 1 for i in range(numeric[0], numeric[-1]) if not header[i].strip()]:
        notes.append(f"In {file.name}, these columns have no heading, and are not read: {format_list(unheaded)}.")
    return replace(_reject_placeholders(entry, grid), notes=notes), units


def _check_row_names(entry: OmicsEntry, file: SourceFile, grid: Grid, labels: dict[str, int]) -> None:
    header, names = file.source.header, grid.get_row_names()
    is_counter_output = len(header) <= 4 and names.tail(5).str.starts_with("__").any()
    is_first_row = pl.Series(header[:1]).str.contains(rf"^(?:{UNCOUNTED_READS}|ENS[A-Z]*[GT]\d{{11}}.*)$").item()
    is_heading = not header[0] or is_annotation_name(pl.Series(header[:1])).item()
    if all(map(str.isdigit, header[1:])) and (is_first_row or (is_counter_output and not is_heading)):
        raise InputError(f"{file.name} has no header: it starts with the counts of '{header[0]}'. Add one.")
    if "feature" in labels and not (entry.table.feature or is_heading or "identifier" in labels):
        fraction_count = (names.cast(pl.Float64, strict=False) % 1 != 0).sum()
        if fraction_count > len(names) / 2:
            raise entry.create_error(
                (),
                f"the first column of {file.name}, '{header[0]}', holds decimal numbers, as a sample does. "
                "Add 'feature:' with the column that names the features.",
            )
    if "identifier" in labels and not names.equals(grid.labels["identifier"]):
        numbers = names.filter(~is_summary_name(names)).cast(pl.Float64, strict=False).to_numpy()
        is_named = bool(header[0]) and is_heading and not match_names(pl.Series(header[:1]), ROW_NUMBER).item()
        if is_row_number(numbers) or not (is_named or np.isnan(numbers).mean() > 0.5):
            key = "feature" if "feature" in labels else "sample" if entry.table.samples else "id"
            column = header[labels["identifier"]]
            raise entry.create_error(
                (),
                f"the first column of {file.name} holds numbers. If '{column}' names the rows, add "
                f"'{key}: {column}'; if the numbers do, list '{column}' under 'exclude'.",
            )


def _remove_non_features(entry: OmicsEntry, grid: Grid, leading_count: int) -> tuple[Grid, list[str]]:
    """Return the grid and the names removed. Its first `leading_count` columns lie left of the rows' names."""
    in_rows = entry.table.layout == "samples_in_rows"
    removed: list[str] = []

    def drop_items(indices: Sequence[int], *, is_column: bool) -> None:
        nonlocal grid
        names = grid.headings if is_column else grid.get_row_names()
        indices = [index for index in indices if not entry.is_declared_feature(names[index] or "")]
        removed.extend(names[index] or f"row {grid.labels['source_row'][index]}" for index in indices)
        grid = grid.drop_columns(indices) if is_column else grid.drop_rows(indices)

    names = grid.get_row_names()
    drop_items(
        is_summary_name(names).arg_true().to_list() if in_rows else entry.find_non_features(names), is_column=False
    )
    leading = [index for index in range(leading_count) if is_row_number(grid.numbers[:, index])]
    drop_items(sorted({*leading, *find_row_numbers(grid.numbers.T)}), is_column=True)
    if not in_rows:
        drop_items(find_row_numbers(grid.numbers), is_column=False)
    drop_items(find_indicators(grid.numbers.T if in_rows else grid.numbers), is_column=in_rows)
    min_columns, min_rows = (_MIN_FEATURE_COUNT, _MIN_SAMPLE_COUNT)[:: 1 if in_rows else -1]
    drop_items(find_summaries(grid.numbers.T, grid.headings, min_columns), is_column=True)
    drop_items(find_summaries(grid.numbers, grid.get_row_names().to_list(), min_rows), is_column=False)
    return grid, removed


def _reject_placeholders(entry: OmicsEntry, grid: Grid) -> Grid:
    in_rows = entry.table.layout == "samples_in_rows"
    cells = remove_placeholders(grid.numbers.T if in_rows else grid.numbers, entry.table)
    row, column = ("run", "feature") if in_rows else ("feature", "run")
    cells = cells.select("written", is_placeholder=True, row=row, column=column)
    return replace(grid, rejected=pl.concat([grid.rejected, cells]))


def _locate_rejections(grid: Grid) -> pl.DataFrame:
    return grid.rejected.select(
        "written",
        "is_placeholder",
        source_row=grid.labels["source_row"].gather(grid.rejected["row"]),
        source_column=pl.Series(grid.headings).gather(grid.rejected["column"]),
    )


def get_clinical_columns(entry: OmicsEntry) -> set[str]:
    """Return the mapped headings of the whole dataset, because each assay's file often repeats them."""
    record_tables = [table for _, table in entry.dataset.list_record_tables()]
    same_file_tables = [
        item.patients for item in entry.study.datasets.values() if item.patients.file == entry.table.file
    ]
    return {
        normalize_heading(column)
        for table in (entry.dataset.patients, *record_tables, *same_file_tables)
        for column in get_mapped_columns(table)
    }


def get_outcome_columns(entry: OmicsEntry) -> set[str]:
    variables = {outcome.variable for outcome in entry.study.outcomes.values()}
    return {
        normalize_heading(item.column) for name, item in entry.dataset.patients.variables.items() if name in variables
    }
