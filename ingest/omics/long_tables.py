"""Reads tables with a row for each sample and feature: any long table, Olink's, and Bio-Rad CFX's."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow.compute as pc

from ingest.errors import InputError
from ingest.files import SourceFile
from ingest.omics.annotations import parse_unit
from ingest.omics.entries import OmicsEntry
from ingest.omics.labels import (
    NAME_LABELS,
    apply_fill_down,
    drop_repeated_headers,
    get_label_columns,
    match_text,
    read_text_columns,
    to_alphanumeric,
)
from ingest.omics.mapping import LABELS, OmicsMapping
from ingest.omics.matrices import get_outcome_columns
from ingest.omics.numbers import (
    MISSING_READINGS,
    CellBlock,
    Indices,
    read_limits,
    read_numbers,
    starts_with_number,
    unify_decimal_mark,
)
from ingest.omics.olink_assays import clear_excluded_assays, describe_assay_warnings, split_repeated_assays
from ingest.omics.placeholders import remove_placeholders
from ingest.omics.plates import (
    NO_PANEL,
    Plate,
    Readings,
    check_density,
    check_same_unit,
    describe_rows,
    format_list,
    normalize_panel_name,
)
from ingest.omics.summaries import is_summary_name
from ingest.readers.source import normalize_heading

# The headings that each instrument's software writes, which the study file need not repeat.
_COLUMNS = {
    "long": {},
    "olink": {"sample": "SampleID", "feature": "Assay", "value": "NPX"},
    "cfx": {"sample": "Sample", "feature": "Target", "value": "Cq"},
}
_OPTIONAL_COLUMNS: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "long": {"unit": ("Unit", "Units")},
    "olink": {
        "olink_id": ("OlinkID", "OID"),
        "unit": ("Unit",),
        "normalization": ("Normalization",),
        "assay_qc": ("Assay_Warning", "AssayQC"),
        "panel": ("Panel",),
        "batch": ("PlateID",),
        "qc": ("QC_Warning", "SampleQC"),
        "limit": ("LOD", "LODNPX", "MaxLOD", "PlateLOD"),
        "sample_type": ("SampleType",),
        "assay_type": ("AssayType",),
    },
    "cfx": {"content": ("Content",)},
}
# Standards and controls are not patients' samples, though they may carry their names.
_SAMPLE_ROW_PATTERNS = {"sample_type": r"^sample\W*$", "assay_type": r"^assay\W*$", "content": "^unkn"}


def read_long_table(entry: OmicsEntry, name: str) -> Iterator[Plate]:
    table, columns = entry.table, _resolve_columns(entry, name)
    file = entry.open_file(name, columns)
    positions = {key: file.positions[column] for key, column in columns.items()}
    numeric = {key: positions[key] for key in ("value", "limit") if key in columns}
    rows = drop_repeated_headers(file, read_text_columns(file, positions, columns.keys() - numeric), positions)
    rows = apply_fill_down(file, rows, table, columns)
    rows, notes = _select_readings(entry, file, rows, columns)
    if rows.is_empty():
        raise InputError(" ".join([f"{name}: there is a header, but no rows of samples.", *notes]))
    if rows["feature"].has_nulls():
        row = rows.filter(pl.col("feature").is_null())["source_row"][0]
        raise InputError(f"{name}, row {row}, column '{columns['feature']}': the feature has no name.")
    panels = {item: normalize_panel_name(item) for item in rows["panel"].unique()} if "panel" in columns else {}
    panel = pl.col("panel").cast(pl.String).replace_strict(panels) if panels else pl.lit(NO_PANEL)
    rows = rows.with_columns(panel=panel.cast(pl.Categorical))
    rows, mark = unify_decimal_mark(file, table, rows, numeric, pl.col("feature").to_physical())
    rows, excluded_notes = clear_excluded_assays(file, rows)
    notes += [*excluded_notes, *describe_assay_warnings(file, rows)]
    for _, part in rows.group_by("panel", maintain_order=True):
        assays, olink_ids = split_repeated_assays(part)
        plate = _pivot_rows(file, table, assays, mark, columns["value"])
        # Olink's Unit is that of its quantified values.
        has_units = "unit" in columns and to_alphanumeric(columns["value"]) != "npx"
        units = _collect_units(entry, file, assays) if has_units else {}
        if unit := parse_unit(file.source.units.get(positions["value"])):
            units = dict.fromkeys(plate.features, unit) | units
        yield replace(plate, notes=notes, units=units, olink_ids=olink_ids)


def _select_readings(
    entry: OmicsEntry, file: SourceFile, rows: pl.DataFrame, columns: Mapping[str, str]
) -> tuple[pl.DataFrame, list[str]]:
    """Return the rows that hold a sample's reading of a feature, and notes on the others."""
    # A row that names no feature is unused, or holds units or other text, unless its value is a number.
    is_text = pl.col("feature").is_null() & ~starts_with_number(pl.col("value"))
    texts = rows.filter(is_text)
    notes = describe_rows(file, texts.drop_nulls("value")["source_row"], "units or other text")
    rows = rows.filter(~is_text)
    if "content" in columns and len(blank := rows.filter(pl.col("content").is_null(), pl.col("sample").is_not_null())):
        raise InputError(
            f"{file.name}, row {blank['source_row'][0]}, column '{columns['content']}': the cell is blank, so the well "
            "could be a standard or a control. If it is the same as the one above, list the column under 'fill_down'."
        )
    for key in (key for key in _SAMPLE_ROW_PATTERNS if key in columns):
        kind = pl.first().str.to_lowercase()
        is_control = match_text(
            rows, key, ~kind.str.contains(_SAMPLE_ROW_PATTERNS[key]) & ~kind.is_in(MISSING_READINGS)
        )
        if len(controls := rows.filter(is_control)[key]):
            kinds = format_list(controls.unique(maintain_order=True))
            notes.append(f"In {file.name}, {len(controls):,} rows are not read, for their {columns[key]}: {kinds}.")
            rows = rows.filter(~is_control)
    removed: list[str] = []
    for label in (label for label in NAME_LABELS if label in columns):
        names = rows[label].unique(maintain_order=True).cast(pl.String)
        found = names.gather(
            entry.find_non_features(names) if label == "feature" else is_summary_name(names).arg_true()
        )
        if len(found):
            rows = rows.filter(~pl.col(label).is_in(found.to_list()).fill_null(False))
            removed.extend(found)
    # An unpivoted matrix may include its outcome column as a feature.
    outcomes = get_outcome_columns(entry)
    if mapped := [name for name in rows["feature"].unique().drop_nulls().sort() if normalize_heading(name) in outcomes]:
        notes.append(f"{file.name} has rows that are an outcome, and so are not features: {', '.join(mapped)}.")
        rows = rows.filter(~pl.col("feature").is_in(mapped).fill_null(False))
    return rows, [*notes, *entry.describe_non_features(file, removed)]


def _collect_units(entry: OmicsEntry, file: SourceFile, rows: pl.DataFrame) -> dict[str, str]:
    stated: dict[str, list[tuple[str, str]]] = {}
    for feature, text, row in rows.group_by("feature", "unit", maintain_order=True).agg(pl.first("source_row")).rows():
        if unit := parse_unit(text):
            stated.setdefault(feature, []).append((f"{file.name}, row {row}", unit))
    excluded = entry.find_excluded(stated)
    for feature in (feature for feature in stated if feature not in excluded):
        check_same_unit(feature, stated[feature])
    return {feature: units[0][1] for feature, units in stated.items()}


def _resolve_columns(entry: OmicsEntry, name: str) -> dict[str, str]:
    """Return the heading of each column to read, by key."""
    table, defaults = entry.table, _COLUMNS[entry.table.layout]
    declared = get_label_columns(table) | {
        key: column for key in ("feature", "value") if (column := getattr(table, key))
    }
    headings = entry.read_headings(name, (defaults | declared).values())
    columns = {key: headings.get(to_alphanumeric(column), column) for key, column in defaults.items()} | declared
    for key, variants in _OPTIONAL_COLUMNS[table.layout].items():
        if found := [headings[item] for item in map(to_alphanumeric, variants) if item in headings]:
            columns.setdefault(key, found[0])
    return columns


def _pivot_rows(file: SourceFile, table: OmicsMapping, rows: pl.DataFrame, mark: str, value_column: str) -> Plate:
    """Turn one panel's `rows` into a matrix."""
    labels = [label for label in LABELS if label in rows.columns]
    feature_indices = _encode_rows(rows["feature"])
    run_indices = _assign_runs(_encode_rows(*rows.select(labels)), feature_indices, from_end=table.repeats == "last")
    rows = rows.with_columns(run=run_indices, feature_index=feature_indices)
    flags = [pl.col("qc").drop_nulls().unique().cast(pl.String).sort().str.join(", ")] if "qc" in rows.columns else []
    runs = rows.group_by("run").agg(pl.col("source_row", *labels).first(), *flags).sort("run").drop("run")
    runs = runs.cast({pl.Categorical: pl.String})
    features = rows["feature"].unique(maintain_order=True).to_list()
    check_density(file.name, len(features), len(runs), len(rows))

    def build_matrix(numbers: Readings) -> Readings:
        matrix = np.full((len(features), len(runs)), np.nan, np.float32)
        matrix[rows["feature_index"].to_numpy(), rows["run"].to_numpy()] = numbers
        return matrix

    numbers, rejected = read_numbers(CellBlock.from_texts(rows["value"]), table, mark, blank_is_undetected=True)
    limits = (
        build_matrix(read_limits(file, table, mark, rows.select("source_row", written="limit")))
        if "limit" in rows.columns
        else None
    )
    readings, cells = build_matrix(numbers), rows.select("feature", "source_row", "feature_index", "run")
    codes = remove_placeholders(readings, table).select(
        "written", is_placeholder=True, feature_index="feature", run="run"
    )
    rejections = [cells[rejected["index"]].hstack(rejected.drop("index")), cells.join(codes, ["feature_index", "run"])]
    located = pl.concat(rejections).drop("feature_index", "run").with_columns(source_column=pl.lit(value_column))
    return Plate(
        file,
        runs,
        features,
        readings,
        located.cast({"feature": pl.String}).sort("source_row"),
        rows["panel"][0],
        limits,
    )


def _assign_runs(samples: Indices, features: Indices, *, from_end: bool) -> Indices:
    """Return each row's run: a sample's nth reading of a feature is in its nth run.

    Where only some features are repeated, the first run has them all, or with `from_end`, the last.
    """
    if from_end:
        runs = _assign_runs(samples[::-1], features[::-1], from_end=False)[::-1]
        return runs.max() - runs
    cells = samples * (features.max() + 1) + features
    order = np.argsort(cells, kind="stable")
    occurrences = np.empty_like(order)
    occurrences[order] = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return _encode_rows(pl.Series(samples), pl.Series(occurrences))


def _encode_rows(*columns: pl.Series) -> Indices:
    """Number the distinct rows of categorical or integer `columns` from 0, in order of first appearance.

    A window function takes several times the memory.
    """
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values = (column.to_physical().cast(pl.Int64) + 1).fill_null(0).to_numpy()
        codes = pc.dictionary_encode(codes * (values.max() + 1) + values).indices.to_numpy().astype(np.int64)
    return codes
