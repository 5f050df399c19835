"""Writes each feature's readings as a list, which is most of the work of storing a large assay."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ingest import raw
from ingest.omics.cache import copy_features
from ingest.omics.panels import Panel
from ingest.omics.plates import Readings
from ingest.omics.row_groups import GROUP_ROWS, use_small_row_groups


def store_features(connection: DuckDBPyConnection, sources: Mapping[int, Panel | int], metadata: pl.DataFrame) -> None:
    """Fill `raw.omics_features`.

    `sources` maps each matrix_id to a panel, or to its id in the previous ingest. `metadata` has the other columns, in
    the panels' order.
    """
    panels = {matrix_id: source for matrix_id, source in sources.items() if isinstance(source, Panel)}

    def iterate_batches() -> Iterator[pa.RecordBatch]:
        for matrix_id, panel in panels.items():
            matrix_features = metadata.filter(matrix_id=matrix_id)
            for start in range(0, len(matrix_features), GROUP_ROWS):
                rows = slice(start, start + GROUP_ROWS)
                readings = _to_list_array(panel.readings[rows])
                limits = (
                    pa.nulls(len(readings), readings.type)
                    if panel.limits is None
                    else _to_list_array(panel.limits[rows])
                )
                yield from (
                    matrix_features[rows]
                    .to_arrow()
                    .append_column("readings", readings)
                    .append_column("limits", limits)
                    .to_batches()
                )

    with use_small_row_groups(connection, raw.fetch_scalar(connection, "select current_database()"), "earlier"):
        if panels:
            features = pa.RecordBatchReader.from_batches(next(iterate_batches()).schema, iterate_batches())
            connection.from_arrow(features).insert_into("raw.omics_features")
        for matrix_id, source in sources.items():
            if isinstance(source, int):
                copy_features(connection, source, metadata.filter(matrix_id=matrix_id))


def _to_list_array(rows: Readings) -> pa.Array:
    values, offsets = rows.ravel(), np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1]
    is_known = np.packbits(~np.isnan(values), bitorder="little")
    items = pa.Array.from_buffers(pa.float32(), len(values), [pa.py_buffer(is_known), pa.py_buffer(values)])
    return pa.LargeListArray.from_arrays(offsets, items)
