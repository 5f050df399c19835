"""Stores a study's omics in `raw`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from ingest import raw
from ingest.errors import format_suggestion
from ingest.files import SourceFile
from ingest.ingest_cache import IngestCache
from ingest.omics.cache import EntryMetadata, copy_runs, fingerprint_entry, read_cached_features
from ingest.omics.entries import OmicsEntry, list_entries
from ingest.omics.feature_lists import store_features
from ingest.omics.names import FeatureNames, compute_feature_key, match_features
from ingest.omics.olink_assays import collect_olink_ids
from ingest.omics.panels import Panel, read_panels
from ingest.omics.plates import Plate
from ingest.omics.runs import build_runs, read_sample_sheet
from ingest.study import Study


@dataclass(frozen=True)
class _PanelMatrix:
    matrix_id: int
    entry: OmicsEntry
    panel: Panel


def load_omics(
    connection: DuckDBPyConnection, study: Study, progress: Callable[[str], None], cache: IngestCache
) -> None:
    entries = [(entry, fingerprint_entry(entry, cache)) for entry in list_entries(study)]
    features: list[pl.DataFrame] = []
    sources: dict[int, Panel | int] = {}
    with ThreadPoolExecutor(raw.fetch_scalar(connection, "select current_setting('threads')")) as pool:
        results = pool.map(_read_entry, [entry for entry, fingerprint in entries if fingerprint not in cache])
        for entry, fingerprint in entries:
            first_file_id = raw.get_next_id(connection, "files", "file_id")
            if fingerprint in cache:
                cached = cache.get_metadata(fingerprint, EntryMetadata)
                stored = copy_runs(cache, cached, first_file_id, len(sources) + 1)
                sources |= dict(zip(stored.matrix_ids, cached.matrix_ids, strict=True))
                features += map(partial(read_cached_features, connection), cached.matrix_ids, stored.matrix_ids)
            else:
                progress(f"Reading {', '.join(entry.table.file)}")
                panels, checksums = next(results)
                matrices = [_PanelMatrix(n, entry, panel) for n, panel in enumerate(panels, len(sources) + 1)]
                _store_runs(connection, entry, matrices, checksums)
                sources |= {matrix.matrix_id: matrix.panel for matrix in matrices}
                features += map(_list_features, matrices)
                stored = EntryMetadata(
                    file_ids=list(range(first_file_id, raw.get_next_id(connection, "files", "file_id"))),
                    matrix_ids=[matrix.matrix_id for matrix in matrices],
                    notes=list(dict.fromkeys(chain(*(panel.collect_notes() for panel in panels), entry.notes))),
                )
            raw.insert_rows(
                connection, "notes", ({"dataset": entry.dataset_name, "note": note} for note in stored.notes)
            )
            cache.store_metadata(fingerprint, stored)
    store_features(connection, sources, _assign_input_names(connection, study, pl.concat(features)))


def _assign_input_names(connection: DuckDBPyConnection, study: Study, features: pl.DataFrame) -> pl.DataFrame:
    names = FeatureNames(features, study.variables.keys() - study.features.keys())
    input_names = {}
    for name, (document, key) in study.features.items():
        try:
            input_names[name] = names.find_input_name(name)
        except ValueError as error:
            raise document.create_error(key, str(error)) from None
    # A feature takes the study's name for it, so that an omics search and a predictor identify it alike.
    renamed = {input_name: name for name, input_name in reversed(input_names.items())}
    raw.insert_rows(
        connection, "named_features", ({"variable": n, "input_name": renamed[m]} for n, m in input_names.items())
    )
    return names.build_table(renamed)


def _read_entry(entry: OmicsEntry) -> tuple[list[Panel], dict[str, str]]:
    """Return the entry's panels, and each file's checksum."""
    panels = read_panels(entry)
    files = {plate.file.name: plate.file for panel in panels for plate in panel.plates}
    return panels, {name: file.compute_checksum() for name, file in files.items()}


def _list_features(matrix: _PanelMatrix) -> pl.DataFrame:
    panel, feature = matrix.panel, pl.col("feature")
    olink_ids = {name: ids[0] for name, ids in collect_olink_ids(panel.plates).items() if len(ids) == 1}
    return pl.DataFrame({"feature": panel.features}).with_columns(
        matrix_id=matrix.matrix_id,
        assay=pl.lit(matrix.entry.table.assay),
        panel=pl.lit(panel.name),
        unit=feature.replace_strict(panel.collect_units(), default=None, return_dtype=pl.String),
        olink_id=feature.replace_strict(olink_ids, default=None, return_dtype=pl.String),
    )


def _store_runs(
    connection: DuckDBPyConnection, entry: OmicsEntry, matrices: list[_PanelMatrix], checksums: dict[str, str]
) -> None:
    table = entry.table

    def store_file(file: SourceFile, mapped_as: str, n_rows: int) -> int:
        file_id = raw.get_next_id(connection, "files", "file_id")
        record = {"file_id": file_id, "dataset": entry.dataset_name, "mapped_as": mapped_as, "n_rows": n_rows}
        record |= {
            "file_name": file.name,
            "sheet": file.source.sheet,
            "sha256": checksums.get(file.name) or file.compute_checksum(),
        }
        raw.insert_rows(connection, "files", [record])
        return file_id

    sheet_files, sheet = read_sample_sheet(connection, entry) if table.samples else ([], None)
    for file, n_rows in sheet_files:
        store_file(file, "samples", n_rows)
    file_ids: dict[str, int] = {}
    for matrix in matrices:
        parts, plates = [], matrix.panel.plates
        for plate in plates:
            if plate.location not in file_ids:
                file_ids[plate.location] = store_file(plate.file, "omics", len(plate.runs))
            id_columns = {"matrix_id": matrix.matrix_id, "file_id": file_ids[plate.location]}
            # Separate files or sheets are most likely separate batches.
            batch = (
                pl.col("batch").fill_null(_get_batch_name(plate, plates))
                if len(plates) > 1 and not table.is_cq
                else "batch"
            )
            parts.append(build_runs(connection, entry, plate, sheet).with_columns(batch, **id_columns))
            _append_rows(connection, "omics_rejections", plate.rejected.with_columns(**id_columns))
        runs = pl.concat(parts).with_row_index("run", 1)
        if table.values == "counts":
            readings = matrix.panel.readings
            runs = runs.with_columns(total=readings.sum(axis=0, dtype=np.float64, where=~np.isnan(readings)))
        _append_rows(connection, "omics_runs", runs)
        raw.insert_rows(connection, "omics_matrices", [_build_matrix_row(matrix)])


def _get_batch_name(plate: Plate, plates: list[Plate]) -> str:
    is_one_file = len({item.file.name for item in plates}) == 1
    return plate.file.source.sheet or plate.location if is_one_file else plate.location


def _build_matrix_row(matrix: _PanelMatrix) -> dict[str, object]:
    entry, table = matrix.entry, matrix.entry.table
    references = []
    for gene in table.reference_genes:
        found = match_features(gene, _list_features(matrix).with_columns(key=compute_feature_key(pl.col("feature"))))
        if len(found) != 1:
            hint = format_suggestion(gene, matrix.panel.features)
            raise entry.create_error(("reference_genes",), f"there is no feature '{gene}'. {hint}")
        references.append(found["feature"][0])
    return dict(table) | {
        "matrix_id": matrix.matrix_id,
        "dataset": entry.dataset_name,
        "panel": matrix.panel.name,
        "scale": "cq" if table.is_cq else "npx" if table.layout == "olink" else table.values,
        "is_dated": table.is_dated,
        "ignores_unknown_patients": table.unknown_patients is not None,
        "reference_genes": list(dict.fromkeys(references)),
        "has_non_detect_rule": table.non_detects is not None,
        "non_detect_cq": None if table.non_detects == "missing" else table.non_detects,
    }


def _append_rows(connection: DuckDBPyConnection, table: str, rows: pl.DataFrame) -> None:
    connection.from_arrow(rows.to_arrow()).query("added", f"insert into raw.{table} by name from added")
    connection.execute("drop view if exists added")
