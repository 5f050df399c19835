"""The bytes of a file that may be compressed, or inside a zip: `export.zip/PERSON.csv` is a path like any other."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, BinaryIO

import pyarrow as pa

from ingest.errors import InputError
from ingest.size_limits import check_expansion

_CHUNK_BYTES = 1 << 22
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda stream: pa.CompressedInputStream(stream, "zstd"),  # zstandard's reader accepts a truncated frame
}


def get_disk_path(path: Path) -> Path:
    """Return the zip that contains `path`, or else `path` itself."""
    return next((parent for parent in path.parents if is_zip(parent)), path)


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def list_members(archive: Path) -> list[str]:
    """Return the sorted file names in `archive`, without directories or the hidden files that macOS adds."""
    with zipfile.ZipFile(archive) as opened:
        return sorted(name for name in opened.namelist() if name.rpartition("/")[2][:1] not in ("", "."))


def get_single_member(archive: Path) -> Path:
    names = list_members(archive)
    if not names:
        raise InputError("the file is empty")
    if len(names) > 1:
        raise InputError(f"it holds {len(names)} files; name one, as in '{archive.name}/{names[0]}'")
    return archive / names[0]


@contextmanager
def open_decompressed(path: Path, compression: str | None = None) -> Iterator[BinaryIO]:
    """Open `path` as a decompressed byte stream. `compression` is a suffix such as `.gz` that overrides its own."""
    with ExitStack() as stack:
        stream = stack.enter_context(get_disk_path(path).open("rb"))
        content = stream
        if get_disk_path(path) != path:
            member = path.relative_to(get_disk_path(path)).as_posix()
            content = stack.enter_context(zipfile.ZipFile(stream).open(member))  # type: ignore[arg-type]
        decompress = _DECOMPRESSORS.get(compression or path.suffix.lower())
        yield stack.enter_context(decompress(content)) if decompress else content


def read_heads(paths: Iterable[Path], size: int) -> Iterator[bytes]:
    """Yield up to `size` decompressed bytes of each of `paths`. A zip is opened once for all of its members."""
    with ExitStack() as stack:
        find_archive = cache(lambda directory: get_disk_path(directory / "member"))
        open_zip = cache(lambda archive: stack.enter_context(zipfile.ZipFile(archive)))
        for path in paths:
            archive = find_archive(path.parent)
            is_member = archive.suffix.lower() == ".zip"
            with (
                open_zip(archive).open(path.relative_to(archive).as_posix()) if is_member else path.open("rb") as stream
            ):
                decompress = _DECOMPRESSORS.get(path.suffix.lower())
                yield (decompress(stream) if decompress else stream).read(size)


def read_chunks(path: Path, compression: str | None = None) -> Iterator[bytes]:
    """Yield decompressed chunks of `path`. Raises `InputError` as soon as the expansion limit is exceeded."""
    compressed_size, total = get_disk_path(path).stat().st_size, 0
    with open_decompressed(path, compression) as content:
        while chunk := content.read(_CHUNK_BYTES):
            total += len(chunk)
            check_expansion(compressed_size, total)
            yield chunk


def make_seekable(path: Path) -> Path | io.BytesIO:
    """Return a seekable form of `path`. A zip member is decompressed in memory, to leave no copy on disk."""
    return path if get_disk_path(path) == path else io.BytesIO(b"".join(read_chunks(path)))
