"""Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ingest.readers.archives import get_disk_path, make_seekable
from ingest.readers.source import Source
from ingest.readers.typed import as_text, is_number_type
from ingest.size_limits import check_expansion

_BLOCK_ROWS = 1 << 19
_DICTIONARY_BYTES, _INDEX_BYTES = 1 << 21, 4


def open_parquet(path: Path) -> Source:
    content, compressed_size = make_seekable(path), get_disk_path(path).stat().st_size
    metadata = pyarrow.parquet.read_metadata(content)
    schema = metadata.schema.to_arrow_schema()
    header = schema.names

    def read_columns(columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        names = [header[i] for i in columns]
        selected = set(names)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        column_chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        column_chunks = [part for part in column_chunks if part.path_in_schema in selected]
        # The stated size excludes repeated values, each of which takes at least one byte when decoded.
        check_expansion(
            compressed_size, sum(max(part.total_uncompressed_size, part.num_values) for part in column_chunks)
        )
        # A long dictionary-encoded string can occur in every row, so its size is checked before decoding.
        dictionary_columns = {part.path_in_schema for part in column_chunks if _is_dictionary_of_texts(part)}
        dictionary_columns -= {part.path_in_schema for part in column_chunks if not _is_dictionary_of_texts(part)}
        file = pyarrow.parquet.ParquetFile(content, metadata=metadata, read_dictionary=sorted(dictionary_columns))
        total = 0
        for batch in file.iter_batches(_BLOCK_ROWS, columns=names):
            total += sum(map(_compute_expanded_size, batch.columns))
            check_expansion(compressed_size, total)
            yield [as_text(batch.column(name)) for name in names]

    units = {i: "days" for i, column_type in enumerate(schema.types) if pa.types.is_duration(column_type)}
    return Source(header, 1, read_columns, units=units, find_numbers=lambda i: is_number_type(schema.types[i]))


def _is_dictionary_of_texts(part: pyarrow.parquet.ColumnChunkMetaData) -> bool:
    """Return whether `part` is dictionary-encoded text.

    It is not if the writer fell back to plain encoding, which is slow to re-encode.
    """
    encodings = " ".join(part.encodings)
    is_all_indices = part.total_uncompressed_size <= _DICTIONARY_BYTES + _INDEX_BYTES * part.num_values
    return (
        part.physical_type == "BYTE_ARRAY" and "DICTIONARY" in encodings and "DELTA" not in encodings and is_all_indices
    )


def _compute_expanded_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.binary()):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes
