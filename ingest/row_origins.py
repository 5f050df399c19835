"""Stores the file and row of each value of a table that is a query or a set of files."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ingest.readers.source import RowOrigins
from ingest.staging import StagedFile


def store_row_origins(staged: StagedFile, file_id: int, columns: Iterable[str]) -> dict[str, int]:
    """Insert the origins of `columns` into `raw.row_origins`. Return the `origin_index` of each that has any."""
    indices: dict[RowOrigins, int] = {}
    origins = {column: found.rows for column in columns if (found := staged.file.find_origin(column))}
    for origin in dict.fromkeys(origins.values()):
        indices[origin] = len(indices)
        table = pa.table(
            {
                "source_row": np.arange(len(origin.rows)) + staged.file.source.first_row,
                "file_name": pa.DictionaryArray.from_arrays(
                    pa.array(origin.file_indices, mask=origin.file_indices < 0), pa.array(origin.file_names)
                ),
                "file_row": origin.rows,
            }
        )
        rows = staged.connection.from_arrow(table).filter("file_name is not null")
        rows.select(f"{file_id}, {indices[origin]}, *").insert_into("raw.row_origins")
    return {column: indices[origin] for column, origin in origins.items()}
