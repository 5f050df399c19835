"""The bytes of an R data file, whose name does not say how it is compressed."""

import io
from pathlib import Path

from ingest.readers.archives import open_decompressed, read_chunks

_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"BZ": ".bz2", b"\xfd7": ".xz", b"(\xb5": ".zst"}


def decompress_r_file(path: Path) -> io.BytesIO:
    """Return the decompressed bytes. Raises if the file is truncated or exceeds the expansion limit."""
    with open_decompressed(path) as stream:
        compression = _COMPRESSIONS.get(stream.read(2))
    return io.BytesIO(b"".join(read_chunks(path, compression)))
